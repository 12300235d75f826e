"""`indicators.epsilon` and `EpsilonReference`, compared with moocore."""

import pickle

import moocore
import numpy as np
import pandas as pd
import pytest

from pyela import InputError
from pyela.indicators import EpsilonReference, epsilon

from .point_sets import sample_sphere

MOOCORE_FUNCTIONS = {"additive": moocore.epsilon_additive, "multiplicative": moocore.epsilon_mult}


@pytest.mark.parametrize("kind", MOOCORE_FUNCTIONS)
@pytest.mark.parametrize("m", [2, 3, 5, 10])
@pytest.mark.parametrize("counts", [(1, 1), (7, 3000), (3000, 20), (2000, 4000)])
def test_epsilon_matches_moocore_for_mixed_directions(kind, m, counts):
    rng = np.random.default_rng(m)
    points, reference = (1 + sample_sphere(count, m, rng) for count in counts)
    for maximise in (True, False, [j % 2 == 0 for j in range(m)]):
        expected = MOOCORE_FUNCTIONS[kind](points, reference, maximise=maximise)
        assert epsilon(points, reference, maximise=maximise, kind=kind) == expected
        assert EpsilonReference(reference, maximise=maximise, kind=kind)(points) == expected


@pytest.mark.parametrize("kind", MOOCORE_FUNCTIONS)
@pytest.mark.parametrize("m", [2, 3, 10])
@pytest.mark.parametrize("conflict", [0, 1e-3, 0.1])
def test_epsilon_matches_moocore_for_correlated_objectives(kind, m, conflict):
    rng = np.random.default_rng(m)
    for levels in (1, 3, 10**6):
        common_component = 1 + rng.integers(levels, size=(2, 333, 1)) / levels
        points, reference = common_component + conflict * rng.random((2, 333, m))
        for maximise in (True, False):
            expected = MOOCORE_FUNCTIONS[kind](points, reference, maximise=maximise)
            assert epsilon(points, reference, maximise=maximise, kind=kind) == expected
            assert EpsilonReference(reference, maximise=maximise, kind=kind)(points) == expected


@pytest.mark.parametrize("kind", MOOCORE_FUNCTIONS)
@pytest.mark.parametrize("m", [2, 3, 8, 11])
def test_epsilon_matches_moocore_for_ties_and_adjacent_floats(kind, m):
    rng = np.random.default_rng(m)
    maximise = [j % 2 == 0 for j in range(m)]
    for counts in [(10, 300), (300, 10), (150, 150)] * 5:
        rounded = [(1 + sample_sphere(count, m, rng)).round(1) for count in counts]
        sets = [
            values + np.spacing(values) * rng.integers(2, size=values.shape) for values in rounded
        ]
        expected = MOOCORE_FUNCTIONS[kind](*sets, maximise=maximise)
        assert epsilon(*sets, maximise=maximise, kind=kind) == expected


@pytest.mark.parametrize("invalid_value", [np.nan, np.inf, -np.inf, 0, -1])
@pytest.mark.parametrize("m", [2, 7])
def test_epsilon_locates_invalid_value_at_any_index(invalid_value, m):
    valid_points = np.ones((269, m))
    for row, column in np.ndindex(valid_points.shape):
        invalid_points = valid_points.copy()
        invalid_points[row, column] = invalid_value
        with pytest.raises(InputError, match=f"points: row {row}, column {column} is"):
            epsilon(invalid_points, valid_points, maximise=row % 2 == 0)


def test_epsilon_is_below_neutral_value_for_dominating_set():
    assert epsilon([[4, 1]], [[2, 4]], maximise=[True, False]) == 0.5
    assert epsilon([[4, 1]], [[2, 4]], maximise=[True, False], kind="additive") == -2


def test_epsilon_is_infinite_for_empty_set_and_rejects_empty_reference():
    assert epsilon([], [[1, 2]], maximise=True) == np.inf
    with pytest.raises(InputError, match="at least one reference point"):
        epsilon([[1, 2]], [], maximise=True)


@pytest.mark.parametrize("maximise", [True, False])
def test_multiplicative_epsilon_rejects_nonpositive_values(maximise):
    with pytest.raises(InputError, match="points: row 1, column 0 is 0; the multiplicative"):
        epsilon([[1, 2], [0, 3]], [[1, 2]], maximise=maximise)
    with pytest.raises(InputError, match="reference: row 0, column 1 is -2; the multiplicative"):
        epsilon([[1, -3]], [[1, -2]], maximise=maximise)


def test_epsilon_rejects_unknown_kind_and_wrong_column_count():
    with pytest.raises(InputError, match="did you mean 'additive'"):
        epsilon([[1, 2]], [[1, 2]], maximise=True, kind="aditive")
    with pytest.raises(InputError, match=r"points must have 2 objectives .* got 3"):
        epsilon([[1, 2, 3]], [[1, 2]], maximise=True)


def test_epsilon_matches_columns_by_name():
    reference = pd.DataFrame({"profit": [8], "cost": [1]})
    points = pd.DataFrame({"cost": [3], "profit": [4]})
    assert epsilon(points, reference, maximise=True) == 2
    assert EpsilonReference(reference, maximise=[True, False])(points) == 3
    with pytest.raises(InputError, match="ambiguous"):
        epsilon(points, reference, maximise=[True, False])


def test_epsilon_reference_copies_input_and_pickles():
    reference = np.array([[3.0, 6], [8, 4]])
    score = EpsilonReference(reference, maximise=True)
    reference[:] = 1
    assert score([[4, 6]]) == pickle.loads(pickle.dumps(score))([[4, 6]]) == 2
