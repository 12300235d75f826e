"""Pareto local optima networks and their features, compared with brute force and networkx."""

import collections
import io
import itertools

import matplotlib.pyplot as plt
import moocore
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import Enumeration, InputError
from pyela.landscape import FeatureWarning
from pyela.landscape.network import build_optima_network
from pyela.problems import Problem

NETWORK = Enumeration(measures="network")


def build_by_brute_force(adjacent, values, violations):
    """Return the plain graph on solution indices, and the compressed one on sets of them."""
    # Every objective of an infeasible solution is below all feasible values, by its violation.
    values = np.where(violations[:, None] == 0, values, values.min() - violations[:, None])
    is_dominated_by = (values[None] > values[:, None]).any(axis=2)
    is_dominated_by &= (values[None] >= values[:, None]).all(axis=2)
    ranks = np.zeros(len(values), int)
    is_remaining = np.ones(len(values), bool)
    while (is_remaining := (is_dominated_by & is_remaining).any(axis=1)).any():
        ranks += is_remaining
    plain = nx.Graph()
    for index in np.flatnonzero(~(is_dominated_by & adjacent).any(axis=1)).tolist():
        plain.add_node(index, rank=ranks[index])
    plain.add_edges_from([(a, b) for a, b in itertools.permutations(plain, 2) if adjacent[a, b]])
    neutral = nx.subgraph_view(plain, filter_edge=lambda a, b: ranks[a] == ranks[b])
    groups = {i: frozenset(group) for group in nx.connected_components(neutral) for i in group}
    compressed = nx.DiGraph()
    compressed.add_nodes_from((group, {"rank": ranks[i]}) for i, group in groups.items())
    weights = collections.Counter(
        (groups[a], groups[b]) for a, b in plain.to_directed().edges if ranks[a] > ranks[b]
    )
    compressed.add_weighted_edges_from((*pair, weight) for pair, weight in weights.items())
    return plain, compressed


def compute_expected_features(plain, compressed):
    components = list(nx.connected_components(plain))
    optima = [node for node, rank in plain.nodes(data="rank") if rank == 0]
    distances = nx.multi_source_dijkstra_path_length(plain, optima)
    return {
        "plon_degree_avg": np.mean([degree for _, degree in plain.degree]),
        "plon_isolated": nx.number_of_isolates(plain) / len(plain),
        "plon_components": len(components) / len(plain),
        "plon_largest": max(map(len, components)) / len(plain),
        "plon_reach": len(distances) / len(plain),
        "plon_path_avg": np.mean(list(distances.values())),
        "cplon_nodes": len(compressed) / len(plain),
        "cplon_sinks": np.mean([degree == 0 for _, degree in compressed.out_degree]),
    }


def assert_matches_brute_force(problem, solutions, adjacent, values, violations):
    """`values` are maximised. Returns the network, and the solution index of each node."""
    plain, compressed = build_by_brute_force(adjacent, values, violations)
    network = build_optima_network(problem)
    nodes, edges = network.nodes, network.edges
    index_by_row = {tuple(row): i for i, row in enumerate(solutions.tolist())}
    indices = np.array([index_by_row[tuple(x)] for x in nodes[list(problem.variable_names)].values])
    assert sorted(zip(indices, nodes["rank"], strict=True)) == sorted(plain.nodes(data="rank"))
    assert sorted(map(sorted, indices[edges].tolist())) == sorted(map(sorted, plain.edges))
    assert (edges["source"] < edges["target"]).all()
    objectives = np.where(problem.maximise, values, -values)[indices]
    objectives[violations[indices] > 0] = np.nan
    np.testing.assert_array_equal(nodes[list(problem.objective_names)], objectives)

    def list_groups(column):
        return [frozenset(indices[rows]) for rows in nodes.groupby(column).indices.values()]

    components = list_groups("component")
    assert set(components) == set(map(frozenset, nx.connected_components(plain)))
    groups = list_groups("compressed_node")
    actual = nx.relabel_nodes(network.compress().to_networkx(), dict(enumerate(groups)))
    assert actual.is_directed() and dict(actual.adj) == dict(compressed.adj)
    for group, row in actual.nodes(data=True):
        assert (row["rank"], row["size"]) == (compressed.nodes[group]["rank"], len(group))
        assert row["sink"] == (compressed.out_degree[group] == 0)
        assert group <= components[row["component"]]

    features = pyela.features(problem, NETWORK)
    assert features.iloc[3:].to_dict() == pytest.approx(
        compute_expected_features(plain, compressed)
    )
    assert network.features.to_dict() == features.to_dict()
    return network, indices


