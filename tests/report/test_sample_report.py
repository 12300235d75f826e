"""The report on a table, a log or a result."""

import html
import itertools
import re
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.cli import main
from pyela.report import html_writer, write_sample_report
from pyela.report.rows import difficulty

pytestmark = [
    pytest.mark.filterwarnings("ignore::pyela.EvaluationWarning"),
    pytest.mark.usefixtures("skip_figures"),
]

# The function that `skip_figures` replaces, for the tests that render figures.
RENDER_FIGURE = html_writer._render_figure
SPACE = pyela.Integers(
    {"codec": ["lz4", "xz"], "level": range(1, 10), "threads": [1, 2, 4, 64], "window": range(9)}
)


def read_sections(path):
    page = path.read_text("utf-8")
    assert not re.search(r"\bnan\b", re.sub(r"<img[^>]*>", "", page), re.IGNORECASE)
    matches = re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL)
    return {name: html.unescape(re.sub("<[^>]+>", " ", text)) for name, text in matches}


def measure_compression(x):
    if x["threads"] == 64:
        raise MemoryError
    cpu_time = x["level"] * (4 if x["codec"] == "xz" else 1)
    return {
        "size": 60 - 3 * x["level"] - 20 * (x["codec"] == "xz"),
        "time": cpu_time / x["threads"],
    }


def solve_compression(budget, **options):
    problem = pyela.BlackBox(measure_compression, SPACE, minimise=["size", "time"])
    return pyela.solve(
        problem, budget=budget, algorithms="random", on_error="skip", rng=1, **options
    )


def test_result_and_its_log_give_findings_that_match_the_function(tmp_path, capsys):
    log = tmp_path / "log.csv"
    result = solve_compression(160, log=log)
    sections = read_sections(result.write_report(tmp_path / "result"))
    knee = result.select_knee()
    assert f"has codec = {knee['codec']}, level = {knee['level']}," in sections["front"]
    solutions = pd.read_csv(tmp_path / "result" / "solutions.csv")
    pd.testing.assert_frame_equal(solutions, result.to_frame())
    assert re.search(r"size depends most on codec \(\d+ %\) and level \(", sections["variables"])
    assert "little depends on window:" in sections["variables"]
    assert "In size, no pair" in sections["interactions"]
    assert "In time, these interact" in sections["interactions"]
    assert "window" not in sections["interactions"]
    assert re.search("Structure of size.*close to a sum", sections["difficulty"])
    assert re.search("Structure of time.*close to a product", sections["difficulty"])
    failure_count = (result.history["status"] == "failed").sum()
    assert f"with threads = 64 ({failure_count} solutions)" in sections["next"]
    assert "uniform rows" not in sections["next"]

    points = result.history[["size", "time"]].reset_index().merge(solutions[["size", "time"]])
    last_change = points.groupby(["size", "time"])["index"].min().max() + 1
    assert f"at evaluation {last_change} of 160" in sections["convergence"]
    curve = pd.read_csv(tmp_path / "result" / "convergence.csv", index_col=0)["hypervolume"]
    pd.testing.assert_series_equal(curve, result.compute_convergence())

    output_directory = tmp_path / "log"
    assert (
        main(["report", "--minimise", "size,time", str(log), "--out", str(output_directory)]) == 0
    )
    captured = capsys.readouterr()
    assert captured.out == f"Report: {output_directory / 'index.html'}\n"
    assert "failed" in captured.err and "absent" not in captured.err
    from_log = read_sections(output_directory / "index.html")
    for name in ("convergence", "variables", "interactions", "sample"):
        assert from_log[name] == sections[name]
    assert f"with threads = 64 ({failure_count} solutions)" in from_log["next"]


def test_report_suggests_search_by_recent_progress(tmp_path):
    bits = np.unique(pyela.BitStrings(10).sample_solutions(40, rng=1), axis=0)
    frame = pd.DataFrame(bits).assign(f=range(len(bits)), status="ok", seconds=1.0, message="")
    improving = read_sections(write_sample_report(frame, tmp_path, maximise="f"))
    assert "Continue the search" in improving["next"]
    stalled = read_sections(write_sample_report(frame, tmp_path, minimise="f"))
    assert "last improved at evaluation 1 of" in stalled["convergence"]
    assert "added little" in stalled["next"]
    assert "If these rows come from one" in (tmp_path / "index.html").read_text("utf-8")


