"""Whole runs on a black box in worker processes, whose calls are recorded in this process.

A worker spools each finished call, so that a run that is killed or crashes still reports them.
"""

import contextlib
import functools
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from pyela import _core
from pyela._core import InputError
from pyela._io.workers.installed_function import reseed_generators
from pyela._io.workers.pool import CallResult, WorkerPool, WorkerSetupError, count_workers
from pyela._io.workers.spool import spool_bytes
from pyela.algorithms.base import Custom, PythonAlgorithm, resolve_algorithm
from pyela.algorithms.budgeted_problem import History, RunConfig
from pyela.algorithms.histories import (
    HistoryArrays,
    export_history,
    import_history,
    record_histories,
)
from pyela.evaluation.recorder import Recorder
from pyela.evaluation.records import Evaluations
from pyela.evaluation.session import MAX_HISTORY_BYTES, RecordedBlackBox
from pyela.problems import BlackBox
from pyela.problems.base import WrappedProblem
from pyela.problems.worker_calls import Workers, describe_pickled_code, get_error

# After this many calls of a run, calls that end within `_SPOOL_SECONDS` share one write.
_UNBUFFERED_CALL_COUNT = 500
_SPOOL_SECONDS = 0.001
# How often to look for new workers.
_POLL_SECONDS = 0.5


def has_enough_runs(run_count: int, workers: Workers) -> bool:
    """Return whether whole runs would occupy more than half of ``workers``."""
    with _convert_setup_error():
        return 2 * run_count > count_workers(workers)


def make_parallel_runs(
    problem: RecordedBlackBox,
    jobs: Sequence[tuple[PythonAlgorithm | str, int]],
    config: RunConfig,
    workers: Workers,
) -> list[History]:
    """Return the history of a run for each custom algorithm or built-in label, and run number.

    The calls of the function are added to ``problem``, also if an exception is raised.
    """
    algorithms = {id(algorithm): algorithm for algorithm, _ in jobs}
    indices = {key: index for index, key in enumerate(algorithms)}
    initial = problem.export_evaluations()
    function = _RunFunction(problem.source, list(algorithms.values()), config, initial)
    name = " or ".join(
        [describe_pickled_code(problem.source)]
        + [
            f"the algorithm {each.label}"
            for each in algorithms.values()
            if isinstance(each, Custom)
        ]
    )
    requests = [(indices[id(algorithm)], run_number) for algorithm, run_number in jobs]
    with _convert_setup_error():
        return _collect_runs(WorkerPool(function, name, workers), problem, requests, config)


@contextlib.contextmanager
def _convert_setup_error() -> Iterator[None]:
    try:
        yield
    except WorkerSetupError as error:
        raise InputError(str(error)) from None


def _collect_runs(
    pool: WorkerPool,
    problem: RecordedBlackBox,
    requests: list[tuple[int, int]],
    config: RunConfig,
) -> list[History]:
    """Submit ``requests`` to ``pool``, and close it."""
    queue = deque(enumerate(requests))
    results: deque[CallResult] = deque()  # Collected, and not yet recorded.
    histories: dict[object, History] = {}
    # The history cannot hold more rows, so the workers need not send them.
    max_row_count = MAX_HISTORY_BYTES // _make_row_type(problem.source).itemsize
    try:
        while queue or pool.busy_count:
            while queue and pool.busy_count < 2 * pool.worker_count:
                index, request = queue.popleft()
                pool.submit_call(index, (*request, max_row_count - problem.call_count))
            results += pool.collect_results(_POLL_SECONDS)
            while results:
                _record_calls(problem, results[0].spooled)
                result = results.popleft()
                if (error := get_error(result)) is not None:
                    raise error
                histories[result.key] = import_history(problem, config, *result.value)
    finally:
        try:
            pool.close()
        finally:
            for result in [*results, *pool.collect_results(0)]:
                _record_calls(problem, result.spooled)
    return [histories[index] for index in range(len(requests))]


def _make_row_type(problem: BlackBox) -> np.dtype[np.void]:
    """Return the type of a spooled call, whose fields are those of ``Evaluations.get_arrays``."""
    return np.dtype(
        [
            ("codes", np.uint16, (problem.n,)),
            ("outputs", float, (len(problem.output_names),)),
            ("violations", float),
            ("seconds", float),
        ]
    )


def _record_calls(problem: RecordedBlackBox, spooled: bytes) -> None:
    row_type = _make_row_type(problem.source)
    # A kill may have truncated the last row.
    rows = np.frombuffer(spooled, row_type, len(spooled) // row_type.itemsize)
    problem.add_evaluations(
        Evaluations(rows["codes"], rows["outputs"], rows["violations"], rows["seconds"], {})
    )


class _RunFunction:
    """What a worker calls: it makes one run, in which the rows of ``initial`` replace calls."""

    def __init__(
        self,
        problem: BlackBox,
        algorithms: list[PythonAlgorithm | str],
        config: RunConfig,
        initial: Evaluations,
    ) -> None:
        self._problem, self._algorithms, self._initial = problem, algorithms, initial
        self._config_arguments = (
            config.checkpoints,
            config.archive,
            config.solutions,
            config.seed,
            config.deduplicate,
        )

    def __call__(self, request: tuple[int, int, int]) -> tuple[HistoryArrays, int, float]:
        """Make a run, and return the arguments with which ``import_history`` rebuilds it."""
        algorithm_index, run_number, max_row_count = request
        algorithm = resolve_algorithm(self._algorithms[algorithm_index])
        config = _core.RunConfig(*self._config_arguments)
        # A custom algorithm may seed a generator, which must then keep its stream during the run.
        spooler = _CallSpooler(self._problem, max_row_count, not isinstance(algorithm, Custom))
        native_problem: _core.Problem = self._problem.build_native_problem(store=spooler.store)
        if len(self._initial) > 0:
            native_problem = _core.RecordedProblem(
                native_problem, self._initial_store, is_recorded_by_inner=True, charges_repeats=True
            )
        problem = WrappedProblem(self._problem, native_problem)
        try:
            (history,) = record_histories(problem, algorithm, [run_number], config, 1)
        finally:
            spooler.close()
        return export_history(problem, history), history.evaluations, history.least_violation

    @functools.cached_property
    def _initial_store(self) -> _core.CodeStore:
        store = Recorder(self._problem).store
        store.append_rows(*self._initial.get_arrays())
        return store


class _CallSpooler:
    """Moves the first ``max_row_count`` rows that ``store`` gets to the worker's spool."""

    def __init__(self, problem: BlackBox, max_row_count: int, reseeds_generators: bool) -> None:
        self.store = Recorder(problem).store
        self.store.indexes_new_rows = False
        self.store.set_listener(self._spool_rows)
        self._row_type, self._max_row_count = _make_row_type(problem), max_row_count
        self._reseeds_generators, self._row_count = reseeds_generators, 0

    def close(self) -> None:
        self.store.set_listener(None)
        self._spool_rows()

    def _spool_rows(self) -> None:
        row_count = max(0, min(self.store.row_count, self._max_row_count - self._row_count))
        rows = np.empty(row_count, self._row_type)
        rows["codes"], rows["outputs"], rows["violations"], rows["seconds"] = (
            self.store.export_rows(np.arange(row_count))
        )
        spool_bytes(rows.tobytes())
        self.store.clear_rows()
        self._row_count += row_count
        if self._row_count >= min(_UNBUFFERED_CALL_COUNT, self._max_row_count):
            self.store.listener_interval = _SPOOL_SECONDS
        if self._reseeds_generators:  # Otherwise the workers' first runs would share their noise.
            self._reseeds_generators = False
            reseed_generators()
