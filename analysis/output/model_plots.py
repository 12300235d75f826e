"""The figures of models of performance: accuracy, effects, importance and partial dependence."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyela.analysis.data.arguments import validate_count
from pyela.analysis.data.column_validation import NotSupported
from pyela.analysis.data.feature_sets import format_symbol
from pyela.analysis.data.performance import Performance
from pyela.analysis.output.plot_labels import (
    count_characters,
    format_algorithm_name,
    format_indicator_name,
    format_label,
    wrap_label,
)
from pyela.analysis.output.plot_legends import add_cluster_legend, add_legend
from pyela.analysis.output.plot_panels import (
    choose_row_height,
    compute_dodge_offset,
    create_panels,
    get_width,
    label_outer_panels,
    resolve_panel,
    resolve_row_panel,
    set_panel_title,
    set_row_labels,
    validate_size,
)
from pyela.analysis.output.plot_style import (
    GREY,
    LINE_HEIGHT,
    Size,
    get_cluster_colour,
    get_colour,
    get_marker,
    plot_series,
    with_plot_style,
)

_MAX_SCATTER_POINTS = 2000
_MIN_BAR_PANEL_WIDTH = 2.3  # inches


def _plot_intervals(table: pd.DataFrame, ax: Axes | None, size: Size | None) -> tuple[Figure, Axes]:
    """Plot each ``estimate`` from ``low`` to ``high``, by ``row``, in a colour per ``series``."""
    positions, row_names = pd.factorize(table["row"])
    series_codes, series_names = pd.factorize(table["series"])
    figure, panel = resolve_row_panel(ax, size, row_names, len(series_names))
    handles = []
    for index in range(len(series_names)):
        rows, colour = table[series_codes == index], get_colour(index)
        y = positions[series_codes == index] + compute_dodge_offset(index, len(series_names))
        panel.hlines(y, rows["low"], rows["high"], colour)
        handles += panel.plot(rows["estimate"], y, get_marker(index), color=colour)
    add_legend(ax or figure, handles, series_names)
    return figure, panel


@with_plot_style
def plot_effects(table: pd.DataFrame, ax: Axes | None, size: Size | None) -> Figure:
    """Plot the table of ``Effects``, without the intercept."""
    table = table[table["term"] != "Intercept"]
    if table.empty:
        raise NotSupported("the model has no term other than the intercept")
    series = table["response"].map(format_algorithm_name).map(format_indicator_name)
    figure, panel = _plot_intervals(
        table.assign(row=table["term"].map(format_symbol), series=series), ax, size
    )
    panel.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    panel.set_xlabel("effect, with 95 % interval")
    return figure


@with_plot_style
def plot_r2(table: pd.DataFrame, ax: Axes | None, size: Size | None) -> Figure:
    """Plot the table of ``Prediction``, with a row per set or, for one set, per algorithm."""
    row, series = table["set"], table["algorithm"].map(format_algorithm_name)
    if row.nunique() == 1:
        row, series = series, row
    r2, sd = table["r2"], table["r2_sd"]
    figure, panel = _plot_intervals(
        table.assign(row=row, series=series, estimate=r2, low=r2 - sd, high=r2 + sd), ax, size
    )
    panel.set_xlim(max(-1, min(panel.get_xlim()[0], 0.99)), 1)
    panel.set_xlabel("held-out R², mean ± sd", loc="right")
    return figure


@with_plot_style
def plot_predictions(
    performance: Performance, predicted: pd.DataFrame, set_title: str, size: Size | None
) -> Figure:
    """Plot each algorithm's column of ``predicted`` against its observed means."""
    count = predicted.shape[1]
    figure, panels = create_panels(count, choose_row_height(count, size) + 0.15, size)
    stride = math.ceil(len(predicted) / _MAX_SCATTER_POINTS)
    for (name, y), panel in zip(predicted.iloc[::stride].items(), panels, strict=True):
        x = performance.means[name].iloc[::stride]
        colour = get_colour(0)
        (points,) = panel.plot(x, y, "o", color=colour, markersize=2.5, alpha=0.5, mew=0)
        diagonal = panel.axline((x.mean(), x.mean()), slope=1, color=GREY, linewidth=0.7)
        set_panel_title(panel, format_algorithm_name(name))
        panel.locator_params(nbins=3)
    label_outer_panels(panels, "observed", "predicted")
    indicator = format_indicator_name(performance.indicator)
    add_legend(figure, [points, diagonal], [f"{indicator}, from {set_title}", "exact"])
    return figure


@with_plot_style
def plot_importances(
    importances: Mapping[str, pd.Series],
    top: int | None,
    clusters: pd.Series | None,
    size: Size | None,
) -> Figure:
    """Plot a bar chart of the ``top`` features for each title in ``importances``."""
    width, height = validate_size(size)
    row_count = math.ceil(len(importances) / max(1, min(3, int(width / _MIN_BAR_PANEL_WIDTH))))
    if top is None:
        fitting_count = int(((height - 0.5) / row_count - 0.4) / LINE_HEIGHT) if height else 0
        top = min(25, max(5, fitting_count or 25 // row_count))
    top = min(validate_count("top", top), max(map(len, importances.values())))
    figure, panels = create_panels(
        len(importances),
        0.3 + 0.35 / row_count + 0.13 * top,
        size,
        column_count=3,
        min_panel_width=_MIN_BAR_PANEL_WIDTH,
        share_x=True,
    )
    shown_clusters = []
    for (title, values), panel in zip(importances.items(), panels, strict=True):
        values = values.nlargest(top)
        numbers = [1 if clusters is None else int(clusters.get(name, 0)) for name in values.index]
        shown_clusters += numbers
        colours = [get_cluster_colour(number) for number in numbers]
        panel.barh(np.arange(len(values)), 100 * values, 0.7, color=colours)
        set_row_labels(panel, map(format_symbol, values.index), 22)
        line_length = count_characters(get_width(panel))
        panel.set_title(wrap_label(title, line_length), loc="right", size=7)
    label_outer_panels(panels, "importance, %", "")
    if clusters is not None:
        add_cluster_legend(figure, shown_clusters)
    return figure


@with_plot_style
def plot_partial_dependence(
    table: pd.DataFrame, indicator: str, ax: Axes | None, size: Size | None
) -> Figure:
    """Plot the table of ``PartialDependence``: a panel per feature, and a line per algorithm."""
    by_feature = table.groupby("feature", sort=False)
    if ax is not None and len(by_feature) > 1:
        raise ValueError(f"ax needs a single feature, got {len(by_feature)}; select it by features")
    height = choose_row_height(len(by_feature), size)
    if len(by_feature) == 1:
        figure, panel = resolve_panel(ax, size, height)
        panels = [panel]
    else:
        figure, panels = create_panels(len(by_feature), height, size, share_y=True)
    for (feature, rows), panel in zip(by_feature, panels, strict=True):
        lines = [
            plot_series(panel, curve["value"], curve["prediction"], index)
            for index, (_, curve) in enumerate(rows.groupby("algorithm", sort=False))
        ]
        max_length = count_characters(get_width(panel))
        panel.set_xlabel(format_label(format_symbol(str(feature)), max_length))
        panel.locator_params(axis="x", nbins=3)
    label = f"predicted {format_indicator_name(indicator)}"
    label_outer_panels(panels, "", wrap_label(label, int(12 * height) - 3, 3))
    names = map(format_algorithm_name, table["algorithm"].unique())
    add_legend(ax or figure, lines, names)
    return figure
