"""Timing and reporting that the benchmark suites share."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PYELA_COMMAND = (sys.executable, "-P", "-m", "pyela")
# getrusage would also count the memory of the process that started this one.
_SCRIPT_PREAMBLE = """
import sys
def read_memory_bytes(field):
    with open("/proc/self/status") as status:
        return 1024 * int(status.read().partition(f"{field}:")[2].split()[0])
"""


@dataclass(frozen=True)
class Row:
    """One row of the results table.

    `cases` maps each input's name to (pyela's seconds, the baseline's seconds). The baseline is
    another library or, in a scaling check, a part or a smaller size of pyela's own work.
    """

    work: str
    baseline: str
    cases: dict[str, tuple[float, float]]
    target: str = ""

    @property
    def ratios(self) -> list[float]:
        return [
            baseline_seconds / pyela_seconds
            for pyela_seconds, baseline_seconds in self.cases.values()
        ]


def measure_time(
    work: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> float:
    """Return the seconds of one call of `work`; by default its wall time."""
    start = clock()
    work()
    return clock() - start


def measure_best_time(work: Callable[[], object], seconds: float = 0.3) -> float:
    """Call `work` at least twice and for at least `seconds`; return its minimum wall time."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        times.append(measure_time(work))
    return min(times)


@contextmanager
def compile_program(source: str, *options: str) -> Iterator[Path]:
    """Compile the C++ file `source` of this directory, and yield the temporary executable."""
    benchmark_directory = Path(__file__).parent
    flags = ["-std=c++17", "-O3", "-DNDEBUG", "-fopenmp-simd"]
    flags += ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]  # as in CMakeLists.txt
    with tempfile.TemporaryDirectory() as temporary_directory:
        program = Path(temporary_directory, "program")
        files = [
            f"-I{benchmark_directory.parent / 'cpp' / 'include'}",
            benchmark_directory / source,
            "-o",
            program,
        ]
        subprocess.run([os.environ.get("CXX", "c++"), *flags, *options, *files], check=True)
        yield program


def run_script(code: str, *arguments: object) -> str:
    """Run `code` in a new interpreter, and return its output.

    It can use `sys`, and `read_memory_bytes(field)` for the fields "VmRSS" and "VmHWM" (the peak).
    """
    command = [sys.executable, "-P", "-c", _SCRIPT_PREAMBLE + code, *map(str, arguments)]
    return subprocess.check_output(command, text=True)


def run_command(*arguments: object) -> tuple[float, int]:
    """Run `pyela` in a subprocess; return the seconds and its peak memory in MB."""
    code = """
import pyela.cli
assert pyela.cli.main(sys.argv[1:]) == 0
print(read_memory_bytes("VmHWM"))
"""
    start = time.perf_counter()
    output = run_script(code, *arguments)
    return time.perf_counter() - start, int(output.split()[-1]) >> 20


def compute_geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))


def format_duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def format_ratio(value: float) -> str:
    return f"{value:.0f}x" if value >= 100 else f"{value:.3g}x"


def print_row(row: Row, print_cases: bool) -> None:
    pyela_seconds, baseline_seconds = (
        compute_geometric_mean(times) for times in zip(*row.cases.values(), strict=True)
    )
    cells = [
        format_duration(pyela_seconds),
        row.baseline,
        format_duration(baseline_seconds),
        format_ratio(baseline_seconds / pyela_seconds),
        format_ratio(min(row.ratios)),
    ]
    print("|", " | ".join([row.work, *cells, row.target]), "|", flush=True)
    for case, (pyela_seconds, baseline_seconds) in row.cases.items() if print_cases else ():
        cells = [format_duration(pyela_seconds), "", format_duration(baseline_seconds)]
        cells.append(format_ratio(baseline_seconds / pyela_seconds))
        print(f"| ↳ {case} | {' | '.join(cells)} | | |")
