"""Benchmarks of the analyses, on synthetic tables shaped like a study's."""

import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from harness import Row, measure_time
from sklearn.ensemble import ExtraTreesRegressor

from pyela.analysis import Dataset, KernelRegressor, Validation
from pyela.report import write_report

TARGET_SECONDS = 60


def make_features(row_count: int, column_count: int) -> pd.DataFrame:
    """Correlated columns: a quarter have many ties, and two have missing values."""
    rng = np.random.default_rng(1)
    values = rng.random((row_count, 3)) @ rng.normal(size=(3, column_count))
    values += rng.random((row_count, column_count))
    values[:, ::4] = values[:, ::4].round(1)
    values[rng.random(row_count) < 0.05, 1:3] = np.nan
    names = [f"x{i}_{'aws' if i % 3 == 0 else 'rws'}" for i in range(column_count)]
    return pd.DataFrame(values, columns=names)


def make_runs(log_errors: np.ndarray) -> pd.DataFrame:
    """Thirty runs with ten checkpoints; `log_errors` has shape (instances, algorithms)."""
    keys = {
        "instance": range(len(log_errors)),
        "algorithm": range(log_errors.shape[1]),
        "run": range(30),
        "checkpoint": range(1, 11),
    }
    table = pd.MultiIndex.from_product(list(keys.values()), names=list(keys)).to_frame(index=False)
    scale = np.exp(log_errors[table["instance"], table["algorithm"]]) / table["checkpoint"]
    noise = np.random.default_rng(2).random(len(table))
    return table.assign(evaluations=10_000 * table["checkpoint"], epsilon=1 + scale * noise)


def measure_regression() -> Row:
    cases = {}
    for rows, columns in [(100, 28), (1000, 28), (1000, 128), (10_000, 28)]:
        X = make_features(rows, columns).to_numpy()
        y = np.exp(X[:, [0, 3]])
        cases[f"{rows:,} × {columns}"] = tuple(
            measure_time(partial(model.fit, X, y))
            for model in (KernelRegressor(), ExtraTreesRegressor())
        )
    return Row("Fit kernel regression, 100 to 10,000 rows", "scikit-learn's 100 extra trees", cases)


def make_dataset(feature_count: int, algorithm_count: int = 2) -> Dataset:
    """A study of 1,000 instances, with five standard feature sets."""
    table = make_features(1000, feature_count)
    runs = make_runs(table.iloc[:, 3 * np.arange(algorithm_count) % feature_count].to_numpy())
    rng = np.random.default_rng(3)
    parameters = {"n": rng.integers(64, 257, 1000), "m": rng.integers(2, 6, 1000)}
    parameters |= {"k": rng.integers(0, 9, 1000), "rho": rng.random(1000)}
    return Dataset(table.assign(instance=range(1000), evaluations=20_000, **parameters), runs)


def measure_report() -> Row:
    data = make_dataset(26)
    with tempfile.TemporaryDirectory() as output_directory:
        seconds = measure_time(
            lambda: write_report(data, output_directory, validation=Validation(n_jobs=2))
        )
    cases = {"26 features, 2 algorithms": (seconds, TARGET_SECONDS)}
    return Row("The default report on 1,000 instances, two cores", "the target", cases, "1x")


def generate_rows() -> Iterator[Row]:
    yield measure_regression()
    yield measure_report()
