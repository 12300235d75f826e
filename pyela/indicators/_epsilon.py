"""The epsilon indicators: how far a set of points is from dominating a reference set."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from pyela import _core
from pyela._validation.arguments import validate_choice
from pyela._validation.arrays import get_labels, reorder_by_labels
from pyela._validation.points import Maximise, build_minimise_mask, to_point_matrix
from pyela.indicators._reference_sets import align_with_reference

type Kind = Literal["multiplicative", "additive"]
_KINDS = ("multiplicative", "additive")


def epsilon(
    points: ArrayLike, reference: ArrayLike, *, maximise: Maximise, kind: Kind = "multiplicative"
) -> float:
    """Compute the smallest ε by which points must improve to weakly dominate a reference set.

    Parameters
    ----------
    points : array_like of shape (rows, m)
        The set to score. If both sets are DataFrames, their columns are matched by name.
    reference : array_like of shape (reference_rows, m)
        The reference set, with at least one point.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each one.
    kind : {"multiplicative", "additive"}, default="multiplicative"
        Whether ε is a factor, which requires positive values, or an offset.

    Returns
    -------
    float
        The indicator; smaller is better. It is infinite if ``points`` is empty.

    See Also
    --------
    EpsilonReference : Scores many sets against one reference set.

    Notes
    -----
    The indicator is the maximum over reference points r of the minimum over points a of the largest
    gap in any objective. The gap is r / a or r − a where the objective is maximised, and a / r or
    a − r where it is minimised. The worst case takes O(rows * reference_rows * m) time.

    Examples
    --------
    >>> from pyela import indicators
    >>> points, reference = [[2, 6], [4, 3]], [[3, 6], [8, 4]]
    >>> indicators.epsilon(points, reference, maximise=True)
    2.0
    >>> indicators.epsilon(points, reference, maximise=True, kind="additive")
    4.0
    """
    is_multiplicative = _is_multiplicative(kind)
    rows, reference_rows, minimise_mask = align_with_reference(
        points, reference, maximise, "epsilon"
    )
    return _core.compute_epsilon(rows, reference_rows, minimise_mask, is_multiplicative)


class EpsilonReference:
    """A reference set that is prepared once, to score many sets.

    Calling it with ``points`` returns ``epsilon(points, reference, ...)``.

    Parameters
    ----------
    reference : array_like of shape (rows, m)
        The reference set, which is copied.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each column of ``reference``.
    kind : {"multiplicative", "additive"}, default="multiplicative"
        Whether ε is a factor, which requires positive values, or an offset.

    Examples
    --------
    >>> from pyela import indicators
    >>> score = indicators.EpsilonReference([[3, 6], [8, 4]], maximise=True, kind="additive")
    >>> score([[2, 6], [4, 3]]), score([[3, 6], [7, 4]])
    (4.0, 1.0)
    """

    def __init__(
        self, reference: ArrayLike, *, maximise: Maximise, kind: Kind = "multiplicative"
    ) -> None:
        self._is_multiplicative = _is_multiplicative(kind)
        self._labels = get_labels(reference)
        self._reference = to_point_matrix(reference, maximise, "reference").copy()
        self._minimise_mask = build_minimise_mask(maximise, self._reference.shape[1])
        self._create_native_reference()

    def __call__(self, points: ArrayLike) -> float:
        """Return the epsilon indicator of ``points``, of shape (rows, m)."""
        m = self._reference.shape[1]
        rows = to_point_matrix(reorder_by_labels(self._labels, points), True, "points", m)
        return self._native_reference.compute_epsilon(
            rows, self._minimise_mask, self._is_multiplicative
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native_reference": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._create_native_reference()

    def _create_native_reference(self) -> None:
        self._native_reference = _core.EpsilonReference(
            self._reference, self._minimise_mask, self._is_multiplicative
        )


def _is_multiplicative(kind: Kind) -> bool:
    return (kind if kind in _KINDS else validate_choice("kind", kind, _KINDS)) == "multiplicative"
