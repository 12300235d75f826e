"""`RMNK`: its objectives, its generator, and published evaluations."""

import numpy as np
import pytest
from scipy import stats

import pyela
from pyela import RMNK, InputError


def evaluate_by_definition(problem, x):
    links = np.broadcast_to(problem.links, (problem.m, problem.n, problem.k + 1))
    index = x[:, links] @ (1 << np.arange(problem.k + 1))
    return problem.tables[np.arange(problem.n), index, np.arange(problem.m)[:, None]].mean(axis=2)


def parse_bits(text):
    return [int(bit) for bit in text]


@pytest.mark.parametrize(
    ("rho", "m", "n", "k"),
    [
        (0, 1, 1, 0),
        (-1, 2, 9, 8),
        (1, 3, 70, 0),
        (-0.04, 24, 30, 2),
        (0.5, 64, 5, 1),
        (0, 2, 12_000, 3),
    ],
)
def test_evaluate_matches_mean_of_contributions(rho, m, n, k):
    problem = RMNK.generate(rho=rho, m=m, n=n, k=k, rng=1)
    x = np.random.default_rng(1).integers(2, size=(5, n))
    np.testing.assert_allclose(problem.evaluate(x), evaluate_by_definition(problem, x), atol=1e-11)
    assert (problem.links[:, 0] == np.arange(n)).all()
    assert (np.diff(np.sort(problem.links), axis=1) > 0).all()
    assert problem.bounds == ((0, 1),) * m


def generate_correlation_cases():
    for m in (2, 3, 4, 5, 20, 21):
        min_rho = -1 / (m - 1)
        yield from ((m, rho) for rho in (min_rho + 1e-9, 0.98 * min_rho, 0.5 * min_rho, 0, 0.6, 1))


@pytest.mark.parametrize(("m", "rho"), list(generate_correlation_cases()))
def test_generate_gives_uniform_contributions_with_requested_correlation(m, rho):
    values = RMNK.generate(rho=rho, m=m, n=64, k=8, rng=m).tables.reshape(-1, m)
    assert stats.kstest(values, "uniform", method="asymp").pvalue.min() > 1e-4
    matrix = np.corrcoef(values.T)
    pairs = matrix[np.triu_indices(m, 1)]
    np.testing.assert_allclose(pairs, rho, atol=0.025)
    # Near the minimum rho, the variance of the sum is a much more precise test of the correlation.
    assert 1 + (m - 1) * pairs.mean() == pytest.approx(1 + (m - 1) * rho, rel=0.1, abs=1e-4)


def test_generate_draws_links_uniformly():
    links = np.concatenate([RMNK.generate(rho=0, m=1, n=8, k=2, rng=i).links for i in range(300)])
    offsets = (links[:, 1:] - links[:, :1]) % 8
    assert stats.chisquare(np.bincount(offsets.ravel())[1:]).pvalue > 1e-3


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"rho": -0.5}, r"rho must be above -1/\(m-1\) = -0.5"),
        ({"rho": 1.01}, "at most 1"),
        ({"rho": float("nan")}, "rho must be"),
        ({"rho": "0"}, "rho must be a number"),
        ({"k": 10}, "k must be between 0 and n - 1 = 9, got 10"),
        ({"k": -1}, "k must be at least 0"),
        ({"k": 1.5}, "k must be an integer"),
        ({"m": 0}, "m must be between 1 and 64"),
        ({"n": 10**6}, "n must be between 1 and 65535"),
        ({"n": 100, "k": 99}, r"the limit is 2\^28"),
    ],
)
def test_generate_rejects_invalid_parameter(overrides, message):
    with pytest.raises(InputError, match=message):
        RMNK.generate(**{"rho": 0, "m": 3, "n": 10, "k": 2} | overrides)


def test_rmnk_accepts_links_per_objective_and_any_scale(tmp_path):
    generator = np.random.default_rng(2)
    links, tables = generator.integers(6, size=(3, 6, 3)), generator.normal(0, 50, (6, 8, 3))
    problem = RMNK(links, tables, rho=0)
    x = generator.integers(2, size=(30, 6))
    np.testing.assert_allclose(problem.evaluate(x), evaluate_by_definition(problem, x), atol=1e-10)
    assert problem.bounds is None
    problem.save(tmp_path / "rmnk.dat")
    assert (pyela.load(tmp_path / "rmnk.dat").evaluate(x) == problem.evaluate(x)).all()


def test_evaluate_matches_published_value_of_all_ones(shared_data_directory):
    problem = pyela.load(shared_data_directory / "rmnk/rmnk_0_2_100_1_0.dat")
    np.testing.assert_allclose(problem.evaluate([1] * 100), [0.488446864, 0.4930223457], atol=1e-9)


@pytest.mark.parametrize(
    ("instance", "evaluations", "tolerance"),
    [
        *((f"rmnk/rmnk_0.0_2_16_{k}_0.dat", ".tsv", 1e-6) for k in (1, 4)),
        ("rmnk-smoof/smoof_mnk_3_8_K123.txt", ".evals.tsv", 1e-12),
        ("rmnk-smoof/smoof_rmnk_-0.4_2_10_2.txt", ".evals.tsv", 1e-12),
    ],
)
def test_evaluate_matches_published_evaluations(
    shared_data_directory, instance, evaluations, tolerance
):
    problem = pyela.load(shared_data_directory / instance)
    rows = np.loadtxt((shared_data_directory / instance).with_suffix(evaluations), dtype=str)
    rows = rows[np.char.isdigit(rows[:, 0])]
    actual = problem.evaluate([parse_bits(text) for text in rows[:, 0]])
    np.testing.assert_allclose(actual, rows[:, 1:].astype(float), atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("0 1 2\n.1 .2\n.3 .5\n", [[0.2], [0.25], [0.3], [0.35]]),
        # The first objective has links, and its own bit is the most significant.
        (
            "0 2 2\n1\n0\n0 0 1 0\n0 .5 0 0\n.1 .2\n.3 .5\n",
            [[0, 0.2], [0.75, 0.25], [0, 0.3], [0, 0.35]],
        ),
    ],
)
def test_load_reads_smoof_tables_without_links(tmp_path, body, expected):
    (tmp_path / "smoof").write_text("COMMENT: typed\n" + body)
    actual = pyela.load(tmp_path / "smoof").evaluate([[0, 0], [1, 0], [0, 1], [1, 1]])
    np.testing.assert_allclose(actual, expected, atol=1e-14)


@pytest.mark.parametrize("has_links_per_objective", [False, True])
@pytest.mark.parametrize("units", [(1e16, 1), (1e-16, 1e-16), (1e-16, 1), (-1e100, 1e-100)])
def test_evaluate_keeps_precision_for_any_units(units, has_links_per_objective):
    generated = RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)
    links = np.stack([generated.links.reshape(8, 2), generated.links.reshape(8, 2)[::-1]])
    problem = RMNK(links if has_links_per_objective else links[0], generated.tables * units, rho=0)
    x = np.random.default_rng(1).integers(2, size=(20, 8))
    np.testing.assert_allclose(problem.evaluate(x), evaluate_by_definition(problem, x), rtol=1e-12)


def test_rmnk_rejects_tables_that_cannot_be_summed_exactly():
    generated = RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)
    tables = generated.tables.copy()
    tables[3, 2, 0] = -1e16
    with pytest.raises(InputError, match="tables span too wide a range"):
        RMNK(generated.links, tables, rho=0)
