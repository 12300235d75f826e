"""Variation operators that suit each space, from pymoo where it has them.

| Space | Crossover | Mutation |
|---|---|---|
| Bit strings | uniform | bit flip, rate 1/n |
| Ordered integers | SBX, eta 3, rounded | polynomial, eta 3, rounded |
| Categories, and integers with two values | uniform | another value, rate 1/n |
| Subsets, as masks | keeps common members, splits the rest | one exchange |
| Permutations, swap | cycle | one swap |
| Permutations, insertion | order | one insertion |
| Permutations, 2-opt | order | one inversion |

The values of eta are those of pymoo's guide to discrete variables.
"""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.sampling import Sampling
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM

from solver_suite.instance import BitStrings, Integers, Ints, Permutations, Space, Subsets

type Genotypes = NDArray[Any]


def decode_genotypes(space: Space, genotypes: Genotypes) -> Ints:
    """Return the solutions of `space` that pymoo's `genotypes` stand for."""
    if isinstance(space, Subsets):
        return np.nonzero(genotypes)[1].reshape(-1, space.k)
    return genotypes.astype(np.int64)


class UniformSampling(Sampling):
    def __init__(self, space: Space) -> None:
        super().__init__()
        self.space = space

    def _do(self, problem: Any, count: int, *, random_state: Generator, **_: Any) -> Genotypes:
        solutions = self.space.sample_solutions(count, random_state)
        if isinstance(self.space, Subsets):
            return (solutions[:, :, None] == np.arange(self.space.n)).any(axis=1)
        return solutions.astype(bool) if isinstance(self.space, BitStrings) else solutions


def _find_categorical(space: Integers) -> NDArray[np.bool_]:
    return ~np.array(space.is_ordered) | (np.array(space.sizes) == 2)


class IntegerCrossover(SBX):
    def __init__(self, space: Integers) -> None:
        super().__init__(eta=3.0)
        self.is_categorical = _find_categorical(space)

    def _do(self, problem: Any, parents: Genotypes, **options: Any) -> Genotypes:
        uniform = UniformCrossover()._do(problem, parents, **options)
        if self.is_categorical.all():
            return uniform
        blended = super()._do(problem, parents.astype(np.float64), **options)
        return np.where(self.is_categorical, uniform, blended.round().astype(np.int64))


class IntegerMutation(PM):
    def __init__(self, space: Integers) -> None:
        super().__init__(prob=1.0, eta=3.0)
        self.is_categorical = _find_categorical(space)
        self.sizes = np.array(space.sizes)

    def _do(self, problem: Any, x: Genotypes, *, random_state: Generator, **_: Any) -> Genotypes:
        is_mutated = random_state.random(x.shape) < 1 / problem.n_var
        changed = (x + is_mutated * random_state.integers(1, self.sizes, x.shape)) % self.sizes
        if self.is_categorical.all():
            return changed
        perturbed = super()._do(problem, x.astype(np.float64), random_state=random_state)
        return np.where(self.is_categorical, changed, perturbed.round().astype(np.int64))


class SubsetCrossover(Crossover):
    def __init__(self) -> None:
        super().__init__(2, 2)

    def _do(self, problem: Any, x: Genotypes, *, random_state: Generator, **_: Any) -> Genotypes:
        is_common, is_different = x[0] & x[1], x[0] ^ x[1]
        keys = np.where(is_different, random_state.random(is_different.shape), 2)
        ranks = keys.argsort(axis=1).argsort(axis=1)
        is_first = ranks < is_different.sum(axis=1, keepdims=True) // 2
        return np.stack([is_common | is_first, is_common | (is_different & ~is_first)])


class ExchangeMutation(Mutation):
    def _do(self, problem: Any, x: Genotypes, *, random_state: Generator, **_: Any) -> Genotypes:
        keys = x + random_state.random(x.shape)
        rows, mutated = np.arange(len(x)), x.copy()
        mutated[rows, keys.argmax(axis=1)] = False
        mutated[rows, keys.argmin(axis=1)] = True
        return mutated


class CycleCrossover(Crossover):
    """Takes each cycle of positions from a random parent, so that items keep their positions."""

    def __init__(self) -> None:
        super().__init__(2, 2)

    def _do(self, problem: Any, x: Genotypes, *, random_state: Generator, **_: Any) -> Genotypes:
        rows = np.arange(x.shape[1])[:, None]
        successors = x[0].argsort(axis=1)[rows, x[1]]
        # Pointer doubling labels each position with the smallest position of its cycle.
        labels = np.broadcast_to(np.arange(problem.n_var), successors.shape)
        for _step in range(problem.n_var.bit_length()):
            labels = np.minimum(labels, labels[rows, successors])
            successors = successors[rows, successors]
        return np.where((random_state.random(labels.shape) < 0.5)[rows, labels], x, x[::-1])


class MoveMutation(Mutation):
    """Swaps two random positions, or moves the item of one to the other."""

    def __init__(self, is_insertion: bool) -> None:
        super().__init__()
        self.is_insertion = is_insertion

    def _do(self, problem: Any, x: Genotypes, *, random_state: Generator, **_: Any) -> Genotypes:
        count, n = x.shape
        source = random_state.integers(n, size=(count, 1))
        target = (source + random_state.integers(1, n, (count, 1))) % n
        positions = np.arange(n)
        if self.is_insertion:
            remaining = positions - (positions > target)
            indices = remaining + (remaining >= source)
        else:
            indices = np.where(positions == source, target, positions)
        return np.take_along_axis(x, np.where(positions == target, source, indices), axis=1)


def build_operators(space: Space) -> tuple[Crossover, Mutation]:
    """Return the crossover and the mutation for `space`."""
    match space:
        case BitStrings():
            return UniformCrossover(), BitflipMutation()
        case Integers():
            return IntegerCrossover(space), IntegerMutation(space)
        case Subsets():
            return SubsetCrossover(), ExchangeMutation()
        case Permutations(neighbourhood="swap"):
            return CycleCrossover(), MoveMutation(is_insertion=False)
        case Permutations(neighbourhood="insertion"):
            return OrderCrossover(), MoveMutation(is_insertion=True)
        case Permutations():
            return OrderCrossover(), InversionMutation()
