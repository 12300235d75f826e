"""The evaluations of one ``solve``: no repeats, a budget of calls, failures, a log and workers.

The recorder's rows are those of ``initial``, which are free, then those of the log and the new
calls, which count towards the budget. A code is the zero-based index of a variable's value among
that variable's values.
"""

import contextlib
import functools
import math
import os
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from pyela import _core
from pyela.evaluation.call_monitor import CallMonitor
from pyela.evaluation.progress import show_progress
from pyela.evaluation.proposer import Proposer
from pyela.evaluation.recorder import Recorder
from pyela.evaluation.records import Evaluations, to_key
from pyela.problems import BlackBox, Problem
from pyela.problems.base import WrappedProblem
from pyela.problems.function_adapters import CodeRows
lazy from pyela._io.log_lines import TOLD_SIGNATURE
lazy from pyela.evaluation import earlier_rows
lazy from pyela.evaluation.log_file import EvaluationLog
lazy from pyela.evaluation.log_verification import LogVerifier
lazy from pyela.evaluation.noise import Measurements
lazy from pyela.evaluation.scheduler import Scheduler, SolutionSource
lazy from pyela.problems.worker_calls import Workers, open_worker_pool

# The least time between two updates of the progress bar and checks of the deadline.
_LISTENER_SECONDS = 0.05
# After this many rejected candidates, a request for one solution fails, and its worker stays idle.
_MAX_SINGLE_PROPOSAL_CHECKS = 500


@dataclass(frozen=True)
class SessionOptions:
    """The validated arguments of ``solve`` that concern its evaluations."""

    budget: int
    seed: int
    workers: Workers = 1
    log: str | os.PathLike[str] | None = None
    initial: object = None
    timeout: float | None = None
    max_seconds: float | None = None
    raises_first_failure: bool = False
    noisy: bool | None = None
    progress: bool | None = None


