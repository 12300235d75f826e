"""The space of bit strings."""

import reprlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, override

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import validate_integer
from pyela.spaces.base import Codes, NeighbourFunction, SolutionsLike, Space, validate_neighbourhood
from pyela.spaces.integers import Integers
from pyela.spaces.names import validate_names


@dataclass(frozen=True, repr=False)
class BitStrings(Space):
    """Strings of zeros and ones. A neighbour has one bit flipped.

    Parameters
    ----------
    n : int
        Number of bits, at most 65,535.
    neighbourhood : "flip" or callable, default="flip"
        A function maps a solution to an iterable of its neighbours.
    names : sequence of str, optional
        The name of each bit, for tables of results. A black box's function still gets an array.

    Examples
    --------
    >>> import pyela
    >>> space = pyela.BitStrings(10)
    >>> space.size, space.neighbourhood_size
    (1024.0, 10)
    """

    n: int
    neighbourhood: Literal["flip"] | NeighbourFunction = "flip"
    names: tuple[str, ...] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", validate_integer("n", self.n))
        neighbourhood = validate_neighbourhood(self.neighbourhood, ["flip"])
        object.__setattr__(self, "neighbourhood", neighbourhood)
        self._build_base_space()  # Validates the range of n.
        if self.names is not None:
            object.__setattr__(self, "names", validate_names(self.names))
            if len(self.names) != self.n:
                raise InputError(f"names must have {self.n} entries, got {len(self.names)}")

    @override
    def _build_base_space(self) -> _core.Space:
        return _core.BitStrings(self.n)

    @override
    def describe_variables(self) -> dict[str, Any]:
        names = None if self.names is None else list(self.names)
        return {"kind": "BitStrings", "n": self.n, "values": 2, "names": names}

    @override
    def encode(self, solutions: SolutionsLike) -> Codes:
        return self._named_bits.encode(solutions) if self.names else super().encode(solutions)

    @cached_property
    def _named_bits(self) -> Integers:
        return Integers(dict.fromkeys(self.names or (), 2))

    def __repr__(self) -> str:
        names = "" if self.names is None else f", names={reprlib.repr(list(self.names))}"
        return f"{type(self).__name__}(n={self.n}{self._format_neighbourhood('flip')}{names})"
