"""Stored studies extend to the tables that version 0.1.0 computed, which pins ids and seeds."""

import json
import shutil
from pathlib import Path

import pytest

from pyela import InputError, Study

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("sample", ["format1", "format2"])
def test_stored_study_extends_to_tables_of_single_run(
    copy_stored_study, run_study, assert_same_tables, sample
):
    copy_stored_study(sample)
    extended = run_study(STORED / "extended.toml")
    assert extended.finished
    assert len(extended.instances) == 15
    assert_same_tables(extended, Study.open(STORED / "format1_extended"))


@pytest.mark.parametrize("sample", ["format1", "format2"])
def test_stored_study_opens_with_all_tables(tmp_path, run_study, assert_same_tables, sample):
    inputs = shutil.copytree(STORED, tmp_path / "inputs")
    with (inputs / "initial.toml").open("a") as file:
        file.write("archive = false\n")
    stored = Study.open(STORED / sample)
    assert stored.finished
    assert stored.instance_groups.nunique() == 6
    assert_same_tables(stored, run_study(inputs / "initial.toml"))


@pytest.mark.parametrize("sample", ["format1", "format2"])
def test_stored_study_is_not_deduplicated(tmp_path, run_study, sample):
    inputs = shutil.copytree(STORED, tmp_path / "inputs")
    directory = shutil.copytree(STORED / sample, tmp_path / "study")
    assert Study.open(directory).specification["runs"]["deduplicate"] is False
    with (inputs / "initial.toml").open("a") as file:
        file.write("deduplicate = true\n")
    with pytest.raises(InputError, match=r"runs\.deduplicate was false, now true"):
        run_study(inputs / "initial.toml")


def test_migration_keeps_tables_and_adds_checks(
    tmp_path, copy_stored_study, run_study, assert_same_tables
):
    inputs = shutil.copytree(STORED, tmp_path / "inputs")
    directory = copy_stored_study("format1")
    assert_same_tables(run_study(inputs / "initial.toml"), Study.open(STORED / "format1"))
    assert json.loads((directory / "study.json").read_text())["format"] == 2
    source = inputs / "user_code.py"
    source.write_text(source.read_text().replace("rho=-0.5", "rho=0.5"))
    with pytest.raises(InputError, match="the factory make_black_box has changed"):
        run_study(inputs / "extended.toml")


def test_interrupted_migration_resumes(tmp_path, run_study, assert_same_tables):
    directory = shutil.copytree(STORED / "format1", tmp_path / "study")
    run_study(STORED / "initial.toml")
    shutil.copy(STORED / "format1/study.json", directory)
    shutil.rmtree(directory / "fingerprints")
    assert_same_tables(Study.open(directory), Study.open(STORED / "format1"))
    extended = run_study(STORED / "extended.toml", accept_new_code=True)
    assert_same_tables(extended, Study.open(STORED / "format1_extended"))


def test_migration_rejects_factory_that_changed_before(tmp_path, copy_stored_study, run_study):
    inputs = shutil.copytree(STORED, tmp_path / "inputs")
    copy_stored_study("format1")
    source = inputs / "user_code.py"
    source.write_text(source.read_text().replace("rho=-0.5", "rho=0.5"))
    with pytest.raises(InputError, match=r"make_black_box has changed.*no longer gives its stored"):
        run_study(inputs / "extended.toml")


def test_format_1_study_with_failure_opens_with_all_tables():
    study = Study.open(STORED / "format1_with_failure")
    assert (study.version, study.finished, study.specification["seed"]) == ("0.1.0", False, 1)
    assert study.instances.problem.tolist() == ["mqap", "rmnk", "rmnk"]
    assert study.samplings.kind.tolist() == ["enumeration", "random_walk"]
    assert study.features.shape == (3 * 2, 3 + 16 + 5)
    assert study.features.po.notna().tolist() == [True, False] * 3
    assert study.runs.shape == (3 * 2 * 2 * 2, 8)
    assert study.runs.notna().all(axis=None)
    assert study.failures.error.str.startswith("broken.dat").tolist() == [True]
    assert list(study.notes) == ["instance", "about", "note"]
