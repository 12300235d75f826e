"""The text of a variable's values in a CSV file, and the lookup of a value from a table's cell.

A *label* is a value's text: printable, on one line, the same in every process, and unique within
its variable. Logs store labels, so they must not change.
"""

import contextlib
import dataclasses
import inspect
import json
import math
import numbers
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np

from pyela._io.csv_files import unescape_formula
from pyela.spaces import Codes, Integers, Space

_MAX_LABEL_LENGTH = 1000
# A float32, and a spreadsheet's displayed digits, are within this relative distance of a float.
_FLOAT_TOLERANCE = 1e-7
# Strings that pandas or a spreadsheet reads as missing, a truth value, a number or a date.
_CONVERTED_TEXT = re.compile(
    r"""|true|false|None|n/?a|<na>|null|[-+]?(nan|inf|infinity)|["'#].*|.*#(ind|qnan)"""
    r"|(?=.*\d)([\d\W_]|(?<=[\d.])[etz]|[ap]m|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?"
    r"|july?|aug(ust)?|sep(t(ember)?)?|oct(ober)?|(nov|dec)(ember)?)++",
    re.IGNORECASE,
)
_ADDRESS = re.compile(" at 0x[0-9a-fA-F]+")
_ESCAPE_SEQUENCE = re.compile(r"\\([\\nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(0[0-9a-f]|10)[0-9a-f]{4})")


def escape_text(text: str) -> str:
    """Replace backslashes and unprintable characters with Python's escape sequences."""
    if text.isprintable():
        return text.replace("\\", "\\\\")
    return "".join(
        each if each.isprintable() and each != "\\" else each.encode("unicode_escape").decode()
        for each in text
    )


def unescape_text(text: str) -> str:
    """Reverse ``escape_text``."""
    return _ESCAPE_SEQUENCE.sub(lambda match: match[0].encode().decode("unicode_escape"), text)


def normalise_text(text: str) -> str:
    """Return ``text`` without letter case, surrounding spaces and Unicode variants."""
    return unicodedata.normalize("NFC", text).strip().casefold()


def format_value(value: object) -> str:
    """Return the label of ``value``, before any suffix that makes it unique."""
    if isinstance(value, str):
        text = str.__str__(value)
        is_plain = text.isprintable() and text == unicodedata.normalize("NFC", text).strip()
        if not is_plain or (_CONVERTED_TEXT.fullmatch(text) and text != "none"):
            text = json.dumps(text)
    else:
        text = _describe_value(value)
        text = text if text.isprintable() else escape_text(" ".join(text.split()))
    return text[:_MAX_LABEL_LENGTH].strip() or "object"


def _describe_value(value: Any) -> str:
    """Return a ``repr`` without addresses, module names and the order of sets."""
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, np.number | np.bool_):
        return str(value)
    if isinstance(value, str | bytes | numbers.Number | None):
        return repr(value)
    if isinstance(value, tuple):
        return f"({', '.join(map(_describe_value, value))}{',' * (len(value) == 1)})"
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(_describe_value, value)))}}}"
    if isinstance(name := getattr(value, "__name__", None), str):
        return name
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value) if field.repr)
        fields = (f"{name}={_describe_value(getattr(value, name))}" for name in names)
        return f"{type(value).__name__}({', '.join(fields)})"
    if inspect.getattr_static(value, "__repr__") is object.__repr__:
        return type(value).__name__
    return _ADDRESS.sub("", repr(value))


