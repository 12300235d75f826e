"""Validation of scalar arguments. ``name`` is what an error message calls the argument."""

import numbers
from collections.abc import Iterable, Sequence
lazy import difflib

import numpy as np

from pyela._core import InputError, get_default_thread_count
from pyela._io.workers.limits import MAX_JOB_COUNT

type Seed = int | np.integer | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


def validate_integer(name: str, value: object, minimum: int = 0, maximum: int = 2**63 - 1) -> int:
    """Return ``value`` as an int in [minimum, maximum]. ``1e6`` is accepted; ``True`` is not."""
    if type(value) is int and minimum <= value <= maximum:
        return value
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        raise InputError(f"{name} must be an integer, got {value!r}")
    if isinstance(value, float | np.floating) and not float(value).is_integer():
        raise InputError(f"{name} must be an integer, got {value!r}")
    integer = int(value)
    if integer < minimum:
        raise InputError(f"{name} must be at least {minimum}, got {integer}")
    if integer > maximum:
        raise InputError(f"{name} must be at most {maximum}, got {integer}")
    return integer


def validate_float(name: str, value: object) -> float:
    """Return ``value`` as a float. NaN and infinity are accepted; a bool is not."""
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        raise InputError(f"{name} must be a number, got {value!r}")
    try:
        return float(value)
    except OverflowError:
        raise InputError(f"{name} is too large for a float") from None


def validate_choice(name: str, value: object, choices: Iterable[str]) -> str:
    """Return the element of ``choices`` that equals ``value``, ignoring case."""
    choice_by_key = {choice.lower(): choice for choice in choices}
    key = str(value).lower()
    if key in choice_by_key:
        return choice_by_key[key]
    if close_keys := difflib.get_close_matches(key, choice_by_key, n=1):
        hint = f"did you mean {choice_by_key[close_keys[0]]!r}?"
    else:
        hint = "choose " + ", ".join(choice_by_key)
    raise InputError(f"unknown {name} {value!r}; {hint}")


def resolve_seed(rng: Seed) -> int:
    """Return a 64-bit seed. An integer is returned unchanged, so ``rng=N`` equals ``--seed N``."""
    if isinstance(rng, numbers.Number):
        return validate_integer("rng", rng, maximum=2**64 - 1)
    try:
        generator = np.random.default_rng(rng)
    except TypeError, ValueError:
        raise InputError(f"rng must be a seed or a numpy Generator, got {rng!r}") from None
    return int(generator.integers(2**64, dtype=np.uint64))


def resolve_thread_count(n_jobs: int | None, maximum: int = MAX_JOB_COUNT) -> int:
    """Return a positive thread count: None and -1 mean all cores, -2 all but one, and so on."""
    count = -1 if n_jobs is None else validate_integer("n_jobs", n_jobs, -(2**31), maximum)
    if count == 0:
        raise InputError("n_jobs must not be 0; use None or -1 for all cores")
    return count if count > 0 else max(1, get_default_thread_count() + 1 + count)
