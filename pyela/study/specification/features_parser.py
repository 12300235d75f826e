"""Parses the ``[[features]]`` tables of a specification into labelled samplings.

A sampling's ``stream`` is hashed into its seed. It defaults to the label, such as
``random_walk length=100``.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyela._core import InputError
from pyela._validation.arguments import validate_choice
from pyela._validation.fields import (
    ensure_list,
    enumerate_tables,
    find_value,
    get_required,
    is_list,
    prefix_errors,
    validate_string,
    validate_table,
)
from pyela.landscape import AdaptiveWalk, Enumeration, RandomWalk, Sampling
from pyela.study.specification.measures_parser import (
    get_measure_hashes,
    parse_measures,
    restore_measures,
    serialise_measures,
)

MAX_SAMPLINGS = 10_000
_SAMPLING_CLASSES = frozendict({cls.kind: cls for cls in (Enumeration, RandomWalk, AdaptiveWalk)})
# These keys select a sampling's columns. They are not in its label, so they leave its seed alone.
COLUMN_KEYS = ("measures", "standard_errors")
# The keys of a table that are not fields of a ``Sampling``.
_STUDY_KEYS = ("sampling", "label", "stream")


def parse_features(
    tables: object, base_directory: Path
) -> tuple[dict[str, Sampling], dict[str, str]]:
    """Parse one or several tables or ``Sampling`` objects into samplings and streams, by label."""
    samplings: dict[str, Sampling] = {}
    streams: dict[str, str] = {}
    for location, table in enumerate_tables("features", tables):
        with prefix_errors(location):
            for label, sampling in _expand_table(table, base_directory):
                stream = None if isinstance(table, Sampling) else find_value(table, "stream")
                stream = label if stream is None else validate_string("stream", stream)
                existing = samplings.setdefault(label, sampling)
                if streams.setdefault(label, stream) != stream or (
                    existing is not sampling
                    and serialise_sampling(label, existing) != serialise_sampling(label, sampling)
                ):
                    raise InputError(f"two samplings are labelled {label!r}; give one a label")
            _check_sampling_count(len(samplings))
    _check_measure_names(samplings)
    return samplings, streams


def serialise_sampling(label: str, sampling: Sampling, stream: str | None = None) -> dict[str, Any]:
    """Return the sampling's table in the stored specification, without a default ``stream``."""
    fields = vars(sampling) | {
        "measures": serialise_measures(sampling),
        "stream": None if stream == label else stream,
    }
    settings = {
        name: value for name, value in fields.items() if value is not None and value is not False
    }
    return {"label": label, "sampling": sampling.kind} | settings


def restore_sampling(table: dict[str, Any]) -> Sampling:
    """Return the sampling of a stored table. It loads no code: a custom measure gives NaN."""
    settings = {key: table[key] for key in table.keys() - {*_STUDY_KEYS, "measures"}}
    measures = restore_measures(table.get("measures"))
    return _SAMPLING_CLASSES[table["sampling"]](**settings, measures=measures)


def _check_measure_names(samplings: dict[str, Sampling]) -> None:
    """Samplings share the columns of one table, so a name must stand for one measure."""
    hashes: dict[str, str] = {}
    for label, sampling in samplings.items():
        for name, code in get_measure_hashes(serialise_sampling(label, sampling)).items():
            if hashes.setdefault(name, code) != code:
                raise InputError(f"features: two different measures are named {name}")


def _expand_table(table: object, base_directory: Path) -> Iterator[tuple[str, Sampling]]:
    """Yield a label and a sampling for each combination of the values that ``table`` lists."""
    if isinstance(table, Sampling):
        yield _format_label(table.kind, table), table
        return
    if (kind := find_value(validate_table(table), "sampling")) is None:
        # Report a misspelt key, if there is one, rather than the missing key.
        all_keys = [key for cls in _SAMPLING_CLASSES.values() for key in _list_keys(cls)]
        get_required(validate_table(table, all_keys), "sampling")
    cls = _SAMPLING_CLASSES[validate_choice("sampling", kind, _SAMPLING_CLASSES)]
    entries = validate_table(table, _list_keys(cls))
    label = entries.get("label")
    entries = {key: entries[key] for key in entries if key not in _STUDY_KEYS}
    columns = {key: entries.pop(key) for key in COLUMN_KEYS if key in entries}
    columns["measures"] = parse_measures(columns.get("measures"), base_directory)
    levels = {name: ensure_list(name, value) for name, value in entries.items()}
    _check_sampling_count(math.prod(map(len, levels.values())))
    for values in itertools.product(*levels.values()):
        sampling = cls(**dict(zip(levels, values, strict=True)), **columns)
        if label is None:
            yield _format_label(cls.kind, sampling), sampling
        elif any(map(is_list, entries.values())):
            yield _format_label(validate_string("label", label), sampling), sampling
        else:
            yield validate_string("label", label), sampling


def _check_sampling_count(count: int) -> None:
    if count > MAX_SAMPLINGS:
        raise InputError(f"{count:,} samplings exceed the limit of {MAX_SAMPLINGS:,}")


def _list_keys(cls: type[Sampling]) -> list[str]:
    keys = [*_STUDY_KEYS, *(field.name for field in dataclasses.fields(cls))]
    # An enumeration draws no random numbers.
    return [key for key in keys if key != "stream" or cls is not Enumeration]


def _format_label(prefix: str, sampling: Sampling) -> str:
    """Return ``prefix`` followed by the non-default settings, except for ``COLUMN_KEYS``."""
    settings = [
        f"{field.name}={value}"
        for field in dataclasses.fields(sampling)
        if field.name not in COLUMN_KEYS
        and (value := getattr(sampling, field.name)) != field.default
    ]
    return " ".join([prefix, *settings])
