"""Attainment surfaces and differences, compared with brute force and moocore, and their plots."""

import matplotlib.pyplot as plt
import moocore
import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError
from pyela.indicators import (
    compute_attainment_differences,
    compute_attainment_surfaces,
    plot_attainment_differences,
    plot_attainment_surfaces,
)

LEVEL_COUNT = 8
GRID = np.indices([LEVEL_COUNT] * 2).reshape(2, -1).T
FIRST = [[[1, 5], [4, 2]], [[2, 4], [3, 3]], [[5, 1]]]
SECOND = [[[1, 6]], [[2, 5], [3, 1]]]
PLOTS = [plot_attainment_surfaces, plot_attainment_differences]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def sample_integer_fronts(rng):
    return [
        rng.integers(LEVEL_COUNT, size=(n, 2)) for n in rng.integers(7, size=rng.integers(1, 9))
    ]


def count_attaining_runs(fronts, targets):
    return sum(
        (np.array(x)[:, None] >= targets).all(axis=2).any(axis=0).astype(int) for x in fronts
    )


def build_table(**fronts_by_name):
    rows = [
        ("a1", name, run, *point, np.nan)
        for name, fronts in fronts_by_name.items()
        for run, front in enumerate(fronts)
        for point in front
    ]
    columns = ["instance", "algorithm", "run", "cost", "time", "f3"]
    return pd.DataFrame(rows, columns=columns)


def get_legend_labels(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


@pytest.mark.parametrize("scale", [1, 5e-324, 2.0**1020])
def test_surfaces_equal_brute_force(scale):
    rng = np.random.default_rng(1)
    for _ in range(100):
        fronts, maximise = sample_integer_fronts(rng), rng.random(2) < 0.5
        factors = np.where(maximise, scale, -scale)
        levels = rng.integers(1, len(fronts) + 1, rng.integers(1, 9))
        surfaces = compute_attainment_surfaces(
            [x * factors for x in fronts], 100 * levels / len(fronts), maximise=maximise
        )
        for level, surface in zip(levels, surfaces, strict=True):
            attained = GRID[count_attaining_runs(fronts, GRID) >= level]
            expected = attained[(attained[:, None] >= attained).all(axis=2).sum(axis=0) == 1]
            np.testing.assert_array_equal(surface, expected[::-1] * factors)


@pytest.mark.parametrize(("run_count", "count"), [(1, 50), (7, 300), (31, 200), (5000, 1)])
@pytest.mark.parametrize("decimals", [2, 15])
def test_surfaces_match_moocore(run_count, count, decimals):
    rng = np.random.default_rng(1)
    fronts = rng.dirichlet([1, 1], (run_count, count)) + rng.random((run_count, count, 2)) / 20
    fronts, percentiles = fronts.round(decimals), [0, 10, 33.3, 50, 75, 100]
    runs = np.repeat(np.arange(run_count), count)
    surfaces = compute_attainment_surfaces(fronts, percentiles, maximise=False)
    for percentile, surface in zip(percentiles, surfaces, strict=True):
        expected = moocore.eaf(fronts.reshape(-1, 2), runs, percentiles=[percentile])
        np.testing.assert_array_equal(surface, expected[:, :2])


@pytest.mark.parametrize("scale", [1, 5e-324, 2.0**1020])
def test_differences_equal_brute_force(scale):
    rng = np.random.default_rng(1)
    for _ in range(100):
        groups, maximise = [sample_integer_fronts(rng) for _ in range(2)], rng.random(2) < 0.5
        factors = np.where(maximise, scale, -scale)
        rectangles = compute_attainment_differences(
            *([x * factors for x in fronts] for fronts in groups), maximise=maximise
        )
        low, high, targets = rectangles[:, None, :2], rectangles[:, None, 2:4], GRID * factors
        contains = np.where(
            maximise, (low < targets) & (targets <= high), (low <= targets) & (targets < high)
        ).all(axis=2)
        first, second = (count_attaining_runs(fronts, GRID) / len(fronts) for fronts in groups)
        np.testing.assert_allclose(rectangles[:, 4] @ contains, first - second, atol=1e-15)
        np.testing.assert_array_equal(contains.sum(axis=0), first != second)
        assert contains.any(axis=1).all()


def test_differences_match_moocore_at_its_transition_points():
    groups = np.random.default_rng(1).dirichlet([1, 1], (2, 6, 20))
    rectangles = compute_attainment_differences(*groups, maximise=False)
    tables = (np.c_[fronts.reshape(-1, 2), np.repeat(np.arange(6), 20)] for fronts in groups)
    expected = moocore.eafdiff(*tables)
    targets = expected[:, :2]
    contains = (rectangles[:, None, :2] <= targets) & (targets < rectangles[:, None, 2:4])
    np.testing.assert_allclose(6 * rectangles[:, 4] @ contains.all(axis=2), expected[:, 2])


def test_fronts_may_be_table_generator_or_labelled_in_any_order():
    expected = compute_attainment_surfaces(FIRST, maximise=[True, False])
    frames = [pd.DataFrame(front, columns=["a", "b"]) for front in FIRST]
    for fronts in (
        build_table(gsemo=FIRST),
        (np.asfortranarray(front, float) for front in FIRST),
        [frames[0], *(frame[["b", "a"]] for frame in frames[1:])],
    ):
        actual = compute_attainment_surfaces(fronts, 50, maximise=[True, False])
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    ("fronts", "percentiles", "message"),
    [
        ([], 50, "fronts must have at least one run"),
        (None, 50, "a front per run"),
        ({"a": FIRST}, 50, "a front per run"),
        ([[1, 2], [3, 4]], 50, r"fronts\[0\] must have a row per point"),
        ([np.ones((2, 3))], 50, r"fronts\[0\] must have 2 objectives"),
        ([[[1, 2]], [[1, np.nan]]], 50, r"fronts\[1\]: row 0, column 1 is NaN"),
        (build_table(a=FIRST, b=SECOND), 50, "2 values in the column 'algorithm'"),
        (build_table(a=FIRST).drop(columns="run"), 50, "must have a 'run' column"),
        *((FIRST, value, "percentiles must") for value in (-1, [101], np.nan, [[50]], "50")),
    ],
)
def test_surfaces_reject_invalid_arguments(fronts, percentiles, message):
    with pytest.raises(InputError, match=message):
        compute_attainment_surfaces(fronts, percentiles, maximise=True)


