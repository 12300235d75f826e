"""Every argument that takes an array reads the same values from any layout and real dtype."""

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError, indicators

POINTS = np.array([[5, 2], [4, 3], [3, 3], [1, 7]])
MATRICES = np.arange(18).reshape(2, 3, 3)
BITS = np.array([[0, 1, 1], [1, 1, 0]])
LINKS, TABLES = np.array([[0, 1], [1, 2], [2, 0]]), np.arange(24).reshape(3, 4, 2)
MAXIMISE = {"maximise": True}


def evaluate_bit_strings(problem):
    return problem.evaluate(BITS)


def evaluate_permutations(problem):
    return problem.evaluate([[0, 1, 2], [2, 1, 0]])


def make_black_box(space, f=lambda x: (x[0], 2 * x[1] + x[2]), **options):
    return pyela.BlackBox(f, space, [True, False], **options)


def compute_scores(**options):
    table = pyela.compare(pyela.MUBQP(MATRICES), "random", budget=4, repeats=1, rng=1, **options)
    return table[["hv_deviation", "epsilon"]].to_numpy()


# By argument: a valid value as a contiguous integer array, and a call that passes it.
ARGUMENTS = {
    "ranks": (POINTS, lambda x: indicators.ranks(x, maximise=np.array([False, True]))),
    "nondominated": (POINTS, lambda x: indicators.nondominated(x, maximise=False)),
    "supported": (POINTS, lambda x: indicators.supported(x, **MAXIMISE)),
    "hypervolume": (POINTS, lambda x: indicators.hypervolume(x, 0, **MAXIMISE)),
    "ref": (POINTS[2], lambda x: indicators.hypervolume([[9, 7]], x, **MAXIMISE)),
    "estimate": (
        POINTS,
        lambda x: indicators.estimate_hypervolume(x, 0, samples=9, rng=1, **MAXIMISE),
    ),
    "epsilon": (POINTS, lambda x: indicators.epsilon(x, [[6, 6]], **MAXIMISE)),
    "reference": (POINTS, lambda x: indicators.epsilon([[2, 2]], x, **MAXIMISE)),
    "prepared": (POINTS, lambda x: indicators.EpsilonReference(x, **MAXIMISE)([[2, 2]])),
    "igd_plus": (POINTS, lambda x: indicators.compute_igd_plus(x, [[6, 6]], **MAXIMISE)),
    "contributions": (
        POINTS,
        lambda x: indicators.compute_hypervolume_contributions(x, 0, **MAXIMISE),
    ),
    "surfaces": (POINTS, lambda x: indicators.compute_attainment_surfaces([x], **MAXIMISE)[0]),
    "extend": (POINTS, lambda x: indicators.Archive(2, **MAXIMISE).extend(x)),
    "insert": (POINTS[0], lambda x: indicators.Archive(2, **MAXIMISE).insert(x)),
    "compare reference": (POINTS, lambda x: compute_scores(reference=x)),
    "compare reference_point": (POINTS[0], lambda x: compute_scores(reference_point=x)),
    "links": (LINKS, lambda x: evaluate_bit_strings(pyela.RMNK(x, TABLES, rho=0))),
    "tables": (TABLES, lambda x: evaluate_bit_strings(pyela.RMNK(LINKS, x, rho=0))),
    "matrices": (MATRICES, lambda x: evaluate_bit_strings(pyela.MUBQP(x))),
    "profits": (MATRICES[0], lambda x: evaluate_bit_strings(pyela.Knapsack(x, [1, 2, 3], 4))),
    "weights": (MATRICES[0], lambda x: evaluate_bit_strings(pyela.Knapsack(MATRICES[1], x, 13))),
    "distances": (MATRICES[0], lambda x: evaluate_permutations(pyela.MQAP(x, MATRICES))),
    "flows": (MATRICES, lambda x: evaluate_permutations(pyela.MQAP(MATRICES[0], x))),
    "tours": (MATRICES, lambda x: evaluate_permutations(pyela.TSP(x))),
    "bit strings": (BITS, lambda x: pyela.MUBQP(MATRICES).evaluate(x)),
    "permutations": (np.array([[2, 0, 1]]), lambda x: pyela.TSP(MATRICES).evaluate(x)),
    "ranges": (BITS + 1, lambda x: make_black_box(pyela.Integers([range(1, 4)] * 3)).evaluate(x)),
    "categories": (BITS + 1, lambda x: make_black_box(pyela.Integers([[2, 7, 1]] * 3)).evaluate(x)),
    "black_box_results": (
        POINTS[:3],
        lambda x: make_black_box(pyela.BitStrings(3), lambda _: x, vectorized=True).evaluate(
            np.eye(3)
        ),
    ),
}


def generate_variants(original):
    """Yield the same values in other dtypes, memory layouts and containers."""
    floats = original.astype(float)
    yield from (
        original.astype(dtype) for dtype in ("f2", "f4", ">f8", "g", "i1", ">i4", "u8", "O")
    )
    for array in (original, floats):
        yield np.asfortranarray(array)
        yield np.repeat(array, 2, axis=-1)[..., ::2]
        yield np.flip(np.flip(array).copy())
        read_only_and_unaligned = np.frombuffer(b"-" + array.tobytes(), array.dtype, offset=1)
        yield read_only_and_unaligned.reshape(original.shape)
        yield np.ma.masked_invalid(array)
    if original.ndim == 2:
        yield pd.DataFrame(original).convert_dtypes()


@pytest.mark.parametrize(("original", "call"), ARGUMENTS.values(), ids=ARGUMENTS)
def test_array_variant_gives_same_result_as_list_and_is_not_modified(original, call):
    expected = call(original.tolist())
    for variant in generate_variants(original):
        np.testing.assert_array_equal(call(variant), expected, strict=True)
        np.testing.assert_array_equal(np.asarray(variant, dtype=float), original)


@pytest.mark.parametrize(("original", "call"), ARGUMENTS.values(), ids=ARGUMENTS)
def test_masked_complex_string_or_overflowing_array_is_rejected(original, call):
    overflowing = np.full(original.shape, 10**400)
    for variant in (
        np.ma.masked_equal(original, original.max()),
        original + 1j,
        original.astype(str),
        overflowing,
    ):
        with pytest.raises(InputError):
            call(variant)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_empty_array_gives_empty_result_or_is_rejected(name):
    original, call = ARGUMENTS[name]
    values = {"hypervolume": 0, "estimate": 0, "epsilon": np.inf, "igd_plus": np.inf}
    per_row = ["ranks", "nondominated", "supported", "extend", "contributions"]
    if name in values:
        assert call(original[:0]) == values[name]
    elif name in (*per_row, "surfaces", "bit strings", "permutations", "ranges", "categories"):
        assert call(original[:0]).shape == ((0,) if name in per_row else (0, 2))
    else:
        with pytest.raises(InputError):
            call(original[:0])


def test_evaluate_rejects_uint64_value_that_would_wrap_around():
    with pytest.raises(InputError, match="got 18446744073709551615"):
        make_black_box(pyela.Integers([range(-1, 2)] * 3)).evaluate(np.full(3, 2**64 - 1, "u8"))


def test_table_accepts_big_endian_columns():
    columns = {
        "a": np.array([0, 0, 1, 1], ">i4"),
        "b": [0, 1, 0, 1],
        "y": np.arange(4, dtype=">f8"),
    }
    assert pyela.Table(pd.DataFrame(columns), maximise="y").evaluate([1, 0]).tolist() == [2]
