"""Properties of every built-in family, checked against its definition in numpy."""

import inspect
import itertools
import pickle

import numpy as np
import pytest

import pyela
from pyela import MQAP, MUBQP, TSP, InputError, Knapsack, _core
from pyela.problems import FAMILY_CLASSES


def repair_solution(problem, x):
    x = x.copy()
    for item in np.argsort((problem.profits / problem.weights).max(axis=0), kind="stable"):
        if (problem.weights @ x <= problem.capacities).all():
            break
        x[item] = 0
    return x


DEFINITIONS = {
    "mqap": lambda problem, p: (problem.flows * problem.distances[np.ix_(p, p)]).sum(axis=(1, 2)),
    "mubqp": lambda problem, x: problem.matrices @ x @ x,
    "knapsack": lambda problem, x: problem.profits @ repair_solution(problem, x),
    "tsp": lambda problem, tour: problem.distances[:, tour, np.roll(tour, -1)].sum(axis=1),
}


def generate_instance(family, n=12, m=3, rng=1, **options):
    family_options = {"k": 1} if family == "rmnk" else {}
    return FAMILY_CLASSES[family].generate(n=n, m=m, rho=0.25, rng=rng, **family_options, **options)


def build_real_valued_instance(family, n=12, m=3):
    random = np.random.default_rng(n).random
    return {
        "mqap": lambda: MQAP(random((n, n)), random((m, n, n)) - 0.3),
        "mubqp": lambda: MUBQP(random((m, n, n)) - 0.3),
        "knapsack": lambda: Knapsack(random((m, n)), random((m, n)), random(m) * n / 2),
        "tsp": lambda: TSP(random((m, n, n)) * 1e-3),
    }[family]()


def sample_solutions(problem, rows=8):
    generator = np.random.default_rng(0)
    if isinstance(problem.space, pyela.Permutations):
        return generator.random((rows, problem.n)).argsort()
    return generator.integers(2, size=(rows, problem.n))


def check_definition(problem, rows=8, **tolerance):
    x = sample_solutions(problem, rows)
    expected = [DEFINITIONS[problem.family](problem, row) for row in x]
    np.testing.assert_allclose(problem.evaluate(x), expected, **{"rtol": 0} | tolerance)


@pytest.mark.parametrize("family", DEFINITIONS)
@pytest.mark.parametrize(("n", "m"), [(2, 1), (13, 2), (70, 7), (400, 2)])
def test_evaluate_matches_definition(family, n, m):
    check_definition(generate_instance(family, n, m))
    check_definition(build_real_valued_instance(family, n, m), rtol=1e-10, atol=1e-12)


def test_evaluate_matches_definition_on_public_instances(shared_data_directory):
    files = [
        *shared_data_directory.glob("mqap/*.dat"),
        *shared_data_directory.glob("mubqp/*"),
        *shared_data_directory.glob("knapsack/*[2t]"),
    ]
    for path in (
        *(file for file in files if file.suffix != ".pareto"),
        sorted(shared_data_directory.glob("tsp/kro*")),
    ):
        check_definition(pyela.load(path), rows=2)


def test_mubqp_matches_mocobench_evaluator(shared_data_directory):
    problem = pyela.load(shared_data_directory / "mubqp/mubqp_0_2_25_0.8_0.dat")
    assert problem.evaluate(np.arange(25) % 3 != 0).tolist() == [831, 556]
    # The file lists the first column first.
    assert problem.matrices[:, :2, 0].tolist() == [[23, -93], [79, -26]]


def test_knapsack_run_approaches_but_never_exceeds_published_front(shared_data_directory):
    problem = pyela.load(shared_data_directory / "knapsack/knapsack.100.2")
    front = np.loadtxt(shared_data_directory / "knapsack/knapsack.100.2.pareto")
    result = pyela.run(problem, "gsemo", budget=300_000, rng=1)
    assert len(front) == 121
    assert (result.objectives[:, None] <= front).all(axis=2).any(axis=1).all()
    assert (front[:, None] / result.objectives).max(axis=2).min(axis=1).max() < 1.03


def test_knapsack_results_are_feasible_and_match_their_profits():
    problem = generate_instance("knapsack", capacity=0.3)
    for result in (pyela.run(problem, "gsemo", budget=500, rng=1), pyela.pareto_set(problem)):
        assert (result.solutions @ problem.weights.T <= problem.capacities).all()
        assert (result.solutions @ problem.profits.T == result.objectives).all()
        assert len(np.unique(result.solutions, axis=0)) == len(result)


def test_knapsack_accepts_decimal_weights_that_sum_to_capacity():
    for weights in itertools.permutations([0.1, 0.2, 0.7, 1.1]):
        problem = Knapsack([[1, 1, 1, 1]], weights, round(sum(weights[:3]), 1))
        assert problem.evaluate([1, 1, 1, 0]) == [3]


