"""The record of a function's calls, and its attachment to an exception."""

import warnings
from dataclasses import dataclass
lazy import traceback

import numpy as np
from numpy.typing import NDArray

from pyela import _core
from pyela._io.frozen_exceptions import unfreeze_exception
from pyela.evaluation.records import Evaluations
from pyela.problems import Problem
lazy from pyela._io.workers.errors import format_error
lazy from pyela.evaluation.tables import to_history_table

_MAX_MESSAGE_LENGTH = 500


@dataclass(frozen=True)
class Failure:
    """An exception that a call ended with, and its traceback as text."""

    error: BaseException
    traceback: str


class Recorder:
    """The engine's store of evaluations, with the cause of each failure.

    Attributes
    ----------
    store : pyela._core.CodeStore
        A row per call.
    first_failure : Failure or None
        The first exception that ``record_exception`` got.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.store = _core.CodeStore(problem.space.build_native_space(), len(problem.output_names))
        self.first_failure: Failure | None = None
        self._messages: dict[int, str] = {}

    def record_exception(
        self, error: BaseException, traceback_text: str = "", row_count: int = 1
    ) -> None:
        """Record ``error`` as the cause of the next ``row_count`` rows."""
        if self.first_failure is None:
            # `linecache` warns about the globals of a file that `runpy` has run.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                text = traceback_text or "".join(traceback.format_exception(error))
            self.first_failure = Failure(error, text.rstrip())
        message = format_error(error)[:_MAX_MESSAGE_LENGTH]
        first_row = self.store.row_count
        self._messages |= dict.fromkeys(range(first_row, first_row + row_count), message)

    def add_evaluations(
        self, evaluations: Evaluations, is_indexed: NDArray[np.bool_] | None = None
    ) -> None:
        """Append rows. ``is_indexed`` is whether lookups find each; by default as for new calls."""
        store, first_row = self.store, self.store.row_count
        default = store.indexes_new_rows
        flags = np.full(len(evaluations), default) if is_indexed is None else is_indexed
        starts = np.flatnonzero(np.diff(flags, prepend=~flags[:1])).tolist()
        for start, end in zip(starts, [*starts[1:], len(flags)], strict=False):
            store.indexes_new_rows = bool(flags[start])
            store.append_rows(*(array[start:end] for array in evaluations.get_arrays()))
        store.indexes_new_rows = default
        self._messages |= {first_row + row: text for row, text in evaluations.messages.items()}

    def export_evaluations(self, first_row: int = 0) -> Evaluations:
        """Return the stored rows from ``first_row`` on."""
        rows = np.arange(first_row, self.store.row_count)
        codes, outputs, violations, seconds = self.store.export_rows(rows)
        failed_rows = np.flatnonzero(np.isinf(violations))
        messages = zip(failed_rows.tolist(), self.describe_failures(rows[failed_rows]), strict=True)
        return Evaluations(codes, outputs, violations, seconds, dict(messages))

    def describe_failures(self, rows: NDArray[np.integer]) -> list[str]:
        """Return the cause of each of the failed ``rows``."""
        if len(rows) == 0:
            return []
        outputs, names = self.store.export_rows(rows)[1], self.problem.output_names
        columns = np.isfinite(outputs).argmin(axis=1)
        return [
            self._messages.get(row) or f"{names[column]} is {values[column]}"
            for row, column, values in zip(rows.tolist(), columns, outputs, strict=True)
        ]

    def attach_history(self, error: BaseException, advice: str) -> None:
        """Set ``error.history`` to the table of all rows, and add a note with ``advice``."""
        self.store.set_listener(None)
        vars(unfreeze_exception(error))["history"] = to_history_table(
            self.problem, self.export_evaluations()
        )
        stored_count, call_count = self.store.row_count, self.store.appended_count
        if stored_count > 0:
            subject = f"The {stored_count:,} finished evaluations"
            if stored_count < call_count:
                subject = f"The first {stored_count:,} of {call_count:,} evaluations"
            error.add_note(
                f"{subject} are in this exception's `history` (interactively, "
                f"`sys.last_exc.history`). {advice}"
            )
