"""Design matrices: the terms of each space's additive models, with a row per solution."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyela._validation.arrays import Floats
from pyela.spaces import Codes, Integers, Permutations, Space, Subsets

type Indices = NDArray[np.intp]

# More indicators than this, or than 4 per row, are hashed into that many columns.
MIN_COLUMN_LIMIT = 2048
_MAX_TERMS_PER_ORDERED_VARIABLE = 16
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Design(NamedTuple):
    """A design matrix, its name, and whether a pairwise model is built from its products."""

    name: str
    matrix: Floats
    has_pairs: bool = True


def iterate_designs(space: Space, codes: Codes) -> Iterator[Design]:
    """Yield the alternative additive descriptions of the solutions ``codes`` of ``space``."""
    if isinstance(space, Subsets):
        yield Design("members", build_indicator_matrix(codes, space.item_count))
    elif isinstance(space, Permutations):
        n, successors = space.n, np.roll(codes, -1, axis=1)
        yield Design("assignment", build_indicator_matrix(codes + n * np.arange(n), n * n))
        positions = invert_permutations(codes)
        yield Design("positions", _build_ordered_matrix(positions, np.full(n, n))[0])
        # An edge is already a sum of products of two terms of "assignment".
        edges = np.minimum(codes, successors) * n + np.maximum(codes, successors)
        yield Design("edges", build_indicator_matrix(edges, n * n), has_pairs=False)
        arcs = codes * n + successors
        yield Design("arcs", build_indicator_matrix(arcs, n * n), has_pairs=False)
    else:
        yield Design("variables", build_variable_matrix(codes, *get_variable_types(space))[0])


def get_variable_types(space: Space) -> tuple[Codes, NDArray[np.bool_]]:
    """Return the size of each variable of a vector space, and whether its values are ordered."""
    if isinstance(space, Integers):
        return np.array(list(map(len, space.values))), np.array(space.is_ordered)
    return np.full(space.n, 2), np.full(space.n, False)


def invert_permutations(codes: Codes) -> Codes:
    """Return the position of each item, for each row of ``codes``."""
    positions = np.empty_like(codes)
    np.put_along_axis(positions, codes, np.arange(codes.shape[1]), axis=1)
    return positions


def build_variable_matrix(
    codes: Codes, sizes: Codes, is_ordered: NDArray[np.bool_]
) -> tuple[Floats, Indices]:
    """Return the terms of variables with ``sizes`` values, and the variable of each column.

    Each variable has a similar variance. The second result holds only if no indicator is hashed.
    """
    variables = np.flatnonzero(sizes == 2)
    # One column is equivalent to the two indicators of a binary variable.
    blocks = [(codes.take(variables, axis=1) * math.sqrt(2), variables)]
    if (variables := np.flatnonzero((sizes > 2) & is_ordered)).size:
        matrix, columns = _build_ordered_matrix(codes.take(variables, axis=1), sizes[variables])
        blocks.append((matrix, variables[columns]))
    if (variables := np.flatnonzero((sizes > 2) & ~is_ordered)).size:
        ends = np.cumsum(sizes[variables])
        indices = codes.take(variables, axis=1) + (ends - sizes[variables])
        matrix = build_indicator_matrix(indices, int(ends[-1]))
        blocks.append((matrix, variables[ends.searchsorted(range(matrix.shape[1]), "right")]))
    return _join_blocks(blocks)


def build_indicator_matrix(indices: Codes, indicator_count: int) -> Floats:
    """Return how often each index below ``indicator_count`` occurs in each row of ``indices``."""
    row_count = len(indices)
    column_count = min(indicator_count, max(MIN_COLUMN_LIMIT, 4 * row_count))
    if column_count < indicator_count:
        hashes = hash_integers(indices)
        indices = ((hashes >> 32) * np.uint64(column_count) >> 32).view(np.int64)
    cells = indices + column_count * np.arange(row_count)[:, None]
    counts = np.bincount(cells.ravel(), minlength=row_count * column_count)
    return counts.reshape(row_count, column_count).astype(float)


def hash_integers(values: NDArray[np.integer]) -> NDArray[np.uint64]:
    """Return a pseudo-random 64-bit integer for each of ``values``."""
    hashes = values.astype(np.uint64) * _HASH_MULTIPLIER
    return (hashes ^ (hashes >> 32)) * _HASH_MULTIPLIER


def _build_ordered_matrix(codes: Codes, sizes: Codes) -> tuple[Floats, Indices]:
    """Return a linear term per variable, and cosines whose weights fall with their frequency.

    With one term fewer than it has values, a variable's terms span every function of it.
    """
    term_count = min(max(MIN_COLUMN_LIMIT // len(sizes), 2), _MAX_TERMS_PER_ORDERED_VARIABLE)
    fractions = (codes + 0.5) / sizes
    blocks = [(fractions * math.sqrt(6), np.arange(len(sizes)))]
    # Chebyshev's recurrence: cos(k t) = 2 cos(t) cos((k - 1) t) - cos((k - 2) t).
    first = np.cos(np.pi * fractions)
    previous, current = np.ones_like(first), first
    for frequency in range(2, min(term_count + 1, int(sizes.max()))):
        previous, current = current, 2 * first * current - previous
        variables = np.flatnonzero(sizes > frequency)
        blocks.append((current.take(variables, axis=1) / frequency, variables))
    return _join_blocks(blocks)


def _join_blocks(blocks: list[tuple[Floats, Indices]]) -> tuple[Floats, Indices]:
    matrices, variables = zip(*blocks, strict=True)
    return np.hstack(matrices), np.concatenate(variables)
