import csv
import lzma

import numpy as np
import pytest

import pyela


@pytest.fixture(scope="session")
def ten_objective_front(shared_data_directory):
    with lzma.open(shared_data_directory / "rmnk" / "rmnk_0.0_10_16_1_0_ref.txt.xz") as file:
        return np.loadtxt(file)


@pytest.fixture(scope="session")
def reference_fronts(shared_data_directory):
    """Pairs of a public instance's Pareto front and its expected features, by name."""
    with (shared_data_directory / "expected" / "global.csv").open() as file:
        table = {row.pop("feature"): row for row in csv.DictReader(file)}
    return [
        (
            pyela.pareto_set(pyela.load(next(shared_data_directory.glob(f"*/{name}")))).objectives,
            {feature: float(table[feature][name]) for feature in ("hv", "supp")},
        )
        for name in table["hv"]
    ]
