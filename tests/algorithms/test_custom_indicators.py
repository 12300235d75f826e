"""``compare`` scores runs with a user's function."""

import numpy as np
import pytest

import pyela
from pyela import InputError, indicators
from pyela.algorithms import CustomIndicator

LANDSCAPE = pyela.RMNK.generate(rho=-0.5, m=2, n=10, k=2, rng=1)
OPTIONS = {"budget": 60, "repeats": 2, "checkpoints": 6, "rng": 1}


def make_black_box(**options):
    return pyela.BlackBox(LANDSCAPE.evaluate, LANDSCAPE.space, [True, False], **options)


def sample_randomly(problem, budget, seed):
    problem.evaluate(problem.space.sample_solutions(budget, rng=seed))


def compute_volume(front, reference, reference_point, maximise):
    assert (np.diff(front[:, 0]) > 0).all()
    volume = indicators.hypervolume(front, reference_point, maximise=maximise)
    front[:] = reference[:] = reference_point[:] = 0
    return volume


def count_points(front, reference):
    return np.int64(len(front))


@pytest.mark.parametrize("archive", [False, True])
def test_functions_equal_builtin_indicators(archive):
    names = [compute_volume, "igd_plus", indicators.compute_igd_plus, "hypervolume"]
    algorithms = ["nsga2(population=4)", sample_randomly]
    table = pyela.compare(
        make_black_box(), algorithms, indicators=names, archive=archive, **OPTIONS
    )
    assert list(table)[5:] == ["compute_volume", "igd_plus", "compute_igd_plus", "hypervolume"]
    assert table.compute_volume.tolist() == pytest.approx(table.hypervolume.tolist())
    assert table.compute_igd_plus.tolist() == pytest.approx(table.igd_plus.tolist())


def test_empty_front_gets_worst_score_and_empty_reference_nan():
    problem = make_black_box(constraints=lambda x: 1)
    names = [count_points, CustomIndicator(count_points, "size", maximise=True), "igd_plus"]
    table = pyela.compare(problem, "random", indicators=names, reference=[[1, 0]], **OPTIONS)
    scores = table[["count_points", "size", "igd_plus"]]
    assert (scores == [np.inf, -np.inf, np.inf]).all(axis=None)
    assert len(table.attrs["notes"]) == 3
    table = pyela.compare(problem, "random", indicators=names, **OPTIONS)
    assert table[scores.columns].isna().all(axis=None)


def test_normalised_igd_plus_with_constant_objectives():
    problem = pyela.BlackBox(lambda x: (2, 4), pyela.BitStrings(3), [True, False])
    options = {"indicators": "igd_plus_normalised", "reference": [[8, 0]], "budget": 1}
    scores = pyela.compare(problem, "random", **options).igd_plus_normalised
    assert scores.to_numpy() == pytest.approx(np.hypot(6 / 8, 4))


def test_exception_keeps_evaluations():
    with pytest.raises(ZeroDivisionError, match="in the indicator lambda") as error:
        pyela.compare(make_black_box(), "gsemo", indicators=lambda a, b: 1 / 0, **OPTIONS)
    assert len(error.value.history) == 120


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (lambda front: 0, r"must take \(front, reference\)"),
        (lambda a, b: a[0], "must return one number"),
        (indicators.epsilon, "'epsilon' is the name of a built-in column"),
        ([lambda a, b: 0, lambda a, b: 1], "two indicators are named 'lambda'"),
    ],
)
def test_invalid_indicator_is_rejected(names, message):
    with pytest.raises(InputError, match=message):
        pyela.compare(LANDSCAPE, "gsemo", indicators=names, **OPTIONS)
