"""`indicators.compute_igd_plus`, compared with brute force and moocore."""

import moocore
import numpy as np
import pandas as pd
import pytest

from pyela import InputError
from pyela.indicators import compute_igd_plus


def sample_points(rng, shape, count, m):
    if shape == "ties":
        return rng.integers(4, size=(count, m)).astype(float)
    return rng.dirichlet(np.ones(m), count) if shape == "front" else rng.random((count, m))


@pytest.mark.parametrize("shape", ["front", "cloud", "ties"])
@pytest.mark.parametrize("m", [1, 2, 3, 8])
@pytest.mark.parametrize("counts", [(1, 1), (33, 17), (7, 1100), (9000, 20), (900, 800)])
def test_igd_plus_matches_brute_force_and_moocore(shape, m, counts):
    rng = np.random.default_rng(m)
    points, reference = (sample_points(rng, shape, count, m) for count in counts)
    maximise = rng.random(m) < 0.5
    signs = np.where(maximise, 1, -1)
    gaps = np.maximum(reference[:, None] - points, 0)
    expected = np.sqrt(np.einsum("ijk,ijk->ij", gaps, gaps).min(axis=1)).mean()
    actual = compute_igd_plus(points * signs, reference * signs, maximise=maximise)
    assert actual == pytest.approx(expected, rel=1e-13, abs=0)
    assert actual == pytest.approx(moocore.igd_plus(-points, -reference), rel=1e-13, abs=0)


def test_igd_plus_does_not_depend_on_thread_count_or_order_of_points():
    points, reference = np.random.default_rng(1).dirichlet(np.ones(3), (2, 40_000))
    expected = compute_igd_plus(points, reference, maximise=True, n_jobs=1)
    assert compute_igd_plus(points[::-1], reference, maximise=True, n_jobs=3) == expected


@pytest.mark.parametrize("exponent", [-1000, -530, -450, 511, 1020])
@pytest.mark.parametrize("count", [10, 1000])
def test_igd_plus_scales_exactly_where_squares_are_out_of_range(exponent, count):
    points, reference = np.random.default_rng(1).dirichlet(np.ones(3), (2, count))
    expected = np.ldexp(compute_igd_plus(points, reference + 1, maximise=True), exponent)
    scaled = np.ldexp([points, reference + 1], exponent)
    assert compute_igd_plus(*scaled, maximise=True) == expected


def test_igd_plus_is_not_affected_by_distant_point():
    assert compute_igd_plus([[-1e308, -1e308], [0, 0]], [[1e-300, 0]], maximise=True) == 1e-300


@pytest.mark.parametrize("row", [0, 40, 2999])
@pytest.mark.parametrize("reference_count", [1, 1000])
def test_igd_plus_finds_tiny_distance_in_any_row(row, reference_count):
    points = np.full((3000, 2), -1.0)
    points[row] = -(2.0**-1000), 0
    assert compute_igd_plus(points, np.zeros((reference_count, 2)), maximise=True) == 2.0**-1000


def test_igd_plus_rejects_nan_after_dominating_rows():
    points = np.ones((1000, 2))
    points[-1, 1] = np.nan
    with pytest.raises(InputError, match="points: row 999, column 1 is NaN"):
        compute_igd_plus(points, [[0, 0]], maximise=True)


@pytest.mark.parametrize("m", [2, 3, 8, 11])
def test_igd_plus_counts_reference_point_that_exceeds_pivot_in_one_objective(m):
    reference = np.r_[np.zeros((m, m)), -4 * np.eye(m)]
    assert compute_igd_plus(np.zeros((1, m)), reference, maximise=False) == 2


def test_igd_plus_of_empty_set_is_infinite():
    assert compute_igd_plus([], [[1, 2]], maximise=True) == np.inf


def test_igd_plus_matches_columns_by_name():
    points, reference = pd.DataFrame({"b": [1], "a": [5]}), pd.DataFrame({"a": [8], "b": [5]})
    assert compute_igd_plus(points, reference, maximise=True) == 5


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ([], r"IGD\+ needs at least one reference point"),
        ([[1, np.nan]], "reference: row 0, column 1 is NaN"),
        ([[1, 2, 3]], "points must have 3 objectives"),
    ],
)
def test_igd_plus_rejects_invalid_reference(reference, message):
    with pytest.raises(InputError, match=message):
        compute_igd_plus([[1, 2]], reference, maximise=True)
