"""Print five digests of the public functions' results, which must all be equal.

They are computed on one thread, on three threads, in two concurrent Python threads (two lines), and
in a child process that is forked afterwards.
"""

import hashlib
import itertools
import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import pyela
from pyela import indicators
from pyela.algorithms import ALGORITHM_NAMES
from pyela.problems import FAMILY_CLASSES

MAXIMISE = {"maximise": True}
FRONTS = [
    1 + np.random.default_rng(m).multinomial(500, np.full(m, 1 / m), count) ** 0.9 / 7
    for m, count in [(2, 3000), (3, 3000), (5, 600), (8, 40)]
]
EPSILON_REFERENCES = [indicators.EpsilonReference(front[::2], **MAXIMISE) for front in FRONTS]


def generate_problem(family, n, m, n_jobs=1):
    parameters = {"k": 3} if family == "rmnk" else {}
    return FAMILY_CLASSES[family].generate(n=n, m=m, rho=0.1, rng=1, n_jobs=n_jobs, **parameters)


PROBLEMS = [generate_problem(family, 40, 2 + i % 3) for i, family in enumerate(FAMILY_CLASSES)]
PROBLEMS.append(
    pyela.BlackBox(
        lambda x: np.c_[x.sum(axis=1), (x[:, 1:] > x[:, :-1]).sum(axis=1)],
        pyela.Integers([4] * 12),
        [True, False],
        vectorized=True,
    )
)


def generate_indicator_results(n_jobs):
    options = MAXIMISE | {"n_jobs": n_jobs}
    for front, epsilon_reference in zip(FRONTS, EPSILON_REFERENCES, strict=True):
        yield indicators.ranks(front.round(), **options)
        yield indicators.nondominated(front.round(), **options)
        yield indicators.supported(front.round(1), **options)
        yield indicators.hypervolume(front, 0, **options)
        yield indicators.estimate_hypervolume(front, 0, samples=1500, rng=1, **options)
        yield indicators.epsilon(front[1::2], front[::2], kind="additive", **MAXIMISE)
        yield epsilon_reference(front[1::2])
        yield indicators.Archive(front.shape[1], **MAXIMISE).extend(front.round())
        yield indicators.compute_igd_plus(front[1::2], front[::2], **options)
        yield indicators.compute_hypervolume_contributions(front[:200], 0, **options)
    for m, count in itertools.product((2, 3, 5, 9), (13, 150, 9000)):
        points = np.random.default_rng(m).random((count, m)).round(3) + 0.1
        points[:, 0] += 2 * m - points.sum(axis=1) * 0.9
        archive = indicators.Archive(m, **MAXIMISE)
        yield archive.extend(points)
        yield archive.indices
        yield indicators.ranks(points, **options)
        yield indicators.nondominated(points, **options)
        yield indicators.epsilon(points[::2], points[1::2], **MAXIMISE)
        yield indicators.EpsilonReference(points[1::2], maximise=False, kind="additive")(
            points[::2]
        )


def generate_problem_results(n_jobs):
    for family in FAMILY_CLASSES:
        yield np.frombuffer(pickle.dumps(generate_problem(family, 60, 3, n_jobs)), np.uint8)
        small = generate_problem(family, 7 if family in ("mqap", "tsp") else 12, 3)
        yield pyela.features(small, pyela.Enumeration(), n_jobs=n_jobs)
        yield pyela.build_optima_network(small, n_jobs=n_jobs).features
        yield pyela.pareto_set(small, n_jobs=n_jobs).solutions
    for problem in PROBLEMS:
        # For a black box, n_jobs would start worker processes.
        options = {"rng": 1, "n_jobs": None if isinstance(problem, pyela.BlackBox) else n_jobs}
        walks = pyela.RandomWalk(100, walks=7, neighbours=40), pyela.AdaptiveWalk(7, neighbours=40)
        yield pyela.features(problem, *walks, **options)
        walk = pyela.RandomWalk(100, neighbours=4, standard_errors=True)
        yield pyela.features(problem, walk, **options)
        yield pyela.walk(problem, pyela.RandomWalk(20), **options)
        table = pyela.compare(
            problem, ALGORITHM_NAMES, budget=300, repeats=1, checkpoints=2, **options
        )
        yield table[["hv_deviation", "epsilon"]]
        solutions = pyela.run(problem, "nsga2", budget=500, archive=False, **options).solutions
        yield problem.evaluate(np.tile(solutions, (50, 1)), n_jobs=options["n_jobs"])


def compute_digest(n_jobs):
    results = *generate_indicator_results(n_jobs), *generate_problem_results(n_jobs)
    return hashlib.sha256(b"".join(np.asarray(result).tobytes() for result in results)).hexdigest()


if __name__ == "__main__":
    print(compute_digest(1), compute_digest(3), sep="\n")
    with ThreadPoolExecutor(2) as pool:
        print(*pool.map(compute_digest, [1, 2]), sep="\n", flush=True)
    if os.fork() == 0:
        signal.alarm(100)
        print(compute_digest(2), flush=True)
        os._exit(0)
    os.wait()
