"""Legends whose columns fit the width of a figure or a panel."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pyela.analysis.output.plot_labels import count_characters, measure_text, wrap_label
from pyela.analysis.output.plot_panels import MAX_HEIGHT, PaperFigure, get_width
from pyela.analysis.output.plot_style import GREY, SMALL_FONT_SIZE, get_cluster_colour


def add_legend(
    target: Figure | Axes,
    handles: Sequence[Artist | Any],
    names: Iterable[object],
    *,
    is_below_panel: bool = False,
) -> None:
    """Add a legend below a figure's panels, or above one panel, with as many columns as fit.

    A figure whose height is computed grows by the height of the legend.
    """
    width = get_width(target) - 0.1
    labels = [wrap_label(name, count_characters(width - 0.4)) for name in names]
    if not labels:
        return
    widths = [measure_text(label) + 0.3 for label in labels]  # with the handle and spacing
    row_count = next(
        rows
        for rows in range(1, len(labels) + 1)
        if rows == len(labels) or _measure_columns(widths, math.ceil(len(labels) / rows)) <= width
    )
    options: dict[str, Any] = {
        "ncols": math.ceil(len(labels) / row_count),
        "fontsize": SMALL_FONT_SIZE,
        "frameon": False,
        "columnspacing": 1,
        "handlelength": 1.5,
        "handletextpad": 0.5,
        "labelspacing": 0.3,
        "borderaxespad": 0.1,
    }
    if isinstance(target, Axes):
        options["loc"] = "upper center" if is_below_panel else "lower center"
        target.legend(handles, labels, bbox_to_anchor=(0.5, 0 if is_below_panel else 1), **options)
        return
    target.legend(handles, labels, loc="outside lower center", **options)
    if isinstance(target, PaperFigure) and target.has_computed_height:
        line_count = row_count + sum("\n" in label for label in labels)
        target.set_figheight(min(target.get_figheight() + 0.1 + 0.13 * line_count, MAX_HEIGHT))


def add_cluster_legend(figure: Figure, numbers: Iterable[int]) -> None:
    """Add a legend entry for each colour of the clusters ``numbers``."""
    by_colour: dict[str, list[str]] = {}
    for number in sorted(set(numbers)):
        by_colour.setdefault(get_cluster_colour(number), []).append(str(number))
    names = ["no cluster" if c == GREY else "cluster " + ", ".join(n) for c, n in by_colour.items()]
    add_legend(figure, [Patch(color=colour) for colour in by_colour], names)


def _measure_columns(widths: Sequence[float], column_count: int) -> float:
    """Return the width of a legend. Matplotlib fills its columns as ``array_split`` does."""
    return float(sum(column.max() for column in np.array_split(widths, column_count)))
