"""Distances between solutions, on every space."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pyela import _core
from pyela.landscape.sample.design_matrices import get_variable_types, invert_permutations
from pyela.spaces import Codes, Permutations, Space, Subsets

type Float32s = NDArray[np.float32]

# The values of the engine's `Metric`.
_ABSOLUTE, _ADJACENCY = 0, 2
# Rounding keeps equal sums of fractions tied.
_DISTANCE_DECIMALS = 4


def compute_distances(space: Space, queries: Codes, others: Codes) -> Float32s:
    """Return the distance from each solution of ``queries`` (rows) to each of ``others``.

    For vectors, a variable adds 1 if its values differ, or if it is ordered the fraction of its
    values that lies between them. For subsets, it is the number of members that the other lacks.
    For permutations it depends on the neighbourhood: the edges that the other tour lacks for
    "2-opt", the items' displacements over n - 1 for "insertion", and otherwise the positions that
    differ.
    """
    if isinstance(space, Subsets):
        first, second = (_build_membership_matrix(space, rows) for rows in (queries, others))
        return np.asarray(space.k - (first @ second.T).toarray(), np.float32)
    metric, scales = _ABSOLUTE, np.ones(space.n)
    if not isinstance(space, Permutations):
        sizes, is_ordered = get_variable_types(space)
        scales = np.where(is_ordered, 1 / np.maximum(sizes - 1, 1), 1)
    elif space.neighbourhood == "2-opt":
        metric, queries, others = _ADJACENCY, _pack_neighbours(queries), _pack_neighbours(others)
    elif space.neighbourhood == "insertion":
        queries, others = invert_permutations(queries), invert_permutations(others)
        scales /= space.n - 1
    distances = np.zeros((len(queries), len(others)), np.float32)
    columns = np.ascontiguousarray(others.T, np.int32)
    _core.add_distances(
        metric, columns, scales, np.ones(space.n), queries.astype(np.int32), distances
    )
    return distances.round(_DISTANCE_DECIMALS, out=distances)


def _build_membership_matrix(space: Subsets, codes: Codes) -> sparse.csr_array[np.float32]:
    row_starts = np.arange(len(codes) + 1) * space.k
    arrays = np.ones(codes.size, np.float32), codes.ravel(), row_starts
    return sparse.csr_array(arrays, shape=(len(codes), space.item_count))


def _pack_neighbours(tours: Codes) -> Codes:
    """Return each item's predecessor and successor, as two 16-bit halves."""
    pairs = np.roll(tours, 1, axis=1) << 16 | np.roll(tours, -1, axis=1)
    return np.take_along_axis(pairs, invert_permutations(tours), axis=1)
