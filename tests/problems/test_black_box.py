"""`BlackBox`: how its function is called, and how arguments and outputs are validated."""

import os
import pickle
import signal
from collections import namedtuple
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import BitStrings, BlackBox, InputError, Integers, Permutations

DIRECTIONS = [True, False]


def sum_halves(x):
    return np.stack([x[..., :3].sum(axis=-1), x[..., 3:].sum(axis=-1)], axis=-1)


class CustomError(Exception):
    pass


def raise_custom_error(x):
    raise CustomError("message", 7)


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("space", [BitStrings(6), Permutations(6), Integers([4] * 6)])
def test_black_box_function_may_keep_or_modify_input_and_reuse_output(space, vectorized):
    received, output_buffer = [], np.empty((1000, 2))

    def f(x):
        assert x.dtype == np.int64
        output = output_buffer[: len(x)] if vectorized else output_buffer[0]
        output[:] = sum_halves(x)
        x -= 9
        received.append((x, x.copy()))
        return output

    walk = pyela.RandomWalk(20)
    actual = pyela.features(BlackBox(f, space, DIRECTIONS, vectorized=vectorized), walk, rng=1)
    assert actual.equals(pyela.features(BlackBox(sum_halves, space, DIRECTIONS), walk, rng=1))
    assert all((x == copy).all() for x, copy in received)
    assert sum(x.size for x, _ in received) == 6 * actual["evaluations"]


def test_black_box_gets_neighbourhood_in_one_batch_up_to_size_limit():
    sizes = []

    def f(x):
        sizes.append(len(x))
        return sum_halves(x)

    for n in (100, 300):
        problem = BlackBox(f, Permutations(n), DIRECTIONS, vectorized=True)
        pyela.features(problem, pyela.RandomWalk(1, measures="inf"), rng=1)
    assert sizes == [1, 4950, 4950, 1, *[27962, 44850 - 27962] * 2]


@pytest.mark.parametrize("vectorized", [False, True])
def test_black_box_uses_worker_processes_only_with_n_jobs(vectorized):
    def f(x):
        return np.stack(np.broadcast_arrays(x @ [4, 2, 1], os.getpid()), axis=-1)

    problem = BlackBox(f, BitStrings(3), DIRECTIONS, vectorized=vectorized)
    x = np.indices((2, 2, 2)).reshape(3, 8).T
    assert problem.evaluate(x).tolist() == [[i, os.getpid()] for i in range(8)]
    indices, process_ids = problem.evaluate(x, n_jobs=2).T
    assert indices.tolist() == list(range(8))
    assert os.getpid() not in process_ids


