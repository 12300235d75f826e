"""Parsing of specifications, and the error message of each kind of mistake."""

import pytest

from pyela import BitStrings, InputError, Permutations
from pyela.study.specification.budget import parse_budget
from pyela.study.specification.parser import read_specification

TOML = """
seed = 3
[instances]
problem = "rmnk"
n = [8, 9]
m = 2
k = [1, 3]
rho = -0.3
[[features]]
sampling = "random_walk"
length = 10
measures = ["inf", "hv"]
[runs]
algorithms = ["gsemo", "ipls"]
budget = 40
repeats = 2
checkpoints = 2
"""


@pytest.mark.parametrize(
    "text", [TOML, "\ufeff" + TOML.replace("\n", "\r\n"), TOML.upper(), TOML.replace("40", "4e1")]
)
def test_toml_variants_parse_like_dict(tmp_path, make_spec, text):
    (tmp_path / "study.toml").write_bytes(text.encode())
    assert (
        read_specification(tmp_path / "study.toml").to_json()
        == read_specification(make_spec()).to_json()
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TOML.encode("utf-16"), "not UTF-8"),
        (b"seed = 1\nrho = 0,5", "line 2"),
        (b"", "missing"),
        pytest.param(b"seed = " + b"1" * 5000, "5000 digits", id="long integer"),
    ],
)
def test_invalid_toml_error_names_file(tmp_path, content, message):
    (tmp_path / "study.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        read_specification(tmp_path / "study.toml")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sead": 1}, "'sead'; did you mean 'seed'"),
        ({"seed": "1"}, "seed must be an integer"),
        ({"runs__repeat": 3}, "runs: unknown key 'repeat'; did you mean 'repeats'"),
        ({"runs__Repeats": 3}, "runs: repeats is given twice"),
        ({"runs__budget": None}, "runs: budget is missing"),
        ({"runs__budget": {"shar": 0.1}}, "runs: budget: .*did you mean 'share'"),
        ({"runs__budget": 0.1}, "runs: budget must be an integer"),
        ({"runs__checkpoints": [50]}, "runs: a checkpoint"),
        ({"runs__algorithms": ["gsem"]}, "runs: algorithms: .*gsemo"),
        ({"runs__algorithms": []}, "algorithms is an empty list"),
        ({"runs__algorithms": [{"name": "ipls", "perturbaton": 2}]}, "perturbation"),
        ({"runs__algorithms": ["ipls", {"name": "gsemo", "label": "ipls"}]}, "two are labelled"),
        (
            {
                "runs__algorithms": {"name": "nsga2", "population": range(2, 99)},
                "runs__repeats": 1e5,
            },
            "runs: on one instance: .* at most 1000000 runs",
        ),
        ({"runs__checkpoints": 1e4, "runs__repeats": 1e4}, "limit of 100000000 scores"),
        ({"runs__indicator": "epsilom"}, "did you mean 'epsilon'"),
        ({"runs__archive": "yes"}, "archive must be true or false"),
        ({"runs": 5}, "runs: expected a table"),
        ({"runs": None, "features": None}, "nothing to compute"),
        ({"features": [{"sampling": "randomwalk"}]}, "did you mean 'random_walk'"),
        ({"features": [{"samplin": "random_walk"}]}, "did you mean 'sampling'"),
        ({"features": [{"sampling": "random_walk", "lenght": 5}]}, "did you mean 'length'"),
        ({"features": [{"sampling": "enumeration"}, 3]}, r"features\[2\]: expected a table"),
        ({"features": [{"sampling": "random_walk", "measures": "innf"}]}, "features: .*innf"),
        ({"instances__roh": 0}, "instances: unknown key 'roh'; did you mean 'rho'"),
        ({"instances__problem": None, "instances__problme": "rmnk"}, "did you mean 'problem'"),
        ({"instances__problem": "rmkn"}, "did you mean 'rmnk'"),
        ({"instances__k": None}, "instances: k is missing"),
        ({"instances__n": [8, "9"]}, "n must be an integer"),
        ({"instances__n": {"low": 9, "high": 8}}, "n: low is 9"),
        ({"instances__n": {"low": 1, "high": 10**15}}, "exceed the limit"),
        ({"instances__rho": {"low": 0, "high": 1}}, "rho: a grid needs a list"),
        ({"instances__rho": [0, 1.5]}, "instances: .*rho"),
        ({"instances__rho": float("nan")}, "rho must be finite"),
        ({"instances__k": 20}, "no combination is valid"),
        ({"instances__count": 20}, "count needs design"),
        ({"instances__design": "latin"}, "count is missing"),
        ({"instances": {"files": ["nowhere/*.dat"]}}, "no file matches"),
        ({"instances": {"factory": "nowhere.py:make"}}, "cannot load nowhere.py"),
    ],
)
def test_invalid_specification_is_rejected_before_any_work(
    tmp_path, make_spec, run_study, changes, message
):
    with pytest.raises(InputError, match=message):
        run_study(make_spec(**changes))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("lengths", [[3, 4], (3, 4), range(3, 5)])
def test_label_is_extended_for_any_sequence(make_spec, lengths):
    features = {"sampling": "random_walk", "length": lengths, "label": "walk"}
    samplings = read_specification(make_spec(features=features)).settings.samplings
    assert list(samplings) == ["walk length=3", "walk length=4"]


def test_unknown_preset_error_suggests_nearest():
    with pytest.raises(InputError, match="did you mean 'select-mqap'"):
        read_specification("select_mqap")


@pytest.mark.parametrize(
    ("budget", "checkpoints", "space", "expected"),
    [
        ({"per_variable": 0.1}, 1, BitStrings(30), (3,)),
        ({"share": 0.5}, 4, Permutations(3), (1, 2, 3, 3)),
        ({"per_neighbour": 10}, [-5, 20, 999], Permutations(4), (20, 55, 60, 60)),
        (100, [-1, 100, 7], BitStrings(9), (7, 99, 100)),
    ],
)
def test_compute_checkpoints_scales_with_space(budget, checkpoints, space, expected):
    assert parse_budget(budget, checkpoints).compute_checkpoints(space) == expected
