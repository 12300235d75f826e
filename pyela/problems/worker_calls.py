"""The calls of a black box's function in worker processes.

A code is the zero-based index of a variable's value among that variable's values.
"""

import contextlib
import copy
import functools
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from pyela import _core
from pyela._core import InputError
from pyela._validation.arrays import Floats
from pyela.problems.function_adapters import CodeRows, UserFunction
from pyela.spaces import Space
lazy from pyela._io.pickling import serialise_object
lazy from pyela._io.workers.errors import add_worker_traceback
lazy from pyela._io.workers.installed_function import reseed_generators
lazy from pyela._io.workers.pool import CallResult, WorkerPool, WorkerSetupError

# A number of local processes, a `distributed.Client`, or the address of a Dask scheduler.
type Workers = Any

# Several chunks per worker balance the load when calls of a scalar function differ in duration.
_CHUNKS_PER_WORKER = 4


class FunctionProblem(Protocol):
    """The members of ``BlackBox`` that this module uses; that class imports it."""

    f: UserFunction
    constraints: UserFunction | None
    space: Space
    vectorized: bool

    @property
    def output_names(self) -> tuple[str, ...]: ...

    def build_native_problem(
        self, *, store: _core.EvaluationStore | None, allows_failures: bool
    ) -> _core.BlackBox: ...


class WorkerFunction:
    """What a worker calls: it maps codes to their outputs, violations and seconds.

    A fourth value is whether the worker had no success before. Every worker starts with the same
    random state, so the noise of such a call may also be that of another worker's.
    """

    def __init__(self, problem: FunctionProblem, allows_failures: bool) -> None:
        self._problem = copy.copy(problem)
        self._problem.constraints = None  # The parent process checks them.
        self._allows_failures = allows_failures
        self._has_success = False

    def __call__(self, codes: CodeRows) -> tuple[Floats, Floats, Floats, bool]:
        store, native_problem = self._native_objects
        store.clear_rows()
        is_first = not self._has_success
        if is_first and not self._problem.vectorized:
            native_problem.evaluate(codes[:1], 1)
            reseed_generators()
        native_problem.evaluate(codes[store.row_count :], 1)
        _, outputs, violations, seconds = store.export_rows(np.arange(len(codes)))
        self._has_success = self._has_success or bool(np.isfinite(violations).any())
        return outputs, violations, seconds, is_first

    @functools.cached_property
    def _native_objects(self) -> tuple[_core.CodeStore, _core.Problem]:
        problem = self._problem
        store = _core.CodeStore(problem.space.build_native_space(), len(problem.output_names))
        return store, problem.build_native_problem(
            store=store, allows_failures=self._allows_failures
        )


@contextlib.contextmanager
def open_worker_pool(
    problem: FunctionProblem,
    workers: Workers,
    timeout: float | None = None,
    allows_failures: bool = False,
) -> Iterator[WorkerPool]:
    """Yield a pool whose workers call a ``WorkerFunction`` of ``problem``."""
    function, name = WorkerFunction(problem, allows_failures), describe_pickled_code(problem)
    try:
        with WorkerPool(function, name, workers, timeout) as pool:
            yield pool
    except WorkerSetupError as error:
        raise InputError(str(error)) from error.__cause__


def get_function_name(function: object) -> str:
    """Return the name of a function, of a partial's function, or of a callable object's class."""
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def describe_pickled_code(problem: FunctionProblem) -> str:
    """Return the subject of an error in pickling ``problem``: its space if at fault, or ``f``."""
    try:
        serialise_object(problem.space)
    except Exception:
        neighbourhood = problem.space.neighbourhood
        if callable(neighbourhood):
            return f"the neighbourhood {get_function_name(neighbourhood)}"
        return f"the space {type(problem.space).__name__}"
    return f"the function {get_function_name(problem.f)}"


def get_error(result: CallResult) -> BaseException | None:
    """Return the exception of a call, with the worker's traceback as a note."""
    if result.error is not None:
        add_worker_traceback(result.error, result.traceback)
    return result.error


def count_chunks(problem: FunctionProblem, worker_count: int, row_count: int) -> int:
    """Return the least number of chunks into which to split a batch."""
    return min(row_count, worker_count * (1 if problem.vectorized else _CHUNKS_PER_WORKER))


def evaluate_in_workers(problem: FunctionProblem, worker_count: int, codes: CodeRows) -> Floats:
    """Return the outputs of ``codes``; the first exception of the function is raised."""
    chunks = np.array_split(codes, count_chunks(problem, worker_count, len(codes)))
    outputs: dict[object, Floats] = {}
    with open_worker_pool(problem, worker_count) as pool:
        for index, chunk in enumerate(chunks):
            pool.submit_call(index, chunk)
        while pool.busy_count:
            for result in pool.collect_results(None):
                if (error := get_error(result)) is not None:
                    raise error
                outputs[result.key] = result.value[0]
    return np.concatenate([outputs[index] for index in range(len(chunks))])
