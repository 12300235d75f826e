"""Features, walks and the feature catalogue as pandas objects."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
lazy import pandas as pd

from pyela import _core
from pyela._validation.arguments import Seed, resolve_seed, resolve_thread_count
from pyela._validation.arrays import Series
from pyela.evaluation.session import record_evaluations
from pyela.landscape.computation import Measurement, measure_problems
from pyela.landscape.recording import record_problem_list
from pyela.landscape.samplings import RandomWalk, Sampling, to_native_sampling
from pyela.problems import Problem, to_problem


class FeatureWarning(UserWarning):
    """A feature is missing or estimated. The message is also in the result's ``attrs["notes"]``."""


@overload
def features(  # type: ignore[overload-overlap]  # Any other object is a single problem.
    problem: list[Any] | tuple[Any, ...],
    *samplings: Sampling,
    rng: Seed = None,
    n_jobs: int | None = None,
    initial: object = None,
) -> pd.DataFrame: ...
@overload
def features(
    problem: object,
    *samplings: Sampling,
    rng: Seed = None,
    n_jobs: int | None = None,
    initial: object = None,
) -> Series: ...
def features(
    problem: object,
    *samplings: Sampling,
    rng: Seed = None,
    n_jobs: int | None = None,
    initial: object = None,
) -> Series | pd.DataFrame:
    """Compute the landscape features of a problem, or of each problem in a list.

    Parameters
    ----------
    problem : Problem, pymoo problem, or a list of them
        What to measure. Each problem of a list gets the values that it would get alone.
    *samplings : Enumeration, RandomWalk or AdaptiveWalk
        Which solutions to evaluate; at most one of each kind. The default is ``RandomWalk()``,
        which costs at most 5,000 evaluations.
    rng : int or numpy.random.Generator, optional
        Seed of the walks. By default, each call takes different walks.
    n_jobs : int, optional
        Number of threads; by default, all cores. For a black box, the number of worker processes;
        by default, it is called in this process.
    initial : pandas.DataFrame or list, optional
        Earlier calls of a black box, which are not repeated; for a list of problems, a list with a
        table or None for each. An exception that interrupts this function has them as its
        ``history``. With the same ``rng``, the result is that of an uninterrupted call.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        ``n``, ``m``, the number of ``evaluations``, and then the features; NaN where one is
        undefined. A list of problems gives a DataFrame with a row per problem. Solutions that a
        black box's ``constraints`` reject are not evaluations. With a walk's ``standard_errors``,
        each of its features is followed by ``{feature}_se``.

    Warns
    -----
    FeatureWarning
        If a feature is missing or estimated. ``attrs["notes"]`` lists the messages.

    See Also
    --------
    catalogue : The name and meaning of every feature.
    walk : The measures at each point of a walk.
    sample_walk : The solutions and objectives of a walk.

    Notes
    -----
    The features are those of Liefooghe et al. (2020) and Cosson et al. (2022), and pyela's step,
    link and relief features. Each sampling's documentation gives its cost.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0.5, m=2, n=50, k=2, rng=1)
    >>> values = pyela.features(problem, pyela.RandomWalk(length=100, neighbours=10), rng=1)
    >>> int(values["evaluations"]), round(float(values["step_cor_rws"]), 1)
    (1011, 0.5)
    """
    seed = resolve_seed(rng)
    if isinstance(problem, list | tuple):
        problems = [to_problem(each) for each in problem]
        with record_problem_list(problems, n_jobs, initial) as measure_list:
            results = measure_list(samplings, seed)
            return attach_notes(
                _build_frame(problems, results),
                [f"problem {i}: {note}" for i, each in enumerate(results) for note in each.notes],
            )
    problem = to_problem(problem)
    with record_evaluations(problem, n_jobs, initial=initial) as recorded:
        [result] = measure_problems([recorded], samplings, seed, n_jobs)
        return attach_notes(build_series(problem, result), result.notes)


