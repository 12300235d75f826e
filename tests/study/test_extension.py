"""A changed specification either extends a study to the result of a single run, or is rejected."""

import pytest

import pyela
from pyela import InputError, Study
from pyela.study.execution import task_execution
from pyela.study.storage import compatibility

WALK = {"sampling": "random_walk", "length": 10, "measures": ["hv", "inf"]}
LATIN = {
    "problem": "rmnk",
    "design": "latin",
    "n": 9,
    "m": 2,
    "k": 1,
    "rho": {"low": -1, "high": 1},
}
MQAP = {"problem": "mqap", "n": 5, "m": 2}
# One entry per call of the black box (its batch size) or of the custom algorithm (its seed).
CALLS = []


def make_counting_problem(n, rng):
    landscape = pyela.RMNK.generate(rho=-0.5, m=2, n=n, k=2, rng=rng)

    def evaluate_batch(x):
        CALLS.append(len(x))
        return landscape.evaluate(x, n_jobs=1)

    return pyela.BlackBox(evaluate_batch, pyela.BitStrings(n), [True, False], vectorized=True)


def evaluate_seed_bits(problem, budget, seed):
    CALLS.append(seed)
    problem.evaluate([(seed >> bit) & 1 for bit in range(problem.n)])


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ({}, {"instances__k": [2, 3, 1], "instances__replicates": 2}),
        ({}, {"runs__repeats": 5, "runs__algorithms": ["random", "ipls", "gsemo"]}),
        ({"runs__reference": "exact"}, {"runs__repeats": 5, "instances__m": [2, 3]}),
        ({"runs__keep_fronts": True}, {"runs__repeats": 5, "runs__keep_fronts": False}),
        ({"runs__budget": 3000}, {"runs__repeats": 4}),
        ({"instances": MQAP, "runs__reference": "exact"}, {"runs__repeats": 9}),
        ({"instances": MQAP}, {"instances": [LATIN | {"count": 2}, MQAP | {"rho": [0.5, 0]}]}),
        ({"instances": LATIN | {"count": 3}}, {"instances": LATIN | {"count": 11}}),
        ({}, {"features": [{"sampling": "adaptive_walk", "walks": 2}, WALK | {"length": [5, 10]}]}),
        ({"runs": None}, {"runs": {"algorithms": "ipls", "budget": 9}}),
    ],
)
def test_extended_study_equals_single_run(make_spec, run_study, assert_same_tables, before, added):
    run_study(make_spec(**before))
    extended_spec = make_spec(**before | added)
    assert_same_tables(run_study(extended_spec), run_study(extended_spec, "single_run"))


def test_added_runs_change_scores_against_best_known_front(make_spec, run_study):
    before = run_study(make_spec(runs__repeats=1)).runs
    after = run_study(make_spec(runs__repeats=20)).runs.query("run == 0").reset_index(drop=True)
    assert (after.epsilon >= before.epsilon).all()
    assert (after.epsilon > before.epsilon).any()


def test_extension_computes_only_added_sampling(make_spec, run_study, monkeypatch):
    run_study(make_spec())
    measured, measure_sampling = [], task_execution.measure_sampling

    def record_sampling(problem, sampling, *arguments):
        measured.append(sampling)
        return measure_sampling(problem, sampling, *arguments)

    monkeypatch.setattr(task_execution, "measure_sampling", record_sampling)
    monkeypatch.setattr(task_execution, "score_runs", None)
    run_study(make_spec(features=WALK | {"length": [10, 20]}))
    assert [sampling.length for sampling in measured] == [20] * 4


@pytest.mark.parametrize("reference", ["best_known", "exact"])
def test_extension_calls_black_box_only_for_new_runs(
    make_spec, run_study, assert_same_tables, reference
):
    common = {
        "instances": {"factory": make_counting_problem, "n": [7, 8]},
        "runs__reference": reference,
    }
    directory = run_study(make_spec(**common)).folder
    CALLS.clear()
    extended_spec = make_spec(**common, runs__repeats=5)
    expected = Study.estimate(extended_spec, directory)
    assert not CALLS
    extended = run_study(extended_spec)
    assert sum(CALLS) == expected.black_box_evaluations == 2 * (2 * 3 * 40 + 8)
    assert_same_tables(extended, run_study(extended_spec, "single_run"))


def test_extension_does_not_rerun_custom_algorithm(make_spec, run_study, assert_same_tables):
    run_study(make_spec(runs__algorithms=evaluate_seed_bits))
    CALLS.clear()
    extended_spec = make_spec(runs__algorithms=["gsemo", evaluate_seed_bits])
    extended = run_study(extended_spec)
    assert not CALLS
    assert_same_tables(extended, run_study(extended_spec, "single_run"))


