"""The stored results of a study: an index of what exists, and the saving of new results.

There is no separate progress log: each table records what is done, and is changed by replacing one
file at a time. So the tables are valid whenever the process stops, and the next run computes
exactly the missing rows.
"""

import functools
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyela._core import InputError
from pyela.study.design.fingerprint import Fingerprint, make_fingerprint
from pyela.study.specification.settings import RunSettings
from pyela.study.storage import arrow_conversion
from pyela.study.storage.front_part import FrontPart
from pyela.study.storage.parquet_files import read_parquet, write_parquet
from pyela.study.storage.partitioned_table import REQUIRED_COLUMNS, PartitionedTable, join_keys
from pyela.study.storage.records import (
    EXACT_FRONT_LABEL,
    REVISION_COLUMN,
    RUNS_NOTE_SUBJECT,
    SCORING_COLUMN,
    Fronts,
    InstanceResult,
)

FAILURES_NAME = "failures.parquet"
FAILURE_COLUMNS = ("instance", "error")

# The number of runs, by instance id and algorithm label.
type RunCounts = dict[str, dict[str, int]]


class FeatureRow(NamedTuple):
    """Where a row of ``features`` is, and its index in ``Manifest.list_revisions``."""

    path: Path
    revision: int


class ResultStore:
    """The tables in a study directory. With ``directory=None``, an empty store for a dry run.

    The attributes are keyed by instance id. Except for ``failures``, they describe the tables at
    construction and are not updated by ``save_results``.

    Attributes
    ----------
    instance_files : dict
        For each row of ``instances``, its file name, or None if it is not from a file.
    completed_samplings : dict
        By label, the ``FeatureRow`` of each sampling that has a row in ``features``.
    scored_run_counts, stored_front_counts : dict
        By algorithm label, one more than the highest run number in ``runs`` and in ``fronts``. Only
        the fronts of an unfinished black box can have gaps, since its runs end in any order.
    scoring_indices : dict
        For each instance in ``runs``, the index in ``Manifest.scorings`` that its scores have.
    fingerprints : dict
        The latest fingerprint of each factory instance.
    failures : dict
        The error message of each failed instance.
    """

    def __init__(self, directory: Path | None, study_id: str | None = None) -> None:
        self.directory = directory or Path(os.devnull)
        self._study_id = study_id
        self._tables = {
            name: PartitionedTable(self.directory / name, study_id) for name in REQUIRED_COLUMNS
        }
        # Each extension of a study puts further fronts of an instance in another part.
        self._read_front_part = functools.lru_cache(maxsize=8)(
            lambda path: FrontPart(self._tables["fronts"].read_part(path))
        )
        self.fingerprints = read_fingerprints(self.directory, study_id)
        self.instance_files: dict[str, str | None] = {}
        self.completed_samplings: dict[str, frozendict[str, FeatureRow]] = {}
        self.scored_run_counts: RunCounts = {}
        self.stored_front_counts: RunCounts = {}
        self.scoring_indices: dict[str, int] = {}
        self.failures: dict[str, str] = {}
        self._front_row_counts = Counter[str]()
        # By instance id, the one part that holds its scores, and the parts that hold its fronts.
        self._run_paths: dict[str, Path] = {}
        self._front_paths: dict[str, list[Path]] = defaultdict(list)
        # By part, the instances on which it has notes.
        self._noted_ids: dict[Path, set[str]] = {}
        self._build_index()
        self._saved_failures = dict(self.failures)

    def list_instance_ids(self) -> set[str]:
        """Return the instances that have any stored result."""
        return {
            *self.instance_files,
            *self.completed_samplings,
            *self.scored_run_counts,
            *self.stored_front_counts,
        }

    def get_max_run_counts(self) -> dict[str, int]:
        """Return, by algorithm label, the maximum number of stored runs on one instance."""
        max_counts: dict[str, int] = {}
        for counts in (*self.scored_run_counts.values(), *self.stored_front_counts.values()):
            for label, count in counts.items():
                max_counts[label] = max(count, max_counts.get(label, 0))
        max_counts.pop(EXACT_FRONT_LABEL, None)
        return max_counts

    def list_used_revisions(self) -> set[tuple[str, int]]:
        """Return each pair of a sampling's label and revision that has rows."""
        distinct_rows = set(self.completed_samplings.values())
        return {(label, row.revision) for rows in distinct_rows for label, row in rows.items()}

    def list_feature_columns(self) -> set[str]:
        return self._tables["features"].list_columns()

    def has_all_fronts(self, instance_id: str) -> bool:
        """Return whether an instance has the fronts of as many runs as it has scores."""
        has_exact_front = EXACT_FRONT_LABEL in self.stored_front_counts.get(instance_id, ())
        scored_count = sum(self.scored_run_counts.get(instance_id, {}).values())
        return self._front_row_counts[instance_id] - has_exact_front >= scored_count

    def read_fronts(self, instance_id: str) -> Fronts:
        fronts: Fronts = {}
        for path in self._front_paths.get(instance_id, ()):
            fronts |= self._read_front_part(path).get_fronts(instance_id)
        return fronts

    def save_results(
        self,
        runs: RunSettings | None,
        scoring_index: int,
        results: Sequence[InstanceResult],
        revisions: Mapping[str, int] = frozendict(),
    ) -> None:
        """Save ``results``. A row is written after those that it refers to; scores after fronts.

        ``revisions`` holds the current revision of each sampling for which that is not 0.
        """
        tables = self._tables
        self.save_fingerprints(results)
        if rows := [result.row for result in results if result.row]:
            self._save_instances(rows)
        self._remove_outdated_notes(results)
        if any(result.notes for result in results):
            tables["notes"].append_rows(arrow_conversion.build_note_rows(results))
        if any(result.fronts for result in results):
            tables["fronts"].append_rows(arrow_conversion.build_front_rows(results))
        if any(result.features for result in results):
            self._save_features(results, revisions)
        if runs is not None:
            self._save_scores(runs, scoring_index, [result for result in results if result.scores])
        for result in results:
            if result.error:
                self.failures[result.instance_id] = result.error
            elif not result.is_partial:
                self.failures.pop(result.instance_id, None)
        self._save_failures()

    def save_fingerprints(self, results: Sequence[InstanceResult]) -> None:
        if any(result.fingerprint for result in results):
            rows = arrow_conversion.build_fingerprint_rows(results)
            self._tables["fingerprints"].append_rows(rows)

    def set_study_id(self, study_id: str) -> None:
        """Sign every file with ``study_id``, which migrates the tables of format 1 to format 2."""
        if study_id != self._study_id:
            self._study_id = study_id
            for table in self._tables.values():
                table.set_study_id(study_id)
            self._saved_failures = {}
            self._save_failures()

    def repair_tables(self, renamed_files: dict[str, str], retried_ids: set[str]) -> None:
        """Bring the tables up to date before new results are added.

        This completes an interrupted schema change, stores the new file name of each instance in
        ``renamed_files``, and deletes the failures of the instances outside ``retried_ids``.
        """
        instances = self._tables["instances"]
        instances.align_schemas()
        self._tables["features"].align_schemas()
        self._tables["runs"].align_schemas()
        for path, part in instances.scan_parts() if renamed_files else ():
            rows = zip(part["instance"].to_pylist(), part["file"].to_pylist(), strict=True)
            files = pa.array([renamed_files.get(key, file) for key, file in rows], pa.string())
            column_index = part.column_names.index("file")
            instances.write_part(path, part.set_column(column_index, "file", files))
        self.failures = {key: error for key, error in self.failures.items() if key in retried_ids}
        self._save_failures()

    def _save_instances(self, rows: list[dict[str, Any]]) -> None:
        try:
            self._tables["instances"].append_rows(arrow_conversion.build_instance_rows(rows))
        except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
            raise InputError(
                "instances: a parameter must be of one type in all instances, including built-in "
                f"problems from files and factories; rename the factory's parameter ({error})"
            ) from None

    def _save_features(
        self, results: Sequence[InstanceResult], revisions: Mapping[str, int]
    ) -> None:
        """A row of a later revision replaces the stored one in its part, which is atomic."""
        rows = arrow_conversion.build_feature_rows(results, revisions)
        indices_by_path: dict[Path | None, list[int]] = defaultdict(list)
        for index, (instance_id, label) in enumerate(_list_sampling_keys(results)):
            stored = self.completed_samplings.get(instance_id, frozendict()).get(label)
            indices_by_path[stored.path if stored else None].append(index)
        for path, indices in indices_by_path.items():
            group = rows.take(indices)
            if path is None:
                self._tables["features"].append_rows(group)
                continue
            keys = join_keys(group, ["instance", "sampling"]).to_pylist()
            self._tables["features"].update_part(path, group, keys)

    def _save_scores(
        self, runs: RunSettings, scoring_index: int, results: list[InstanceResult]
    ) -> None:
        # All runs of an instance stay in one part, so that rescoring them is atomic.
        results_by_path: dict[Path | None, list[InstanceResult]] = defaultdict(list)
        for result in results:
            results_by_path[self._run_paths.get(result.instance_id)].append(result)
        for path, group in results_by_path.items():
            rows = arrow_conversion.build_run_rows(group, runs, scoring_index)
            if path is None:
                self._tables["runs"].append_rows(rows)
                continue
            self._tables["runs"].update_part(path, rows, _list_rescored_ids(group))

    def _remove_outdated_notes(self, results: Sequence[InstanceResult]) -> None:
        """Remove the stored notes on the scores and features that ``results`` replace."""
        keys = [(instance_id, RUNS_NOTE_SUBJECT) for instance_id in _list_rescored_ids(results)]
        keys += [
            (instance_id, label)
            for instance_id, label in _list_sampling_keys(results)
            if label in self.completed_samplings.get(instance_id, ())
        ]
        for path, noted_ids in self._noted_ids.items():
            if outdated := [" ".join(key) for key in keys if key[0] in noted_ids]:
                part = self._tables["notes"].read_part(path)
                is_outdated = pc.is_in(join_keys(part, ["instance", "about"]), pa.array(outdated))
                self._tables["notes"].write_part(path, part.filter(pc.invert(is_outdated)))

    def _save_failures(self) -> None:
        if self.failures == self._saved_failures:
            return
        if self.failures:
            instance_ids, errors = zip(*sorted(self.failures.items()), strict=True)
            table = pa.table([instance_ids, errors], FAILURE_COLUMNS)
            assert self._study_id is not None
            write_parquet(self.directory / FAILURES_NAME, table, self._study_id)
        else:
            (self.directory / FAILURES_NAME).unlink(missing_ok=True)
        self._saved_failures = dict(self.failures)

    def _build_index(self) -> None:
        for _, part in self._tables["instances"].scan_parts(["instance", "file"]):
            self.instance_files |= {row["instance"]: row.get("file") for row in part.to_pylist()}
        self._index_features()
        run_columns = ["instance", "algorithm", "run"]
        for path, part in self._tables["runs"].scan_parts([*run_columns, SCORING_COLUMN]):
            instance_ids = _update_run_counts(self.scored_run_counts, part)
            self._run_paths |= dict.fromkeys(instance_ids, path)
            self.scoring_indices |= dict.fromkeys(instance_ids, 0) | _read_scoring_indices(part)
        for path, part in self._tables["fronts"].scan_parts(run_columns):
            for instance_id in _update_run_counts(self.stored_front_counts, part):
                self._front_paths[instance_id].append(path)
            counts = part["instance"].value_counts().flatten()
            self._front_row_counts.update(
                dict(zip(*(each.to_pylist() for each in counts), strict=True))
            )
        for path, part in self._tables["notes"].scan_parts(["instance"]):
            self._noted_ids[path] = set(part["instance"].to_pylist())
        if (path := self.directory / FAILURES_NAME).exists():
            columns = read_parquet(path, self._study_id, FAILURE_COLUMNS).to_pydict()
            self.failures = dict(zip(columns["instance"], columns["error"], strict=True))

    def _index_features(self) -> None:
        # Instances with equal mappings share one object, which saves memory.
        intern_rows = functools.cache(lambda rows: rows)
        completed, columns = self.completed_samplings, ["instance", "sampling", REVISION_COLUMN]
        for path, part in self._tables["features"].scan_parts(columns):
            values = part.to_pydict()
            revisions = values.get(REVISION_COLUMN, [0] * len(part))
            rows = {revision: FeatureRow(path, revision or 0) for revision in set(revisions)}
            rows_by_id: dict[str, dict[str, FeatureRow]] = defaultdict(dict)
            for instance_id, label, revision in zip(
                values["instance"], values["sampling"], revisions, strict=True
            ):
                rows_by_id[instance_id][label] = rows[revision]
            for instance_id, added in rows_by_id.items():
                stored = completed.get(instance_id, frozendict())
                completed[instance_id] = intern_rows(stored | added)


