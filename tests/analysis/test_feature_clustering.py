"""Kendall's τ matrix, and the clustering of features."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau

from pyela.analysis import associate, kendall_matrix
from pyela.analysis.methods import rank_correlation


def check_against_scipy(row_count, seed, n_jobs=1):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(0, [2, 9, 10**9, 10**9], (row_count, 4)).astype(float))
    table[2] += table[3]
    table[[1, 3]] = table[[1, 3]].mask(rng.random((row_count, 2)) < 0.2)
    tau = kendall_matrix(table, n_jobs=n_jobs)
    for a, b in zip(*np.triu_indices(4, 1), strict=True):
        complete = table[[a, b]].dropna()
        expected = kendalltau(complete[a], complete[b]).statistic if len(complete) > 1 else np.nan
        assert tau.loc[a, b] == pytest.approx(expected, abs=1e-12, nan_ok=True)
        assert tau.loc[b, a] == pytest.approx(expected, abs=1e-12, nan_ok=True)


@given(st.integers(2, 300), st.integers(0, 99))
def test_kendall_matrix_matches_scipy_with_ties_and_missing_values(row_count, seed):
    check_against_scipy(row_count, seed)


@pytest.mark.parametrize("row_count", [160, 161, 4000, 4001])
def test_kendall_matrix_matches_scipy_at_thresholds_of_methods(row_count, monkeypatch):
    if row_count >= 4000:  # Four columns stand for the hundred that this threshold needs.
        monkeypatch.setattr(rank_correlation, "MAX_PRODUCT_ROWS_PER_COLUMN", row_count)
    check_against_scipy(row_count, 0)


def test_kendall_matrix_matches_scipy_on_large_table_with_threads():
    check_against_scipy(65_536, 0, n_jobs=2)


def test_kendall_matrix_uses_complete_pairs_and_is_nan_where_undefined():
    columns = {
        "full": [1, 2, 3, np.inf],
        "two": [2, 1, np.nan, np.nan],
        "one": [np.nan, np.nan, np.nan, 1],
        "constant": 1,
    }
    expected = np.full((4, 4), np.nan)
    expected[:2, :2] = [[1, -1], [-1, 1]]
    np.testing.assert_allclose(kendall_matrix(pd.DataFrame(columns)), expected)


def test_associate_clusters_by_absolute_tau():
    a, b, c = np.random.default_rng(0).normal(size=(3, 200))
    table = pd.DataFrame(
        {"a": a, "b": b, "c": c, "-a": -a, "b³": b**3, "exp c": np.exp(c), "one": 1}
    )
    result = associate(table)
    groups = {frozenset(members.index) for _, members in result.clusters.groupby(result.clusters)}
    assert groups == {frozenset(g) for g in (["a", "-a"], ["b", "b³"], ["c", "exp c"])}
    assert result.constant == ["one"]


def test_associate_clusters_parameter_with_correlated_feature(dataset):
    result = associate(dataset)
    assert result.clusters["rho"] == result.clusters["x_rws"]
    assert result.tau.loc["rho", "x_rws"] > 0.95


def test_associate_prints_table_with_integer_column_names():
    table = pd.DataFrame(np.arange(12.0)[:, None] * [1, -1])
    assert associate(table, clusters=1).summary()["Most typical features"].item() == "0, 1"
