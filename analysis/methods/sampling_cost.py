"""Comparison of samplings: the accuracy of their features against their cost."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pyela._io.control_characters import replace_control_characters
from pyela.analysis.data.arrays import compute_nanmean
from pyela.analysis.data.column_validation import NotSupported, validate_names
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import build_sampling_predictors, format_symbol
from pyela.analysis.data.feature_table import SampledFeatures
from pyela.analysis.methods.non_inferiority import compute_excess_bounds
from pyela.analysis.methods.performance_prediction import (
    compute_regression_scores,
    make_regression_task,
)
from pyela.analysis.methods.regression_selection import Selection, evaluate_selectors
from pyela.analysis.models.adapters import Model
from pyela.analysis.models.cross_validation import Validation, average_by_instance
from pyela.analysis.models.target_transform import DEFAULT_LEVEL
from pyela.analysis.output import model_plots, sampling_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import format_column, format_fixed

DEFAULT_MARGIN = 0.05
_EXCESS_SUFFIX = "_excess"
# A reference value within this fraction of the feature's largest is a rounding error of 0.
_ZERO_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class SamplingCost(Result):
    """The result of ``compare_samplings``.

    Attributes
    ----------
    table : DataFrame
        A row per ``sampling``: its ``kind``, mean ``cost``, settings and ``deviation``, a column
        ``r2_*`` per parameter, and the columns of ``selection``. Each R² and merit also has a
        column ``*_excess``: an upper bound on how much worse it is than the best sampling's. The
        bounds of a column hold together with 95 % confidence.
    features : DataFrame
        A row per ``sampling`` and ``feature``: ``deviation``, ``median_deviation``, a column
        ``spearman_*`` per parameter and, if the selector has them, ``importance`` and
        ``importance_rank`` (from 0 to 1, the most important).
    parameters : list of str
        The generator parameters. One has no column ``r2_*`` if its instances cannot be split, as
        when only one family has it; ``description`` then says so.
    selection : Selection or None
        The merit of each sampling; None with fewer than two algorithms.
    cheapest : dict of str to str
        For each parameter and merit, the cheapest sampling whose ``*_excess`` is at most
        ``margin``. A score has no entry if the instances are too few to show that of any sampling.
    description : str
        A description of the instances and splits.
    margin : float
        The largest acceptable loss of R² or merit.
    """

    table: pd.DataFrame
    features: pd.DataFrame
    parameters: list[str]
    selection: Selection | None
    cheapest: dict[str, str]
    description: str
    margin: float

    @property
    def caption(self) -> str:
        caption = f"Each sampling's cost and held-out accuracy ({self.description})"
        undecided = [
            f"{title} (smallest bound {format_fixed(bound)})"
            for name, (title, cheapest) in self._describe_scores().items()
            if cheapest is None and (bound := self.table[name + _EXCESS_SUFFIX].min()) > 0
        ]
        if self.cheapest:
            caption += f"; * is the cheapest within {self.margin:g} of the best, at 95 % confidence"
        if undecided:
            caption += (
                f"; the instances are too few to show that any sampling is within {self.margin:g} "
                f"of the best in {', '.join(undecided)}"
            )
        return caption

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A copy of ``table``, with a row per sampling.
        """
        return self.table.copy()

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each sampling's cost, deviation, R² and merits. An asterisk marks the ``cheapest``.
        """
        table = self.table
        cells = {
            "Sampling": table["sampling"].tolist(),
            "Evaluations": format_column(table["cost"], 0),
            "Deviation, %": format_column(100 * table["deviation"], 1),
        }
        for name, (title, cheapest) in self._describe_scores().items():
            rows = zip(table["sampling"], format_column(table[name], 3), strict=True)
            header = "With cost" if name == "merit_cost" else title
            cells[header] = ["* " * (label == cheapest) + cell for label, cell in rows]
        return pd.DataFrame(cells)

    def plot(self, *, size: Size | None = None) -> Figure:
        """Draw the R² of each parameter, and the merit, against the samplings' cost.

        Parameters
        ----------
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            A panel per score. Without parameters and merits, it shows the deviation.
        """
        columns = self._describe_scores()
        if "merit_cost" in columns:
            del columns["merit"]
        columns = columns or {"deviation": ("Relative deviation", None)}
        return sampling_plots.plot_accuracy(self.table, columns, self.margin, size)

    def plot_features(
        self,
        features: Sequence[str] | None = None,
        *,
        kind: str | None = None,
        size: Size | None = None,
    ) -> Figure:
        """Draw features' deviation and their correlation with each parameter, against the cost.

        Parameters
        ----------
        features : sequence of str, optional
            The features; by default two to four of those that correlate most with the parameters.
        kind : str, optional
            The kind of sampling, such as "random_walk"; by default the first in ``table``.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            A column of panels per feature.
        """
        kind = self.table["kind"].iloc[0] if kind is None else kind
        validate_names([kind], list(self.table["kind"].unique()), "kind of sampling")
        samplings = self.table[self.table["kind"] == kind]
        rows = self.features.merge(samplings[["sampling", "series", "cost"]])
        validate_names(features or (), list(rows["feature"].unique()), "feature")
        return sampling_plots.plot_convergence(rows, self.parameters, features, size)

    def plot_importance(self, top: int = 10, *, size: Size | None = None) -> Figure:
        """Draw the selector's most important features.

        Parameters
        ----------
        top : int, default 10
            The number of features.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            A bar chart for the most expensive sampling, and one for that with the best merit.
        """
        if not self.selection or not self.selection.importances:
            raise ValueError("plot_importance needs a selector that has feature_importances_")
        table = self.table.set_index("sampling")
        best = str(table[self.selection.merits[-1]].fillna(np.inf).idxmin())
        titles = {str(table["cost"].idxmax()): "Most expensive"}
        titles.setdefault(best, "Best merit")
        by_sampling = self.features.set_index(["sampling", "feature"])["importance"]
        importances = {f"{title}: {name}": by_sampling[name] for name, title in titles.items()}
        return model_plots.plot_importances(importances, top, None, size)

    def _describe_scores(self) -> dict[str, tuple[str, str | None]]:
        """Return the title and the ``cheapest`` sampling of each R² and merit column."""
        scores = {
            f"r2_{name}": (f"R² of {format_symbol(name)}", self.cheapest.get(name))
            for name in self.parameters
            if f"r2_{name}" in self.table
        }
        for name in self.selection.merits if self.selection else ():
            title = "Merit" if name == "merit" else "Merit with cost"
            scores[name] = title, self.cheapest.get(name)
        return scores


def compare_samplings(
    data: Dataset,
    parameters: Sequence[str] | None = None,
    *,
    model: Model = None,
    level: float = DEFAULT_LEVEL,
    margin: float = DEFAULT_MARGIN,
    validation: Validation | None = None,
) -> SamplingCost:
    """Compare samplings by their features' values, and by the accuracy of models that use them.

    A feature's deviation is the mean of ``abs((value - reference) / reference)`` over instances,
    where the reference is from the most expensive sampling of the same kind. A sampling's
    deviation is the median over instances, then over features. With two or more algorithms, each
    sampling also gets a merit.

    Parameters
    ----------
    data : Dataset
        At least two samplings of the same features, with their evaluations. Only instances that
        have every sampling are used.
    parameters : sequence of str, optional
        Generator parameters; by default rho and k. Each is correlated with every feature, and
        predicted from a sampling's features with n and m.
    model : regressor, optional
        Any scikit-learn regressor; by default that of ``validation``.
    level : float in (0, 1], default 0.1
        The factor on each instance's mean in the selector's target, as in ``RegressionSelector``.
    margin : float, default 0.05
        The non-inferiority margin: the largest acceptable loss of R² or merit against the best
        sampling. The result marks the cheapest sampling that is shown to be within it, if any.
    validation : Validation, optional
        The splits and default models; by default ``Validation()``.

    Returns
    -------
    SamplingCost
        Each sampling's cost, deviation, R² and merit.

    Notes
    -----
    The method is that of Cosson et al. (2022), Figures 1 to 4 and Table 2. For each sampling and
    split, it costs one fit per parameter and one for the selector.

    Examples
    --------
    >>> table = pd.DataFrame({"instance": [*range(10)] * 2, "sampling": ["a"] * 10 + ["b"] * 10})
    >>> table["evaluations"], table["x"] = [100] * 10 + [10] * 10, [2.0] * 10 + [2.5] * 10
    >>> compare_samplings(Dataset(table)).to_frame()["deviation"].tolist()
    [0.0, 0.25]
    """
    if not (isinstance(margin, numbers.Real) and 0 < float(margin) < math.inf):
        raise ValueError(f"margin must be a positive finite number, got {margin!r}")
    validation = validation or Validation()
    data, labels = _select_comparable_data(data)
    samplings = [data.samplings[label] for label in labels]
    if parameters is None:
        parameters = [
            name
            for name in ("rho", "k")
            if name in data.parameters and data.parameters[name].nunique() > 1
        ]
    validate_names(parameters, data.parameters.columns, "parameter")
    table = _tabulate_settings(data, samplings)
    reference_labels = table.groupby("kind")["cost"].idxmax()
    parameter_values = data.parameters[list(parameters)]
    features = pd.concat(
        _tabulate_features(each, data.samplings[reference_labels[each.kind]], parameter_values)
        for each in samplings
    )
    table["deviation"] = features.groupby("sampling")["median_deviation"].median()
    description = f"{len(data):,} instances, {validation.describe(data)}"
    # By key of ``cheapest``: the score's column, and the losses in the score's unit.
    scores: dict[str, tuple[str, pd.DataFrame]] = {}
    for name in parameters:
        try:
            table[f"r2_{name}"], losses = _predict_parameter(data, labels, name, model, validation)
            scores[name] = f"r2_{name}", losses
        except NotSupported as reason:
            description += f"; no R² of {format_symbol(name)}, since {reason}"
    selection = None
    if len(data.algorithms) > 1:
        predictors = {each.label: build_sampling_predictors(data, each) for each in samplings}
        selection = evaluate_selectors(data, predictors, model, level, validation)
        table = table.join(selection.to_frame().set_index("set").drop(columns="cost"))
        gap = abs(selection.single_best - selection.virtual_best) or np.nan
        scores |= {name: (name, selection.regrets[name] / gap) for name in selection.merits}
        features = _add_importances(features, selection)
    cheapest = {}
    for name, (column, losses) in scores.items():
        table[column + _EXCESS_SUFFIX] = compute_excess_bounds(losses, data.groups)
        if len(costs := table["cost"][table[column + _EXCESS_SUFFIX] <= margin]):
            cheapest[name] = str(costs.idxmin())
    return SamplingCost(
        table.reset_index(),
        features.reset_index(drop=True),
        list(parameters),
        selection,
        cheapest,
        description,
        margin,
    )


def _select_comparable_data(data: Dataset) -> tuple[Dataset, list[str]]:
    """Return the instances that have every non-empty sampling, and those samplings' labels."""
    samplings = [each for each in data.samplings.values() if each.values.notna().any(axis=None)]
    feature_names = pd.Index([name for each in samplings for name in each.values.columns])
    if not feature_names.has_duplicates or any(each.cost.isna().all() for each in samplings):
        raise NotSupported(
            "this analysis needs two samplings of the same features, and their evaluations"
        )
    has_all = np.all(
        [each.cost.notna() | each.values.notna().any(axis="columns") for each in samplings], axis=0
    )
    if not has_all.any():
        raise NotSupported("this analysis needs instances that have every sampling")
    return data.subset(has_all), [each.label for each in samplings]


