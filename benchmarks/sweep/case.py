"""A call of pyela with its baseline, and the measurement of their CPU time."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass

type Call = Callable[[], object]

OBJECTIVE_COUNTS = (2, 5, 10)
SCALING_BASELINE = "ten calls at a tenth of the size"


@dataclass(frozen=True)
class Case:
    """One call of `call_pyela` does the work of `baseline_call_count` calls of `call_baseline`.

    In a scaling check the baseline is pyela too, so it is timed on every instruction set.
    """

    work: str
    baseline: str
    name: str
    call_pyela: Call
    call_baseline: Call
    baseline_call_count: float = 1
    is_scaling_check: bool = False


def _read_cpu_clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure_cpu_time(work: Call) -> float:
    """Return the minimum CPU time of `work` and its subprocesses over one to four trials."""

    def time_calls(call_count: int) -> float:
        start = _read_cpu_clock()
        for _ in range(call_count):
            work()
        return (_read_cpu_clock() - start) / call_count

    first_seconds = time_calls(1)
    trials = 3 if first_seconds < 1e-3 else 1 if first_seconds < 0.01 else 0
    return min(
        [
            first_seconds,
            *(time_calls(1 + int(2e-4 / max(first_seconds, 1e-6))) for _ in range(trials)),
        ]
    )