def test_surface_plot_draws_staircases_of_table():
    table = build_table(gsemo=FIRST, nsga2=SECOND)
    axes = plot_attainment_surfaces(table, [50, 0], maximise=[True, False])
    assert get_legend_labels(axes) == ["G-SEMO", "NSGA-II", "Median", "Best", "25–75 % of runs"]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("cost (maximise)", "time (minimise)")
    assert (len(axes.lines), len(axes.patches), axes.figure.get_figwidth()) == (4, 2, 3.4)
    expected = [[4, axes.get_ylim()[1]], [4, 2], [axes.get_xlim()[0], 2]]
    assert axes.lines[0].get_xydata().tolist() == expected


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, -1)])
def test_difference_plot_shows_difference_at_each_point(signs):
    groups = {"x": [[[0, 0]]], "a": FIRST, "b": SECOND}
    groups = {name: [np.multiply(x, signs) for x in fronts] for name, fronts in groups.items()}
    axes = plot_attainment_differences(groups, ["a", "b"], maximise=np.greater(signs, 0))
    left, right, bottom, top = axes.images[0].get_extent()
    pixels = axes.images[0].get_array()
    targets = GRID[((GRID >= 1) & (GRID < 5)).all(axis=1)] + 0.5
    fractions = (targets * signs - [left, bottom]) / [right - left, top - bottom]
    columns, rows = (fractions * pixels.shape).astype(int).T
    expected = count_attaining_runs(FIRST, targets) / 3 - count_attaining_runs(SECOND, targets) / 2
    np.testing.assert_allclose(pixels[rows, columns], expected, atol=1e-12)
    assert not axes.xaxis_inverted()
    assert not axes.yaxis_inverted()


@pytest.mark.parametrize("plot", PLOTS)
def test_plots_take_names_and_directions_from_results(plot):
    problem = pyela.RMNK.generate(rho=0, m=2, n=16, k=1, rng=1)
    runs = [pyela.run(problem, x, budget=50, rng=i) for x in ("gsemo", "ipls") for i in range(3)]
    axes = plt.subplots()[1]
    assert plot(runs, ax=axes) is axes
    assert axes.get_xlabel() == "f1 (maximise)"
    assert get_legend_labels(axes)[0].startswith("G-SEMO")


@pytest.mark.parametrize("plot", PLOTS)
def test_plots_render_extreme_values_empty_fronts_and_markup(plot):
    groups = {"$a^": [[[1e308, 0], [-1e308, 0]], []], "_b": [[]]}
    axes = plot(groups, maximise=True, objective_names=["$x^", "y"], size=(3, 2))
    axes.figure.draw_without_rendering()
    assert axes.get_xlabel() == r"\$x^ (maximise), in units of 1e308"


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        (plot_attainment_surfaces, {"maximise": None}, "maximise is required"),
        (plot_attainment_surfaces, {"band": [25]}, "band must be two percentiles"),
        (plot_attainment_surfaces, {"percentiles": range(5)}, "1 to 4 values"),
        (plot_attainment_surfaces, {"objective_names": "xy"}, "objective_names must be two"),
        (plot_attainment_surfaces, {"fronts_by_name": {"a": [[]]}}, "no surface to plot"),
        (plot_attainment_surfaces, {"fronts_by_name": {}}, "at least one run"),
        (plot_attainment_surfaces, {"size": 3}, "size must be"),
        (plot_attainment_differences, {}, r"must name two of \['a', 'b', 'c'\]"),
        (plot_attainment_differences, {"algorithms": ["a", "d"]}, "must name two of"),
    ],
)
def test_plots_reject_invalid_arguments(plot, options, message):
    defaults = {"fronts_by_name": dict.fromkeys("abc", FIRST), "maximise": True}
    with pytest.raises(InputError, match=message):
        plot(**defaults | options)
