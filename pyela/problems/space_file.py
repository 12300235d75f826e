"""A space file: the variables and the objectives of a problem, in TOML."""

import io
import math
import os
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
lazy import tomllib

from pyela._core import MAX_VALUE_COUNT, InputError
from pyela._io.compressed_files import read_file_content
from pyela._io.text_decoding import decode_text
from pyela._validation.arguments import validate_float, validate_integer
from pyela._validation.fields import get_required, prefix_errors, validate_string, validate_table
from pyela.problems.output_schema import parse_output_schema, reject_repeated_names
from pyela.spaces import BitStrings, Integers, Permutations, Space, Subsets

MAX_FILE_BYTES = 16 * 2**20
_MAX_RANGE_BOUND = 2**60
_KEY_BY_ALIAS = {
    "minimize": "minimise",
    "maximize": "maximise",
    "neighborhood": "neighbourhood",
    "minimum": "min",
    "maximum": "max",
}
_SETTING_KEYS = ("minimise", "maximise", "neighbourhood")


@dataclass(frozen=True)
class SpaceFile:
    """The content of a space file. Each attribute is the argument of ``BlackBox`` of that name.

    Attributes
    ----------
    space : Space
        The solutions and their neighbourhood.
    minimise, maximise : tuple of str
        The names of the objectives; at least one of the two is not empty.
    output_limits : mapping of str to (float or None, float or None)
        The feasible (minimum, maximum) of outputs; empty if there are none.
    """

    space: Space
    minimise: tuple[str, ...]
    maximise: tuple[str, ...]
    output_limits: Mapping[str, tuple[float | None, float | None]]


def is_space_file(path: str | os.PathLike[str]) -> bool:
    """Return whether a command's argument ``path`` has the suffix of a space file."""
    return Path(path).suffix.lower() == ".toml"


def read_space_file(path: str | os.PathLike[str]) -> SpaceFile:
    """Read and validate a space file. An ``InputError`` names the file and the key."""
    try:
        content = read_file_content(path, MAX_FILE_BYTES).data
    except ValueError as error:
        raise InputError(str(error)) from None
    with prefix_errors(os.fspath(path)):
        try:
            table = tomllib.loads(io.StringIO(decode_text(content).text, newline=None).read())
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid TOML: {error}") from None
        return _parse_space_file(table)


def _parse_space_file(table: object) -> SpaceFile:
    entries = _validate_keys(table, *_SETTING_KEYS, *_SPACE_PARSERS, "output_limits")
    for key, value in entries.items():
        _reject_misplaced_settings(key, value)
    space = _parse_space(entries)
    minimise, maximise = (
        _parse_names(key, entries.get(key, [])) for key in ("minimise", "maximise")
    )
    if not minimise and not maximise:
        raise InputError('name the objectives at the top of the file, as in minimise = ["size"]')
    with prefix_errors("output_limits"):
        limits = {
            name: _parse_limit(name, limit)
            for name, limit in validate_table(entries.get("output_limits", {})).items()
        }
    schema = parse_output_schema(maximise, minimise, None, limits)
    reject_repeated_names([*(space.names or ()), *schema.names])
    return SpaceFile(space, minimise, maximise, frozendict(limits))


def _validate_keys(table: object, *valid_keys: str) -> dict[str, Any]:
    """Return ``table`` with the spelling of ``valid_keys``, whatever its letter case or alias."""
    aliases = [alias for alias, key in _KEY_BY_ALIAS.items() if key in valid_keys]
    entries = validate_table(table, [*valid_keys, *aliases])
    for alias in filter(entries.__contains__, aliases):
        if (key := _KEY_BY_ALIAS[alias]) in entries:
            raise InputError(f"{key} is given twice, once as {alias}")
        entries[key] = entries.pop(alias)
    return entries


def _reject_misplaced_settings(header: str, table: object) -> None:
    """Raise if a top-level key follows a table's header, where TOML makes it part of that table."""
    for key in table if isinstance(table, Mapping) else ():
        if _KEY_BY_ALIAS.get(key.lower(), key.lower()) in _SETTING_KEYS:
            raise InputError(f"{key} is inside [{header}]; move it to the top of the file")


