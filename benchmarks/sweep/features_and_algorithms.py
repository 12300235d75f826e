"""Features and algorithms on every family."""

import itertools
from collections.abc import Iterator
from functools import partial

import moocore
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.pntx import SinglePointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.optimize import minimize
from pymoo_adapter import MinimisedProblem

import pyela
from pyela.algorithms import ALGORITHM_NAMES
from pyela.algorithms.portfolio import run_many
from sweep.case import OBJECTIVE_COUNTS, SCALING_BASELINE, Case
from sweep.families import (
    FAMILIES,
    TINY_N,
    Array,
    Function,
    Instance,
    get_problem,
    iter_instances,
    make_numpy_evaluator,
    sample_solutions,
)

BUDGET = 1000
ALGORITHMS = [name for name in ALGORITHM_NAMES if name != "surrogate"]  # It has its own suite.
STEPS = 100
SCRIPT_BASELINE = "numpy + moocore: evaluate, filter and measure each neighbourhood"
# An exact hypervolume in ten objectives takes exponential time, and moocore's takes far too long.
MEASURES_WITHOUT_HYPERVOLUME = {
    "walk": ["inf", "sup", "inc", "lnd"],
    "enumeration": ["po", "fronts", "plo", "cc"],
}


def run_pymoo_nsga2(problem: pyela.Problem, evaluate: Function) -> None:
    initial_population = sample_solutions(problem, 100)
    if isinstance(problem.space, pyela.Permutations):
        operators = {"crossover": OrderCrossover(), "mutation": InversionMutation()}
    else:
        operators = {"crossover": SinglePointCrossover(), "mutation": BitflipMutation()}
        initial_population = initial_population.astype(bool)
    algorithm = NSGA2(sampling=initial_population, eliminate_duplicates=False, **operators)
    minimised = MinimisedProblem(problem, lambda x: evaluate(x.astype(int)))
    minimize(minimised, algorithm, ("n_eval", BUDGET))


def generate_run_cases(instance: Instance) -> Iterator[Case]:
    problem = get_problem(instance)
    call_baseline = partial(run_pymoo_nsga2, problem, make_numpy_evaluator(problem))
    for name in ALGORITHMS:
        run = partial(pyela.run, problem, name, archive=False, rng=1, n_jobs=1)
        short = partial(run, budget=BUDGET)
        yield Case(f"run, {name}", "pymoo's NSGA-II", str(instance), short, call_baseline)
        if not instance.has_typical_size:
            continue
        case = f"{name}, {instance}"
        if instance.family in ("rmnk", "knapsack", "mubqp", "tsp"):
            long = partial(run, budget=10 * BUDGET)
            yield Case(
                "run, 10,000 evaluations",
                SCALING_BASELINE,
                case,
                long,
                short,
                10,
                is_scaling_check=True,
            )
        if name in ("nsga2", "moead"):
            archived = partial(short, archive=True)
            yield Case(
                "run, archive=True", "archive=False", case, archived, short, is_scaling_check=True
            )


def generate_scoring_cases(instance: Instance) -> Iterator[Case]:
    jobs = list(itertools.product(("gsemo", "nsga2"), range(2)))
    run = partial(
        run_many, get_problem(instance), jobs, budget=BUDGET, archive=False, rng=1, n_jobs=1
    )
    runs = run()
    for indicator in "epsilon_additive", "hv_deviation":
        score = partial(runs.score, indicator)
        yield Case(
            f"compare, {indicator}",
            "the runs that are scored",
            str(instance),
            score,
            run,
            is_scaling_check=True,
        )


def measure_neighbourhood(evaluate: Function, x: Array) -> None:
    neighbours = evaluate(x)
    front = neighbours[moocore.is_nondominated(neighbours)]
    if neighbours.shape[1] < 10:
        moocore.hypervolume(front, ref=neighbours.max(axis=0) + 1)


def generate_feature_cases(instance: Instance) -> Iterator[Case]:
    problem, name = get_problem(instance), str(instance)
    count = min(30, problem.space.neighbourhood_size)
    step = partial(
        measure_neighbourhood, make_numpy_evaluator(problem), sample_solutions(problem, count)
    )
    sample = {
        "neighbours": count,
        "measures": MEASURES_WITHOUT_HYPERVOLUME["walk"] if instance.m == 10 else None,
    }
    features = partial(pyela.features, problem, rng=1, n_jobs=1)
    walk = pyela.RandomWalk(STEPS, **sample)
    yield Case("features, random walk", SCRIPT_BASELINE, name, partial(features, walk), step, STEPS)
    yield Case(
        "walk",
        SCRIPT_BASELINE,
        name,
        partial(pyela.walk, problem, walk, rng=1, n_jobs=1),
        step,
        STEPS,
    )
    if instance.has_typical_size:
        run_adaptive_walks = partial(features, pyela.AdaptiveWalk(30, **sample))
        yield Case(
            "features, adaptive walks",
            SCRIPT_BASELINE,
            name,
            run_adaptive_walks,
            step,
            run_adaptive_walks()["evaluations"] / count,
        )
        long, short = (partial(features, pyela.RandomWalk(n, neighbours=count)) for n in (50, 5))
        yield Case(
            "features, every measure, 50 steps",
            SCALING_BASELINE,
            name,
            long,
            short,
            10,
            is_scaling_check=True,
        )


def generate_enumeration_cases(family: str, m: int) -> Iterator[Case]:
    space = type(get_problem(Instance(family, TINY_N, m)).space)
    sizes = {pyela.BitStrings: (13, 10), pyela.Permutations: (7, 6), pyela.Integers: (8, 6)}[space]
    large, small = (get_problem(Instance(family, n, m)) for n in sizes)
    name = str(Instance(family, large.n, m))
    baseline_call_count = large.space.size / small.space.size
    sampling = pyela.Enumeration(
        measures=MEASURES_WITHOUT_HYPERVOLUME["enumeration"] if m == 10 else None
    )
    for work, function in (
        ("pareto_set", partial(pyela.pareto_set, n_jobs=1)),
        ("features, enumeration", lambda each: pyela.features(each, sampling, n_jobs=1)),
    ):
        calls = partial(function, large), partial(function, small)
        yield Case(
            work,
            "itself on a smaller space, per solution",
            name,
            *calls,
            baseline_call_count,
            is_scaling_check=True,
        )


def generate_cases() -> Iterator[Case]:
    # The first call would count its imports.
    first = get_problem(next(iter_instances()))
    run_pymoo_nsga2(first, make_numpy_evaluator(first))
    for instance in iter_instances():
        yield from generate_feature_cases(instance)
        yield from generate_run_cases(instance)
        if instance.has_typical_size:
            yield from generate_scoring_cases(instance)
    for family, m in itertools.product(FAMILIES, OBJECTIVE_COUNTS):
        yield from generate_enumeration_cases(family, m)
