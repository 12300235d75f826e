"""``run`` and the built-in algorithms: budgets, checkpoints and search behaviour."""

import functools
import pickle
import re
import signal
import subprocess
import sys
import time

import moocore
import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import pyela
from pyela.algorithms import ALGORITHM_NAMES

from .helpers import make_recording_black_box, to_set, wrap_in_black_box

ALGORITHM_VARIANTS = [
    *ALGORITHM_NAMES,
    "ibea(indicator=epsilon)",
    "nsga2(population=7)",
    "moead_sc(population=3)",
]
GENERATIONAL = ["nsga2", "ibea", "moead_ss", "moead_sc", "moead_cs", "moead_cc", "random"]
BUILTIN_PROBLEMS = {
    "rmnk": pyela.RMNK.generate(rho=-0.2, m=3, n=70, k=3, rng=1),
    "mqap": pyela.MQAP.generate(n=9, m=2, rho=0, kind="uniform", rng=1),
    "mubqp": pyela.MUBQP.generate(n=20, m=2, rho=0, density=0.5, rng=1),
    "knapsack": pyela.Knapsack.generate(n=30, m=2, rng=1),
    "tsp": pyela.TSP.generate(n=9, m=2, rng=1),
}
RMNK = BUILTIN_PROBLEMS["rmnk"]


def compute_front(points, maximise):
    return to_set(points[moocore.is_nondominated(points, maximise=list(maximise))])


@pytest.mark.parametrize("algorithm", ALGORITHM_VARIANTS)
@pytest.mark.parametrize("family", BUILTIN_PROBLEMS)
@pytest.mark.parametrize("archive", [False, True])
def test_run_on_black_box_uses_exact_budget_and_equals_run_on_wrapped_problem(
    family, algorithm, archive
):
    problem = BUILTIN_PROBLEMS[family]
    black_box, batches = wrap_in_black_box(problem)
    builtin_run, black_box_run = (
        pyela.run(target, algorithm, budget=1237, archive=archive, rng=3)
        for target in (problem, black_box)
    )
    assert sum(map(len, batches)) == black_box_run.evaluations == builtin_run.evaluations == 1237
    assert np.array_equal(problem.evaluate(builtin_run.solutions), builtin_run.objectives)
    assert np.array_equal(black_box_run.objectives, builtin_run.objectives)
    np.testing.assert_equal(black_box_run.fronts, builtin_run.fronts)
    assert len(compute_front(builtin_run.objectives, problem.maximise)) == len(builtin_run)
    if family != "knapsack":  # The knapsack problem returns repaired solutions.
        assert np.array_equal(black_box_run.solutions, builtin_run.solutions)


# The schedule of annealing depends on the budget.
@pytest.mark.parametrize("algorithm", [name for name in ALGORITHM_VARIANTS if name != "annealing"])
@pytest.mark.parametrize("archive", [False, True])
def test_checkpoint_equals_run_with_that_budget(algorithm, archive):
    options = {"archive": archive, "rng": 5}
    counts = [1, 2, 37, 99, 100, 101, 128, 200, 251, 252, 777]
    long_run = pyela.run(RMNK, algorithm, budget=1000, checkpoints=counts, **options)
    for budget in [*counts, 1000]:
        short_run = pyela.run(RMNK, algorithm, budget=budget, checkpoints=1, **options)
        assert sorted(long_run.front(budget).tolist()) == sorted(short_run.objectives.tolist())
    assert np.array_equal(long_run.solutions, short_run.solutions)
    fronts = long_run.fronts
    assert all(np.array_equal(fronts[count], long_run.front(count)) for count in [*counts, 1000])


