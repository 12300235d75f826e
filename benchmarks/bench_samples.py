"""Features of a sample: how their time grows with the rows.

Run as a script, it prints how a search biases them.
"""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import Row, measure_time

import pyela

ROW_COUNT = 100_000
SHAPES = {
    "30 bits, 2 objectives": (pyela.BitStrings(30), 2),
    "30 bits, 10 objectives": (pyela.BitStrings(30), 10),
    "1,000 bits, 2 objectives": (pyela.BitStrings(1000), 2),
    "permutations of 50, 2 objectives": (pyela.Permutations(50), 2),
}
BIAS_ALGORITHMS = ("random", "nsga2", "annealing")


def measure_features(space: pyela.Space, m: int, row_count: int) -> float:
    """Return the seconds for the features of uniform rows of a function with interactions."""
    weights = np.random.default_rng(0).normal(size=(2, space.n, m))
    problem = pyela.BlackBox(
        lambda x: x @ weights[0] + (x * np.roll(x, 1, axis=1)) @ weights[1],
        space,
        [True] * m,
        vectorized=True,
    )
    result = pyela.solve(problem, budget=row_count, algorithms="random", rng=1)
    assert result.history is not None  # The table is built on first use.
    return measure_time(lambda: pyela.compute_sample_features(result), time.process_time)


def generate_rows() -> Iterator[Row]:
    measure_features(pyela.BitStrings(10), 2, 50)  # Imports the libraries.
    cases = {
        name: (measure_features(*shape, ROW_COUNT), 10 * measure_features(*shape, ROW_COUNT // 10))
        for name, shape in SHAPES.items()
    }
    yield Row("Features of a sample of 10⁵ rows", "10 × the time for 10⁴ rows", cases, "1x")


def estimate_total_effects(problem: pyela.Problem) -> np.ndarray:
    """Return the importance of each bit by objective, from flips in 5,000 uniform solutions."""
    solutions = np.asarray(problem.space.sample_solutions(5000, rng=1))
    values = problem.evaluate(solutions)
    steps = [problem.evaluate(solutions ^ flip) - values for flip in np.eye(problem.n, dtype=int)]
    return (np.mean(np.square(steps), axis=1) / (4 * values.var(axis=0))).T.ravel()


def measure_bias(algorithm: str, seed: int) -> pd.Series:
    """Return the mean features of 500 evaluations, and the accuracy of the importances."""
    problem = pyela.RMNK.generate(rho=0, m=2, n=24, k=2, rng=seed)
    result = pyela.solve(problem, budget=500, algorithms=algorithm, rng=seed)
    features = pyela.compute_sample_features(result)
    importance = pd.Series(features.filter(like="importance[").fillna(0).to_numpy())
    means = features[~features.index.str.endswith("]")].copy()
    means["correlation of importance with its true value"] = importance.corr(
        pd.Series(estimate_total_effects(problem)), method="spearman"
    )
    return means


if __name__ == "__main__":
    tables = {
        algorithm: pd.DataFrame([measure_bias(algorithm, seed) for seed in range(10)])
        for algorithm in BIAS_ALGORITHMS
    }
    summaries = {name: table.agg(["mean", "std"]).T for name, table in tables.items()}
    print(pd.concat(summaries, axis=1).round(3).to_string())
