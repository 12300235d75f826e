"""Extremely randomised trees with out-of-bag predictions that respect groups."""

from collections.abc import Iterable, Iterator

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from pyela.analysis.data.arrays import Floats, Indices, Mask
from pyela.analysis.models.adapters import Model
from pyela.analysis.models.forests import DEFAULT_CANDIDATES
from pyela.analysis.models.kernel_function import RankNormaliser

_FOLD_COUNT = 5
# Bounds the memory of a tree: with more rows than this, a leaf has several.
_MAX_LEAF_COUNT = 5000
# Below every output of ``RankNormaliser``, so that one threshold separates the missing values.
_MISSING_VALUE = -3.0


class TreeEncoder:
    """Rank-normalises features, so that a random threshold also divides a heavy-tailed one."""

    def __init__(self, X: Floats) -> None:
        self._normaliser = RankNormaliser.from_values(X)
        self._has_missing = np.isnan(X).any(axis=0)

    def transform(self, X: Floats) -> Floats:
        is_missing = np.isnan(X) & self._has_missing
        return np.where(is_missing, _MISSING_VALUE, self._normaliser.transform(X))


class BaggedTrees:
    """Fits ``y`` (rows × outputs) to ``X``, which has no NaN, on construction.

    Each tree omits a random fifth of the ``groups``, which are codes from 0. scikit-learn's forests
    resample rows instead, so their out-of-bag predictions would use copies of the row.

    Attributes
    ----------
    held_out : ndarray of shape (row_count, output_count)
        Each row's mean prediction by the trees that omitted its group.
    held_out_deviation, held_out_error : ndarray of shape (row_count, output_count)
        The standard deviation of those trees' predictions, and the standard error of their mean.
    """

    def __init__(
        self,
        X: Floats,
        y: Floats,
        groups: Indices,
        tree_count: int,
        rng: np.random.Generator,
        *,
        leaf_size: int = 1,
        candidates: int = DEFAULT_CANDIDATES,
        row_weights: Floats | None = None,
    ) -> None:
        self._mean, self._scale = y.mean(axis=0), float(np.ptp(y, axis=0).max()) or 1.0
        self._settings = {
            "max_features": min(candidates, X.shape[1]),
            "min_samples_leaf": max(leaf_size, len(X) // _MAX_LEAF_COUNT),
            "random_state": np.random.RandomState(rng.integers(2**31)),
        }
        self._X, self._y = np.asfortranarray(X, np.float32), (y - self._mean) / self._scale
        self._row_weights = np.ones(len(X)) if row_weights is None else row_weights
        self._trees: list[Model] = []

        round_count = max(2, -(-tree_count // _FOLD_COUNT))
        sums, squares = np.zeros((2, *y.shape))
        for _ in range(round_count):
            folds = (rng.permutation(groups.max() + 1) % _FOLD_COUNT)[groups]
            for fold in np.unique(folds):
                is_omitted = folds == fold
                tree = self._add_tree(~is_omitted)
                values = _get_values(tree, tree.apply(self._X[is_omitted]))
                sums[is_omitted] += values
                squares[is_omitted] += values**2
        means = sums / round_count
        self.held_out: Floats = means * self._scale + self._mean
        variance = np.maximum(squares - sums * means, 0) / (round_count - 1)
        self.held_out_deviation: Floats = np.sqrt(variance) * self._scale
        self.held_out_error: Floats = self.held_out_deviation / round_count**0.5

    def _add_tree(self, is_included: Mask) -> Model:
        weights = self._row_weights * is_included
        tree = ExtraTreeRegressor(**self._settings)
        # On small tables, scikit-learn's checks take longer than the fit.
        with sklearn.config_context(skip_parameter_validation=True):
            tree.fit(self._X, self._y, weights if weights.any() else None, check_input=False)
        self._trees.append(tree.tree_)
        return tree.tree_

    def add_trees(self, tree_count: int) -> None:
        """Fit further trees to all rows. They change ``predict``, and not ``held_out``."""
        for _ in range(tree_count):
            self._add_tree(np.full(len(self._X), True))

    def predict(self, X: Floats) -> Floats:
        return self._average_values(self._iter_leaves(X))

    def predict_with_deviation(self, X: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation of the trees' predictions."""
        leaves = list(self._iter_leaves(X))
        predictions = self._average_values(leaves)
        means = (predictions - self._mean) / self._scale
        values = map(_get_values, self._trees, leaves, strict=True)
        squares = (np.square(each - means) for each in values)
        variances = sum(squares, np.zeros(1)) / len(self._trees)
        return predictions, np.asarray(np.sqrt(variances) * self._scale)

    def _iter_leaves(self, X: Floats) -> Iterator[Indices]:
        """Yield, for each tree, the leaf of each row of ``X``."""
        features = X.astype(np.float32)
        return (tree.apply(features) for tree in self._trees)

    def _average_values(self, leaves: Iterable[Indices]) -> Floats:
        total = sum(map(_get_values, self._trees, leaves, strict=True), np.zeros(1))
        return np.asarray(total / len(self._trees) * self._scale + self._mean)

    def compute_importances(self) -> Floats:
        """Return each feature's fraction of the decrease in variance; equal if there is none."""
        decreases = sum(tree.compute_feature_importances(normalize=False) for tree in self._trees)
        positive = np.maximum(decreases, np.finfo(float).tiny)
        return np.asarray(positive / positive.sum())


def _get_values(tree: Model, leaves: Indices) -> Floats:
    return np.asarray(tree.value[leaves, :, 0])
