"""The commands ``pyela run`` and ``ela run``."""

import io

import moocore
import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.algorithms import ALGORITHM_NAMES

PROBLEM = pyela.RMNK.generate(rho=-0.2, m=3, n=70, k=2, rng=1)


@pytest.fixture
def instance(tmp_path):
    PROBLEM.save(tmp_path / "rmnk.dat")
    return tmp_path / "rmnk.dat"


@pytest.mark.parametrize(
    ("flags", "archive"),
    [
        ([], True),
        (["--archive"], True),
        (["--no-archive"], False),
        (["--no-archive", "--archive"], True),
    ],
)
def test_csv_output_equals_python_runs(command, instance, flags, archive):
    options = "--budget", "1e3", "--repeats", 2, "--checkpoints", "150,", "--seed", 7, *flags
    text = command("run", instance, "--algorithm", "nsga2(population=20)", *options).stdout
    table = pd.DataFrame(np.genfromtxt(io.StringIO(text), delimiter=",", names=True))
    groups = table.groupby(["run", "evaluations"])
    assert list(groups.groups) == [(0, 150), (0, 1000), (1, 150), (1, 1000)]
    for (number, budget), rows in groups:
        algorithm = pyela.NSGA2(population=20)
        run = pyela.run(PROBLEM, algorithm, budget=budget, archive=archive, number=number, rng=7)
        assert np.array_equal(rows.loc[:, "f1":"f3"], run.objectives)
        assert np.array_equal(rows.loc[:, "x1":"x70"], run.solutions)


def test_moocore_reads_fronts_and_solutions(command, tmp_path):
    problem = pyela.MQAP.generate(n=12, m=2, rho=0, kind="uniform", rng=1)
    instance, fronts, solutions = (tmp_path / name for name in ("qap", "fronts", "solutions"))
    problem.save(instance)
    options = "--algorithm", "moead", "--budget", 900, "--repeats", 3, "--format", "moocore"
    assert not command("run", instance, *options, "--out", fronts, "--solutions", solutions).stdout
    points, permutations = moocore.read_datasets(fronts), moocore.read_datasets(solutions)
    assert set(points[:, -1]) == {1, 2, 3}
    assert np.array_equal(problem.evaluate(permutations[:, :-1]), points[:, :-1])


@pytest.mark.parametrize("algorithm", [*ALGORITHM_NAMES, "ibea(indicator=epsilon)"])
@pytest.mark.parametrize("flag", ["--archive", "--no-archive"])
def test_output_is_independent_of_command_threads_and_instruction_set(
    ela, pyela_command, instance, algorithm, flag, isa
):
    options = "run", instance, "--algorithm", algorithm, "--budget", 8000, "--repeats", 2, flag
    expected = pyela_command(*options, "--jobs", 1).stdout
    assert ela(*options, "--jobs", 2, env={"ELA_ISA": isa}).stdout == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"--budget": "1.5"}, "budget must be an integer, got '1.5'"),
        ({"--budget": "0"}, "budget must be between 1 and 1000000000000, got 0"),
        ({"--algorithm": "gsemo(a=1)"}, "unknown gsemo parameter 'a'; it has none"),
        ({"--format": "json"}, "unknown format 'json'; choose csv, moocore"),
        (
            {"--solutions": "x"},
            "--solutions requires --format moocore; CSV output already contains the solutions",
        ),
        ({"--out": "absent/x"}, "absent/x: its directory does not exist"),
        ({"--out": "rmnk.dat"}, "rmnk.dat: would overwrite another file of this command"),
    ],
)
def test_invalid_option_gives_one_line_error_before_any_run(command, instance, options, message):
    options = {"--algorithm": "gsemo", "--budget": "1e12"} | options
    arguments = [argument for pair in options.items() for argument in pair]
    result = command("run", instance, *arguments, status=2, cwd=instance.parent, timeout=60)
    assert (result.stdout, result.stderr) == ("", f"error: {message}\n")