def _tabulate_settings(data: Dataset, samplings: list[SampledFeatures]) -> pd.DataFrame:
    """Return each sampling's kind, mean cost and settings, and its series (line) in figures."""
    labels = pd.Index([each.label for each in samplings], name="sampling")
    kinds, costs = [each.kind for each in samplings], [each.cost.mean() for each in samplings]
    table = pd.DataFrame({"kind": kinds, "cost": costs}, labels)
    table = table.join(data.settings.drop(columns=["kind", "cost"], errors="ignore"))
    table["series"] = table["kind"].str.replace("_", " ").replace("", "samplings")
    lengths = table.get("length", pd.Series(np.nan, labels)).dropna()
    if lengths.duplicated().any():
        table.loc[lengths.index, "series"] = [f"ℓ = {each}".removesuffix(".0") for each in lengths]
    return table


def _tabulate_features(
    sampling: SampledFeatures, reference_sampling: SampledFeatures, parameters: pd.DataFrame
) -> pd.DataFrame:
    """Return each feature's relative deviation, and its Spearman correlation with parameters."""
    values = sampling.values
    reference = reference_sampling.values.reindex(columns=values.columns)
    is_nonzero = reference.abs() > _ZERO_TOLERANCE * reference.abs().max()
    relative = ((values - reference) / reference.where(is_nonzero)).abs()
    table = pd.DataFrame({"deviation": relative.mean(), "median_deviation": relative.quantile()})
    for name, parameter in parameters.items():
        # A copy of the parameter per feature, so that both are ranked over the same rows.
        paired = pd.DataFrame(dict.fromkeys(values.columns, parameter)).where(values.notna())
        ranks = values.where(paired.notna()).rank(), paired.rank()
        x, y = (rank - rank.mean() for rank in ranks)
        table[f"spearman_{name}"] = (x * y).sum() / ((x * x).sum() * (y * y).sum()) ** 0.5
    table = table.rename_axis("feature").reset_index()
    table.insert(0, "sampling", sampling.label)
    return table


