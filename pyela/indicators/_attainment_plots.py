"""The figures of attainment surfaces, and of the differences between two attainment functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.typing import LineStyleType
from numpy.typing import ArrayLike

from pyela._core import InputError
from pyela._validation.arrays import Floats
from pyela._validation.points import Maximise, build_minimise_mask, to_maximised_points
from pyela.analysis.output.plot_labels import format_algorithm_name
from pyela.analysis.output.plot_legends import add_legend
from pyela.analysis.output.plot_panels import create_axes, style_ticks
from pyela.analysis.output.plot_style import FONT_SIZE, GREY, Size, get_colour, with_plot_style
from pyela.indicators._attainment import (
    compute_attainment_differences,
    compute_attainment_surfaces,
    validate_percentiles,
)
from pyela.indicators._run_fronts import Fronts, group_by_algorithm, to_run_fronts
from pyela.indicators.objective_axes import format_objective_label, rescale_extreme_values

_LINE_STYLES: tuple[LineStyleType, ...] = ("-", "--", ":", "-.")
_SURFACE_NAMES = frozendict({0.0: "Best", 50.0: "Median", 100.0: "Worst"})
_BAND_ALPHA = 0.2
_PIXEL_COUNT = 800  # per axis, in the image of the differences


@with_plot_style
def plot_attainment_surfaces(
    fronts_by_name: Mapping[Any, Fronts] | Fronts,
    percentiles: ArrayLike = (50,),
    *,
    band: tuple[float, float] | None = (25, 75),
    maximise: Maximise | None = None,
    objective_names: Sequence[str] | None = None,
    ax: Axes | None = None,
    size: Size | None = None,
) -> Axes:
    """Plot each algorithm's attainment surfaces in two objectives.

    Parameters
    ----------
    fronts_by_name : mapping, sequence or DataFrame
        A mapping from each algorithm's name to its runs, like ``fronts`` in
        ``compute_attainment_surfaces``; a list of results of ``pyela.run``, which are grouped by
        algorithm; or the rows of ``study.fronts`` for one instance.
    percentiles : float or sequence of float, default=(50,)
        The surfaces to draw as lines, at most four. The first is solid.
    band : (float, float) or None, default=(25, 75)
        The percentiles between whose surfaces the area is shaded.
    maximise : bool or sequence of bool, optional
        Whether to maximise both objectives, or each one. Required unless the runs are results.
    objective_names : sequence of str, optional
        The two axis labels; by default the results' or the table's names, or ``f1`` and ``f2``.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on; by default those of a new pyplot figure.
    size : (float, float), optional
        The width and height of a new figure in inches; by default it fits one column.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=32, k=2, rng=1)
    >>> runs = [pyela.run(problem, "gsemo", budget=200, rng=seed) for seed in range(5)]
    >>> pyela.indicators.plot_attainment_surfaces(runs).get_xlabel()
    'f1 (maximise)'
    """
    line_percentiles = validate_percentiles(percentiles, "percentiles")
    band_percentiles = [] if band is None else sorted(validate_percentiles(band, "band"))
    if not 1 <= len(line_percentiles) <= len(_LINE_STYLES):
        raise InputError(f"percentiles must have 1 to 4 values, got {len(line_percentiles)}")
    if band is not None and len(band_percentiles) != 2:
        raise InputError(f"band must be two percentiles or None, got {band!r}")
    runs = _prepare_runs(group_by_algorithm(fronts_by_name), maximise, objective_names)
    surfaces = [
        compute_attainment_surfaces(fronts, line_percentiles + band_percentiles, maximise=True)
        for fronts in runs.fronts
    ]
    panel = _Panel(runs, [surface for group in surfaces for surface in group], ax, size)
    for index, group in enumerate(surfaces):
        for surface, style in zip(group[: len(line_percentiles)], _LINE_STYLES, strict=False):
            panel.draw_surface(surface, color=get_colour(index), linestyle=style)
        if band is not None:
            outline = np.r_[panel.trace_surface(group[-2]), panel.trace_surface(group[-1])[::-1]]
            panel.axes.fill(*outline.T, color=get_colour(index), alpha=_BAND_ALPHA, linewidth=0)
    legend: list[tuple[Any, str]] = [
        (Line2D([], [], color=get_colour(index)), name) for index, name in enumerate(runs.names)
    ]
    for percentile, style in zip(line_percentiles, _LINE_STYLES, strict=False):
        label = _SURFACE_NAMES.get(percentile, f"{percentile:.3g} %")
        legend.append((Line2D([], [], color=GREY, linestyle=style), label))
    if band is not None:
        label = "{:.3g}–{:.3g} % of runs".format(*band_percentiles)
        legend.append((Patch(color=GREY, alpha=_BAND_ALPHA, linewidth=0), label))
    add_legend(panel.axes, *zip(*legend, strict=True))
    return panel.axes


@with_plot_style
def plot_attainment_differences(
    fronts_by_name: Mapping[Any, Fronts] | Fronts,
    algorithms: Sequence[object] | None = None,
    *,
    maximise: Maximise | None = None,
    objective_names: Sequence[str] | None = None,
    ax: Axes | None = None,
    size: Size | None = None,
) -> Axes:
    """Plot where, in two objectives, each of two algorithms attains points more often.

    The colour is the difference between the fractions of their runs that attain a point. Lines are
    each algorithm's median surface, and the best and the worst surface of all the runs.

    Parameters
    ----------
    fronts_by_name : mapping, sequence or DataFrame
        The algorithms' runs, as in ``plot_attainment_surfaces``.
    algorithms : (str, str), optional
        The names of the two algorithms to compare. Required if there are more than two.
    maximise : bool or sequence of bool, optional
        Whether to maximise both objectives, or each one. Required unless the runs are results.
    objective_names : sequence of str, optional
        The two axis labels; by default the results' or the table's names, or ``f1`` and ``f2``.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on; by default those of a new pyplot figure.
    size : (float, float), optional
        The width and height of a new figure in inches; by default it fits one column.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from pyela import indicators
    >>> fronts = {"old": [[[3, 1]], [[3, 2]]], "new": [[[1, 4]], [[2, 3]]]}
    >>> indicators.plot_attainment_differences(fronts, maximise=False).get_ylabel()
    'f2 (minimise)'
    """
    groups = _select_pair(group_by_algorithm(fronts_by_name), algorithms)
    runs = _prepare_runs(groups, maximise, objective_names)
    first, second = runs.fronts
    extremes = compute_attainment_surfaces(first + second, [0, 100], maximise=True)
    medians = [compute_attainment_surfaces(fronts, maximise=True)[0] for fronts in runs.fronts]
    panel = _Panel(runs, extremes + medians, ax, size)
    colours = [get_colour(0), get_colour(1)]
    (left, bottom), (right, top) = panel.worst * runs.signs, panel.best * runs.signs
    image = panel.axes.imshow(
        _rasterise_differences(first, second, panel.worst, panel.best),
        LinearSegmentedColormap.from_list("differences", [colours[1], "white", colours[0]], 255),
        aspect="auto",
        interpolation="none",
        vmin=-1,
        vmax=1,
        origin="lower",
        extent=(left, right, bottom, top),
    )
    panel.axes.grid(False)
    legend: list[tuple[Any, str]] = []
    for name, median, style in zip(runs.names, medians, ("-", "--"), strict=True):
        line = panel.draw_surface(median, color="black", linestyle=style, linewidth=0.7)
        legend.append((line, f"{name} median"))
    for surface in extremes:
        line = panel.draw_surface(surface, color=GREY, linewidth=0.4)
    legend.append((line, "Best and worst"))
    for name, colour in zip(runs.names, colours, strict=True):
        legend.append((Patch(color=colour), f"{name} better"))
    add_legend(panel.axes, *zip(*legend, strict=True))
    colour_bar = panel.axes.figure.colorbar(image, ax=panel.axes, aspect=30, pad=0.03)
    colour_bar.set_ticks([-1, -0.5, 0, 0.5, 1], labels=["100", "50", "0", "50", "100"])
    colour_bar.set_label("Difference (% of runs)", fontsize=FONT_SIZE)
    style_ticks(colour_bar.ax)
    return panel.axes


@dataclass(frozen=True)
class _Runs:
    """Each algorithm's display name and maximised fronts, and each axis's sign and label."""

    names: list[str]
    fronts: list[list[Floats]]
    signs: Floats
    axis_labels: list[str]


class _Panel:
    """Axes whose limits, ``worst`` and ``best`` as maximised points, enclose ``surfaces``."""

    def __init__(
        self, runs: _Runs, surfaces: list[Floats], ax: Axes | None, size: Size | None
    ) -> None:
        points = np.concatenate(surfaces)
        if len(points) == 0:
            raise InputError("there is no surface to plot, because too many fronts are empty")
        low, high = points.min(axis=0), points.max(axis=0)
        magnitudes = np.abs(points).max(axis=0)
        extents = np.where(high > low, high - low, np.where(magnitudes > 0, magnitudes, 1))
        # The lower bound keeps the limits distinct if the values differ by a few ulps.
        margins = np.maximum(0.05 * extents, 1e-12 * magnitudes)
        self.worst, self.best = low - margins, high + margins
        self._signs = runs.signs
        self.axes = create_axes(ax, size, height=3, error_type=InputError)
        x_limits, y_limits = np.sort([self.worst * runs.signs, self.best * runs.signs], axis=0).T
        self.axes.set(xlim=x_limits, ylim=y_limits)
        self.axes.set(xlabel=runs.axis_labels[0], ylabel=runs.axis_labels[1])

    def trace_surface(self, surface: Floats) -> Floats:
        """Return the vertices of a surface's staircase between the axes' edges, in users' signs."""
        xs = np.append(np.repeat(surface[:, 0], 2), self.worst[0])
        ys = np.append(self.worst[1], np.repeat(surface[:, 1], 2))
        vertices: Floats = np.column_stack([xs, ys]) * self._signs
        return vertices

    def draw_surface(self, surface: Floats, **style: Any) -> Line2D:
        return self.axes.plot(*self.trace_surface(surface).T, **style)[0]


