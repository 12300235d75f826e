"""The section on the front: its solutions, its knee and its figure."""

from functools import partial

import numpy as np
import pandas as pd

from pyela._validation.arrays import Floats
from pyela.problems import Solutions
from pyela.problems.fronts.knee import find_knee_index
from pyela.problems.fronts.scaling import normalise_objectives
from pyela.problems.fronts.tables import format_cell
from pyela.report.html_writer import FigureSpec, Section
from pyela.report.rows import plots
from pyela.report.rows.formatting import format_count, join_items

_MAX_LISTED_SOLUTIONS = 25
_MAX_LISTED_VARIABLES = 12
_MAX_KNEE_VALUES = 50


def build_front_section(front: Solutions, origin: str, dominated: Floats | None = None) -> Section:
    """Describe ``front``. ``origin`` is a sentence on what it is the front of."""
    frame, m = front.to_frame(), len(front.objective_names)
    title = "Best solution" if m == 1 else "Front"
    if not len(front):
        description = "No feasible solution was found."
        if 0 < front.least_violation < np.inf:
            description += f" The least violation is {front.least_violation:.6g}."
        return Section("front", title, description, csv_tables={"solutions": frame})
    point_count = len(np.unique(front.objectives, axis=0))
    if m == 1:
        description = f"The best value is that of {format_count(len(front), 'solution')}. {origin}"
    else:
        description = f"The front has {format_count(len(front), 'solution')}"
        if point_count < len(front):
            description += f", with {format_count(point_count, 'distinct objective vector')}"
        description += f". {origin}"
    caption = "solutions.csv has the whole front, with all variables and digits."
    if len(front) > _MAX_LISTED_SOLUTIONS:
        caption = f"The knee, each objective's best, and a selection of the others. {caption}"
    figures = []
    if m > 1:
        draw = partial(plots.plot_front, front, dominated)
        figures.append(FigureSpec("front", draw, "The front and its knee."))
    return Section(
        "front",
        title,
        description,
        findings=_describe_knee(front, point_count),
        summary=_tabulate_front(front, frame),
        summary_caption=caption,
        figures=figures,
        csv_tables={"solutions": frame},
    )


def _describe_knee(front: Solutions, point_count: int) -> list[str]:
    knee, n, m = front.select_knee(), len(front.variable_names), len(front.objective_names)
    cells = [f"{name} = {format_cell(value)}" for name, value in knee.items()]
    solution = (
        f"{join_items(cells[:n], _MAX_KNEE_VALUES)}. It gives {join_items(cells[n : n + m], m)}."
    )
    if point_count == 1:
        article = "The" if len(front) == 1 else "A"
        return [f"{article} best solution{' in every objective' * (m > 1)} has {solution}"]
    subject = "The knee, which has the best trade-off,"
    if point_count == 2:
        subject = "With two points, no trade-off is best. The one marked as the knee"
    scaled = normalise_objectives(front.objectives, front.maximise)
    ranges = (
        f"{name} from {format_cell(values[scores.argmax()].item())} to "
        f"{format_cell(values[scores.argmin()].item())}"
        for name, values, scores in zip(
            front.objective_names, front.objectives.T, scaled.T, strict=True
        )
    )
    return [
        f"{subject} has {solution}",
        f"From best to worst, the front spans {join_items(ranges, m)}.",
    ]


def _tabulate_front(front: Solutions, frame: pd.DataFrame) -> pd.DataFrame:
    """Return some rows as text, sorted by the first objective."""
    scaled = normalise_objectives(front.objectives, front.maximise)
    labels: dict[int, list[str]] = {}
    if scaled.shape[1] > 1:
        labels[find_knee_index(front.objectives, front.maximise)] = ["knee"]
    for name, row in zip(front.objective_names, scaled.argmax(axis=0).tolist(), strict=True):
        labels.setdefault(row, []).append(f"best {format_cell(name)}")
    order = np.lexsort(-scaled.T[::-1])
    count = len(order)
    if count > _MAX_LISTED_SOLUTIONS:
        count = max(_MAX_LISTED_SOLUTIONS - len(labels), 0)
    is_listed = np.isin(order, list(labels))
    is_listed[np.linspace(0, len(order) - 1, count).round().astype(int)] = True
    rows = order[is_listed].tolist()
    return tabulate_solutions(front, frame, rows, [", ".join(labels.get(row, [])) for row in rows])


def tabulate_solutions(
    solutions: Solutions, frame: pd.DataFrame, rows: list[int], labels: list[str]
) -> pd.DataFrame:
    """Return `rows` of `frame` as text: their `labels`, the outputs, and the first variables."""
    n = len(solutions.variable_names)
    columns = [*range(n, frame.shape[1]), *range(min(n, _MAX_LISTED_VARIABLES))]
    table = frame.take(rows).take(columns, axis=1).map(format_cell).reset_index(drop=True)
    table.insert(0, "Solution", labels, allow_duplicates=True)
    if n > _MAX_LISTED_VARIABLES:
        table.insert(table.shape[1], "…", "…", allow_duplicates=True)
    return table
