"""The algorithm ``annealing``, against exact optima and against NSGA-II."""

import moocore
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import pyela

from .helpers import compute_knapsack_optimum, to_set, wrap_in_black_box


def make_black_box(f, space, m, **options):
    return pyela.BlackBox(f, space, [True] * m, vectorized=True, **options)


@pytest.mark.parametrize(
    "space",
    [
        pyela.BitStrings(14),
        pyela.Integers([7, 1, 9, 2, 40, 3]),
        pyela.Integers([7, 1, 9, 2, 40, 3], neighbourhood="step"),
        pyela.Permutations(8),
        pyela.Permutations(8, neighbourhood="insertion"),
        pyela.Subsets(24, 4),
    ],
    ids=repr,
)
def test_finds_enumerated_front_with_objectives_of_different_scales(space):
    weights = np.random.default_rng(1).integers(-50, 50, (space.n, 2)) * [2.0**-40, 2.0**40]
    problem = make_black_box(lambda x: x @ weights, space, 2)
    result = pyela.run(problem, "annealing", budget=3000, rng=1)
    assert to_set(result.objectives) == to_set(pyela.pareto_set(problem).objectives)


@pytest.mark.parametrize(("algorithm", "size"), [("annealing", 8), (pyela.Annealing(chains=5), 5)])
def test_black_box_receives_one_new_solution_per_chain(algorithm, size):
    problem, batches = wrap_in_black_box(pyela.RMNK.generate(rho=0, m=2, n=60, k=2, rng=1))
    pyela.run(problem, algorithm, budget=2003, rng=1)
    assert [len(batch) for batch in batches] == [size] * (2000 // size) + [3]
    assert len(np.unique(np.concatenate(batches), axis=0)) > 1900


def test_step_sizes_suit_large_ranges():
    target = np.array([3, 59_000, 31_234, 777])
    problem = make_black_box(
        lambda x: -np.abs(x - target).sum(axis=1, keepdims=True), pyela.Integers([60_000] * 4), 1
    )
    assert pyela.run(problem, "annealing", budget=5000, rng=1).objectives[0, 0] > -10


@pytest.mark.parametrize("neighbourhood", ["swap", "2-opt"])
def test_assignment_is_near_optimum_with_any_stated_neighbourhood(neighbourhood):
    profits = np.random.default_rng(1).random((20, 20))
    optimum = profits[linear_sum_assignment(profits, maximize=True)].sum()
    problem = make_black_box(
        lambda x: profits[np.arange(20), x].sum(axis=1, keepdims=True),
        pyela.Permutations(20, neighbourhood=neighbourhood),
        1,
    )
    assert pyela.run(problem, "annealing", budget=4000, rng=1).objectives[0, 0] > 0.98 * optimum


def test_knapsack_is_near_dynamic_programming_optimum():
    profits, weights = np.random.default_rng(1).integers(10, 100, (2, 60))
    capacity = weights.sum() // 3
    optimum = compute_knapsack_optimum(profits, weights, capacity)
    problem = make_black_box(
        lambda x: x @ profits[:, None],
        pyela.BitStrings(60),
        1,
        constraints=lambda x: x @ weights[:, None] - capacity,
    )
    result = pyela.run(problem, "annealing", budget=3000, rng=1)
    assert 0.99 * optimum < result.objectives[0, 0] <= optimum


def test_covers_concave_front():
    def evaluate(x):
        share = x[:, :1] / 30
        return np.c_[share, 1 - share] ** 2 - np.abs(x[:, 1:] - 11).sum(axis=1, keepdims=True) / 50

    problem = make_black_box(evaluate, pyela.Integers([31] * 6), 2)
    result = pyela.run(problem, "annealing", budget=4000, rng=1)
    assert sorted(result.solutions.tolist()) == [[first, *[11] * 5] for first in range(31)]


def test_custom_neighbourhood_is_used():
    def list_complement(x):
        return [1 - x]

    def evaluate(x):
        ones = x.sum(axis=1, keepdims=True)
        return np.where(ones == 40, 1, -ones)

    problem = make_black_box(evaluate, pyela.BitStrings(40, neighbourhood=list_complement), 1)
    assert pyela.run(problem, "annealing", budget=3000, rng=1).objectives.tolist() == [[1]]


@pytest.mark.parametrize(
    "problem",
    [
        pyela.TSP.generate(n=40, m=2, rng=1),
        pyela.MUBQP.generate(n=100, m=2, rho=0, density=0.5, rng=1),
        pyela.MQAP.generate(n=25, m=3, rho=0, kind="uniform", rng=1),
    ],
    ids=["tsp", "mubqp", "mqap"],
)
def test_hypervolume_exceeds_that_of_nsga2_with_three_times_the_budget(problem):
    signs = np.where(problem.maximise, -1, 1)
    fronts = [
        signs * pyela.run(problem, algorithm, budget=budget, rng=seed).objectives
        for algorithm, budget in [("annealing", 10_000), ("nsga2", 30_000)]
        for seed in range(3)
    ]
    point = np.vstack(fronts).max(axis=0)
    volumes = [moocore.hypervolume(front, point) for front in fronts]
    assert np.mean(volumes[:3]) > np.mean(volumes[3:])