@pytest.mark.parametrize(
    ("m", "feasible_fraction", "levels"),
    [(1, 1, 3), (2, 1, 30), (3, 1, 3), (6, 1, 4), (2, 0.6, 4), (3, 0.08, 30)],
)
def test_network_matches_brute_force(small_space, make_problem, m, feasible_fraction, levels):
    case = make_problem(m, feasible_fraction, levels)
    problem = case.unconstrained if feasible_fraction == 1 else case.problem
    network, indices = assert_matches_brute_force(
        problem, small_space.solutions, small_space.adjacent, case.values, case.violations
    )
    if feasible_fraction < 1:
        np.testing.assert_array_equal(network.nodes["violation"], case.violations[indices])
    assert ("violation" in network.compress().nodes) == (feasible_fraction < 1)


def list_bit_strings(n):
    return np.arange(2**n)[:, None] >> np.arange(n) & 1


def count_differences(solutions):
    return (solutions[:, None] != solutions).sum(axis=2)


@pytest.mark.parametrize(
    "problem",
    [
        pyela.RMNK.generate(rho=0, m=3, n=8, k=2, rng=1),
        pyela.Knapsack.generate(n=8, m=2, rng=1),  # The repair makes plateaus.
        pyela.MQAP.generate(n=5, m=2, rng=1),
        pyela.BlackBox(lambda x: (1, 2), pyela.BitStrings(5), [True, False]),
    ],
    ids=["rmnk", "knapsack", "mqap", "constant"],
)
def test_network_of_problem_family_matches_brute_force(problem):
    if isinstance(problem.space, pyela.Permutations):
        solutions, distance = np.array(list(itertools.permutations(range(problem.n)))), 2
    else:
        solutions, distance = list_bit_strings(problem.n), 1
    values = problem.evaluate(solutions) * np.where(problem.maximise, 1, -1)
    adjacent = count_differences(solutions) == distance
    assert_matches_brute_force(problem, solutions, adjacent, values, np.zeros(len(values)))


def test_network_of_incomplete_table_matches_brute_force():
    rng = np.random.default_rng(1)
    solutions = rng.permutation(list_bit_strings(7))[:70]
    values = rng.integers(6, size=(70, 2)).astype(float)
    table = pd.DataFrame(solutions, columns=list("abcdefg")).assign(
        rank=values[:, 0], cost=-values[:, 1]
    )
    problem = pyela.Table(table, maximise="rank", minimise="cost")
    nodes = build_optima_network(problem).nodes
    assert list(nodes)[7:10] == ["rank", "cost", "rank_"]
    problem = pyela.Table(table.rename(columns={"rank": "gain"}), maximise="gain", minimise="cost")
    adjacent = count_differences(solutions) == 1
    assert_matches_brute_force(problem, solutions, adjacent, values, np.zeros(70))


def test_failed_evaluations_rank_last():
    def compute_objectives(x):
        return None if x[:3].sum() > 1 else (x.sum(), x[2:].sum() % 3)

    solutions, space = list_bit_strings(6), pyela.BitStrings(6)
    black_box = pyela.BlackBox(compute_objectives, space, [True, True])
    problem = Problem(black_box.build_native_problem(allows_failures=True), space)
    values = np.array([compute_objectives(x) or (0, 0) for x in solutions], float)
    is_failed = solutions[:, :3].sum(axis=1) > 1
    network, indices = assert_matches_brute_force(
        problem, solutions, count_differences(solutions) == 1, values, is_failed * 1.0
    )
    assert list(network.nodes["violation"][is_failed[indices]]) == [np.inf] * 8


