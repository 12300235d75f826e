"""Conversion of a row per evaluation to a `Sample`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyela._validation.arrays import Floats
from pyela.evaluation.noise import Measurements
from pyela.evaluation.records import Evaluations
from pyela.landscape.sample.design_matrices import Indices
from pyela.landscape.sample.rows import RejectedValue, Sample, hash_solutions
from pyela.problems.table.layout import Status
from pyela.spaces import BitStrings, Codes, Integers, Permutations, Space, Subsets
from pyela.spaces.variables import has_order


class History(NamedTuple):
    """A row per finished evaluation: the variables, the objectives and the ``Status``."""

    variables: pd.DataFrame
    objectives: Floats
    statuses: NDArray[np.integer]


class _EncodedVariables(NamedTuple):
    space: Space
    values: Sequence[Sequence[Any]]
    codes: Codes


def convert_history(
    history: History,
    objective_names: tuple[str, ...],
    maximise: tuple[bool, ...],
    item_space: Permutations | Subsets | None = None,
) -> Sample:
    """Return ``history`` as a log's sample. Without an ``item_space``, its rows are vectors."""
    space, values, codes = encoded = _encode_variables(history.variables, item_space)
    # Hashes stand for the solutions, whose comparison is slow with many variables.
    hashes = hash_solutions(codes)
    violations = np.where(history.statuses == Status.FEASIBLE, 0, np.inf)
    evaluations = Evaluations(hashes[:, None], history.objectives, violations, violations, {})
    measurements = Measurements(evaluations)
    rejected_rows = _list_rejected_rows(hashes, history.statuses)
    failed_count = int(np.count_nonzero(history.statuses[rejected_rows] == Status.FAILED))
    return Sample(
        kind="log",
        space=space,
        space_size=space.size if item_space else math.prod(map(len, values)),
        values=values,
        variable_names=tuple(map(str, history.variables.columns)),
        objective_names=objective_names,
        maximise=maximise,
        codes=codes[measurements.first_rows],
        objectives=measurements.means,
        failed_count=failed_count,
        infeasible_count=len(rejected_rows) - failed_count,
        rejected_values=_count_rejected_values(history, encoded, rejected_rows),
        evaluation_numbers=measurements.first_rows + 1,
        evaluation_count=len(codes),
    )


def find_rejected_values(history: History, item_space: Subsets | None) -> list[RejectedValue]:
    """Return the values that occur only in solutions without a feasible row."""
    encoded = _encode_variables(history.variables, item_space)
    rejected_rows = _list_rejected_rows(hash_solutions(encoded.codes), history.statuses)
    return _count_rejected_values(history, encoded, rejected_rows)


def _list_rejected_rows(hashes: NDArray[np.uint64], statuses: NDArray[np.integer]) -> Indices:
    """Return the row with the best status of each solution that has no feasible row."""
    order = np.argsort(statuses, kind="stable")
    rows = order[np.unique(hashes[order], return_index=True)[1]]
    is_infeasible = statuses[rows] != Status.FEASIBLE
    selected = rows[is_infeasible]
    return np.asarray(selected)


def _count_rejected_values(
    history: History, encoded: _EncodedVariables, rejected_rows: Indices
) -> list[RejectedValue]:
    if not len(rejected_rows):
        return []
    is_feasible = history.statuses == Status.FEASIBLE
    if isinstance(encoded.space, Subsets):
        columns = [("a member", encoded.values[0], encoded.codes)]
    else:
        columns = list(zip(history.variables.columns, encoded.values, encoded.codes.T, strict=True))
    rejected_values = []
    for name, values, column in columns:
        counts = np.bincount(column[rejected_rows].ravel(), minlength=len(values))
        counts[column[is_feasible]] = 0
        rejected_values += [
            RejectedValue(str(name), values[code], int(counts[code]))
            for code in np.flatnonzero(counts).tolist()
        ]
    return rejected_values


def _encode_variables(
    frame: pd.DataFrame, item_space: Permutations | Subsets | None
) -> _EncodedVariables:
    n = frame.shape[1]
    if isinstance(item_space, Subsets):
        members = frame.to_numpy(np.int64)
        return _EncodedVariables(item_space, [range(item_space.item_count)] * n, members)
    if item_space is not None:
        codes, items = _encode_column(frame.to_numpy().ravel())
        return _EncodedVariables(item_space, [items or range(n)] * n, codes.reshape(frame.shape))
    codes = np.empty(frame.shape[::-1], np.int64)
    values = []
    for index in range(n):
        codes[index], column_values = _encode_column(frame.iloc[:, index].to_numpy())
        values.append(column_values)
    # A space has at least two solutions.
    space = Integers(values) if max(map(len, values)) > 1 else BitStrings(n)
    return _EncodedVariables(space, values, codes.T)


def _encode_column(column: NDArray[Any]) -> tuple[Codes, list[Any]]:
    """Return the codes and the distinct values, which are sorted by size or else by text."""
    codes, distinct = pd.factorize(column)
    values = distinct.tolist()
    if (is_missing := codes < 0).any():
        codes[is_missing] = len(values)
        values.append(None)
    keys = values if has_order(tuple(values), must_be_sorted=False) else list(map(str, values))
    order = np.array(sorted(range(len(values)), key=keys.__getitem__), np.intp)
    return np.argsort(order)[codes], [values[index] for index in order]
