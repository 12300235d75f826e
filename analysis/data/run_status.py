"""Parsing of run statuses: status columns, and failure markers in result cells."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyela._io.number_parsing import MISSING_TOKENS, is_numeric_text
from pyela.analysis.data.column_validation import format_location

type Statuses = NDArray[np.int8]
# A regular expression for each status code.
type Patterns = Mapping[int, str]

# ASlib's values of ``runstatus``. A status code is an index into this tuple.
STATUSES = ("ok", "timeout", "memout", "not_applicable", "crash", "other")
OK, TIMEOUT, MEMOUT, NOT_APPLICABLE, CRASH, OTHER = range(len(STATUSES))
# Codes of a missing cell and of an unrecognised one; only used while parsing.
_BLANK, _UNKNOWN = -1, -2

# All patterns match text in lower case without separators. These match cell values.
_FAILURE_PATTERNS = frozendict(
    {
        TIMEOUT: "timed?out|to|tle|timelimit(exceeded|reached)?|cutoff|>[0-9]+s?",
        MEMOUT: "mem(ory)?out|mo|mle|oom|outofmemory|mem(ory)?limit(exceeded|reached)?",
        NOT_APPLICABLE: "notapplicable|unsupported",
        CRASH: "crash(ed)?|err|(runtime)?error|exception|segfault|sig(segv|kill|abrt|term)",
        OTHER: "other|(node)?fail(ed|ure)?|abort(ed)?|killed|cancell?ed|interrupted|preempted"
        "|pruned|dnf|unsolved|unknown|wrong|invalid|incomplete|unfinished|running|pending|waiting"
        "|skipped",
    }
)
_SUCCESS = (
    "ok(ay)?|success(ful)?|succeeded|solved|done|completed?|finished|pass(ed)?|converged|normal"
    "|valid|optimal|optimum(found)?|feasible|(un)?sat(isfiable)?"
)
_TRUE, _FALSE = "true|t|yes|y", "false|f|no|n"
_STATUS_PATTERNS = frozendict({OK: _SUCCESS, **_FAILURE_PATTERNS})
# These match column names.
_STATUS_COLUMN = "(run|job|solver?|exit|termination)?(status|state)|outcome|termination(reason)?"
_EXIT_CODE_COLUMN = "(exit|return|error)code|exitstatus|retcode"
_SUCCESS_COLUMN = "(is)?(ok|success(ful)?|succeeded|finished|completed?|valid)"
_FAILURE_COLUMN = "(is|has)?(fail(ed|ure)?|crash(ed)?|timed?out|memout|oom|killed|censored)"
_MESSAGE_COLUMN = "(error|exception)(message|msg)?|traceback"
_TIME_INDICATOR = "time|second|duration|cpu|par[0-9]"


def _normalise_text(text: object) -> str:
    return re.sub(r"[\s_./()-]+", "", str(text).lower())


def _match_status(text: object, patterns: Patterns) -> int:
    if str(text).strip().lower() in MISSING_TOKENS:
        return _BLANK
    token = _normalise_text(f"{text:g}" if isinstance(text, float) else text)
    return next((code for code, each in patterns.items() if re.fullmatch(each, token)), _UNKNOWN)


def _match_column(column: pd.Series, patterns: Patterns) -> Statuses:
    codes, values = pd.factorize(column)
    # The code of a missing value is -1, which selects the last element.
    statuses = np.array([*(_match_status(value, patterns) for value in values), _BLANK], np.int8)
    return statuses[codes]


def is_failure_marker(text: str) -> bool:
    """Return whether a result cell holds a failure marker, such as "timeout" or ">3600"."""
    return _match_status(text, _FAILURE_PATTERNS) > OK


def split_markers(column: pd.Series) -> tuple[pd.Series, Statuses]:
    """Return a result column with NaN for its failure markers, and each row's status code."""
    if column.dtype.kind in "biuf":
        return column, np.zeros(len(column), np.int8)
    statuses = np.maximum(_match_column(column, _FAILURE_PATTERNS), OK)
    return column.mask(statuses > OK), statuses


def is_status_name(name: object) -> bool:
    """Return whether a column with this name holds statuses whatever its values are."""
    return bool(re.fullmatch(f"{_STATUS_COLUMN}|{_EXIT_CODE_COLUMN}", _normalise_text(name)))


