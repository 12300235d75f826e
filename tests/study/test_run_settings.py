"""The settings `archive` and `deduplicate` of a study's runs."""

import pytest

import pyela
from pyela import InputError, Study


def test_archive_is_default_and_stored_setting_is_kept(make_spec, run_study, assert_same_tables):
    nsga2 = {"runs__algorithms": "nsga2(population=2)", "runs__budget": 200}
    assert_same_tables(
        run_study(make_spec(**nsga2), "default"),
        run_study(make_spec(**nsga2, runs__archive=True), "true"),
    )
    run_study(make_spec(**nsga2, runs__archive=False))
    extended = run_study(make_spec(**nsga2, runs__repeats=3))
    assert_same_tables(
        extended, run_study(make_spec(**nsga2, runs__repeats=3, runs__archive=False), "false")
    )
    with pytest.raises(InputError, match=r"runs\.archive was false, now true"):
        run_study(make_spec(**nsga2, runs__repeats=3, runs__archive=True))


def test_deduplicated_runs_count_distinct_solutions(make_spec, run_study):
    calls = []

    def make_problem():
        def evaluate(x):
            calls.append(x.tobytes())
            return 1 + x.sum(), 9 - x[:4].sum()

        return pyela.BlackBox(evaluate, pyela.BitStrings(5), [True, True])

    def make_budget_spec(budget, deduplicate):
        runs = {"algorithms": "gsemo", "repeats": 1, "budget": budget, "deduplicate": deduplicate}
        return make_spec(instances={"factory": make_problem}, features=None, runs=runs)

    for budget, expected_count in (20, 20), (1000, 32):
        calls.clear()
        specification = make_budget_spec(budget, deduplicate=True)
        assert run_study(specification, str(budget)).finished
        run_calls = calls[16:]  # The fingerprint makes the first 16.
        assert len(run_calls) == len(set(run_calls)) == expected_count
        assert Study.estimate(specification).run_evaluations == expected_count
    with pytest.raises(InputError, match=r"runs\.deduplicate was true, now false"):
        run_study(make_budget_spec(20, deduplicate=False), "20")
    with pytest.raises(InputError, match="deduplicate must be"):
        run_study(make_budget_spec(20, deduplicate="yes"))
