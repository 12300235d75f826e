"""`write_portrait`, and `pyela report` on an instance."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

import pyela
from pyela.analysis import read_table
from pyela.cli import main
from pyela.report import write_portrait
from pyela.report.instance.interpretation import interpret_features
from pyela.report.instance.measurement import measure_instance


@pytest.mark.parametrize(
    ("rho", "k", "objectives", "ruggedness"),
    [(-0.9, 0, "strongly conflicting", "smooth"), (0, 12, "uncorrelated", "rugged")],
)
def test_interpret_features_reflects_generator_parameters(rho, k, objectives, ruggedness):
    problem = pyela.RMNK.generate(rho=rho, m=2, n=64, k=k, rng=1)
    table = interpret_features(problem, measure_instance(problem, None, 1, 1))
    assert table["Classification"].tolist()[:2] == [objectives, ruggedness]


@pytest.mark.parametrize(
    ("name", "value", "error", "row", "expected"),
    [
        ("step_cor_rws", 0.1, 0.035, 0, "uncorrelated"),
        ("step_cor_rws", 0.1, 0.045, 0, "uncorrelated or correlated"),
        ("step_cor_rws", 0.1, 0.2, 0, "undetermined"),
        ("step_cor_rws", 0.1, math.nan, 0, "undetermined"),
        ("sup_avg_rws", 0.19, 0.01, 2, "fairly common or common"),
        # Student's t for 20 walks is 1.33, so the interval reaches 0.3 n = 9; ± 1.28 would not.
        ("length_aws", 7.7, 1, 3, "dense or sparse"),
    ],
)
def test_interpret_features_covers_interval_of_estimate(name, value, error, row, expected):
    problem = pyela.RMNK.generate(rho=0, m=2, n=30, k=2, rng=1)
    measurement = measure_instance(problem, None, 1, 1)
    measurement.features[name], measurement.standard_errors[name] = value, error
    assert interpret_features(problem, measurement)["Classification"][row] == expected


def test_interpret_features_covers_interval_of_autocorrelation():
    problem = pyela.RMNK.generate(rho=0, m=2, n=30, k=2, rng=1)
    # A correlation length of 0.2 n is an autocorrelation of 0.846.
    measurement = replace(
        measure_instance(problem, None, 1, 1), autocorrelation=0.86, autocorrelation_error=0.02
    )
    label = interpret_features(problem, measurement)["Classification"][1]
    assert label == "moderately rugged or smooth"


@pytest.mark.usefixtures("skip_figures")
def test_report_command_writes_published_front_of_small_instance(shared_data_directory, tmp_path):
    file = shared_data_directory / "rmnk" / "rmnk_0.0_2_16_1_0.dat"
    assert main(["report", str(file), "--out", str(tmp_path)]) == 0
    published = np.loadtxt(file.with_name(f"{file.stem}_ref.txt"))
    front = read_table(tmp_path / "front.csv").to_numpy()
    np.testing.assert_allclose(np.sort(front, axis=0), np.sort(published, axis=0), atol=1e-6)
    assert "11 solutions" in (tmp_path / "index.html").read_text("utf-8")


@pytest.mark.parametrize(
    "problem",
    [
        pyela.MQAP.generate(n=12, m=3, rho=0, rng=1),
        pyela.RMNK.generate(rho=0, m=1, n=30, k=1, rng=1),
    ],
    ids=repr,
)
@pytest.mark.usefixtures("figures")
def test_write_portrait_marks_front_of_large_space_as_approximate(problem, tmp_path):
    page = write_portrait(problem, tmp_path, rng=1).read_text("utf-8")
    assert "the result of G-SEMO" in page and "is exact" not in page


@pytest.mark.usefixtures("figures")
def test_write_portrait_handles_constant_objectives_with_names_of_columns(tmp_path):
    # A constrained problem's walk has a column of the name "violation" too.
    objectives = {"violation": 1.0, "sup": 1.0}
    flat = pyela.BlackBox(lambda x: objectives, pyela.BitStrings(4), maximise=list(objectives))
    page = write_portrait(flat, tmp_path, rng=1).read_text("utf-8")
    assert "16 solutions" in page and ">nan" not in page


@pytest.mark.parametrize(
    "option", ["--only=merit", "--paper", "--minimise", "--forest=extra", "--trees=0"]
)
def test_report_command_rejects_analysis_options_for_instance(tmp_path, capsys, option):
    pyela.RMNK.generate(rho=0, m=2, n=6, k=1, rng=1).save(file := tmp_path / "instance.dat")
    assert main(["report", str(file), "--out", str(tmp_path / "out"), option]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{option.partition('=')[0]} is for studies and tables" in line
    assert not (tmp_path / "out").exists()


def test_write_portrait_uses_names_in_tables_and_axes(tmp_path, figures):
    def evaluate(x):
        return {r"$\size$": x["<level>"] + len(x["shape"]), "step": x["<level>"] ** 2}

    space = pyela.Integers({"<level>": range(1, 9), "shape": [(1,), (1, 2)], "mode": [None, "=a"]})
    problem = pyela.BlackBox(evaluate, space, minimise=[r"$\size$"], maximise=["step"])
    page = write_portrait(problem, tmp_path, rng=1).read_text("utf-8")
    assert "&lt;level&gt;</th>" in page and "<level>" not in page and not re.search(r">f1\b", page)
    (panel,) = figures[0].axes
    assert {panel.get_xlabel(), panel.get_ylabel()} == {r"\$\size\$ (minimise)", "step (maximise)"}
    size_line, step_line = figures[2].axes[0].lines
    assert size_line.get_label() == r"\$\size\$"
    # Up is better for both directions, so conflicting objectives move apart.
    assert np.corrcoef(size_line.get_ydata(), step_line.get_ydata())[0, 1] < -0.9
    solutions = read_table(tmp_path / "solutions.csv")
    assert list(solutions) == ["<level>", "shape", "mode", *problem.objective_names]
    assert set(solutions["shape"]) == {"(1,)"} and len(solutions) == 16
    assert list(read_table(tmp_path / "front.csv")) == list(problem.objective_names)
    for name in ("walk.csv", "climbs.csv"):
        assert r"$\size$" in read_table(tmp_path / name)
