"""The stability of features: their standard errors against their spread between instances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyela.analysis.data.column_validation import NotSupported
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_table import SampledFeatures
from pyela.analysis.methods.portfolio import select_rows_by_name
from pyela.analysis.output import sampling_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import format_column, format_significant

_MIN_INSTANCE_COUNT = 3
_MAX_PLOTTED_FEATURES = 30
_MAX_PLOTTED_SAMPLINGS = 8


@dataclass(frozen=True, eq=False, repr=False)
class FeatureStability(Result):
    """The result of ``compute_feature_stability``.

    Attributes
    ----------
    table : DataFrame
        A row per ``sampling`` and ``feature``, the most stable of each sampling first: the number
        of ``instances`` with a value and an error, the root mean square ``standard_error``, the
        ``spread`` between instances, and the ``ratio`` of the two.
    """

    table: pd.DataFrame

    @property
    def caption(self) -> str:
        return (
            "Each feature's standard error (root mean square over instances) and its spread "
            "(standard deviation between instances)"
        )

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A copy of ``table``, with a row per sampling and feature.
        """
        return self.table.copy()

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            By sampling, each feature's error, spread and their ratio.
        """
        table = self.table.set_index("sampling")
        cells = {
            "Feature": table["feature"].tolist(),
            "Instances": format_column(table["instances"], 0),
            "Error": [format_significant(value, 3) for value in table["standard_error"]],
            "Spread": [format_significant(value, 3) for value in table["spread"]],
            "Error / spread": format_column(table["ratio"], 2),
        }
        return pd.DataFrame(cells, table.index)

    def plot(
        self,
        features: Sequence[str] | None = None,
        *,
        ax: Axes | None = None,
        size: Size | None = None,
    ) -> Figure:
        """Draw each feature's ratio of error to spread, for up to eight samplings.

        Parameters
        ----------
        features : sequence of str, optional
            The features; by default up to 30, evenly spaced from the most to the least stable.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            A row per feature, with a marker per sampling.
        """
        table = self.table.dropna(subset="ratio")
        if features is not None:
            table = select_rows_by_name(self.table, "feature", features)
        samplings = _select_evenly(table["sampling"].unique().tolist(), _MAX_PLOTTED_SAMPLINGS)
        ratios = table.pivot(index="feature", columns="sampling", values="ratio")[samplings]
        if features is None:
            ordered = ratios.mean(axis="columns").dropna().sort_values(kind="stable").index
            features = _select_evenly(ordered.tolist(), _MAX_PLOTTED_FEATURES)
        return sampling_plots.plot_stability(ratios.loc[list(features)], len(ratios), ax, size)


def compute_feature_stability(data: Dataset) -> FeatureStability:
    """Compare each feature's standard error with its spread between instances, in each sampling.

    The spread includes the sampling noise, so the square of their ratio estimates the fraction of
    the feature's variance that is noise. Near 1, the feature does not distinguish the instances.
    A ratio well above 1 means that the errors are overestimated, as on short walks.

    Parameters
    ----------
    data : Dataset
        Features with columns ``{feature}_se``, on at least three instances.

    Returns
    -------
    FeatureStability
        The error, the spread and their ratio. The ratio is NaN for a constant feature, and with
        fewer than three instances.

    Raises
    ------
    NotSupported
        If no feature has a ratio.

    Examples
    --------
    >>> table = pd.DataFrame({"instance": range(3), "x": [0.0, 2.0, 4.0], "x_se": 0.5})
    >>> compute_feature_stability(Dataset(table)).to_frame()["ratio"].tolist()
    [0.25]
    """
    samplings = [each for each in data.samplings.values() if len(each.standard_errors.columns)]
    if not samplings:
        raise NotSupported(
            "this analysis needs columns {feature}_se; in a study, set standard_errors = true for "
            "a walk"
        )
    table = pd.concat(map(_tabulate_sampling, samplings), ignore_index=True)
    if table["ratio"].isna().all():
        raise NotSupported(
            f"this analysis needs a feature that varies, with standard errors on "
            f"{_MIN_INSTANCE_COUNT} instances"
        )
    return FeatureStability(table)


def _tabulate_sampling(sampling: SampledFeatures) -> pd.DataFrame:
    """Return the sampling's rows. Both statistics use the instances with a value and an error."""
    values = sampling.values.reindex_like(sampling.standard_errors)
    is_complete = values.notna() & sampling.standard_errors.notna()
    values, errors = values.where(is_complete), sampling.standard_errors.where(is_complete)
    table = pd.DataFrame(
        {
            "instances": is_complete.sum(),
            "standard_error": (errors**2).mean() ** 0.5,
            # The computed standard deviation of a constant can be a rounding error.
            "spread": values.std().mask(values.nunique() == 1, 0),
        }
    )
    is_defined = (table["instances"] >= _MIN_INSTANCE_COUNT) & (table["spread"] > 0)
    table["ratio"] = table["standard_error"] / table["spread"].where(is_defined)
    table = table.sort_values("ratio", kind="stable").rename_axis("feature").reset_index()
    table.insert(0, "sampling", sampling.label)
    return table


def _select_evenly(names: list[str], max_count: int) -> list[str]:
    """Return up to ``max_count`` evenly spaced names, including the first and the last."""
    indices = np.linspace(0, len(names) - 1, min(len(names), max_count))
    return [names[round(index)] for index in indices]
