"""The importance of each feature for each algorithm's performance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.ensemble import ExtraTreesRegressor

from pyela.analysis.data.arguments import MAX_TREE_COUNT, validate_count
from pyela.analysis.data.arrays import Floats
from pyela.analysis.data.column_validation import NotSupported
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import format_symbol, select_feature_values
from pyela.analysis.data.performance import Performance
from pyela.analysis.methods.portfolio import select_top_algorithms
from pyela.analysis.models.adapters import FeatureScaler
from pyela.analysis.models.cross_validation import MIN_INSTANCES, Validation
from pyela.analysis.output import model_plots
from pyela.analysis.output.plot_labels import format_algorithm_name
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import format_fixed

_TREES_PER_TASK = 250
_MAX_PANELS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Result):
    """The result of ``feature_importance``.

    Attributes
    ----------
    performance : Performance
        The results that the trees were fitted to.
    shares : DataFrame of shape (feature_count, algorithm_count)
        Each feature's fraction of the decrease in variance. Each column sums to 1.
    trees : int
        The number of trees per algorithm.
    """

    performance: Performance
    shares: pd.DataFrame
    trees: int

    @property
    def caption(self) -> str:
        return f"The top features' fraction of the decrease in variance in {self.trees:,} trees"

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A row per ``algorithm`` and ``feature``, with its ``importance`` and ``rank``.
        """
        tables = [
            pd.DataFrame(
                {"algorithm": name, "feature": values.index, "importance": values.to_numpy()}
            )
            for name, values in self.shares.items()
        ]
        table = pd.concat(tables, ignore_index=True)
        ranks = table.groupby("algorithm")["importance"].rank("min", ascending=False)
        return table.assign(rank=ranks)

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each algorithm's three most important features.
        """
        rows = []
        for algorithm, importances in self.shares.items():
            cells = [
                f"{format_symbol(str(feature))} ({format_fixed(100 * importance, 1)} %)"
                for feature, importance in importances.nlargest(3).items()
            ]
            rows.append([algorithm, *cells])
        return pd.DataFrame(rows, columns=["Algorithm", "First", "Second", "Third"][: len(rows[0])])

    def plot(
        self, top: int | None = None, clusters: pd.Series | None = None, *, size: Size | None = None
    ) -> Figure:
        """Draw the most important features of each of the best six algorithms.

        Parameters
        ----------
        top : int, optional
            The number of features per algorithm; by default 5 to 25, as the panels allow.
        clusters : Series, optional
            Cluster numbers by feature, such as ``Association.clusters``, to colour the bars.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            A bar chart per algorithm.
        """
        names = select_top_algorithms(self.performance, _MAX_PANELS)
        importances = {format_algorithm_name(name): self.shares[name] for name in names}
        return model_plots.plot_importances(importances, top, clusters, size)


def feature_importance(
    data: Dataset,
    features: Sequence[str] | None = None,
    *,
    trees: int = 2000,
    depth: int = 4,
    validation: Validation | None = None,
) -> Importance:
    """Measure each feature's mean decrease in variance in totally randomised regression trees.

    Each node draws its feature and its threshold at random, so correlated features do not mask one
    another. The target is an algorithm's convergence curve.

    Parameters
    ----------
    data : Dataset
        The features and runs of at least ten instances.
    features : sequence of str, optional
        Columns of ``data.table``; by default the first of ``standard_sets(data)``.
    trees : int, default 2000
        The number of trees per algorithm, at most 100,000.
    depth : int, default 4
        The maximum depth of a tree.
    validation : Validation, optional
        Supplies the seed, ``n_jobs`` and ``progress``. Its splits and models are not used.

    Returns
    -------
    Importance
        Each feature's importance for each algorithm.

    Notes
    -----
    The method is that of Liefooghe et al. (2020), Figures 9 and 11. N instances take
    O(``trees`` × ``depth`` × N) time per algorithm.

    Examples
    --------
    >>> table = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=["x", "noise"])
    >>> table["instance"] = table.index
    >>> data = Dataset(table, table.assign(algorithm="mine", error=table["x"]), indicator="error")
    >>> feature_importance(data, trees=20, validation=Validation(n_jobs=1)).shares["mine"].idxmax()
    'x'
    """
    validate_count("trees", trees, maximum=MAX_TREE_COUNT)
    validate_count("depth", depth)
    validation = validation or Validation()
    performance, values = data.performance, select_feature_values(data, features)
    varying = values.loc[:, values.nunique() > 1]
    if varying.shape[1] < 2 or len(data) < MIN_INSTANCES:
        raise NotSupported(f"importance needs {MIN_INSTANCES} instances and two features that vary")
    X = FeatureScaler().fit_transform(varying.to_numpy(float))
    batches = np.array_split(range(trees), -(-trees // _TREES_PER_TASK))
    tasks = [
        (X, curves, len(batch), depth, validation.seed + batch_index)
        for curves in performance.resample_curves().swapaxes(0, 1)
        for batch_index, batch in enumerate(batches)
    ]
    batch_sums = validation.map(_sum_variance_decreases, tasks, "Importance")
    sums = np.reshape(batch_sums, (-1, len(batches), X.shape[1])).sum(axis=1)
    decreases = pd.DataFrame(sums.T, varying.columns, performance.algorithms)
    fractions = (decreases / decreases.sum()).reindex(values.columns).fillna(0)
    return Importance(performance, fractions, trees)


def _sum_variance_decreases(
    X: Floats, curves: Floats, tree_count: int, depth: int, seed: int
) -> Floats:
    """Fit a batch of trees to one algorithm's curves, and return each feature's total decrease."""
    centred = curves - curves.mean(axis=0)
    y = centred / (centred.std() or 1)
    forest = ExtraTreesRegressor(tree_count, max_features=1, max_depth=depth, random_state=seed)
    forest.fit(X, y if y.shape[1] > 1 else y[:, 0])
    # ``feature_importances_`` normalises each tree, which would overweight uninformative ones.
    decreases = (tree.tree_.compute_feature_importances(normalize=False) for tree in forest)
    return np.asarray(sum(decreases))
