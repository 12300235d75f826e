"""The hypervolume indicator, exact or estimated, and the contribution of each point."""

import numpy as np
from numpy.typing import ArrayLike

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import Seed, resolve_seed, resolve_thread_count, validate_integer
from pyela._validation.arrays import Floats, get_labels, reorder_by_labels, to_float_array
from pyela._validation.points import (
    Maximise,
    build_minimise_mask,
    to_maximised_point,
    to_maximised_points,
    validate_time_limit,
)


def hypervolume(
    points: ArrayLike,
    ref: ArrayLike,
    *,
    maximise: Maximise,
    max_seconds: float = 600.0,
    n_jobs: int | None = None,
) -> float:
    """Compute the volume of the region that the points dominate and that dominates ``ref``.

    Parameters
    ----------
    points : array_like of shape (rows, m)
        Objective vectors. A row that is not better than ``ref`` in every objective adds nothing.
    ref : float or array_like of shape (m,)
        The reference point. A Series is matched to a DataFrame's columns by name.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each one.
    max_seconds : float, default=600
        Raise ``InputError`` before starting if the predicted time on one core exceeds this.
    n_jobs : int, optional
        Number of threads. By default, large sets use all cores.

    Returns
    -------
    float
        The hypervolume; larger is better.

    See Also
    --------
    estimate_hypervolume : An estimate, for sets with many objectives.

    Notes
    -----
    Up to six objectives, a sweep sums the boxes of Lacour, Klamroth and Fonseca's decomposition,
    of which there are O(rows^⌊m/2⌋). With more, WFG slicing first reduces the number of objectives.
    The time grows exponentially with m.

    Examples
    --------
    >>> from pyela import indicators
    >>> indicators.hypervolume([[1, 6], [3, 4], [3, 2], [5, 1]], [0, 0], maximise=True)
    16.0
    >>> indicators.hypervolume([[2, 5], [4, 8]], [6, 1], maximise=[False, True])
    22.0
    """
    time_limit = validate_time_limit(max_seconds)
    rows, reference_point = _prepare_arguments(points, ref, maximise)
    return _core.compute_hypervolume(
        rows, reference_point, time_limit, resolve_thread_count(n_jobs)
    )


def estimate_hypervolume(
    points: ArrayLike,
    ref: ArrayLike,
    *,
    maximise: Maximise,
    samples: int = 100_000,
    rng: Seed = None,
    n_jobs: int | None = None,
) -> float:
    """Estimate the hypervolume by sampling.

    Parameters
    ----------
    points : array_like of shape (rows, m)
        Objective vectors.
    ref : float or array_like of shape (m,)
        The reference point. A Series is matched to a DataFrame's columns by name.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each one.
    samples : int, default=100_000
        Number of rays. The error falls at least as fast as 1 / sqrt(samples).
    rng : int or numpy.random.Generator, optional
        Seed. By default, each call gives a different estimate.
    n_jobs : int, optional
        Number of threads. By default, large sets use all cores.

    Returns
    -------
    float
        An unbiased estimate of ``hypervolume(points, ref, maximise=maximise)``.

    Notes
    -----
    Each point spans a box with ``ref``. Rays from ``ref`` are drawn through these boxes, so the
    relative error stays small even if their union fills little of its bounding box. Sampling takes
    O(samples * rows * m) time, counting only distinct non-dominated rows.

    Examples
    --------
    >>> from pyela import indicators
    >>> points = [[1, 6], [3, 4], [5, 1]]
    >>> round(indicators.estimate_hypervolume(points, [0, 0], maximise=True, rng=1), 1)
    16.0
    """
    sample_count = validate_integer("samples", samples, minimum=1, maximum=10**12)
    rows, reference_point = _prepare_arguments(points, ref, maximise)
    return _core.estimate_hypervolume(
        rows, reference_point, sample_count, resolve_seed(rng), resolve_thread_count(n_jobs)
    )


def compute_hypervolume_contributions(
    points: ArrayLike,
    ref: ArrayLike,
    *,
    maximise: Maximise,
    ignore_dominated: bool = True,
    max_seconds: float = 600.0,
    n_jobs: int | None = None,
) -> Floats:
    """Compute, for each row, the hypervolume that is lost if only that row is removed.

    A dominated row contributes 0. So does every copy of a repeated row, and a row that is not
    better than ``ref`` in every objective.

    Parameters
    ----------
    points : array_like of shape (rows, m)
        Objective vectors.
    ref : float or array_like of shape (m,)
        The reference point. A Series is matched to a DataFrame's columns by name.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each one.
    ignore_dominated : bool, default=True
        Whether dominated rows are removed first. If not, a row that only one other dominates
        reduces that one's contribution, because it would cover part of the lost volume.
    max_seconds : float, default=600
        Raise ``InputError`` before starting if the predicted time on one core exceeds this.
    n_jobs : int, optional
        Number of threads. By default, large sets use all cores.

    Returns
    -------
    ndarray of shape (rows,)
        The contribution of each row.

    Notes
    -----
    Two objectives, and three with ``ignore_dominated``, take a sweep in O(rows * log(rows)) time
    (Emmerich and Fonseca, 2011). Otherwise a contribution is the row's box less the hypervolume of
    its neighbours within that box, so its rounding error is relative to the box. That time grows
    exponentially with m.

    Examples
    --------
    >>> from pyela import indicators
    >>> points = [[1, 6], [3, 4], [3, 2], [5, 1]]
    >>> indicators.compute_hypervolume_contributions(points, [0, 0], maximise=True)
    array([2., 6., 0., 2.])
    >>> indicators.compute_hypervolume_contributions(
    ...     points, [0, 0], maximise=True, ignore_dominated=False
    ... )
    array([2., 4., 0., 2.])
    """
    time_limit = validate_time_limit(max_seconds)
    if not isinstance(ignore_dominated, (bool, np.bool_)):
        raise InputError(f"ignore_dominated must be True or False, got {ignore_dominated!r}")
    rows, reference_point = _prepare_arguments(points, ref, maximise)
    return _core.compute_hypervolume_contributions(
        rows, reference_point, ignore_dominated, time_limit, resolve_thread_count(n_jobs)
    )


def _prepare_arguments(
    points: ArrayLike, ref: ArrayLike, maximise: Maximise
) -> tuple[Floats, Floats]:
    """Return ``points`` and ``ref`` as validated arrays, with the minimised objectives negated."""
    reference_point = to_float_array(reorder_by_labels(get_labels(points), ref), "ref")
    rows = to_float_array(points, "points")
    # Fast path: the shapes already match.
    if rows.ndim == 2 and reference_point.shape == rows.shape[1:]:
        minimise_mask = build_minimise_mask(maximise, reference_point.size)
        rows = _core.negate_minimised(rows, minimise_mask, "points")
        return rows, _core.negate_minimised(reference_point[None], minimise_mask, "ref")
    # An empty list takes its number of objectives from the reference point.
    m = reference_point.size if reference_point.ndim == 1 and rows.shape == (0,) else 0
    rows = to_maximised_points(rows, maximise, "points", m)
    m = rows.shape[1]
    if reference_point.ndim == 0:
        reference_point = np.full(m, reference_point)
    return rows, to_maximised_point(reference_point, maximise, "ref", m)