def test_suggested_call_continues_from_result(tmp_path):
    result = solve_compression(12)
    next_steps = read_sections(result.write_report(tmp_path))["next"]
    budget = int(re.search(r"solve\(problem, budget=(\d+), initial=result\)", next_steps)[1])
    assert len(solve_compression(budget, initial=result).history) == 12 + budget


def test_report_claims_nothing_about_noise(tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(0, 3, (60, 8))).drop_duplicates()
    frame[["f", "g"]] = rng.normal(size=(len(frame), 2))
    sections = read_sections(write_sample_report(frame, tmp_path, minimise=["f", "g"]))
    assert "convergence" not in sections
    assert sections["variables"].count("do not show what matters") == 2
    assert sections["interactions"].count("no pair stands out") == 2
    assert "neither clearly conflict nor agree" in sections["difficulty"]
    assert "the models explain little" in sections["difficulty"]


def test_report_does_not_exclude_insignificant_interaction(tmp_path):
    rng = np.random.default_rng(1)
    bits = np.unique(rng.integers(0, 2, (40, 8)), axis=0)
    signs = 2 * bits - 1
    # The pair has 0.3 / 8.55, or 3.5 %, of the variance; 2 % would be listed.
    values = signs.sum(axis=1) + 0.3**0.5 * signs[:, 0] * signs[:, 1]
    frame = pd.DataFrame(bits).assign(f=values + rng.normal(0, 0.5, len(bits)))
    sections = read_sections(write_sample_report(frame, tmp_path, minimise="f"))
    assert "close to a sum" in sections["difficulty"]
    assert "no pair stands out. That does not rule out" in sections["interactions"]


@pytest.mark.parametrize(
    ("row_count", "expected"), [(100, "too few to show or exclude"), (1000, "says little")]
)
def test_report_excludes_global_trend_only_with_enough_rows(row_count, expected):
    distances = SimpleNamespace(
        neighbour_correlations=np.array([0.8]),
        neighbour_distance=1.0,
        best_distance_correlations=[0.2],
    )
    sample = MagicMock(is_complete=False, objective_names=["f"])
    sample.__len__.return_value = row_count
    analysis = SimpleNamespace(distances=distances, ranks=np.arange(row_count))
    evidence = SimpleNamespace(
        analysis=analysis, sample=sample, varying_objectives=[0], may_be_biased=False
    )
    assert expected in list(difficulty._describe_ruggedness(evidence))[-1]


def test_report_suggests_neighbourhood_of_tour(tmp_path):
    lengths = np.random.default_rng(1).random((7, 7))
    lengths += lengths.T
    problem = pyela.BlackBox(
        lambda x: (lengths[x, np.roll(x, 1)].sum(),), pyela.Permutations(7), [False]
    )
    result = pyela.solve(problem, budget=50, algorithms="random", rng=1)
    assert 'Permutations(7, "2-opt")' in read_sections(result.write_report(tmp_path))["next"]


def test_report_escapes_names_and_values(tmp_path, monkeypatch):
    monkeypatch.setattr(html_writer, "_render_figure", RENDER_FIGURE)
    variable, objective = "<b>$\\bad{$\x1b", "=1+<i>$\\bad{$"
    rows = itertools.product(["<script>", "$\\bad{$", "=cmd()"], range(2))
    frame = pd.DataFrame(rows, columns=[variable, "y"])
    frame[objective], frame["g"] = np.arange(6) * 1e307, [2, 1, 9, 8, 0, 4]
    page = write_sample_report(frame, tmp_path, maximise=objective, minimise="g", title="<u>")
    assert not re.search("<(b|i|u|script)>|\x1b", page.read_text("utf-8"))
    assert (tmp_path / "effects.pdf").read_bytes().startswith(b"%PDF")
    for path in tmp_path.glob("*.csv"):
        assert not re.search('(^|,)"?=', path.read_text("utf-8"), re.MULTILINE)


@pytest.mark.parametrize("row_count", [1, 2, 5])
@pytest.mark.parametrize("objectives", [["time"], ["time", "constant"]], ids="-".join)
def test_report_on_few_rows_has_front_and_no_claims(tmp_path, row_count, objectives):
    frame = pd.DataFrame({"a": [1, 2, 3, 1, 2], "b": list("pqpqp"), "time": range(5)})
    frame = frame.assign(constant=1)[:row_count]
    sections = read_sections(write_sample_report(frame, tmp_path, minimise=objectives))
    assert "a = 1" in sections["front"]
    assert list(sections) == ["front", "difficulty", "next", "sample"]
    assert "Structure" not in sections["difficulty"]
    assert "pyela.solve(" in sections["next"]


