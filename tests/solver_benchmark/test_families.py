"""The benchmark's vectorised families, against plain loops and published answers."""

import inspect
import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from solver_suite.families import FAMILY_NAMES, TRAINING_FAMILIES, classical, load_instance
from solver_suite.references import compute_random_mean, filter_nondominated, read_references


def evaluate_feature_selection(data, x):
    # The best linear predictor from the features' covariance, not from the factors' precision.
    products = data.outer_products.reshape(-1, 8, 8)[np.flatnonzero(x)]
    loadings = np.array([np.linalg.eigh(each)[1][:, -1] * each.trace() ** 0.5 for each in products])
    covariances = loadings @ data.coefficients
    explained = covariances @ np.linalg.solve(loadings @ loadings.T + np.eye(sum(x)), covariances)
    return [(1.05 - explained) * 199 / (199 - sum(x)), sum(itertools.compress(data.prices, x))]


def evaluate_set_covering(data, x):
    crews = [crew for crew, is_chosen in enumerate(x) if is_chosen]
    counts = [sum(data.covers[crew, duty] for crew in crews) for duty in range(80)]
    return [sum(data.wages[crews]), sum(data.overtime[crews]), counts.count(1)]


def evaluate_flow_shop(data, x):
    machine_times, tardiness = [0] * len(data.durations), 0
    for job in x:
        time = 0
        for machine, durations in enumerate(data.durations):
            time = machine_times[machine] = max(time, machine_times[machine]) + durations[job]
        tardiness += max(0, time - data.due_dates[job])
    return [time, tardiness]


def compute_end_times(data, x):
    return dict(zip(x, itertools.accumulate(data.durations[job] for job in x), strict=True))


def evaluate_suite_ordering(data, x):
    end_times = compute_end_times(data, x)
    return [
        np.mean([min(end_times[test] for test in tests) for tests in data.reaching_tests[:, j].T])
        for j in range(3)
    ]


def evaluate_tardiness(data, x):
    return [
        sum(
            weights[job] * max(0, end - due[job]) for job, end in compute_end_times(data, x).items()
        )
        for [weights], [due] in zip(data.weights, data.due_dates, strict=True)
    ]


def evaluate_release_planning(data, x):
    outputs = [0] * 5
    for customer, request in itertools.product(range(5), range(6)):
        release = max(x[feature] for feature in data.requests[:, customer, request])
        outputs[customer] += data.values[customer, request] * (3 - release)
    efforts = [sum(data.efforts[i] for i in range(30) if x[i] == release) for release in range(3)]
    return [*outputs, max(efforts)]


def evaluate_advertising(data, x):
    reach = sum(data.responses[i, level] * data.audiences[i] for i, level in enumerate(x))
    return [2000 * reach[0] ** 3, 3 * reach[1] ** 3]


def evaluate_pipeline_tuning(data, x):
    throughput, latency, price, memory = math.inf, 0, 0, 0
    for i in range(6):
        workers, batch, cache, codec = x[i] + 1, 2 ** x[6 + i], 2 ** x[12 + i], x[18 + i]
        stored_size = data.codec_ratios[i, codec] * data.working_sets[i]
        time = (
            data.work[i] * (0.3 + stored_size / (stored_size + cache)) + data.overheads[i] / batch
        )
        time += data.transfers[i] * data.codec_ratios[i, codec] + data.codec_times[i, codec]
        time += 5e-5 if i > 0 and codec != x[17 + i] else 0
        time *= 1 + data.contention[i] * (workers - 1) + data.coherence[i] * workers * (workers - 1)
        throughput = min(throughput, workers / time)
        latency += batch * time
        price += 0.04 * workers + 0.004 * cache
        memory += cache + 0.05 * workers * batch
    return [throughput, latency, price, memory]


def evaluate_portfolio(data, x):
    losses = sorted(-np.mean([data.returns[i, scenario] for i in x]) for scenario in range(50))
    sectors = {data.sector_bits[i] for i in x}
    mean_return = np.mean(data.expected_returns[x])
    return [mean_return, len(sectors), np.mean(losses[-5:]), sum(data.emissions[x])]


def evaluate_maxsat(data, x):
    return [
        sum(any(x[literal % 60] == (literal < 60) for literal in clause) for clause in formula)
        for formula in data.literals.transpose(1, 2, 0)
    ]


