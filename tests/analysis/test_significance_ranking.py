"""Ranks from pairwise Mann–Whitney tests."""

import numpy as np

from pyela.analysis import significance_ranks
from pyela.analysis.methods.significance_ranking import can_reach_significance


def test_significance_ranks_apply_bonferroni_over_all_pairs():
    # Four against four, without overlap: p = 2 / C(8, 4) = 0.029, below 0.05 and above 0.05 / 3.
    low, middle, high = np.arange(12).reshape(3, 4)
    assert significance_ranks([high, low]).tolist() == [2, 1]
    assert significance_ranks([high, low, middle]).tolist() == [1, 1, 1]
    # Five against five: p = 2 / C(10, 5) = 0.008.
    assert significance_ranks(np.arange(15).reshape(3, 5)[[2, 0, 1]]).tolist() == [3, 1, 2]


def test_significance_ranks_tie_equal_samples():
    assert significance_ranks([[1] * 9, [1] * 9, [2] * 9]).tolist() == [1, 1, 3]


def test_significance_ranks_choose_test_method_per_comparison():
    # U = 3 has p = 14 / 924 = 0.015 exactly, but 0.020 by the approximation that is used with ties.
    close = [[1, 2, 3, 4, 5, 9], [6, 7, 8, 10, 11, 12], [20, 21, 22, 23, 24, 25]]
    assert significance_ranks([close, np.ones((3, 6))]).tolist() == [[1, 2, 3], [1, 1, 1]]


def test_significance_ranks_ignore_nan():
    assert significance_ranks([[1, 2, np.nan, 3, 4], [5, 6, 7, 8, 9]]).tolist() == [1, 2]
    assert significance_ranks([[1, np.nan, np.nan, np.nan, 4], [5, 6, 7, 8, 9]]).tolist() == [1, 1]


def test_can_reach_significance_requires_enough_observations():
    assert [
        can_reach_significance(2, 3),
        can_reach_significance(2, 4),
        can_reach_significance(3, 4),
        can_reach_significance(3, 5),
    ] == [0, 1, 0, 1]
