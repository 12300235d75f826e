"""The figures that compare algorithms: distributions, mean ranks and anytime curves."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from pyela.analysis.data.performance import Performance
from pyela.analysis.output.plot_labels import (
    format_algorithm_name,
    format_indicator_name,
    measure_text,
    wrap_label,
)
from pyela.analysis.output.plot_legends import add_legend
from pyela.analysis.output.plot_panels import (
    choose_row_height,
    resolve_panel,
    resolve_row_panel,
    validate_size,
    wrap_row_labels,
)
from pyela.analysis.output.plot_style import (
    GREY,
    SMALL_FONT_SIZE,
    Size,
    get_colour,
    plot_series,
    with_plot_style,
)

# The inches between two bars of a critical-difference diagram.
_BAR_SPACING = 0.06
# An axis whose extremes differ by this factor is logarithmic.
_LOG_SCALE_RATIO = 200


@with_plot_style
def plot_distributions(
    performance: Performance, names: Sequence[str], ax: Axes | None, size: Size | None
) -> Figure:
    """Plot a box of the instances' means for each algorithm in ``names``."""
    figure, panel = resolve_row_panel(ax, size, map(format_algorithm_name, names))
    artists = panel.boxplot(
        performance.means[list(names)].to_numpy(),
        positions=range(len(names)),
        orientation="horizontal",
        widths=0.55,
        whis=(5, 95),
        showfliers=False,
        patch_artist=True,
        manage_ticks=False,
        boxprops={"facecolor": get_colour(5), "linewidth": 0},
        medianprops={"color": "black", "linewidth": 1.4},
        whiskerprops={"color": GREY},
        showcaps=False,
    )
    panel.set_xlabel(wrap_label(format_indicator_name(performance.indicator), 36), loc="right")
    handles = [artists[part][0] for part in ("medians", "boxes", "whiskers")]
    add_legend(ax or figure, handles, ["median", "quartiles", "5 % to 95 %"])
    return figure


@with_plot_style
def plot_critical_difference(
    mean_ranks: pd.Series,
    cliques: Sequence[tuple[float, float]],
    critical_difference: float,
    clique_label: str,
    ax: Axes | None,
    size: Size | None,
) -> Figure:
    """Plot ascending ``mean_ranks``, with a bar between the two mean ranks of each clique.

    The y coordinates are inches below the axis. A ``critical_difference`` of NaN is not drawn.
    """
    labels, label_height = wrap_row_labels(map(format_algorithm_name, mean_ranks.index), size)
    # Long labels are all on the left, since two columns of them leave no room for the axis.
    is_two_sided = max(map(measure_text, labels)) <= 0.24 * validate_size(size)[0]
    left_count = math.ceil(len(labels) / 2) if is_two_sided else len(labels)
    first_y, row_height = _BAR_SPACING * (len(cliques) + 2.5), label_height + 0.04
    ruler_y = first_y + row_height * left_count
    figure, panel = resolve_panel(ax, size, ruler_y + 0.55)
    has_ruler = math.isfinite(critical_difference)
    last_rank = max(len(labels), math.ceil(mean_ranks.max()))
    right = max(last_rank, 1 + critical_difference) if has_ruler else last_rank
    margin = 0.04 * (right - 1)
    panel.set(xlim=(1 - margin, right + margin), ylim=(ruler_y + 0.06, 0), yticks=[])
    panel.grid(False)
    panel.spines[:].set_visible(False)
    panel.spines["top"].set_visible(True)
    panel.xaxis.set(ticks_position="top", label_position="top")
    ticks = MaxNLocator(6 if is_two_sided else 4, steps=[1, 2, 5, 10], integer=True).tick_values(
        1, last_rank
    )
    panel.set_xticks([1, *(tick for tick in ticks if 1 + 2 * margin < tick <= last_rank)])
    panel.set_xlabel("mean rank")
    for index, (label, rank) in enumerate(zip(labels, mean_ranks, strict=True)):
        is_left = index < left_count
        y = first_y + row_height * (index if is_left else len(labels) - 1 - index)
        x = 1 - margin if is_left else right + margin
        panel.plot([rank, rank, x], [0, y, y], color=GREY, linewidth=0.7)
        panel.annotate(
            label,
            (x, y),
            (-2 if is_left else 2, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            size=SMALL_FONT_SIZE,
            annotation_clip=False,
        )
    handles: dict[str, Any] = {}
    for index, (low, high) in enumerate(cliques, 1):
        x_values, y_values = [low - margin / 4, high + margin / 4], [_BAR_SPACING * index] * 2
        (handles[clique_label],) = panel.plot(x_values, y_values, color=get_colour(0), lw=2.4)
    if has_ruler:
        radius = critical_difference / 2
        handles[f"critical difference, {critical_difference:.2f}"] = panel.errorbar(
            1 + radius, ruler_y, xerr=radius, fmt="none", color="black", capsize=2.5
        )
    add_legend(ax or figure, list(handles.values()), handles, is_below_panel=True)
    return figure


@with_plot_style
def plot_anytime_curves(
    table: pd.DataFrame,
    x_column: str,
    indicator: str,
    band_label: str,
    ax: Axes | None,
    size: Size | None,
) -> Figure:
    """Plot the table of ``AnytimeCurves`` against ``x_column``, with a line per algorithm."""
    figure, panel = resolve_panel(ax, size, choose_row_height(1, size) - 0.25)
    handles: list[Any] = []
    for index, (_, rows) in enumerate(table.groupby("algorithm", sort=False)):
        x, colour = rows[x_column], get_colour(index)
        panel.fill_between(x, rows["low"], rows["high"], color=colour, alpha=0.2, linewidth=0)
        handles.append(plot_series(panel, x, rows["value"], index))
    names = [format_algorithm_name(name) for name in table["algorithm"].unique()]
    if table["low"].notna().any():
        handles.append(Patch(color=GREY, alpha=0.3, linewidth=0))
        names.append(band_label)
    if 0 < table[x_column].min() <= table[x_column].max() / _LOG_SCALE_RATIO:
        panel.set_xscale("log")
    else:
        panel.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    panel.set_xlabel("budget, %" if x_column == "budget_percent" else x_column)
    panel.set_ylabel(wrap_label(format_indicator_name(indicator), 28))
    add_legend(ax or figure, handles, names)
    return figure
