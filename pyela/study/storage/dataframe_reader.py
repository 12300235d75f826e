"""Reads the stored tables as DataFrames, in an order that is independent of the execution order.

``directory`` is the study directory. ``study_id`` is that of its manifest; a file that is signed
with another id is rejected.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from pyela._core import get_algorithm_defaults
from pyela.algorithms.base import parse_label
from pyela.algorithms.portfolio import INDICATORS
from pyela.landscape import catalogue
from pyela.study.design.designs import FILE_ID_PREFIX
from pyela.study.specification.measures_parser import get_measure_hashes
from pyela.study.specification.runs_parser import Scoring
from pyela.study.storage.front_part import read_violations
from pyela.study.storage.manifest import Manifest, read_manifest
from pyela.study.storage.parquet_files import make_file_error, read_parquet
from pyela.study.storage.partitioned_table import REQUIRED_COLUMNS, PartitionedTable, concat_tables
from pyela.study.storage.records import REVISION_COLUMN, SCORING_COLUMN, VIOLATION_COLUMN
from pyela.study.storage.result_store import FAILURE_COLUMNS, FAILURES_NAME

# The columns of `runs` that have one value for all checkpoints of a run, with their types.
_PER_RUN_COLUMNS = frozendict(instance=np.int32, algorithm=np.int32, run=np.int32, budget=np.int64)

# By column name, one array for each part file.
type ColumnChunks = dict[str, list[NDArray[Any]]]


def read_instances(directory: Path, study_id: str | None) -> pd.DataFrame:
    leading = {"instance": pa.string(), "problem": pa.string(), "n": pa.int64(), "m": pa.int64()}
    # The stored type of `file` can be that of a factory's parameter.
    trailing = {"replicate": pa.int64(), "seed": pa.int64(), "file": pa.null()}
    frame = _read_frame(directory / "instances", study_id, leading | trailing)
    frame = _prefix_factory_columns(frame)
    parameters = sorted(set(frame.columns) - {*leading, *trailing})
    sort_keys = ["problem", "file", "n", "m", *parameters, "replicate", "instance"]
    return frame[[*leading, *parameters, *trailing]].sort_values(sort_keys, ignore_index=True)


def tabulate_samplings(specification: dict[str, Any]) -> pd.DataFrame:
    frame = pd.DataFrame(specification["features"])
    frame = frame.rename(columns={"label": "sampling", "sampling": "kind"})
    types = {"length": float, "share": float, "neighbours": float, "walks": float}
    return frame.reindex(columns=["sampling", "kind", *types]).astype(types)


def tabulate_algorithms(specification: dict[str, Any]) -> pd.DataFrame:
    """A parameter that any label sets is a column, which has its default for the other labels."""
    rows, columns = [], dict.fromkeys(["algorithm", "name"])
    for entry in specification.get("runs", {}).get("algorithms", ()):
        if "name" in entry:
            name, parameters = parse_label(entry["name"])
            defaults = get_algorithm_defaults(name)
        else:
            description = entry.get("description", {"name": entry["function"], "defaults": {}})
            name, defaults = description["name"], description["defaults"]
            parameters = entry.get("parameters", {})
        rows.append(defaults | parameters | {"algorithm": entry["label"], "name": name})
        columns |= dict.fromkeys(parameters)
    return pd.DataFrame(rows, columns=list(columns))


def read_features(
    directory: Path, study_id: str | None, instance_ids: pd.Series[str], labels: pd.Series[str]
) -> pd.DataFrame:
    """Rows follow ``instance_ids`` and the sampling ``labels``; columns follow the catalogue."""
    key_columns = {"instance": pa.string(), "sampling": pa.string(), "evaluations": pa.int64()}
    frame = _read_frame(directory / "features", study_id, key_columns)
    # The manifest is read after the rows, so it has the revision of each.
    _mask_outdated_features(frame, read_manifest(directory))
    instance_codes = pd.Index(instance_ids).get_indexer(pd.Index(frame["instance"]))
    sampling_codes = pd.Index(labels).get_indexer(pd.Index(frame["sampling"]))
    frame = frame.take(_compute_row_order(instance_codes, sampling_codes)).reset_index(drop=True)
    ranks = {name: rank for rank, name in enumerate(catalogue()["name"])}
    names = set(frame.columns) - {*key_columns, REVISION_COLUMN}
    # A standard error follows its feature.
    feature_columns = sorted(
        names, key=lambda name: (ranks.get(name.removesuffix("_se"), len(ranks)), name)
    )
    return frame[[*key_columns, *feature_columns]]


def read_notes(directory: Path, study_id: str | None) -> pd.DataFrame:
    columns = list(REQUIRED_COLUMNS["notes"])
    frame = _read_frame(directory / "notes", study_id, dict.fromkeys(columns, pa.string()))
    return frame.drop_duplicates().sort_values(columns, ignore_index=True)


def read_runs(directory: Path, manifest: Manifest, instance_ids: pd.Series[str]) -> pd.DataFrame:
    """Rows are ordered by ``instance_ids``, then by algorithm, run and checkpoint.

    The table can have tens of millions of rows. The rows of a run are consecutive in a part, so
    the per-run columns are read from each run's first row, and entire runs are sorted.

    A score is NaN if its instance has yet to be scored with that indicator's current definition.
    """
    settings = manifest.specification.get("runs") or {"algorithms": [], "indicator": []}
    rows_per_run = count_checkpoints(manifest.specification)
    labels = [algorithm["label"] for algorithm in settings["algorithms"]]
    categories = {"instance": pd.Index(instance_ids), "algorithm": pd.Index(labels)}
    per_run: ColumnChunks = {name: [np.empty(0, dtype)] for name, dtype in _PER_RUN_COLUMNS.items()}
    per_row: ColumnChunks = {"evaluations": [np.empty((0, rows_per_run), np.int64)]}
    per_row |= {name: [np.empty((0, rows_per_run))] for name in settings["indicator"]}
    names = [*per_run, *per_row]
    violations, is_constrained = [np.empty(0)], False
    table = PartitionedTable(directory / "runs", manifest.study_id)
    # The study may have been rescored since `manifest` was read.
    scorings = read_manifest(directory).scorings
    for path, stored_part in table.scan_parts([*names, VIOLATION_COLUMN, SCORING_COLUMN]):
        part = _mask_outdated_scores(stored_part, scorings, manifest.scoring)
        is_encoded = all(pa.types.is_dictionary(part[name].type) for name in categories)
        if not is_encoded or len(part) % rows_per_run or not set(names) <= set(part.column_names):
            raise make_file_error(
                path, "does not have the checkpoints and indicators of this study"
            )
        first_rows = part.drop_columns(list(per_row)).take(np.arange(0, len(part), rows_per_run))
        violations.append(read_violations(first_rows))
        is_constrained |= VIOLATION_COLUMN in part.column_names
        for name, chunks in per_run.items():
            column = first_rows[name].combine_chunks()
            chunks.append(
                _to_codes(column, categories[name]) if name in categories else np.array(column)
            )
        for name, chunks in per_row.items():
            chunks.append(part[name].to_numpy().reshape(-1, rows_per_run))
    run_values = {name: np.concatenate(chunks) for name, chunks in per_run.items()}
    order = _compute_row_order(run_values["instance"], run_values["algorithm"], run_values["run"])
    row_values = {}
    for name, chunks in per_row.items():
        row_values[name] = np.concatenate(chunks)
        # Freeing the chunks before the sorted copy is made lowers the peak memory.
        chunks.clear()
        pa.default_memory_pool().release_unused()
        row_values[name] = row_values[name].take(order, axis=0).ravel()
    columns: dict[str, Any] = {}
    for name, values in run_values.items():
        columns[name] = values[order].repeat(rows_per_run)
        if name in categories:
            columns[name] = pd.Categorical.from_codes(columns[name], categories[name].rename(None))
    columns["checkpoint"] = np.tile(np.arange(1, rows_per_run + 1, dtype=np.int32), len(order))
    if is_constrained:
        row_values[VIOLATION_COLUMN] = np.concatenate(violations)[order].repeat(rows_per_run)
    return pd.DataFrame(columns | row_values, copy=False)


def read_failures(directory: Path, study_id: str | None) -> pd.DataFrame:
    path = directory / FAILURES_NAME
    empty_table = pa.schema(dict.fromkeys(FAILURE_COLUMNS, pa.string())).empty_table()
    table = read_parquet(path, study_id, FAILURE_COLUMNS) if path.exists() else empty_table
    frame: pd.DataFrame = table.to_pandas()
    return frame


def has_all_rows(directory: Path, manifest: Manifest) -> bool:
    """Return whether each table has the number of rows that the specification implies."""
    row_counts = {
        name: PartitionedTable(directory / name, manifest.study_id).count_rows()
        for name in ("instances", "features", "runs")
    }
    instance_count = manifest.instance_count or max(1, row_counts["instances"])
    run_rows = 0
    if settings := manifest.specification.get("runs"):
        run_rows = (
            len(settings["algorithms"])
            * settings["repeats"]
            * count_checkpoints(manifest.specification)
        )
    return row_counts == {
        "instances": instance_count,
        "features": instance_count * len(manifest.specification["features"]),
        "runs": instance_count * run_rows,
    }


def _mask_outdated_features(frame: pd.DataFrame, manifest: Manifest) -> None:
    """Set to NaN the values that an earlier version of a custom measure has computed."""
    revisions = frame[REVISION_COLUMN].fillna(0) if REVISION_COLUMN in frame else 0
    for label, tables in manifest.earlier_samplings.items():
        current_hashes = get_measure_hashes(manifest.samplings[label])
        for revision, table in enumerate(tables):
            for name, _ in get_measure_hashes(table).items() - current_hashes.items():
                columns = frame.columns.str.fullmatch(f"{name}_[^_]+_[ar]ws(_se)?")
                frame.loc[(frame["sampling"] == label) & (revisions == revision), columns] = np.nan


def _mask_outdated_scores(part: pa.Table, scorings: list[Scoring], current: Scoring) -> pa.Table:
    """Return a part of ``runs`` with NaN for each score whose definition is not ``current``."""
    indices, used_indices = np.zeros(len(part), np.int32), [0]
    if SCORING_COLUMN in part.column_names:
        indices = np.asarray(part[SCORING_COLUMN].fill_null(0))
        used_indices = pd.unique(indices).tolist()
    for name, definition in current.items():
        valid_indices = [i for i, each in enumerate(scorings) if each.get(name) == definition]
        if set(used_indices) <= set(valid_indices):
            continue
        scores = np.full(len(part), np.nan)
        if name in part.column_names:
            scores = np.where(np.isin(indices, valid_indices), part[name].to_numpy(), scores)
            part = part.drop_columns(name)
        part = part.append_column(name, pa.array(scores))
    return part


def _prefix_factory_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Prefix with ``factory_`` each parameter that has the name of another column."""
    files, is_from_file = frame["file"], frame["instance"].str.startswith(FILE_ID_PREFIX)
    frame["file"] = files.where(is_from_file).astype("str")
    if files[~is_from_file].notna().any():
        frame["factory_file"] = files.mask(is_from_file)
    for size in ("n", "m"):
        if (name := f"factory_{size}") in frame:
            # A factory's n or m is stored only in the rows where it differs from the problem's.
            has_parameter = frame[name].notna().groupby(frame["problem"]).transform("any")
            frame[name] = frame[name].fillna(frame[size].where(has_parameter))
    reserved = {
        *REQUIRED_COLUMNS["runs"],
        *REQUIRED_COLUMNS["features"],
        *INDICATORS,
        VIOLATION_COLUMN,
    }
    return frame.rename(columns={name: f"factory_{name}" for name in reserved - {"instance"}})


