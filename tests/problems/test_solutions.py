"""The tables, knee, figures and printed forms of `Solutions` and `Run`."""

import dataclasses
import gc
import pickle
import weakref

import matplotlib.pyplot as plt
import moocore
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pyela
from pyela.problems import Solutions, build_solutions
from pyela.problems.fronts import convergence

from ..indicators.point_sets import sample_sphere

MIXED_SPACE = pyela.Integers(
    {
        "level": range(1, 4),
        "codec": ["lz4", "zstd"],
        "rate": [0.5, 1.5],
        "depth": [None, "deep"],
        "shape": [(1, 2), (3, 4)],
        "number": [2**60 + 1, 0.5],
    }
)


def make_solutions(objectives, maximise=False, **fields):
    objectives = np.asarray(objectives, dtype=float)
    directions = tuple(np.broadcast_to(maximise, objectives.shape[1]).tolist())
    return Solutions(np.arange(len(objectives))[:, None], objectives, maximise=directions, **fields)


def make_mixed_solutions(row_count=2, **fields):
    problem = pyela.BlackBox(lambda x: (0, 0), MIXED_SPACE, maximise=[True, False])
    codes = np.array([[0] * 6, [1] * 6])[:row_count]
    return build_solutions(problem, codes, np.array([[2.0, 2], [1, 1]])[:row_count], **fields)


def make_run(m, budget=300, **options):
    problem = pyela.RMNK.generate(rho=0, m=m, n=20, k=2, rng=1)
    return pyela.run(problem, "gsemo", budget=budget, rng=1, **options)


@pytest.fixture
def ax():
    return Figure().subplots()


def test_solutions_without_keywords_has_default_names_and_no_directions():
    result = Solutions(np.array([[0, 1]]), np.array([[0.5]]))
    assert result.to_frame().to_dict("list") == {"x1": [0], "x2": [1], "f1": [0.5]}
    assert repr(result) == "<1 solutions of 2 variables and 1 objectives>"
    for method in (result.select_knee, result.plot_front):
        with pytest.raises(pyela.InputError, match="pass maximise="):
            method()


def test_run_result_does_not_refer_to_function():
    def evaluate(x):
        return x.sum(), x[0]

    problem = pyela.BlackBox(evaluate, pyela.BitStrings(4), maximise=[True, False])
    result, reference = pyela.run(problem, "gsemo", budget=50, rng=1), weakref.ref(evaluate)
    del evaluate, problem
    gc.collect()
    assert reference() is None
    copy = pickle.loads(pickle.dumps(result))
    assert copy.maximise == (True, False) and copy.to_frame().equals(result.to_frame())


def test_to_frame_keeps_each_value_and_its_type():
    result = make_mixed_solutions(counts=np.array([3, 1]), outputs={"memory": np.array([7.0, 8])})
    expected = pd.DataFrame(
        {
            "level": [1, 2],
            "codec": ["lz4", "zstd"],
            "rate": [0.5, 1.5],
            "depth": pd.Series([None, "deep"], dtype=object),
            "shape": [(1, 2), (3, 4)],
            "number": pd.Series([2**60 + 1, 0.5], dtype=object),
            "f1": [2.0, 1.0],
            "f2": [2.0, 1.0],
            "memory": [7.0, 8.0],
            "count": [3, 1],
        }
    )
    frame = result.to_frame()
    pd.testing.assert_frame_equal(frame, expected, check_exact=True)
    frame.loc[0, "f1"] = -1
    assert result.objectives[0, 0] == 2


def test_to_frame_keeps_variable_named_count():
    result = make_solutions([[1.0]], variable_names=("count",), counts=np.array([4]))
    assert result.to_frame().to_dict("list") == {"count": [0], "f1": [1.0], "count_": [4]}


def test_select_knee_returns_unconverted_values():
    knee = make_mixed_solutions(counts=np.array([3, 1])).select_knee()
    assert knee.name == 0
    assert repr(knee.tolist()) == repr([1, "lz4", 0.5, None, (1, 2), 2**60 + 1, 2.0, 2.0, 3])
    assert type(make_solutions([[1.5]]).select_knee()["x1"]) is int


POSITIONS = np.linspace(0, 1, 11)
SIMPLEX = [(a, b, 6 - a - b) for a in range(7) for b in range(7 - a)]
# The minimised objectives, and the expected row.
KNEE_CASES = {
    "one point": ([[3, 4]], 0),
    "two points": ([[2, 1], [1, 2]], 1),
    "one objective": ([[3], [1], [2]], 1),
    "asymmetric knee": ([[0, 100], [2, 70], [42, 42], [100, 0]], 1),
    "gain at the threshold": ([[0, 10], [1, 8], [5, 5], [10, 0]], 1),
    "gain below the threshold": ([[0, 100], [10, 81], [50, 50], [100, 0]], 2),
    "linear": (np.column_stack([POSITIONS, 1 - POSITIONS]), 5),
    "concave": (np.column_stack([POSITIONS, POSITIONS[::-1]]) ** 0.2, 5),
    "convex": (np.column_stack([POSITIONS, POSITIONS[::-1]]) ** 3, 5),
    "constant objective": ([[0, 7, 9], [2, 7, 2], [9, 7, 0]], 1),
    "equal points": ([[1, 1], [1, 1]], 0),
    "plane": (SIMPLEX, SIMPLEX.index((2, 2, 2))),
    "sphere": (np.vstack([np.full(3, 3**-0.5), sample_sphere(500, 3)]), 0),
}


