"""Python functions as measures, compared with the built-in measures and with numpy."""

import dataclasses
import pickle
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import AdaptiveWalk, RandomWalk
from pyela.landscape import measure_sampling

from .walk_reference import RecordingBlackBox, compute_statistics

LANDSCAPE = pyela.RMNK.generate(rho=-0.3, m=2, n=30, k=2, rng=1)


def dominating(objectives, neighbour_objectives, signs=1):
    changes = (neighbour_objectives - objectives) * signs
    return ((changes >= 0).all(axis=1) & (changes > 0).any(axis=1)).mean()


def last_change(objectives, neighbour_objectives):
    return neighbour_objectives[:, -1].mean() - objectives[-1] / 2


@dataclasses.dataclass
class Weighted:
    """A callable object that is neither hashable nor comparable."""

    weights: np.ndarray

    def __call__(self, objectives, neighbour_objectives):
        return objectives @ self.weights


@pytest.mark.parametrize(
    "build_sampling",
    [
        partial(RandomWalk, 400),
        partial(RandomWalk, 20, walks=3, share=0.5),
        partial(AdaptiveWalk, 6),
    ],
)
def test_custom_measure_equals_builtin_measure_in_original_signs(build_sampling):
    recorder = RecordingBlackBox(pyela.BitStrings(30), 3)
    measure = partial(dominating, signs=recorder.signs)
    sampling = build_sampling(measures=["sup", measure], standard_errors=True)
    actual = pyela.features(recorder.problem, sampling, rng=1)
    custom, builtin = actual.filter(like="dominating_"), actual.filter(like="sup_")
    assert len(custom) == 10 and custom.notna().all()
    assert list(custom.index) == [name.replace("sup", "dominating") for name in builtin.index]
    np.testing.assert_array_equal(custom, builtin)
    table = pyela.walk(recorder.problem, sampling, rng=1)
    np.testing.assert_array_equal(table["dominating"], table["sup"])


@pytest.mark.parametrize("names", [["all"], ["hv", "fv", "f_cor", "relief"], ["link"]])
def test_custom_measure_changes_no_other_feature(names):
    def overwrite_arguments(objectives, neighbour_objectives):
        objectives[:] = neighbour_objectives[:] = 0
        return np.nan

    problem = RecordingBlackBox(pyela.BitStrings(20), 2).problem
    expected, actual = (
        pyela.features(problem, RandomWalk(40, walks=2, measures=measures), rng=1).iloc[3:]
        for measures in ([*names, last_change], [*names, overwrite_arguments, last_change])
    )
    builtin = pyela.features(problem, RandomWalk(40, walks=2, measures=names), rng=1).iloc[3:]
    np.testing.assert_array_equal(actual.iloc[:-10], builtin)
    np.testing.assert_array_equal(actual.iloc[-5:], expected.iloc[-5:])
    assert actual.iloc[-10:-5].isna().all()


def test_custom_measure_may_keep_arrays_and_runs_in_order_on_calling_thread():
    calls = []

    def record_arguments(objectives, neighbour_objectives):
        calls.append((objectives, neighbour_objectives, threading.get_ident()))
        return len(calls)

    sampling = RandomWalk(200, walks=6, measures=["all", record_arguments], standard_errors=True)
    pyela.features([LANDSCAPE] * 4, sampling, rng=1, n_jobs=2)
    objectives, neighbour_objectives, threads = zip(*calls, strict=True)
    walk = pyela.sample_walk(LANDSCAPE, sampling, rng=1)
    np.testing.assert_array_equal(objectives, np.vstack([walk.objectives] * 4))
    np.testing.assert_array_equal(neighbour_objectives, np.vstack([walk.neighbour_objectives] * 4))
    assert set(threads) == {threading.get_ident()}


def test_custom_measure_is_independent_of_workers_and_entry_point():
    sampling = RandomWalk(5, measures=[Weighted(np.ones(2)), last_change])
    expected = pyela.features(LANDSCAPE, sampling, rng=1, n_jobs=1)
    black_box = pyela.BlackBox(LANDSCAPE.evaluate, LANDSCAPE.space, [True] * 2, vectorized=True)
    for _, row in pyela.features([LANDSCAPE, black_box], sampling, rng=1, n_jobs=2).iterrows():
        np.testing.assert_array_equal(row, expected)
    for each in (sampling, pickle.loads(pickle.dumps(sampling))):
        measurement = measure_sampling(LANDSCAPE, each, 1, 2)
        assert measurement.names == list(expected.index[3:])
        np.testing.assert_array_equal(measurement.values, expected.iloc[3:])


@pytest.mark.filterwarnings("ignore::pyela.landscape.FeatureWarning")
def test_custom_measure_gets_feasible_solutions_only(make_problem):
    problem = make_problem(2, 0.5).problem
    sampling = RandomWalk(30, neighbours=3, measures=last_change)
    walk = pyela.sample_walk(problem, sampling, rng=1)
    series = np.full(len(walk), np.nan)
    for i, is_feasible in enumerate(walk.neighbour_violations == 0):
        if walk.violations[i] == 0 and is_feasible.any():
            series[i] = last_change(walk.objectives[i], walk.neighbour_objectives[i, is_feasible])
    np.testing.assert_array_equal(pyela.walk(problem, sampling, rng=1)["last_change"], series)
    actual = pyela.features(problem, sampling, rng=1).iloc[3:]
    np.testing.assert_allclose(actual, list(compute_statistics(series).values()), atol=1e-9)


