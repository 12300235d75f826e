"""Multi-objective unconstrained binary quadratic programming."""

from typing import Self

from numpy.typing import ArrayLike

from pyela._validation.arguments import Seed
from pyela._validation.arrays import Floats
from pyela.problems.families.base import BuiltinProblem


class MUBQP(BuiltinProblem):
    """Multi-objective unconstrained binary quadratic programming.

    A solution is a bit string x. Objective k is ``x @ matrices[k] @ x``, and is maximised.

    Parameters
    ----------
    matrices : array_like of shape (m, n, n)
        One matrix per objective. They need not be symmetric.

    Notes
    -----
    Evaluating a neighbour takes O(m) time.

    Examples
    --------
    >>> import pyela
    >>> pyela.MUBQP([[[1, 2], [0, -4]], [[0, 0], [5, 1]]]).evaluate([1, 1])
    array([-1.,  6.])
    """

    family = "mubqp"

    def __init__(self, matrices: ArrayLike) -> None:
        super().__init__({"matrices": matrices}, {})

    @classmethod
    def generate(
        cls,
        *,
        n: int,
        m: int,
        rho: float = 0.0,
        density: float = 0.8,
        rng: Seed = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Generate an instance whose entries are random integers from -100 to 100.

        Parameters
        ----------
        n : int
            Number of bits.
        m : int
            Number of objectives.
        rho : float, default=0
            Correlation between an entry's values in any two matrices, with -1 / (m - 1) < rho <= 1.
        density : float, default=0.8
            Probability that an entry is drawn. Otherwise it is 0 in every matrix.
        rng : int or numpy.random.Generator, optional
            Seed. By default, each call gives a different instance.
        n_jobs : int, optional
            Number of threads; by default, all cores. The instance does not depend on it.

        Returns
        -------
        MUBQP
            The instance.

        Examples
        --------
        >>> import pyela
        >>> pyela.MUBQP.generate(n=100, m=2, rho=-0.5, rng=1)
        MUBQP(n=100, m=2, rho=-0.5, density=0.8)
        """
        return cls._generate_instance(locals(), rng, n_jobs)

    @property
    def matrices(self) -> Floats:
        """One matrix per objective, of shape (m, n, n)."""
        return self._native_instance.arrays["matrices"]
