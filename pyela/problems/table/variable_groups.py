"""Groups of two-valued variables that cannot change one at a time, such as one-hot columns.

A code is the zero-based index of a variable's value among that variable's values.
"""

import numpy as np
from numpy.typing import NDArray

from pyela.problems.table.reader import EncodedColumn
from pyela.problems.table.row_grouping import count_distinct_rows

# The time is cubic in the number of two-valued variables. With more, no groups are sought.
_MAX_VARIABLE_COUNT = 512
_CHUNK_SIZE = 2**14
_TOLERANCE = 1e-6


def find_variable_groups(codes: NDArray[np.integer]) -> list[list[int]]:
    """Return the groups of variables that encode one choice in the distinct rows ``codes``.

    A linear equation, such as a + b + c = 1, holds for a group's variables in every row. The groups
    are the connected components of the projection onto all such equations.
    """
    variables = np.flatnonzero(codes.max(axis=0) == 1)
    if not 2 <= len(variables) <= _MAX_VARIABLE_COUNT:
        return []
    gram_matrix = np.zeros((len(variables), len(variables)))
    for start in range(0, len(codes), _CHUNK_SIZE):
        bits = codes[start : start + _CHUNK_SIZE, variables].astype(np.float32)
        bits -= codes[0, variables]
        gram_matrix += bits.T @ bits  # Sums of small integers, which are exact.
    eigenvalues, eigenvectors = np.linalg.eigh(gram_matrix)
    equations = eigenvectors[:, eigenvalues < _TOLERANCE]
    is_linked = np.abs(equations @ equations.T) > _TOLERANCE
    labels = np.arange(len(variables))
    while ((lowest := np.where(is_linked, labels, labels[:, None]).min(axis=1)) < labels).any():
        labels = np.minimum(labels, lowest)
    groups = [variables[labels == label].tolist() for label in np.unique(labels)]
    return [group for group in groups if len(group) > 1 and _is_one_choice(codes, group)]


def _is_one_choice(codes: NDArray[np.integer], group: list[int]) -> bool:
    """Return whether ``group`` has few combinations. If the rows are few, any variables depend."""
    count = count_distinct_rows([EncodedColumn(codes[:, i], [0, 1]) for i in group])
    return count <= len(group) + 1 and 2 * count <= len(codes) + 1
