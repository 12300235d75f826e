"""Runs algorithms one after another on the evaluations of a `SearchSession`."""

from collections import deque
from collections.abc import Collection

import numpy as np

from pyela.algorithms import Algorithm, Custom, Run, Surrogate
from pyela.algorithms.budgeted_problem import BudgetedProblem, RunConfig, make_run_config
from pyela.algorithms.run_result import read_history
from pyela.evaluation.records import Evaluations, from_keys
from pyela.evaluation.search_session import SearchSession
from pyela.evaluation.stages import spend_remaining_budget
from pyela.problems import Problem
from pyela.problems.function_adapters import CodeRows
from pyela.selection.planning import plan_search
lazy from pyela.algorithms.surrogate import (
    RestartingSearch,
    SurrogateSearch,
    build_constraint_check,
)


class Runner:
    """Lets each algorithm continue from what the earlier ones have evaluated.

    With `hides_bounds`, algorithms see no bounds of the objectives, even if the problem has them.
    With `stops_at_decision`, the search ends when an algorithm has been selected.
    """

    def __init__(
        self, session: SearchSession, hides_bounds: bool, stops_at_decision: bool = False
    ) -> None:
        self.session, self.hides_bounds = session, hides_bounds
        self._stops_at_decision = stops_at_decision
        self._surrogate: _SurrogateProposer | None = None

    @property
    def has_run_surrogate(self) -> bool:
        """Whether the surrogate has made any part of the search."""
        return self._surrogate is not None

    def run_algorithm(
        self, algorithm: Algorithm, call_limit: int, start: Evaluations | None = None
    ) -> None:
        """Run `algorithm` until the session has `call_limit` calls, or until it converges.

        An algorithm of the engine starts from the rows `start`, by default the current front. The
        surrogate learns from all rows, and keeps its models between calls.
        """
        session = self.session
        if not session.has_budget(call_limit):
            return
        seed = (session.options.seed + session.call_count) % 2**64
        if isinstance(algorithm, Surrogate):
            self._surrogate = self._surrogate or _SurrogateProposer(session, seed)
            return self._surrogate.evaluate_until(call_limit)
        # Repeats are free, so the stage reaches `call_limit` no later than the run its budget.
        config = make_run_config(call_limit - session.call_count, 1, True, seed, solutions=True)
        with session.open_stage(call_limit) as problem:
            run = BudgetedProblem(
                problem, problem.get_native_problem(), config, hides_bounds=self.hides_bounds
            )
            run.add_initial_solutions(session.proposer.export_parents() if start is None else start)
            run.run_algorithm(algorithm)
            session.record_violation(run.finish_run().least_violation)

    def run_until_decision(self, algorithm: Algorithm, call_count: int, call_limit: int) -> None:
        """Run `algorithm` until `call_count` calls have finished, within `call_limit`."""
        session = self.session
        if session.is_asynchronous and not self._stops_at_decision:
            # The other workers stay busy during the decision.
            call_count += session.worker_count - 1
        self.run_algorithm(algorithm, min(call_count, call_limit))
        if self._stops_at_decision:
            session.finish_calls()

    def finish_search(self, algorithm: Algorithm, call_limit: int) -> None:
        """Run `algorithm` up to `call_limit`, and spend what it leaves unless it is custom."""
        session = self.session
        if isinstance(algorithm, Custom):  # It may stop on purpose.
            return self.run_algorithm(algorithm, call_limit)
        # The deadline may allow more calls than were planned.
        while session.has_budget(call_limit):
            planned_count = plan_search(session, call_limit, allows_surrogate=False).call_count
            # Calls in flight count towards the limit, which must leave room for a new one.
            planned_count = min(planned_count + len(session.busy_keys), call_limit)
            self.run_algorithm(algorithm, planned_count)
            if session.has_budget(planned_count):
                break
        spend_remaining_budget(session, call_limit)


def continue_in_engine(
    problem: Problem,
    start: Evaluations,
    algorithm: Algorithm,
    config: RunConfig,
    hides_bounds: bool,
) -> Run:
    """Return one run of a built-in problem: the solutions of `start`, and then `algorithm`."""
    run = BudgetedProblem(problem, problem.get_native_problem(), config, hides_bounds=hides_bounds)
    # Evaluating these few solutions again makes them part of the run's count and fronts.
    run.get_native_problem().evaluate(start.codes, 1)
    run.run_algorithm(algorithm)
    return read_history(run.finish_run(), problem, algorithm.label, config)


class _SurrogateProposer:
    """Gives the surrogate's batches to the function, or one solution to each free worker."""

    def __init__(self, session: SearchSession, seed: int) -> None:
        problem = session.problem
        self._session = session
        main_search = SurrogateSearch(
            problem, seed, build_constraint_check(problem), listed_codes=problem.listed_codes
        )
        plan = plan_search(session, session.max_call_count, allows_surrogate=True)
        self._search = RestartingSearch(main_search, session.initial_row_count + plan.call_count)
        self._learnt_row_count = self._call_limit = 0
        self._queue: deque[CodeRows] = deque()

    def evaluate_until(self, call_limit: int) -> None:
        session = self._session
        self._call_limit = call_limit
        self._queue.clear()
        propose = self._propose_solution if session.is_asynchronous else self._propose_batch
        while session.has_budget(call_limit) and session.evaluate_proposals(propose, call_limit):
            pass

    def _propose_batch(self, busy_keys: Collection[bytes]) -> CodeRows:
        session, search = self._session, self._search
        rows = session.recorder.export_evaluations(self._learnt_row_count)
        self._learnt_row_count += len(rows)
        # Lookups omit the failures that may be tried again.
        search.add_evaluations(rows.select_rows(session.recorder.store.find_rows(rows.codes) >= 0))
        # A multiple of the worker count leaves no worker idle in a vectorised call.
        count = -(-search.get_batch_size() // session.worker_count) * session.worker_count
        count = min(count, self._call_limit - session.call_count - len(busy_keys))
        return search.propose_solutions(count, from_keys(busy_keys, session.problem.n))

    def _propose_solution(self, busy_keys: Collection[bytes]) -> CodeRows:
        if not self._queue:
            self._queue.extend(self._propose_batch(busy_keys)[:, None])
        return self._queue.popleft() if self._queue else np.empty((0, 0), np.int64)
