"""Search spaces and problem instances, described without any solver's types."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type BatchFunction = Callable[[Ints], Floats]


@dataclass(frozen=True)
class BitStrings:
    """Strings of `n` zeros and ones."""

    n: int

    def sample_solutions(self, count: int, rng: Generator) -> Ints:
        return rng.integers(2, size=(count, self.n))


@dataclass(frozen=True)
class Permutations:
    """Permutations of `range(n)`, with the neighbourhood that a user would state."""

    n: int
    neighbourhood: Literal["swap", "insertion", "2-opt"]

    def sample_solutions(self, count: int, rng: Generator) -> Ints:
        return rng.random((count, self.n)).argsort(axis=1)


@dataclass(frozen=True)
class Integers:
    """Variable i is in `range(sizes[i])`. It is categorical unless `is_ordered[i]`."""

    sizes: tuple[int, ...]
    is_ordered: tuple[bool, ...]

    @property
    def n(self) -> int:
        return len(self.sizes)

    def sample_solutions(self, count: int, rng: Generator) -> Ints:
        return rng.integers(self.sizes, size=(count, self.n))


@dataclass(frozen=True)
class Subsets:
    """Sets of `k` sorted indices from `range(n)`."""

    n: int
    k: int

    def sample_solutions(self, count: int, rng: Generator) -> Ints:
        return self.select_smallest(rng.random((count, self.n)))

    def select_smallest(self, keys: Floats) -> Ints:
        """Return the sorted indices of the `k` smallest `keys` of each row."""
        return np.sort(keys.argsort(axis=1)[:, : self.k], axis=1)


type Space = BitStrings | Permutations | Integers | Subsets


@dataclass(frozen=True, eq=False)
class Instance:
    """A problem instance. Its functions take integer solutions, one per row.

    Attributes
    ----------
    space : Space
        The search space.
    maximise : tuple of bool
        The direction of each of the m objectives.
    compute_outputs : callable
        The charged function. Its columns are the objectives, then an output per output limit. It
        is defined for infeasible solutions too.
    compute_constraints : callable, optional
        The cheap constraints, of shape (rows, c). A solution is feasible if all are <= 0.
    output_limits : tuple of float
        The upper limit of each output after the objectives.
    known_front : ndarray of shape (count, m), optional
        The published or enumerated front.
    feasible_count : float
        The number of feasible solutions, if it is small enough to restrict the budgets.
    """

    space: Space
    maximise: tuple[bool, ...]
    compute_outputs: BatchFunction
    compute_constraints: BatchFunction | None = None
    output_limits: tuple[float, ...] = ()
    known_front: Floats | None = None
    feasible_count: float = np.inf

    @property
    def m(self) -> int:
        return len(self.maximise)

    def compute_cheap_violations(self, solutions: Ints) -> Floats:
        """Return the values of the cheap constraints, with no columns if there are none."""
        if self.compute_constraints is None:
            return np.empty((len(solutions), 0))
        return self.compute_constraints(solutions)

    def compute_limit_violations(self, outputs: Floats) -> Floats:
        """Return the relative excess of each limited output; positive if it is violated."""
        return outputs[:, self.m :] / self.output_limits - 1

    def compute_feasibility(self, solutions: Ints, outputs: Floats) -> NDArray[np.bool_]:
        """Return whether each row satisfies both kinds of constraints."""
        violations = (
            self.compute_cheap_violations(solutions),
            self.compute_limit_violations(outputs),
        )
        return (np.hstack(violations) <= 0).all(axis=1)

    def to_costs(self, outputs: Floats) -> Floats:
        """Return the objectives among `outputs`, with the maximised ones negated."""
        return outputs[:, : self.m] * np.where(self.maximise, -1.0, 1.0)
