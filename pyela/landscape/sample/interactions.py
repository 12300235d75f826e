"""The interaction of two factors: the variance that their products add to an additive model.

It is exact for a full grid. Otherwise it is the gain in leave-one-out R².
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyela._validation.arrays import Floats
from pyela.landscape.sample.design_matrices import build_variable_matrix
from pyela.landscape.sample.factors import Factors
from pyela.landscape.sample.importance import (
    MIN_MODEL_ROWS,
    MIN_RESIDUAL_VARIANCE,
    Importance,
    ModelRows,
    build_grid,
    select_model_rows,
)
from pyela.landscape.sample.model_fit import (
    RIDGE_PENALTIES,
    decompose_matrix,
    normalise_matrix,
    score_penalties,
)
from pyela.landscape.sample.rows import Sample

# For each objective, the pairs of this many factors are tested: those of the largest importance.
MAX_PAIRED_FACTORS = 12
_MAX_COLUMNS_PER_FACTOR = 6
_PAIR_PENALTIES = np.logspace(-4, 3, 8)


class Interaction(NamedTuple):
    """The indices of an objective and two factors, a share of variance, and its standard error."""

    objective: int
    first: int
    second: int
    value: float
    error: float


def compute_interactions(
    sample: Sample, factors: Factors, importance: Importance
) -> list[Interaction]:
    """Return the interactions of each objective's most important factors, the largest first."""
    pairs = []
    for values in importance.values:
        indices = np.argsort(-values, kind="stable")[:MAX_PAIRED_FACTORS]
        indices = np.sort(indices[np.isfinite(values[indices])])
        pairs.append(list(itertools.combinations(indices.tolist(), 2)))
    interactions: list[Interaction] = []
    if (full_grid := build_grid(sample, factors)) is not None:
        grid, varying = full_grid
        for j, objective_pairs in enumerate(pairs):
            for pair in objective_pairs:
                axes = np.flatnonzero(~np.isin(varying, pair))
                means = grid[j].mean(axis=tuple(axes))
                effects = means - means.mean(axis=0) - means.mean(axis=1)[:, None]
                interactions.append(Interaction(j, *pair, float(effects.var()), 0.0))
    elif len(sample) >= MIN_MODEL_ROWS:
        interactions += _estimate_interactions(select_model_rows(sample, factors), pairs)
    return sorted(interactions, key=lambda interaction: -interaction.value)


def _estimate_interactions(
    rows: ModelRows, pairs: list[list[tuple[int, int]]]
) -> Iterator[Interaction]:
    """Add each pair's terms to the additive ridge model, by the Woodbury identity."""
    matrix, column_factors = build_variable_matrix(rows.codes, *rows.factors[2:])
    values, vectors = spectrum = decompose_matrix(normalise_matrix(matrix))
    penalties = RIDGE_PENALTIES[score_penalties(spectrum, rows.targets).argmax(axis=0)]
    for j, (target, penalty) in enumerate(zip(rows.targets.T, penalties, strict=True)):
        shrinkages = values / (values + penalty)
        residuals = target - vectors @ (shrinkages * (target @ vectors))
        diagonal = 1 - 1 / len(target) - vectors**2 @ shrinkages
        squared_errors = (residuals / diagonal) ** 2
        if squared_errors.mean() <= MIN_RESIDUAL_VARIANCE:
            continue
        for pair in pairs[j]:
            first, second = (
                _select_main_columns(matrix[:, column_factors == factor]) for factor in pair
            )
            terms = normalise_matrix(np.einsum("ri,rj->rij", first, second).reshape(len(first), -1))
            # The part of the terms that the additive model does not fit, in orthogonal directions.
            remainders = terms - vectors @ (shrinkages[:, None] * (vectors.T @ terms))
            variances, rotation = np.linalg.eigh(terms.T @ remainders)
            directions = remainders @ rotation
            gains = 1 / (np.abs(variances)[:, None] + _PAIR_PENALTIES)
            new_residuals = residuals[:, None] - directions @ (
                gains * (target @ directions)[:, None]
            )
            new_errors = (new_residuals / (diagonal[:, None] - directions**2 @ gains)) ** 2
            reductions = squared_errors - new_errors[:, new_errors.mean(axis=0).argmin()]
            error = float(reductions.std()) / math.sqrt(len(reductions))
            yield Interaction(j, *pair, max(float(reductions.mean()), 0.0), error)


def _select_main_columns(block: Floats) -> Floats:
    """Return the columns of the largest variance: the lowest frequencies, or commonest values."""
    return block[
        :, np.argsort(-block.var(axis=0).round(12), kind="stable")[:_MAX_COLUMNS_PER_FACTOR]
    ]