def _select_pair(groups: dict[Any, Any], algorithms: Sequence[object] | None) -> dict[Any, Any]:
    names = list(groups)
    selected = names if algorithms is None else np.atleast_1d(np.array(algorithms, object)).tolist()
    if len(selected) != 2 or selected[0] == selected[1] or any(x not in names for x in selected):
        raise InputError(f"algorithms must name two of {names}, got {algorithms!r}")
    return {name: groups[name] for name in selected}


def _prepare_runs(
    groups: dict[Any, Any], maximise: Maximise | None, objective_names: Sequence[str] | None
) -> _Runs:
    labels, matrices_by_name = None, {}
    for name, fronts in groups.items():
        matrices_by_name[name], labels = to_run_fronts(fronts, str(name), labels)
    directions = _get_directions(groups) if maximise is None else maximise
    minimise_mask = build_minimise_mask(directions, 2)
    signs = np.where([minimise_mask & 1, minimise_mask & 2], -1.0, 1.0)
    matrices = [
        to_maximised_points(matrix, directions, f"{name}[{index}]")
        for name, group in matrices_by_name.items()
        for index, matrix in enumerate(group)
    ]
    names = (labels or ["f1", "f2"]) if objective_names is None else objective_names
    if np.shape(names) != (2,):
        raise InputError(f"objective_names must be two names, got {objective_names!r}")
    columns, units = zip(*map(rescale_extreme_values, np.concatenate(matrices).T), strict=True)
    rescaled = iter(np.split(np.column_stack(columns), np.cumsum([len(x) for x in matrices])))
    return _Runs(
        [format_algorithm_name(name) for name in groups],
        [[next(rescaled) for _ in group] for group in matrices_by_name.values()],
        signs,
        [
            format_objective_label(name, sign > 0) + unit
            for name, sign, unit in zip(names, signs, units, strict=True)
        ],
    )


