"""`Table` on data as users have it: gaps, failures, repeats, exports, logs, ids and digits."""

import io
import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError, Table

FULL = "threads,cache,time,memory\n1,off,9,1\n1,on,6,3\n2,off,7,2\n2,on,3,5\n4,off,8,4\n4,on,2,8\n"
FRONT = [(2, 8), (3, 5), (6, 3), (7, 2), (9, 1)]
OBJECTIVES = ["time", "memory"]
ONE_HOT = (
    "zip,lz4,fast,time,size\n0,0,0,2,9\n0,0,1,1,9\n1,0,0,8,3\n1,0,1,6,4\n0,1,0,4,5\n0,1,1,3,6\n"
)
DIGITS = (
    "arch,error,flops\n00,9,1\n01,7,2\n02,5,3\n10,8,3\n11,6,4\n12,4,5\n20,7,5\n21,5,6\n22,3,7\n"
)
TRIALS = """number,values_0,values_1,duration,params_depth,params_kind,state
0,0.30,4,0 days 00:00:01.500000,2,a,COMPLETE
1,0.20,6,0 days 00:00:02.500000,3,a,COMPLETE
2,0.25,7,0 days 00:00:02.000000,2,b,COMPLETE
3,0.10,9,0 days 00:00:04.000000,3,b,COMPLETE
"""


@pytest.fixture
def load_table(tmp_path):
    def load(text, **options):
        (tmp_path / "table.csv").write_text(text)
        return Table(tmp_path / "table.csv", **options)

    return load


def compute_front(table):
    return sorted(map(tuple, pyela.pareto_set(table).objectives.tolist()))


def get_nonzero_counts(table):
    return {name: count for name, count in table.counts.items() if count}


@pytest.mark.parametrize(
    ("text", "objectives", "front", "n", "counts"),
    [
        (FULL, OBJECTIVES, FRONT, 2, {"feasible": 6}),
        (FULL.replace("4,off,8,4\n", ""), OBJECTIVES, FRONT, 2, {"feasible": 5, "absent": 1}),
        (FULL.replace("8,4", ","), OBJECTIVES, FRONT, 2, {"feasible": 5, "failed": 1}),
        (
            FULL + "2,on,3.2,5\n2,on,,\n",
            OBJECTIVES,
            [(2, 8), (3.1, 5), *FRONT[2:]],
            2,
            {"feasible": 6, "repeated": 1},
        ),
        (
            ONE_HOT,
            ["time", "size"],
            [(1, 9), (3, 6), (4, 5), (6, 4), (8, 3)],
            3,
            {"feasible": 6, "absent": 2},
        ),
        (DIGITS, ["error", "flops"], [(3, 7), (4, 5), (5, 3), (7, 2), (9, 1)], 2, {"feasible": 9}),
        (
            TRIALS,
            ["values_0", "duration"],
            [(0.1, 4), (0.2, 2.5), (0.25, 2), (0.3, 1.5)],
            2,
            {"feasible": 4},
        ),
    ],
)
def test_small_table_has_known_front(load_table, text, objectives, front, n, counts):
    frame = pd.read_csv(io.StringIO(text))
    for table in load_table(text, minimise=objectives), Table(frame, minimise=objectives):
        assert (compute_front(table), table.n) == (front, n)
        assert get_nonzero_counts(table) == counts
        assert bool(table.notes) == (len(counts) > 1)


@pytest.mark.parametrize(
    ("name", "solution_count", "point_count"),
    [
        *[("A", 3, 3), ("C", 2, 2), ("E", 16, 16), ("H", 19, 11)],
        *[("K", 22, 22), ("L", 8, 8), ("M", 7, 7), ("Q", 57, 57)],
    ],
)
def test_moot_table_has_known_front(shared_data_directory, name, solution_count, point_count):
    front = compute_front(Table(shared_data_directory / "moot" / f"SS-{name}.csv"))
    assert (len(front), len(set(front))) == (solution_count, point_count)


