"""`write_report`, and `pyela report` on studies, scenarios and tables."""

import base64
import html
import re
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import analysis
from pyela.analysis import Dataset, Validation, read_table
from pyela.analysis.output.table_formatting import render_text
from pyela.cli import main
from pyela.report import write_report
from pyela.report.study.sections import SECTIONS, select_paper_features

# Names that need escaping in HTML, LaTeX, CSV or a file name.
SPECIAL_NAMES = ["<script>alert(1)</script>", r"$\frac{$ 100%_", "=1+1", "_遺伝\x07/../x"]
FAST_OPTIONS = ["--trees", "3", "--folds", "2", "--jobs", "1"]


def run_report_command(*arguments):
    return main(["report", *map(str, arguments), *FAST_OPTIONS])


def extract_figure_texts(page):
    images = re.findall(r"base64,([^\"]+)", page)
    return [
        [t.strip() for t in ElementTree.fromstring(base64.b64decode(svg)).itertext()]
        for svg in images
    ]


@pytest.fixture(scope="module")
def special_names_report(tmp_path_factory):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.random((60, 5)), columns=[*SPECIAL_NAMES, "rho"])
    features = features.assign(
        instance=[*range(30)] * 2,
        sampling=np.repeat(SPECIAL_NAMES[:2], 30),
        evaluations=np.repeat([1, 9], 30),
        **{f"{name}_se": 0.1 for name in SPECIAL_NAMES},
    )
    runs = pd.DataFrame(rng.random((30, 4)), columns=SPECIAL_NAMES).assign(instance=range(30))
    data = Dataset(features, runs, indicator=f"{SPECIAL_NAMES[1]}!", maximise=True)
    out = tmp_path_factory.mktemp("special")
    validation = Validation(folds=2, trees=3, n_jobs=1)
    # The report's 6,000 trees would take seconds.
    importance = analysis.feature_importance(data, trees=5, validation=validation)
    with mock.patch.object(analysis, "feature_importance", return_value=importance):
        return write_report(data, out, title=SPECIAL_NAMES[0], validation=validation)


def test_write_report_links_all_files_from_self_contained_page(special_names_report):
    # There is one checkpoint, and no grid of parameters.
    sections = [name for name in SECTIONS if name not in ("anytime", "configuration")]
    assert list(special_names_report.results) == sections
    page = special_names_report.path.read_text("utf-8")
    files = {path.name for path in special_names_report.path.parent.iterdir()} - {"index.html"}
    assert files >= {f"{name}.{kind}" for name in sections for kind in ("csv", "tex", "pdf")}
    assert files == set(re.findall(r'(?:href|src)="(?!#|data:)([^"]+)', page))


def test_write_report_escapes_special_names_in_all_formats(special_names_report):
    page, directory = special_names_report.path.read_text("utf-8"), special_names_report.path.parent
    assert "<script" not in page and html.escape(SPECIAL_NAMES[0]) in page
    assert {*SPECIAL_NAMES[:3], "_遺伝 /../x"} <= set(extract_figure_texts(page)[2])  # a legend
    assert read_table(directory / "algorithms.csv")["algorithm"].tolist() == SPECIAL_NAMES
    assert "\n'=1+1," in (directory / "algorithms.csv").read_text("utf-8")
    assert r"\$\textbackslash{}frac\{\$ 100\%\_" in (directory / "algorithms.tex").read_text(
        "utf-8"
    )


def test_docstring_and_manual_list_every_section():
    manual = (Path(__file__).parents[2] / "docs" / "analysis.md").read_text("utf-8")
    for name in SECTIONS:
        assert f'"{name}"' in write_report.__doc__ and f"\n| `{name}` | " in manual


def test_result_repr_includes_caption_and_table(special_names_report):
    for result in special_names_report.results.values():
        text = repr(result)
        assert text.startswith(result.caption.replace("\x07", " "))
        assert render_text(result.summary()) in text


