"""How `solve` calls a black box: repeats, enumeration, limits, progress and `initial`."""

import itertools
import pickle
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import BitStrings, InputError, Integers, Permutations, Subsets
from pyela.evaluation import search_session, stages

from .counting_function import assert_front_of_calls

ALGORITHMS = [name for name in pyela.algorithms.ALGORITHM_NAMES if name != "random"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "space", [BitStrings(11), Permutations(7), Integers([4] * 6), Subsets(20, 3)], ids=repr
)
def test_solve_spends_exact_budget_with_one_repeated_call(make_problem, space, algorithm):
    problem = make_problem(space)
    result = pyela.solve(problem, budget=1000, algorithms=algorithm, rng=1)
    assert (len(problem.f.calls), problem.f.repeat_count, result.evaluations) == (1000, 1, 1000)
    assert list(result.history.iloc[:, : problem.n].itertuples(index=False)) == problem.f.calls
    assert set(result.history["status"]) == {"ok"}
    assert (result.counts, result.notes) == (None, ())
    assert_front_of_calls(result, problem.f)


@pytest.mark.parametrize("budget", [1, 2, 9, 10, 61, 62, 63])
def test_solve_spends_any_budget_below_space_size(make_problem, budget):
    problem = make_problem(BitStrings(6))
    pyela.solve(problem, budget=budget, rng=budget)
    assert (len(problem.f.calls), problem.f.repeat_count) == (budget, budget >= 10)


@pytest.mark.parametrize(("budget", "call_count"), [(64, 64), (65, 65), (10**9, 65)])
def test_solve_enumerates_space_that_budget_covers(make_problem, budget, call_count):
    problem = make_problem(BitStrings(6))
    result = pyela.solve(problem, budget=budget, rng=1)
    assert (result.evaluations, len(problem.f.calls)) == (call_count, call_count)
    assert set(problem.f.calls) == set(itertools.product([0, 1], repeat=6))
    assert result.algorithm == "enumeration"
    assert "the front is exact" in repr(result)
    assert_front_of_calls(result, problem.f)


@pytest.mark.parametrize("n", [14, 15])
def test_solve_enumerates_builtin_problem_on_both_sides_of_recording_limit(n):
    problem = pyela.MUBQP.generate(rho=0, m=2, n=n, rng=1)
    result = pyela.solve(problem, budget=40_000, rng=1)
    assert (result.evaluations, result.history is None) == (2**n, n == 15)
    expected = np.unique(pyela.pareto_set(problem).objectives, axis=0)[::-1]
    assert np.array_equal(result.objectives, expected)
    assert np.array_equal(problem.evaluate(result.solutions), expected)
    assert np.array_equal(np.unique(result.front(result.checkpoints[-1]), axis=0)[::-1], expected)


@pytest.mark.parametrize(("budget", "algorithms"), [(100, None), (1500, ["gsemo", "ibea"])])
def test_solve_history_of_builtin_problem_has_distinct_repaired_solutions(budget, algorithms):
    problem = pyela.Knapsack.generate(n=20, m=2, rng=1)
    history = pyela.solve(problem, budget=budget, algorithms=algorithms, rng=1).history
    solutions = history.iloc[:, :20].to_numpy()
    assert len(np.unique(solutions, axis=0)) == len(history) == budget
    assert np.array_equal(problem.evaluate(solutions), history[["f1", "f2"]])


def test_solve_stops_at_memory_limit(make_problem, monkeypatch):
    class SmallStore(pyela._core.CodeStore):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.max_row_count = 150

    monkeypatch.setattr("pyela._core.CodeStore", SmallStore)
    problem = make_problem()
    result = pyela.solve(problem, budget=1000, rng=1)
    assert (result.evaluations, len(problem.f.calls)) == (150, 150)
    assert "fill the limit" in result.notes[0]


def test_solve_evaluates_bare_initial_solutions_first(make_problem):
    problem, initial = make_problem(), [[0] * 30, [1] * 30, [0] * 30]
    assert pyela.solve(problem, budget=20, initial=initial, rng=1).evaluations == 20
    assert problem.f.calls[:2] == [(0,) * 30, (1,) * 30]


def test_solve_keeps_row_of_initial_table_in_front():
    space = Integers({"level": range(1, 100), "codec": ["a", "b"]})
    calls = []

    def f(x):
        calls.append(x)
        return {"speed": -x["level"], "size": 100 - x["level"], "unused": "text"}

    table = pd.DataFrame({"codec": ["b"], "level": [7], "size": [-5], "speed": [5], "who": ["me"]})
    problem = pyela.BlackBox(f, space, minimise="size", maximise="speed")
    result = pyela.solve(problem, budget=30, initial=table, rng=1)
    assert result.to_frame().to_dict("records") == [
        {"level": 7, "codec": "b", "size": -5, "speed": 5}
    ]
    assert len(calls) == 30
    assert {"level": 7, "codec": "b"} not in calls
    assert list(result.history)[:6] == ["level", "codec", "size", "speed", "status", "seconds"]


