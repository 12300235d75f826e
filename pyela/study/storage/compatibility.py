"""Checks that a new specification and the current code are compatible with stored results."""

import functools
import json
from collections.abc import Iterator
from typing import Any

from pyela._core import InputError, __version__
from pyela.study.design.fingerprint import is_noisy
from pyela.study.specification.features_parser import COLUMN_KEYS
from pyela.study.specification.measures_parser import get_measure_hashes
from pyela.study.storage.manifest import MANIFEST_NAME, Manifest
from pyela.study.storage.result_store import ResultStore
from pyela.study.storage.sampling_changes import NEW_TABLE_REMEDY, iter_selection_differences

# A specification as `study.json` stores it, or one of its tables.
type JsonTable = dict[str, Any]


def check_manifest(manifest: Manifest, store: ResultStore) -> None:
    """Reject a manifest that lacks a sampling or scoring of ``store``, as an older copy does.

    A new revision or scoring would otherwise get an index that stored rows already have.
    """
    has_revisions = all(
        label in manifest.samplings and revision < len(manifest.list_revisions(label))
        for label, revision in store.list_used_revisions()
    )
    has_scorings = max(store.scoring_indices.values(), default=-1) < len(manifest.scorings)
    if not (has_revisions and has_scorings):
        raise InputError(
            f"{store.directory / MANIFEST_NAME} does not describe all stored results; restore the "
            "version that the last run wrote"
        )


def check_extension(
    manifest: Manifest, new: JsonTable, store: ResultStore, orphaned_count: int
) -> None:
    """Raise an ``InputError`` unless the specification ``new`` requests every result in ``store``.

    ``orphaned_count`` is the number of stored instances that ``new`` does not define. Settings
    without stored results may change.
    """
    old = manifest.specification
    differences = [
        *_iter_instance_differences(old, new, orphaned_count),
        *_iter_sampling_differences(manifest, new["features"], store),
        *_iter_run_differences(old.get("runs"), new.get("runs"), store),
        *(
            f"runs.indicator {name} was removed"
            for name in _list_scored_indicators(manifest, store)
            if "runs" in new and name not in new["runs"]["indicator"]
        ),
    ]
    if differences:
        raise InputError(
            f"{store.directory} holds results that this specification does not request: "
            f"{'; '.join(dict.fromkeys(differences))}. Undo that change, or use a new directory"
        )


def check_code(
    manifest: Manifest, new: Manifest, store: ResultStore, has_pending_work: bool
) -> None:
    """Reject changed user code that has stored results, and new work with another pyela version."""
    used_tables = _list_used_samplings(manifest, store)
    used_names = {
        "measure": {name for table in used_tables for name in get_measure_hashes(table)},
        "algorithm": set(store.get_max_run_counts()),
        "indicator": set(_list_scored_indicators(manifest, store)),
    }
    new_hashes = _get_source_hashes(new)
    differences = [
        f"the {kind} {name} has changed"
        for (kind, name), code in _get_source_hashes(manifest).items()
        if name in used_names[kind] and new_hashes.get((kind, name), code) != code
    ]
    if has_pending_work and manifest.versions[-1] != __version__:
        differences.append(f"pyela was {manifest.versions[-1]}, now {__version__}")
    if differences:
        raise make_code_error(store, "; ".join(differences))


def check_noisy_samplings(manifest: Manifest, new: Manifest, store: ResultStore) -> None:
    """Reject other measures for a noisy black box's rows, which a new walk may not reproduce."""
    old_tables, new_tables = manifest.samplings, new.samplings
    changed_labels = {label for label in old_tables if old_tables[label] != new_tables.get(label)}
    for instance_id, fingerprint in store.fingerprints.items() if changed_labels else ():
        for label, row in store.completed_samplings.get(instance_id, frozendict()).items():
            is_outdated = manifest.list_revisions(label)[row.revision] != new_tables[label]
            if label in changed_labels and is_outdated and is_noisy(fingerprint):
                raise InputError(
                    f"{instance_id} is noisy, so repeating {label!r} could change its stored "
                    f"features; {NEW_TABLE_REMEDY}, or replace them with --accept-new-code "
                    "(accept_new_code=True)"
                )


