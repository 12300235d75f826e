"""Finished evaluations as arrays.

A code is the zero-based index of a variable's value among that variable's values.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyela._validation.arrays import Floats


@dataclass(frozen=True, eq=False)
class Evaluations:
    """A row per call of a problem's function.

    Attributes
    ----------
    codes : ndarray of shape (rows, n)
        The solutions.
    outputs : ndarray of shape (rows, len(problem.output_names))
        The values that the function returned, in the user's signs; NaN where it returned none.
    violations : ndarray of shape (rows,)
        0 for a feasible solution, infinity for a failed evaluation, and otherwise the sum of the
        positive constraint values.
    seconds : ndarray of shape (rows,)
        The duration of each call; NaN if it is unknown.
    messages : mapping of int to str
        The cause of each failure, by row.
    """

    codes: NDArray[np.integer]
    outputs: Floats
    violations: Floats
    seconds: Floats
    messages: Mapping[int, str]

    def __len__(self) -> int:
        return len(self.codes)

    def get_arrays(self) -> tuple[NDArray[np.integer], Floats, Floats, Floats]:
        """Return ``codes``, ``outputs``, ``violations`` and ``seconds``."""
        return self.codes, self.outputs, self.violations, self.seconds

    def select_rows(self, is_selected: NDArray[np.bool_]) -> Evaluations:
        """Return the rows at which ``is_selected`` is true."""
        new_rows = np.cumsum(is_selected) - 1
        messages = {
            int(new_rows[row]): text for row, text in self.messages.items() if is_selected[row]
        }
        return Evaluations(
            self.codes[is_selected],
            self.outputs[is_selected],
            self.violations[is_selected],
            self.seconds[is_selected],
            messages,
        )


def to_key(codes: NDArray[np.integer]) -> bytes:
    """Return a hashable form of one solution's ``codes``."""
    return codes.astype(np.int64, copy=False).tobytes()


def from_keys(keys: Iterable[bytes], n: int) -> NDArray[np.int64]:
    """Return the codes of the solutions with ``keys``, in an array of shape (count, ``n``)."""
    return np.frombuffer(b"".join(keys), np.int64).reshape(-1, n)
