"""One batch of proposals: fit the models, search them for candidates, and choose among those."""

import math

import numpy as np
from numpy.random import Generator

from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate import acquisition
from pyela.algorithms.surrogate.candidates import CandidateGenerator
from pyela.algorithms.surrogate.constraints import CheapConstraints
from pyela.algorithms.surrogate.encoding import CodeRows, EncodedRows, Encoding, Float32s
from pyela.algorithms.surrogate.observations import Observations
from pyela.algorithms.surrogate.posterior import Posterior
from pyela.algorithms.surrogate.sampling import Sampler

_DIRECTION_COUNT = 512
# The posterior's deviations are multiplied by this, since one batch's gain undervalues exploring.
_DEVIATION_FACTOR = 1.25
# Candidates are screened by an upper confidence bound: this many deviations above their means.
_UPPER_BOUND_Z_SCORE = 1.0
# A larger front is subsampled for the screening.
_MAX_SCREENING_FRONT = 256
_MAX_PENDING_COUNT = 256
# A batch covers this fraction of the directions: _WINDOWS_PER_FRONT * window size / row count.
_WINDOWS_PER_FRONT = 2.5
_MIN_DIRECTION_FRACTION = 0.1

# A parent is a front member or a recent row. Its rank along a direction is geometric.
_PARENTS_PER_PROPOSAL = 2
_RECENT_PARENT_COUNT = 256
_TOP_RANK_PROBABILITY = 0.35

# The search has stalled if the latest fraction of the rows added less than this relative volume.
_STALL_ROW_FRACTION = 0.2
_STALL_GAIN = 0.002
# The model may then underestimate its variance. With this probability, a batch multiplies its
# deviations by a factor in that range, and _MUTANT_SHARE of its solutions are random mutants.
_INFLATION_PROBABILITY = 0.7
_INFLATION_FACTORS = (2.0, 8.0)
_MUTANT_SHARE = 0.3


