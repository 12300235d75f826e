"""The public functions `recommend` and `solve`."""

import os
import zlib
from collections.abc import Hashable
from typing import Literal

from pyela._core import InputError
from pyela._validation.arguments import Seed, validate_choice, validate_float
from pyela.algorithms.budgeted_problem import Checkpoints, make_run_config
from pyela.evaluation.session import resolve_workers
from pyela.problems import Command, to_problem
from pyela.selection.candidates import Algorithms, StudyLike, resolve_candidates
from pyela.selection.results import Recommendation, Solved
lazy from pyela.evaluation.search_session import SessionOptions
lazy from pyela.selection.search import recommend_algorithm, select_and_run

# Longer durations mean no limit; they would overflow the timeouts of the standard library.
_MAX_SECONDS = 1e9


def recommend(
    problem: object,
    *,
    budget: int,
    study: StudyLike | None = None,
    algorithms: Algorithms | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    initial: object = None,
) -> Recommendation:
    """Sample a problem, and recommend the algorithm to run for a budget of evaluations.

    Parameters
    ----------
    problem : Problem or pymoo problem
        The problem. Noise in its objectives makes it look more rugged.
    budget : int
        The total number of evaluations, including the sample's.
    study : Study or path, optional
        A study, or its directory, to train on. Its samplings, algorithms and main indicator are
        used. The default is the table bundled with pyela.
    algorithms : algorithm or iterable of algorithms, optional
        The candidates, as names, algorithm objects, functions or the study's labels. The default
        is every algorithm of the training data, and ``"engine"`` is that without the surrogate.
        Those that the data cannot rank get a short trial.
    rng : int or numpy.random.Generator, optional
        The seed of the sample. The default is a random seed.
    n_jobs : int, optional
        The number of worker processes of a black box. Algorithms are chosen to use them.
    initial : DataFrame or path, optional
        Earlier evaluations, which count as part of the sample and cost no budget.

    Returns
    -------
    Recommendation
        The selected algorithm, the predictions for all candidates, and the reasons.

    Warns
    -----
    EvaluationWarning
        Once, if evaluations of the sample failed.

    See Also
    --------
    solve : Also run the recommended algorithm.

    Notes
    -----
    The sample is the start of the search that ``solve`` would make: 15 % of a budget up to 30,000,
    but at least 16 evaluations, and about 5 % or less of a larger one. A kernel ridge regression
    predicts from its features how each algorithm would end. Failed evaluations are recorded and
    avoided.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0.9, m=2, n=200, k=0, rng=1)
    >>> recommendation = pyela.recommend(problem, budget=200, rng=1)
    >>> recommendation.algorithm, recommendation.evaluations, recommendation.covered
    ('surrogate', 30, True)
    """
    problem = to_problem(problem)
    config = make_run_config(budget, 1, True, rng, solutions=True)
    options = SessionOptions(
        budget=config.checkpoints[-1],
        seed=config.seed,
        workers=resolve_workers(n_jobs, None),
        initial=initial,
        noisy=False,
        progress=False,
    )
    candidates = resolve_candidates(problem, options.budget, study, algorithms)
    return recommend_algorithm(problem, candidates, options)


