"""Building a `Table` with few of its solutions and finding its Pareto set, against moocore."""

from collections.abc import Iterator

import moocore
import numpy as np
import pandas as pd
from harness import Row, measure_best_time

import pyela

OBJECTIVES = ["f", "g"]


def time_pareto_set(row_count: int, n: int, value_count: int) -> tuple[float, float]:
    """Return the times of pyela, and of averaging with pandas and filtering with moocore."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(value_count, size=(row_count, n)))
    frame[OBJECTIVES] = rng.random((row_count, 2))
    return (
        measure_best_time(
            lambda: pyela.pareto_set(pyela.Table(frame, minimise=OBJECTIVES), n_jobs=1)
        ),
        measure_best_time(
            lambda: moocore.is_nondominated(frame.groupby(list(range(n))).mean().to_numpy())
        ),
    )


def generate_rows() -> Iterator[Row]:
    cases = {
        f"{row_count:,} rows, {n} variables of {value_count} values": time_pareto_set(
            row_count, n, value_count
        )
        for row_count in (10**4, 10**6)
        for n, value_count in ((40, 2), (10, 8))
    }
    yield Row("Pareto set of a sparse table", "pandas `groupby` and moocore", cases)
