"""``SurrogateSearch``: what it may propose, and that it learns."""

import numpy as np
import pytest

import pyela
from pyela.algorithms.surrogate import SurrogateSearch
from pyela.evaluation.records import Evaluations

SMALL_SPACES = [
    pyela.BitStrings(6),
    pyela.Integers([4, ["a", "b", "c"], 1, 5]),
    pyela.Permutations(4),
    pyela.Permutations(2),
    pyela.Subsets(7, 3),
]


def make_problem(space, m=2, **options):
    def reject_call(x):
        raise AssertionError("the search must not call the function")

    return pyela.BlackBox(reject_call, space, maximise=[False] * m, **options)


def to_evaluations(codes, outputs, violations=0.0):
    outputs = np.asarray(outputs, float)
    violations = np.where(np.isnan(outputs).any(axis=1), np.inf, violations)
    return Evaluations(codes, outputs, violations, np.zeros(len(codes)), {})


def run_search(search, compute_outputs, budget, compute_violations=lambda outputs: 0.0):
    batches = []
    while (count := sum(map(len, batches))) < budget:
        codes = search.propose_solutions(min(search.get_batch_size(), budget - count))
        outputs = compute_outputs(codes)
        search.add_evaluations(to_evaluations(codes, outputs, compute_violations(outputs)))
        batches.append(codes)
    return np.concatenate(batches)


def sample_codes(space, count, seed=1):
    return space.build_native_space().sample_solutions(count, seed).astype(np.int64)


def make_linear_function(space, m, seed=1):
    weights = np.random.default_rng(seed).normal(size=(space.n, m))
    return lambda codes: codes @ weights


@pytest.mark.parametrize("space", SMALL_SPACES, ids=repr)
def test_proposals_are_each_allowed_solution_once(space):
    def check_constraints(codes):
        return (codes @ np.arange(1, space.n + 1) % 3 == 0).astype(float)

    rng, compute_outputs = np.random.default_rng(1), make_linear_function(space, 2)
    search = SurrogateSearch(make_problem(space), 1, check_constraints)
    proposed, pending = [], np.empty((0, space.n), int)
    while len(codes := search.propose_solutions(3, pending)):
        proposed += codes.tolist()
        pending = rng.permutation(np.concatenate([pending, codes]))
        finished, pending = pending[4:], pending[:4]
        outputs = compute_outputs(finished)
        outputs[rng.random(len(finished)) < 0.2] = np.nan
        search.add_evaluations(to_evaluations(finished, outputs))
    all_codes = pyela._core.list_solutions(space.build_native_space(), 0, int(space.size))
    assert sorted(proposed) == sorted(all_codes[check_constraints(all_codes) == 0].tolist())


@pytest.mark.parametrize(
    ("space", "value_count"),
    [
        (pyela.BitStrings(30), 2),
        (pyela.Integers([range(8)] * 10), 8),
        (pyela.Integers([list("abcd")] * 12), 4),
        (pyela.Permutations(10), 10),
        (pyela.Subsets(40, 8), 40),
    ],
    ids=repr,
)
def test_search_beats_ten_times_as_many_random_solutions(space, value_count):
    costs = np.random.default_rng(1).random((space.n, value_count, 2))
    if isinstance(space, pyela.Subsets):
        costs[:] = costs[0]

    def compute_outputs(codes):
        return costs[np.arange(space.n), codes].sum(axis=1)

    codes = run_search(SurrogateSearch(make_problem(space), 1), compute_outputs, 100)
    random_outputs = compute_outputs(sample_codes(space, 1000))
    volume, random_volume = (
        pyela.indicators.hypervolume(outputs, random_outputs.mean(axis=0), maximise=False)
        for outputs in (compute_outputs(codes), random_outputs)
    )
    assert volume > 1.2 * random_volume


def test_single_objective_converges_on_large_ranges():
    space, target = pyela.Integers([range(65_536)] * 3), np.array([20_000, 45_000, 30_000])

    def compute_outputs(codes):
        return np.square(codes - target).sum(axis=1, keepdims=True)

    codes = run_search(SurrogateSearch(make_problem(space, 1), 1), compute_outputs, 80)
    # One in 8,000 random solutions is this close.
    assert compute_outputs(codes).min() < 2000**2


def test_stalled_search_finds_neighbour_that_model_rules_out():
    weights = np.r_[20.0, np.linspace(1, 2, 11)][:, None]

    def compute_outputs(codes):
        return np.where(codes @ weights == 20, -1, codes @ weights)

    search = SurrogateSearch(make_problem(pyela.BitStrings(12), 1), 1)
    assert compute_outputs(run_search(search, compute_outputs, 250)).min() == -1


