"""`indicators.hypervolume` and `estimate_hypervolume`, compared with known volumes and moocore."""

import math
import signal
import subprocess
import sys
import time

import moocore
import numpy as np
import pandas as pd
import pytest

from pyela import InputError
from pyela.indicators import estimate_hypervolume, hypervolume

from .point_sets import generate_edge_case_sets, sample_sphere


@pytest.mark.parametrize(
    ("points", "ref", "maximise", "volume"),
    [
        ([[1, 6], [3, 4], [3, 4], [3, 2], [5, 1]], [0, 0], True, 16),
        ([[2, 3], [0, 9], [7, -1]], [0, 0], True, 6),
        ([[-1, -4, -2], [-3, -2, -2], [-2, -2, -5]], [0, 0, 0], False, 28),
        ([[4, 3, 1], [3, 3, 2], [2, 3, 3], [1, 3, 4]], 0, True, 30),
        ([[2, 5], [4, 8]], [6, 1], [False, True], 22),
        ([[3], [5], [-1]], [1], True, 4),
        ([], [0, 0, 0], True, 0),
        ([[1, 1]], [2, 0], True, 0),
        ([[2.0**600, 2.0**600, 2.0**-600, 2.0**-600]], 0, True, 1),
        ([[2.0**-600, 2.0**-600, 2.0**600, 2.0**600]], 0, True, 1),
    ],
)
def test_hypervolume_and_estimate_match_known_volumes(points, ref, maximise, volume):
    assert hypervolume(points, ref, maximise=maximise) == volume
    estimate = estimate_hypervolume(points, ref, maximise=maximise, rng=0)
    assert estimate == pytest.approx(volume, rel=5e-3)


@pytest.mark.parametrize(
    ("m", "counts"),
    [
        (2, [1, 2, 3, 17, 161, 5000]),
        (3, [3, 17, 64, 65, 129, 5000]),
        (4, [4, 5, 64, 65, 161, 1024, 1025, 2048, 3000]),
        (5, [5, 6, 63, 200, 1200]),
        (6, [6, 7, 129]),
        (7, [11, 12, 17, 70]),
        (10, [11, 12, 20]),
        (20, [12]),
    ],
)
def test_hypervolume_matches_moocore(m, counts):
    for count in counts:
        for points in generate_edge_case_sets(count, m):
            points = points[:count]
            expected = moocore.hypervolume(points, ref=np.zeros(m), maximise=True)
            assert hypervolume(points, 0, maximise=True) == pytest.approx(
                expected, rel=1e-10, abs=0
            )


def test_hypervolume_matches_reference_to_columns_by_name():
    points = pd.DataFrame({"cost": [2, 4], "profit": [5, 8]})
    assert hypervolume(points, pd.Series({"profit": 1, "cost": 6}), maximise=[False, True]) == 22


def test_hypervolume_matches_closed_form_for_64_objectives():
    # Each box is the unit cube, stretched to 2 along a different axis.
    assert hypervolume(1 + np.eye(64), 0, maximise=True) == 65


def test_hypervolume_is_exact_for_quadratically_many_corners():
    # Two 2-D fronts in disjoint pairs of objectives, whose volume follows by inclusion-exclusion.
    count, low = 2200, 2.0**-10
    x = 1 + np.arange(count)
    flat = np.full(count, low)
    first_front = np.c_[x, x[::-1], flat + count, flat + count, 1 + flat]
    points = np.r_[first_front, first_front[:, [2, 3, 0, 1, 4]]]
    area, square = count * (count + 1) / 2, (count + low) ** 2
    expected = (2 * area * square - area**2) * (1 + low)
    assert hypervolume(points, 0, maximise=True) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(("count", "m"), [(40_000, 4), (20_000, 5), (3000, 6), (150, 8)])
def test_hypervolume_is_independent_of_thread_count_and_column_order(count, m):
    points = sample_sphere(count, m)
    volume = hypervolume(points, 0, maximise=True, n_jobs=1)
    assert hypervolume(points, 0, maximise=True, n_jobs=2) == volume
    assert hypervolume(-points[:, ::-1], 0, maximise=False) == pytest.approx(volume, rel=1e-11)


@pytest.mark.parametrize(("count", "m"), [(30_000, 10), (500, 20), (60, 64)])
def test_hypervolume_rejects_input_above_default_time_limit(count, m):
    with pytest.raises(InputError, match=f"{count} points in {m} objectives.*estimate_hypervolume"):
        hypervolume(sample_sphere(count, m), 0, maximise=True)


def test_hypervolume_rejects_published_ten_objective_front(ten_objective_front):
    with pytest.raises(InputError, match="estimate_hypervolume"):
        hypervolume(ten_objective_front, 0, maximise=True)


