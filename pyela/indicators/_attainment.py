"""The empirical attainment function of several runs in two objectives."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import validate_float
from pyela._validation.arrays import Floats
from pyela._validation.points import Maximise, build_minimise_mask
from pyela.indicators._run_fronts import Fronts, to_run_fronts


def compute_attainment_surfaces(
    fronts: Fronts, percentiles: ArrayLike = (50,), *, maximise: Maximise
) -> list[Floats]:
    """Compute the best points that given percentages of the runs attain, in two objectives.

    A run attains a point if a row of its front weakly dominates that point.

    Parameters
    ----------
    fronts : sequence or DataFrame
        For each run, an array of shape (points, 2) or a result of ``pyela.run``. Or a table with a
        ``run`` column and two objectives, such as the rows of ``study.fronts`` for one instance and
        algorithm. A front may be empty, and may have dominated and repeated rows.
    percentiles : float or sequence of float, default=(50,)
        From 0 to 100. The surface of p is attained by at least p % of the runs and at least one, so
        0 is the best surface, 50 the median and 100 the worst.
    maximise : bool or sequence of bool
        Whether to maximise both objectives, or each one.

    Returns
    -------
    list of ndarray of shape (points, 2)
        For each percentile, the non-dominated points among those attained, from best to worst in
        the first objective.

    See Also
    --------
    plot_attainment_surfaces : Draws the surfaces of several algorithms.

    Notes
    -----
    One sweep computes all the surfaces, in O(N * log(N)) time for N points, and time linear in the
    output. The output is limited to 50 million points.

    Examples
    --------
    >>> from pyela import indicators
    >>> fronts = [[[1, 5], [4, 2]], [[2, 4], [3, 3]], [[5, 1]]]
    >>> median, worst = indicators.compute_attainment_surfaces(fronts, [50, 100], maximise=True)
    >>> median.tolist()
    [[4.0, 1.0], [3.0, 2.0], [1.0, 4.0]]
    >>> worst.tolist()
    [[3.0, 1.0]]
    """
    matrices = to_run_fronts(fronts, "fronts").matrices
    # The tolerance keeps 100 * k / n, which may be rounded up, at k runs.
    levels = [
        max(1, math.ceil(percentile * len(matrices) / 100 * (1 - 1e-12)))
        for percentile in validate_percentiles(percentiles, "percentiles")
    ]
    distinct_levels = sorted(set(levels))
    surfaces = _core.compute_attainment_surfaces(
        matrices, distinct_levels, build_minimise_mask(maximise, 2)
    )
    if levels == distinct_levels:
        return surfaces
    surface_by_level = dict(zip(distinct_levels, surfaces, strict=True))
    return [surface_by_level[level].copy() for level in levels]


def compute_attainment_differences(first: Fronts, second: Fronts, *, maximise: Maximise) -> Floats:
    """Compute where, and by how much, one algorithm attains points more often than another.

    Parameters
    ----------
    first, second : sequence or DataFrame
        The runs of each algorithm, like ``fronts`` in ``compute_attainment_surfaces``. Their
        numbers of runs may differ.
    maximise : bool or sequence of bool
        Whether to maximise both objectives, or each one.

    Returns
    -------
    ndarray of shape (rectangles, 5)
        A row ``x_low, y_low, x_high, y_high, difference`` per rectangle, where x and y are the two
        objectives. The difference is the fraction of the runs of ``first`` that attain the
        rectangle's points, less that of ``second``; outside the rectangles it is 0. Rectangles are
        disjoint: each includes only its better edge in each objective, and its worse edge may be
        infinite.

    See Also
    --------
    plot_attainment_differences : Draws the differences.

    Notes
    -----
    A sweep takes O(N * (log(N) + runs)) time in the worst case for N points. The output is limited
    to 25 million rectangles.

    Examples
    --------
    >>> from pyela import indicators
    >>> first, second = [[[3, 1]], [[3, 2]]], [[[1, 2]]]
    >>> indicators.compute_attainment_differences(first, second, maximise=True).tolist()
    [[1.0, -inf, 3.0, 1.0, 1.0], [1.0, 1.0, 3.0, 2.0, 0.5], [-inf, 1.0, 1.0, 2.0, -0.5]]
    """
    first_matrices, labels = to_run_fronts(first, "first")
    return _core.compute_attainment_differences(
        first_matrices,
        to_run_fronts(second, "second", labels).matrices,
        build_minimise_mask(maximise, 2),
    )


def validate_percentiles(percentiles: ArrayLike, name: str) -> list[float]:
    """Return a number, or a sequence of numbers, from 0 to 100 as a list."""
    is_sequence = isinstance(percentiles, (list, tuple))
    items: Any = percentiles if is_sequence else np.atleast_1d(percentiles).tolist()
    values = [validate_float(f"each of {name}", item) for item in items]
    if not all(0 <= value <= 100 for value in values):
        raise InputError(f"{name} must be numbers from 0 to 100, got {percentiles!r}")
    return values
