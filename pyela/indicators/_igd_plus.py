"""The IGD+ indicator: the mean distance from a reference set to the region that a set dominates."""

from numpy.typing import ArrayLike

from pyela import _core
from pyela._validation.arguments import resolve_thread_count
from pyela._validation.points import Maximise
from pyela.indicators._reference_sets import align_with_reference


def compute_igd_plus(
    points: ArrayLike, reference: ArrayLike, *, maximise: Maximise, n_jobs: int | None = None
) -> float:
    """Compute the mean distance from the reference points to the region that the points dominate.

    Parameters
    ----------
    points : array_like of shape (rows, m)
        The set to score. If both sets are DataFrames, their columns are matched by name.
    reference : array_like of shape (reference_rows, m)
        The reference set, with at least one point. Every row counts, including a repeated one.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each one.
    n_jobs : int, optional
        Number of threads. By default, large sets use all cores.

    Returns
    -------
    float
        The indicator; smaller is better. It is 0 if ``points`` weakly dominates every reference
        point, and infinite if ``points`` is empty.

    Notes
    -----
    IGD+ (Ishibuchi, Masuda, Tanigaki and Nojima, 2015) is the mean over reference points r of the
    minimum over points a of the Euclidean distance between them, counting only the objectives in
    which a is worse than r. Objectives are not normalised. Large sets are searched through a tree
    of bounding boxes; the worst case takes O(rows * reference_rows * m) time.

    Examples
    --------
    >>> from pyela import indicators
    >>> indicators.compute_igd_plus([[2, 6], [5, 0]], [[3, 6], [8, 4]], maximise=True)
    3.0
    """
    rows, reference_rows, minimise_mask = align_with_reference(points, reference, maximise, "IGD+")
    return _core.compute_igd_plus(rows, reference_rows, minimise_mask, resolve_thread_count(n_jobs))
