"""`Integers`: its validation, and the values that a black box receives."""

import itertools

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError, Integers


@pytest.mark.parametrize(
    ("variables", "dtype"),
    [
        ([3, range(10, -10, -7)], np.int64),
        ([[5, 1, 2**60], np.array([3, 4], dtype=np.uint8)], np.int64),
        ([[0.5, 1.0], [1e-3, 1e3]], np.float64),
        ([[0.5, 1], [1e-3, 1e3]], object),
        ([(1, 2, 4), [0, 10]], np.int64),
        ([(False, True), (0.25, 0.5), ("a", 1)], object),
        ([2, [0.5, 1.5]], object),
        ([["a", None, (1, 2)], [False, True], [2**70]], object),
    ],
)
def test_integers_enumerates_each_combination_with_expected_dtype(variables, dtype):
    received = []

    def f(x):
        assert x.dtype == dtype
        received.append(tuple(x.tolist()))
        return 0

    space = Integers(variables)
    solutions = pyela.pareto_set(pyela.BlackBox(f, space, [True])).solutions
    expected = set(itertools.product(*(range(v) if isinstance(v, int) else v for v in variables)))
    assert len(received) == space.size == len(expected)
    assert set(received) == set(map(tuple, solutions.tolist())) == expected
    assert (space.decode(space.encode(solutions)) == solutions).all()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (5, "a list with each variable's size or values"),
        ([], "n must be between 1 and"),
        ([3, 0], "the size of variable 1 must be at least 1"),
        ([np.array(5)], "the size of variable 0 must be an integer"),
        ([[]], "variable 0 must have between 1 and 65536 values"),
        ([range(10**30)], "variable 0 must have between 1 and 65536 values"),
        ([["a", "b", "a"]], "variable 0 has the value 'a' twice"),
        (["abc"], "must be a size, a range or a list"),
        ([{"a", "b"}], "must be a size, a range or a list"),
        ([[[1], [2]]], "must be hashable"),
        ([1, ["a"]], "at least one variable must have two values"),
    ],
)
def test_integers_rejects_invalid_variables(variables, message):
    with pytest.raises(InputError, match=message):
        Integers(variables)


@pytest.mark.parametrize("values", [range(2, 9, 2), [2, 4, 6, 8]])
@pytest.mark.parametrize("value", [0, 3, 10])
def test_encode_rejects_value_outside_variable(values, value):
    with pytest.raises(InputError, match=f"solution 1: variable 1 must be in .*, got {value}"):
        Integers([2, values]).encode([[0, 2], [1, value]])


@pytest.mark.parametrize("pair", [(5, 50), (np.int8(5), np.uint64(50)), (5.0, 5e1), (50, 5)])
def test_integers_rejects_tuple_of_two_integers(pair):
    with pytest.raises(InputError, match=r"variable 1 .* range\(5, 51\) .* the list \[5"):
        Integers([3, pair])


def test_integers_repr_evaluates_to_equal_space():
    space = Integers([3, [5, 7], ["a", "b"]])
    assert eval(repr(space)) == space


@pytest.mark.parametrize("vectorized", [False, True])
def test_integers_preserves_types_of_values(vectorized):
    choices = [1, 2, 0.5]
    received = set()

    def f(x):
        received.update(map(repr, x.ravel().tolist()))
        return np.zeros(x.shape[:-1])

    problem = pyela.BlackBox(f, Integers([choices] * 2), [True], vectorized=vectorized)
    solutions = pyela.pareto_set(problem).solutions
    assert received == set(map(repr, solutions.ravel().tolist())) == set(map(repr, choices))


def test_encode_preserves_large_integers_next_to_float_column():
    space = Integers([[2**53, 2**53 + 1], [0.5, 1.5]])
    assert space.encode(pd.DataFrame({"a": [2**53 + 1], "b": [0.5]})).tolist() == [[1, 0]]


def test_integers_accepts_range_with_huge_step():
    assert pyela.Integers([range(5, 6, 10**30), 2]).list_neighbours([5, 0]).tolist() == [[5, 1]]
