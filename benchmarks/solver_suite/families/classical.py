"""Training families from the literature: the formulas, generators and readers of public files."""

import dataclasses
import json
import re
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from solver_suite.instance import BitStrings, Floats, Instance, Ints, Permutations


def draw_correlated(shape: tuple[int, ...], m: int, rng: Generator) -> Floats:
    """Return uniform numbers of shape `(*shape, m)`, with a random correlation on the last axis."""
    rho = rng.uniform(-0.9 / (m - 1), 0.7)
    covariance = np.where(np.eye(m), 1, rho)
    return ndtr(rng.multivariate_normal(np.zeros(m), covariance, shape, method="cholesky"))


def _draw_integers(shape: tuple[int, ...], m: int, high: int, rng: Generator) -> Floats:
    return np.ceil(high * draw_correlated(shape, m, rng))


def _read_mocobench(path: Path) -> tuple[list[str], Floats]:
    """Return the fields of the first `p` line of a mocobench file, and its rows of numbers."""
    header = next(line for line in path.read_text().splitlines() if line.startswith("p "))
    return header.split(), np.loadtxt(path, comments=["c", "p"])


def build_rmnk(links: Ints, tables: Floats) -> Instance:
    """ρmnk-landscape: the mean over i of `tables[i, pattern of the bits links[i]]`."""
    n, pattern_count, m = tables.shape
    powers = 1 << np.arange(links.shape[1])
    offsets = np.arange(n) * pattern_count
    columns = np.ascontiguousarray(tables.reshape(-1, m).T / n)

    def compute_outputs(x: Ints) -> Floats:
        return columns.take(x.take(links, axis=1) @ powers + offsets, axis=1).sum(axis=2).T

    return Instance(BitStrings(n), (True,) * m, compute_outputs)


def generate_rmnk(n: int, m: int, rng: Generator) -> Instance:
    k = int(rng.integers(7))
    shifts = [[0, *(1 + rng.choice(n - 1, k, replace=False))] for _ in range(n)]
    links = (np.arange(n)[:, None] + shifts) % n
    return build_rmnk(links, draw_correlated((n, 2 << k), m, rng))


def read_rmnk(path: Path) -> Instance:
    """Read a file whose objectives share their links, and its `_ref.txt` front if there is one."""
    header, rows = _read_mocobench(path)
    m, n, k = map(int, header[3:])
    links, tables = np.split(rows, [n * (k + 1)])
    instance = build_rmnk(links[:, 0].astype(np.int64).reshape(n, -1), tables.reshape(n, -1, m))
    front_path = path.with_name(f"{path.stem}_ref.txt")
    front = np.loadtxt(front_path) if front_path.exists() else None
    return dataclasses.replace(instance, known_front=front)


def build_mubqp(matrices: Floats) -> Instance:
    """Unconstrained binary quadratic programming: `x @ matrices[:, :, j] @ x`."""
    n, _, m = matrices.shape
    stacked = matrices.reshape(n, n * m)

    def compute_outputs(x: Ints) -> Floats:
        bits = x.astype(np.float64)
        return np.vecmat(bits, (bits @ stacked).reshape(-1, n, m))

    return Instance(BitStrings(n), (True,) * m, compute_outputs)


def generate_mubqp(n: int, m: int, rng: Generator) -> Instance:
    is_nonzero = rng.random((n, n, 1)) < (2 / n) ** rng.random()
    return build_mubqp((_draw_integers((n, n), m, 201, rng) - 101) * is_nonzero)


def read_mubqp(path: Path) -> Instance:
    header, rows = _read_mocobench(path)
    m, n = map(int, header[3:5])
    return build_mubqp(rows.reshape(n, n, m))


def build_knapsack(
    profits: Floats, weights: Floats, capacities: Floats, front: Floats | None = None
) -> Instance:
    """Knapsack: linear profits, with the capacities as cheap constraints and no repair."""
    n, m = profits.shape
    return Instance(
        BitStrings(n),
        (True,) * m,
        lambda x: x @ profits,
        lambda x: x @ weights - capacities,
        known_front=front,
    )


