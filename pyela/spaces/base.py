"""The base class of all search spaces."""

import copy
import itertools
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import Seed, resolve_seed, validate_choice, validate_integer
from pyela._validation.arrays import round_to_float64, to_numeric_array

type Codes = NDArray[np.int64]
type SolutionsLike = ArrayLike | Mapping[str, Any] | Sequence[Mapping[str, Any]]
# Solutions as a user's function gets them: the rows of an array, or dicts by name.
type SolutionList = NDArray[Any] | list[dict[str, Any]]
type NeighbourFunction = Callable[[Any], Iterable[Any]]

# The most values that `sample_solutions` and `list_neighbours` return, as an array and as dicts.
_MAX_ARRAY_VALUES = 10**8
_MAX_MAPPING_VALUES = 10**7


class Space(ABC):
    """Base class of ``BitStrings``, ``Permutations``, ``Subsets`` and ``Integers``.

    To define a neighbourhood, pass a function as a space's ``neighbourhood``, or override
    ``list_neighbours`` in a subclass of one of the four. Walks and local search then use it.
    Crossover and mutation do not.

    Attributes
    ----------
    n : int
        Number of variables.
    names : tuple of str or None
        The variables' names, if they were given.
    neighbourhood : str or callable
        The name of a built-in neighbourhood, or a function that lists a solution's neighbours.
    """

    n: int
    names: tuple[str, ...] | None = None
    neighbourhood: str | NeighbourFunction

    @property
    def passes_mappings(self) -> bool:
        """Whether a user's function gets a solution as a dict by name, and not as an array."""
        return False

    @property
    def size(self) -> float:
        """Number of solutions."""
        return self._build_base_space().size

    @property
    def neighbourhood_size(self) -> int:
        """Number of neighbours of a solution.

        For "step" it is the maximum, and for a custom neighbourhood an estimate.
        """
        return self.build_native_space().neighbourhood_size

    @property
    def neighbourhood_name(self) -> str:
        """The name of a built-in neighbourhood; "custom" for a function or an override."""
        return "custom" if self._get_neighbour_function() else str(self.neighbourhood)

    def sample_solutions(self, count: int, rng: Seed = None) -> SolutionList:
        """Draw independent, uniformly random solutions.

        Parameters
        ----------
        count : int
            Number of solutions. ``count * n`` is at most 10^8, or 10^7 for dicts.
        rng : int or numpy.random.Generator, optional
            Seed. By default, each call gives different solutions.

        Returns
        -------
        ndarray of shape (count, n), or list of dict
            The solutions, each as a black box's function gets it.

        Examples
        --------
        >>> import pyela
        >>> pyela.Subsets(50, 5).sample_solutions(3, rng=1).shape
        (3, 5)
        """
        count = validate_integer("count", count, maximum=self._get_max_row_count())
        codes = self._build_base_space().sample_solutions(count, resolve_seed(rng))
        return self._decode_solutions(codes)

    def list_neighbours(self, x: SolutionsLike) -> SolutionList:
        """List each neighbour of a solution once.

        Parameters
        ----------
        x : array_like of shape (n,), or mapping
            The solution.

        Returns
        -------
        ndarray of shape (rows, n), or list of dict
            The neighbours, each as a black box's function gets it. ``rows * n`` is at most 10^8,
            or 10^7 for dicts.

        Examples
        --------
        >>> import pyela
        >>> pyela.Subsets(4, 2).list_neighbours([0, 3]).tolist()
        [[1, 3], [0, 1], [2, 3], [0, 2]]
        """
        codes = self.encode(x)
        if codes.shape != (self.n,):
            raise InputError(f"x must be one solution, of shape ({self.n},), got {codes.shape}")
        # An override of this method is left out, since it may be the caller.
        space = self._build_base_space()
        if callable(self.neighbourhood):
            space = self._replace_neighbourhood(space, self.neighbourhood)
        elif space.neighbourhood_size > self._get_max_row_count():
            raise InputError(
                f"list_neighbours returns at most {self._get_max_row_count()} solutions of "
                f"{self.n} variables, but {self!r} has {space.neighbourhood_size} neighbours"
            )
        return self._decode_solutions(space.list_neighbours(codes))

    def build_native_space(self) -> _core.Space:
        """Build the C++ object of this space. For internal use.

        Returns
        -------
        pyela._core.Space
            The space. With a custom neighbourhood, it must not be shared between threads.
        """
        space, function = self._build_base_space(), self._get_neighbour_function()
        return space if function is None else self._replace_neighbourhood(space, function)

    @abstractmethod
    def _build_base_space(self) -> _core.Space:
        """Build the C++ object with a built-in neighbourhood. This validates the sizes."""

    def _get_neighbour_function(self) -> NeighbourFunction | None:
        if type(self).list_neighbours is not Space.list_neighbours:
            return self.list_neighbours
        return self.neighbourhood if callable(self.neighbourhood) else None

    def _replace_neighbourhood(self, base: _core.Space, function: NeighbourFunction) -> _core.Space:
        return _core.CustomNeighbourhood(base, partial(self._find_neighbour_codes, base, function))

    def _find_neighbour_codes(
        self, base: _core.Space, function: NeighbourFunction, codes: Codes
    ) -> Codes:
        """Return the validated codes of the solutions that ``function`` lists for ``codes``."""
        output = function(self._decode_solutions(codes[None])[0])
        neighbours = _collect_solutions(output, self._get_max_row_count() + 1)
        try:
            rows = self._encode_neighbours(neighbours)
            base.validate_solutions(rows)
        except InputError as error:
            solution = self._decode_solutions(codes[None])[0]
            raise InputError(
                "the neighbourhood function returned invalid neighbours for "
                f"{solution if isinstance(solution, dict) else solution.tolist()}: {error}"
            ) from None
        return rows

    def _encode_neighbours(self, neighbours: Any) -> Codes:
        if type(neighbours) is not list and not getattr(neighbours, "shape", ()):
            raise InputError(f"expected an iterable of solutions, got {reprlib.repr(neighbours)}")
        row_count = len(neighbours)
        if row_count > (limit := self._get_max_row_count()):
            raise InputError(f"expected at most {limit} solutions")
        rows = self.encode(neighbours) if row_count else np.empty((0, self.n), np.int64)
        if rows.shape != (row_count, self.n):
            raise InputError(f"expected solutions of shape (rows, {self.n}), got {rows.shape}")
        return rows

    def _format_neighbourhood(self, default: str) -> str:
        """Return the argument for a ``repr``; "" if the neighbourhood is the default."""
        return "" if self.neighbourhood == default else f", neighbourhood={self.neighbourhood!r}"

    def _get_max_row_count(self) -> int:
        return (_MAX_MAPPING_VALUES if self.passes_mappings else _MAX_ARRAY_VALUES) // self.n

    def _decode_solutions(self, codes: NDArray[np.integer]) -> SolutionList:
        values = self.decode(codes)
        if self.names is None or not self.passes_mappings:
            return values
        return [dict(zip(self.names, row, strict=True)) for row in values.tolist()]

    @abstractmethod
    def describe_variables(self) -> dict[str, Any]:
        """Describe the set of solutions, without the neighbourhood. For internal use.

        Returns
        -------
        dict
            The keys ``kind``, ``n``, ``values`` and ``names``. It can be serialised as JSON, and is
            the same in every process.
        """

    def decode(self, codes: NDArray[np.integer]) -> NDArray[Any]:
        """Convert codes to the variables' values.

        Parameters
        ----------
        codes : ndarray of shape (..., n)
            For each variable, the zero-based index of its value.

        Returns
        -------
        ndarray of shape (..., n)
            The solutions, in a new array.
        """
        return codes.astype(np.int64)

    def decode_columns(self, codes: NDArray[np.integer]) -> list[NDArray[Any]]:
        """Convert codes to the variables' values, with a separate dtype for each variable.

        Parameters
        ----------
        codes : ndarray of shape (rows, n)
            For each variable, the zero-based index of its value.

        Returns
        -------
        list of ndarray of shape (rows,)
            The values of each variable.
        """
        return list(self.decode(codes).T)

    def encode(self, solutions: SolutionsLike) -> Codes:
        """Convert the variables' values to codes.

        Parameters
        ----------
        solutions : array_like of shape (..., n)
            A value for each variable. If the variables have names, also a mapping or a Series for
            one solution, and a list of these or a DataFrame for several.

        Returns
        -------
        ndarray of shape (..., n)
            For each variable, the zero-based index of its value.
        """
        values = to_numeric_array(cast("ArrayLike", solutions), "solutions")
        if np.can_cast(values.dtype, np.int64):
            return values.astype(np.int64, copy=False)
        floats = round_to_float64(values, "solutions")
        if (fractional := values[floats != np.floor(floats)]).size:
            raise InputError(f"solutions must hold integers, got {fractional[0]}")
        if (too_large := values[np.abs(floats) >= 2**62]).size:
            raise InputError(f"solutions must hold numbers below 2^62, got {too_large[0]}")
        return values.astype(np.int64)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and self._get_key() == other._get_key()

    def __hash__(self) -> int:
        return hash(self._get_key())

    def _get_key(self) -> tuple[object, ...]:
        """Return the hashable values that equal spaces share."""
        return type(self), self.n, self.names, self.neighbourhood


def validate_neighbourhood(neighbourhood: Any, names: Iterable[str]) -> str | NeighbourFunction:
    """Return ``neighbourhood`` if it is a function, and otherwise the one of ``names`` it is."""
    if callable(neighbourhood):
        return cast("NeighbourFunction", neighbourhood)
    return validate_choice("neighbourhood", neighbourhood, names)


def _collect_solutions(solutions: Any, max_count: int) -> Any:
    """Return up to ``max_count`` items of an iterable. Arrays and other values are unchanged."""
    if hasattr(solutions, "shape") or isinstance(solutions, Mapping) or not np.iterable(solutions):
        return solutions
    # A generator may yield one object repeatedly, and modify it in between.
    return list(map(copy.copy, itertools.islice(solutions, max_count)))
