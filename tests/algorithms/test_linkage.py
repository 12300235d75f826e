"""Linkage learning: fronts of decomposable problems, constraints, batches and scales."""

import itertools

import moocore
import numpy as np
import pytest

import pyela
from pyela import BitStrings, Integers, Linkage, Permutations, Subsets

from .helpers import compute_knapsack_optimum, make_recording_black_box


def run_and_record(evaluate_batch, space, algorithm="linkage", m=2, constraints=None, **options):
    """Return the result of a run that maximises, and the batches that the function received."""
    problem, batches = make_recording_black_box(
        evaluate_batch, space, [True] * m, constraints=constraints
    )
    return pyela.run(problem, algorithm, rng=1, **options), batches


def make_traps(block_count, block_size):
    """Return shuffled traps against their inverses, as a function of a batch."""
    blocks = np.random.default_rng(0).permutation(block_count * block_size).reshape(-1, block_size)
    trap = np.array([*range(block_size - 1, -1, -1), block_size])
    table = np.column_stack([trap, trap[::-1]])
    return lambda x: table[x[:, blocks].sum(axis=2)].sum(axis=1)


@pytest.mark.parametrize("batch", [1, 8])
@pytest.mark.parametrize(("block_count", "block_size"), [(20, 5), (8, 7)])
def test_finds_whole_front_of_shuffled_traps(block_count, block_size, batch):
    result, batches = run_and_record(
        make_traps(block_count, block_size),
        BitStrings(block_count * block_size),
        Linkage(batch=batch),
        budget=7000,
    )
    offset = block_count * (block_size - 1)
    expected = [[offset + k, offset + block_count - k] for k in range(block_count + 1)]
    assert sorted(result.objectives.tolist()) == expected
    assert len(np.unique(np.concatenate(batches), axis=0)) == 7000
    assert max(map(len, batches)) == batch
    assert len(batches) <= 7000 / (0.6 * batch)


def test_learns_linkage_of_categorical_variables():
    # In each block of three, the value 0 is rewarded, but the optimum is three times the value 2.
    blocks = np.random.default_rng(0).permutation(30).reshape(-1, 3)

    def evaluate_batch(x):
        values = x.astype(int)[:, blocks]
        scores = np.where((values == 2).all(axis=2), 4, (values == 0).sum(axis=2))
        return scores.sum(axis=1, keepdims=True)

    result, _ = run_and_record(evaluate_batch, Integers([["0", "1", "2"]] * 30), m=1, budget=8000)
    assert result.objectives.tolist() == [[40]]


def test_uses_order_of_large_ranges():
    target = np.array([3, 65_000, 31_234, 777])
    result, _ = run_and_record(
        lambda x: -np.abs(x - target).sum(axis=1, keepdims=True),
        Integers([65_536] * 4),
        m=1,
        budget=2000,
    )
    assert result.solutions.tolist() == [target.tolist()]


def test_finds_optimum_of_constrained_knapsack():
    values, weights = np.random.default_rng(0).integers(10, 100, size=(2, 30))
    capacity = weights.sum() // 2
    result, _ = run_and_record(
        lambda x: x @ values[:, None],
        BitStrings(30),
        m=1,
        constraints=lambda x: x @ weights - capacity,
        budget=3000,
    )
    assert result.objectives.tolist() == [[compute_knapsack_optimum(values, weights, capacity)]]


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize(
    ("space", "solutions"),
    [
        (Permutations(7), set(itertools.permutations(range(7)))),
        (Subsets(14, 7), set(itertools.combinations(range(14), 7))),
    ],
    ids=["permutations", "subsets"],
)
def test_mixing_keeps_permutations_and_subsets_valid(space, solutions, batch):
    costs = np.random.default_rng(0).random((7, 14, 2))
    result, batches = run_and_record(
        lambda x: costs[np.arange(7), x].sum(axis=1), space, Linkage(batch=batch), budget=1500
    )
    evaluated = np.concatenate(batches)
    assert set(map(tuple, evaluated.tolist())) <= solutions
    objectives = costs[np.arange(7), np.unique(evaluated, axis=0)].sum(axis=1)
    assert len(result) == moocore.is_nondominated(objectives, maximise=True).sum()


def test_scales_of_objectives_do_not_change_search():
    problem = pyela.RMNK.generate(rho=0, m=2, n=40, k=2, rng=1)
    logs = [
        run_and_record(lambda x, s=scales: problem.evaluate(x) * s, problem.space, budget=1500)[1]
        for scales in ([1, 1], [2.0**-200, 2.0**200])
    ]
    assert np.array_equal(*map(np.concatenate, logs))


@pytest.mark.parametrize("batch", [1, 6])
def test_incremental_run_has_run_on_black_box_as_prefix(batch):
    problem = pyela.MUBQP.generate(n=40, m=3, rho=0, density=0.2, rng=1)
    algorithm = Linkage(batch=batch)
    long_run = pyela.run(problem, algorithm, budget=3000, checkpoints=[2001], rng=1)
    short_run, _ = run_and_record(problem.evaluate, problem.space, algorithm, m=3, budget=2001)
    assert sorted(long_run.front(2001).tolist()) == sorted(short_run.objectives.tolist())


def test_objectives_are_exact_for_solutions_longer_than_one_window():
    problem = pyela.RMNK.generate(rho=0, m=2, n=2100, k=1, rng=1)
    result = pyela.run(problem, "linkage", budget=25_000, rng=1)
    assert np.array_equal(problem.evaluate(result.solutions), result.objectives)
