"""The simulated test families. Do not tune a solver or train a selector on these formulas."""

import numpy as np
from numpy.random import Generator

from solver_suite.instance import (
    BitStrings,
    Floats,
    Instance,
    Integers,
    Ints,
    Permutations,
    Subsets,
)


def generate_feature_selection(rng: Generator) -> Instance:
    """Select among 80 noisy measurements of 8 latent factors, for a linear regression.

    Minimise the expected test error of a least-squares fit to 200 rows, and the features' price.
    """
    n, factor_count, row_count = 80, 8, 200
    loadings = rng.normal(size=(n, factor_count)) * (rng.random((n, factor_count)) < 0.3)
    loadings *= rng.lognormal(-0.3, 0.5, (n, 1))
    coefficients = rng.normal(size=factor_count)
    coefficients /= np.linalg.norm(coefficients)
    prices = (rng.lognormal(5, 0.7, n) * (0.5 + np.linalg.norm(loadings, axis=1))).round()
    outer_products = (loadings[:, :, None] * loadings[:, None]).reshape(n, -1)
    identity = np.eye(factor_count)

    def compute_outputs(x: Ints) -> Floats:
        precisions = identity + np.vecmat(x, outer_products).reshape(-1, *identity.shape)
        residual = 0.05 + np.vecdot(np.linalg.solve(precisions, coefficients), coefficients)
        error = residual * (row_count - 1) / (row_count - 1 - x.sum(axis=1))
        return np.array([error, x @ prices]).T

    return Instance(BitStrings(n), (False, False), compute_outputs)


def generate_set_covering(rng: Generator) -> Instance:
    """Choose among 100 crews so that each of 80 duties is covered, a cheap constraint.

    Minimise the wages, the overtime, and the number of duties that only one chosen crew covers.
    """
    n, duty_count = 100, 80
    ranks = rng.random((n, duty_count)).argsort(axis=0)
    covers = (ranks < rng.integers(5, 11, duty_count)).astype(np.float64)
    wages = (rng.uniform(500, 1500, n) * (2 + covers.sum(axis=1))).round()
    overtime = rng.integers(0, 40, n)

    def compute_outputs(x: Ints) -> Floats:
        return np.array([x @ wages, x @ overtime, (x @ covers == 1).sum(axis=1)]).T

    def compute_constraints(x: Ints) -> Floats:
        return (x @ covers == 0).sum(axis=1, keepdims=True, dtype=np.float64)

    return Instance(BitStrings(n), (False,) * 3, compute_outputs, compute_constraints)


def generate_flow_shop(rng: Generator) -> Instance:
    """Order 30 jobs through 8 machines. Minimise the makespan and the total tardiness."""
    n, machine_count = 30, 8
    durations = rng.integers(1, 100, (machine_count, n))
    due_dates = (durations.sum(axis=0) + rng.uniform(0, 50 * n, n)).round()

    def compute_outputs(x: Ints) -> Floats:
        ordered = durations.take(x, axis=1)
        totals = ordered.cumsum(axis=2)
        end_times = totals[0]
        # Solves end[j] = max(end[j - 1], previous machine's end[j]) + duration[j] for all j.
        for total, preceding in zip(totals[1:], (totals - ordered)[1:], strict=True):
            end_times = total + np.maximum.accumulate(end_times - preceding, axis=1)
        return np.array([end_times[:, -1], np.maximum(end_times - due_dates[x], 0).sum(axis=1)]).T

    return Instance(Permutations(n, "insertion"), (False, False), compute_outputs)


def generate_suite_ordering(rng: Generator) -> Instance:
    """Order 50 regression tests. Each of 3 × 30 targets is reached by up to four of them.

    Minimise the mean time until a target is first reached, for branches, changed lines and past
    faults. The order of the tests after the last new target has no effect, which gives plateaus.
    """
    n = 50
    durations = np.ceil(rng.lognormal(3, 0.8, n))
    reaching_tests = np.stack(
        [rng.choice(n, (4, 30), p=rng.dirichlet(np.ones(n))) for _ in range(3)], axis=1
    )

    def compute_outputs(x: Ints) -> Floats:
        end_times = np.empty(x.shape)
        end_times[np.arange(len(x))[:, None], x] = durations[x].cumsum(axis=1)
        return end_times.take(reaching_tests, axis=1).min(axis=1).sum(axis=2) / 30

    return Instance(Permutations(n, "insertion"), (False,) * 3, compute_outputs)


