"""Constraints and deduplication, through the bindings and the commands."""

import io
import re
from pathlib import Path

import numpy as np
import pytest

import pyela
from pyela import _core

ROOT = Path(__file__).parents[2]


def test_history_without_feasible_solution_is_exported_restored_and_scored():
    problem = pyela.BlackBox(
        lambda x: {"ones": x.sum(), "size": 3 + x.sum()},
        pyela.BitStrings(6),
        maximise=["ones"],
        output_limits={"size": (None, 1)},
    ).get_native_problem(1)
    config = _core.RunConfig([50, 200], True, True, 1)
    history = _core.run_algorithm(problem, "gsemo", config, 0)
    assert (history.evaluations, history.least_violation) == (200, 2)
    assert [array.shape for array in history.to_arrays(problem)[:3]] == [(0, 6), (0, 1), (0, 1)]

    arrays = _core.serialise_history(problem, history)
    portfolio = _core.Portfolio(problem, config)
    portfolio.add_history(_core.deserialise_history(problem, config, *arrays, 170, 2))
    portfolio.add_history(_core.deserialise_history(problem, config, *arrays))
    assert portfolio.get_evaluation_counts().tolist() == [170, 200]
    assert portfolio.get_least_violations().tolist() == [2, np.inf]
    front = portfolio.compute_front(1)
    point = _core.compute_reference_point(problem, front, portfolio.get_worst_point())
    scores, notes = portfolio.score_runs(["hypervolume", "hv_deviation"], front, point, 1)
    np.testing.assert_array_equal(scores, np.broadcast_to([0, np.nan], (2, 2, 2)))
    assert "no run found a feasible solution" in notes[0]


def test_deserialise_history_rejects_empty_front_of_unconstrained_problem():
    problem = pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1).get_native_problem(1)
    with pytest.raises(pyela.InputError, match="do not fit"):
        _core.deserialise_history(problem, _core.RunConfig([5], True, False, 1), [], [], [])


def test_add_initial_solutions_takes_original_signs_and_is_not_charged():
    inner = pyela.BlackBox(
        lambda x: (x[:6].sum(), x[6:].sum()),
        pyela.BitStrings(12),
        maximise=[False, True],
        constraints=lambda x: x.sum() - 3,
    ).get_native_problem(1)
    problem = _core.BudgetedProblem(inner, _core.RunConfig([5], True, True, 1), False)
    codes = np.zeros((3, 12), dtype=int)
    codes[0, [0, 6]] = codes[1, 6] = codes[2] = 1
    problem.add_initial_solutions(codes, [[1, 1], [0, 1], [np.nan, np.nan]], [0, 0, 9])
    history = problem.finish_run()
    solutions, objectives, *_ = history.to_arrays(problem)
    assert (history.evaluations, history.least_violation) == (0, 0)
    assert (solutions.tolist(), objectives.tolist()) == ([codes[1].tolist()], [[0, 1]])
    with pytest.raises(pyela.InputError, match=r"codes of shape \(2, 12\)"):
        problem.add_initial_solutions(codes, np.zeros((2, 2)), [0, 0])


def test_deduplicate_option_enumerates_a_space_that_the_budget_covers(command, tmp_path):
    problem = pyela.RMNK.generate(rho=-0.9, m=2, n=6, k=2, rng=1)
    problem.save(tmp_path / "rmnk.dat")
    arguments = "run", tmp_path / "rmnk.dat", "--algorithm", "random", "--seed", 1, "--budget"

    def read_front(*options):
        text = command(*arguments, *options).stdout
        table = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2)
        return sorted(table[:, 2:4].tolist())

    expected = sorted(pyela.pareto_set(problem).objectives.tolist())
    assert read_front(64) != expected
    assert read_front(64, "--deduplicate") == expected
    assert read_front("1e12", "--deduplicate") == expected


def test_documented_struct_is_the_one_that_the_cpp_tests_compile():
    page = (ROOT / "docs" / "cpp.md").read_text().partition("## Constraints")[2]
    block = re.search(r"```cpp\n(.*?)```", page, re.DOTALL)[1]
    assert block in (ROOT / "examples" / "cpp" / "knapsack.hpp").read_text()
