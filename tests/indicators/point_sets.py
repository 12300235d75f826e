"""Seeded point sets for the tests of several indicators."""

import numpy as np


def sample_sphere(count, m, rng=0):
    points = np.abs(np.random.default_rng(rng).normal(size=(count, m)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def generate_edge_case_sets(count, m):
    """Yield fronts, dominated points, ties, duplicates and a constant objective."""
    rng = np.random.default_rng([count, m])
    front = sample_sphere(count, m)
    yield from (front, 1 - front, np.round(8 * front))
    yield rng.uniform(-0.05, 1, (count, m))
    yield rng.integers(0, 4, (count, m)).astype(float)
    yield rng.multinomial(2 * m, np.full(m, 1 / m), count) + 1.0
    yield np.repeat(front[: count // 3 + 1], 3, axis=0)
    yield np.where(np.arange(m) == rng.integers(m), 1, front)
