"""The stages of ``solve`` that need no algorithm: its start, enumeration, and repeated calls."""

import math
import sys
import time
from collections.abc import Iterable

import numpy as np

from pyela.evaluation.proposer import MAX_CONSTRAINT_CHECKS
from pyela.evaluation.search_session import SearchSession
from pyela.problems.function_adapters import CodeRows
lazy from pyela.evaluation.noise import Measurements

# At most the budget divided by this goes to repeated calls of a noisy function.
_NOISE_BUDGET_DIVISOR = 10
# Repeated calls are made in this many rounds, each chosen by the means so far.
_REMEASUREMENT_ROUNDS = 20
# The check for noise repeats the best of this many solutions, since a penalty has no noise.
_MIN_NOISE_CANDIDATES, _MAX_NOISE_CANDIDATES = 3, 15
# The longest that one call of a vectorised function should take in an enumeration.
_BATCH_SECONDS = 1.0
_MAX_PROPOSAL_COUNT = 100


def evaluate_first_solutions(session: SearchSession) -> None:
    """Evaluate the user's initial solutions, then random ones until a call succeeds.

    Independent solutions show best whether the function fails on all, or only on some.
    """
    limit = session.max_call_count
    _evaluate_in_batches(session, [session.initial_solutions], limit)
    while not session.has_success and session.evaluate_proposal(is_random=True):
        pass


def detect_noise(session: SearchSession) -> None:
    """Set ``session.is_noisy`` by one repeated call, unless it is known or the budget is tight."""
    reserved_count = session.options.budget // _NOISE_BUDGET_DIVISOR
    if session.is_noisy is not None or reserved_count == 0 or not session.has_success:
        return
    is_random = session.initial_row_count == 0
    while session.has_budget_for_check():
        rows = session.export_repeatable_evaluations()
        has_choice = len(rows) >= _MIN_NOISE_CANDIDATES and np.any(rows.outputs != rows.outputs[0])
        if (
            has_choice
            or len(rows) >= min(2 * reserved_count, _MAX_NOISE_CANDIDATES)
            or not (
                session.evaluate_proposal(is_random=is_random)
                or session.evaluate_proposal(is_random=False)
            )
        ):
            best = Measurements(rows).select_candidates(session.problem, 1)
            # Other workers continue, within a limit that keeps `reserved_count` calls for repeats.
            started_count = session.call_count + len(session.busy_keys)
            call_limit = max(session.max_call_count - reserved_count, started_count + 1)
            session.repeat_calls(
                best if len(best) else rows.codes[:1], call_limit, fills_workers=True
            )
            return session.read_repeats()


def compute_search_limit(session: SearchSession) -> int:
    """Return the call count at which the search must end, to leave room for repeated calls."""
    if not session.is_noisy:
        return session.max_call_count
    return session.max_call_count - _count_remaining_repeats(session)


def compute_repeat_seconds(session: SearchSession) -> float:
    """Return the part of ``max_seconds`` that the search must leave for repeated calls."""
    return (session.options.max_seconds or 0) / _NOISE_BUDGET_DIVISOR if session.is_noisy else 0


def enumerate_space(session: SearchSession, planned_count: int) -> bool:
    """Evaluate all remaining solutions, if ``planned_count`` calls in all cover them.

    Return whether they do.
    """
    remaining_count = max(0, planned_count - session.call_count)
    if session.proposer.count_unseen_solutions(remaining_count) == math.inf:
        return False
    _evaluate_in_batches(session, session.proposer.list_unseen_solutions(), session.max_call_count)
    return True


def spend_remaining_budget(session: SearchSession, call_limit: int) -> None:
    """Evaluate mutants of the front up to ``call_limit``, after an algorithm has ended early."""
    with session.open_stage(call_limit) as problem:
        while session.has_budget(call_limit):
            count = min(call_limit - session.call_count, _MAX_PROPOSAL_COUNT)
            # Small batches follow the front closely, and large ones keep the overhead low.
            count = min(count, 1 + session.call_count // _MAX_PROPOSAL_COUNT)
            if len(codes := session.proposer.propose_solutions(count, session.busy_keys)) == 0:
                break
            problem.get_native_problem().evaluate(codes, 1)
    if session.has_budget(call_limit) and session.problem.solution_count <= MAX_CONSTRAINT_CHECKS:
        _evaluate_in_batches(session, session.proposer.list_unseen_solutions(), call_limit)


def remeasure_front(session: SearchSession) -> None:
    """Call a noisy function again on the solutions that are, or may be, on the front."""
    session.finish_calls()
    if not session.is_noisy:
        return
    call_limit = min(session.max_call_count, session.call_count + _count_remaining_repeats(session))
    # After a search that the deadline ended, the repeats that fit are fewer than the budget's.
    repeat_count = min(
        call_limit - session.call_count, session.call_count // (_NOISE_BUDGET_DIVISOR - 1)
    )
    round_size = math.ceil(repeat_count / _REMEASUREMENT_ROUNDS)
    while session.has_budget(call_limit):
        count = min(max(round_size, session.worker_count), call_limit - session.call_count)
        measurements = Measurements(session.export_evaluations())
        codes = measurements.select_candidates(session.problem, count)
        if len(codes) == 0:
            break
        session.repeat_calls(codes, call_limit, fills_workers=False)
        session.finish_calls()


def _evaluate_in_batches(
    session: SearchSession, chunks: Iterable[CodeRows], call_limit: int
) -> None:
    """Evaluate the new solutions in ``chunks``, until ``call_limit`` or the deadline.

    A vectorised call saves nothing before it ends, so its batch grows only while calls are short.
    """
    max_seconds = min(_BATCH_SECONDS, (session.options.timeout or math.inf) / 4)
    size = session.worker_count if session.is_vectorised else sys.maxsize
    for codes in chunks:
        while len(codes) > 0:
            if not session.has_budget(call_limit):
                return
            batch, codes, start_time = codes[:size], codes[size:], time.monotonic()
            session.evaluate_new_solutions(batch, call_limit)
            if len(batch) == size and time.monotonic() - start_time < max_seconds / 2:
                size *= 2


def _count_remaining_repeats(session: SearchSession) -> int:
    return max(0, session.options.budget // _NOISE_BUDGET_DIVISOR - session.repeat_count)
