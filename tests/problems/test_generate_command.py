"""The `generate` command, and the errors of `ela` for invalid arguments."""

import pytest

from pyela.problems import FAMILY_CLASSES

from ..io.processes import limit_file_size


@pytest.mark.parametrize("family", FAMILY_CLASSES)
def test_generate_command_writes_same_bytes_as_save(tmp_path, command, family):
    family_options = {
        "rmnk": {"k": 2},
        "mqap": {"kind": "real-like", "cluster_size": 3, "spread": 500.0},
    }
    options = {"n": 9, "m": 2, "rho": 0.3 if family == "tsp" else -0.3}
    options |= family_options.get(family, {})
    count = 2 if family == "tsp" else 1
    expected, actual = ([tmp_path / f"{side}{j}" for j in range(count)] for side in "ab")
    FAMILY_CLASSES[family].generate(**options, rng=7).save(expected)
    flags = [
        token for name, value in options.items() for token in (f"--{name.replace('_', '-')}", value)
    ]
    command("generate", family, *flags, "--seed", 7, "--out", ",".join(map(str, actual)))
    assert [path.read_bytes() for path in actual] == [path.read_bytes() for path in expected]
    if family == "rmnk":
        assert command("generate", family, *flags, "--seed", 7).stdout == expected[0].read_text()


def test_generate_command_keeps_existing_file_on_failure(tmp_path, command):
    old = tmp_path / "old"
    old.write_text("original")
    sizes = "--n", 50, "--m", 2
    invalid_rho = command("generate", "mubqp", *sizes, "--rho", 2, "--out", old, status=2)
    assert invalid_rho.stderr == "error: rho must be between -1 and 1, got 2\n"
    no_bytecode = {"PYTHONDONTWRITEBYTECODE": "1"}
    too_large = command(
        "generate",
        "mubqp",
        *sizes,
        "--out",
        old,
        status=2,
        preexec_fn=limit_file_size,
        env=no_bytecode,
    )
    assert too_large.stderr == f"error: {old}: File too large\n"
    missing_directory = command(
        "generate", "tsp", *sizes, "--out", f"{old},{tmp_path}/no/directory", status=2
    )
    assert "no/directory: No such file" in missing_directory.stderr
    assert (old.read_text(), list(tmp_path.iterdir())) == ("original", [old])


@pytest.mark.parametrize("value", ["0,1", "", "0x1p-1"])
@pytest.mark.parametrize(
    "arguments", ["generate mubqp --n 2 --m 2 --rho", "features --list --share"]
)
def test_ela_rejects_malformed_real_option(ela, arguments, value):
    message = ela(*arguments.split(), value, status=2).stderr
    option = arguments.split()[-1]
    assert message == f"error: {option}: expected a finite number such as 0.5, got '{value}'\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "expected a subcommand (generate, run, features)\n"),
        ("feature a.dat", "expected a subcommand (generate, run, features), got 'feature'\n"),
        ("generate knapsak --n 3", "(knapsack, rmnk, mubqp, tsp, mqap), got 'knapsak'\n"),
        ("generate knapsack --n 3", "--m is required\n"),
    ],
)
def test_ela_names_missing_subcommand_or_option(ela, arguments, message):
    assert ela(*arguments.split(), status=2).stderr.endswith(message)
