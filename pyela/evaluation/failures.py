"""When failed evaluations end a search, and the warning that summarises them."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from pyela._core import InputError
from pyela._io.control_characters import replace_control_characters
from pyela._validation.arrays import Floats
from pyela.evaluation.recorder import Recorder
from pyela.problems.function_adapters import format_solution
lazy from pyela._io.workers.errors import add_worker_traceback

# If this many calls fail before any succeeds, the search raises the first failure.
MAX_INITIAL_FAILURES = 10
_MAX_LISTED_CAUSES = 3


class EvaluationWarning(UserWarning):
    """Evaluations of ``solve`` or ``recommend`` failed, or ``solve`` found nothing feasible."""


class FailureMonitor:
    """Counts the failures among the rows that ``recorder`` gets from now on.

    With ``raises_first``, any failure is fatal. Otherwise the first ten calls must not all fail,
    unless earlier rows show that the function fails on some solutions and works on others.
    """

    def __init__(self, recorder: Recorder, raises_first: bool) -> None:
        self._recorder, self._raises_first = recorder, raises_first
        self._first_row = self._next_row = recorder.store.row_count
        self.failure_count = 0
        has_failed = np.isinf(recorder.store.export_violations(0))
        self._had_success = not has_failed.all()
        self._is_known_to_work = self._had_success and bool(has_failed.any())

    @property
    def needs_each_row(self) -> bool:
        """Whether the next call may be fatal, so that ``read_new_rows`` must follow it at once."""
        return self._raises_first or not self._is_known_to_work

    @property
    def is_fatal(self) -> bool:
        """Whether the failures so far must end the search."""
        if self._raises_first:
            return self.failure_count > 0
        return not self._is_known_to_work and self.failure_count >= MAX_INITIAL_FAILURES

    @property
    def has_success(self) -> bool:
        """Whether any row, earlier or new, has not failed."""
        return self._had_success or self._is_known_to_work

    def read_new_rows(self) -> None:
        """Count the rows that were appended since the last call."""
        violations: Floats = self._recorder.store.export_violations(self._next_row)
        new_failure_count = int(np.count_nonzero(violations == np.inf))
        self._next_row += len(violations)
        self.failure_count += new_failure_count
        self._is_known_to_work |= new_failure_count < len(violations)

    def build_error(self) -> BaseException:
        """Return the function's first exception, or an error that shows its first invalid value."""
        if (failure := self._recorder.first_failure) is not None:
            error = failure.error
            if error.__traceback__ is None:
                add_worker_traceback(error, failure.traceback)
        else:
            evaluations = self._recorder.export_evaluations(self._first_row)
            row, message = next(iter(evaluations.messages.items()))
            solution = format_solution(self._recorder.problem.space, evaluations.codes[row])
            error = InputError(f"{message} for the solution {solution}")
        if not self._raises_first:
            error.add_note(f"The first {self.failure_count} calls of the function all failed.")
        return error


def find_retryable_failures(violations: Floats) -> NDArray[np.bool_]:
    """Return which earlier rows failed because of a fault in the function, not their solution.

    These are the rows before the first success, if there is none or if they were fatal.
    """
    is_leading: NDArray[np.bool_] = np.logical_and.accumulate(np.isinf(violations))
    return is_leading & (is_leading.all() or is_leading.sum() >= MAX_INITIAL_FAILURES)


def summarise_failures(recorder: Recorder, first_row: int) -> str | None:
    """Return a line that counts the failures from ``first_row`` on by cause; None without any."""
    violations = recorder.store.export_violations(first_row)
    failed_rows = first_row + np.flatnonzero(np.isinf(violations))
    if len(failed_rows) == 0:
        return None
    messages = recorder.describe_failures(failed_rows)
    # An exception's type is its cause, since its message may show the solution.
    causes = Counter(re.split("[:\n]", message)[0] for message in messages)
    listed = [f"{count:,} × {cause}" for cause, count in causes.most_common(_MAX_LISTED_CAUSES)]
    if len(causes) > _MAX_LISTED_CAUSES:
        listed.append("others")
    return replace_control_characters(
        f"{len(failed_rows):,} of {len(violations):,} evaluations failed ({', '.join(listed)})"
    )


def append_first_traceback(summary: str, recorder: Recorder) -> str:
    """Return ``summary``, followed by the traceback of the function's first exception, if any."""
    failure = recorder.first_failure
    return f"{summary}. The first exception:\n{failure.traceback}" if failure else summary
