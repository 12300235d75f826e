"""Every name in the API reference has a complete numpydoc docstring."""

import importlib
import inspect
import re
from pathlib import Path

import pytest
from numpydoc.validate import validate

API_PAGE = Path(__file__).parents[1] / "docs" / "api.md"
PUBLIC_MODULES = re.findall(r"^\| `(pyela[\w.]*)`", API_PAGE.read_text(), re.M)
# Missing docstring, unknown or misordered sections, and missing or wrong parameters and results.
MEMBER_CHECKS = {"GL06", "GL07", "GL08", "PR01", "PR02", "PR03", "PR04", "PR07", "RT01", "RT03"}
# A top-level function or class also needs an example.
TOP_LEVEL_CHECKS = MEMBER_CHECKS | {"EX01"}


def list_public_names():
    for module_name in PUBLIC_MODULES:
        module = importlib.import_module(module_name)
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value) or inspect.isclass(value):
                yield f"{module_name}.{name}", value


PUBLIC_NAMES = dict(list_public_names())


def list_errors(name, checks):
    return [f"{name}: {text}" for code, text in validate(name)["errors"] if code in checks]


def is_own_public_method(name, member):
    """An override inherits its docstring, which is checked in the base class."""
    is_ours = str(getattr(member, "__module__", "")).startswith("pyela")
    return is_ours and not name.startswith("_") and not hasattr(member, "__override__")


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_public_name_has_numpydoc_sections(name):
    value, checks, errors = PUBLIC_NAMES[name], TOP_LEVEL_CHECKS, []
    if inspect.isclass(value):
        docstring = inspect.getdoc(value)
        is_result = "Attributes\n---" in docstring and "Parameters\n---" not in docstring
        # Users do not construct results and exceptions, so these need no parameters or example.
        if is_result or issubclass(value, Exception):
            checks = {"GL06", "GL07", "GL08"}
        for member_name, member in inspect.getmembers(value, inspect.isroutine):
            if is_own_public_method(member_name, member):
                errors += list_errors(f"{name}.{member_name}", MEMBER_CHECKS)
    assert errors + list_errors(name, checks) == []


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_public_signatures_can_be_inspected(name):
    """`inspect.signature` evaluates annotations, and one such as `pd.Series[str]` then raises."""
    value = PUBLIC_NAMES[name]
    members = inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else []
    functions = [member for key, member in members if is_own_public_method(key, member)]
    for function in [value, *functions]:
        if not inspect.isclass(function) or inspect.isfunction(function.__init__):
            assert "ForwardRef" not in str(inspect.signature(function))
