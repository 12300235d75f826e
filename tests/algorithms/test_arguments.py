"""The spellings of an algorithm, and the validation of the arguments of ``run``."""

import pickle

import numpy as np
import pytest

import pyela
from pyela.algorithms import Custom, resolve_algorithm

RMNK = pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)


def test_resolve_algorithm_normalises_equivalent_settings():
    spellings = [
        pyela.MOEAD(variant="sc", population=50, delta=0.9),
        "MOEA/D-SC( Population = 5e1 )",
        {"name": "moead_sc", "population": np.int64(50)},
        pickle.loads(pickle.dumps(pyela.MOEAD(variant="SC", population=50.0))),
    ]
    assert {resolve_algorithm(spelling).label for spelling in spellings} == {
        "moead_sc(population=50)"
    }
    assert (
        resolve_algorithm("NSGA2")
        == resolve_algorithm("NSGA-II")
        == pyela.NSGA2()
        != pyela.NSGA2(mutation=0.1)
    )


def test_resolve_algorithm_accepts_compiled_function_without_signature():
    assert resolve_algorithm(max).label == "max"


def test_algorithm_constructor_validates_settings():
    with pytest.raises(pyela.InputError, match="kappa must be between"):
        pyela.IBEA(kappa=0)
    with pytest.raises(pyela.InputError, match="name must be a non-empty string, got 3"):
        Custom(lambda problem, budget, seed: None, 3)


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("nsga3", {}, "unknown algorithm 'nsga3'; choose gsemo, "),
        ("\udcff", {}, r"unknown algorithm '\\udcff'"),
        ("nsga2(pop=3)", {}, "unknown nsga2 parameter 'pop'; choose population, "),
        ("nsga2(population=1)", {}, "population must be between 2 and 10000, got 1"),
        ("ibea(population=5000)", {}, "population must be between 2 and 2500"),
        ("nsga2(population=2.5)", {}, "population must be an integer, got '2.5'"),
        ("nsga2(crossover=nan)", {}, "crossover must be between 0 and 1, got nan"),
        ("moead(delta=1, delta=0)", {}, "delta is given twice"),
        ("moead(delta=1", {}, "expected '.' at the end"),
        (pyela.NSGA2, {}, r"write NSGA2\(\)"),
        (3, {}, "an algorithm is a name"),
        ({"population": 5}, {}, "needs the key 'name'"),
        (lambda problem: None, {}, r"must take \(problem, budget, seed\)"),
        ("gsemo", {"budget": 0}, "budget must be at least 1"),
        ("gsemo", {"budget": 1e18}, "budget must be between 1 and 1000000000000,"),
        ("gsemo", {"checkpoints": 10**9}, "checkpoints must be between 1 and 100000"),
        (
            "gsemo",
            {"budget": 10**12, "checkpoints": range(1, 10**12)},
            "at most 100000 checkpoints",
        ),
        ("gsemo", {"checkpoints": [11]}, "a checkpoint must be between 1 and 10, got 11"),
        ("gsemo", {"archive": "no"}, "archive must be True or False"),
    ],
)
def test_run_rejects_invalid_arguments(algorithm, options, message):
    with pytest.raises(pyela.InputError, match=message):
        pyela.run(RMNK, algorithm, **{"budget": 10} | options)


@pytest.mark.parametrize(("evaluations", "nearest"), [(0, 5), (8, 10), (11, 10)])
def test_front_rejects_count_that_is_no_checkpoint(evaluations, nearest):
    with pytest.raises(pyela.InputError, match=f"the nearest is at {nearest}$"):
        pyela.run(RMNK, "gsemo", budget=10, checkpoints=2).front(evaluations)
