"""The section of an instance report on the Pareto local optima network."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from pyela.landscape import OptimaNetwork
from pyela.report.html_writer import FigureSpec, Section
from pyela.report.instance import plots
from pyela.report.instance.feature_sections import summarise_features
from pyela.report.rows.formatting import format_count, format_percent
from pyela.selection.formatting import format_number

_TITLE = "Local optima network"


def build_network_section(network: OptimaNetwork | None, features: pd.Series[float]) -> Section:
    """Return the section. `network` is None if it exceeds the edge limit."""
    if network is None:
        description = (
            "The Pareto local optima network has more than 2²⁵ edges, which is the limit, so its "
            "features and figure are missing. The other sections are complete."
        )
        return Section("network", _TITLE, description)
    description = (
        "A node is a Pareto local optimum: a solution that no neighbour dominates. An edge joins "
        "two nodes that are neighbours. A node's rank is its non-dominated front in the whole "
        "space, 0 for the Pareto set. The compressed network merges connected nodes of equal rank."
    )
    caption = (
        "The network (left) and the compressed network (right), in which every edge leads "
        "downwards and a node's area grows with its number of solutions."
    )
    return Section(
        "network",
        _TITLE,
        description,
        findings=list(_interpret_network(network)),
        summary=summarise_features(features).reset_index(drop=True),
        figures=[FigureSpec("network", partial(plots.plot_networks, network), caption)],
    )


def _interpret_network(network: OptimaNetwork) -> Iterator[str]:
    features, node_count = network.features, len(network.nodes)
    if pd.isna(features["plon_reach"]):
        yield "No solution is feasible: the nodes are the local minima of the violation."
        return
    component_count = round(features["plon_components"] * node_count)
    size = (
        f"The network has {format_count(node_count, 'node')} and "
        f"{format_count(len(network.edges), 'edge')}, in "
        f"{format_count(component_count, 'component')}."
    )
    if component_count > 1:
        size += f" The largest has {format_percent(features['plon_largest'])} of the nodes."
    yield size

    reachable_count = round(features["plon_reach"] * node_count)
    if features["plon_path_avg"] == 0 and reachable_count == node_count:
        yield "Every local optimum is Pareto optimal, so a local search always reaches the front."
        return
    if reachable_count == node_count:
        yield "Every local optimum has a path to the Pareto set (plon_reach)."
    else:
        yield (
            f"Of the local optima, {format_percent(features['plon_reach'])} are in the Pareto set "
            "or have a path to it (plon_reach). From the rest, a search can reach it only through "
            "solutions that a neighbour dominates."
        )
    if features["plon_path_avg"] > 0:
        yield (
            "Where there is a path, the nearest Pareto optimum is "
            f"{format_number(features['plon_path_avg'])} moves away on average (plon_path_avg)."
        )
    compressed = network.compress().nodes
    sink_count = int((compressed["sink"] & (compressed["rank"] > 0)).sum())
    yield (
        f"Of {format_count(len(compressed), 'compressed node')}, {sink_count:,} "
        f"{'is a sink' if sink_count == 1 else 'are sinks'} outside the Pareto set: no edge leads "
        "from such a node to a better rank."
    )
