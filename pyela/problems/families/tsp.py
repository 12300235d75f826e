"""The multi-objective travelling salesperson problem."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pyela._validation.arguments import Seed
from pyela._validation.arrays import Floats
from pyela.problems.families.base import BuiltinProblem, check_array_size, to_instance_array
from pyela.spaces import Permutations, Space


class TSP(BuiltinProblem):
    """The multi-objective travelling salesperson problem: minimise m lengths of a closed tour.

    A solution is a permutation of the cities. A neighbour has one segment reversed (2-opt).

    Parameters
    ----------
    distances : array_like of shape (m, n, n)
        ``distances[k, a, b]`` is the distance from city a to city b in objective k. The matrices
        need not be symmetric, and their diagonals are ignored.

    Notes
    -----
    Evaluating a neighbour takes O(m) time, or O(n * m) if the distances are asymmetric.

    Examples
    --------
    >>> import pyela
    >>> pyela.TSP([[[0, 1, 9], [9, 0, 2], [3, 9, 0]]]).evaluate([[0, 1, 2], [2, 1, 0]])
    array([[ 6.],
           [27.]])
    """

    family = "tsp"

    def __init__(self, distances: ArrayLike) -> None:
        # No tour uses the diagonal, which often holds the maximum 64-bit integer.
        distances = to_instance_array("distances", distances, ignore_diagonal=True)
        super().__init__({"distances": distances}, {})

    @classmethod
    def generate(
        cls, *, n: int, m: int, rho: float = 0.0, rng: Seed = None, n_jobs: int | None = None
    ) -> Self:
        """Generate a map of cities per objective, with rounded Euclidean distances.

        Coordinates are random integers from 0 to 3162.

        Parameters
        ----------
        n : int
            Number of cities.
        m : int
            Number of objectives.
        rho : float, default=0
            Correlation between a city's coordinates in any two maps, from 0 to 1.
        rng : int or numpy.random.Generator, optional
            Seed. By default, each call gives a different instance.
        n_jobs : int, optional
            Number of threads; by default, all cores. The instance does not depend on it.

        Returns
        -------
        TSP
            The instance.

        Examples
        --------
        >>> import pyela
        >>> pyela.TSP.generate(n=100, m=2, rng=1)
        TSP(n=100, m=2, rho=0.0)
        """
        return cls._generate_instance(locals(), rng, n_jobs)

    @staticmethod
    def _build_space(n: int) -> Space:
        return Permutations(n, "2-opt")

    @property
    def coordinates(self) -> Floats | None:
        """The cities' coordinates, of shape (m, n, 2); None unless all distances are EUC_2D."""
        return self._native_instance.arrays.get("coordinates")

    @property
    def distances(self) -> Floats:
        """One matrix per objective, of shape (m, n, n)."""
        coordinates = self.coordinates
        if coordinates is None:
            return self._native_instance.arrays["distances"]
        check_array_size("distances", self.m * self.n**2)
        distances = np.empty((self.m, self.n, self.n))
        x, y = np.moveaxis(coordinates, -1, 0)
        for city in range(self.n):
            squared_distances = (x - x[:, city, None]) ** 2 + (y - y[:, city, None]) ** 2
            distances[:, city] = np.floor(np.sqrt(squared_distances) + 0.5)
        return distances
