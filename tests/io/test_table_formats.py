"""Every reader of tables gives one result from every file format."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.analysis import Dataset
from pyela.evaluation.tables import read_initial
from pyela.report.study.data_sources import read_dataset

TABLE = pd.DataFrame(
    {
        "threads": [1, 1, 2, 2, 4, 4],
        "cache": ["coupé", "activé"] * 3,
        "time": [9, 6, 7, 3, 8, 2],
        "memory": [1, 3, 2, 5, 4, 8],
    }
)
FRONT = [[2, 8], [3, 5], [6, 3], [7, 2], [9, 1]]
CSV_OPTIONS = {
    "csv": {},
    "cp1252.csv": {"sep": ";", "decimal": ",", "encoding": "cp1252", "lineterminator": "\r\n"},
    "utf16.txt": {"sep": "\t", "encoding": "utf-16"},
    "spaces.txt": {"sep": " "},
    **{f"csv.{suffix}": {} for suffix in ("gz", "bz2", "xz", "zip")},
}
SUFFIXES = [*CSV_OPTIONS, "xlsx", "XLSX", "parquet"]


def write_file(frame, path):
    suffix = path.name.partition(".")[2]
    if suffix in CSV_OPTIONS:
        frame.to_csv(path, index=False, **CSV_OPTIONS[suffix])
    elif suffix == "parquet":
        frame.to_parquet(path)
    else:
        with path.open("wb") as file:
            frame.to_excel(file, index=False, engine="openpyxl")
    return path


@pytest.mark.parametrize(
    "name",
    ["table.xlsx", "table.csv.gz", "table_cp1252.csv", "table_utf16.txt", "table_spaces.txt"],
)
def test_table_gives_known_front_from_stored_file(name):
    problem = pyela.Table(Path(__file__).with_name("data") / name, minimise=["time", "memory"])
    assert sorted(pyela.pareto_set(problem).objectives.tolist()) == FRONT


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_table_and_initial_read_every_format(tmp_path, suffix):
    path = write_file(TABLE, tmp_path / f"table.{suffix}")
    problem = pyela.Table(path, minimise=["time", "memory"])
    assert sorted(pyela.pareto_set(problem).objectives.tolist()) == FRONT
    evaluations, _ = read_initial(problem, path)
    assert problem.space.decode(evaluations.codes).tolist() == TABLE.iloc[:, :2].to_numpy().tolist()
    np.testing.assert_array_equal(evaluations.outputs, TABLE.iloc[:, 2:])


@pytest.mark.parametrize("suffix", ["cp1252.csv", "spaces.txt", "xlsx", "parquet"])
def test_dataset_reads_every_format(tmp_path, suffix):
    features = pd.DataFrame({"instance": ["007", "None", "é"], "slope": [0.5, -1.25, 3.0]})
    table = Dataset.read_csv(write_file(features, tmp_path / f"features.{suffix}")).table
    assert table["slope"].to_dict() == {"007": 0.5, "None": -1.25, "é": 3.0}


def test_read_dataset_finds_tables_of_any_format_in_directory(tmp_path):
    options = dict.fromkeys(["indicator", "maximise", "parameters", "penalty", "groups"])
    features = pd.DataFrame({"instance": [1, 2], "slope": [0.5, 1.5]})
    runs = pd.DataFrame({"instance": [1, 2, 1, 2], "algorithm": list("aabb"), "error": range(4)})
    write_file(features, tmp_path / "Features.parquet")
    write_file(runs, tmp_path / "runs.csv.gz")
    (tmp_path / "runs.old.csv").write_text("a\n1\n")
    dataset, _ = read_dataset(tmp_path, **options)
    assert (list(dataset.instances), dataset.algorithms) == (["1", "2"], ["a", "b"])
    assert dataset.table["slope"].tolist() == [0.5, 1.5]
    write_file(runs, tmp_path / "runs.xlsx")
    with pytest.raises(pyela.InputError, match=r"has both runs\.csv\.gz and runs\.xlsx"):
        read_dataset(tmp_path, **options)


@pytest.mark.parametrize("suffix", [*SUFFIXES[1:5], "xlsx", "parquet"])
def test_initial_reads_log_saved_in_every_format(tmp_path, suffix):
    space = pyela.Integers({"a": ["007", "None", "é", "=1"], "b": [0.5, None]})
    problem = pyela.BlackBox(lambda x: (len(x["a"]) / 4, 1), space, maximise=[True, True])
    pyela.solve(problem, budget=8, log=tmp_path / "log.csv", algorithms="annealing", rng=1)
    expected, _ = read_initial(problem, tmp_path / "log.csv")
    frame = pd.read_csv(tmp_path / "log.csv", keep_default_na=False)
    actual, _ = read_initial(problem, write_file(frame, tmp_path / f"saved.{suffix}"))
    assert len(actual) == 8
    np.testing.assert_equal((actual.codes, actual.outputs), (expected.codes, expected.outputs))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_table_keeps_none_as_category_beside_integers(tmp_path, suffix):
    frame = TABLE.assign(threads=[1, 1, 2**40, 2**40, "None", "None"], cache=[True, False] * 3)
    problem = pyela.Table(write_file(frame, tmp_path / f"t.{suffix}"), minimise=["time", "memory"])
    assert repr(list(map(list, problem.space.values))) == f"[[1, {2**40}, 'None'], [False, True]]"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "frame"])
def test_initial_skips_pending_rows_of_log_in_every_format(tmp_path, suffix):
    space, names = pyela.Integers({"level": range(50)}), ["time", "size"]
    pyela.Optimiser(space, minimise=names, log=tmp_path / "log.csv", rng=1).ask_solutions(8)
    frame = pd.read_csv(tmp_path / "log.csv", dtype=str, keep_default_na=False)
    frame["level"] = range(8)
    frame["time"] = ["5", "4", "NaN", "6", "", "3", "?", ""]
    frame["size"] = ["1", "2", "7", "", "", "", "-", ""]
    frame.loc[[0, 3, 7], ["status", "signature"]] = ""  # These rows were typed.
    initial = frame if suffix == "frame" else write_file(frame, tmp_path / f"saved.{suffix}")
    calls = []
    problem = pyela.BlackBox(lambda x: calls.append(x["level"]) or (9, 9), space, minimise=names)
    evaluations, bare_codes = read_initial(problem, initial)
    assert (evaluations.codes[:, 0].tolist(), len(bare_codes)) == ([0, 1, 2, 3], 0)
    assert evaluations.violations.tolist() == [0, 0, np.inf, np.inf]
    pyela.pareto_set(problem, initial=initial)
    assert calls == list(range(2, 50))
