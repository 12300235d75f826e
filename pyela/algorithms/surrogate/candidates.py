"""Candidates for a batch: from searching the models, and from varying good solutions."""

import math

import numpy as np
from numpy.random import Generator

from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate import acquisition
from pyela.algorithms.surrogate.constraints import CheapConstraints
from pyela.algorithms.surrogate.encoding import CodeRows, EncodedRows, Encoding, Indices
from pyela.algorithms.surrogate.observations import Observations
from pyela.algorithms.surrogate.posterior import Posterior
from pyela.algorithms.surrogate.sampling import Sampler, draw_seed

# The shares of the candidates that come from searching the model and from varying the parents.
# The rest are mutants of the best of those.
_SEARCH_SHARE = 0.4
_VARIATION_SHARE = 0.3
_CROSSOVER_SHARE = 0.4
_CHEBYSHEV_SHARE = 0.6
_CANDIDATES_PER_RUN = 5

# The work for each proposal. Its unit is roughly a nanosecond, but it is never measured, so that
# results do not depend on the machine's load. It is scaled down past _FULL_WORK_ROW_COUNT rows.
_TABLE_WORK = 200_000
_SEARCH_WORK = 350_000
_PREDICTION_WORK = 400_000
_MIN_CANDIDATES, _MAX_CANDIDATES = 6, 80
_FULL_WORK_ROW_COUNT = 3000
_MIN_WORK_SCALE = 0.3
# The candidates that are sampled jointly, beyond those that the batch needs.
_MAX_EXTRA_CANDIDATES = 200


