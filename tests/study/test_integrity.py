"""Corrupt, copied, deleted and foreign Parquet files, and edited manifests, are detected."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyela import InputError, Study
from pyela.cli import main

STORED = Path(__file__).with_name("stored")
TABLES = ["instances", "features", "runs"]


@pytest.fixture(params=["format1", "format2"])
def directory(request, copy_stored_study):
    return copy_stored_study(request.param)


@pytest.mark.parametrize("table", TABLES)
def test_random_bit_flips_are_reported(make_spec, run_study, table):
    directory = run_study(make_spec()).folder
    path = directory / table / "part-000000.parquet"
    content = path.read_bytes()
    for bit in np.random.default_rng(1).choice(8 * len(content), 100, replace=False):
        corrupted = bytearray(content)
        corrupted[bit // 8] ^= 1 << (bit % 8)
        path.write_bytes(corrupted)
        with pytest.raises(InputError, match=f"{table}/part-000000.parquet is corrupt"):
            getattr(Study.open(directory), table)


@pytest.mark.parametrize("table", TABLES)
def test_copied_part_is_reported(directory, run_study, table):
    shutil.copy(
        directory / table / "part-000000.parquet", directory / table / "part-000007.parquet"
    )
    message = "part-000007.parquet repeats results that are in part-000000.parquet"
    with pytest.raises(InputError, match=message):
        getattr(Study.open(directory), table)
    with pytest.raises(InputError, match=message):
        run_study(STORED / "initial.toml")


@pytest.mark.parametrize("table", TABLES)
def test_deleted_part_is_unfinished_until_recomputed(
    directory, run_study, assert_same_tables, table
):
    (directory / table / "part-000000.parquet").unlink()
    assert not Study.open(directory).finished
    repaired = run_study(STORED / "initial.toml")
    assert repaired.finished
    assert_same_tables(repaired, Study.open(STORED / "format1"))


@pytest.mark.parametrize(
    "name", [f"{table}/part-000001" for table in (*TABLES, "fronts", "notes")] + ["failures"]
)
def test_foreign_file_is_named_by_commands(directory, tmp_path, capsys, name):
    path = directory / f"{name}.parquet"
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame({"instance": [1], "price": [2.5]}).to_parquet(path)
    assert main(["study", str(STORED / "initial.toml"), "--out", str(directory)]) == 2
    assert str(path) in capsys.readouterr().err
    if "fronts" not in name:
        assert main(["export", str(directory), "--out", str(tmp_path / "csv")]) == 2
        assert str(path) in capsys.readouterr().err


def test_part_of_another_study_is_reported(make_spec, run_study):
    directory, other = (
        run_study(make_spec()).folder,
        run_study(make_spec(runs__budget=50), "other").folder,
    )
    shutil.copy(other / "runs/part-000000.parquet", directory / "runs")
    with pytest.raises(InputError, match="belongs to another study"):
        len(Study.open(directory).runs)


@pytest.mark.parametrize(
    "change",
    [
        {"runs__reference_point": 0.1},
        {"features": {"sampling": "random_walk", "length": 10}},
        {"features": {"sampling": "random_walk", "length": [5, 10], "measures": ["inf", "hv"]}},
    ],
)
def test_older_manifest_is_rejected(make_spec, run_study, change):
    path = run_study(make_spec()).folder / "study.json"
    older_content = path.read_bytes()
    run_study(make_spec(**change))
    path.write_bytes(older_content)
    with pytest.raises(InputError, match=r"study\.json does not describe all stored results"):
        run_study(make_spec(**change | {"runs__reference_point": 0.2}))


@pytest.mark.parametrize("table", TABLES)
def test_truncated_part_is_reported_and_recomputed_after_deletion(
    make_spec, run_study, assert_same_tables, table
):
    part = run_study(make_spec()).folder / table / "part-000000.parquet"
    part.write_bytes(part.read_bytes()[:100])
    with pytest.raises(InputError, match=f"{table}/part-000000.parquet is corrupt"):
        run_study(make_spec())
    part.unlink()
    assert_same_tables(run_study(make_spec()), run_study(make_spec(), "single_run"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"repeats"', '"repeat"', "repeats is missing"),
        ('"repeats": 2', '"repeats": "2"', "repeats is '2'"),
        ('"budget"', '"cost"', "budget is missing"),
        ('"label"', '"title"', "label is missing"),
        pytest.param('"repeats": 2', '"repeats": ' + "[" * 10**6, "RecursionError", id="nesting"),
    ],
)
def test_edited_manifest_is_rejected(tmp_path, old, new, message):
    content = (STORED / "format1_with_failure/study.json").read_text()
    (tmp_path / "study.json").write_text(content.replace(old, new))
    with pytest.raises(InputError, match=rf"study\.json is corrupt.*{message}"):
        Study.open(tmp_path)


def test_later_format_is_rejected(tmp_path):
    (tmp_path / "study.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="has format 3"):
        Study.open(tmp_path)
