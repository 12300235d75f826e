"""The held-out fit of additive and pairwise models: ridge regression with exact leave-one-out."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyela._validation.arrays import Floats
from pyela.landscape.sample.design_matrices import iterate_designs
from pyela.spaces import Codes, Space

MIN_FIT_ROWS = 8
# Relative to a kernel whose diagonal has mean 1.
RIDGE_PENALTIES = np.logspace(-6, 4, 21)
# The weight of the squared kernel, whose terms are the products of two additive terms.
PAIR_WEIGHT = 0.3
_MIN_EIGENVALUE = 1e-10
# Rounding hides the differences between BLAS builds and thread counts.
_SCORE_DECIMALS = 6
_MIN_SCORE_GAIN = 1e-3


class Spectrum(NamedTuple):
    """The positive eigenvalues of a centred kernel matrix, and their eigenvectors as columns."""

    values: Floats
    vectors: Floats


class ModelFit(NamedTuple):
    """The results of ``compute_fit_scores``, and the design of each best additive model."""

    additive: Floats
    pairwise: Floats
    design_names: list[str]


def compute_fit_scores(
    space: Space, codes: ArrayLike, objectives: ArrayLike
) -> tuple[Floats, Floats]:
    """Compute the leave-one-out R² of an additive and of a pairwise model of each objective.

    Parameters
    ----------
    space : Space
        The space of the solutions.
    codes : array_like of shape (rows, n)
        Distinct solutions. Time is cubic in ``rows``.
    objectives : array_like of shape (rows, m)
        Their objective values. Rows with a non-finite value are left out.

    Returns
    -------
    additive, pairwise : ndarray of shape (m,)
        The best score over the ridge penalties and the space's designs: 1 is an exact fit, and
        about 0 or less is no better than the mean. The pairwise model includes the additive one,
        so its score is never lower. NaN for a constant objective, or with fewer than 8 rows.
    """
    values = np.asarray(objectives, float)
    is_finite = np.isfinite(values).all(axis=1)
    fit = fit_models(space, np.asarray(codes, np.int64)[is_finite], values[is_finite])
    return fit.additive, fit.pairwise


def fit_models(space: Space, codes: Codes, values: Floats) -> ModelFit:
    """Score the models of ``compute_fit_scores`` on finite ``values``."""
    additive, pairwise = np.full((2, values.shape[1]), np.nan)
    names = np.full(values.shape[1], "", dtype=object)
    if len(codes) < MIN_FIT_ROWS:
        return ModelFit(additive, pairwise, names.tolist())
    targets = standardise_columns(values)
    for design in iterate_designs(space, codes):
        matrix = normalise_matrix(design.matrix)
        scores = score_penalties(decompose_matrix(matrix), targets).max(axis=0)
        # An edge is a sum of two arcs, so those designs can tie. The first has fewer terms.
        names[~(scores <= additive + _MIN_SCORE_GAIN)] = design.name
        additive = np.fmax(additive, scores)
        if design.has_pairs:
            kernel = matrix @ matrix.T
            spectrum = decompose_kernel(kernel + PAIR_WEIGHT * kernel**2)
            pairwise = np.fmax(pairwise, score_penalties(spectrum, targets).max(axis=0))
    scores = np.where(targets.any(axis=0), [additive, np.fmax(additive, pairwise)], np.nan)
    additive, pairwise = scores.round(_SCORE_DECIMALS)
    return ModelFit(additive, pairwise, names.tolist())


def standardise_columns(values: Floats) -> Floats:
    """Return ``values`` with mean 0 and variance 1 in each column; 0 in a constant column."""
    # numpy reduces contiguous columns much faster than short rows.
    columns = np.asfortranarray(values)
    minima, maxima = columns.min(axis=0), columns.max(axis=0)
    magnitudes = np.maximum(-minima, maxima)
    divisors = np.where(magnitudes > 0, magnitudes, 1)
    scaled = values / divisors
    centred = scaled - scaled.mean(axis=0)
    is_varying = minima / divisors < maxima / divisors
    return np.asarray(centred * is_varying / np.where(is_varying, centred.std(axis=0), 1))


def average_defined(values: NDArray[Any]) -> float:
    """Return the mean of the ``values`` that are not NaN, or NaN if there is none."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


def normalise_matrix(matrix: Floats) -> Floats:
    """Centre the columns of ``matrix`` in place, and scale its mean squared row norm to 1."""
    matrix -= matrix.mean(axis=0)
    variance = np.vdot(matrix, matrix) / len(matrix)
    matrix *= variance**-0.5 if variance > _MIN_EIGENVALUE**2 else 0
    return matrix


def decompose_kernel(kernel: Floats) -> Spectrum:
    """Return the spectrum of ``kernel`` after centring its rows and columns."""
    means = kernel.mean(axis=0)
    offsets = means - means.mean()
    centred = kernel - means - offsets[:, None]
    values, vectors = np.linalg.eigh(centred)
    is_positive = values > _MIN_EIGENVALUE
    return Spectrum(values[is_positive], vectors[:, is_positive])


def decompose_matrix(matrix: Floats) -> Spectrum:
    """Return the spectrum of ``matrix @ matrix.T``, for a ``matrix`` with centred columns."""
    if matrix.shape[1] >= len(matrix):
        return decompose_kernel(matrix @ matrix.T)
    values, vectors = np.linalg.eigh(matrix.T @ matrix)
    is_positive = values > _MIN_EIGENVALUE
    return Spectrum(
        values[is_positive], matrix @ (vectors[:, is_positive] / values[is_positive] ** 0.5)
    )


def score_penalties(spectrum: Spectrum, targets: Floats) -> Floats:
    """Return the leave-one-out R² for each penalty (rows) and each standardised target."""
    return np.asarray(1 - (compute_held_out_residuals(spectrum, targets) ** 2).mean(axis=1).T)


def compute_held_out_residuals(spectrum: Spectrum, targets: Floats) -> Floats:
    """Return the leave-one-out residuals of centred ``targets``, by target, row and penalty."""
    values, vectors = spectrum
    shrinkages = values[:, None] / (values[:, None] + RIDGE_PENALTIES)
    # The intercept has no penalty, and adds 1 / rows to each leverage.
    leverages = 1 / len(targets) + vectors**2 @ shrinkages
    fitted = vectors @ (shrinkages * (targets.T @ vectors)[:, :, None])
    return np.asarray((targets.T[:, :, None] - fitted) / (1 - leverages))