def make_code_error(store: ResultStore, difference: str) -> InputError:
    return InputError(
        f"{store.directory} holds results of other code: {difference}. Use a new directory or, if "
        "the results are still valid, --accept-new-code (accept_new_code=True)"
    )


def _get_source_hashes(manifest: Manifest) -> dict[tuple[str, str], str]:
    """Return the current hash of each custom measure, algorithm and indicator, by kind and name."""
    hashes = {
        ("measure", name): code
        for table in manifest.samplings.values()
        for name, code in get_measure_hashes(table).items()
    }
    hashes |= {("algorithm", label): codes[-1] for label, codes in manifest.code.items()}
    scoring = manifest.scoring
    return hashes | {("indicator", name): scoring[name].get("code", "") for name in scoring}


def _list_used_samplings(manifest: Manifest, store: ResultStore) -> list[JsonTable]:
    """Return the revisions of the samplings with which any stored row was computed."""
    used = sorted(store.list_used_revisions())
    return [manifest.list_revisions(label)[revision] for label, revision in used]


def _list_scored_indicators(manifest: Manifest, store: ResultStore) -> list[str]:
    """Return the indicators in which any instance has scores."""
    indices = set(store.scoring_indices.values())
    scorings = (each for index, each in enumerate(manifest.scorings) if index in indices)
    return sorted({name for scoring in scorings for name in scoring})


def _iter_instance_differences(
    old: JsonTable, new: JsonTable, orphaned_count: int
) -> Iterator[str]:
    if not orphaned_count:
        return
    subject = "instance is" if orphaned_count == 1 else "instances are"
    yield f"{orphaned_count:,} stored {subject} no longer in it"
    yield from _iter_differences("seed", old["seed"], new["seed"])
    old_tables, new_tables = old["instances"], new["instances"]
    if len(old_tables) == len(new_tables) == 1:
        yield from _iter_differences("instances", old_tables[0], new_tables[0])
    else:
        yield from _iter_differences("instances", old_tables, new_tables)
    if any("files" in table for table in old_tables) and old["seed"] == new["seed"]:
        yield "a file may be missing, or its content changed"


def _iter_sampling_differences(
    manifest: Manifest, new_tables: list[JsonTable], store: ResultStore
) -> Iterator[str]:
    new_by_label = _index_tables(new_tables)
    list_stored_columns = functools.cache(store.list_feature_columns)
    for old in _list_used_samplings(manifest, store):
        name, new = f"features.{old['label']}", new_by_label.get(old["label"])
        if new is None:
            yield f"{name} was removed"
            continue
        old_walk, new_walk = (each | dict.fromkeys(COLUMN_KEYS) for each in (old, new))
        yield from _iter_differences(name, old_walk, new_walk)
        if old_walk == new_walk and old != new:
            reasons = iter_selection_differences(old, new, list_stored_columns())
            yield from (f"{name} {reason}" for reason in reasons)


def _iter_run_differences(
    old: JsonTable | None, new: JsonTable | None, store: ResultStore
) -> Iterator[str]:
    run_counts = store.get_max_run_counts()
    if not run_counts or old is None:
        return
    if new is None:
        yield "runs was removed"
        return
    for key in ("budget", "checkpoints", "reference", "archive", "deduplicate"):
        yield from _iter_differences(f"runs.{key}", old[key], new[key])
    if max(run_counts.values()) > new["repeats"]:
        yield from _iter_differences("runs.repeats", old["repeats"], new["repeats"])
    old_by_label, new_by_label = _index_tables(old["algorithms"]), _index_tables(new["algorithms"])
    for label in run_counts:
        name = f"runs.algorithms.{label}"
        yield from _iter_differences(name, old_by_label.get(label), new_by_label.get(label))


def _index_tables(tables: list[JsonTable]) -> dict[str, JsonTable]:
    """Return, by label, the entries of each table that identify its results."""
    return {
        table["label"]: {key: value for key, value in table.items() if key != "description"}
        for table in tables
    }


def _iter_differences(name: str, old: object, new: object) -> Iterator[str]:
    """Describe each difference between two JSON values, whose dotted key is ``name``."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _iter_differences(f"{name}.{key}", old.get(key), new.get(key))
    elif isinstance(old, dict) and new is None:
        yield f"{name} was removed"
    elif old != new:
        yield f"{name} was {_format_value(old)}, now {_format_value(new)}"


def _format_value(value: object) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)
