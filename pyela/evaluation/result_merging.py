"""Merges told results into the rows of a log, so that telling them twice changes nothing."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyela.evaluation.pending_rows import flag_pending
from pyela.evaluation.records import Evaluations, to_key

# A spreadsheet saves a number with at least this many significant digits.
_MIN_SAVED_DIGITS = 6


@dataclass(frozen=True)
class MergedRows:
    """The old rows, some with a new result, followed by the appended ones.

    Attributes
    ----------
    rows : Evaluations
        All rows.
    is_recorded : ndarray of bool
        Whether each told row was recorded; the others were in the old rows already.
    repeat_count : int
        The number of recorded successes whose solution has another one.
    """

    rows: Evaluations
    is_recorded: NDArray[np.bool_]
    repeat_count: int


def concatenate_rows(first: Evaluations, second: Evaluations) -> Evaluations:
    """Return the rows of ``first``, followed by those of ``second``."""
    pairs = zip(first.get_arrays(), second.get_arrays(), strict=True)
    codes, outputs, violations, seconds = map(np.concatenate, pairs)
    messages = {len(first) + row: text for row, text in second.messages.items()}
    return Evaluations(codes, outputs, violations, seconds, {**first.messages, **messages})


def flag_members(codes: NDArray[np.integer], members: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return whether each row of ``codes`` is a row of ``members``."""
    keys = set(map(to_key, members))
    return np.array([to_key(row) in keys for row in codes], bool)


def merge_results(old: Evaluations, told: Evaluations, allows_duplicates: bool) -> MergedRows:
    """Put each row of ``told`` in place of its pending or incomplete row, or append it.

    Unless ``allows_duplicates``, a told row is skipped if an old row holds it. Each old row
    accounts for one told row only, so equal rows within ``told`` are all kept.
    """
    rows, is_pending = concatenate_rows(old, told), flag_pending(old)
    unmatched_results: dict[bytes, list[int]] = defaultdict(list)
    unmatched_pending: dict[bytes, list[int]] = defaultdict(list)
    for row in np.flatnonzero(flag_members(old.codes, told.codes)).tolist():
        groups = unmatched_pending if is_pending[row] else unmatched_results
        groups[to_key(old.codes[row])].append(row)
    is_success = np.isfinite(rows.violations)
    measured_keys = {key for key, group in unmatched_results.items() if is_success[group].any()}
    is_recorded, repeat_count = np.ones(len(told), bool), 0
    is_kept, messages = np.ones(len(rows), bool), dict(rows.messages)
    # Complete rows are matched first, since an incomplete one can match several old rows.
    for index in np.argsort(np.isnan(told.outputs).sum(axis=1), kind="stable").tolist():
        row, key = len(old) + index, to_key(told.codes[index])
        results = [] if allows_duplicates else unmatched_results[key]
        if (match := next((x for x in results if _is_contained(rows, row, x)), None)) is not None:
            results.remove(match)
            is_recorded[index] = is_kept[row] = False
            continue
        if is_success[row]:
            repeat_count += key in measured_keys
            measured_keys.add(key)
        if (target := next((x for x in results if _is_part(rows, x, row)), None)) is not None:
            results.remove(target)
        elif unmatched_pending[key]:
            target = unmatched_pending[key].pop(0)
        if target is not None:
            for array in rows.get_arrays():
                array[target] = array[row]
            messages.pop(target, None)
            if row in messages:
                messages[target] = messages[row]
            is_kept[row] = False
    merged = Evaluations(*rows.get_arrays(), messages).select_rows(is_kept)
    return MergedRows(merged, is_recorded, repeat_count)


def _is_contained(rows: Evaluations, row: int, other_row: int) -> bool:
    """Return whether ``row`` says nothing that ``other_row`` lacks."""
    if np.isinf(rows.violations[row]) == np.isinf(rows.violations[other_row]):
        return _has_equal_values(rows, row, other_row)
    return _is_part(rows, row, other_row)


def _is_part(rows: Evaluations, row: int, other_row: int) -> bool:
    """Return whether ``row`` has only some of the outputs, and ``other_row`` has those too."""
    is_missing = np.isnan(rows.outputs[row])
    return bool(is_missing.any() and not is_missing.all()) and _has_equal_values(
        rows, row, other_row
    )


def _has_equal_values(rows: Evaluations, row: int, other_row: int) -> bool:
    """Return whether ``other_row`` has each known output of ``row``, and no other duration."""
    pairs = list(zip(rows.outputs[row].tolist(), rows.outputs[other_row].tolist(), strict=True))
    if not np.isnan(rows.seconds[other_row]):
        pairs.append((float(rows.seconds[row]), float(rows.seconds[other_row])))
    return all(math.isnan(x) or _is_equal_after_saving(x, y) for x, y in pairs)


def _is_equal_after_saving(first: float, second: float) -> bool:
    """Return whether one number is the other, perhaps rounded by a spreadsheet."""
    return first == second or (
        math.isclose(first, second, rel_tol=10.0 ** (1 - _MIN_SAVED_DIGITS))
        and any(
            float(f"{first:.{digits}g}") == second or float(f"{second:.{digits}g}") == first
            for digits in range(_MIN_SAVED_DIGITS, 17)
        )
    )