def test_rerun_of_finished_study_changes_no_file(make_spec, run_study, read_files):
    directory = run_study(make_spec()).folder
    before = read_files(directory)
    assert run_study(make_spec()).finished
    assert read_files(directory) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 4}, "4 stored instances .* seed was 3, now 4"),
        ({"instances__k": 1}, r"2 stored instances .* instances.k was \[1, 3\], now 1"),
        ({"runs__budget": 50}, "runs.budget was 40, now 50"),
        ({"runs__repeats": 1}, "runs.repeats was 2, now 1"),
        ({"runs__algorithms": "ipls"}, "runs.algorithms.gsemo was removed"),
        ({"runs__algorithms": ["ipls", {"name": "random", "label": "gsemo"}]}, 'now "random"'),
        ({"runs__indicator": "epsilon"}, "runs.indicator hv_deviation was removed"),
        ({"runs__reference": "exact"}, "runs.reference was"),
        ({"runs": None}, "runs was removed"),
        ({"features": WALK | {"length": 11}}, "length=10 was removed"),
        (
            {"features": WALK | {"measures": "inf"}},
            "no longer selects the stored column hv_avg_rws and 4 more",
        ),
    ],
)
def test_incompatible_change_is_rejected_with_difference(
    make_spec, run_study, read_files, change, message
):
    directory = run_study(make_spec()).folder
    before = read_files(directory)
    with pytest.raises(InputError, match=message):
        run_study(make_spec(**change))
    assert read_files(directory) == before


def test_addition_without_results_can_be_reverted(make_spec, run_study):
    run_study(make_spec())
    with pytest.warns(RuntimeWarning, match="4 of 4 instances failed"):
        run_study(
            make_spec(runs__algorithms=["gsemo", "ipls", lambda problem, budget, seed: 1 / 0])
        )
    study = run_study(make_spec())
    assert study.finished
    assert study.failures.empty


def test_other_pyela_version_can_read_but_not_extend(make_spec, run_study, monkeypatch):
    run_study(make_spec())
    monkeypatch.setattr(compatibility, "__version__", "99")
    assert run_study(make_spec()).finished
    with pytest.raises(InputError, match=f"pyela was {pyela.__version__}, now 99"):
        run_study(make_spec(runs__repeats=3))
    assert run_study(make_spec(runs__repeats=3), accept_new_code=True).runs.run.max() == 2


@pytest.fixture
def spec_path(tmp_path):
    """A specification file whose pattern matches two different instance files named a.dat."""
    for seed in (1, 2):
        (tmp_path / f"data/{seed}").mkdir(parents=True)
        pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=seed).save(tmp_path / f"data/{seed}/a.dat")
    path = tmp_path / "files.toml"
    path.write_text('instances.files = "data/**/*.dat"\nruns = { algorithms = "ipls", budget = 9 }')
    return path


def test_instance_file_is_identified_by_content(tmp_path, spec_path, run_study, assert_same_tables):
    first = run_study(spec_path).instances
    assert first.file.tolist() == ["data/1/a.dat", "data/2/a.dat"]
    text = (tmp_path / "data/1/a.dat").read_bytes()
    (tmp_path / "data/1/a.dat").unlink()
    (tmp_path / "data/0.dat").write_bytes(text.replace(b"\n", b" \r\n"))
    (tmp_path / "data/copy.dat").write_bytes(text)
    moved = run_study(spec_path)
    assert moved.instances.instance.tolist() == first.instance.tolist()
    assert moved.instances.file.tolist() == ["data/0.dat", "data/2/a.dat"]
    assert_same_tables(moved, run_study(spec_path, "single_run"))


def test_instance_file_with_new_content_is_rejected(tmp_path, spec_path, run_study):
    run_study(spec_path)
    pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=3).save(tmp_path / "data/1/a.dat")
    with pytest.raises(InputError, match="its content changed"):
        run_study(spec_path)


def test_run_study_records_failure_for_invalid_instance_file(tmp_path, spec_path, run_study):
    (tmp_path / "data/truncated.dat").write_text((tmp_path / "data/1/a.dat").read_text()[:400])
    with pytest.warns(RuntimeWarning, match="1 of 3 instances failed.*: data/truncated.dat"):
        assert len(run_study(spec_path).instances) == 2
    pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=3).save(tmp_path / "data/truncated.dat")
    study = run_study(spec_path)
    assert (len(study.instances), len(study.failures)) == (3, 0)


def list_adjacent_swaps(x):
    return [[*x[:i], x[i + 1], x[i], *x[i + 2 :]] for i in range(len(x) - 1)]


@pytest.mark.parametrize(
    "space",
    [
        pyela.Subsets(7, 3),
        pyela.Permutations(4, "insertion"),
        pyela.Permutations(4, list_adjacent_swaps),
        pyela.Integers({"a": range(2, 9), "b": range(5)}, neighbourhood="step"),
    ],
)
def test_study_of_each_space_extends_and_scores_against_exact_front(
    make_spec, run_study, assert_same_tables, space
):
    def make_problem():
        def evaluate(x):
            first, second, *_ = x.values() if isinstance(x, dict) else x
            return {"time": 1 + first, "gain": 1 + first + second}

        return pyela.BlackBox(evaluate, space, minimise="time", maximise="gain")

    samplings = [pyela.RandomWalk(10), pyela.Enumeration()]
    changes = {"instances": {"factory": make_problem}, "features": samplings}
    changes |= {"runs__algorithms": ["gsemo", "ipls", "random"], "runs__budget": 400}
    run_study(make_spec(**changes))
    specification = make_spec(**changes, runs__repeats=3)
    study = run_study(specification)
    assert_same_tables(study, run_study(specification, "single_run"))
    assert (study.runs.query("algorithm == 'random' and checkpoint == 2").epsilon == 1).all()
