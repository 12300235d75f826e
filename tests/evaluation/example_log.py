"""A problem and six evaluations of it, and functions that write and read them as a log."""

import numpy as np
import pytest

import pyela
from pyela import InputError
from pyela.evaluation.log_file import EvaluationLog
from pyela.evaluation.records import Evaluations

VARIABLES = {
    "level": range(1, 10),
    "rate": [0.1 + 0.2, 1.0, 1.125],
    "flag": [False, True],
    "mode": ["é,ü", "-O2", "1", None, (1, 2)],
}
CODES = [[0, 0, 0, 0], [8, 1, 1, 1], [2, 2, 0, 2], [3, 0, 1, 3], [4, 1, 0, 4], [5, 2, 1, 0]]
OUTPUTS = [[1 / 3, -2.0], [np.nan, np.nan], [1e-300, 1e22], [5.0, 0.5], [-np.inf, 1], [7.25, 8]]
MESSAGES = {1: '=Error: "ü";\r\n\tC:\\new\u2028 ', 4: "size is -inf"}


def make_problem(variables=VARIABLES, minimise=("size",), maximise=("speed",)):
    space = pyela.Integers(variables)
    return pyela.BlackBox(lambda x: None, space, minimise=minimise, maximise=maximise)


PROBLEM = make_problem()


def make_rows(start=0, end=6):
    return Evaluations(
        np.array(CODES, np.uint16)[start:end],
        np.array(OUTPUTS)[start:end],
        np.array([0, np.inf, 0, 2.5, np.inf, 0])[start:end],
        np.array([0.25, 1.5, np.nan, 1e-5, 3.0, 0.1])[start:end],
        {row - start: text for row, text in MESSAGES.items() if start <= row < end},
    )


def make_successes(codes):
    codes = np.array(codes).reshape(len(codes), -1)
    return Evaluations(codes, np.ones((len(codes), 2)), *np.zeros((2, len(codes))), {})


def append_rows(path, rows, problem=PROBLEM, signature="c0de.da7a"):
    with EvaluationLog(path, problem, signature) as log:
        log.append_rows(rows)
        return log.row_count


def read_rows(path, problem=PROBLEM):
    with EvaluationLog(path, problem, "") as log:
        return log.evaluations


def assert_rows_equal(actual, expected, rtol=0.0):
    np.testing.assert_array_equal(actual.codes, expected.codes)
    np.testing.assert_allclose(actual.outputs, expected.outputs, rtol=rtol)
    np.testing.assert_allclose(actual.seconds, expected.seconds, rtol=rtol)
    np.testing.assert_array_equal(np.isinf(actual.violations), np.isinf(expected.violations))
    assert actual.messages == expected.messages


def assert_refused(path, pattern, problem=PROBLEM):
    content = path.read_bytes()
    with pytest.raises(InputError, match=f"{pattern}.*`initial=`"):
        read_rows(path, problem)
    assert path.read_bytes() == content
