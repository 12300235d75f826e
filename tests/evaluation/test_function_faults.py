"""Unusual results, exceptions and neighbourhoods of a black box."""

import dataclasses
import threading

import pandas as pd
import pytest

import pyela

SPACE = pyela.Integers({"level": range(4)})


@pytest.mark.parametrize(
    "missing",
    [
        pd.NA,
        (pd.NA, 1),
        {"size": 1, "time": pd.NA},
        pd.Series({"size": None, "time": 1}, dtype="Int64"),
    ],
    ids=["scalar", "tuple", "dict", "series"],
)
def test_solve_records_pandas_na_as_failed_evaluation(missing):
    problem = pyela.BlackBox(
        lambda x: (x["level"], 0) if x["level"] else missing, SPACE, minimise=["size", "time"]
    )
    with pytest.warns(pyela.EvaluationWarning, match=r"1 of 4 evaluations failed \(1 × \w+ is nan"):
        assert pyela.solve(problem, budget=4, rng=1).objectives.tolist() == [[1, 0]]
    with pytest.raises(pyela.InputError, match=r"for the solution {'level': 0}"):
        problem.evaluate({"level": 0})


def test_solve_records_pandas_na_of_vectorised_function():
    def measure_levels(frame):
        return {"size": [level or pd.NA for level in frame["level"]], "time": frame["level"] * 0}

    problem = pyela.BlackBox(measure_levels, SPACE, minimise=["size", "time"], vectorized=True)
    with pytest.warns(pyela.EvaluationWarning, match="1 of 4 evaluations failed"):
        assert pyela.solve(problem, budget=4, rng=1).objectives.tolist() == [[1, 0]]


@pytest.mark.parametrize("has_slots", [False, True])
@pytest.mark.parametrize("source", ["solve", "run", "worker", "vectorised", "constraints"])
def test_frozen_dataclass_exception_is_raised_with_history(source, has_slots):
    @dataclasses.dataclass(frozen=True, slots=has_slots)
    class SolverError(Exception):
        code: int

    def raise_error(x):
        raise SolverError(code=7)

    problem = pyela.BlackBox(
        raise_error,
        SPACE,
        minimise=["size", "time"],
        vectorized=source == "vectorised",
        constraints=raise_error if source == "constraints" else None,
    )
    with pytest.raises(SolverError) as caught:
        if source == "run":
            pyela.run(problem, "gsemo", budget=4, rng=1)
        pyela.solve(problem, budget=4, rng=1, timeout=60 if source == "worker" else None)
    assert caught.value.code == 7
    assert len(caught.value.history) == (4 if source in ("solve", "worker") else 0)
    assert "".join(getattr(caught.value, "__notes__", [])).count("In a worker") == (
        source == "worker"
    )
    with pytest.raises(dataclasses.FrozenInstanceError):
        caught.value.code = 8


def test_unpicklable_neighbourhood_is_named_in_error():
    lock = threading.Lock()

    def list_flips(x):
        with lock:
            return [1 - x]

    problem = pyela.BlackBox(lambda x: x[:2], pyela.BitStrings(4, list_flips), [True, True])
    with pytest.raises(pyela.InputError, match=r"^the neighbourhood list_flips cannot be pickled"):
        pyela.solve(problem, budget=4, n_jobs=2)
    with pytest.raises(pyela.InputError, match=r"^the neighbourhood list_flips cannot be pickled"):
        pyela.compare(problem, ["gsemo"], budget=4, repeats=4, n_jobs=2)
