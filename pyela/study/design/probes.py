"""Probes: the fixed solutions on which a fingerprint calls a problem's functions.

Stored fingerprints depend on their exact values. So they use neither numpy's random streams nor
the engine's moves, which can change between versions, but SHAKE.

A solution is decoded from *keys*, uniform numbers in [0, 1), so that replacing one key is a small
change in every space.
"""

import hashlib
from collections.abc import Callable

import numpy as np

from pyela._validation.arrays import Floats
from pyela.spaces import BitStrings, Codes, Integers, Space, Subsets

# The fraction of ones in each probe bit string. Sparse and dense probes avoid the plateaus of
# penalised objectives. Every probe has at least one bit set.
_DENSITIES = np.array([0.5, 0.5, 0.5, 0.25, 0.75, 0.08, 0.92, 0])
PROBE_COUNT = len(_DENSITIES)
# The constraints are checked on this many further sets of `PROBE_COUNT` solutions.
_SAMPLE_SET_COUNT = 16
# The search for feasible probes tries this many mutations of each infeasible probe per round. It
# ends after `_MAX_ROUNDS`, or after fewer if they would decode more than `_MAX_KEY_COUNT` keys.
_MUTATION_COUNT = 8
_MAX_ROUNDS = 200
_MAX_KEY_COUNT = 2**24


def generate_probes(space: Space) -> Codes:
    """Return the encoded probes of a problem without constraints."""
    return _decode_keys(space, _generate_keys(space, "pyela probes"))


def search_feasible_probes(
    space: Space, compute_violations: Callable[[Codes], Floats]
) -> tuple[Codes, Floats]:
    """Move each probe towards feasibility by local search.

    Returns
    -------
    probes : ndarray of shape (PROBE_COUNT, n)
        The encoded probes. Some may still be infeasible.
    violations : ndarray
        The violations of a fixed sample of solutions, followed by those that the search computed.
    """
    seeds = (f"pyela sample {index}" for index in range(_SAMPLE_SET_COUNT))
    computed = [
        compute_violations(_decode_keys(space, _generate_keys(space, seed))) for seed in seeds
    ]
    keys = _generate_keys(space, "pyela probes")
    violations = compute_violations(_decode_keys(space, keys))
    computed.append(violations.copy())
    for round_index in range(min(_MAX_ROUNDS, _MAX_KEY_COUNT // (keys.size * _MUTATION_COUNT))):
        (rows,) = np.nonzero(violations > 0)
        if len(rows) == 0:
            break
        mutants = keys[rows].repeat(_MUTATION_COUNT, axis=0)
        positions, values = _draw_uniforms(f"pyela mutations {round_index}", 2, len(mutants))
        mutants[np.arange(len(mutants)), (positions * keys.shape[1]).astype(int)] = values
        computed.append(compute_violations(_decode_keys(space, mutants)))
        best = computed[-1].reshape(len(rows), -1).argmin(axis=1)
        best += _MUTATION_COUNT * np.arange(len(rows))
        is_accepted = computed[-1][best] <= violations[rows]
        keys[rows[is_accepted]] = mutants[best[is_accepted]]
        violations[rows[is_accepted]] = computed[-1][best[is_accepted]]
    return _decode_keys(space, keys), np.concatenate(computed)


def _draw_uniforms(seed: str, row_count: int, column_count: int) -> Floats:
    random_bytes = hashlib.shake_128(seed.encode()).digest(4 * row_count * column_count)
    uniforms: Floats = np.frombuffer(random_bytes, "<u4") / 2**32
    return uniforms.reshape(row_count, column_count)


def _generate_keys(space: Space, seed: str) -> Floats:
    """Return the keys of ``PROBE_COUNT`` solutions: one per variable, or per item of a subset."""
    keys = _draw_uniforms(
        seed, PROBE_COUNT, space.item_count if isinstance(space, Subsets) else space.n
    )
    if isinstance(space, BitStrings):
        return np.where(keys <= np.maximum(_DENSITIES, keys.min(axis=1))[:, None], 0.5, 0.0)
    return keys


def _decode_keys(space: Space, keys: Floats) -> Codes:
    if isinstance(space, BitStrings):
        return np.asarray(keys * 2, np.int64)
    if isinstance(space, Integers):
        return np.asarray(keys * [len(values) for values in space.values], np.int64)
    order = keys.argsort(axis=1, kind="stable")
    return np.sort(order[:, : space.n]) if isinstance(space, Subsets) else order
