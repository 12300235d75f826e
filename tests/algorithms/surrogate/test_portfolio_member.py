"""``surrogate`` in ``run``, ``compare``, studies and the commands."""

import io

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.algorithms import resolve_algorithm
from pyela.algorithms.portfolio import run_many

PROBLEM = pyela.RMNK.generate(rho=0, m=2, n=20, k=1, rng=1)


@pytest.mark.parametrize("algorithm", ["surrogate", " Surrogate() ", {"name": "surrogate"}])
def test_name_resolves_to_object(algorithm):
    assert type(resolve_algorithm(algorithm)) is pyela.Surrogate


def test_parameters_and_large_budgets_are_rejected():
    with pytest.raises(pyela.InputError, match="unknown surrogate parameter 'a'"):
        resolve_algorithm("surrogate(a=1)")
    with pytest.raises(pyela.InputError, match="budget of at most 100000, got 1000000"):
        pyela.run(PROBLEM, "surrogate", budget=10**6)


def test_run_equals_that_of_portfolio_and_command(pyela_command, tmp_path):
    result = pyela.run(PROBLEM, pyela.Surrogate(), budget=30, rng=1, number=1)
    assert result.evaluations == 30
    expected = np.unique(result.objectives, axis=0)
    runs = run_many(PROBLEM, [("surrogate", 1)], budget=30, rng=1)
    assert np.array_equal(np.unique(runs.front, axis=0), expected)
    PROBLEM.save(tmp_path / "rmnk.dat")
    options = "--algorithm", "surrogate", "--budget", 30, "--repeats", 2, "--seed", 1
    output = pyela_command("run", tmp_path / "rmnk.dat", *options).stdout
    table = pd.read_csv(io.StringIO(output)).query("run == 1")
    assert np.array_equal(np.unique(table[["f1", "f2"]], axis=0), expected)


def test_binary_refers_to_python_package(ela, tmp_path):
    PROBLEM.save(tmp_path / "rmnk.dat")
    result = ela("run", tmp_path / "rmnk.dat", "--algorithm", "surrogate", "--budget", 30, status=2)
    assert "use `pyela run`" in result.stderr


def test_run_respects_both_kinds_of_constraints():
    calls = []

    def compute_outputs(x):
        calls.append(x.copy())
        return x[:12].sum(), x[8:].sum(), x[::2].sum()

    problem = pyela.BlackBox(
        compute_outputs,
        pyela.BitStrings(20),
        maximise=[True, True],
        constraints=lambda x: x.sum() - 12,
        output_limits=[(None, 3)],
    )
    result = pyela.run(problem, "surrogate", budget=60, rng=1)
    assert len(np.unique(calls, axis=0)) == len(calls) == 60
    assert np.sum(calls, axis=1).max() <= 12
    assert result.solutions[:, ::2].sum(axis=1).max() <= 3


@pytest.mark.parametrize("deduplicate", [False, True])
def test_run_stops_with_exact_front_when_space_is_exhausted(deduplicate):
    problem = pyela.Knapsack.generate(n=6, m=2, rng=1)
    result = pyela.run(problem, "surrogate", budget=100, rng=1, deduplicate=deduplicate)
    assert result.evaluations < 64
    expected = np.unique(pyela.pareto_set(problem).objectives, axis=0)
    assert np.array_equal(np.unique(result.objectives, axis=0), expected)


def test_study_stores_surrogate_by_name(tmp_path):
    specification = {
        "instances": [{"problem": "rmnk", "n": 10, "m": 2, "k": 1, "rho": 0}],
        "runs": {"algorithms": ["surrogate", "random"], "budget": 20, "repeats": 1},
    }
    study = pyela.Study.run(specification, tmp_path / "study", n_jobs=1, progress=False)
    assert set(study.runs["algorithm"]) == {"surrogate", "random"}
    assert '"name": "surrogate"' in (tmp_path / "study" / "study.json").read_text()
