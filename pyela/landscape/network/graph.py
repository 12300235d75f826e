"""The result type of ``build_optima_network``."""

from typing import Any

lazy import networkx as nx
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyela._validation.arguments import validate_integer
from pyela._validation.arrays import Floats, Series
from pyela.landscape.network.structure import Structure
lazy from pyela.landscape.network.plots import plot_network


class OptimaNetwork:
    """A Pareto local optima network, plain or compressed, from ``build_optima_network``.

    Attributes
    ----------
    nodes : pandas.DataFrame
        A row per node, indexed from 0. A plain network has the variables, the objectives, ``rank``
        (in the whole space; 0 for a Pareto optimum), ``component`` and ``compressed_node``. A
        compressed one has ``rank``, ``component``, ``size`` (its solutions) and ``sink``. With
        constraints, there is also ``violation``; where it is positive, the objectives are NaN.
    edges : pandas.DataFrame
        A row per edge, with the nodes ``source`` and ``target``. Plain edges are undirected. A
        compressed edge leads to the lower rank, and its ``weight`` counts the plain edges.
    features : pandas.Series
        The result of ``pyela.features`` for ``Enumeration(measures="network")``.
    front : ndarray of shape (optima, m)
        The objectives of the Pareto optima, in the order of the plain network's nodes.
    is_compressed : bool
        Whether this is a result of ``compress``.
    """

    def __init__(
        self,
        nodes: pd.DataFrame,
        features: Series,
        front: Floats,
        structure: Structure,
        compressed: Structure,
    ) -> None:
        self.nodes, self.features, self.front = nodes, features, front
        self.edges = pd.DataFrame(
            structure.edges.T, columns=["source", "target", "weight"][: len(structure.edges)]
        )
        self.is_compressed = structure.is_compressed
        self._structure, self._compressed = structure, compressed

    def compress(self) -> OptimaNetwork:
        """Merge the connected nodes of equal rank, and direct each edge to the lower rank.

        Returns
        -------
        OptimaNetwork
            The compressed network. The column ``compressed_node`` of the plain one indexes its
            nodes.
        """
        compressed = self._compressed
        nodes = pd.DataFrame(
            {
                "rank": compressed.ranks,
                "component": compressed.components,
                "size": compressed.sizes,
                "sink": compressed.find_sinks(),
            }
        )
        if compressed.is_constrained:
            nodes["violation"] = compressed.violations
        return OptimaNetwork(nodes, self.features, self.front, compressed, compressed)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        size: tuple[float, float | None] | None = None,
        max_nodes: int = 5000,
    ) -> Axes:
        """Plot the network, with the rank on the vertical axis.

        Components are side by side, the largest first, and adjacent nodes are placed close
        together. A compressed node's area grows with its size, and an edge's width with its weight.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new pyplot figure.
        size : (float, float), optional
            The width and height of a new figure, in inches. The default fits one column.
        max_nodes : int, default=5000
            A larger network is cut to this many nodes of the lowest ranks, and the axis says so.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        max_nodes = validate_integer("max_nodes", max_nodes, minimum=1)
        return plot_network(self._structure, ax, size, max_nodes)

    def to_networkx(self) -> Any:
        """Convert the tables to a graph, with their columns as attributes.

        Returns
        -------
        networkx.Graph or networkx.DiGraph
            A directed graph for a compressed network. Its nodes are the index of ``nodes``.
        """
        graph: nx.Graph[int] = nx.DiGraph() if self.is_compressed else nx.Graph()
        graph.add_nodes_from(self.nodes.to_dict("index").items())
        add_edges = graph.add_weighted_edges_from if self.is_compressed else graph.add_edges_from
        add_edges(self.edges.to_numpy().tolist())
        return graph

    def __repr__(self) -> str:
        kind = "compressed " * self.is_compressed + "Pareto local optima network"
        return f"<{kind} of {len(self.nodes)} nodes and {len(self.edges)} edges>"