def test_statistics_skip_nan_results():
    def positive_change(objectives, neighbour_objectives):
        change = neighbour_objectives[0, 0] - objectives[0]
        return change if change > 0 else np.nan

    sampling = RandomWalk(100, measures=positive_change)
    series = pyela.walk(LANDSCAPE, sampling, rng=1)["positive_change"].to_numpy()
    assert 10 < np.isnan(series).sum() < 90
    actual = pyela.features(LANDSCAPE, sampling, rng=1).iloc[3:]
    np.testing.assert_allclose(actual, list(compute_statistics(series).values()))


@pytest.mark.parametrize("value", [3, True, np.True_, np.float32(0.5), np.int8(-1), np.array(2.5)])
def test_custom_measure_may_return_any_real_scalar(value):
    sampling = RandomWalk(2, measures={"constant": lambda x, y: value})
    assert pyela.features(LANDSCAPE, sampling, rng=1)["constant_avg_rws"] == value


@pytest.mark.parametrize(
    "value", [None, "1", np.str_("1"), [1.0], np.ones(2), 1j, np.complex64(1j), -np.inf, 10**400]
)
@pytest.mark.filterwarnings("ignore")  # A warning must not be what rejects the value.
def test_invalid_result_is_rejected(value):
    with pytest.raises(pyela.InputError, match="measure 'constant' must return a finite number"):
        pyela.features(LANDSCAPE, RandomWalk(2, measures={"constant": lambda x, y: value}), rng=1)


@pytest.mark.parametrize("compute_result", [pyela.features, pyela.walk])
@pytest.mark.parametrize(
    ("function", "error_type"),
    [(lambda x, y: x[9], IndexError), (lambda x, y: None, pyela.InputError)],
)
def test_evaluations_survive_failing_measure(compute_result, function, error_type):
    recorder = RecordingBlackBox(pyela.BitStrings(10), 2)
    with pytest.raises(error_type, match="measure 'broken'") as caught:
        compute_result(recorder.problem, RandomWalk(5, measures={"broken": function}), rng=1)
    assert len(caught.value.history) == sum(map(len, recorder.batches)) == 61
    recorder.batches.clear()
    sampling = RandomWalk(5, measures=last_change)
    actual = compute_result(recorder.problem, sampling, rng=1, initial=caught.value.history)
    assert not recorder.batches
    assert actual.equals(compute_result(recorder.problem, sampling, rng=1))


def test_custom_measures_are_named_after_function_class_or_key():
    measures = [partial(dominating, signs=-1), Weighted(np.ones(2)), {"f1": lambda x, y: 0}]
    sampling = RandomWalk(2, measures=measures)
    assert list(sampling.custom_measures) == ["dominating", "Weighted", "f1"]
    expected = pd.Index(["walk", "step", "f1_objective", "f2", "dominating", "Weighted", "f1"])
    assert pyela.walk(LANDSCAPE, sampling, rng=1).columns.equals(expected)
    assert len({sampling, dataclasses.replace(sampling), RandomWalk(2)}) == 2


@pytest.mark.parametrize(
    ("measures", "message"),
    [
        (lambda x, y: 0, "got 'lambda'; name it with a dict"),
        ({"a b": last_change}, "must be an identifier"),
        ({"a": 1}, "'a' must be a function"),
        (["sup", 1], "must be a name, a function or a list"),
        ({"a": lambda x: 0}, "must take \\(objectives, neighbour_objectives\\)"),
        ([dominating, partial(dominating, signs=-1)], "two custom measures are named 'dominating'"),
        ({"SUP": last_change}, "taken by a built-in"),
        ({"all": last_change}, "taken by a built-in"),
        ({"fv_avg": last_change}, "taken by a built-in"),
        (["fv", {"fv_3": last_change}], "taken by another column"),
        ({"walk": last_change}, "taken by another column"),
    ],
)
def test_invalid_measure_is_rejected_before_any_evaluation(measures, message):
    recorder = RecordingBlackBox(pyela.BitStrings(10), 2)
    with pytest.raises(pyela.InputError, match=message):
        pyela.walk(recorder.problem, RandomWalk(5, measures=measures))
    assert not recorder.batches


def test_enumeration_rejects_custom_measure():
    with pytest.raises(pyela.InputError, match="needs a RandomWalk or an AdaptiveWalk"):
        pyela.Enumeration(measures=last_change)


def test_measure_may_have_undefined_annotation():
    def compute_value(objectives: Undefined, neighbour_objectives):  # noqa: F821
        return 1.0

    assert list(pyela.RandomWalk(measures=compute_value).custom_measures) == ["compute_value"]
