"""The instances as pyela problems, and runs of solvers on them."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from joblib import Parallel, delayed

import pyela
from pyela.selection.portfolio import configure_portfolio
from solver_suite import references
from solver_suite.curves import Curve, measure_curve
from solver_suite.families import load_instance
from solver_suite.instance import (
    BitStrings,
    Floats,
    Instance,
    Integers,
    Ints,
    Permutations,
    Space,
    Subsets,
)
from solver_suite.recording import Recorder
lazy from solver_suite.peers.pymoo_peer import run_pymoo

# Called as `solver(problem, budget=budget, rng=seed)`, like `pyela.solve`. Its result is ignored.
type Solver = Callable[..., object]


def build_space(space: Space) -> pyela.spaces.Space:
    """Return `space` in pyela's types. Categories are strings of digits, which have no order."""
    match space:
        case BitStrings(n):
            return pyela.BitStrings(n)
        case Permutations(n, neighbourhood):
            return pyela.Permutations(n, neighbourhood)
        case Subsets(n, k):
            return pyela.Subsets(n, k)
        case Integers(sizes, is_ordered):
            return pyela.Integers(
                [
                    range(size) if has_order else list(map(str, range(size)))
                    for size, has_order in zip(sizes, is_ordered, strict=True)
                ]
            )


def build_black_box(instance: Instance, recorder: Recorder | None = None) -> pyela.BlackBox:
    """Return `instance` as a black box, whose calls go to `recorder` if there is one."""

    def compute_outputs(solutions: Ints) -> Floats:
        return instance.compute_outputs(solutions.astype(np.int64))

    options: dict[str, Any] = {}
    if instance.compute_constraints is not None:
        options["constraints"] = (recorder or Recorder(instance)).compute_constraints
    if instance.output_limits:
        options["output_limits"] = [(None, limit) for limit in instance.output_limits]
    return pyela.BlackBox(
        recorder.compute_outputs if recorder else compute_outputs,
        build_space(instance.space),
        maximise=list(instance.maximise),
        vectorized=True,
        **options,
    )


def run_algorithm(label: str, problem: pyela.Problem, budget: int, rng: int) -> None:
    """Run one algorithm as `solve` would configure it and count its evaluations."""
    algorithm = configure_portfolio(budget).get(label, label)
    pyela.run(problem, algorithm, budget=budget, rng=rng, checkpoints=1, deduplicate=True)


def _run_on_black_box(solver: Solver, recorder: Recorder, budget: int, seed: int) -> None:
    solver(build_black_box(recorder.instance, recorder), budget=budget, rng=seed)


def run_solver(
    solver: Solver,
    label: str,
    names: Iterable[str],
    budgets: Sequence[int],
    seeds: Sequence[int],
    job_count: int = 1,
) -> Iterator[Curve]:
    """Yield the curve of a separate run for each of the instances `names`, budgets and seeds.

    A budget that covers all feasible solutions of a table is skipped. The tables have fewer than
    3,000 rows, so of the usual budgets only 300 applies to them.
    """
    run = functools.partial(_run_on_black_box, solver)
    return Parallel(job_count, return_as="generator")(
        delayed(measure_curve)(run, name, label, f"pyela {pyela.__version__}", seed, budget)
        for name, budget, seed in itertools.product(names, budgets, seeds)
        if budget < load_instance(name).feasible_count
    )


def update_reference(name: str, budget: int) -> references.Reference:
    """Store the reference of the instance `name`; if it has one, only raise its hypervolume.

    Without a known front, five of pyela's algorithms run for `budget` calls each, and two of
    pymoo's for a fifth of that.
    """
    instance = load_instance(name)
    if instance.known_front is not None:
        front = instance.to_costs(instance.known_front)
    else:
        recorder = Recorder(instance)
        for algorithm in ("gsemo", "moead", "ibea", "annealing", "linkage"):
            pyela.run(
                build_black_box(instance, recorder), algorithm, budget=budget, rng=0, checkpoints=1
            )
        for algorithm in ("nsga2", "smsemoa"):
            run_pymoo(algorithm, 100, recorder, recorder.call_count + budget // 5, 0)
        front = references.filter_nondominated(recorder.collect_costs())
    if stored := references.read_references().get(name):
        reference = references.raise_hypervolume(stored, front)
    else:
        reference = references.build_reference(front, references.compute_random_mean(instance))
    references.write_reference(name, reference)
    return reference