class BatchPlanner:
    """Chooses solutions to evaluate, given the ``observations`` behind ``posterior``."""

    def __init__(
        self,
        encoding: Encoding,
        observations: Observations,
        posterior: Posterior,
        constraints: CheapConstraints,
        sampler: Sampler,
        rng: Generator,
    ) -> None:
        self._encoding, self._observations, self._posterior = encoding, observations, posterior
        self._sampler, self._rng = sampler, rng
        self._generator = CandidateGenerator(
            encoding, observations, posterior, constraints, sampler, rng
        )
        self._normals = np.empty(0, np.float32)

    def plan_batch(self, count: int, pending: CodeRows) -> CodeRows:
        """Return up to ``count`` allowed solutions that complement ``pending``, the best first."""
        posterior, sampler, rng = self._posterior, self._sampler, self._rng
        posterior.update_front()
        front = posterior.compute_utilities(posterior.front_rows)
        # With more rows than a window holds, each batch works on one part of the front.
        fraction = _WINDOWS_PER_FRONT * posterior.window_size / len(self._observations)
        fraction = min(max(fraction, _MIN_DIRECTION_FRACTION), 1)
        directions = acquisition.draw_directions(_DIRECTION_COUNT, front.shape[1], fraction, rng)
        parent_directions = rng.choice(directions, _PARENTS_PER_PROPOSAL * count + 4)
        parents = EncodedRows(self._encoding, self._select_parents(parent_directions))
        posterior.update_models(parents, rng)

        front_radii = acquisition.compute_front_radii(front, directions)
        factor, mutants = 1.0, pending[:0]
        if self._has_stalled(front_radii, directions) and rng.random() < _INFLATION_PROBABILITY:
            factor = math.exp(rng.uniform(*np.log(_INFLATION_FACTORS)))
            members = self._observations.codes[rng.choice(posterior.front_rows, 4 * count)]
            # The front's neighbours come first; farther mutants fill in once those have been seen.
            mutants = np.concatenate(
                [sampler.mutate_solutions(members, 1), sampler.mutate_solutions(members, 0.4)]
            )
            mutants = mutants[sampler.select_allowed(mutants)[: int(_MUTANT_SHARE * count)]]
            sampler.exclude_solutions(mutants)
        if len(front) > _MAX_SCREENING_FRONT:
            best_indices = acquisition.compute_radii(front.T[:, :, None], directions).argmax(axis=0)
            front = front[np.unique(best_indices)]
        candidates = self._generator.generate_candidates(
            count, parents, parent_directions, front, factor * _UPPER_BOUND_Z_SCORE
        )
        if len(candidates) == 0:
            return mutants

        pending = pending[-_MAX_PENDING_COUNT:]
        queries = EncodedRows(self._encoding, np.concatenate([pending, candidates]))
        normals = factor * _DEVIATION_FACTOR * self._draw_normals(len(queries))
        samples = posterior.sample_utilities(queries, normals)
        radii = acquisition.compute_radii(samples, directions)
        base = np.maximum(front_radii, radii[: len(pending)].max(axis=0, initial=0))
        volumes = acquisition.compute_volumes(
            np.vstack([base, radii[len(pending) :]]), len(samples)
        )
        selected = acquisition.select_greedily(volumes[1:], volumes[0], count - len(mutants))
        return np.concatenate([candidates[selected], mutants])

    def estimate_hypervolumes(self, row_counts: list[int]) -> list[float]:
        """Return the hypervolume of each number of first rows, up to a common factor."""
        self._posterior.update_front()
        m = self._posterior.objective_count
        directions = acquisition.draw_directions(_DIRECTION_COUNT, m, 1, self._rng)
        radii = np.array([self._compute_radii(count, directions) for count in row_counts])
        volumes: list[float] = acquisition.compute_volumes(radii, m).sum(axis=1).tolist()
        return volumes

    def _has_stalled(self, front_radii: Float32s, directions: Floats) -> bool:
        earlier_count = int((1 - _STALL_ROW_FRACTION) * len(self._observations))
        radii = np.array([self._compute_radii(earlier_count, directions), front_radii])
        earlier, current = acquisition.compute_volumes(radii, directions.shape[1]).sum(axis=1)
        return bool(earlier > (1 - _STALL_GAIN) * current)

    def _compute_radii(self, row_count: int, directions: Floats) -> Float32s:
        """Return the radii of the front of the first ``row_count`` rows."""
        front = self._posterior.compute_utilities(self._posterior.find_front(row_count))
        return acquisition.compute_front_radii(front, directions)

    def _draw_normals(self, query_count: int) -> Float32s:
        shape = self._posterior.model_count, query_count, _DIRECTION_COUNT
        size = math.prod(shape)
        # Drawing them anew for each batch would cost more than using them.
        if len(self._normals) < 2 * size:
            self._normals = self._rng.standard_normal(3 * size, np.float32)
        offset = self._rng.integers(len(self._normals) - size)
        return self._normals[offset : offset + size].reshape(shape)

    def _select_parents(self, directions: Floats) -> CodeRows:
        """Return, for each direction, one of the evaluated solutions with the largest radii."""
        observations, posterior = self._observations, self._posterior
        successes = np.flatnonzero(observations.success_counts)
        violations = observations.violations[successes]
        if len(posterior.front_rows) == 0:
            rows = successes
            order = np.tile(np.argsort(violations, kind="stable")[:64], (len(directions), 1))
        else:
            recent_rows = successes[violations <= 0][-_RECENT_PARENT_COUNT:]
            # The latest row wins a tie, so that the search moves across plateaus.
            rows = np.union1d(posterior.front_rows, recent_rows)[::-1]
            utilities = posterior.compute_utilities(rows).T[:, :, None]
            radii = acquisition.compute_radii(utilities, directions)
            order = np.argsort(-radii.T, axis=1)
        ranks = self._rng.geometric(_TOP_RANK_PROBABILITY, len(directions))
        ranks = np.minimum(ranks, order.shape[1]) - 1
        return observations.codes[rows[order[np.arange(len(directions)), ranks]]]