def evaluate_redundancy(data, x):
    failure_rates = 1 - data.reliabilities[:, 0]
    reliability = math.prod(1 - failure_rates[i] ** (code + 1) for i, code in enumerate(x))
    usages = [code + 1 + math.exp((code + 1) / 4) for code in x]
    return [1 - reliability, *sum(usage * data.resources[i] for i, usage in enumerate(usages))]


def evaluate_sphere(data, x):
    levels = [code / (data.size - 1) for code in x]
    angle = math.atan2(levels[1] + 0.02, levels[0] + 0.02)
    share = (levels[0] + 0.02) / (levels[0] + levels[1] + 0.04)
    errors = levels[2:] - (share * data.targets[0] + (1 - share) * data.targets[1])
    radius = 1 + sum(data.weights[i] * abs(errors[i] + errors[i - 1] / 2) for i in range(18))
    return data.scales * [radius * math.cos(angle), radius * math.sin(angle)]


def evaluate_task_allocation(data, x):
    loads, memory, cost = [0] * len(data.machines), [0] * len(data.machines), 0
    for task, machine in enumerate(x):
        loads[machine] += data.durations[task, machine]
        memory[machine] += data.memory[task]
        cost += data.costs[task, machine, 0]
    edges = zip(data.sources, data.destinations, data.traffic, strict=True)
    return [max(loads), sum(size for a, b, size in edges if x[a] != x[b]), cost, max(memory)]


def evaluate_facilities(data, x):
    nearest = [min(data.distances[site, client] for site in x) for client in range(60)]
    remote_count = sum(distance > data.radius for distance in nearest)
    mean_distance = np.average(nearest, weights=data.demands[0])
    return [mean_distance, sum(data.opening_costs[x]), max(nearest), remote_count]


def evaluate_trap5(data, x):
    counts = [sum(x[i] for i in block) for block in data.blocks]
    return [
        sum(5 if count == 5 else 4 - count for count in counts),
        sum(5 if count == 0 else count - 1 for count in counts),
    ]


DEFINITIONS = {
    "advertising": evaluate_advertising,
    "facilities": evaluate_facilities,
    "feature_selection": evaluate_feature_selection,
    "flow_shop": evaluate_flow_shop,
    "maxsat": evaluate_maxsat,
    "pipeline_tuning": evaluate_pipeline_tuning,
    "portfolio": evaluate_portfolio,
    "redundancy": evaluate_redundancy,
    "release_planning": evaluate_release_planning,
    "set_covering": evaluate_set_covering,
    "sphere": evaluate_sphere,
    "suite_ordering": evaluate_suite_ordering,
    "tardiness": evaluate_tardiness,
    "task_allocation": evaluate_task_allocation,
    "trap5_n100": evaluate_trap5,
}


def sample_solutions(instance, count=5):
    return instance.space.sample_solutions(count, np.random.default_rng(1))


def get_parameters(instance):
    return SimpleNamespace(**inspect.getclosurevars(instance.compute_outputs).nonlocals)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_simulated_instance_matches_loop_definition(name):
    instance = load_instance(name)
    solutions = sample_solutions(instance)
    expected = [DEFINITIONS[name](get_parameters(instance), x) for x in solutions.tolist()]
    np.testing.assert_allclose(instance.compute_outputs(solutions), expected, rtol=1e-9)


def test_vendor_selection_rewards_only_complete_subsystems():
    instance = load_instance("vendor_selection")
    mixed, uniform = np.zeros((2, 4, 36), dtype=np.int64)
    uniform += np.arange(4)[:, None]
    # Each group of four rows buys every component once from every vendor.
    offsets = {1.0: [0, 1, 2, 3], 1.06: [0, 0, 1, 2], 1.18: [0, 0, 0, 1]}
    base_total = instance.compute_outputs(uniform).sum(axis=0) / 0.7
    for factor, offset in offsets.items():
        mixed[:, get_parameters(instance).subsystems] = (np.arange(4)[:, None, None] + offset) % 4
        assert instance.compute_outputs(mixed).sum(axis=0) == pytest.approx(factor * base_total)


