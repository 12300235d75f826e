"""The base class of all problems."""

import functools
from typing import Any

from numpy.typing import ArrayLike

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import resolve_thread_count
from pyela._validation.arrays import Floats
from pyela.spaces import Codes, Space

# The (minimum, maximum) of each objective.
type Bounds = tuple[tuple[float, float], ...]


@functools.lru_cache(maxsize=64)
def list_default_names(m: int, n: int) -> tuple[str, ...]:
    """Return the names f1 to fm of objectives, followed by the names x1 to xn of variables."""
    return tuple(_core.list_front_columns(m, n))


class Problem:
    """A search space and m objectives, each maximised or minimised.

    This is the base class of ``BlackBox``, ``Table`` and the built-in families, such as ``RMNK``.

    Attributes
    ----------
    space : Space
        The solutions and their neighbourhood.
    """

    def __init__(self, native_problem: _core.Problem, space: Space) -> None:
        self._native_problem = native_problem
        self.space = space

    @property
    def n(self) -> int:
        """Number of variables."""
        return self._native_problem.n

    @property
    def m(self) -> int:
        """Number of objectives."""
        return self._native_problem.m

    @property
    def maximise(self) -> tuple[bool, ...]:
        """Whether each objective is maximised."""
        return tuple(self._native_problem.maximise)

    @property
    def variable_names(self) -> tuple[str, ...]:
        """The name of each variable; by default ``x1``, ``x2``, ..."""
        return self.space.names or list_default_names(0, self.n)

    @property
    def objective_names(self) -> tuple[str, ...]:
        """The name of each objective; by default ``f1``, ``f2``, ..."""
        return list_default_names(self.m, 0)

    @property
    def output_names(self) -> tuple[str, ...]:
        """The names of the objectives, followed by those of a black box's ``output_limits``."""
        return self.objective_names

    @property
    def is_constrained(self) -> bool:
        """Whether a solution can be infeasible."""
        return False

    @property
    def listed_codes(self) -> Codes | None:
        """The encoded feasible solutions of a table that lacks some; otherwise None."""
        return None

    @property
    def solution_count(self) -> float:
        """The number of solutions that a search can evaluate: the space's, or a table's rows."""
        return self.space.size

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on how a table was read; empty for other problems."""
        return ()

    @property
    def bounds(self) -> Bounds | None:
        """Each objective's (minimum, maximum), or None if the problem declares none."""
        bounds = self._native_problem.bounds
        return None if bounds is None else tuple(zip(*bounds, strict=True))

    @property
    def parameters(self) -> dict[str, Any]:
        """``n``, ``m`` and the generator's other parameters, where they are known."""
        return {"n": self.n, "m": self.m}

    def evaluate(self, x: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """Compute the objectives of solutions.

        Parameters
        ----------
        x : array_like of shape (rows, n) or (n,)
            Solutions, or one solution.
        n_jobs : int, optional
            Number of threads; by default, all cores.

        Returns
        -------
        ndarray of shape (rows, m) or (m,)
            The objectives. Minimised ones are not negated.
        """
        codes = self.encode_solutions(x)
        objectives = self.get_native_problem(n_jobs).evaluate(codes, resolve_thread_count(n_jobs))
        return objectives if codes.ndim == 2 else objectives[0]

    def encode_solutions(self, x: ArrayLike) -> Codes:
        """Convert solutions to the engine's codes. For internal use.

        Parameters
        ----------
        x : array_like of shape (rows, n) or (n,)
            Solutions, or one solution.

        Returns
        -------
        ndarray of the same shape
            For each variable, the zero-based index of its value.
        """
        codes = self.space.encode(x)
        if codes.ndim not in (1, 2) or codes.shape[-1] != self.n:
            raise InputError(f"x must have shape (rows, {self.n}), got {codes.shape}")
        return codes

    def get_native_problem(self, n_jobs: int | None = None) -> _core.Problem:
        """Return the C++ object of this problem. For internal use.

        Parameters
        ----------
        n_jobs : int, optional
            Number of worker processes of a black box. Other problems ignore it.

        Returns
        -------
        pyela._core.Problem
            The problem, to pass to a function of ``pyela._core``.
        """
        return self._native_problem

    def get_data_arrays(self) -> list[Floats] | None:
        """Return the arrays that determine the objectives. For internal use.

        Returns
        -------
        list of ndarray or None
            The arrays, which a study hashes to detect a changed problem; None for a black box.
        """
        return None

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({arguments})"


class WrappedProblem(Problem):
    """A problem that has the names and parameters of ``source``, and its own C++ object."""

    def __init__(self, source: Problem, native_problem: _core.Problem) -> None:
        super().__init__(native_problem, source.space)
        self.source = source

    @property
    def variable_names(self) -> tuple[str, ...]:
        return self.source.variable_names

    @property
    def objective_names(self) -> tuple[str, ...]:
        return self.source.objective_names

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.source.output_names

    @property
    def is_constrained(self) -> bool:
        return self.source.is_constrained

    @property
    def listed_codes(self) -> Codes | None:
        return self.source.listed_codes

    @property
    def solution_count(self) -> float:
        return self.source.solution_count

    @property
    def notes(self) -> tuple[str, ...]:
        return self.source.notes

    @property
    def parameters(self) -> dict[str, Any]:
        return self.source.parameters
