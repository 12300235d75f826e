"""The section on what to run next."""

import math
from collections.abc import Iterator

import numpy as np

from pyela.landscape.sample.rows import Sample
from pyela.problems.fronts.tables import format_cell
from pyela.report.html_writer import Section
from pyela.report.rows.convergence import Progress
from pyela.report.rows.evidence import GOOD_FIT, MIN_ROWS, WEAK_FIT, Evidence
from pyela.report.rows.formatting import format_count, join_items
from pyela.spaces import Permutations, Subsets

# The probability that any value is named as a cause of failures, if they are independent of it.
_FALSE_ALARM_PROBABILITY = 0.01
_NEIGHBOURHOOD_BY_DESIGN = frozendict(assignment="swap", positions="insertion", edges="2-opt")


def build_next_steps_section(evidence: Evidence, progress: Progress | None) -> Section:
    """Return the next steps that follow from the findings, the main one first."""
    findings = [_suggest_search(evidence, progress), *_suggest_exclusions(evidence)]
    if len(evidence.sample) and evidence.has_enough_rows:
        space = evidence.sample.space
        if isinstance(space, Permutations):
            findings += _suggest_neighbourhood(evidence, space)
        elif not isinstance(space, Subsets):
            findings += _suggest_ranges(evidence)
        findings += _suggest_sampling(evidence)
    description = "The steps that follow from these rows, the main one first."
    if any("(problem" in finding for finding in findings):
        description += " In a call, problem is the problem that was evaluated, such as a BlackBox."
    return Section("next", "What to run next", description, findings=findings)


def _suggest_search(evidence: Evidence, progress: Progress | None) -> str:
    sample = evidence.sample
    if not len(sample):
        return _suggest_feasibility_check(sample)
    # A log does not show the values that its search has not tried.
    untried_count = math.inf if sample.kind == "log" else sample.space_size - sample.evaluated_count
    if untried_count <= 0 and (sample.kind == "result" or len(sample) > 1):
        return (
            "Select a solution from the front; a search among these values cannot improve it. If "
            "the measurements are noisy, repeat those of your choice first, since the best of many "
            "is partly luck."
        )
    budget = max(sample.evaluation_count, 2 * MIN_ROWS)
    budget = int(untried_count) if 0 < untried_count < budget else budget
    initial = "result" if sample.kind == "result" else "path"
    call = (
        f"pyela.solve(problem, budget={budget}, initial={initial}) starts from these rows and "
        f"makes up to {format_count(budget, 'new evaluation')}"
    )
    if sample.kind == "log":
        total = sample.evaluation_count + budget
        call += f" (if pyela solve wrote this log, repeat that command with --budget {total})"
    if sample.kind == "table" and untried_count > 0:
        return (
            f"The table lacks {format_count(untried_count, 'combination')} of its values. If those "
            f"are invalid, the front is final. If they are untried, search them: {call}."
        )
    if budget == untried_count:
        return f"Evaluate the rest, which gives the exact front: {call}."
    if sample.is_complete and len(sample) > 1:
        return (
            "The rows hold every combination of the values that occur. If the variables have no "
            f"other values, select a solution from the front. Otherwise, {call}."
        )
    if len(sample) < MIN_ROWS or progress is None:
        return f"Evaluate more solutions, since these are too few to judge convergence: {call}."
    if progress.is_improving:
        return f"Continue the search, which still improved in its last quarter: {call}."
    return (
        "The last quarter of the search added little, so more of the same search may not pay. "
        "Select a solution from the front, or test it with an independent search: "
        f"pyela.solve(problem, budget={budget}) with another rng and a new log."
    )


def _suggest_feasibility_check(sample: Sample) -> str:
    if not sample.evaluated_count:
        return "No evaluation has finished. Write the report again when there are results."
    if not sample.infeasible_count:
        return (
            "Every evaluation failed. Read the failures' messages, and run the function on one "
            "solution that should work before you search again."
        )
    if sample.is_complete and sample.kind == "result":
        return "No solution is feasible. Relax a constraint, or give the variables other values."
    return (
        "If you know a feasible solution, start from it: pyela.solve(problem, budget=..., "
        "initial=[solution]). Otherwise check that the constraints can be met."
    )


def _suggest_exclusions(evidence: Evidence) -> Iterator[str]:
    """Name the values with which no solution was feasible, if chance does not explain that."""
    sample = evidence.sample
    if not (len(sample) and sample.rejected_values):
        return
    rejection_rate = 1 - len(sample) / sample.evaluated_count
    value_count = evidence.analysis.factors.sizes.sum()
    min_count = math.log(_FALSE_ALARM_PROBABILITY / value_count, rejection_rate)
    causes = [each for each in sample.rejected_values if each.solution_count >= min_count]
    if causes:
        values = join_items(
            f"{name} = {format_cell(value)} ({count:,} solutions)"
            for name, value, count in sorted(causes, key=lambda each: -each.solution_count)
        )
        yield (
            f"No evaluation gave a feasible result with {values}. Find the cause, or exclude "
            f"{'that value' if len(causes) == 1 else 'those values'} to save evaluations."
        )


def _suggest_neighbourhood(evidence: Evidence, space: Permutations) -> Iterator[str]:
    fit, objectives = evidence.analysis.fit, evidence.varying_objectives
    designs = {fit.design_names[j] if fit.additive[j] >= GOOD_FIT else "" for j in objectives}
    name = _NEIGHBOURHOOD_BY_DESIGN.get(designs.pop()) if len(designs) == 1 else None
    # Only a result records the neighbourhood of its search.
    if name and (evidence.sample.kind != "result" or name != space.neighbourhood):
        yield (
            f'Search with pyela.Permutations({space.n}, "{name}"), whose moves suit the structure '
            "of the objectives."
        )


def _suggest_ranges(evidence: Evidence) -> Iterator[str]:
    factors, limits = evidence.analysis.factors, []
    for i in np.unique(np.concatenate(evidence.important_factors)).tolist():
        code, *others = np.unique(evidence.front_codes[:, i]).tolist()
        values = factors.values[i]
        is_extreme = len(values) > 2 and code in (0, len(values) - 1)
        if factors.is_ordered[i] and is_extreme and not others:
            side = "largest" if code else "smallest"
            limits.append(f"{factors.names[i]} = {format_cell(values[code])} (the {side} tried)")
    if limits:
        yield f"Every best solution has {join_items(limits)}. If values beyond are valid, try them."
    if len(negligible := evidence.negligible_factors) and not evidence.sample.is_complete:
        names = join_items(factors.names[i] for i in negligible)
        yield (
            f"To shrink the space, consider fixing {names} as in a solution of the front. Small "
            "effects can still decide between good solutions."
        )


def _suggest_sampling(evidence: Evidence) -> Iterator[str]:
    sample, analysis = evidence.sample, evidence.analysis
    scores = np.fmax(analysis.importance.scores, analysis.fit.pairwise)
    names = [sample.objective_names[j] for j in evidence.varying_objectives if scores[j] < WEAK_FIT]
    if names:
        yield (
            f"Evaluate one solution a few times, to see whether noise is why no model predicts "
            f"{join_items(names)}. If it is, pass noisy=True to pyela.solve."
        )
    if evidence.may_be_biased:
        yield (
            "To learn which variables matter in the whole space, and not only where the search "
            "went, report on uniform rows, such as those of "
            f'pyela.solve(problem, budget={max(100, 10 * sample.space.n)}, algorithms="random").'
        )
