"""How many calls a search can expect to make, and whether the surrogate's own time pays."""

import math
from typing import NamedTuple

import numpy as np

from pyela.evaluation.search_session import SearchSession
from pyela.selection.portfolio import MAX_SURROGATE_BUDGET, MAX_SURROGATE_VARIABLE_COUNT

# Each batch of the surrogate takes time linear in the earlier rows.
_MAX_SURROGATE_ROW_COUNT = 100_000
# Typical own times per evaluation, and how many evaluations of the engine equal a surrogate's.
_SURROGATE_SECONDS, _ENGINE_SECONDS, _SURROGATE_GAIN = 2e-3, 2e-6, 3
_TIMED_ROW_COUNT = 100
# A vectorised call has a fixed cost, so its batch grows with the budget, up to a limit.
_CALLS_PER_BATCH_ROW, _MAX_VECTORISED_BATCH = 30_000, 32


class SearchPlan(NamedTuple):
    """The expected final call count, and what the algorithms should be like."""

    call_count: int
    uses_surrogate: bool
    batch_size: int


def plan_search(session: SearchSession, call_limit: int, allows_surrogate: bool) -> SearchPlan:
    """Return the plan for reaching `call_limit` calls, or the deadline if that comes first."""
    engine_count, surrogate_count = (
        _estimate_remaining_calls(session, call_limit, own_seconds)
        for own_seconds in (_ENGINE_SECONDS, _SURROGATE_SECONDS)
    )
    # The first call has been made, so a budget of MAX_SURROGATE_BUDGET leaves fewer.
    uses_surrogate = (
        allows_surrogate
        and engine_count / _SURROGATE_GAIN <= surrogate_count < MAX_SURROGATE_BUDGET
        and session.recorder.store.row_count <= _MAX_SURROGATE_ROW_COUNT
        and session.problem.n <= MAX_SURROGATE_VARIABLE_COUNT
    )
    count = surrogate_count if uses_surrogate else engine_count
    vectorised_size = min(count // _CALLS_PER_BATCH_ROW, _MAX_VECTORISED_BATCH)
    batch_size = max(session.worker_count, vectorised_size * session.is_vectorised)
    return SearchPlan(session.call_count + count, uses_surrogate, batch_size)


def _estimate_remaining_calls(session: SearchSession, call_limit: int, own_seconds: float) -> int:
    remaining_count = max(call_limit - session.call_count, 0)
    if math.isinf(session.remaining_seconds):
        return remaining_count
    first_row = max(session.recorder.store.row_count - _TIMED_ROW_COUNT, 0)
    durations = session.recorder.export_evaluations(first_row).seconds
    durations = durations[np.isfinite(durations)]
    call_seconds = float(np.median(durations)) if len(durations) else 0.0
    seconds = own_seconds + call_seconds / session.worker_count
    return min(remaining_count, math.ceil(max(session.remaining_seconds, 0) / seconds))
