"""Instance files: formatting variants, invalid files, and saving."""

import os
import pickle

import pytest

import pyela
from pyela import InputError
from pyela.problems.loading import group_instance_paths

VALID_FILES = {
    "rmnk": "c typed\np rMNK 0 2 2 1\np links\n0 0\n1 1\n1 1\n0 0\np tables\n"
    + "".join(f"0.{i} 0.{9 - i}5\n" for i in range(1, 9)),
    "smoof": "COMMENT: typed\n0 1 2\n1\n0\n0.1 0.2 0.3 0.4\n0.5 0.6 0.7 0.8\n",
    "mqap": "facilities = 2 objectives = 1\n0 3\n4 0\n\n0 5\n6 0\n",
    "mubqp": "c typed\np MUBQP 0 2 2 0.8\np matrices\n1 2\n3 4\n5 6\n7 8\n",
    "knapsack": "knapsack problem specification (1 knapsacks, 2 items)\n"
    "=\nknapsack 1:\n capacity: +7.5\n"
    " item 1:\n  weight: +4\n  profit: +3\n item 2:\n  weight: +5\n  profit: +9\n",
    "mobkp": "3 2\n5\n2 4 1\n3 2 5\n3 5 3\n2\n6 6\n9 4\n",
    "tsp": "NAME: typed\nTYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE : EUC_2D\nNODE_COORD_SECTION\n"
    "1 0 0\n2 3.4 0\n3 0 4.6\nEOF\n",
}

FORMATTING_VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "spaces": lambda text: text.replace(" ", "  ").replace("\n", " \n "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no final newline": str.rstrip,
    "upper case": str.upper,
    "lower case": str.lower,
    "title": lambda text: "Instance 3 of 12, für Zoë\n\n" + text,
    "dated title": lambda text: "2024 benchmark set\n" + text,
}


def load_text(tmp_path, text):
    (tmp_path / "file").write_bytes(text.encode())
    return pyela.load(tmp_path / "file")


@pytest.mark.parametrize("variant", FORMATTING_VARIANTS)
@pytest.mark.parametrize("name", VALID_FILES)
def test_load_ignores_formatting(tmp_path, name, variant):
    expected, actual = (
        load_text(tmp_path, VALID_FILES[name]),
        load_text(tmp_path, FORMATTING_VARIANTS[variant](VALID_FILES[name])),
    )
    assert pickle.dumps(actual) == pickle.dumps(expected)


# A format, a substring of its valid file, the replacement, and the expected error.
INVALID_EDITS = [
    ("rmnk", "0.8 0.15\n", "", "line 15: expected a table value .*the file ends"),
    ("rmnk", "0 0\np t", "0 2\np t", "line 7: expected a link .*from 0 to 1.*found '2'"),
    ("rmnk", "0.3 ", "NaN ", "line 11: .*finite number.*found 'NaN'"),
    ("rmnk", "0.3 ", "0,3 ", "line 11: .*decimal point.*found '0,3'"),
    ("rmnk", "0 2 2 1", "0 2 60000 9", "line 2: the header declares .* too short"),
    ("rmnk", "0 2 2 1", "-1.5 2 2 1", "line 2: rho must be between -1 and 1"),
    ("rmnk", "0 2 2 1", "0 2 2 2", "line 2: expected K .*from 0 to 1"),
    ("rmnk", "0.15\n", "0.15\n0.1\n", "line 17: expected the end"),
    ("smoof", " 0.8", "", "line 6: a table of 3 values does not fit its 1 links"),
    ("smoof", "0 1 2", "0 9 200", r"line 2: expected M \* N = 1800 lines"),
    ("mqap", "6 0", "6 x", "line 6: expected a flow"),
    ("mqap", " objectives = 1", "", "line 1: expected the number of objectives"),
    ("mubqp", "0 2 2", "0 2 9000", "line 2: the header declares"),
    ("knapsack", "item 2", "item 3", "line 8: expected item 2, found '3'"),
    ("knapsack", "+5", "-5", "line 9: expected a weight of at least 0"),
    ("mobkp", "2 4 1", "2 4", "line 3: expected an item's weight and 2 profits, but the line ends"),
    ("mobkp", "3 2 5", "3 2 5 7", "line 4: expected the end of the line after an item's .*'7'"),
    ("mobkp", "3 2 5", "-3 2 5", "line 4: expected a weight of at least 0"),
    ("mobkp", "2 4 1", "2 x 1", "line 3: expected a profit .*found 'x'"),
    ("mobkp", "\n5\n", "\n-5\n", "line 2: expected a capacity of at least 0"),
    ("mobkp", "3 2\n", "2 2\n", "line 5: .*more items than the header declares"),
    ("mobkp", "3 2\n", "4 2\n", "line 6: expected an item's weight and 2 profits"),
    ("mobkp", "3 2\n", "60000 2\n", "line 1: the header declares .* too short"),
    ("mobkp", "9 4\n", "\n" * 4, "line 7: expected the 2 profits of a point .*the file ends"),
    ("mobkp", "9 4\n", "9 4\n1 1\n", "line 9: expected the end"),
    ("tsp", "EUC_2D", "XRAY1", "line 4: expected a supported EDGE_WEIGHT_TYPE .*found 'XRAY1'"),
    ("tsp", ": TSP", ": CVRP", "line 2: expected a supported TYPE"),
    ("tsp", "3 0 4.6", "2 0 4.6", "line 8: this city is listed twice"),
    ("tsp", "N: 3", "N: 2", "line 8: .*is DIMENSION too small"),
    ("tsp", "EOF", "FIXED_EDGES_SECTION", "line 9: .*found 'FIXED_EDGES_SECTION'"),
    ("tsp", "DIMENSION", "SIZE", "line 5: expected DIMENSION"),
    ("mubqp", "MUBQP", "cnf", "not a known instance format"),
]


