"""`solve` and `recommend` with deadlines, calls in flight, penalties and tiny budgets."""

import numpy as np
import pytest

import pyela
from pyela.selection import runner, selection_features
from pyela.selection.planning import SearchPlan

WEIGHTS = np.random.default_rng(0).random((20, 2)) * [1, -1]


def build_problem(f=lambda x: x @ WEIGHTS, n=20):
    return pyela.BlackBox(f, pyela.BitStrings(n), [True, True])


@pytest.mark.parametrize(("call_seconds", "is_enumerated"), [(100.0, False), (0.001, True)])
def test_solve_enumerates_only_if_max_seconds_cover_space(call_seconds, is_enumerated):
    problem = build_problem(lambda x: x @ WEIGHTS[:5], n=5)
    history = pyela.solve(problem, budget=5, algorithms="random", rng=1).history
    initial = history.assign(seconds=call_seconds)
    result = pyela.solve(problem, budget=10**9, max_seconds=1000, initial=initial, rng=1)
    assert (result.algorithm == "enumeration") == is_enumerated
    assert len(result.history.iloc[:, :5].drop_duplicates()) == 32


@pytest.mark.parametrize("algorithm", ["surrogate", "annealing"])
def test_solve_continues_if_fewer_calls_are_planned_than_in_flight(monkeypatch, algorithm):
    plans = []

    def plan_one_call(session, call_limit, allows_surrogate):
        plans.append(SearchPlan(session.call_count + 1, False, 1))
        assert len(plans) <= 20
        return plans[-1]

    monkeypatch.setattr(runner, "plan_search", plan_one_call)
    result = pyela.solve(build_problem(), budget=20, n_jobs=3, algorithms=algorithm, rng=1)
    assert result.evaluations == 20


@pytest.mark.parametrize("function", [pyela.recommend, pyela.solve])
def test_decision_with_workers_uses_at_least_16_finished_calls(monkeypatch, function):
    row_counts, compute_features = [], selection_features.compute_search_features

    def record_row_count(problem, rows, *arguments):
        row_counts.append(len(rows))
        return compute_features(problem, rows, *arguments)

    monkeypatch.setattr(selection_features, "compute_search_features", record_row_count)
    result = function(build_problem(), budget=50, n_jobs=3, rng=1)
    assert row_counts[0] >= 16
    assert result.evaluations == (16 if function is pyela.recommend else 50)


def test_recommend_raises_if_all_calls_of_tiny_budget_fail():
    with pytest.raises(ZeroDivisionError):
        pyela.recommend(build_problem(lambda x: 1 / 0), budget=5, rng=1)


@pytest.mark.parametrize(("limit", "has_note"), [(-1, True), (20, False)])
def test_recommend_notes_sample_without_feasible_solution(limit, has_note):
    problem = pyela.BlackBox(
        lambda x: [*x @ WEIGHTS, x.sum()],
        pyela.BitStrings(20),
        [True, True],
        output_limits={"size": (None, limit)},
    )
    notes = pyela.recommend(problem, budget=100, algorithms="engine", rng=1).notes
    assert ("the sample has no feasible solution" in notes) == has_note


@pytest.mark.parametrize("value", ["yes", np.array([True, False])])
def test_solve_rejects_flag_that_is_not_boolean(value):
    with pytest.raises(pyela.InputError, match="noisy must be True, False or None"):
        pyela.solve(build_problem(), budget=10, noisy=value)


def test_trial_is_skipped_without_enough_evaluations():
    result = pyela.solve(build_problem(), budget=3, algorithms=["random", "surrogate"], rng=1)
    assert (result.algorithm, result.evaluations) == ("surrogate", 3)
    assert "too few evaluations remain for a trial" in result.recommendation.notes[0]


@pytest.mark.parametrize("penalty", [-1e20, -1e308])
def test_trial_selects_dominating_candidate_despite_penalty(penalty):
    def set_two_bits(problem, budget, seed):
        problem.evaluate(np.tri(20, dtype=int)[:2])

    def set_all_bits(problem, budget, seed):
        problem.evaluate(np.ones((1, 20), int))

    problem = build_problem(lambda x: [x.sum() if x.sum() > 1 else penalty] * 2)
    algorithms = [set_two_bits, set_all_bits]
    assert pyela.solve(problem, budget=30, algorithms=algorithms, rng=1).algorithm == "set_all_bits"


def test_recommend_warns_once_of_its_own_failed_evaluations():
    problem = build_problem(lambda x: 1 / 0 if x[0] else x @ WEIGHTS)
    with pytest.warns(pyela.EvaluationWarning) as caught:
        history = pyela.recommend(problem, budget=50, rng=1).history
    [warning] = caught
    failure_count = history.iloc[:, 0].sum()
    summary = f"{failure_count} of 16 evaluations failed ({failure_count} × ZeroDivisionError)"
    assert str(warning.message).startswith(f"{summary}. The first exception:\nTraceback")
    assert warning.filename == __file__
    # Warnings are errors here, so the failures of `initial` give none.
    assert pyela.recommend(problem, budget=50, initial=history, rng=1).evaluations == 0
