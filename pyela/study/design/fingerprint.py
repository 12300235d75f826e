"""Fingerprints, which detect whether a factory still builds the problem of the stored results.

A problem with data is identified by a hash. A black box is identified by its outputs on a few fixed
solutions, called probes. The hash also covers its constraints and a custom neighbourhood, by their
values on fixed solutions.
"""

import contextlib
import functools
import json
from collections.abc import Iterator, Sequence
from numbers import Number
from typing import NamedTuple, TypeIs

import numpy as np
from numpy.typing import NDArray

from pyela._validation.arrays import Floats
from pyela.problems import BlackBox, Problem
from pyela.problems.worker_calls import WorkerFunction
from pyela.spaces import Codes, Integers, Permutations, Space, Subsets
from pyela.study.design.hashing import hash_bytes
from pyela.study.design.probes import PROBE_COUNT, generate_probes, search_feasible_probes

_RECORDED_REPEATS = 2
RECORDING_EVALUATIONS = _RECORDED_REPEATS * PROBE_COUNT
# A noisy objective has changed if, for this many probes, all of this many new values lie on one
# side of both stored values. For any noise distribution, that has probability below 5e-7.
_NOISY_PROBE_THRESHOLD = 4
_MAX_REPEATS = 20
# An objective is taken as free of noise after this many calls have shown none.
_NOISE_FREE_EVALUATIONS = 32
# Tolerates the rounding differences of another BLAS or C library.
_RELATIVE_TOLERANCE = 1e-12


class Fingerprint(NamedTuple):
    """What identifies the problem of one instance.

    Attributes
    ----------
    definition : str
        Hash of the space, directions, bounds, constraints and, unless the problem is a black box,
        all its data.
    objectives : ndarray of shape (2, PROBE_COUNT, output_count)
        Two evaluations of each probe solution, with the further outputs that have limits; NaN where
        a call failed or the probe violates ``constraints``. Empty, except for a black box.
    """

    definition: str
    objectives: Floats


def make_fingerprint(definition: str, flat_objectives: Floats) -> Fingerprint:
    """Return the fingerprint whose ``objectives`` were stored in row-major order."""
    objective_count = len(flat_objectives) // RECORDING_EVALUATIONS
    shape = _RECORDED_REPEATS, PROBE_COUNT, objective_count
    return Fingerprint(definition, flat_objectives.reshape(shape))


def is_black_box(problem: Problem) -> TypeIs[BlackBox]:
    """Return whether the objectives of ``problem`` come from a function rather than from data."""
    return isinstance(problem, BlackBox)


def record_fingerprint(problem: Problem) -> Fingerprint:
    """Fingerprint ``problem``; a black box is called at most ``RECORDING_EVALUATIONS`` times."""
    definition, probes, is_feasible = _define_problem(problem)
    if not is_black_box(problem):
        return make_fingerprint(definition, np.empty(0))
    repeats = [_evaluate_probes(problem, probes, is_feasible) for _ in range(_RECORDED_REPEATS)]
    return Fingerprint(definition, np.array(repeats))


def find_difference(problem: Problem, stored: Fingerprint, *, evaluates: bool = True) -> str | None:
    """Describe how ``problem`` differs from ``stored``, or return None if it does not.

    An unchanged black box without noise is called ``PROBE_COUNT`` times. A probe whose value
    differs is evaluated again until the range of its new values meets that of the stored ones.
    If the only differences are probes that now fail, this raises ``RuntimeError``. With
    ``evaluates=False``, only the definitions are compared, which calls no black box.
    """
    definition, probes, is_feasible = _define_problem(problem)
    if definition != stored.definition:
        return "its space, neighbourhood, constraints, directions, bounds or data differ"
    if not evaluates or not is_black_box(problem):
        return None
    stored_low, stored_high = np.fmin.reduce(stored.objectives), np.fmax.reduce(stored.objectives)
    tolerance = _RELATIVE_TOLERANCE * np.abs(stored_high)
    low = high = np.full_like(stored_low, np.nan)
    # By probe and objective: whether all new values so far lie outside the stored range.
    differs, evaluation_count = ~np.isnan(stored_low), 0
    for _ in range(_MAX_REPEATS):
        selected = differs.any(axis=1) & is_feasible
        values = _evaluate_probes(problem, probes, selected)
        evaluation_count += selected.sum()
        low, high = np.fmin(low, values), np.fmax(high, values)
        differs &= ~((low <= stored_high + tolerance) & (high >= stored_low - tolerance))
        has_noise = ((high - low > tolerance) | (stored_high - stored_low > tolerance)).any(axis=0)
        differs &= ~has_noise | (differs.sum(axis=0) >= _NOISY_PROBE_THRESHOLD)
        if not differs.any():
            return None
        if evaluation_count >= _NOISE_FREE_EVALUATIONS and differs[:, ~has_noise].any():
            differs[:, has_noise] = False
            break
    for probe, index in np.argwhere(differs & ~np.isnan(low)):
        output = f"objective {index}" if index < problem.m else repr(problem.output_names[index])
        return (
            f"{output} of a fixed solution was {stored_low[probe, index]:.15g} "
            f"and is now {low[probe, index]:.15g}"
        )
    raise RuntimeError("the function now fails on a solution that it evaluated in an earlier run")


