"""Reading and writing of description.txt, the YAML metadata of an ASlib scenario."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from pyela.analysis.data.column_validation import to_snake_case


@dataclass(frozen=True)
class Description:
    """The entries of description.txt that pyela uses.

    ``measure`` is the name of the first performance measure. ``cutoff`` is the time limit of a run:
    None if the measure is not a runtime, and infinite if unknown. ``feature_cutoff`` is the time
    limit of the feature computation. A step is a group of features that are computed together:
    ``features`` are those of the default steps, and ``steps`` also holds the steps that these
    require.

    The other attributes are from pyela's extensions of the format. ``penalty`` is the result
    assigned to a failed run. ``original_names`` maps the scenario's identifiers to the names in the
    exported data, by kind: "measures", "algorithms", "features" or "instances".
    """

    measure: str
    maximise: bool
    cutoff: float | None
    feature_cutoff: float
    features: list[str]
    steps: list[str]
    penalty: float | None
    is_cost_in_evaluations: bool
    original_names: dict[str, dict[str, str]]

    def get_original_name(self, kind: str, identifier: str) -> str:
        return self.original_names.get(kind, {}).get(identifier, identifier)


class _Dumper(yaml.SafeDumper):
    """Also quotes the strings that R's YAML parser would convert, such as n, y and 1e5."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None if re.match("[A-Za-z].", data) else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def write_description(path: Path, entries: dict[str, Any]) -> None:
    """Write ``entries`` as ASCII, in their order."""
    path.write_text(yaml.dump(entries, Dumper=_Dumper, sort_keys=False), "ascii")


def read_description(path: Path) -> Description:
    """Read the first performance measure and the default instance feature steps."""
    try:
        return _parse_description(yaml.safe_load(path.read_bytes()) or {})
    except (yaml.YAMLError, RecursionError) as error:
        reason = " ".join(str(error).split())
        raise ValueError(f"{path}: not an ASlib description: {reason}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _parse_description(entries: Any) -> Description:
    if not isinstance(entries, dict):
        raise ValueError("not an ASlib description: expected YAML lines such as 'maximize: false'")
    is_runtime = _parse_choice(entries, "performance_type", "runtime", "solution_quality")
    cutoff = None
    if is_runtime:
        if "algorithm_cutoff_time" not in entries:
            raise ValueError("'algorithm_cutoff_time' is missing; write '?' if it is unknown")
        is_unknown = entries.get("cutoff_is_upper_bound")
        cutoff = math.inf if is_unknown else _parse_cutoff(entries, "algorithm_cutoff_time")
    features, steps = _parse_steps(entries)
    originals = _get_mapping(entries, "original_names")
    original_names = {
        kind: {str(new): str(old) for new, old in _get_mapping(originals, kind).items()}
        for kind in originals
    }
    # The steps group the features by their missing values; the extension has their original order.
    ordered = [name for name in original_names.get("features", {}) if name in features]
    return Description(
        measure=str(_get_list(entries, "performance_measures")[0]),
        maximise=_parse_choice(entries, "maximize", "true", "false"),
        cutoff=cutoff,
        feature_cutoff=_parse_cutoff(entries, "features_cutoff_time"),
        features=list(dict.fromkeys(ordered + features)),
        steps=steps,
        penalty=_parse_number(entries, "failure_penalty"),
        is_cost_in_evaluations=entries.get("feature_cost_unit") == "evaluations",
        original_names=original_names,
    )


def _parse_steps(entries: dict[str, Any]) -> tuple[list[str], list[str]]:
    """Return the features of the default steps, and these steps with those that they require."""
    definitions = _get_mapping(entries, "feature_steps")
    algorithm_steps = _get_mapping(entries, "algorithm_feature_steps")
    defaults = [
        step
        for step in dict.fromkeys(map(str, _get_list(entries, "default_steps")))
        if step in definitions or step not in algorithm_steps
    ]
    features: list[str] = []
    steps = defaults.copy()
    for step in steps:  # also visits the steps that it appends
        if step not in definitions:
            key = "default_steps" if step in defaults else "requires"
            raise ValueError(f"the step {step!r} in {key!r} is not defined in 'feature_steps'")
        definition = _get_mapping(definitions, step)
        if step in defaults:
            if "provides" not in definition:
                raise ValueError(f"'provides' is missing from the feature step {step!r}")
            features += map(str, _to_list(definition["provides"]))
        required = dict.fromkeys(map(str, _to_list(definition.get("requires") or [])))
        steps.extend(name for name in required if name not in steps)
    return features, steps


def _to_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _get_list(entries: dict[str, Any], key: str) -> list[Any]:
    if not (values := _to_list(entries.get(key))):
        raise ValueError(f"{key!r} is {'empty' if key in entries else 'missing'}")
    return values


def _get_mapping(entries: dict[str, Any], key: str) -> dict[str, Any]:
    """Return an optional entry's mapping, with text keys."""
    if not isinstance(value := entries.get(key) or {}, dict):
        raise ValueError(
            f"{key!r} must be a mapping of indented 'name: value' lines, got {value!r}"
        )
    return {str(name): each for name, each in value.items()}


def _parse_choice(entries: dict[str, Any], key: str, first: str, second: str) -> bool:
    """Return True if the first measure's entry is ``first``, and False if it is ``second``."""
    value = _get_list(entries, key)[0]
    if (choice := to_snake_case(value)) not in (first, second):
        raise ValueError(f"{key!r} must be {first} or {second} for each measure, got {value!r}")
    return choice == first


def _parse_number(entries: dict[str, Any], key: str) -> float | None:
    """Return None for an entry that is absent, empty or ?."""
    if (value := entries.get(key)) in (None, "?"):
        return None
    try:
        return float(value)
    except TypeError, ValueError:
        raise ValueError(f"{key!r} must be a number or '?', got {value!r}") from None


def _parse_cutoff(entries: dict[str, Any], key: str) -> float:
    """Return infinity for an unknown cutoff, which scenarios write as ?, 0 or nothing."""
    cutoff = _parse_number(entries, key)
    return cutoff if cutoff is not None and cutoff > 0 else math.inf
