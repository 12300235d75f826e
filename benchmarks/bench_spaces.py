"""The cost of insertions, steps and exchanges, against that of swaps."""

import subprocess
from collections.abc import Iterator

from harness import Row, compile_program, measure_best_time

import pyela


def time_black_box_run(space: pyela.Space, algorithm: str) -> float:
    """Return the time per evaluation of a run on a function that does almost nothing."""
    problem = pyela.BlackBox(lambda x: (x[0] + x[9], x[0] - x[20]), space, [True, False])
    return measure_best_time(lambda: pyela.run(problem, algorithm, budget=20_000, rng=1)) / 20_000


def generate_rows() -> Iterator[Row]:
    with compile_program("space_operations.cpp") as program:
        lines = subprocess.check_output([program], text=True).splitlines()
    times = {name: list(map(float, values)) for name, *values in map(str.split, lines)}
    swap_times = times.pop("swap")
    for column, work in enumerate(["Neighbour", "Offspring"]):
        cases = {name: (values[column], swap_times[column]) for name, values in times.items()}
        yield Row(f"{work} by insertion, step or exchange, C++, n = 50", "swap", cases)

    spaces = {
        "insertion": pyela.Permutations(50, "insertion"),
        "step": pyela.Integers([500] * 50, "step"),
        "exchange": pyela.Subsets(500, 50),
    }
    cases = {}
    for algorithm in "gsemo", "ipls", "nsga2":
        swap_seconds = time_black_box_run(pyela.Permutations(50), algorithm)
        for name, space in spaces.items():
            cases[f"{name}, {algorithm}"] = time_black_box_run(space, algorithm), swap_seconds
    yield Row("Black-box run by insertion, step or exchange, n = 50", "swap", cases)
