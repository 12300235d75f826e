"""The fronts of ask and tell, which fits its models anew for each batch, and of one long search."""

import argparse
from functools import partial

import numpy as np

import pyela
from solver_suite import references
from solver_suite.families import load_instance
from solver_suite.runner import build_black_box

BUDGET = 152


def run_ask_and_tell(problem: pyela.BlackBox, rng: int, count: int) -> pyela.Run:
    optimiser = pyela.Optimiser(problem.space, maximise=problem.maximise, rng=rng)
    for _ in range(BUDGET // count):
        solutions = optimiser.ask_solutions(count)
        optimiser.tell_results(solutions, problem.evaluate(solutions.to_numpy()))
    return optimiser.get_result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="instances of solver_suite without constraints")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--count", type=int, default=8, help="the solutions per call of ask")
    arguments = parser.parse_args()
    solvers = {
        "ask and tell": partial(run_ask_and_tell, count=arguments.count),
        "surrogate": partial(pyela.run, algorithm="surrogate", budget=BUDGET),
        "random": partial(pyela.run, algorithm="random", budget=BUDGET),
    }
    for name in arguments.names:
        instance, reference = load_instance(name), references.read_references()[name]
        for label, solver in solvers.items():
            shares = []
            for seed in range(arguments.seeds):
                front = solver(build_black_box(instance), rng=seed).objectives
                points = reference.normalise_costs(instance.to_costs(front))
                shares.append(references.compute_hypervolume(points) / reference.hypervolume)
            error = np.std(shares, ddof=1) / np.sqrt(len(shares))
            print(f"{name}, {label}: {np.mean(shares):.3f} ± {error:.3f}", flush=True)


if __name__ == "__main__":
    main()
