"""The sections of an instance report."""

from functools import partial

import pandas as pd

from pyela.analysis.data.feature_table import NETWORK_PREFIXES
from pyela.problems import Problem, Solutions
from pyela.problems.fronts.knee import find_knee_index
from pyela.problems.fronts.scaling import normalise_objectives
from pyela.report.html_writer import FigureSpec, Section
from pyela.report.instance import plots
from pyela.report.instance.feature_sections import build_features_section, build_stability_section
from pyela.report.instance.interpretation import has_isolated_rows, interpret_features
from pyela.report.instance.measurement import InstanceMeasurement
from pyela.report.instance.network_section import build_network_section
from pyela.report.rows.front import tabulate_solutions
from pyela.report.rows.sections import SAMPLE_SECTION_NAMES, build_table_sections

SECTION_NAMES = (
    "words",
    "front",
    "network",
    "walk",
    "features",
    "stability",
    *SAMPLE_SECTION_NAMES,
)


def build_sections(problem: Problem, measurement: InstanceMeasurement) -> list[Section]:
    """Return the sections that `SECTION_NAMES` lists; "network" only for an enumerated space."""
    features, plan = measurement.features, measurement.plan
    is_network_feature = features.index.str.startswith(NETWORK_PREFIXES)
    network_sections = []
    if plan.is_enumerated and not has_isolated_rows(problem, features):
        network_sections = [
            build_network_section(measurement.network, features[is_network_feature])
        ]
    return [
        Section(
            "words",
            "Summary",
            "An interpretation of the main features. The thresholds are heuristic. A "
            "classification covers the feature's 80 % interval, so it can name two classes.",
            summary=interpret_features(problem, measurement),
        ),
        _build_front_section(problem, measurement),
        *network_sections,
        _build_walk_section(problem, measurement),
        build_features_section(features, features[~is_network_feature]),
        build_stability_section(features, measurement.standard_errors, plan),
        *build_table_sections(problem),
    ]


def _build_front_section(problem: Problem, measurement: InstanceMeasurement) -> Section:
    front, solutions, is_exact = (
        measurement.front,
        measurement.solutions,
        measurement.plan.is_enumerated,
    )
    title = "Pareto front" if is_exact else "Objective space"
    csv_tables = {
        "front": pd.DataFrame(front, columns=list(problem.objective_names)),
        "climbs": measurement.adaptive_walks,
    }
    if solutions is not None:
        csv_tables["solutions"] = solutions.to_frame()
    if not len(front):
        reason = "No solution is feasible" if is_exact else "No feasible solution was found"
        assert solutions is not None
        description = f"{reason}. The least violation is {solutions.least_violation:.6g}."
        return Section("front", title, description, csv_tables=csv_tables)
    origin = f"the result of G-SEMO after {measurement.search_cost:,} evaluations"
    if solutions is not None:
        origin += ", starting from the best solutions of the walks"
    description = (
        f"The front is {'exact' if is_exact else origin}; its size is {len(front):,}. The grey "
        "points are a random walk. An adaptive walk moves to a dominating neighbour until there is "
        "none: the further from the front it ends, the less a simple local search achieves."
    )
    if problem.is_constrained:
        description += " Only feasible solutions are shown."
    caption = "The objective space"
    if problem.m > plots.MAX_PLOTTED_OBJECTIVES:
        caption += ", by pairs of the first four objectives"
    elif problem.m > 2:
        caption += ", by pairs of objectives"
    draw = partial(
        plots.plot_objective_space,
        problem.objective_names,
        problem.maximise,
        front,
        "Pareto front" if is_exact else "best found",
        measurement.random_walk,
        measurement.adaptive_walks,
    )
    return Section(
        "front",
        title,
        description,
        summary=None if solutions is None else _tabulate_main_solutions(solutions),
        summary_caption="The knee, which has the best trade-off, and each objective's best "
        "solution. solutions.csv has the whole front, with all variables.",
        figures=[FigureSpec("front", draw, f"{caption}.")],
        csv_tables=csv_tables,
    )


def _tabulate_main_solutions(solutions: Solutions) -> pd.DataFrame:
    """Return the knee and the extremes as text."""
    best_rows = normalise_objectives(solutions.objectives, solutions.maximise).argmax(axis=0)
    labels = ["knee", *(f"best {name}" for name in solutions.objective_names)]
    rows = [find_knee_index(solutions.objectives, solutions.maximise), *best_rows.tolist()]
    return tabulate_solutions(solutions, solutions.to_frame(), rows, labels)


def _build_walk_section(problem: Problem, measurement: InstanceMeasurement) -> Section:
    description = (
        "Each step moves to a random neighbour. Slowly varying lines indicate a smooth landscape, "
        "and lines that move in opposite directions indicate conflicting objectives. The lower "
        "panel shows the dominance relation of the neighbours to each point."
    )
    if problem.listed_codes is not None:
        description += (
            " Only the table's feasible rows are neighbours, and the measure “feasible” is their "
            "share of a point's neighbours in the full grid."
        )
    elif problem.is_constrained:
        description += (
            " The lines have gaps at infeasible points. A feasible solution dominates an "
            "infeasible one, and of two infeasible ones the smaller violation dominates. The "
            "measure “feasible” is the share of a point's neighbours that satisfy the constraints, "
            "and “crossing” the share whose feasibility differs from the point's: it is large "
            "where the feasible region is fragmented or thin."
        )
    draw = partial(
        plots.plot_random_walk, measurement.random_walk, problem.objective_names, problem.maximise
    )
    return Section(
        "walk",
        "Random walk",
        description,
        figures=[FigureSpec("walk", draw, "The first steps of the random walk.")],
        csv_tables={"walk": measurement.random_walk},
    )
