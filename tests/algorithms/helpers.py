"""Black boxes that record their input, and reference results, for the tests of algorithms."""

import numpy as np

import pyela


def make_recording_black_box(evaluate_batch, space, maximise, **options):
    """Return a vectorised black box, and the list of the batches that it has received."""
    batches = []

    def evaluate(x):
        batches.append(x.copy())
        return evaluate_batch(x)

    return pyela.BlackBox(evaluate, space, maximise, vectorized=True, **options), batches


def wrap_in_black_box(problem):
    """Return ``make_recording_black_box`` of the objectives of ``problem``."""
    return make_recording_black_box(
        problem.evaluate, problem.space, problem.maximise, bounds=problem.bounds
    )


def compute_knapsack_optimum(profits, weights, capacity):
    """Return the largest total profit, by dynamic programming over the capacities."""
    optima = np.zeros(capacity + 1)
    for profit, weight in zip(profits, weights, strict=True):
        optima[weight:] = np.maximum(optima[weight:], optima[:-weight] + profit)
    return optima[-1]


def to_set(points):
    return set(map(tuple, np.asarray(points).tolist()))