def generate_knapsack(n: int, m: int, rng: Generator) -> Instance:
    weights = rng.integers(10, 101, (n, rng.choice([1, m]))).astype(np.float64)
    capacities = rng.uniform(0.4, 0.6) * weights.sum(axis=0)
    return build_knapsack(_draw_integers((n,), m, 100, rng), weights, capacities)


def read_knapsack(path: Path) -> Instance:
    """Read a file of Zitzler and Thiele, and its `.pareto` front."""
    text = path.read_text()
    capacities, weights, profits = (
        np.array(re.findall(rf"{field}: \+(\d+)", text), dtype=np.float64)
        for field in ("capacity", "weight", "profit")
    )
    m = len(capacities)
    front = np.loadtxt(f"{path}.pareto")
    return build_knapsack(profits.reshape(m, -1).T, weights.reshape(m, -1).T, capacities, front)


def read_mobkp(path: Path) -> Instance:
    numbers = np.array(path.read_text().split(), dtype=np.float64)
    n, m = map(int, numbers[:2])
    end = 3 + n * (m + 1)
    items = numbers[3:end].reshape(n, m + 1)
    front = numbers[end + 1 :].reshape(-1, m)
    return build_knapsack(items[:, 1:].copy(), items[:, :1].copy(), numbers[2:3], front)


def build_traps(blocks: Ints, targets: Ints) -> Instance:
    """Deceptive traps on the bits `blocks[b]`; objective j has its optimum at `targets[j, b]`."""
    size = blocks.shape[1]
    patterns = np.arange(1 << size)[:, None] >> np.arange(size) & 1
    # The axes are block, pattern and objective.
    match_counts = (patterns[:, None] == targets.swapaxes(0, 1)[:, None]).sum(axis=3)
    scores = np.where(match_counts == size, size, size - 1.0 - match_counts)
    block_indices, powers = np.arange(len(blocks)), 1 << np.arange(size)

    def compute_outputs(x: Ints) -> Floats:
        return scores[block_indices, x.take(blocks, axis=1) @ powers].sum(axis=1)

    return Instance(BitStrings(blocks.size), (True,) * len(targets), compute_outputs)


def generate_traps(n: int, m: int, rng: Generator) -> Instance:
    """Generate shuffled traps of 3 to 6 bits; `n` is rounded down to whole blocks."""
    size = int(rng.integers(3, 7))
    blocks = rng.permutation(n - n % size).reshape(-1, size)
    targets = rng.integers(2, size=(m, *blocks.shape))
    if rng.random() < 0.5:
        targets[1] = 1 - targets[0]
    return build_traps(blocks, targets)


def generate_inverse_traps(n: int, rng: Generator) -> Instance:
    """Generate shuffled trap-5 against inverse trap-5, with its exact front."""
    blocks = rng.permutation(n).reshape(-1, 5)
    instance = build_traps(blocks, np.stack([np.ones_like(blocks), np.zeros_like(blocks)]))
    counts = np.arange(len(blocks) + 1.0)
    front = 4 * len(blocks) + np.column_stack([counts, counts[::-1]])
    return dataclasses.replace(instance, known_front=front)


def generate_maxsat(n: int, m: int, rng: Generator) -> Instance:
    """Maximum satisfiability: each objective counts the satisfied clauses of a 3-SAT formula."""
    literals = rng.integers(2 * n, size=(3, m, round(n * rng.uniform(2, 5))))

    def compute_outputs(x: Ints) -> Floats:
        first, second, third = np.hstack([x == 1, x == 0]).take(literals, axis=1).swapaxes(0, 1)
        return (first | second | third).sum(axis=2, dtype=np.float64)

    return Instance(BitStrings(n), (True,) * m, compute_outputs)


