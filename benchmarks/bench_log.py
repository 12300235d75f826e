"""Writing and reading an evaluation log, against pandas on the same table."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, measure_best_time

import pyela
from pyela.evaluation.log_file import EvaluationLog
from pyela.evaluation.records import Evaluations
from pyela.evaluation.tables import to_history_table

PROBLEM = pyela.BlackBox(lambda x: (0, 0), pyela.BitStrings(30), maximise=[True, True])


def make_evaluations(row_count: int) -> Evaluations:
    rng = np.random.default_rng(1)
    codes, outputs = rng.integers(2, size=(row_count, PROBLEM.n)), rng.random((row_count, 2))
    return Evaluations(codes, outputs, np.zeros(row_count), rng.random(row_count), {})


def time_append(path: Path, row_count: int) -> tuple[float, float]:
    evaluations = make_evaluations(row_count)
    table = to_history_table(PROBLEM, evaluations)
    with EvaluationLog(path, PROBLEM, "0.0") as log:
        seconds = measure_best_time(lambda: log.append_rows(evaluations))
    with path.open("w") as file:
        return seconds, measure_best_time(lambda: table.to_csv(file, header=False, index=False))


def time_resume(path: Path, row_count: int) -> tuple[float, float]:
    def open_log() -> None:
        with EvaluationLog(path, PROBLEM, "0.0"):
            pass

    with EvaluationLog(path, PROBLEM, "0.0") as log:
        log.append_rows(make_evaluations(row_count))
    return measure_best_time(open_log), measure_best_time(lambda: pd.read_csv(path))


def generate_rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        cases = {f"{n:,} rows": time_append(Path(directory, f"a{n}"), n) for n in (1, 100_000)}
        yield Row("Append to a log of 30 bits", "`DataFrame.to_csv`", cases)
        cases = {f"{n:,} rows": time_resume(Path(directory, f"b{n}"), n) for n in (2000, 100_000)}
        yield Row("Open and validate a log of 30 bits", "`pandas.read_csv`", cases)
