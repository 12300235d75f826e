"""The space of permutations."""

from dataclasses import dataclass
from typing import Any, Literal, override

from pyela import _core
from pyela._validation.arguments import validate_integer
from pyela.spaces.base import NeighbourFunction, Space, validate_neighbourhood

_NEIGHBOURHOODS = ("swap", "2-opt", "insertion")


@dataclass(frozen=True)
class Permutations(Space):
    """Permutations of the integers from 0 to n - 1.

    Parameters
    ----------
    n : int
        Number of items, at most 65,535.
    neighbourhood : {"swap", "2-opt", "insertion"} or callable, default="swap"
        A neighbour has two positions exchanged ("swap"), one segment reversed ("2-opt"), or one
        item moved to another position ("insertion").
        A function maps a solution to an iterable of its neighbours.

    Examples
    --------
    >>> import pyela
    >>> space = pyela.Permutations(5, "2-opt")
    >>> space.size, space.neighbourhood_size
    (120.0, 10)
    """

    n: int
    neighbourhood: Literal["swap", "2-opt", "insertion"] | NeighbourFunction = "swap"

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", validate_integer("n", self.n))
        neighbourhood = validate_neighbourhood(self.neighbourhood, _NEIGHBOURHOODS)
        object.__setattr__(self, "neighbourhood", neighbourhood)
        self._build_base_space()  # Validates the range of n.

    @override
    def _build_base_space(self) -> _core.Space:
        name = "swap" if callable(self.neighbourhood) else self.neighbourhood
        return _core.Permutations(self.n, name)

    @override
    def describe_variables(self) -> dict[str, Any]:
        return {"kind": "Permutations", "n": self.n, "values": self.n, "names": None}
