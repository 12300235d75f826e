"""Coverage of the walk features' standard errors. Prints the table of docs/features.md.

An interval, the feature ± 1.96 standard errors, covers if it contains the feature's mean over
repeated samples. A cell is the percentage that cover, averaged over the features of a group.
"""

import argparse

import numpy as np
import pandas as pd

import pyela
from pyela import AdaptiveWalk, RandomWalk
from pyela.landscape import Sampling, measure_sampling


def spread(objectives: np.ndarray, neighbour_objectives: np.ndarray) -> float:
    """A custom measure: the greatest increase of the first objective."""
    return float(neighbour_objectives[:, 0].max() - objectives[0])


def compute_coverage(problem: pyela.Problem, sampling: Sampling, seed_count: int) -> pd.Series:
    """Return each feature's coverage; it is omitted unless it varies and has errors in half."""
    results = [measure_sampling(problem, sampling, seed, 1) for seed in range(seed_count)]
    table = pd.DataFrame([each.values for each in results], columns=results[0].names)
    values = table.iloc[:, ::2]
    errors = table.iloc[:, 1::2].set_axis(values.columns, axis=1)
    is_covered = (values - values.mean()).abs() <= 1.96 * errors
    is_kept = (values.std() > 1e-9) & (errors.count() >= seed_count / 2)
    return (is_covered.sum() / errors.count())[is_kept]


def get_group(feature: str, families: dict[str, str]) -> str:
    """Return a feature's family, or "sk, kr" for those statistics."""
    return "sk, kr" if "_sk_" in feature or "_kr_" in feature else families.get(feature, "custom")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="samples per problem and sampling")
    seed_count = parser.parse_args().seeds
    problems = {
        "rugged": pyela.RMNK.generate(rho=-0.4, m=2, n=20, k=6, rng=1),
        "smooth": pyela.RMNK.generate(rho=0.4, m=2, n=100, k=1, rng=1),
        "mUBQP": pyela.MUBQP.generate(rho=0, m=3, n=30, rng=1),
        "mQAP": pyela.MQAP.generate(rho=0, m=2, n=12, rng=1),
    }
    options = {"neighbours": 20, "measures": ["all", spread], "standard_errors": True}
    samplings = {
        **{f"ℓ = {length}": RandomWalk(length, **options) for length in (20, 100, 500, 2000)},
        **{f"{count} × ℓ = 20": RandomWalk(20, walks=count, **options) for count in (5, 30)},
        "100 adaptive": AdaptiveWalk(100, **options),
    }
    families = dict(pyela.catalogue()[["name", "family"]].to_numpy())
    rows = [
        (problem_name, sampling_name, feature, get_group(str(feature), families), 100 * coverage)
        for problem_name, problem in problems.items()
        for sampling_name, sampling in samplings.items()
        for feature, coverage in compute_coverage(problem, sampling, seed_count).items()
    ]
    table = pd.DataFrame(rows, columns=["problem", "sampling", "feature", "group", "coverage"])
    for index in ("group", "problem"):
        means = table.pivot_table("coverage", index, "sampling", sort=False)
        print(means.to_string(float_format="{:.0f}".format), end="\n\n")
    lowest = table.groupby("sampling", sort=False)["coverage"].quantile(0.05)
    print("5th percentile over features and problems", lowest.round().to_string(), sep="\n")


if __name__ == "__main__":
    main()
