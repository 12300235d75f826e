"""The evaluation layer: its time and memory per call, and how busy it keeps workers."""

import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import Row, measure_best_time, run_script

import pyela
from pyela import _core
from pyela.algorithms.budgeted_problem import make_run_config

SCALAR_LIMIT, ROW_LIMIT = 3e-6, 0.3e-6  # seconds
SPACES = {
    "30 bits": pyela.BitStrings(30),
    "200 bits": pyela.BitStrings(200),
    "permutations of 50": pyela.Permutations(50),
    "20 ranges": pyela.Integers([range(5, 100, 5)] * 20),
}
NAMED_SPACE = pyela.Integers({f"v{i}": range(5, 100, 5) for i in range(10)})
MEMORY_SCRIPT = """
import pyela
space = pyela.BitStrings(int(sys.argv[1]))
problem = pyela.BlackBox(lambda x: x[:, :2], space, [True, True], vectorized=True)
pyela.solve(problem, budget=20_000, algorithms="nsga2", rng=1)
before = read_memory_bytes("VmRSS")
count = pyela.solve(problem, budget=2_000_000, algorithms="nsga2", rng=1).evaluations
print((read_memory_bytes("VmHWM") - before) / count)
"""


def measure_overheads(
    problem: pyela.BlackBox, searches: list[Callable[..., Any]], budget: int
) -> list[float]:
    """Return the seconds per evaluation that each search takes beyond calling the function.

    The searches take turns, so that a change in the machine's speed affects all of them.
    """
    arguments: list[Any] = []
    function = problem.f
    problem.f = lambda x: (arguments.append(x), function(x))[1]
    searches[0](problem, budget=budget, rng=1)
    problem.f = function

    def call_directly() -> None:
        for argument in arguments:
            function(argument)

    works = [call_directly, *(partial(each, problem, budget=budget, rng=1) for each in searches)]
    rounds = [[timeit.timeit(work, "gc.enable()", number=1) for work in works] for _ in range(4)]
    function_seconds, *totals = np.min(rounds, axis=0)
    return [(total - function_seconds) / budget for total in totals]


def measure_scalar_calls(function: Callable[..., Any], keyword: str) -> Iterator[Row]:
    """Time `run` or `solve`, whose parameter `keyword` names the algorithm."""
    problems = {
        name: pyela.BlackBox(lambda x: (x[0] + x[3], x[1] - x[2]), space, [True, False])
        for name, space in SPACES.items()
    }
    problems["10 named variables"] = pyela.BlackBox(
        lambda x: {"a": x["v0"] + x["v3"], "b": x["v1"] - x["v2"]},
        NAMED_SPACE,
        minimise="a",
        maximise="b",
    )
    algorithms = "nsga2", "gsemo", "moead"
    searches: list[Callable[..., Any]] = [partial(function, **{keyword: a}) for a in algorithms]
    seconds = {
        (algorithm, name): overhead
        for name, problem in problems.items()
        for algorithm, overhead in zip(
            algorithms, measure_overheads(problem, searches, 200_000), strict=True
        )
    }
    work = f"`{function.__name__}` with nsga2, per scalar call, beyond it"
    cases = {name: (seconds["nsga2", name], SCALAR_LIMIT) for name in problems}
    yield Row(work, "the limit", cases, "1x")
    for algorithm in "gsemo", "moead":
        cases = {name: (seconds[algorithm, name], seconds["nsga2", name]) for name in problems}
        yield Row(f"The same with {algorithm}", "nsga2", cases, "1x")


def measure_vectorised_calls() -> Iterator[Row]:
    """Random search asks for 100 rows at once. Without the layer, the engine runs it directly."""
    search = partial(pyela.solve, algorithms="random")
    config = make_run_config(100_000, 10, True, 1, solutions=True)
    added, total = {}, {}
    for name, space in SPACES.items():
        problem = pyela.BlackBox(lambda x: x[:, :2], space, [True, False], vectorized=True)
        run_directly = partial(
            _core.run_algorithm, problem.get_native_problem(), "random", config, 0
        )
        seconds = measure_best_time(partial(search, problem, budget=100_000, rng=1))
        added[name] = (seconds - measure_best_time(run_directly)) / 100_000, ROW_LIMIT
        total[name] = measure_overheads(problem, [search], 100_000)[0], ROW_LIMIT
    yield Row("`solve`, per vectorised row, beyond an unrecorded run", "the limit", added, "1x")
    yield Row("The same, with the search's own time", "that limit", total)


