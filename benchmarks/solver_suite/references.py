"""Each instance's fixed normalisation and reference point, and its best-known hypervolume.

The reference front is the published or enumerated one, or else that of long runs of pyela and
pymoo. In each objective, the reference point is the worse of that front's worst value and the mean
of random feasible solutions, moved outward by a tenth of its distance from the front's best value.
Objectives are scaled so that the best value is 0 and the reference point is 1. Both are fixed once,
so stored hypervolumes stay valid: a better front raises only `hypervolume`.
"""

import dataclasses
import json
from pathlib import Path

import moocore
import numpy as np

from solver_suite.instance import Floats, Instance

REFERENCES_PATH = Path(__file__).parent / "stored" / "references.json"
HYPERVOLUME_DECIMALS = 7


@dataclasses.dataclass(frozen=True)
class Reference:
    """Points of minimised objectives, and the hypervolume of the reference front.

    `random_mean` also serves to detect a change of the instance.
    """

    ideal: list[float]
    reference_point: list[float]
    random_mean: list[float]
    hypervolume: float

    def normalise_costs(self, costs: Floats) -> Floats:
        return (costs - self.ideal) / np.subtract(self.reference_point, self.ideal)


def compute_hypervolume(points: Floats) -> float:
    """Return the hypervolume of normalised `points`, rounded as it is stored."""
    return round(moocore.hypervolume(points, ref=1), HYPERVOLUME_DECIMALS) if len(points) else 0.0


def filter_nondominated(costs: Floats) -> Floats:
    """Return the distinct non-dominated rows among the finite rows of `costs`."""
    costs = costs[np.isfinite(costs).all(axis=1)]
    return costs[moocore.is_nondominated(costs)] if len(costs) else costs


def compute_random_mean(instance: Instance) -> Floats:
    """Return the mean minimised objectives of the feasible ones among 5,000 random solutions."""
    solutions = instance.space.sample_solutions(5000, np.random.default_rng(0))
    outputs = instance.compute_outputs(solutions)
    return instance.to_costs(outputs)[instance.compute_feasibility(solutions, outputs)].mean(axis=0)


def build_reference(front: Floats, random_mean: Floats) -> Reference:
    """Return the reference for a `front` of minimised objectives."""
    ideal, worst = front.min(axis=0), np.maximum(front.max(axis=0), random_mean)
    reference_point = worst + 0.1 * (worst - ideal)
    reference = Reference(ideal.tolist(), reference_point.tolist(), random_mean.tolist(), 0.0)
    return raise_hypervolume(reference, front)


def raise_hypervolume(reference: Reference, front: Floats) -> Reference:
    """Return `reference` with the hypervolume of `front`, if that is larger."""
    hypervolume = compute_hypervolume(reference.normalise_costs(front))
    return dataclasses.replace(reference, hypervolume=max(reference.hypervolume, hypervolume))


def read_references() -> dict[str, Reference]:
    fields = json.loads(REFERENCES_PATH.read_text())
    return {name: Reference(**each) for name, each in fields.items()}


def write_reference(name: str, reference: Reference) -> None:
    """Add or replace the reference of the instance `name`. The file has a line per instance."""
    lines = [
        f"{json.dumps(key)}: {json.dumps(dataclasses.asdict(each))}"
        for key, each in sorted((read_references() | {name: reference}).items())
    ]
    REFERENCES_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
