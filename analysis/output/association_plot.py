"""The figure of ``Association``: a dendrogram beside a heat map."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from pyela.analysis.data.arrays import Floats, Mask
from pyela.analysis.data.feature_sets import format_symbol
from pyela.analysis.output.plot_labels import format_label
from pyela.analysis.output.plot_legends import add_cluster_legend
from pyela.analysis.output.plot_panels import create_figure, style_ticks, validate_size
from pyela.analysis.output.plot_style import (
    LIGHT_GREY,
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    Size,
    get_cluster_colour,
    with_plot_style,
)

# The inches of a figure's height that the colour bar, the axis labels and the legend take.
_MARGIN = 1.1
_COLUMN_LABEL_HEIGHT = 1.0


def _has_column_labels(row_count: int, width: float, height: float | None) -> bool:
    """Return whether the columns are wide enough for labels, and the figure is tall enough."""
    min_height = row_count * LINE_HEIGHT + _MARGIN + _COLUMN_LABEL_HEIGHT
    return 0.1 * row_count <= 0.87 * width - 1.6 and (height is None or height >= min_height)


def count_fitting_rows(size: Size | None) -> int:
    """Return the number of labelled rows for a figure of this size."""
    width, height = validate_size(size)
    if height is None:
        return min(int(20 + 3.7 * width), 55)
    return max(2, int((height - _MARGIN) / LINE_HEIGHT))


@with_plot_style
def plot_association(
    tau: pd.DataFrame,
    linkage: Floats,
    clusters: pd.Series,
    parameters: Sequence[str],
    represented_counts: Mapping[str, int],
    size: Size | None,
) -> Figure:
    """Plot the features in ``represented_counts``. ``tau`` and ``clusters`` have all leaves."""
    is_shown = tau.index.isin(list(represented_counts))
    names, numbers = tau.index[is_shown], clusters.to_numpy()[is_shown]
    width, height = validate_size(size)
    has_column_labels = _has_column_labels(len(names), width, height)
    map_height = max(LINE_HEIGHT * len(names), 0.35 * width)
    # The height is not limited to a page, since ``max_features`` may ask for more rows.
    height = height or map_height + _MARGIN + _COLUMN_LABEL_HEIGHT * has_column_labels
    figure = create_figure((width, height), height)
    (unused, colour_bar), (dendrogram, heat_map) = figure.subplots(
        2, 2, width_ratios=[1, 4.5], height_ratios=[0.07, map_height]
    )
    unused.remove()
    for panel in (colour_bar, dendrogram, heat_map):
        style_ticks(panel)
    _draw_dendrogram(dendrogram, linkage, clusters, is_shown)
    image = heat_map.imshow(
        tau.loc[names, names], "RdBu_r", vmin=-1, vmax=1, interpolation="none", aspect="auto"
    )
    heat_map.set(xticks=[], facecolor=LIGHT_GREY)
    heat_map.spines[:].set_visible(False)
    heat_map.tick_params(length=0)
    labels = [format_label(format_symbol(name), 22) for name in names]
    suffixes = [f" +{count}" if (count := represented_counts[name]) else "" for name in names]
    heat_map.set_yticks(range(len(names)), [a + b for a, b in zip(labels, suffixes, strict=True)])
    if has_column_labels:
        heat_map.set_xticks(range(len(names)), labels, rotation=90)
    else:
        heat_map.set_xlabel("the same features", size=SMALL_FONT_SIZE)
    for texts in (heat_map.get_yticklabels(), heat_map.get_xticklabels()):
        for text, name, number in zip(texts, names, numbers, strict=False):
            weight = "bold" if name in parameters else "normal"
            text.set(color=get_cluster_colour(number), weight=weight)
    for boundary in np.flatnonzero(np.diff(numbers)) + 0.5:
        heat_map.axhline(boundary, color="black", linewidth=0.6)
        heat_map.axvline(boundary, color="black", linewidth=0.6)
    figure.colorbar(image, colour_bar, ticks=[-1, 0, 1], location="top", label="Kendall's τ")
    add_cluster_legend(figure, numbers.tolist())
    return figure


def _draw_dendrogram(panel: Axes, linkage: Floats, clusters: pd.Series, is_shown: Mask) -> None:
    """Draw the branches that lead to a shown leaf."""
    rows = np.cumsum(is_shown) - 1.0
    # A node is (x, y, cluster), with cluster 0 if it joins different clusters; None is not shown.
    nodes = [
        (0.0, rows[leaf], clusters.iloc[leaf]) if is_shown[leaf] else None
        for leaf in np.argsort(hierarchy.leaves_list(linkage))
    ]
    lines, colours = [], []
    for left_index, right_index, distance, _ in linkage:
        left, right = nodes[int(left_index)], nodes[int(right_index)]
        if left is None or right is None:
            nodes.append(left or right)
            continue
        (x0, y0, left_cluster), (x1, y1, right_cluster) = left, right
        cluster = left_cluster if left_cluster == right_cluster else 0
        nodes.append((distance, (y0 + y1) / 2, cluster))
        lines.append([(x0, y0), (distance, y0), (distance, y1), (x1, y1)])
        colours.append(get_cluster_colour(cluster))
    panel.add_collection(LineCollection(lines, colors=colours, linewidths=0.9))
    panel.set(xlim=(1.05 * linkage[-1, 2] or 1, 0), ylim=(rows[-1] + 0.5, -0.5), yticks=[])
    panel.set_xlabel("Ward distance", loc="left", size=SMALL_FONT_SIZE)
    panel.locator_params(axis="x", nbins=2)
    panel.spines["left"].set_visible(False)
