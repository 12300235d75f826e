"""An integer objective is represented exactly or rejected, whatever its source."""

import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from pymoo.constraints.as_penalty import ConstraintsAsPenalty
from pymoo.core.problem import ElementwiseProblem, Problem

import pyela
from pyela import MQAP, MUBQP, TSP, BitStrings, BlackBox, InputError, Knapsack, indicators

INEXACT = 2**53 + 1
MESSAGE = r"integer beyond 2\^53"
ROWS = [
    [0, INEXACT],
    [0.5, -INEXACT],
    [-1, 2**63 + 1],
    [0.5, 10**30 + 1],
    (np.float32(0.5), np.int64(INEXACT)),
    (0.5, np.array(INEXACT)),
    [0, Fraction(INEXACT)],
    [0, Decimal(INEXACT)],
    np.array([0, 2**64 - 1], np.uint64),
    pd.Series([0, INEXACT], dtype="Int64"),
]
MATRICES = [
    [[0, 0], [0, 0], [0.5, INEXACT]],
    [np.zeros(2), np.zeros(2), np.array([0, INEXACT])],
    np.array([[0, 0], [0, 0], [0, INEXACT]]),
    pd.DataFrame({"a": [0, 0, 0.5], "b": [0, 0, INEXACT]}),
    pd.DataFrame({"a": [0, 0, 0.5], "b": [0, 0, INEXACT]}).convert_dtypes(),
]


@pytest.mark.parametrize("row", ROWS)
def test_row_with_inexact_integer_is_rejected(row):
    problem = BlackBox(lambda x: row if x[0] else (0, 0), BitStrings(1), [True, True])
    with pytest.raises(InputError, match=rf"objective 1 is -?\d+ for .* \[1\]: an {MESSAGE}"):
        problem.evaluate([[0], [1]])
    with pytest.raises(InputError, match=f"ref: row 0, column 1 is an {MESSAGE}"):
        indicators.hypervolume([[1, 1]], row, maximise=True)


@pytest.mark.parametrize("matrix", MATRICES)
def test_matrix_with_inexact_integer_is_rejected(matrix):
    problem = BlackBox(lambda _: matrix, BitStrings(2), [True, True], vectorized=True)
    with pytest.raises(InputError, match=rf"objective 1 is {INEXACT} for the solution \[1, 0\]"):
        problem.evaluate([[0, 0], [0, 1], [1, 0]])
    with pytest.raises(InputError, match=f"row 2, column 1 is an {MESSAGE}"):
        indicators.nondominated(matrix, maximise=True)
    with pytest.raises(InputError, match=f"profits: row 2, column 1 is an {MESSAGE}"):
        Knapsack(matrix, [1, 1], 1)


@pytest.mark.parametrize("value", [2**53, -(2**53) - 2, 10**18, 10**20, 1.2345e300])
def test_exactly_representable_integer_is_accepted(value):
    row = [0.5, value]
    assert BlackBox(lambda _: row, BitStrings(1), [True] * 2).evaluate([0]).tolist() == row
    assert indicators.Archive(2, maximise=True).insert(row)
    frame = pd.DataFrame({"x": ["0", "1"], "f": pd.Series(row, dtype=object)})
    assert pyela.Table(frame, maximise="f").evaluate([1]).tolist() == [value]


@pytest.mark.parametrize("base", [Problem, ElementwiseProblem])
@pytest.mark.parametrize("other", [0, 0.5])
@pytest.mark.parametrize("wrap", [lambda problem: problem, ConstraintsAsPenalty])
def test_from_pymoo_rejects_inexact_integer_before_pymoo_rounds_it(base, other, wrap):
    class LargeIntegerProblem(base):
        def _evaluate(self, x, out):
            out["F"] = [other * x[..., 0], 2**53 + x.sum(axis=-1)]

    problem = pyela.from_pymoo(wrap(LargeIntegerProblem(n_var=1, n_obj=2, vtype=bool)))
    assert problem.evaluate([0]).tolist() == [0, 2**53]
    with pytest.raises(
        InputError, match=rf"LargeIntegerProblem: out\['F'\] holds {INEXACT}: an {MESSAGE}"
    ):
        problem.evaluate([1])


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", object, str])
def test_table_reports_row_of_inexact_integer(dtype):
    frame = pd.DataFrame({"x": ["0", "1"], "f": pd.Series([1, INEXACT]).astype(dtype)})
    with pytest.raises(InputError, match=f"row 1: objective 'f' is {INEXACT}: an {MESSAGE}"):
        pyela.Table(frame, maximise="f")


