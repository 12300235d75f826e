"""Link features separate interactions from the rounding and noise of an objective."""

import numpy as np
import pytest

import pyela
from pyela import AdaptiveWalk, RandomWalk
from pyela.landscape import FeatureWarning, measure_sampling

BITS = pyela.BitStrings(50)
WALK = RandomWalk(measures="link")


def round_significant(values, digits):
    unit = 10 ** (np.floor(np.log10(np.abs(values))) - digits + 1)
    return np.round(values / unit) * unit


ROUNDINGS = {
    "three decimals": lambda values: values.round(3),
    "two decimals": lambda values: values.round(2),
    "significant digits": lambda values: round_significant(values, 4),
    "float32": lambda values: values.astype(np.float32),
    "float16": lambda values: values.astype(np.float16),
    "scaled and shifted": lambda values: values.round(3) * np.pi + 0.123,
    "integers": lambda values: (1000 * values).round(),
    "float64 offset": lambda values: values + 1e12,
    "float32 offset": lambda values: (values + 1e4).astype(np.float32),
}


def compute_features(function, space=BITS, sampling=WALK, seed=1):
    problem = pyela.BlackBox(function, space, maximise=[True, True], vectorized=True)
    features = pyela.features(problem, sampling, rng=seed)
    return features.rename(lambda name: name.removesuffix("_rws").removesuffix("_aws"))


def make_linear(seed=1):
    weights = np.random.default_rng(seed).random((50, 2))
    return lambda x: x @ weights


def make_chain():
    """Return a function in which each bit interacts with the two adjacent bits."""
    linear, couplings = make_linear(), np.random.default_rng(2).uniform(0.3, 1, (49, 2))
    return lambda x: linear(x) + (x[:, 1:] * x[:, :-1]) @ couplings


def add_noise(function, deviation):
    rng = np.random.default_rng(3)
    return lambda x: function(x) + rng.normal(0, deviation, (len(x), 2))


@pytest.mark.parametrize("rounding", ROUNDINGS.values(), ids=ROUNDINGS)
@pytest.mark.parametrize("sampling", [WALK, AdaptiveWalk(10, measures="link")], ids=["rws", "aws"])
@pytest.mark.parametrize("seed", range(2))
def test_link_count_is_zero_for_rounded_linear_function(rounding, sampling, seed):
    linear = make_linear(seed)
    assert compute_features(lambda x: rounding(linear(x)), BITS, sampling, seed)["link_count"] < 1


@pytest.mark.parametrize("rounding", ROUNDINGS.values(), ids=ROUNDINGS)
def test_link_features_of_interactions_survive_rounding(rounding):
    chain = make_chain()
    expected, actual = compute_features(chain), compute_features(lambda x: rounding(chain(x)))
    assert expected["link_count"] == pytest.approx(2, abs=0.1)
    assert actual.to_numpy() == pytest.approx(expected.to_numpy(), rel=0.05)


@pytest.mark.parametrize("space", [pyela.Permutations(20), pyela.Integers([4] * 20)], ids=str)
def test_link_count_ignores_rounding_and_noise_in_other_spaces(space):
    costs = np.random.default_rng(1).random((20, 20, 2))

    def sum_costs(x):
        return costs[np.arange(20), x].sum(axis=1)

    expected = compute_features(sum_costs, space)["link_count"]
    for function in (lambda x: sum_costs(x).round(3), add_noise(sum_costs, 1e-4)):
        assert compute_features(function, space)["link_count"] == pytest.approx(expected, rel=0.02)
    with pytest.warns(FeatureWarning, match="noise"):
        assert np.isnan(compute_features(add_noise(sum_costs, 1), space)["link_count"])


@pytest.mark.parametrize("degree", [2, 24])
@pytest.mark.parametrize(("max_weight", "offset"), [(1, 0), (1000, 0), (10**6, 0), (10, 10**14)])
def test_link_count_includes_unit_interactions_of_integer_function(degree, max_weight, offset):
    weights = np.random.default_rng(1).integers(max_weight, size=(50, 2))

    def sum_products(x):
        shifts = range(1, degree // 2 + 1)
        products = sum((x * np.roll(x, shift, axis=1)).sum(axis=1) for shift in shifts)
        return x @ weights + products[:, None] + offset

    assert compute_features(sum_products)["link_count"] == pytest.approx(degree)


@pytest.mark.parametrize("factor", [1e15, -1e200, 3e306])
def test_link_count_is_unchanged_by_factor_that_makes_every_value_integer(factor):
    chain, sampling = make_chain(), RandomWalk(20, share=0.2, measures="link")
    expected = compute_features(chain, BITS, sampling)["link_count"]
    assert compute_features(lambda x: chain(x) * factor, BITS, sampling)["link_count"] == expected


def test_link_count_includes_weak_interactions_between_all_moves():
    linear = make_linear()
    assert compute_features(lambda x: linear(x) ** 2)["link_count"] == pytest.approx(49, abs=0.5)


def test_link_count_ignores_weak_noise():
    assert compute_features(add_noise(make_linear(), 1e-3))["link_count"] < 0.1
    expected = compute_features(make_chain())["link_count"]
    actual = compute_features(add_noise(make_chain(), 1e-3))["link_count"]
    assert actual == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("deviation", [0.1, 10])
@pytest.mark.parametrize("sampling", [WALK, RandomWalk(30, share=0.3, measures="link")])
def test_link_features_are_nan_with_warning_for_strong_noise(deviation, sampling):
    with pytest.warns(FeatureWarning, match="link_count_rws.* noise .* objective 1 of 2"):
        features = compute_features(add_noise(make_chain(), deviation), BITS, sampling)
    assert features[["link_count", "link_drift", "link_cor"]].isna().all()


def test_standard_error_of_link_count_ignores_rounding():
    # Without one of few walks, the scale of the objectives changes considerably.
    linear, sampling = make_linear(), RandomWalk(10, walks=3, measures="link", standard_errors=True)
    for seed in range(5):
        actual = compute_features(lambda x: linear(x).round(2), BITS, sampling, seed)
        assert actual["link_count"] == actual["link_count_rws_se"] == 0


def test_link_features_are_independent_of_thread_count():
    chain = make_chain()
    problem = pyela.BlackBox(lambda x: chain(x).round(2), BITS, [True, True], vectorized=True)
    # A smaller sample is measured on one thread, whatever the thread count.
    sampling = RandomWalk(200, walks=3, measures="link")
    serial, parallel = (measure_sampling(problem, sampling, 1, count).values for count in (1, 2))
    assert list(serial) == list(parallel)


def test_link_count_includes_absolute_value_of_integer_function():
    def compute_distances(x):
        return np.abs(x.sum(axis=1, keepdims=True) - np.array([24.0, 25.0]))

    assert compute_features(compute_distances)["link_count"] > 1
