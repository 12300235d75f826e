"""A pool of persistent workers that all call one function."""

import contextlib
import functools
import math
import pickle
import queue
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any, NamedTuple, Self

lazy import distributed
lazy from joblib.externals import loky

from pyela._io.pickling import serialise_object
from pyela._io.workers.errors import (
    CallTimeoutError,
    WorkerDiedError,
    WorkerSetupError,
    format_error,
)
from pyela._io.workers.executors import DaskExecutor, LocalExecutor
from pyela._io.workers.installed_function import CallReply
from pyela._io.workers.remote_function import RemoteFunction
lazy from pyela._io.workers.dask_workers import DaskWorkers

__all__ = ["CallResult", "CallTimeoutError", "WorkerDiedError", "WorkerPool", "WorkerSetupError"]

_POLL_SECONDS = 0.25
# How long `close` waits for the spooled data of the calls that it has killed.
_CLOSE_SECONDS = 10.0


class CallResult(NamedTuple):
    """The outcome of one call: its ``value``, or else an ``error`` with the worker's ``traceback``.

    ``error`` is the function's exception (a ``RemoteError`` if that cannot be pickled), a
    ``CallTimeoutError`` or a ``WorkerDiedError``; the last two have an empty ``traceback``.
    ``spooled`` is what the call passed to ``spool_bytes``, however it ended.
    """

    key: object
    value: Any
    error: BaseException | None
    traceback: str
    seconds: float
    spooled: bytes = b""


