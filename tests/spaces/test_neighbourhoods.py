"""Neighbourhoods, sampling and enumeration of every space, against independent definitions."""

import itertools
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import pyela
from pyela import BitStrings, InputError, Integers, Permutations, Subsets

VARIABLES = [range(10, 50, 10), ["a", "b", "c"], [0.5, 8.0, 2.0], [7], [False, True]]


def list_differences(x, y):
    return [i for i in range(len(x)) if x[i] != y[i]]


def has_one_difference(x, y):
    return len(list_differences(x, y)) == 1


def is_swap(x, y):
    return len(list_differences(x, y)) == 2


def is_reversal(x, y):
    first, *_, last = list_differences(x, y)
    return x[first : last + 1] == y[first : last + 1][::-1]


def is_insertion(x, y):
    return any([a for a in x if a != item] == [b for b in y if b != item] for item in x)


def is_exchange(x, y):
    return len(set(x) - set(y)) == 1


def is_step(x, y):
    i, *others = list_differences(x, y)
    return not others and (i == 1 or abs(VARIABLES[i].index(x[i]) - VARIABLES[i].index(y[i])) == 1)


PERMUTATIONS = list(itertools.permutations(range(5)))
CASES = [
    (BitStrings(5), list(itertools.product([0, 1], repeat=5)), has_one_difference),
    (Permutations(5), PERMUTATIONS, is_swap),
    (Permutations(5, "2-OPT"), PERMUTATIONS, is_reversal),
    (Permutations(5, "insertion"), PERMUTATIONS, is_insertion),
    (Permutations(2, "insertion"), [(0, 1), (1, 0)], is_insertion),
    (Integers(VARIABLES), list(itertools.product(*VARIABLES)), has_one_difference),
    (Integers(VARIABLES, "step"), list(itertools.product(*VARIABLES)), is_step),
    *[(Subsets(8, k), list(itertools.combinations(range(8), k)), is_exchange) for k in (1, 3, 7)],
]
for_each_space = pytest.mark.parametrize(
    ("space", "solutions", "is_neighbour"), CASES, ids=[repr(case[0]) for case in CASES]
)


def to_tuples(rows):
    return list(map(tuple, rows.tolist()))


@for_each_space
def test_list_neighbours_lists_each_neighbour_once(space, solutions, is_neighbour):
    sizes = set()
    for x in solutions:
        expected = [y for y in solutions if y != x and is_neighbour(x, y)]
        assert Counter(to_tuples(space.list_neighbours(x))) == Counter(expected)
        sizes.add(len(expected))
    assert space.neighbourhood_size == max(sizes)


@for_each_space
def test_sample_solutions_is_uniform_and_seeded(space, solutions, is_neighbour):
    sample = to_tuples(space.sample_solutions(50 * len(solutions), rng=1))
    counts = Counter(sample)
    assert set(counts) == set(solutions)
    assert chisquare(list(counts.values())).pvalue > 1e-3
    assert to_tuples(space.sample_solutions(30, rng=1)) == sample[:30]
    assert to_tuples(space.sample_solutions(30, rng=2)) != sample[:30]
    assert space.sample_solutions(0).shape == (0, space.n)


@for_each_space
def test_enumeration_evaluates_each_solution_once(space, solutions, is_neighbour):
    received = []
    pyela.pareto_set(pyela.BlackBox(lambda x: received.append(tuple(x)) or 0, space, [True]))
    assert Counter(received) == Counter(solutions)
    assert space.size == len(solutions)


@for_each_space
@pytest.mark.parametrize("algorithm", ["gsemo", "nsga2", "moead"])
def test_variation_covers_space_and_stays_in_it(space, solutions, is_neighbour, algorithm):
    received = set()

    def f(rows):
        received.update(to_tuples(rows))
        return np.zeros((len(rows), 2))

    problem = pyela.BlackBox(f, space, [True, True], vectorized=True)
    pyela.run(problem, algorithm, budget=600, rng=1)
    assert received <= set(solutions)
    assert len(received) > len(solutions) / 2


@for_each_space
def test_pickle_and_repr_preserve_space(space, solutions, is_neighbour):
    for copy in pickle.loads(pickle.dumps(space)), eval(repr(space)):
        assert (copy, hash(copy)) == (space, hash(space))
    assert [case[0] for case in CASES].count(space) == 1


def test_named_variables_give_dicts():
    space = Integers({"level": range(1, 10), "strategy": ["default", "rle"]}, "step")
    assert space.list_neighbours({"strategy": "rle", "level": 9}) == [
        {"level": 8, "strategy": "rle"},
        {"level": 9, "strategy": "default"},
    ]
    assert [list(x) for x in space.sample_solutions(2, rng=1)] == [["level", "strategy"]] * 2


def test_is_ordered_is_true_for_sorted_numbers():
    variables = [4, [0.5, 1, 2.0], [9, 3, 1], [1, 9, 3], list("abc"), [None, 1], [False, True]]
    assert Integers(variables).is_ordered == (True,) * 3 + (False,) * 4
    assert Integers(variables, "step").is_ordered == (True,) * 4 + (False,) * 3


@pytest.mark.parametrize(("n", "k"), [(50, 5), (56, 28), (1000, 990), (1020, 510), (65535, 3)])
def test_subsets_size_is_binomial_coefficient(n, k):
    assert Subsets(n, k).size == pytest.approx(math.comb(n, k), rel=1e-13)


def test_subsets_accept_any_order_and_sets():
    problem = pyela.BlackBox(lambda x: x[0], Subsets(50, 3), [True])
    assert problem.evaluate([[9, 4, 7], {30, 8, 20}]).tolist() == [[4], [8]]
    assert problem.evaluate(frozenset({3, 2, 1})).tolist() == [1]
    assert (problem.n, problem.space.n, problem.space.item_count) == (3, 3, 50)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Subsets(5, 5), "k must be between 1 and 4, got 5"),
        (lambda: Subsets(5, 0), "k must be between 1 and 4, got 0"),
        (lambda: Subsets(65536, 2), "n must be between 2 and 65535"),
        (lambda: Subsets(5, 2, "swap"), "unknown neighbourhood 'swap'; choose exchange"),
        (lambda: Integers([5], "steps"), "did you mean 'step'"),
        (lambda: Subsets(5, 2).list_neighbours([1, 1]), "2 distinct indices from 0 to 4, got 1 tw"),
        (lambda: Subsets(5, 2).list_neighbours([1, 5]), "2 distinct indices from 0 to 4, got 5"),
        (lambda: Subsets(5, 2).list_neighbours([-1, 2]), "got -1"),
        (lambda: BitStrings(2).list_neighbours([[0, 1]]), r"one solution, of shape \(2,\)"),
        (lambda: Permutations(5000).list_neighbours(range(5000)), "at most 20000 solutions"),
        (lambda: BitStrings(100).sample_solutions(10**7), "count must be at most 1000000"),
        (lambda: Integers({"a": 2}).sample_solutions(10**8), "count must be at most 10000000"),
        (lambda: BitStrings(100).sample_solutions(-1), "count must be at least 0"),
    ],
)
def test_spaces_reject_invalid_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()
