"""The multi-objective quadratic assignment problem."""

from typing import Literal, Self

from numpy.typing import ArrayLike

from pyela._validation.arguments import Seed
from pyela._validation.arrays import Floats
from pyela.problems.families.base import BuiltinProblem
from pyela.spaces import Permutations, Space


class MQAP(BuiltinProblem):
    """The multi-objective quadratic assignment problem: locate n facilities to minimise m costs.

    A solution is a permutation p that assigns facility i to location ``p[i]``. Cost k is the sum
    over i and j of ``flows[k, i, j] * distances[p[i], p[j]]``. A neighbour swaps two facilities.

    Parameters
    ----------
    distances : array_like of shape (n, n)
        Distances between locations. They need not be symmetric.
    flows : array_like of shape (m, n, n)
        For each objective, the flows between facilities. They need not be symmetric.

    Notes
    -----
    The problem is that of Knowles and Corne (2003). Evaluating a neighbour takes O(n * m) time.

    Examples
    --------
    >>> import pyela
    >>> pyela.MQAP([[0, 2], [3, 0]], [[[0, 1], [0, 0]], [[0, 0], [5, 0]]]).evaluate([1, 0])
    array([ 3., 10.])
    """

    family = "mqap"

    def __init__(self, distances: ArrayLike, flows: ArrayLike) -> None:
        super().__init__({"distances": distances, "flows": flows}, {})

    @classmethod
    def generate(
        cls,
        *,
        n: int,
        m: int,
        rho: float = 0.0,
        kind: Literal["uniform", "real-like"] = "uniform",
        stream: Literal["pyela", "knowles-corne"] = "pyela",
        overlap: float = 1.0,
        min_exponent: float = -5.0,
        max_exponent: float = 5.0,
        spread: float = 0.0,
        cluster_size: int = 1,
        radius: float = 100.0,
        rng: Seed = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Generate an instance with one of Knowles and Corne's two generators.

        Parameters
        ----------
        n : int
            Number of facilities.
        m : int
            Number of objectives.
        rho : float, default=0
            How closely each further flow follows the first, from -1 to 1. It is not a Pearson
            correlation.
        kind : {"uniform", "real-like"}, default="uniform"
            A uniform instance has distances and flows from 1 to 100. A real-like one has clustered
            locations, and flows that span orders of magnitude.
        stream : {"pyela", "knowles-corne"}, default="pyela"
            The random number generator. "knowles-corne" reproduces a published file, if ``rng`` is
            the seed in its header.
        overlap : float, default=1
            Real-like only: the fraction of flows that depend on those of the first objective.
        min_exponent, max_exponent : float, default=-5 and 5
            Real-like only: flows range from 10^min_exponent to 10^max_exponent, rounded down.
        spread : float, default=0
            Real-like only: the maximum distance of a cluster from the centre.
        cluster_size : int, default=1
            Real-like only: the maximum number of locations in a cluster.
        radius : float, default=100
            Real-like only: the radius of a cluster.
        rng : int or numpy.random.Generator, optional
            Seed. By default, each call gives a different instance.
        n_jobs : int, optional
            Number of threads; by default, all cores. The instance does not depend on it.

        Returns
        -------
        MQAP
            The instance.

        Examples
        --------
        >>> import pyela
        >>> pyela.MQAP.generate(n=50, m=3, rho=0.4, kind="uniform", rng=1)
        MQAP(n=50, m=3, kind='uniform', rho=0.4)
        """
        return cls._generate_instance(locals(), rng, n_jobs)

    @staticmethod
    def _build_space(n: int) -> Space:
        return Permutations(n)

    @property
    def distances(self) -> Floats:
        """The distances between locations, of shape (n, n)."""
        return self._native_instance.arrays["distances"]

    @property
    def flows(self) -> Floats:
        """The flows between facilities, of shape (m, n, n)."""
        return self._native_instance.arrays["flows"]