def generate_release_planning(rng: Generator) -> Instance:
    """Assign 30 features to releases 0 to 2, or postpone them (3).

    Maximise the satisfaction of 5 customers. Each has 6 requests, which need two features and are
    worth more the earlier both are released. Five dependencies are cheap constraints, and the
    largest effort of a release is a limited output.
    """
    n = 30
    requests = rng.choice(n, (2, 5, 6), p=rng.dirichlet(np.full(n, 4.0)))
    values = rng.integers(1, 4, (5, 6)).astype(np.float64)
    prerequisites, dependants = rng.permutation(n)[:10].reshape(2, 5)
    efforts = np.ceil(rng.lognormal(2, 0.6, n))
    releases = np.arange(3)[:, None]

    def compute_outputs(x: Ints) -> Floats:
        satisfaction = np.vecdot(3 - x.take(requests, axis=1).max(axis=1), values)
        return np.column_stack([satisfaction, ((x[:, None] == releases) @ efforts).max(axis=1)])

    return Instance(
        Integers((4,) * n, (True,) * n),
        (True,) * 5,
        compute_outputs,
        lambda x: (x[:, prerequisites] - x[:, dependants]).astype(np.float64),
        output_limits=(0.3 * efforts.sum(),),
    )


def generate_advertising(rng: Generator) -> Instance:
    """Set 24 channels' spending levels within a budget, a cheap constraint.

    Maximise the sales of two products. A channel's response is S-shaped, and sales grow with the
    cube of the total reach, so the front is concave.
    """
    n, levels = 24, np.arange(10)
    spending = (rng.uniform(50, 150, (n, 1)) * levels**2).round()
    responses = levels**5 / (levels**5 + rng.uniform(5, 8, (n, 1)) ** 5)
    shares = rng.beta(0.4, 0.4, n)
    audiences = np.column_stack([shares, 1 - shares]) * rng.uniform(0.7, 1.3, (n, 1))
    budget, channels = 0.3 * spending[:, -1].sum(), np.arange(n)

    def compute_outputs(x: Ints) -> Floats:
        return np.vecmat(responses[channels, x], audiences) ** 3 * (2000, 3)

    def compute_constraints(x: Ints) -> Floats:
        return spending[channels, x].sum(axis=1, keepdims=True) - budget

    space = Integers((10,) * n, (True,) * n)
    return Instance(space, (True, True), compute_outputs, compute_constraints)


def generate_pipeline_tuning(rng: Generator) -> Instance:
    """Tune 6 stages of a data pipeline: workers, batch size, cache size and codec (a category).

    Maximise the throughput of the slowest stage, and minimise the latency in seconds and the
    hourly price. The memory is a limited output.
    """
    stage_count = 6
    work, overheads, transfers = rng.lognormal([[-9], [-7], [-9.5]], 0.5, (3, stage_count))
    working_sets = 2 ** rng.uniform(1, 5, stage_count)
    contention = rng.uniform(0.02, 0.1, stage_count)
    coherence = rng.uniform(1e-3, 8e-3, stage_count)
    codec_times = rng.lognormal(-10, 0.8, (stage_count, 4))
    codec_ratios = rng.uniform(0.2, 1, (stage_count, 4))
    stages = np.arange(stage_count)
    predecessors = np.maximum(stages - 1, 0)

    def compute_outputs(x: Ints) -> Floats:
        worker_codes, batch_codes, cache_codes, codecs = x.reshape(-1, 4, stage_count).swapaxes(
            0, 1
        )
        workers, batches, caches = worker_codes + 1, 1 << batch_codes, 1 << cache_codes
        ratios = codec_ratios[stages, codecs]
        miss_rates = 1 / (1 + caches / (ratios * working_sets))
        item_times = (
            work * (0.3 + miss_rates)
            + overheads / batches
            + transfers * ratios
            + codec_times[stages, codecs]
            + 5e-5 * (codecs != codecs[:, predecessors])
        ) * (1 + worker_codes * (contention + coherence * workers))
        columns = [
            (workers / item_times).min(axis=1),
            (batches * item_times).sum(axis=1),
            (0.04 * workers + 0.004 * caches).sum(axis=1),
            (caches + 0.05 * workers * batches).sum(axis=1),
        ]
        return np.array(columns).T

    sizes = tuple(size for size in (16, 8, 8, 4) for _ in stages)
    space = Integers(sizes, tuple(index < 3 * stage_count for index in range(len(sizes))))
    return Instance(space, (True, False, False), compute_outputs, output_limits=(256.0,))


