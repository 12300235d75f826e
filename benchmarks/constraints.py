"""Print the table of docs/constraints.md: `solve` against pymoo's constrained NSGA-II.

The problems are the mobkp knapsacks of ../shared/data as black boxes, and a choice of 5 sites among
50. The peer's settings, the charging and the reference point are those of `solver_suite`.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import pyela
from solver_suite import references
from solver_suite.families import DATA_DIRECTORY
from solver_suite.families.classical import read_mobkp
from solver_suite.instance import Floats, Instance, Ints, Subsets
from solver_suite.peers.pymoo_peer import run_pymoo
from solver_suite.recording import Recorder
from solver_suite.runner import build_black_box

BUDGET, SEEDS, POPULATION_SIZES = 3000, range(10), (20, 100)
MOBKP_DIRECTORY = DATA_DIRECTORY / "mobkp"


def build_site_choice() -> Instance:
    """Minimise 60 clients' mean and largest distance to their nearest site, and the sites' cost."""
    rng = np.random.default_rng(1)
    distances = np.linalg.norm(rng.random((50, 1, 2)) - rng.random((60, 2)), axis=2)
    costs = rng.uniform(1, 10, 50)

    def compute_outputs(sites: Ints) -> Floats:
        nearest = distances[sites].min(axis=1)
        return np.column_stack(
            [nearest.mean(axis=1), nearest.max(axis=1), costs[sites].sum(axis=1)]
        )

    instance = Instance(Subsets(50, 5), (False,) * 3, compute_outputs)
    fronts = [
        references.filter_nondominated(compute_outputs(np.array(batch)))
        for batch in itertools.batched(itertools.combinations(range(50), 5), 50_000, strict=False)
    ]
    return replace(instance, known_front=references.filter_nondominated(np.concatenate(fronts)))


def list_instances() -> Iterator[tuple[str, Instance]]:
    for path in sorted(MOBKP_DIRECTORY.glob("*.in")):
        yield f"`{path.stem}`", read_mobkp(path)
    yield "5 sites of 50, 3 objectives", build_site_choice()


def measure_deviations(instance: Instance, population_size: int | None) -> Floats:
    """Return each seed's deviation in %, for pymoo or, without `population_size`, for `solve`."""
    assert instance.known_front is not None
    reference = references.build_reference(
        instance.to_costs(instance.known_front), references.compute_random_mean(instance)
    )
    volumes = []
    for seed in SEEDS:
        recorder = Recorder(instance)
        if population_size is None:
            pyela.solve(
                build_black_box(instance, recorder), budget=BUDGET, algorithms="annealing", rng=seed
            )
        else:
            run_pymoo("nsga2", population_size, recorder, BUDGET, seed)
        front = references.filter_nondominated(recorder.collect_costs()[:BUDGET])
        volumes.append(references.compute_hypervolume(reference.normalise_costs(front)))
    return 100 * (1 - np.array(volumes) / reference.hypervolume)


def main() -> None:
    if not MOBKP_DIRECTORY.is_dir():
        raise SystemExit(f"error: the public instances in {MOBKP_DIRECTORY} are absent")
    print("| Problem | `solve` | NSGA-II, population 20 | population 100 |\n|---|--:|--:|--:|")
    for name, instance in list_instances():
        columns = [measure_deviations(instance, size) for size in (None, *POPULATION_SIZES)]
        cells = [f"{x.mean():.1f} ± {x.std(ddof=1) / len(x) ** 0.5:.1f}" for x in columns]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
