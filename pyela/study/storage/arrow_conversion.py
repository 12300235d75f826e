"""Converts the results of many instances to rows of the stored tables, as Arrow tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pyela.study.specification.settings import RunSettings
from pyela.study.storage.partitioned_table import concat_tables
from pyela.study.storage.records import (
    OBJECTIVE_NAMES_COLUMN,
    REVISION_COLUMN,
    SCORING_COLUMN,
    VIOLATION_COLUMN,
    InstanceResult,
)


def build_instance_rows(rows: Sequence[dict[str, Any]]) -> pa.Table:
    names = dict.fromkeys(["instance", "problem", "n", "m", *(key for row in rows for key in row)])
    # Merging tables, unlike converting values, names a column whose types conflict.
    rows_by_types: dict[tuple[object, ...], list[dict[str, Any]]] = {}
    for row in rows:
        rows_by_types.setdefault((*row, *map(type, row.values())), []).append(row)
    tables = list(map(pa.Table.from_pylist, rows_by_types.values()))
    return concat_tables(tables).select(list(names))


def build_feature_rows(results: Sequence[InstanceResult], revisions: Mapping[str, int]) -> pa.Table:
    """Return one row per instance and sampling; a feature that a sampling lacks is NaN."""
    samplings = [sampling for result in results for sampling in result.features]
    # Rows with the same feature names are copied with one assignment.
    row_indices_by_names: dict[tuple[str, ...], list[int]] = {}
    for row_index, sampling in enumerate(samplings):
        row_indices_by_names.setdefault(sampling.names, []).append(row_index)
    all_names = dict.fromkeys(name for names in row_indices_by_names for name in names)
    column_indices = {name: index for index, name in enumerate(all_names)}
    values = np.full((len(all_names), len(samplings)), np.nan)
    for names, row_indices in row_indices_by_names.items():
        cells = np.ix_([column_indices[name] for name in names], row_indices)
        values[cells] = np.array([samplings[index].values for index in row_indices]).T
    columns = {
        "instance": [result.instance_id for result in results for _ in result.features],
        "sampling": [sampling.label for sampling in samplings],
        "evaluations": [sampling.evaluation_count for sampling in samplings],
    }
    if revisions:
        columns[REVISION_COLUMN] = [revisions.get(sampling.label, 0) for sampling in samplings]
    return pa.table(columns | dict(zip(all_names, values, strict=True)))


def build_run_rows(
    results: Sequence[InstanceResult], runs: RunSettings, scoring_index: int
) -> pa.Table:
    """Return one row per run and checkpoint. ``read_runs`` needs a run's rows to be consecutive."""
    instance_ids = [result.instance_id for result in results if result.scores is not None]
    all_scores = [result.scores for result in results if result.scores is not None]
    run_keys = np.concatenate([scores.run_keys for scores in all_scores], dtype=np.int32)
    run_counts = [len(scores.run_keys) for scores in all_scores]
    # For each run, the index of its instance.
    instance_indices = np.repeat(np.arange(len(all_scores), dtype=np.int32), run_counts)
    checkpoints = np.array([scores.checkpoints for scores in all_scores], dtype=np.int64)
    rows_per_run = checkpoints.shape[1]
    values = np.concatenate([scores.values for scores in all_scores])
    encode_strings = pa.DictionaryArray.from_arrays
    columns = {
        "instance": encode_strings(instance_indices.repeat(rows_per_run), instance_ids),
        "algorithm": encode_strings(run_keys[:, 0].repeat(rows_per_run), list(runs.algorithms)),
        "run": run_keys[:, 1].repeat(rows_per_run),
        "budget": checkpoints[instance_indices, -1].repeat(rows_per_run),
        "checkpoint": np.tile(np.arange(1, rows_per_run + 1, dtype=np.int32), len(run_keys)),
        "evaluations": checkpoints[instance_indices].ravel(),
    }
    indicator_columns = values.reshape(-1, len(runs.indicators)).T
    columns |= zip(runs.indicator_names, indicator_columns, strict=True)
    if scoring_index:
        columns[SCORING_COLUMN] = np.full(len(run_keys) * rows_per_run, scoring_index, np.int32)
    if any(scores.least_violations is not None for scores in all_scores):
        violations = [
            np.zeros(count) if scores.least_violations is None else scores.least_violations
            for scores, count in zip(all_scores, run_counts, strict=True)
        ]
        columns[VIOLATION_COLUMN] = np.concatenate(violations).repeat(rows_per_run)
    return pa.table(columns)


def build_note_rows(results: Sequence[InstanceResult]) -> pa.Table:
    rows = [(result.instance_id, *note) for result in results for note in result.notes]
    return pa.table(list(zip(*rows, strict=True)), ["instance", "about", "note"])


def build_fingerprint_rows(results: Sequence[InstanceResult]) -> pa.Table:
    by_id = {result.instance_id: result.fingerprint for result in results if result.fingerprint}
    objectives = [fingerprint.objectives.ravel() for fingerprint in by_id.values()]
    return pa.table(
        {
            "instance": list(by_id),
            "definition": [fingerprint.definition for fingerprint in by_id.values()],
            "objectives": pa.array(objectives, pa.list_(pa.float64())),
        }
    )


def build_front_rows(results: Sequence[InstanceResult]) -> pa.Table:
    """Return one row per run, with each of its ``HistoryArrays`` in a list column."""
    keys = [(result.instance_id, *key) for result in results for key in result.fronts]
    runs = [run for result in results for run in result.fronts.values()]
    list_columns = [
        pa.LargeListArray.from_arrays(np.cumsum([0, *map(len, arrays)]), np.concatenate(arrays))
        for arrays in zip(*(run.arrays for run in runs), strict=True)
    ]
    names = ["instance", "algorithm", "run", "objectives", "first", "last"]
    rows = pa.table([*zip(*keys, strict=True), *list_columns], names)
    if any(objective_names := [each.objective_names for each in results for _ in each.fronts]):
        column = pa.array(objective_names, pa.list_(pa.string()))
        rows = rows.append_column(OBJECTIVE_NAMES_COLUMN, column)
    if any(violations := [run.least_violation for run in runs]):
        return rows.append_column(VIOLATION_COLUMN, pa.array(violations, pa.float64()))
    return rows
