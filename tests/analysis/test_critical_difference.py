"""`compute_critical_difference`, against scipy, scikit-posthocs and brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from scipy import stats

from pyela.analysis import Dataset, NotSupported, compute_critical_difference


def create_dataset(values, maximise=False, groups="instance"):
    runs = pd.DataFrame(values).add_prefix("a").assign(instance=range(len(values)))
    return Dataset(runs=runs, maximise=maximise, groups=groups)


def sample_values(instance_count, algorithm_count):
    """Rounded values, so that there are ties."""
    noise = np.random.default_rng(0).normal(size=(instance_count, algorithm_count))
    return (noise + np.linspace(2, 0, algorithm_count)).round(1)


def list_pair_values(result, matrix):
    first, second = (result.pairs[key].str[1:].astype(int) for key in ("algorithm", "other"))
    return np.asarray(matrix)[first, second]


@pytest.mark.parametrize("algorithm_count", [3, 30])
def test_statistics_match_scipy_and_scikit_posthocs(algorithm_count):
    values = sample_values(25, algorithm_count)
    result = compute_critical_difference(create_dataset(values))
    expected = stats.friedmanchisquare(*values.T)
    assert (result.statistic, result.p) == pytest.approx((expected.statistic, expected.pvalue))
    expected_p = list_pair_values(result, scikit_posthocs.posthoc_nemenyi_friedman(values))
    np.testing.assert_allclose(result.pairs["p"], expected_p, atol=1e-9)
    exceeds = result.pairs["rank_difference"] > result.critical_difference
    assert exceeds.equals(result.pairs["significant"]) and 0 < exceeds.sum() < len(exceeds)


def test_wilcoxon_matches_scikit_posthocs():
    values = sample_values(25, 4)
    result = compute_critical_difference(create_dataset(values), post_hoc="wilcoxon")
    expected = scikit_posthocs.posthoc_wilcoxon(values.T.tolist(), p_adjust="holm")
    np.testing.assert_allclose(result.pairs["p"], list_pair_values(result, expected))
    assert np.isnan(result.critical_difference)
    assert "critical" not in str(result.plot().legends[0].texts)


def test_two_algorithms_give_sign_test_in_indicator_direction():
    result = compute_critical_difference(create_dataset([[1, 0]] * 9 + [[0, 1], [2, 2]], True))
    assert result.statistic == pytest.approx(stats.chisquare([9, 1]).statistic)
    assert result.mean_ranks.to_dict() == pytest.approx({"a0": 12.5 / 11, "a1": 20.5 / 11})
    assert result.critical_difference == pytest.approx(1.959964 / np.sqrt(11))


@pytest.mark.parametrize("post_hoc", ["nemenyi", "wilcoxon"])
def test_cliques_match_brute_force(post_hoc):
    result = compute_critical_difference(create_dataset(sample_values(30, 8)), post_hoc=post_hoc)
    significant = result.pairs.set_index(["algorithm", "other"])["significant"]
    names = result.mean_ranks.index.tolist()
    runs = [names[i : j + 1] for i, j in combinations(range(len(names)), 2)]
    runs = [run for run in runs if not any(significant[pair] for pair in combinations(run, 2))]
    expected = [run for run in runs if not any(set(run) < set(other) for other in runs)]
    assert result.cliques == expected and len(expected) > 1


@pytest.mark.parametrize("post_hoc", ["nemenyi", "wilcoxon"])
def test_equal_algorithms_form_one_clique(post_hoc):
    result = compute_critical_difference(create_dataset(np.ones((6, 3))), post_hoc=post_hoc)
    assert (result.p, result.cliques) == (1, [["a0", "a1", "a2"]])


def test_copies_in_one_group_count_once():
    values = sample_values(8, 3)
    copies = create_dataset(np.tile(values, (5, 1)), groups={i: i % 8 for i in range(40)})
    expected = compute_critical_difference(create_dataset(values))
    assert compute_critical_difference(copies).p == pytest.approx(expected.p)


@pytest.mark.parametrize(
    ("shape", "options", "error", "message"),
    [
        ((5, 3), {}, NotSupported, "6 independent instances"),
        ((9, 1), {}, NotSupported, "two algorithms"),
        ((9, 3), {"alpha": 5}, ValueError, "alpha must be"),
        ((9, 3), {"post_hoc": "nemeny"}, ValueError, "did you mean 'nemenyi'"),
    ],
)
def test_invalid_input_is_rejected(shape, options, error, message):
    with pytest.raises(error, match=message):
        compute_critical_difference(create_dataset(sample_values(*shape)), **options)
