"""The instances that grids, Latin hypercubes and presets define."""

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.study.design.latin_hypercube import sample_latin_hypercube
from pyela.study.specification.parser import PRESETS, read_specification


def tabulate_instances(specification):
    instances = read_specification(specification).iter_instances()
    return pd.DataFrame([instance.parameters | {"id": instance.id} for instance in instances])


@pytest.mark.parametrize("count", [1, 2, 10, 20, 100, 200, 1000])
def test_hypercube_has_one_point_per_stratum(count):
    strata = np.sort((sample_latin_hypercube(count, 3, seed=5) * count).astype(int), axis=0)
    assert (strata == np.arange(count)[:, None]).all()


def test_larger_hypercube_keeps_points_of_smaller():
    assert (
        sample_latin_hypercube(1234, 3, seed=5)[:37] == sample_latin_hypercube(37, 3, seed=5)
    ).all()


def test_hypercube_columns_are_uncorrelated():
    correlations = np.corrcoef(sample_latin_hypercube(1000, 4, seed=1).T)
    assert np.abs(correlations - np.eye(4)).max() < 0.1


def test_hypercube_stratifies_rho_over_valid_range():
    table = tabulate_instances("large")
    assert table.m.value_counts().to_dict() == dict.fromkeys(range(2, 6), 250)
    assert (table.n.min(), table.n.max()) == (64, 256)
    min_rho = -1 / (table.m - 1)
    position = (1 - table.rho) / (1 - min_rho)
    assert sorted((position * 1000).astype(int)) == list(range(1000))


def test_mqap_hypercube_has_unrestricted_rho_and_balanced_kinds():
    table = tabulate_instances("select-mqap")
    assert table[table.m == 5].rho.min() < -0.9
    assert table.kind.value_counts().tolist() == [500, 500]


def test_hypercube_keeps_k_below_n(make_spec):
    ranges = {"n": {"low": 2, "high": 6}, "k": {"low": 0, "high": 8}}
    instances = {"problem": "rmnk", "design": "latin", "count": 100, "m": 2, "rho": 0} | ranges
    table = tabulate_instances(make_spec(instances=instances))
    assert len(table) == 100
    assert (table.k < table.n).all()
    assert table.k.max() == 5


def test_grid_excludes_and_counts_invalid_combinations(make_spec):
    changes = {"n": [3, 4], "k": [2, 3], "m": [2, 3], "rho": [-0.5, 0], "replicates": 5}
    specification = read_specification(make_spec(instances={"problem": "rmnk"} | changes))
    assert len(list(specification.iter_instances())) == 3 * 3 * 5
    assert specification.invalid_count == (16 - 9) * 5


@pytest.mark.parametrize("family", sorted(pyela.problems.FAMILY_CLASSES))
def test_every_valid_combination_can_be_generated(make_spec, run_study, family):
    rho = [0, 0.5] if family == "tsp" else [-0.9, -0.5, 0.5]
    instances = {"problem": family, "n": 6, "m": [2, 3], "rho": rho}
    study = run_study(make_spec(instances=instances | ({"k": 1} if family == "rmnk" else {})))
    assert study.finished
    assert len(study.instances) == (6 if family == "mqap" else 4)


def test_ids_do_not_depend_on_spelling_or_order(make_spec):
    first = {"problem": "mqap", "n": [5, 6], "m": 2, "rho": [0, 0.5]}
    second = {"RHO": [0.5, -0.0, 0.5], "m": [2.0], "n": {"low": 5, "high": 6}, "Problem": "MQAP"}
    ids = [
        set(tabulate_instances(make_spec(instances=table)).id)
        for table in (first, second | {"kind": "Uniform"})
    ]
    assert ids[0] == ids[1]
    assert len(ids[0]) == 4


def test_overlapping_designs_give_each_instance_once(make_spec):
    grid = make_spec()["instances"]
    assert len(tabulate_instances(make_spec(instances=[grid, grid | {"n": [9, 10]}]))) == 6


def test_presets_have_sizes_of_papers():
    presets = {name: read_specification(name) for name in PRESETS}
    counts = {name: sum(1 for _ in preset.iter_instances()) for name, preset in presets.items()}
    assert 200 <= counts.pop("quick") <= 900
    assert (counts.pop("small"), presets["small"].invalid_count) == (60_480, 15_120)
    names = ["large", "select-rmnk", "select-mqap", "select-mubqp", "sampling"]
    assert counts == dict.fromkeys(names, 1000)
    assert len(presets["sampling"].settings.samplings) == 30
    budget = presets["small"].settings.runs.budget
    assert [budget.compute_checkpoints(pyela.BitStrings(n))[-1] for n in (10, 16)] == [103, 6554]
