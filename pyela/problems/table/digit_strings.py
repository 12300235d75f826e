"""Columns that hold a variable per digit, such as "0110" or "01342"."""

import itertools
import math
from typing import Any

import numpy as np

from pyela.problems.table.reader import EncodedColumn

# Strings of at least this length need not fill the grid of their digits.
_MIN_SPARSE_LENGTH = 4
# Beside other variables, shorter strings without a leading zero are taken for numbers.
_MIN_UNPADDED_LENGTH = 8
_MIN_GRID_FRACTION = 0.9


def is_digit_string(value: object) -> bool:
    """Return whether ``value`` is a string of ASCII digits."""
    return isinstance(value, str) and value.isascii() and value.isdigit()


def split_digits(column: EncodedColumn, *, is_only_variable: bool) -> list[EncodedColumn]:
    """Return a column for each digit of ``column``, or none if its values are single variables."""
    values: list[Any] = column.values
    is_text = all(map(is_digit_string, values))
    if not is_text and not (is_only_variable and all(type(x) is int and x >= 0 for x in values)):
        return []
    strings = list(map(str, values))
    length = max(map(len, strings))
    if not is_text:  # A spreadsheet drops leading zeros.
        strings = [string.zfill(length) for string in strings]
    if is_only_variable and values == ["0", "1"]:
        return [column._replace(values=[0, 1])]
    if length < 2 or min(map(len, strings)) < length or _is_progression(strings):
        return []
    digits = np.frombuffer("".join(strings).encode(), np.uint8).reshape(-1, length) - ord("0")
    domains = [np.flatnonzero(np.bincount(position)) for position in digits.T]
    if not (is_text and is_only_variable):
        if is_text and length < _MIN_UNPADDED_LENGTH and 0 not in domains[0]:
            return []
        if not _has_digit_structure([domain.tolist() for domain in domains], len(values), is_text):
            return []
    return [
        EncodedColumn(domain.searchsorted(position).astype(np.uint8)[column.codes], domain.tolist())
        for domain, position in zip(domains, digits.T, strict=True)
    ]


def _is_progression(strings: list[str]) -> bool:
    """Return whether sorted ``strings`` are three or more evenly spaced numbers, as 01, 02, 03."""
    if len(strings) < 3 or len(strings[0]) > 18:
        return False
    steps = (int(second) - int(first) for first, second in itertools.pairwise(strings))
    return all(itertools.starmap(int.__eq__, itertools.pairwise(steps)))


def _has_digit_structure(domains: list[list[int]], distinct_count: int, is_text: bool) -> bool:
    """Return whether strings with these digits at each position are unlikely to be numbers."""
    if len(domains[-1]) < 2 or sum(len(domain) > 1 for domain in domains) < 2:
        return False
    if distinct_count / math.prod(map(len, domains)) >= _MIN_GRID_FRACTION:
        return True
    alphabet = sorted(set(itertools.chain.from_iterable(domains)))
    return (
        len(domains) >= _MIN_SPARSE_LENGTH
        and alphabet[-1] - alphabet[0] + 1 == len(alphabet) < 10
        and (is_text or distinct_count > 4 * len(domains))
    )