def measure_log() -> Row:
    problem = pyela.BlackBox(lambda x: (x[0] + x[3], x[1]), SPACES["30 bits"], [True, False])
    solve = partial(pyela.solve, problem, budget=10_000, algorithms="gsemo", rng=1)
    with tempfile.TemporaryDirectory() as directory:

        def solve_with_log() -> None:
            (log := Path(directory, "log.csv")).unlink(missing_ok=True)
            solve(log=log)

        logged = measure_best_time(solve_with_log)
    unlogged = measure_best_time(solve)
    return Row("`solve` with a log, per call", "without", {"": (logged / 1e4, unlogged / 1e4)})


def measure_constraints() -> Row:
    """Compare with an unconstrained function that does the work of both functions."""

    def compute_objectives(x: Any) -> Any:
        return x @ weights

    def compute_excess(x: Any) -> Any:
        return x @ costs - costs.sum() / 2

    rng = np.random.default_rng(1)
    weights, costs, space = rng.random((100, 2)), rng.random(100), pyela.BitStrings(100)
    cases = {}
    for vectorized in (False, True):
        build = partial(pyela.BlackBox, space=space, maximise=[True] * 2, vectorized=vectorized)
        unconstrained = build(lambda x: (compute_excess(x), compute_objectives(x))[1])
        limited = build(
            lambda x: (compute_excess(x), compute_objectives(x))[1],
            output_limits={"f1": (None, 35)},
        )
        checked = build(compute_objectives, constraints=compute_excess)
        for algorithm in ("gsemo", "nsga2"):
            seconds = [
                measure_best_time(partial(pyela.run, problem, algorithm, budget=20_000, rng=1))
                / 20_000
                for problem in (unconstrained, limited, checked)
            ]
            cases[f"output_limits, {algorithm}, {vectorized=}"] = seconds[1], seconds[0]
            cases[f"constraints, {algorithm}, {vectorized=}"] = seconds[2], seconds[0]
    return Row("A constrained black box's run, per evaluation", "unconstrained", cases, "0.67x")


def sleep_and_sum(x: Any) -> tuple[int, int]:
    time.sleep(np.random.default_rng(x).uniform(0.1, 0.25))
    return x[:20].sum(), x[10:].sum()


def measure_workers() -> Row:
    """The speed-up is the busy fraction. The first case includes the start of the workers."""
    problem = pyela.BlackBox(sleep_and_sum, SPACES["30 bits"], [True, False])
    cases = {}
    for algorithm, budget in ((None, 300), ("moead", 200), ("nsga2", 200), ("ipls", 200)):
        start = time.perf_counter()
        result = pyela.solve(problem, budget=budget, algorithms=algorithm, n_jobs=4, rng=1)
        seconds = time.perf_counter() - start
        cases[algorithm or "default"] = seconds, result.history["seconds"].sum() / 4
    return Row("`solve`, 4 workers, calls of 100 to 250 ms", "the calls' sum / 4", cases, "0.9x")


def print_memory() -> None:
    for n in (64, 1000):
        used_bytes = float(run_script(MEMORY_SCRIPT, n))
        own_bytes = 8 * ((n + 63) // 64 + 2 + 2)
        print(
            f"| Memory per evaluation, {n} bits | {used_bytes:.0f} B "
            f"| solution, objectives, violation, seconds | {own_bytes} B | | | |"
        )


def generate_rows() -> Iterator[Row]:
    yield measure_workers()
    yield from measure_scalar_calls(pyela.run, "algorithm")
    yield from measure_scalar_calls(pyela.solve, "algorithms")
    yield from measure_vectorised_calls()
    yield measure_log()
    yield measure_constraints()
    print_memory()
