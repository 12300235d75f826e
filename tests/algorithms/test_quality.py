"""The algorithms on public instances: against published fronts, random search and pymoo."""

import moocore
import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import pyela
from pyela.algorithms import ALGORITHM_NAMES

ALGORITHMS = [name for name in ALGORITHM_NAMES if name != "random"] + ["ibea(indicator=epsilon)"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("instance", "published", "tolerance", "budget"),
    [
        ("rmnk/rmnk_0.0_2_16_1_0.dat", "rmnk/rmnk_0.0_2_16_1_0_ref.txt", 1e-6, 3000),
        ("mqap/KC10-2fl-1rl.dat", "mqap/KC10-2fl-1rl.PO", 0, 10_000),
    ],
)
def test_algorithm_beats_random_search_and_does_not_exceed_published_front(
    shared_data_directory, algorithm, instance, published, tolerance, budget
):
    problem = pyela.load(shared_data_directory / instance)
    front = np.loadtxt(shared_data_directory / published)[:, -2:]
    table = pyela.compare(
        problem,
        [algorithm, "random"],
        budget=budget,
        repeats=20,
        checkpoints=1,
        reference=front,
        archive=False,
        rng=1,
    )
    deviations, random_deviations = table.hv_deviation.to_numpy().reshape(2, 20)
    assert mannwhitneyu(deviations, random_deviations, alternative="less").pvalue < 0.001
    signs = np.where(problem.maximise, 1, -1)
    for number in range(20):
        result = pyela.run(problem, algorithm, budget=budget, archive=False, number=number, rng=1)
        assert np.array_equal(problem.evaluate(result.solutions), result.objectives)
        gaps = signs * (front[:, None] - result.objectives)
        assert gaps.min(axis=2).max(axis=0).min() >= -tolerance


def run_pymoo_nsga2(problem, population, budget, seed):
    """Return the last front of pymoo's NSGA-II with pyela's operators."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.crossover import Crossover
    from pymoo.core.mutation import Mutation
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.pntx import SinglePointCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling, PermutationRandomSampling
    from pymoo.optimize import minimize

    rng, signs = np.random.default_rng(seed), np.where(problem.maximise, -1, 1)

    def draw_index_pairs(count):
        """Return two arrays of `count` indices; each first index is below its second."""
        return np.sort(rng.random((count, problem.n)).argsort()[:, :2]).T

    class Minimised(Problem):
        def _evaluate(self, x, out, **_):
            out["F"] = signs * problem.evaluate(x)

    class TwoPoint(Crossover):
        def _do(self, _problem, parents, **_):
            first, last = draw_index_pairs(parents.shape[1])[:, :, None]
            inside = (first <= np.arange(problem.n)) & (np.arange(problem.n) <= last)
            children = parents.copy()
            for child, other_parent in zip(children, parents[::-1], strict=True):
                is_in_segment = np.take_along_axis(inside, child.argsort(), axis=1)
                child[~inside] = other_parent[
                    ~np.take_along_axis(is_in_segment, other_parent, axis=1)
                ]
            return children

    class Swap(Mutation):
        def _do(self, _problem, x, **_):
            x, rows, (a, b) = x.copy(), np.arange(len(x)), draw_index_pairs(len(x))
            x[rows, a], x[rows, b] = x[rows, b], x[rows, a]
            return x

    if isinstance(problem.space, pyela.Permutations):
        operators = PermutationRandomSampling(), TwoPoint(2, 2, prob=0.95), Swap(prob=0.2)
    else:
        flips = BitflipMutation(prob_var=1 / problem.n)
        operators = BinaryRandomSampling(), SinglePointCrossover(prob=0.9), flips
    operator_arguments = dict(zip(["sampling", "crossover", "mutation"], operators, strict=True))
    algorithm = NSGA2(pop_size=population, eliminate_duplicates=False, **operator_arguments)
    minimised = Minimised(n_var=problem.n, n_obj=problem.m)
    return signs * minimize(minimised, algorithm, ("n_eval", budget), seed=seed).F


@pytest.mark.parametrize("instance", ["rmnk/rmnk_0_2_100_1_0.dat", "mqap/KC30-3fl-1uni.dat"])
def test_nsga2_is_not_significantly_worse_than_pymoo(shared_data_directory, instance):
    problem, budget = pyela.load(shared_data_directory / instance), 4000
    fronts = [
        pyela.run(problem, "nsga2", budget=budget, archive=False, rng=seed).objectives
        for seed in range(20)
    ]
    fronts += [run_pymoo_nsga2(problem, 100, budget, seed) for seed in range(20)]
    point = np.zeros(problem.m) if problem.bounds else np.vstack(fronts).max(axis=0) * 1.01
    volumes = [moocore.hypervolume(front, point, maximise=problem.maximise[0]) for front in fronts]
    assert mannwhitneyu(volumes[:20], volumes[20:], alternative="less").pvalue > 0.05
