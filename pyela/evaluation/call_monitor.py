"""Passes the finished calls of a search to its log, its failure count and its progress bar."""

from collections.abc import Callable

from pyela.evaluation.failures import FailureMonitor
from pyela.evaluation.recorder import Recorder
lazy from pyela.evaluation.log_file import EvaluationLog


class CallMonitor:
    """Follows the rows of ``recorder`` after the first ``initial_row_count``, which are not calls.

    ``update_progress`` takes the numbers of calls and of failures. With ``raises_first_failure``,
    any failure is fatal.

    Attributes
    ----------
    failures : FailureMonitor
        The failures among the rows that are added from now on.
    """

    def __init__(
        self,
        recorder: Recorder,
        initial_row_count: int,
        log: EvaluationLog | None,
        update_progress: Callable[[int, int], None],
        raises_first_failure: bool,
    ) -> None:
        self._recorder, self._initial_row_count = recorder, initial_row_count
        self._log, self._update_progress = log, update_progress
        self.failures = FailureMonitor(recorder, raises_first_failure)

    @property
    def needs_each_row(self) -> bool:
        """Whether ``read_new_rows`` must follow the next call at once."""
        return self._log is not None or self.failures.needs_each_row

    def read_new_rows(self) -> None:
        """Log and count the rows that were appended since the last call."""
        call_count = self._recorder.store.appended_count - self._initial_row_count
        if self._log is not None and self._log.row_count < call_count:
            first_row = self._initial_row_count + self._log.row_count
            self._log.append_rows(self._recorder.export_evaluations(first_row))
        self.failures.read_new_rows()
        self._update_progress(call_count, self.failures.failure_count)
