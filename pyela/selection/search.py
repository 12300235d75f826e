"""The course of ``solve`` and ``recommend``: start a search, select an algorithm, and go on.

Every search starts in a ``SearchSession``. With a large budget, a built-in problem leaves it once
the algorithm is selected: its evaluations cost less than looking them up.
"""

import contextlib
import warnings
from dataclasses import replace

import numpy as np

from pyela._core import InputError
from pyela.algorithms import NSGA2, Algorithm
from pyela.algorithms.budgeted_problem import RunConfig
from pyela.evaluation import stages
from pyela.evaluation.failures import EvaluationWarning, append_first_traceback, summarise_failures
from pyela.evaluation.search_session import SearchSession, SessionOptions, open_search_session
from pyela.evaluation.summary import ENUMERATION_NOTE, SessionSummary
from pyela.problems import BlackBox, BuiltinProblem, Problem
from pyela.selection.candidates import Candidates
from pyela.selection.planning import plan_search
from pyela.selection.portfolio import MAX_SURROGATE_BUDGET
from pyela.selection.results import Recommendation, Solved
from pyela.selection.runner import Runner, continue_in_engine
lazy from pyela.evaluation.tables import to_history_table
lazy from pyela.landscape import pareto_set
lazy from pyela.selection.decision import generate_decisions
lazy from pyela.selection.selector import recommend_only_candidate

ENUMERATION_LABEL = "enumeration"
# Above this many evaluations, those of a built-in problem are neither remembered nor deduplicated.
MAX_RECORDED_BUILTIN_BUDGET = MAX_SURROGATE_BUDGET
# From this budget the surrogate takes seconds, in which the engine makes millions of evaluations.
_MIN_SLOW_SURROGATE_BUDGET = 1000
_SLOW_SURROGATE_NOTE = (
    "the surrogate saves evaluations, but takes milliseconds for each; on a built-in problem, "
    'algorithms="engine" (--algorithms engine) with a larger budget gives a better front sooner'
)
_FEASIBILITY_ALGORITHM = NSGA2(population=20)


def recommend_algorithm(
    problem: Problem, candidates: Candidates, options: SessionOptions
) -> Recommendation:
    """Implement ``recommend`` for validated arguments."""
    with open_search_session(problem, options) as session:
        runner = _start_search(session, candidates, stops_at_decision=True)
        recommendation = next(generate_decisions(runner, candidates, options.budget)).recommendation
        session.finish_calls()
        session.require_success()
        if failures := summarise_failures(session.recorder, session.initial_row_count):
            message = append_first_traceback(failures, session.recorder)
            warnings.warn(message, EvaluationWarning, stacklevel=3)
        rows, notes = session.export_evaluations(), recommendation.notes
        history = to_history_table(problem, rows) if isinstance(problem, BlackBox) else None
    if rows.violations.all():
        notes += ("the sample has no feasible solution",)
    if (size := problem.solution_count) <= options.budget:
        count = f"{size:,.0f} solutions"
        notes += (f"the budget covers all {count}, so pareto_set would give the exact front",)
    return replace(recommendation, evaluations=session.call_count, history=history, notes=notes)


def select_and_run(
    problem: Problem, candidates: Candidates, config: RunConfig, options: SessionOptions
) -> Solved:
    """Implement ``solve`` for validated arguments."""
    if (
        isinstance(problem, BuiltinProblem)
        and min(options.budget, problem.space.size) > MAX_RECORDED_BUILTIN_BUDGET
        and all(value is None for value in (options.log, options.initial, options.max_seconds))
    ):
        return _solve_in_engine(problem, candidates, config, options)
    with open_search_session(problem, options) as session:
        runner = _start_search(session, candidates)
        recommendation, label = _run_stages(runner, candidates)
        summary = SessionSummary(session, config.checkpoints, label == ENUMERATION_LABEL)
        if summary.warning is not None:
            warnings.warn(summary.warning, EvaluationWarning, stacklevel=3)
        result = build_result(summary, label, recommendation)
    is_slow = runner.has_run_surrogate and result.evaluations >= _MIN_SLOW_SURROGATE_BUDGET
    if is_slow and isinstance(problem, BuiltinProblem) and candidates.is_default:
        return replace(result, notes=(*result.notes, _SLOW_SURROGATE_NOTE))
    return result


