"""The instance space: a projection of the features onto a plane, with each algorithm's region."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.neighbors import KNeighborsRegressor

from pyela.analysis.data.arrays import Floats, Indices, compute_best_mask
from pyela.analysis.data.column_validation import NotSupported, validate_names
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import format_symbol, select_feature_values
from pyela.analysis.methods.portfolio import compute_losses, find_most_frequent_best
from pyela.analysis.models.adapters import FeatureScaler, Model
from pyela.analysis.models.cross_validation import Validation
from pyela.analysis.output import instance_space_plot
from pyela.analysis.output.plot_labels import format_label
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import format_column, format_fixed

_AXES = ("z1", "z2")
_MAX_NEIGHBOUR_COUNT = 100


@dataclass(frozen=True, eq=False, repr=False)
class InstanceSpace(Result):
    """The result of ``project_instances``.

    Attributes
    ----------
    table : DataFrame
        A row per ``instance``: its coordinates ``z1`` and ``z2``, the ``best`` algorithm (missing
        for a tie), and the algorithm in whose ``region`` it lies.
    correlations : DataFrame
        A row per ``feature``, with the correlation of its ranks with ``z1`` and ``z2``.
    is_best : DataFrame of shape (instance_count, algorithm_count)
        Whether no other algorithm has a better mean.
    accuracy, baseline_accuracy : float
        The fraction of held-out instances on which the region's algorithm is best, and that for the
        algorithm that is most often best on the training part.
    """

    table: pd.DataFrame
    correlations: pd.DataFrame
    is_best: pd.DataFrame
    accuracy: float
    baseline_accuracy: float

    @property
    def caption(self) -> str:
        return (
            f"A region's algorithm is best on {100 * self.accuracy:.1f} % of held-out instances, "
            f"and the most frequent winner on {100 * self.baseline_accuracy:.1f} %"
        )

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A copy of ``table``, with a row per instance.
        """
        return self.table.copy()

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            The size of each algorithm's region, and how often it is best inside and overall.
        """
        is_inside = self.table["region"].to_numpy()[:, None] == self.is_best.columns.to_numpy()
        cells = {
            "Algorithm": self.is_best.columns,
            "Instances in its region": format_column(pd.Series(is_inside.sum(axis=0)), 0),
            "Best there, %": format_column(
                100 * self.is_best.astype(float).where(is_inside).mean(), 1
            ),
            "Best overall, %": format_column(100 * self.is_best.mean(), 1),
        }
        return pd.DataFrame(cells)

    def plot(self, *, ax: Axes | None = None, size: Size | None = None) -> Figure:
        """Draw up to 2,000 instances, marked by their best algorithm, over the regions.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            The eight largest regions. Each axis names the feature that correlates most with it.
        """
        model = _fit_regions(self.table[list(_AXES)].to_numpy(), self.is_best.to_numpy(float))
        labels = [self._describe_axis(axis) for axis in _AXES]
        return instance_space_plot.plot_instance_space(
            self.table, list(self.is_best.columns), model.predict, labels, ax, size
        )

    def _describe_axis(self, axis: str) -> str:
        correlations = self.correlations.set_index("feature")[axis]
        name, correlation = format_symbol(str(correlations.idxmax())), correlations.max()
        return f"{axis} (r = {format_fixed(correlation, 2)} with {format_label(name, 20)})"


def project_instances(
    data: Dataset,
    features: Sequence[str] | None = None,
    *,
    projection: str = "pls",
    validation: Validation | None = None,
) -> InstanceSpace:
    """Project the instances onto a plane, and find the region in which each algorithm is best.

    The projection is linear in the features' standardised ranks; a missing value counts as the
    mean rank. A point belongs to the algorithm that is most often best on the instances near it.

    Parameters
    ----------
    data : Dataset
        The features of at least ten instances, and the runs of at least two algorithms.
    features : sequence of str, optional
        Columns of ``data.table``; by default the first of ``standard_sets(data)``.
    projection : {"pls", "pca"}, default "pls"
        "pls" takes the directions that covary most with the algorithms' ranks (partial least
        squares). Two algorithms give one such direction, and the other is the first principal
        component orthogonal to it. "pca" takes two principal components, and ignores the runs.
    validation : Validation, optional
        The splits on which the projection and the regions are refitted for ``accuracy``.

    Returns
    -------
    InstanceSpace
        Each instance's coordinates and region.

    Notes
    -----
    With few instances and many features, "pls" separates the algorithms by chance. ``accuracy`` is
    then no better than ``baseline_accuracy``.

    Examples
    --------
    >>> table = pd.DataFrame({"instance": range(20), "x": [0, 1] * 10, "y": range(20)})
    >>> runs = pd.DataFrame({"instance": range(20), "a": [0, 1] * 10, "b": 0.5})
    >>> project_instances(Dataset(table, runs, maximise=True)).accuracy
    1.0
    """
    validate_names([projection], ["pls", "pca"], "projection")
    if len(data.performance.algorithms) < 2:
        raise NotSupported("regions need at least two algorithms")
    losses, values = compute_losses(data.performance), select_feature_values(data, features)
    values = values.loc[:, values.nunique() > 1]
    if values.shape[1] < 2:
        raise NotSupported("the instance space needs two features that vary")
    splits = (validation or Validation()).splits(data)
    is_best = compute_best_mask(losses)
    targets = stats.rankdata(losses, axis=1) if projection == "pls" else np.zeros_like(losses)
    hits = []
    for train, test in splits:
        X = _standardise_ranks(values, train)
        points = X @ _fit_projection(X[train], targets[train])
        selected = _fit_regions(points[train], is_best[train]).predict(points[test]).argmax(axis=1)
        hits.append(
            [is_best[test, selected], is_best[test, find_most_frequent_best(is_best, train)]]
        )
    accuracy, baseline_accuracy = np.hstack(hits).mean(axis=1).tolist()

    X = _standardise_ranks(values, np.arange(len(values)))
    points = X @ _fit_projection(X, targets)
    correlations = (X / X.std(axis=0)).T @ points / len(X)
    # Each axis increases with the feature that correlates most with it.
    signs = np.where(correlations.max(axis=0) >= -correlations.min(axis=0), 1, -1)
    points, correlations = points * signs, correlations * signs
    algorithms = data.performance.algorithms
    table = pd.DataFrame(points, columns=_AXES).assign(
        best=algorithms[is_best.argmax(axis=1)].where(is_best.sum(axis=1) == 1),
        region=algorithms[_fit_regions(points, is_best).predict(points).argmax(axis=1)],
    )
    table.insert(0, "instance", data.instances)
    return InstanceSpace(
        table,
        pd.DataFrame(correlations, values.columns.rename("feature"), _AXES).reset_index(),
        pd.DataFrame(is_best, data.instances, algorithms),
        accuracy,
        baseline_accuracy,
    )


def _standardise_ranks(values: pd.DataFrame, train: Indices) -> Floats:
    """Return each value's rank among the rows ``train``, standardised on these; 0 for NaN."""
    X, ranks = values.to_numpy(float), np.full(values.shape, np.nan)
    for index, column in enumerate(X.T):
        distinct, counts = np.unique(column[train][~np.isnan(column[train])], return_counts=True)
        if len(distinct) > 1:
            ranks[:, index] = np.interp(column, distinct, counts.cumsum() - counts / 2)
    return FeatureScaler(impute=True).fit(ranks[train]).transform(ranks)


