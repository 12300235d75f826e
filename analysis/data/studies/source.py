"""One study among several: its tables, and what identifies its labels and its problems.

This package may not import ``pyela.Study``. It reads the study's public attributes, and the source
hashes and fingerprints in the documented format of the study directory.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from pyela.analysis.data.arrays import Floats

# These settings select a sampling's columns, and do not change its walk.
_COLUMN_SETTINGS = ("measures", "standard_errors")
# The numbers of repeats and of probe solutions in a fingerprint.
_PROBE_SHAPE = 2, 8
_TABLES_BY_KEY = frozendict(
    instance=("instances", "features", "runs"),
    problem=("instances",),
    sampling=("samplings", "features"),
    algorithm=("algorithms", "runs"),
)


class StudyTables(Protocol):
    """The part of ``pyela.Study`` that ``Dataset.of`` reads."""

    folder: Path

    @property
    def specification(self) -> dict[str, Any]: ...
    @property
    def version(self) -> str: ...
    @property
    def indicators(self) -> dict[str, bool]: ...
    @property
    def instances(self) -> pd.DataFrame: ...
    @property
    def samplings(self) -> pd.DataFrame: ...
    @property
    def algorithms(self) -> pd.DataFrame: ...
    @property
    def features(self) -> pd.DataFrame: ...
    @property
    def runs(self) -> pd.DataFrame: ...
    @property
    def instance_groups(self) -> pd.Series: ...


class Fingerprint(NamedTuple):
    """The hash of a factory's problem, and a black box's outputs by repeat, probe and output."""

    definition: str
    outputs: Floats


@dataclass(eq=False)
class Source:
    """A study's tables, in which ids and labels can be replaced without changing the study.

    ``definitions[column][label]`` is equal in two studies if the label of a "sampling", a custom
    "measure", an "algorithm" or an "indicator" means the same in both. ``run_settings`` is the
    specification's ``runs``.
    """

    name: str
    seed: int
    version: str
    run_settings: dict[str, Any]
    instances: pd.DataFrame
    samplings: pd.DataFrame
    algorithms: pd.DataFrame
    features: pd.DataFrame
    runs: pd.DataFrame
    groups: pd.Series
    factories: set[str]
    fingerprints: dict[str, Fingerprint]
    definitions: dict[str, dict[str, object]]

    def replace_labels(self, column: str, new_labels: Mapping[str, str]) -> None:
        """Replace values of ``column`` in every table that has it, or a measure's name."""
        if column == "measure":
            for label, new_label in new_labels.items():
                pattern = rf"{re.escape(label)}_(avg|sd|r1|sk|kr)_[ra]ws(_se)?"
                names = [name for name in self.features if re.fullmatch(pattern, str(name))]
                self.features = self.features.rename(
                    columns={name: new_label + str(name).removeprefix(label) for name in names}
                )
            return
        for name in _TABLES_BY_KEY[column]:
            table = getattr(self, name)
            labels = table[column].map(lambda label: new_labels.get(label, label))
            setattr(self, name, table.assign(**{column: labels}))
        if column == "instance":
            self.groups = self.groups.rename(new_labels)
            self.fingerprints = {new_labels.get(k, k): v for k, v in self.fingerprints.items()}


def name_studies(studies: Sequence[StudyTables]) -> list[str]:
    """Return each study's name in notes: that of its directory, or its path if names repeat."""
    paths = [study.folder.resolve() for study in studies]
    has_unique_names = len({path.name for path in paths}) == len(set(paths))
    return [path.name if has_unique_names else str(path) for path in paths]


def read_source(study: StudyTables, name: str) -> Source:
    specification = study.specification
    run_settings = specification.get("runs", {})
    groups = study.instance_groups  # This also verifies the checksums of the fingerprints.
    manifest = json.loads((study.folder / "study.json").read_bytes())
    # The hashes of format 1 depend on the Python version.
    hashes = manifest["code"] if manifest["format"] > 1 else {}
    scoring = (manifest.get("scorings") or [{}])[manifest.get("scoring_index", 0)]
    indicator_definitions: dict[str, object] = {
        indicator: (maximise, scoring.get(indicator, {}).get("code"))
        for indicator, maximise in study.indicators.items()
    }
    sampling_definitions: dict[str, object] = {
        table["label"]: {key: table[key] for key in table if key not in _COLUMN_SETTINGS}
        for table in specification["features"]
    }
    measure_definitions: dict[str, object] = {
        item["label"]: item["code"]
        for table in specification["features"]
        for item in table.get("measures", ())
        if isinstance(item, Mapping)
    }
    algorithm_definitions: dict[str, object] = {
        table["label"]: (
            table.get("name"),
            table.get("parameters"),
            hashes.get(table["label"], [None])[-1],
        )
        for table in run_settings.get("algorithms", ())
    }
    return Source(
        name,
        specification["seed"],
        study.version,
        run_settings,
        study.instances,
        study.samplings,
        study.algorithms,
        study.features,
        study.runs,
        groups,
        {table["factory"] for table in specification["instances"] if "factory" in table},
        _read_fingerprints(study.folder / "fingerprints"),
        {
            "sampling": sampling_definitions,
            "measure": measure_definitions,
            "algorithm": algorithm_definitions,
            "indicator": indicator_definitions,
        },
    )


def _read_fingerprints(directory: Path) -> dict[str, Fingerprint]:
    """Return the last fingerprint of each instance that has one."""
    fingerprints = {}
    for path in sorted(directory.glob("part-*.parquet")):
        for row in pd.read_parquet(path).to_dict("records"):
            outputs = np.asarray(row["objectives"], float)
            shape = *_PROBE_SHAPE, len(outputs) // int(np.prod(_PROBE_SHAPE))
            fingerprints[row["instance"]] = Fingerprint(row["definition"], outputs.reshape(shape))
    return fingerprints
