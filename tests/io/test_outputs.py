"""The commands' `--out` option and standard output."""

import gzip
import os
import subprocess
from pathlib import Path

import pytest

import pyela
from pyela.cli import main

from .processes import limit_file_size

TABLE = "gain,cost,x,y\n1,1,0,0\n3,2,0,1\n2,3,1,0\n4,4,1,1\n"
COLUMNS = ["--maximise", "gain", "--minimise", "cost"]
ARGUMENTS = {
    "features": ["features", "b.dat"],
    "list": ["features", "--list"],
    "points": ["features", "b.dat", "--points", "--length", "3"],
    "run": ["run", "b.dat", "--algorithm", "gsemo", "--budget", "50"],
    "moocore": ["run", "b.dat", "--algorithm", "gsemo", "--budget", "50", "--format", "moocore"],
    "generate": ["generate", "knapsack", "--n", "400", "--m", "2"],
}
SOLVE = ["solve", "--budget", "50"]


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["a.dat", "b.dat"]):
        pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=seed).save(name)
    for name in "a.csv", "b.csv":
        Path(name).write_text(TABLE)
    Path("a.gz").write_bytes(gzip.compress(Path("a.dat").read_bytes()))


def read_files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("name", ["features", "list", "run", "generate"])
@pytest.mark.parametrize("out", ["a.dat", "a.csv", "a.gz"])
def test_out_rejects_instance_or_table_that_is_not_an_input(command, name, out):
    expected = read_files()
    result = command(*ARGUMENTS[name], "--out", out, status=2)
    if out == "a.gz":
        assert "a.gz: the output is saved as plain text" in result.stderr
    else:
        assert result.stderr.startswith(f"error: {out}: would overwrite")
    assert read_files() == expected


@pytest.mark.parametrize(
    ("option", "path"),
    [
        ("--out", "new.gz"),
        ("--solutions", "new.csv.XZ"),
        ("--out", "new.xlsx"),
        ("--solutions", "new.Parquet"),
    ],
)
def test_new_output_rejects_suffix_of_binary_format(ela, option, path):
    result = ela(*ARGUMENTS["moocore"], option, path, status=2)
    assert result.stderr.startswith(f"error: {path}: the output is saved as plain text; remove")
    assert not Path(path).exists()


def test_solutions_option_rejects_instance(command):
    expected = read_files()
    command(*ARGUMENTS["moocore"], "--solutions", "a.dat", status=2)
    assert read_files() == expected


@pytest.mark.parametrize(
    "arguments",
    [
        [*SOLVE, "--out", "a.dat", "b.dat"],
        [*SOLVE, "--out", "a.csv", "b.dat"],
        [*SOLVE, "--out", "a.dat", "b.csv", *COLUMNS],
        [*SOLVE, "--out", "a.csv", "b.csv", *COLUMNS],
        [*SOLVE, "--out", "part.csv", "b.csv", *COLUMNS],
        ["features", "--out", "a.csv", "b.csv", *COLUMNS],
        ["report", "--out", "a.dat", "b.dat"],
        ["study", "quick", "--out", "a.dat"],
    ],
)
def test_python_command_keeps_first_file_of_glob(arguments, capsys):
    Path("part.csv").write_text(TABLE.removesuffix("4,4,1,1\n"))
    expected = read_files()
    assert main(arguments) == 2
    assert arguments[arguments.index("--out") + 1] in capsys.readouterr().err
    assert read_files() == expected


@pytest.mark.parametrize("name", ARGUMENTS)
def test_out_replaces_earlier_output(command, name):
    for seed in 1, 2:
        command(*ARGUMENTS[name], "--seed", seed, "--out", "out")
    assert Path("out").read_text() == command(*ARGUMENTS[name], "--seed", 2).stdout


def test_solve_and_run_replace_earlier_fronts():
    solve, run = [*SOLVE, "b.dat"], ARGUMENTS["run"]
    solve_table = [*SOLVE, "b.csv", *COLUMNS]
    for arguments in solve, solve, run, solve, run, solve_table, solve_table:
        assert main([*arguments, "--out", "front.csv"]) == 0
    assert Path("front.csv").read_text().startswith("gain,cost,x,y\n")


