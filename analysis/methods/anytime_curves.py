"""Anytime curves: each algorithm's performance against the evaluations, with a band."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from pyela.analysis.data.column_validation import (
    KEY_COLUMN_ALIASES,
    NotSupported,
    rename_known_columns,
    to_snake_case,
    validate_names,
)
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.performance import Performance
from pyela.analysis.methods.portfolio import (
    average_by_group,
    select_rows_by_name,
    select_top_algorithms,
)
from pyela.analysis.output import comparison_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import choose_decimals, format_intervals

_BAND_TITLES = frozendict(confidence="mean and 95 % interval", quartiles="median and quartiles")


@dataclass(frozen=True, eq=False, repr=False)
class AnytimeCurves(Result):
    """The result of ``compute_anytime_curves``.

    Attributes
    ----------
    performance : Performance
        The curves that were aggregated.
    table : DataFrame
        A row per ``algorithm`` and ``checkpoint``: the mean ``evaluations`` and ``budget_percent``,
        and the ``value`` with its band from ``low`` to ``high``.
    band_title : str
        A description of the value and its band.
    """

    performance: Performance
    table: pd.DataFrame
    band_title: str

    @property
    def caption(self) -> str:
        return f"{self.performance.indicator} by checkpoint: the {self.band_title}"

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A copy of ``table``, with a row per algorithm and checkpoint.
        """
        return self.table.copy()

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each algorithm's value and band at the first, middle and last checkpoint.
        """
        table, last = self.table, self.table["checkpoint"].max()
        decimals = choose_decimals(table["value"])
        cells = {"Algorithm": list(self.performance.algorithms)}
        for checkpoint in (1, (last + 1) // 2, last):
            rows = table[table["checkpoint"] == checkpoint]
            cells[f"Checkpoint {checkpoint}"] = format_intervals(
                rows["value"], rows["low"], rows["high"], decimals
            )
        return pd.DataFrame(cells)

    def plot(
        self,
        algorithms: Sequence[str] | None = None,
        *,
        ax: Axes | None = None,
        size: Size | None = None,
    ) -> Figure:
        """Draw the curves with their bands.

        Parameters
        ----------
        algorithms : sequence of str, optional
            The algorithms to draw; by default the best eight.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            The curves by evaluations or, if the instances' budgets differ, by their percentage.
        """
        performance = self.performance
        names = select_top_algorithms(performance) if algorithms is None else algorithms
        budgets = performance.evaluations.max(axis=(1, 2))
        x_column = "evaluations" if np.ptp(budgets) == 0 else "budget_percent"
        return comparison_plots.plot_anytime_curves(
            select_rows_by_name(self.table, "algorithm", names),
            "checkpoint" if np.isnan(budgets).any() else x_column,
            performance.indicator,
            self.band_title,
            ax,
            size,
        )


def compute_anytime_curves(
    data: Dataset | pd.DataFrame,
    *,
    indicator: str | None = None,
    maximise: bool | None = None,
    band: str = "confidence",
) -> AnytimeCurves:
    """Aggregate each algorithm's results at each checkpoint, over instances or over runs.

    Parameters
    ----------
    data : Dataset or DataFrame
        Runs with at least two checkpoints. A dataset's band is over its instances, where each of
        ``data.groups`` counts once. For a table of runs on one problem, as ``pyela.compare``
        returns, the band is over the runs.
    indicator : str, optional
        The result column of a table; by default the one that ``Dataset`` selects.
    maximise : bool, optional
        For a table, whether a larger result is better, unless the indicator's name implies it.
    band : {"confidence", "quartiles"}, default "confidence"
        The mean with its 95 % t-interval, or the median with the quartiles. The band is NaN for a
        single instance or run.

    Returns
    -------
    AnytimeCurves
        The value and band of each algorithm at each checkpoint.

    Examples
    --------
    >>> runs = pd.DataFrame({"run": [0, 0, 1, 1], "evaluations": [10, 20] * 2})
    >>> runs = runs.assign(algorithm="mine", epsilon=[4, 2, 6, 3])
    >>> compute_anytime_curves(runs).to_frame()["value"].tolist()
    [5.0, 2.5]
    """
    validate_names([band], list(_BAND_TITLES), "band")
    unit, groups = "instances", None
    if isinstance(data, pd.DataFrame):
        names = set(map(to_snake_case, [data.index.name, *data.columns]))
        if names.isdisjoint(KEY_COLUMN_ALIASES["instance"]):
            data = data.assign(instance="problem")
        data = rename_known_columns(data, "runs", ["instance", "run"])
        if "run" in data and data["instance"].nunique() == 1:
            # Each run becomes an instance in a group of its own.
            data = data.assign(instance=data["run"]).drop(columns="run")
            unit, groups = "runs", "instance"
        data = Dataset(runs=data, indicator=indicator, maximise=maximise, groups=groups)
    elif indicator is not None or maximise is not None:
        raise ValueError("indicator and maximise apply to a table; a Dataset has its own")
    performance = data.performance
    curves = average_by_group(performance.curves, data.groups)
    count, _, checkpoint_count = curves.shape
    if checkpoint_count < 2:
        raise NotSupported("anytime curves need at least two checkpoints")
    if count == 1:
        value, low, high = curves[0], *np.full((2, *curves[0].shape), np.nan)
    elif band == "quartiles":
        low, value, high = np.percentile(curves, [25, 50, 75], axis=0)
    else:
        value = curves.mean(axis=0)
        half_width = stats.t.isf(0.025, count - 1) * curves.std(axis=0, ddof=1) / np.sqrt(count)
        low, high = value - half_width, value + half_width
    evaluations = performance.evaluations
    budgets = np.maximum(evaluations.max(axis=(1, 2), keepdims=True), 1)
    columns = {
        "evaluations": evaluations.mean(axis=0),
        "budget_percent": (100 * evaluations / budgets).mean(axis=0),
        "value": value,
        "low": low,
        "high": high,
    }
    keys = pd.MultiIndex.from_product(
        [performance.algorithms, range(1, checkpoint_count + 1)], names=["algorithm", "checkpoint"]
    )
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, keys)
    title = f"{_BAND_TITLES[band]} over {count:,} {unit if count > 1 else unit[:-1]}"
    return AnytimeCurves(performance, table.reset_index(), title)
