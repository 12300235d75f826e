"""What a finished search session has found: its fronts, and the notes on its evaluations."""

import math
from collections.abc import Sequence

import numpy as np
lazy import pandas as pd

from pyela import _core
from pyela._validation.arrays import Floats
from pyela.evaluation.failures import append_first_traceback, summarise_failures
from pyela.evaluation.recorder import Recorder
from pyela.evaluation.search_session import SearchSession
from pyela.problems import Solutions, build_solutions
lazy from pyela.evaluation.noise import Measurements
lazy from pyela.evaluation.tables import to_history_table

ENUMERATION_NOTE = "the budget covers every solution, so the front is exact"
_NOISE_NOTE = "the function is noisy, so the objectives are the means of `counts` calls"


class SessionSummary:
    """The fronts of ``session`` at ``checkpoints``, which count calls of the function.

    Attributes
    ----------
    front : Solutions
        The final front. If repeated calls differ, it is that of each solution's mean.
    front_arrays : tuple of ndarray
        The points of all fronts, and the first and last checkpoint index of each.
    checkpoints : tuple of int
        The checkpoints. The last is raised to ``call_count`` if a log holds more calls.
    notes : tuple of str
        What the user should know about the evaluations.
    warning : str or None
        The text of the one warning, if evaluations failed or none is feasible.
    """

    def __init__(self, session: SearchSession, checkpoints: list[int], is_enumerated: bool) -> None:
        self._recorder, self._initial_row_count = session.recorder, session.initial_row_count
        # The store from which fronts are computed has a row per call, or per mean.
        self._store, self._measurements = session.recorder.store, None
        if session.is_noisy or session.has_differing_repeats:
            self._measurements = Measurements(session.export_evaluations())
            self._store = self._store_means(self._measurements)
        self.call_count = session.call_count
        self.checkpoints = (*checkpoints[:-1], max(checkpoints[-1], self.call_count))
        self.front = self._compute_fronts(session)
        warning_parts = [summarise_failures(session.recorder, session.initial_row_count)]
        if session.recorder.store.row_count == 0 and math.isinf(self.front.least_violation):
            warning_parts.append("no solution was evaluated")
        elif len(self.front) == 0:
            warning_parts.append(
                f"no feasible solution was found; the least violation is "
                f"{self.front.least_violation:.6g}"
            )
        notes = [*session.problem.notes, *warning_parts]
        if self._measurements is not None:
            notes.append(_NOISE_NOTE)
        notes.append(_describe_end(session, is_enumerated))
        if skipped_count := len(session.initial_solutions) - len(
            session.proposer.select_allowed(session.initial_solutions)
        ):
            notes.append(f"{skipped_count:,} of the initial solutions violate the constraints")
        self.notes = tuple(filter(None, notes))
        warning = "; ".join(filter(None, warning_parts))
        self.warning = append_first_traceback(warning, session.recorder) if warning else None
        # The traceback's frames would keep the function's local variables alive.
        session.recorder.first_failure = None

    def build_history_table(self) -> pd.DataFrame:
        """Return the table with a row per evaluation."""
        return to_history_table(self._recorder.problem, self._recorder.export_evaluations())

    def sample_fronts(self, max_count: int) -> dict[int, Floats]:
        """Return the fronts after up to ``max_count`` evenly spaced numbers of calls."""
        call_counts = np.unique(np.linspace(1, self.call_count, max_count).round().astype(int))
        history = self._build_history(call_counts.tolist())[0]
        points, first, last = history.to_arrays(self._recorder.problem.get_native_problem(1))[2:]
        return {
            int(count): points[(first <= index) & (index <= last)]
            for index, count in enumerate(call_counts)
        }

    def _build_history(self, call_counts: Sequence[int]) -> tuple[_core.History, list[int]]:
        """Return the fronts after ``call_counts`` calls, and the last one's rows in ``_store``."""
        row_counts = self._initial_row_count + np.array(call_counts)
        if self._measurements is not None:
            row_counts = np.searchsorted(self._measurements.first_rows, row_counts)
        native_problem = self._recorder.problem.get_native_problem(1)
        return _core.build_history(native_problem, self._store, row_counts.tolist())

    def _store_means(self, measurements: Measurements) -> _core.CodeStore:
        store = Recorder(self._recorder.problem).store
        violations = measurements.compute_violations(self._recorder.problem)
        store.append_rows(measurements.codes, measurements.means, violations, 0 * violations)
        return store

    def _compute_fronts(self, session: SearchSession) -> Solutions:
        problem, store = session.problem, self._store
        counts = None if self._measurements is None else self._measurements.counts
        history, rows = self._build_history(self.checkpoints)
        arrays = history.to_arrays(problem.get_native_problem(1))
        codes, objectives, self.front_arrays = arrays[0], arrays[1], arrays[2:]
        further_outputs = store.export_rows(rows)[1].T[problem.m :]
        return build_solutions(
            problem,
            codes,
            objectives,
            least_violation=min(history.least_violation, session.least_unrecorded_violation),
            counts=None if counts is None else counts[rows],
            outputs=dict(zip(problem.output_names[problem.m :], further_outputs, strict=True))
            or None,
        )


def _describe_end(session: SearchSession, is_enumerated: bool) -> str | None:
    """Return why the search made fewer calls than its budget allows, if it did."""
    options = session.options
    if is_enumerated and not session.is_past_deadline:
        is_exact = (
            not session.is_noisy and not np.isinf(session.recorder.store.export_violations(0)).any()
        )
        return ENUMERATION_NOTE if is_exact else "every solution was evaluated"
    if session.call_count >= options.budget:
        return None
    if session.is_past_deadline:
        return f"stopped after max_seconds={options.max_seconds:g}"
    if session.call_count >= session.max_call_count:
        return f"stopped at {session.call_count:,} evaluations, which fill the limit of 4 GiB"
    return "stopped early, since the search found no further solution to evaluate"