@pytest.mark.parametrize(
    "cell", ["", "NA", "nan", "inf", "-inf", "-", "timeout", "OOM", "error 137", "#DIV/0!", ">600"]
)
@pytest.mark.parametrize(("delimiter", "decimal"), [",.", ";,"])
def test_failure_marker_makes_solution_infeasible(load_table, cell, delimiter, decimal):
    text = FULL.replace(",", delimiter).replace("9", f"9{decimal}5")
    table = load_table(
        text.replace("off" + delimiter + "8", f"off{delimiter}{cell}"), minimise=OBJECTIVES
    )
    assert compute_front(table) == [*FRONT[:-1], (9.5, 1)]
    assert np.isnan(table.evaluate([4, "off"])).all()
    assert repr(table) == "Table(n=2, m=2, feasible=5, failed=1)"
    assert "1 failed (first in line 6, where time is " in table.notes[0]


def test_objective_with_failures_follows_decimal_separator_of_other_columns(load_table):
    table = load_table(
        "a;time;size\n1;1.250;0,5\n2;timeout;2\n3;2.500;1\n", minimise=["time", "size"]
    )
    assert table.export_evaluations()[1].tolist() == [[1250, 0.5], [2500, 1]]


def test_equal_repeats_keep_their_exact_value():
    frame = pd.DataFrame({"a": [0, 0, 0, 1], "cost": 0.1})
    assert len(pyela.pareto_set(Table(frame, minimise="cost"))) == 2


def test_export_evaluations_keeps_order_of_first_feasible_rows():
    frame = pd.DataFrame({"a": list("bcbab"), "cost": [None, 1, 2, 3, 4]})
    table = Table(frame, minimise="cost")
    codes, objectives = table.export_evaluations()
    assert table.space.decode(codes).ravel().tolist() == ["c", "b", "a"]
    assert objectives.ravel().tolist() == [1, 3, 3]


def test_signed_headers_give_directions(load_table):
    text = FULL.replace("time,memory", "time-,memory+")
    assert load_table(text).maximise == (False, True)
    table = load_table(text, maximise="time")
    assert (table.objectives, table.maximise) == (("time-",), (True,))
    assert table.variables == ("threads", "cache")
    assert load_table(FULL.replace("cache", "Na+"), minimise=OBJECTIVES).n == 2


def test_status_column_is_no_variable(load_table):
    frame = pd.read_csv(io.StringIO(FULL)).assign(Status=["OK"] * 5 + ["crashed"])
    table = load_table(frame.assign(error=[None] * 5 + ["killed"]).to_csv(), minimise=OBJECTIVES)
    assert (table.n, compute_front(table)) == (2, FRONT[1:])
    frame = frame.drop(columns="Status").rename(columns={"cache": "state"})
    assert Table(frame, minimise=OBJECTIVES).variables == ("threads", "state")


@pytest.mark.parametrize(
    "column",
    [
        {"run_id": [7, 3, 9, 1, 4, 8]},
        {"k": range(1, 7)},
        {"label": list("uvwxyz")},
        {"started": pd.date_range("2020", periods=6)},
        {"energy": [0.5, 0.25, None, 0.75, 0.5, 0.1]},
    ],
)
def test_id_or_further_measurement_is_no_variable(column):
    frame = pd.read_csv(io.StringIO(FULL)).assign(**column)
    table = Table(frame, minimise=OBJECTIVES)
    assert table.variables == ("threads", "cache")
    assert repr(*column) in table.notes[0]


def test_real_valued_and_single_variables_are_kept():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"rate": rng.random(50), "depth": rng.integers(4, size=50)})
    frame["loss"] = (frame.rate - 0.5) ** 2
    table = Table(frame, minimise="loss")
    assert (table.variables, table.space.is_ordered) == (("rate", "depth"), (True, True))
    assert pyela.pareto_set(table).solutions[0, 0] == frame.rate[frame.loss.idxmin()]
    assert Table(frame, minimise="loss", variables="rate").space.size == 50
    threads = pd.DataFrame({"threads": [1, 2, 3], "cache": list("aab"), "time": [1, 5, 2]})
    assert compute_front(Table(threads, minimise="time")) == [(1,)]


def test_variable_with_too_many_values_is_rejected():
    frame = pd.DataFrame({"rate": np.linspace(0, 1, 65_537), "loss": 1})
    with pytest.raises(InputError, match="'rate' has 65,537 distinct values"):
        Table(frame, minimise="loss")


