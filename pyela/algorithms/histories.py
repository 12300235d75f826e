"""Run histories as plain arrays, so that a study can store them and score them again later."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pyela import _core
from pyela.algorithms.base import Algorithm, PythonAlgorithm
from pyela.algorithms.budgeted_problem import History, RunConfig, run_python_algorithm
from pyela.problems import Problem

# (objectives, first, last) for the points that are in the front at any checkpoint: their objective
# vectors in row-major order, and the index of the first and last checkpoint that contains each.
type HistoryArrays = tuple[NDArray[np.float64], NDArray[np.uint32], NDArray[np.uint32]]


def record_histories(
    problem: Problem,
    algorithm: Algorithm,
    run_numbers: Iterable[int],
    config: RunConfig,
    thread_count: int,
) -> list[History]:
    """Run ``algorithm`` once for each of ``run_numbers``; built-in algorithms run in parallel.

    A black box is called in this process, and its calls are not recorded.
    """
    native_problem = problem.get_native_problem(thread_count)
    if isinstance(algorithm, PythonAlgorithm):
        return [
            run_python_algorithm(problem, native_problem, algorithm, config, run_number)
            for run_number in run_numbers
        ]
    jobs = [(algorithm.label, run_number) for run_number in run_numbers]
    return _core.run_algorithms(native_problem, jobs, config, thread_count)


def export_history(problem: Problem, history: History) -> HistoryArrays:
    """Return the fronts of a run on ``problem`` as arrays."""
    return _core.serialise_history(problem.get_native_problem(1), history)


def import_history(
    problem: Problem,
    config: RunConfig,
    arrays: HistoryArrays,
    evaluation_count: int | None = None,
    least_violation: float | None = None,
) -> History:
    """Invert ``export_history``; ``config`` must have the checkpoints of the original run.

    ``evaluation_count`` is by default the budget. Empty ``arrays`` are a run without a feasible
    solution, whose ``least_violation`` is by default infinity.
    """
    native_problem = problem.get_native_problem(1)
    return _core.deserialise_history(
        native_problem, config, *arrays, evaluation_count, least_violation
    )
