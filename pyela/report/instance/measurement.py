"""Evaluate an instance for its report: the features, the walks and the front.

Under a budget, each distinct solution is evaluated once and then looked up. That makes it free to
repeat a walk, as its features, its table and the choice of the number of adaptive walks each do.
"""

import bisect
import contextlib
import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyela import _core, landscape
from pyela._validation.arrays import Floats
from pyela.algorithms import GSEMO, run
from pyela.algorithms.budgeted_problem import BudgetedProblem, make_run_config
from pyela.analysis.data.feature_table import STANDARD_ERROR_SUFFIX
from pyela.evaluation.records import Evaluations
from pyela.evaluation.session import RecordedBlackBox
from pyela.indicators import nondominated
from pyela.landscape.computation import Measurement, measure_landscape
from pyela.problems import Problem, Solutions, build_solutions
from pyela.problems.base import WrappedProblem
from pyela.report.instance.plan import SamplingPlan, plan_samplings

# The evaluations of G-SEMO, including repeated solutions.
_SEARCH_LENGTH = 100_000


@dataclass(frozen=True)
class InstanceMeasurement:
    """Everything that a report shows.

    Attributes
    ----------
    plan : SamplingPlan
        The samplings that were taken.
    features : Series
        Their features, with those of `network`.
    standard_errors : Series
        The standard errors of the walks' features, by feature name.
    network : OptimaNetwork or None
        The network, if the space was enumerated and the network is within the edge limit.
    notes : list of str
        Which features are missing or estimated, and why.
    random_walk, adaptive_walks : DataFrame
        The tables of `pyela.walk`. The second has no rows if no adaptive walk ended.
    autocorrelation, autocorrelation_error : float
        `hv_r1_rws` on the long walk, and its standard error.
    front : ndarray of shape (rows, m)
        The objectives of the Pareto set, or of the best solutions found.
    feature_cost, search_cost : int
        The evaluations for the features and walks, and those of the search for the front.
    solutions : Solutions or None
        The solutions of `front`, if the evaluations were stored.
    """

    plan: SamplingPlan
    features: pd.Series[float]
    standard_errors: pd.Series[float]
    network: landscape.OptimaNetwork | None
    notes: list[str]
    random_walk: pd.DataFrame
    adaptive_walks: pd.DataFrame
    autocorrelation: float
    autocorrelation_error: float
    front: Floats
    feature_cost: int
    search_cost: int = 0
    solutions: Solutions | None = None


def measure_instance(
    problem: Problem, budget: int | None, seed: int, n_jobs: int | None
) -> InstanceMeasurement:
    """Measure `problem`, evaluating at most `budget` distinct solutions unless it is None."""
    plan = plan_samplings(problem, budget)
    if budget is not None:
        return _measure_within_budget(problem, plan, budget, seed, n_jobs)
    measurement = _run_samplings(problem, plan, seed, n_jobs)
    if plan.is_enumerated:
        return measurement
    result = run(problem, GSEMO(), budget=_SEARCH_LENGTH, checkpoints=1, rng=seed)
    return replace(measurement, front=result.objectives, search_cost=result.evaluations)


def _run_samplings(
    problem: Problem, plan: SamplingPlan, seed: int, n_jobs: int | None
) -> InstanceMeasurement:
    """Return the measurement without a search. Its cost includes repeated solutions."""
    results, notes, network = [], [], None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", landscape.FeatureWarning)  # The page shows the notes.
        if plan.is_enumerated:
            enumeration, network = _enumerate_space(problem, n_jobs)
            results.append(enumeration)
            notes += enumeration.notes
        samplings = plan.list_walks(standard_errors=True)
        results.append(measure_landscape(problem, samplings, seed, n_jobs))
        walks = [
            landscape.walk(problem, walk, rng=seed, n_jobs=n_jobs) for walk in plan.list_walks()
        ]
    long_walk = landscape.RandomWalk(
        plan.long_walk_length, measures="hv_r1_rws", standard_errors=True
    )
    long_result = measure_landscape(problem, [long_walk], seed, n_jobs)
    table_cost = sum(walk.attrs["evaluations"] for walk in walks)
    values = pd.concat(pd.Series(result.values, index=result.names) for result in results)
    is_error = values.index.str.endswith(STANDARD_ERROR_SUFFIX)
    # The tables have all notes of the walks except the one on the standard errors of a short walk,
    # which the stability section replaces.
    notes += [note for walk in walks for note in walk.attrs["notes"]]
    front = results[0].front
    return InstanceMeasurement(
        plan,
        features=values[~is_error],
        standard_errors=values[is_error].rename(
            lambda name: name.removesuffix(STANDARD_ERROR_SUFFIX)
        ),
        network=network,
        notes=list(dict.fromkeys(notes)),
        random_walk=walks[0],
        adaptive_walks=walks[1] if plan.adaptive_walk_count else walks[0].iloc[:0],
        autocorrelation=float(long_result.values[0]),
        autocorrelation_error=float(long_result.values[1]),
        front=np.empty((0, problem.m)) if front is None else front,
        feature_cost=sum(result.evaluations for result in [*results, long_result]) + table_cost,
    )