@pytest.mark.parametrize(("points", "expected"), KNEE_CASES.values(), ids=KNEE_CASES)
def test_select_knee_is_independent_of_units_and_directions(points, expected):
    points, rng = np.asarray(points, dtype=float), np.random.default_rng(1)
    assert make_solutions(points).select_knee().name == expected
    for _ in range(10):
        maximise = rng.random(points.shape[1]) < 0.5
        factors = np.where(maximise, -1, 1) * 10 ** rng.uniform(-300, 300, len(maximise))
        converted = (points + rng.normal(size=len(maximise))) * factors
        assert make_solutions(converted, maximise).select_knee().name == expected


def test_select_knee_is_furthest_from_line_between_extremes():
    rng = np.random.default_rng(2)
    for _ in range(20):
        x = np.sort(rng.uniform(1, 30, 40))
        points = np.column_stack([x, 5 / x])
        (dx, dy), offsets = points[-1] - points[0], points - points[0]
        distances = np.abs(dx * offsets[:, 1] - dy * offsets[:, 0])
        assert make_solutions(points).select_knee().name == distances.argmax()


@pytest.mark.parametrize("scale", [1.7e308, 5e-323])
def test_extreme_magnitudes_have_knee_and_figure(scale, ax):
    result = make_solutions(np.array([[-1, 1], [-0.6, -0.6], [1, -1]]) * scale)
    assert result.select_knee().name == 1
    result.plot_front(ax).figure.draw_without_rendering()
    low, high = ax.get_xlim()
    assert np.ptp(ax.lines[0].get_xdata()) > 0.8 * (high - low)


def test_plot_front_draws_points_and_knee_on_named_axes(ax):
    points = [[0, 0], [1, 8], [9, 9]]
    result = make_solutions(points, [False, True], objective_names=("size", "speed"))
    assert result.plot_front(ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("size (minimise)", "speed (maximise)")
    assert [line.get_xydata().tolist() for line in ax.lines] == [points, [[1, 8]]]
    assert [text.get_text() for text in ax.get_legend().texts] == ["3 solutions", "knee"]


def test_plot_front_puts_best_values_at_top_of_parallel_coordinates(ax):
    make_solutions([[1, 10, 5], [3, 30, 5], [2, 25, 5]], [False, True, True]).plot_front(ax)
    lines = [segment[:, 1].tolist() for segment in ax.collections[-1].get_segments()]
    assert lines == [[1, 0, 1], [0, 1, 1], [0.5, 0.75, 1]]
    assert ax.lines[0].get_ydata().tolist() == lines[2]
    assert [text.get_text() for text in ax.texts] == ["3", "1", "10", "30", "5", "5"]


def test_plot_front_samples_lines_of_large_front(ax):
    make_solutions(sample_sphere(100_000, 4)).plot_front(ax)
    values = np.array(ax.collections[-1].get_segments())[:, :, 1]
    assert len(values) == 500 and (np.ptp(values, axis=0) == 1).all()
    assert ax.get_legend().texts[0].get_text() == "500 of 100,000 solutions"


@pytest.mark.parametrize("m", [1, 2, 3, 9])
def test_plot_front_does_not_parse_names_as_mathtext(m, ax):
    names = tuple(rf"$\bad{j}$" for j in range(m))  # Rendering this as mathtext raises.
    make_solutions(sample_sphere(5, m), objective_names=names).plot_front(ax)
    ax.figure.draw_without_rendering()
    assert "bad0" in ax.get_xlabel() + ax.get_ylabel() + ax.get_xticklabels()[0].get_text()


def test_plot_front_creates_pyplot_figure_and_rejects_other_arguments():
    result = make_solutions([[1, 2]])
    figure = result.plot_front().figure
    assert plt.gcf() is figure
    plt.close(figure)
    with pytest.raises(pyela.InputError, match="a matplotlib Axes or None, got PaperFigure"):
        result.plot_front(figure)


@pytest.mark.parametrize(("m", "is_estimated"), [(1, False), (2, False), (5, False), (5, True)])
def test_plot_convergence_matches_moocore(m, is_estimated, ax, monkeypatch):
    if is_estimated:
        monkeypatch.setattr(convergence, "_MAX_BOX_COUNT", 0)
    result, tolerance = make_run(m, checkpoints=[3, 30]), 0.02 if is_estimated else 1e-12
    points = np.vstack(list(result.fronts.values()))
    reference = points.min(axis=0) - 0.1 * np.ptp(points, axis=0)
    volumes = [moocore.hypervolume(f, ref=reference, maximise=True) for f in result.fronts.values()]
    (line,) = result.plot_convergence(ax).lines
    assert list(line.get_xdata()) == [3, 30, 300]
    np.testing.assert_allclose(line.get_ydata(), np.divide(volumes, volumes[-1]), atol=tolerance)
    assert ("estimated" in ax.get_ylabel()) == is_estimated


def test_plot_convergence_estimates_many_objectives(ax):
    (line,) = make_run(30, checkpoints=3).plot_convergence(ax).lines
    assert "estimated" in ax.get_ylabel() and line.get_ydata()[-1] == 1


def test_plot_convergence_uses_overridden_fronts_and_directions(ax):
    class DetailedRun(pyela.Run):
        def _sample_fronts(self, max_count):
            return {1: np.empty((0, 2)), 2: np.array([[5.0, 0]]), 7: np.array([[1.0, 3]])}

    result = DetailedRun(**vars(make_run(2)) | {"maximise": (False, True)})
    (line,) = result.plot_convergence(ax).lines
    np.testing.assert_allclose(line.get_xydata(), [[1, 0], [2, 1 / 121], [7, 1]])


def test_plot_convergence_limits_front_count(ax):
    counts = make_run(2, 1000, checkpoints=1000).plot_convergence(ax).lines[0].get_xdata()
    assert (len(counts), counts[0], counts[-1]) == (100, 1, 1000)


def test_plot_convergence_ends_where_algorithm_stopped(ax):
    def evaluate_once(problem, budget, seed):
        problem.evaluate(np.zeros((25, problem.n), dtype=int))

    problem = pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)
    (line,) = pyela.run(problem, evaluate_once, budget=100).plot_convergence(ax).lines
    assert line.get_xydata().tolist() == [[10, 1], [20, 1], [25, 1]]