def _fit_projection(X: Floats, targets: Floats) -> Floats:
    """Return the weights of two axes with unit variance. An axis without variance has weights 0.

    They are the singular vectors of the covariance of ``X`` and ``targets`` and, if that has fewer
    than two, principal components. scikit-learn's PLS fails on such targets.
    """
    X = X - X.mean(axis=0)
    vectors, singular_values, _ = np.linalg.svd(X.T @ targets / len(X), full_matrices=False)
    directions = vectors[:, :2][:, singular_values[:2] > 1e-9]
    residuals = X - X @ directions @ directions.T
    variances, components = np.linalg.eigh(residuals.T @ residuals / len(X))
    components = components * (variances > 1e-9)
    weights = np.hstack([directions, components[:, ::-1]])[:, :2]
    deviations = (X @ weights).std(axis=0)
    return np.asarray(weights / np.where(deviations > 0, deviations, 1))


def _fit_regions(points: Floats, is_best: ArrayLike) -> Model:
    """Return a model of how often each algorithm is best near a point, by a Gaussian kernel."""
    bandwidth = len(points) ** (-1 / 6)  # Scott's rule
    weigh = partial(_compute_kernel_weights, bandwidth=bandwidth)
    model = KNeighborsRegressor(min(len(points), _MAX_NEIGHBOUR_COUNT), weights=weigh)
    return model.fit(points, np.asarray(is_best, float))


def _compute_kernel_weights(distances: Floats, bandwidth: float) -> Floats:
    """Return weights relative to the nearest neighbour's, so that they do not all underflow."""
    return np.asarray(np.exp((distances[:, :1] ** 2 - distances**2) / (2 * bandwidth**2)))
