"""Neighbourhoods that a user defines, by a function or by overriding ``list_neighbours``."""

import copy
import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import BitStrings, InputError, Integers, Permutations, Subsets


def list_adjacent_swaps(x):
    """Yield one array repeatedly, changing it in place."""
    for i in range(len(x) - 1):
        x[[i, i + 1]] = x[[i + 1, i]]
        yield x
        x[[i, i + 1]] = x[[i + 1, i]]


class AdjacentSwaps(Permutations):
    def list_neighbours(self, x):
        return [y for y in super().list_neighbours(x) if np.ptp(np.flatnonzero(y != x)) == 1]


ADJACENT_SWAP_SPACES = [Permutations(6, list_adjacent_swaps), AdjacentSwaps(6)]


@pytest.mark.parametrize("space", ADJACENT_SWAP_SPACES)
def test_engine_uses_function_or_override_after_pickling(space):
    space = pickle.loads(pickle.dumps(space))
    x = np.array([3, 1, 4, 0, 5, 2])
    expected = [[*x[:i], x[i + 1], x[i], *x[i + 2 :]] for i in range(5)]
    assert sorted(space.build_native_space().list_neighbours(x).tolist()) == sorted(expected)
    assert (space.neighbourhood_size, space.neighbourhood_name) == (5, "custom")
    assert space.describe_variables() == Permutations(6).describe_variables()


def test_list_neighbours_drops_duplicates_and_solution_itself():
    space = Subsets(9, 2, lambda x: [x, x[::-1], {0, 5}, [5, 0], x + 1])
    assert sorted(space.list_neighbours([2, 3]).tolist()) == [[0, 5], [3, 4]]
    assert BitStrings(3, lambda x: []).list_neighbours([0, 1, 0]).shape == (0, 3)


@pytest.mark.parametrize("convert", [list, iter, pd.DataFrame])
def test_function_gets_and_returns_named_variables(convert):
    variables = {"level": range(9), "strategy": ["default", "rle"]}
    space = Integers(variables, lambda x: convert([x | {"level": 2 * x["level"]}]))
    assert space.list_neighbours([3, "rle"]) == [{"level": 6, "strategy": "rle"}]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: None, "expected an iterable of solutions, got None"),
        (lambda x: x[::-1], r"expected solutions of shape \(rows, 3\), got \(3,\)"),
        (lambda x: [x[:2]], r"expected solutions of shape \(rows, 3\), got \(1, 2\)"),
        (lambda x: [x, x[:2]], "solutions must have rows of equal length"),
        (lambda x: [x, [0, 0, 1]], "solution 1: expected a permutation of 0 to 2, got 0 twice"),
        (lambda x: [x / 2], "solutions must hold integers, got 0.5"),
    ],
)
def test_invalid_neighbours_are_rejected(function, message):
    with pytest.raises(InputError, match=rf"neighbourhood function .* for \[2, 0, 1\]: {message}"):
        Permutations(3, function).list_neighbours([2, 0, 1])


def test_endless_generator_is_rejected():
    space = BitStrings(65535, lambda x: itertools.repeat(range(2)))
    with pytest.raises(InputError, match="expected at most 1525 solutions"):
        space.list_neighbours(np.zeros(65535))


@pytest.mark.parametrize("algorithm", ["gsemo", "nsga2"])
@pytest.mark.parametrize(
    "make_space",
    [
        lambda *function: BitStrings(12, *function),
        lambda *function: Permutations(12, *function),
        lambda *function: Subsets(30, 12, *function),
        lambda *function: Integers([5] * 12, *function),
    ],
)
def test_variation_uses_operators_of_base_space(make_space, algorithm):
    weights = np.random.default_rng(1).random((12, 2))
    expected, actual = (
        pyela.run(
            pyela.BlackBox(lambda x: x @ weights, space, [True, False], vectorized=True),
            algorithm,
            budget=300,
            rng=1,
        )
        for space in (make_space(), make_space(lambda x: []))
    )
    assert np.array_equal(actual.solutions, expected.solutions)


def make_recording_problem(space):
    evaluated = []
    weights = np.random.default_rng(1).random((space.n, 2))

    def f(x):
        evaluated.append(tuple(x.tolist()))
        return x @ weights

    return pyela.BlackBox(f, space, [True, False]), evaluated


def run_local_search(problem):
    pyela.run(problem, pyela.IPLS(perturbation=1), budget=400, rng=1)


def run_walk(problem):
    pyela.features(problem, pyela.RandomWalk(60), rng=1)


@pytest.mark.parametrize("search", [run_local_search, run_walk])
def test_search_follows_function_and_calls_it_once_per_solution(search):
    visited, listed = [], set()

    def list_pair_flips(x):
        visited.append(tuple(x.tolist()))
        neighbours = [x ^ np.isin(range(30), [i, i + 1]) for i in range(0, 30, 2)]
        listed.update(tuple(y.tolist()) for y in neighbours)
        return neighbours

    problem, evaluated = make_recording_problem(BitStrings(30, list_pair_flips))
    search(problem)
    assert set(evaluated[1:]) <= listed
    assert len(visited) == len(set(visited)) < len(evaluated) / 5


@pytest.mark.parametrize("search", [run_local_search, run_walk])
def test_search_is_same_for_function_and_override(search):
    (first, expected), (second, actual) = map(make_recording_problem, ADJACENT_SWAP_SPACES)
    search(first)
    search(second)
    assert actual == expected


@pytest.mark.parametrize("search", [run_local_search, run_walk])
def test_exception_of_function_propagates(search):
    problem, _ = make_recording_problem(BitStrings(8, lambda x: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        search(problem)


@pytest.mark.parametrize(
    "space", [Subsets(9, 3), Permutations(5, "insertion"), Integers([5, 6, 4], "step")]
)
def test_enumeration_features_equal_those_of_same_built_in_neighbourhood(space):
    custom = copy.copy(space)
    object.__setattr__(custom, "neighbourhood", space.list_neighbours)
    expected, actual = (
        pyela.features(make_recording_problem(each)[0], pyela.Enumeration())
        for each in (space, custom)
    )
    pd.testing.assert_series_equal(actual, expected)
