"""The calls that `features`, the walks and `pareto_set` keep on an exception, and their reuse."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import AdaptiveWalk, Enumeration, RandomWalk

WEIGHTS = np.random.default_rng(1).integers(-9, 10, (8, 2))


class InterruptedFunction:
    """Logs its arguments, and raises KeyboardInterrupt once, after `call_limit` calls."""

    def __init__(self, call_limit=None, names=("cost", "gain")):
        self.call_limit, self.names, self.calls = call_limit, names, []
        self.problem = pyela.BlackBox(
            self,
            pyela.BitStrings(8),
            minimise=names[0],
            maximise=names[1],
            constraints=lambda x: x.sum() - 6,
        )

    def __call__(self, x):
        if len(self.calls) == self.call_limit:
            self.call_limit = None
            raise KeyboardInterrupt
        self.calls.append(tuple(x))
        return dict(zip(self.names, x @ WEIGHTS, strict=True))


@pytest.mark.parametrize(
    "compute_result",
    [
        lambda problem, **options: pyela.features(
            problem, RandomWalk(), AdaptiveWalk(3), Enumeration(), rng=1, **options
        ),
        partial(pyela.walk, rng=1),
        lambda problem, **options: pyela.sample_walk(problem, rng=1, **options).objectives,
        lambda problem, **options: pyela.pareto_set(problem, **options).objectives,
    ],
    ids=["features", "walk", "sample_walk", "pareto_set"],
)
def test_interrupted_call_continues_from_history(compute_result):
    function = InterruptedFunction(50)
    with pytest.raises(KeyboardInterrupt) as caught:
        compute_result(function.problem)
    assert len(caught.value.history) == 50
    actual = compute_result(function.problem, initial=caught.value.history)
    assert not set(function.calls[:50]) & set(function.calls[50:])
    np.testing.assert_array_equal(actual, compute_result(InterruptedFunction().problem))


def test_interrupted_list_continues_from_histories():
    functions = [InterruptedFunction(), InterruptedFunction(20), InterruptedFunction()]
    landscape = pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)
    problems = [landscape, *(function.problem for function in functions)]
    with pytest.raises(KeyboardInterrupt) as caught:
        pyela.features(problems, Enumeration())
    histories = caught.value.history
    assert [None if each is None else len(each) for each in histories] == [None, 247, 20, None]
    actual = pyela.features(problems, Enumeration(), initial=histories)
    assert [len(function.calls) for function in functions] == [247] * 3
    pd.testing.assert_frame_equal(actual, pyela.features(problems, Enumeration()))
    for initial in (histories[1], histories[:2]):
        with pytest.raises(pyela.InputError, match=r"initial must be a list .* each of the 4"):
            pyela.features(problems, initial=initial)


@pytest.mark.parametrize("is_list", [False, True])
def test_stop_iteration_from_measure_has_history(is_list):
    function = InterruptedFunction()
    sampling = RandomWalk(5, measures={"first": lambda x, y: next(iter(()))})
    with pytest.raises(StopIteration) as caught:
        pyela.features([function.problem] if is_list else function.problem, sampling, rng=1)
    history = caught.value.history[0] if is_list else caught.value.history
    assert len(history) == len(function.calls) > 0


def test_warning_that_is_raised_as_error_has_history():
    problem = pyela.BlackBox(
        lambda x: [x.sum(), 1], pyela.BitStrings(4), [True], output_limits={"excess": (None, 0)}
    )
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(pyela.landscape.FeatureWarning) as caught,
    ):
        pyela.features(problem, Enumeration())
    assert len(caught.value.history) == 16


def test_workers_give_same_features():
    weights = WEIGHTS
    problem = pyela.BlackBox(
        lambda x: x @ weights, pyela.BitStrings(8), [True, True], constraints=lambda x: x.sum() - 5
    )
    actual, expected = (pyela.features(problem, rng=1, n_jobs=n_jobs) for n_jobs in (2, None))
    pd.testing.assert_series_equal(actual, expected)


@pytest.mark.parametrize(
    ("names", "columns"),
    [(("cost", "gain"), ["cost", "gain"]), (("step", "hv"), ["step_objective", "hv_objective"])],
)
def test_walk_table_has_objective_names(names, columns):
    table = pyela.walk(
        InterruptedFunction(names=names).problem, RandomWalk(3, measures="hv"), rng=1
    )
    assert list(table) == ["walk", "step", *columns, "violation", "hv"]