def read_fingerprints(directory: Path, study_id: str | None) -> dict[str, Fingerprint]:
    """Return the latest fingerprint of each instance that has one."""
    return {
        row["instance"]: make_fingerprint(row["definition"], np.array(row["objectives"], float))
        for _, part in PartitionedTable(directory / "fingerprints", study_id).scan_parts()
        for row in part.to_pylist()
    }


def _read_scoring_indices(part: pa.Table) -> dict[str, int]:
    """Return the scoring index of each instance for which a part of ``runs`` stores one."""
    if SCORING_COLUMN not in part.column_names:
        return {}
    rows = part.select(["instance", SCORING_COLUMN]).drop_null().unify_dictionaries()
    pairs = rows.group_by(rows.column_names, use_threads=False).aggregate([]).to_pydict()
    return dict(zip(pairs["instance"], pairs[SCORING_COLUMN], strict=True))


def _list_rescored_ids(results: Sequence[InstanceResult]) -> list[str]:
    return [each.instance_id for each in results if each.scores and each.scores.replaces_stored]


def _list_sampling_keys(results: Sequence[InstanceResult]) -> list[tuple[str, str]]:
    """Return the instance id and the label of each row of ``build_feature_rows``."""
    return [(result.instance_id, each.label) for result in results for each in result.features]


def _update_run_counts(run_counts: RunCounts, part: pa.Table) -> set[str]:
    """Add the runs in ``part``, numbered from 0, to ``run_counts``; return the part's instances."""
    groups = part.unify_dictionaries().group_by(["instance", "algorithm"], use_threads=False)
    columns = groups.aggregate([("run", "max")]).to_pydict()
    for instance_id, label, max_run_number in zip(
        columns["instance"], columns["algorithm"], columns["run_max"], strict=True
    ):
        counts = run_counts.setdefault(instance_id, {})
        counts[label] = max(max_run_number + 1, counts.get(label, 0))
    return set(columns["instance"])