class SearchSession:
    """Evaluates solutions for a search, inside ``open_search_session``.

    Attributes
    ----------
    recorder : Recorder
        All evaluations.
    proposer : Proposer
        Supplies solutions that have not been evaluated.
    initial_row_count : int
        The number of leading rows that come from ``initial``.
    initial_solutions : ndarray of shape (count, n)
        The codes of the solutions in ``initial`` that have no objectives.
    is_noisy : bool or None
        Whether repeated calls differ; None while that is unknown.
    has_differing_repeats : bool
        Whether two calls of one solution were found to differ.
    least_unrecorded_violation : float
        The smallest known violation of ``constraints``, whose violators have no row.
    repeat_count : int
        The number of counted calls that repeat an earlier one.
    """

    def __init__(self, problem: Problem, options: SessionOptions) -> None:
        self.problem, self.options = problem, options
        self.recorder = Recorder(problem)
        self.initial_row_count = self.repeat_count = 0
        self.initial_solutions: CodeRows = np.empty((0, problem.n), np.int64)
        self.is_noisy = options.noisy if isinstance(problem, BlackBox) else False
        self.has_differing_repeats = False
        self.least_unrecorded_violation = math.inf
        self._store = self.recorder.store
        self._deadline = time.monotonic() + (options.max_seconds or math.inf)
        self._log: EvaluationLog | None = None
        self._scheduler: Scheduler | None = None

    @property
    def call_count(self) -> int:
        """The number of calls that count towards the budget."""
        return self._store.appended_count - self.initial_row_count

    @property
    def max_call_count(self) -> int:
        """The budget, or fewer calls if memory cannot hold them."""
        return min(self.options.budget, self._store.max_row_count - self.initial_row_count)

    @property
    def remaining_seconds(self) -> float:
        """The time until ``max_seconds`` have passed; infinity without that limit."""
        return self._deadline - time.monotonic()

    @property
    def is_past_deadline(self) -> bool:
        """Whether ``max_seconds`` have passed."""
        return self.remaining_seconds <= 0

    @property
    def is_vectorised(self) -> bool:
        """Whether the problem is a black box whose function takes a batch."""
        return isinstance(self.problem, BlackBox) and self.problem.vectorized

    @property
    def is_asynchronous(self) -> bool:
        """Whether each worker gets one solution at a time, as soon as it is free."""
        return self._scheduler is not None and not self.is_vectorised

    @property
    def worker_count(self) -> int:
        """The number of calls that can run at the same time."""
        return 1 if self._scheduler is None else self._scheduler.worker_count

    @property
    def busy_keys(self) -> Collection[bytes]:
        """The keys of the solutions whose calls are in flight."""
        return () if self._scheduler is None else self._scheduler.busy_keys

    @property
    def has_success(self) -> bool:
        """Whether any row has not failed."""
        self._monitor.failures.read_new_rows()
        return self._monitor.failures.has_success

    @contextlib.contextmanager
    def reserve_seconds(self, seconds: float) -> Iterator[None]:
        """Move the deadline ``seconds`` earlier during the block."""
        self._deadline -= seconds
        try:
            yield
        finally:
            self._deadline += seconds

    def has_budget(self, call_limit: int) -> bool:
        """Return whether another call may start, given ``call_limit`` and the deadline."""
        return self.call_count + len(self.busy_keys) < call_limit and not self.is_past_deadline

    def has_budget_for_check(self) -> bool:
        """Return whether the budget has a call left that an enumeration would not need."""
        remaining_count = self.max_call_count - self.call_count
        return (
            self.has_budget(self.max_call_count)
            and self.proposer.count_unseen_solutions(remaining_count) != remaining_count
        )

    def export_evaluations(self) -> Evaluations:
        """Return all rows."""
        return self.recorder.export_evaluations()

    def record_violation(self, violation: float) -> None:
        """Lower ``least_unrecorded_violation``; a run's 0 comes from a row, and is ignored."""
        if violation > 0:
            self.least_unrecorded_violation = min(self.least_unrecorded_violation, violation)

    def read_repeats(self) -> None:
        """Update the attributes on noise from the repeated calls among all rows."""
        measurements = Measurements(self.export_evaluations())
        self.has_differing_repeats = measurements.is_noisy
        if self.is_noisy is None and measurements.repeat_count > 0:
            self.is_noisy = measurements.is_noisy
        self.repeat_count = Measurements(
            self.recorder.export_evaluations(self.initial_row_count)
        ).repeat_count

    @contextlib.contextmanager
    def open_stage(
        self,
        call_limit: int,
        *,
        charges_repeats: bool = False,
        stops_on_convergence: bool = True,
        fills_workers: bool = True,
    ) -> Iterator[Problem]:
        """Yield a problem that calls the function only on new solutions.

        It ends the block when ``call_count`` would exceed ``call_limit``, at the deadline, or with
        ``stops_on_convergence`` when nearly all requests are repeats. With ``fills_workers``,
        idle workers get mutants of the front, whose calls may outlast the block.
        """
        max_row_count = self.initial_row_count + min(call_limit, self.max_call_count)
        if self.is_past_deadline:
            max_row_count = 0
        if self._scheduler is not None:
            self._scheduler.max_appended_count = max_row_count
            self._scheduler.propose_solution = self._propose_solution if fills_workers else None
        native_problem = _core.RecordedProblem(
            self._build_native_problem(self.recorder),
            self._store,
            is_recorded_by_inner=isinstance(self.problem, BlackBox),
            charges_repeats=charges_repeats,
            max_appended_count=max_row_count,
            stops_on_convergence=stops_on_convergence,
        )
        with contextlib.suppress(_core.SearchStopped):
            yield WrappedProblem(self.problem, native_problem)

    def evaluate_new_solutions(self, codes: CodeRows, call_limit: int) -> None:
        """Evaluate those of ``codes`` that are new, as far as ``call_limit`` allows."""
        with self.open_stage(
            call_limit, stops_on_convergence=False, fills_workers=False
        ) as problem:
            problem.get_native_problem().evaluate(codes, 1)

    def evaluate_proposal(self, *, is_random: bool) -> bool:
        """Call ``evaluate_proposals`` with random solutions, or with mutants of the front."""
        source = functools.partial(self._propose_solution, is_random=is_random)
        return self.evaluate_proposals(source, self.max_call_count)

    def evaluate_proposals(self, source: SolutionSource, call_limit: int) -> bool:
        """Evaluate new solutions from ``source``, and return whether a call has ended.

        If ``is_asynchronous``, every free worker gets one, and the first call to end is awaited.
        Otherwise ``source`` is called once, and may return a batch.
        """
        previous_count = self.call_count
        with self.open_stage(call_limit) as problem:
            if self._scheduler is not None and self.is_asynchronous:
                self._scheduler.propose_solution = source
                self._scheduler.evaluate_proposals()
            else:
                problem.get_native_problem().evaluate(source(()), 1)
        return self.call_count > previous_count

    def repeat_calls(self, codes: CodeRows, call_limit: int, *, fills_workers: bool) -> None:
        """Call the function again on distinct, evaluated solutions.

        The caller leaves room for them below ``call_limit``.
        """
        with self.open_stage(call_limit, fills_workers=fills_workers):
            if not self.is_past_deadline:
                self._build_native_problem(self.recorder).evaluate(codes, 1)

    def export_repeatable_evaluations(self) -> Evaluations:
        """Return the successful rows whose repetition would reveal noise.

        No row of ``initial`` or of ``tell`` is among them, since it may be rounded or from another
        machine.
        """
        rows = self.recorder.export_evaluations(self.initial_row_count)
        is_repeatable = np.isfinite(rows.violations) & self.proposer.find_allowed(rows.codes)
        if self._log is not None:
            is_called = np.array(self._log.function_signatures, str) != TOLD_SIGNATURE
            is_repeatable[: len(is_called)] &= is_called
        if self._scheduler is not None:
            first_call_keys = self._scheduler.first_call_keys
            is_repeatable &= np.array([to_key(x) not in first_call_keys for x in rows.codes], bool)
        return rows.select_rows(is_repeatable)

    def finish_calls(self) -> None:
        """Wait for the calls in flight, and raise if the failures are fatal."""
        if self._scheduler is not None:
            self._scheduler.finish_calls(self._read_new_rows)
        self._read_new_rows()
        if self._monitor.failures.is_fatal:
            raise self._monitor.failures.build_error()

    def require_success(self) -> None:
        """Raise the first failure if no call has succeeded."""
        if not self.has_success and self._monitor.failures.failure_count > 0:
            raise self._monitor.failures.build_error()

    def start_evaluations(self, resources: contextlib.ExitStack) -> None:
        """Open the log and the workers, which ``resources`` closes, and load the earlier rows."""
        problem, options = self.problem, self.options
        initial = None
        if options.initial is not None:
            initial, self.initial_solutions = earlier_rows.read_initial_rows(
                problem, options.initial
            )
        if isinstance(problem, BlackBox) and (options.workers != 1 or options.timeout is not None):
            pool = resources.enter_context(
                open_worker_pool(problem, options.workers, options.timeout, allows_failures=True)
            )
            self._scheduler = Scheduler(problem, pool, self.recorder, allows_failures=True)
        log = None
        if options.log is not None:
            signature = earlier_rows.compute_log_signature(problem)
            log = resources.enter_context(EvaluationLog(options.log, problem, signature))
        self._load_rows(initial, log)
        self._log = log
        update_progress = resources.enter_context(show_progress(options.progress, options.budget))
        self._monitor = CallMonitor(
            self.recorder,
            self.initial_row_count,
            log,
            update_progress,
            options.raises_first_failure,
        )
        resources.callback(self._save_finished_calls)
        self._store.set_listener(self._handle_new_rows)
        if self._scheduler is not None:
            self._scheduler.listener = self._handle_new_rows
        self._read_new_rows()

    def describe_continuation(self) -> str:
        """Return the sentence that tells how to continue after an exception."""
        if self._log is not None:
            return f"They are also in {self.options.log}: the same call continues from there."
        remaining_count = max(1, self.options.budget - self.call_count)
        return f"To continue, call `solve` with `initial=` that table and budget={remaining_count}."

    def _load_rows(self, initial: Evaluations | None, log: EvaluationLog | None) -> None:
        if initial is not None:
            earlier_rows.add_initial_rows(self.recorder, initial, log)
            self.initial_row_count = self._store.appended_count
        logged = None
        if log is not None and len(log.evaluations) > 0:
            logged = earlier_rows.add_logged_rows(self.recorder, log)
        # A resumed search must not draw the solutions of the previous one again.
        self.proposer = Proposer(self.recorder, self.options.seed ^ self._store.row_count)
        if log is not None and logged is not None:
            self._verify_log(log, logged)
        if self._store.row_count > 0:
            self.read_repeats()

    def _verify_log(self, log: EvaluationLog, logged: Evaluations) -> None:
        verifier = LogVerifier(self.options.log, self.problem, logged, self._call_unrecorded)
        if not isinstance(self.problem, BlackBox):
            return verifier.verify_all_rows()
        verifier.verify_function(
            log.function_signature,
            log.function_signatures,
            self.options.noisy,
            self.has_budget_for_check(),
        )
        for check in verifier.checks:
            if self.call_count < self.max_call_count:
                self.recorder.add_evaluations(check, np.isfinite(check.violations))

    def _call_unrecorded(self, codes: CodeRows) -> Evaluations:
        recorder = Recorder(self.problem)
        self._build_native_problem(recorder).evaluate(codes, 1)
        return recorder.export_evaluations()

    def _build_native_problem(self, recorder: Recorder) -> _core.Problem:
        """Return a C++ problem that evaluates every request; a black box's go to ``recorder``."""
        if not isinstance(self.problem, BlackBox):
            return self.problem.get_native_problem()
        if self._scheduler is not None:
            function = functools.partial(self._scheduler.evaluate_batch, recorder=recorder)
            return self.problem.build_native_problem(function=function, allows_failures=True)
        return self.problem.build_native_problem(
            store=recorder.store, allows_failures=True, handle_exception=recorder.record_exception
        )

    def _propose_solution(self, excluded: Collection[bytes], is_random: bool = False) -> CodeRows:
        return self.proposer.propose_solutions(
            1, excluded, is_random=is_random, max_check_count=_MAX_SINGLE_PROPOSAL_CHECKS
        )

    def _handle_new_rows(self) -> None:
        self._read_new_rows()
        if self._monitor.failures.is_fatal:
            # Failures can be much faster than the successful calls that are still in flight.
            self.finish_calls()
        if self.is_past_deadline:
            raise _core.SearchStopped("max_seconds have passed")

    def _read_new_rows(self) -> None:
        self._monitor.read_new_rows()
        self._store.listener_interval = 0 if self._monitor.needs_each_row else _LISTENER_SECONDS

    def _save_finished_calls(self) -> None:
        self._store.set_listener(None)
        if self._scheduler is not None:
            self._scheduler.save_results()
        self._read_new_rows()


@contextlib.contextmanager
def open_search_session(problem: Problem, options: SessionOptions) -> Iterator[SearchSession]:
    """Yield a session. An exception that leaves the block gets its evaluations as ``history``."""
    session = SearchSession(problem, options)
    try:
        with contextlib.ExitStack() as resources:
            session.start_evaluations(resources)
            yield session
    except BaseException as error:
        session.recorder.attach_history(error, session.describe_continuation())
        raise
