"""The space of the subsets of a fixed size."""

from collections.abc import Set as AbstractSet
from typing import Any, Literal, override

import numpy as np

from pyela import _core
from pyela._validation.arguments import validate_integer
from pyela.spaces.base import Codes, NeighbourFunction, SolutionsLike, Space, validate_neighbourhood


class Subsets(Space):
    """Subsets of k of the integers from 0 to n - 1. A neighbour has one member exchanged.

    A solution is an array of its k members in ascending order. As input, any order or a ``set``
    is accepted.

    Parameters
    ----------
    n : int
        Number of items to choose from, at most 65,535.
    k : int
        Number of members, from 1 to n - 1.
    neighbourhood : "exchange" or callable, default="exchange"
        A function maps a solution to an iterable of its neighbours.

    Attributes
    ----------
    item_count : int
        The parameter ``n``.
    k, n : int
        Both are the parameter ``k``: on every space and problem, the attribute ``n`` is the length
        of a solution.

    Examples
    --------
    >>> import pyela
    >>> space = pyela.Subsets(50, 5)
    >>> space.size, space.neighbourhood_size
    (2118760.0, 225)
    >>> space.item_count, space.k, space.n
    (50, 5, 5)
    """

    def __init__(
        self, n: int, k: int, neighbourhood: Literal["exchange"] | NeighbourFunction = "exchange"
    ) -> None:
        self.item_count = validate_integer("n", n)
        self.n = self.k = validate_integer("k", k)
        self.neighbourhood = validate_neighbourhood(neighbourhood, ["exchange"])
        self._build_base_space()  # Validates the ranges of n and k.

    @override
    def _build_base_space(self) -> _core.Space:
        return _core.Subsets(self.item_count, self.k)

    @override
    def describe_variables(self) -> dict[str, Any]:
        return {"kind": "Subsets", "n": self.n, "values": self.item_count, "names": None}

    @override
    def encode(self, solutions: SolutionsLike | AbstractSet[int]) -> Codes:
        rows: Any = _convert_set(solutions)
        if isinstance(rows, list | tuple):
            rows = list(map(_convert_set, rows))
        codes = super().encode(rows)
        return np.sort(codes) if codes.ndim else codes

    @override
    def _get_key(self) -> tuple[object, ...]:
        return *super()._get_key(), self.item_count

    def __repr__(self) -> str:
        neighbourhood = self._format_neighbourhood("exchange")
        return f"{type(self).__name__}({self.item_count}, {self.k}{neighbourhood})"


def _convert_set(value: object) -> object:
    return list(value) if isinstance(value, AbstractSet) else value