def test_report_without_feasible_row(tmp_path):
    log = tmp_path / "log.csv"
    problem = pyela.BlackBox(
        lambda x: {"f": 1.0, "load": 2.0}, SPACE, minimise="f", output_limits={"load": (None, 1)}
    )
    result = pyela.solve(problem, budget=12, algorithms="random", rng=1, log=log)
    for path in (
        result.write_report(tmp_path / "result"),
        write_sample_report(log, tmp_path / "log", minimise="f"),
    ):
        sections = read_sections(path)
        assert "No feasible solution was found" in sections["front"]
        assert re.search(r"(1\d) of \1 solutions violated a constraint", sections["difficulty"])
        assert "initial=[solution]" in sections["next"]


def test_report_names_cause_if_objective_has_no_number(tmp_path):
    frame = pd.DataFrame({"codec": ["xz", "zstd"], "time": [2, 1]})
    page = write_sample_report(frame, tmp_path, minimise="codec").read_text("utf-8")
    assert "No row is feasible; in row 0, codec is 'xz'." in html.unescape(page)


def test_result_without_history_gets_report_of_its_front(tmp_path, monkeypatch):
    problem = pyela.RMNK.generate(rho=-0.4, m=3, n=10, k=1, rng=1)
    optima = pyela.pareto_set(problem)
    assert list(read_sections(optima.write_report(tmp_path))) == ["front"]
    assert len(pd.read_csv(tmp_path / "solutions.csv")) == len(optima) > 25
    monkeypatch.setattr(html_writer, "_render_figure", RENDER_FIGURE)
    run = pyela.run(problem, "gsemo", budget=50, rng=1)
    assert list(read_sections(run.write_report(tmp_path))) == ["front", "convergence"]


def test_write_report_keeps_directory_with_other_files(tmp_path):
    (tmp_path / "thesis.tex").write_text("draft")
    with pytest.raises(pyela.InputError, match="neither empty nor an earlier report"):
        solve_compression(5).write_report(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_report_command_adds_sections_to_instance_report_of_complete_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [(a, b, 3 * a + b, a * b) for a in range(3) for b in range(3)]
    pd.DataFrame(rows, columns=["a", "b", "cost-", "gain+"]).to_csv("grid.csv", index=False)
    assert main(["report", "grid.csv"]) == 0
    sections = read_sections(tmp_path / "grid-report" / "index.html")
    expected = ["words", "front", "network", "walk", "features", "stability", "variables"]
    assert list(sections)[:7] == expected
    assert "cost- depends most on a (90 %) and b (10 %)" in sections["variables"]


def test_report_command_gives_known_front_of_sparse_table(shared_data_directory, tmp_path):
    table = shared_data_directory / "moot" / "SS-H.csv"
    assert main(["report", str(table), "--out", str(tmp_path)]) == 0
    sections = read_sections(tmp_path / "index.html")
    assert "19 solutions, with 11 distinct objective vectors" in sections["front"]
    assert "walk" not in sections


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "name the objective columns"),
        (["--minimise"], "as in --minimise size,time"),
        (["--minimise", "tme"], "no column 'tme'"),
        (["--minimise", "time", "--budget", "100"], "evaluates nothing"),
    ],
)
def test_report_command_rejects_invalid_options_for_table(tmp_path, capsys, options, message):
    (table := tmp_path / "table.csv").write_text("a,b,time\n1,1,5\n1,2,6\n2,1,7\n")
    assert main(["report", str(table), "--out", str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_report_command_takes_direction_before_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    runs = [(f"i{i}", name, i + offset) for i in range(4) for offset, name in enumerate("ab")]
    frame = pd.DataFrame(runs, columns=["instance", "algorithm", "score"])
    frame.to_csv("data/runs.csv", index=False)
    pages = []
    for arguments in (["--maximise", "data"], ["data", "--maximise"], ["data", "--minimise"]):
        assert main(["report", *arguments, "--only", "algorithms"]) == 0
        pages.append((tmp_path / "data-report" / "index.html").read_text("utf-8"))
    assert pages[0] == pages[1] != pages[2]
