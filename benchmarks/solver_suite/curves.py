"""Anytime curves: a run's hypervolume at 12 call counts per decade, stored as a line of CSV."""

import csv
import dataclasses
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from solver_suite.families import load_instance
from solver_suite.instance import Floats, Ints
from solver_suite.recording import Recorder
from solver_suite.references import (
    Reference,
    compute_hypervolume,
    filter_nondominated,
    read_references,
)

PEER_CURVES_PATH = Path(__file__).parent / "stored" / "peer_curves.csv"

# Nearly even on the log scale, and round, so that the usual budgets are among the counts.
_DECADE_COUNTS = np.array([100, 120, 150, 175, 200, 250, 300, 400, 500, 600, 700, 850])

type RunFunction = Callable[[Recorder, int, int], object]


@dataclasses.dataclass(frozen=True)
class Curve:
    """One run, with its hypervolume after each of `list_counts(budget)` calls.

    A run that stopped early has `call_count < budget` and keeps its last hypervolume.
    `solver_seconds` is the process's CPU time outside the instance's functions.
    """

    instance: str
    solver: str
    version: str
    seed: int
    budget: int
    call_count: int
    solver_seconds: float
    hypervolumes: tuple[float, ...]


def list_counts(budget: int) -> Ints:
    """Return the call counts at which a run is scored, from 1 to `budget`."""
    counts = np.unique(np.outer(10 ** np.arange(len(str(budget))), _DECADE_COUNTS) // 100)
    return np.append(counts[counts < budget], budget)


def compute_hypervolumes(costs: Floats, reference: Reference, budget: int) -> tuple[float, ...]:
    """Return the hypervolume of the first rows of `costs`, for each of `list_counts(budget)`."""
    points = reference.normalise_costs(costs)
    front, hypervolumes = points[:0], []
    for block in np.split(points, list_counts(budget))[:-1]:
        front = filter_nondominated(np.concatenate([front, block[(block < 1).all(axis=1)]]))
        hypervolumes.append(compute_hypervolume(front))
    return tuple(hypervolumes)


def measure_curve(
    run: RunFunction, name: str, solver: str, version: str, seed: int, budget: int
) -> Curve:
    """Call `run(recorder, budget, seed)` on the instance `name`, and score `budget` calls."""
    reference = read_references()[name]
    recorder = Recorder(load_instance(name))
    start = time.process_time()
    run(recorder, budget, seed)
    seconds = round(time.process_time() - start - recorder.function_seconds, 3)
    hypervolumes = compute_hypervolumes(recorder.collect_costs(), reference, budget)
    return Curve(name, solver, version, seed, budget, recorder.call_count, seconds, hypervolumes)


def compute_mean_curve(curves: Iterable[Curve]) -> tuple[Ints, Floats]:
    """Return the counts that all `curves` have, and the mean hypervolume at each."""
    runs = [(list_counts(each.budget), np.array(each.hypervolumes)) for each in curves]
    common = np.array(sorted(set.intersection(*(set(counts) for counts, _ in runs))))
    return common, np.mean([values[np.isin(counts, common)] for counts, values in runs], axis=0)


def read_curves(path: Path) -> list[Curve]:
    with path.open(newline="") as file:
        return [
            Curve(
                *(row[key] for key in ("instance", "solver", "version")),
                *(int(row[key]) for key in ("seed", "budget", "call_count")),
                float(row["solver_seconds"]),
                tuple(map(float, row["hypervolumes"].split())),
            )
            for row in csv.DictReader(file)
        ]


def write_curves(path: Path, curves: Iterable[Curve]) -> None:
    """Replace the file atomically, so that an interruption or a concurrent reader is safe."""
    temporary_path = path.with_name(f"{path.name}.tmp")
    with temporary_path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(field.name for field in dataclasses.fields(Curve))
        for curve in curves:
            *fields, hypervolumes = vars(curve).values()
            writer.writerow([*fields, " ".join(f"{value:.10g}" for value in hypervolumes)])
    temporary_path.replace(path)
