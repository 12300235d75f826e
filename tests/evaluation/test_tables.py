"""The history table, and the forms in which `initial` gives solutions and results."""

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError
from pyela.evaluation.records import Evaluations
from pyela.evaluation.table_columns import get_call_columns
from pyela.evaluation.tables import read_initial, to_history_table
from pyela.problems import build_solutions


def make_problem(space, **options):
    return pyela.BlackBox(lambda x: None, space, minimise=["size", "time"], **options)


SPACE = pyela.Integers(
    {"level": range(1, 10), "mode": ["fast", "007", "=x"], "rate": [0.1 + 0.2, 2.5]}
)
PROBLEM = make_problem(SPACE)
ROWS = Evaluations(
    np.array([[0, 0, 0], [8, 1, 1], [2, 2, 0]], np.uint8),
    np.array([[1.5, 2], [np.nan, np.nan], [3, 4]]),
    np.array([0, np.inf, 0.5]),
    np.array([0.1, 0.2, np.nan]),
    {1: "ValueError: a\\n\nb"},
)


def test_history_has_expected_values_and_dtypes():
    expected = {
        "level": [1, 9, 3],
        "mode": ["fast", "007", "=x"],
        "rate": [0.1 + 0.2, 2.5, 0.1 + 0.2],
        "size": [1.5, np.nan, 3],
        "time": [2, np.nan, 4],
        "status": ["ok", "failed", "infeasible"],
        "seconds": [0.1, 0.2, np.nan],
        "message": [None, ROWS.messages[1], None],
    }
    history = to_history_table(PROBLEM, ROWS)
    pd.testing.assert_frame_equal(history, pd.DataFrame(expected), check_exact=True)
    empty = to_history_table(PROBLEM, read_initial(PROBLEM, [])[0])
    pd.testing.assert_frame_equal(empty, history[:0])


def test_history_keeps_mixed_values_and_prefixes_used_names():
    space = pyela.Integers(
        {"status": [None, "a", True], "call_status": 3, "message": [False, True]}
    )
    problem = make_problem(space)
    names = ("call_call_status", "seconds", "call_message", "signature")
    assert get_call_columns(problem) == names
    history = to_history_table(problem, ROWS.select_rows(np.array([True, False, True])))
    assert history["status"].tolist() == [None, True]
    assert history["message"].dtype == bool
    assert read_initial(problem, history)[0].codes.tolist() == [[0, 0, 0], [2, 2, 0]]


@pytest.mark.parametrize("is_file", [False, True])
def test_history_round_trips(tmp_path, is_file):
    initial = to_history_table(PROBLEM, ROWS)
    if is_file:
        initial.to_csv(initial := tmp_path / "history.csv")
    rows, solutions = read_initial(PROBLEM, initial)
    np.testing.assert_array_equal(rows.codes, ROWS.codes)
    np.testing.assert_array_equal(rows.outputs, ROWS.outputs)
    np.testing.assert_array_equal(rows.seconds, ROWS.seconds)
    assert rows.violations.tolist() == [0, np.inf, 0]
    assert (rows.messages, solutions.shape) == (ROWS.messages, (0, 3))


