"""Training families that the engine evaluates, fast enough for budgets of 10^6.

Users' problems differ from the built-in generators, so some families add what those lack: plateaus,
deception, objectives of unequal ruggedness, and sparse or ordered structure. Each generator takes
the number of variables `n`, the number of objectives `m`, and their correlation `rho`.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pyela.problems import MQAP, MUBQP, RMNK, TSP, Knapsack, Problem

_OBJECTIVE_COUNTS = range(2, 6)


def _draw_log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(low * (high / low) ** rng.random())


def _draw_correlated_rows(count: int, m: int, rho: float, rng: Generator) -> NDArray[np.float64]:
    """Return `m` rows of `count` uniform numbers, with the correlation `rho` between rows."""
    # The contribution tables of a ρmnk-landscape have this distribution; k = 7 gives 256 per bit.
    landscape = RMNK.generate(rho=rho, m=m, n=max(8, -(-count // 256)), k=7, rng=rng)
    return landscape.tables.reshape(-1, m)[:count].T


def _draw_symmetric_matrices(n: int, m: int, rho: float, rng: Generator) -> NDArray[np.float64]:
    """Return `m` correlated symmetric matrices of uniform numbers, with zero diagonals."""
    upper = np.triu(_draw_correlated_rows(n * n, m, rho, rng).reshape(m, n, n), 1)
    return upper + upper.swapaxes(1, 2)


def _generate_rmnk(n: int, m: int, rho: float, rng: Generator) -> Problem:
    return RMNK.generate(rho=rho, m=m, n=n, k=int(rng.integers(9)), rng=rng)


def _generate_plateaus(n: int, m: int, rho: float, rng: Generator) -> Problem:
    """Each objective counts satisfied conditions on a few bits, as in maximum satisfiability."""
    base = RMNK.generate(rho=rho, m=m, n=n, k=int(rng.integers(5)), rng=rng)
    return RMNK(base.links, base.tables > rng.uniform(0.1, 0.9), rho=rho)


def _generate_blocks(n: int, m: int, rho: float, rng: Generator) -> Problem:
    """Each objective scores blocks of adjacent bits against a target string.

    The score is a deceptive trap, a royal road (all bits match), or the matching prefix's length.
    """
    size = int(rng.integers(2, 7))
    links = (np.arange(n)[:, None] // size * size + np.arange(size)) % n
    targets = _draw_correlated_rows(n, m, rho, rng).T[links] > 0.5
    patterns = np.arange(2**size)[:, None] >> np.arange(size) & 1
    # The axes are variable, bit pattern, position in the block, and objective.
    is_match = patterns[None, :, :, None] == targets[:, None]
    match_counts = is_match.sum(axis=2)
    trap = np.where(match_counts == size, size, size - 1 - match_counts)
    tables = trap, match_counts == size, is_match.cumprod(axis=2).sum(axis=2)
    return RMNK(links, tables[rng.integers(len(tables))], rho=rho)


def _generate_uneven(n: int, m: int, rho: float, rng: Generator) -> Problem:
    """Objectives differ in ruggedness, and a few variables outweigh the others."""
    base = RMNK.generate(rho=rho, m=m, n=n, k=int(rng.integers(1, 7)), rng=rng)
    # Each objective reads only the low bits of a table index, which lowers its k.
    masks = (2 << rng.integers(base.k + 1, size=m)) - 1
    indices = np.arange(base.tables.shape[1])[:, None] & masks
    weights = rng.lognormal(sigma=rng.uniform(0, 2), size=(n, 1, 1))
    return RMNK(base.links, weights * np.take_along_axis(base.tables, indices[None], 1), rho=rho)


def _generate_mubqp(n: int, m: int, rho: float, rng: Generator) -> Problem:
    return MUBQP.generate(n=n, m=m, rho=rho, density=_draw_log_uniform(2 / n, 1, rng), rng=rng)


def _generate_knapsack(n: int, m: int, rho: float, rng: Generator) -> Problem:
    return Knapsack.generate(n=n, m=m, rho=rho, capacity=rng.uniform(0.15, 0.85), rng=rng)


def _generate_mqap(n: int, m: int, rho: float, rng: Generator) -> Problem:
    kind: Literal["uniform", "real-like"] = "uniform" if rng.random() < 0.5 else "real-like"
    return MQAP.generate(n=n, m=m, rho=rho, kind=kind, rng=rng)


def _generate_ordering(n: int, m: int, rho: float, rng: Generator) -> Problem:
    """Linear ordering: the cost of each pair of items depends on which comes first."""
    costs = np.round(100 * _draw_correlated_rows(n * n, m, rho, rng)).reshape(m, n, n)
    return MQAP(np.tri(n, k=-1), costs)


def _generate_arrangement(n: int, m: int, rho: float, rng: Generator) -> Problem:
    """Linear arrangement: the lengths of a sparse graph's edges, with its nodes on a line."""
    edges = _draw_symmetric_matrices(n, m, rho, rng) > 1 - _draw_log_uniform(2, 8, rng) / n
    return MQAP(np.abs(np.arange(n)[:, None] - np.arange(n)), edges)


def _generate_tsp(n: int, m: int, rho: float, rng: Generator) -> Problem:
    return TSP.generate(n=n, m=m, rho=abs(rho), rng=rng)


def _generate_tours(n: int, m: int, rho: float, rng: Generator) -> Problem:
    """TSP with random edge lengths, which unlike Euclidean ones can be negatively correlated."""
    return TSP(np.round(1000 * _draw_symmetric_matrices(n, m, rho, rng)))


class Family(NamedTuple):
    """A generator, and the range of its number of variables."""

    generate: Callable[[int, int, float, Generator], Problem]
    min_n: int
    max_n: int

    def draw_instance(self, rng: Generator) -> Problem:
        """Return an instance with a random size, number of objectives and correlation."""
        n = round(_draw_log_uniform(self.min_n, self.max_n, rng))
        m = int(rng.choice(_OBJECTIVE_COUNTS))
        return self.generate(n, m, rng.uniform(-0.95 / (m - 1), 0.95), rng)


# The keys are stored in the table's `family` column, and its rows cycle through them in this order.
BUILTIN_FAMILIES = frozendict(
    rmnk=Family(_generate_rmnk, 14, 1000),
    plateaus=Family(_generate_plateaus, 14, 1000),
    blocks=Family(_generate_blocks, 14, 1000),
    uneven=Family(_generate_uneven, 14, 1000),
    mubqp=Family(_generate_mubqp, 14, 300),
    knapsack=Family(_generate_knapsack, 14, 500),
    mqap=Family(_generate_mqap, 8, 100),
    ordering=Family(_generate_ordering, 8, 100),
    arrangement=Family(_generate_arrangement, 10, 100),
    tsp=Family(_generate_tsp, 8, 300),
    tours=Family(_generate_tours, 8, 300),
)
