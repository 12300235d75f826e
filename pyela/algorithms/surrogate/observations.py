"""The distinct solutions evaluated so far, with the mean outputs of repeated evaluations."""

import numpy as np
from numpy.typing import NDArray

from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate.encoding import CodeRows
from pyela.evaluation.records import Evaluations

type Hashes = NDArray[np.uint64]

_MAX_QUARTILE_RANGES = 1e4
# Sums and multiples of outputs must not overflow.
_MAX_OUTPUT = 1e280


class Observations:
    """A row per distinct solution, in the order of first appearance.

    Attributes
    ----------
    codes : ndarray of shape (rows, n)
        The solutions.
    outputs : ndarray of shape (rows, output_count)
        The means over each solution's successful evaluations; 0 if there is none.
    violations : ndarray of shape (rows,)
        The means over the same evaluations.
    success_counts : ndarray of shape (rows,)
        The number of those evaluations.
    sorted_hashes : ndarray of shape (rows,)
        The solutions' hashes, in ascending order.
    """

    def __init__(self, n: int, output_count: int) -> None:
        self.codes: CodeRows = np.empty((0, n), np.int32)
        self.outputs: Floats = np.empty((0, output_count))
        self.violations: Floats = np.empty(0)
        self.success_counts: Floats = np.empty(0)
        self.sorted_hashes: Hashes = np.empty(0, np.uint64)
        self._row_by_hash: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self.codes)

    def flag_feasible(self) -> NDArray[np.bool_]:
        """Return whether each row has succeeded and violates nothing."""
        return (self.success_counts > 0) & (self.violations <= 0)

    def clip_outputs(self) -> Floats:
        """Return ``outputs`` with extreme values, such as a function's penalties, clipped."""
        outputs = self.outputs.copy()
        for column in outputs.T:
            distinct = np.unique(column[self.success_counts > 0])
            low, high = np.quantile(distinct, [0.25, 0.75], method="nearest").tolist()
            if margin := _MAX_QUARTILE_RANGES * (high - low):
                np.clip(column, low - margin, high + margin, out=column)
        return outputs.clip(-_MAX_OUTPUT, _MAX_OUTPUT)

    def add_evaluations(self, evaluations: Evaluations, hashes: Hashes) -> None:
        """Merge ``evaluations``, whose solutions have ``hashes``."""
        row_by_hash = self._row_by_hash
        rows = np.array([row_by_hash.setdefault(key, len(row_by_hash)) for key in hashes.tolist()])
        distinct_rows, first_indices = np.unique(rows, return_index=True)
        new_indices = first_indices[distinct_rows >= len(self)]
        self.codes = np.concatenate([self.codes, evaluations.codes[new_indices]], dtype=np.int32)
        all_hashes = np.concatenate([self.sorted_hashes, hashes[new_indices]])
        self.sorted_hashes = np.sort(all_hashes, kind="stable")
        self.outputs, self.violations, self.success_counts = (
            np.concatenate([array, np.zeros((len(new_indices), *array.shape[1:]))])
            for array in (self.outputs, self.violations, self.success_counts)
        )
        outputs, violations = evaluations.outputs, evaluations.violations
        is_success = np.isfinite(outputs).all(axis=1) & np.isfinite(violations)
        rows, outputs, violations = rows[is_success], outputs[is_success], violations[is_success]
        np.add.at(self.success_counts, rows, 1)
        counts = self.success_counts[rows]
        np.add.at(self.outputs, rows, (outputs - self.outputs[rows]) / counts[:, None])
        np.add.at(self.violations, rows, (violations - self.violations[rows]) / counts)
