"""Sphinx configuration for `python3 dev.py docs`."""

import importlib
import inspect
import re
from pathlib import Path

from sphinx.application import Sphinx

import pyela

ROOT = Path(__file__).resolve().parents[1]
PUBLIC_MODULES = re.findall(r"^\| `(pyela[\w.]*)`", (ROOT / "docs/api.md").read_text(), re.M)

project, release = "pyela", pyela.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "inherited-members": True, "member-order": "bysource"}
numpydoc_show_class_members = False


def append_api_reference(app: Sphinx, page: str, source: list[str]) -> None:
    """Append to api.md an entry for each function and class in a public module's `__all__`."""
    if page != "api":
        return
    for module_name in PUBLIC_MODULES:
        module = importlib.import_module(module_name)
        source[0] += f"\n## {module_name}\n\n```{{eval-rst}}\n.. currentmodule:: {module_name}\n"
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value):
                source[0] += f"\n.. autofunction:: {name}\n"
            elif inspect.isclass(value):
                source[0] += f"\n.. autoclass:: {name}\n"
        source[0] += "```\n"


def is_foreign_member(app: Sphinx, kind: str, name: str, member: object, *_: object) -> bool | None:
    """Skip the members that a class inherits from another library; None leaves it to autodoc."""
    function = getattr(member, "fget", None) or getattr(member, "func", member)
    return None if str(getattr(function, "__module__", "")).startswith("pyela") else True


def unlink_repository_files(app: Sphinx, page: str, source: list[str]) -> None:
    """Replace links to files outside docs/, which the site does not contain, by their text."""
    source[0] = re.sub(r"\[([^\]]+)\]\(\.\./[^)]*\)", r"\1", source[0])


def setup(app: Sphinx) -> None:
    app.connect("autodoc-skip-member", is_foreign_member)
    app.connect("source-read", append_api_reference)
    app.connect("source-read", unlink_repository_files)
