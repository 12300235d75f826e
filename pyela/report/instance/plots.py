"""The figures of an instance report.

A walk is a table from `pyela.walk`: a row per point, with the columns `walk`, `step`, the
objectives, which are NaN at an infeasible point, and the measures.
"""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from pyela._validation.arrays import Floats
from pyela.analysis.output.plot_labels import format_label
from pyela.analysis.output.plot_legends import add_legend
from pyela.analysis.output.plot_panels import choose_row_height, create_panels
from pyela.analysis.output.plot_style import LIGHT_GREY, Size, get_colour, with_plot_style
from pyela.indicators.objective_axes import format_objective_label
from pyela.landscape import OptimaNetwork
from pyela.problems.fronts.plots import MAX_VECTOR_POINTS

MAX_PLOTTED_OBJECTIVES = 4
_MAX_PLOTTED_STEPS = 200
_MAX_PLOTTED_NODES = 1000


@with_plot_style
def plot_objective_space(
    names: Sequence[str],
    maximise: Sequence[bool],
    points: Floats,
    front_label: str,
    random_walk: pd.DataFrame,
    adaptive_walks: pd.DataFrame,
    *,
    size: Size | None = None,
) -> Figure:
    """Plot the front and the walks for each pair of objectives, or one objective against steps.

    The front, `points`, is not empty.
    """
    columns = _list_objective_columns(random_walk, len(names))
    front = pd.DataFrame(points, columns=columns)
    axis_labels = {
        column: format_objective_label(name, is_maximised, max_length=60 if len(names) < 3 else 24)
        for column, name, is_maximised in zip(columns, names, maximise, strict=True)
    }
    pairs = list(combinations(columns[:MAX_PLOTTED_OBJECTIVES], 2)) or [("step", columns[0])]
    row_height = choose_row_height(min(len(pairs), 3), size) + 0.4
    figure, panels = create_panels(len(pairs), row_height, size, column_count=3)
    local_optima = adaptive_walks.groupby("walk").tail(1)
    marker_size = 3.5 if len(pairs) == 1 and len(front) < 300 else 2.2
    is_rasterised = len(front) > MAX_VECTOR_POINTS
    handles: dict[str, Line2D] = {}
    for panel, (x, y) in zip(panels, pairs, strict=True):
        if x != "step":
            (handles["random walk"],) = panel.plot(
                random_walk[x], random_walk[y], "o", color=LIGHT_GREY, ms=2.2, mew=0
            )
        for _, walk in adaptive_walks.groupby("walk"):
            (handles["adaptive walks"],) = panel.plot(
                walk[x], walk[y], color=get_colour(0), lw=0.6, alpha=0.6, zorder=3
            )
        if len(local_optima):
            (handles["local optima"],) = panel.plot(
                local_optima[x], local_optima[y], "s", color=get_colour(0), ms=2.8, zorder=3
            )
        if x == "step":
            handles[front_label] = panel.axhline(front[y].iloc[0], color=get_colour(1))
        else:
            (handles[front_label],) = panel.plot(
                front[x],
                front[y],
                "o",
                color=get_colour(1),
                ms=marker_size,
                mew=0,
                rasterized=is_rasterised,
                zorder=1 if is_rasterised else 2.5,
                alpha=0.4 if is_rasterised else 1,
            )
        panel.set(xlabel=axis_labels.get(x, x), ylabel=axis_labels[y])
        panel.locator_params(nbins=8 if len(pairs) == 1 else 4)
        for axis, column in ((panel.xaxis, x), (panel.yaxis, y)):
            if random_walk[column].abs().max() >= 1e4:
                axis.set_major_formatter(EngFormatter(sep=""))
    add_legend(figure, list(handles.values()), list(handles))
    return figure


@with_plot_style
def plot_random_walk(
    walk: pd.DataFrame, names: Sequence[str], maximise: Sequence[bool], *, size: Size | None = None
) -> Figure:
    """Plot the standardised objectives and the neighbours' dominance along the first steps."""
    figure, (upper, lower) = create_panels(2, 1.9, size, column_count=1, share_x=True)
    head = walk.iloc[: _MAX_PLOTTED_STEPS + 1]
    is_constrained = "violation" in walk.columns[2 + len(names) :]  # Not an objective's name.
    for index, column in enumerate(
        _list_objective_columns(walk, len(names))[:MAX_PLOTTED_OBJECTIVES]
    ):
        standardised = (head[column] - walk[column].mean()) / (walk[column].std() or 1)
        upper.plot(
            head["step"],
            standardised if maximise[index] else -standardised,
            color=get_colour(index),
            lw=1,
            marker="." * is_constrained,  # A line omits a feasible point between infeasible ones.
            label=format_label(names[index], 24),
        )
    upper.set_ylabel("z-score (up is better)")
    measure_labels = {"sup": "dominating", "inc": "incomparable", "inf": "dominated"}
    lower.stackplot(
        head["step"],
        100 * head[list(measure_labels)].T,
        labels=list(measure_labels.values()),
        colors=[get_colour(2), "#e5e7eb", get_colour(3)],
        lw=0,
    )
    if is_constrained:
        lower.plot(head["step"], 100 * head["feasible"], color="black", lw=1, label="feasible")
    lower.set(xlabel="step", ylabel="neighbours, %", xlim=(0, max(len(head) - 1, 1)), ylim=(0, 100))
    for panel in (upper, lower):
        add_legend(panel, *panel.get_legend_handles_labels())
    return figure


@with_plot_style
def plot_networks(network: OptimaNetwork, *, size: Size | None = None) -> Figure:
    """Plot the best nodes of the plain and of the compressed network, side by side."""
    figure, panels = create_panels(2, 3.2, size, min_panel_width=3)
    for panel, each in zip(panels, (network, network.compress()), strict=True):
        each.plot(panel, max_nodes=_MAX_PLOTTED_NODES)
    return figure


def _list_objective_columns(walk: pd.DataFrame, objective_count: int) -> list[str]:
    """Return the objectives' columns, which differ from their names if a measure has the same."""
    return list(walk.columns[2 : 2 + objective_count])
