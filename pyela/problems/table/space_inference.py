"""Inference of a search space from the values in a table's variable columns.

A code is the zero-based index of a variable's value among that variable's values.
"""

import contextlib
import json
import math
import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, override

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela._core import MAX_VALUE_COUNT
from pyela.problems.table.digit_strings import split_digits
from pyela.problems.table.layout import Layout
from pyela.problems.table.reader import EncodedColumn, TableReader
from pyela.spaces import BitStrings, Codes, Integers, Permutations, SolutionsLike, Space

_VALUE_BY_LABEL = frozendict({"None": None, "True": True, "False": False})


@dataclass(frozen=True)
class _LabelledPermutations(Permutations):
    """Permutations of values other than 0 to n - 1. ``items`` maps between values and codes."""

    items: Integers = field(kw_only=True)

    @override
    def decode(self, codes: NDArray[np.integer]) -> NDArray[Any]:
        return self.items.decode(codes)

    @override
    def encode(self, solutions: SolutionsLike) -> Codes:
        return self.items.encode(solutions)


def expand_variables(
    reader: TableReader, layout: Layout, columns: Mapping[Hashable, EncodedColumn]
) -> tuple[list[str], list[EncodedColumn]]:
    """Return the name and the column of each variable. Digit strings give one for each digit."""
    names: list[str] = []
    variables: list[EncodedColumn] = []
    for name, column in columns.items():
        is_only_variable = len(columns) == 1
        if layout.kind != "plain":
            column = column._replace(values=_restore_values(column.values, layout, reader))
        elif digits := split_digits(column, is_only_variable=is_only_variable):
            prefix = "x" if is_only_variable else f"{name}_"
            names += [f"{prefix}{i + 1}" for i in range(len(digits))]
            variables += digits
            continue
        if len(column.values) > MAX_VALUE_COUNT:
            raise reader.make_error(
                f"column {name!r} has {len(column.values):,} distinct values, and a variable at "
                f"most {MAX_VALUE_COUNT:,}; round it, or name the variables without it"
            )
        names.append(str(name))
        variables.append(column)
    if all(len(column.values) == 1 for column in variables):
        raise reader.make_error("expected a variable column with at least two values")
    return names, variables


def infer_space(columns: list[EncodedColumn]) -> tuple[Space, list[EncodedColumn]]:
    """Return the space of the variables ``columns``, and the columns with that space's codes."""
    n, domains = len(columns), [column.values for column in columns]
    is_complete = math.prod(map(len, domains)) <= len(columns[0].codes)
    # A constant 0 or 1 is a bit, unless that would make a complete table incomplete.
    bit_domains = [[0, 1]] if is_complete else [[0, 1], [0], [1]]
    if all(domain in bit_domains for domain in domains):
        return BitStrings(n), [_recode_column(column, [0, 1]) for column in columns]
    if n > 2 and max(map(len, domains)) <= n == len(set().union(*domains)):
        items = domains[0]
        if len(items) < n:
            values = pd.Series([value for domain in domains for value in domain], dtype=object)
            items = pd.factorize(values, sort=True)[1].tolist()
        if len(items) == n:
            recoded = [_recode_column(column, items) for column in columns]
            codes = np.column_stack([column.codes for column in recoded])
            if (np.sort(codes) == np.arange(n)).all():
                if items == list(range(n)):
                    return Permutations(n), recoded
                return _LabelledPermutations(n, items=Integers([items] * n)), recoded
    return Integers(domains), columns


def _recode_column(column: EncodedColumn, values: list[Any]) -> EncodedColumn:
    """Return ``column`` with the codes of ``values``, which include its own."""
    if column.values == values:
        return column
    code_by_value = {value: code for code, value in enumerate(values)}
    new_codes = np.array([code_by_value[value] for value in column.values])
    return EncodedColumn(new_codes[column.codes], values)


def _restore_values(values: list[Any], layout: Layout, reader: TableReader) -> list[Any]:
    """Undo what an export has done to the types of ``values``, if they stay distinct."""
    restored = values
    if layout.kind == "optuna":
        # An empty cell makes pandas store integers as floats, and read booleans as text.
        present = [value for value in values if value is not None]
        if all(isinstance(value, float) and value.is_integer() for value in present):
            restored = [None if value is None else int(value) for value in values]
        elif reader.path and set(present) <= {"True", "False"}:
            restored = [None if value is None else value == "True" for value in values]
    elif reader.path:
        restored = list(map(_parse_label, values))
    return restored if len(set(restored)) == len(values) else values


def _parse_label(cell: object) -> object:
    """Return the value of a log's ``cell``, in which a string that looks like another is JSON."""
    if not isinstance(cell, str):
        return cell
    if cell in _VALUE_BY_LABEL:
        return _VALUE_BY_LABEL[cell]
    if re.match(r'"|-?[0-9]', cell):
        with contextlib.suppress(ValueError):
            return json.loads(cell)
    return cell
