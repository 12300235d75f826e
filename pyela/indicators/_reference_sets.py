"""Conversion of the arguments of the indicators that compare a set with a reference set."""

import numpy as np
from numpy.typing import ArrayLike

from pyela._core import InputError
from pyela._validation.arrays import Floats, get_labels, reorder_by_labels
from pyela._validation.points import Maximise, build_minimise_mask, to_point_matrix


def align_with_reference(
    points: ArrayLike, reference: ArrayLike, maximise: Maximise, indicator_name: str
) -> tuple[Floats, Floats, int]:
    """Return both sets as matrices with the columns of ``reference``, and the minimise mask."""
    reference_rows = to_point_matrix(reference, maximise, "reference")
    row_count, m = reference_rows.shape
    if row_count == 0:
        raise InputError(f"{indicator_name} needs at least one reference point")
    minimise_mask = build_minimise_mask(maximise, m)
    reordered = reorder_by_labels(get_labels(reference), points)
    if reordered is not points and np.any(maximise) and not np.all(maximise):
        raise InputError(
            "points and reference have their columns in different orders, so maximise is ambiguous"
        )
    return to_point_matrix(reordered, maximise, "points", m), reference_rows, minimise_mask
