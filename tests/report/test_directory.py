"""What a report does to the files in its output directory."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import analysis
from pyela.analysis import Dataset, Validation
from pyela.report import write_portrait, write_report

VALUES = np.arange(8)
FEATURES = pd.DataFrame({"instance": VALUES, "x": VALUES, "y": VALUES % 3})
RUNS = pd.DataFrame({"instance": VALUES, "algorithm": "a", "error": VALUES})


def write_test_report(directory, features=FEATURES, runs=RUNS, sections=None):
    data = Dataset(features, runs)
    return write_report(data, directory, sections=sections, validation=Validation(n_jobs=1))


def read_files(directory, pattern="*"):
    return {path.name: path.read_bytes() for path in directory.glob(pattern)}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    report = write_test_report(tmp_path_factory.mktemp("original"))
    assert list(report.results) == ["algorithms", "association"]
    return report.path.parent


@pytest.fixture
def directory(original, tmp_path):
    return shutil.copytree(original, tmp_path / "report")


def test_partial_report_keeps_and_links_files_of_other_sections(directory):
    (directory / "association.tex").write_text("edited")
    expected, old_table = read_files(directory, "association.*"), read_files(directory, "al*.csv")
    page = write_test_report(
        directory, runs=RUNS.assign(error=VALUES**2), sections=["algorithms"]
    ).path
    assert read_files(directory, "association.*") == expected
    assert read_files(directory, "al*.csv") != old_table
    assert set(re.findall(r'href="(association[^"]*)"', page.read_text("utf-8"))) == set(expected)
    with pytest.raises(pyela.InputError, match=r"association\.tex was edited"):
        write_test_report(directory)


def test_full_report_after_partial_report_restores_original(directory, original):
    write_test_report(directory, sections=["algorithms"])
    write_test_report(directory)
    assert read_files(directory) == read_files(original)


def test_report_deletes_obsolete_files_unless_edited(directory):
    (directory / "association.tex").write_text("edited")
    write_portrait(pyela.RMNK.generate(rho=0, m=2, n=6, k=1, rng=1), directory, rng=1, n_jobs=1)
    assert read_files(directory, "a*") == {"association.tex": b"edited"}


@pytest.mark.parametrize("name", ["algorithms.tex", "association.pdf", "index.html"])
def test_report_rejects_edited_file_before_analyses(directory, monkeypatch, name):
    (directory / name).write_bytes((directory / name).read_bytes() + b"edited")
    expected = read_files(directory)
    monkeypatch.setattr(analysis, "compare_algorithms", lambda _: pytest.fail("an analysis ran"))
    with pytest.raises(pyela.InputError, match=f"{name} was edited"):
        write_test_report(directory)
    assert read_files(directory) == expected


def test_report_rejects_file_edited_during_analyses(directory, monkeypatch):
    compare_algorithms = analysis.compare_algorithms

    def write_edit_and_compare(data):
        (directory / "algorithms.tex").write_text("edited")
        return compare_algorithms(data)

    monkeypatch.setattr(analysis, "compare_algorithms", write_edit_and_compare)
    with pytest.raises(pyela.InputError, match="was edited"):
        write_test_report(directory, sections=["algorithms"])
    assert (directory / "algorithms.tex").read_text() == "edited"


def test_report_rejects_earlier_report_without_checksums(tmp_path):
    (tmp_path / "index.html").write_text('<meta name="generator" content="pyela 0.1.0">')
    with pytest.raises(pyela.InputError, match="has no checksum"):
        write_test_report(tmp_path)


def test_interrupted_report_leaves_earlier_report(directory, original, monkeypatch):
    write_bytes = Path.write_bytes

    def write_or_interrupt(path, content):
        if path.suffix == ".pdf":
            raise KeyboardInterrupt
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_test_report(directory, features=None, runs=RUNS.assign(error=VALUES**2))
    assert read_files(directory) == read_files(original)


def test_write_report_takes_one_section_and_only_dataset(tmp_path):
    assert list(write_test_report(tmp_path, sections="algorithms").results) == ["algorithms"]
    with pytest.raises(pyela.InputError, match=r"must be a Dataset, .* got a DataFrame"):
        write_report(RUNS, tmp_path)