def make_lookup_problem(values):
    n = len(values).bit_length() - 1
    return pyela.BlackBox(
        lambda x: values[x @ (1 << np.arange(n))],
        pyela.BitStrings(n),
        [True] * values.shape[1],
        vectorized=True,
    )


# Of normal samples. Some exceed the limits of the ranking by strips, which then uses `ranks`.
TRANSFORMS = {
    "distinct": lambda v: v,
    "ties": lambda v: (v * 200).round(),
    "repeats": lambda v: v[np.arange(len(v)) % 30_000],
    "equal_keys": lambda v: v[np.arange(len(v)) % 30_000] + v * 1e-12,
    "huge": lambda v: v * 1e307,
    "few_values": lambda v: (v * 2).round(),
    "outlier": lambda v: np.vstack([v[1:], [0, -1e9, 0]]),
    "many_fronts": lambda v: v + 3 * v[:, :1],
    "constant": lambda v: v * [1, 1, 0],
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_ranks_of_large_space_match_general_sort(transform):
    values = TRANSFORMS[transform](np.random.default_rng(1).normal(size=(2**16, 3)))
    nodes = build_optima_network(make_lookup_problem(values), n_jobs=1).nodes
    indices = nodes.iloc[:, :16].to_numpy() @ (1 << np.arange(16))
    ranks = pyela.indicators.ranks(values, maximise=True)
    np.testing.assert_array_equal(nodes["rank"], ranks[indices])


def test_network_is_independent_of_thread_count_and_agrees_with_global_features():
    problem = pyela.RMNK.generate(rho=0.2, m=3, n=16, k=3, rng=1)
    serial = build_optima_network(problem, n_jobs=1)
    parallel = build_optima_network(problem, n_jobs=3, global_features=True)
    pd.testing.assert_frame_equal(serial.nodes, parallel.nodes)
    pd.testing.assert_frame_equal(serial.edges, parallel.edges)
    expected = pyela.features(problem, Enumeration(measures=["global", "network"]))
    assert list(parallel.features.items()) == list(expected.items())
    assert list(expected.index[:-8]) == list(pyela.features(problem, Enumeration()).index)
    assert len(serial.nodes) == expected["plo"] * 2**16
    objectives = serial.nodes[["f1", "f2", "f3"]].to_numpy()
    is_optimal = moocore.is_nondominated(objectives, maximise=True)
    np.testing.assert_array_equal(serial.nodes["rank"] == 0, is_optimal)


def test_network_without_feasible_solution_has_no_rank_zero():
    problem = pyela.BlackBox(
        lambda x: x[:2], pyela.BitStrings(4), [True, True], constraints=lambda x: 1 + x[:3].sum()
    )
    with pytest.warns(FeatureWarning, match="no solution is feasible"):
        network = build_optima_network(problem)
    assert network.nodes[["rank", "violation"]].to_numpy().tolist() == [[1, 1], [1, 1]]
    assert len(network.edges) == 1 and network.features.iloc[3:].isna().all()
    assert list_legend_labels(network.plot()) == ["Infeasible"]


def test_interrupted_black_box_resumes_from_history():
    calls = []

    def compute_objectives(x):
        calls.append(x)
        if len(calls) == 20:
            raise KeyboardInterrupt
        return x.sum(), x[::2].sum()

    problem = pyela.BlackBox(compute_objectives, pyela.BitStrings(5), [True, False])
    with pytest.raises(KeyboardInterrupt) as error:
        build_optima_network(problem)
    network = build_optima_network(problem, initial=error.value.history)
    assert len(calls) == 32 + 1
    pd.testing.assert_frame_equal(network.nodes, build_optima_network(problem).nodes)


def test_limits_are_refused():
    with pytest.raises(InputError, match="2\\^26 solutions"):
        build_optima_network(pyela.RMNK.generate(rho=0, m=2, n=27, k=1, rng=1))
    # A complete graph of 8,200 nodes has 33.6 million edges.
    problem = pyela.BlackBox(
        lambda x: x * [1, -1], pyela.Integers([8200]), [True] * 2, vectorized=True
    )
    with pytest.raises(InputError, match="more than 2\\^25 edges") as error:
        build_optima_network(problem)
    assert error.type is pyela._core.FeatureLimitError and len(error.value.history) == 8200
    with pytest.warns(FeatureWarning, match="plon_reach is missing: .* 2\\^25 edges"):
        features = pyela.features(problem, Enumeration(measures=["po", "plon_reach"]))
    assert features["po"] == 1 and np.isnan(features["plon_reach"])


def test_study_computes_network_features(tmp_path):
    specification = {
        "instances": {"problem": "rmnk", "n": 8, "m": 2, "k": [0, 3], "rho": 0},
        "features": {"sampling": "enumeration", "measures": ["all", "network"]},
    }
    study = pyela.Study.run(specification, tmp_path / "study", n_jobs=1, progress=False)
    assert study.features[["po", "plon_reach", "cplon_sinks"]].notna().all(axis=None)


def test_global_features_must_be_boolean():
    with pytest.raises(InputError, match="global_features must be true or false"):
        build_optima_network(pyela.RMNK.generate(rho=0, m=2, n=4, k=1), global_features="no")


def test_to_networkx_has_columns_as_attributes():
    network = build_optima_network(pyela.RMNK.generate(rho=0, m=2, n=8, k=2, rng=1))
    graph = network.to_networkx()
    assert not graph.is_directed()
    assert sorted(map(sorted, graph.edges)) == network.edges.to_numpy().tolist()
    assert dict(graph.nodes[3]) == network.nodes.loc[3].to_dict()
    nx.write_graphml(graph, io.BytesIO())  # It rejects attributes of unknown types.


def list_legend_labels(ax):
    plt.close(ax.figure)
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("is_compressed", [False, True])
def test_plot_draws_each_node_at_its_rank(is_compressed):
    network = build_optima_network(pyela.RMNK.generate(rho=0, m=3, n=9, k=4, rng=1))
    network = network.compress() if is_compressed else network
    ax = network.plot(size=(5, 4))
    lines, *markers = ax.collections
    x, y = np.vstack([each.get_offsets() for each in markers]).T
    assert sorted(y) == sorted(network.nodes["rank"]) and len(set(x)) == len(x)
    assert len(lines.get_segments()) == len(network.edges)
    assert tuple(ax.figure.get_size_inches()) == (5, 4)
    assert list_legend_labels(ax)[0] == "Pareto optimum"

    ax = plt.figure().subplots()
    assert network.plot(ax, max_nodes=10) is ax and "The 10 best of" in ax.get_xlabel()
    assert sum(len(each.get_offsets()) for each in ax.collections[1:]) == 10
    plt.close(ax.figure)
    for options in ({"max_nodes": 0}, {"ax": 1}, {"size": 3}):
        with pytest.raises(InputError, match=next(iter(options))):
            network.plot(**options)


@pytest.mark.filterwarnings("ignore::pyela.landscape.FeatureWarning")
@pytest.mark.parametrize(
    ("min_rank", "expected"), [(0, [[9, 1], [10, 5]]), (1, [[10, 5], [2, 2]]), (5, [])]
)
def test_front_has_objectives_of_feasible_pareto_optima(min_rank, expected):
    points = [(9, 1), (10, 5), (1, 7), (0, 8), (2, 2)]
    problem = pyela.BlackBox(
        lambda x: points[x["rank"]],
        pyela.Integers({"rank": range(5)}, neighbourhood="step"),
        maximise=[True, False],
        constraints=lambda x: min_rank - x["rank"],
    )
    network = build_optima_network(problem)
    assert network.front.shape == (len(expected), 2)
    assert network.front.tolist() == network.compress().front.tolist() == expected