def test_black_box_workers_give_same_result_and_propagate_exceptions():
    problem = BlackBox(lambda x: (x[0], x.sum()), BitStrings(8), DIRECTIONS)
    serial, parallel = (
        pyela.features(problem, pyela.RandomWalk(3), rng=1, n_jobs=j) for j in (1, 2)
    )
    assert serial.equals(parallel)
    with pytest.raises(ZeroDivisionError):
        BlackBox(lambda x: 1 // 0, BitStrings(1), [True]).evaluate([[0], [1]], n_jobs=2)


CALLS = [
    lambda problem: problem.evaluate([0] * 6),
    lambda problem: pyela.features(problem, pyela.RandomWalk(5), rng=1),
    lambda problem: pyela.pareto_set(problem),
    lambda problem: pyela.run(problem, "gsemo", budget=100, rng=1),
    lambda problem: pyela.compare(problem, ["gsemo", "ipls"], budget=100, repeats=2, rng=1),
]


@pytest.mark.parametrize("call", CALLS)
def test_black_box_propagates_exception_unchanged(call):
    with pytest.raises(CustomError) as error:
        call(BlackBox(raise_custom_error, BitStrings(6), DIRECTIONS))
    assert error.value.args == ("message", 7)
    assert error.traceback[-1].name == "raise_custom_error"


@pytest.mark.parametrize("call", CALLS)
def test_black_box_stops_on_sigint(call):
    calls = []

    def f(x):
        calls.append(x)
        signal.raise_signal(signal.SIGINT)
        return sum_halves(x)

    with pytest.raises(KeyboardInterrupt):
        call(BlackBox(f, BitStrings(6), DIRECTIONS))
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ((1, np.nan), "objective 1 is nan"),
        ([-np.inf, 1], "objective 0 is -inf"),
        ((1, None), "objective 1 is nan"),
        (np.ma.array([1, 2], mask=[False, True]), "objective 1 is nan"),
        ((1, 11), r"objective 1 is 11.0, outside its bounds \(0.0, 10.0\),"),
        (1, r"f must return 2 numbers; got shape \(\)"),
        ((1, 2, 3), r"got shape \(3,\)"),
        (None, "got None"),
        (("1", "2"), r"got \('1', '2'\)"),
        ((1j, 2), r"got \(1j, 2\)"),
        ({"a": 1, "b": 2}, "got {'a': 1, 'b': 2}"),
    ],
)
def test_black_box_reports_solution_of_invalid_output(output, message):
    space = Integers([["a", "b"], range(5, 8)])
    problem = BlackBox(
        lambda x: output if x[0] == "b" else (0, 0), space, DIRECTIONS, bounds=[(0, 10)] * 2
    )
    with pytest.raises(InputError, match=message + r" for the solution \['b', 7\]"):
        problem.evaluate([["a", 5], ["b", 7]])


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda x: x.sum(axis=1), r"shape \(3, 2\), a row per solution; got shape \(3,\)"),
        (lambda x: np.ma.log(1 - x), r"objective 0 is nan for the solution \[1, 0\]"),
        (lambda x: np.where(x, np.inf, 0), r"objective 0 is inf for the solution \[1, 0\]"),
    ],
)
def test_black_box_rejects_invalid_batch_output(f, message):
    with pytest.raises(InputError, match=message):
        BlackBox(f, BitStrings(2), DIRECTIONS, vectorized=True).evaluate([[0, 0], [1, 0], [0, 0]])


@pytest.mark.parametrize("stack", [list, tuple, np.array, pd.DataFrame])
@pytest.mark.parametrize("m", [2, 3])
@pytest.mark.parametrize("extra_rows", [-1, 0, 1])
def test_black_box_rejects_transposed_output_for_any_batch_size(stack, m, extra_rows):
    def f(x):
        return stack([x[:, j] for j in range(m)])

    problem = BlackBox(f, BitStrings(m), [True] * m, vectorized=True)
    with pytest.raises(InputError, match=r"a row per solution, as from np.column_stack"):
        problem.evaluate(np.tri(m + extra_rows, m))


def test_black_box_rejects_transposed_output_in_workers():
    problem = BlackBox(lambda x: [x[:, 0], x[:, 1]], BitStrings(2), DIRECTIONS, vectorized=True)
    with pytest.raises(InputError, match=r"np.column_stack"):
        problem.evaluate(np.tri(4, 2), n_jobs=2)


@pytest.mark.parametrize("convert", [np.ndarray.tolist, tuple, np.asarray, pd.DataFrame])
@pytest.mark.parametrize("m", [2, 3])
def test_black_box_evaluates_square_batch_once_and_in_order(convert, m):
    rows, output = [], np.empty((m, m))

    def f(x):
        rows.extend(x.tolist())
        output[: len(x)] = x
        return convert(output[: len(x)])

    problem = BlackBox(f, BitStrings(m), [True] * m, vectorized=True)
    assert problem.evaluate(np.tri(m)).tolist() == rows == np.tri(m).tolist()


