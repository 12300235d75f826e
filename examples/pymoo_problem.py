"""An unmodified pymoo problem: select sensors to minimise uncovered locations and total price."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymoo.core.problem import Problem

import pyela


class Sensors(Problem):
    def __init__(self, sensor_count: int = 14, location_count: int = 40) -> None:
        super().__init__(n_var=sensor_count, n_obj=2, xl=0, xu=1, vtype=bool)
        rng = np.random.default_rng(1)
        self.covers = rng.random((sensor_count, location_count)) < 0.2
        self.price = rng.integers(1, 10, sensor_count)

    def _evaluate(self, x: NDArray[np.bool_], out: dict[str, Any]) -> None:
        uncovered = ~(x @ self.covers)
        out["F"] = np.column_stack([uncovered.sum(axis=1), x @ self.price])


if __name__ == "__main__":
    problem = Sensors()
    features = pyela.features(problem, pyela.Enumeration())
    print(features[["evaluations", "po", "plo", "supp"]].to_string())
    print(pyela.pareto_set(problem))
