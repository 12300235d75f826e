"""The commands on a table with a gap, whose header gives the directions."""

import io

import pandas as pd
import pytest

from pyela import BitStrings, InputError, Optimiser
from pyela.cli import main
from pyela.cli.report import _derive_report_name

TABLE = "threads,cache,time-,speed+\n1,off,9,9\n1,=on,6,7\n2,off,7,1\n2,=on,3,5\n4,=on,timeout,8\n"
FRONT = [[3, 5, 2, "'=on"], [6, 7, 1, "'=on"], [9, 9, 1, "off"]]
NOTE = "4 feasible; 1 absent, 1 failed (first in line 6"


@pytest.fixture(params=["table.csv", "table.txt"])
def table_path(request, tmp_path):
    (tmp_path / request.param).write_text(TABLE)
    return str(tmp_path / request.param)


def test_run_writes_names_and_values(table_path, tmp_path, capfd):
    arguments = ["run", table_path, "--algorithm", "gsemo", "--budget", "200"]
    for _ in range(2):
        assert main([*arguments, "--out", str(tmp_path / "front.csv")]) == 0
    front = pd.read_csv(tmp_path / "front.csv")
    assert list(front) == ["run", "evaluations", "time-", "speed+", "threads", "cache"]
    assert sorted(front.iloc[:, 2:].to_numpy().tolist()) == FRONT
    assert NOTE in capfd.readouterr().err
    assert main([*arguments, "--out", table_path]) == 2


def test_solve_writes_front(table_path, capfd):
    assert main(["solve", table_path, "--budget", "10"]) == 0
    front = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert sorted(front.to_numpy().tolist()) == FRONT


def test_features_enumerates_rows(table_path, capfd):
    assert main(["features", table_path, "--enumerate"]) == 0
    output = capfd.readouterr()
    features = pd.read_csv(io.StringIO(output.out))
    assert features[["evaluations", "po"]].to_numpy().tolist() == [[4, 0.75]]
    assert NOTE in output.err


def test_recommend_prints_note(table_path, capfd):
    assert main(["recommend", table_path, "--budget", "3"]) == 0
    assert NOTE in capfd.readouterr().err


def test_table_without_directions_needs_options(tmp_path, capfd):
    (tmp_path / "table.csv").write_text(TABLE.replace("-", "").replace("+", ""))
    arguments = ["run", str(tmp_path / "table.csv"), "--algorithm", "random", "--budget", "9"]
    assert main(arguments) == 2
    assert "name the objective columns" in capfd.readouterr().err
    assert main([*arguments, "--minimise", "time", "--maximise", "speed"]) == 0


@pytest.mark.parametrize("name", ["front.csv.gz", "front.XLSX", "front.parquet"])
def test_output_with_suffix_of_other_format_is_rejected(tmp_path, capfd, name):
    with pytest.raises(SystemExit, match="2"):
        main(["solve", "table.csv", "--budget", "9", "--out", str(tmp_path / name)])
    assert "is saved as plain text; remove the suffix" in capfd.readouterr().err
    with pytest.raises(InputError, match="a log is plain CSV"):
        Optimiser(BitStrings(3), minimise="cost", log=tmp_path / name).ask_solutions()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a.tsp.gz", "a"), ("a.csv.bz2", "a"), ("a.gz", "a"), ("knapsack.100.2.xz", "knapsack.100.2")],
)
def test_report_name_has_no_suffix_of_compression(tmp_path, name, expected):
    assert _derive_report_name([tmp_path / name]) == expected


@pytest.mark.parametrize("command", [["solve"], ["run", "--algorithm=gsemo"]])
def test_commands_parse_spaced_names_and_print_notes_without_controls(command, tmp_path, capfd):
    (tmp_path / "table.csv").write_text(TABLE.replace("time-,speed+", "ti\x1bme,speed"))
    options = ["--budget=20", "--minimise=ti\x1bme, speed,", "--out", str(tmp_path / "front.csv")]
    assert main([*command, str(tmp_path / "table.csv"), *options]) == 0
    assert "where ti me is 'timeout'" in capfd.readouterr().err


@pytest.mark.parametrize("option", ["--trees", "--folds", "--holdouts", "--sample"])
def test_report_parses_counts_as_other_commands_do(option, table_path, capfd):
    assert main(["report", table_path, option, "1e2"]) == 2
    assert f"{option} is for studies" in capfd.readouterr().err
    with pytest.raises(SystemExit):
        main(["report", table_path, option, "many"])
    assert "must be a non-negative integer, got 'many'" in capfd.readouterr().err