def is_noisy(fingerprint: Fingerprint) -> bool:
    """Return whether the two evaluations of any probe differ."""
    first, second = fingerprint.objectives
    return not np.array_equal(first, second, equal_nan=True)


def _evaluate_probes(problem: BlackBox, probes: Codes, selected: NDArray[np.bool_]) -> Floats:
    """Return the outputs of the ``selected`` probes; NaN for the others and for failed calls."""
    evaluate_codes = WorkerFunction(problem, allows_failures=False)
    outputs = np.full((PROBE_COUNT, len(problem.output_names)), np.nan)
    for index in np.flatnonzero(selected):
        with contextlib.suppress(Exception, SystemExit):
            outputs[index] = evaluate_codes(probes[index : index + 1])[0]
    return outputs


def _define_problem(problem: Problem) -> tuple[str, Codes, NDArray[np.bool_]]:
    """Return ``Fingerprint.definition``, the probes, and whether each satisfies ``constraints``."""
    space, is_feasible = problem.space, np.ones(PROBE_COUNT, bool)
    probes = generate_probes(space)
    options = _describe_space_options(space, probes)
    if is_black_box(problem) and problem.output_limits:
        options["output_limits"] = list(problem.output_limits.values())
    if is_black_box(problem) and problem.constraints is not None:
        check_constraints = problem.build_native_problem().check_constraints
        probes, violations = search_feasible_probes(space, check_constraints)
        is_feasible = check_constraints(probes) == 0
        # 24 significant bits hide the rounding differences of another BLAS or C library.
        mantissas, exponents = np.frexp(violations)
        rounded = np.ldexp(np.round(mantissas * 2**24), exponents - 24)
        options["constraints"] = _hash_arrays([rounded])
    data_hash = _hash_arrays(problem.get_data_arrays() or ())
    # Without options, the hashed list has the same five entries as in all stored studies.
    entries = [problem.maximise, problem.bounds, data_hash, *sorted(options.items())]
    chunks = _iter_json_chunks(space, entries)
    return hash_bytes(chunk.encode() for chunk in chunks), probes, is_feasible


def _describe_space_options(space: Space, probes: Codes) -> dict[str, object]:
    """Return what ``_iter_json_chunks`` does not cover of ``space``."""
    options: dict[str, object] = {}
    if isinstance(space, Subsets):
        options["item_count"] = space.item_count
    if space.neighbourhood_name == "step":
        options["neighbourhood"] = "step"
    elif space.neighbourhood_name == "custom":
        list_neighbours = space.build_native_space().list_neighbours
        options["neighbourhood"] = [
            hash_bytes(sorted(row.astype("<u2").tobytes() for row in list_neighbours(probe)))
            for probe in probes
        ]
    return options


def _iter_json_chunks(space: Space, entries: Sequence[object]) -> Iterator[str]:
    """Yield the JSON text of ``[n, structure, *entries]``, expanding one variable at a time."""
    yield f"[{space.n}, "
    if isinstance(space, Integers):
        for index, values in enumerate(space.values):
            yield ", " if index else "["
            yield _format_range(values) if isinstance(values, range) else _format_values(values)
        yield "]"
    else:
        yield json.dumps(space.neighbourhood_name if isinstance(space, Permutations) else None)
    yield ", " + json.dumps(entries).removeprefix("[")


def _format_values(values: Sequence[object]) -> str:
    # The repr of other objects can hold a memory address.
    return json.dumps(
        [repr(value) if isinstance(value, Number | str) else None for value in values]
    )


_format_range = functools.lru_cache(maxsize=8)(_format_values)


def _hash_arrays(arrays: Sequence[Floats]) -> str:
    return hash_bytes(np.ascontiguousarray(array, "<f8").tobytes() for array in arrays)
