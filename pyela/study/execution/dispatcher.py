"""Sends tasks to an executor in batches, and yields their results as they arrive."""

import itertools
import math
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import replace

from pyela._core import InputError
from pyela._io.pickling import serialise_object
from pyela._io.workers.executors import Executor
from pyela.study.execution.split_instance import SplitInstance
from pyela.study.execution.task_execution import BATCH_SECONDS, execute_batch
from pyela.study.execution.tasks import CRASH_MESSAGE, Task
from pyela.study.specification.settings import StudySettings
from pyela.study.storage.records import InstanceResult

_MAX_BATCH_SIZE = 500
# A black box returns its finished steps after `BATCH_SECONDS`, or later if a further task is costly
# to prepare, but at the latest after this time.
MAX_SAVE_SECONDS = 60.0

# Resolves to the return value of `execute_batch`.
type BatchFuture = Future[tuple[list[InstanceResult], float]]


class Dispatcher:
    """An iterable over the results of ``task_count`` tasks, with two batches per core in flight.

    The batch size adapts, so that a batch takes about half of ``BATCH_SECONDS``. If a worker
    crashes, each task of its batch is retried alone; a second crash fails that task.

    A black box that returns a partial result is continued by further tasks, before any new instance
    starts. While there is such an instance, only one batch per core is in flight. So the worker
    that has the problem in memory is idle, and usually gets the next task. Once all instances have
    started, the idle cores share the pending steps.
    """

    def __init__(
        self,
        settings: StudySettings,
        tasks: Iterator[Task],
        task_count: int,
        executor: Executor,
        timeout: float | None = None,
    ) -> None:
        self._settings, self._tasks, self._executor = settings, tasks, executor
        self._task_count = self._unsent_count = task_count
        self._timeout = timeout
        # The timeout applies to an entire batch, which must then be a single task.
        self._max_batch_size = _MAX_BATCH_SIZE if timeout is None else 1
        self._batch_size = 1
        self._batches_in_flight: dict[BatchFuture, list[Task]] = {}
        # The tasks that a batch did not start because it ran out of time.
        self._unstarted_tasks: deque[Task] = deque()
        # The tasks of crashed batches, and the futures of their retries.
        self._retry_queue: deque[Task] = deque()
        self._retry_futures: set[BatchFuture] = set()
        # By instance id, in the order of their latest results.
        self._split_instances: dict[str, SplitInstance] = {}
        self._serialisation_seconds = 0.0

    def __iter__(self) -> Iterator[list[InstanceResult]]:
        """Yield at least four times a second, even an empty list, so that the caller can save."""
        self._submit_batches()
        while self._batches_in_flight:
            done, _ = wait(self._batches_in_flight, timeout=0.25, return_when=FIRST_COMPLETED)
            yield [result for future in done for result in self._receive_results(future)]
            self._submit_batches()

    def _submit_batches(self) -> None:
        core_count, max_thread_count = self._executor.count_cores()
        while self._retry_queue:
            self._retry_futures.add(self._submit_batch([self._retry_queue.popleft()], 1))
        while len(self._batches_in_flight) < (1 if self._split_instances else 2) * core_count:
            if split := self._select_split_instance():
                share_count = 1 if self._unsent_count else core_count
                step_count = math.ceil(split.count_ready_tasks() / share_count)
                batch = [split.pop_task(min(step_count, _MAX_BATCH_SIZE))]
                remaining_count = self._task_count * split.step_count
            elif batch := self._pop_batch(core_count):
                is_small_study = self._task_count <= core_count
                remaining_count = (
                    self._task_count if is_small_study else self._unsent_count + len(batch)
                )
                if remaining_count < core_count:
                    batch = [task._replace(has_idle_cores=True) for task in batch]
            else:
                break
            # With fewer tasks left than cores, each task gets several threads.
            thread_count = min(max_thread_count, math.ceil(core_count / remaining_count))
            self._submit_batch(batch, thread_count)

    def _select_split_instance(self) -> SplitInstance | None:
        """Return the instance to continue: that with the fewest running tasks, then the latest."""
        candidates = (
            split
            for split in reversed(self._split_instances.values())
            if split.count_ready_tasks() and not (split.running_count and self._unsent_count)
        )
        return min(candidates, key=lambda split: split.running_count, default=None)

    def _pop_batch(self, core_count: int) -> list[Task]:
        size = max(1, min(self._batch_size, self._unsent_count // (2 * core_count)))
        requeued_count = min(size, len(self._unstarted_tasks))
        batch = [self._unstarted_tasks.popleft() for _ in range(requeued_count)]
        batch += itertools.islice(self._tasks, size - requeued_count)
        self._unsent_count -= len(batch)
        return batch

    def _submit_batch(self, batch: list[Task], thread_count: int) -> BatchFuture:
        timeout, max_interval = self._timeout, MAX_SAVE_SECONDS
        if timeout is not None:
            max_interval = min(max_interval, timeout / 4)
            timeout -= batch[0].start_seconds
        min_interval = max(BATCH_SECONDS, 20 * self._serialisation_seconds)
        settings = replace(self._settings, save_interval_range=(min_interval, max_interval))
        start = time.thread_time()
        try:
            payload = serialise_object((settings, batch, thread_count))
        except Exception as error:
            raise InputError(
                f"your function cannot be sent to other processes ({error}); "
                'use n_jobs=1 without a timeout, or name it as "file.py:function"'
            ) from None
        self._serialisation_seconds = time.thread_time() - start
        if timeout is not None and timeout <= 0:
            future: BatchFuture = Future()
            future.set_exception(TimeoutError())
        else:
            future = self._executor.submit_call(execute_batch, payload, timeout)
        self._batches_in_flight[future] = batch
        return future

    def _receive_results(self, future: BatchFuture) -> list[InstanceResult]:
        batch = self._batches_in_flight.pop(future)
        results = self._read_future(future, batch)
        for task, result in zip(batch, results, strict=False):
            if task.is_continuation or result.is_partial:
                split = self._split_instances.pop(result.instance_id, None) or SplitInstance(task)
                split.merge_result(task, result)
                if result.is_partial:
                    self._split_instances[result.instance_id] = split
        return results

    def _read_future(self, future: BatchFuture, batch: list[Task]) -> list[InstanceResult]:
        """Return the results of a prefix of ``batch``, and queue the other tasks again."""
        is_retry = future in self._retry_futures
        self._retry_futures.discard(future)
        error = CancelledError() if future.cancelled() else future.exception()
        if isinstance(error, TimeoutError) and self._timeout is not None:
            return [batch[0].make_failure(f"it exceeded the timeout of {self._timeout:g} s")]
        if isinstance(error, self._executor.crash_errors):
            if is_retry:
                return [batch[0].make_failure(CRASH_MESSAGE)]
            self._retry_queue += batch
            return []
        if error and not isinstance(error, InputError):
            raise ConnectionError(f"the workers are unreachable; run again to resume ({error!r})")
        results, seconds = future.result()
        self._unstarted_tasks += batch[len(results) :]
        self._unsent_count += len(batch) - len(results)
        if batch[0].is_continuation:
            return results
        target_size = int(len(results) * BATCH_SECONDS / 2 / max(seconds, 1e-6))
        self._batch_size = max(1, min(target_size, 4 * self._batch_size, self._max_batch_size))
        return results