def _predict_parameter(
    data: Dataset, labels: list[str], parameter: str, model: Model, validation: Validation
) -> tuple[list[float], pd.DataFrame]:
    """Return each sampling's held-out R², and the squared errors by instance and sampling.

    The errors are divided by the test parts' mean variance, so that their mean is about 1 − R².
    """
    data = data.subset(data.parameters[parameter].notna())
    y = data.parameters[[parameter]].to_numpy(float)
    tasks = []
    for label in labels:
        features = build_sampling_predictors(data, data.samplings[label]).values
        features = features.drop(columns=parameter, errors="ignore")
        tasks.append(make_regression_task(validation, model, features, y))
    title = f"Predicting {replace_control_characters(parameter)}"
    r2, squared_errors = [], {}
    fits_by_sampling = validation.run(data, tasks, title)
    test_parts = [y[fit.test] for fit in fits_by_sampling[0]]
    variance = np.mean([part.var() if np.ptp(part) else 0 for part in test_parts])
    for label, fits in zip(labels, fits_by_sampling, strict=True):
        split_r2 = [compute_regression_scores(y[fit.test], fit.output, 0)["r2"] for fit in fits]
        r2.append(compute_nanmean(np.array(split_r2), axis=0).item())
        split_errors = [(fit.output - y[fit.test])[:, 0] ** 2 for fit in fits]
        squared_errors[label] = average_by_instance(fits, split_errors, len(y))
    return r2, pd.DataFrame(squared_errors, data.instances) / (variance or np.nan)


def _add_importances(features: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    """Add the columns "importance" and "importance_rank", if the selectors have importances."""
    if not selection.importances:
        return features
    importances = pd.concat(selection.importances, names=["sampling", "feature"])
    features = features.join(importances.rename("importance"), on=["sampling", "feature"])
    groups = features.groupby("sampling")["importance"]
    return features.assign(importance_rank=(groups.rank() - 1) / (groups.transform("count") - 1))
