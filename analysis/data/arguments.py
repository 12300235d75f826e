"""Validation of the analyses' count arguments. ``pyela._validation`` would import the engine."""

import numbers
import sys

from pyela._io.workers.limits import MAX_JOB_COUNT

MAX_TREE_COUNT = 100_000


def validate_count(name: str, value: object, minimum: int = 1, maximum: int = sys.maxsize) -> int:
    """Return ``value`` as an int; raise ``ValueError`` unless it is in [minimum, maximum]."""
    if not isinstance(value, numbers.Integral) or (count := int(value)) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, got {value!r}")
    if count > maximum:
        raise ValueError(f"{name} must be at most {maximum}, got {count}")
    return count


def validate_job_count(n_jobs: int | None) -> int:
    """Return ``n_jobs`` for joblib: None means -1, which is all cores."""
    return validate_count("n_jobs", n_jobs or -1, -MAX_JOB_COUNT, MAX_JOB_COUNT)