def count_checkpoints(specification: dict[str, Any]) -> int:
    checkpoints = specification.get("runs", {}).get("checkpoints", 1)
    return checkpoints if isinstance(checkpoints, int) else len(checkpoints) + 1


def _read_frame(
    table_directory: Path, study_id: str | None, column_types: dict[str, pa.DataType]
) -> pd.DataFrame:
    """Read all parts of a table. The result has the columns ``column_types`` even without rows."""
    parts = [part for _, part in PartitionedTable(table_directory, study_id).scan_parts()]
    frame: pd.DataFrame = concat_tables([pa.schema(column_types).empty_table(), *parts]).to_pandas()
    return frame


def _to_codes(strings: pa.DictionaryArray, categories: pd.Index[Any]) -> NDArray[np.int32]:
    """Return the index of each string in ``categories``, or -1 if it is absent."""
    codes = categories.get_indexer(pd.Index(strings.dictionary.to_pandas())).astype(np.int32)
    return codes.take(np.asarray(strings.indices))


def _compute_row_order(*keys: NDArray[np.integer]) -> NDArray[np.intp]:
    """Return the row indices sorted by ``keys``, without the rows that have a key of -1.

    Those are rows that a running study has added since it was opened.
    """
    order = np.lexsort(keys[::-1])
    is_valid: NDArray[np.bool] = np.all([key >= 0 for key in keys], axis=0)
    is_valid_in_order = is_valid[order]
    valid_order: NDArray[np.intp] = order[is_valid_in_order]
    return valid_order
