"""An objective function that records its calls, and the front that they must give."""

import moocore
import numpy as np


class CountingFunction:
    """Two conflicting sums of a solution.

    ``after_call(x, objectives, call_count)`` may raise, or return the result of the call.
    """

    def __init__(self, n, after_call=None, noise=0.0):
        self.weights = np.random.default_rng(n).normal(size=(n, 2))
        self.calls, self.after_call, self.noise = [], after_call, noise
        self.rng = np.random.default_rng(0)

    def __call__(self, x):
        self.calls.append(tuple(x.tolist()))
        objectives = self.compute_exact(x) + self.noise * self.rng.normal(size=2)
        return self.after_call(x, objectives, len(self.calls)) if self.after_call else objectives

    def compute_exact(self, x):
        return np.asarray(x) @ self.weights

    @property
    def repeat_count(self):
        return len(self.calls) - len(set(self.calls))


def assert_front_of_calls(result, f, is_included=lambda x: True):
    points = np.array([f.compute_exact(x) for x in f.calls if is_included(x)])
    expected = points[moocore.is_nondominated(points, maximise=[True, False])]
    np.testing.assert_array_equal(np.unique(result.objectives, axis=0), np.unique(expected, axis=0))
