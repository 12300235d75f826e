"""The pool of persistent workers, with local processes."""

import importlib
import os
import random
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

from pyela._io.workers import process_set
from pyela._io.workers.errors import RemoteError
from pyela._io.workers.pool import CallTimeoutError, WorkerDiedError, WorkerPool, WorkerSetupError

from ..polling import wait_until
from .processes import has_exited, wait_for_exits


def call_all(pool, arguments):
    """Return the results of one call per argument, in the order of ``arguments``."""
    for index, argument in enumerate(arguments):
        pool.submit_call(index, argument)
    results = []
    while pool.busy_count:
        results += pool.collect_results(None)
    return sorted(results, key=lambda result: result.key)


def open_pool(workers=2, timeout=None):
    """Return a pool that calls its arguments."""
    return WorkerPool(lambda action: action(), "the function f", workers, timeout)


def make_barrier(directory, count):
    """Return a function that blocks until ``count`` processes have called it."""

    def wait_for_workers():
        (directory / str(os.getpid())).touch()
        while len(list(directory.iterdir())) < count:
            time.sleep(0.005)

    return wait_for_workers


def test_state_persists_between_calls_and_pools(tmp_path):
    calls, wait_for_workers = [], make_barrier(tmp_path, 2)

    def count_call(argument):
        wait_for_workers()
        calls.append(argument)
        return os.getpid(), len(calls)

    counts = {}
    for _ in range(3):
        with WorkerPool(count_call, "f", 2) as pool:
            assert (pool.worker_count, pool.collect_results(None)) == (2, [])
            for result in call_all(pool, range(4)):
                counts.setdefault(result.value[0], []).append(result.value[1])
    assert len(counts) == 2
    assert all(values == list(range(1, len(values) + 1)) for values in counts.values())


def test_exceptions_keep_their_type_and_message():
    class SolverError(Exception):
        def __init__(self, code, *, detail=""):
            super().__init__(f"code {code}{detail}")
            self.code = code

    def raise_solver_error():
        raise SolverError(3, detail="!")

    def raise_unpicklable_error():
        raise KeyError("locked", threading.Lock())

    actions = [raise_solver_error, lambda: sys.exit(4), raise_unpicklable_error]
    with open_pool() as pool:
        custom, exited, unpicklable, returned = call_all(pool, [*actions, lambda: threading.Lock()])
    assert (type(custom.error), str(custom.error), custom.error.code) == (SolverError, "code 3!", 3)
    assert "in raise_solver_error" in custom.traceback
    assert (type(exited.error), exited.error.code) == (SystemExit, 4)
    assert isinstance(unpicklable.error, RemoteError)
    assert str(unpicklable.error).startswith("KeyError: ('locked'")
    assert "the returned lock cannot be pickled" in str(returned.error)


def test_timeout_and_crash_fail_one_call_and_kill_its_children(tmp_path):
    def start_child(name):
        # The shell exits at once, so its child is no descendant of the worker.
        os.system(f"sleep 600 & echo $! > {tmp_path / name}")

    class SlowToUnpickle:
        def __reduce__(self):
            return (lambda: time.sleep(1.1) or (lambda: 7)), ()

    actions = [
        lambda: (start_child("hung"), time.sleep(600)),
        lambda: (start_child("crashed"), os._exit(9)),
        SlowToUnpickle(),
    ]
    with open_pool(timeout=1) as pool:
        hung, crashed, healthy = call_all(pool, actions)
    assert isinstance(hung.error, CallTimeoutError)
    assert isinstance(crashed.error, WorkerDiedError)
    assert "exited with status 9" in str(crashed.error)
    assert (healthy.value, healthy.error) == (7, None)
    for name in ("hung", "crashed"):
        wait_for_exits(tmp_path / name)


def test_worker_that_died_while_idle_fails_no_call():
    with open_pool() as pool:
        (first,) = call_all(pool, [os.getpid])
        os.kill(first.value, signal.SIGKILL)
        wait_until(lambda: not psutil.pid_exists(first.value))
        (second,) = call_all(pool, [os.getpid])
    assert second.error is None


