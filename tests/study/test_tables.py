"""The content of a study's tables, and their Parquet files."""

import moocore
import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError
from pyela.study.design.hashing import derive_seed
from pyela.study.storage import background_writer, partitioned_table


def regenerate_problem(row):
    return pyela.RMNK.generate(rho=row.rho, m=row.m, n=row.n, k=row.k, rng=row.seed)


@pytest.fixture
def small_parts(monkeypatch):
    """Splits each table into parts of two instances."""
    monkeypatch.setattr(partitioned_table, "MAX_PART_INSTANCES", 2)
    monkeypatch.setattr(background_writer, "FLUSH_BYTES", 1)


def test_features_equal_those_of_regenerated_instance(make_spec, run_study):
    study = run_study(make_spec(features={"sampling": "enumeration"}, runs=None))
    for row, (_, actual) in zip(
        study.instances.itertuples(), study.features.iterrows(), strict=True
    ):
        expected = pyela.features(regenerate_problem(row), pyela.Enumeration()).drop(["n", "m"])
        np.testing.assert_array_equal(actual[expected.index].astype(float), expected)


@pytest.mark.parametrize("reference", ["exact", "best_known"])
@pytest.mark.parametrize("keep_fronts", [False, True])
def test_scores_equal_moocore_on_fronts_of_single_runs(
    make_spec, run_study, reference, keep_fronts
):
    study = run_study(make_spec(runs__reference=reference, runs__keep_fronts=keep_fronts))
    for row in study.instances.itertuples():
        problem, seed = regenerate_problem(row), derive_seed(row.instance, "runs")
        runs = {
            (name, number): pyela.run(problem, name, budget=40, number=number, rng=seed)
            for name in ("gsemo", "ipls")
            for number in range(2)
        }
        reference_front = np.concatenate([result.objectives for result in runs.values()])
        reference_front = (
            pyela.pareto_set(problem).objectives if reference == "exact" else reference_front
        )
        scores = study.runs[study.runs.instance == row.instance]
        assert scores.evaluations.tolist() == [20, 40] * 4
        for score in scores.itertuples():
            front = runs[score.algorithm, score.run].front(score.evaluations)
            volumes = [
                moocore.hypervolume(points, [0, 0], maximise=True)
                for points in (front, reference_front)
            ]
            assert score.hv_deviation == pytest.approx(1 - volumes[0] / volumes[1], abs=1e-12)
            assert score.epsilon == pytest.approx(
                moocore.epsilon_mult(front, reference_front, maximise=True)
            )


def test_pandas_reads_every_row_and_column_once(make_spec, run_study, small_parts):
    run_study(make_spec())
    instances = [make_spec()["instances"], {"problem": "mqap", "n": 5, "m": 2}]
    samplings = [*make_spec()["features"], {"sampling": "enumeration"}]
    study = run_study(
        make_spec(
            instances=instances, features=samplings, runs__reference="best_known", runs__repeats=3
        )
    )
    for name, key_count in (("instances", 1), ("features", 2), ("runs", 5)):
        assert len(list((study.folder / name).iterdir())) > 1
        study_table = getattr(study, name).dropna(axis="columns", how="all")
        pandas_table = pd.read_parquet(study.folder / name)[study_table.columns]
        first, second = (
            frame.astype(str).sort_values(list(study_table.columns[:key_count]), ignore_index=True)
            for frame in (study_table, pandas_table)
        )
        pd.testing.assert_frame_equal(first, second)


def test_open_study_stays_consistent_during_extension(make_spec, run_study):
    study = run_study(make_spec())
    ids = set(study.instances.instance)
    run_study(make_spec(instances__replicates=2, runs__algorithms=["random", "gsemo", "ipls"]))
    assert set(study.runs.instance) == set(study.features.instance) == ids
    assert set(study.runs.algorithm) == {"gsemo", "ipls"}


def test_tables_without_rows_have_their_columns(make_spec, run_study):
    assert list(run_study(make_spec(runs=None), "a").runs)[:2] == ["instance", "algorithm"]
    assert list(run_study(make_spec(features=None), "b").features) == [
        "instance",
        "sampling",
        "evaluations",
    ]


def test_undefined_score_has_note(make_spec, run_study):
    def make_negative_problem():
        return pyela.BlackBox(lambda x: (x.sum() - 99, x[0]), pyela.BitStrings(6), [True, True])

    study = run_study(make_spec(instances={"factory": make_negative_problem}, features=None))
    assert study.runs.epsilon.isna().all()
    assert "epsilon_additive" in study.notes.note.item()


def test_factory_parameters_with_reserved_names_are_prefixed(make_spec, run_study):
    def make_problem(n, m, budget):
        return pyela.BlackBox(lambda x: x[:2] * budget, pyela.BitStrings(n * m), [True, True])

    study = run_study(
        make_spec(instances={"factory": make_problem, "n": 3, "m": [2, 4], "budget": 50})
    )
    rows = study.instances[["n", "m", "factory_n", "factory_m", "factory_budget"]]
    assert rows.to_numpy().tolist() == [[6, 2, 3, 2, 50], [12, 2, 3, 4, 50]]
    assert len(study.runs.merge(study.instances)) == len(study.runs) > 0


@pytest.mark.parametrize("value", ["data.csv", 7])
def test_factory_parameter_named_file_is_not_instance_file(make_spec, run_study, value):
    def make_problem(file, modulus=2**64):
        return pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)

    instances = {"factory": make_problem, "file": value, "replicates": 2}
    study = run_study(make_spec(instances=instances))
    assert study.instances[["factory_file", "modulus"]].to_numpy().tolist() == [[value, 2**64]] * 2
    assert study.instances.file.isna().all()
    assert study.instance_groups.nunique() == 1
    assert study.load_problem(study.instances.instance[0]).n == 8


@pytest.mark.parametrize("is_extension", [False, True])
def test_parameter_with_conflicting_types_is_named(tmp_path, make_spec, run_study, is_extension):
    def make_problem(k):
        return pyela.MUBQP.generate(m=2, n=8, rng=1)

    pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1).save(tmp_path / "a.dat")
    files = {"files": tmp_path / "a.dat"}
    if is_extension:
        run_study(make_spec(instances=files))
    with pytest.raises(InputError, match=r"must be of one type.*Field k "):
        run_study(make_spec(instances=[files, {"factory": make_problem, "k": "small"}]))
    assert run_study(make_spec(instances=files)).finished
