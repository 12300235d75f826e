"""Draws a network with the rank on the vertical axis."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from pyela._core import InputError
from pyela._validation.arrays import Floats
from pyela.analysis.output.plot_legends import add_legend
from pyela.analysis.output.plot_panels import create_axes
from pyela.analysis.output.plot_style import GREY, Size, get_colour, with_plot_style
from pyela.landscape.network.structure import Integers, Structure
from pyela.problems.fronts.plots import MAX_VECTOR_POINTS

_LAYOUT_ITERATIONS = 150
_MAX_EDGE_COUNT = 30_000
# If a rank has more nodes, they would overlap on one line, so each rank is drawn as a band.
_MAX_NODES_PER_LINE = 300
_BAND_RADIUS = 0.3


@with_plot_style
def plot_network(network: Structure, ax: Axes | None, size: Size | None, max_nodes: int) -> Axes:
    """Draw the ``max_nodes`` nodes of the lowest ranks, and the edges between them."""
    ax = create_axes(ax, size, height=3, error_type=InputError)
    shown = np.sort(np.argsort(network.ranks, kind="stable")[:max_nodes])
    positions = np.full(len(network.ranks), -1)
    positions[shown] = np.arange(len(shown))
    ends = positions[network.edges[:2]]
    edge_indices = np.flatnonzero((ends >= 0).all(axis=0))
    label = f"{len(shown):,} nodes, by component"
    if len(shown) < len(positions):
        label = f"The {len(shown):,} best of {len(positions):,} nodes, by component"
    rng = np.random.default_rng(0)
    if len(edge_indices) > _MAX_EDGE_COUNT:
        label += f"\n{_MAX_EDGE_COUNT:,} of their {len(edge_indices):,} edges"
        edge_indices = rng.choice(edge_indices, _MAX_EDGE_COUNT, replace=False)
    x = compute_layout(network.components[shown], ends[:, edge_indices])

    points = np.column_stack([x, network.ranks[shown]])
    rank_span = max(1, int(network.ranks[shown].max()))
    margin = 0.0
    if np.bincount(network.ranks[shown]).max() > _MAX_NODES_PER_LINE:
        margin = _BAND_RADIUS
        points[:, 1] += rng.uniform(-margin, margin, len(shown))
    weights = network.edges[2, edge_indices] if network.is_compressed else np.ones(1, np.int64)
    _draw_edges(ax, points[ends[:, edge_indices]], weights, rank_span)
    _draw_nodes(ax, points, network, shown)
    ax.set(
        xlim=(-0.03, 1.03), ylim=(-0.07 * rank_span - margin, 1.04 * rank_span + margin), xticks=[]
    )
    ax.set(xlabel=label, ylabel="Non-dominated rank")
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.grid(False)
    return ax


def compute_layout(components: Integers, edges: Integers) -> Floats:
    """Return evenly spaced x in (0, 1), with each component in one interval, the largest first.

    Each iteration moves the nodes towards the mean of their neighbours, and spaces them evenly in
    the resulting order.
    """
    count = len(components)
    sources, targets = np.concatenate([edges, edges[::-1]], axis=1)
    degrees = np.bincount(sources, minlength=count)
    component_sizes = np.bincount(components)[components]
    x = np.arange(count, dtype=float)
    for _ in range(_LAYOUT_ITERATIONS):
        for _ in range(4):
            x = (x + np.bincount(sources, x[targets], count)) / (1 + degrees)
        x[np.lexsort([x, components, -component_sizes])] = np.arange(count)
    centres: Floats = (x + 0.5) / count
    return centres


def _draw_edges(ax: Axes, ends: Floats, weights: Integers, rank_span: int) -> None:
    """``ends`` has shape (2, edges, 2). An edge within one rank is an arc below its nodes."""
    sources, targets = ends[:, :, None]
    fractions = np.linspace(0, 1, 7)[:, None]
    curves = sources + fractions * (targets - sources)
    offsets = np.abs(targets - sources)
    depths = np.sqrt(offsets[..., 0]) * (offsets[..., 1] == 0) * 0.07 * rank_span
    curves[..., 1] -= depths * 4 * (fractions * (1 - fractions)).T
    density = math.sqrt(max(1, len(curves) / 200))
    lines = LineCollection(
        list(curves),
        colors=GREY,
        linewidths=max(0.25, 0.6 / density) * np.minimum(np.sqrt(weights), 4),
        alpha=max(0.05, 0.7 / density),
        zorder=1,
        rasterized=len(curves) > MAX_VECTOR_POINTS,
    )
    ax.add_collection(lines, autolim=False)


def _list_node_groups(network: Structure) -> list[tuple[str, str, str, NDArray[np.bool_]]]:
    """Return the label, colour, marker and mask of each kind of node. The masks are disjoint."""
    is_optimal, is_infeasible = network.ranks == 0, network.violations > 0
    is_other = ~is_optimal & ~is_infeasible
    if network.is_compressed:
        labels, lacks_path = ("Leads to a lower rank", "Other sink"), network.find_sinks()
    else:
        labels = "Connected to one", "Not connected"
        lacks_path = ~np.isin(network.components, network.components[is_optimal])
    return [
        ("Pareto optimum", get_colour(1), "D", is_optimal),
        (labels[0], get_colour(0), "o", is_other & ~lacks_path),
        (labels[1], get_colour(7), "s", is_other & lacks_path),
        ("Infeasible", GREY, "X", is_infeasible),
    ]


def _draw_nodes(ax: Axes, points: Floats, network: Structure, shown: Integers) -> None:
    area = float(np.clip(160 / math.sqrt(len(shown)), 1.2, 18))
    sizes = network.sizes[shown]
    # The area is proportional to the size, unless the largest would exceed 150 square points.
    exponent = min(1, math.log(150 / area) / math.log(max(2, int(sizes.max()))))
    handles, labels = [], []
    for label, colour, marker, mask in _list_node_groups(network):
        if not (is_member := mask[shown]).any():
            continue
        is_emphasised = marker in "Ds"
        x, y = points[is_member].T
        ax.scatter(
            x,
            y,
            np.maximum(area * sizes[is_member] ** exponent, 4 * is_emphasised),
            colour,
            marker=marker,
            linewidths=0,
            alpha=0.85,
            zorder=2 + is_emphasised,
            rasterized=len(x) > MAX_VECTOR_POINTS,
        )
        handles.append(Line2D([], [], color=colour, marker=marker, linestyle=""))
        labels.append(label)
    add_legend(ax, handles, labels)
