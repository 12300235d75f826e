"""Each space's distances between solutions, and the features of its additive models.

A *view* describes a solution by one integer per attribute, and a *metric* sums one term per
attribute of a view. Any weighted sum of the distances to fixed solutions is therefore additive: up
to a constant, it is the sum of one table's entries at a solution's *features*, which the engine
can search. The features' indices are those of cpp/include/ela/algorithms/surrogate/walkers.hpp.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import override

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pyela import _core
from pyela._validation.arrays import Floats
from pyela.spaces import Integers, Permutations, Space, Subsets

type CodeRows = NDArray[np.int32]
type Float32s = NDArray[np.float32]
type Indices = NDArray[np.intp]

# These bound the size of a table. Larger spaces share features among values or items.
_MAX_LEVEL_PAIRS = 2**18
_MAX_PERMUTATION_FEATURES = 2**17
_MAX_SUBSET_FEATURES = 2**11


class Term(IntEnum):
    """A metric's term for one attribute, as in the engine's ``Metric``."""

    ABSOLUTE = 0
    SQUARED = 1
    ADJACENCY = 2


@dataclass(frozen=True)
class Metric:
    """A distance on a view, whose mean between random solutions is 1 with the weights ``norms``."""

    view: int
    term: Term
    scales: Float32s
    norms: Floats


@dataclass(frozen=True)
class Distance:
    """A blend of an encoding's metrics: each one's share, and each attribute's relevance."""

    shares: Floats
    relevances: Floats


class Encoding(ABC):
    """The metrics and features of a space.

    Attributes
    ----------
    metrics : list of Metric
        The alternatives that a ``Distance`` blends.
    initial_logits : ndarray
        The logarithms of the metrics' shares before there are data, up to a constant.
    attribute_count, feature_count : int
        The width of each view, and the length of a table.
    is_exact : ndarray of bool
        For each attribute, whether the features tell all its values apart.
    """

    metrics: list[Metric]
    initial_logits: Floats
    attribute_count: int
    feature_count: int
    is_exact: NDArray[np.bool_]

    @abstractmethod
    def compute_view(self, codes: CodeRows, view: int) -> CodeRows:
        """Return the attributes of each row of ``codes``."""

    @abstractmethod
    def list_features(self, codes: CodeRows) -> NDArray[np.integer]:
        """Return the indices of the features of each row of ``codes``."""

    @abstractmethod
    def build_tables(self, histograms: Float32s, distance: Distance) -> Float32s:
        """Return the tables of the functions x -> sum(c[i] * distance(x, solution i)).

        ``histograms`` has the sum of c over the solutions with each feature. It and the result
        have a row per feature and a column per function.
        """

    @abstractmethod
    def build_walker(self, is_used: NDArray[np.bool_]) -> _core.Walker:
        """Return the engine's moves for tables that blend the metrics at which ``is_used``."""

    def cross_solutions(
        self, targets: CodeRows, donors: CodeRows, mask: NDArray[np.bool_]
    ) -> CodeRows:
        """Return ``targets`` with the codes of ``donors`` where ``mask``, if that is valid."""
        return targets


class _LevelMetrics:
    """The metrics of variables with ``sizes`` values, and the same distances between levels.

    With ``repeat_count`` above 1, there is one size, which that many variables have.
    """

    def __init__(
        self, sizes: Indices, is_ordered: NDArray[np.bool_], level_count: int, repeat_count: int = 1
    ) -> None:
        steps = np.maximum(sizes - 1, 1)
        # Each metric's scales, and its mean term between random values.
        unordered = np.ones(len(sizes)), steps / np.maximum(sizes, 2)
        absolute = 1 / steps, (sizes + 1) / (3 * sizes)
        squared = 1 / steps, (sizes + 1) / (6 * steps)
        definitions = [(Term.ABSOLUTE, np.array(unordered))]
        if (is_ordered & (sizes > 2)).any():
            definitions.append((Term.ABSOLUTE, np.where(is_ordered, absolute, unordered)))
            definitions.append((Term.SQUARED, np.where(is_ordered, squared, unordered)))
        levels = np.arange(level_count)
        bin_widths = np.maximum(1, sizes / level_count)
        gaps = np.abs(levels[:, None] - levels) * bin_widths[:, None, None]
        self.metrics: list[Metric] = []
        level_distances = []
        for term, (scales, means) in definitions:
            norms = 1 / (means * len(sizes) * repeat_count)
            scaled_gaps = gaps * scales[:, None, None]
            terms = np.minimum(1, scaled_gaps) ** (1 + (term == Term.SQUARED))
            level_distances.append(norms[:, None, None] * terms)
            all_scales = scales.repeat(repeat_count).astype(np.float32)
            self.metrics.append(Metric(0, term, all_scales, norms.repeat(repeat_count)))
        self._level_distances = np.stack(level_distances, axis=-1)

    def build_tables(self, histograms: Float32s, distance: Distance) -> Float32s:
        matrices = self._level_distances @ distance.shares[: len(self.metrics)]
        blocks = histograms.reshape(len(distance.relevances), matrices.shape[-1], -1)
        tables: Float32s = matrices.astype(np.float32) @ blocks
        tables *= distance.relevances.astype(np.float32)[:, None, None]
        return tables.reshape(histograms.shape)


