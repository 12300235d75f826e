"""`MQAP`, compared with Knowles and Corne's published instances and fronts."""

import numpy as np
import pytest

import pyela
from pyela import MQAP, InputError


@pytest.mark.parametrize(("name", "size"), [("1uni", 13), ("1rl", 58), ("2rl", 15)])
def test_pareto_set_matches_published_fronts(shared_data_directory, name, size):
    published = np.loadtxt(shared_data_directory / f"mqap/KC10-2fl-{name}.PO")
    published[:, :10] -= 1
    actual = pyela.pareto_set(pyela.load(shared_data_directory / f"mqap/KC10-2fl-{name}.dat"))
    assert len(actual) == size
    assert sorted(np.hstack([actual.solutions, actual.objectives]).tolist()) == sorted(
        published.tolist()
    )


@pytest.mark.parametrize(
    ("name", "seed", "options"),
    [
        ("KC10-2fl-1uni", 68203720, {}),
        ("KC20-2fl-2uni", 20983533, {}),
        ("KC30-3fl-1uni", 549852743, {}),
        ("Gar60-2fl-1uni", 23453464, {}),
        ("Gar60-4fl-2uni", 23453464, {}),
        ("Gar60-3fl-1rl", 23453464, {}),
        ("KC10-2fl-1rl", 35243298, {"min_exponent": -2, "max_exponent": 4}),
        ("KC10-2fl-2rl", 18178290, {"min_exponent": -2, "max_exponent": 4}),
    ],
)
def test_generate_reproduces_published_files(shared_data_directory, name, seed, options):
    published = pyela.load(shared_data_directory / f"mqap/{name}.dat")
    generated = MQAP.generate(**published.parameters, **options, stream="knowles-corne", rng=seed)
    assert (generated.distances == published.distances).all()
    assert (generated.flows == published.flows).all()


@pytest.mark.parametrize("kind", ["uniform", "real-like"])
def test_generate_increases_flow_correlation_with_rho(kind):
    correlations = []
    for rho in (-1, -0.5, 0, 0.3, 0.9, 1 - 1e-12):
        flows = MQAP.generate(n=60, m=2, rho=rho, kind=kind, rng=1).flows
        correlations.append(np.corrcoef(np.log1p(flows[:, *np.triu_indices(60, 1)]))[0, 1])
    assert correlations == sorted(correlations)
    assert correlations[0] < -0.5 and abs(correlations[2]) < 0.1 and correlations[-1] > 0.999


def test_generate_uniform_covers_entire_range():
    problem = MQAP.generate(n=50, m=3, rho=-1, rng=2)
    for matrix in (problem.distances, *problem.flows):
        assert (matrix == matrix.T).all() and not matrix.diagonal().any()
        assert set(matrix[np.triu_indices(50, 1)]) == set(range(1, 101))


def test_generate_without_overlap_gives_complementary_flows():
    first, second = MQAP.generate(n=30, m=2, kind="real-like", overlap=0, rng=3).flows
    assert ((first == 0) ^ (second == 0))[np.triu_indices(30, 1)].all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "clustered"}, "kind must be 'uniform' or 'real-like', got 'clustered'"),
        ({"overlap": 0.5}, "overlap applies to the kind 'real-like' only"),
        ({"kind": "real-like", "min_exponent": 6}, "min_exponent must be between"),
        ({"rho": -1.5}, "rho must be between -1 and 1"),
        ({"n": 20_000}, r"the limit is 2\^28"),
    ],
)
def test_generate_rejects_invalid_option(options, message):
    with pytest.raises(InputError, match=message):
        MQAP.generate(**{"n": 5, "m": 2} | options)


@pytest.mark.parametrize(
    "header", ["2 1", "n=2, m: 1", "size 2, objectives 1.", "Facilities 2 Objectives 1 m = 100"]
)
def test_load_reads_sizes_from_first_two_numbers_of_header(tmp_path, header):
    (tmp_path / "qap").write_text(f"{header}\n0 2\n3 0\n\n1 5\n7 0\n")
    assert pyela.load(tmp_path / "qap").evaluate([[0, 1], [1, 0]]).tolist() == [[31], [29]]
