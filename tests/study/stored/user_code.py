"""The factories and the algorithm of the stored studies. They use no numpy random stream."""

import pyela


def make_black_box(n, rng):
    landscape = pyela.RMNK.generate(rho=-0.5, m=2, n=n, k=2, rng=rng)
    return pyela.BlackBox(landscape.evaluate, landscape.space, [True, False], vectorized=True)


def make_landscape(rho: float, seed):
    return pyela.RMNK.generate(rho=rho, m=2, n=7, k=1, rng=seed)


def evaluate_seed_bits(problem, budget, seed):
    problem.evaluate([[(seed >> (row + bit)) & 1 for bit in range(problem.n)] for row in range(9)])
