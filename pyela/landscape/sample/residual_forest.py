"""Extremely randomised trees for what an additive model leaves unexplained."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import nnls
from sklearn.tree import ExtraTreeRegressor

from pyela._validation.arrays import Floats
from pyela.landscape.sample.design_matrices import Indices
from pyela.spaces import Codes

# Each group of trees sees this many of the leading factors. A tree splits greedily, so it finds a
# pure interaction only among few factors.
_GROUP_FACTOR_COUNTS = (2, 4, 8, 16, 48)
_TREES_PER_GROUP = 8
# Each tree leaves out one of this many parts of the rows.
_PART_COUNT = 4


class ResidualForest:
    """Groups of trees, weighted by their out-of-bag predictions of ``residuals``.

    ``factors`` lists the columns of ``codes``, by descending priority.

    Attributes
    ----------
    out_of_bag_predictions : ndarray of shape (rows,)
        For each training row, the prediction of the trees that left it out.
    """

    def __init__(self, codes: Codes, residuals: Floats, factors: Indices, rng: Generator) -> None:
        self._factors = factors[: _GROUP_FACTOR_COUNTS[-1]]
        inputs = codes[:, self._factors].astype(np.float32)
        # Rounding keeps the last bits of LAPACK's results from deciding between equal splits.
        targets = np.round(residuals * 2**16) / 2**16
        state = np.random.RandomState(rng.integers(2**31))
        counts = sorted({min(count, len(factors)) for count in _GROUP_FACTOR_COUNTS})
        groups: list[list[ExtraTreeRegressor]] = [[] for _ in counts]
        predictions = np.zeros((len(counts), len(codes)))
        for _ in range(_TREES_PER_GROUP // _PART_COUNT):
            for held_out in np.array_split(rng.permutation(len(codes)), _PART_COUNT):
                training = np.delete(np.arange(len(codes)), held_out)
                for count, trees, sums in zip(counts, groups, predictions, strict=True):
                    tree = ExtraTreeRegressor(max_features=0.8, random_state=state)
                    tree.fit(inputs[training, :count], targets[training], check_input=False)
                    sums[held_out] += tree.predict(inputs[held_out, :count], check_input=False)
                    trees.append(tree)
        predictions *= _PART_COUNT / _TREES_PER_GROUP
        weights = nnls(predictions.T, targets)[0]
        self.out_of_bag_predictions: Floats = weights @ predictions
        self._groups = [
            group for group in zip(weights, counts, groups, strict=True) if group[0] > 0
        ]

    def add_changes(self, codes: Codes, donors: Codes, changes: Floats) -> Floats:
        """Return the predictions for ``codes``.

        ``changes[factor, trial, row]`` gains the change in a row's prediction when that factor
        takes its value from ``donors[trial, row]``.
        """
        total = np.zeros(len(codes))
        for weight, count, trees in self._groups:
            factors = self._factors[:count]
            inputs = codes[:, factors].astype(np.float32)
            trials = np.tile(inputs, (count, len(donors), 1, 1))
            for column, factor in enumerate(factors):
                trials[column, :, :, column] = donors[:, :, factor]
            predictions = _average_predictions(trees, inputs)
            changes[factors] += weight * (_average_predictions(trees, trials) - predictions)
            total += weight * predictions
        return total


def _average_predictions(trees: list[ExtraTreeRegressor], inputs: NDArray[np.float32]) -> Floats:
    rows = inputs.reshape(-1, inputs.shape[-1])
    predictions = [tree.predict(rows, check_input=False) for tree in trees]
    return np.asarray(np.mean(predictions, axis=0)).reshape(inputs.shape[:-1])