@pytest.mark.parametrize("algorithm", ALGORITHM_VARIANTS)
def test_archive_holds_nondominated_set_and_does_not_affect_search(algorithm):
    space = pyela.Integers([3, 1, 7, range(-4, 4), 2, 5, 9])
    weights = np.random.default_rng(1).normal(size=(7, 3))

    def evaluate_batch(x):
        return np.round(np.sin(x @ weights), 1)

    logs = []
    for archive in False, True:
        black_box, batches = make_recording_black_box(evaluate_batch, space, [True, False, True])
        result = pyela.run(black_box, algorithm, budget=900, checkpoints=7, archive=archive, rng=1)
        logs.append(np.concatenate(batches))
    assert np.array_equal(*logs)
    assert np.array_equal(evaluate_batch(result.solutions), result.objectives)
    for count, front in result.fronts.items():
        assert to_set(front) == compute_front(evaluate_batch(logs[1][:count]), black_box.maximise)


@pytest.mark.parametrize(
    ("algorithm", "sizes"),
    [*[(name, [100, 100, 50]) for name in GENERATIONAL], ("ipls", [1, 70, 70, 70, 39])],
)
def test_black_box_receives_entire_generations_and_neighbourhoods(algorithm, sizes):
    black_box, batches = wrap_in_black_box(RMNK)
    pyela.run(black_box, algorithm, budget=250, rng=1)
    assert list(map(len, batches)) == sizes


def evaluate_lotz(x):
    return np.c_[x.cumprod(axis=1).sum(axis=1), (1 - x[:, ::-1]).cumprod(axis=1).sum(axis=1)]


def evaluate_one_min_max(x):
    return np.c_[x.sum(axis=1), (1 - x).sum(axis=1)]


@pytest.mark.parametrize("algorithm", ALGORITHM_NAMES)
@pytest.mark.parametrize(
    ("evaluate_batch", "space", "front"),
    [
        (evaluate_lotz, pyela.BitStrings(5), [(i, 5 - i) for i in range(6)]),
        (evaluate_one_min_max, pyela.BitStrings(5), [(i, 5 - i) for i in range(6)]),
        (evaluate_one_min_max, pyela.BitStrings(1), [(0, 1), (1, 0)]),
        (lambda x: x.sum(axis=1, keepdims=True), pyela.BitStrings(7), [(7,)]),
        (lambda x: np.zeros((len(x), 3)), pyela.Permutations(4), [(0, 0, 0)]),
        (lambda x: np.c_[x[:, 0], np.ones(len(x))], pyela.Permutations(2), [(1, 1)]),
        (lambda x: 1.5e308 * (2 * x - 1), pyela.BitStrings(2), [(1.5e308, 1.5e308)]),
        (lambda x: 5e-324 * x, pyela.BitStrings(2), [(5e-324, 5e-324)]),
    ],
)
def test_tiny_and_tied_problems_are_solved(algorithm, evaluate_batch, space, front):
    black_box, _ = make_recording_black_box(evaluate_batch, space, [True] * len(front[0]))
    assert to_set(
        pyela.run(black_box, algorithm, budget=2000, archive=False, rng=1).objectives
    ) == set(front)


def test_gsemo_replaces_parent_with_equal_offspring():
    black_box, batches = make_recording_black_box(
        lambda x: np.zeros((len(x), 2)), pyela.BitStrings(50), [True, True]
    )
    result = pyela.run(black_box, "gsemo", budget=3000, rng=1)
    flips = np.abs(np.diff(np.concatenate(batches), axis=0)).sum(axis=1)
    assert np.array_equal(result.solutions, batches[-1])
    assert flips.mean() == pytest.approx(1, abs=0.1)
    assert np.mean(flips == 0) == pytest.approx(0.98**50, abs=0.04)


