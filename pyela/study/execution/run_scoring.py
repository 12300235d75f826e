"""Makes and scores the runs of one instance, reusing stored runs when a study is extended.

With an exact reference front, new runs do not affect the stored scores. With the best-known front
they change all scores, so the fronts of the earlier runs are needed again. These are stored if
user code produced them, or if they are small relative to the budget. Other runs are repeated from
their seeds. The same holds when an indicator is added or the reference point changes.
"""

import functools
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyela.algorithms.base import PythonAlgorithm
from pyela.algorithms.budgeted_problem import History, RunConfig, make_run_config
from pyela.algorithms.custom_indicators import uses_reference_point
from pyela.algorithms.histories import (
    HistoryArrays,
    export_history,
    import_history,
    record_histories,
)
from pyela.algorithms.portfolio import build_portfolio
from pyela.problems import BuiltinProblem, Problem
from pyela.study.design.fingerprint import is_black_box
from pyela.study.design.hashing import derive_seed
from pyela.study.execution.tasks import Task
from pyela.study.specification.settings import RunSettings
from pyela.study.storage.records import (
    RUNS_NOTE_SUBJECT,
    Fronts,
    InstanceResult,
    RunScores,
    StoredRun,
)

_MIN_EVALUATIONS_PER_STORED_BYTE = 8


def requires_rescoring(runs: RunSettings, problem: Problem) -> bool:
    """Return whether a new run can change other scores, through the reference front or point."""
    has_fixed_point = runs.reference_point is not None or problem.bounds is not None
    uses_point = any(map(uses_reference_point, runs.indicators))
    return not runs.uses_exact_front or (uses_point and not has_fixed_point)


def count_bytes(arrays: HistoryArrays) -> int:
    return sum(array.nbytes for array in arrays)


def is_small_history(arrays: HistoryArrays, budget: int) -> bool:
    """Return whether a built-in run's fronts are small enough to store rather than recompute."""
    return count_bytes(arrays) * _MIN_EVALUATIONS_PER_STORED_BYTE <= budget


def list_pending_runs(
    runs: RunSettings, task: Task, problem: Problem, fronts: Fronts
) -> list[tuple[str, int]]:
    """Return the label and number of each run that is to be scored, and is not in ``fronts``."""
    is_rescoring = task.is_rescoring or requires_rescoring(runs, problem)
    return [
        (label, number)
        for label in runs.algorithms
        for number in _get_run_numbers(runs, task, label, is_rescoring)
        if (label, number) not in fronts
    ]


def record_run(
    runs: RunSettings, instance_id: str, problem: Problem, key: tuple[str, int]
) -> StoredRun:
    """Make the run whose algorithm label and number are ``key``, and return its fronts."""
    label, number = key
    config = _make_config(runs, instance_id, runs.budget.compute_checkpoints(problem.space))
    (history,) = record_histories(problem, runs.algorithms[label], [number], config, 1)
    return StoredRun(export_history(problem, history), history.least_violation)


def score_runs(
    result: InstanceResult,
    runs: RunSettings,
    task: Task,
    problem: Problem,
    exact_front: NDArray[np.float64] | None,
    thread_count: int,
) -> None:
    """Add the scores, fronts and notes of the pending runs of ``task`` to ``result``.

    The reference is ``exact_front`` or, if that is None, the non-dominated union of all runs.
    """
    checkpoints = runs.budget.compute_checkpoints(problem.space)
    config = _make_config(runs, task.instance.id, checkpoints)
    is_rescoring = task.is_rescoring or requires_rescoring(runs, problem)
    has_fronts = requires_rescoring(runs, problem) or runs.keep_fronts or is_black_box(problem)
    # A run either has a history, which is or will be stored, or is a job for the portfolio.
    histories: deque[History] = deque()
    history_keys: list[tuple[int, int]] = []
    job_numbers: list[tuple[str, Sequence[int]]] = []
    for algorithm_index, (label, algorithm) in enumerate(runs.algorithms.items()):
        run_numbers: Sequence[int] = _get_run_numbers(runs, task, label, is_rescoring)
        if has_fronts or task.stored_fronts or isinstance(algorithm, PythonAlgorithm):
            by_number = _collect_histories(
                result, runs, task, problem, config, label, run_numbers, thread_count
            )
            run_numbers = tuple(number for number in run_numbers if number not in by_number)
            history_keys += [(algorithm_index, number) for number in by_number]
            histories += by_number.values()
            by_number.clear()
        job_numbers.append((algorithm.label, run_numbers))
    jobs, run_keys = _list_jobs(tuple(job_numbers))
    if history_keys:
        run_keys = np.concatenate([np.array(history_keys, np.int32), run_keys])
    # The portfolio copies each history, so popping them keeps a single copy in memory.
    popped_histories = (histories.popleft() for _ in history_keys)
    portfolio = build_portfolio(problem, config, popped_histories, jobs, n_jobs=thread_count)
    scores = portfolio.score(runs.indicators, exact_front, runs.expand_reference_point(problem.m))
    values = scores.values
    if values.shape[1] != len(checkpoints):  # Restores the duplicate checkpoints.
        values = values[:, np.searchsorted(portfolio.checkpoints, checkpoints)]
    violations = portfolio.least_violations if problem.is_constrained else None
    result.scores = RunScores(run_keys, checkpoints, values, is_rescoring, violations)
    result.notes += [(RUNS_NOTE_SUBJECT, note) for note in scores.notes]


