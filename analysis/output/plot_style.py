"""The style of all figures: the width of a column, small fonts and a colour-blind-safe palette."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

# The width and height in inches. A height of None is computed from the content.
type Size = tuple[float, float | None]

COLUMN_WIDTH = 3.4  # inches, as are all lengths here
PAGE_WIDTH = 7.2
PAGE_SIZE: Size = (PAGE_WIDTH, None)
FONT_SIZE = 8
SMALL_FONT_SIZE = 7
GREY = "#6b7280"
LIGHT_GREY = "#b6bcc6"
# The height of a line of small text.
LINE_HEIGHT = 0.115
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#000000")
_MARKERS = "osD^vPX<"
_RC_PARAMETERS: frozendict[Any, Any] = frozendict(
    {
        "font.size": FONT_SIZE,
        "axes.titlesize": FONT_SIZE,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.6,
        "axes.axisbelow": True,
        "lines.linewidth": 1.2,
        "lines.markersize": 4,
        "legend.frameon": False,
        "legend.fontsize": SMALL_FONT_SIZE,
        "text.usetex": False,
    }
)


def with_plot_style[**P, R](draw: Callable[P, R]) -> Callable[P, R]:
    """Decorate ``draw`` to run with this style, and to restore the user's rcParams afterwards."""

    @wraps(draw)
    def draw_with_style(*arguments: P.args, **options: P.kwargs) -> R:
        with mpl.rc_context(dict(_RC_PARAMETERS)):
            return draw(*arguments, **options)

    return draw_with_style


def get_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def get_marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def plot_series(panel: Axes, x: pd.Series, y: pd.Series, index: int) -> Line2D:
    """Draw a line with up to ten markers, which tell the series apart in greyscale."""
    marker_step = math.ceil(len(x) / 10)
    colour, marker = get_colour(index), get_marker(index)
    return panel.plot(x, y, color=colour, marker=marker, markersize=3, markevery=marker_step)[0]


def get_cluster_colour(number: int) -> str:
    """Return the colour of a cluster. They are numbered from 1, and 0 is for no cluster."""
    return get_colour(number - 1) if number else GREY


def assign_colour_indices(counts: ArrayLike) -> dict[int, int]:
    """Return a colour index by algorithm index, for those with the largest positive ``counts``.

    If the palette is large enough, each algorithm keeps its index, as in the other figures.
    """
    values = np.asarray(counts)
    indices = np.sort(np.argsort(-values, kind="stable")[: len(_COLOURS)]).tolist()
    return {index: colour for colour, index in enumerate(indices) if values[index] > 0}