@pytest.mark.parametrize("other", ["1", "0.5"])
@pytest.mark.parametrize(
    "cell",
    [INEXACT, -INEXACT, 10**30 + 1, f"{INEXACT:_}".replace("_", " ")],
)
def test_table_reports_csv_line_of_inexact_integer(tmp_path, other, cell):
    path = tmp_path / "table.csv"
    path.write_text(f"a,b,F\n0,0,{other}\n0,1,{cell}\n1,0,1\n1,1,1\n")
    with pytest.raises(InputError, match=f"line 3: objective 'F' is {cell}: an {MESSAGE}"):
        pyela.Table(path, maximise="F")
    path.write_text(path.read_text().replace(str(cell), "9.007199254740993e15"))
    assert pyela.Table(path, maximise="F").evaluate([0, 1]) == pytest.approx(2**53)


FILES = {
    "mqap": "facilities = 2 objectives = 1\n0 1\n1 0\n0 {0}\n{0} 0\n",
    "mubqp": "p MUBQP 0 1 1 1\np matrices\n\n{0}\n",
    "rmnk": "p rMNK 0 1 1 0\np links\n0\np tables {0} {0}\n",
    "profit": "knapsack problem specification (1 knapsacks, 1 items)\n=\n"
    "knapsack 1: capacity: 9223372036854775807\nitem 1: weight: +1 profit: +{0}\n",
    "weight": "knapsack problem specification (1 knapsacks, 1 items)\n=\n"
    "knapsack 1: capacity: 1\nitem 1: weight: +{0} profit: +1\n",
    "tsp": "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
    "EDGE_WEIGHT_SECTION 9223372036854775807 {0} {0} 0\n",
}


@pytest.mark.parametrize("template", FILES.values(), ids=FILES)
@pytest.mark.parametrize("value", [INEXACT, 10**30 + 1])
def test_load_reports_line_of_inexact_integer(tmp_path, template, value):
    path = tmp_path / "instance"
    path.write_text(template.format(value))
    with pytest.raises(InputError, match=f"instance, line 4: .*{value} is an {MESSAGE}"):
        pyela.load(path)
    path.write_text(template.format(2**60))
    assert pyela.load(path).m == 1


# Each returns a problem, and a solution whose objective is a + b.
SUMS = {
    "knapsack": lambda a, b: (Knapsack([[a, b]], [1, 1], sys.maxsize), [1, 1]),
    "mubqp": lambda a, b: (MUBQP([[[a, 0], [0, b]]]), [1, 1]),
    "mqap": lambda a, b: (MQAP([[0, 1], [1, 0]], [[[0, a], [b, 0]]]), [0, 1]),
    "tsp": lambda a, b: (TSP([[[sys.maxsize, a], [b, sys.maxsize]]]), [0, 1]),
}


@pytest.mark.parametrize("make_problem", SUMS.values(), ids=SUMS)
def test_integer_sums_are_exact_or_rejected(make_problem):
    for exponent in range(40, 63):
        for offset in (0, 1, 2, 2**20):
            terms = 2**exponent, 2**exponent + offset
            if exponent >= 49 and offset in (1, 2) and 2 ** (exponent - 48) > offset:
                with pytest.raises(InputError, match="integer"):
                    make_problem(*terms)
            else:
                problem, solution = make_problem(*terms)
                assert int(problem.evaluate(solution)[0]) == sum(terms)


@pytest.mark.parametrize("make_problem", SUMS.values(), ids=SUMS)
@pytest.mark.parametrize("scale", [1e13, 1e20, 1e22, 1e90])
def test_large_floats_are_accepted_and_round_trip_through_file(tmp_path, make_problem, scale):
    problem, solution = make_problem(np.pi * scale, np.e * scale)
    assert problem.evaluate(solution) == pytest.approx((np.pi + np.e) * scale, rel=1e-14)
    problem.save(tmp_path / "instance")
    assert pyela.load(tmp_path / "instance").evaluate(solution) == problem.evaluate(solution)
