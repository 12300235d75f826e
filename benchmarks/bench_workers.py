"""The pool of workers: utilisation from a cold start, time per call, and parallel `compare`."""

import time
from collections.abc import Iterator

import joblib
import numpy as np
from harness import Row, measure_best_time, run_script

import pyela
from pyela._io.workers.pool import WorkerPool

# Prints the wall time, and the calls' time per worker.
COLD_START_SCRIPT = """
import random, time, pyela
from pyela._io.workers.pool import WorkerPool

generator, start, busy_seconds = random.Random(1), time.perf_counter(), 0
with WorkerPool(time.sleep, "sleep", 4) as pool:
    for index in range(100):
        pool.submit_call(index, generator.uniform(0.1, 0.25))
    while pool.busy_count:
        busy_seconds += sum(result.seconds for result in pool.collect_results(None))
print(time.perf_counter() - start, busy_seconds / 4)
"""


def measure_utilisation() -> Row:
    wall_seconds, busy_seconds = map(float, run_script(COLD_START_SCRIPT).split())
    work = "100 calls of 100 to 250 ms in four workers, with start-up"
    return Row(work, "the calls' time / 4", {"": (wall_seconds, busy_seconds)}, "0.9x")


def measure_call_overhead() -> Row:
    executor = joblib.externals.loky.get_reusable_executor(1)
    with WorkerPool(abs, "abs", 1) as pool:
        seconds = measure_best_time(lambda: (pool.submit_call(0, 0), pool.collect_results(None)), 1)
    baseline_seconds = measure_best_time(lambda: executor.submit(abs, 0).result(), 1)
    return Row("An empty call in a worker", "loky", {"": (seconds, baseline_seconds)})


def measure_parallel_comparison() -> Row:
    def evaluate_solution(x: np.ndarray) -> tuple[int, int]:
        time.sleep(0.001)
        return x.sum(), x[::2].sum()

    problem = pyela.BlackBox(evaluate_solution, pyela.BitStrings(30), [True, False])

    def measure_comparison(n_jobs: int) -> float:
        options = {"budget": 200, "repeats": 4, "rng": 1, "n_jobs": n_jobs}
        return measure_best_time(lambda: pyela.compare(problem, ["gsemo", "nsga2"], **options))

    cases = {"": (measure_comparison(2), measure_comparison(1))}
    return Row("`compare` on calls of 1 ms, with two workers", "one process", cases, "1.8x")


def generate_rows() -> Iterator[Row]:
    yield measure_utilisation()
    yield measure_call_overhead()
    yield measure_parallel_comparison()
