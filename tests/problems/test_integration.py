"""Features and algorithms on every kind of problem."""

import io

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import BitStrings, BlackBox
from pyela.algorithms import ALGORITHM_NAMES
from pyela.problems import FAMILY_CLASSES

WALKS = pyela.RandomWalk(25), pyela.AdaptiveWalk(4)


def test_features_of_public_instances_are_identical_across_commands_and_isas(
    shared_data_directory, ela, pyela_command, isa
):
    patterns = "mqap/*.dat", "mubqp/*", "knapsack/*.2", "knapsack/*.txt", "rmnk-smoof/*.txt"
    groups = [
        [path] for pattern in patterns for path in sorted(shared_data_directory.glob(pattern))
    ]
    kro = sorted(shared_data_directory.glob("tsp/kro*"))
    groups += [kro, sorted(set(shared_data_directory.glob("tsp/*")) - set(kro))]
    arguments = "features", *(",".join(map(str, group)) for group in groups), "--seed", 3
    printed = ela(*arguments).stdout
    assert printed == pyela_command(*arguments).stdout
    assert printed == ela(*arguments, env={"ELA_ISA": isa}).stdout
    table = pd.read_csv(io.StringIO(printed), dtype=str)
    assert len(table) == len(groups) == 20
    for group, (_, row) in zip(groups, table.iterrows(), strict=True):
        expected = pyela.features(pyela.load(group), pyela.RandomWalk(), rng=3)
        assert 0 < expected["hv_avg_rws"] < 1
        np.testing.assert_array_equal(row[expected.index].to_numpy(float), expected)
    assert ela("features", *kro, "--seed", 3).stdout.splitlines()[1].count("kro") == 3


def make_problem_pair(family, n):
    """Return a built-in problem, and a black box that calls its `evaluate`."""
    family_options = {"k": 2} if family == "rmnk" else {}
    problem = FAMILY_CLASSES[family].generate(n=n, m=3, rho=0.1, rng=1, **family_options)
    return problem, BlackBox(
        problem.evaluate, problem.space, problem.maximise, vectorized=True, bounds=problem.bounds
    )


@pytest.mark.parametrize("family", FAMILY_CLASSES)
def test_black_box_wrapper_has_same_features_as_builtin_problem(family):
    truncated = pyela.RandomWalk(40, share=0.3, walks=2), pyela.AdaptiveWalk(3, neighbours=4)
    for n, samplings in [(6, [pyela.Enumeration()]), (14, WALKS), (20, truncated)]:
        builtin, wrapped = (
            pyela.features(each, *samplings, rng=2) for each in make_problem_pair(family, n)
        )
        pd.testing.assert_series_equal(wrapped, builtin, check_exact=True)


@pytest.mark.parametrize(
    ("scale", "shift"),
    [([1, 1, 1], [1e3, -7, 0]), ([1e-9, 3, 1e12], 0), ([-1, 1, -0.3], [0, 0, 5])],
)
@pytest.mark.parametrize(
    "space", [BitStrings(8), pyela.Permutations(5), pyela.Integers([3, 4, 2, 5])]
)
def test_features_are_invariant_to_shifting_scaling_and_negation(space, scale, shift):
    frequencies = np.random.default_rng(1).normal(size=(space.n, 3))

    def compute_features(scale, shift):
        def f(x):
            return np.sin(x @ frequencies) * scale + shift

        problem = BlackBox(f, space, [each > 0 for each in scale])
        return pyela.features(problem, pyela.Enumeration(), *WALKS, rng=1)

    pd.testing.assert_series_equal(
        compute_features(scale, shift), compute_features([1, 1, 1], 0), rtol=1e-7, atol=1e-9
    )


N = 8
FUNCTIONS_WITH_TIES = {
    "one_min_max": lambda x: (x.sum(), N - x.sum()),
    "lotz": lambda x: (np.cumprod(x).sum(), np.cumprod(1 - x[::-1]).sum()),
    "one_constant": lambda x: (x.sum(), 3),
    "all_constant": lambda x: (0, 3),
}
ALL_OPTIMAL_FEATURES = {
    "po": 1,
    "plo": 1,
    "fronts": 1 / 2**N,
    "supp": 1,
    "lcc": 1,
    "po_ent": 1,
    "front_ent": 0,
    "inc_avg_rws": 1,
    "lnd_avg_rws": 1,
    "lsupp_avg_rws": 1,
    "length_aws": 0,
}
EXPECTED_FEATURES = {
    "one_min_max": ALL_OPTIMAL_FEATURES
    | {"hv": (N - 1) / (2 * N), "slo_avg": 1 / 2**N, "f_cor_rws": -1},
    "lotz": {
        "po": (N + 1) / 2**N,
        "supp": 1,
        "lcc": 1,
        "podist_max": N,
        "fdc": 1,
        "hv": (N - 1) / (2 * N),
    },
    "one_constant": {
        "po": 1 / 2**N,
        "plo": 1 / 2**N,
        "fronts": (N + 1) / 2**N,
        "slo_avg": (1 + 1 / 2**N) / 2,
        "inc_avg_rws": 0,
        "podist_avg": 0,
    },
    "all_constant": ALL_OPTIMAL_FEATURES | {"slo_avg": 1, "hvd_avg_rws": 0},
}


@pytest.mark.parametrize("name", FUNCTIONS_WITH_TIES)
def test_features_match_known_values_for_problems_with_ties(name):
    problem = BlackBox(FUNCTIONS_WITH_TIES[name], BitStrings(N), [True, True])
    actual = pyela.features(problem, pyela.Enumeration(), *WALKS, rng=1)
    assert actual[list(EXPECTED_FEATURES[name])].to_dict() == pytest.approx(EXPECTED_FEATURES[name])
    means = [f"{measure}_avg_rws" for measure in ("inf", "sup", "hv", "hvd", "nhv")]
    assert np.isfinite(actual[[*means, "hv", "lcc_hv"]]).all()


@pytest.mark.parametrize("algorithm", ALGORITHM_NAMES)
@pytest.mark.parametrize("name", FUNCTIONS_WITH_TIES)
def test_run_uses_entire_budget_and_archives_front_for_problems_with_ties(name, algorithm):
    evaluated = []

    def f(x):
        evaluated.append(FUNCTIONS_WITH_TIES[name](x))
        return evaluated[-1]

    result = pyela.run(
        BlackBox(f, BitStrings(N), [True, True]), algorithm, budget=450, archive=True, rng=1
    )
    assert len(evaluated) == result.evaluations == 450
    points = np.unique(evaluated, axis=0)
    expected_front = points[(points[:, None] <= points).all(axis=2).sum(axis=1) == 1]
    assert sorted(result.objectives.tolist()) == expected_front.tolist()
