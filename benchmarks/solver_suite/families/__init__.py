"""The problem families, their benchmark instances, and the split into training and test sets.

The split was fixed before any tuning. The stored curves and references are valid only for these
instances, so a changed formula, size or seed needs a new instance name.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from solver_suite.families import classical, tables
from solver_suite.families import held_out_applications as held_out
from solver_suite.families import training_applications as applications
from solver_suite.instance import Instance

DATA_DIRECTORY = Path(__file__).parents[4] / "shared" / "data"

type InstanceLoaders = Mapping[str, Callable[[], Instance]]
type InstanceGenerator = Callable[[int, int, Generator], Instance]


@dataclass(frozen=True)
class Family:
    """A test family: a function that loads each benchmark instance, by the instance's name."""

    loaders: InstanceLoaders


@dataclass(frozen=True)
class TrainingFamily(Family):
    """A family that also has `generate(n, m, rng)`, for n in `size_range` and m from 2 to 5."""

    generate: InstanceGenerator
    size_range: tuple[int, int]

    def draw_instance(self, rng: Generator) -> Instance:
        """Return an instance with a log-uniform size and a uniform number of objectives."""
        n = round(np.exp(rng.uniform(*np.log(self.size_range))))
        return self.generate(n, int(rng.integers(2, 6)), rng)


def _list_files(read: Callable[[Path], Instance], paths: Mapping[str, str]) -> InstanceLoaders:
    return {name: functools.partial(read, DATA_DIRECTORY / path) for name, path in paths.items()}


def _list_tables(letters: str) -> InstanceLoaders:
    return _list_files(tables.read_table, {f"SS-{each}": f"moot/SS-{each}.csv" for each in letters})


def _list_generated(name: str, generate: Callable[..., Instance], *sizes: int) -> InstanceLoaders:
    """Return the loader of `generate(*sizes, rng)`, whose seed is the instance's `name`."""
    return {name: lambda: generate(*sizes, np.random.default_rng(list(name.encode())))}


def _define_simulated(
    name: str, generate: InstanceGenerator, n: int, m: int, size_range: tuple[int, int]
) -> dict[str, TrainingFamily]:
    return {name: TrainingFamily(_list_generated(name, generate, n, m), generate, size_range)}


_RMNK_PATHS = {
    "rmnk_m2_n100_k2": "rmnk/rmnk_-0.7_2_100_2_0.dat",
    "rmnk_m2_n100_k6": "rmnk/rmnk_0_2_100_6_0.dat",
    "rmnk_m3_n16_k4": "rmnk/rmnk_0.0_3_16_4_0.dat",
}
_MOBKP_PATHS = {
    "mobkp_m2_n200": "mobkp/random_2D_200_1.in",
    "mobkp_m5_n30": "mobkp/random_5D_30_1.in",
}
_MQAP_PATHS = {"mqap_m2_n10": "mqap/KC10-2fl-1rl.dat", "mqap_m3_n30": "mqap/KC30-3fl-2rl.dat"}
_ASSIGNMENT_PATHS = {f"assignment_n{n}": f"assignment/Tuyttens00_AP_n{n}.raw" for n in (20, 50)}

TRAINING_FAMILIES = frozendict(
    rmnk=TrainingFamily(
        _list_files(classical.read_rmnk, _RMNK_PATHS), classical.generate_rmnk, (14, 300)
    ),
    mubqp=TrainingFamily(
        _list_files(classical.read_mubqp, {"mubqp_m3_n100": "mubqp/example_mubqp_m3_n100.dat"}),
        classical.generate_mubqp,
        (14, 200),
    ),
    knapsack=TrainingFamily(
        {
            **_list_files(classical.read_knapsack, {"knapsack_m2_n100": "knapsack/knapsack.100.2"}),
            **_list_files(classical.read_mobkp, _MOBKP_PATHS),
        },
        classical.generate_knapsack,
        (14, 300),
    ),
    traps=TrainingFamily(
        _list_generated("trap5_n100", classical.generate_inverse_traps, 100),
        classical.generate_traps,
        (18, 200),
    ),
    mqap=TrainingFamily(
        _list_files(classical.read_mqap, _MQAP_PATHS), classical.generate_mqap, (8, 60)
    ),
    tsp=TrainingFamily(
        _list_files(classical.read_tsp, {"randomAB100": "tsp-random/best.randomAB100.tsp"}),
        classical.generate_tsp,
        (10, 150),
    ),
    assignment=TrainingFamily(
        _list_files(classical.read_assignment, _ASSIGNMENT_PATHS),
        classical.generate_assignment,
        (8, 80),
    ),
    # The tables of one stream-processing system (A, C, E, K) must not be in both sets.
    training_tables=TrainingFamily(_list_tables("AKL"), tables.generate_table, (3, 12)),
    **_define_simulated("maxsat", classical.generate_maxsat, 60, 3, (14, 200)),
    **_define_simulated("redundancy", applications.generate_redundancy, 25, 3, (6, 60)),
    **_define_simulated("sphere", applications.generate_sphere, 20, 2, (8, 50)),
    **_define_simulated("task_allocation", applications.generate_task_allocation, 30, 3, (10, 80)),
    **_define_simulated("facilities", applications.generate_facility_location, 60, 4, (20, 200)),
    **_define_simulated("tardiness", applications.generate_tardiness, 40, 2, (10, 100)),
)

_HELD_OUT_GENERATORS = {
    "feature_selection": held_out.generate_feature_selection,
    "set_covering": held_out.generate_set_covering,
    "flow_shop": held_out.generate_flow_shop,
    "suite_ordering": held_out.generate_suite_ordering,
    "release_planning": held_out.generate_release_planning,
    "advertising": held_out.generate_advertising,
    "pipeline_tuning": held_out.generate_pipeline_tuning,
    "vendor_selection": held_out.generate_vendor_selection,
    "portfolio": held_out.generate_portfolio,
}
TEST_FAMILIES = frozendict(
    {name: Family(_list_generated(name, each)) for name, each in _HELD_OUT_GENERATORS.items()},
    test_tables=Family(_list_tables("MQ")),
)

FAMILIES: Mapping[str, Family] = TEST_FAMILIES | TRAINING_FAMILIES
# The name of each instance's family, by the instance's name.
FAMILY_NAMES = frozendict(
    {name: family_name for family_name, family in FAMILIES.items() for name in family.loaders}
)


@functools.cache
def load_instance(name: str) -> Instance:
    """Return the benchmark instance `name`, a key of `FAMILY_NAMES`."""
    return FAMILIES[FAMILY_NAMES[name]].loaders[name]()
