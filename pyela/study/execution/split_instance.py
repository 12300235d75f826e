"""Tracks a black box's instance whose steps are computed by several tasks."""

import itertools
from collections import deque

from pyela.study.execution.tasks import Task
from pyela.study.storage.records import InstanceResult, Step


class SplitInstance:
    """The pending steps of ``task``, after it has returned a partial result.

    The steps go to any number of concurrent tasks. One last task then scores all runs together.
    After an error, no further task starts, and the last result to arrive reports the error.

    Attributes
    ----------
    running_count : int
        The number of tasks in flight, initially ``task`` itself.
    step_count : int
        The maximum number of steps that were pending at one time, and at least 1.
    elapsed_seconds : float
        The duration of the longest chain of finished tasks: the instance's wall-clock time, without
        the time that its tasks waited for a worker.
    """

    def __init__(self, task: Task) -> None:
        self.running_count, self.step_count, self.elapsed_seconds = 1, 1, 0.0
        self._task, self._fingerprint = task, task.fingerprint
        self._fronts = dict(task.stored_fronts)
        self._steps: deque[Step] = deque()
        self._error: str | None = None
        # A result with the instance's row and fingerprint, which are saved with its first step.
        self._description: InstanceResult | None = None

    def count_ready_tasks(self) -> int:
        """Return the maximum number of tasks that could start now."""
        return 0 if self._error else len(self._steps) or int(self.running_count == 0)

    def pop_task(self, max_step_count: int) -> Task:
        """Return a task for the next steps or, if all have finished, for scoring the runs."""
        steps = tuple(itertools.islice(self._steps, max_step_count))
        for _ in steps:
            self._steps.popleft()
        self.running_count += 1
        return Task(
            self._task.instance,
            is_new=False,
            sampling_labels=(),
            scored_run_counts=None if steps else self._task.scored_run_counts,
            stored_fronts={} if steps else self._fronts,
            fingerprint=self._fingerprint,
            steps=steps,
            start_seconds=self.elapsed_seconds,
            is_rescoring=self._task.is_rescoring,
        )

    def merge_result(self, task: Task, result: InstanceResult) -> None:
        """Record the ``result`` of ``task``, and modify it into the result that is to be saved."""
        self.running_count -= 1
        self.elapsed_seconds = max(self.elapsed_seconds, task.start_seconds + result.seconds)
        self._steps.extendleft(reversed(result.pending_steps or ()))
        self.step_count = max(self.step_count, len(self._steps))
        self._fingerprint = result.fingerprint or self._fingerprint
        # Each enumeration returns the exact front; the first one remains the reference.
        result.fronts = {key: new for key, new in result.fronts.items() if key not in self._fronts}
        self._fronts |= result.fronts
        if result.row and not result.has_finished_steps:
            self._description = InstanceResult(
                result.instance_id, row=result.row, fingerprint=result.fingerprint
            )
            result.row = result.fingerprint = None
        elif self._description and result.has_finished_steps:
            result.row, result.fingerprint = self._description.row, self._description.fingerprint
            self._description = None
        self._error = self._error or result.error
        if self._error and self.running_count:
            result.error, result.pending_steps = None, ()
        elif self._error:
            result.error, result.pending_steps = self._error, None