def test_search_avoids_failures():
    space = pyela.BitStrings(30)

    def compute_outputs(codes):
        outputs = np.column_stack([-codes[:, :20].sum(axis=1), -codes[:, 10:].sum(axis=1)])
        return np.where(codes[:, :2].any(axis=1, keepdims=True), np.nan, outputs)

    codes = run_search(SurrogateSearch(make_problem(space), 1), compute_outputs, 100)
    # Three in four random solutions fail.
    assert np.isnan(compute_outputs(codes[40:])).mean() < 0.25


def test_search_reaches_optimum_under_output_limit_that_random_solutions_violate():
    space, profits = pyela.BitStrings(24), np.arange(1.0, 25)

    def compute_outputs(codes):
        return np.column_stack([-codes @ profits, codes.sum(axis=1)])

    search = SurrogateSearch(make_problem(space, 1, output_limits=[(None, 3)]), 1)
    codes = run_search(search, compute_outputs, 70, lambda outputs: (outputs[:, 1] - 3).clip(0))
    assert (codes[codes.sum(axis=1) <= 3] @ profits).max() == 24 + 23 + 22


def test_search_finds_rare_solutions_that_satisfy_cheap_constraints():
    search = SurrogateSearch(
        make_problem(pyela.BitStrings(80)), 1, lambda codes: (codes.sum(axis=1) - 5.0).clip(0)
    )
    codes = search.propose_solutions(10)
    assert len(np.unique(codes, axis=0)) == 10
    assert codes.sum(axis=1).max() <= 5


def test_search_finds_best_row_of_sparse_table():
    space = pyela.Integers([10] * 12)
    listed, compute_outputs = sample_codes(space, 1000), make_linear_function(space, 1)
    keys = set(map(tuple, listed))

    def check_constraints(codes):
        return np.array([0 if tuple(row) in keys else np.inf for row in codes])

    search = SurrogateSearch(make_problem(space, 1), 1, check_constraints, listed_codes=listed)
    codes = run_search(search, compute_outputs, 40)
    assert not check_constraints(codes).any()
    assert compute_outputs(codes).min() == pytest.approx(compute_outputs(listed).min())


@pytest.mark.parametrize("penalty", [1e9, np.finfo(float).max])
def test_search_learns_despite_penalty_values(penalty):
    weights = np.linspace(-1, 1, 20)[:, None]

    def compute_outputs(codes):
        return np.where(codes[:, :1], penalty, codes @ weights)

    codes = run_search(
        SurrogateSearch(make_problem(pyela.BitStrings(20), 1), 1), compute_outputs, 100
    )
    assert compute_outputs(codes).min() < 0.95 * weights[1:10].sum()


def test_search_proposes_nothing_if_nothing_is_allowed():
    problem = make_problem(pyela.BitStrings(20))
    search = SurrogateSearch(problem, 1, lambda codes: np.full(len(codes), np.inf))
    assert search.propose_solutions(100).shape == (0, 20)


@pytest.mark.parametrize(
    ("space", "m", "scale"),
    [
        (pyela.BitStrings(3000), 1, 1),
        (pyela.Permutations(400), 2, 1),
        (pyela.Subsets(60_000, 5), 2, 1),
        (pyela.Integers([list(map(str, range(2000)))] * 2), 2, 1),
        (pyela.BitStrings(20), 12, 1),
        (pyela.BitStrings(20), 2, 0),
        (pyela.BitStrings(20), 2, 1e200),
        (pyela.BitStrings(20), 2, 1e-200),
    ],
    ids=repr,
)
def test_extreme_problems_get_valid_proposals(space, m, scale):
    function = make_linear_function(space, m)
    codes = run_search(
        SurrogateSearch(make_problem(space, m), 1), lambda x: scale * function(x), 16
    )
    space.build_native_space().validate_solutions(codes)
    assert len(np.unique(codes, axis=0)) == 16


def test_long_history_with_repeats_gives_optimum_at_once():
    space = pyela.BitStrings(60)
    weights = np.random.default_rng(1).choice([-2.0, -1, 1, 2], (60, 1))
    codes = sample_codes(space, 700)
    errors = np.random.default_rng(2).normal(0, 100, (700, 1))
    search = SurrogateSearch(make_problem(space, 1), 1)
    # Only the mean of the two measurements gives the weights.
    for sign in 1, -1:
        search.add_evaluations(to_evaluations(codes, codes @ weights + sign * errors))
    assert (search.propose_solutions(5) @ weights).min() == weights.clip(max=0).sum()
