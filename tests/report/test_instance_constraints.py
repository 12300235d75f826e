"""The instance report of a problem with constraints or output limits."""

import pytest

import pyela
from pyela.analysis import read_table

from .instance_pages import (
    CountingFunction,
    assert_front_is_nondominated_set,
    make_problem,
    read_cost,
    write_and_read_page,
)


@pytest.mark.parametrize(("n", "budget"), [(8, 256), (30, 600)])
def test_write_portrait_never_evaluates_or_reports_infeasible_solution(
    n, budget, tmp_path, figures
):
    function = CountingFunction()
    problem = make_problem(pyela.BitStrings(n), function, constraints=lambda x: x.sum() - n // 2)
    text = write_and_read_page(problem, tmp_path, budget=budget)
    assert read_cost(text) == len(function.calls) <= budget
    assert max(map(sum, function.calls)) <= n // 2
    assert_front_is_nondominated_set(tmp_path, function.calls)
    assert "“crossing”" in text and "<td>crossing_avg_rws</td>" in text
    assert ("64 % of all solutions are feasible" in text) == (n == 8)  # 163 of 256


@pytest.mark.usefixtures("skip_figures")
def test_write_portrait_applies_output_limits(tmp_path):
    def evaluate(x):
        return {"gain": x.sum(), "cost": x[:4].sum(), "memory": 10 * x.sum()}

    options = {"maximise": ["gain"], "minimise": ["cost"], "output_limits": {"memory": (None, 50)}}
    write_and_read_page(pyela.BlackBox(evaluate, pyela.BitStrings(8), **options), tmp_path)
    rows = read_table(tmp_path / "solutions.csv")[["gain", "cost", "memory"]]
    assert sorted(rows.to_numpy().tolist()) == [[4, 0, 40]] + [[5, 1, 50]] * 4


@pytest.mark.parametrize("is_known_beforehand", [True, False])
@pytest.mark.parametrize(("n", "reason"), [(6, "is feasible"), (12, "solution was found")])
def test_write_portrait_states_least_violation(n, reason, is_known_beforehand, tmp_path, figures):
    options = {"output_limits": {"size": (None, -2.5)}}
    if is_known_beforehand:
        options = {"constraints": lambda x: x.sum() + 2.5}
    problem = pyela.BlackBox(
        lambda x: {"gain": x[0], "size": x.sum()}, pyela.BitStrings(n), maximise=["gain"], **options
    )
    text = write_and_read_page(problem, tmp_path, budget=500)
    assert f"{reason}. The least violation is 2.5." in text
    assert (read_cost(text) == 0) == is_known_beforehand
    assert (tmp_path / "front.csv").read_text() == "gain\n"