def solve(
    problem: object,
    *,
    budget: int,
    log: str | os.PathLike[str] | None = None,
    initial: object = None,
    n_jobs: int | None = None,
    client: object = None,
    timeout: float | None = None,
    max_seconds: float | None = None,
    on_error: Literal["skip", "raise"] = "skip",
    noisy: bool | None = None,
    progress: bool | None = None,
    study: StudyLike | None = None,
    algorithms: Algorithms | None = None,
    checkpoints: Checkpoints = 10,
    rng: Seed = None,
) -> Solved:
    """Select an algorithm for a problem, run it, and return the non-dominated solutions.

    Parameters
    ----------
    problem : Problem or pymoo problem
        The problem.
    budget : int
        The number of calls of the function, including those in ``log``. No solution is evaluated
        twice, except for at most two checks and the repeated calls of a noisy function. A built-in
        family with a budget above 30,000 counts repeats too, as ``run`` does.
    log : path, optional
        A CSV file that gets a row as each evaluation ends. If it exists, the search continues from
        its rows.
    initial : DataFrame, path, Solutions or list of solutions, optional
        Earlier evaluations, such as a ``history``, which cost no budget; or solutions without
        objectives, which are evaluated first.
    n_jobs : int, optional
        The number of worker processes of a black box. By default, it is called in this process.
    client : distributed.Client or str, optional
        A Dask client or scheduler address, whose workers replace the local ones.
    timeout : float, optional
        The seconds after which a call of a black box is killed, and counts as failed.
    max_seconds : float, optional
        The seconds after which no further call starts.
    on_error : {"skip", "raise"}, default "skip"
        Whether a failed evaluation is recorded and avoided, or raises. If the first ten all fail,
        the first exception is raised in any case.
    noisy : bool, optional
        Whether two calls of one solution may differ. If so, up to a tenth of the budget measures
        the best solutions again. By default, one repeated call decides, and a timed
        ``Command`` is noisy.
    progress : bool, optional
        Whether to show a progress bar; by default, after two seconds on a terminal or a notebook.
    study : Study or path, optional
        A study, or its directory, to train on. Its samplings, algorithms and main indicator are
        used. The default is the table bundled with pyela.
    algorithms : algorithm or iterable of algorithms, optional
        The candidates, as names, algorithm objects, functions or the study's labels. The default
        is every algorithm of the training data, and ``"engine"`` is that without the surrogate.
        A study stores no code, so its custom algorithms must be passed here as functions. Those
        that the data cannot rank get a short trial.
    checkpoints : int or iterable of int, default 10
        When to record the front: a number of evenly spaced checkpoints, or evaluation counts.
        The enumeration of a built-in problem with over 30,000 solutions records only its end.
    rng : int or numpy.random.Generator, optional
        The seed. By default it is random, or with ``study`` derived from the path of ``log``. It
        reproduces a result on one machine, and with one worker.

    Returns
    -------
    Solved
        The non-dominated set of all feasible solutions that were evaluated, with the ``history``
        of evaluations and the ``recommendation``.

    Warns
    -----
    EvaluationWarning
        Once, if evaluations failed or no feasible solution was found.

    See Also
    --------
    recommend : Only select the algorithm.
    run : Run a given algorithm.

    Notes
    -----
    Up to a budget of 30,000 the search starts with the surrogate, which takes 1 to 4 ms of its own
    per evaluation; ``algorithms="engine"`` takes microseconds. A space that the budget covers is
    enumerated. Any exception, including ``KeyboardInterrupt``, has the finished evaluations as its
    ``history`` attribute.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0.9, m=2, n=200, k=0, rng=1)
    >>> result = pyela.solve(problem, budget=60, rng=1)
    >>> result.algorithm, result.evaluations, len(result.history)
    ('surrogate', 60, 60)
    """
    problem = to_problem(problem)
    log = validate_log_path(log)
    if rng is None and log is not None and study is not None:
        # A resumed search then requests the same walks, which are already in the log.
        rng = zlib.crc32(os.fsencode(os.path.abspath(log)))  # noqa: PTH100
    if noisy is None and isinstance(problem, Command) and problem.is_timed:
        noisy = True
    config = make_run_config(budget, checkpoints, True, rng, solutions=True)
    options = SessionOptions(
        budget=config.checkpoints[-1],
        seed=config.seed,
        workers=resolve_workers(n_jobs, client),
        log=log,
        initial=initial,
        timeout=_validate_seconds("timeout", timeout),
        max_seconds=_validate_seconds("max_seconds", max_seconds),
        raises_first_failure=validate_choice("on_error", on_error, ["skip", "raise"]) == "raise",
        noisy=_validate_flag("noisy", noisy),
        progress=_validate_flag("progress", progress),
    )
    candidates = resolve_candidates(problem, options.budget, study, algorithms)
    candidates.require_runnable()
    return select_and_run(problem, candidates, config, options)


def validate_log_path(log: object) -> str | os.PathLike[str] | None:
    """Return the argument `log`, which must be None or a non-empty path."""
    if log is None or (isinstance(log, str | os.PathLike) and os.fspath(log)):
        return log
    raise InputError(f"log must be the path of a CSV file, got {log!r}")


def _validate_seconds(name: str, seconds: float | None) -> float | None:
    if seconds is None:
        return None
    if not (seconds := validate_float(name, seconds)) > 0:
        raise InputError(f"{name} must be a positive number of seconds, got {seconds}")
    return seconds if seconds < _MAX_SECONDS else None


def _validate_flag(name: str, flag: bool | None) -> bool | None:
    if not (isinstance(flag, Hashable) and flag in {None, True, False}):
        raise InputError(f"{name} must be True, False or None, got {flag!r}")
    return None if flag is None else bool(flag)
