"""A sample: the evaluated solutions of a table, a log or a result, in one form."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyela._validation.arrays import Floats
from pyela.landscape.sample.design_matrices import Indices, hash_integers
from pyela.spaces import Codes, Space


class RejectedValue(NamedTuple):
    """A variable's value that occurs in some rejected solutions, and in no feasible one."""

    name: str
    value: object
    solution_count: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    """Distinct feasible solutions with their mean objectives, in the order of their first rows.

    Attributes
    ----------
    kind : {"table", "log", "result"}
        The source. A log is a file or DataFrame whose header shows that a search wrote it.
    space : Space
        The space of ``codes``. A vector's variables have only the values that occur in a row.
    space_size : float
        The number of solutions of a result's problem, or else of ``space``.
    values : sequence of sequence
        Each variable's values, by code.
    codes, objectives : ndarray of shape (solution_count, n) and (solution_count, m)
        The solutions, and their objectives in the user's signs.
    failed_count, infeasible_count : int
        The numbers of rejected solutions: distinct ones that have no feasible row.
    rejected_values : sequence of RejectedValue
        The values that only rejected solutions have, where the source keeps those.
    evaluation_numbers : ndarray of shape (solution_count,) or None
        The one-based number of each solution's first feasible row; None for a table.
    evaluation_count : int
        The number of finished evaluations, with repeats where the source keeps those.
    is_uniform : bool
        Whether the solutions are known to come from random search alone.
    notes : tuple of str
        What the source says about its rows.
    """

    kind: Literal["table", "log", "result"]
    space: Space
    space_size: float
    values: Sequence[Sequence[Any]]
    variable_names: tuple[str, ...]
    objective_names: tuple[str, ...]
    maximise: tuple[bool, ...]
    codes: Codes
    objectives: Floats
    failed_count: int
    infeasible_count: int
    rejected_values: Sequence[RejectedValue] = ()
    evaluation_numbers: Indices | None = None
    evaluation_count: int
    is_uniform: bool = False
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def evaluated_count(self) -> int:
        """The number of distinct solutions, with the rejected ones."""
        return len(self.codes) + self.failed_count + self.infeasible_count

    @property
    def is_complete(self) -> bool:
        """Whether each of the ``space_size`` solutions has been evaluated."""
        return self.evaluated_count >= self.space_size

    @cached_property
    def gains(self) -> Floats:
        """The objectives, with the minimised ones negated."""
        return np.where(self.maximise, self.objectives, -self.objectives)

    @cached_property
    def used_codes(self) -> Indices:
        """The distinct entries of ``codes``, ascending. For subsets, the items that occur."""
        return np.flatnonzero(np.bincount(self.codes.ravel()))

    @cached_property
    def shuffled_rows(self) -> Indices:
        """All row indices, in a pseudo-random order that depends only on the solutions."""
        return np.argsort(hash_solutions(self.codes), kind="stable")


def hash_solutions(codes: Codes) -> NDArray[np.uint64]:
    """Return a 64-bit hash of each row."""
    multipliers = np.asarray(np.random.PCG64(0).random_raw(codes.shape[1])) | 1
    return hash_integers(np.einsum("ri,i->r", codes, multipliers.view(np.int64)))
