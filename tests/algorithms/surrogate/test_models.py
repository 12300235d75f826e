"""The distances, tables and models of the surrogate-assisted search, against direct formulas."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct
from sklearn.linear_model import Ridge

import pyela
from pyela.algorithms.surrogate import acquisition
from pyela.algorithms.surrogate.additive_model import fit_additive_model
from pyela.algorithms.surrogate.encoding import Distance, EncodedRows, build_encoding
from pyela.algorithms.surrogate.gaussian_process import Covariance, GaussianProcess, Kernel
from pyela.algorithms.surrogate.kernel_learning import KernelLearner, compute_likelihood_gradient
from pyela.algorithms.surrogate.output_model import OutputModel
from pyela.algorithms.surrogate.warping import list_warpings, select_warping

SPACES = [
    pyela.BitStrings(12),
    pyela.Integers([5, 2, ["a", "b", "c"], 9, 1, 4]),
    pyela.Permutations(7),
    pyela.Subsets(14, 4),
    pyela.Subsets(5000, 3),
]


def sample_rows(space, count, seed):
    codes = space.build_native_space().sample_solutions(count, seed).astype(np.int32)
    return EncodedRows(build_encoding(space), codes)


def draw_distance(encoding, rng):
    shares = rng.dirichlet(np.ones(len(encoding.metrics)))
    return Distance(shares, rng.uniform(0.5, 1.5, encoding.attribute_count))


def build_uniform_kernel(n, additive_share, rate, noise):
    return Kernel(Distance(np.ones(1), np.ones(n)), additive_share, rate, noise)


def test_permutation_metrics_match_their_definitions():
    n = 9
    rows = sample_rows(pyela.Permutations(n), 2, 1)
    a, b = rows.codes
    gaps = np.argsort(a) - np.argsort(b)
    arcs_a, arcs_b = (set(zip(x, np.roll(x, -1), strict=True)) for x in (a, b))
    expected = [
        np.count_nonzero(gaps) / (n - 1),
        np.abs(gaps).sum() / ((n**2 - 1) / 3),  # Spearman's footrule, over its mean
        np.square(gaps).sum() / ((n**3 - n) / 6),
        len(arcs_a - arcs_b) / n,
        len(set(map(frozenset, arcs_a)) - set(map(frozenset, arcs_b))) / n,
    ]
    actual = [rows.compute_distances(rows, Distance(each, np.ones(n)))[0, 1] for each in np.eye(5)]
    assert actual == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_table_equals_weighted_sum_of_distances(space):
    rng = np.random.default_rng(1)
    rows, starts = sample_rows(space, 20, 1), sample_rows(space, 5, 2)
    encoding = rows.encoding
    # Consecutive mutants take the incremental path of the distances.
    walker = encoding.build_walker(np.ones(len(encoding.metrics), bool))
    mutants = walker.mutate_solutions(starts.codes.repeat(4, axis=0), np.ones(20), 3)
    queries = EncodedRows(encoding, np.concatenate([mutants, rows.codes]))
    distance, coefficients = draw_distance(encoding, rng), rng.normal(size=(20, 1))
    table = encoding.build_tables(rows.feature_matrix.T @ coefficients, distance)
    differences = queries.compute_distances(rows, distance) @ coefficients
    differences -= queries.feature_matrix @ table
    if getattr(space, "item_count", 0) > encoding.feature_count:
        # Two members that share a feature add a term that is not additive.
        differences = differences[queries.get_view(0).max(axis=1) == 1]
    assert np.ptp(differences) < 1e-4


@pytest.mark.parametrize("space", SPACES[:4], ids=repr)
def test_engine_finds_best_new_solution_of_additive_model(space):
    rng = np.random.default_rng(2)
    native_space, encoding = space.build_native_space(), build_encoding(space)
    codes = pyela._core.list_solutions(native_space, 0, int(space.size)).astype(np.int32)
    table = rng.normal(size=encoding.feature_count)
    values = EncodedRows(encoding, codes).feature_matrix @ table
    order = np.argsort(values)
    walker = encoding.build_walker(np.ones(len(encoding.metrics), bool))
    starts = rng.integers(len(codes), size=20)
    found, _ = walker.search_models(
        np.tile(table, (20, 1, 1)),
        codes[starts],
        values[starts, None],
        np.ones((20, 1, 2, 1)),
        walker.hash_solutions(codes[order[:1]]),
        200_000,
        1,
    )
    native_space.validate_solutions(found)
    best_value = (EncodedRows(encoding, found).feature_matrix @ table).min()
    assert best_value == pytest.approx(values[order[1]])


def test_posterior_matches_scikit_learn():
    n, share, rate, noise = 10, 0.3, 1.7, 0.01
    rows, queries = (sample_rows(pyela.BitStrings(n), count, count) for count in (40, 6))
    targets = np.random.default_rng(1).normal(size=40)
    covariance = Covariance(build_uniform_kernel(n, share, rate, noise), rows)
    process = GaussianProcess(covariance, targets)
    # On signs, the distance is 1 - x·y / n. A large constant stands for the unknown mean.
    kernel = ConstantKernel(share / n) * DotProduct(0) + ConstantKernel(1e6)
    kernel += ConstantKernel((1 - share) / rate) * RBF(np.sqrt(n / rate))
    reference = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None)
    with np.errstate(divide="ignore"):
        reference.fit(2 * rows.codes - 1, targets)
    expected_means, expected_covariance = reference.predict(2 * queries.codes - 1, return_cov=True)
    expected_covariance *= process.signal_variance
    means, joint_covariance = process.predict_jointly(queries)
    assert means == pytest.approx(expected_means, abs=1e-3)
    assert joint_covariance == pytest.approx(expected_covariance, abs=1e-3)
    deviations = process.predict_marginals(queries)[1]
    assert deviations**2 == pytest.approx(expected_covariance.diagonal(), abs=1e-3)


@pytest.mark.parametrize("space", SPACES[:4], ids=repr)
def test_likelihood_gradient_matches_finite_differences(space):
    rng = np.random.default_rng(3)
    rows, targets = sample_rows(space, 25, 1), rng.normal(size=25)
    learner = KernelLearner(rows.encoding)
    parameters = rng.normal(0, 0.5, len(learner.parameters)) - 1

    def compute_likelihood(values):
        learner.parameters = values
        covariance = Covariance(learner.build_kernel(), rows)
        contrasts = np.eye(25)[1:] - np.eye(25)[0]
        matrix = contrasts @ (covariance.noise * np.eye(25) - covariance.variogram) @ contrasts.T
        quadratic = contrasts @ targets @ np.linalg.solve(matrix, contrasts @ targets)
        return -(24 * np.log(quadratic) + np.linalg.slogdet(matrix)[1]) / 2

    expected = [
        (compute_likelihood(parameters + step) - compute_likelihood(parameters - step)) / 0.04
        for step in 0.02 * np.eye(len(parameters))
    ]
    learner.parameters = parameters
    actual = compute_likelihood_gradient(Covariance(learner.build_kernel(), rows), targets)
    assert actual == pytest.approx(expected, abs=1e-3)


def test_additive_model_matches_ridge_regression():
    n, noise = 15, 0.2
    rows = sample_rows(pyela.BitStrings(n), 200, 1)
    targets = rows.codes @ np.arange(n) + np.random.default_rng(1).normal(50, 3, 200)
    model = fit_additive_model(rows, targets, Distance(np.ones(1), np.ones(n)), noise, 50)
    signs = 2 * rows.codes - 1
    expected = Ridge(alpha=noise * n).fit(signs, targets).predict(signs)
    assert model.predict_values(rows) == pytest.approx(expected, abs=1e-2)


def test_model_uses_rows_outside_its_window():
    rng = np.random.default_rng(1)
    rows, queries = (sample_rows(pyela.BitStrings(100), count, count) for count in (400, 20))
    weights = rng.normal(size=100)
    model = OutputModel(rows.encoding, is_warped=False)
    model.update_posterior(rows, rows.codes @ weights, np.arange(30), 400, rng)
    predictions = model.predict_quantiles(queries, np.zeros(1))[:, 0]
    assert predictions == pytest.approx(queries.codes @ weights, abs=0.1)


@pytest.mark.parametrize(
    ("transform", "sign"), [(np.positive, 0), (np.exp, 1), (lambda x: -np.exp(-x), -1)]
)
def test_selected_warping_undoes_an_exponential(transform, sign):
    rows = sample_rows(pyela.BitStrings(8), 60, 1)
    linear = rows.codes @ np.linspace(0.2, 1.5, 8)
    values = transform(linear)
    covariance = Covariance(build_uniform_kernel(8, 0.9, 1.0, 1e-3), rows)
    warping = select_warping(list_warpings(values), covariance, values)
    targets = warping.warp_values(values)
    assert warping.sign == sign
    assert np.corrcoef(targets, linear)[0, 1] > 0.9999
    assert warping.restore_values(targets) == pytest.approx(values)


@pytest.mark.parametrize("m", [1, 2, 4])
def test_radii_are_proportional_to_hypervolume(m):
    rng = np.random.default_rng(m)
    front = rng.uniform(0.2, 1, (150, m)) ** 3
    directions = acquisition.draw_directions(20_000, m, 1.0, rng)
    volume, unit_volume = (
        np.mean(acquisition.compute_front_radii(points, directions) ** m)
        for points in (front, np.ones((1, m)))
    )
    expected = pyela.indicators.hypervolume(front, np.zeros(m), maximise=True)
    assert volume / unit_volume == pytest.approx(expected, rel=0.03)


def test_greedy_selection_matches_brute_force():
    rng = np.random.default_rng(1)
    volumes, base = rng.random((12, 200)), rng.random(200) / 2
    expected, best = [], base
    for _ in range(6):
        expected.append(np.maximum(volumes, best).sum(axis=1).argmax())
        best = np.maximum(best, volumes[expected[-1]])
    assert acquisition.select_greedily(volumes, base, 6).tolist() == expected
