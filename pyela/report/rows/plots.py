"""The figures of a report on evaluated rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyela._validation.arrays import Floats
from pyela.analysis.output.plot_labels import format_label
from pyela.analysis.output.plot_legends import add_legend
from pyela.analysis.output.plot_panels import choose_row_height, create_panels
from pyela.analysis.output.plot_style import LIGHT_GREY, Size, get_colour, with_plot_style
from pyela.indicators.objective_axes import format_objective_label, rescale_extreme_values
from pyela.problems import Solutions
from pyela.problems.fronts import plots
from pyela.problems.fronts.tables import format_cell
from pyela.spaces import Codes

_MAX_TICK_COUNT = 14
# The values of a variable that has more are grouped for their medians.
_MAX_MEDIAN_COUNT = 20
# The most characters of all tick labels of a panel that fit side by side.
_MAX_TICK_CHARACTERS = 30
# A positive objective whose extremes differ by this factor gets a logarithmic axis.
_LOG_SCALE_RATIO = 100


class Effect(NamedTuple):
    """An objective's values, and the codes of a factor in the same rows."""

    objective_name: str
    is_maximised: bool
    objective_values: Floats
    factor_name: str
    factor_values: Sequence[object]
    codes: Codes


@with_plot_style
def plot_front(front: Solutions, dominated: Floats | None, *, size: Size | None = None) -> Figure:
    """Plot ``front``; with two objectives, also among the ``dominated`` points."""
    if dominated is None or not len(dominated) or len(front.maximise) != 2:
        figure, (panel,) = create_panels(1, choose_row_height(1, size) + 0.4, size)
        front.plot_front(panel)
        return figure
    figure, (left, right) = create_panels(2, choose_row_height(1, size), size, min_panel_width=3)
    plots.draw_front(left, front.objectives, front.objective_names, front.maximise, dominated)
    points = np.concatenate([front.objectives, dominated])
    left.set(xscale=_choose_scale(points[:, 0]), yscale=_choose_scale(points[:, 1]))
    front.plot_front(right)
    return figure


def _choose_scale(values: Floats) -> str:
    return "log" if 0 < values.min() < values.max() / _LOG_SCALE_RATIO else "linear"


@with_plot_style
def plot_convergence(
    counts: Sequence[int], volumes: Floats, is_exact: bool, *, size: Size | None = None
) -> Figure:
    """Plot the normalised hypervolumes after ``counts`` evaluations."""
    figure, (panel,) = create_panels(1, 2.6, size)
    plots.draw_convergence(panel, counts, volumes, is_exact)
    return figure


@with_plot_style
def plot_effects(effects: Sequence[Effect], *, size: Size | None = None) -> Figure:
    """Plot each objective against a factor, in a panel per effect."""
    column_count = 2 if len(effects) == 4 else 3
    figure, panels = create_panels(
        len(effects), 2.2, size, column_count=column_count, min_panel_width=2.2
    )
    for panel, effect in zip(panels, effects, strict=True):
        _draw_effect(panel, effect)
    add_legend(figure, [*panels[0].collections, *panels[0].lines], ["row", "median"])
    return figure


def _draw_effect(panel: Axes, effect: Effect) -> None:
    """Draw the factor's values at equal distances, in the order of their codes."""
    codes, positions = np.unique(effect.codes, return_inverse=True)
    values, unit = rescale_extreme_values(effect.objective_values)
    jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(values))
    size = 9 if len(values) < 300 else 3
    panel.scatter(positions + jitter, values, size, LIGHT_GREY, lw=0, rasterized=True)
    groups = positions * _MAX_MEDIAN_COUNT // max(len(codes), _MAX_MEDIAN_COUNT)
    medians = pd.DataFrame({"x": positions, "y": values}).groupby(groups).median()
    panel.plot(medians["x"], medians["y"], "D", color=get_colour(0), markersize=3.5)
    ticks = np.arange(0, len(codes), -(-len(codes) // _MAX_TICK_COUNT))
    texts = [format_cell(effect.factor_values[code]) for code in codes[ticks].tolist()]
    labels = [format_label(text, 12) for text in texts]
    is_rotated = len(labels) * max(map(len, labels)) > _MAX_TICK_CHARACTERS
    panel.set_xticks(
        ticks, labels, rotation=45 * is_rotated, ha="right" if is_rotated else "center"
    )
    label = format_objective_label(effect.objective_name, effect.is_maximised, "\n", 24)
    panel.set(xlabel=format_label(effect.factor_name, 28), ylabel=label + unit)
    panel.set_yscale(_choose_scale(values))
    panel.grid(False, axis="x")
