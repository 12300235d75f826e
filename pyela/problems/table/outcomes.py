"""The objectives and the status of each row of a table."""

import numpy as np
from numpy.typing import NDArray

from pyela._io.log_statuses import PENDING_STATUS, resolve_status
from pyela._validation.arrays import Floats
from pyela.problems.table.layout import Layout, Status, read_statuses
from pyela.problems.table.objective_parsing import read_objective
from pyela.problems.table.reader import TableReader


def read_outcomes(reader: TableReader, layout: Layout) -> tuple[Floats, NDArray[np.int8]]:
    """Return each row's objectives and ``Status``. A feasible row's objectives are finite."""
    objectives = np.column_stack([read_objective(reader, name) for name in layout.objectives])
    is_measured = np.logical_and.reduce([np.isfinite(values) for values in objectives.T])
    statuses = read_statuses(reader, layout, is_measured)
    if layout.kind == "log":
        _resolve_typed_rows(reader, layout, statuses)
    statuses[~is_measured & (statuses == Status.FEASIBLE)] = Status.FAILED
    return objectives, statuses


def _resolve_typed_rows(reader: TableReader, layout: Layout, statuses: NDArray[np.int8]) -> None:
    """Update ``statuses`` where a log's status is empty or pending, so that the outputs decide."""
    frame = reader.frame[[layout.status_column, *layout.objectives]]
    rows = np.flatnonzero((statuses == Status.PENDING) | frame.iloc[:, 0].isna().to_numpy())
    cells = frame.iloc[rows].astype(str).fillna("").to_numpy().tolist()
    status_by_word = {"": Status.FEASIBLE, "failed": Status.FAILED, PENDING_STATUS: Status.PENDING}
    for row, (status, *outputs) in zip(rows, cells, strict=True):
        statuses[row] = status_by_word.get(resolve_status(status, outputs), statuses[row])