def generate_vendor_selection(rng: Generator) -> Instance:
    """Buy 36 components, in 9 hidden subsystems, from 4 vendors (categories).

    Minimise the price and the failure rate. Both rise with the number of pairs in a subsystem that
    share a vendor, but fall if the whole subsystem has one vendor, which is deceptive.
    """
    n = 36
    subsystems = rng.permutation(n).reshape(-1, 4)
    grades = rng.normal(0, 0.3, (len(subsystems), 1, 4)) + rng.normal(
        0, 0.2, (*subsystems.shape, 4)
    )
    prices = np.exp(9 + grades + rng.normal(0, 0.1, grades.shape))
    failure_rates = np.exp(-12 - grades + rng.normal(0, 0.1, grades.shape))
    # The table has an entry for each subsystem, each of its 256 choices, and each objective.
    choices = np.indices((4,) * 4).reshape(4, -1).T
    pair_counts = ((choices[:, :, None] == choices[:, None]).sum(axis=(1, 2)) - 4) // 2
    factors = np.where(pair_counts == 6, 0.7, 1 + 0.06 * pair_counts)
    table = np.stack([prices, failure_rates], axis=3)[:, np.arange(4), choices].sum(axis=2)
    table *= factors[:, None]
    subsystem_indices, strides = np.arange(len(subsystems)), 4 ** np.arange(3, -1, -1)

    def compute_outputs(x: Ints) -> Floats:
        return table[subsystem_indices, x.take(subsystems, axis=1) @ strides].sum(axis=1)

    return Instance(Integers((4,) * n, (False,) * n), (False, False), compute_outputs)


def generate_portfolio(rng: Generator) -> Instance:
    """Hold 10 of 100 assets in equal parts.

    Maximise the expected return and the number of sectors. Minimise the mean loss in the worst 5
    of 50 scenarios, and the emissions.
    """
    n, k, sector_count, scenario_count = 100, 10, 8, 50
    sectors = rng.integers(sector_count, size=n)
    betas = rng.uniform(0.4, 1.6, n)
    expected_returns = 0.004 * betas + rng.normal(0, 0.002, n)
    returns = (
        expected_returns[:, None]
        + betas[:, None] * rng.normal(0, 0.02, scenario_count)
        + rng.normal(0, 0.03, (sector_count, scenario_count))[sectors]
        + 0.03 * rng.standard_t(4, (n, scenario_count))
    )
    emissions = (rng.lognormal(11, 0.7, sector_count)[sectors] * rng.lognormal(0, 0.4, n)).round()
    sector_bits = 1 << sectors

    def compute_outputs(x: Ints) -> Floats:
        worst_returns = np.sort(returns[x].sum(axis=1), axis=1)[:, :5]
        columns = [
            expected_returns[x].sum(axis=1) / k,
            np.bitwise_count(np.bitwise_or.reduce(sector_bits[x], axis=1)),
            worst_returns.sum(axis=1) / (-5 * k),
            emissions[x].sum(axis=1),
        ]
        return np.array(columns).T

    return Instance(Subsets(n, k), (True, True, False, False), compute_outputs)