class CandidateGenerator:
    """Generates allowed solutions, and screens them with the models of ``posterior``."""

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
        self._constraints, self._sampler, self._rng = constraints, sampler, rng

    def generate_candidates(
        self, count: int, parents: EncodedRows, directions: Floats, front: Floats, z_score: float
    ) -> CodeRows:
        """Return a few candidates for each of ``count`` proposals, the most promising first.

        Each of ``parents`` is improved along its row of ``directions``. Candidates are compared
        with the utilities ``front`` at ``z_score`` deviations above their means.
        """
        sampler, rng = self._sampler, self._rng
        work_scale = float(
            np.clip(_FULL_WORK_ROW_COUNT / len(self._observations), _MIN_WORK_SCALE, 1)
        )
        candidate_count = count * self._count_candidates(work_scale)
        selected_count = count + min(5 * count + 16, _MAX_EXTRA_CANDIDATES)
        searched, search_origins = self._search_models(
            work_scale * count, _SEARCH_SHARE * candidate_count, parents, directions
        )
        # An origin is the index of a candidate's parent. Distances are faster in that order.
        origins = np.sort(rng.integers(len(parents), size=int(_VARIATION_SHARE * candidate_count)))
        varied = self._vary_parents(parents.codes, origins)
        listed = sampler.sample_listed(int(candidate_count))
        codes = np.concatenate([searched, varied, listed])
        origins = np.concatenate([search_origins, origins, np.full(len(listed), -1)])
        allowed = sampler.select_allowed(codes)
        codes, origins = codes[allowed], origins[allowed]
        if len(codes) == 0:
            return codes
        scores = self._score_candidates(codes, front, z_score)

        best = _select_diverse(scores, origins, selected_count)
        mutant_count = int((1 - _SEARCH_SHARE - _VARIATION_SHARE) * candidate_count)
        sources = np.sort(best[(len(best) * rng.random(mutant_count) ** 2).astype(int)])
        mutants = sampler.mutate_solutions(codes[sources], 0.8)
        if len(allowed := sampler.select_allowed(mutants, codes)) > 0:
            codes = np.concatenate([codes, mutants[allowed]])
            origins = np.concatenate([origins, origins[sources[allowed]]])
            scores = np.concatenate(
                [scores, self._score_candidates(mutants[allowed], front, z_score)]
            )
        return codes[_select_diverse(scores, origins, selected_count)]

    def _count_candidates(self, work_scale: float) -> float:
        """Return how many candidates can be screened for each proposal."""
        posterior = self._posterior
        row_count = min(posterior.window_size, len(self._observations))
        distance_work = 0.08 * self._encoding.attribute_count * posterior.flag_used_metrics().sum()
        work = row_count * (distance_work + posterior.model_count * (4 + 0.02 * row_count))
        return float(
            np.clip(work_scale * _PREDICTION_WORK / work, _MIN_CANDIDATES, _MAX_CANDIDATES)
        )

    def _search_models(
        self, work_scale: float, candidate_count: float, parents: EncodedRows, directions: Floats
    ) -> tuple[CodeRows, Indices]:
        """Return the engine's solutions of linearised models, and the index of each one's start."""
        posterior, encoding, rng = self._posterior, self._encoding, self._rng
        row_count = min(posterior.window_size, len(self._observations))
        work = posterior.model_count * (
            0.4 * row_count * encoding.attribute_count + 5 * encoding.feature_count
        )
        total_run_count = math.ceil(candidate_count / _CANDIDATES_PER_RUN)
        start_count = min(len(parents), total_run_count, math.ceil(work_scale * _TABLE_WORK / work))
        run_count = math.ceil(total_run_count / start_count)
        starts = parents.select_rows(np.arange(start_count))
        outputs = posterior.linearise_outputs(starts)
        is_used = posterior.flag_used_metrics().any(axis=0)
        if (model := self._constraints.update_model()) is not None:
            tables = np.broadcast_to(model.table, (start_count, encoding.feature_count))
            outputs.append((np.minimum(model.predict_values(starts), 0), tables))
            is_used[:] = True  # The model of the violation blends all metrics.
        codes, origins = encoding.build_walker(is_used).search_models(
            np.stack([tables for _, tables in outputs], axis=1),
            starts.codes,
            np.column_stack([values for values, _ in outputs]),
            _draw_scalarisations(directions[:start_count], run_count, rng),
            self._sampler.excluded,
            int(work_scale * _SEARCH_WORK / (start_count * run_count)),
            draw_seed(rng),
        )
        return codes, origins.astype(np.intp)

    def _vary_parents(self, parents: CodeRows, indices: Indices) -> CodeRows:
        """Return a mutant, or less often a cross with another parent, for each of ``indices``."""
        rng, targets = self._rng, parents[indices]
        donors = parents[rng.integers(len(parents), size=len(indices))]
        rates = rng.random((len(indices), 1)) - (1 - _CROSSOVER_SHARE)
        crosses = self._encoding.cross_solutions(targets, donors, rng.random(targets.shape) < rates)
        is_crossed = (crosses != targets).any(axis=1, keepdims=True)
        return np.where(is_crossed, crosses, self._sampler.mutate_solutions(targets, 0.5))

    def _score_candidates(self, codes: CodeRows, front: Floats, z_score: float) -> Floats:
        """Return the upper bounds' margins over ``front``, discounted by P(infeasible)."""
        queries = EncodedRows(self._encoding, codes)
        utilities, log_probabilities = self._posterior.predict_upper_bounds(queries, z_score)
        if len(front) == 0:
            return log_probabilities
        margins = acquisition.compute_margins(utilities, front)
        log_probabilities = log_probabilities.clip(-30)
        scores: Floats = margins * np.exp(np.sign(margins) * log_probabilities)
        # A likely violator ranks below a feasible candidate that is only just dominated.
        return scores + 0.01 * np.minimum(log_probabilities + 1, 0)


def _draw_scalarisations(directions: Floats, run_count: int, rng: Generator) -> Floats:
    """Return weights of shape (directions, run_count, 2, m): of a sum, and of a maximum."""
    count, m = directions.shape
    is_chebyshev = rng.random((count, run_count, 1)) < _CHEBYSHEV_SHARE
    spreads = rng.random((count, run_count, 1)) * np.where(is_chebyshev, 0.3, 1)
    rays = (directions[:, None] + 0.02) * np.exp(
        spreads * rng.standard_normal((count, run_count, m))
    )
    return np.stack(
        [np.where(is_chebyshev, 0.3, rays), np.where(is_chebyshev, 1 / rays, 0)], axis=2
    )


def _select_diverse(scores: Floats, origins: Indices, count: int) -> Indices:
    """Return ``count`` indices by descending score, including the best of each origin."""
    order = np.argsort(-scores, kind="stable")
    priorities = np.arange(len(order))
    best_indices = np.sort(np.unique(origins[order], return_index=True)[1])[: count // 2]
    priorities[best_indices] = -1
    return order[np.sort(np.argsort(priorities, kind="stable")[:count])]
