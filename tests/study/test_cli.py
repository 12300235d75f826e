"""The command ``pyela study``, and the dry run."""

import pytest

from pyela import Study
from pyela.cli import main


def test_dry_run_counts_work_and_writes_nothing(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("pyela.study.execution.cost_calibration.MAX_TRIAL_INSTANCES", 1)
    options = ["--dry-run", "--set", "instances.replicates=3", "--out", str(tmp_path / "new")]
    assert main(["study", "small", *options]) == 0
    output = capsys.readouterr().out
    evaluations = sum(-(-(2**n) // 10) for n in range(10, 17)) * (6048 // 7) * 60
    assert "6,048 (1,512 with invalid parameters excluded)" in output
    assert f"{evaluations:,} in runs" in output
    assert not list(tmp_path.iterdir())


def test_estimate_equals_evaluations_of_run(make_spec, run_study):
    expected, study = Study.estimate(make_spec()), run_study(make_spec())
    assert expected.sampling_evaluations == study.features.evaluations.sum()
    assert expected.run_evaluations == study.runs.query("checkpoint == 2").evaluations.sum()
    assert Study.estimate(make_spec(), study.folder).evaluations == 0
    extension = Study.estimate(make_spec(runs__repeats=3), study.folder)
    assert (extension.runs, extension.repeated_runs) == (4 * 2 * 3, 4 * 2 * 2)


def test_preset_runs_with_overrides_and_exports(tmp_path, pyela_command):
    size_options = [
        "--set",
        "instances.n=9",
        "--set",
        "instances.m=2",
        "--set",
        "instances.k=[0, 2]",
    ]
    run_options = ["--repeats", 2, "--set", "runs.indicator=hv_deviation"]
    result = pyela_command("study", "quick", "--out", tmp_path, *size_options, *run_options)
    assert "100%" in result.stderr
    study = Study.open(tmp_path)
    assert study.features.shape[1] == 3 + 16 + 26 + 26
    assert len(study.runs.hv_deviation) == len(study.instances) * 2 * 2 * 10
    assert main(["export", str(tmp_path)]) == 0
    assert (tmp_path / "csv/runs.csv").read_text().count("\n") == len(study.runs) + 1


def test_failed_instance_gives_exit_status_1(tmp_path, capsys):
    (tmp_path / "user_code.py").write_text("def make(n): raise SystemExit('no')")
    (tmp_path / "user_code.toml").write_text(
        'instances = { factory = "user_code:make", n = 3 }\nfeatures.sampling = "enumeration"'
    )
    arguments = [str(tmp_path / "user_code.toml"), "--out", str(tmp_path / "out"), "--jobs", "1"]
    assert main(["study", *arguments]) == 1
    assert "make(n=3): SystemExit: no" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quick"], "--out"),
        (["quik", "--dry-run"], "did you mean 'quick'"),
        (["absent.toml", "--dry-run"], "absent.toml: No such file"),
        (["quick", "--dry-run", "--set", "runs.repeets=2"], "did you mean 'repeats'"),
        (["quick", "--dry-run", "--set", "seed"], "KEY=VALUE"),
        (["quick", "--dry-run", "--set", "seed=" + "1" * 5000], "seed must be"),
        (["quick", "--dry-run", "--set", "seed=" + "[" * 5000], "seed must be"),
    ],
)
def test_invalid_arguments_give_one_line_error(capsys, arguments, message):
    assert main(["study", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("mode", [[], ["--dry-run"]])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["runs.reference=best_known"], "cannot enumerate"),
        (["features={sampling='random_walk'}"], "cannot enumerate"),
        (["features={sampling='random_walk'}", "runs.reference=best_known"], "a budget of"),
    ],
)
def test_sizes_above_limits_are_rejected_before_any_work(tmp_path, capsys, mode, changes, message):
    changes = [f"--set={change}" for change in ["instances.n=[10, 60]", *changes]]
    assert main(["study", "small", "--out", str(tmp_path / "new"), *changes, *mode]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"rmnk(n=60, m=2): {message}" in line
    assert not list(tmp_path.iterdir())