@pytest.mark.parametrize(
    ("values", "has_other_variable", "n"),
    [
        (["00", "01", "10", "11"], True, 3),
        (["012340", "443210", "100234"], True, 7),
        (["01", "02", "03", "04"], True, 2),
        (["008", "016", "032", "128"], True, 2),
        (["11", "12", "21", "22"], True, 2),
        (["11", "12", "21", "22"], False, 2),
        (["0", "1", "10", "11"], False, 2),
        (["0" * 40, "1" * 39 + "0"], False, 40),
        (["16", "32", "64"], False, 1),
        (["1", "10", "100", "1000", "10000"], False, 1),
        (list(map(str, range(10, 100))), False, 1),
    ],
)
def test_digit_strings_are_split_where_unambiguous(load_table, values, has_other_variable, n):
    rows = itertools.product(values, "ab" if has_other_variable else "a")
    text = "x,size,cost\n" + "".join(f"{x},{size},{i}\n" for i, (x, size) in enumerate(rows))
    table = load_table(text, maximise="cost")
    assert table.n == len(table.variable_names) == n
    solution = pyela.pareto_set(table).solutions[0].tolist()
    assert "".join(map(str, solution)) == values[-1] + "b" * has_other_variable


@pytest.fixture(scope="module")
def optuna_study():
    optuna = pytest.importorskip("optuna")

    def objective(trial):
        kind, rate = (
            trial.suggest_categorical("kind", ["a", "b"]),
            trial.suggest_float("rate", 0, 1),
        )
        depth = trial.suggest_int("depth", 1, 3) if kind == "a" else 0
        if kind == "b":
            trial.suggest_categorical("flag", [False, True])
        trial.set_user_attr("host", trial.number % 2)
        if trial.number % 7 == 3:
            raise optuna.TrialPruned if trial.number % 2 else ValueError
        return rate + depth, (1 - rate) / (1 + depth)

    study = optuna.create_study(
        directions=["minimize"] * 2, sampler=optuna.samplers.RandomSampler(seed=1)
    )
    study.optimize(objective, 20, catch=ValueError)
    study.ask()
    return study


@pytest.mark.parametrize("form", ["frame", "multi_index", "csv"])
def test_optuna_export_has_best_trials_as_front(load_table, optuna_study, form):
    frame = optuna_study.trials_dataframe(multi_index=form == "multi_index")
    load = partial(load_table, frame.to_csv()) if form == "csv" else partial(Table, frame)
    with pytest.raises(InputError, match="'values_0', 'values_1', in minimise or maximise"):
        load()
    table = load(minimise=["values_0", "values_1"])
    assert table.variables == ("params_depth", "params_flag", "params_kind", "params_rate")
    assert repr(table.space.values[:2]) == "((1, 2, 3, None), (False, True, None))"
    assert compute_front(table) == sorted(tuple(each.values) for each in optuna_study.best_trials)
    assert [table.counts[name] for name in ("feasible", "failed", "pending")] == [17, 3, 1]


def measure_build(x):
    if x["level"] == 3:
        raise MemoryError
    return {
        "size": 9 / x["level"] + len(str(x["status"])),
        "time": x["level"],
        "memory": x["level"],
    }


@pytest.mark.filterwarnings("ignore:.*evaluations failed")
def test_log_and_history_have_front_of_their_result(tmp_path):
    space = pyela.Integers({"level": range(1, 7), "status": ["1", "-e", None], "fixed": [7]})
    problem = pyela.BlackBox(
        measure_build, space, minimise=["size", "time"], output_limits={"memory": (None, 5)}
    )
    result = pyela.solve(problem, budget=18, log=tmp_path / "log.csv", noisy=False, rng=1)
    for data in tmp_path / "log.csv", result.history:
        table = Table(data, minimise=["size", "time"])
        assert table.variables == space.names
        assert get_nonzero_counts(table) == {"feasible": 12, "infeasible": 3, "failed": 3}
        actual = pyela.pareto_set(table).solutions.tolist()
        assert sorted(actual) == sorted(result.solutions.tolist())
        assert set(table.space.values[1]) == set(space.values[1])
    assert Table(tmp_path / "log.csv", minimise="time").variables == space.names


def test_pending_row_of_log_is_infeasible_until_it_has_a_result(load_table):
    rows = ["1,,pending", "2,,pending", "3,5,ok", "1,4,ok"]
    text = "level,size,status,seconds,message\n" + "".join(f"{row},,\n" for row in rows)
    table = load_table(text, minimise="size")
    assert get_nonzero_counts(table) == {"feasible": 2, "pending": 1}
