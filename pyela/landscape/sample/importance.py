"""The importance of each factor: its total effect, as a fraction of an objective's variance.

It is exact for a full grid. Otherwise it is half the increase in a model's held-out squared error
when the factor takes its value from another row, which estimates the same quantity.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from pyela._validation.arrays import Floats
from pyela.landscape.sample.design_matrices import (
    MIN_COLUMN_LIMIT,
    Indices,
    build_variable_matrix,
)
from pyela.landscape.sample.factors import Factors, encode_factors
from pyela.landscape.sample.model_fit import (
    RIDGE_PENALTIES,
    compute_held_out_residuals,
    decompose_matrix,
    normalise_matrix,
    standardise_columns,
)
from pyela.landscape.sample.residual_forest import ResidualForest
from pyela.landscape.sample.rows import Sample
from pyela.spaces import Codes

MIN_MODEL_ROWS, MAX_MODEL_ROWS = 10, 3000
_MAX_MODEL_VALUES = 6_000_000
_FOLD_COUNT = 5
# Further folds are skipped once this many rows have been held out.
_MIN_HELD_OUT_ROWS = 1000
# Each held-out row takes values from several others, for about this many trials in a fold.
_TRIALS_PER_FOLD = 400
_MAX_SCREENED_FACTORS = 1000
# Trees are for interactions, so a product counts more than an additive term of equal variance.
_PRODUCT_PRIORITY = 4
# A smaller fraction of the variance is not worth modelling.
MIN_RESIDUAL_VARIANCE = 1e-3


class Importance(NamedTuple):
    """Arrays with a row per objective.

    Attributes
    ----------
    values, errors : ndarray of shape (m, factor_count)
        The total effects, and their standard errors. NaN where the objective or factor is constant.
    scores : ndarray of shape (m,)
        The held-out R² of the model; 1 for a full grid.
    is_exact : bool
        Whether the sample is a full grid, for which no model is needed.
    """

    values: Floats
    errors: Floats
    scores: Floats
    is_exact: bool


class ModelRows(NamedTuple):
    """The rows that models are fitted to: the factors' codes, and the standardised objectives."""

    codes: Codes
    targets: Floats
    factors: Factors


