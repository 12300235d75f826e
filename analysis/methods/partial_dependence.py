"""The partial dependence of each algorithm's predicted performance on single features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.base import clone

from pyela.analysis.data.arrays import Floats, Indices
from pyela.analysis.data.column_validation import NotSupported
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import format_symbol, select_feature_values
from pyela.analysis.data.performance import Performance
from pyela.analysis.data.splits import encode_groups
from pyela.analysis.methods.feature_importances import Importance, feature_importance
from pyela.analysis.methods.performance_prediction import (
    compute_regression_scores,
    make_regression_task,
)
from pyela.analysis.methods.portfolio import select_rows_by_name, select_top_algorithms
from pyela.analysis.models.adapters import Model, get_fitted_attribute
from pyela.analysis.models.cross_validation import FitTask, Validation
from pyela.analysis.output import model_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import choose_decimals, format_column, format_fixed

_DEFAULT_FEATURE_COUNT = 4
_PREDICTOR_COUNT = 8
# A feature whose absolute rank correlation with a predictor exceeds this is redundant.
_MAX_CORRELATION = 0.8
_GRID_SIZE = 19
# The trees, for all algorithms together, that select the predictors of the held-out score.
_VALIDATION_TREE_COUNT = 1000
_MAX_AVERAGED_INSTANCES = 200


@dataclass(frozen=True, eq=False, repr=False)
class PartialDependence(Result):
    """The result of ``compute_partial_dependence``.

    Attributes
    ----------
    performance : Performance
        The results that the model was fitted to.
    table : DataFrame
        A row per ``feature``, ``algorithm`` and ``value`` of the feature, with the mean
        ``prediction``.
    predictors : list of str
        The model's features.
    r2 : float
        The R² on the first held-out split, averaged over the algorithms. That model's predictors
        are selected on the training part alone; NaN if that has fewer than ten instances.
    weights : Series
        The default model's weight for each candidate; empty for another model.
    """

    performance: Performance
    table: pd.DataFrame
    predictors: list[str]
    r2: float
    weights: pd.Series

    @property
    def caption(self) -> str:
        return (
            f"Change in the predicted {self.performance.indicator} from a low to a high value of "
            f"each feature (a model of {len(self.predictors)} features, held-out R² "
            f"{format_fixed(self.r2, 2)})"
        )

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A copy of ``table``, with a row per feature, algorithm and value.
        """
        return self.table.copy()

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            For each algorithm and feature, the curve's last prediction minus its first.
        """
        curves = self.table.groupby(["feature", "algorithm"], sort=False)["prediction"]
        changes = curves.last() - curves.first()
        decimals = choose_decimals(changes, 2)
        features = self.table["feature"].unique()
        columns = [format_column(changes[name], decimals) for name in features]
        rows = zip(self.performance.algorithms, *columns, strict=True)
        return pd.DataFrame(rows, columns=["Algorithm", *map(format_symbol, features)])

    def plot(
        self,
        features: Sequence[str] | None = None,
        algorithms: Sequence[str] | None = None,
        *,
        ax: Axes | None = None,
        size: Size | None = None,
    ) -> Figure:
        """Draw a panel per feature, with a curve per algorithm. ``ax`` needs a single feature.

        Parameters
        ----------
        features : sequence of str, optional
            The features to draw; by default all in ``table``.
        algorithms : sequence of str, optional
            The algorithms to draw; by default the best eight.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            The mean prediction against each feature's value.
        """
        names = select_top_algorithms(self.performance) if algorithms is None else algorithms
        table = select_rows_by_name(self.table, "algorithm", names)
        if features is not None:
            table = select_rows_by_name(table, "feature", features)
        return model_plots.plot_partial_dependence(table, self.performance.indicator, ax, size)


def compute_partial_dependence(
    data: Dataset,
    features: Sequence[str] | None = None,
    *,
    importance: Importance | None = None,
    model: Model = None,
    validation: Validation | None = None,
) -> PartialDependence:
    """Predict each algorithm's final performance as one feature varies and the others are fixed.

    The model has ``features`` and, up to eight in all, the most important others. It omits a
    feature whose absolute rank correlation with an included one exceeds 0.8: near-copies would
    share their effect, and flatten every curve.

    Parameters
    ----------
    data : Dataset
        The features and runs of at least ten instances.
    features : sequence of str, optional
        The columns of ``data.table`` to vary; by default the model's four most important.
    importance : Importance, optional
        The candidate features and their importances; by default from ``feature_importance``.
    model : regressor, optional
        Any scikit-learn regressor; by default that of ``validation``.
    validation : Validation, optional
        The default model, the seed, and the split for ``r2``; by default ``Validation()``.

    Returns
    -------
    PartialDependence
        A curve per feature and algorithm.

    Notes
    -----
    A feature takes its quantiles from 5 % to 95 %, or all its values if it has fewer than 20. Each
    prediction is a mean over up to 200 random instances. The curves describe the model, and are not
    causal effects.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> table = pd.DataFrame({"instance": range(12), "x": [0, 1, 2] * 4, "y": [0, 1] * 6})
    >>> data = Dataset(table, table.assign(algorithm="mine", error=2 * table["x"] + table["y"]),
    ...                indicator="error", groups="instance")
    >>> validation = Validation(n_jobs=1)
    >>> result = compute_partial_dependence(
    ...     data, ["x"], importance=feature_importance(data, trees=5, validation=validation),
    ...     model=LinearRegression())
    >>> result.to_frame()["prediction"].round(6).tolist()
    [0.5, 2.5, 4.5]
    """
    validation = validation or Validation()
    performance = data.performance
    requested = [] if features is None else select_feature_values(data, features).columns.tolist()
    if constant := [name for name in requested if data.table[name].nunique() < 2]:
        raise NotSupported(f"partial dependence needs features that vary; {constant[0]!r} does not")
    if importance is None:
        trees = max(250, 2000 // len(performance.algorithms))
        importance = feature_importance(data, trees=trees, validation=validation)
    r2 = _compute_held_out_r2(data, requested, importance, model, validation)

    predictors = _select_predictors(data, requested, importance)
    values = data.table[predictors]
    task = make_regression_task(validation, model, values, performance.means.to_numpy())
    models = _fit_models(task, encode_groups(data.groups), np.arange(len(data)))
    rng = np.random.default_rng(validation.seed)
    sample = rng.permutation(task.X)[:_MAX_AVERAGED_INSTANCES]
    tables = []
    for column, name in enumerate(requested or predictors[:_DEFAULT_FEATURE_COUNT]):
        grid = _create_grid(task.X[:, column])
        X = np.tile(sample, (len(grid), 1))
        X[:, column] = np.repeat(grid, len(sample))
        means = _predict_mean(models, X).reshape(len(grid), len(sample), -1).mean(axis=1)
        keys = pd.MultiIndex.from_product(
            [[name], performance.algorithms, grid], names=["feature", "algorithm", "value"]
        )
        tables.append(keys.to_frame(index=False).assign(prediction=means.T.ravel()))
    weights = pd.Series(get_fitted_attribute(models[0], "candidate_weights_"), dtype=float)
    table = pd.concat(tables, ignore_index=True)
    return PartialDependence(performance, table, predictors, r2, weights)


def _compute_held_out_r2(
    data: Dataset,
    requested: list[str],
    importance: Importance,
    model: Model,
    validation: Validation,
) -> float:
    """Repeat the selection of predictors and the fit on the first training part, and score it.

    ``importance`` has seen the test part, so only its candidate features are used.
    """
    train, test = validation.splits(data)[0]
    training_data = data.subset(np.isin(np.arange(len(data)), train))
    trees = min(importance.trees, max(50, _VALIDATION_TREE_COUNT // len(data.algorithms)))
    try:
        importance = feature_importance(
            training_data, list(importance.shares.index), trees=trees, validation=validation
        )
    except NotSupported:
        return math.nan
    values = data.table[_select_predictors(training_data, requested, importance)]
    task = make_regression_task(validation, model, values, data.performance.means.to_numpy())
    held_out = _predict_mean(_fit_models(task, encode_groups(data.groups), train), task.X[test])
    return compute_regression_scores(task.y[test], held_out, values.shape[1])["r2"]


def _select_predictors(data: Dataset, requested: list[str], importance: Importance) -> list[str]:
    """Return ``requested``, followed by the most important features that are not redundant."""
    order = importance.shares.mean(axis="columns").sort_values(ascending=False, kind="stable").index
    ranks = select_feature_values(data, [*requested, *order]).rank()
    selected = list(requested)
    for name in order:
        if len(selected) >= _PREDICTOR_COUNT:
            break
        if name not in selected and ranks[name].nunique() > 1:
            correlations = ranks[[*selected, name]].corr()[name].iloc[:-1]
            if not (correlations.abs() > _MAX_CORRELATION).any():
                selected.append(name)
    return selected


def _fit_models(task: FitTask, groups: Indices, rows: Indices) -> list[Model]:
    return [clone(model).fit(task.X[rows], task.y[rows], groups[rows]) for model in task.models]


def _predict_mean(models: list[Model], X: Floats) -> Floats:
    return np.asarray(np.mean([model.predict(X) for model in models], axis=0))


def _create_grid(values: Floats) -> Floats:
    """Return the distinct quantiles of ``values``, or the values if these are few."""
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) <= _GRID_SIZE:
        return distinct
    quantiles = np.unique(np.quantile(values, np.linspace(0.05, 0.95, _GRID_SIZE)))
    return quantiles if len(quantiles) > 1 else distinct[[0, -1]]
