"""Synthetic tables shaped like a study's, and a cheap cross-validation."""

import numpy as np
import pandas as pd
import pytest

from pyela.analysis import Dataset, Validation


@pytest.fixture
def fast_validation():
    return Validation(folds=5, trees=10, n_jobs=1)


@pytest.fixture(scope="session")
def tables():
    """120 instances. The algorithm `low` is best where rho < 0, and `high` elsewhere.

    `x_rws` is rho plus noise, which is large only in the sampling `short`. The other features are
    uninformative: random, constant, and random with missing values.
    """
    rng = np.random.default_rng(1)
    count = 120
    ids, rho = [f"i{i:03}" for i in range(count)], rng.uniform(-1, 1, count)
    instances = pd.DataFrame(
        {"instance": ids, "problem": "rmnk", "n": rng.integers(10, 20, count), "m": 2, "rho": rho}
    )
    instances = instances.assign(k=rng.integers(0, 5, count), replicate=1, seed=range(count))
    features = pd.concat(
        pd.DataFrame(
            {
                "instance": ids,
                "sampling": label,
                "evaluations": cost,
                "x_rws": rho + rng.normal(0, noise, count),
            }
        ).assign(
            noise_rws=rng.random(count),
            constant_rws=1.0,
            sparse_rws=np.where(rng.random(count) < 0.3, np.nan, rng.random(count)),
        )
        for label, cost, noise in [("short", 5, 1.0), ("medium", 20, 0.01), ("long", 200, 0.01)]
    )
    keys = {"instance": ids, "algorithm": ["low", "high"], "run": range(8), "checkpoint": [1, 2]}
    runs = pd.MultiIndex.from_product(keys.values(), names=keys).to_frame(index=False)
    slope = np.where(runs["algorithm"] == "low", 1, -1) * np.repeat(rho, len(runs) // count)
    runs = runs.assign(budget=1000, evaluations=500 * runs["checkpoint"])
    runs["epsilon"] = 4 + slope - runs["checkpoint"] + rng.normal(0, 0.1, len(runs))
    samplings = pd.DataFrame(
        {"sampling": ["short", "medium", "long"], "kind": "random_walk", "length": [5, 20, 200]}
    )
    return {"features": features, "runs": runs, "instances": instances, "samplings": samplings}


@pytest.fixture(scope="session")
def dataset(tables):
    return Dataset(**tables)


@pytest.fixture(scope="session")
def shuffled_dataset(tables):
    """`dataset` with the runs permuted among the instances, so no feature predicts them."""
    ids = tables["instances"]["instance"]
    permutation = dict(zip(ids, np.random.default_rng(2).permutation(ids.tolist()), strict=True))
    return Dataset(
        **tables
        | {"runs": tables["runs"].assign(instance=lambda t: t["instance"].map(permutation))}
    )
