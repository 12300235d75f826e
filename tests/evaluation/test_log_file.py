"""The log's format: what round-trips, which stored logs open, and which files are refused."""

import csv
import dataclasses
import enum
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from pyela.evaluation.log_file import EvaluationLog
from pyela.evaluation.tables import read_initial, to_history_table
from pyela.evaluation.value_labels import VariableCodec

from .example_log import (
    CODES,
    OUTPUTS,
    PROBLEM,
    VARIABLES,
    append_rows,
    assert_refused,
    assert_rows_equal,
    make_problem,
    make_rows,
    make_successes,
    read_rows,
)


def test_rows_round_trip_and_keep_their_function_signatures(path):
    assert append_rows(path, make_rows(0, 2), signature="aa.bb") == 2
    assert append_rows(path, make_rows(2), signature="1e5") == 6
    with EvaluationLog(path, PROBLEM, "") as log:
        assert_rows_equal(log.evaluations, make_rows())
        assert log.function_signatures == ["aa.bb"] * 2 + ["1e5"] * 4
    assert len(path.read_text().splitlines()) == 7
    assert list(path.parent.iterdir()) == [path]
    frame = pd.read_csv(path)
    assert list(frame) == [*to_history_table(PROBLEM, make_rows()), "signature"]
    assert frame["status"].tolist() == ["ok", "failed", "ok", "infeasible", "failed", "ok"]
    assert frame["mode"][1] == "'-O2"
    assert frame["message"][1].startswith("'=Error")


def test_stored_log_opens_and_extends(path):
    stored = Path(__file__).parent / "stored" / "log_v1.csv"
    shutil.copy(stored, path)
    assert_rows_equal(read_rows(path), make_rows(0, 5))
    assert append_rows(path, make_rows(5)) == 6
    assert path.read_bytes().startswith(stored.read_bytes())
    assert_rows_equal(read_rows(path), make_rows())


def test_random_floats_round_trip_exactly(path):
    bits = np.random.default_rng(1).integers(0, 2**64, (30_000, 2), dtype=np.uint64)
    outputs = np.nan_to_num(bits.view(np.float64))
    outputs[0] = -0.0, 5e-324
    rows = dataclasses.replace(make_successes([CODES[0]] * len(bits)), outputs=outputs)
    append_rows(path, rows)
    assert read_rows(path).outputs.tobytes() == outputs.tobytes()


class Colour(enum.Enum):
    RED = 1


class Opaque:
    pass


def make_unusual_values():
    strings = [
        "1",
        "1.5",
        "",
        "NA",
        "None",
        "none",
        "True",
        "nan",
        " a",
        "a",
        "a ",
        "A",
        "=x",
        "'=x",
    ]
    strings += ["007", "1-2", "MAR1", "a\nb", "a\\nb", '"a"', "é", "e\u0301", "\0", "\ud800", "len"]
    strings += ["-", "a;b", "x" * 200_000, "x" * 200_001, "<lambda> #0", "(1,)"]
    containers = [(), (1,), ("1", None), frozenset("abcdef"), b"\n", Path("a"), Colour.RED]
    objects = [len, np.mean, lambda: 0, lambda: 1, Opaque(), Opaque(), Opaque, Ridge(), Ridge()]
    return [True, 0, 1.5, -2, None, np.inf, 10**30, 2j, *strings, *containers, *objects]


def test_unusual_values_round_trip_also_through_pandas(path):
    problem = make_problem({"=a\n,b": make_unusual_values(), "status": 1})
    rows = make_successes([[code, 0] for code in range(len(make_unusual_values()))])
    append_rows(path, rows, problem)
    assert len(path.read_text().splitlines()) == len(rows) + 1
    for cells in csv.reader(io.StringIO(path.read_text())):
        assert cells[0] == "-2" or not cells[0].lstrip().startswith(tuple("=+-@"))
    for initial in (path, pd.read_csv(path), to_history_table(problem, rows)):
        assert_rows_equal(read_initial(problem, initial)[0], rows)
    # New objects have other addresses.
    problem = make_problem({"=a\n,b": make_unusual_values(), "status": 1})
    assert_rows_equal(read_rows(path, problem), rows)
    pd.read_csv(path).to_csv(path, index=False)
    assert_rows_equal(read_rows(path, problem), rows)


@given(st.lists(st.text() | st.text("1.e-'=\" #,") | st.integers() | st.none(), unique=True))
def test_labels_are_unique_printable_and_found(values):
    codec = VariableCodec(values)
    assert all(label.isprintable() and label == label.strip() != "" for label in codec.labels)
    codes = codec.find_codes(codec.labels, is_log=True)
    assert codes.tolist() == list(range(len(values)))


def test_stored_log_with_pending_rows_opens_and_extends(path):
    stored = Path(__file__).parent / "stored" / "log_v1_pending.csv"
    shutil.copy(stored, path)
    with EvaluationLog(path, PROBLEM, "c0de.da7a") as log:
        assert log.all_rows.codes.tolist() == CODES[:5]
        assert log.evaluations.codes.tolist() == [CODES[0], CODES[1], CODES[3]]
        assert log.function_signatures == ["told"] * 3
        log.append_rows(make_rows(5))
        assert log.row_count == 4
    assert path.read_bytes().startswith(stored.read_bytes())
    evaluations, unevaluated_codes = read_initial(PROBLEM, path)
    assert (len(evaluations), len(unevaluated_codes)) == (4, 0)
    np.testing.assert_array_equal(evaluations.outputs, np.array(OUTPUTS)[[0, 1, 3, 5]])


@pytest.mark.parametrize(
    "problem",
    [
        make_problem(VARIABLES | {"level": range(1, 11)}),
        make_problem(VARIABLES | {"other": 2}),
        make_problem(dict(list(VARIABLES.items())[1:])),
        make_problem(minimise=["size", "speed"], maximise=[]),
        make_problem(maximise=["rating"]),
    ],
)
def test_log_of_another_problem_is_refused(path, problem):
    append_rows(path, make_rows())
    assert_refused(path, "another problem", problem)


@pytest.mark.parametrize(
    ("old", "new", "pattern"),
    [
        (b"v1(", b"v2(", "line 2: .*format version 2"),
        (b"da7a)", b"da", "line 2, column 'signature'"),
        (b"\n9,", b"\n10,", "line 3, column 'level': .*got '10'"),
        (b"7.25", b"many", "line 7, column 'size': .*got 'many'"),
        (b"7.25", b"", "line 7, column 'size'"),
        (b"7.25,8.0", b",", "line 7, column 'size'"),
        (b"7.25,", b"", "line 7: 9 cells"),
        (b"infeasible", b"unknown", "line 5, column 'status'"),
        ("é".encode(), b"\xe9", "line 2, column 'mode'"),
        ("é".encode(), b"\x81", "not text in UTF-8"),
        (b",signature", b"", "is not a log"),
    ],
)
def test_corrupt_log_is_refused(path, old, new, pattern):
    append_rows(path, make_rows())
    path.write_bytes(path.read_bytes().replace(old, new))
    assert_refused(path, pattern)


@pytest.mark.parametrize("content", [b"notes", b"a,b\n1,2", b"\n", b"PK\3\4\0\xff", b'"' * 300_001])
def test_other_file_is_refused(path, content):
    path.write_bytes(content)
    assert_refused(path, "log.csv")
