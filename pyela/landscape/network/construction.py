"""Builds a network in the engine, and converts its arrays to tables."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyela import _core
from pyela._validation.arguments import resolve_thread_count
from pyela._validation.fields import validate_boolean
from pyela.evaluation.session import record_evaluations
from pyela.landscape.computation import Measurement
from pyela.landscape.dataframes import attach_notes, build_series
from pyela.landscape.network.graph import OptimaNetwork
from pyela.landscape.network.structure import Structure
from pyela.problems import to_problem
from pyela.problems.solutions import build_solutions
lazy from pyela.problems.fronts.tables import make_unique_name


def build_optima_network(
    problem: object,
    *,
    global_features: bool = False,
    n_jobs: int | None = None,
    initial: object = None,
) -> OptimaNetwork:
    """Build the Pareto local optima network, by evaluating the entire space.

    Its nodes are the solutions that no neighbour dominates. An edge joins two nodes if either is a
    neighbour of the other.

    Parameters
    ----------
    problem : Problem or pymoo problem
        A problem with at most 2^26 solutions and 2^28 objective values, whose network has at most
        2^25 edges.
    global_features : bool, default=False
        Whether the result's ``features`` also has the default features of ``Enumeration``. They
        cost no further evaluation.
    n_jobs : int, optional
        Number of threads; by default, all cores. For a black box, the number of worker processes;
        by default, it is called in this process.
    initial : pandas.DataFrame, optional
        Earlier calls of a black box, which are not repeated. An exception that interrupts this
        function has them as its ``history``.

    Returns
    -------
    OptimaNetwork
        The node and edge tables, and the features.

    Warns
    -----
    FeatureWarning
        If a feature is missing, as when no solution is feasible.

    Examples
    --------
    >>> import pyela
    >>> network = pyela.build_optima_network(pyela.RMNK.generate(rho=0, m=2, n=10, k=2, rng=1))
    >>> int((network.nodes["rank"] == 0).sum())
    8
    """
    problem = to_problem(problem)
    with record_evaluations(problem, n_jobs, initial=initial) as recorded:
        codes, objectives, violations, labels, edges, compressed_edges, measurement = (
            _core.build_optima_network(
                recorded.get_native_problem(n_jobs),
                validate_boolean("global_features", global_features),
                resolve_thread_count(n_jobs),
            )
        )
        result = Measurement(*measurement, front=None)
        features = attach_notes(build_series(problem, result), result.notes)

        ranks, components, compressed_nodes = labels
        columns: dict[str, NDArray[Any]] = {"rank": ranks, "component": components}
        if is_constrained := problem.is_constrained or bool(violations.any()):
            columns["violation"] = violations
        nodes = build_solutions(problem, codes.T, objectives).to_frame()
        for name, column in (columns | {"compressed_node": compressed_nodes}).items():
            nodes[make_unique_name(name, nodes.columns)] = column
        structure = Structure(
            ranks, components, violations, np.ones_like(ranks), edges, is_constrained
        )
        compressed = structure.merge_nodes(compressed_nodes, compressed_edges)
        return OptimaNetwork(nodes, features, objectives[ranks == 0], structure, compressed)
