"""The label and the unit of an axis that shows an objective."""

import math

import numpy as np

from pyela._validation.arrays import Floats
from pyela.analysis.output.plot_labels import format_label

# Matplotlib's axis limits overflow or collapse near the ends of the range of float64.
_MAX_EXPONENT = 100


def format_objective_label(
    name: str, is_maximised: bool, separator: str = " ", max_length: int = 36
) -> str:
    """Return an axis label with the objective's escaped name and its direction."""
    direction = "maximise" if is_maximised else "minimise"
    return f"{format_label(name, max_length)}{separator}({direction})"


def rescale_extreme_values(values: Floats) -> tuple[Floats, str]:
    """Return ``values`` in a unit that matplotlib can plot, and that unit as a label's suffix."""
    exponent = math.floor(math.log10(np.abs(values).max(initial=0) or 1))
    if abs(exponent) <= _MAX_EXPONENT:
        return values, ""
    exponent = max(exponent, -307)
    return values / 10.0**exponent, f", in units of 1e{exponent}"
