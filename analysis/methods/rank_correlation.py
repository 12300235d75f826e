"""Kendall's τ-b of all pairs of columns."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from scipy.stats import kendalltau
from threadpoolctl import threadpool_limits

from pyela.analysis.data.arguments import validate_job_count
from pyela.analysis.data.arrays import Floats

# Within both limits, matrix products are faster than sorting, and float32 counts row pairs exactly.
MAX_PRODUCT_ROWS, MAX_PRODUCT_ROWS_PER_COLUMN = 4000, 40


def kendall_matrix(table: pd.DataFrame, *, n_jobs: int | None = None) -> pd.DataFrame:
    """Compute Kendall's τ-b for each pair of columns, over the rows where neither is NaN.

    Parameters
    ----------
    table : DataFrame of shape (row_count, column_count)
        Numeric columns.
    n_jobs : int, optional
        The number of threads; by default one per core.

    Returns
    -------
    DataFrame of shape (column_count, column_count)
        The symmetric matrix. τ is NaN if either column is constant on the rows that are used.

    Notes
    -----
    For p columns and N ≤ min(4,000, 40 p) rows, it takes O(p² N²) operations in matrix products.
    Otherwise each pair of columns is one call of ``scipy.stats.kendalltau``: O(p² N log N) time.

    Examples
    --------
    >>> table = pd.DataFrame({"a": [1, 2, 3, 4, 5], "b": [1, 3, 2, 4, 5]})
    >>> kendall_matrix(table).round(3).to_numpy().tolist()
    [[1.0, 0.8], [0.8, 1.0]]
    """
    max_row_count = min(MAX_PRODUCT_ROWS, MAX_PRODUCT_ROWS_PER_COLUMN * table.shape[1])
    compute = _compute_by_products if len(table) <= max_row_count else _compute_by_sorting
    tau = compute(table.astype(float), effective_n_jobs(validate_job_count(n_jobs)))
    return pd.DataFrame(tau, table.columns, table.columns)


def _compute_by_products(table: pd.DataFrame, thread_count: int) -> Floats:
    """Return τ-b as a normalised product of the signs of the differences between all row pairs."""
    ranks = np.ascontiguousarray(table.rank(method="dense"), np.float32)
    has_nan = np.isnan(ranks).any(axis=0)
    concordance = np.zeros((len(has_nan), len(has_nan)), np.float32)
    # For each column, its untied row pairs among those that each column with NaN has.
    untied = np.zeros((len(has_nan), np.count_nonzero(has_nan)), np.float32)
    with threadpool_limits(thread_count, "blas"):
        for index in range(1, len(ranks)):
            signs = np.clip(ranks[:index] - ranks[index], -1, 1)
            is_missing = np.isnan(signs)
            signs[is_missing] = 0
            concordance += signs.T @ signs
            untied += np.abs(signs).T @ (~is_missing[:, has_nan]).astype(np.float32)
    counts = np.tile(concordance.diagonal().astype(float)[:, None], len(has_nan))
    counts[:, has_nan] = untied
    with np.errstate(invalid="ignore"):
        return np.asarray(concordance / np.sqrt(counts * counts.T))


def _compute_by_sorting(table: pd.DataFrame, thread_count: int) -> Floats:
    columns = np.ascontiguousarray(table.to_numpy().T)
    lower_triangle = Parallel(thread_count, require="sharedmem")(
        delayed(_compute_taus)(column, columns[:i]) for i, column in enumerate(columns)
    )
    tau = np.diag(np.where(table.nunique() > 1, 1.0, np.nan))
    for i, row in enumerate(lower_triangle):
        tau[i, :i] = tau[:i, i] = row
    return tau


def _compute_taus(x: Floats, others: Floats) -> Floats:
    """Return τ-b between ``x`` and each row of ``others``."""
    taus = np.full(len(others), np.nan)
    for index, y in enumerate(others):
        is_complete = ~(np.isnan(x) | np.isnan(y))
        if np.count_nonzero(is_complete) > 1:
            taus[index] = kendalltau(x[is_complete], y[is_complete]).statistic
    return taus
