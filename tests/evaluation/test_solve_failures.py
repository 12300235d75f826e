"""`solve` on a function that raises an exception or returns an invalid result."""

import numpy as np
import pytest

import pyela
from pyela import BitStrings, EvaluationWarning, InputError

from .counting_function import assert_front_of_calls


def raise_key_error(objectives):
    raise KeyError("no such column")


@pytest.mark.parametrize(
    ("make_failure", "message"),
    [
        (raise_key_error, "KeyError: 'no such column'"),
        (lambda objectives: None, "f1 is nan"),
        (lambda objectives: float("nan"), "f1 is nan"),
        (lambda objectives: (objectives[0], None), "f2 is nan"),
        (lambda objectives: [np.inf, objectives[1]], "f1 is inf"),
    ],
)
def test_solve_records_and_avoids_failures(make_problem, make_failure, message):
    problem = make_problem(after_call=lambda x, y, count: make_failure(y) if x[0] else y)
    with pytest.warns(EvaluationWarning, match="of 100 evaluations failed") as caught:
        result = pyela.solve(problem, budget=100, rng=1)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert ("in raise_key_error" in str(caught[0].message)) == (make_failure is raise_key_error)
    history = result.history
    assert (len(history), problem.f.repeat_count) == (100, 1)
    assert history["status"].tolist() == ["failed" if x[0] else "ok" for x in problem.f.calls]
    assert set(history["message"][history["x1"] == 1]) == {message}
    assert history["x1"][40:].mean() < 0.2  # Half of all solutions fail.
    assert_front_of_calls(result, problem.f, lambda x: not x[0])


def test_solve_treats_nan_rows_of_vectorised_function_as_failures():
    problem = pyela.BlackBox(
        lambda x: np.where(x[:, :1], np.nan, x[:, 1:3]), BitStrings(9), [True] * 2, vectorized=True
    )
    with pytest.warns(EvaluationWarning, match="256 of 513"):
        result = pyela.solve(problem, budget=600, rng=1)
    assert (result.objectives.tolist(), result.solutions[0, 0]) == ([[1, 1]], 0)


@pytest.mark.parametrize(
    ("options", "failing_call", "call_count"),
    [({}, 1, 10), ({"budget": 4}, 1, 4), ({"on_error": "raise"}, 37, 37)],
)
def test_solve_raises_exception_of_function_unchanged(
    make_problem, options, failing_call, call_count
):
    errors = []

    def raise_error(x, objectives, count):
        if count >= failing_call:
            errors.append(KeyError(count))
            raise errors[-1]
        return objectives

    problem = make_problem(after_call=raise_error)
    with pytest.raises(KeyError) as caught:
        pyela.solve(problem, **{"budget": 100} | options, rng=1)
    assert caught.value is errors[0]
    assert caught.traceback[-1].name == "raise_error"
    assert len(caught.value.history) == len(problem.f.calls) == call_count


def test_solve_raises_if_first_ten_results_are_nan(make_problem):
    with pytest.raises(InputError, match=r"f2 is nan for the solution \[") as caught:
        pyela.solve(make_problem(after_call=lambda x, y, count: (1, np.nan)), budget=100)
    assert len(caught.value.history) == 10


@pytest.mark.parametrize("output", [(1, 2, 3), "text", 1.0, {"a": 1}])
def test_solve_raises_for_wrong_shape_or_type(make_problem, output):
    problem = make_problem(after_call=lambda x, y, count: output if count == 50 else y)
    with pytest.raises(InputError, match="f must return 2 numbers") as caught:
        pyela.solve(problem, budget=100)
    assert len(caught.value.history) == 49


def test_solve_raises_exception_of_vectorised_function():
    def f(x):
        if len(batches) == 5:
            raise KeyError
        batches.append(x)
        return x[:, :2]

    batches = []
    with pytest.raises(KeyError) as caught:
        pyela.solve(pyela.BlackBox(f, BitStrings(30), [True] * 2, vectorized=True), budget=2000)
    assert np.array_equal(caught.value.history.iloc[:, :30], np.concatenate(batches))