@pytest.mark.parametrize(("name", "old", "new", "message"), INVALID_EDITS)
def test_load_and_ela_report_line_of_invalid_file(tmp_path, ela, name, old, new, message):
    with pytest.raises(InputError, match=message) as error:
        load_text(tmp_path, VALID_FILES[name].replace(old, new))
    assert str(error.value).startswith(str(tmp_path / "file"))
    assert ela("features", tmp_path / "file", status=2).stderr == f"error: {error.value}\n"


def test_pyela_command_reports_same_error_as_load(tmp_path, pyela_command):
    with pytest.raises(InputError) as error:
        load_text(tmp_path, VALID_FILES["rmnk"].replace("0.3", "inf"))
    assert (
        pyela_command("features", tmp_path / "file", status=2).stderr == f"error: {error.value}\n"
    )


def test_load_rejects_paths_that_are_not_instances(tmp_path):
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "wide").write_text(VALID_FILES["mqap"], encoding="utf-16")
    (tmp_path / "qap").write_text(VALID_FILES["mqap"])
    (tmp_path / "three").write_text(VALID_FILES["tsp"])
    pyela.TSP.generate(n=4, m=1).save(tmp_path / "four")
    for names, message in [
        (["absent"], "absent: no such file"),
        ([""], "is a directory"),
        (["empty"], "empty: is empty"),
        (["wide"], "wide: is not plain text"),
        (["three", "qap"], "qap: is a complete mqap instance"),
        (["three", "four"], "four: has 4 cities, but .*three has 3"),
        ([], "got none"),
    ]:
        with pytest.raises(InputError, match=message):
            pyela.load([tmp_path / name for name in names])
    with (tmp_path / "qap").open() as file, pytest.raises(InputError, match="expected a path"):
        pyela.load(file)


def test_error_escapes_path_that_is_not_utf8(tmp_path):
    problem = pyela.RMNK.generate(rho=0, m=2, n=4, k=1)
    with pytest.raises(InputError, match=r"é\\xff/a\.dat: No such file"):
        problem.save(tmp_path / os.fsdecode("é".encode() + b"\xff") / "a.dat")


def test_group_instance_paths_splits_arguments_into_instances(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, family in [("a", "tsp"), ("b", "tsp"), ("q", "mqap"), ("x,y", "mqap")]:
        (tmp_path / name).write_text(VALID_FILES[family])
    assert group_instance_paths(["a", "b"]) == [["a", "b"]]
    assert group_instance_paths(["a,b", "b,a,"]) == [["a", "b"], ["b", "a"]]
    assert group_instance_paths(["a,b", "q", "x,y"]) == [["a", "b"], ["q"], ["x,y"]]


def test_save_keeps_symlinks_and_permissions_and_needs_one_path_per_file(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o640)
    link.symlink_to(target)
    pyela.MUBQP.generate(n=3, m=1).save(link)
    assert link.is_symlink() and pyela.load(target).n == 3
    assert target.stat().st_mode & 0o777 == 0o640
    tsp = pyela.TSP.generate(n=3, m=2)
    with pytest.raises(InputError, match="2 files, one per objective; got 1 name"):
        tsp.save(target)
    with pytest.raises(InputError, match="is named twice"):
        tsp.save([target, link])