def test_solve_stops_after_max_seconds(make_problem, monkeypatch):
    clock = [0]

    def pass_deadline(x, objectives, count):
        if count == 20:
            clock[0] = 1000
            time.sleep(search_session._LISTENER_SECONDS)  # The engine then checks the deadline.
        return objectives

    monkeypatch.setattr(search_session, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    problem = make_problem(after_call=pass_deadline)
    result = pyela.solve(problem, budget=1000, max_seconds=1000, rng=1)
    assert result.evaluations == len(problem.f.calls) == 20
    assert result.notes == ("stopped after max_seconds=1000",)


def test_noisy_function_is_measured_again_in_last_tenth_of_max_seconds(monkeypatch):
    calls, rng = [], np.random.default_rng(1)

    def evaluate_solution(x):
        calls.append(x)
        return x.sum() + rng.normal(), x[:10].sum() + rng.normal()

    # Each call takes one second of the clock that sets the deadline.
    monkeypatch.setattr(search_session, "time", SimpleNamespace(monotonic=lambda: len(calls)))
    monkeypatch.setattr(search_session, "_LISTENER_SECONDS", 0)
    problem = pyela.BlackBox(evaluate_solution, pyela.BitStrings(30), maximise=[True, False])
    result = pyela.solve(problem, budget=10**6, max_seconds=200, algorithms="gsemo", rng=1)
    assert result.evaluations == 200
    # One further repeat is the check for noise.
    assert len(np.unique(calls[:180], axis=0)) == len(np.unique(calls, axis=0)) == 179
    assert "stopped after max_seconds=200" in result.notes


def test_solve_shows_progress_bar_only_on_request_without_terminal(make_problem, capsys):
    pyela.solve(make_problem(), budget=50)
    assert capsys.readouterr().err == ""
    pyela.solve(make_problem(), budget=50, progress=True)
    assert "50/50" in capsys.readouterr().err


@pytest.mark.parametrize(("delay", "has_bar"), [(0, True), (1e6, False)])
def test_solve_shows_progress_bar_on_terminal_after_delay(
    make_problem, capsys, monkeypatch, delay, has_bar
):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("pyela.evaluation.progress._DELAY_SECONDS", delay)
    pyela.solve(make_problem(), budget=50, algorithms="nsga2")
    assert ("50/50" in capsys.readouterr().err) == has_bar


def test_result_pickles_without_function():
    problem = pyela.BlackBox(lambda x: x[:2], BitStrings(20), [True, False])
    result = pyela.solve(problem, budget=50, rng=1)
    assert pickle.loads(pickle.dumps(result)).history.equals(result.history)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_run_with_deduplicate_counts_distinct_solutions(make_problem, algorithm):
    problem = make_problem(BitStrings(12))
    result = pyela.run(problem, algorithm, budget=400, deduplicate=True, rng=1)
    assert (len(problem.f.calls), problem.f.repeat_count) == (result.evaluations, 0)
    assert_front_of_calls(result, problem.f)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timeout": 0}, "timeout must be a positive"),
        ({"max_seconds": float("nan")}, "max_seconds must be a positive"),
        ({"on_error": "ignore"}, "unknown on_error"),
        ({"noisy": "yes"}, "noisy must be True, False or None"),
        ({"log": 3}, "log must be the path"),
        ({"initial": [[2] * 30]}, "initial, row 0, column 'x1': .*got 2"),
    ],
)
def test_solve_rejects_invalid_option_before_any_call(make_problem, options, message):
    problem = make_problem()
    with pytest.raises(InputError, match=message):
        pyela.solve(problem, budget=100, **options)
    assert not problem.f.calls


def test_vectorised_enumeration_grows_its_batches_only_while_they_are_short(monkeypatch):
    def f(x):
        sizes.append(len(x))
        return x[:, :2]

    # Each solution takes 0.01 s, so a batch of 64 takes more than half of `_BATCH_SECONDS`.
    sizes = []
    monkeypatch.setattr(stages, "time", SimpleNamespace(monotonic=lambda: sum(sizes) / 100))
    pyela.solve(pyela.BlackBox(f, BitStrings(8), [True] * 2, vectorized=True), budget=256)
    assert (sum(sizes), max(sizes)) == (256, 64)


@pytest.mark.parametrize("algorithm", ["surrogate", "annealing"])
def test_solve_evaluates_all_repaired_solutions_that_budget_covers(algorithm):
    problem = pyela.Knapsack.generate(n=10, m=2, rng=1)
    enumerated, searched = (
        pyela.solve(problem, budget=budget, algorithms=algorithm, rng=1) for budget in (2000, 600)
    )
    assert searched.evaluations == enumerated.evaluations < 600
    assert "exact" in enumerated.notes[0]
