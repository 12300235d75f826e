"""`solve` with worker processes."""

import os
import threading
import time

import numpy as np
import pytest

import pyela
from pyela import BitStrings, EvaluationWarning, InputError

WEIGHTS = np.random.default_rng(0).normal(size=(20, 2))


def build_problem(f):
    return pyela.BlackBox(f, BitStrings(20), [True, False])


@pytest.mark.parametrize("algorithm", ["gsemo", "nsga2", "surrogate"])
def test_free_workers_continue_while_one_call_is_slow(tmp_path, algorithm):
    calls_path = tmp_path / "calls.txt"

    def f(x):
        with calls_path.open("a") as file:
            file.write("".join(map(str, x)) + "\n")
        # The first call from the 20th on ends only when all others have started.
        if calls_path.stat().st_size >= 20 * 21:
            try:
                (tmp_path / "slow").touch(exist_ok=False)
            except FileExistsError:
                return x @ WEIGHTS
            while calls_path.stat().st_size < 250 * 21:
                time.sleep(0.01)
        return x @ WEIGHTS

    result = pyela.solve(
        build_problem(f), budget=250, n_jobs=2, timeout=60, algorithms=algorithm, rng=1
    )
    calls = calls_path.read_text().split()
    assert (len(calls), len(set(calls)), len(result.history)) == (250, 249, 250)
    np.testing.assert_allclose(result.history.iloc[:, :20] @ WEIGHTS, result.history[["f1", "f2"]])


def test_one_worker_process_makes_calls_of_search_in_process():
    problem = build_problem(lambda x: x @ WEIGHTS)
    actual, expected = (
        pyela.solve(problem, budget=40, noisy=False, timeout=timeout, rng=1).history
        for timeout in (60, None)
    )
    assert actual.iloc[:, :20].equals(expected.iloc[:, :20])


def test_timeout_dead_worker_and_exception_are_failures():
    def f(x):
        if x.sum() == 0:
            time.sleep(60)
        if x.sum() == 20:
            os._exit(3)
        return x @ WEIGHTS if x.sum() > 1 else 1 // 0

    initial = [[0] * 20, [1] * 20, [1] + [0] * 19]
    with pytest.warns(EvaluationWarning, match="3 of 30 evaluations failed"):
        result = pyela.solve(build_problem(f), budget=30, initial=initial, timeout=2, rng=1)
    causes = [message.split(":")[0].split(".")[-1] for message in result.history["message"][:3]]
    assert causes == ["CallTimeoutError", "WorkerDiedError", "ZeroDivisionError"]


def test_exception_in_workers_keeps_its_type_and_history():
    with pytest.raises(ZeroDivisionError) as caught:
        pyela.solve(build_problem(lambda x: 1 // 0), budget=100, n_jobs=2)
    assert "<lambda>" in "".join(caught.value.__notes__)
    assert 10 <= len(caught.value.history) <= 12
    with pytest.raises(InputError, match="f must return 2 numbers"):
        pyela.solve(build_problem(lambda x: x), budget=100, n_jobs=2)


def test_noise_is_detected_in_workers():
    rng = np.random.default_rng(0)
    result = pyela.solve(build_problem(lambda x: rng.random(2)), budget=60, n_jobs=2, rng=1)
    assert result.counts is not None
    assert result.history["f1"].nunique() >= 59


def test_function_that_cannot_be_pickled_is_named():
    lock = threading.Lock()

    def measure_with_lock(x):
        with lock:
            return x @ WEIGHTS

    with pytest.raises(InputError, match=r"measure_with_lock.*lock"):
        pyela.solve(build_problem(measure_with_lock), budget=20, n_jobs=2)


def test_dask_client_replaces_local_workers(client):
    problem = build_problem(lambda x: (x.sum(), os.getpid()))
    result = pyela.solve(problem, budget=40, client=client, noisy=False, rng=1)
    assert len(result.history) == 40
    assert len(set(result.history["f2"]) - {os.getpid()}) == 2


def test_workers_share_noise_only_in_their_first_call():
    rng = np.random.default_rng(1)
    values = build_problem(lambda x: rng.random(2)).evaluate([[0] * 20] * 16, n_jobs=2)
    assert len(set(values[:, 0])) >= 15


@pytest.mark.parametrize("seed", range(4))
def test_noise_of_seeded_generator_is_detected_in_new_workers(seed):
    rng = np.random.default_rng(seed)
    problem = build_problem(lambda x: x @ WEIGHTS + rng.random())
    assert pyela.solve(problem, budget=30, n_jobs=2, initial=[[1] * 20]).counts is not None


def test_noise_is_detected_while_first_call_is_slow(tmp_path):
    def f(x):
        with (tmp_path / "calls").open("a") as file:
            file.write("x")
        try:
            (tmp_path / "slow").touch(exist_ok=False)
            while (tmp_path / "calls").stat().st_size < 36:
                time.sleep(0.01)
        except FileExistsError:
            pass
        return x @ WEIGHTS + time.perf_counter() % 1e-3

    assert pyela.solve(build_problem(f), budget=40, n_jobs=2, timeout=60).counts is not None
