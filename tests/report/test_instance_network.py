"""The optima network and the standard errors in an instance report."""

import numpy as np
import pytest
from scipy import stats

import pyela
from pyela import _core
from pyela.analysis import read_table

from .instance_pages import write_and_read_page

pytestmark = pytest.mark.usefixtures("skip_figures")


def test_network_section_describes_known_network(tmp_path):
    # The local optima are 0, 1, 2 and 4. Of these, 0 and 1 are Pareto optimal, and 4 is isolated.
    points, calls = [(9, 9), (10, 0), (0, 1), (0, 0), (2, 2)], []

    def evaluate(x):
        calls.append(x["rank"])
        return points[x["rank"]]

    space = pyela.Integers({"rank": range(5)}, neighbourhood="step")
    text = write_and_read_page(pyela.BlackBox(evaluate, space, maximise=[True, True]), tmp_path)
    assert sorted(calls) == [0, 1, 2, 3, 4]
    assert read_table(tmp_path / "front.csv").to_numpy().tolist() == [[9, 9], [10, 0]]
    assert "4 nodes and 2 edges, in 2 components. The largest has 75 % of the nodes" in text
    assert "75 % are in the Pareto set or have a path" in text and "is 0.333 moves away" in text
    assert "Of 3 compressed nodes, 1 is a sink" in text


def test_features_front_and_errors_equal_those_of_public_functions(tmp_path):
    problem = pyela.RMNK.generate(rho=0, m=2, n=8, k=2, rng=1)
    write_and_read_page(problem, tmp_path)
    options = {"measures": ["liefooghe2020", "step"], "standard_errors": True}
    expected = pyela.features(
        problem,
        pyela.Enumeration(measures=["global", "network"]),
        pyela.RandomWalk(500, neighbours=8, **options),
        pyela.AdaptiveWalk(20, neighbours=8, **options),
        rng=1,
    ).drop(["n", "m", "evaluations"])
    is_error = expected.index.str.endswith("_se")
    features = read_table(tmp_path / "features.csv").set_index("name")["value"]
    assert features.to_dict() == pytest.approx(expected[~is_error].to_dict())
    front = read_table(tmp_path / "front.csv")
    np.testing.assert_allclose(front, pyela.pareto_set(problem).objectives)

    table = read_table(tmp_path / "stability.csv").set_index("name")
    errors = table["standard_error"]
    assert errors.add_suffix("_se").to_dict() == pytest.approx(expected[is_error].to_dict())
    half_widths = table["high"] - table["value"]
    quantiles = (half_widths / errors)[["inc_avg_rws", "length_aws"]]
    assert quantiles.tolist() == pytest.approx([1.96, stats.t.ppf(0.975, 19)], abs=1e-3)
    # A correlation near 0 is classified by its absolute error.
    assert 0.1 * abs(features["step_cor_rws"]) < half_widths["step_cor_rws"] < 0.1
    assert table.loc["step_cor_rws", "precision"] == "precise"
    assert 0.1 < half_widths["length_aws"] / features["length_aws"] < 0.5
    assert table.loc["length_aws", "precision"] == "approximate"


def test_network_past_edge_limit_leaves_other_sections(tmp_path, monkeypatch):
    """A real network of that size takes seconds, so a small one raises the engine's error."""
    build_network, calls = _core.build_optima_network, []

    def exceed_edge_limit(*arguments):
        build_network(*arguments)
        raise _core.FeatureLimitError("too many edges")

    def evaluate(x):
        calls.append(x)
        return x.sum(), -x.sum()

    monkeypatch.setattr(_core, "build_optima_network", exceed_edge_limit)
    problem = pyela.BlackBox(evaluate, pyela.BitStrings(5), maximise=[True, True])
    text = write_and_read_page(problem, tmp_path)
    assert len(calls) == 32 and "is exact; its size is 32" in text and "<td>po</td>" in text
    assert "more than 2²⁵ edges" in text and "plon_reach" not in text


def test_short_walk_has_finding_and_no_network(tmp_path):
    problem = pyela.RMNK.generate(rho=0, m=2, n=30, k=2, rng=1)
    text = write_and_read_page(problem, tmp_path, budget=300)
    assert "so its errors are rough" in text and "take several walks" not in text
    assert 'id="network"' not in text
