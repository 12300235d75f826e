"""The cost of a C++ struct's constraints, per charged evaluation of a run.

The time of a constraint that is known beforehand includes that of the uncharged violators.
"""

import subprocess
from collections import defaultdict
from collections.abc import Iterator

from harness import Row, compile_program


def generate_rows() -> Iterator[Row]:
    with compile_program("constrained_runs.cpp") as program:
        lines = subprocess.check_output([program], text=True).splitlines()
    cases: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for algorithm, case, seconds, baseline_seconds in (line.split("\t") for line in lines):
        cases[case][algorithm] = float(seconds), float(baseline_seconds)
    for case, times in cases.items():
        yield Row(f"constrained run, {case}", "without the constraint", times, "0.667x")
