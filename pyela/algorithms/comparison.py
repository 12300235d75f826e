"""``compare``: repeated runs of several algorithms on one problem, as a table of scores."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
lazy import pandas as pd

from pyela._core import InputError
from pyela._validation.arguments import Seed, validate_integer
from pyela._validation.points import to_maximised_point
from pyela.algorithms.base import Algorithm, AlgorithmLike, ensure_iterable, resolve_algorithm
from pyela.algorithms.budgeted_problem import Checkpoints, make_run_config
from pyela.algorithms.custom_indicators import IndicatorLike, validate_indicators
from pyela.algorithms.portfolio import (
    FrontLike,
    PointLike,
    PortfolioResult,
    Scores,
    open_portfolio,
    validate_front,
)
from pyela.problems import to_problem


def compare(
    problem: object,
    algorithms: AlgorithmLike | Iterable[AlgorithmLike],
    *,
    budget: int,
    repeats: int = 10,
    checkpoints: Checkpoints = 10,
    indicators: IndicatorLike | Iterable[IndicatorLike] = ("hv_deviation", "epsilon"),
    reference: FrontLike | None = None,
    reference_point: PointLike | None = None,
    archive: bool = True,
    deduplicate: bool = False,
    initial: object = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    client: object = None,
) -> pd.DataFrame:
    """Run each algorithm ``repeats`` times, and score every run at every checkpoint.

    Parameters
    ----------
    problem : Problem or pymoo problem
        The problem to optimise.
    algorithms : algorithm or iterable of algorithms
        Each in any form that ``run`` accepts. Their labels must be distinct.
    budget : int
        The number of evaluations of each run.
    repeats : int, default 10
        The number of runs per algorithm.
    checkpoints : int or iterable of int, default 10
        A number of evenly spaced checkpoints, or their evaluation counts. The last is ``budget``.
    indicators : indicator or iterable of indicators, default ("hv_deviation", "epsilon")
        Any of ``epsilon``, ``epsilon_additive``, ``hv_deviation``, ``igd_plus`` and
        ``igd_plus_normalised`` (smaller is better), ``hypervolume`` (larger is better), a
        ``function(front, reference)`` and a ``pyela.algorithms.CustomIndicator``.
    reference : array_like of shape (point_count, m) or Solutions, optional
        The reference front, such as ``pyela.pareto_set(problem)``. By default, the non-dominated
        union of the final fronts of all runs.
    reference_point : array_like of shape (m,), optional
        The reference point of the hypervolume. By default, the worst bounds of the problem or,
        without bounds, a point slightly worse than all fronts.
    archive : bool, default True
        Whether a front is the non-dominated set of all evaluated solutions, or of the population.
    deduplicate : bool, default False
        Whether a run evaluates and counts each distinct solution once, as ``solve`` does.
    initial : DataFrame or path, optional
        Earlier evaluations of a black box, such as an exception's ``history``. They are looked up
        in place of a call, and the runs are the same as without them.
    rng : int or numpy.random.Generator, optional
        The seed. A run depends only on it, the algorithm's label and the run number.
    n_jobs : int, optional
        The number of threads; by default all cores. For a black box, the number of processes, by
        default one: each makes whole runs or, if there are fewer runs, evaluates part of a batch.
    client : distributed.Client or str, optional
        For a black box, a Dask client or scheduler address, whose workers replace those processes.

    Returns
    -------
    pandas.DataFrame
        One row per algorithm, run and checkpoint, with the columns ``algorithm``, ``run``,
        ``budget``, ``checkpoint``, ``evaluations`` and one per indicator. A constrained problem
        adds ``least_violation``, which is that of the whole run: 0 if it found a feasible solution.
        ``attrs`` has the ``reference_point`` used, and ``notes`` on estimated or undefined scores.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=32, k=2, rng=1)
    >>> table = pyela.compare(problem, ["gsemo", "random"], budget=2000, repeats=5, rng=1)
    >>> table[table.evaluations == 2000].groupby("algorithm").hv_deviation.mean().idxmin()
    'gsemo'
    """
    problem, distinct_algorithms = to_problem(problem), _resolve_distinct_algorithms(algorithms)
    indicators = validate_indicators(indicators)
    repeats = validate_integer("repeats", repeats, minimum=1, maximum=2**32)
    config = make_run_config(
        budget, checkpoints, archive, rng, solutions=False, deduplicate=deduplicate
    )
    config.validate_run_count(len(distinct_algorithms) * repeats)
    # The scoring arguments are validated before the runs, which may take long.
    if reference is not None:
        reference = validate_front(reference, problem)
    if reference_point is not None:
        reference_point = to_maximised_point(reference_point, True, "reference_point", problem.m)
    jobs = [(algorithm, number) for algorithm in distinct_algorithms for number in range(repeats)]
    with open_portfolio(problem, jobs, config, initial, n_jobs, client) as runs:
        scores = runs.score(indicators, reference, reference_point)
        table = _make_table(distinct_algorithms, repeats, runs, scores)
        if problem.is_constrained:
            table["least_violation"] = runs.least_violations.repeat(len(runs.checkpoints))
        return table


def _make_table(
    algorithms: list[Algorithm], repeats: int, runs: PortfolioResult, scores: Scores
) -> pd.DataFrame:
    labels = pd.Index([algorithm.label for algorithm in algorithms])
    evaluation_counts = runs.checkpoints
    shape = len(labels), repeats, len(evaluation_counts)
    algorithm_indices, run_numbers, checkpoint_indices = np.indices(shape).reshape(3, -1)
    table = pd.DataFrame(
        {
            "algorithm": labels[algorithm_indices],
            "run": run_numbers,
            "budget": evaluation_counts[-1],
            "checkpoint": checkpoint_indices + 1,
            "evaluations": np.array(evaluation_counts)[checkpoint_indices],
        }
        | {name: scores.values[:, :, i].ravel() for i, name in enumerate(scores.indicators)}
    )
    table.attrs = {"notes": scores.notes, "reference_point": scores.reference_point.tolist()}
    return table


def _resolve_distinct_algorithms(
    algorithms: AlgorithmLike | Iterable[AlgorithmLike],
) -> list[Algorithm]:
    resolved = [resolve_algorithm(algorithm) for algorithm in ensure_iterable(algorithms)]
    for label, count in Counter(algorithm.label for algorithm in resolved).items():
        if count > 1:
            raise InputError(
                f"{count} algorithms have the label {label!r}; "
                "label a function with pyela.algorithms.Custom(function, name)"
            )
    return resolved
