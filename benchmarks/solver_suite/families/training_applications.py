"""Training families that simulate users' problems. Each is generated for m from 2 to 5."""

import numpy as np
from numpy.random import Generator

from solver_suite.families.classical import draw_correlated
from solver_suite.instance import Floats, Instance, Integers, Ints, Permutations, Subsets


def generate_redundancy(n: int, m: int, rng: Generator) -> Instance:
    """Redundancy allocation: subsystem i of a series system has `x[i] + 1` parallel components.

    Minimise the failure probability and m - 1 resources of different scales, which grow faster
    than linearly. The total weight is a cheap constraint.
    """
    failure_rates = 10 ** rng.uniform(-2.5, -0.7, n)
    resources = (0.1 + draw_correlated((n,), m, rng)[:, 1:]) * 10 ** rng.uniform(1, 5, m - 1)
    weights = rng.uniform(1, 10, (n, 1))
    max_weight = rng.uniform(3.1, 3.8) * weights.sum()
    counts = np.arange(1, 7)
    reliabilities = 1 - failure_rates[:, None] ** counts
    usages, subsystems = counts + np.exp(counts / 4), np.arange(n)

    def compute_outputs(x: Ints) -> Floats:
        failure = 1 - reliabilities[subsystems, x].prod(axis=1, keepdims=True)
        return np.hstack([failure, np.vecmat(usages[x], resources)])

    space = Integers((6,) * n, (True,) * n)
    return Instance(space, (False,) * m, compute_outputs, lambda x: (x + 1) @ weights - max_weight)


def generate_sphere(n: int, m: int, rng: Generator) -> Instance:
    """A concave front on a sphere, over ordered variables, with objectives of different scales.

    The first m variables set the direction. The radius grows with the distance of the others from
    targets that move with the direction, and adjacent errors are coupled.
    """
    size = int(rng.integers(8, 33))
    targets = rng.uniform(0.1, 0.9, (m, n - m)) * 0.4 + rng.uniform(0.1, 0.9, n - m) * 0.6
    weights = rng.lognormal(0, 0.7, n - m)
    weights *= 4 / weights.sum()
    predecessors = np.roll(np.arange(n - m), 1)
    scales = 10 ** rng.uniform(-3, 5, m)

    def compute_outputs(x: Ints) -> Floats:
        levels = x / (size - 1)
        shares = levels[:, :m] + 0.02
        shares /= shares.sum(axis=1, keepdims=True)
        errors = levels[:, m:] - np.vecmat(shares, targets)
        radii = 1 + np.vecdot(np.abs(errors + 0.5 * errors[:, predecessors]), weights)
        return shares * (radii / np.sqrt(np.vecdot(shares, shares)))[:, None] * scales

    return Instance(Integers((size,) * n, (True,) * n), (False,) * m, compute_outputs)


def generate_task_allocation(n: int, m: int, rng: Generator) -> Instance:
    """Task i runs on machine `x[i]`, a category.

    Minimise the makespan, the traffic between machines, and m - 2 linear costs. The largest memory
    use of a machine is a limited output.
    """
    machine_count = int(rng.integers(3, 9))
    durations = rng.lognormal(3, 0.6, (n, 1)) * rng.uniform(0.5, 2, (n, machine_count))
    memory = rng.lognormal(0, 0.5, n)
    sources, destinations = rng.integers(n, size=(2, 2 * n))
    traffic = rng.lognormal(14, 1, 2 * n)
    costs = draw_correlated((n, machine_count), m, rng)[:, :, 2:]
    tasks, machines = np.arange(n), np.arange(machine_count)[:, None]

    def compute_outputs(x: Ints) -> Floats:
        is_assigned = x[:, None] == machines
        makespan = np.vecdot(is_assigned, durations.T).max(axis=1)
        total_traffic = np.vecdot(x[:, sources] != x[:, destinations], traffic)
        peak_memory = np.vecdot(is_assigned, memory).max(axis=1)
        return np.column_stack([makespan, total_traffic, costs[tasks, x].sum(axis=1), peak_memory])

    max_memory = memory.sum() / machine_count * (1 + 1.2 * np.sqrt(machine_count / n))
    space = Integers((machine_count,) * n, (False,) * n)
    return Instance(space, (False,) * m, compute_outputs, output_limits=(max_memory,))


def generate_facility_location(n: int, m: int, rng: Generator) -> Instance:
    """Open k of `n` sites; each of 60 clients uses the nearest.

    Minimise the first m of: the mean distance by demand, the opening cost, the largest distance,
    the number of clients beyond a radius, and the mean distance by a second demand.
    """
    k = int(rng.integers(max(3, n // 12), max(4, n // 5), endpoint=True))
    distances = np.linalg.norm(rng.random((n, 1, 2)) - rng.random((60, 2)), axis=2)
    demands = rng.dirichlet(np.ones(60), 2)
    opening_costs = rng.lognormal(12, 0.5, n).round()
    radius = 0.6 / np.sqrt(k)

    def compute_outputs(x: Ints) -> Floats:
        nearest = distances[x].min(axis=1)
        columns = [
            np.vecdot(nearest, demands[0]),
            opening_costs[x].sum(axis=1),
            nearest.max(axis=1),
            (nearest > radius).sum(axis=1),
            np.vecdot(nearest, demands[1]),
        ]
        return np.array(columns[:m]).T

    return Instance(Subsets(n, k), (False,) * m, compute_outputs)


def generate_tardiness(n: int, m: int, rng: Generator) -> Instance:
    """Jobs on one machine: each objective is the weighted tardiness under its own due dates."""
    durations = rng.integers(1, 101, n)
    weights = rng.integers(1, 11, (m, 1, n)).astype(np.float64)
    due_dates = ((0.1 + 0.7 * draw_correlated((n,), m, rng)) * durations.sum()).round().T[:, None]

    def compute_outputs(x: Ints) -> Floats:
        end_times = np.empty(x.shape)
        end_times[np.arange(len(x))[:, None], x] = durations[x].cumsum(axis=1)
        return np.vecdot(np.maximum(end_times - due_dates, 0), weights).T

    return Instance(Permutations(n, "insertion"), (False,) * m, compute_outputs)