def _has_numbers(column: pd.Series) -> bool:
    if column.dtype.kind in "iuf":
        return bool(column.notna().any())
    return bool(is_numeric_text(pd.Series(column.dropna().unique()).astype(str)).any())


def _get_patterns(name: str, column: pd.Series, indicator: str | None) -> Patterns | None:
    """Return the pattern of each status code in ``column``, or None if it holds no statuses."""
    name = _normalise_text(name)
    if re.fullmatch(_EXIT_CODE_COLUMN, name):
        # SAT solvers exit with 10 or 20 on success, so those two are ambiguous.
        return _STATUS_PATTERNS | {
            OK: f"0|{_SUCCESS}",
            CRASH: f"(?![12]0$)[0-9]+|{_FAILURE_PATTERNS[CRASH]}",
        }
    if re.fullmatch(_STATUS_COLUMN, name):
        # A numeric status follows no single convention, unless it is the same for all runs.
        is_constant = column.nunique() == 1
        success = f"{_SUCCESS}|true" + "|[0-9]+" * is_constant
        return _STATUS_PATTERNS | {OK: success, OTHER: f"{_FAILURE_PATTERNS[OTHER]}|false"}
    if name == "result":
        return None if _has_numbers(column) else _STATUS_PATTERNS
    # An unsolved run has a valid solution quality, but no valid time.
    is_timed = indicator is None or re.search(_TIME_INDICATOR, indicator.lower())
    if re.fullmatch(_SUCCESS_COLUMN, name) or (name in ("solved", "issolved") and is_timed):
        flags = {OK: f"{_TRUE}|1", OTHER: f"{_FALSE}|0"}
    elif re.fullmatch(_FAILURE_COLUMN, name):
        if name == "timeout" and column.dtype.kind in "iuf" and (column == 1).all():
            return None  # a time limit of 1
        flags = {OK: f"{_FALSE}|0", TIMEOUT if "time" in name else OTHER: f"{_TRUE}|1"}
    elif re.fullmatch(_MESSAGE_COLUMN, name) and not _has_numbers(column):
        return {OK: f"{_FALSE}|{_SUCCESS}", CRASH: ".*"}
    else:
        return None
    is_number = column.dtype.kind in "iuf"
    return None if is_number and not column.dropna().isin([0, 1]).all() else flags


def find_status_columns(runs: pd.DataFrame, indicator: str | None) -> list[str]:
    """Return the names of the columns that say whether a run succeeded."""
    names = [name for name in runs.columns if name != indicator]
    return [name for name in names if _get_patterns(name, runs[name], indicator) is not None]


def read_statuses(runs: pd.DataFrame, indicator: str) -> Statuses:
    """Return each row's status code, from the status columns and the markers in ``indicator``.

    Raises
    ------
    ValueError
        If a status is unknown, or is blank where it decides whether a result is valid.
    """
    values, statuses = split_markers(runs[indicator])
    for name in find_status_columns(runs, indicator):
        codes = _match_column(runs[name], _get_patterns(name, runs[name], indicator) or {})
        is_invalid = codes == _UNKNOWN
        is_curve = "checkpoint" in runs or "evaluations" in runs
        if is_status_name(name) and (codes == OK).any() and not is_curve:
            is_invalid |= (codes == _BLANK) & values.notna().to_numpy()
        if is_invalid.any():
            row = is_invalid.argmax()
            value = "blank" if codes[row] == _BLANK else repr(str(runs[name].iloc[row]))
            raise ValueError(
                f"{format_location(runs, row)}: the run status in column {name!r} is {value}; "
                "write 'ok' or a failure such as 'timeout' or 'crash', or rename the column to "
                "ignore it"
            )
        statuses = np.where(statuses == OK, np.maximum(codes, OK), statuses)
    return statuses


def find_algorithm_status(wide: pd.DataFrame, algorithm: str) -> str | None:
    """Return a wide table's status column for ``algorithm``, such as "greedy_status"."""
    stem = re.escape(_normalise_text(algorithm))
    pattern = f"{stem}(run)?status|(run)?status{stem}"
    return next(
        (name for name in wide.columns if re.fullmatch(pattern, _normalise_text(name))), None
    )
