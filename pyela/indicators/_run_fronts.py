"""Conversion of several runs' fronts, given as arrays, results or a table, to a list of matrices.

``name`` is what an error message calls the argument.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from pyela._core import InputError
from pyela._validation.arrays import Floats, get_labels, reorder_by_labels
from pyela._validation.points import to_maximised_points, to_point_matrix

# An item is an array of points or a result with `objectives`; a DataFrame has a `run` column.
type Fronts = Iterable[ArrayLike | object] | pd.DataFrame

_KEY_COLUMNS = ("instance", "algorithm", "run")
_FLOAT64 = np.dtype(np.float64)


class RunFronts(NamedTuple):
    """A matrix with two columns per run, and the columns' labels if the input has any."""

    matrices: list[Floats]
    labels: list[Any] | None


def to_run_fronts(fronts: Any, name: str, labels: list[Any] | None = None) -> RunFronts:
    """Convert ``fronts``. Labelled columns are ordered like ``labels``, or like the first ones."""
    if type(fronts) is not list:
        fronts = _list_fronts(fronts, name)
    if not fronts:
        raise InputError(f"{name} must have at least one run")
    matrices = []
    item_labels: list[Any] | None
    for index, item in enumerate(fronts):
        # Fast path: with many short runs, the conversion would take longer than the kernel.
        is_float_array = type(item) is np.ndarray and item.dtype is _FLOAT64
        if is_float_array and item.ndim == 2 == item.shape[1] and item.flags.carray:
            matrices.append(item)
            continue
        if hasattr(item, "objective_names"):
            front, item_labels = item.objectives, list(item.objective_names)
            if item_labels != labels and item_labels[::-1] == labels:
                front = front[:, ::-1]
        else:
            front, item_labels = reorder_by_labels(labels, item), get_labels(item)
        labels = labels or item_labels
        matrices.append(to_point_matrix(front, True, f"{name}[{index}]", 2))
    return RunFronts(matrices, labels)


def group_by_algorithm(fronts_by_name: Any) -> dict[Any, Any]:
    """Return each algorithm's fronts from a mapping, a table or a flat sequence of runs."""
    if isinstance(fronts_by_name, Mapping):
        groups = dict(fronts_by_name)
    elif hasattr(fronts_by_name, "columns"):
        _require_one_value(fronts_by_name, "instance", "fronts_by_name")
        has_algorithms = "algorithm" in fronts_by_name.columns
        keys = "algorithm" if has_algorithms else np.full(len(fronts_by_name), "Runs")
        groups = dict(iter(fronts_by_name.groupby(keys, sort=False, dropna=False)))
    else:
        groups = {}
        for run in _list_fronts(fronts_by_name, "fronts_by_name"):
            groups.setdefault(getattr(run, "algorithm", "Runs"), []).append(run)
    if not groups:
        raise InputError("fronts_by_name must have at least one run")
    return {
        key: fronts if hasattr(fronts, "columns") else _list_fronts(fronts, str(key))
        for key, fronts in groups.items()
    }


def _list_fronts(fronts: Any, name: str) -> list[Any]:
    if hasattr(fronts, "columns"):
        return _split_table(fronts, name)
    if not isinstance(fronts, Mapping | str):
        try:
            iterator = iter(fronts)
        except TypeError:
            pass
        else:
            return list(iterator)
    raise InputError(
        f"{name} must be a sequence with a front per run, or a DataFrame with a 'run' column, "
        f"got {type(fronts).__name__}"
    )


def _split_table(table: pd.DataFrame, name: str) -> list[Any]:
    """Return the objectives of each run."""
    if "run" not in table.columns:
        raise InputError(f"{name} must have a 'run' column, got the columns {list(table.columns)}")
    if table.empty:
        return []
    _require_one_value(table, "instance", name)
    _require_one_value(table, "algorithm", name)
    # A study's table has empty columns for the objectives of its other instances.
    objectives = table.drop(columns=list(_KEY_COLUMNS), errors="ignore").dropna(axis=1, how="all")
    values = to_maximised_points(objectives, True, name, 2)
    runs = table.groupby("run", sort=False, dropna=False).indices
    return [pd.DataFrame(values[rows], columns=objectives.columns) for rows in runs.values()]


def _require_one_value(table: pd.DataFrame, column: str, name: str) -> None:
    if column in table.columns and (count := table[column].nunique(dropna=False)) > 1:
        raise InputError(
            f"{name} has {count} values in the column {column!r}; select one, as in "
            f"table[table[{column!r}] == {table[column].tolist()[0]!r}]"
        )
