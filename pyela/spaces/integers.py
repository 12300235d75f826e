"""The space of vectors of integer or categorical variables."""

import itertools
import reprlib
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from functools import cached_property
from typing import Any, Literal, override

import numpy as np
from numpy.typing import NDArray

from pyela import _core
from pyela._core import MAX_VARIABLE_COUNT, InputError
from pyela._validation.arrays import reject_masked_entries, to_object_array
from pyela.spaces.base import Codes, NeighbourFunction, SolutionsLike, Space, validate_neighbourhood
from pyela.spaces.codec import Codec
from pyela.spaces.names import arrange_by_names, validate_names
from pyela.spaces.variables import Variable, describe_values, has_order, parse_variable


class Integers(Space):
    """Vectors of integer or categorical variables. A neighbour has one variable changed.

    Solutions have dtype int64 if all values are ``int``, float64 if all are ``float``, and
    otherwise object.

    Parameters
    ----------
    variables : iterable or mapping of int, range or list
        For each variable, its number of values (3 means 0, 1, 2), a ``range``, or a list of
        distinct, hashable values. A tuple of two integers is rejected, since it could mean bounds.
        A mapping's keys are the variables' names; a black box's function then gets a dict.
    neighbourhood : {"any", "step"} or callable, default="any"
        With "any", a variable changes to any other of its values. With "step", a variable whose
        values are numbers changes only to the previous or next one, in the order given, and
        mutation prefers close values; other variables change as with "any".
        A function maps a solution to an iterable of its neighbours.

    Attributes
    ----------
    values : tuple of range or tuple
        The values of each variable.

    Examples
    --------
    >>> import pyela
    >>> space = pyela.Integers([3, range(10, 50, 10), ["red", "green"]])
    >>> space.size, space.neighbourhood_size
    (24.0, 6)
    >>> pyela.Integers({"level": range(1, 10), "strategy": ["default", "rle"]}).names
    ('level', 'strategy')
    """

    neighbourhood: str | NeighbourFunction = "any"

    def __init__(
        self,
        variables: Iterable[Variable] | Mapping[str, Variable],
        neighbourhood: Literal["any", "step"] | NeighbourFunction = "any",
    ) -> None:
        if isinstance(variables, str | AbstractSet) or not np.iterable(variables):
            raise InputError(
                "Integers takes a list with each variable's size or values, or a dict of them by "
                f"name, got {variables!r}"
            )
        items = variables.items() if isinstance(variables, Mapping) else enumerate(variables)
        variable_by_label: dict[Any, Any] = dict(itertools.islice(items, MAX_VARIABLE_COUNT + 1))
        if len(variable_by_label) > MAX_VARIABLE_COUNT:
            raise InputError(f"Integers takes at most {MAX_VARIABLE_COUNT} variables")
        if isinstance(variables, Mapping):
            self.names = validate_names(variable_by_label)
        self.values = tuple(itertools.starmap(parse_variable, variable_by_label.items()))
        self.n = len(self.values)
        self.neighbourhood = validate_neighbourhood(neighbourhood, ["any", "step"])
        self._build_base_space()  # Validates that there are at least two solutions.

    @cached_property
    def is_ordered(self) -> tuple[bool, ...]:
        """Whether each variable's values are numbers that ascend or descend.

        With the neighbourhood "step", numbers in any order count.
        """
        must_be_sorted = self.neighbourhood != "step"
        return tuple(has_order(values, must_be_sorted=must_be_sorted) for values in self.values)

    @property
    @override
    def passes_mappings(self) -> bool:
        return self.names is not None

    @override
    def _build_base_space(self) -> _core.Space:
        sizes = [len(values) for values in self.values]
        return _core.Integers(sizes, self.neighbourhood == "step", self.is_ordered)

    @override
    def describe_variables(self) -> dict[str, Any]:
        values = [describe_values(values) for values in self.values]
        names = None if self.names is None else list(self.names)
        return {"kind": "Integers", "n": self.n, "values": values, "names": names}

    @override
    def decode(self, codes: NDArray[np.integer]) -> NDArray[Any]:
        return self._codec.decode(codes)

    @override
    def decode_columns(self, codes: NDArray[np.integer]) -> list[NDArray[Any]]:
        return self._codec.decode_columns(codes)

    @override
    def encode(self, solutions: SolutionsLike) -> Codes:
        array = self._convert_to_array(solutions)
        if array.ndim == 0 or array.shape[-1] != self.n:
            raise InputError(f"x must have shape (rows, {self.n}), got {array.shape}")
        rows = array.reshape(-1, self.n)
        codes = self._codec.find_codes(rows)
        for row, i in np.argwhere(codes < 0)[:1].tolist():
            label = i if self.names is None else self.names[i]
            raise InputError(
                f"solution {row}: variable {label!r} must be in {reprlib.repr(self.values[i])}, "
                f"got {rows[row].tolist()[i]!r}"
            )
        return codes.reshape(array.shape)

    def _convert_to_array(self, solutions: SolutionsLike) -> NDArray[Any]:
        if self.names and (array := arrange_by_names(solutions, self.names)) is not None:
            return array
        if self._codec.has_only_ranges:
            return super().encode(solutions)
        reject_masked_entries(solutions, "solutions")
        return to_object_array(solutions)

    @cached_property
    def _codec(self) -> Codec:
        return Codec(self.values)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_codec"}

    @override
    def _get_key(self) -> tuple[object, ...]:
        return *super()._get_key(), self.values

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self._format_variables()}{self._format_neighbourhood('any')})"
        )

    def _format_variables(self) -> str:
        variables = [each if isinstance(each, range) else list(each) for each in self.values]
        if self.names is None:
            return reprlib.repr(variables)
        # `reprlib` would sort a dict's keys.
        pairs = zip(self.names[: reprlib.aRepr.maxlist], variables, strict=False)
        items = [f"{name!r}: {reprlib.repr(values)}" for name, values in pairs]
        return f"{{{', '.join(items)}{', ...' * (len(items) < self.n)}}}"
