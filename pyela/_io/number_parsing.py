"""Conversion of text columns to numbers, with a decimal point or a decimal comma.

The index of each table and column holds line numbers, which error messages quote.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# Cells, in lower case, that stand for a missing value.
MISSING_TOKENS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"]
# Thousands separators other than the point and the comma.
_GROUPING_CHARACTERS = " '’\u00a0\u202f"
# An id or a bit string: as a number it would lose its leading zeros or its last digits.
_IDENTIFIER_PATTERN = r"(?:0[0-9]+|[-+−]?[0-9]{19,})"
# The leading rows that exclude most columns of text, and tell the decimal separator of most others.
_SAMPLE_ROW_COUNT = 100
# An integer of up to this many characters is exact as a float, which a missing cell makes it.
_MAX_PLAIN_INTEGER_LENGTH = 15
_NON_ZERO_DIGITS_TO_ONE = bytes.maketrans(b"23456789", b"11111111")


def _make_grouping_pattern(decimal_separator: str) -> str:
    return f"[{'.' if decimal_separator == ',' else ','}{_GROUPING_CHARACTERS}]"


def _make_number_pattern(decimal_separator: str) -> str:
    grouping = _make_grouping_pattern(decimal_separator)
    integer = f"[0-9]+|[1-9][0-9]{{0,2}}(?:{grouping}[0-9]{{3}})+"
    mantissa = f"(?:{integer})(?:[{decimal_separator}][0-9]*)?|[{decimal_separator}][0-9]+"
    return f"[-+−]?(?:(?:{mantissa})(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?)"


_NUMBER_PATTERNS = {separator: re.compile(_make_number_pattern(separator)) for separator in ".,"}


def list_arrow_chunks(cells: pd.Series[str]) -> list[pa.Array]:
    """Return the Arrow arrays that hold ``cells``, without a copy."""
    array = pa.array(cells.array)
    return [array] if isinstance(array, pa.Array) else array.chunks or [array.combine_chunks()]


def is_numeric_text(cells: pd.Series[str]) -> pd.Series[bool]:
    """Return whether each cell is a number, with either decimal separator."""
    pattern = f"(?:{_make_number_pattern('.')}|{_make_number_pattern(',')})"
    return cells.str.fullmatch(pattern, na=False)


def _translate_bytes(cells: pa.Array, table: bytes) -> pa.Array:
    """Apply ``bytes.translate`` to all cells at once, which is faster than Arrow's replacement."""
    validity, offsets, data = cells.buffers()
    buffers = [validity, offsets, pa.py_buffer(data.to_pybytes().translate(table))]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)


