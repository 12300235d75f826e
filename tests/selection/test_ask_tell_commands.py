"""The commands `pyela ask` and `pyela tell`."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from pyela.cli import main

SPACE = """
minimise = ["size"]
maximise = ["speed"]

[variables]
rate = [0.5, 1.125]
mode = ["é", "=A1", "007", 7, "1-2", "NA"]
"""


@pytest.fixture
def run_command(tmp_path, monkeypatch, capfd):
    """Runs a command on one space file and log, and returns its output and its messages."""
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text(SPACE)

    def call_main(command, *arguments, status=0):
        assert main([command, "space.toml", *arguments, "--log", "log.csv"]) == status
        return capfd.readouterr()

    return call_main


def fill_results(text, cells, delimiter=",", encoding="utf-8", title=()):
    header, *rows = csv.reader(text.splitlines())
    for row, outputs in zip(rows, cells, strict=False):
        row[2:] = outputs
    with Path("results.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([*title, header, *rows])


def read_statuses():
    return pd.read_csv("log.csv")["status"].tolist()


def test_ask_writes_text_that_spreadsheets_keep(run_command):
    output, messages = run_command("ask", "--count", "20")
    header, *rows = csv.reader(output.splitlines())
    assert header == ["rate", "mode", "size", "speed"]
    assert {row[1] for row in rows} == {"é", "'=A1", '"007"', "7", '"1-2"', '"NA"'}
    assert "12 of 20" in messages
    assert run_command("ask", "--pending").out == output


@pytest.mark.parametrize(
    ("size", "options"),
    [
        ("1.5", {}),
        ("1,5", {"delimiter": ";", "encoding": "cp1252", "title": [["Batch 1"], []]}),
        ("1.5", {"delimiter": "\t", "encoding": "utf-16"}),
    ],
)
def test_tell_records_saved_file_once(run_command, size, options):
    output = run_command("ask", "--count", "12").out
    fill_results(output, [(size, index) for index in range(12)], **options)
    assert "log.csv: 12" in run_command("tell", "results.csv").err
    content = Path("log.csv").read_bytes()
    assert "has them already: 12" in run_command("tell", "results.csv").err
    assert Path("log.csv").read_bytes() == content
    log = pd.read_csv("log.csv")
    assert (log["size"].tolist(), log["speed"].tolist()) == ([1.5] * 12, list(range(12)))


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], ["pending"] * 2), (["--empty", "failed"], ["failed"] * 2), (["--empty", "released"], [])],
)
def test_tell_fails_empty_rows_only_on_request(run_command, options, expected):
    cells = [(1, 2), ("NaN", ""), ("failed", "failed"), (3, ""), ("?", " ")]
    fill_results(run_command("ask", "--count", "6").out, cells)
    run_command("tell", "results.csv", *options)
    assert read_statuses() == ["ok", "failed", "failed", "failed", *expected]


def test_tell_reports_line_of_invalid_cell_and_writes_nothing(run_command):
    fill_results(run_command("ask", "--count", "3").out, [(1, 2), (3, "4 MB/s")])
    assert "results.csv, line 3, column 'speed'" in run_command("tell", "results.csv", status=2).err
    assert read_statuses() == ["pending"] * 3


def test_ask_overwrites_only_results_that_were_told(run_command):
    run_command("ask", "--count", "2", "--out", "results.csv")
    fill_results(Path("results.csv").read_text(), [(1, 2)])
    assert "not in the log" in run_command("ask", "--out", "results.csv", status=2).err
    Path("notes.txt").write_text("some\nnotes\n")
    for name in ("log.csv", "space.toml", "notes.txt", "absent/results.csv"):
        run_command("ask", "--out", name, status=2)
    run_command("tell", "results.csv")
    run_command("ask", "--release", "--out", "results.csv")
    assert read_statuses() == ["ok"]
    run_command("ask", "--out", "results.csv")
    assert read_statuses() == ["ok", "pending"]
