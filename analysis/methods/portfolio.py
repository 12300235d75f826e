"""Statistics of a portfolio of algorithms that several analyses share.

A loss is a result with the sign for which smaller is better. ``losses`` has a row per instance and
a column per algorithm.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyela.analysis.data.arrays import Floats, Indices, Mask
from pyela.analysis.data.column_validation import NotSupported, validate_names
from pyela.analysis.data.performance import Performance
from pyela.analysis.data.splits import encode_groups
from pyela.analysis.methods.significance_ranking import rank_if_testable

# The number of colours in the palette.
MAX_PLOTTED_ALGORITHMS = 8
# The number of labelled rows that fit a page.
MAX_LISTED_ALGORITHMS = 30


def compute_losses(performance: Performance) -> Floats:
    """Return the mean losses at the full budget, for a selection among at least two algorithms."""
    if len(performance.algorithms) < 2:
        raise NotSupported("selection needs at least two algorithms")
    return performance.sign * performance.curves[:, :, -1]


def average_by_group(values: Floats, groups: pd.Series) -> Floats:
    """Return a row per group of instances: groups are independent, and their members are not."""
    means = pd.DataFrame(values.reshape(len(values), -1)).groupby(encode_groups(groups)).mean()
    return means.to_numpy(float).reshape(-1, *values.shape[1:])


def find_single_best(losses: Floats, train: Indices) -> int:
    """Return the index of the algorithm with the smallest mean loss on the rows ``train``."""
    return int(losses[train].mean(axis=0).argmin())


def find_most_frequent_best(is_best: Mask, train: Indices) -> int:
    """Return the index of the algorithm that is best, or tied, on most of the rows ``train``."""
    return int(is_best[train].sum(axis=0).argmax())


def compute_outperformed_mask(performance: Performance) -> Floats:
    """Return 1 for each instance and algorithm where another is significantly better, else 0.

    All values are NaN if there are too few runs for any test to be significant.
    """
    return np.minimum(rank_if_testable(performance.sign * performance.runs) - 1, 1)


def select_top_algorithms(
    performance: Performance, count: int = MAX_PLOTTED_ALGORITHMS
) -> list[str]:
    """Return the ``count`` algorithms with the best means, in their original order."""
    best = (performance.sign * performance.means).mean().nsmallest(count).index
    return [name for name in performance.algorithms if name in best]


def select_rows_by_name(table: pd.DataFrame, column: str, names: Sequence[str]) -> pd.DataFrame:
    """Return the rows whose ``column`` is one of the user's ``names``, in the order of these."""
    if isinstance(names, str) or not len(names):
        raise ValueError(f"{column}s must be a list of at least one name, got {names!r}")
    validate_names(names, list(table[column].unique()), column)
    return pd.concat([table[table[column] == name] for name in dict.fromkeys(names)])