def compare_stored_run(runs: RunSettings, task: Task) -> str | None:
    """Repeat the one run in ``task.stored_fronts``, and say so if its fronts differ."""
    (((label, number), stored_run),) = task.stored_fronts.items()
    run = record_run(runs, task.instance.id, task.instance.build_problem(1), (label, number))
    objectives, stored_objectives = run.arrays[0], stored_run.arrays[0]
    if objectives.shape == stored_objectives.shape and np.allclose(
        objectives, stored_objectives, rtol=1e-12, atol=0
    ):
        return None
    return f"run {number} of {label} no longer gives its stored fronts"


def _get_run_numbers(runs: RunSettings, task: Task, label: str, is_rescoring: bool) -> range:
    """Return the numbers of the runs of the algorithm ``label`` that need scores."""
    return range(0 if is_rescoring else (task.scored_run_counts or {}).get(label, 0), runs.repeats)


def _make_config(runs: RunSettings, instance_id: str, checkpoints: tuple[int, ...]) -> RunConfig:
    return _make_cached_config(instance_id, checkpoints, runs.archive, runs.deduplicate)


@functools.lru_cache(maxsize=16)
def _make_cached_config(
    instance_id: str, checkpoints: tuple[int, ...], archive: bool, deduplicate: bool
) -> RunConfig:
    """The result is cached, since each step of a black box needs it."""
    *early_checkpoints, budget = sorted(set(checkpoints))
    seed = derive_seed(instance_id, "runs")
    return make_run_config(
        budget, early_checkpoints, archive, seed, solutions=False, deduplicate=deduplicate
    )


def _collect_histories(
    result: InstanceResult,
    runs: RunSettings,
    task: Task,
    problem: Problem,
    config: RunConfig,
    label: str,
    run_numbers: Sequence[int],
    thread_count: int,
) -> dict[int, History]:
    """Return histories of the algorithm ``label`` by run number: the stored ones, then new ones.

    The fronts of the new runs are added to ``result``. This stops after the first batch with a
    history that is too large to store, so the caller must make the remaining runs.
    """
    algorithm, budget = runs.algorithms[label], config.checkpoints[-1]
    histories = {
        number: import_history(problem, config, run.arrays, least_violation=run.least_violation)
        for number in run_numbers
        if (run := task.stored_fronts.get((label, number)))
    }
    pending_numbers = [number for number in run_numbers if number not in histories]
    calls_user_code = isinstance(algorithm, PythonAlgorithm) or not isinstance(
        problem, BuiltinProblem
    )
    stores_all, is_storing = calls_user_code or runs.keep_fronts, True
    # Runs of user code are recorded one at a time, so that an error loses no finished run.
    batch_size = 1 if calls_user_code else thread_count
    while pending_numbers and is_storing:
        batch, pending_numbers = pending_numbers[:batch_size], pending_numbers[batch_size:]
        recorded = record_histories(problem, algorithm, batch, config, thread_count)
        for number, history in zip(batch, recorded, strict=True):
            histories[number] = history
            arrays = export_history(problem, history)
            is_storing &= stores_all or is_small_history(arrays, budget)
            if is_storing:
                result.fronts[label, number] = StoredRun(arrays, history.least_violation)
        batch_size = 1 if calls_user_code else 8 * thread_count
    return histories


@functools.lru_cache(maxsize=16)
def _list_jobs(
    job_numbers: tuple[tuple[str, Sequence[int]], ...],
) -> tuple[list[tuple[str, int]], NDArray[np.int32]]:
    """Expand each (algorithm label, run numbers) into portfolio jobs and ``RunScores.run_keys``.

    The result is cached, since most instances of a study have the same jobs.
    """
    keys = [(index, number) for index, (_, numbers) in enumerate(job_numbers) for number in numbers]
    jobs = [(job_numbers[index][0], number) for index, number in keys]
    return jobs, np.array(keys, np.int32).reshape(-1, 2)
