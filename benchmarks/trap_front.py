"""Print the evaluations that an algorithm needs for the whole front of trap-5 against its inverse.

Each seed also shuffles the 100 variables. Every call of the function counts, including repeats.
"""

import argparse

import numpy as np
from numpy.typing import NDArray

import pyela

BLOCK_COUNT = 20
BLOCK_SIZE = 5


def count_evaluations(algorithm: str, seed: int, budget: int) -> float:
    """Return the number of evaluations up to the last point of the front, or infinity."""
    blocks = np.random.default_rng(seed).permutation(BLOCK_COUNT * BLOCK_SIZE)
    # Trap and inverse trap, by the number of ones in a block.
    trap = np.array([*range(BLOCK_SIZE - 1, -1, -1), BLOCK_SIZE])
    table = np.column_stack([trap, trap[::-1]])
    batches = []

    def evaluate(x: NDArray[np.int64]) -> NDArray[np.int64]:
        batches.append(table[x[:, blocks.reshape(-1, BLOCK_SIZE)].sum(axis=2)].sum(axis=1))
        return batches[-1]

    problem = pyela.BlackBox(evaluate, pyela.BitStrings(len(blocks)), [True, True], vectorized=True)
    pyela.run(problem, algorithm, budget=budget, checkpoints=1, rng=seed)
    objectives = np.concatenate(batches)
    (rows,) = np.nonzero(objectives.sum(axis=1) == BLOCK_COUNT * table[0].sum())
    _, first_indices = np.unique(objectives[rows, 0], return_index=True)
    return rows[first_indices].max() + 1 if len(first_indices) == BLOCK_COUNT + 1 else np.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithm", nargs="?", default="linkage")
    parser.add_argument("--seeds", type=int, default=51, help="number of runs (default: 51)")
    parser.add_argument("--budget", type=int, default=10_000, help="per run (default: 10000)")
    arguments = parser.parse_args()
    counts = [
        count_evaluations(arguments.algorithm, seed, arguments.budget)
        for seed in range(1000, 1000 + arguments.seeds)
    ]
    quantiles = np.quantile(counts, [0.5, 0.25, 0.75, 1], method="higher")
    print("median {:.0f}, quartiles {:.0f} and {:.0f}, maximum {:.0f}".format(*quantiles))


if __name__ == "__main__":
    main()