class _VectorEncoding(Encoding):
    """Variables as categories and, where they are ordered, by absolute and squared differences."""

    def __init__(self, sizes: Indices, is_ordered: NDArray[np.bool_]) -> None:
        self._sizes, self._is_ordered = sizes, is_ordered
        self.attribute_count = len(sizes)
        self._level_count = min(int(sizes.max()), math.isqrt(_MAX_LEVEL_PAIRS // len(sizes)))
        self.feature_count = len(sizes) * self._level_count
        self.is_exact = sizes <= self._level_count
        self._levels = _LevelMetrics(sizes, is_ordered, self._level_count)
        self.metrics = self._levels.metrics
        self.initial_logits = np.array([-2.0, 0, 0])[: len(self.metrics)]

    @override
    def compute_view(self, codes: CodeRows, view: int) -> CodeRows:
        return codes

    @override
    def list_features(self, codes: CodeRows) -> NDArray[np.integer]:
        count = self._level_count
        levels: NDArray[np.integer] = codes
        if not self.is_exact.all():
            bins = codes * count // np.maximum(self._sizes, count)
            levels = np.where(self._is_ordered, bins, codes % count)
        return np.asarray(levels + np.arange(0, self.feature_count, count, dtype=np.int32))

    @override
    def build_tables(self, histograms: Float32s, distance: Distance) -> Float32s:
        return self._levels.build_tables(histograms, distance)

    @override
    def build_walker(self, is_used: NDArray[np.bool_]) -> _core.Walker:
        sizes, is_ordered = self._sizes.tolist(), self._is_ordered.tolist()
        return _core.Walker.create_for_vectors(sizes, is_ordered, self._level_count)

    @override
    def cross_solutions(
        self, targets: CodeRows, donors: CodeRows, mask: NDArray[np.bool_]
    ) -> CodeRows:
        return np.where(mask, donors, targets)


class _SubsetEncoding(Encoding):
    """Subsets by the items that they hold."""

    def __init__(self, item_count: int, k: int) -> None:
        self._item_count, self._k = item_count, k
        count = self.attribute_count = self.feature_count = min(item_count, _MAX_SUBSET_FEATURES)
        self.is_exact = np.full(count, count == item_count)
        self._norm = 1 / (2 * k * (1 - k / item_count))
        # Items that share a feature are counted, and the scale keeps the counts' gaps below 1.
        max_count = math.ceil(item_count / count)
        scales = np.full(count, 1 / max_count, np.float32)
        self.metrics = [Metric(0, Term.SQUARED, scales, np.full(count, self._norm * max_count**2))]
        self.initial_logits = np.zeros(1)

    @override
    def compute_view(self, codes: CodeRows, view: int) -> CodeRows:
        size = len(codes) * self.feature_count
        cells = self.list_features(codes) + np.arange(0, size, self.feature_count)[:, None]
        counts = np.bincount(cells.ravel(), minlength=size)
        return counts.astype(np.int32).reshape(-1, self.feature_count)

    @override
    def list_features(self, codes: CodeRows) -> NDArray[np.integer]:
        return codes % self.feature_count

    @override
    def build_tables(self, histograms: Float32s, distance: Distance) -> Float32s:
        weights = (self._norm * distance.relevances).astype(np.float32)
        return np.asarray(weights[:, None] * (histograms.sum(axis=0) / self._k - 2 * histograms))

    @override
    def build_walker(self, is_used: NDArray[np.bool_]) -> _core.Walker:
        return _core.Walker.create_for_subsets(self._item_count, self._k, self.feature_count)


class _PermutationEncoding(Encoding):
    """Items by their positions, by their successors, and by their two neighbours on a tour."""

    _POSITIONS, _SUCCESSORS, _NEIGHBOURS = range(3)

    def __init__(self, n: int, neighbourhood: str) -> None:
        self.attribute_count = n
        self._level_count = min(n, _MAX_PERMUTATION_FEATURES // n)
        self._has_edges = 3 < n == self._level_count
        self.feature_count = n * (self._level_count + n * self._has_edges)
        self.is_exact = np.full(n, n == self._level_count)
        self._levels = _LevelMetrics(np.array([n]), np.array([True]), self._level_count, n)
        self.metrics = list(self._levels.metrics)
        if self._has_edges:
            scales, norms = np.ones(n, np.float32), np.full(n, 1 / n)
            self.metrics.append(Metric(self._SUCCESSORS, Term.ABSOLUTE, scales, norms))
            self.metrics.append(Metric(self._NEIGHBOURS, Term.ADJACENCY, scales, norms))
        # The neighbourhood sets the prior of the metrics' shares.
        logits = {
            "swap": [0, -1, -1, -2, -2],
            "insertion": [-2, 0, 0, -2, -2],
            "2-opt": [-2, -2, -2, -2, 0],
        }.get(neighbourhood, [0] * 5)
        self.initial_logits = np.array(logits[: len(self.metrics)], float)

    @override
    def compute_view(self, codes: CodeRows, view: int) -> CodeRows:
        values = np.arange(codes.shape[1]) if view == self._POSITIONS else np.roll(codes, -1, 1)
        if view == self._NEIGHBOURS:
            values |= np.roll(codes, 1, 1) << 16
        attributes = np.empty_like(codes)
        attributes[np.arange(len(codes))[:, None], codes] = values
        return attributes

    @override
    def list_features(self, codes: CodeRows) -> NDArray[np.integer]:
        n, count = self.attribute_count, self._level_count
        positions = codes * count + (np.arange(n) * count // n).astype(np.int32)
        if not self._has_edges:
            return positions
        return np.hstack([positions, n * (count + codes) + np.roll(codes, -1, 1)])

    @override
    def build_tables(self, histograms: Float32s, distance: Distance) -> Float32s:
        n, shares = self.attribute_count, distance.shares
        edge_offset = n * self._level_count
        tables = np.zeros_like(histograms)
        if shares[:3].any():
            tables[:edge_offset] = self._levels.build_tables(histograms[:edge_offset], distance)
        if shares[3:].any():
            counts = histograms[edge_offset:].reshape(n, n, -1)
            edges = tables[edge_offset:].reshape(n, n, -1)
            weights = -distance.relevances[:, None, None] / n
            if shares[4]:
                np.add(counts, counts.swapaxes(0, 1), out=edges)
                edges *= (shares[4] / 2 * (weights + weights.swapaxes(0, 1))).astype(np.float32)
            if shares[3]:
                edges += (shares[3] * weights).astype(np.float32) * counts
        return tables

    @override
    def build_walker(self, is_used: NDArray[np.bool_]) -> _core.Walker:
        parts = (bool(each.any()) for each in (is_used[:3], is_used[3:], is_used[3:4]))
        return _core.Walker.create_for_permutations(self.attribute_count, self._level_count, *parts)


def build_encoding(space: Space) -> Encoding:
    """Return the encoding of ``space``."""
    if isinstance(space, Permutations):
        return _PermutationEncoding(space.n, space.neighbourhood_name)
    if isinstance(space, Subsets):
        return _SubsetEncoding(space.item_count, space.k)
    if isinstance(space, Integers):
        return _VectorEncoding(np.array(list(map(len, space.values))), np.array(space.is_ordered))
    return _VectorEncoding(np.full(space.n, 2), np.full(space.n, False))


class EncodedRows:
    """Solutions, whose views and features are computed when they are first needed."""

    def __init__(self, encoding: Encoding, codes: CodeRows) -> None:
        self.encoding, self.codes = encoding, codes
        self._views: dict[int, CodeRows] = {}
        self._columns: dict[int, CodeRows] = {}

    def __len__(self) -> int:
        return len(self.codes)

    def select_rows(self, indices: Indices) -> EncodedRows:
        """Return the solutions at ``indices``."""
        return EncodedRows(self.encoding, self.codes[indices])

    def get_view(self, view: int) -> CodeRows:
        """Return the attributes, with a row per solution."""
        if view not in self._views:
            self._views[view] = self.encoding.compute_view(self.codes, view)
        return self._views[view]

    def get_columns(self, view: int) -> CodeRows:
        """Return the attributes, with a contiguous row per attribute."""
        if view not in self._columns:
            self._columns[view] = np.ascontiguousarray(self.get_view(view).T)
        return self._columns[view]

    @cached_property
    def feature_matrix(self) -> sparse.csr_array[np.float32]:
        """The matrix that counts each solution's features."""
        features = self.encoding.list_features(self.codes).astype(np.int32, copy=False)
        row_starts = np.arange(len(self) + 1, dtype=np.int32) * features.shape[1]
        arrays = np.ones(features.size, np.float32), features.ravel(), row_starts
        return sparse.csr_array(arrays, shape=(len(self), self.encoding.feature_count))

    def compute_distances(self, others: EncodedRows, distance: Distance) -> Float32s:
        """Return the distance from each of these solutions (rows) to each of ``others``."""
        distances = np.zeros((len(self), len(others)), np.float32)
        for metric, share in zip(self.encoding.metrics, distance.shares, strict=True):
            if share > 0:
                _core.add_distances(
                    metric.term,
                    others.get_columns(metric.view),
                    metric.scales,
                    share * distance.relevances * metric.norms,
                    self.get_view(metric.view),
                    distances,
                )
        return distances
