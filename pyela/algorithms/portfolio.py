"""Many runs on one problem and their scores, as arrays. ``compare`` and studies are built on it.

All objective values are in the problem's original signs. The validators are called with
``maximise=True`` so that they negate no column.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import Seed, resolve_thread_count, validate_integer
from pyela._validation.arrays import Floats
from pyela._validation.points import to_maximised_point, to_maximised_points
from pyela.algorithms.base import Algorithm, AlgorithmLike, PythonAlgorithm, resolve_algorithm
from pyela.algorithms.budgeted_problem import (
    Checkpoints,
    History,
    RunConfig,
    make_run_config,
    run_python_algorithm,
)
from pyela.algorithms.custom_indicators import (
    INDICATORS,
    CustomIndicator,
    CustomScorer,
    IndicatorLike,
    get_indicator_name,
    validate_indicators,
)
from pyela.algorithms.histories import export_history
from pyela.evaluation.session import RecordedBlackBox, record_evaluations, resolve_workers
from pyela.problems import BlackBox, Problem, Solutions, to_problem
lazy from pyela.algorithms.parallel_runs import has_enough_runs, make_parallel_runs

__all__ = ["INDICATORS", "PortfolioResult", "Scores", "compute_reference_point", "run_many"]

type FrontLike = ArrayLike | Solutions
type PointLike = ArrayLike


def validate_front(points: FrontLike, problem: Problem, name: str = "reference") -> Floats:
    """Return ``points`` as a finite array of shape (point_count, m), empty only if constrained."""
    objectives = points.objectives if isinstance(points, Solutions) else points
    front = to_maximised_points(objectives, True, name, problem.m)
    if len(front) == 0 and not problem.is_constrained:
        raise InputError(f"{name} must have at least one point")
    return front


def compute_reference_point(problem: Problem, front: FrontLike, worst: PointLike) -> Floats:
    """Compute the default reference point of the hypervolume.

    Parameters
    ----------
    problem : Problem
        Supplies the directions and bounds of the objectives.
    front : array_like of shape (point_count, m) or Solutions
        The reference front.
    worst : array_like of shape (m,) or (row_count, m)
        Further objective vectors that must be better than the reference point.

    Returns
    -------
    ndarray of shape (m,)
        The worst bounds of ``problem``. Without bounds, each objective's worst value in ``front``
        and ``worst``, moved outward by a tenth of its distance from the best value.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.BlackBox(lambda x: x, pyela.BitStrings(2), maximise=[True, False])
    >>> compute_reference_point(problem, front=[[10, 0]], worst=[0, 20]).tolist()
    [-1.0, 22.0]
    """
    rows = validate_front(np.atleast_2d(worst), problem, "worst")
    minima, maxima = rows.min(axis=0, initial=np.inf), rows.max(axis=0, initial=-np.inf)
    worst_values = np.where(problem.maximise, minima, maxima)
    front = validate_front(front, problem)
    return _core.compute_reference_point(problem.get_native_problem(1), front, worst_values).ravel()


@dataclass(frozen=True, eq=False)
class Scores:
    """The indicator values of each run at each checkpoint.

    Attributes
    ----------
    values : ndarray of shape (run_count, checkpoint_count, indicator_count)
        The scores; NaN where an indicator is undefined.
    indicators : list of str
        The names along the last axis of ``values``.
    reference_point : ndarray of shape (m,)
        The reference point of the hypervolume.
    notes : list of str
        Which scores are estimated or undefined, and why.
    """

    values: Floats
    indicators: list[str]
    reference_point: Floats
    notes: list[str]


class PortfolioResult:
    """Finished runs on one problem, in the order of the jobs of ``run_many``.

    Attributes
    ----------
    checkpoints : list of int
        The evaluation counts at which the fronts were recorded.
    evaluations : ndarray of shape (run_count,)
        The evaluations of each run: the budget, unless it ended early.
    front : ndarray of shape (point_count, m)
        The non-dominated union of the final fronts, sorted and without duplicates. It is empty if
        no run found a feasible solution.
    worst : ndarray of shape (m,)
        The worst value of each objective in any final front; infinite if all are empty.
    least_violations : ndarray of shape (run_count,)
        The least constraint violation of each run; 0 if it found a feasible solution.
    """

    def __init__(
        self,
        problem: Problem,
        native_portfolio: _core.Portfolio,
        checkpoints: list[int],
        order: NDArray[np.intp] | None,
        thread_count: int,
    ) -> None:
        self._problem, self._native_portfolio = problem, native_portfolio
        self._order = slice(None) if order is None else order
        self._thread_count = thread_count
        self.checkpoints = checkpoints

    @property
    def evaluations(self) -> NDArray[np.int64]:
        """The number of evaluations of each run."""
        return self._native_portfolio.get_evaluation_counts()[self._order]

    @property
    def least_violations(self) -> Floats:
        """The least constraint violation of each run."""
        return self._native_portfolio.get_least_violations()[self._order]

    @cached_property
    def front(self) -> Floats:
        """The non-dominated union of the final fronts."""
        return self._native_portfolio.compute_front(self._thread_count)

    @property
    def worst(self) -> Floats:
        """The worst value of each objective in any final front."""
        return self._native_portfolio.get_worst_point().ravel()

    def score(
        self,
        indicators: IndicatorLike | Iterable[IndicatorLike],
        reference: FrontLike | None = None,
        reference_point: PointLike | None = None,
    ) -> Scores:
        """Score every run at every checkpoint.

        Parameters
        ----------
        indicators : indicator or iterable of indicators
            Each is one of ``INDICATORS``, a function or a ``CustomIndicator``.
        reference : array_like of shape (point_count, m) or Solutions, optional
            The reference front; by default ``front``.
        reference_point : array_like of shape (m,), optional
            The reference point of the hypervolume; by default as in ``compute_reference_point``.

        Returns
        -------
        Scores
            The values by run, checkpoint and indicator.
        """
        resolved, m = validate_indicators(indicators), self._problem.m
        front = self.front if reference is None else validate_front(reference, self._problem)
        if reference_point is None:
            native_problem = self._problem.get_native_problem(1)
            point = _core.compute_reference_point(native_problem, front, self.worst).ravel()
        else:
            point = to_maximised_point(reference_point, True, "reference_point", m)
        builtin_names = [each for each in resolved if isinstance(each, str)]
        values, notes = self._native_portfolio.score_runs(
            builtin_names, front, point, self._thread_count
        )
        for index, indicator in enumerate(resolved):
            if isinstance(indicator, CustomIndicator):
                scores, custom_notes = self._score_with_function(indicator, front, point)
                values, notes = np.insert(values, index, scores, axis=2), notes + custom_notes
        return Scores(values[self._order], list(map(get_indicator_name, resolved)), point, notes)

    def _score_with_function(
        self, indicator: CustomIndicator, front: Floats, point: Floats
    ) -> tuple[Floats, list[str]]:
        """Return scores of shape (run_count, checkpoint_count) in the native order, and notes."""
        scores = np.full((len(self.evaluations), len(self.checkpoints)), np.nan)
        if len(front) == 0:
            return scores, [f"{indicator.name} is NaN: the reference front is empty"]
        scorer = CustomScorer(indicator, self._problem, front, point)
        for run_index in range(len(scores)):
            arrays = export_history(self._problem, self._native_portfolio.get_history(run_index))
            scores[run_index] = scorer.score_run(arrays, len(self.checkpoints))
        return scores, scorer.notes


def build_portfolio(
    problem: Problem,
    config: RunConfig,
    histories: Iterable[History],
    jobs: Sequence[tuple[str, int]] = (),
    *,
    n_jobs: int | None,
    order: NDArray[np.intp] | None = None,
) -> PortfolioResult:
    """Collect the finished runs ``histories``, then make the run of each of ``jobs`` in parallel.

    A job is the label of a built-in algorithm and a run number. The result lists the histories and
    then the jobs; ``order`` is an index array that permutes that sequence.
    """
    thread_count, native_problem = resolve_thread_count(n_jobs), problem.get_native_problem(n_jobs)
    portfolio = _core.Portfolio(native_problem, config)
    for history in histories:
        portfolio.add_history(history)
    portfolio.add_runs(jobs, thread_count)
    return PortfolioResult(problem, portfolio, config.checkpoints, order, thread_count)


def run_many(
    problem: object,
    jobs: Iterable[tuple[AlgorithmLike, int]],
    *,
    budget: int,
    checkpoints: Checkpoints = 10,
    archive: bool = True,
    deduplicate: bool = False,
    initial: object = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    client: object = None,
) -> PortfolioResult:
    """Make one run for each pair of an algorithm and a run number, in parallel.

    Parameters
    ----------
    problem : Problem or pymoo problem
        The problem to optimise.
    jobs : iterable of (algorithm, int)
        Each algorithm in any form that ``pyela.run`` accepts, with a run number.
    budget : int
        The number of evaluations of each run.
    checkpoints : int or iterable of int, default 10
        A number of evenly spaced checkpoints, or their evaluation counts. The last is ``budget``.
    archive : bool, default True
        Whether a front is the non-dominated set of all evaluated solutions, or of the population.
    deduplicate : bool, default False
        Whether a run evaluates and counts each distinct solution once, as ``solve`` does.
    initial : DataFrame or path, optional
        Earlier evaluations of a black box, such as an exception's ``history``. They are looked up
        in place of a call, and the runs are the same as without them.
    rng : int or numpy.random.Generator, optional
        The seed. A run depends on it, its algorithm's label and its number, not on other jobs.
    n_jobs : int, optional
        The number of threads; by default all cores. For a black box, the number of processes, by
        default one: each makes whole runs or, if there are fewer runs, evaluates part of a batch.
    client : distributed.Client or str, optional
        For a black box, a Dask client or scheduler address, whose workers replace those processes.

    Returns
    -------
    PortfolioResult
        The runs, in the order of ``jobs``.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=12, k=2, rng=1)
    >>> runs = run_many(problem, [("gsemo", 0), ("gsemo", 1), ("ipls", 7)], budget=400, rng=1)
    >>> runs.score(["epsilon"]).values.shape
    (3, 10, 1)
    """
    problem = to_problem(problem)
    config = make_run_config(
        budget, checkpoints, archive, rng, solutions=False, deduplicate=deduplicate
    )
    with open_portfolio(problem, jobs, config, initial, n_jobs, client) as runs:
        return runs


@contextlib.contextmanager
def open_portfolio(
    problem: Problem,
    jobs: Iterable[tuple[AlgorithmLike, int]],
    config: RunConfig,
    initial: object,
    n_jobs: int | None,
    client: object,
) -> Iterator[PortfolioResult]:
    """Yield the runs of ``run_many``. An exception, also from the block, gets their ``history``."""
    custom_jobs, builtin_jobs = _resolve_jobs(jobs)
    run_count = len(custom_jobs) + len(builtin_jobs)
    config.validate_run_count(run_count)
    # Custom algorithms run first, so that an error in one is raised early.
    order = np.argsort([*custom_jobs, *builtin_jobs])
    workers = resolve_workers(n_jobs, client)
    if isinstance(problem, BlackBox) and workers != 1 and has_enough_runs(run_count, workers):
        with record_evaluations(problem, initial=initial) as recorded:
            assert isinstance(recorded, RecordedBlackBox)
            finished = make_parallel_runs(
                recorded, [*custom_jobs.values(), *builtin_jobs.values()], config, workers
            )
            yield build_portfolio(problem, config, finished, n_jobs=n_jobs, order=order)
        return
    with record_evaluations(problem, n_jobs, initial=initial, client=client) as problem:
        native_problem = problem.get_native_problem(n_jobs)
        histories = (
            run_python_algorithm(problem, native_problem, algorithm, config, run_number)
            for algorithm, run_number in custom_jobs.values()
        )
        requests = list(builtin_jobs.values())
        yield build_portfolio(problem, config, histories, requests, n_jobs=n_jobs, order=order)


def _resolve_jobs(
    jobs: Iterable[tuple[AlgorithmLike, int]],
) -> tuple[dict[int, tuple[PythonAlgorithm, int]], dict[int, tuple[str, int]]]:
    """Return the jobs of custom algorithms, and those of built-in ones by label, keyed by index."""
    builtin_jobs: dict[int, tuple[str, int]] = {}
    custom_jobs: dict[int, tuple[PythonAlgorithm, int]] = {}
    # Each object is resolved once. The entry references the object, so that its id is not reused.
    resolved_by_id: dict[int, tuple[AlgorithmLike, Algorithm, str]] = {}
    for index, job in enumerate(jobs):
        try:
            argument, run_number = job
        except TypeError, ValueError:
            raise InputError(f"a job must be (algorithm, run number), got {job!r}") from None
        if id(argument) not in resolved_by_id:
            algorithm = resolve_algorithm(argument)
            resolved_by_id[id(argument)] = argument, algorithm, algorithm.label
        _, algorithm, label = resolved_by_id[id(argument)]
        run_number = validate_integer("a run number", run_number)
        if isinstance(algorithm, PythonAlgorithm):
            custom_jobs[index] = algorithm, run_number
        else:
            builtin_jobs[index] = label, run_number
    if not resolved_by_id:
        raise InputError("there is nothing to run; give at least one algorithm")
    return custom_jobs, builtin_jobs
