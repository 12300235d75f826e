"""The figures of a result: its front, and its convergence."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from pyela._core import InputError
from pyela._validation.arrays import Floats
from pyela.analysis.output.plot_panels import create_axes, get_width
from pyela.analysis.output.plot_style import GREY, LIGHT_GREY, Size, get_colour
from pyela.indicators.objective_axes import format_objective_label, rescale_extreme_values
from pyela.problems.fronts.knee import find_knee_index
from pyela.problems.fronts.scaling import normalise_objectives

# Larger fronts are rasterised, to keep vector files small.
MAX_VECTOR_POINTS = 1500
_MAX_LINE_COUNT = 500
# With less width per objective, in font sizes, the labels of parallel coordinates are vertical.
_MIN_HORIZONTAL_LABEL_WIDTH = 5.6


def resolve_axes(ax: Axes | None, size: Size | None = None) -> Axes:
    """Return ``ax``, or for None the axes of a new figure that ``pyplot.show`` displays."""
    return create_axes(ax, size, error_type=InputError)


def draw_message(ax: Axes, message: str) -> None:
    """Write ``message`` at the centre of axes that have no data."""
    font_size = ax.xaxis.label.get_fontsize()
    text = ax.text(
        0.5, 0.5, message, transform=ax.transAxes, ha="center", size=font_size, wrap=True
    )
    text.set_backgroundcolor(ax.get_facecolor())


def draw_front(
    ax: Axes,
    points: Floats,
    names: Sequence[str],
    maximise: Sequence[bool],
    dominated: Floats | None = None,
) -> None:
    """Draw ``points``, which may be empty, with their knee. ``dominated`` needs two objectives."""
    knee_index = find_knee_index(points, maximise) if len(points) else None
    if len(names) <= 2:
        _draw_scatter(ax, points, names, maximise, knee_index, dominated)
    else:
        _draw_parallel_coordinates(ax, points, names, maximise, knee_index)
    if len(points):
        # A fixed position covers no point, and avoids the slow search for the best one.
        font_size = ax.xaxis.label.get_fontsize()
        ax.legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=3,
            columnspacing=1,
            handletextpad=0.4,
            frameon=False,
            borderaxespad=0,
            fontsize=font_size,
        )


def _format_solution_count(count: int) -> str:
    return f"{count:,} solution{'s' * (count != 1)}"


def _draw_scatter(
    ax: Axes,
    points: Floats,
    names: Sequence[str],
    maximise: Sequence[bool],
    knee_index: int | None,
    dominated: Floats | None,
) -> None:
    """Plot the second objective against the first, or a single one against the row index."""
    coordinates, labels = [], []
    if len(names) == 1:
        coordinates, labels = [np.arange(len(points), dtype=float)], ["row"]
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    all_points = points if dominated is None else np.concatenate([points, dominated])
    for values, name, is_maximised in zip(all_points.T, names, maximise, strict=True):
        scaled, unit = rescale_extreme_values(values)
        coordinates.append(scaled)
        labels.append(format_objective_label(name, is_maximised) + unit)
    ax.set_xlabel(labels[0], usetex=False)
    ax.set_ylabel(labels[1], usetex=False)
    if knee_index is None:
        return
    if dominated is not None:
        x, y = (values[len(points) :] for values in coordinates)
        size = 12 if len(x) < 300 else 5
        ax.scatter(x, y, size, LIGHT_GREY, linewidths=0, rasterized=True, label="dominated")
    x, y = (values[: len(points)] for values in coordinates)
    is_large = len(points) > MAX_VECTOR_POINTS
    ax.plot(
        x,
        y,
        "o",
        markersize=2 if is_large else 4.5,
        markeredgewidth=0,
        rasterized=is_large,
        # A second front on the same axes gets the next colour.
        color=get_colour(2 * (len(ax.lines) // 2)),
        label=_format_solution_count(len(points)),
    )
    ax.plot(x[knee_index], y[knee_index], "*", markersize=11, color=get_colour(1), label="knee")


def _draw_parallel_coordinates(
    ax: Axes, points: Floats, names: Sequence[str], maximise: Sequence[bool], knee_index: int | None
) -> None:
    """Draw a vertical axis per objective, from worst to best, and a line per solution."""
    m = len(names)
    font_size = float(ax.xaxis.label.get_fontsize()) - 1
    label_width = get_width(ax) / m * 72 / font_size
    is_crowded = label_width < _MIN_HORIZONTAL_LABEL_WIDTH
    rotation = 90 * is_crowded
    separator, max_length = (" ", 12) if is_crowded else ("\n", int(1.8 * label_width))
    labels = [
        format_objective_label(name, is_maximised, separator, max_length)
        for name, is_maximised in zip(names, maximise, strict=True)
    ]
    margin = 0.45 if is_crowded else 0.1
    ax.set_xticks(range(m), labels, rotation=rotation, usetex=False)
    ax.set_yticks([0, 1], ["worst", "best"])
    ax.set(xlim=(-0.4, m - 0.6), ylim=(-margin, 1 + margin))
    ax.grid(False)
    ax.vlines(range(m), 0, 1, color=GREY, linewidth=0.8)
    if knee_index is None:
        return
    values = normalise_objectives(points, maximise)
    worst_rows, best_rows = values.argmin(axis=0), values.argmax(axis=0)
    for j in range(m):
        for row, y, alignment in ((worst_rows[j], -0.02, "top"), (best_rows[j], 1.02, "bottom")):
            text = f"{points[row, j]:.{4 if is_crowded else 6}g}"
            ax.text(j, y, text, ha="center", va=alignment, rotation=rotation, size=font_size)
    rows, label = np.arange(len(points)), _format_solution_count(len(points))
    if len(points) > _MAX_LINE_COUNT:
        priorities = np.random.default_rng(0).random(len(points))
        priorities[[*worst_rows, *best_rows, knee_index]] = 1
        rows = np.argsort(-priorities)[:_MAX_LINE_COUNT]
        label = f"{len(rows):,} of {label}"
    lines = np.stack(np.broadcast_arrays(np.arange(m), values[rows]), axis=-1)
    alpha = min(0.8, 3 / math.sqrt(len(rows)))
    ax.add_collection(
        LineCollection(list(lines), color=get_colour(0), linewidth=0.8, alpha=alpha, label=label)
    )
    ax.plot(range(m), values[knee_index], "o-", color=get_colour(1), linewidth=2, label="knee")


def draw_convergence(
    ax: Axes, evaluation_counts: Sequence[int], volumes: Floats, is_exact: bool
) -> None:
    """Draw the normalised hypervolume, which is constant until the next evaluation count."""
    ax.plot(
        evaluation_counts,
        volumes,
        drawstyle="steps-post",
        marker="o" if len(volumes) <= 30 else "",
        markersize=4,
        color=get_colour(len(ax.lines)),
        clip_on=False,
    )
    ax.set_xlabel("evaluations")
    ax.set_ylabel("normalised hypervolume" + ("" if is_exact else " (estimated)"))
    ax.set_xlim(0, auto=None)
    ax.set_ylim(0, 1.03)
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.xaxis.set_major_formatter("{x:,.0f}")
