"""Tables of measured configurations, as black boxes whose cheap constraint rejects absent rows."""

import dataclasses
from pathlib import Path

import moocore
import numpy as np
import pandas as pd
from numpy.random import Generator

from solver_suite.instance import BitStrings, Floats, Instance, Integers, Ints


def build_table(codes: Ints, objectives: Floats, maximise: tuple[bool, ...]) -> Instance:
    """Look up `objectives[i]` for the distinct rows `codes[i]`, and the mean for absent rows."""
    sizes = tuple((codes.max(axis=0) + 1).tolist())
    strides = np.cumprod([1, *sizes[:-1]])
    grid = np.tile(objectives.mean(axis=0), (np.prod(sizes), 1))
    grid[codes @ strides] = objectives
    is_absent = np.ones((len(grid), 1))
    is_absent[codes @ strides] = 0
    instance = Instance(
        BitStrings(len(sizes)) if max(sizes) == 2 else Integers(sizes, (True,) * len(sizes)),
        maximise,
        lambda x: grid[x @ strides],
        (lambda x: is_absent[x @ strides]) if is_absent.any() else None,
        feasible_count=len(codes),
    )
    front = objectives[moocore.is_nondominated(instance.to_costs(objectives))]
    return dataclasses.replace(instance, known_front=front)


def read_table(path: Path) -> Instance:
    """Read a MOOT table. Values become ranks, constant columns are dropped, repeats averaged."""
    frame = pd.read_csv(path)
    frame = frame.loc[:, frame.nunique() > 1]
    variable_names = [name for name in frame if not name.endswith(("+", "-"))]
    means = frame.groupby(variable_names).mean()
    codes = means.index.to_frame().rank(method="dense").to_numpy(np.int64) - 1
    return build_table(codes, means.to_numpy(), tuple(name.endswith("+") for name in means))


def generate_table(n: int, m: int, rng: Generator) -> Instance:
    """Generate a table of `n` options with multiplicative effects, interactions and noise."""
    sizes = rng.integers(2, max(2, round(2 * 3000 ** (1 / n)) - 2), size=n, endpoint=True)
    codes = np.indices(sizes).reshape(n, -1).T
    levels = 2 * (codes / (sizes - 1)) ** rng.uniform(0.3, 1.5, n) - 1
    pairs = rng.integers(n, size=(2, 2 * n))
    terms = np.hstack([levels, 0.5 * levels[:, pairs[0]] * levels[:, pairs[1]]])
    effects = rng.normal(size=(3 * n, m)) * rng.lognormal(-1.5, 1, (3 * n, 1))
    objectives = np.exp(terms @ effects + rng.normal(0, 0.03, (len(codes), m)))
    is_present = rng.random(len(codes)) < rng.choice([0.5, 0.9, 1])
    objectives *= 10 ** rng.uniform(-2, 4, m)
    return build_table(codes[is_present], objectives[is_present], (False,) * m)
