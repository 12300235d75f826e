"""Parses the table that names a user's indicator or measure."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyela._validation.fields import get_required, validate_string, validate_table
from pyela.study.design.function_loader import find_function, get_function_name


def parse_function_table(
    table: object, base_directory: Path, *option_keys: str
) -> tuple[str, Callable[..., Any], dict[str, Any]]:
    """Return the ``label``, the ``function``, and those of ``option_keys`` that the table has."""
    entries = validate_table(table, ["function", "label", *option_keys])
    function = find_function(get_required(entries, "function"), base_directory)
    label = validate_string("label", entries.get("label", get_function_name(function)))
    return label, function, {key: entries[key] for key in option_keys if key in entries}
