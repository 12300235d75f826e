"""Validation of `points` and `maximise`, which all indicators share."""

import numpy as np
import pandas as pd
import pytest

from pyela import RMNK, InputError, pareto_set
from pyela.indicators import Archive, compute_igd_plus, epsilon, nondominated, ranks, supported

POINTS = np.array([[5.0, 2], [5, 2], [5, 1], [2, 5], [1, 5], [1, 1]])
CALLS = [
    ranks,
    nondominated,
    supported,
    lambda points, maximise: epsilon(points, [[1, 1]], maximise=maximise),
    lambda points, maximise: compute_igd_plus(points, [[1, 1]], maximise=maximise),
    lambda points, maximise: Archive(2, maximise=maximise).extend(points),
]


@pytest.mark.parametrize("points", [[], np.empty((0, 3))])
@pytest.mark.parametrize("maximise", [np.False_, [True, False, True]])
def test_ranks_and_nondominated_return_empty_result_for_empty_set(points, maximise):
    assert ranks(points, maximise=maximise).shape == (0,)
    assert nondominated(points, maximise=maximise).shape == (0,)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([[1, 2], [3, np.nan]], "points: row 1, column 1 is NaN"),
        ([[1, 2], [-np.inf, 1]], "row 1, column 0 is infinite"),
        ([[1, 2], [None, 1]], "row 1, column 0 is missing"),
        (pd.DataFrame({"a": [1, None], "b": [1, 2]}, dtype="Int64"), "row 1, column 0 is"),
        (pd.DataFrame({"name": ["x"], "b": [1]}), "row 0, column 0 is missing or not a number"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 4), "row 1, column 1 is masked"),
        ([[1, 2**53 + 1]], r"row 0, column 1 is an integer beyond 2\^53"),
        ([[1, 10**400]], r"row 0, column 1 is an integer beyond 2\^53"),
        ([["1", "2"]], "real numbers"),
        ([[1j, 2]], "real numbers"),
        ([[1, 2], [3]], "rows of equal length"),
        ([1, 2], "a row per point"),
        (np.ones((2, 2, 2)), "a row per point"),
        (None, "points"),
        (pareto_set(RMNK.generate(rho=0, m=2, n=2, k=0, rng=1)), r"the result's \.objectives"),
        (np.ones((2, 65)), "objectives.* got 65"),
        (np.ones((2, 0)), "objectives.* got 0"),
    ],
)
def test_indicators_reject_invalid_points(call, points, message):
    with pytest.raises(InputError, match=message):
        call(points, maximise=True)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("invalid_value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("value", [1.0, np.finfo(float).max])
def test_indicators_locate_non_finite_value_at_any_index(call, invalid_value, value):
    for row, column in np.ndindex(75, 2):
        points = np.full((75, 2), value)
        points[row, column] = invalid_value
        with pytest.raises(InputError, match=f"points: row {row}, column {column} is"):
            call(points, maximise=False)


@pytest.mark.parametrize("call", CALLS)
def test_indicators_accept_values_whose_sum_overflows(call):
    points = np.full((75, 2), np.finfo(float).max)
    assert np.ravel(call(points, maximise=True))[0] == np.ravel(call(points[:1], maximise=True))[0]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("maximise", [None, "min", ["max", "min"], [1, -1], 1, [True] * 3, [True]])
def test_indicators_reject_ambiguous_maximise(call, maximise):
    with pytest.raises(InputError, match="maximise"):
        call(POINTS, maximise=maximise)


@pytest.mark.parametrize("call", CALLS)
def test_indicators_reject_labelled_maximise(call):
    with pytest.raises(InputError, match="by position"):
        call(pd.DataFrame(POINTS, columns=["a", "b"]), maximise=pd.Series({"b": False, "a": True}))
