"""Lists of parameter values expand to grids of labelled algorithms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyela import InputError, Study
from pyela.study.specification.parser import read_specification

INSTANCE = {"problem": "rmnk", "n": 8, "m": 2, "k": 1, "rho": 0}


def sample_bits(problem, budget, seed, density=0.5, *, is_inverted=False):
    bits = np.random.default_rng(seed).random((budget, problem.n)) < density
    problem.evaluate(bits ^ is_inverted)


def evaluate_ones(problem, budget, seed, count, **options):
    problem.evaluate(np.arange(problem.n) < count + options.get("extra", 0))


@pytest.fixture
def make_grid(make_spec):
    return lambda *entries: make_spec(instances=INSTANCE, runs__algorithms=list(entries))


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (
            [{"name": "NSGA-II", "Population": [4, 100], "mutation": [None, 0.25]}],
            [
                "nsga2(population=4)",
                "nsga2(population=4, mutation=0.25)",
                "nsga2",
                "nsga2(mutation=0.25)",
            ],
        ),
        (
            [{"name": ["ibea", "moead"], "population": 4}],
            ["ibea(population=4)", "moead(population=4)"],
        ),
        (
            [{"name": "nsga2", "label": "fast", "mutation": 0.5, "population": range(4, 6)}],
            ["fast(population=4)", "fast(population=5)"],
        ),
        (
            [
                {"function": sample_bits, "density": np.array([0.5, 1.0])},
                {"function": sample_bits, "is_inverted": [False, True], "density": 1},
            ],
            ["sample_bits", "sample_bits(density=1)", "sample_bits(density=1, is_inverted=True)"],
        ),
        ([{"function": evaluate_ones, "label": "a", "count": 1, "extra": [2]}], ["a(extra=2)"]),
    ],
)
def test_grid_labels(make_grid, entries, expected):
    assert list(read_specification(make_grid(*entries)).settings.runs.algorithms) == expected


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"function": sample_bits, "densty": [0.1]}, "sample_bits: .*did you mean 'density'"),
        ({"function": sample_bits, "budget": [5]}, "unknown key 'budget'"),
        ({"function": sample_bits, "density": []}, "density is an empty list"),
        ({"function": sample_bits, "density": [[0.1]]}, "density must be a finite number"),
        ({"function": evaluate_ones, "extra": 1}, "evaluate_ones: count is missing"),
        ({"function": lambda problem, *, a: 0, "a": 1}, r"must take \(problem, budget, seed\)"),
        ({"functon": sample_bits, "density": 1}, "did you mean 'function'"),
        ({"name": "nsga2", "population": [4, 1]}, "population"),
        ({"name": "nsga2", "population": range(10**12)}, "exceed the limit of 10,000"),
    ],
)
def test_invalid_grid_is_rejected(make_grid, entry, message):
    with pytest.raises(InputError, match=message):
        read_specification(make_grid(entry))


def test_extended_grid_equals_separate_settings(make_grid, run_study, assert_same_tables):
    run_study(make_grid("ipls(perturbation=2)", sample_bits))
    function_grid = {"function": sample_bits, "density": [0.5, 0.0]}
    extended = run_study(make_grid({"name": "ipls", "perturbation": [2, 3]}, function_grid))
    zeros = {"function": sample_bits, "density": 0}
    separate = make_grid("ipls(perturbation=2)", "ipls", sample_bits, zeros)
    assert_same_tables(extended, run_study(separate, "separate"))
    score_counts = extended.runs.groupby("algorithm").hv_deviation.nunique()
    assert score_counts["sample_bits(density=0)"] == 1 < score_counts["sample_bits"]
    expected = {
        "algorithm": ["ipls(perturbation=2)", "ipls", "sample_bits", "sample_bits(density=0)"],
        "name": ["ipls", "ipls", "sample_bits", "sample_bits"],
        "perturbation": [2, 3, np.nan, np.nan],
        "density": [np.nan, np.nan, 0.5, 0],
    }
    pd.testing.assert_frame_equal(extended.algorithms, pd.DataFrame(expected))


def test_changed_parameter_of_labelled_function_is_rejected(make_grid, run_study):
    run_study(make_grid({"function": sample_bits, "label": "mine", "density": 0.1}))
    with pytest.raises(InputError, match=r"mine\.parameters\.density was 0\.1, now 0\.2"):
        run_study(make_grid({"function": sample_bits, "label": "mine", "density": 0.2}))


def test_algorithms_of_stored_study():
    table = Study.open(Path(__file__).with_name("stored") / "format1").algorithms
    assert table.fillna(0).to_numpy().tolist() == [
        ["nsga2(population=4)", "nsga2", 4],
        ["evaluate_seed_bits", "evaluate_seed_bits", 0],
    ]
