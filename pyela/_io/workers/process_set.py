"""A set of worker processes that threads share, and the reuse of idle ones by later sets."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyela._io.workers.errors import WorkerDiedError
from pyela._io.workers.isolated_process import IsolatedProcess

IDLE_TIMEOUT_SECONDS = 300.0
# The time that an idle process gets to flush its files and exit.
_EXIT_SECONDS = 5.0


class ProcessSet:
    """Gives each concurrent task a process of its own, and starts processes on demand.

    Parameters
    ----------
    blas_thread_count : int
        The BLAS and OpenMP threads of each process.
    reuses_processes : bool
        Whether to take over the idle processes of earlier sets, and to leave its own to later ones.
    """

    def __init__(self, blas_thread_count: int, reuses_processes: bool) -> None:
        self._blas_thread_count = blas_thread_count
        self._reuse_key = _make_reuse_key(blas_thread_count) if reuses_processes else None
        # With more start-ups than cores at a time, the first processes would be ready later.
        self._start_limit = threading.Semaphore(os.process_cpu_count() or 1)
        self._idle_processes: list[IsolatedProcess] = []
        self._busy_processes: set[IsolatedProcess] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    def run_task[T](self, task: Callable[[IsolatedProcess], T]) -> T:
        """Return ``task(process)`` for an idle process."""
        with self._lock:
            if self._is_closed:
                raise WorkerDiedError("the worker process was stopped")
            process = self._idle_processes.pop() if self._idle_processes else self._add_process()
            self._busy_processes.add(process)
        try:
            return task(process)
        finally:
            with self._lock:
                self._busy_processes.remove(process)
                if not self._is_closed:
                    self._idle_processes.append(process)

    def close(self) -> None:
        """Kill the busy processes, whose tasks raise ``WorkerDiedError``; release the others."""
        with self._lock:
            self._is_closed = True
            processes, idle_processes = list(self._busy_processes), self._idle_processes
            self._idle_processes = []
        if self._reuse_key is None:
            processes += idle_processes
        elif idle_processes:
            _idle_cache.add_processes(self._reuse_key, idle_processes)
        with ThreadPoolExecutor(max(1, len(processes))) as threads:
            list(threads.map(IsolatedProcess.close, processes))

    def _add_process(self) -> IsolatedProcess:
        process = _idle_cache.pop_process(self._reuse_key)
        return process or IsolatedProcess(self._blas_thread_count, self._start_limit)


def _make_reuse_key(blas_thread_count: int) -> object:
    """Return the settings that a process inherits at its start."""
    # pytest changes its variable for each test, which would prevent any reuse in a test suite.
    environment = dict(os.environ, PYTEST_CURRENT_TEST="")
    return blas_thread_count, Path.cwd(), list(sys.path), environment


class _IdleCache:
    """The idle processes with the latest reuse key. They exit after ``IDLE_TIMEOUT_SECONDS``."""

    def __init__(self) -> None:
        self.reset_state()
        os.register_at_fork(after_in_child=self.reset_state)

    def reset_state(self) -> None:
        self._key: object = None
        self._processes: list[IsolatedProcess] = []
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def pop_process(self, key: object) -> IsolatedProcess | None:
        with self._lock:
            return self._processes.pop() if self._processes and key == self._key else None

    def add_processes(self, key: object, processes: list[IsolatedProcess]) -> None:
        with self._lock:
            if self._timer is not None:
                self._timer.cancel()
            if key != self._key:
                self._key, outdated, self._processes = key, self._processes, []
                self._schedule_exit(outdated, 0)
            self._processes += processes
            self._timer = self._schedule_exit(self._processes, IDLE_TIMEOUT_SECONDS)

    def _schedule_exit(self, processes: list[IsolatedProcess], seconds: float) -> threading.Timer:
        def stop_processes() -> None:
            with self._lock:
                expired, processes[:] = processes[:], []
            for process in expired:
                process.stop_process(_EXIT_SECONDS)

        timer = threading.Timer(seconds, stop_processes)
        timer.daemon = True
        timer.start()
        return timer


_idle_cache = _IdleCache()
