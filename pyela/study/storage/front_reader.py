"""Reads the stored fronts of a study's runs as a tidy table, with one row per point."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pyela._core import InputError
from pyela.problems.base import list_default_names
from pyela.study.storage.partitioned_table import PartitionedTable
from pyela.study.storage.records import OBJECTIVE_NAMES_COLUMN

_KEY_COLUMNS = ["instance", "algorithm", "run"]


class MissingFrontsError(InputError):
    """Some of the requested runs have no stored fronts."""


def make_missing_fronts_error(run_count: int, other_remedy: str = "") -> MissingFrontsError:
    remedy = f"{other_remedy}, or " if other_remedy else ""
    return MissingFrontsError(
        f"the study has no fronts of {run_count:,} runs; {remedy}set "
        "keep_fronts = true in [runs] and run the study again, which repeats those runs"
    )


def read_fronts(
    directory: Path,
    study_id: str | None,
    runs: pd.DataFrame,
    checkpoint: int,
    compute_missing: Callable[[pd.DataFrame], Iterable[pa.Table]] | None,
) -> pd.DataFrame:
    """Return the front at ``checkpoint`` of each run in ``runs``, which has all their rows.

    The points follow the order of the runs, and those of one run are sorted. ``compute_missing``
    gets the keys and the ``budget`` of the runs without stored fronts, and returns their rows.
    """
    # A stored front counts only distinct checkpoints.
    is_new = (runs["checkpoint"] > 1) & (runs["evaluations"].diff() != 0)
    new_counts = is_new.to_numpy().cumsum()
    is_selected = (runs["checkpoint"] == checkpoint).to_numpy()
    stored_indices = new_counts[is_selected] - new_counts[runs["checkpoint"] == 1]
    keys = runs.loc[is_selected, _KEY_COLUMNS].reset_index(drop=True)
    is_found = np.zeros(len(keys), bool)
    chunks: list[pd.DataFrame] = []
    names_by_instance: dict[str, list[str]] = {}

    def iter_parts() -> Iterator[pa.Table]:
        yield from (
            part for _, part in PartitionedTable(directory / "fronts", study_id).scan_parts()
        )
        if is_found.all():
            return
        missing_runs = runs.loc[is_selected, [*_KEY_COLUMNS, "budget"]][~is_found]
        if compute_missing is None:
            raise make_missing_fronts_error(len(missing_runs))
        yield from compute_missing(missing_runs)

    for part, run_indices in _iter_matching_rows(iter_parts(), keys, is_found):
        if OBJECTIVE_NAMES_COLUMN in part.column_names:
            named = part.select(["instance", OBJECTIVE_NAMES_COLUMN]).drop_null().to_pydict()
            names_by_instance |= zip(*named.values(), strict=True)
        chunks += _extract_points(part, run_indices, stored_indices)
    if not chunks:
        return keys.iloc[:0]
    points = pd.concat(chunks, ignore_index=True)
    points = points.sort_values(list(points.columns), ignore_index=True)
    table = keys.take(points.pop("run_index").to_numpy()).reset_index(drop=True)
    return table.join(_name_objectives(points, table["instance"], names_by_instance))


def _iter_matching_rows(
    parts: Iterable[pa.Table], keys: pd.DataFrame, is_found: NDArray[np.bool_]
) -> Iterator[tuple[pa.Table, NDArray[np.intp]]]:
    """Yield each part's rows of the runs ``keys`` with their indices, and set ``is_found``."""
    run_index = pd.MultiIndex.from_frame(keys)
    for part in parts:
        part_keys = pd.MultiIndex.from_frame(part.select(_KEY_COLUMNS).to_pandas())
        run_indices = run_index.get_indexer(part_keys)
        # A run may be stored twice, and the exact front of a black box is not a run.
        rows = np.flatnonzero((run_indices >= 0) & ~part_keys.duplicated())
        rows = rows[~is_found[run_indices[rows]]]
        is_found[run_indices[rows]] = True
        yield part.take(rows), run_indices[rows]


def _extract_points(
    part: pa.Table,
    run_indices: NDArray[np.intp],
    stored_indices: NDArray[np.intp],
) -> Iterator[pd.DataFrame]:
    """Yield the columns ``run_index``, 0, 1, ... for each number of objectives in ``part``."""
    point_counts = np.asarray(pc.list_value_length(part["first"]))
    value_counts = np.asarray(pc.list_value_length(part["objectives"]))
    objective_counts = value_counts // np.maximum(point_counts, 1)
    for m in np.unique(objective_counts[point_counts > 0]):
        rows = np.flatnonzero(objective_counts == m)
        objectives, first, last = (
            np.asarray(pc.list_flatten(part[name].take(rows)))
            for name in ("objectives", "first", "last")
        )
        point_runs = run_indices[rows].repeat(point_counts[rows])
        is_in_front = (first <= stored_indices[point_runs]) & (stored_indices[point_runs] <= last)
        points = pd.DataFrame(objectives.reshape(-1, m)[is_in_front])
        points.insert(0, "run_index", point_runs[is_in_front])
        yield points


def _name_objectives(
    points: pd.DataFrame, instance_ids: pd.Series[str], names_by_instance: dict[str, list[str]]
) -> pd.DataFrame:
    """Give the objectives of each row the names that its instance has, or else f1, f2, ..."""
    instances_by_names: dict[tuple[str, ...], list[str]] = {}
    for instance_id, names in sorted(names_by_instance.items(), key=lambda item: item[1]):
        if set(names).isdisjoint(_KEY_COLUMNS):
            instances_by_names.setdefault(tuple(names), []).append(instance_id)
    is_unnamed, blocks = np.ones(len(points), bool), []
    for shared_names, ids in instances_by_names.items():
        has_names = instance_ids.isin(ids).to_numpy()
        is_unnamed &= ~has_names
        blocks.append(points.iloc[has_names, : len(shared_names)].set_axis(shared_names, axis=1))
    unnamed = points[is_unnamed].dropna(axis="columns", how="all")
    default_names = list_default_names(unnamed.shape[1], 0)
    return pd.concat([unnamed.set_axis(default_names, axis=1), *blocks])