def test_users_table_is_split_into_results_and_solutions(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(
        "Time;note;MODE;Size;rate;Level\n;a;007;;2,5;2\n0,5;b;Fast;7;0,3;9\n1;c;=x;;2,5;1,0\n"
    )
    rows, solutions = read_initial(PROBLEM, str(path))
    assert solutions.tolist() == [[1, 1, 1]]
    assert rows.codes.tolist() == [[8, 0, 0], [0, 2, 1]]
    assert rows.outputs[0].tolist() == [7, 0.5]
    assert (rows.violations.tolist(), rows.messages) == ([0, np.inf], {1: "size is nan"})
    path.write_text(path.read_text().replace("\n1;", "\nslow;"))
    with pytest.raises(InputError, match=r"table.csv, line 4, column 'time': .*got 'slow'"):
        read_initial(PROBLEM, path)


SOLUTION = {"level": 2, "mode": "007", "rate": 2.5}


@pytest.mark.parametrize(
    "initial",
    [
        SOLUTION,
        [SOLUTION],
        [2, "007", 2.5],
        [(2, "007", 2.5)],
        np.array([2, "007", 2.5], object),
        np.array([[2, "007", 2.5]]),
        pd.Series(SOLUTION)[::-1],
        [pd.Series(SOLUTION)],
        {name: [value] for name, value in SOLUTION.items()},
        pd.DataFrame([[2, "007", 2.5]]),
        pd.DataFrame([SOLUTION]).set_index("level"),
        pd.DataFrame([SOLUTION]).astype("category"),
        pd.DataFrame([SOLUTION | {"size": None, "time": None, "status": "pending"}]),
        pd.DataFrame([SOLUTION | {"size": np.nan, "time": np.nan}]).convert_dtypes(),
    ],
)
def test_unevaluated_solution_is_accepted_in_every_form(initial):
    rows, solutions = read_initial(PROBLEM, initial)
    assert (len(rows), solutions.tolist()) == (0, [[1, 1, 1]])


def test_mappings_may_hold_results():
    rows, solutions = read_initial(PROBLEM, [SOLUTION, SOLUTION | {"time": 1, "size": 2}])
    assert (rows.outputs.tolist(), len(solutions)) == ([[2, 1]], 1)


def test_tuple_values_are_distinguished_from_solutions():
    problem = make_problem(pyela.Integers([[(1, 2), (3, 4)], [(5, 6), 7]]))
    assert read_initial(problem, [(3, 4), (5, 6)])[1].tolist() == [[1, 0]]
    assert read_initial(problem, [((3, 4), 7), ((1, 2), 7)])[1].tolist() == [[1, 1], [0, 1]]


def test_result_gives_rows_only_if_it_has_every_output():
    result = build_solutions(PROBLEM, ROWS.codes[::2], ROWS.outputs[::2])
    assert read_initial(PROBLEM, result)[0].outputs.tolist() == [[1.5, 2], [3, 4]]
    rows, solutions = read_initial(make_problem(SPACE, output_limits={"memory": (0, 1)}), result)
    assert (len(rows), solutions.tolist()) == (0, [[0, 0, 0], [2, 2, 0]])


@pytest.mark.parametrize(
    ("initial", "pattern"),
    [
        (
            [SOLUTION, SOLUTION | {"level": 2.5}],
            r"row 1, column 'level': .*range\(1, 10\), got 2.5",
        ),
        (SOLUTION | {"mode": 7}, "row 0, column 'mode': .*got 7"),
        (SOLUTION | {"mode": {}}, "row 0, column 'mode': .*got {}"),
        (SOLUTION | {"rate": None}, "row 0, column 'rate': .*got None"),
        (SOLUTION | {"rate": 0.301}, "row 0, column 'rate': .*got 0.301"),
        ([SOLUTION, {"level": 2}], "row 1 has no column 'mode'"),
        (SOLUTION | {"size": 1}, "no column 'time'"),
        (SOLUTION | {"size": 1, "time": "slow"}, "column 'time': .*got 'slow'"),
        (SOLUTION | {"size": 1, "time": 2**53 + 1}, r"column 'time': .*beyond 2\^53"),
        (SOLUTION | {"size": 1, "time": np.inf, "status": "ok"}, "column 'time': .*got inf"),
        (pd.DataFrame([SOLUTION])[["level", "mode", "rate", "rate"]], "2 columns named 'rate'"),
        ([[2, "007", 2.5], [2]], r"row 1: expected a solution of 3 values, got \[2\]"),
        ({"level": [1], "mode": []}, "equal lengths"),
        ({2, "007", 2.5}, "initial must be"),
        (3, "initial must be"),
        ("absent.csv", "cannot read absent.csv"),
    ],
)
def test_invalid_initial_names_its_cause(initial, pattern):
    with pytest.raises(InputError, match=pattern):
        read_initial(PROBLEM, initial)


def test_empty_cell_that_fits_two_values_is_refused():
    problem = make_problem(pyela.Integers({"a": [None, ""]}))
    with pytest.raises(InputError, match="column 'a'"):
        read_initial(problem, pd.DataFrame({"a": [np.nan]}))


def test_bits_and_permutations_are_validated():
    bits, permutations = make_problem(pyela.BitStrings(3)), make_problem(pyela.Permutations(3))
    assert read_initial(bits, np.eye(3, dtype=bool))[1].tolist() == np.eye(3).tolist()
    with pytest.raises(InputError, match=r"row 0, column 'x2': .*got 2"):
        read_initial(bits, [0, 2, 1])
    assert read_initial(permutations, np.array([0, 2, 1]))[1].tolist() == [[0, 2, 1]]
    with pytest.raises(InputError, match=r"row 1, column 'x3': .*no other column has, got 1"):
        read_initial(permutations, np.array([[0, 2, 1], [1, 0, 1]]))


def test_subsets_are_sorted_and_validated():
    problem = make_problem(pyela.Subsets(9, 3))
    for initial in ({8, 0, 4}, [{8, 0, 4}], [4, 8, 0]):
        assert read_initial(problem, initial)[1].tolist() == [[0, 4, 8]]
    with pytest.raises(InputError, match=r"row 0, column 'x2': .*got 9"):
        read_initial(problem, [0, 9, 1])


def test_failure_word_in_objective_is_failed_evaluation(tmp_path):
    (path := tmp_path / "rows.csv").write_text(
        "level,mode,rate,size,time\n1,fast,2.5,1.5,2\n2,fast,2.5,Failed,\n3,fast,2.5,4,error\n"
    )
    rows, unevaluated_codes = read_initial(PROBLEM, path)
    assert (rows.violations.tolist(), len(unevaluated_codes)) == ([0, np.inf, np.inf], 0)
    assert rows.outputs[0].tolist() == [1.5, 2]