def select_model_rows(sample: Sample, factors: Factors) -> ModelRows:
    """Return up to ``MAX_MODEL_ROWS`` rows, with the rarest values of large categories merged."""
    rows = sample.shuffled_rows[: min(MAX_MODEL_ROWS, _MAX_MODEL_VALUES // len(factors.names))]
    codes = encode_factors(sample, rows)
    is_category = (factors.sizes > 2) & ~factors.is_ordered
    sizes = factors.sizes.copy()
    if sizes[is_category].sum() > MIN_COLUMN_LIMIT:
        limit = max(2, MIN_COLUMN_LIMIT // int(is_category.sum()))
        for index in np.flatnonzero(is_category & (sizes > limit)):
            column = codes[:, index]
            frequency_ranks = np.argsort(np.argsort(-np.bincount(column), kind="stable"))
            row_ranks = frequency_ranks[column]
            clipped_ranks = np.minimum(row_ranks, limit - 1)
            codes[:, index] = clipped_ranks
            sizes[index] = limit
    targets = standardise_columns(sample.objectives[rows])
    return ModelRows(codes, targets, factors._replace(sizes=sizes))


def build_grid(sample: Sample, factors: Factors) -> tuple[Floats, Indices] | None:
    """Return a full grid's standardised objectives, and the factor of each axis after the first.

    The result is None unless the sample has every combination of the factors' values.
    """
    if len(sample) < 2 or math.prod(factors.sizes.tolist()) != len(sample):
        return None
    varying = np.flatnonzero(factors.sizes > 1)
    grid = np.empty((len(sample.maximise), *factors.sizes[varying]))
    grid[:, *sample.codes.T[varying]] = standardise_columns(sample.objectives).T
    return grid, varying


def compute_importance(sample: Sample, factors: Factors) -> Importance:
    """Compute the total effect of each factor on each objective."""
    m = len(sample.maximise)
    values, errors = np.full((2, m, len(factors.names)), np.nan)
    scores = np.full(m, np.nan)
    if (full_grid := build_grid(sample, factors)) is not None:
        grid, varying = full_grid
        for j in np.flatnonzero(grid.reshape(m, -1).any(axis=1)):
            values[j, varying] = [grid[j].var(axis=axis).mean() for axis in range(len(varying))]
            errors[j, varying], scores[j] = 0, 1
    elif len(sample) >= MIN_MODEL_ROWS:
        rows = select_model_rows(sample, factors)
        effects, squared_errors = _cross_validate(rows)
        is_varying = rows.targets.any(axis=0)
        is_defined = np.outer(is_varying, np.ptp(rows.codes, axis=0) > 0)
        # The held-out rows' own variance is the scale, since a few rows can hold most of it.
        variances = np.maximum((rows.targets[: len(effects)] ** 2).mean(axis=0), 1e-12)
        effects /= variances[:, None]
        values[is_defined] = np.maximum(effects.mean(axis=0), 0)[is_defined]
        errors[is_defined] = effects.std(axis=0)[is_defined] / math.sqrt(len(effects))
        scores[is_varying] = 1 - (squared_errors.mean(axis=0) / variances)[is_varying]
    return Importance(values, errors, scores, full_grid is not None)


def _cross_validate(rows: ModelRows) -> tuple[Floats, Floats]:
    """Return the effects (rows, m, factors) and squared errors (rows, m) of the first rows."""
    rng, row_count = np.random.default_rng(0), len(rows.codes)
    matrix, column_factors = build_variable_matrix(rows.codes, *rows.factors[2:])
    normalise_matrix(matrix)
    effects, squared_errors = [], []
    for held_out in np.array_split(np.arange(row_count), _FOLD_COUNT):
        if held_out[0] >= _MIN_HELD_OUT_ROWS:
            break
        trial_count = math.ceil(_TRIALS_PER_FOLD / len(held_out))
        donors = (held_out + rng.integers(1, row_count, (trial_count, len(held_out)))) % row_count
        fold = _Fold(rows.codes, matrix, column_factors, held_out, donors)
        results = [fold.measure_effects(target, rng) for target in rows.targets.T]
        effects.append(np.stack([result[0] for result in results], axis=1))
        squared_errors.append(np.column_stack([result[1] for result in results]))
    return np.concatenate(effects), np.concatenate(squared_errors)


class _Fold:
    """A split of the rows. ``donors[trial, i]`` is the source of values for ``held_out[i]``."""

    def __init__(
        self,
        codes: Codes,
        matrix: Floats,
        column_factors: Indices,
        held_out: Indices,
        donors: Indices,
    ) -> None:
        self._codes, self._held_out, self._donors = codes, held_out, donors
        self._training = np.delete(np.arange(len(codes)), held_out)
        self._matrix = matrix - matrix[self._training].mean(axis=0)
        self._training_matrix = self._matrix[self._training]
        self._spectrum = decompose_matrix(self._training_matrix)
        self._column_factors = column_factors

    def measure_effects(self, target: Floats, rng: Generator) -> tuple[Floats, Floats]:
        """Return each held-out row's effects by factor, and its squared error.

        The model is additive, plus a forest for the residuals.
        """
        codes, held_out, values = self._codes, self._held_out, target[self._training]
        terms, residuals = self._fit_additive_model(values)
        errors = target[held_out] - values.mean()
        changes = np.zeros((codes.shape[1], *self._donors.shape))
        if residuals.var() > MIN_RESIDUAL_VARIANCE:
            factors = self._rank_factors(terms, residuals)
            forest = ResidualForest(codes[self._training], residuals, factors, rng)
            errors -= forest.add_changes(codes[held_out], codes[self._donors], changes)
            # The interactions were noise to the first fit.
            terms, _ = self._fit_additive_model(values - forest.out_of_bag_predictions)
        errors -= terms[:, held_out].sum(axis=0)
        changes += terms[:, self._donors] - terms[:, None, held_out]
        return (changes * (changes / 2 - errors)).mean(axis=1).T, errors**2

    def _fit_additive_model(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the ridge model's term by factor and row, and its leave-one-out residuals."""
        eigenvalues, vectors = self._spectrum
        centred = values - values.mean()
        residuals = compute_held_out_residuals(self._spectrum, centred[:, None])[0]
        best = (residuals**2).mean(axis=0).argmin()
        dual_weights = vectors @ (centred @ vectors / (eigenvalues + RIDGE_PENALTIES[best]))
        weights = dual_weights @ self._training_matrix
        columns = np.arange(len(weights))
        shape = self._codes.shape[1], len(weights)
        by_factor = sparse.csr_array((weights, (self._column_factors, columns)), shape=shape)
        return by_factor @ self._matrix.T, residuals[:, best]

    def _rank_factors(self, terms: Floats, residuals: Floats) -> Indices:
        """Order the factors by their additive variance, plus that of their best product term."""
        # The first column of a factor is its linear term, or the indicator of its first value.
        factors, columns = np.unique(self._column_factors, return_index=True)
        priorities = terms.var(axis=1)
        leading = np.argsort(-priorities[factors], kind="stable")[:_MAX_SCREENED_FACTORS]
        scores = standardise_columns(self._training_matrix[:, columns[leading]])
        covariances = (scores.T * residuals) @ scores / len(scores)
        np.fill_diagonal(covariances, 0)
        priorities[factors[leading]] += _PRODUCT_PRIORITY * (covariances**2).max(axis=1)
        return np.argsort(-priorities.round(10), kind="stable")