def _parse_names(key: str, value: object) -> tuple[str, ...]:
    names = value if isinstance(value, list) else [value]
    return tuple(validate_string(f"each name of {key}", name) for name in names)


def _parse_limit(name: str, limit: object) -> tuple[float | None, float | None]:
    with prefix_errors(name):
        if not isinstance(limit, Mapping) or not limit:
            raise InputError(f"expected {{min = ..., max = ...}} or one of the two, got {limit!r}")
        bounds = _validate_keys(limit, "min", "max")
        bounds = {key: validate_float(key, value) for key, value in bounds.items()}
        return bounds.get("min"), bounds.get("max")


def _parse_space(entries: Mapping[str, Any]) -> Space:
    keys = [key for key in _SPACE_PARSERS if key in entries]
    if len(keys) != 1:
        raise InputError(
            "expected one of [variables], bit_string, permutation and subset, "
            f"got {' and '.join(keys) or 'none'}"
        )
    options = {key: value for key, value in entries.items() if key == "neighbourhood"}
    with prefix_errors(keys[0]):
        return _SPACE_PARSERS[keys[0]](entries[keys[0]], options)


def _parse_variables(table: object, options: dict[str, Any]) -> Space:
    variables = {}
    for name, variable in validate_table(table).items():
        with prefix_errors(name):
            is_range = isinstance(variable, Mapping)
            variables[name] = _parse_range(variable) if is_range else _parse_values(variable)
    return Integers(variables, **options)


def _parse_range(table: object) -> range:
    entries = {"step": 1} | _validate_keys(table, "min", "max", "step")
    if any(isinstance(value, float) and not value.is_integer() for value in entries.values()):
        raise InputError("a range has integers; list other numbers, as in [0.1, 0.2, 0.5]")
    minimum = validate_integer(
        "min", get_required(entries, "min"), -_MAX_RANGE_BOUND, _MAX_RANGE_BOUND
    )
    maximum = validate_integer("max", get_required(entries, "max"), minimum, _MAX_RANGE_BOUND)
    values = range(minimum, maximum + 1, validate_integer("step", entries["step"], minimum=1))
    if len(values) > MAX_VALUE_COUNT:
        raise InputError(
            f"the range has {len(values):,} values, and the limit is {MAX_VALUE_COUNT:,}; "
            "give a larger step"
        )
    return values


def _parse_values(values: object) -> list[Any]:
    if not isinstance(values, list):
        raise InputError(
            "expected a list of values, or a range such as {min = 1, max = 9}; "
            f"got {reprlib.repr(values)}"
        )
    for value in values:
        if not (isinstance(value, str | int) or (type(value) is float and math.isfinite(value))):
            raise InputError(
                f"a value is a string, a finite number, true or false; got {reprlib.repr(value)}"
            )
    return values


def _parse_bit_string(value: Any, options: dict[str, Any]) -> Space:
    if isinstance(value, list):
        return BitStrings(len(value), names=tuple(value), **options)
    return BitStrings(validate_integer("the number of bits", value), **options)


def _parse_permutation(value: object, options: dict[str, Any]) -> Space:
    return Permutations(validate_integer("the number of items", value), **options)


def _parse_subset(table: object, options: dict[str, Any]) -> Space:
    if not isinstance(table, Mapping):
        raise InputError(f"expected {{n = 50, k = 5}} for 5 of 50 items, got {reprlib.repr(table)}")
    entries = _validate_keys(table, "n", "k")
    return Subsets(get_required(entries, "n"), get_required(entries, "k"), **options)


_SPACE_PARSERS: dict[str, Callable[[Any, dict[str, Any]], Space]] = {
    "variables": _parse_variables,
    "bit_string": _parse_bit_string,
    "permutation": _parse_permutation,
    "subset": _parse_subset,
}
