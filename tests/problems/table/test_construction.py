"""`Table`: inference of its space, CSV variants, and error messages."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError, Table
from pyela.study.design.fingerprint import record_fingerprint

CSV = "cores,codec,time,quality\n1,a,9.5,2\n1,b,7.25,3\n4,a,5.5,8\n4,b,6.5,7\n"
OBJECTIVES = {"minimise": "time", "maximise": "quality"}


def load_table(tmp_path, text, **options):
    (tmp_path / "runs.csv").write_bytes(text.encode())
    return Table(tmp_path / "runs.csv", **OBJECTIVES | options)


@pytest.mark.parametrize(
    ("problem", "solutions"),
    [
        (pyela.MUBQP.generate(n=6, m=2, rng=1), list(itertools.product([0, 1], repeat=6))),
        (pyela.MQAP.generate(n=5, m=2, rng=1), list(itertools.permutations(range(5)))),
    ],
)
def test_shuffled_table_has_features_of_its_problem(problem, solutions):
    frame = pd.DataFrame(solutions)
    frame[["f", "g"]] = problem.evaluate(solutions)
    direction = "maximise" if problem.maximise[0] else "minimise"
    table = pickle.loads(
        pickle.dumps(Table(frame.sample(frac=1, random_state=1), **{direction: ["g", "f"]}))
    )
    samplings = pyela.Enumeration(), pyela.RandomWalk(30)
    assert (table.space, table.objectives) == (problem.space, ("f", "g"))
    assert pyela.features(table, *samplings, rng=1).equals(
        pyela.features(problem, *samplings, rng=1)
    )


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n").rstrip(),
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", "\t").replace("\n", "\n\n"),
        CSV + ",,,\nMeasured on Monday,,,\n",
        "Measured on Monday\n\n" + CSV.replace("time", "Time"),
        ",cores,codec,time,quality\n0,1,a,9.5,2\n1,1,b,7.25,3\n2,4,a,5.5,8\n3,4,b,6.5,7\n",
    ],
)
def test_table_ignores_csv_formatting(tmp_path, text):
    table = load_table(tmp_path, text)
    assert table.maximise == (False, True)
    assert table.evaluate([[1, "b"], [4, "b"]]).tolist() == [[7.25, 3], [6.5, 7]]
    assert pyela.pareto_set(table).solutions.tolist() == [[4, "a"]]


def test_table_reads_bit_strings_labelled_permutations_and_none_category(tmp_path):
    bits = load_table(tmp_path, "x,time,quality\n10,1,2\n00,3,4\n11,5,6\n01,7,8\n")
    assert (bits.space, bits.evaluate([1, 0]).tolist()) == (pyela.BitStrings(2), [1, 2])
    depths = load_table(tmp_path, CSV.replace("\n4,", "\nNone,"))
    assert depths.evaluate([["None", "a"], [1, "a"]]).tolist() == [[5.5, 8], [9.5, 2]]
    frame = pd.DataFrame(itertools.permutations([1, 2, 3])).assign(cost=[5, 4, 3, 0, 1, 2])
    permutations = Table(frame, minimise="cost")
    assert permutations.space.neighbourhood_size == 3
    assert pyela.pareto_set(permutations).solutions.tolist() == [[2, 3, 1]]
    assert permutations.evaluate([3, 1, 2]) == [1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CSV.replace("5.5", '"1,2.3"'), {}, "runs.csv, line 4: objective 'time' .* found '1,2.3'"),
        (CSV.replace("5.5", "5.5s"), {}, "line 4: objective 'time' .* found '5.5s'"),
        (CSV.replace("5.5", "l5.5"), {}, "line 4: objective 'time' .* found 'l5.5'"),
        (
            CSV.replace(",", ";").replace(".", ",").replace("5,5", "5,,5").replace("9,5", "oom"),
            {},
            "line 4: .* found '5,,5'",
        ),
        (
            "x,time,quality\na,1,2\nb,3,4\nc,5,6\nTotal,9,12\n",
            {},
            "line 5: remove the summary row 'Total'",
        ),
        ("x,time,quality\na,1,2\nb,3,4\nSum:,4,6\nMean:,2,3\n", {}, "line 4: remove the summary"),
        (
            "x,status,time,quality\n1,ok,1,2\n2,slow,3,4\n",
            {},
            "line 3: .* found 'slow'; if it is a variable, name it as one",
        ),
        (
            "x,time,quality,status,seconds,message\n1,1,2,ok,,\n2,3,4,okk,,\n",
            {},
            "line 3: column 'status' needs a status such as ok or failed, found 'okk'",
        ),
        (CSV, {"minimise": "codec"}, "line 2: codec is 'a', and no other row is feasible"),
        (CSV.replace("4,a", "4,"), {}, "line 4: variable 'codec' has no value"),
        (CSV, {"minimise": "tim"}, r"no column 'tim' among \['cores'"),
        (CSV, {"minimise": "quality"}, "column 'quality' is named twice"),
        (CSV, {"minimise": (), "maximise": ()}, "name the objective columns"),
        (CSV, {"maximise": [True, False]}, "take columns' names"),
        ("x,time,quality\n1,2,3\n1,4,5\n", {}, "expected a variable column with at least two"),
    ],
)
def test_table_rejects_invalid_csv(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        load_table(tmp_path, text, **options)


def test_table_ignores_constant_column_unless_named():
    frame = pd.DataFrame(itertools.permutations(range(3))).assign(cost=range(6))
    with_constants = frame.assign(host="a", remarks=np.nan)
    assert Table(with_constants, minimise="cost").space == pyela.Permutations(3)
    square = pd.DataFrame(itertools.product([0, 1], [0, 1], [7])).assign(cost=range(4))
    assert Table(square, minimise="cost").space == pyela.BitStrings(2)
    assert Table(square, minimise="cost", variables=[0, 1, 2]).n == 3


def make_frame(**columns):
    return pd.DataFrame({"a": [1, 1, 4, 4], "b": [1, 4, 1, 4], "cost": [1, 2, 3, 4]} | columns)


def test_table_converts_durations_to_seconds():
    frame = make_frame(cost=pd.to_timedelta([1, 2500, 3, 4], unit="ms"))
    assert Table(frame, minimise="cost").evaluate([1, 4]) == [2.5]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"cost": pd.to_datetime(["2020", None, "2021", "2022"])}, "needs real numbers"),
        ({"cost": [1j, 2, 3, 4]}, "needs real numbers"),
        ({"a": [[1], [1], [2], [2]]}, "column 'a' cannot be a variable"),
    ],
)
def test_table_rejects_column_of_wrong_type(columns, message):
    with pytest.raises(InputError, match=message):
        Table(make_frame(**columns), minimise="cost")


def test_evaluate_reads_variables_by_name():
    frame = make_frame()
    table = Table(frame, minimise=" Cost")
    assert table.evaluate(frame[["b", "a"]]).ravel().tolist() == [1, 2, 3, 4]
    assert table.evaluate(frame.assign(note="x").iloc[1, ::-1]) == [2]


def test_evaluate_reads_mappings_and_rejects_other_names():
    table = Table(make_frame(), minimise="cost")
    assert table.evaluate({"b": 1, "a": 4}) == [3]
    assert table.evaluate([{"b": 4, "a": 1}]).tolist() == [[2]]
    assert table.evaluate(pd.DataFrame([[4, 1]])).tolist() == [[3]]
    with pytest.raises(InputError, match="the DataFrame has no variable 'a'"):
        table.evaluate(pd.DataFrame({"b": [1], "A": [4]}))


def test_table_reads_variables_from_index_of_groups():
    table = Table(make_frame().groupby(["a", "b"]).mean(), minimise="cost")
    assert (table.variables, table.evaluate([4, 1])) == (("a", "b"), [3])


def test_table_ignores_named_row_labels():
    frame = make_frame(line=[2, 3, 2, 3]).set_index("line")
    assert Table(frame, minimise="cost").variables == ("a", "b")


@pytest.mark.parametrize("name", ['"Run\ntime"', "run\u00a0time", "run  time", "# run time"])
def test_table_finds_column_with_other_spacing(tmp_path, name):
    table = load_table(tmp_path, f"{name},x,quality\n5,a,1\n6,b,2\n", minimise="run time")
    assert table.evaluate(["b"]).tolist() == [6, 2]


def test_row_without_variables_does_not_change_their_types(tmp_path):
    rows = [f"{on},{n},1,2" for on in ("TRUE", "false") for n in (1, 10, 2)]
    table = load_table(tmp_path, "\n".join(["on,n,time,quality", *rows, ",,,oom"]))
    assert repr(table.space) == "Integers([[False, True], [1, 2, 10]])"


def test_failed_row_may_have_any_status(tmp_path):
    table = load_table(tmp_path, "x,status,time,quality\n1,ok,1,2\n2,OOM,,\n3,ok,3,4\n")
    assert (table.variables, table.counts["failed"]) == (("x",), 1)


def test_mean_of_repeated_penalties_is_finite():
    frame = pd.DataFrame({"a": [1, 1, 1, 1, 2], "cost": [0, *[2.0**1023] * 3, 1]})
    assert Table(frame, minimise="cost").evaluate([[1], [2]]).tolist() == [[3 * 2.0**1021], [1]]


@pytest.mark.parametrize("change_case", [str, str.upper, str.lower])
def test_table_reads_true_and_false_as_bits(tmp_path, change_case):
    frame = pd.DataFrame(itertools.product([False, True], repeat=3), columns=["1", "2", "3"])
    (tmp_path / "flags.csv").write_text(change_case(frame.assign(f=range(8)).to_csv(index=False)))
    table = Table(tmp_path / "flags.csv", maximise="f")
    assert table.space == pyela.BitStrings(3)
    assert table.evaluate([True, True, False]).tolist() == [6]


def test_complete_table_keeps_fingerprint_of_stored_studies():
    frame = pd.DataFrame(itertools.product([4, 1, 2], "ba", [0.5, 0.25]), columns=list("abc"))
    frame = frame.assign(f=np.arange(12) * 5 % 12, g=range(12))
    assert record_fingerprint(Table(frame, minimise=["f", "g"])).definition == "707660973e83dbca"
