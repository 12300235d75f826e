"""The roles of a table's columns, from the arguments and from the header's conventions."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pyela._io.log_lines import find_objectives
from pyela.problems.table.log_columns import find_log_columns, match_names
from pyela.problems.table.reader import Columns, TableReader


class Status(IntEnum):
    """The outcome of a row. A solution with several rows has the lowest of their statuses."""

    FEASIBLE = 0
    INFEASIBLE = 1
    FAILED = 2
    PENDING = 3


STATUS_BY_WORD = frozendict(
    dict.fromkeys(["ok", "success", "complete", "completed"], Status.FEASIBLE)
    | dict.fromkeys(["fail", "failed", "failure", "error", "timeout", "crashed"], Status.FAILED)
    | dict.fromkeys(["pending", "running", "waiting"], Status.PENDING)
    | {"pruned": Status.FAILED, "infeasible": Status.INFEASIBLE}
)


@dataclass(frozen=True)
class Layout:
    """The roles of a table's columns.

    Attributes
    ----------
    kind : {"plain", "log", "optuna"}
        The program that wrote the table, where the header shows it.
    objectives : tuple
        The objective columns, in the table's order.
    maximise : tuple of bool
        The direction of each objective.
    candidates : tuple
        The columns that may be variables.
    status_column : hashable or None
        The column that says whether a row's evaluation has succeeded.
    """

    kind: Literal["plain", "log", "optuna"]
    objectives: tuple[Hashable, ...]
    maximise: tuple[bool, ...]
    candidates: tuple[Hashable, ...]
    status_column: Hashable | None


def resolve_layout(
    reader: TableReader, maximise: Columns, minimise: Columns, variables: Columns | None
) -> Layout:
    """Return the layout for the arguments of ``Table``."""
    columns = list(reader.frame)
    maximised, minimised = reader.resolve_columns(maximise), reader.resolve_columns(minimise)
    named_variables = [] if variables is None else reader.resolve_columns(variables)
    named = Counter([*maximised, *minimised, *named_variables])
    for name, count in named.items():
        if count > 1:
            raise reader.make_error(f"column {name!r} is named twice")
    unnamed = [name for name in columns if name not in named]
    signed = [name for name in unnamed if _has_direction(name)]
    parameters = match_names(columns, "params_.+")
    is_optuna = bool(parameters and match_names(columns, "number|state"))

    log_columns = find_log_columns(columns)
    if not maximised and not minimised:
        directions = _read_logged_directions(reader, log_columns)
        maximised = [name for name in directions if directions[name]]
        minimised = [name for name in directions if not directions[name]]
    if not maximised and not minimised:
        maximised = [name for name in signed if str(name).rstrip().endswith("+")]
        minimised = [name for name in signed if name not in maximised]
        if not signed and is_optuna and (values := match_names(unnamed, "values?(_.+)?")):
            raise reader.make_error(
                "Optuna's export does not record the study's directions; name each of its value "
                f"columns, {', '.join(map(repr, values))}, in minimise or maximise (in a command, "
                "--minimise or --maximise)"
            )
    objectives = [name for name in columns if name in maximised + minimised]
    if not objectives:
        raise reader.make_error(
            "name the objective columns in maximise or minimise (in a command, --maximise or "
            "--minimise), or end their names in + or -"
        )

    kind: Literal["plain", "log", "optuna"] = "plain"
    candidates = [name for name in columns if name not in objectives]
    status_column: Hashable | None
    if log_columns:
        kind, status_column = "log", log_columns[0]
        candidates = [name for name in candidates if name not in log_columns]
        # A log has its variables before its outputs.
        leading_columns = columns[: columns.index(objectives[0])]
        candidates = [name for name in candidates if name in leading_columns] or candidates
    elif is_optuna:
        kind, status_column = "optuna", next(iter(match_names(columns, "state")), None)
        candidates = [name for name in candidates if name in parameters]
    else:
        status_column = _find_status_column(reader, unnamed)
        ignored = [status_column, *(signed if any(map(_has_direction, objectives)) else [])]
        candidates = [name for name in candidates if name not in ignored]
    return Layout(
        kind,
        tuple(objectives),
        tuple(name in maximised for name in objectives),
        tuple(candidates if variables is None else named_variables),
        status_column,
    )


def read_statuses(
    reader: TableReader, layout: Layout, is_measured: NDArray[np.bool_]
) -> NDArray[np.int8]:
    """Return the ``Status`` that the status column gives each row. An empty cell is feasible.

    In a plain table, a row that lacks an objective (not ``is_measured``) may have any word.
    """
    if layout.status_column is None:
        return np.zeros(len(reader.frame), np.int8)
    codes, values = reader.encode_column(layout.status_column)
    words, is_plain = list(map(_to_word, values)), layout.kind == "plain"
    is_unknown = np.array([word not in STATUS_BY_WORD for word in words])[codes]
    for row in np.flatnonzero(is_unknown & (is_measured | (not is_plain)))[:1].tolist():
        raise reader.make_error(
            f"column {layout.status_column!r} needs a status such as ok or failed, found "
            f"{values[codes[row]]!r}" + "; if it is a variable, name it as one" * is_plain,
            row,
        )
    statuses = np.array([STATUS_BY_WORD.get(word, Status.FAILED) for word in words], np.int8)
    return np.asarray(statuses[codes], np.int8)


def _to_word(status: object) -> str:
    return "ok" if status is None else str(status).strip().lower()


def _read_logged_directions(
    reader: TableReader, log_columns: list[Hashable]
) -> dict[Hashable, bool]:
    """Return whether a log's last signature maximises each objective; nothing for another table."""
    # The fourth column is the signature, which a history lacks.
    signatures = reader.frame[log_columns[3]].dropna().unique() if len(log_columns) > 3 else []
    found = (find_objectives(str(each), reader.frame.columns) for each in signatures[::-1])
    return next(filter(None, found), {})


def _has_direction(name: Hashable) -> bool:
    return isinstance(name, str) and re.search(r"[^-+][-+]\s*$", name) is not None


def _find_status_column(reader: TableReader, columns: list[Hashable]) -> Hashable | None:
    """Return the column named status or state that has a success such as "ok", if there is one."""
    for name in match_names(columns, "status|state"):
        values = reader.encode_column(name).values
        statuses = [STATUS_BY_WORD.get(_to_word(x)) for x in values if x is not None]
        # An empty cell is a success only among known statuses.
        if Status.FEASIBLE in statuses or (values[-1] is None and None not in statuses):
            return name
    return None
