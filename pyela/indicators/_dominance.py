"""Non-dominated filtering and sorting, and supported points."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyela import _core
from pyela._validation.arguments import resolve_thread_count
from pyela._validation.points import Maximise, to_maximised_points, validate_time_limit


def nondominated(
    points: ArrayLike, *, maximise: Maximise, n_jobs: int | None = None
) -> NDArray[np.bool_]:
    """Find the rows that no other row dominates.

    A row dominates another if it is at least as good in every objective and better in one, so
    equal rows get the same result.

    Parameters
    ----------
    points : array_like of shape (rows, m)
        Objective vectors.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each one.
    n_jobs : int, optional
        Number of threads. By default, large sets use all cores.

    Returns
    -------
    ndarray of bool, shape (rows,)
        True for each non-dominated row.

    Notes
    -----
    A few points that dominate many others filter the set, and the rest are compared in pairs or
    through a k-d partition. The worst case takes O(rows² * m) time.

    Examples
    --------
    >>> from pyela import indicators
    >>> indicators.nondominated([[5, 2], [5, 2], [5, 1], [2, 5]], maximise=True)
    array([ True,  True, False,  True])
    """
    return _core.flag_nondominated(
        to_maximised_points(points, maximise), resolve_thread_count(n_jobs)
    )


def ranks(
    points: ArrayLike, *, maximise: Maximise, max_seconds: float = 600.0, n_jobs: int | None = None
) -> NDArray[np.int64]:
    """Sort rows into non-dominated fronts.

    Parameters
    ----------
    points : array_like of shape (rows, m)
        Objective vectors.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each one.
    max_seconds : float, default=600
        Raise ``InputError`` before starting if the predicted time on one core exceeds this.
    n_jobs : int, optional
        Number of threads. By default, large sets use all cores.

    Returns
    -------
    ndarray of int, shape (rows,)
        Each row's front: 0 if it is non-dominated, 1 if only rows of front 0 dominate it, and so
        on. Equal rows have the same rank.

    Notes
    -----
    Up to two objectives, a sort and a sweep take O(rows * log(rows)) time. With more, the cells of
    a k-d partition are ranked in turn, in O(rows² * m) time in the worst case.

    Examples
    --------
    >>> from pyela import indicators
    >>> indicators.ranks([[5, 2], [5, 2], [5, 1], [2, 5], [1, 5], [1, 1]], maximise=True)
    array([0, 0, 1, 0, 1, 2])
    """
    rows = to_maximised_points(points, maximise)
    return _core.compute_ranks(rows, validate_time_limit(max_seconds), resolve_thread_count(n_jobs))


def supported(
    points: ArrayLike, *, maximise: Maximise, n_jobs: int | None = None
) -> NDArray[np.bool_]:
    """Find the non-dominated rows that are best for some weighted sum of the objectives.

    Weights are non-negative and sum to 1. Ties count, so a row on a face of the convex hull is
    supported. The tolerance for a tie is a few ulps of each objective's largest magnitude, so the
    objectives' units do not matter.

    Parameters
    ----------
    points : array_like of shape (rows, m)
        Objective vectors.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each one.
    n_jobs : int, optional
        Number of threads. By default, large sets use all cores.

    Returns
    -------
    ndarray of bool, shape (rows,)
        True for each supported row.

    Notes
    -----
    Two objectives use the convex hull, in O(rows * log(rows)) time. More objectives need a linear
    programme with m constraints for each non-dominated row.

    Examples
    --------
    >>> from pyela import indicators
    >>> indicators.supported([[0, 4], [1, 2], [2, 1.9], [3, 1], [4, 0], [0, 0]], maximise=True)
    array([ True, False, False,  True,  True, False])
    """
    return _core.flag_supported(to_maximised_points(points, maximise), resolve_thread_count(n_jobs))