class VariableCodec:
    """The labels of one variable's ``values``, and the lookup of their codes."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values

    @cached_property
    def labels(self) -> Sequence[str]:
        """The label of each value. Equal texts get the suffix " #" and the value's code."""
        labels = list(map(format_value, self.values))
        while len(counts := Counter(labels)) < len(labels):
            labels = [text + f" #{code}" * (counts[text] > 1) for code, text in enumerate(labels)]
        return labels

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every value is an ``int`` or a ``float``."""
        return isinstance(self.values, range) or set(map(type, self.values)) <= {int, float}

    def find_codes(self, cells: Sequence[Any], *, is_log: bool) -> Codes:
        """Return the code of each cell, or -1.

        A cell is a value, a label, or what pandas or a spreadsheet makes of one. If ``is_log``, the
        cells were written as labels, so a string does not stand for itself.
        """
        try:
            distinct_cells = dict.fromkeys(cells)
        except TypeError:  # An unhashable cell.
            return np.array([self._find_code(cell, is_log) for cell in cells], np.int64)
        codes = {cell: self._find_code(cell, is_log) for cell in distinct_cells}
        return np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells))

    def _find_code(self, cell: Any, is_log: bool) -> int:
        if isinstance(cell, str):
            return self._find_text(cell, is_log)
        if isinstance(cell, np.number | np.bool_):
            cell = cell.item()
        if isinstance(cell, list):  # As JSON stores a tuple.
            cell = tuple(cell)
        if isinstance(cell, int | float) and cell == cell:
            code = self._find_number(cell)
        else:
            code = self._find_value(cell)
        if code >= 0:
            return code
        if cell is None or (isinstance(cell, float) and math.isnan(cell)):
            return self._find_missing_value(is_log)
        # A copy of an object that compares by identity, or a string that pandas has converted.
        code = self._code_by_label.get(format_value(cell), -1)
        return code if code >= 0 else self._code_by_alias.get(_make_alias(str(cell)), -1)

    def _find_text(self, cell: str, is_log: bool) -> int:
        code = -1 if is_log else self._code_by_value.get(cell, -1)
        if code >= 0 or (code := self._code_by_label.get(unescape_formula(cell), -1)) >= 0:
            return code
        text = _make_alias(cell)
        if not text:
            return self._find_missing_value(is_log)
        matches = {self._find_number(number) for number in _parse_number(text)} - {-1}
        return matches.pop() if len(matches) == 1 else self._code_by_alias.get(text, -1)

    def _find_missing_value(self, is_log: bool) -> int:
        """Return the code of the only value that pandas can have turned into an empty cell."""
        labels = ["None", "nan"]
        if not is_log:  # A label keeps these strings apart from a missing value.
            labels += ['""', '"None"', '"NA"', '"N/A"', '"n/a"', '"null"', '"NULL"', '"nan"']
        codes = [self._code_by_label[label] for label in labels if label in self._code_by_label]
        return codes[0] if len(codes) == 1 else -1

    def _find_value(self, value: Any) -> int:
        try:
            if isinstance(self.values, range):
                return self.values.index(int(value)) if int(value) == value else -1
            return self._code_by_value.get(value, -1)
        except TypeError, ValueError, OverflowError:
            return -1

    def _find_number(self, number: float) -> int:
        code = self._find_value(number)
        if code >= 0:
            # Beyond 2^53, a float may be any of several rounded integers.
            is_rounded = isinstance(number, float) and abs(number) >= 2**53
            return -1 if is_rounded and isinstance(self.values[code], int) else code
        if not abs(number) < 1e308:
            return -1
        floats, codes = self._sorted_floats
        margin = abs(number) * _FLOAT_TOLERANCE
        start, end = np.searchsorted(floats, [number - margin, number + margin])
        return codes[start] if end - start == 1 else -1

    @cached_property
    def _listed_values(self) -> Sequence[Any]:
        """The values, or none for a range, whose codes are computed."""
        return () if isinstance(self.values, range) else self.values

    @cached_property
    def _code_by_value(self) -> dict[Any, int]:
        return {value: code for code, value in enumerate(self._listed_values)}

    @cached_property
    def _code_by_label(self) -> dict[str, int]:
        return {self.labels[code]: code for code in range(len(self._listed_values))}

    @cached_property
    def _code_by_alias(self) -> dict[str, int]:
        """The code for each normalised label and ``str(value)``; -1 if that is ambiguous."""
        codes: dict[str, int] = {}
        for code, value in enumerate(self._listed_values):
            for alias in map(_make_alias, (self.labels[code], str(value))):
                codes[alias] = code if codes.get(alias, code) == code else -1
        return codes

    @cached_property
    def _sorted_floats(self) -> tuple[Any, list[int]]:
        values = self._listed_values
        pairs = sorted((x, code) for code, x in enumerate(values) if type(x) is float and x == x)
        return np.array([value for value, _ in pairs]), [code for _, code in pairs]


def _make_alias(text: str) -> str:
    return normalise_text(_ADDRESS.sub("", text))


def _parse_number(text: str) -> Iterable[float]:
    """Yield each number that lower-case ``text`` can mean: "1,250" is 1.25 or 1250."""
    text = text.replace("−", "-")
    if text in ("true", "false"):
        yield text == "true"
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", text):
        yield int(text.replace(",", ""))
    with contextlib.suppress(ValueError):
        yield int(text) if re.fullmatch(r"[-+]?\d+", text) else float(text.replace(",", "."))


def build_codecs(space: Space) -> list[VariableCodec]:
    """Return a codec for each variable; variables with equal ranges share one."""
    if not isinstance(space, Integers):
        return [VariableCodec(range(space.describe_variables()["values"]))] * space.n
    ranges = {values: VariableCodec(values) for values in space.values if isinstance(values, range)}
    return [ranges[x] if isinstance(x, range) else VariableCodec(x) for x in space.values]
