"""Ranking of competitors, such as algorithms or feature sets, by pairwise significance tests."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import mannwhitneyu

from pyela.analysis.data.arrays import Floats, Indices

SIGNIFICANCE_LEVEL = 0.05
_MIN_ASYMPTOTIC_SAMPLE_SIZE = 50


def significance_ranks(samples: ArrayLike) -> Indices:
    """Rank competitors by the number of others whose values are significantly smaller.

    Parameters
    ----------
    samples : array-like of shape (..., competitor_count, observation_count)
        The observations; NaN is ignored. Leading axes hold independent comparisons.

    Returns
    -------
    ndarray of int, shape (..., competitor_count)
        1 + the number of competitors with significantly smaller values.

    Notes
    -----
    Each pair is compared by a two-sided Mann–Whitney test at level 0.05, with Bonferroni's
    correction over all pairs, as in Liefooghe et al. (2020). As in R, the test is exact for fewer
    than 50 observations without ties. The number of tests is quadratic in ``competitor_count``.

    Examples
    --------
    >>> significance_ranks([[1, 2, 3, 4, 5], [2.5, 3.5, 4.5, 5.5, 6], [7, 8, 9, 10, 11]]).tolist()
    [1, 1, 3]
    """
    values = np.sort(np.asarray(samples, float), axis=-1)
    comparisons = values.reshape(-1, *values.shape[-2:])
    pairs = list(combinations(range(comparisons.shape[1]), 2))
    ranks = np.ones(comparisons.shape[:2], np.intp)
    for i, j in pairs:
        level = SIGNIFICANCE_LEVEL / len(pairs)
        signs = _run_pairwise_tests(comparisons[:, i], comparisons[:, j], level)
        ranks[:, i] += signs > 0
        ranks[:, j] += signs < 0
    return ranks.reshape(values.shape[:-1])


def rank_if_testable(samples: Floats) -> Floats:
    """Return ``significance_ranks``, or NaN if there are too few observations for any test."""
    competitor_count, observation_count = samples.shape[-2:]
    if competitor_count > 1 and not can_reach_significance(competitor_count, observation_count):
        return np.full(samples.shape[:-1], np.nan)
    return significance_ranks(samples).astype(float)


def can_reach_significance(competitor_count: int, observation_count: int) -> bool:
    """Return whether two samples of this size that do not overlap differ significantly."""
    if competitor_count < 2:
        return False
    low, high = np.arange(2.0 * observation_count).reshape(2, 1, -1)
    pair_count = competitor_count * (competitor_count - 1) / 2
    return bool(_run_pairwise_tests(low, high, SIGNIFICANCE_LEVEL / pair_count)[0])


def _run_pairwise_tests(a: Floats, b: Floats, level: float) -> Floats:
    """Return for each row 1 if ``a`` is significantly greater than ``b``, -1 if smaller, else 0.

    The rows are sorted, with NaN at the end.
    """
    has_ties = (np.diff(np.sort(np.hstack([a, b]), axis=1), axis=1) == 0).any(axis=1)
    # scipy uses one method for an entire array, so rows are batched by sample sizes and ties.
    keys = np.column_stack([(~np.isnan(a)).sum(axis=1), (~np.isnan(b)).sum(axis=1), has_ties])
    signs = np.zeros(len(a))
    for size_a, size_b, is_tied in np.unique(keys[(keys[:, :2] > 1).all(axis=1)], axis=0):
        rows = (keys == (size_a, size_b, is_tied)).all(axis=1)
        is_exact = not is_tied and max(size_a, size_b) < _MIN_ASYMPTOTIC_SAMPLE_SIZE
        test = mannwhitneyu(
            a[rows, :size_a], b[rows, :size_b], axis=1, method="exact" if is_exact else "asymptotic"
        )
        signs[rows] = np.sign(test.statistic - size_a * size_b / 2) * (test.pvalue < level)
    return signs
