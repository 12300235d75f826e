"""The default selector: a mean of several models' scores, with a fallback on one algorithm.

``losses`` and scores have a row per instance and a column per algorithm, and smaller is better.
"""

from itertools import combinations

import numpy as np
from scipy.stats import rankdata

from pyela.analysis.data.arrays import Floats, Indices, Mask
from pyela.analysis.data.splits import count_groups, encode_groups
from pyela.analysis.models.bagged_trees import BaggedTrees, TreeEncoder
from pyela.analysis.models.blended_regression import KERNEL, LOG_KERNEL, TREES, fit_kernel_candidate
from pyela.analysis.models.target_transform import find_log_offset, scale_row_means

SINGLE_BEST = "single best solver"
_RANK_TREES, _PAIRWISE_TREES = "extra trees on ranks", "cost-sensitive pairwise trees"
# The groups on which the candidates are compared, if there are as many.
_HELD_OUT_COUNT = 300
# A forest has this many trees divided by its rows, within the bounds.
_ROWS_PER_FOREST, _MIN_TREE_COUNT, _MAX_TREE_COUNT = 30_000, 35, 100
_LEAF_SIZE = 3
_MAX_PAIRWISE_ALGORITHMS = 5
_PAIRWISE_CANDIDATES = 8
# The weight of the algorithms' mean losses, relative to the models' total, if these are no better.
_PRIOR_WEIGHT = 0.5
# A t statistic beyond this is evidence of a difference.
_CRITICAL_T = 2.0
# Below this t statistic, the features count as uninformative.
_MIN_INFORMATIVE_T = 1.0
# The least factor on the weight of the mean losses, for an instance on which all trees agree.
_MIN_UNCERTAINTY = 0.05


def compute_t_statistic(differences: Floats, groups: Indices) -> float:
    """Return the sum of ``differences`` divided by its standard error over ``groups``; 0 for 0/0.

    >>> round(compute_t_statistic(np.array([1.0, 2.0, 3.0]), np.arange(3)), 3)
    3.464
    """
    sums = np.bincount(encode_groups(groups), differences)
    if len(sums) < 2 or not sums.any():
        return 0.0
    return float(sums.mean() * len(sums) ** 0.5 / max(sums.std(ddof=1), 1e-100))


def select_complementary_algorithms(losses: Floats, count: int) -> Indices:
    """Return up to ``count`` columns, each the one that most improves the virtual best solver.

    >>> select_complementary_algorithms(np.array([[1.0, 2, 9], [5, 5, 0]]), 2).tolist()
    [0, 2]
    """
    remaining = np.argsort(losses.mean(axis=0), kind="stable").tolist()
    selected: list[int] = []
    best_losses = np.full((len(losses), 1), np.inf)
    while remaining and len(selected) < count:
        means = np.minimum(losses[:, remaining], best_losses).mean(axis=0)
        selected.append(remaining.pop(means.argmin()))
        best_losses = np.minimum(best_losses, losses[:, selected[-1:]])
    return np.array(selected)