@pytest.fixture
def csv_directory(tmp_path, monkeypatch):
    """The working directory, with the features f.csv and the runs r.csv of one algorithm."""
    monkeypatch.chdir(tmp_path)
    x = np.arange(20)
    pd.DataFrame({"instance": x, "x": x, "y": x % 3}).to_csv("f.csv", index=False)
    pd.DataFrame({"instance": x, "algorithm": "a", "error": x}).to_csv("r.csv", index=False)
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "expected_output", "expected_reason"),
    [
        (["--features", "f.csv"], "Kendall", "needs runs"),
        (["--runs", "r.csv"], "virtual best", "needs features"),
        (
            ["--features", "f.csv", "--runs", "r.csv", "--only", "prediction,merit"],
            "adj. R²",
            "two algorithms",
        ),
    ],
)
def test_report_command_omits_unsupported_sections(
    csv_directory, capsys, arguments, expected_output, expected_reason
):
    assert run_report_command(*arguments, "--out", "out") == 0
    assert expected_output in capsys.readouterr().out
    assert expected_reason in (csv_directory / "out" / "index.html").read_text("utf-8")


@pytest.mark.usefixtures("skip_figures")
def test_report_command_replaces_only_files_of_earlier_report(csv_directory):
    assert run_report_command("--features", "f.csv", "--out", "out") == 0
    (csv_directory / "out" / "unrelated.csv").write_text("unrelated")
    assert run_report_command("--runs", "r.csv", "--out", "out") == 0
    assert {path.stem for path in (csv_directory / "out").iterdir()} == {
        "index",
        "algorithms",
        "unrelated",
    }
    (csv_directory / "out" / "association.csv").write_text("unrelated")
    assert run_report_command("--features", "f.csv", "--out", "out") == 2
    assert (csv_directory / "out" / "association.csv").read_text() == "unrelated"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give either"),
        (["absent"], "absent: No such file"),
        (["f.csv"], "--features or --runs"),
        (["--runs", "r.csv", "--out", "."], "neither empty nor an earlier report"),
        (["--runs", "r.csv", "--only", "merits"], "did you mean 'merit'"),
        (["--runs", "r.csv", "--only", ""], "at least one section"),
        (["--runs", "r.csv", "--only", "merit"], "nothing to report"),
        (["--runs", "r.csv", "--indicator", "eror"], "did you mean 'error'"),
    ],
)
def test_report_command_prints_one_error_line_for_invalid_input(
    csv_directory, capsys, arguments, message
):
    assert run_report_command(*arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    specification = {
        "instances": {
            "problem": "rmnk",
            "n": [8, 10],
            "m": 2,
            "k": [0, 2, 4],
            "rho": [-0.5, 0, 0.5],
        },
        "features": [
            {"sampling": "enumeration"},
            {"sampling": "random_walk", "length": 20, "measures": "sup"},
        ],
        "runs": {"algorithms": ["gsemo", "ipls"], "budget": {"share": 0.1}, "repeats": 3},
    }
    return pyela.Study.run(
        specification, tmp_path_factory.mktemp("study"), n_jobs=1, progress=False
    )


@pytest.mark.usefixtures("skip_figures")
def test_report_command_gives_same_table_for_study_and_csv_export(study, tmp_path, capsys):
    study.to_csv(tmp_path / "csv")
    assert run_report_command(study.folder, "--only", "prediction") == 0
    assert (
        run_report_command(tmp_path / "csv", "--only", "prediction", "--out", tmp_path / "out") == 0
    )
    first, second = (
        read_table(f / "prediction.csv") for f in (study.folder / "report", tmp_path / "out")
    )
    pd.testing.assert_frame_equal(first, second)
    sets = [
        "all features",
        "global features",
        "local features (random walk)",
        "{k/n, ρ, m, n}",
        "{m, n}",
    ]
    assert first["set"].tolist() == sets * 2
    assert capsys.readouterr().out.count("global features") == 4


@pytest.mark.usefixtures("figures")
def test_write_report_omits_models_for_three_instances(study, tmp_path):
    dataset = Dataset.of(study).sample(3, rng=0)
    report = write_report(dataset, tmp_path, validation=Validation(n_jobs=1))
    assert list(report.results) == ["algorithms", "anytime", "association"]


def test_report_command_reads_aslib_scenario(shared_data_directory, tmp_path, capsys):
    assert (
        run_report_command(
            shared_data_directory / "aslib" / "CPMP-2015", "--only", "merit", "--out", tmp_path
        )
        == 0
    )
    assert "virtual best 227.605" in capsys.readouterr().out


@pytest.mark.usefixtures("skip_figures")
def test_report_command_notes_failed_instances(tmp_path, capsys):
    def make_problem_or_fail(k: int):
        if k == 3:
            raise RuntimeError("no <licence>")
        return pyela.RMNK.generate(rho=0, m=2, n=8, k=k, rng=1)

    specification = {
        "instances": {"factory": make_problem_or_fail, "k": [0, 1, 2, 3]},
        "runs": {"algorithms": ["gsemo", "ipls"], "budget": 20, "repeats": 2},
    }
    with pytest.warns(RuntimeWarning):
        pyela.Study.run(specification, tmp_path, n_jobs=1, progress=False)
    assert run_report_command(tmp_path) == 0
    assert "on 3 instances" in capsys.readouterr().out
    assert "no &lt;licence&gt;" in (tmp_path / "report" / "index.html").read_text("utf-8")


@pytest.mark.usefixtures("skip_figures")
def test_report_command_notes_omission_of_requested_section(csv_directory, capsys):
    assert (
        run_report_command("--features", "f.csv", "--runs", "r.csv", "--only", "algorithms,merit")
        == 0
    )
    assert "no section 'merit': selection needs at least two" in capsys.readouterr().err


@pytest.mark.usefixtures("skip_figures")
def test_report_command_keeps_numeric_suffix_in_directory_name(csv_directory):
    for name in ("landscape.8.1", "landscape.8.2"):
        pyela.RMNK.generate(rho=0, m=2, n=8, k=int(name[-1]), rng=1).save(name)
        assert main(["report", name, "--jobs", "1"]) == 0
    assert len(list(csv_directory.glob("landscape.8.?-report/index.html"))) == 2


@pytest.mark.usefixtures("skip_figures")
def test_report_command_includes_run_notes_of_study(tmp_path, capsys):
    specification = {
        "instances": {"problem": "mubqp", "n": 20, "m": 2, "rho": -0.9, "density": 0.5},
        "runs": {"algorithms": ["gsemo"], "budget": 100, "indicator": ["epsilon", "hv_deviation"]},
    }
    pyela.Study.run(specification, tmp_path, n_jobs=1, progress=False)
    assert run_report_command(tmp_path) == 2
    assert "use epsilon_additive" in capsys.readouterr().err
    assert run_report_command(tmp_path, "--indicator", "hv_deviation") == 0
    assert "epsilon is NaN" in (tmp_path / "report" / "index.html").read_text("utf-8")


def test_select_paper_features_restricts_only_complete_sets():
    names = pyela.catalogue().query("needs.str.startswith('random walk')")
    paper_features = set(names["name"][names["source"].str.contains("liefooghe2020")])
    columns = [*paper_features, "step_cor_rws", "fv_avg_avg_rws"]
    features = pd.DataFrame(np.ones((3, len(columns))), columns=columns).assign(instance=range(3))
    assert set(select_paper_features(Dataset(features)).table) == paper_features
    incomplete = features[["instance", "step_cor_rws", "inf_avg_rws"]]
    assert set(select_paper_features(Dataset(incomplete)).table) == {"step_cor_rws", "inf_avg_rws"}
