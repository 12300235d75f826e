"""The placeholders of a command, and the arguments that they give."""

from pathlib import Path

import numpy as np
import pytest

import pyela
from pyela.problems.command_template import CommandTemplate

SPACE = pyela.Integers({"level": range(3), "mode": ["", "a b"], "fast": [False, True]})
VALUES = ["2", "", "false"]
ALL = " {level} {mode} {fast}"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("run -{level} --mode={mode} {fast}", ["-2", "--mode=", "false"]),
        ("run {level} {mode} {fast?-f}", ["2", ""]),
        ("run {level} {mode?} x{fast?-f}", ["2", "x"]),
        ("run {solution} --all={solution}", ["2", "", "false", "--all=2,,false"]),
        ("""run '{"a": {"b": {level}}}' {mode?}{fast?-f}""", ['{"a": {"b": 2}}']),
        ("run {{level}} {} '{print $1}' {solution}", ["{level}", "{}", "{print $1}", *VALUES]),
        ("run \\\n '|' \\; \"a>b\" {solution}", ["|", ";", "a>b", *VALUES]),
        (["run", "a | b", Path("x y"), "{solution}"], ["a | b", "x y", *VALUES]),
    ],
)
def test_build_arguments_expands_placeholders(command, expected):
    solution = {"level": 2, "mode": "", "fast": False}
    assert CommandTemplate(command, SPACE).build_arguments(solution) == ["run", *expected]


@pytest.mark.parametrize(
    ("space", "command", "solution", "expected"),
    [
        (pyela.Permutations(3), "run {solution}", [2, 0, 1], ["2", "0", "1"]),
        (pyela.Subsets(9, 2), "run {x2} -{x1}", [3, 7], ["7", "-3"]),
        (pyela.BitStrings(2, names=["a", "b c"]), "run {a?-a} '{b c?-b}'", [0, 1], ["-b"]),
        (pyela.Integers({"solution": [0.5, 1]}), "run {solution}", {"solution": 0.5}, ["0.5"]),
    ],
)
def test_build_arguments_supports_each_space(space, command, solution, expected):
    solution = solution if isinstance(solution, dict) else np.array(solution)
    assert CommandTemplate(command, space).build_arguments(solution) == ["run", *expected]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run {level} {mode}", "omits the variable 'fast'"),
        ("run {{level}} {mode} {fast}", "omits the variable 'level'"),
        ("run {Levl}" + ALL, r"unknown placeholder \{Levl\}; did you mean \{level\}"),
        ("run {level:03d}" + ALL, r"unknown placeholder \{level:03d\}"),
        ("run {level?-l}" + ALL, "'level' must be true or false"),
        ("run 'open" + ALL, "no closing quotation"),
        ("/bin/bash -ec 'run {level} {mode} {fast}'", "would interpret the value 'a b' of 'mode'"),
        (" ", "must be a program"),
        (["run", 3], "must be a program"),
        (None, "must be a program"),
        *[
            (f"run{ALL}{syntax}", "shell syntax.*not run by a shell")
            for syntax in ["|wc", " && b", "; b", " >a", " 2>&1", " <a", " $HOME", " $(b)", " ~/a"]
        ],
    ],
)
def test_template_rejects_invalid_command(command, message):
    with pytest.raises(pyela.InputError, match=message):
        CommandTemplate(command, SPACE)
