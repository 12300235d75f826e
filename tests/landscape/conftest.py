"""Small random problems in every space, with neighbourhoods that are defined independently."""

import itertools

import numpy as np
import pytest

import pyela

SIZES = 5, 1, 4, 2, 3


def list_differences(x, y):
    return [i for i, (a, b) in enumerate(zip(x, y, strict=True)) if a != b]


def is_one_change(x, y):
    return len(list_differences(x, y)) == 1


def is_step(x, y):
    return np.abs(np.subtract(x, y)).sum() == 1


def is_swap(x, y):
    return len(list_differences(x, y)) == 2


def get_changed_segments(x, y):
    first, *_, last = list_differences(x, y)
    return x[first : last + 1], y[first : last + 1]


def is_reversal(x, y):
    before, after = get_changed_segments(x, y)
    return before == after[::-1]


def is_insertion(x, y):
    before, after = get_changed_segments(x, y)
    return after in (before[1:] + before[:1], before[-1:] + before[:-1])


def is_exchange(x, y):
    return len(set(x) - set(y)) == 1


def is_directed_move(x, y):
    """Asymmetric and of varying size; some solutions have no neighbour."""
    code = int("".join(map(str, x)), 9)
    return code % 23 != 0 and len(list_differences(x, y)) <= 2 and (code + 2 * sum(y)) % 5 < 3


def get_shift(x, y):
    [i] = list_differences(x, y)
    return i, (y[i] - x[i]) % SIZES[i]


def get_positions(x, y):
    return min(list_differences(x, y)), max(list_differences(x, y))


def get_assignments(x, y):
    return tuple((i, x[i], y[i]) for i in list_differences(x, y))


def get_exchanged_elements(x, y):
    return frozenset(x) - frozenset(y), frozenset(y) - frozenset(x)


BITS = list(itertools.product([0, 1], repeat=7))
VECTORS = list(np.ndindex(SIZES))
ORDERS = list(itertools.permutations(range(5)))
TRIPLES = list(itertools.combinations(range(9), 3))
SEXTUPLES = list(itertools.combinations(range(9), 6))

# The space, or a function of the neighbourhood that builds it; its solutions; whether y is a
# neighbour of x; and what identifies the move from x to y.
SPACES = {
    "bits": (pyela.BitStrings(7), BITS, is_one_change, get_positions),
    "integers": (pyela.Integers(SIZES), VECTORS, is_one_change, get_shift),
    "step": (pyela.Integers(SIZES, neighbourhood="step"), VECTORS, is_step, get_assignments),
    "swap": (pyela.Permutations(5), ORDERS, is_swap, get_positions),
    "2-opt": (pyela.Permutations(5, "2-opt"), ORDERS, is_reversal, get_positions),
    "insertion": (pyela.Permutations(5, "insertion"), ORDERS, is_insertion, get_assignments),
    "subsets": (pyela.Subsets(9, 3), TRIPLES, is_exchange, get_exchanged_elements),
    "large_subsets": (pyela.Subsets(9, 6), SEXTUPLES, is_exchange, get_exchanged_elements),
    "custom_bits": (
        lambda function: pyela.BitStrings(7, neighbourhood=function),
        BITS,
        is_directed_move,
        get_assignments,
    ),
    "custom_subsets": (
        lambda function: pyela.Subsets(9, 3, function),
        TRIPLES,
        is_directed_move,
        get_exchanged_elements,
    ),
}


class SmallSpace:
    """A space with its solutions. `adjacent[a, b]` is whether b is a neighbour of a."""

    def __init__(self, name):
        space, self.rows, is_neighbour, self.identify_move = SPACES[name]
        self.solutions = np.array(self.rows)
        self.indices = {row: i for i, row in enumerate(self.rows)}
        self.adjacent = np.array(
            [[x != y and is_neighbour(x, y) for y in self.rows] for x in self.rows]
        )
        self.space = space(self.list_neighbours) if callable(space) else space

    def list_neighbours(self, x):
        return self.solutions[self.adjacent[self.indices[tuple(x)]]]


class TabulatedProblem:
    """A black box with mixed directions that looks up maximised `values`, and logs indices.

    About `feasible_fraction` of the solutions are feasible. Half of the others violate the
    constraint, and the rest an output limit; both kinds of violation have ties. `checked` logs the
    constraint's arguments, and `calls` the function's.
    """

    def __init__(self, small_space, values, feasible_fraction, seed):
        rng = np.random.default_rng(seed)
        count, m = values.shape
        self.small_space, self.values, self.signs = small_space, values, (-1) ** np.arange(m)
        self.violations = rng.integers(1, 4, count) * (rng.random(count) >= feasible_fraction)
        self.is_rejected = (self.violations > 0) & (rng.random(count) < 0.5)
        self.checked, self.calls = [], []
        self.problem = pyela.BlackBox(
            self.compute_outputs,
            small_space.space,
            maximise=list(self.signs > 0),
            constraints=self.compute_constraint,
            output_limits={"excess": (None, 0)},
        )
        self.unconstrained = pyela.BlackBox(
            lambda x: self.compute_outputs(x)[:-1], small_space.space, maximise=list(self.signs > 0)
        )

    def compute_outputs(self, x):
        self.calls.append(index := self.small_space.indices[tuple(x)])
        return [*(self.values[index] * self.signs), self.violations[index]]

    def compute_constraint(self, x):
        self.checked.append(index := self.small_space.indices[tuple(x)])
        return self.violations[index] if self.is_rejected[index] else -1


@pytest.fixture(scope="session", params=SPACES)
def small_space(request):
    return SmallSpace(request.param)


@pytest.fixture
def make_problem(small_space):
    """Return a function that builds a `TabulatedProblem` with conflicting integer objectives."""

    def build_problem(m, feasible_fraction, levels=30):
        rng = np.random.default_rng([m, levels])
        values = rng.integers(levels, size=(len(small_space.rows), m)).astype(float)
        values[:, -1] -= values[:, :-1].sum(axis=1) // 2
        return TabulatedProblem(small_space, values, feasible_fraction, seed=m)

    return build_problem