def test_pickling_errors_name_the_function():
    lock = threading.Lock()
    with pytest.raises(WorkerSetupError, match=r"^my_model cannot be pickled.*lock.*n_jobs=1"):
        WorkerPool(lambda x: lock, "my_model", 2)

    class MissingModule:
        def __reduce__(self):
            return importlib.import_module, ("absent_module",)

    with WorkerPool(MissingModule(), "my_model", 2) as pool:
        with pytest.raises(WorkerSetupError, match=r"^my_model cannot be unpickled.*absent_module"):
            call_all(pool, [1])
        assert (pool.collect_results(0), pool.busy_count) == ([], 0)


def test_interrupts_lose_no_result():
    def raise_interrupt(number, frame):
        while frame and frame.f_code is not WorkerPool.collect_results.__code__:
            frame = frame.f_back
        if frame:
            raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGALRM, raise_interrupt)
    results, interrupt_count = [], 0
    with WorkerPool(abs, "abs", 2) as pool:
        for index in range(300):
            pool.submit_call(index, -index)
        signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4)
        try:
            while pool.busy_count:
                try:
                    results += pool.collect_results(None)
                except KeyboardInterrupt:
                    interrupt_count += 1
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous_handler)
    assert interrupt_count > 0
    assert sorted(result.value for result in results) == list(range(300))


def test_close_cancels_calls_in_flight(tmp_path):
    with open_pool() as pool:
        pool.submit_call(0, lambda: ((tmp_path / str(os.getpid())).touch(), time.sleep(600)))
        wait_until(lambda: list(tmp_path.iterdir()))
        assert pool.collect_results(0.01) == []
    assert has_exited(int(next(tmp_path.iterdir()).name))
    assert (pool.collect_results(None), pool.busy_count) == ([], 0)


def test_workers_draw_independent_noise_and_keep_seeded_data(tmp_path):
    generator, legacy, python = np.random.default_rng(1), np.random.RandomState(1), random.Random(1)
    parent, data_generator, cache = np.random.default_rng(2), np.random.default_rng(3), []
    constant, wait_for_workers = random.Random(4), make_barrier(tmp_path, 2)

    def draw_values(index):
        wait_for_workers()
        time.sleep(0.005)
        if not cache:
            cache.append(data_generator.random())
        noise = generator.random(), legacy.normal(), python.gauss(), parent.spawn(1)[0].random()
        return noise, (cache[0], constant.getstate())

    with WorkerPool(draw_values, "f", 2) as pool:
        noise, data = zip(*(result.value for result in call_all(pool, range(16))), strict=True)
    # Only the first calls of the two workers share their noise.
    assert [len(set(column)) for column in zip(*noise, strict=True)] == [15] * 4
    assert set(data) == {(np.random.default_rng(3).random(), constant.getstate())}


def test_idle_worker_is_not_reused_after_its_module_or_environment_changed(tmp_path, monkeypatch):
    def read_settings():
        with open_pool() as pool:
            action = lambda: (__import__("edited").VALUE, os.getenv("SETTING"), os.getpid())  # noqa: E731
            return call_all(pool, [action])[0].value

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text("VALUE = 1")
    assert read_settings()[:2] == (1, None)
    (tmp_path / "edited.py").write_text("VALUE = 22")
    assert read_settings()[:2] == (22, None)
    monkeypatch.setenv("SETTING", "on")
    monkeypatch.setattr(process_set, "IDLE_TIMEOUT_SECONDS", 0)
    _, setting, process_id = read_settings()
    assert setting == "on"
    wait_until(lambda: has_exited(process_id))


SCRIPT = """
import ctypes, os, time
from pyela._io.workers.pool import WorkerPool

def hold_gil(seconds):
    print(os.getpid(), os.environ["OMP_NUM_THREADS"], flush=True)
    ctypes.PyDLL(None).sleep(seconds)

pool = WorkerPool(hold_gil, "f", 1000)
pool.submit_call(0, 600)
try:
    pool.collect_results(None)
except KeyboardInterrupt:
    print(pool.collect_results(0.2), flush=True)
    time.sleep(600)
"""


def test_worker_ignores_terminal_interrupt_and_exits_with_parent():
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    with subprocess.Popen(
        [sys.executable, "-P", "-c", SCRIPT],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=environment,
        start_new_session=True,
    ) as parent:
        try:
            worker_id, thread_count = map(int, parent.stdout.readline().split())
            os.killpg(parent.pid, signal.SIGINT)
            assert (parent.stdout.readline(), thread_count) == ("[]\n", 1)
        finally:
            parent.kill()
    wait_until(lambda: has_exited(worker_id))
