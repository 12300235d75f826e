"""Space files."""

import pytest

import pyela
from pyela.problems.space_file import SpaceFile, read_space_file

TEXT = """minimise = ["größe", "time"]
maximise = "speed"
neighbourhood = "step"

[variables]
level = { min = -1, max = 9, step = 3 }
mode = ["é", "a b"]  # ± is not ASCII.
rate = [0.5, 1e-3]
fast = [true, false]

[output_limits]
memory = { max = 512 }
time = { min = 0.5, max = 9 }
"""
VARIABLES = {"level": range(-1, 10, 3), "mode": ["é", "a b"], "rate": [0.5, 0.001]}
EXPECTED = SpaceFile(
    pyela.Integers(VARIABLES | {"fast": [True, False]}, "step"),
    ("größe", "time"),
    ("speed",),
    {"memory": (None, 512), "time": (0.5, 9)},
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "space.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_read_space_file_accepts_encodings_and_line_endings(path, encoding, newline):
    path.write_text(TEXT, encoding, newline=newline)
    assert read_space_file(path) == EXPECTED


def test_read_space_file_accepts_other_spellings_of_keys(path):
    text = TEXT.replace("minimise", "Minimize").replace("maximise", "MAXIMIZE")
    text = text.replace("neighbourhood", "neighborhood").replace("[variables]", "[Variables]")
    path.write_text(text.replace("max =", "Maximum =").replace('"step"', '"Step"'))
    assert read_space_file(path) == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bit_string = 30", pyela.BitStrings(30)),
        ('bit_string = ["a", "b"]', pyela.BitStrings(2, names=["a", "b"])),
        ('permutation = 8\nneighbourhood = "2-opt"', pyela.Permutations(8, "2-opt")),
        ("subset = {n = 50, k = 5}", pyela.Subsets(50, 5)),
        ("[variables.a]\nmin = 1\nmax = 1e3", pyela.Integers({"a": range(1, 1001)})),
    ],
)
def test_read_space_file_builds_each_space(path, text, expected):
    path.write_text(f'minimise = "cost"\n{text}')
    assert read_space_file(path).space == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected one of .* got none"),
        ("bit_string = 3\npermutation = 3", "got bit_string and permutation"),
        ("permutations = 3", "unknown key 'permutations'; did you mean 'permutation'"),
        ("bit_string = 3\nminimize = 'b'", "minimise is given twice"),
        ("bit_string = 3\nmaximise = [true]", "each name of maximise"),
        ("bit_string = 3\nmaximise = 'cost'", "the name 'cost' is given to 2"),
        ("bit_string = 70000", "bit_string: .*65,?535"),
        ("subset = 3", "subset: expected {n = 50, k = 5}"),
        ("subset = {n = 3}", "subset: k is missing"),
        ("permutation = 3\nneighbourhood = 'swop'", "did you mean 'swap'"),
        ("[variables]\na = [1, 2]\nMaximize = ['b']", r"Maximize is inside \[variables\]"),
        ("[variables]\ncost = [1, 2]", "the name 'cost' is given to 2"),
        ("[variables]\na = 4", "variables: a: expected a list of values"),
        ("[variables]\na = []", "variables: variable 'a' must have between"),
        ("[variables]\na = [1, 1]", "variable 'a' has the value 1 twice"),
        ("[variables]\na = [1, nan]", "variables: a: a value is"),
        ("[variables]\na = [[1], [2]]", "variables: a: a value is"),
        (
            "[variables]\na = {min = 1, max = 9, stp = 2}",
            "a: unknown key 'stp'; did you mean 'step'",
        ),
        ("[variables]\na = {min = 9, max = 1}", "a: max must be at least 9"),
        ("[variables]\na = {min = 0, max = 1, step = 0.1}", "a: a range has integers"),
        ("[variables]\na = {min = 0, max = 1e15}", "a: the range has .* limit is 65,536"),
        ("bit_string = 3\n[output_limits]\nb = 5", "output_limits: b: expected {min"),
        ("bit_string = 3\n[output_limits]\nb = {min = 2, max = 1}", "no value of 'b'"),
        ("bit_string = ", "not valid TOML.*end of document"),
    ],
)
def test_read_space_file_names_file_and_key_in_error(path, text, message):
    path.write_text(f'minimise = "cost"\n{text}')
    with pytest.raises(pyela.InputError, match=message) as caught:
        read_space_file(path)
    assert str(caught.value).startswith(f"{path}: ")


def test_read_space_file_requires_objectives(path):
    path.write_text("bit_string = 3")
    with pytest.raises(pyela.InputError, match="name the objectives"):
        read_space_file(path)


def test_read_space_file_rejects_large_file(path):
    with path.open("wb") as file:
        file.truncate(16 * 2**20 + 1)
    with pytest.raises(pyela.InputError, match="exceeds the limit"):
        read_space_file(path)
