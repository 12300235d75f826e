"""Loading a `Table` from a file, against `pandas.read_csv` and a `Table` of its DataFrame."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import Row, measure_best_time

import pyela

OBJECTIVES = ["time", "memory"]
BASELINE = "`pandas.read_csv` and `Table`"


def make_cases() -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Yield the name, the 10^6 rows and the CSV options of each case."""
    numeric = pd.DataFrame(np.indices([10] * 6).reshape(6, -1).T, columns=list("abcdef"))
    numeric[OBJECTIVES] = np.random.default_rng(1).random((len(numeric), 2)) * 100
    yield "numeric", numeric, {}
    labels = np.array([f"option_{letter}" for letter in "abcdefghij"])
    yield "text", numeric.assign(**{name: labels[numeric[name]] for name in "abc"}), {}
    incomplete = numeric.copy()
    incomplete.loc[::100, OBJECTIVES] = np.nan
    yield "incomplete", incomplete, {}
    failed = numeric.astype({"time": object})
    failed.loc[::100, "time"] = "timeout"
    yield "timeouts", failed, {}
    yield "semicolons", numeric, {"sep": ";", "decimal": ","}


def make_bit_table(row_count: int, n: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    bits = pd.DataFrame(rng.integers(2, size=(row_count, n))).add_prefix("x")
    return bits.join(pd.DataFrame(rng.random((row_count, 2)), columns=OBJECTIVES))


def time_loading(path: Path, options: dict[str, Any]) -> tuple[float, float]:
    return (
        measure_best_time(lambda: pyela.Table(path, minimise=OBJECTIVES)),
        measure_best_time(lambda: pyela.Table(pd.read_csv(path, **options), minimise=OBJECTIVES)),
    )


def generate_rows() -> Iterator[Row]:
    cases = {}
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for name, frame, options in make_cases():
            frame.to_csv(path, index=False, **options)
            cases[name] = time_loading(path, options)
        yield Row("Load a CSV table of 10⁶ rows", BASELINE, cases, "0.5x")
        cases = {}
        for row_count, n in (2_000, 500), (100_000, 40):
            make_bit_table(row_count, n).to_csv(path, index=False)
            cases[f"{row_count:,} rows of {n} bits"] = time_loading(path, {})
        yield Row("Load a wide CSV table", BASELINE, cases)
