"""The statuses of a log's rows, and the status of a row whose cells a user has filled in."""

from collections.abc import Iterable

STATUSES = ("ok", "infeasible", "failed")
PENDING_STATUS = "pending"
LOG_STATUSES = (*STATUSES, PENDING_STATUS)
FAILURE_WORDS = ("failed", "fail", "failure", "error")
# The cells of an output, in lower case, that mark a failure, and those that are not filled in.
_FAILURE_MARKERS = frozenset([*FAILURE_WORDS, "nan", "na", "n/a", "#n/a", "null", "none"])
_PLACEHOLDERS = frozenset(["", "?", "-"])


def is_failure_marker(cell: str) -> bool:
    """Return whether an output's ``cell`` says that the evaluation failed."""
    return cell.strip().lower() in _FAILURE_MARKERS


def resolve_status(status_cell: str, output_cells: Iterable[str]) -> str:
    """Return a row's status in lower case; "" if it has all outputs, which then decide."""
    status = status_cell.strip().lower()
    if status not in ("", PENDING_STATUS):
        return "failed" if status in FAILURE_WORDS else status
    cells = list(output_cells)
    if any(map(is_failure_marker, cells)):
        return "failed"
    is_empty = [cell.strip() in _PLACEHOLDERS for cell in cells]
    if not any(is_empty):
        return ""
    return PENDING_STATUS if status or all(is_empty) else "failed"
