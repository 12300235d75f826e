"""Features and Pareto sets as numpy arrays, without the overhead of pandas."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from pyela import _core
from pyela._validation.arguments import Seed, resolve_seed, resolve_thread_count
from pyela._validation.arrays import Floats
from pyela.evaluation.session import record_evaluations
from pyela.landscape.samplings import Sampling, to_native_sampling
from pyela.problems import Problem, Solutions, to_problem
from pyela.problems.solutions import build_solutions


class Measurement(NamedTuple):
    """The features of one problem.

    Attributes
    ----------
    names : list of str
        The features' names.
    values : ndarray of shape (len(names),)
        The features' values; NaN where one is undefined.
    evaluations : int
        Number of solutions that were evaluated, except those that ``constraints`` rejected.
    notes : list of str
        Which features are missing or estimated, and why.
    front : ndarray of shape (rows, m) or None
        The objectives of the Pareto set, if the space was enumerated and the front was requested.
        It has no rows if no solution is feasible.
    """

    names: list[str]
    values: Floats
    evaluations: int
    notes: list[str]
    front: Floats | None


def measure_problems(
    problems: Sequence[Problem],
    samplings: Sequence[Sampling],
    rng: Seed,
    n_jobs: int | None,
    *,
    keep_fronts: bool = False,
) -> list[Measurement]:
    """Return the features of each problem. They are computed in parallel, all with one seed.

    The caller records the calls of black boxes.
    """
    results = _core.compute_features(
        [problem.get_native_problem(n_jobs) for problem in problems],
        [to_native_sampling(sampling) for sampling in samplings],
        resolve_seed(rng),
        keep_fronts,
        resolve_thread_count(n_jobs),
    )
    return [Measurement(*result) for result in results]


def measure_landscape(
    problem: object, samplings: Sequence[Sampling], rng: Seed, n_jobs: int | None = None
) -> Measurement:
    """Return the values of ``pyela.features``, and the front if the space was enumerated."""
    with record_evaluations(to_problem(problem), n_jobs) as recorded:
        return measure_problems([recorded], samplings, rng, n_jobs, keep_fronts=True)[0]


def measure_sampling(
    problem: Problem, sampling: Sampling, seed: int, thread_count: int
) -> Measurement:
    """Return ``measure_landscape`` for one sampling, without validating the arguments.

    This is for callers that measure many small problems, on which validation and building the
    native sampling would take a few per cent of the time.
    """
    problems = [problem.get_native_problem(thread_count)]
    # The cache would keep a user's functions alive, and compare them.
    if sampling.measures and sampling.custom_measures:
        samplings = [sampling.build_native_sampling()]
    else:
        samplings = _get_native_samplings(sampling)
    return Measurement._make(
        _core.compute_features(problems, samplings, seed, True, thread_count)[0]
    )


@functools.lru_cache(maxsize=1024)
def _get_native_samplings(sampling: Sampling) -> list[_core.Sampling]:
    return [sampling.build_native_sampling()]


def pareto_set(problem: object, *, n_jobs: int | None = None, initial: object = None) -> Solutions:
    """Find every Pareto optimal solution, by evaluating the entire space.

    Parameters
    ----------
    problem : Problem or pymoo problem
        A problem with at most 2^26 solutions and 2^28 objective values.
    n_jobs : int, optional
        Number of threads; by default, all cores. For a black box, the number of worker processes;
        by default, it is called in this process.
    initial : pandas.DataFrame, optional
        Earlier calls of a black box, which are not repeated. An exception that interrupts this
        function has them as its ``history``.

    Returns
    -------
    Solutions
        The Pareto set and its objectives. Solutions with equal objectives are all included.
        Only feasible solutions count: without any, it is empty and has their ``least_violation``.

    Examples
    --------
    >>> import pyela
    >>> pyela.pareto_set(pyela.RMNK.generate(rho=0, m=2, n=10, k=2, rng=1))
    <8 solutions of 10 variables and 2 objectives>
    """
    problem = to_problem(problem)
    with record_evaluations(problem, n_jobs, initial=initial) as recorded:
        codes, objectives, least_violation = _core.enumerate_pareto_set(
            recorded.get_native_problem(n_jobs), resolve_thread_count(n_jobs)
        )
        return build_solutions(problem, codes, objectives, least_violation=least_violation)
