"""The figures of algorithm selection: error rates, merits and the decision tree."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pyela.analysis.data.arrays import Indices
from pyela.analysis.output.plot_labels import count_characters, format_algorithm_name, format_label
from pyela.analysis.output.plot_legends import add_legend
from pyela.analysis.output.plot_panels import (
    compute_dodge_offset,
    get_width,
    resolve_panel,
    resolve_row_panel,
)
from pyela.analysis.output.plot_style import (
    GREY,
    LIGHT_GREY,
    SMALL_FONT_SIZE,
    Size,
    assign_colour_indices,
    get_colour,
    get_marker,
    with_plot_style,
)

# The horizontal layout of a tree, in fractions of the panel's width.
_INDENT = 0.04
_BAR_LEFT, _BAR_WIDTH = 0.72, 0.16


class TreeRow(NamedTuple):
    """A node. ``counts`` is the number of its instances on which each algorithm is best."""

    depth: int
    condition: str
    counts: Indices
    is_leaf: bool


@with_plot_style
def plot_error_rates(
    table: pd.DataFrame, titles: Mapping[str, str], ax: Axes | None, size: Size | None
) -> Figure:
    """Plot a bar per set and error rate. ``titles`` maps a column to its legend entry."""
    figure, panel = resolve_row_panel(ax, size, table["set"], len(titles))
    height = 0.7 / len(titles)
    handles = [
        panel.barh(
            table.index + (index - (len(titles) - 1) / 2) * height,
            table[error],
            height,
            xerr=table[f"{error}_sd"],
            color=get_colour(index),
            error_kw={"lw": 0.8},
        )
        for index, error in enumerate(titles)
    ]
    panel.set(xlim=(0, None), xlabel="error rate, mean ± sd")
    add_legend(ax or figure, handles, titles.values())
    return figure


@with_plot_style
def plot_merits(
    table: pd.DataFrame,
    titles: Mapping[str, str],
    noise_floor: tuple[float, float],
    ax: Axes | None,
    size: Size | None,
) -> Figure:
    """Plot each set's merits with their intervals. ``titles`` maps a column to its legend entry."""
    figure, panel = resolve_row_panel(ax, size, table["set"], len(titles))
    handles: dict[str, Any] = {}
    for index, (name, title) in enumerate(titles.items()):
        y = table.index + compute_dodge_offset(index, len(titles))
        colour = get_colour(index)
        panel.hlines(y, table[f"{name}_low"], table[f"{name}_high"], colour)
        (handles[title],) = panel.plot(table[name], y, get_marker(index), color=colour)
    if np.isfinite(noise_floor).all():
        colour = get_colour(2)
        handles["noise floor"] = panel.axvspan(*noise_floor, color=colour, alpha=0.2, zorder=0)
    handles["single best solver"] = panel.axvline(1, color=GREY, linestyle="--", lw=0.9)
    panel.set(xlim=(0, None), xlabel="merit, with 95 % interval")
    add_legend(ax or figure, list(handles.values()), handles)
    return figure


@with_plot_style
def plot_tree(
    rows: Sequence[TreeRow], algorithms: Sequence[str], ax: Axes | None, size: Size | None
) -> Figure:
    """Plot nodes in pre-order as an indented list. A leaf's algorithm is on a further line."""
    line_count = len(rows) + sum(row.is_leaf for row in rows)
    figure, panel = resolve_panel(ax, size, 0.15 + 0.15 * (line_count + 1))
    panel.set(xlim=(0, 1), ylim=(line_count - 0.4, -1.5))
    panel.set_axis_off()
    width = get_width(panel) if ax else get_width(figure) - 0.1
    names = [format_algorithm_name(name) for name in algorithms]
    colours = {
        index: get_colour(colour_index)
        for index, colour_index in assign_colour_indices(rows[0].counts).items()
    }
    font: dict[str, Any] = {"size": SMALL_FONT_SIZE, "va": "center"}
    panel.text(1, -1, "instances", ha="right", color=GREY, **font)
    y, y_by_depth = 0, {}
    for depth, condition, counts, is_leaf in rows:
        x, y_by_depth[depth] = depth * _INDENT, y
        max_length = count_characters(width * (_BAR_LEFT - x))
        panel.text(x, y, format_label(condition, max_length), **font)
        if depth:
            elbow_x = x - _INDENT * np.array([0.7, 0.7, 0.15])
            panel.plot(elbow_x, [y_by_depth[depth - 1] + 0.5, y, y], color=GREY, lw=0.7)
        edges = _BAR_LEFT + _BAR_WIDTH * np.cumsum([0, *counts]) / counts.sum()
        indices = np.flatnonzero(counts).tolist()
        panel.broken_barh(
            [(edges[index], edges[index + 1] - edges[index]) for index in indices],
            (y - 0.33, 0.66),
            facecolors=[colours.get(index, LIGHT_GREY) for index in indices],
        )
        panel.text(1, y, f"{counts.sum():,}", ha="right", color=GREY, **font)
        if is_leaf:
            max_length = count_characters(0.85 * width * (1 - x))
            label = format_label(f"→ {names[int(counts.argmax())]}", max_length)
            panel.text(x, y + 0.9, label, weight="bold", **font)
        y += 1 + is_leaf
    entries = [(colour, names[index]) for index, colour in colours.items()]
    if np.count_nonzero(rows[0].counts) > len(colours):
        entries.append((LIGHT_GREY, "others"))
    handles = [Patch(color=colour) for colour, _ in entries]
    add_legend(ax or figure, handles, [name for _, name in entries])
    return figure
