"""The solutions and objectives of walks, as numpy arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyela import _core
from pyela._validation.arguments import Seed, resolve_seed, resolve_thread_count
from pyela._validation.arrays import Floats
from pyela._validation.fields import validate_boolean
from pyela.evaluation.session import record_evaluations
from pyela.landscape.samplings import RandomWalk, Sampling, to_native_sampling
from pyela.problems import to_problem


@dataclass(frozen=True, eq=False, repr=False)
class SampledWalk:
    """The points of one or several walks, in order, and their neighbours. ``len`` counts points.

    Objectives have the problem's own values and signs, and are NaN for an infeasible solution.
    The arrays of neighbours are padded to r, the greatest of ``neighbour_counts``.

    Attributes
    ----------
    solutions : ndarray of shape (points, n)
        The variables' values at each point.
    objectives : ndarray of shape (points, m)
        The objectives of each point.
    violations : ndarray of shape (points,)
        Each point's violation of the constraints: 0 if it is feasible.
    walk_indices : ndarray of shape (points,)
        The walk to which each point belongs, from 0.
    steps : ndarray of shape (points,)
        The index of each point in its walk, from 0.
    neighbour_counts : ndarray of shape (points,)
        Number of sampled neighbours of each point, feasible or not.
    neighbour_objectives : ndarray of shape (points, r, m)
        The objectives of those neighbours, padded with NaN.
    neighbour_violations : ndarray of shape (points, r)
        Their violations, padded with NaN.
    neighbour_solutions : ndarray of shape (points, r, n) or None
        Their variables' values, padded with the point's; None unless they were requested.
    evaluations : int
        Number of solutions that were evaluated, as ``features`` reports it.
    """

    solutions: NDArray[Any]
    objectives: Floats
    violations: Floats
    walk_indices: NDArray[np.int64]
    steps: NDArray[np.int64]
    neighbour_counts: NDArray[np.int64]
    neighbour_objectives: Floats
    neighbour_violations: Floats
    neighbour_solutions: NDArray[Any] | None
    evaluations: int

    def __len__(self) -> int:
        return len(self.objectives)

    def __repr__(self) -> str:
        walk_count, neighbour_count = self.walk_indices[-1] + 1, self.neighbour_counts.max()
        return (
            f"<{len(self)} points of {walk_count} walk{'s' * int(walk_count > 1)}, "
            f"with up to {neighbour_count} neighbours each>"
        )


def sample_walk(
    problem: object,
    sampling: Sampling | None = None,
    *,
    rng: Seed = None,
    neighbour_solutions: bool = False,
    n_jobs: int | None = None,
    initial: object = None,
) -> SampledWalk:
    """Return the solutions and objectives of the walks that ``features`` takes with that seed.

    Parameters
    ----------
    problem : Problem or pymoo problem
        The problem to walk on.
    sampling : RandomWalk or AdaptiveWalk, optional
        The walks. The default is ``RandomWalk()``. No measure is computed, but as in ``features``,
        a random walk evaluates no neighbours if none of its measures reads them.
    rng : int or numpy.random.Generator, optional
        Seed of the walks. By default, each call takes different walks.
    neighbour_solutions : bool, default=False
        Whether to keep the neighbours' solutions too, which take n values each.
    n_jobs : int, optional
        Number of threads; by default, all cores. For a black box, the number of worker processes;
        by default, it is called in this process.
    initial : pandas.DataFrame, optional
        Earlier calls of a black box, which are not repeated. An exception that interrupts this
        function has them as its ``history``.

    Returns
    -------
    SampledWalk
        Arrays with a row per point. Together they hold at most 2^28 values (2 GiB); a larger
        sample raises ``InputError``.

    See Also
    --------
    walk : The measures at each of these points.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=50, k=2, rng=1)
    >>> walk = pyela.sample_walk(problem, pyela.RandomWalk(100, neighbours=10), rng=1)
    >>> walk.solutions.shape, walk.objectives.shape, walk.neighbour_objectives.shape
    ((101, 50), (101, 2), (101, 10, 2))
    """
    problem = to_problem(problem)
    with record_evaluations(problem, n_jobs, initial=initial) as recorded:
        points, neighbours, walk_indices, counts, evaluations = _core.trace_walks(
            recorded.get_native_problem(n_jobs),
            to_native_sampling(RandomWalk() if sampling is None else sampling),
            resolve_seed(rng),
            validate_boolean("neighbour_solutions", neighbour_solutions),
            resolve_thread_count(n_jobs),
        )
        codes, objectives, violations = points
        neighbour_codes, neighbour_objectives, neighbour_violations = neighbours
        return SampledWalk(
            solutions=problem.space.decode(codes),
            objectives=objectives,
            violations=violations,
            walk_indices=walk_indices,
            steps=np.arange(len(counts)) - np.searchsorted(walk_indices, walk_indices),
            neighbour_counts=counts,
            neighbour_objectives=_group_rows(neighbour_objectives, counts, np.nan),
            neighbour_violations=_group_rows(neighbour_violations, counts, np.nan),
            neighbour_solutions=(
                problem.space.decode(_group_rows(neighbour_codes, counts, codes[:, None]))
                if neighbour_solutions
                else None
            ),
            evaluations=evaluations,
        )


def _group_rows(
    rows: NDArray[Any], counts: NDArray[np.int64], padding: float | NDArray[Any]
) -> NDArray[Any]:
    """Split ``rows`` into groups of ``counts`` rows along a new first axis, and pad them."""
    shape = (len(counts), int(counts.max()), *rows.shape[1:])
    if len(rows) == shape[0] * shape[1]:
        return rows.reshape(shape)
    groups = np.full(shape, padding, rows.dtype)
    groups[np.arange(shape[1]) < counts[:, None]] = rows
    return groups