def build_mqap(distances: Floats, flows: Floats, front: Floats | None = None) -> Instance:
    """Quadratic assignment: the sum of `flows[i, j] * distances[x[i], x[j]]`."""
    n, _, m = flows.shape
    flat_flows = flows.reshape(-1, m)

    def compute_outputs(x: Ints) -> Floats:
        return distances.take(n * x[:, :, None] + x[:, None]).reshape(-1, n * n) @ flat_flows

    return Instance(Permutations(n, "swap"), (False,) * m, compute_outputs, known_front=front)


def generate_mqap(n: int, m: int, rng: Generator) -> Instance:
    points = rng.uniform(0, 100, (n, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2).round()
    flows = 100 * draw_correlated((n, n), m, rng) ** rng.uniform(1, 8)
    return build_mqap(distances, flows.round())


def read_mqap(path: Path) -> Instance:
    """Read a file of Knowles and Corne, and its `.PO` front if there is one."""
    rows = np.loadtxt(path, skiprows=1)
    n = rows.shape[1]
    matrices = rows.reshape(-1, n, n)
    front_path = path.with_suffix(".PO")
    front = np.loadtxt(front_path)[:, n:] if front_path.exists() else None
    return build_mqap(matrices[0], np.stack(matrices[1:], axis=2), front)


def build_tsp(lengths: Floats, front: Floats | None = None) -> Instance:
    """Travelling salesperson: the sum of `lengths[a, b]` over the edges of the closed tour."""
    n, _, m = lengths.shape
    columns = np.ascontiguousarray(lengths.reshape(-1, m).T)
    successors = np.roll(np.arange(n), -1)

    def compute_outputs(x: Ints) -> Floats:
        return columns.take(n * x + x.take(successors, axis=1), axis=1).sum(axis=2).T

    return Instance(Permutations(n, "2-opt"), (False,) * m, compute_outputs, known_front=front)


def generate_tsp(n: int, m: int, rng: Generator) -> Instance:
    """Generate Euclidean or random symmetric edge lengths, with equal probability."""
    if rng.random() < 0.5:
        points = 1000 * draw_correlated((n, 2), m, rng)
        return build_tsp(np.linalg.norm(points[:, None] - points, axis=2).round())
    upper = _draw_integers((n, n), m, 1000, rng) * np.tri(n, k=-1).T[:, :, None]
    return build_tsp(upper + upper.swapaxes(0, 1))


def read_tsp(front_path: Path) -> Instance:
    """Read the best-known front of randomAB100, and the two files of lengths next to it."""
    lengths = np.zeros((100, 100, 2))
    lengths[np.triu_indices(100)] = np.column_stack(
        [np.loadtxt(front_path.with_name(f"random{letter}100.tsp")) for letter in "AB"]
    )
    return build_tsp(lengths + lengths.swapaxes(0, 1), np.loadtxt(front_path))


def build_assignment(costs: Floats, front: Floats | None = None) -> Instance:
    """Linear assignment: the sum of `costs[i, x[i]]`."""
    n, _, m = costs.shape
    columns = np.ascontiguousarray(costs.reshape(-1, m).T)
    offsets = n * np.arange(n)

    def compute_outputs(x: Ints) -> Floats:
        return columns.take(x + offsets, axis=1).sum(axis=2).T

    return Instance(Permutations(n, "swap"), (False,) * m, compute_outputs, known_front=front)


def generate_assignment(n: int, m: int, rng: Generator) -> Instance:
    return build_assignment(_draw_integers((n, n), m, int(rng.choice([20, 100])), rng))


def read_assignment(path: Path) -> Instance:
    """Read a file of Tuyttens et al., and its `_result.json` front."""
    costs = np.stack(np.split(np.loadtxt(path, skiprows=1), 2), axis=2)
    points = json.loads(path.with_name(f"{path.stem}_result.json").read_text())["points"]
    return build_assignment(costs, np.array([(each["z1"], each["z2"]) for each in points], float))