def _get_directions(groups: dict[Any, Any]) -> tuple[bool, ...]:
    """Return the ``maximise`` that all the results among the runs share."""
    directions = {
        tuple(run.maximise)
        for fronts in groups.values()
        for run in fronts
        if hasattr(run, "objective_names") and run.maximise
    }
    if len(directions) != 1:
        raise InputError("maximise is required, unless the runs are results that agree on it")
    return directions.pop()


def _rasterise_differences(
    first: list[Floats], second: list[Floats], worst: Floats, best: Floats
) -> Floats:
    """Return the difference at the centre of each pixel, indexed by y and then x from ``worst``."""

    # Rounding to pixel edges bounds the number of rectangles, whatever the size of the fronts.
    def round_to_pixels(fronts: list[Floats]) -> list[Floats]:
        return [
            np.rint((x.clip(worst, best) - worst) / (best - worst) * _PIXEL_COUNT) for x in fronts
        ]

    rectangles = compute_attainment_differences(
        round_to_pixels(first), round_to_pixels(second), maximise=True
    )
    left, bottom, right, top = rectangles[:, :4].clip(min=0).astype(int).T
    increments = np.zeros((_PIXEL_COUNT + 1, _PIXEL_COUNT + 1))
    for y, x, sign in [(bottom, left, 1), (bottom, right, -1), (top, left, -1), (top, right, 1)]:
        np.add.at(increments, (y, x), sign * rectangles[:, 4])
    return increments.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]