class _TextColumn:
    """A column's cells, classified through their *shapes*: the text with each of 2 to 9 as 1.

    No pattern here tells those digits apart, and a million numbers have a few thousand shapes, so
    the regular expressions run on the distinct shapes only.
    """

    def __init__(self, cells: pd.Series[str]) -> None:
        self.cells = cells
        self._array = pa.concat_arrays(list_arrow_chunks(cells)).cast(pa.large_string())
        shapes = _translate_bytes(self._array, _NON_ZERO_DIGITS_TO_ONE)
        encoded = shapes.dictionary_encode(null_encoding="encode")
        self._shapes = encoded.dictionary.fill_null("")
        self._shape_indices: NDArray[np.int32] = encoded.indices.to_numpy()
        fits_point = self._match_shapes(_make_number_pattern("."))
        fits_comma = self._match_shapes(_make_number_pattern(","))
        self._is_number = fits_point | fits_comma
        self._has_point, self._has_comma = fits_point & ~fits_comma, fits_comma & ~fits_point

    def _match_shapes(self, pattern: str) -> NDArray[np.bool_]:
        matches = pc.match_substring_regex(self._shapes, f"^(?:{pattern})$")
        return np.asarray(matches)

    def _select_cells(self, shape_mask: NDArray[np.bool_]) -> pd.Series[str]:
        return (
            self.cells[shape_mask[self._shape_indices]] if shape_mask.any() else self.cells.iloc[:0]
        )

    def is_numeric(self, is_missing: Callable[[str, str], bool] | None) -> bool:
        """Return whether every cell is a number, but no identifier, or is missing."""
        is_token = pc.is_in(pc.utf8_lower(self._shapes), pa.array(MISSING_TOKENS))
        is_text = ~self._is_number & ~np.asarray(is_token)
        if is_text.any():
            if is_missing is None or not self._is_number.any():
                return False
            name = str(self.cells.name)
            if not all(is_missing(name, cell) for cell in self._select_cells(is_text).unique()):
                return False
        return not self._match_shapes(_IDENTIFIER_PATTERN).any()

    def detect_decimal_separator(self) -> str | None:
        """Return the separator if some cell is unambiguous, as 0,5 is and 1,234 is not."""
        has_point, has_comma = self._has_point.any(), self._has_comma.any()
        if has_point and has_comma:
            conflicts = map(self._select_cells, (self._has_point, self._has_comma))
            minority, majority = sorted(conflicts, key=len)
            raise ValueError(
                f"line {minority.index[0]}: {minority.iloc[0]!r} in column {self.cells.name!r} has "
                f"a different decimal separator than {majority.iloc[0]!r} on line "
                f"{majority.index[0]}"
            )
        return "." if has_point else "," if has_comma else None

    def infer_decimal_separator(self, detected: set[str], delimiter: str) -> str:
        """Return the separator of an undecided column, given those ``detected`` in the others."""
        if len(detected) == 1:
            return next(iter(detected))
        pattern = ".*[.,].*" if delimiter == ";" or detected else ".*,.*"
        if len(ambiguous := self._select_cells(self._is_number & self._match_shapes(pattern))):
            raise ValueError(
                f"line {ambiguous.index[0]}: {ambiguous.iloc[0]!r} in column {self.cells.name!r} "
                "may have a decimal or a thousands separator; save numbers with a decimal point, "
                "ungrouped"
            )
        return "."

    def parse_numbers(self, decimal_separator: str, keep_missing_tokens: bool) -> NDArray[Any]:
        """Return integers or floats. With missing cells, return floats with NaN, or objects."""
        if self._is_number.all():
            return self._parse_cells(self._array, decimal_separator)
        is_number = self._is_number[self._shape_indices]
        numbers = self._parse_cells(self._array.filter(is_number), decimal_separator)
        has_tokens = keep_missing_tokens and (~self._is_number & self._match_shapes(".+")).any()
        is_inexact = numbers.dtype.kind == "i" and np.abs(numbers).max() > 2**53
        values = np.full(len(is_number), np.nan, object if has_tokens or is_inexact else float)
        values[is_number] = numbers
        if has_tokens:
            values[~is_number] = (tokens := self.cells[~is_number]).mask(tokens == "")
        return values

    def _parse_cells(self, cells: pa.Array, decimal_separator: str) -> NDArray[Any]:
        grouping = _make_grouping_pattern(decimal_separator)
        shapes = self._shapes.filter(self._is_number)
        for pattern, replacement in (f"{grouping}|^[+]", ""), ("−", "-"):
            if _has_match(shapes, pattern):
                cells = pc.replace_substring_regex(cells, pattern, replacement)
                shapes = pc.replace_substring_regex(shapes, pattern, replacement)
        if decimal_separator == ",":
            cells = _translate_bytes(cells, bytes.maketrans(b",", b"."))
        is_integer = pc.all(pc.match_substring_regex(shapes, "^-?[0-9]{1,18}$")).as_py()
        return np.asarray(cells.cast(pa.int64() if is_integer else pa.float64()))


