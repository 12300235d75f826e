"""Pareto local optima networks at n = 20 and m = 3, against a script with numpy and networkx.

Run as a program, it prints the peak memory of networks of increasing size.
"""

import time
from collections.abc import Iterator

import moocore
import networkx as nx
import numpy as np
from harness import Row, run_script

import pyela

CASES = [(-0.2, 2), (0.0, 4), (0.4, 1)]  # rho and k


def evaluate_space(problem: pyela.RMNK) -> np.ndarray:
    """Return the objectives of shape (m, 2^n). Each table is broadcast over the other bits."""
    n, m = problem.n, problem.m
    values = np.zeros((m, 2 ** (n - n // 2), 2 ** (n // 2)))
    high, low = np.arange(values.shape[1]) << n // 2, np.arange(values.shape[2])
    for links, table in zip(problem.links, problem.tables / n, strict=True):
        high_rows, low_rows = (
            (half[:, None] >> links & 1) @ (1 << np.arange(len(links))) for half in (high, low)
        )
        distinct, inverse = np.unique(high_rows, return_inverse=True)
        for j in range(m):
            values[j] += table[distinct[:, None] + low_rows, j][inverse]
    return values.reshape(m, -1)


def build_plain_graph(problem: pyela.RMNK) -> nx.Graph:
    """Return the network on solution indices, with each node's rank."""
    values = evaluate_space(problem)
    is_optimum = np.ones(values.shape[1], bool)
    for bit in range(problem.n):
        pairs, flags = (
            values.reshape(problem.m, -1, 2, 1 << bit),
            is_optimum.reshape(-1, 2, 1 << bit),
        )
        is_better = (pairs[:, :, 0] > pairs[:, :, 1]).any(axis=0)
        is_worse = (pairs[:, :, 0] < pairs[:, :, 1]).any(axis=0)
        flags[:, 0] &= is_better | ~is_worse
        flags[:, 1] &= is_worse | ~is_better
    nodes = np.flatnonzero(is_optimum)
    ranks = moocore.pareto_rank(values.T, maximise=True)[nodes]
    graph = nx.Graph()
    graph.add_nodes_from(
        (node, {"rank": rank}) for node, rank in zip(nodes.tolist(), ranks.tolist(), strict=True)
    )
    for bit in range(problem.n):
        sources = nodes[(nodes >> bit & 1 == 0) & is_optimum[nodes ^ 1 << bit]]
        graph.add_edges_from(zip(sources.tolist(), (sources | 1 << bit).tolist(), strict=True))
    return graph


def compute_graph_features(graph: nx.Graph) -> list[float]:
    """Build the compressed network, and return the features in pyela's order."""
    rank_by_node = dict(graph.nodes(data="rank"))
    nodes = np.fromiter(rank_by_node, int)
    ranks = np.zeros(nodes.max() + 1, int)
    ranks[nodes] = list(rank_by_node.values())
    edges = np.fromiter(graph.edges, np.dtype((int, 2)))
    differences = ranks[edges[:, 0]] - ranks[edges[:, 1]]
    labels = np.arange(len(ranks))
    for group in nx.connected_components(nx.Graph(edges[differences == 0].tolist())):
        labels[list(group)] = min(group)
    sources, targets = labels[np.vstack([edges[differences > 0], edges[differences < 0, ::-1]])].T
    keys, weights = np.unique(sources << 32 | targets, return_counts=True)
    compressed = nx.DiGraph()
    compressed.add_nodes_from(np.unique(labels[nodes]).tolist())
    compressed.add_weighted_edges_from(
        zip((keys >> 32).tolist(), (keys & 0xFFFFFFFF).tolist(), weights.tolist(), strict=True)
    )
    sizes = np.array([len(component) for component in nx.connected_components(graph)])
    layers = [len(layer) for layer in nx.bfs_layers(graph, nodes[ranks[nodes] == 0].tolist())]
    counts = 2 * len(edges), (sizes == 1).sum(), len(sizes), sizes.max(), sum(layers)
    return [
        *(count / len(nodes) for count in counts),
        float(np.average(range(len(layers)), weights=layers)),
        len(compressed) / len(nodes),
        1 - len(np.unique(sources)) / len(compressed),
    ]


def generate_rows() -> Iterator[Row]:
    """Compare processor times. pyela always builds both networks and the features."""
    plain, complete = {}, {}
    for rho, k in CASES:
        problem = pyela.RMNK.generate(rho=rho, m=3, n=20, k=k, rng=1)
        times = []
        for _ in range(5):
            start = time.process_time()
            network = pyela.build_optima_network(problem, n_jobs=1)
            network.compress()
            times.append(time.process_time() - start)
        start = time.process_time()
        graph = build_plain_graph(problem)
        case = f"ρ = {rho}, k = {k}: {len(graph):,} nodes, {len(network.edges):,} edges"
        plain[case] = min(times), time.process_time() - start
        features = compute_graph_features(graph)
        complete[case] = min(times), time.process_time() - start
        np.testing.assert_allclose(network.features.iloc[3:], features, rtol=1e-3)
        del graph
    baseline = "numpy, moocore and networkx"
    yield Row("Optima network, n = 20, m = 3", f"{baseline}: plain only", plain, "50x")
    yield Row("Optima network, compressed and with features", baseline, complete, "50x")


def print_peak_memory() -> None:
    """Build each network in a new process. The space is the same, so only the network differs."""
    code = """
import pandas, pyela
problem = pyela.RMNK.generate(rho=float(sys.argv[1]), m=3, n=20, k=4, rng=1)
before = read_memory_bytes("VmRSS")
network = pyela.build_optima_network(problem, n_jobs=1)
print(len(network.nodes), len(network.edges), read_memory_bytes("VmHWM") - before)
"""
    print("| ρ | Nodes | Edges | Peak memory | Per edge |\n|--:|--:|--:|--:|--:|")
    for rho in ("0", "-0.2", "-0.35", "-0.45", "-0.499"):
        nodes, edges, peak_bytes = map(float, run_script(code, rho).split())
        cells = f"{nodes:,.0f} | {edges:,.0f} | {peak_bytes / 2**20:.0f} MB"
        print(f"| {rho} | {cells} | {peak_bytes / edges:.0f} B |")


if __name__ == "__main__":
    print_peak_memory()