def walk(
    problem: object,
    sampling: Sampling | None = None,
    *,
    rng: Seed = None,
    n_jobs: int | None = None,
    initial: object = None,
) -> pd.DataFrame:
    """Tabulate each point of the walks that ``features`` takes with the same arguments.

    Parameters
    ----------
    problem : Problem or pymoo problem
        The problem to walk on.
    sampling : RandomWalk or AdaptiveWalk, optional
        The walks, and the measures to compute. The default is ``RandomWalk()``.
    rng : int or numpy.random.Generator, optional
        Seed of the walks. By default, each call takes different walks.
    n_jobs : int, optional
        Number of threads; by default, all cores. For a black box, the number of worker processes;
        by default, it is called in this process.
    initial : pandas.DataFrame, optional
        Earlier calls of a black box, which are not repeated. An exception that interrupts this
        function has them as its ``history``.

    Returns
    -------
    pandas.DataFrame
        A row per point, with the columns ``walk``, ``step``, the objectives by name, and the
        measures. A decomposition measure has a column per sub-problem, such as ``fv_0``. A
        constrained problem also has ``violation``; where it is positive, the objectives are NaN.
        ``attrs`` holds ``evaluations`` and ``notes``.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=50, k=2, rng=1)
    >>> list(pyela.walk(problem, pyela.RandomWalk(length=10, measures=["sup", "hv"]), rng=1))
    ['walk', 'step', 'f1', 'f2', 'sup', 'hv']
    """
    problem = to_problem(problem)
    with record_evaluations(problem, n_jobs, initial=initial) as recorded:
        names, values, evaluations, notes = _core.compute_walk_table(
            recorded.get_native_problem(n_jobs),
            to_native_sampling(RandomWalk() if sampling is None else sampling),
            resolve_seed(rng),
            problem.objective_names,
            resolve_thread_count(n_jobs),
        )
        table = pd.DataFrame(values, columns=names, copy=False)
        for column in map(names.index, ("walk", "step")):
            table.isetitem(column, values[:, column].astype(np.int64))
        table.attrs["evaluations"] = evaluations
        return attach_notes(table, notes)


def catalogue() -> pd.DataFrame:
    """List every feature.

    Returns
    -------
    pandas.DataFrame
        A row per feature: its ``name``, ``meaning``, ``family``, ``source`` (a paper, or pyela)
        and the sampling that it ``needs``.

    Examples
    --------
    >>> import pyela
    >>> table = pyela.catalogue()
    >>> table.loc[table["family"] == "path", "name"].tolist()
    ['f_cor_rws', 'length_aws']
    """
    columns, rows = _core.build_catalogue()
    return pd.DataFrame(rows, columns=columns)


def build_series(problem: Problem, result: Measurement) -> Series:
    """Return ``n``, ``m``, the number of evaluations and the features of ``result``, by name."""
    names, values = _build_row(problem, result)
    # An object index is built several times faster than one of pandas' string dtype.
    return pd.Series(values, index=pd.Index(names, dtype=object), copy=False)


def _build_row(problem: Problem, result: Measurement) -> tuple[list[str], list[float]]:
    names = ["n", "m", "evaluations", *result.names]
    return names, [problem.n, problem.m, result.evaluations, *result.values.tolist()]


def _build_frame(problems: Sequence[Problem], results: Sequence[Measurement]) -> pd.DataFrame:
    rows = [dict(zip(*row, strict=True)) for row in map(_build_row, problems, results, strict=True)]
    # The features depend on m and on constraints. The longest row sets the order of the columns.
    columns = dict.fromkeys(itertools.chain(*sorted(rows, key=len, reverse=True)[:1], *rows))
    return pd.DataFrame(rows, columns=list(columns) or None)


def attach_notes[Table: (Series, pd.DataFrame)](table: Table, notes: list[str]) -> Table:
    """Emit each note as a warning, and store them in ``table.attrs``."""
    for note in notes:
        warnings.warn(note, FeatureWarning, stacklevel=3)
    table.attrs["notes"] = notes
    return table
