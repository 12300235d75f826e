"""The `features` command of `pyela` and `ela`, compared with the Python functions."""

import io
import os
import pty
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import AdaptiveWalk, Enumeration, RandomWalk


@pytest.fixture
def instance_path(tmp_path):
    path = tmp_path / "instance.dat"
    pyela.RMNK.generate(rho=-0.2, m=2, n=12, k=2, rng=1).save(path)
    return path


def parse_output(result):
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.mark.parametrize(
    ("options", "samplings"),
    [
        ("", []),
        ("--enumerate", [Enumeration()]),
        ("--enumerate --measures network", [Enumeration(measures="network")]),
        (
            "--enumerate --random-walk --measures all,network",
            [Enumeration(measures=["global", "network"]), RandomWalk()],
        ),
        ("--enumerate --random-walk", [Enumeration(), RandomWalk()]),
        ("--evaluations 300 --walks 2", [RandomWalk(evaluations=300, walks=2)]),
        ("--adaptive-walks 4 --neighbours 3", [AdaptiveWalk(4, neighbours=3)]),
        (
            "--length 100 --adaptive-walks 4 --standard-errors",
            [RandomWalk(100, standard_errors=True), AdaptiveWalk(4, standard_errors=True)],
        ),
        (
            "--length 9 --adaptive-walks 4 --share 0.5 --measures step,length",
            [
                RandomWalk(9, share=0.5, measures="step"),
                AdaptiveWalk(4, share=0.5, measures=["step", "length"]),
            ],
        ),
    ],
)
def test_features_options_match_python_samplings(command, instance_path, options, samplings):
    row = parse_output(command("features", instance_path, "--seed", 7, *options.split())).iloc[0]
    expected = pyela.features(pyela.load(instance_path), *samplings, rng=7)
    assert list(row.index) == ["instance", *expected.index]
    np.testing.assert_array_equal(row.iloc[1:].astype(float), expected)


def test_features_output_is_identical_across_commands_threads_and_isas(
    shared_data_directory, ela, pyela_command, isa
):
    files = sorted(shared_data_directory.glob("rmnk/*.dat"))
    arguments = "features", *files, "--length", 20, "--adaptive-walks", 2, "--seed", 3
    first = ela(*arguments, "--jobs", 1)
    others = [
        ela(*arguments, "--jobs", 2),
        ela(*arguments, env={"ELA_ISA": isa}),
        pyela_command(*arguments, "--jobs", 1),
        pyela_command(*arguments, "--jobs", 2),
    ]
    assert all(other.stdout == first.stdout for other in others)
    for file, (_, row) in zip(files, parse_output(first).iterrows(), strict=True):
        expected = pyela.features(pyela.load(file), RandomWalk(20), AdaptiveWalk(2), rng=3)
        np.testing.assert_array_equal(row[expected.index].astype(float), expected)


def test_features_points_and_list_match_python(command, instance_path):
    points = parse_output(
        command("features", instance_path, "--points", "--length", 5, "--seed", 2)
    )
    expected = pyela.walk(pyela.load(instance_path), RandomWalk(5), rng=2)
    pd.testing.assert_frame_equal(points, expected, check_dtype=False, check_exact=True)
    pd.testing.assert_frame_equal(parse_output(command("features", "--list")), pyela.catalogue())


def test_features_escapes_formula_in_file_name(command, instance_path):
    instance_path.rename(instance_path.with_name('=1+1;"a"'))
    row = parse_output(command("features", '=1+1;"a"', cwd=instance_path.parent)).iloc[0]
    assert row["instance"] == '\'=1+1;"a"'


def test_features_writes_output_file_only_on_success(command, instance_path, tmp_path):
    output_path = tmp_path / "features.csv"
    assert command("features", instance_path, "--out", output_path).stdout == ""
    first_output = output_path.read_text()
    command("features", instance_path, tmp_path / "absent.dat", "--out", output_path, status=2)
    assert output_path.read_text() == first_output == command("features", instance_path).stdout


@pytest.mark.parametrize(
    "options",
    [
        "--length 0",
        "--share 2",
        "--measures nope",
        "--evaluations 1",
        "--points --enumerate",
        "--points --standard-errors",
    ],
)
def test_features_reports_same_one_line_error_in_both_commands(
    ela, pyela_command, instance_path, options
):
    errors = [
        run("features", instance_path, *options.split(), status=2).stderr
        for run in (ela, pyela_command)
    ]
    assert errors[0] == errors[1] and errors[0].count("\n") == 1


def test_features_prints_row_per_feature_on_terminal(instance_path):
    reader, terminal = pty.openpty()
    arguments = ["-P", "-m", "pyela", "features", instance_path, "--enumerate"]
    subprocess.run([sys.executable, *arguments], stdout=terminal, check=True)
    printed = dict(line.split() for line in os.read(reader, 4096).decode().splitlines())
    os.close(reader), os.close(terminal)
    assert printed["evaluations"] == "4096" and len(printed) == 20


def test_features_does_not_overwrite_instance(command, instance_path):
    before = instance_path.read_text()
    assert (
        "overwrite" in command("features", instance_path, "--out", instance_path, status=2).stderr
    )
    assert instance_path.read_text() == before


def test_features_reads_table_of_solutions(pyela_command, tmp_path):
    path = tmp_path / "measured.csv"
    path.write_text("a,b,time,gain\n0,0,1,1\n0,1,2,3\n1,0,3,2\n1,1,4,4\n")
    options = "--minimise time --maximise gain --enumerate"
    assert parse_output(pyela_command("features", path, *options.split()))["po"].item() == 0.75
    options = "--minimise time --maximise gain --points --length 2 --measures hv"
    points = parse_output(pyela_command("features", path, *options.split()))
    assert set(points) == {"walk", "step", "time", "gain", "hv"}


def test_features_explains_invalid_use_of_table(pyela_command, tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("a,b,gain\n0,0,1\n0,1,3\n1,0,2\n1,1,4\n")
    joined = pyela_command("features", "a.csv,b.csv", "--maximise", "gain", cwd=tmp_path, status=2)
    assert "a table is one file" in joined.stderr
    assert "--maximise" in pyela_command("features", "a.csv", cwd=tmp_path, status=2).stderr


def test_commands_parse_numbers_as_decimal(command, instance_path):
    for variant, canonical in [
        (
            f"features {instance_path} --seed 010 --evaluations 1e3 --jobs 08",
            f"features {instance_path} --seed 10 --evaluations 1000",
        ),
        (
            "generate rmnk --n 016 --m 2 --k 0 --rho -1e-1 --jobs -1",
            "generate rmnk --n 16 --m 2 --k 0 --rho -0.1 --jobs -99",
        ),
    ]:
        assert command(*variant.split()).stdout == command(*canonical.split()).stdout
    for invalid_value in ("-1", "2.5", "0x10", "", "1e30"):
        assert (
            "--length"
            in command("features", instance_path, f"--length={invalid_value}", status=2).stderr
        )
    assert (
        "--jobs: must not be 0" in command("features", instance_path, "--jobs", 0, status=2).stderr
    )


def test_run_accepts_comma_separated_files(command, tmp_path):
    files = [tmp_path / "a.tsp", tmp_path / "b.tsp"]
    pyela.TSP.generate(n=8, m=2, rng=1).save(files)
    options = "--algorithm", "gsemo", "--budget", 50
    joined = command("run", ",".join(map(str, files)), *options)
    assert joined.stdout == command("run", *files, *options).stdout
