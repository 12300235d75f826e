"""A log that a spreadsheet or pandas has saved resumes in its new dialect."""

import csv

import numpy as np
import pandas as pd
import pytest

from pyela import InputError
from pyela.evaluation.log_file import EvaluationLog
from pyela.evaluation.records import Evaluations

from .example_log import (
    CODES,
    OUTPUTS,
    append_rows,
    assert_refused,
    assert_rows_equal,
    make_problem,
    make_rows,
    make_successes,
    read_rows,
)


def convert_to_spreadsheet(frame, path):
    frame["flag"] = frame["flag"].astype(str).str.upper()
    options = {"sep": ";", "decimal": ",", "float_format": "%.10G", "lineterminator": "\r\n"}
    frame.to_csv(path, index=False, encoding="utf-8-sig", **options)


@pytest.mark.parametrize("has_last_newline", [True, False])
@pytest.mark.parametrize(
    ("save", "options"),
    [
        (convert_to_spreadsheet, {"sep": ";", "decimal": ","}),
        (lambda frame, path: frame.to_csv(path), {}),
        (lambda frame, path: frame.to_csv(path, encoding="cp1252"), {"encoding": "cp1252"}),
        (lambda frame, path: frame.to_csv(path, sep="\t", quoting=csv.QUOTE_ALL), {"sep": "\t"}),
        (lambda frame, path: frame.to_csv(path, lineterminator="\r"), {}),
        (lambda frame, path: frame.astype({"level": float}).to_csv(path, index=False), {}),
        (lambda frame, path: frame.assign(note=["a\nb", "", "c,", ""]).to_csv(path), {}),
        (lambda frame, path: frame[[*frame.columns[-2::-1], "signature"]].to_csv(path), {}),
        (lambda frame, path: frame.rename(columns=str.upper).to_csv(path), {}),
        (lambda frame, path: frame.reindex([0, 9, 1, 2, 3]).to_csv(path, index=False), {}),
    ],
)
def test_saved_log_resumes_and_stays_readable(path, save, options, has_last_newline):
    append_rows(path, make_rows(0, 4))
    save(pd.read_csv(path), path)
    if not has_last_newline:
        path.write_bytes(path.read_bytes().rstrip(b"\r\n"))
    assert append_rows(path, make_rows(4)) == 6
    assert_rows_equal(read_rows(path), make_rows(), rtol=1e-9)
    frame = pd.read_csv(path, **options).dropna(how="all").rename(columns=str.lower)
    np.testing.assert_allclose(frame[["size", "speed"]], OUTPUTS, rtol=1e-9)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("truncated_bytes", [0, 1, 7])
def test_utf16_log_with_title_resumes_in_its_encoding(path, encoding, truncated_bytes):
    append_rows(path, make_rows(0, 4))
    content = ("\ufeffMy runs, été\n\n" + path.read_text()).encode(encoding)
    path.write_bytes(content[: len(content) - truncated_bytes])
    append_rows(path, make_rows(len(read_rows(path))))
    assert_rows_equal(read_rows(path), make_rows())
    assert path.read_bytes().startswith(content)
    assert len(path.read_text("utf-16").splitlines()) == 9


@pytest.mark.parametrize(
    ("delimiter", "cell", "expected", "written"),
    [
        (";", "2", 2, "1,125"),
        (";", "2,375", 2.375, "1,125"),
        (";", "1.200,375", 1200.375, "1,125"),
        (";", "2.5", 2.5, "1.125"),
        (",", "2,5", 2.5, "1,125"),
        (",", "1,200.5", 1200.5, "1.125"),
        ("\t", "1,200.5", 1200.5, "1.125"),
        ("\t", "0,375", 0.375, "1,125"),
    ],
)
def test_new_rows_have_decimal_separator_of_log(path, delimiter, cell, expected, written):
    rows = Evaluations(
        np.array(CODES[:1]), np.full((1, 2), 1.125), np.zeros(1), np.full(1, np.nan), {}
    )
    append_rows(path, rows)
    pd.read_csv(path).assign(size=cell, speed=1).to_csv(path, sep=delimiter, index=False)
    append_rows(path, rows)
    assert read_rows(path).outputs.tolist() == [[expected, 1], [1.125, 1.125]]
    assert pd.read_csv(path, sep=delimiter, dtype=str)["size"].tolist() == [cell, written]


def test_windows_1252_log_is_converted_for_a_character_that_it_lacks(path):
    problem = make_problem({"name": ["é", "Ω"]})
    append_rows(path, make_successes([0]), problem)
    path.write_text(path.read_text(), "cp1252")
    with EvaluationLog(path, problem, "") as log:
        for code in (0, 1, 0):
            log.append_rows(make_successes([code]))
        with pytest.raises(InputError, match="another run is writing"):
            read_rows(path, problem)
    assert pd.read_csv(path, encoding="utf-8")["name"].tolist() == ["é", "é", "Ω", "é"]


def test_reordered_and_deleted_rows_are_read(path):
    append_rows(path, make_rows())
    pd.read_csv(path).iloc[[5, 0, 2]].to_csv(path, index=False)
    assert read_rows(path).codes.tolist() == [CODES[5], CODES[0], CODES[2]]


def test_unterminated_row_is_refused_if_signature_is_not_last(path):
    append_rows(path, make_rows())
    path.write_text(pd.read_csv(path).iloc[:, ::-1].to_csv(index=False))
    assert len(read_rows(path)) == 6
    path.write_text(path.read_text().rstrip())
    assert_refused(path, "line 7: .*may be incomplete")
