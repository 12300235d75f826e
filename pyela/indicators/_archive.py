"""An unbounded archive of non-dominated points."""

import threading
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import validate_choice, validate_integer
from pyela._validation.arrays import Floats, get_labels, reorder_by_labels, to_float_array
from pyela._validation.points import Maximise, build_minimise_mask, to_point_matrix

_TIES = ("keep", "replace")


class Archive:
    """The distinct non-dominated points among all that have been inserted.

    An archive can be pickled, and shared between threads. The first DataFrame or Series that is
    inserted fixes the order of the objectives; later ones are matched to it by label.

    Parameters
    ----------
    m : int
        Number of objectives.
    maximise : bool or sequence of bool
        Whether to maximise all objectives, or each one.
    ties : {"keep", "replace"}, default="keep"
        Whether a member is kept or replaced when an equal point is inserted.

    Notes
    -----
    A small archive is a sorted array (two objectives) or a list, and a large one is a tree of
    bounding boxes. An insertion takes O(size * m) time in the worst case. If a batch adds many
    members, ``extend`` filters it as a whole, with the same result.

    Examples
    --------
    >>> from pyela import indicators
    >>> archive = indicators.Archive(2, maximise=True)
    >>> archive.extend([[1, 4], [3, 2], [2, 2]])
    array([ True,  True, False])
    >>> archive.insert([2, 5])
    True
    >>> archive.points
    array([[3., 2.],
           [2., 5.]])
    >>> archive.indices
    array([1, 3])
    """

    def __init__(
        self, m: int, *, maximise: Maximise, ties: Literal["keep", "replace"] = "keep"
    ) -> None:
        self._m = validate_integer("m", m, minimum=1)
        self._replaces_ties = ties != "keep" and validate_choice("ties", ties, _TIES) == "replace"
        self._minimise_mask = build_minimise_mask(maximise, self._m)
        self._labels: list[Any] | None = None
        self._create_native_archive()

    def insert(self, point: ArrayLike) -> bool:
        """Add a point unless a member dominates it, and remove the members that it dominates.

        Parameters
        ----------
        point : array_like of shape (m,)
            An objective vector.

        Returns
        -------
        bool
            Whether the point became a member.
        """
        with self._lock:
            vector = to_float_array(reorder_by_labels(self._labels, point), "point")
            if vector.shape != (self._m,):
                raise InputError(
                    f"point must have {self._m} values, one per objective, got shape {vector.shape}"
                )
            return bool(self._insert_rows(vector[None], point)[0])

    def extend(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Insert each row in turn.

        Parameters
        ----------
        points : array_like of shape (rows, m)
            Objective vectors. If one is invalid, none is inserted.

        Returns
        -------
        ndarray of bool, shape (rows,)
            Whether each row became a member, even if a later row removed it.
        """
        with self._lock:
            rows = to_point_matrix(reorder_by_labels(self._labels, points), True, "points", self._m)
            return self._insert_rows(rows, points)

    @property
    def points(self) -> Floats:
        """A copy of the members, oldest first, of shape (len(archive), m)."""
        with self._lock:
            maximised_points, _ = self._native_archive.get_members()
            return _core.negate_minimised(maximised_points, self._minimise_mask, "points")

    @property
    def indices(self) -> NDArray[np.int64]:
        """Each member's index among all points passed to ``insert`` and ``extend``."""
        with self._lock:
            return self._native_archive.get_members()[1]

    def __len__(self) -> int:
        with self._lock:
            return len(self._native_archive)

    def __repr__(self) -> str:
        return f"<Archive of {len(self)} points in {self._m} objectives>"

    def __getstate__(self) -> tuple[Any, ...]:
        with self._lock:
            attributes = vars(self) | {"_native_archive": None, "_lock": None}
            return (
                attributes,
                *self._native_archive.get_members(),
                self._native_archive.insertion_count,
            )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        attributes, points, indices, insertion_count = state
        vars(self).update(attributes)
        self._create_native_archive()
        self._native_archive.restore_members(points, indices, insertion_count)

    def _create_native_archive(self) -> None:
        self._native_archive = _core.Archive(self._m, self._replaces_ties)
        # Its methods release the GIL, and are not thread-safe.
        self._lock = threading.Lock()

    def _insert_rows(self, rows: Floats, source: ArrayLike) -> NDArray[np.bool_]:
        """Insert ``rows``. If they are valid, the labels of ``source`` can fix the column order."""
        accepted = self._native_archive.insert_points(rows, self._minimise_mask)
        self._labels = self._labels or get_labels(source)
        return accepted