def test_enumerated_rmnk_front_is_the_published_one(shared_data_directory):
    instance = load_instance("rmnk_m3_n16_k4")
    outputs = instance.compute_outputs(np.arange(2**16)[:, None] >> np.arange(16) & 1)
    front = np.unique(-filter_nondominated(-outputs), axis=0)
    np.testing.assert_allclose(front, np.unique(instance.known_front, axis=0), atol=1e-6)


def test_mqap_gives_published_costs(shared_data_directory):
    rows = np.loadtxt(shared_data_directory / "mqap/KC10-2fl-1rl.PO", dtype=np.int64)
    outputs = load_instance("mqap_m2_n10").compute_outputs(rows[:, :10] - 1)
    np.testing.assert_array_equal(outputs, rows[:, 10:])


def test_mubqp_gives_published_value(shared_data_directory):
    instance = classical.read_mubqp(shared_data_directory / "mubqp/mubqp_0_2_25_0.8_0.dat")
    assert instance.compute_outputs(np.sign(np.arange(25) % 3)[None]).tolist() == [[831, 556]]


def test_assignment_optima_are_the_published_extremes(shared_data_directory):
    instance = load_instance("assignment_n20")
    costs = np.loadtxt(shared_data_directory / "assignment/Tuyttens00_AP_n20.raw", skiprows=1)
    optima = np.array([linear_sum_assignment(each)[1] for each in np.split(costs, 2)])
    expected = instance.known_front.min(axis=0)
    np.testing.assert_array_equal(instance.compute_outputs(optima).diagonal(), expected)


def test_tsp_matches_loop_definition(shared_data_directory):
    numbers = np.loadtxt(shared_data_directory / "tsp-random/randomB100.tsp")
    lengths = dict(
        zip(itertools.combinations_with_replacement(range(100), 2), numbers, strict=True)
    )
    instance = load_instance("randomAB100")
    tours = sample_solutions(instance, 1)
    expected = sum(lengths[*sorted((tours[0, i - 1], tours[0, i]))] for i in range(100))
    assert instance.compute_outputs(tours)[0, 1] == expected


def test_mobkp_optima_are_the_published_extremes(shared_data_directory):
    instance = load_instance("mobkp_m5_n30")
    items = np.eye(30, dtype=np.int64)
    capacity = -instance.compute_constraints(0 * items[:1]).item()
    weights = (instance.compute_constraints(items)[:, 0] + capacity).astype(int)
    best = np.zeros((int(capacity) + 1, 5))
    for weight, profits in zip(weights, instance.compute_outputs(items), strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + profits)
    np.testing.assert_array_equal(best[-1], instance.known_front.max(axis=0))


@pytest.mark.parametrize(
    ("name", "row_count", "front_size"),
    [("SS-A", 1343, 3), ("SS-K", 2880, 22), ("SS-L", 768, 8), ("SS-M", 864, 7), ("SS-Q", 2736, 57)],
)
def test_table_rejects_absent_rows(shared_data_directory, name, row_count, front_size):
    instance = load_instance(name)
    sizes = getattr(instance.space, "sizes", (2,) * instance.space.n)
    grid = np.indices(sizes).reshape(len(sizes), -1).T
    outputs = instance.compute_outputs(grid)
    costs = instance.to_costs(outputs)[instance.compute_feasibility(grid, outputs)]
    assert (len(costs), len(filter_nondominated(costs))) == (row_count, front_size)


@pytest.mark.parametrize("name", TRAINING_FAMILIES)
def test_generator_is_seeded_and_has_feasible_solutions(name):
    family = TRAINING_FAMILIES[name]
    for n, m in zip(family.size_range, (5, 2), strict=True):
        instance, repeated = (family.generate(n, m, np.random.default_rng(n)) for _ in range(2))
        solutions = sample_solutions(instance, 200)
        outputs = instance.compute_outputs(solutions)
        assert outputs.shape == (200, m + len(instance.output_limits))
        assert (outputs.std(axis=0) > 0).all()
        assert instance.compute_feasibility(solutions, outputs).any()
        np.testing.assert_allclose(repeated.compute_outputs(solutions[:1]), outputs[:1])


def test_instances_are_those_of_the_stored_references(shared_data_directory):
    references = read_references()
    assert references.keys() == FAMILY_NAMES.keys()
    for name, reference in references.items():
        random_mean = compute_random_mean(load_instance(name))
        np.testing.assert_allclose(random_mean, reference.random_mean, rtol=1e-9, err_msg=name)
