"""Executors, which run calls in local processes or on a Dask cluster."""

import math
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

lazy import distributed

from pyela._io.workers.errors import WorkerDiedError, WorkerSetupError
from pyela._io.workers.isolated_process import IsolatedProcess
from pyela._io.workers.process_set import ProcessSet

_dask_thread_state = threading.local()


class Executor(Protocol):
    # The exceptions that a future raises if its worker process died.
    crash_errors: tuple[type[Exception], ...]

    def count_cores(self) -> tuple[int, int]:
        """Return the total number of cores, and the maximum that one task can use."""

    def submit_call(
        self, function: Callable[[bytes], Any], payload: bytes, timeout: float | None
    ) -> Future[Any]:
        """Start ``function(payload)``; it raises ``TimeoutError`` after ``timeout`` seconds."""

    def close(self) -> None:
        """Cancel the unfinished calls."""


class LocalExecutor:
    """Worker processes, which unlike threads can be killed and run Python code in parallel."""

    crash_errors: tuple[type[Exception], ...] = (WorkerDiedError,)

    def __init__(self, core_count: int, process_count: int, reuses_processes: bool = False) -> None:
        self._core_count = core_count
        self._processes = ProcessSet(max(1, core_count // process_count), reuses_processes)
        # Each thread blocks on the call that one process runs.
        self._threads = ThreadPoolExecutor(process_count)

    def count_cores(self) -> tuple[int, int]:
        return self._core_count, self._core_count

    def submit_call(
        self, function: Callable[[bytes], Any], payload: bytes, timeout: float | None
    ) -> Future[Any]:
        return self.submit_task(lambda process: process.call_function(function, payload, timeout))

    def submit_task[T](self, task: Callable[[IsolatedProcess], T]) -> Future[T]:
        """Start ``task(process)`` in a thread, as soon as a process is idle."""
        return self._threads.submit(self._processes.run_task, task)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._processes.close()


def allow_child_processes() -> None:
    """Clear the daemon flag of a Dask worker. An ``IsolatedProcess`` exits with it anyway."""
    multiprocessing.current_process().daemon = False


def _call_in_subprocess(function: Callable[[bytes], Any], payload: bytes, timeout: float) -> Any:
    """Run a call in a child of this Dask worker, since the worker's thread cannot be stopped."""
    if not hasattr(_dask_thread_state, "process"):
        allow_child_processes()
        _dask_thread_state.process = IsolatedProcess(blas_thread_count=1)
    return _dask_thread_state.process.call_function(function, payload, timeout)


class DaskExecutor:
    """The workers of a Dask scheduler, which may connect and disconnect at any time.

    ``client`` is a client that the caller owns, or the address of a scheduler. ``activity`` names
    the computation in messages.
    """

    def __init__(self, client: distributed.Client | str, activity: str = "study") -> None:
        try:
            client_class: Any = distributed.Client  # Resolves the lazy import.
        except ImportError:
            raise WorkerSetupError("a scheduler needs Dask: pip install 'pyela[dask]'") from None
        self.crash_errors: tuple[type[Exception], ...] = (distributed.KilledWorker, WorkerDiedError)
        if not isinstance(client, str | client_class):
            raise WorkerSetupError(
                f"client must be a distributed.Client or a scheduler's address, got {client!r}"
            )
        self._activity = activity
        self._owns_client = isinstance(client, str)
        self.client: Any = client
        if self._owns_client:
            self.client = client_class(client, set_as_default=False)
        self._executor = self.client.get_executor(pure=False)
        # The scheduler is asked for its workers at most once a second.
        self._last_query_time = -math.inf
        self._core_counts = 1, 1
        self._had_workers = True

    def count_cores(self) -> tuple[int, int]:
        if time.monotonic() > self._last_query_time + 1:
            self._check_connection()
            thread_counts = self.client.nthreads().values()
            self._core_counts = max(1, sum(thread_counts)), min(thread_counts, default=1)
            self._last_query_time = time.monotonic()
            if self._had_workers and not thread_counts:
                print(
                    f"\nthe Dask scheduler at {self.client.scheduler.address} has no workers; "
                    f"the {self._activity} waits for one to connect, and Ctrl-C stops it",
                    file=sys.stderr,
                )
            self._had_workers = bool(thread_counts)
        return self._core_counts

    def submit_call(
        self, function: Callable[[bytes], Any], payload: bytes, timeout: float | None
    ) -> Future[Any]:
        self._check_connection()
        call = (function, payload)
        future: Future[Any] = self._executor.submit(
            *(call if timeout is None else (_call_in_subprocess, *call, timeout))
        )
        return future

    def close(self) -> None:
        if self.client.status == "running":
            self._executor.shutdown(wait=False)
        if self._owns_client:
            self.client.close()

    def _check_connection(self) -> None:
        if self.client.status != "running":
            raise ConnectionError(
                "the scheduler is unreachable; run the same command again to resume"
            )
