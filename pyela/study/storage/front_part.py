"""Looks up the stored runs of single instances in one part of the table ``fronts``."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pyela.study.storage.records import VIOLATION_COLUMN, Fronts, StoredRun


class FrontPart:
    """The columns of ``part`` as numpy arrays, so that a lookup makes no call to Arrow per run."""

    def __init__(self, part: pa.Table) -> None:
        instances, labels = (
            part[name].combine_chunks().dictionary_encode() for name in ("instance", "algorithm")
        )
        self._codes_by_id = {key: code for code, key in enumerate(instances.dictionary.to_pylist())}
        self._instance_codes = np.asarray(instances.indices)
        self._labels = np.array(labels.dictionary.to_pylist(), object)[np.asarray(labels.indices)]
        self._run_numbers, self._violations = np.asarray(part["run"]), read_violations(part)
        lists = (part[name].combine_chunks() for name in ("objectives", "first", "last"))
        # For each list column, the values of all rows, and the offset of each row in them.
        self._lists = [(np.asarray(each.values), np.asarray(each.offsets)) for each in lists]

    def get_fronts(self, instance_id: str) -> Fronts:
        """Return the instance's runs, whose arrays are read-only views."""
        rows = np.flatnonzero(self._instance_codes == self._codes_by_id[instance_id])
        columns = [
            [values[start:end] for start, end in zip(offsets[rows], offsets[rows + 1], strict=True)]
            for values, offsets in self._lists
        ]
        keys = zip(self._labels[rows], self._run_numbers[rows].tolist(), strict=True)
        runs = map(StoredRun, zip(*columns, strict=True), self._violations[rows], strict=True)
        return dict(zip(keys, runs, strict=True))


def read_violations(rows: pa.Table) -> NDArray[np.float64]:
    """Return the least violation of each of the ``rows`` of the table ``runs`` or ``fronts``."""
    if VIOLATION_COLUMN not in rows.column_names:
        return np.zeros(len(rows))
    return np.asarray(rows[VIOLATION_COLUMN].fill_null(0))
