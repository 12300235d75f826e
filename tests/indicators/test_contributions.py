"""`indicators.compute_hypervolume_contributions`, compared with cell counting and moocore."""

import moocore
import numpy as np
import pandas as pd
import pytest

from pyela import InputError
from pyela.indicators import compute_hypervolume_contributions


def count_exclusive_cells(points, level_count):
    """Count the unit cells above the origin that each integer point alone dominates."""
    m = points.shape[1]
    cells = np.indices([level_count] * m).reshape(m, -1).T
    covers = (points[:, None] > cells).all(axis=2)
    return (covers & (covers.sum(axis=0) == 1)).sum(axis=1)


@pytest.mark.parametrize("ignore_dominated", [True, False])
@pytest.mark.parametrize(("m", "level_count"), [(1, 9), (2, 8), (3, 6), (4, 4), (5, 3), (8, 2)])
def test_contributions_equal_cell_counts_with_ties_and_repeats(m, level_count, ignore_dominated):
    rng = np.random.default_rng(m)
    for _ in range(60):
        points = rng.integers(-1 if m < 5 else 1, level_count + 1, (rng.integers(1, 80), m))
        points = points[points.sum(axis=1) <= np.quantile(points.sum(axis=1), rng.random())]
        a, b = points[:, None], points[None]
        is_dominated = ((a >= b).all(axis=2) & (a > b).any(axis=2)).any(axis=0)
        is_kept = ~(is_dominated & ignore_dominated)
        expected = np.zeros(len(points))
        expected[is_kept] = count_exclusive_cells(points[is_kept], level_count)
        maximise = rng.random(m) < 0.5
        actual = compute_hypervolume_contributions(
            np.where(maximise, points, -points) + 7,
            7,
            maximise=maximise,
            ignore_dominated=ignore_dominated,
        )
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("ignore_dominated", [True, False])
@pytest.mark.parametrize(
    ("m", "count"), [(2, 5000), (3, 400), (4, 250), (5, 80), (7, 25), (10, 12)]
)
def test_contributions_match_moocore(m, count, ignore_dominated):
    rng = np.random.default_rng(m)
    points = rng.dirichlet(np.ones(m), count) * rng.choice([1, 1.05], (count, 1))
    options = {"maximise": False, "ignore_dominated": ignore_dominated}
    actual = compute_hypervolume_contributions(points, 0.9, n_jobs=1, **options)
    expected = moocore.hv_contributions(points, 0.9, **options)
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=2e-8 if m > 2 else 0)
    threaded = compute_hypervolume_contributions(points, 0.9, n_jobs=3, **options)
    np.testing.assert_array_equal(threaded, actual)


def test_sweep_and_search_agree_on_large_integer_front():
    points = np.random.default_rng(1).multinomial(3000, [1 / 3] * 3, 5000)
    by_sweep = compute_hypervolume_contributions(points, 0, maximise=True)
    by_search = compute_hypervolume_contributions(points, 0, maximise=True, ignore_dominated=False)
    assert 0 < np.count_nonzero(by_sweep) < len(points)
    np.testing.assert_array_equal(by_sweep, by_search)


@pytest.mark.parametrize("exponents", [[1000, -1000], [900, 900, -1000], [-900, -900, 1000, 700]])
def test_contributions_scale_exactly_where_partial_products_are_out_of_range(exponents):
    points = np.random.default_rng(1).multinomial(99, [1 / len(exponents)] * len(exponents), 40)
    expected = compute_hypervolume_contributions(points, 0, maximise=True)
    actual = compute_hypervolume_contributions(np.ldexp(points, exponents), 0, maximise=True)
    np.testing.assert_array_equal(actual, np.ldexp(expected, sum(exponents)))


@pytest.mark.parametrize("m", [2, 3, 4])
def test_interior_contribution_does_not_depend_on_distant_ref(m):
    points = np.r_[np.full((1, m), 2), 3 - 2 * np.eye(m)]
    assert compute_hypervolume_contributions(points, -1e30, maximise=True)[0] == 1


@pytest.mark.parametrize("points", [[], np.empty((0, 2)), [[0, 5], [5, -1]]])
def test_contributions_are_zero_without_point_above_ref(points):
    actual = compute_hypervolume_contributions(points, [0, 0], maximise=True)
    assert actual.tolist() == [0] * len(points)


def test_contributions_match_ref_by_name():
    points, ref = pd.DataFrame({"a": [3], "b": [10]}), pd.Series({"b": 5, "a": 1})
    assert compute_hypervolume_contributions(points, ref, maximise=True).tolist() == [10]


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        *(([[1e200] * m], {}, "too large for a float") for m in (2, 3, 4)),
        ([[1, np.nan]], {}, "points: row 0, column 1 is NaN"),
        ([[1, 2]], {"ignore_dominated": "no"}, "ignore_dominated must be True or False"),
        ([[1, 2]], {"max_seconds": 0}, "max_seconds must be positive"),
        (np.random.default_rng(1).dirichlet(np.ones(20), 500), {}, "more than 600 seconds"),
    ],
)
def test_contributions_reject_invalid_arguments(points, options, message):
    with pytest.raises(InputError, match=message):
        compute_hypervolume_contributions(points, 0, maximise=True, **options)
