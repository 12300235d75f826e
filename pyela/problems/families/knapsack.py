"""The multi-objective knapsack problem."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pyela._validation.arguments import Seed
from pyela._validation.arrays import Floats, round_to_float64, to_numeric_array
from pyela.problems.families.base import BuiltinProblem, to_instance_array


class Knapsack(BuiltinProblem):
    """The multi-objective knapsack problem: pack n items to maximise m profits.

    A solution is a bit string, with a one for each packed item.

    Parameters
    ----------
    profits : array_like of shape (m, n)
        Each item's profit in each knapsack.
    weights : array_like of shape (m, n) or (n,)
        Each item's weight in each knapsack, or one weight per item for a single constraint.
    capacities : float or array_like of shape (m,)
        Each knapsack's capacity.

    Notes
    -----
    The problem and its repair are those of Zitzler and Thiele (1999). A bit string that exceeds a
    capacity has the profits of its repaired form: items are removed in increasing order of their
    highest profit/weight ratio until all capacities hold. Results contain repaired solutions.
    Evaluating a neighbour takes O(m) time per item that the repaired form gains or loses.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.Knapsack([[4, 1], [2, 3]], weights=[2, 2], capacities=3)
    >>> problem.evaluate([[0, 1], [1, 1]])
    array([[1., 3.],
           [4., 2.]])
    """

    family = "knapsack"

    def __init__(self, profits: ArrayLike, weights: ArrayLike, capacities: ArrayLike) -> None:
        profits = to_instance_array("profits", profits)
        weights = to_instance_array("weights", weights)
        # Capacities are never summed, so a large one such as sys.maxsize may be rounded.
        capacities = round_to_float64(to_numeric_array(capacities, "capacities"), "capacities")
        if profits.ndim == 2 and weights.shape in (profits.shape[1:], (1, profits.shape[1])):
            weights = np.broadcast_to(weights, profits.shape)
        if profits.ndim == 2 and capacities.size == 1:
            capacities = np.full(len(profits), capacities.item())
        super().__init__({"profits": profits, "weights": weights, "capacities": capacities}, {})

    @classmethod
    def generate(
        cls,
        *,
        n: int,
        m: int,
        rho: float = 0.0,
        capacity: float = 0.5,
        rng: Seed = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Generate an instance whose weights and profits are random integers from 10 to 100.

        Parameters
        ----------
        n : int
            Number of items.
        m : int
            Number of knapsacks, and so of objectives.
        rho : float, default=0
            Correlation between an item's profits, with -1 / (m - 1) < rho <= 1.
        capacity : float, default=0.5
            Each capacity, as a fraction of the total weight of all items in that knapsack.
        rng : int or numpy.random.Generator, optional
            Seed. By default, each call gives a different instance.
        n_jobs : int, optional
            Number of threads; by default, all cores. The instance does not depend on it.

        Returns
        -------
        Knapsack
            The instance.

        Examples
        --------
        >>> import pyela
        >>> pyela.Knapsack.generate(n=250, m=2, rng=1)
        Knapsack(n=250, m=2, rho=0.0, capacity=0.5)
        """
        return cls._generate_instance(locals(), rng, n_jobs)

    @property
    def profits(self) -> Floats:
        """Each item's profit in each knapsack, of shape (m, n)."""
        return self._native_instance.arrays["profits"]

    @property
    def weights(self) -> Floats:
        """Each item's weight in each knapsack, of shape (m, n)."""
        return self._native_instance.arrays["weights"]

    @property
    def capacities(self) -> Floats:
        """Each knapsack's capacity, of shape (m,)."""
        return self._native_instance.arrays["capacities"]

    @property
    def known_front(self) -> Floats | None:
        """The Pareto front that a mobkp file lists, of shape (points, m); otherwise None."""
        return self._native_instance.arrays.get("front")
