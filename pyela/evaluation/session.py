"""Records the calls that ``run``, ``compare`` and ``features`` make, so that none is lost.

These functions count every evaluation, and a failure raises. ``solve`` uses ``search_session``.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import resolve_thread_count
from pyela.evaluation.recorder import Recorder
from pyela.evaluation.records import Evaluations
from pyela.problems import BlackBox, Problem
from pyela.problems.base import WrappedProblem
lazy from pyela.evaluation.scheduler import Scheduler
lazy from pyela.evaluation.tables import read_initial
lazy from pyela.problems.worker_calls import Workers, open_worker_pool

# Limits the rows that are kept, by the size of the DataFrame that an exception would carry.
MAX_HISTORY_BYTES = 2**30


class RecordedBlackBox(WrappedProblem):
    """A black box whose calls are recorded, inside ``record_evaluations``."""

    source: BlackBox

    def __init__(self, source: BlackBox, native_problem: _core.Problem, recorder: Recorder) -> None:
        super().__init__(source, native_problem)
        self._recorder, self._initial_count = recorder, recorder.store.appended_count

    @property
    def call_count(self) -> int:
        """The number of calls of the function so far."""
        return self._recorder.store.appended_count - self._initial_count

    def export_evaluations(self) -> Evaluations:
        """Return the rows of ``initial``, followed by the calls so far."""
        return self._recorder.export_evaluations()

    def add_evaluations(self, evaluations: Evaluations) -> None:
        """Record calls that were made elsewhere."""
        self._recorder.add_evaluations(evaluations)


def resolve_workers(n_jobs: int | None, client: object) -> Workers:
    """Return ``client`` if there is one, and otherwise the number of local worker processes."""
    worker_count = 1 if n_jobs is None else resolve_thread_count(n_jobs)
    return worker_count if client is None else client


def recompute_violations(problem: BlackBox, evaluations: Evaluations) -> Evaluations:
    """Return stored ``evaluations`` with their violations of the problem's current constraints."""
    native_problem = problem.build_native_problem()
    violations = native_problem.check_constraints(evaluations.codes)
    violations += native_problem.check_outputs(evaluations.outputs)
    return replace(
        evaluations, violations=np.where(np.isinf(evaluations.violations), np.inf, violations)
    )


@contextlib.contextmanager
def record_evaluations(
    problem: Problem,
    n_jobs: int | None = None,
    *,
    initial: object = None,
    caches: bool = False,
    client: object = None,
) -> Iterator[Problem]:
    """Yield the problem to evaluate: a ``RecordedBlackBox``, or any other problem unchanged.

    An exception that leaves the block gets the recorded calls as ``history``. The successful rows
    of ``initial`` are looked up in place of a call, and with ``caches`` so is every earlier call.
    The function runs in ``n_jobs`` local processes, or in the workers of the Dask ``client``.
    """
    workers = resolve_workers(n_jobs, client)
    if not isinstance(problem, BlackBox):
        yield problem
        return
    recorder = Recorder(problem)
    store = recorder.store
    if initial is not None:
        recorder.add_evaluations(_read_successful_rows(problem, initial))
    store.indexes_new_rows = caches
    row_bytes = 8 * (problem.n + len(problem.output_names) + 3)
    store.max_row_count = max(store.row_count, MAX_HISTORY_BYTES // row_bytes)
    try:
        with _open_native_problem(problem, workers, recorder) as native_problem:
            if caches or store.row_count > 0:
                native_problem = _core.RecordedProblem(
                    native_problem, store, is_recorded_by_inner=True, charges_repeats=True
                )
            yield RecordedBlackBox(problem, native_problem, recorder)
    except BaseException as error:
        recorder.attach_history(
            error,
            "Pass it as `initial=` to the same call with the same `rng`, or to `solve`, "
            "and they are not evaluated again.",
        )
        raise


def _read_successful_rows(problem: BlackBox, initial: object) -> Evaluations:
    evaluations, unevaluated_codes = read_initial(problem, initial)
    if len(unevaluated_codes) > 0:
        raise InputError(
            f"initial has {len(unevaluated_codes)} solutions without objectives; only `solve` "
            "evaluates those"
        )
    evaluations = recompute_violations(problem, evaluations)
    return evaluations.select_rows(np.isfinite(evaluations.violations))


@contextlib.contextmanager
def _open_native_problem(
    problem: BlackBox, workers: Workers, recorder: Recorder
) -> Iterator[_core.Problem]:
    if workers == 1:
        yield problem.build_native_problem(store=recorder.store)
        return
    with open_worker_pool(problem, workers) as pool:
        scheduler = Scheduler(problem, pool, recorder, allows_failures=False)
        try:
            yield problem.build_native_problem(function=scheduler.evaluate_batch)
        finally:
            scheduler.save_results()
