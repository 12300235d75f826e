"""The manifest ``study.json``: the specification of a study, and the code that computed it."""

import dataclasses
import functools
import json
import reprlib
from pathlib import Path
from types import UnionType
from typing import Any

from pyela._core import InputError
from pyela._io.atomic_write import TEMPORARY_NAME, write_atomically

FORMAT_VERSION = 2
MANIFEST_NAME = "study.json"
LOCK_NAME = ".lock"
# This file exists while the main process calls user code, so it remains after a crash there.
RUNNING_MARKER_NAME = ".running"


@dataclasses.dataclass
class Manifest:
    """The content of ``study.json``. The field names are its keys, so they must not change."""

    # The versions of pyela that added results, in order.
    versions: list[str]
    specification: dict[str, Any]
    # By label, the source hash of each version of a custom algorithm that added results, in order.
    code: dict[str, list[str]]
    finished: bool = False
    # Both are None in a study of format 1. Every Parquet file is signed with `study_id`.
    study_id: str | None = None
    instance_count: int | None = None
    # Each `Scoring` that rows of the table `runs` may have, and the index of the specification's.
    scorings: list[dict[str, dict[str, Any]]] = dataclasses.field(default_factory=list)
    scoring_index: int = 0
    # Where the instance files and factories are; see `record_locations`.
    locations: dict[str, Any] = dataclasses.field(default_factory=dict)
    # By label, the tables that a sampling had before its measures changed, in order.
    earlier_samplings: dict[str, list[dict[str, Any]]] = dataclasses.field(default_factory=dict)

    @functools.cached_property
    def samplings(self) -> dict[str, dict[str, Any]]:
        """The table of each sampling of the specification, by label."""
        return {table["label"]: table for table in self.specification["features"]}

    def list_revisions(self, label: str) -> list[dict[str, Any]]:
        """Return the tables that rows of the sampling ``label`` may have; the last is current."""
        return [*self.earlier_samplings.get(label, ()), self.samplings[label]]

    @property
    def scoring(self) -> dict[str, dict[str, Any]]:
        """The definition of each indicator of the specification; empty if it has no runs."""
        return self.scorings[self.scoring_index] if self.scorings else {}


def write_manifest(directory: Path, manifest: Manifest) -> None:
    content = json.dumps({"format": FORMAT_VERSION} | dataclasses.asdict(manifest), indent=1) + "\n"
    write_atomically(directory / MANIFEST_NAME, lambda file: file.write(content.encode()))


def read_manifest(directory: Path) -> Manifest:
    path = directory / MANIFEST_NAME
    if not path.is_file():
        raise InputError(f"{directory} is not a study: it has no {MANIFEST_NAME}")
    try:
        entries = json.loads(path.read_bytes())
        if (version := entries["format"]) == 1:
            # Its `code` holds bytecode hashes, which depend on the Python version.
            entries |= {"code": {}, "study_id": None, "instance_count": None}
        if version in (1, FORMAT_VERSION):
            optional: dict[str, Any] = {"scorings": [], "scoring_index": 0, "locations": {}}
            entries = optional | {"earlier_samplings": {}} | entries
            manifest = Manifest(*(entries[field.name] for field in dataclasses.fields(Manifest)))
            _check_types(entries, versions=list, code=dict, locations=dict, earlier_samplings=dict)
            _check_types(entries, study_id=str | None, instance_count=int | None)
            _check_specification(manifest.specification)
            if manifest.versions:
                if runs := manifest.specification.get("runs"):
                    runs.setdefault("deduplicate", False)
                    default_scoring: dict[str, Any] = {name: {} for name in runs["indicator"]}
                    manifest.scorings = manifest.scorings or [default_scoring]
                    if manifest.scoring.keys() != default_scoring.keys():
                        raise ValueError("scorings does not match the indicators")
                return manifest
            raise ValueError("versions is empty")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is corrupt, or not pyela's ({error!r})") from None
    raise InputError(
        f"{directory} has format {version!r}; this version reads formats 1 to {FORMAT_VERSION}"
    )


def _check_specification(specification: dict[str, Any]) -> None:
    """Raise ``TypeError`` unless the entries that opening and extending use have their types."""
    _check_types(specification, seed=int, instances=list, features=list, runs=dict | None)
    number = int | float | None
    for table in specification["features"]:
        _check_types(table, label=str, sampling=str)
        _check_types(table, length=number, share=number, neighbours=number, walks=number)
    if runs := specification.get("runs"):
        _check_types(runs, algorithms=list, repeats=int, indicator=list, checkpoints=int | list)
        _check_types(runs, budget=int | dict, reference=str, archive=bool)
        for entry in runs["algorithms"]:
            _check_types(entry, label=str, **{"name" if "name" in entry else "function": str})


def _check_types(table: dict[str, Any], /, **types: type | UnionType) -> None:
    for key, expected_type in types.items():
        if not isinstance(table.get(key), expected_type):
            raise TypeError(f"{key} is {reprlib.repr(table[key]) if key in table else 'missing'}")


def find_manifest(directory: Path) -> Manifest | None:
    """Return the manifest, or None if ``directory`` is absent or empty; otherwise raise."""
    if (directory / MANIFEST_NAME).exists():
        return read_manifest(directory)
    study_files = {LOCK_NAME, RUNNING_MARKER_NAME, TEMPORARY_NAME, MANIFEST_NAME}
    if directory.exists() and any(path.name not in study_files for path in directory.iterdir()):
        raise InputError(f"{directory} holds other files and is not a study; use a new directory")
    return None
