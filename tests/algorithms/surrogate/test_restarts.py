"""``RestartingSearch``: when it restarts, and what each of its searches knows."""

import numpy as np
import pytest

import pyela
from pyela.algorithms.surrogate import RestartingSearch, SurrogateSearch, restarts, sampling
from pyela.evaluation.records import Evaluations

SPACE = pyela.BitStrings(24)
WEIGHTS = np.random.default_rng(1).uniform(1, 2, (SPACE.n, 1))


@pytest.fixture(autouse=True)
def shorten_searches(monkeypatch):
    monkeypatch.setattr(restarts, "_MIN_SEARCH_LENGTH", 80)


def create_search(budget, check_constraints=None):
    problem = pyela.BlackBox(np.sum, SPACE, maximise=[False])
    return RestartingSearch(SurrogateSearch(problem, 1, check_constraints), budget)


def evaluate_codes(codes, max_sum=np.inf):
    violations = np.maximum(codes.sum(axis=1) - max_sum, 0.0)
    return Evaluations(codes, codes @ WEIGHTS, violations, np.zeros(len(codes)), {})


def run_search(search, count, max_sum=np.inf):
    """Return the proposals. Each batch is still pending when the next is proposed."""
    batches = [search.propose_solutions(10)]
    while 10 * len(batches) < count:
        batches.append(search.propose_solutions(10, batches[-1]))
        search.add_evaluations(evaluate_codes(batches[-2], max_sum))
    return np.concatenate(batches)


def list_random_batches(codes):
    """Return the first rows of the batches that are as far from the optimum as random solutions."""
    return (10 * np.flatnonzero(codes.sum(axis=1).reshape(-1, 10).mean(axis=1) > 9)).tolist()


def test_converged_search_restarts_only_in_first_half_of_budget():
    codes = run_search(create_search(400), 400)
    assert len(np.unique(codes, axis=0)) == 400
    late_starts = [row for row in list_random_batches(codes) if row >= 80]
    # The restart's first two batches are random, although better results arrive between them.
    assert late_starts[1] == late_starts[0] + 10
    assert late_starts[-1] <= 210


def test_small_budget_makes_no_restart():
    assert max(list_random_batches(run_search(create_search(200), 200))) < 50


def test_earlier_rows_count_towards_first_half_of_budget():
    search = create_search(400)
    search.add_evaluations(
        evaluate_codes(np.random.default_rng(1).integers(2, size=(200, SPACE.n)))
    )
    assert list_random_batches(run_search(search, 200)) == []


def test_restart_without_allowed_solution_returns_to_main_search(monkeypatch):
    # One in 30,000 solutions is allowed, and the default number of random draws would find one.
    monkeypatch.setattr(sampling, "_MAX_CHECK_COUNT", 1000)
    is_restricted = False

    def check_constraints(codes):
        # The violation gives no direction, so only mutants of known solutions are allowed.
        return (is_restricted & (codes[:, 1:].sum(axis=1) > 2)).astype(float)

    search = create_search(400, check_constraints)
    search.add_evaluations(evaluate_codes(run_search(search, 70)[-10:]))
    is_restricted = True
    assert len(run_search(search, 60)) == 60


def test_run_and_solve_restart():
    def count_late_random_rows(optimise):
        rows = []

        def compute_cost(codes):
            rows.extend(codes)
            return codes @ WEIGHTS

        optimise(pyela.BlackBox(compute_cost, SPACE, maximise=[False], vectorized=True))
        return np.count_nonzero(np.sum(rows[80:], axis=1) > 9)

    options = {"budget": 300, "rng": 1}
    assert count_late_random_rows(lambda f: pyela.run(f, "surrogate", **options)) >= 10
    assert count_late_random_rows(lambda f: pyela.solve(f, algorithms="surrogate", **options)) >= 10
