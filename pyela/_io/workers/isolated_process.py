"""One worker process, whose crash or timeout affects no other."""

import contextlib
import math
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

lazy from joblib.externals import loky

from pyela._io.process_groups import kill_group, kill_group_on_close
from pyela._io.workers.errors import CallTimeoutError, WorkerDiedError
from pyela._io.workers.spool import Spool, set_process_spool

_THREAD_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
_POLL_SECONDS = 0.5


class IsolatedProcess:
    """Runs calls one at a time in a persistent process, which is replaced after a crash or timeout.

    The process leads its own session: the terminal's signals reach neither it nor its children,
    and they are all killed together.

    Parameters
    ----------
    blas_thread_count : int
        The BLAS and OpenMP threads of the process, unless the environment sets them.
    start_limit : threading.Semaphore, optional
        Held during each start-up.

    Attributes
    ----------
    state_token : object
        Set by the caller to identify the state that it has loaded; None in a new process.
    spool : Spool
        The partial output of calls.
    """

    def __init__(
        self, blas_thread_count: int, start_limit: threading.Semaphore | None = None
    ) -> None:
        self.state_token: object = None
        self.spool = Spool()
        self._environment = {
            name: os.environ.get(name, str(blas_thread_count)) for name in _THREAD_COUNT_VARIABLES
        }
        self._start_limit = start_limit or threading.Semaphore()
        self._executor: Any = None
        self._process: BaseProcess | None = None
        self._connections: tuple[Connection, ...] = ()
        self._future = Future[Any]()
        self._future.set_result(None)
        self._is_closed = False
        self._lock = threading.Lock()

    def is_running(self) -> bool:
        """Return whether the process has been started and has not ended."""
        process = self._process
        return process is not None and process.exitcode is None

    def call_function[A, T](
        self, function: Callable[[A], T], argument: A, timeout: float | None
    ) -> T:
        """Return ``function(argument)``, or raise ``CallTimeoutError`` or ``WorkerDiedError``."""
        if not self.is_running():  # The start-up does not count towards the timeout.
            self.stop_process()
            with self._start_limit:
                process_id = self._wait_for_result(self._submit_call(os.getpid), None)
            children = multiprocessing.active_children()
            self._process = next((child for child in children if child.pid == process_id), None)
        result: T = self._wait_for_result(self._submit_call(function, argument), timeout)
        return result

    def stop_process(self, grace_seconds: float = 0) -> None:
        """Kill the process and its children, unless it exits within ``grace_seconds``."""
        with self._lock:
            executor, process = self._executor, self._process
            self._executor = self._process = self.state_token = None
            if executor is None:
                return
            # loky's manager thread raises a KeyError if it is stopped with a call still queued.
            while not (self._future.running() or self._future.done()):
                time.sleep(0.001)
            executor.shutdown(wait=not grace_seconds, kill_workers=not grace_seconds)
            if process is not None and process.pid is not None:
                process.join(grace_seconds)
                kill_group(process.pid)
            for connection in self._connections:
                connection.close()

    def close(self) -> None:
        """Kill the process, from any thread. Later calls fail."""
        self._is_closed = True
        self.stop_process()

    def _submit_call(self, *call: object) -> Future[Any]:
        with self._lock:
            if self._is_closed:
                raise WorkerDiedError("the worker process was stopped")
            if self._executor is None:
                self._connections = multiprocessing.Pipe(duplex=False)
                self._executor = loky.ProcessPoolExecutor(
                    1,
                    initializer=_initialise_process,
                    initargs=(os.getpid(), self._connections[0], self.spool),
                    env=self._environment,
                )
            try:
                with _block_keyboard_interrupt():
                    self._future = self._executor.submit(*call)
            except loky.BrokenProcessPool as error:
                self._future = Future()
                self._future.set_exception(error)
            return self._future

    def _wait_for_result(self, future: Future[Any], timeout: float | None) -> Any:
        process = self._process
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not wait([future], min(_POLL_SECONDS, deadline - time.monotonic())).done:
            if time.monotonic() >= deadline:
                self.stop_process()
                raise CallTimeoutError(f"the call exceeded the timeout of {timeout:g} s")
            # loky does not detect the death while a child of the process holds its descriptors.
            if process is not None and process.exitcode is not None:
                break
        else:
            stop_errors = loky.BrokenProcessPool, loky.process_executor.ShutdownExecutorError
            if not isinstance(future.exception(), stop_errors):
                return future.result()
        self.stop_process()
        raise WorkerDiedError(f"the worker process {_describe_exit(process)}")


def _describe_exit(process: BaseProcess | None) -> str:
    if process is None or process.exitcode is None:
        return "ended unexpectedly"
    if process.exitcode >= 0:
        return f"exited with status {process.exitcode}"
    return f"was killed by signal {-process.exitcode} ({signal.strsignal(-process.exitcode)})"


@contextlib.contextmanager
def _block_keyboard_interrupt() -> Iterator[None]:
    """Block SIGINT while a child starts: it inherits the mask, and so prints no traceback."""
    resource_tracker.ensure_running()  # Starting it would unblock the signal.
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialise_process(parent_id: int, parent_pipe: Connection, spool: Spool) -> None:
    os.setsid()
    set_process_spool(spool)
    # Unlike a mask or SIG_IGN, a handler is not inherited by the programs that a call starts.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    # loky would restart a process that has grown by 300 MB, and so discard the function's state.
    loky.process_executor._MEMORY_LEAK_CHECK_DELAY = math.inf
    _exit_with_parent(parent_id, parent_pipe.fileno())


def _exit_with_parent(parent_id: int, pipe_descriptor: int) -> None:
    """Kill this process group when the parent ends, which closes the write end of the pipe."""
    kill_group_on_close(pipe_descriptor, os.getpid())

    def poll_parent() -> None:  # A fork of the parent may keep the pipe open.
        while os.getppid() == parent_id:
            time.sleep(_POLL_SECONDS)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=poll_parent, daemon=True).start()