@pytest.mark.parametrize("perturbation", [1, 3])
def test_ipls_visits_each_working_member_once_and_restarts_near_the_archive(perturbation):
    problem = pyela.RMNK.generate(rho=0, m=2, n=12, k=3, rng=2)
    black_box, batches = wrap_in_black_box(problem)
    pyela.run(black_box, pyela.IPLS(perturbation=perturbation), budget=3000, rng=1)
    working, visited, evaluated, restarts = set(), set(), np.empty((0, 12), int), 0

    def filter_nondominated(solutions):
        return to_set(
            solutions[moocore.is_nondominated(problem.evaluate(solutions), maximise=True)]
        )

    for batch in batches[:-1]:
        if len(batch) == 1:
            assert working <= visited
            if len(evaluated):
                assert perturbation in [
                    np.sum(batch != member) for member in filter_nondominated(evaluated)
                ]
                restarts += 1
            working, visited = to_set(batch), set()
        else:
            (centre,) = to_set(batch ^ np.eye(12, dtype=int))
            assert centre in working - visited
            visited.add(centre)
            working = filter_nondominated(np.vstack([list(working), batch]))
        evaluated = np.vstack([evaluated, batch])
    assert restarts > 10


@pytest.mark.parametrize("algorithm", ALGORITHM_NAMES)
def test_run_returns_exact_objectives_for_many_objectives_and_variables(algorithm):
    problem = pyela.RMNK.generate(rho=0, m=20, n=3000, k=1, rng=1)
    result = pyela.run(problem, algorithm, budget=450, rng=1)
    assert np.array_equal(problem.evaluate(result.solutions), result.objectives)


def test_seeds_and_run_numbers_give_different_runs():
    runs = [
        pyela.run(RMNK, "ibea", budget=300, rng=rng, number=n) for rng in (1, 2) for n in (0, 1)
    ]
    assert len({run.objectives.tobytes() for run in runs}) == 4


def test_pickled_run_keeps_checkpoints_and_label():
    result = pyela.run(RMNK, "ibea", budget=300, rng=1)
    copy = pickle.loads(pickle.dumps(result))
    assert np.array_equal(copy.front(150), result.front(150))
    assert repr(copy).startswith("<ibea, 300 evaluations: ")


@functools.cache
def compute_front_statistics(algorithm):
    runs = [
        pyela.run(RMNK, algorithm, budget=3000, checkpoints=1, archive=False, rng=seed)
        for seed in range(40)
    ]
    return [[len(run), run.objectives.mean(), run.objectives.std()] for run in runs]


@pytest.mark.parametrize(
    "algorithm",
    [
        *(
            f"{name}({setting})"
            for name in ("nsga2", "ibea", "moead")
            for setting in ("population=30", "crossover=0", "mutation=0.3")
        ),
        "ibea(kappa=0.002)",
        "ibea(indicator=epsilon)",
        "moead(neighbours=3)",
        "moead(neighbours=2, delta=0)",
        "moead(replacements=100)",
    ],
)
def test_each_parameter_changes_search_significantly(algorithm):
    without_last_setting = re.sub(r"\w+=[\w.]+\)", ")", algorithm)
    tests = mannwhitneyu(
        compute_front_statistics(algorithm), compute_front_statistics(without_last_setting)
    )
    assert tests.pvalue.min() < 0.001


def test_sigint_stops_parallel_runs():
    script = (
        "import pyela; problem = pyela.RMNK.generate(rho=0, m=2, n=50, k=1); print(flush=True)\n"
        "pyela.compare(problem, ['moead', 'gsemo'], budget=1e12, repeats=1, n_jobs=2)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", "-c", script], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("name", ["moead", "moead_sc"])
def test_moead_is_scale_invariant_unless_scale_is_none(name):
    landscape = pyela.RMNK.generate(rho=-0.4, m=2, n=40, k=1, rng=1)

    def find_solutions(units, algorithm):
        def evaluate_batch(x):
            return landscape.evaluate(x) * units

        problem = pyela.BlackBox(evaluate_batch, landscape.space, [True, True], vectorized=True)
        return pyela.run(problem, algorithm, budget=2000, archive=False, rng=1).solutions

    assert np.array_equal(find_solutions([1, 1], name), find_solutions([2**20, 2**-9], name))
    unscaled = f"{name}(scale=none)"
    assert len(find_solutions([2**20, 2**-9], unscaled)) < len(find_solutions([1, 1], unscaled))
