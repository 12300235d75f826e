"""`Study.to_csv`: the values that it writes, and the directories that it rejects."""

import csv

import pandas as pd
import pytest

import pyela
from pyela import InputError, Study
from pyela.analysis import read_table


def make_problem(level, is_enabled, code="007"):
    return pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)


def evaluate_ones(problem, budget, seed, option):
    problem.evaluate([1] * problem.n)


def read_column(path, name):
    with path.open(encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def test_to_csv_keeps_numbers_and_text(tmp_path, make_spec, run_study):
    algorithms = [{"name": "ipls", "label": '=é,"1"'}]
    study = run_study(make_spec(runs__algorithms=algorithms, runs__keep_fronts=True))
    study.to_csv(tmp_path / "csv")
    for name in ("features", "runs", "fronts"):
        actual = read_table(tmp_path / f"csv/{name}.csv")
        assert actual.to_dict("list") == getattr(study, name).to_dict("list")
    assert set(read_column(tmp_path / "csv/runs.csv", "algorithm")) == {'\'=é,"1"'}


def test_to_csv_escapes_only_text_in_columns_of_mixed_types(tmp_path, make_spec, run_study):
    factory = {"factory": make_problem, "level": -2.5, "is_enabled": True}
    instances = [factory, {"problem": "mqap", "n": 5, "m": 2}]
    run_study(make_spec(instances=instances, runs=None)).to_csv(tmp_path / "instances")
    for name, expected in {"level": "-2.5", "is_enabled": "True", "code": "007"}.items():
        assert read_column(tmp_path / "instances/instances.csv", name) == [expected, ""]
    algorithms = [{"function": evaluate_ones, "option": [-1, "-x", True]}, "ipls"]
    run_study(make_spec(runs__algorithms=algorithms), "grid").to_csv(tmp_path / "csv")
    assert read_column(tmp_path / "csv/algorithms.csv", "option") == ["-1", "'-x", "True", ""]


def test_to_csv_rejects_earlier_export_and_parquet_directory(tmp_path, make_spec, run_study):
    study = run_study(make_spec())
    study.to_csv(tmp_path / "csv")
    with pytest.raises(InputError, match="exists already"):
        study.to_csv(tmp_path / "csv")
    with pytest.raises(InputError, match="is a Parquet table"):
        study.to_csv(study.folder / "runs")


def test_interrupted_export_leaves_no_files_and_can_be_repeated(
    tmp_path, make_spec, run_study, monkeypatch
):
    def raise_interrupt(_):
        raise KeyboardInterrupt

    study = run_study(make_spec())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Study, "runs", property(raise_interrupt))
        study.to_csv(tmp_path / "csv")
    assert list(tmp_path.iterdir()) == [tmp_path / "study"]
    study.to_csv(tmp_path / "csv")
    assert len(pd.read_csv(tmp_path / "csv/runs.csv")) == len(study.runs)
