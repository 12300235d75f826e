"""ρmnk-landscapes."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyela._validation.arguments import Seed, validate_float
from pyela._validation.arrays import Floats
from pyela.problems.families.base import BuiltinProblem, to_instance_array


class RMNK(BuiltinProblem):
    """A ρmnk-landscape: m maximised objectives on bit strings, each a mean of n contributions.

    Contribution i to objective j is ``tables[i, index, j]``, where bit b of ``index`` is the
    value of the variable ``links[i, b]``.

    Parameters
    ----------
    links : array_like of shape (n, k + 1) or (m, n, k + 1)
        The variables that each contribution depends on, for all objectives or for each one.
    tables : array_like of shape (n, 2^(k + 1), m)
        The value of each contribution, for each combination of its variables.
    rho : float
        The correlation with which the tables were drawn. It is only recorded.

    Notes
    -----
    The model is that of Verel et al. (2013). Evaluating a neighbour takes O(k * m) time.

    Examples
    --------
    >>> import pyela
    >>> pyela.RMNK([[0], [1]], [[[0.0], [0.5]], [[0.25], [1.0]]], rho=0).evaluate([1, 0])
    array([0.375])
    """

    family = "rmnk"

    def __init__(self, links: ArrayLike, tables: ArrayLike, *, rho: float) -> None:
        links = to_instance_array("links", links)
        links = links[None] if links.ndim == 2 else links
        k = links.shape[-1] - 1 if links.ndim else 0
        parameters = {"rho": validate_float("rho", rho), "k": k}
        super().__init__({"links": links, "tables": tables}, parameters)

    @classmethod
    def generate(
        cls, *, rho: float, m: int, n: int, k: int, rng: Seed = None, n_jobs: int | None = None
    ) -> Self:
        """Generate a landscape with random links, and contributions that are uniform on [0, 1].

        Parameters
        ----------
        rho : float
            Correlation between any two objectives, with -1 / (m - 1) < rho <= 1.
        m : int
            Number of objectives.
        n : int
            Number of bits.
        k : int
            Contribution i depends on bit i and on k others, with 0 <= k < n.
        rng : int or numpy.random.Generator, optional
            Seed. By default, each call gives a different instance.
        n_jobs : int, optional
            Number of threads; by default, all cores. The instance does not depend on it.

        Returns
        -------
        RMNK
            The instance.

        Examples
        --------
        >>> import pyela
        >>> pyela.RMNK.generate(rho=-0.2, m=3, n=128, k=4, rng=1)
        RMNK(n=128, m=3, rho=-0.2, k=4)
        """
        return cls._generate_instance(locals(), rng, n_jobs)

    @property
    def rho(self) -> float:
        """The correlation between objectives with which the tables were drawn."""
        return float(self.parameters["rho"])

    @property
    def k(self) -> int:
        """The maximum number of other bits that a contribution depends on."""
        return int(self.parameters["k"])

    @property
    def links(self) -> NDArray[np.int64]:
        """Each contribution's variables: shape (n, k + 1), or (m, n, k + 1) if per objective."""
        links = self._native_instance.arrays["links"].astype(np.int64)
        return links[0] if (links == links[0]).all() else links

    @property
    def tables(self) -> Floats:
        """The contributions, of shape (n, 2^(k+1), m)."""
        return self._native_instance.arrays["tables"]
