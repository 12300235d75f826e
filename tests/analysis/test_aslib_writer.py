"""``write_aslib`` follows the format's rules, and ``read_aslib`` restores the data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
lazy from asf.scenario.aslib_reader import read_aslib_scenario

from pyela.analysis import Dataset, read_aslib, write_aslib
from pyela.analysis.data.main_samplings import compute_cost

from .aslib_rules import assert_valid_scenario

SCENARIOS = Path(__file__).parent / "scenarios"
INSTANCES = [
    "?",
    "{a}",
    'it\'s, 100 % \\ "x"',
    "007",
    "two\nlines",
    "é",
    "%C3%A9",
    " a/b.cnf ",
    "次",
]
FEATURES = ["a b,{c}", "a-b", "a.b", "a+b", "y", "1e5", "X1e5", "ρ", "σ", "runstatus", "true", "k"]
ALGORITHMS = ["ga(mutation=swap, size=10)", "ga(mutation=swap, size=50)", "1", "n", "a-b", "a.b"]


def generate_dataset(seed):
    """Return data with special names, missing features, failed runs and unequal run counts."""
    rng = np.random.default_rng(seed)
    ids = pd.DataFrame({"instance": INSTANCES})
    samplings = []
    for label, names in zip(
        ["a walk", "a_walk", "problem size"], np.split(rng.permutation(FEATURES), 3), strict=True
    ):
        values = rng.normal(size=(len(ids), len(names))) * 10.0 ** rng.integers(-20, 20)
        values[1:][rng.random(values[1:].shape) < rng.choice([0, 0.1, 0.5])] = np.nan
        cost = rng.integers(100, size=len(ids)) if seed % 4 else np.nan
        table = ids.join(pd.DataFrame(values, columns=names.tolist()))
        table = table.assign(sampling=label, evaluations=cost)
        samplings.append(table.drop(index=rng.integers(1, len(ids), size=len(samplings))))
    keys = {"instance": INSTANCES, "algorithm": ALGORITHMS, "run": [3, 5, 8]}
    runs = pd.MultiIndex.from_product(keys.values(), names=keys).to_frame(index=False)
    runs = runs[(runs["run"] == 5) | (rng.random(len(runs)) < 0.7)]
    runs["gap, %"] = np.where(rng.random(len(runs)) < 0.05, np.nan, rng.normal(size=len(runs)))
    runs["status"] = rng.choice(["ok"] * 8 + ["timeout", "crash"], len(runs))
    instances = ids.assign(
        n=np.where(ids.index == seed, np.nan, 10),
        m=2,
        layout=np.resize(["à plat", "ring", "2-opt"], len(ids)),
    )
    return Dataset(
        pd.concat(samplings),
        runs,
        instances if seed % 3 else None,
        indicator="gap, %",
        maximise=bool(seed % 2),
        parameters=[],
        penalty=7.5 if seed % 5 == 0 else None,
        groups=dict(zip(INSTANCES, rng.integers(6, size=len(ids)), strict=True)),
    )


def assert_valid_round_trip(data, directory):
    write_aslib(data, directory)
    assert_valid_scenario(directory)
    restored = read_aslib(directory)
    pd.testing.assert_frame_equal(restored.table, data.table, check_exact=True)
    pd.testing.assert_frame_equal(restored.parameters, data.parameters, check_column_type=False)
    np.testing.assert_array_equal(restored.groups.factorize()[0], data.groups.factorize()[0])
    assert restored.algorithms == data.algorithms
    for name in ("indicator", "maximise", "runs", "statuses", "cutoff", "penalty"):
        np.testing.assert_equal(*(getattr(each.performance, name) for each in (restored, data)))
    np.testing.assert_allclose(
        *(compute_cost(each.samplings.values(), data.table.columns) for each in (restored, data))
    )
    return restored


@pytest.mark.parametrize("seed", range(5))
def test_write_aslib_round_trips_random_data(tmp_path, seed):
    data = generate_dataset(seed)
    restored = assert_valid_round_trip(data, tmp_path / "my scénario")
    pd.testing.assert_frame_equal(restored.configurations, data.configurations)


def test_write_aslib_round_trips_study_tables(dataset, tmp_path):
    assert_valid_round_trip(dataset, tmp_path)


def test_write_aslib_round_trips_sampling_without_complete_feature(tmp_path):
    ids = pd.DataFrame({"instance": ["a", "b", "c"]})
    features = ids.assign(evaluations=[5, 6, np.nan], x=[1, np.nan, 3], y=[np.nan, 2, 3])
    assert_valid_round_trip(Dataset(features, ids.assign(p=1, q=2), maximise=False), tmp_path)


@pytest.mark.parametrize("name", ["cost_unknown", "feature_names", "no_cutoff"])
def test_write_aslib_round_trips_runtime_scenario(tmp_path, name):
    assert_valid_round_trip(read_aslib(SCENARIOS / name), tmp_path)


def test_write_aslib_round_trips_published_scenario(shared_data_directory, tmp_path):
    data = read_aslib(shared_data_directory / "aslib" / "SAT11-HAND")
    restored = assert_valid_round_trip(data, tmp_path)
    assert restored.folds.equals(data.folds.groupby(data.groups).transform("first"))


def test_write_aslib_numbers_folds_from_one(dataset, tmp_path):
    data = dataset.sample(6, rng=0)
    data.folds = pd.Series([0, 0, 4, 4, 9, 9], data.instances)
    assert assert_valid_round_trip(data, tmp_path).folds.tolist() == [1, 1, 2, 2, 3, 3]


def test_write_aslib_rejects_data_without_features_or_successful_run(tmp_path):
    ids = pd.DataFrame({"instance": ["a", "b"]})
    data = Dataset(ids.assign(x=[1, 2]), ids.assign(p=[1, "crash"], q=2), maximise=False)
    with pytest.raises(ValueError, match="needs features"):
        write_aslib(data.with_features([]), tmp_path)
    with pytest.raises(ValueError, match="needs a successful run"):
        write_aslib(data.with_algorithms(["p"]).subset([False, True]), tmp_path)


def test_write_aslib_output_is_readable_by_asf(dataset, tmp_path):
    write_aslib(dataset, tmp_path)
    features, performance, costs, folds, _, maximise, *_ = read_aslib_scenario(str(tmp_path))
    np.testing.assert_allclose(performance[dataset.algorithms], dataset.performance.means)
    np.testing.assert_allclose(features, dataset.table[features.columns])
    assert (costs.sum(axis="columns") == 200).all()
    assert folds["fold"].value_counts().tolist() == [12] * 10
    assert not maximise


def test_write_aslib_rejects_non_empty_directory(dataset, tmp_path):
    write_aslib(dataset, tmp_path)
    with pytest.raises(ValueError, match="not empty"):
        write_aslib(dataset, tmp_path)


def test_write_aslib_leaves_no_files_when_interrupted(dataset, tmp_path, monkeypatch):
    def raise_interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(pd.DataFrame, "to_csv", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_aslib(dataset, tmp_path / "scenario")
    assert not list(tmp_path.iterdir())