class WorkerPool:
    """Calls ``function`` in worker processes. It is a context manager, for use by one thread.

    The function is installed once per worker and keeps its state between calls, also for the next
    pool if its pickle is unchanged. Workers start on demand. A timeout or a crash fails one call,
    and the worker is replaced. Random generators get a separate stream in each worker after the
    first call that advances them.

    Parameters
    ----------
    function : callable
        Takes one argument.
    name : str
        The name of the function in error messages.
    workers : int, distributed.Client or str
        A number of local processes, a Dask client, or the address of a Dask scheduler.
    timeout : float, optional
        The limit on each call in seconds, without start-up and unpickling.

    Raises
    ------
    WorkerSetupError
        If ``function`` cannot be pickled, or ``workers`` is not a usable client.
    """

    def __init__(
        self,
        function: Callable[[Any], Any],
        name: str,
        workers: int | distributed.Client | str,
        timeout: float | None = None,
    ) -> None:
        remote_function = RemoteFunction(function, name, timeout, isinstance(workers, int))
        self._workers: _LocalWorkers | DaskWorkers
        self._crash_errors: tuple[type[Exception], ...] = ()
        if isinstance(workers, int):
            self._workers = _LocalWorkers(workers, remote_function)
        else:
            executor = DaskExecutor(workers, "evaluation")
            self._crash_errors = executor.crash_errors
            self._workers = DaskWorkers(executor, remote_function, name)
        # Other threads append to both lists, and then put an item into `_wakeups`.
        self._results: list[CallResult] = []
        self._pool_errors: list[BaseException] = []
        self._wakeups = queue.SimpleQueue[None]()
        self._unanswered_futures: set[Future[CallReply]] = set()
        self._busy_count = 0
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def worker_count(self) -> int:
        """The number of calls that can run at a time, at least 1. A Dask cluster's changes."""
        return self._workers.count_workers()

    @property
    def busy_count(self) -> int:
        """The number of submitted calls that ``collect_results`` has yet to return."""
        return len(self._results) if self._is_closed else self._busy_count

    def submit_call(self, key: object, argument: object) -> None:
        """Start or queue ``function(argument)``; ``key`` identifies its result."""
        if self._is_closed:
            raise RuntimeError("the worker pool is closed")
        future = self._workers.submit_call(serialise_object(argument))
        self._busy_count += 1
        self._unanswered_futures.add(future)
        future.add_done_callback(functools.partial(self._receive_reply, key))

    def collect_results(self, wait_seconds: float | None) -> list[CallResult]:
        """Return the results of the calls that have ended, also after an interrupt or ``close``.

        It waits for the first one for at most ``wait_seconds``, and only if a call is in flight.
        If the pool cannot work, it is closed, and ``WorkerSetupError`` or ``ConnectionError`` is
        raised once.
        """
        deadline = math.inf if wait_seconds is None else time.monotonic() + wait_seconds
        while not self._wakeups.empty():
            self._wakeups.get()
        while self.busy_count > 0 and not self._results:
            if self._pool_errors:
                self.close()
                raise self._pool_errors[0]
            if (remaining_seconds := deadline - time.monotonic()) <= 0:
                break
            with contextlib.suppress(queue.Empty):
                self._wakeups.get(timeout=min(remaining_seconds, _POLL_SECONDS))
                continue
            self._workers.count_workers()  # Reports a lost scheduler or an empty cluster.
        results = self._results[:]
        result_count = len(results)
        # Python runs signal handlers only at calls and loops, so none can run from here on.
        del self._results[:result_count]
        self._busy_count -= result_count
        return results

    def close(self) -> None:
        """Cancel the calls in flight by killing their workers. Idle workers are kept for reuse.

        A cancelled call has a result, with a ``WorkerDiedError``, only if it has spooled data.
        """
        if self._is_closed:
            return
        self._is_closed = True
        with contextlib.closing(self._workers):
            if self._workers.kill_calls():
                deadline = time.monotonic() + _CLOSE_SECONDS
                while self._unanswered_futures and time.monotonic() < deadline:
                    time.sleep(0.001)

    def _receive_reply(self, key: object, future: Future[CallReply]) -> None:
        error = CancelledError() if future.cancelled() else future.exception()
        if error is None:
            result = _load_result(key, future.result())._replace(spooled=future.result().spooled)
            is_cancelled = self._is_closed and isinstance(result.error, WorkerDiedError)
            if result.spooled or not is_cancelled:
                self._results.append(result)
        elif isinstance(error, self._crash_errors) and not self._is_closed:
            error = WorkerDiedError(f"the Dask worker died ({format_error(error)})")
            self._results.append(CallResult(key, None, error, "", math.nan))
        elif isinstance(error, WorkerSetupError):
            self._pool_errors.append(error)
        else:
            message = f"the workers are unreachable ({format_error(error)})"
            self._pool_errors.append(ConnectionError(message))
        self._unanswered_futures.discard(future)
        self._wakeups.put(None)


def _load_result(key: object, reply: CallReply) -> CallResult:
    if reply.error is not None:
        error = reply.error.restore_exception()
        return CallResult(key, None, error, reply.error.traceback, reply.seconds)
    assert reply.value is not None
    try:
        return CallResult(key, pickle.loads(reply.value), None, "", reply.seconds)
    except Exception as cause:
        message = f"the returned value cannot be unpickled ({format_error(cause)})"
        return CallResult(key, None, pickle.UnpicklingError(message), "", reply.seconds)


def count_workers(workers: int | distributed.Client | str) -> int:
    """Return the current ``worker_count`` of a pool of ``workers``."""
    if isinstance(workers, int):
        return workers
    with contextlib.closing(DaskExecutor(workers, "evaluation")) as executor:
        return executor.count_cores()[0]


class _LocalWorkers:
    def __init__(self, worker_count: int, function: RemoteFunction) -> None:
        self._worker_count, self._function = worker_count, function
        self._executor = LocalExecutor(loky.cpu_count(), worker_count, reuses_processes=True)

    def count_workers(self) -> int:
        return self._worker_count

    def submit_call(self, argument: bytes) -> Future[CallReply]:
        task = functools.partial(self._function.call_in_process, argument)
        return self._executor.submit_task(task)

    def kill_calls(self) -> bool:
        self._executor.close()
        return True

    def close(self) -> None:
        """Do nothing, since ``kill_calls`` has released the processes."""
