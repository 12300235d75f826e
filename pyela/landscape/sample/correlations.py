"""Spearman correlations between objectives, between nearest neighbours, and with distances."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from pyela._validation.arrays import Floats
from pyela.landscape.sample.design_matrices import Indices
from pyela.landscape.sample.distances import Float32s, compute_distances
from pyela.landscape.sample.model_fit import standardise_columns
from pyela.landscape.sample.rows import Sample

# Any two rows have a correlation of 1 or -1.
MIN_CORRELATION_ROWS = 3
# Each of up to MAX_QUERY_ROWS is compared with up to MAX_CANDIDATE_ROWS, of MAX_CANDIDATE_VALUES.
MAX_QUERY_ROWS = 1000
MAX_CANDIDATE_ROWS = 100_000
MAX_CANDIDATE_VALUES = 4_000_000
MAX_PAIRED_ROWS = 500
_MAX_BLOCK_DISTANCES = 2**23


class DistanceStatistics(NamedTuple):
    """The features that use distances. An array has an entry per objective, then one for rank."""

    neighbour_distance: float
    neighbour_correlations: Floats
    best_distance_correlations: Floats
    pair_distance_correlations: Floats


def correlate_objectives(gains: Floats) -> Floats:
    """Return the matrix of Spearman correlations between columns; NaN for a constant one."""
    if len(gains) < MIN_CORRELATION_ROWS:
        return np.full((gains.shape[1], gains.shape[1]), np.nan)
    scores = _standardise_ranks(gains)
    return np.asarray(np.clip(scores.T @ scores / len(gains), -1, 1))


def compute_distance_statistics(sample: Sample, ranks: NDArray[np.int64]) -> DistanceStatistics:
    """Compute the features that relate distances to objectives and to the Pareto ``ranks``."""
    if len(sample) < MIN_CORRELATION_ROWS:
        missing = np.full(len(sample.maximise) + 1, np.nan)
        return DistanceStatistics(np.nan, missing, missing, missing)
    # Halving keeps the differences of the largest floats finite.
    losses = np.column_stack([-sample.gains / 2, ranks])
    limit = min(MAX_CANDIDATE_ROWS, MAX_CANDIDATE_VALUES // sample.space.n)
    order = sample.shuffled_rows
    queries = order[: min(MAX_QUERY_ROWS, limit)]
    neighbours, neighbour_distances = _find_nearest_neighbours(sample, queries, order[:limit])
    best_distances = np.zeros((len(queries), losses.shape[1]))
    for distances, column in zip(best_distances.T, losses.T, strict=True):
        best_rows = order[column[order] == column.min()][:limit]
        if (is_worse := column[queries] > column.min()).any():
            blocks = _iterate_distances(sample, queries[is_worse], best_rows)
            distances[is_worse] = np.concatenate([block.min(axis=1) for _, block in blocks])
    rows = queries[:MAX_PAIRED_ROWS]
    first, second = np.triu_indices(len(rows), 1)
    codes = sample.codes[rows]
    pair_distances = compute_distances(sample.space, codes, codes)[first, second, None]
    row_losses: Floats = losses[rows]
    gaps: Floats = row_losses[first] - row_losses[second]
    return DistanceStatistics(
        float(neighbour_distances.mean(dtype=float)),
        _correlate_columns(losses[queries], losses[neighbours]),
        _correlate_columns(losses[queries], best_distances),
        _correlate_columns(np.abs(gaps), pair_distances),
    )


def _find_nearest_neighbours(
    sample: Sample, queries: Indices, candidates: Indices
) -> tuple[Indices, Float32s]:
    """Return the nearest other row to each of ``queries``, which start ``candidates``."""
    rows, distances = [], []
    for start, block in _iterate_distances(sample, queries, candidates):
        np.fill_diagonal(block[:, start:], np.inf)
        rows.append(candidates[block.argmin(axis=1)])
        distances.append(block.min(axis=1))
    return np.concatenate(rows), np.concatenate(distances)


def _iterate_distances(
    sample: Sample, queries: Indices, others: Indices
) -> Iterator[tuple[int, Float32s]]:
    """Yield blocks of consecutive rows of the distance matrix, each after its first row's index."""
    codes, step = sample.codes[others], _MAX_BLOCK_DISTANCES // len(others)
    for start in range(0, len(queries), step):
        block = sample.codes[queries[start : start + step]]
        yield start, compute_distances(sample.space, block, codes)


def _correlate_columns(first: Floats, second: NDArray[np.floating]) -> Floats:
    products = _standardise_ranks(first) * _standardise_ranks(second)
    return np.asarray(np.clip(products.mean(axis=0), -1, 1))


def _standardise_ranks(values: NDArray[np.floating]) -> Floats:
    scores = standardise_columns(np.asarray(rankdata(values, axis=0), float))
    return np.where(scores.any(axis=0), scores, np.nan)
