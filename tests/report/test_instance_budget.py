"""The evaluations that an instance report makes within its budget."""

import itertools

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.analysis import read_table
from pyela.cli import main
from pyela.report import write_portrait

from .instance_pages import (
    CountingFunction,
    assert_front_is_nondominated_set,
    compute_objectives,
    make_problem,
    read_cost,
    write_and_read_page,
)


def list_rotations(x):
    return [np.roll(x, shift) for shift in range(1, 2 + int(x[0]) % 3)]


SPACE_FACTORIES = {
    "bits": lambda is_small: pyela.BitStrings(7 if is_small else 30),
    "swap": lambda is_small: pyela.Permutations(5 if is_small else 40),
    "2-opt": lambda is_small: pyela.Permutations(5 if is_small else 12, "2-opt"),
    "insertion": lambda is_small: pyela.Permutations(5 if is_small else 12, "insertion"),
    "custom": lambda is_small: pyela.Permutations(5 if is_small else 12, list_rotations),
    "subsets": lambda is_small: pyela.Subsets(9, 3) if is_small else pyela.Subsets(50, 5),
    "integers": lambda is_small: pyela.Integers([5 if is_small else 1000] * 3),
    "step": lambda is_small: pyela.Integers([5 if is_small else 1000] * 3, neighbourhood="step"),
}


@pytest.mark.usefixtures("skip_figures")
@pytest.mark.parametrize("budget", [100, 700])
@pytest.mark.parametrize("name", SPACE_FACTORIES)
def test_write_portrait_keeps_and_states_budget(name, budget, tmp_path):
    function = CountingFunction()
    text = write_and_read_page(
        make_problem(SPACE_FACTORIES[name](False), function), tmp_path, budget=budget
    )
    assert read_cost(text) == len(function.calls) == len(set(function.calls)) <= budget
    assert "is exact" not in text and ">nan" not in text
    assert_front_is_nondominated_set(tmp_path, function.calls)


@pytest.mark.usefixtures("skip_figures")
@pytest.mark.parametrize("name", SPACE_FACTORIES)
def test_write_portrait_enumerates_once_if_budget_covers_space(name, tmp_path):
    function, space = CountingFunction(), SPACE_FACTORIES[name](True)
    text = write_and_read_page(make_problem(space, function), tmp_path, budget=space.size)
    assert read_cost(text) == len(function.calls) == len(set(function.calls)) == space.size
    assert "is exact" in text
    assert_front_is_nondominated_set(tmp_path, function.calls)


@pytest.mark.usefixtures("skip_figures")
def test_write_portrait_samples_space_just_above_budget(tmp_path):
    function = CountingFunction()
    text = write_and_read_page(make_problem(pyela.BitStrings(7), function), tmp_path, budget=127)
    assert read_cost(text) == len(function.calls) <= 127 and "is exact" not in text


@pytest.mark.usefixtures("skip_figures")
def test_write_portrait_default_budget_classifies_30_bit_black_box(tmp_path):
    function = CountingFunction()
    text = write_and_read_page(make_problem(pyela.BitStrings(30), function), tmp_path)
    assert read_cost(text) == len(function.calls) == 2000
    assert "Ruggedness" in text and "Local optima" in text and "undetermined" not in text


def test_write_portrait_does_not_classify_from_too_small_sample(tmp_path, figures):
    problem = pyela.BlackBox(lambda x: x.sum(), pyela.BitStrings(500), maximise=[True])
    text = write_and_read_page(problem, tmp_path, budget=1000)
    assert "<td>Ruggedness</td><td>undetermined</td>" in text
    assert "No adaptive walk ended within 300 evaluations" in text and "_aws" not in text


@pytest.mark.parametrize(
    ("n", "budget", "message"),
    [(30, 99, "at least 100"), (4, 15, "at least 16"), (30, "many", "an integer")],
)
def test_write_portrait_rejects_budget_before_any_call(n, budget, message, tmp_path):
    function = CountingFunction()
    with pytest.raises(pyela.InputError, match=f"budget must be {message}"):
        write_portrait(make_problem(pyela.BitStrings(n), function), tmp_path, budget=budget)
    assert function.calls == []


@pytest.mark.usefixtures("skip_figures")
@pytest.mark.parametrize("interrupted_call", [50, 450])
def test_write_portrait_continues_from_history(interrupted_call, tmp_path):
    function = CountingFunction(interrupted_call)
    problem = make_problem(pyela.BitStrings(30), function)
    with pytest.raises(KeyboardInterrupt) as caught:
        write_and_read_page(problem, tmp_path / "continued", budget=500)
    assert len(caught.value.history) == interrupted_call
    function.interrupted_call = None
    text = write_and_read_page(
        problem, tmp_path / "continued", budget=500, initial=caught.value.history
    )
    assert len(function.calls) == len(set(function.calls)) == 500
    assert read_cost(text) == 500 - interrupted_call
    write_and_read_page(problem, tmp_path / "whole", budget=500)
    for path in (tmp_path / "whole").glob("*.csv"):
        assert path.read_bytes() == (tmp_path / "continued" / path.name).read_bytes()


@pytest.mark.usefixtures("skip_figures")
def test_report_command_takes_budget_only_for_instance(tmp_path, capsys):
    problem = pyela.Knapsack.generate(n=40, m=2, rng=1)
    problem.save(file := tmp_path / "instance.dat")
    assert main(["report", str(file), "--out", str(tmp_path / "out"), "--budget", "1e3"]) == 0
    assert read_cost((tmp_path / "out" / "index.html").read_text("utf-8")) == 1000
    rows = read_table(tmp_path / "out" / "solutions.csv").to_numpy()
    np.testing.assert_array_equal(problem.evaluate(rows[:, :40]), rows[:, 40:])
    assert main(["report", str(tmp_path / "out"), "--budget", "1e3"]) == 2
    assert "--budget is for an instance" in capsys.readouterr().err


@pytest.mark.usefixtures("skip_figures")
def test_write_portrait_enumerates_table_above_default_budget(tmp_path):
    rows = list(itertools.product(range(7), repeat=4))
    table = pd.DataFrame(rows, columns=list("abcd"))
    table[["gain", "cost"]] = [compute_objectives(row) for row in rows]
    text = write_and_read_page(pyela.Table(table, maximise="gain", minimise="cost"), tmp_path)
    assert read_cost(text) == 7**4 and "best gain" in text
    assert_front_is_nondominated_set(tmp_path, rows)