def convert_numeric_columns(
    table: pd.DataFrame,
    delimiter: str,
    text_columns: set[str],
    is_missing: Callable[[str, str], bool] | None = None,
    *,
    keep_missing_tokens: bool = False,
    file_separators: set[str] | None = None,
) -> pd.DataFrame:
    """Convert the columns of a text table that hold only numbers and missing values.

    ``delimiter`` is the file's cell delimiter. It is empty for a workbook, whose columns have no
    common decimal separator. Columns whose lower-case name is in ``text_columns`` stay text.
    ``is_missing(column_name, cell)`` selects further cells to read as NaN. With
    ``keep_missing_tokens``, only empty cells become NaN, and "None" stays beside the numbers.
    ``file_separators`` collects the decimal separators found, for a later call on the same file.
    """
    numeric: dict[str, _TextColumn] = {}
    columns: dict[str, Any] = {}
    separators: dict[str, str | None] = {}
    for name in table.columns:
        columns[name] = cells = table[name]
        if name.lower() in text_columns:
            continue
        if (parsed := _parse_plain_numbers(cells)) is not None:
            columns[name], separators[name] = parsed
            continue
        is_sampled = is_missing is None and len(cells) > _SAMPLE_ROW_COUNT
        if is_sampled and not _TextColumn(cells.iloc[:_SAMPLE_ROW_COUNT]).is_numeric(None):
            continue
        if (column := _TextColumn(cells)).is_numeric(is_missing):
            numeric[name], separators[name] = column, column.detect_decimal_separator()
    detected = set() if file_separators is None else file_separators
    detected.update(filter(None, separators.values()) if delimiter else ())
    for name, column in numeric.items():
        separator = separators[name] or column.infer_decimal_separator(detected, delimiter)
        columns[name] = column.parse_numbers(separator, keep_missing_tokens)
    for name, values in columns.items():
        if name in separators:
            columns[name] = np.require(values, requirements="W")
        elif (is_empty := values == "").any():
            columns[name] = values.mask(is_empty)
    return pd.DataFrame(columns, index=table.index, copy=False)


def _parse_plain_numbers(cells: pd.Series[str]) -> tuple[NDArray[Any], str | None] | None:
    """Return the values and any decimal separator of a column of ungrouped numbers or empty cells.

    Return None for any other column. This is several times as fast as classifying the cells.
    """
    chunks = list_arrow_chunks(cells)
    array = pa.chunked_array(chunks)
    sample = list(filter(None, array[:_SAMPLE_ROW_COUNT].to_pylist()))
    if not sample or not _list_valid_separators(sample[0]):
        return None
    candidates = (_list_valid_separators(cell) for cell in sample if "." in cell or "," in cell)
    separator = next((valid[0] for valid in candidates if len(valid) == 1), None)
    if separator == ",":
        # After the exchange, a cell that had a point is not a number.
        array = pa.chunked_array(_translate_bytes(x, bytes.maketrans(b",.", b".,")) for x in chunks)
    lengths = np.asarray(pc.binary_length(array))
    if not lengths.all():
        array = pc.if_else(lengths > 0, array, None)
    try:
        values = np.asarray(array.cast(pa.float64() if separator else pa.int64()))
    except pa.ArrowInvalid:
        return None
    # Arrow also accepts identifiers, hexadecimal integers, and words such as "nan".
    if separator:
        has_word = np.isfinite(values).sum() < np.count_nonzero(lengths)
        integers = array.filter(values == np.floor(values))
        is_invalid = has_word or _has_match(integers, f"^{_IDENTIFIER_PATTERN}$")
    else:
        has_leading_zero = pc.any(pc.starts_with(array.filter(lengths > 1), "0")).as_py()
        is_invalid = has_leading_zero or lengths.max() > _MAX_PLAIN_INTEGER_LENGTH
    return None if is_invalid else (values, separator)


def _list_valid_separators(cell: str) -> list[str]:
    """Return the decimal separators with which ``cell`` is a number."""
    return [separator for separator, pattern in _NUMBER_PATTERNS.items() if pattern.fullmatch(cell)]


def _has_match(cells: pa.Array | pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())
