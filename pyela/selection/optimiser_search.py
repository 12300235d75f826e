"""The proposals and the result of an ``Optimiser``, computed from its rows alone."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pyela.algorithms import Surrogate
from pyela.algorithms.surrogate import SurrogateSearch, build_constraint_check
from pyela.evaluation.records import Evaluations
from pyela.problems import BlackBox
from pyela.selection.results import Solved
lazy from pyela.algorithms.budgeted_problem import make_run_config
lazy from pyela.evaluation.proposer import Proposer
lazy from pyela.evaluation.search_session import SearchSession, SessionOptions
lazy from pyela.evaluation.summary import SessionSummary
lazy from pyela.selection.search import build_result
lazy from pyela.selection.selector import recommend_only_candidate

_CHECKPOINT_COUNT = 10


def propose_codes(
    problem: BlackBox,
    seed: int,
    results: Evaluations,
    pending_codes: NDArray[np.integer],
    count: int,
) -> NDArray[np.int64]:
    """Return up to ``count`` allowed solutions that are neither in ``results`` nor pending."""
    # With one seed for all calls, each would draw the same directions and random solutions.
    entropy = np.random.SeedSequence([seed, len(results), len(pending_codes)])
    call_seed = int(entropy.generate_state(1, np.uint64)[0])
    search = SurrogateSearch(problem, call_seed, build_constraint_check(problem))
    search.add_evaluations(results)
    return search.propose_solutions(count, pending_codes)


def summarise_results(problem: BlackBox, results: Evaluations, pending_count: int) -> Solved:
    """Return what ``solve`` would after the calls ``results``."""
    session = SearchSession(problem, SessionOptions(budget=len(results), seed=0))
    session.recorder.add_evaluations(results)
    session.proposer = Proposer(session.recorder, 0)
    session.read_repeats()
    checkpoints = [0]
    if len(results) > 0:
        config = make_run_config(len(results), _CHECKPOINT_COUNT, True, 0, solutions=True)
        checkpoints = config.checkpoints
    summary = SessionSummary(session, checkpoints, session.proposer.count_unseen_solutions(0) == 0)
    label = Surrogate().label
    result = build_result(summary, label, recommend_only_candidate(label, None))
    if len(results) == 0:
        result = replace(result, least_violation=0.0, notes=("no result has been told",))
    if pending_count > 0:
        result = replace(result, notes=(*result.notes, f"pending solutions: {pending_count:,}"))
    return result
