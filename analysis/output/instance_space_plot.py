"""The figure of ``InstanceSpace``: the projected instances over the algorithms' regions."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.spatial import KDTree

from pyela.analysis.data.arrays import Floats
from pyela.analysis.output.plot_labels import format_algorithm_name
from pyela.analysis.output.plot_legends import add_legend
from pyela.analysis.output.plot_panels import resolve_panel, validate_size
from pyela.analysis.output.plot_style import (
    GREY,
    Size,
    assign_colour_indices,
    get_colour,
    get_marker,
    with_plot_style,
)

_GRID_SIZE = 70
_MAX_POINT_COUNT = 2000
# A region ends at this distance from the nearest instance, in standard deviations.
_REGION_RADIUS = 0.4


@with_plot_style
def plot_instance_space(
    table: pd.DataFrame,
    algorithms: list[str],
    predict_scores: Callable[[Floats], Floats],
    axis_labels: Sequence[str],
    ax: Axes | None,
    size: Size | None,
) -> Figure:
    """Plot the table of ``InstanceSpace``. A point's region is its largest ``predict_scores``."""
    figure, panel = resolve_panel(ax, size, min(0.85 * validate_size(size)[0], 4.4))
    counts = table["best"].value_counts().reindex(algorithms, fill_value=0)
    region_sizes = table["region"].value_counts().reindex(algorithms, fill_value=0)
    colour_indices = assign_colour_indices(region_sizes * len(table) + counts)
    _draw_regions(panel, table[["z1", "z2"]].to_numpy(), predict_scores, colour_indices)
    table = table.iloc[:: math.ceil(len(table) / _MAX_POINT_COUNT)]
    marker_size = 3.2 if len(table) <= 500 else 2.2
    handles: list[Any] = []
    names = []
    for index, colour_index in colour_indices.items():
        rows, colour = table[table["best"] == algorithms[index]], get_colour(colour_index)
        marker = get_marker(colour_index)
        (points,) = panel.plot(rows["z1"], rows["z2"], marker, color=colour, ms=marker_size, mew=0)
        handles.append((Patch(color=colour, alpha=0.2, linewidth=0), points))
        names.append(format_algorithm_name(algorithms[index]))
    is_tied = table["best"].isna()
    is_other = ~is_tied & ~table["best"].isin([algorithms[index] for index in colour_indices])
    for name, marker, rows in (("others", ".", table[is_other]), ("tie", "x", table[is_tied])):
        if len(rows):
            handles += panel.plot(
                rows["z1"], rows["z2"], marker, color=GREY, ms=marker_size, mew=0.6, zorder=1
            )
            names.append(name)
    panel.grid(False)
    panel.set(xlabel=axis_labels[0], ylabel=axis_labels[1])
    add_legend(ax or figure, handles, names)
    return figure


def _draw_regions(
    panel: Axes,
    points: Floats,
    predict_scores: Callable[[Floats], Floats],
    colour_indices: dict[int, int],
) -> None:
    """Shade the area near ``points`` in which each algorithm has the largest score."""
    low, high = points.min(axis=0) - _REGION_RADIUS, points.max(axis=0) + _REGION_RADIUS
    x, y = np.meshgrid(*np.linspace(low, high, _GRID_SIZE).T)
    grid = np.column_stack([x.ravel(), y.ravel()])
    scores = predict_scores(grid)
    proximity = _REGION_RADIUS - KDTree(points).query(grid)[0]
    for index, colour_index in colour_indices.items():
        # Among equal scores the first algorithm wins, as in ``argmax``.
        lead = scores[:, index] - np.delete(scores, index, axis=1).max(axis=1)
        lead[scores.argmax(axis=1) == index] += 1e-9
        depth = np.minimum(lead, proximity).reshape(x.shape)
        if depth.max() > 0:
            panel.contourf(x, y, depth, [0, 2], colors=[get_colour(colour_index)], alpha=0.2)
