"""A black box that records its calls, and readers of its instance report."""

import html
import re

import moocore
import numpy as np

import pyela
from pyela.analysis import read_table
from pyela.report import write_portrait


class CountingFunction:
    """Two pseudo-random linear objectives; it records each solution that it is called with."""

    def __init__(self, interrupted_call=None):
        self.calls, self.interrupted_call = [], interrupted_call

    def __call__(self, x):
        if len(self.calls) == self.interrupted_call:
            raise KeyboardInterrupt
        self.calls.append(tuple(x.tolist()))
        return compute_objectives(self.calls[-1])


def compute_objectives(x):
    return [sum(value * ((i * i * k + 3) % 11) for i, value in enumerate(x, 1)) for k in (1, 7)]


def make_problem(space, function=None, **options):
    return pyela.BlackBox(function or CountingFunction(), space, maximise=[True, False], **options)


def write_and_read_page(problem, directory, **options):
    page = write_portrait(problem, directory, rng=1, **options)
    return html.unescape(page.read_text("utf-8"))


def read_cost(text):
    return int(re.search(r"<dt>Cost</dt><dd>([\d,]+)", text)[1].replace(",", ""))


def assert_front_is_nondominated_set(directory, solutions):
    solutions = np.array(solutions)
    objectives = np.array([compute_objectives(x) for x in solutions.tolist()])
    is_best = moocore.is_nondominated(objectives, maximise=[True, False], keep_weakly=True)
    expected = np.hstack([solutions, objectives])[is_best]
    actual = read_table(directory / "solutions.csv").to_numpy()
    assert sorted(actual.tolist()) == sorted(expected.tolist())
