"""Named variables, the dtypes of columns, large ranges, and the description of a space."""

import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from pyela import BitStrings, InputError, Integers, Permutations

SPACE = Integers({"level": range(1, 10), "strategy": ["default", "rle"], "depth": [None, 4]})
RECORDS = [
    {"strategy": "rle", "depth": None, "level": 9},
    {"level": 2, "depth": 4, "strategy": "default"},
]
CODES = [[8, 1, 0], [1, 0, 1]]


@pytest.mark.parametrize(
    ("solutions", "expected"),
    [
        (RECORDS[0], CODES[0]),
        (frozendict(RECORDS[0]), CODES[0]),
        (pd.Series(RECORDS[1] | {"time": 0.5}), CODES[1]),
        (RECORDS, CODES),
        ([pd.Series(RECORDS[0]), RECORDS[1]], CODES),
        (pd.DataFrame(RECORDS).assign(time=0.5), CODES),
        (pd.DataFrame([[9, "rle", None], [2, "default", 4]]), CODES),
        ([[9, "rle", None], [2.0, "default", 4]], CODES),
    ],
)
def test_encode_finds_variables_by_name(solutions, expected):
    assert SPACE.encode(solutions).tolist() == expected


def test_encode_keeps_tuples_as_values():
    space = Integers({"a": [(1, 2), (3, 4)], "b": [(5, 6), (7, 8)]})
    assert space.encode([{"b": (5, 6), "a": (3, 4)}]).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("solutions", "message"),
    [
        ({"level": 1, "stratgy": "rle", "depth": 4}, "has no variable 'strategy'.*'stratgy'"),
        ([RECORDS[0], RECORDS[1] | {"jobs": 2}], "solution 1 has the unknown variable 'jobs'"),
        ([RECORDS[0], [9, "rle", 4]], "solution 1 must map names to values"),
        (pd.DataFrame(RECORDS).drop(columns="depth"), "DataFrame has no variable 'depth'"),
        (pd.DataFrame(RECORDS).iloc[:, [0, 1, 2, 2]], "variable 'level' more than once"),
        *[
            (RECORDS[0] | {"level": level}, r"variable 'level' must be in range\(1, 10\), got")
            for level in (0, 10, 2.5, "3", None, np.nan, np.inf, pd.NA, [1])
        ],
        (RECORDS[0] | {"strategy": ["rle"]}, "variable 'strategy' must be in"),
        (RECORDS[0] | {"strategy": np.nan}, "variable 'strategy' must be in"),
    ],
)
def test_encode_error_names_variable(solutions, message):
    with pytest.raises(InputError, match=message):
        SPACE.encode(solutions)


@pytest.mark.parametrize(
    ("make_space", "message"),
    [
        (lambda: Integers({1: 3}), "name must be a non-empty string, got 1"),
        (lambda: Integers({"a": 2, "b": (0, 9)}), "variable 'b' is ambiguous"),
        (lambda: BitStrings(2, names=["a", "a"]), "two variables have the name 'a'"),
        (lambda: BitStrings(2, names=["a"]), "names must have 2 entries, got 1"),
        (lambda: BitStrings(2, names="ab"), "names must be a list of strings"),
    ],
)
def test_spaces_reject_invalid_names(make_space, message):
    with pytest.raises(InputError, match=message):
        make_space()


def test_bit_strings_accept_names_and_pass_arrays():
    space = BitStrings(3, names=pd.Index(["a", "b", "c"]))
    assert space.encode(pd.DataFrame({"c": [1], "a": [0], "b": [True]})).tolist() == [[0, 1, 1]]
    assert space.encode([1, 0, 0]).tolist() == [1, 0, 0]
    assert SPACE.passes_mappings
    assert not space.passes_mappings
    assert not Integers([2, 3]).passes_mappings


@pytest.mark.parametrize("space", [SPACE, BitStrings(2, names=["b", "a"]), BitStrings(2)], ids=str)
def test_repr_and_pickle_preserve_names(space):
    space.encode(space.decode(np.zeros(space.n, int)))
    for copy in eval(repr(space)), pickle.loads(pickle.dumps(space)):
        assert (copy, hash(copy), copy.names) == (space, hash(space), space.names)
    assert Integers({"a": 2}) != Integers({"b": 2})


@pytest.mark.parametrize("size", [5, 60_000])
def test_decode_and_decode_columns_give_each_value_with_its_type(size):
    variables = [range(size, -size, -2), [0.5, 2.0], [True, False], ["a", (1, 2)], [7, 3], size]
    space = Integers(variables)
    sizes = [len(values) for values in space.values]
    codes = np.random.default_rng(1).integers(sizes, size=(50, 6)).astype(np.uint16)
    expected = [[space.values[i][code] for i, code in enumerate(row)] for row in codes]
    columns = space.decode_columns(codes)
    assert [each.dtype for each in columns] == [int, float, bool, object, int, int]
    rows = [list(row) for row in zip(*(each.tolist() for each in columns), strict=True)]
    assert repr(rows) == repr(space.decode(codes).tolist()) == repr(expected)
    assert space.decode(codes[0]).tolist() == expected[0]
    assert (space.encode(space.decode(codes)) == codes).all()


def test_large_ranges_are_not_expanded():
    tracemalloc.start()
    space = Integers([range(60_000), ["a", "b"]] * 100)
    solution = [59_999, "b"] * 100
    decoded = space.decode(space.encode(solution)).tolist()
    space.describe_variables()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert decoded == solution
    assert peak_bytes < 1e6


def test_describe_variables_identifies_set_of_solutions():
    def to_json(space):
        return json.dumps(space.describe_variables(), allow_nan=False)

    different = [BitStrings(3), BitStrings(3, names=list("abc")), Permutations(3), SPACE]
    for values in [1, 2], [2, 1], [1.0, 2.0], ["1", "2"], [1, 2, 4], [1, np.inf], [min, max]:
        different.append(Integers([values]))
    assert len(set(map(to_json, different))) == len(different)
    assert to_json(Permutations(3)) == to_json(Permutations(3, "2-opt"))
    assert to_json(Integers([[1, 3, 5]])) == to_json(Integers([range(1, 7, 2)]))
    # The sets are equal but iterate in different orders, and the objects differ in address.
    first, second = (Integers([[object(), frozenset(items)]]) for items in ([0, 8], [8, 0]))
    assert to_json(first) == to_json(second)