def test_generate_produces_requested_distributions():
    entries = MUBQP.generate(n=100, m=3, rho=-0.45, density=0.3, rng=1).matrices.reshape(3, -1)
    assert entries.any(axis=0).mean() == pytest.approx(0.3, abs=0.02)
    assert set(entries.ravel()) == set(range(-100, 101))
    assert np.corrcoef(entries)[0, 1:] == pytest.approx(-0.45, abs=0.05)
    knapsack = Knapsack.generate(n=5000, m=2, rho=0.7, capacity=0.25, rng=1)
    assert set(knapsack.profits.ravel()) == set(knapsack.weights.ravel()) == set(range(10, 101))
    assert np.corrcoef(knapsack.profits)[0, 1] == pytest.approx(0.7, abs=0.03)
    assert (knapsack.capacities == knapsack.weights.sum(axis=1) / 4).all()
    coordinates = TSP.generate(n=3000, m=2, rho=0.5, rng=1).coordinates.reshape(2, -1)
    assert np.corrcoef(coordinates)[0, 1] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("family", "make_problem"),
    [
        *((name, generate_instance) for name in FAMILY_CLASSES),
        *((name, build_real_valued_instance) for name in DEFINITIONS),
    ],
)
def test_save_and_pickle_round_trip(family, make_problem, tmp_path):
    problem = make_problem(family)
    paths = [tmp_path / str(j) for j in range(problem.m if family == "tsp" else 1)]
    problem.save(paths)
    unpickled = pickle.loads(pickle.dumps(problem))
    assert unpickled.parameters == problem.parameters
    for copy in (pyela.load(paths), unpickled):
        assert (type(copy), copy.space) == (type(problem), problem.space)
        assert (
            copy.evaluate(sample_solutions(copy)) == problem.evaluate(sample_solutions(copy))
        ).all()
    assert sorted(tmp_path.iterdir()) == paths


@pytest.mark.parametrize("family", FAMILY_CLASSES)
def test_generate_depends_only_on_seed(family):
    serial, parallel, other_seed = (
        generate_instance(family, 90, n_jobs=1),
        generate_instance(family, 90, n_jobs=2),
        generate_instance(family, 90, rng=2),
    )
    assert pickle.dumps(serial) == pickle.dumps(parallel) != pickle.dumps(other_seed)


def test_generate_signature_matches_engine_options():
    for family, _, options in _core.describe_families():
        signature = inspect.signature(FAMILY_CLASSES[family].generate).parameters
        empty = inspect.Parameter.empty
        expected = {name: empty if required else default for name, _, default, required in options}
        assert {name: each.default for name, each in signature.items()} == expected | {
            "rng": None,
            "n_jobs": None,
        }


def test_problem_copies_input_and_exposes_read_only_arrays():
    matrices = np.ones((1, 2, 2))
    problem = MUBQP(matrices)
    matrices[:] = 5
    assert problem.evaluate([1, 1]) == [4] == problem.matrices.sum()
    with pytest.raises(ValueError, match="read-only"):
        problem.matrices[0, 0, 0] = 2


def test_tsp_keeps_integer_penalty_exact_and_ignores_diagonal():
    distances = np.array([[[1e99, 1, 1e12], [2, 1e99, 3], [4, 5, 1e99]]])
    assert TSP(distances).evaluate([[0, 1, 2], [0, 2, 1]]).tolist() == [[8], [1e12 + 7]]


SQUARE = np.ones((3, 3))


@pytest.mark.parametrize(
    ("make_problem", "message"),
    [
        (lambda: MQAP(SQUARE, SQUARE), r"flows must have the shape \(m, n, n\), got \(3, 3\)"),
        (
            lambda: MQAP(SQUARE[:2], [SQUARE]),
            r"distances must have the shape \(n, n\), got \(2, 3\)",
        ),
        (lambda: MQAP(SQUARE, [SQUARE, SQUARE[:2]]), "flows must have rows of equal length"),
        (lambda: MUBQP([[[1, 2], [np.nan, 4]]]), r"matrices\[0\]\[1\]\[0\] must be finite"),
        (lambda: MUBQP([SQUARE * 1j]), "matrices must hold real numbers"),
        (lambda: MUBQP(np.ones((0, 3, 3))), "m must be between 1 and 64, got 0"),
        (lambda: MUBQP(3), r"matrices must have the shape \(m, n, n\), got \(\)"),
        (lambda: TSP([[[0]]]), "n must be between 2 and"),
        (lambda: TSP([[[0, 0.1, 1e20], [0.2, 0, 0.3], [0.4, 0.5, 0]]]), "span too wide a range"),
        (lambda: Knapsack(SQUARE, -SQUARE, 2), r"weights\[0\]\[0\] must be at least 0"),
        (lambda: Knapsack(SQUARE, SQUARE, [1, 2]), "capacities must have the shape"),
        (lambda: pyela.RMNK([[0], [2]], np.ones((2, 2, 1)), rho=0), "from 0 to 1, got 2"),
        (lambda: pyela.RMNK([[0], [1]], np.ones((2, 4, 1)), rho=0), "tables must have the shape"),
        (lambda: pyela.RMNK([], [], rho=0), "links must have the shape"),
        (lambda: generate_instance("mqap", 3).evaluate([1, 2, 3]), "permutations are zero-based"),
        (
            lambda: generate_instance("tsp", 3).evaluate([[0, 1, 2], [0, 1, 1]]),
            "solution 1: .* got 1 twice",
        ),
        (lambda: generate_instance("mubqp", 3).evaluate([0, 1]), r"x must have shape \(rows, 3\)"),
        (lambda: generate_instance("mubqp", 3).evaluate([0, 1, 0.5]), "integers, got 0.5"),
    ],
)
def test_problems_reject_invalid_arrays(make_problem, message):
    with pytest.raises(InputError, match=message):
        make_problem()
