"""Validation of the tables and values of a TOML file, with errors that name the offending key."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from pyela._core import InputError
from pyela._validation.arguments import validate_choice


@contextlib.contextmanager
def prefix_errors(location: object) -> Iterator[None]:
    """Prefix the message of any ``InputError`` in the block with ``location``."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def validate_table(table: object, valid_keys: Iterable[str] | None = None) -> dict[str, Any]:
    """Return ``table`` as a dict. Keys must match ``valid_keys``, if given, and take their case."""
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table of keys and values, got {table!r}")
    choices = None if valid_keys is None else list(valid_keys)
    entries: dict[str, Any] = {}
    for key, value in table.items():
        if choices is not None and key not in choices:
            key = validate_choice("key", key, choices)
        if key in entries:
            raise InputError(f"{key} is given twice")
        entries[key] = value
    return entries


def find_value(table: Mapping[str, Any], key: str) -> Any:
    """Return the value of the lower-case ``key``, matched case-insensitively; None if absent."""
    return next((value for name, value in table.items() if str(name).lower() == key), None)


def get_required(table: Mapping[str, Any], key: str) -> Any:
    if key not in table:
        raise InputError(f"{key} is missing")
    return table[key]


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range | np.ndarray)


def ensure_list(name: str, value: Any) -> list[Any]:
    """Return a sequence or a single value as a non-empty list, with numpy scalars converted."""
    items = list(value) if is_list(value) else [value]
    if not items:
        raise InputError(f"{name} is an empty list")
    return [item.item() if isinstance(item, np.generic) else item for item in items]


def validate_string(name: str, value: object) -> str:
    """Return ``value`` without surrounding whitespace; it must not be blank."""
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} must be a non-empty string, got {value!r}")
    return value.strip()


def validate_boolean(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, got {value!r}")
    return value


def enumerate_tables(name: str, value: object) -> Iterator[tuple[str, Any]]:
    """Yield each of one or several tables, after its name in messages, such as ``features[2]``."""
    tables = ensure_list(name, value)
    for number, table in enumerate(tables, 1):
        yield (name if len(tables) == 1 else f"{name}[{number}]"), table
