"""Variables' names, and solutions that are given by name."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyela._core import InputError
from pyela._validation.arrays import get_labels


def validate_names(names: Iterable[object]) -> tuple[str, ...]:
    """Return ``names`` as a tuple of distinct, non-empty strings."""
    if isinstance(names, str | AbstractSet) or not np.iterable(names):
        raise InputError(f"names must be a list of strings, got {reprlib.repr(names)}")
    strings = []
    for name in names:
        if not isinstance(name, str) or not name:
            raise InputError(f"a variable's name must be a non-empty string, got {name!r}")
        strings.append(str(name))
    for name, count in Counter(strings).items():
        if count > 1:
            raise InputError(f"two variables have the name {name!r}")
    return tuple(strings)


def arrange_by_names(solutions: Any, names: tuple[str, ...]) -> NDArray[Any] | None:
    """Return the values of ``solutions`` in the order of ``names``; None if it has no labels.

    The result has shape (n,) for a mapping or a Series, and (rows, n) for a DataFrame or a list.
    """
    if isinstance(solutions, list | tuple):
        if not any(map(_has_labels, solutions)):
            return None
        rows = [_arrange_row(row, names, f"solution {i}") for i, row in enumerate(solutions)]
        return np.array(rows)
    if not _has_labels(solutions):
        return None
    if getattr(solutions, "ndim", 1) == 1:
        return _arrange_row(solutions, names, "the solution")
    _check_labels(list(solutions.columns), names, "the DataFrame")
    frame = solutions[list(names)]
    # Without `astype`, a DataFrame converts its columns to a common dtype.
    is_int64 = all(dtype == np.int64 for dtype in frame.dtypes)
    return np.asarray(frame if is_int64 else frame.astype(object))


def _has_labels(solutions: object) -> bool:
    """Return whether ``solutions`` is a mapping, or a pandas object with a string as a label."""
    if isinstance(solutions, Mapping):
        return True
    return any(isinstance(label, str) for label in get_labels(solutions) or ())


def _arrange_row(solution: Any, names: tuple[str, ...], subject: str) -> NDArray[np.object_]:
    if not _has_labels(solution) or getattr(solution, "ndim", 1) != 1:
        raise InputError(f"{subject} must map names to values, got {reprlib.repr(solution)}")
    labels = list(solution.keys())
    _check_labels(labels, names, subject)
    # A Series may be a row of a table of results, with objectives. A mapping has no such entries.
    if isinstance(solution, Mapping) and len(labels) > len(names):
        unknown = next(label for label in labels if label not in names)
        raise InputError(
            f"{subject} has the unknown variable {unknown!r}; "
            f"the variables are {reprlib.repr(list(names))}"
        )
    return np.fromiter((solution[name] for name in names), dtype=object, count=len(names))


def _check_labels(labels: list[Any], names: tuple[str, ...], subject: str) -> None:
    """Raise unless each of ``names`` is in ``labels`` exactly once."""
    counts = Counter(labels)
    for name in names:
        if counts[name] == 0:
            raise InputError(f"{subject} has no variable {name!r}; it has {reprlib.repr(labels)}")
        if counts[name] > 1:
            raise InputError(f"{subject} has the variable {name!r} more than once")