def build_result(summary: SessionSummary, label: str, recommendation: Recommendation) -> Solved:
    """Return the result of a finished session, in which the algorithm `label` ran."""
    return Solved(
        **vars(summary.front),
        algorithm=label,
        evaluations=summary.call_count,
        checkpoints=summary.checkpoints,
        _history=summary.front_arrays,
        recommendation=recommendation,
        notes=summary.notes,
        _summary=summary,
    )


def _start_search(
    session: SearchSession, candidates: Candidates, stops_at_decision: bool = False
) -> Runner:
    """Evaluate until a call succeeds, and check for noise."""
    # The bundled table was made without bounds.
    runner = Runner(
        session, hides_bounds=candidates.study_data is None, stops_at_decision=stops_at_decision
    )
    stages.evaluate_first_solutions(session)
    # If random solutions violate `constraints`, minimise the violation.
    while not session.has_success and session.has_budget(session.max_call_count):
        previous_count = session.call_count
        runner.run_algorithm(_FEASIBILITY_ALGORITHM, previous_count + 1)
        session.finish_calls()
        if session.call_count == previous_count:
            break
    stages.detect_noise(session)
    return runner


def _run_stages(runner: Runner, candidates: Candidates) -> tuple[Recommendation, str]:
    """Spend the budget, and return the recommendation and the label of what ran."""
    session = runner.session
    # An enumeration that the deadline interrupts covers an arbitrary part of the space.
    plan = plan_search(session, session.max_call_count, allows_surrogate=False)
    if stages.enumerate_space(session, plan.call_count):
        recommendation, label = _recommend_for_enumeration(candidates), ENUMERATION_LABEL
    else:
        call_limit = stages.compute_search_limit(session)
        with session.reserve_seconds(stages.compute_repeat_seconds(session)):
            recommendation, algorithm = _select_algorithm(runner, candidates, call_limit)
            runner.finish_search(algorithm, call_limit)
        label = algorithm.label
    stages.remeasure_front(session)
    session.require_success()
    return recommendation, label


def _select_algorithm(
    runner: Runner, candidates: Candidates, call_limit: int
) -> tuple[Recommendation, Algorithm]:
    if len(candidates.algorithms) == 1:
        [(label, algorithm)] = candidates.algorithms.items()
        return recommend_only_candidate(label, None), algorithm
    *_, (recommendation, selected) = generate_decisions(runner, candidates, call_limit)
    assert selected is not None
    return recommendation, selected


def _solve_in_engine(
    problem: Problem, candidates: Candidates, config: RunConfig, options: SessionOptions
) -> Solved:
    """Solve a built-in problem as one run, which records its fronts only."""
    if problem.space.size <= options.budget:
        with contextlib.suppress(InputError):  # The space exceeds the limit of an enumeration.
            return _enumerate_builtin(problem, _recommend_for_enumeration(candidates))
    with open_search_session(problem, options) as session:
        runner = _start_search(session, candidates)
        recommendation, algorithm = _select_algorithm(runner, candidates, options.budget)
    start = session.export_evaluations()
    run = continue_in_engine(problem, start, algorithm, config, runner.hides_bounds)
    return Solved(**vars(run), recommendation=recommendation)


def _recommend_for_enumeration(candidates: Candidates) -> Recommendation:
    default_label = "annealing" if candidates.is_engine_only else "surrogate"
    label = next(iter(candidates.algorithms), default_label)
    return recommend_only_candidate(label, "every solution is evaluated, so nothing was selected")


def _enumerate_builtin(problem: Problem, recommendation: Recommendation) -> Solved:
    """Return the exact front, with one solution per objective vector, as a run."""
    optima, size = pareto_set(problem), int(problem.space.size)
    signs = np.where(problem.maximise, -1, 1)
    rows = np.unique(signs * optima.objectives, axis=0, return_index=True)[1]
    front = replace(optima, solutions=optima.solutions[rows], objectives=optima.objectives[rows])
    checkpoint_indices = np.zeros(len(rows), np.uint32)
    return Solved(
        **vars(front),
        algorithm=ENUMERATION_LABEL,
        evaluations=size,
        checkpoints=(size,),
        _history=(front.objectives, checkpoint_indices, checkpoint_indices),
        recommendation=recommendation,
        notes=(ENUMERATION_NOTE,),
    )
