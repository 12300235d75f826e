"""Conversion between the values of ``Integers`` and their codes, without expanding large ranges."""

import itertools
import operator
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyela.spaces.base import Codes
from pyela.spaces.variables import Values, infer_dtype

# Next to listed values, the ranges have at most this many entries of the lookup table in all.
# With every variable in the table, decoding is a single indexing operation.
_MAX_EXPANDED_VALUES = 2**14
# Up to this many variables, Python indexes one solution faster than numpy computes its ranges.
_MAX_INDEXED_VARIABLES = 32


class Codec:
    """Converts arrays whose last axis has an entry for each of the ``variables``.

    Attributes
    ----------
    has_only_ranges : bool
        Whether every variable is a ``range``.
    """

    def __init__(self, variables: Sequence[Values]) -> None:
        self._variables = variables
        self._sizes = np.array([len(values) for values in variables])
        self._dtypes = [infer_dtype(values) for values in variables]
        self.has_only_ranges = all(isinstance(values, range) for values in variables)
        self._is_identity = all(values == range(len(values)) for values in variables)

        # The values of these ranges are computed. Each has one placeholder in the table.
        max_size = 0 if self.has_only_ranges else _MAX_EXPANDED_VALUES // len(variables)
        ranges = {
            i: values
            for i, values in enumerate(variables)
            if isinstance(values, range) and len(values) > max_size
        }
        self._range_indices = np.array(list(ranges), np.intp)
        self._starts = np.array([values.start for values in ranges.values()], np.int64)
        self._steps = np.array([values.step for values in ranges.values()], np.int64)
        entries = [(0,) if i in ranges else values for i, values in enumerate(variables)]
        is_numeric = set(self._dtypes) in ({np.int64}, {np.float64})
        dtype = self._dtypes[0] if is_numeric else object
        self._table: NDArray[Any] = np.fromiter(itertools.chain.from_iterable(entries), dtype)
        self._offsets = np.cumsum([0, *map(len, entries[:-1])])

    def decode(self, codes: NDArray[np.integer]) -> NDArray[Any]:
        """Return the values of ``codes``, in a new array."""
        if self._is_identity:
            return codes.astype(np.int64)
        if self.has_only_ranges:
            return np.asarray(codes * self._steps + self._starts)
        if self._range_indices.size and codes.size == len(self._sizes) <= _MAX_INDEXED_VARIABLES:
            items = map(operator.getitem, self._variables, codes.ravel().tolist(), strict=True)
            return np.fromiter(items, self._table.dtype, codes.size).reshape(codes.shape)
        values: NDArray[Any] = self._table.take(codes + self._offsets, mode="clip")
        if self._range_indices.size:
            range_codes = codes.take(self._range_indices, axis=-1)
            values[..., self._range_indices] = range_codes * self._steps + self._starts
        return values

    def decode_columns(self, codes: NDArray[np.integer]) -> list[NDArray[Any]]:
        """Return the values of each column of ``codes``, in that variable's dtype."""
        columns: list[NDArray[Any]] = []
        for i, values in enumerate(self._variables):
            if isinstance(values, range):
                columns.append(codes[:, i].astype(np.int64) * values.step + values.start)
            else:
                columns.append(self._table[codes[:, i] + self._offsets[i]].astype(self._dtypes[i]))
        return columns

    def find_codes(self, rows: NDArray[Any]) -> Codes:
        """Return the code of each entry; negative where it is not a value of its variable."""
        if self.has_only_ranges and rows.dtype == np.int64:
            codes, remainders = np.divmod(rows - self._starts, self._steps)
            codes[(remainders != 0) | (codes >= self._sizes)] = -1
            return np.asarray(codes)
        codes = np.empty(rows.shape, dtype=np.int64)
        for i, find_code in enumerate(self._code_finders):
            codes[:, i] = list(map(find_code, rows[:, i].tolist()))
        return np.asarray(codes)

    @cached_property
    def _code_finders(self) -> list[Callable[[Any], int]]:
        return [
            partial(_find_in_range, values)
            if isinstance(values, range)
            else partial(_find_in_mapping, {value: code for code, value in enumerate(values)})
            for values in self._variables
        ]


def _find_in_range(values: range, value: Any) -> int:
    try:
        integer = int(value)  # `range.index` takes linear time for any other type.
        return values.index(integer) if integer == value else -1
    except TypeError, ValueError, OverflowError:
        return -1


def _find_in_mapping(code_by_value: dict[Any, int], value: Any) -> int:
    try:
        return code_by_value[value]
    except KeyError, TypeError:
        # pandas stores None as NaN in a column of numbers or strings.
        is_nan = isinstance(value, float | np.floating) and np.isnan(value)
        return code_by_value.get(None, -1) if is_nan else -1
