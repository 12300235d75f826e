import pytest

import pyela

from .counting_function import CountingFunction


@pytest.fixture
def make_problem():
    """Builds a black box on a `CountingFunction`, which is its `f`."""

    def build_problem(space=None, after_call=None, noise=0.0):
        space = space or pyela.BitStrings(30)
        return pyela.BlackBox(CountingFunction(space.n, after_call, noise), space, [True, False])

    return build_problem


@pytest.fixture
def path(tmp_path):
    """The path of a log that does not exist yet."""
    return tmp_path / "log.csv"
