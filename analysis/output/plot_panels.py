"""Figures and their panels, sized for a column or a page."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy import matplotlib.pyplot as plt

from pyela.analysis.output.plot_labels import count_characters, format_label, wrap_label
from pyela.analysis.output.plot_style import (
    COLUMN_WIDTH,
    GREY,
    LINE_HEIGHT,
    PAGE_SIZE,
    SMALL_FONT_SIZE,
    Size,
    with_plot_style,
)

# The limit on a computed height, which leaves room for a caption on a page.
MAX_HEIGHT = 8.5
_MAX_LENGTH = 100
# More rows get wider labels, since two lines each would fill a page.
_MAX_WRAPPED_ROW_COUNT = 20


class PaperFigure(Figure):
    """A figure that is saved with TrueType fonts: publishers reject matplotlib's Type 3 default."""

    has_computed_height = False

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)


def validate_size(size: Any, error_type: type[ValueError] = ValueError) -> Size:
    """Return ``size`` as a width and a height; for None, one column with a computed height."""
    if size is None:
        return COLUMN_WIDTH, None
    lengths = list(size) if np.iterable(size) else []
    if len(lengths) != 2 or not all(
        isinstance(length, Real) and 0 < float(length) <= _MAX_LENGTH
        for length in lengths[: 1 if lengths[1] is None else 2]
    ):
        raise error_type(
            f"size must be (width, height) or (width, None), in inches above 0 and up to "
            f"{_MAX_LENGTH}, got {size!r}"
        )
    return lengths[0], lengths[1]


def create_figure(size: Size | None, default_height: float) -> Figure:
    """Return an empty figure, with ``default_height`` unless ``size`` has a height."""
    width, height = validate_size(size)
    figure = PaperFigure((width, height or min(default_height, MAX_HEIGHT)), layout="constrained")
    figure.has_computed_height = height is None
    return figure


def create_panels(
    count: int,
    row_height: float,
    size: Size | None = PAGE_SIZE,
    *,
    column_count: int = 4,
    min_panel_width: float = 1.5,
    share_x: bool = False,
    share_y: bool = False,
) -> tuple[Figure, list[Axes]]:
    """Return a figure with ``count`` axes, in as many of ``column_count`` columns as fit."""
    fitting_count = max(1, int(validate_size(size)[0] / min_panel_width))
    row_count = math.ceil(count / min(column_count, fitting_count))
    figure = create_figure(size, row_height * row_count)
    grid = figure.subplots(
        row_count, math.ceil(count / row_count), squeeze=False, sharex=share_x, sharey=share_y
    )
    panels = list(grid.flat)
    for index in range(count, len(panels)):
        panels[index].remove()
        panels[index - grid.shape[1]].tick_params(labelbottom=True)
    for panel in panels[:count]:
        style_ticks(panel)
        panel.grid(color="#e5e7eb", linewidth=0.6)
    return figure, panels[:count]


def choose_row_height(panel_count: int, size: Size | None) -> float:
    """Return the height of a row of line or scatter plots: the narrower the panels, the lower."""
    return min(3.0, max(1.55, 0.75 * validate_size(size)[0] / panel_count))


def style_ticks(panel: Axes) -> None:
    """Store the style in the axes: ticks are created on saving, outside the rc context."""
    panel.tick_params(labelsize=SMALL_FONT_SIZE, color=GREY, width=0.6, length=2.5)
    panel.tick_params(which="minor", labelsize=SMALL_FONT_SIZE, color=GREY, width=0.4, length=1.5)


def resolve_panel(
    ax: object, size: Size | None, height: float, error_type: type[ValueError] = ValueError
) -> tuple[Figure, Axes]:
    """Return the user's ``ax`` with its figure, or a new figure with a single panel."""
    if ax is None:
        figure, (panel,) = create_panels(1, height, validate_size(size, error_type))
        return figure, panel
    if not isinstance(ax, Axes):
        raise error_type(f"ax must be a matplotlib Axes or None, got {type(ax).__name__}")
    if size is not None:
        raise error_type("give either ax or size: size applies only to a new figure")
    return ax.figure.figure, ax


@with_plot_style
def create_axes(
    ax: object,
    size: Size | None,
    *,
    height: float = 2.7,
    error_type: type[ValueError] = ValueError,
) -> Axes:
    """Return ``ax``, or for None the axes of a new figure that ``pyplot.show`` displays.

    An invalid argument raises ``error_type``; callers outside this package pass ``InputError``.
    """
    figure, panel = resolve_panel(ax, size, height, error_type)
    if ax is None:
        plt.figure(figure)
    return panel


def get_width(target: Figure | Axes) -> float:
    """Return the width of a figure, or of a panel before the layout is computed."""
    return float(target.bbox.width / target.figure.dpi)


def set_row_labels(panel: Axes, names: Iterable[object], max_length: int = 36) -> None:
    """Label the y positions 0, 1, … from the top down."""
    _set_row_ticks(panel, [format_label(name, max_length) for name in names])


def _set_row_ticks(panel: Axes, labels: Sequence[str]) -> None:
    panel.set_yticks(range(len(labels)), labels)
    panel.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    panel.tick_params(axis="y", length=0)
    panel.grid(False, axis="y")


def wrap_row_labels(names: Iterable[object], size: Size | None) -> tuple[list[str], float]:
    """Return labels that fit beside a panel, and the height of the tallest."""
    names = list(names)
    width_fraction = 0.45 if len(names) <= _MAX_WRAPPED_ROW_COUNT else 0.68
    line_length = count_characters(width_fraction * validate_size(size)[0])
    labels = [wrap_label(name, line_length) for name in names]
    return labels, LINE_HEIGHT * (1 + any("\n" in label for label in labels))


def resolve_row_panel(
    ax: Axes | None, size: Size | None, names: Iterable[object], series_count: int = 1
) -> tuple[Figure, Axes]:
    """Return a panel with a labelled row per name, each high enough for ``series_count`` marks."""
    labels, label_height = wrap_row_labels(names, size)
    row_height = max(label_height + 0.03, 0.09 * series_count + 0.05, min(0.3, 1.6 / len(labels)))
    figure, panel = resolve_panel(ax, size, 0.5 + row_height * len(labels))
    _set_row_ticks(panel, labels)
    return figure, panel


def set_panel_title(panel: Axes, title: object) -> None:
    """Set a title that is wrapped to the width of a panel with tick labels."""
    line_length = count_characters(0.85 * get_width(panel))
    panel.set_title(wrap_label(title, line_length, 3), size=SMALL_FONT_SIZE)


def label_outer_panels(panels: Sequence[Axes], x_label: str, y_label: str) -> None:
    """Label the x axes at the bottom of a grid, and the y axes at its left. "" is no label."""
    lefts = [panel.get_position().x0 for panel in panels]
    for index, panel in enumerate(panels):
        if x_label and lefts[index] not in lefts[index + 1 :]:
            panel.set_xlabel(x_label)
        if y_label and lefts[index] == lefts[0]:
            panel.set_ylabel(y_label)


def compute_dodge_offset(index: int, count: int) -> float:
    """Return the y offset of series ``index``, so that ``count`` series in a row do not overlap."""
    return (index - (count - 1) / 2) * min(0.22, 0.7 / count)
