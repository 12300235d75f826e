"""The examples and links of the README, the manual and the docstrings."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import pytest

import pyela

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A Python block, and the text block directly after it, which holds its output.
EXAMPLE_PATTERN = re.compile(
    r"^```python\n((?:(?!```).*\n)*)```\n(?:\n```text\n((?:(?!```).*\n)*)```)?", re.M
)
EXAMPLES = {page.name: EXAMPLE_PATTERN.findall(page.read_text()) for page in PAGES}
SEPARATOR = "<end of example>"


@pytest.mark.parametrize("page", [name for name, examples in EXAMPLES.items() if examples])
def test_page_examples_print_documented_output(page, tmp_path, run_python):
    script = tmp_path / "example.py"
    script.write_text("".join(f"{code}\nprint({SEPARATOR!r})\n" for code, _ in EXAMPLES[page]))
    result = run_python([script], cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    outputs = result.stdout.split(f"{SEPARATOR}\n")[:-1]
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for (_, expected), actual in zip(EXAMPLES[page], outputs, strict=True):
        if expected:
            assert doctest.OutputChecker().check_output(expected, actual, flags), actual


def test_docstring_examples_print_documented_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [each.name for each in pkgutil.walk_packages(pyela.__path__, "pyela.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 20
    assert sum(result.failed for result in results) == 0


def test_catalogue_page_matches_generator():
    page = runpy.run_path(str(ROOT / "docs/make_catalogue.py"))["render_page"]()
    assert (ROOT / "docs/catalogue.md").read_text() == page + "\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