def _enumerate_space(
    problem: Problem, n_jobs: int | None
) -> tuple[Measurement, landscape.OptimaNetwork | None]:
    """Return the global features and the front, and the network unless it has too many edges."""
    try:
        network = landscape.build_optima_network(problem, global_features=True, n_jobs=n_jobs)
    except _core.FeatureLimitError:
        # A black box's solutions are stored, so this enumeration does not call it again.
        return measure_landscape(problem, [landscape.Enumeration()], 0, n_jobs), None
    features = network.features.drop(["n", "m", "evaluations"])
    measurement = Measurement(
        features.index.tolist(),
        np.asarray(features, np.float64),
        int(network.features["evaluations"]),
        network.features.attrs["notes"],
        network.front,
    )
    return measurement, network


def _measure_within_budget(
    problem: Problem, plan: SamplingPlan, budget: int, seed: int, n_jobs: int | None
) -> InstanceMeasurement:
    # This store also counts the solutions that a black box finds in `initial`, so a report that is
    # continued from an exception's history equals one that was not interrupted.
    store = _core.CodeStore(problem.space.build_native_space(), problem.m)

    def limit_evaluations(max_count: int) -> Problem:
        """Wrap `problem`, to raise `SearchStopped` before `store` exceeds `max_count` rows."""
        native_problem = _core.RecordedProblem(
            problem.get_native_problem(),
            store,
            is_recorded_by_inner=False,
            charges_repeats=True,
            max_appended_count=max_count,
        )
        return WrappedProblem(problem, native_problem)

    def export_stored_rows() -> Evaluations:
        return Evaluations(*store.export_rows(np.arange(store.row_count)), messages={})

    if plan.adaptive_budget is not None:
        count = _count_affordable_walks(limit_evaluations(plan.adaptive_budget), plan, seed)
        plan = replace(plan, adaptive_walk_count=count)
    limited_problem = limit_evaluations(budget)
    measurement = _run_samplings(limited_problem, plan, seed, n_jobs)
    feature_cost = store.appended_count
    # The store lacks the solutions that `constraints` rejects, and so their violations.
    least_violation = 0.0
    if not plan.is_enumerated:
        least_violation = _improve_front(limited_problem, export_stored_rows(), seed)
        if problem.is_constrained:
            for walk in (measurement.random_walk, measurement.adaptive_walks):
                least_violation = float(walk["violation"].to_numpy().min(initial=least_violation))
    elif not len(measurement.front):
        least_violation = landscape.pareto_set(limited_problem).least_violation
    # A black box's own record also has its further outputs, and all rows of `initial`.
    if isinstance(problem, RecordedBlackBox):
        evaluations = problem.export_evaluations()
    else:
        evaluations = export_stored_rows()
    solutions = _build_front(problem, evaluations, least_violation)
    return replace(
        measurement,
        front=solutions.objectives,
        feature_cost=feature_cost,
        search_cost=store.appended_count - feature_cost,
        solutions=solutions,
    )


def _count_affordable_walks(limited_problem: Problem, plan: SamplingPlan, seed: int) -> int:
    """Return how many of the plan's adaptive walks end before `limited_problem` stops them.

    A walk depends only on the seed and its index, so each attempt extends or repeats earlier ones.
    """

    def exceeds_limit(count: int) -> bool:
        neighbour_count = plan.adaptive_neighbour_count
        walks = landscape.AdaptiveWalk(count, neighbours=neighbour_count, measures="length")
        try:
            measure_landscape(limited_problem, [walks], seed)
        except _core.SearchStopped:
            return True
        return False

    return bisect.bisect_left(range(1, plan.adaptive_walk_count + 1), True, key=exceeds_limit)


def _improve_front(limited_problem: Problem, evaluations: Evaluations, seed: int) -> float:
    """Run G-SEMO from the best of `evaluations` until it stops; return its least violation."""
    config = make_run_config(_SEARCH_LENGTH, 1, True, seed, solutions=True)
    search = BudgetedProblem(limited_problem, limited_problem.get_native_problem(), config)
    search.add_initial_solutions(evaluations)
    with contextlib.suppress(_core.SearchStopped):
        search.run_algorithm(GSEMO())
    return search.finish_run().least_violation


def _build_front(problem: Problem, evaluations: Evaluations, least_violation: float) -> Solutions:
    """Return the distinct feasible non-dominated solutions, ordered by their codes."""
    rows, m = np.flatnonzero(evaluations.violations == 0), problem.m
    rows = rows[nondominated(evaluations.outputs[rows, :m], maximise=problem.maximise)]
    codes, first_indices = np.unique(evaluations.codes[rows], axis=0, return_index=True)
    outputs = evaluations.outputs[rows[first_indices]]
    further_outputs = dict(zip(problem.output_names[m:], outputs[:, m:].T, strict=True))
    violation = float(evaluations.violations.min(initial=least_violation))
    return build_solutions(
        problem, codes, outputs[:, :m], least_violation=violation, outputs=further_outputs
    )
