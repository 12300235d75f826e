"""Configuration by features: which value of an algorithm's parameter suits which instances."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyela.analysis.data.arguments import validate_count
from pyela.analysis.data.column_validation import NotSupported, validate_names
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import (
    FeatureSets,
    build_predictors,
    format_symbol,
    list_generator_parameters,
    list_size_columns,
    standard_sets,
)
from pyela.analysis.data.splits import Split
from pyela.analysis.methods.configuration_grids import Grid, estimate_gain, find_grids
from pyela.analysis.methods.model_weights import BlendResult, tabulate_weights
from pyela.analysis.methods.portfolio import find_most_frequent_best
from pyela.analysis.methods.selection_tree import DecisionTree, decision_tree
from pyela.analysis.models.adapters import Model
from pyela.analysis.models.cross_validation import FitTask, SplitFit, Validation
from pyela.analysis.output import configuration_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.table_formatting import choose_decimals, format_fixed, format_intervals

# An algorithm's base name, and one of its parameters.
type ParameterKey = tuple[str, str]

_ALL_PARAMETERS = "all parameters"
_GAIN_COLUMNS = (
    *("algorithm", "parameter", "set", "single_best", "selected", "virtual_best"),
    *("gain", "gain_low", "gain_high"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Configuration(BlendResult):
    """The result of ``compare_configurations``.

    Attributes
    ----------
    values : DataFrame
        A row per ``algorithm``, ``parameter`` and ``value``: the fraction of the instances on which
        it is best, ``best_fraction``; the ``mean`` result of the best setting with that value; and
        the ``rule`` for the instances on which to choose it.
    gains : DataFrame
        A row per ``algorithm``, ``parameter`` and feature ``set``: the mean held-out results of the
        ``single_best``, ``selected`` and ``virtual_best`` setting, and the ``gain`` of the second
        over the first, with its 95 % interval from ``gain_low`` to ``gain_high``. If several
        parameters vary, the parameter "all parameters" selects among all settings.
    weights : DataFrame
        The default selector's ``weight`` of each ``candidate`` model, by ``algorithm``, feature
        ``set`` and ``split``. It is empty for another model.
    rules : dict of tuple to DecisionTree
        By algorithm and parameter, the tree that predicts the best value.
    baseline_accuracies : dict of tuple to float
        For each rule, the fraction of held-out instances on which the training part's most frequent
        best value is best. As for the rule, a tie counts as correct.
    regrets : dict of tuple to DataFrame
        By algorithm and parameter, each value's distance from the best result, by instance.
    table : DataFrame
        The instances' features and parameters.
    indicator : str
        The name of the result.
    description : str
        A description of the instances and splits, or the reason why there is no validation.
    """

    values: pd.DataFrame
    gains: pd.DataFrame
    weights: pd.DataFrame
    rules: dict[ParameterKey, DecisionTree]
    baseline_accuracies: dict[ParameterKey, float]
    regrets: dict[ParameterKey, pd.DataFrame]
    table: pd.DataFrame
    indicator: str
    description: str

    @property
    def caption(self) -> str:
        gain = ", and the held-out gain over the single best setting, with its 95 % interval"
        return (
            f"The best parameter values by {self.indicator}{gain * (not self.gains.empty)} "
            f"({self.description})"
        )

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A copy of ``values``.
        """
        return self.values.copy()

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            By algorithm and parameter: each value, the rule's accuracy, and each selector's gain.
        """
        gains = self.gains
        decimals = choose_decimals(pd.Series([x.mean(axis=None) for x in self.regrets.values()]), 2)
        intervals = format_intervals(gains["gain"], gains["gain_low"], gains["gain_high"], decimals)
        rows: dict[ParameterKey, list[tuple[str, ...]]] = {}
        for row in self.values.to_dict("records"):
            percentage = format_fixed(100 * row["best_fraction"], 0)
            cells = row["value"], row["rule"], percentage, format_fixed(row["mean"], decimals), ""
            rows.setdefault((row["algorithm"], row["parameter"]), []).append(cells)
        for key, tree in self.rules.items():
            accuracy = format_fixed(100 * (1 - tree.error), 0)
            rows[key].append(("by this rule, held out", "", accuracy, "", ""))
            baseline = format_fixed(100 * self.baseline_accuracies[key], 0)
            rows[key].append(("most frequent, held out", "", baseline, "", ""))
        for row, interval in zip(gains.to_dict("records"), intervals, strict=True):
            cells = f"by {row['set']}", "", "", format_fixed(row["selected"], decimals), interval
            rows.setdefault((row["algorithm"], row["parameter"]), []).append(cells)
        names = list(self.values["algorithm"].unique())
        keys = sorted(rows, key=lambda key: names.index(key[0]))
        summary = pd.DataFrame(
            [cells for key in keys for cells in rows[key]],
            pd.Index([": ".join(key) for key in keys for _ in rows[key]], name="Parameter"),
            ["Value", "Choose if", "Best, %", "Mean", "Gain"],
        )
        return summary.loc[:, (summary != "").any()]

    def plot(
        self,
        algorithm: str | None = None,
        parameter: str | None = None,
        *,
        feature: str | None = None,
        ax: Axes | None = None,
        size: Size | None = None,
    ) -> Figure:
        """Draw each value's mean distance from the best result, against a feature.

        The lowest line is the best value there. The instances are in up to six bins of equal size.

        Parameters
        ----------
        algorithm, parameter : str, optional
            The base algorithm and its parameter; by default the first.
        feature : str, optional
            A column of ``table``; by default the one that the rule tests first. If the rule has no
            condition, a bar shows how often each value is best.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new figure.
        size : tuple of float, optional
            The width and height of a new figure in inches; by default one column.

        Returns
        -------
        matplotlib.figure.Figure
            A line per value, with one standard error.
        """
        key = algorithm, parameter = self._resolve_key(algorithm, parameter)
        if feature is None and key in self.rules:
            symbols = {format_symbol(name): name for name in self.table.columns}
            feature = symbols.get(self.rules[key].root.feature)
        validate_names([] if feature is None else [feature], self.table.columns, "feature")
        regrets = self.regrets[key].add_prefix(f"{parameter} = ")
        if feature is None:
            fractions = _compute_best_fractions(regrets)
            return configuration_plots.plot_best_fractions(fractions, algorithm, ax, size)
        return configuration_plots.plot_regrets(
            regrets, self.table[feature], algorithm, self.indicator, ax, size
        )

    def _resolve_key(self, algorithm: str | None, parameter: str | None) -> ParameterKey:
        keys = list(self.regrets)
        for index, (kind, name) in enumerate(
            {"algorithm": algorithm, "parameter": parameter}.items()
        ):
            if name is not None:
                validate_names([name], list(dict.fromkeys(key[index] for key in keys)), kind)
                keys = [key for key in keys if key[index] == name]
        return keys[0]


def compare_configurations(
    data: Dataset,
    sets: FeatureSets | None = None,
    *,
    depth: int = 2,
    model: Model = None,
    validation: Validation | None = None,
) -> Configuration:
    """Find which value of each algorithm's parameters suits which instances.

    A value is best on an instance if a setting with that value has the best mean of the
    algorithm's settings; a tie is shared. A decision tree gives a rule for the best value. A
    ``RegressionSelector`` chooses the value on held-out instances, with the other parameters as in
    the training part's single best setting; its gain is the mean improvement on that setting.

    Parameters
    ----------
    data : Dataset
        Runs of an algorithm with several values of a parameter, as in ``data.configurations``.
        Without features or enough instances, the result has no rules and gains.
    sets : dict of str to list of str, optional
        Columns of ``data.table`` by title. Each set has a selector, and the rules use them all. By
        default, the first of ``standard_sets(data)``, and the generator parameters with the sizes.
    depth : int, default 2
        The maximum number of conditions of a rule.
    model : regressor, optional
        Any scikit-learn regressor; by default that of ``validation``.
    validation : Validation, optional
        The splits and default models; by default ``Validation()``.

    Returns
    -------
    Configuration
        How often each value is best, the rules, and the gains.

    Raises
    ------
    NotSupported
        If no algorithm has two values of a parameter.

    Notes
    -----
    Each split costs one fit per algorithm and set, and one tree per parameter. The gain does not
    deduct the features' evaluations.

    Examples
    --------
    >>> table = pd.DataFrame({"instance": range(20), "x": [0, 1] * 10})
    >>> runs = pd.DataFrame({"instance": range(20), "ga(size=10)": [0, 1] * 10, "ga(size=50)": 0.4})
    >>> data = Dataset(table, runs, maximise=False)
    >>> result = compare_configurations(data, validation=Validation(trees=5, n_jobs=1))
    >>> result.to_frame()[["value", "best_fraction", "rule"]].to_numpy().tolist()
    [['10', 0.5, 'x ≤ 0.5'], ['50', 0.5, 'x > 0.5']]
    """
    validate_count("depth", depth)
    validation, indicator = validation or Validation(), data.performance.indicator
    if not (grids := list(find_grids(data))):
        raise NotSupported("this analysis needs an algorithm with several values of a parameter")
    features_by_set, description = {}, f"{len(data):,} instances"
    try:
        predictors = build_predictors(data, _select_default_sets(data) if sets is None else sets)
        description += f", {validation.describe(data)}"
        features_by_set = {title: each.values for title, each in predictors.items()}
    except NotSupported as reason:
        description += f"; no rules or gains, since {reason}"
    rule_columns = list(
        dict.fromkeys(name for each in features_by_set.values() for name in each.columns)
    )

    value_tables, gains, rules, baselines, regrets = [], [], {}, {}, {}
    fits_by_key: dict[tuple[str, ...], list[SplitFit]] = {}
    for grid in grids:
        grid_data = data.with_algorithms(list(grid.values.index))
        fits_by_set = _fit_selectors(grid_data, features_by_set, model, validation)
        fits_by_key |= {(grid.name, title): fits for title, fits in fits_by_set.items()}
        gains += _tabulate_gains(grid_data, grid, fits_by_set, validation.seed)
        for parameter in grid.values.columns:
            key, value_data = (grid.name, parameter), _reduce_to_values(grid_data, grid, parameter)
            losses = data.performance.sign * value_data.performance.means
            regrets[key] = losses.sub(losses.min(axis="columns"), axis="index")
            if rule_columns:
                rules[key] = decision_tree(
                    value_data, rule_columns, depth=depth, validation=validation
                )
                baselines[key] = _compute_baseline_accuracy(regrets[key], validation.splits(data))
            value_tables.append(
                _tabulate_values(grid_data, grid, parameter, regrets[key], rules.get(key))
            )
    return Configuration(
        pd.concat(value_tables, ignore_index=True),
        pd.DataFrame(gains, columns=list(_GAIN_COLUMNS)),
        tabulate_weights(fits_by_key, ["algorithm", "set"]),
        rules,
        baselines,
        regrets,
        data.table,
        indicator,
        description,
    )


def _select_default_sets(data: Dataset) -> dict[str, list[str]]:
    """Return the largest standard set of features, and the set of generator parameters."""
    parameters = list_generator_parameters(data) + list_size_columns(data)
    return {
        title: names
        for index, (title, names) in enumerate(standard_sets(data).items())
        if index == 0 or names == parameters
    }


def _reduce_to_values(data: Dataset, grid: Grid, parameter: str) -> Dataset:
    """Return a dataset whose algorithms are the values of ``parameter``.

    On each instance, a value has the results of the best setting with that value.
    """
    performance, codes = data.performance, grid.get_codes(parameter)
    values = pd.Index(grid.values[parameter].cat.categories, name="value")
    losses = performance.sign * performance.means.to_numpy()
    best_settings = np.column_stack(
        [np.where(codes == code, losses, np.inf).argmin(axis=1) for code in range(len(values))]
    )
    arrays: dict[str, Any] = {
        name: np.take_along_axis(getattr(performance, name), best_settings[..., None], axis=1)
        for name in ("curves", "evaluations", "runs", "statuses")
    }
    reduced = data.with_algorithms(data.algorithms)
    reduced.performance = replace(performance, algorithms=values, **arrays)
    return reduced


def _compute_best_fractions(regrets: pd.DataFrame) -> pd.Series:
    is_best = regrets == 0
    return is_best.div(is_best.sum(axis="columns"), axis="index").mean()


def _compute_baseline_accuracy(regrets: pd.DataFrame, splits: list[Split]) -> float:
    is_best = regrets.to_numpy() == 0
    by_split = [is_best[test, find_most_frequent_best(is_best, train)] for train, test in splits]
    return float(np.mean([hits.mean() for hits in by_split]))


def _tabulate_values(
    data: Dataset, grid: Grid, parameter: str, regrets: pd.DataFrame, tree: DecisionTree | None
) -> pd.DataFrame:
    """Return the rows of ``Configuration.values`` for one parameter."""
    sign = data.performance.sign
    mean_losses = (sign * data.performance.means).mean()
    table = pd.DataFrame(
        {
            "algorithm": grid.name,
            "parameter": parameter,
            "value": regrets.columns,
            "best_fraction": _compute_best_fractions(regrets).to_numpy(),
            "mean": sign * mean_losses.groupby(grid.get_codes(parameter)).min().to_numpy(),
            "rule": "",
        }
    )
    if tree is not None:
        rules = tree.to_frame().groupby("algorithm")["rule"].agg("; or ".join)
        table["rule"] = [rules.get(value, "") for value in regrets.columns]
    return table


def _fit_selectors(
    data: Dataset, features_by_set: dict[str, pd.DataFrame], model: Model, validation: Validation
) -> dict[str, list[SplitFit]]:
    if not features_by_set:
        return {}
    losses = data.performance.sign * data.performance.means.to_numpy()
    tasks = []
    for features in features_by_set.values():
        X = features.to_numpy(float)
        tasks.append(FitTask(validation.create_selectors(model, X), X, losses))
    return dict(zip(features_by_set, validation.run(data, tasks, "Configuration"), strict=True))


def _tabulate_gains(
    data: Dataset, grid: Grid, fits_by_set: dict[str, list[SplitFit]], seed: int
) -> list[dict[str, object]]:
    """Return the rows of ``Configuration.gains`` for one grid."""
    parameters: list[str | None] = [*grid.values.columns, *[None] * (grid.values.shape[1] > 1)]
    return [
        {
            "algorithm": grid.name,
            "parameter": parameter or _ALL_PARAMETERS,
            "set": title,
            **estimate_gain(data, grid, parameter, fits, seed),
        }
        for parameter in parameters
        for title, fits in fits_by_set.items()
    ]
