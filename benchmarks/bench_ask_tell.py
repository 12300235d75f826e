"""`pyela ask` and `pyela tell` from the start of their process, against the imports they need."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Row, measure_best_time, run_command

import pyela

ROW_COUNT = 2000
VALUE_COUNT = 8
IMPORTS = "import pandas, scipy.linalg, scipy.sparse, scipy.special"


def write_inputs(directory: Path, n: int, m: int, row_count: int = ROW_COUNT) -> None:
    """Write a space file, a log of `row_count` rows, and a file of eight further results."""
    variables, objectives = [f"x{i}" for i in range(n)], [f"f{k}" for k in range(m)]
    lines = [f"minimise = {objectives}", "[variables]"]
    lines += (f"{name} = {{min = 0, max = {VALUE_COUNT - 1}}}" for name in variables)
    (directory / "space.toml").write_text("\n".join(lines))
    rng = np.random.default_rng(1)
    solutions = rng.integers(VALUE_COUNT, size=(row_count + 8, n))
    centres = rng.uniform(0, VALUE_COUNT, (m, 1, n))
    rows = np.hstack([solutions, ((solutions - centres) ** 2).sum(axis=2).T])
    header = ",".join(variables + objectives)
    np.savetxt(directory / "results.csv", rows[-8:], "%.17g", ",", header=header, comments="")
    space = pyela.Integers(dict.fromkeys(variables, range(VALUE_COUNT)))
    optimiser = pyela.Optimiser(space, minimise=objectives, log=directory / "original.csv")
    optimiser.tell_results(solutions[:-8], rows[:-8, n:])


def time_command(directory: Path, command: str, *arguments: object) -> float:
    def run_on_copy() -> None:
        log = shutil.copy(directory / "original.csv", directory / "log.csv")
        run_command(command, directory / "space.toml", *arguments, "--log", log)

    return measure_best_time(run_on_copy)


def generate_rows() -> Iterator[Row]:
    baseline = measure_best_time(
        lambda: subprocess.run([sys.executable, "-c", IMPORTS], check=True)
    )
    ask_cases, tell_cases = {}, {}
    for n, m in (10, 2), (10, 4), (100, 2), (100, 4):
        with tempfile.TemporaryDirectory() as name:
            write_inputs(directory := Path(name), n, m)
            case = f"{n} variables, {m} objectives"
            ask_cases[case] = time_command(directory, "ask", "--count", 8), baseline
            tell_cases[case] = time_command(directory, "tell", directory / "results.csv"), baseline
    label = "importing pandas and scipy"
    yield Row(f"`pyela ask --count 8`, log of {ROW_COUNT:,} rows", label, ask_cases, "< 2 s")
    yield Row(f"`pyela tell` of 8 results, log of {ROW_COUNT:,} rows", label, tell_cases)
