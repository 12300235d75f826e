"""The surrogate-assisted search as an algorithm of the portfolio: a loop over batches."""

from collections.abc import Sequence
from dataclasses import replace

from pyela import _core
from pyela._core import InputError
from pyela.algorithms.surrogate.constraints import build_constraint_check
from pyela.algorithms.surrogate.restarts import RestartingSearch
from pyela.algorithms.surrogate.search import SurrogateSearch
from pyela.evaluation.recorder import Recorder
from pyela.evaluation.records import Evaluations
from pyela.problems import Problem

MAX_BUDGET = 100_000


def validate_surrogate_budget(budget: int) -> None:
    """Raise if ``budget`` exceeds the surrogate's limit."""
    if budget > MAX_BUDGET:
        raise InputError(f"surrogate takes a budget of at most {MAX_BUDGET}, got {budget}")


def run_surrogate_search(
    problem: Problem, budget: int, seed: int, initial: Sequence[Evaluations] = ()
) -> None:
    """Evaluate up to ``budget`` new solutions of ``problem``, given the ``initial`` evaluations."""
    validate_surrogate_budget(budget)
    # The engine reports objectives and violations, but not a black box's further outputs.
    unnamed_problem = Problem(problem.get_native_problem(), problem.space)
    main_search = SurrogateSearch(
        unnamed_problem, seed, build_constraint_check(problem), listed_codes=problem.listed_codes
    )
    search = RestartingSearch(main_search, budget + sum(map(len, initial)))
    for evaluations in initial:
        search.add_evaluations(replace(evaluations, outputs=evaluations.outputs[:, : problem.m]))
    recorder = Recorder(unnamed_problem)
    recorded_problem = _core.RecordedProblem(
        problem.get_native_problem(),
        recorder.store,
        is_recorded_by_inner=False,
        charges_repeats=False,
    )
    while (call_count := recorder.store.row_count) < budget:
        codes = search.propose_solutions(min(search.get_batch_size(), budget - call_count))
        recorded_problem.evaluate(codes, 1)
        if recorder.store.row_count == call_count:
            return
        search.add_evaluations(recorder.export_evaluations(call_count))