def test_summary_shows_first_rows_by_name():
    result = make_solutions([[row, 1234567.0 * row] for row in range(7)], variable_names=("level",))
    assert [line.split() for line in result._format_summary().splitlines()[1:]] == [
        ["level", "f1", "f2"],
        *([str(row)] * 3 + [str(1234567 * row)] for row in range(5)),
        ["..."],
    ]


def test_summary_abbreviates_wide_solutions_and_keeps_objectives():
    solutions = np.full((1000, 500), "x" * 100, dtype=object)
    result = Solutions(solutions, np.ones((1000, 2)), counts=np.ones(1000, dtype=int))
    lines = result._format_summary().splitlines()
    assert lines[1].split() == ["x1", "x2", "...", "f1", "f2", "count"]
    assert len(lines) == 8 and max(map(len, lines)) <= 88


def test_summary_and_html_escape_markup_and_drop_control_characters():
    text = "<b>\x1b[2J\n&"
    run = make_run(1)
    fields = {"algorithm": text, "objective_names": (text,), "variable_names": ("name",)}
    result = dataclasses.replace(run, solutions=np.array([[text]], dtype=object), **fields)
    assert result._format_summary().count("<b> [2J &") == 3
    assert result._repr_html_().count("&lt;b&gt; [2J &amp;") == 3


@pytest.mark.parametrize(
    ("violation", "message"),
    [(2.5, "the least violation is 2.5"), (np.inf, "every evaluation failed")],
)
def test_empty_result_states_cause_in_each_representation(violation, message):
    empty = make_mixed_solutions(0, least_violation=violation)
    history = (np.empty((0, 2)), np.empty(0), np.empty(0))
    result = pyela.Run(
        **vars(empty), algorithm="gsemo", evaluations=9, checkpoints=(4, 9), _history=history
    )
    texts = [repr(empty), repr(result), result._format_summary(), result._repr_html_()]
    for plot in (result.plot_front, result.plot_convergence):
        texts.append(plot(Figure().subplots()).texts[0].get_text())
    assert all("no feasible solution was found" in text and message in text for text in texts)
    frame = result.to_frame()
    assert frame.shape == (0, 8) and frame["level"].dtype == np.int64
    with pytest.raises(pyela.InputError, match=message):
        result.select_knee()


def test_run_without_feasible_solution_reports_least_violation(ax):
    problem = pyela.BlackBox(
        lambda x: (x[0], x[1]),
        pyela.BitStrings(5),
        maximise=[True, False],
        constraints=lambda x: x.sum() + 1.5,
    )
    result = pyela.run(problem, "gsemo", budget=20, rng=1)
    assert (len(result), result.least_violation) == (0, 1.5)
    assert "the least violation is 1.5" in result.plot_convergence(ax).texts[0].get_text()
