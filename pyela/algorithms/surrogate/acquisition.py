"""The choice of a batch by its expected gain in hypervolume, for any number of objectives.

A point's *utilities* are its scaled gaps to the reference point. Along a direction in the positive
orthant, its *radius* is the length of the ray inside its box. The hypervolume is proportional to
the mean, over uniform directions, of the m-th power of the largest radius (Zhang and Golovin's
random hypervolume scalarisations). Pairing each direction with one posterior sample estimates the
expected hypervolume of a batch.
"""

import numpy as np
from numpy.random import Generator

from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate.encoding import Float32s, Indices

_CHUNK_ROWS = 128


def draw_directions(count: int, m: int, fraction: float, rng: Generator) -> Floats:
    """Return uniform positive unit vectors: the ``fraction`` of all that is nearest to one."""
    directions = np.abs(rng.standard_normal((round(count / fraction), m))) + 1e-6
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions[np.sort(np.argsort(-directions @ directions[0])[:count])]


def compute_radii(utilities: Floats, directions: Floats) -> Float32s:
    """Return the radius of each point (row) along each direction (column).

    ``utilities`` has the shape (m, points, 1), or (m, points, directions) for samples.
    """
    factors = (1 / directions.T).astype(np.float32, order="C")
    radii: Float32s = utilities[0].astype(np.float32) * factors[0]
    for values, factor in zip(utilities[1:], factors[1:], strict=True):
        np.minimum(radii, values.astype(np.float32) * factor, out=radii)
    return radii


def compute_front_radii(front: Floats, directions: Floats) -> Float32s:
    """Return the largest radius of the rows of ``front``, and at least 0, along each direction."""
    best = np.zeros(len(directions), np.float32)
    for start in range(0, len(front), _CHUNK_ROWS):
        chunk = front[start : start + _CHUNK_ROWS].T[:, :, None]
        np.maximum(best, compute_radii(chunk, directions).max(axis=0), out=best)
    return best


def compute_volumes(radii: Float32s, m: int) -> Floats:
    """Return the m-th powers of ``radii``, scaled to stay finite for any ``m``."""
    volumes: Floats = np.power(radii.clip(0) / max(float(radii.max()), 1e-30), m, dtype=np.float64)
    return volumes


def compute_margins(utilities: Floats, front: Floats) -> Float32s:
    """Return how much each row must lose in every objective before ``front`` dominates it.

    The margin is negative for a dominated row, and at most the row's smallest utility.
    """
    columns = np.ascontiguousarray(utilities.T, np.float32)
    margins: Float32s = columns.min(axis=0)
    for start in range(0, len(front), _CHUNK_ROWS):
        chunk = front[start : start + _CHUNK_ROWS].T[:, :, None].astype(np.float32)
        differences = columns[0] - chunk[0]
        for values, front_values in zip(columns[1:], chunk[1:], strict=True):
            np.maximum(differences, values - front_values, out=differences)
        np.minimum(margins, differences.min(axis=0), out=margins)
    return margins


def select_greedily(volumes: Floats, base_volumes: Floats, count: int) -> Indices:
    """Return ``count`` rows, each of which most raises the sum of the columns' maxima.

    The maxima start at ``base_volumes``. Ties go to the earlier row.
    """
    excesses = np.maximum(volumes - base_volumes, 0).T.copy()
    gains = excesses.sum(axis=0)
    tolerance = 1e-9 * gains.max(initial=0)
    selected = np.empty(min(count, len(volumes)), np.intp)
    for i in range(len(selected)):
        row = selected[i] = np.argmax(gains >= gains.max() - tolerance)
        columns = np.flatnonzero(excesses[:, row])
        block = excesses[columns]
        losses = np.minimum(block, block[:, row, None])
        excesses[columns] = block - losses
        gains -= losses.sum(axis=0)
        gains[row] = -np.inf
    return selected