class _PairwiseTrees:
    """A classifier per pair of algorithms, with the difference in loss as sample weight.

    Only a few complementary algorithms are paired, so the time does not grow with their number.
    """

    def __init__(
        self,
        X: Floats,
        losses: Floats,
        groups: Indices,
        tree_count: int,
        leaf_size: int,
        rng: np.random.Generator,
    ) -> None:
        self._columns = select_complementary_algorithms(losses, _MAX_PAIRWISE_ALGORITHMS)
        pairs = list(combinations(self._columns.tolist(), 2))
        self._forests = {}
        for first, second in pairs:
            differences = losses[:, first] - losses[:, second]
            self._forests[first, second] = BaggedTrees(
                X,
                np.sign(differences)[:, None],
                groups,
                min(tree_count, 2 * tree_count // len(pairs)),
                rng,
                leaf_size=leaf_size,
                candidates=_PAIRWISE_CANDIDATES,
                row_weights=np.abs(differences),
            )

    def reorder_scores(self, scores: Floats, X: Floats | None = None) -> Floats:
        """Permute the paired algorithms' ``scores`` into the order of the votes on ``X``.

        Without ``X``, these are the out-of-bag votes on the training rows.
        """
        votes = np.zeros_like(scores)
        for (first, second), forest in self._forests.items():
            margins = (forest.held_out if X is None else forest.predict(X))[:, 0]
            votes[:, first] += margins
            votes[:, second] -= margins
        ranks = rankdata(votes[:, self._columns], "ordinal", axis=1).astype(int) - 1
        reordered = scores.copy()
        reordered[:, self._columns] = np.take_along_axis(
            np.sort(scores[:, self._columns]), ranks, 1
        )
        return reordered


class BlendedSelection:
    """Fits the candidates to ``losses`` on construction, and weights them by held-out selections.

    The weights are shrunk towards equal ones: on a few hundred instances, the differences between
    the candidates are mostly sampling error. ``level`` is that of ``RegressionSelector``.

    Attributes
    ----------
    candidate_weights_ : dict of str to float
        Each candidate's weight, by name. After a fallback, the single best solver has weight 1.
    feature_importances_ : ndarray of shape (feature_count,)
        The mean of the importances in the kernel model and in the trees.
    """

    def __init__(
        self, X: Floats, losses: Floats, groups: Indices, level: float, seed: int | None
    ) -> None:
        rng, groups = np.random.default_rng(seed), encode_groups(groups)
        self._level, self._scale = level, float(np.abs(losses).max()) or 1.0
        losses = losses / self._scale
        targets, ranks = scale_row_means(losses, level), rankdata(losses, axis=1)
        offset = find_log_offset(losses)
        self._kernel_name = KERNEL if offset is None else LOG_KERNEL
        kernel_targets = scale_row_means(
            losses if offset is None else np.log(losses + offset), level
        )
        self._kernel = fit_kernel_candidate(X, kernel_targets, groups, _HELD_OUT_COUNT)

        self._encoder = TreeEncoder(X)
        encoded = self._encoder.transform(X)
        tree_count = min(max(_ROWS_PER_FOREST // len(X), _MIN_TREE_COUNT), _MAX_TREE_COUNT)
        leaf_size = min(_LEAF_SIZE, 1 + count_groups(groups) // 20)
        self._trees = BaggedTrees(encoded, targets, groups, tree_count, rng)
        self._rank_trees = BaggedTrees(encoded, ranks, groups, tree_count, rng, leaf_size=leaf_size)
        self._pairwise = _PairwiseTrees(encoded, losses, groups, tree_count, leaf_size, rng)
        self.feature_importances_ = (
            self._kernel.importances + self._trees.compute_importances()
        ) / 2

        self._prior = _centre_rows(losses).mean(axis=0) / (_centre_rows(losses).std() or 1.0)
        scores = self._stack_scores(
            self._kernel.held_out, self._trees.held_out, self._rank_trees.held_out, None
        )
        if (rows := ~np.isnan(scores[0, :, 0])).any():
            self._deviations = scores[:, rows].std(axis=(1, 2))
            self._fit_weights(scores, losses, groups, rows)
        else:
            self._deviations = self._compute_candidate_scores(X)[0].std(axis=(1, 2))
            self._weights = np.append(np.full(len(scores), 1 / len(scores)), 0)
        names = self._kernel_name, TREES, _RANK_TREES, _PAIRWISE_TREES, SINGLE_BEST
        self.candidate_weights_ = dict(zip(names, self._weights.tolist(), strict=True))

    def _stack_scores(
        self, kernel: Floats, trees: Floats, rank_trees: Floats, encoded: Floats | None
    ) -> Floats:
        pairwise = self._pairwise.reorder_scores(trees, encoded)
        return _centre_rows(np.array([kernel, trees, rank_trees, pairwise]))

    def _compute_candidate_scores(self, X: Floats) -> tuple[Floats, Floats]:
        """Return the candidates' scores, and the standard deviations among the trees."""
        encoded = self._encoder.transform(X)
        trees, tree_deviations = self._trees.predict_with_deviation(encoded)
        kernel, rank_trees = self._kernel.predict(X), self._rank_trees.predict(encoded)
        return self._stack_scores(kernel, trees, rank_trees, encoded), tree_deviations

    def _blend_scores(self, scores: Floats, tree_deviations: Floats) -> Floats:
        """Add the standardised ``scores`` and, as far as the trees disagree, the mean losses."""
        typical = np.linalg.norm(self._trees.held_out_deviation, axis=1).mean() or 1.0
        uncertainty = np.linalg.norm(tree_deviations, axis=1, keepdims=True) / typical
        prior = self._weights[-1] * np.clip(uncertainty, _MIN_UNCERTAINTY, 1) * self._prior
        factors = self._weights[:-1] / np.maximum(self._deviations, 1e-12)
        return np.asarray(np.einsum("c,cra->ra", factors, scores) + prior)

    def _fit_weights(self, scores: Floats, losses: Floats, groups: Indices, rows: Mask) -> None:
        """Set the weights from held-out ``scores``, which the kernel model has only on ``rows``."""
        single_best = int(self._prior.argmin())
        deficits = _compute_deficits(scores[:, rows], single_best, losses[rows], groups[rows])
        if not rows.all():
            # The trees have scores on all rows, so the evidence keeps growing with their number.
            tree_deficits = _compute_deficits(scores[1:], single_best, losses, groups)
            deficits[-1] = max(deficits[-1], tree_deficits[-1])
        weights = np.exp(-0.5 * (np.maximum(deficits, 0) / _CRITICAL_T) ** 2)
        weights[-1] *= _PRIOR_WEIGHT * weights[:-1].sum()
        self._weights = weights / weights.sum()

        # A few instances can decide the gain, so its test has little power. The covariance of the
        # scores with the ranks shows more reliably whether the features are informative.
        blended = self._blend_scores(scores[:, rows], self._trees.held_out_deviation[rows])
        losses, groups = losses[rows], groups[rows]
        gain = compute_t_statistic(losses[:, single_best] - _select_losses(blended, losses), groups)
        ranks = rankdata(losses, axis=1)
        products = (ranks - ranks.mean(axis=0)) * (blended - blended.mean(axis=0))
        covariance = compute_t_statistic(products.sum(axis=1), groups)
        if gain < -_CRITICAL_T or max(gain, covariance) < _MIN_INFORMATIVE_T:
            self._weights = np.append(np.zeros(len(scores)), 1)

    def compute_scores(self, X: Floats) -> Floats:
        return self._blend_scores(*self._compute_candidate_scores(X))

    def predict_losses(self, X: Floats) -> Floats:
        """Return the mean prediction of the candidates that were fitted to untransformed losses."""
        targets = self._trees.predict(self._encoder.transform(X))
        if self._kernel_name == KERNEL:
            targets = (targets + self._kernel.predict(X)) / 2
        return scale_row_means(targets, 1 / self._level) * self._scale


def _select_losses(scores: Floats, losses: Floats) -> Floats:
    return np.asarray(losses[np.arange(len(losses)), scores.argmin(axis=1)])


def _compute_deficits(scores: Floats, single_best: int, losses: Floats, groups: Indices) -> Floats:
    """Return the t of each model's loss, then ``single_best``'s, over the best model's."""
    selected = [_select_losses(each, losses) for each in scores]
    best = min(selected, key=lambda each: float(each.mean()))
    selected.append(losses[:, single_best])
    return np.array([compute_t_statistic(each - best, groups) for each in selected])


def _centre_rows(scores: Floats) -> Floats:
    return np.asarray(scores - scores.mean(axis=-1, keepdims=True))
