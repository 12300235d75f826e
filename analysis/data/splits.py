"""Index arithmetic for splits that keep each group of instances on one side."""

import numpy as np
from numpy.typing import ArrayLike

from pyela.analysis.data.arrays import Indices

# The row indices of the training part and of the test part.
type Split = tuple[Indices, Indices]


def encode_groups(labels: ArrayLike) -> Indices:
    """Number the distinct ``labels`` from 0, in order of first appearance.

    >>> encode_groups(["b", "a", "b"]).tolist()
    [0, 1, 0]
    """
    _, first_rows, codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[codes]


def count_groups(groups: ArrayLike) -> int:
    """Return the number of distinct values in ``groups``."""
    return len(np.unique(groups))


def select_rows(groups: Indices, selected: Indices) -> Indices:
    """Return the row indices of the ``selected`` group codes, in the order of ``selected``.

    >>> select_rows(np.array([0, 1, 0, 2]), np.array([2, 0])).tolist()
    [3, 0, 2]
    """
    ranks = np.full(groups.max() + 1, -1)
    ranks[selected] = np.arange(len(selected))
    row_ranks = ranks[groups]
    rows = np.flatnonzero(row_ranks >= 0)
    order = row_ranks[rows].argsort(kind="stable")
    sorted_rows = rows[order]
    return np.asarray(sorted_rows)


def split_groups(groups: ArrayLike, fold_count: int) -> list[Split]:
    """Assign groups to at most ``fold_count`` folds round-robin; return (train, test) indices."""
    folds = encode_groups(groups) % fold_count
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
