"""The sizes of an instance report's samplings, and their shares of a budget."""

import math
from dataclasses import dataclass, replace

from pyela._validation.arguments import validate_integer
from pyela.evaluation.session import MAX_HISTORY_BYTES
from pyela.landscape import AdaptiveWalk, RandomWalk, Sampling
from pyela.problems import BuiltinProblem, Problem, Table

DEFAULT_BUDGET = 2000
MIN_BUDGET = 100
MAX_NEIGHBOUR_COUNT = 200
# Fractions of the budget. The search gets the remaining 30 %, and what the walks do not use.
_RANDOM_WALK_SHARE, _ADAPTIVE_WALK_SHARE, _LONG_WALK_SHARE = 0.25, 0.3, 0.15
# A random walk that is cut to a budget keeps at least this many points per sampled neighbour.
_POINTS_PER_NEIGHBOUR = 5


@dataclass(frozen=True)
class SamplingPlan:
    """What a report evaluates for its features.

    Attributes
    ----------
    is_enumerated : bool
        Whether every solution is evaluated.
    walk_length, walk_neighbour_count : int
        The steps of the random walk, and the neighbours that it samples per point.
    adaptive_walk_count, adaptive_neighbour_count : int
        The number of adaptive walks, which can be 0, and the neighbours that they sample per point.
    adaptive_budget : int or None
        The limit on the evaluations of the adaptive walks, whose lengths are not known in advance.
    long_walk_length : int
        The steps of the walk for the autocorrelation, which evaluates no neighbours.
    measures : tuple of str
        The measures of the random and adaptive walks.
    """

    is_enumerated: bool
    walk_length: int
    walk_neighbour_count: int
    adaptive_walk_count: int
    adaptive_neighbour_count: int
    adaptive_budget: int | None
    long_walk_length: int
    measures: tuple[str, ...]

    def list_walks(self, *, standard_errors: bool = False) -> list[Sampling]:
        """Return the random walk, followed by the adaptive walks if there are any."""
        walks: list[Sampling] = [
            RandomWalk(
                self.walk_length,
                neighbours=self.walk_neighbour_count,
                measures=self.measures,
                standard_errors=standard_errors,
            )
        ]
        if count := self.adaptive_walk_count:
            walks.append(
                AdaptiveWalk(
                    count,
                    neighbours=self.adaptive_neighbour_count,
                    measures=self.measures,
                    standard_errors=standard_errors and count > 1,
                )
            )
        return walks


def resolve_budget(problem: Problem, budget: int | None) -> int | None:
    """Return the limit on distinct evaluated solutions, or None if they need not be stored."""
    if budget is None and isinstance(problem, BuiltinProblem) and not problem.is_constrained:
        return None
    storable_count = MAX_HISTORY_BYTES // (8 * (problem.n + len(problem.output_names) + 3))
    if budget is None:
        budget = storable_count if isinstance(problem, BuiltinProblem | Table) else DEFAULT_BUDGET
    minimum = int(min(MIN_BUDGET, problem.solution_count))
    return min(validate_integer("budget", budget, minimum=minimum), storable_count)


def plan_samplings(problem: Problem, budget: int | None) -> SamplingPlan:
    """Return the full plan, with each part reduced to its share of `budget` if it exceeds that."""
    neighbour_count = min(max(problem.space.neighbourhood_size, 1), MAX_NEIGHBOUR_COUNT)
    enumeration_limit = min(2**22 if problem.m <= 3 else 2**16, budget or math.inf)
    plan = SamplingPlan(
        is_enumerated=problem.solution_count <= enumeration_limit,
        walk_length=500,
        walk_neighbour_count=neighbour_count,
        adaptive_walk_count=20,
        adaptive_neighbour_count=neighbour_count,
        adaptive_budget=None,
        long_walk_length=max(2000, 50 * problem.n),
        measures=("liefooghe2020", "step", *["feasibility"] * problem.is_constrained),
    )
    # If the budget covers the space, no number of steps can exceed it.
    if budget is None or problem.solution_count <= budget:
        return plan

    # A walk of p points with r neighbours each costs 1 + p * r.
    walk_budget = int(_RANDOM_WALK_SHARE * budget) - 1
    affordable_count = max(
        math.isqrt(walk_budget // _POINTS_PER_NEIGHBOUR), walk_budget // (plan.walk_length + 1)
    )
    walk_neighbour_count = min(neighbour_count, affordable_count)

    # The adaptive walks sample as many neighbours as two walks of the expected length can afford.
    adaptive_budget = int(_ADAPTIVE_WALK_SHARE * budget)
    adaptive_neighbour_count = next(
        count
        for count in range(neighbour_count, 0, -1)
        if AdaptiveWalk(2, neighbours=count, measures="length").expected_evaluations(problem)
        <= adaptive_budget
    )
    return replace(
        plan,
        walk_length=min(plan.walk_length, walk_budget // walk_neighbour_count - 1),
        walk_neighbour_count=walk_neighbour_count,
        adaptive_neighbour_count=adaptive_neighbour_count,
        adaptive_budget=adaptive_budget,
        long_walk_length=min(plan.long_walk_length, int(_LONG_WALK_SHARE * budget)),
    )