def test_black_box_accepts_any_real_number_type():
    assert BlackBox(lambda x: (Fraction(1, 4), True), BitStrings(1), DIRECTIONS).evaluate(
        [0]
    ).tolist() == [0.25, 1]
    for vectorized in (False, True):
        single = BlackBox(lambda x: x.sum(axis=-1), BitStrings(2), [False], vectorized=vectorized)
        assert single.evaluate([[1, 1], [0, 1]]).tolist() == [[2], [1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maximise": True}, "maximise must list True or False for each objective"),
        ({"maximise": ["min", "max"]}, "maximise must list"),
        ({"maximise": {True, False}}, "maximise must list"),
        ({"space": 6}, "space must be BitStrings"),
        ({"f": None}, "f must be a function"),
        ({"bounds": (0, 1)}, "bounds must list"),
        ({"bounds": [(0, 1)]}, "bounds: expected 2 pairs"),
        ({"bounds": [(0, 1), (1, 0)]}, "bounds of objective 1"),
    ],
)
def test_black_box_rejects_invalid_argument(options, message):
    with pytest.raises(InputError, match=message):
        BlackBox(**{"f": sum_halves, "space": BitStrings(6), "maximise": DIRECTIONS} | options)


def test_black_box_pickles_if_function_does():
    problem = BlackBox(np.negative, Integers([3, [5, 7]]), DIRECTIONS, bounds=[(-9, 0)] * 2)
    copy = pickle.loads(pickle.dumps(problem))
    assert (copy.space, copy.maximise, copy.bounds) == (
        problem.space,
        (True, False),
        problem.bounds,
    )
    assert copy.evaluate([2, 7]).tolist() == [-2, -7]


NAMED_SPACE = Integers({"level": range(1, 10), "codec": ["a", "b"]})


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("row_count", [1, 2, 3])
def test_black_box_passes_and_reads_names(vectorized, row_count):
    def f(x):
        assert type(x) is (pd.DataFrame if vectorized else dict)
        return {"speed": x["level"] * 2, "extra": None, "size": 1.5 + (x["codec"] == "b")}

    problem = BlackBox(f, NAMED_SPACE, maximise="speed", minimise=["size"], vectorized=vectorized)
    assert (problem.objective_names, problem.maximise) == (("size", "speed"), (False, True))
    actual = problem.evaluate([[3, "b"], [4, "a"], [9, "a"]][:row_count])
    assert actual.tolist() == [[2.5, 6], [1.5, 8], [1.5, 18]][:row_count]


@pytest.mark.parametrize(
    "output",
    [(1, 2), pd.Series({"b": 2, "a": 1}), namedtuple("Output", "b a")(2, 1), {"b": 2, "a": True}],
)
def test_black_box_reads_named_outputs_of_any_container(output):
    problem = BlackBox(lambda x: output, NAMED_SPACE, minimise=["a", "b"])
    assert problem.evaluate([1, "a"]).tolist() == [1, 2]


@pytest.mark.parametrize("output", [(1, 2), {"size": 1, "Speed": 2}])
def test_black_box_rejects_output_without_its_names(output):
    problem = BlackBox(lambda x: output, NAMED_SPACE, maximise="speed", minimise="size")
    with pytest.raises(InputError, match=r"keys 'size', 'speed'.*\{'level': 1, 'codec': 'a'\}"):
        problem.evaluate([1, "a"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "maximise must list"),
        ({"minimise": [True]}, "maximise must list"),
        ({"minimise": "a", "maximise": [True]}, "maximise must list"),
        ({"minimise": "a", "maximise": "a"}, "the name 'a' is given to 2"),
        ({"minimise": "level"}, "the name 'level' is given to 2"),
    ],
)
def test_black_box_rejects_invalid_names(options, message):
    with pytest.raises(InputError, match=message):
        BlackBox(abs, NAMED_SPACE, **options)


def test_function_can_evaluate_its_own_problem():
    def count_ones_recursively(x):
        if not x.any():
            return 0, 0
        shorter = x.copy()
        shorter[x.argmax()] = 0
        return problem.evaluate(np.stack([shorter, 0 * x]))[0, 0] + 1, x[0]

    problem = pyela.BlackBox(count_ones_recursively, pyela.BitStrings(6), [True, True])
    solutions = np.random.default_rng(1).integers(2, size=(20, 6))
    expected = np.column_stack([solutions.sum(axis=1), solutions[:, 0]])
    # The second call reuses the scratch memory of the first.
    for row_count in 20, 5:
        assert np.array_equal(problem.evaluate(solutions[:row_count]), expected[:row_count])
