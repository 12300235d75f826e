"""Keeps workers busy with a black box's calls, and records each result as it arrives.

A code is the zero-based index of a variable's value among that variable's values.
"""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyela import _core
from pyela._io.workers.pool import CallResult, CallTimeoutError, WorkerDiedError, WorkerPool
from pyela._validation.arrays import Floats
from pyela.evaluation.recorder import Recorder
from pyela.evaluation.records import to_key
from pyela.problems import BlackBox
from pyela.problems.function_adapters import OutputError
from pyela.problems.worker_calls import count_chunks, get_error

# Gets the keys of the solutions in flight, and returns the codes of zero or one other solution.
type SolutionSource = Callable[[Collection[bytes]], NDArray[np.integer]]

# Calls share a task up to this duration, so that cheap ones do not wait for the transport.
_CHUNK_SECONDS = 0.05
# How often to look for new workers, and to let the listener stop the search.
_POLL_SECONDS = 0.5


@dataclass(eq=False)
class _Task:
    """The solutions that one worker evaluates per request."""

    codes: NDArray[np.integer]
    recorder: Recorder
    outputs: Floats | None = None


class Scheduler:
    """Evaluates batches in the workers of ``pool``, which call a ``WorkerFunction``.

    With ``allows_failures``, an exception of a scalar function, a timeout or a dead worker is
    recorded as a failed evaluation. Each call of a scalar function is then a task of its own.

    Attributes
    ----------
    propose_solution : callable or None
        Supplies a solution for a worker that the current batch leaves idle.
    max_appended_count : float
        Limits the rows of the recorder plus the calls in flight. A batch that would exceed it
        raises ``SearchStopped``.
    listener : callable
        Called after rows have been recorded.
    first_call_keys : set of bytes
        The keys of the solutions whose noise may be the same in another worker.
    """

    def __init__(
        self, problem: BlackBox, pool: WorkerPool, recorder: Recorder, allows_failures: bool
    ) -> None:
        self.propose_solution: SolutionSource | None = None
        self.max_appended_count: float = math.inf
        self.listener: Callable[[], None] = lambda: None
        self.first_call_keys: set[bytes] = set()
        self._problem, self._pool, self._recorder = problem, pool, recorder
        self._allows_failures = allows_failures
        self._has_single_row_tasks = allows_failures and not problem.vectorized
        self._single_row_tasks: dict[bytes, _Task] = {}  # Those in flight, by solution.
        self._call_seconds = math.inf  # The latest mean duration of a call.
        self._results: deque[CallResult] = deque()  # Collected, and not yet recorded.

    def evaluate_batch(
        self, codes: NDArray[np.integer], recorder: Recorder | None = None
    ) -> Floats:
        """Return the outputs of ``codes``. The calls go to ``recorder``, by default the main one.

        Calls of proposed solutions may still be in flight afterwards.
        """
        recorder = recorder or self._recorder
        # A proposed solution in flight is not called again when the batch asks for it.
        tasks = [self._single_row_tasks.get(to_key(row)) for row in codes] if self.is_busy else []
        if self._has_single_row_tasks:
            return self._evaluate_rows(codes, tasks or [None] * len(codes), recorder)
        return self._evaluate_chunks(codes, recorder)

    @property
    def worker_count(self) -> int:
        """The number of workers."""
        return self._pool.worker_count

    @property
    def busy_keys(self) -> Collection[bytes]:
        """The keys of the single-row tasks in flight. No other task outlasts its batch."""
        return self._single_row_tasks.keys()

    @property
    def is_busy(self) -> bool:
        """Whether any call has started and is not yet recorded."""
        return bool(self._pool.busy_count or self._results)

    def evaluate_proposals(self) -> None:
        """Give each free worker a proposed solution, and wait until any call has ended."""
        self._submit_proposals()
        row_count = self._recorder.store.appended_count
        while self.is_busy and self._recorder.store.appended_count == row_count:
            self._record_results(_POLL_SECONDS)
            self.listener()

    def finish_calls(self, listener: Callable[[], None]) -> None:
        """Wait for the calls in flight, and call ``listener`` after recording each."""
        while self.is_busy:
            self._record_results(_POLL_SECONDS)
            listener()

    def save_results(self) -> None:
        """Record the calls that have ended, without waiting, and without raising their errors."""
        self._results += self._pool.collect_results(0)
        while self._results:
            if not self._is_fatal(result := self._results.popleft()):
                self._record_result(result)

    def _evaluate_rows(
        self, codes: NDArray[np.integer], tasks: list[_Task | None], recorder: Recorder
    ) -> Floats:
        queue = deque(row for row, task in enumerate(tasks) if task is None)
        unfinished = {task for task in tasks if task is not None}
        while queue or unfinished:
            while queue and self._pool.busy_count < self._pool.worker_count:
                if not self._has_budget():
                    raise _core.SearchStopped("the budget is exhausted")
                row = queue.popleft()
                task = tasks[row] = self._submit_task(codes[row : row + 1], recorder)
                unfinished.add(task)
            self._submit_proposals()
            self._record_results(_POLL_SECONDS)
            self.listener()
            unfinished = {task for task in unfinished if task.outputs is None}
        return _concatenate_outputs(tasks)

    def _has_budget(self) -> bool:
        in_flight_count = self._pool.busy_count + len(self._results)
        return self._recorder.store.appended_count + in_flight_count < self.max_appended_count

    def _submit_proposals(self) -> None:
        while (
            self.propose_solution is not None
            and self._pool.busy_count < self._pool.worker_count
            and self._has_budget()
            and len(codes := self.propose_solution(self.busy_keys)) > 0
        ):
            self._submit_task(codes, self._recorder)

    def _evaluate_chunks(self, codes: NDArray[np.integer], recorder: Recorder) -> Floats:
        tasks: list[_Task | None] = []
        next_row = 0
        while next_row < len(codes) or self.is_busy:
            while next_row < len(codes) and self._pool.busy_count < self._pool.worker_count:
                chunk_count = count_chunks(self._problem, self._pool.worker_count, len(codes))
                size = math.ceil(len(codes) / chunk_count)
                if not self._problem.vectorized:
                    size = min(size, max(1, int(_CHUNK_SECONDS / max(self._call_seconds, 1e-9))))
                tasks.append(self._submit_task(codes[next_row : next_row + size], recorder))
                next_row += size
            self._record_results(_POLL_SECONDS)
            self.listener()
        return _concatenate_outputs(tasks)

    def _submit_task(self, codes: NDArray[np.integer], recorder: Recorder) -> _Task:
        task = _Task(codes, recorder)
        if self._has_single_row_tasks:
            self._single_row_tasks[to_key(codes)] = task
        self._pool.submit_call(task, codes)
        return task

    def _record_results(self, wait_seconds: float) -> None:
        self._results += self._pool.collect_results(0 if self._results else wait_seconds)
        while self._results:
            result = self._results.popleft()
            if self._is_fatal(result) and (error := get_error(result)) is not None:
                raise error
            self._record_result(result)

    def _is_fatal(self, result: CallResult) -> bool:
        if result.error is None:
            return False
        if not self._allows_failures or isinstance(result.error, OutputError):
            return True
        is_worker_failure = isinstance(result.error, CallTimeoutError | WorkerDiedError)
        return self._problem.vectorized and not is_worker_failure

    def _record_result(self, result: CallResult) -> None:
        task = result.key
        assert isinstance(task, _Task)
        row_count = len(task.codes)
        if result.error is None:
            outputs, violations, seconds, is_first = result.value
            if is_first and self._allows_failures:
                self.first_call_keys.update(map(to_key, task.codes))
            self._call_seconds = float(seconds.mean())
        else:
            outputs = np.full((row_count, len(self._problem.output_names)), np.nan)
            violations = np.full(row_count, np.inf)
            seconds = np.full(row_count, result.seconds / row_count)
            task.recorder.record_exception(result.error, result.traceback, row_count)
        task.recorder.store.append_rows(task.codes, outputs, violations, seconds)
        task.outputs = outputs
        if self._has_single_row_tasks:
            self._single_row_tasks.pop(to_key(task.codes), None)


def _concatenate_outputs(tasks: list[_Task | None]) -> Floats:
    return np.concatenate([task.outputs for task in tasks if task and task.outputs is not None])
