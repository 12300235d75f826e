"""The rows that a search starts with: those of ``initial``, and those of its log."""

import numpy as np

from pyela.evaluation.failures import find_retryable_failures
from pyela.evaluation.log_verification import has_same_code
from pyela.evaluation.recorder import Recorder
from pyela.evaluation.records import Evaluations
from pyela.evaluation.session import recompute_violations
from pyela.problems import BlackBox, Problem
from pyela.problems.function_adapters import CodeRows
lazy from pyela.evaluation.log_file import EvaluationLog
lazy from pyela.evaluation.signature import compute_function_signature
lazy from pyela.evaluation.tables import read_initial


def compute_log_signature(problem: Problem) -> str:
    """Return the function signature of the rows that a search of ``problem`` logs."""
    return compute_function_signature(problem.f) if isinstance(problem, BlackBox) else "0.0"


def read_initial_rows(problem: Problem, initial: object) -> tuple[Evaluations, CodeRows]:
    """Return what ``read_initial`` does, with the violations of the current constraints."""
    evaluations, unevaluated_codes = read_initial(problem, initial)
    return _update_violations(problem, evaluations), unevaluated_codes


def add_initial_rows(recorder: Recorder, rows: Evaluations, log: EvaluationLog | None) -> None:
    """Add ``rows`` to ``recorder``, except those whose solution has a result in ``log``."""
    if log is not None:
        logged_rows = Recorder(recorder.problem)
        logged_rows.add_evaluations(log.evaluations)
        rows = rows.select_rows(logged_rows.store.find_rows(rows.codes) < 0)
    recorder.add_evaluations(rows, ~find_retryable_failures(rows.violations))


def add_logged_rows(recorder: Recorder, log: EvaluationLog) -> Evaluations:
    """Add the results of ``log`` to ``recorder``, and return them with the current violations."""
    rows = _update_violations(recorder.problem, log.evaluations)
    # A solution that failed before the code was edited may be tried again.
    is_current = np.isfinite(rows.violations) | np.array(
        [has_same_code(log.function_signature, each) for each in log.function_signatures]
    )
    is_current &= ~find_retryable_failures(rows.violations)
    recorder.add_evaluations(rows, is_current)
    return rows


def _update_violations(problem: Problem, rows: Evaluations) -> Evaluations:
    return recompute_violations(problem, rows) if isinstance(problem, BlackBox) else rows
