"""Selection by trial, among candidates that the training data cannot tell apart."""

from collections.abc import Mapping

import numpy as np

from pyela import _core
from pyela._validation.arrays import Floats
from pyela.algorithms import Algorithm, Surrogate
from pyela.selection.results import Recommendation
from pyela.selection.runner import Runner
from pyela.selection.selection_features import (
    EARLY_ROW_COUNT,
    compute_hypervolumes,
    select_feasible_gains,
)
from pyela.selection.selector import recommend_only_candidate

# The trials share this fraction of the remaining budget.
_BUDGET_FRACTION = 0.25
_MAX_CALLS_PER_TRIAL = 100_000
# A value is a penalty if it is worse than the front by this many times the front's magnitude.
_MAX_RANGE_RATIO = 1000
_UNRANKED_NOTE = "the training data cannot rank these candidates"


def select_by_trial(
    runner: Runner, candidates: Mapping[str, Algorithm], call_limit: int
) -> Recommendation:
    """Run each of `candidates` briefly from the current front, and select by hypervolume.

    If `call_limit` leaves no evaluation for each, the first is selected, or the surrogate.
    """
    session = runner.session
    session.finish_calls()
    trial_size = int(_BUDGET_FRACTION * (call_limit - session.call_count) / len(candidates))
    trial_size = min(trial_size, _MAX_CALLS_PER_TRIAL)
    # The surrogate learns from all rows, so it must not follow the others.
    names = sorted(candidates, key=lambda name: not isinstance(candidates[name], Surrogate))
    if trial_size < 1:
        note = f"{_UNRANKED_NOTE}, and too few evaluations remain for a trial"
        return recommend_only_candidate(names[0], note, session.call_count)
    start, end_rows = session.proposer.export_parents(), [session.recorder.store.row_count]
    for name in names:
        runner.run_algorithm(candidates[name], session.call_count + trial_size, start)
        session.finish_calls()
        end_rows.append(session.recorder.store.row_count)

    rows = session.export_evaluations()
    feasible_rows, gains = select_feasible_gains(session.problem, rows)
    if len(feasible_rows) == 0:
        return recommend_only_candidate(names[0], "no trial found a feasible solution", len(rows))
    gains = _clip_penalties(gains)
    common, *found = np.split(gains, np.searchsorted(feasible_rows, end_rows[:-1]))
    volumes = compute_hypervolumes(
        [np.concatenate([common, each]) for each in found], gains[:EARLY_ROW_COUNT]
    )
    scores = ", ".join(
        f"{name} {volume:.1%}" for name, volume in zip(names, volumes / volumes.max(), strict=True)
    )
    note = (
        f"{_UNRANKED_NOTE}, so each had a trial of up to {trial_size:,} evaluations. "
        f"Their relative hypervolumes were: {scores}"
    )
    return recommend_only_candidate(names[volumes.argmax()], note, session.call_count)


def _clip_penalties(gains: Floats) -> Floats:
    """Return maximised `gains`, with values far below the front's worst raised to a finite limit.

    A penalty such as 1e308 would otherwise set the scale, and make all hypervolumes equal.
    """
    gains = gains / 8  # Differences of any two finite values then stay finite.
    front = gains[_core.flag_nondominated(gains, 1)]
    best, worst = front.max(axis=0), front.min(axis=0)
    magnitudes, spans = np.abs(front).max(axis=0), best - worst
    ranges = np.maximum(spans, magnitudes)
    with np.errstate(over="ignore"):
        limits = worst - _MAX_RANGE_RATIO * np.where(ranges > 0, ranges, 1)
    return np.asarray(np.maximum(gains, limits))
