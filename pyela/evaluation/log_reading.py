"""The rows of an evaluation log, checked against the problem that is to use them."""

import io
import os
import re
from pathlib import Path

from pyela._core import InputError
from pyela._io.csv_files import MAX_FILE_BYTES
from pyela._io.log_lines import SIGNATURE_PATTERN, TOLD_SIGNATURE
from pyela._io.log_statuses import LOG_STATUSES
from pyela.evaluation.log_format import FORMAT_VERSION, ParsedLog, hash_problem, parse_log
from pyela.evaluation.pending_rows import convert_rows
from pyela.evaluation.records import Evaluations
from pyela.evaluation.table_columns import CellTable, get_call_columns
from pyela.problems.base import Problem


def read_rows(
    problem: Problem, file: io.FileIO, path: Path, is_told: bool
) -> tuple[ParsedLog, list[str], Evaluations]:
    """Return a log's cells, function signatures and rows. ``is_told`` is false for ``solve``."""
    if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} exceeds the limit of 4 GiB for resuming from a log")
    try:
        log = parse_log(problem, file.readall(), str(path), expects_typed_rows=is_told)
        signatures = _parse_signatures(problem, log.all_rows)
        _check_statuses(get_call_columns(problem).status, log.all_rows)
        return log, signatures, convert_rows(problem, log.all_rows)
    except InputError as error:
        advice = (
            "Correct it, or start another log; a table with this problem's variables and "
            "objectives can be told as results"
            if is_told
            else "Pass another path as `log=`; a table with this problem's variables and "
            "objectives can be passed as `initial=`"
        )
        raise InputError(f"{error}. The file is unchanged. {advice}") from None


def _check_statuses(name: str, table: CellTable) -> None:
    cells: list[str] = table.columns[name]
    for cell in dict.fromkeys(cells):
        if cell and cell not in LOG_STATUSES:
            raise table.build_error(cells.index(cell), name, f"expected one of {LOG_STATUSES}")


def _parse_signatures(problem: Problem, table: CellTable) -> list[str]:
    """Return each row's function signature; raise for another format version or problem."""
    name, problem_hash = get_call_columns(problem).signature, hash_problem(problem)
    cells: list[str] = table.columns[name]
    function_signatures = {}
    for cell in dict.fromkeys(cells):
        if not cell.strip():  # A user has typed the row.
            function_signatures[cell] = TOLD_SIGNATURE
            continue
        match = re.fullmatch(SIGNATURE_PATTERN, cell.strip())
        if match and (match["version"], match["problem"]) == (str(FORMAT_VERSION), problem_hash):
            function_signatures[cell] = match["function"]
            continue
        row, version = cells.index(cell), re.match(r"\s*v([0-9]+)\(", cell)
        if version and version[1] != str(FORMAT_VERSION):
            raise InputError(
                f"{table.describe_row(row)}: the log has format version {version[1]}, and this "
                f"pyela reads version {FORMAT_VERSION}; upgrade pyela"
            )
        if match is None:
            raise table.build_error(row, name, "expected the signature that pyela wrote")
        raise InputError(
            f"{table.describe_row(row)}: the row belongs to another problem, which differs in its "
            "variables' values, the order of its variables or outputs, or its directions"
        )
    return [function_signatures[cell] for cell in cells]