def test_generate_replaces_tsp_files(command):
    for n in 5, 6:
        command("generate", "tsp", "--n", n, "--m", 2, "--out", "1.tsp,2.tsp")
    assert pyela.load(["1.tsp", "2.tsp"]).n == 6
    command("generate", "tsp", "--n", 5, "--m", 2, "--out", "1.tsp,a.dat", status=2)


def test_out_accepts_pipe(command):
    expected = command(*ARGUMENTS["run"]).stdout
    result = command(*ARGUMENTS["run"], "--out", "/dev/stdout", stdout=subprocess.PIPE)
    assert result.stdout == expected


# Each would run for hours, or fail with another message, if it started its computation.
@pytest.mark.parametrize(
    "arguments",
    [
        "run b.dat --algorithm gsemo --budget 1e12",
        "features b.dat --length 1e6 --walks 1e4",
        "generate rmnk --n 8 --m 2 --k 99 --rho 0",
    ],
)
def test_unwritable_out_fails_before_run(command, unwritable_directory, arguments):
    out = unwritable_directory / "out"
    result = command(*arguments.split(), "--out", out, status=2, timeout=30)
    assert result.stderr.startswith(f"error: {out}: ")


@pytest.mark.parametrize(
    "arguments", ["solve b.dat --budget 1e12", "study large --set runs.budget=1e12"]
)
def test_unwritable_out_fails_before_python_run(pyela_command, unwritable_directory, arguments):
    out = unwritable_directory / "out"
    result = pyela_command(*arguments.split(), "--out", out, status=2, timeout=30)
    assert result.stderr.startswith(f"error: {out}")


@pytest.fixture
def unwritable_directory(tmp_path):
    """A directory where not even root can stage a file, since the path would exceed PATH_MAX."""
    directory = tmp_path
    max_length = os.pathconf(tmp_path, "PC_PATH_MAX") - len("/out") - 2
    while (remaining := max_length - len(os.fsencode(directory))) > 1:
        directory /= "d" * min(200, remaining - 1)
        directory.mkdir()
    return directory


@pytest.mark.parametrize("unbuffered", ["1", ""])
@pytest.mark.parametrize(
    "arguments",
    [*(ARGUMENTS[name] for name in ("list", "run", "generate")), [*SOLVE, "b.dat"], ["--help"]],
)
def test_short_write_to_stdout_fails(pyela_command, arguments, unbuffered):
    Path("out").write_bytes(b"-" * 1990)
    environment = {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    with Path("out").open("ab") as file:
        result = pyela_command(
            *arguments, status=2, stdout=file, preexec_fn=limit_file_size, env=environment
        )
    assert result.stderr.endswith("File too large\n")
    assert "Exception" not in result.stderr


@pytest.mark.parametrize("arguments", [ARGUMENTS["generate"], ["--help"]])
def test_failed_write_to_stdout_fails_in_both_commands(command, arguments):
    def redirect_stdout():
        os.dup2(os.open("out", os.O_WRONLY | os.O_APPEND), 1)
        limit_file_size()

    Path("out").write_bytes(b"-" * 1990)
    environment = {"PYTHONDONTWRITEBYTECODE": "1"}
    command(*arguments, status=2, preexec_fn=redirect_stdout, env=environment)


def test_closed_stdout_fails_only_if_written(pyela_command):
    pyela_command(*ARGUMENTS["run"], status=2, preexec_fn=lambda: os.close(1))
    pyela_command(*ARGUMENTS["run"], "--out", "out", preexec_fn=lambda: os.close(1))


@pytest.mark.parametrize("unbuffered", ["1", ""])
def test_closed_pipe_exits_silently(pyela_command, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    environment = {"PYTHONUNBUFFERED": unbuffered}
    result = pyela_command(*ARGUMENTS["run"], status=141, stdout=writer, env=environment)
    os.close(writer)
    assert result.stderr == ""