def test_hypervolume_accepts_large_but_easy_inputs():
    front = 1 + sample_sphere(20, 12)
    dominated = np.random.default_rng(0).uniform(size=(50_000, 12))
    expected = hypervolume(front, 0, maximise=True)
    assert hypervolume(np.r_[dominated, front], 0, maximise=True) == pytest.approx(expected)
    assert hypervolume(np.tile(front, (200, 1)), 0, maximise=True) == pytest.approx(expected)
    assert hypervolume(sample_sphere(50_000, 12), 0.9, maximise=True) == 0
    three_objectives = sample_sphere(2000, 3)
    padded = hypervolume(np.c_[three_objectives, np.ones((2000, 17))], 0, maximise=True)
    assert padded == pytest.approx(hypervolume(three_objectives, 0, maximise=True))


def test_hypervolume_respects_max_seconds():
    points = sample_sphere(150, 8)
    with pytest.raises(InputError, match="raise max_seconds"):
        hypervolume(points, 0, maximise=True, max_seconds=1e-5)
    assert hypervolume(points, 0, maximise=True, max_seconds=math.inf) > 0


@pytest.mark.parametrize(
    "call",
    [
        "hypervolume(points, 0, maximise=True, max_seconds=1e99)",
        "hypervolume(rng.dirichlet(np.ones(6), 500_000), 0, maximise=True)",
        "estimate_hypervolume(points, 0, maximise=True, samples=10**11)",
    ],
)
def test_hypervolume_and_estimate_stop_on_sigint(call):
    script = (
        "import numpy as np; from pyela.indicators import *; rng = np.random.default_rng(0)\n"
        "points = rng.dirichlet(np.ones(20), 4000)\n"
        f"print(flush=True); {call}"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", "-c", script], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("function", [hypervolume, estimate_hypervolume])
@pytest.mark.parametrize(
    ("points", "ref", "message"),
    [
        ([[1, 2], [math.nan, 1]], [0, 0], "row 1, column 0 is NaN"),
        ([[1, 2]], [0, 0, 0], "ref must have 2 values"),
        ([[1, 2]], [0, math.inf], "ref.*infinite"),
        ([[1e200, 1e200]], 0, "too large"),
        ([[1e200, 1e-200], [1e-200, 1e200]], 0, "too many orders of magnitude"),
        ([[1e308, 1]], [-1e308, 0], "objective 0 is too far"),
    ],
)
def test_hypervolume_and_estimate_reject_invalid_input(function, points, ref, message):
    with pytest.raises(InputError, match=message):
        function(points, ref, maximise=True)


@pytest.mark.parametrize("samples", [1, 7, 100])
def test_estimate_hypervolume_is_unbiased(samples):
    points = sample_sphere(30, 5)
    estimates = [
        estimate_hypervolume(points, 0, maximise=True, samples=samples, rng=seed)
        for seed in range(3000)
    ]
    error = np.mean(estimates) - hypervolume(points, 0, maximise=True)
    assert abs(error) < 4 * np.std(estimates) / np.sqrt(len(estimates))


@pytest.mark.parametrize("shape", ["thin", "overlapping"])
def test_estimate_hypervolume_is_accurate_for_any_fraction_of_bounding_box(shape):
    points = sample_sphere(80, 10) ** 4 if shape == "thin" else 1 + 0.05 * sample_sphere(80, 10)
    exact = hypervolume(points, 0, maximise=True)
    for seed in range(10):
        estimate = estimate_hypervolume(points, 0, maximise=True, samples=1000, rng=seed)
        assert estimate == pytest.approx(exact, rel=0.03, abs=0)


@pytest.mark.parametrize("repeat_count", [2, 1000, 100_000])
def test_estimate_hypervolume_ignores_repeated_rows(repeat_count):
    distinct = 1 + 99 * np.eye(3)
    points = np.repeat(distinct, [repeat_count, 1, 1], axis=0)
    options = {"maximise": True, "samples": 2048, "rng": 1}
    actual = estimate_hypervolume(points, 0, **options)
    assert actual == estimate_hypervolume(distinct, 0, **options) == pytest.approx(298, rel=0.01)


def test_estimate_hypervolume_is_independent_of_thread_count():
    points = sample_sphere(1000, 8)
    serial, parallel = (
        estimate_hypervolume(points, 0, maximise=True, rng=3, n_jobs=n) for n in (1, 2)
    )
    assert serial == parallel


def test_hypervolume_counts_repeated_rows_once():
    corners = np.eye(8) + 1
    rows = corners[np.random.default_rng(1).integers(8, size=200_000)]
    assert hypervolume(rows, 0, maximise=True) == pytest.approx(9)


@pytest.mark.parametrize("m", [4, 5, 6, 7])
@pytest.mark.parametrize("levels", [1, 2, 5, 1000])
def test_hypervolume_matches_moocore_for_random_points_with_ties(m, levels):
    points = np.random.default_rng(m).integers(1, levels + 1, size=(150, m)).astype(float)
    expected = moocore.hypervolume(points, ref=np.zeros(m), maximise=True)
    assert hypervolume(points, np.zeros(m), maximise=True) == pytest.approx(expected, rel=1e-12)


def test_hypervolume_matches_reference_table(reference_fronts):
    for front, expected in reference_fronts:
        assert hypervolume(front, 0, maximise=True) == pytest.approx(expected["hv"], abs=1e-8)
