"""Solutions that need no model: mutants, and a search for any that are new and allowed."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pyela import _core
from pyela.algorithms.surrogate.constraints import CheapConstraints
from pyela.algorithms.surrogate.encoding import CodeRows, Encoding
from pyela.algorithms.surrogate.observations import Hashes
from pyela.spaces import Space

# The numbers of candidates and of their codes after which `draw_solutions` stops.
_MAX_CHECK_COUNT = 100_000
_MAX_CHECKED_CODES = 30_000_000
_MIN_ROUND_SIZE = 64
_MUTANTS_PER_CHAIN = 16


def draw_seed(rng: Generator) -> int:
    """Return a seed for the engine."""
    return int(rng.integers(2**63))


def flag_excluded(hashes: Hashes, excluded: Hashes) -> NDArray[np.bool_]:
    """Return whether each of ``hashes`` is in the sorted array ``excluded``."""
    return np.asarray(excluded.searchsorted(hashes, "right") > excluded.searchsorted(hashes))


class Sampler:
    """Draws solutions of ``space``, or of ``listed_codes`` if there are any, and filters them.

    Attributes
    ----------
    walker : _core.Walker
        The space's moves and hash function.
    excluded : ndarray
        The sorted hashes of the solutions that ``select_allowed`` rejects. The caller resets it.
    """

    def __init__(
        self,
        space: Space,
        encoding: Encoding,
        constraints: CheapConstraints,
        rng: Generator,
        listed_codes: CodeRows | None,
    ) -> None:
        self._native_space, self._listed_codes = space.build_native_space(), listed_codes
        self._constraints, self._rng = constraints, rng
        self.walker = encoding.build_walker(
            encoding.initial_logits == encoding.initial_logits.max()
        )
        self.excluded: Hashes = np.empty(0, np.uint64)
        self._max_check_count = min(_MAX_CHECK_COUNT, _MAX_CHECKED_CODES // space.n)

    def exclude_solutions(self, codes: CodeRows) -> None:
        """Add ``codes`` to the excluded solutions."""
        hashes = np.concatenate([self.excluded, self.walker.hash_solutions(codes)])
        self.excluded = np.sort(hashes, kind="stable")

    def select_allowed(self, codes: CodeRows, others: CodeRows | None = None) -> NDArray[np.intp]:
        """Return the ascending indices of distinct rows that satisfy the constraints.

        None of the rows is excluded, or among ``others``.
        """
        hashes, indices = np.unique(self.walker.hash_solutions(codes), return_index=True)
        is_rejected = flag_excluded(hashes, self.excluded)
        if others is not None:
            is_rejected |= flag_excluded(hashes, np.sort(self.walker.hash_solutions(others)))
        indices = np.sort(indices[~is_rejected])
        return indices[self._constraints.compute_violations(codes[indices], self._rng) <= 0]

    def mutate_solutions(self, codes: CodeRows, stop_probability: float) -> CodeRows:
        """Return each row after a geometrically distributed, positive number of random moves."""
        move_counts = self._rng.geometric(stop_probability, len(codes))
        return self.walker.mutate_solutions(codes, move_counts, draw_seed(self._rng))

    def draw_solutions(self, count: int, known: CodeRows) -> CodeRows:
        """Return up to ``count`` allowed solutions, and exclude them.

        They are uniformly random if such solutions are common. Otherwise they come from listing a
        small space, from mutating ``known`` solutions, or from descents on the violation.
        """
        size = max(_MIN_ROUND_SIZE, 4 * count)
        found = self._take_allowed(self._sample_uniformly(size), count)
        if len(found) < count and (listed := self._list_solutions()) is not None:
            for chunk in np.array_split(self._rng.permutation(listed), len(listed) // 1024 + 1):
                if len(found) < count:
                    new = self._take_allowed(chunk.astype(np.int32), count - len(found))
                    found = np.concatenate([found, new])
            return found
        chains = self._sample_uniformly(size // _MUTANTS_PER_CHAIN)
        violations = np.full(len(chains), np.inf)
        for _ in range(self._max_check_count // (2 * size) + 1):
            if len(found) == count:
                break
            chains, violations = self._advance_chains(chains, violations)
            is_finished = violations <= 0
            candidates = [chains[is_finished], self._sample_uniformly(size // 2)]
            if len(known):
                parents = known[self._rng.integers(len(known), size=size // 2)]
                candidates.append(self.mutate_solutions(parents, 0.3))
            new = self._take_allowed(np.concatenate(candidates), count - len(found))
            found = np.concatenate([found, new])
            if len(new) > 0:
                known = np.concatenate([known, new])
            chains[is_finished] = self._sample_uniformly(int(is_finished.sum()))
            violations[is_finished] = np.inf
        return found

    def sample_listed(self, count: int) -> CodeRows:
        """Return up to ``count`` distinct rows of ``listed_codes``; none without such a list."""
        listed = self._listed_codes
        if listed is None:
            return np.empty((0, self._native_space.n), np.int32)
        return listed[self._rng.choice(len(listed), min(count, len(listed)), replace=False)]

    def _list_solutions(self) -> NDArray[np.integer] | None:
        if self._listed_codes is None and self._native_space.size <= self._max_check_count:
            return _core.list_solutions(self._native_space, 0, int(self._native_space.size))
        return self._listed_codes

    def _sample_uniformly(self, count: int) -> CodeRows:
        if self._listed_codes is not None:
            return self.sample_listed(count)
        return self._native_space.sample_solutions(count, draw_seed(self._rng)).astype(np.int32)

    def _take_allowed(self, codes: CodeRows, count: int) -> CodeRows:
        taken = codes[self.select_allowed(codes)[:count]]
        self.exclude_solutions(taken)
        return taken

    def _advance_chains(
        self, chains: CodeRows, violations: NDArray[np.float64]
    ) -> tuple[CodeRows, NDArray[np.float64]]:
        """Replace each row of ``chains`` by its least-violating mutant, unless that is worse."""
        mutants = self.mutate_solutions(chains.repeat(_MUTANTS_PER_CHAIN, axis=0), 0.5)
        mutant_violations = self._constraints.compute_violations(mutants, self._rng)
        best = mutant_violations.reshape(len(chains), -1).argmin(axis=1)
        best += _MUTANTS_PER_CHAIN * np.arange(len(chains))
        is_accepted = mutant_violations[best] <= violations
        chains = np.where(is_accepted[:, None], mutants[best], chains)
        return chains, np.minimum(violations, mutant_violations[best])
