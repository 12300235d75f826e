"""Configuration objects for the built-in algorithms.

The C++ engine implements the algorithms, defines their defaults and validates their settings.
"""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

from pyela import _core
from pyela.algorithms.base import BuiltinAlgorithm, format_label


def _get_default(algorithm: str, parameter: str) -> Any:
    return _core.get_algorithm_defaults(algorithm)[parameter]


@dataclass(frozen=True, eq=False)
class _ConfiguredAlgorithm(BuiltinAlgorithm):
    """A built-in algorithm whose dataclass fields are its settings."""

    name: ClassVar[str]

    def __post_init__(self) -> None:
        _ = self.label  # Formatting the label validates the settings.

    @property
    def label(self) -> str:
        """The name in result tables, with the settings that differ from the defaults."""
        settings = asdict(self)
        variant = settings.pop("variant", None)
        return format_label(f"{self.name}_{variant}" if variant else self.name, settings)


@dataclass(frozen=True, eq=False)
class RandomSearch(_ConfiguredAlgorithm):
    """Random search: the non-dominated set of uniformly random solutions, as a baseline.

    Examples
    --------
    >>> RandomSearch().label
    'random'
    """

    name = "random"


@dataclass(frozen=True, eq=False)
class GSEMO(_ConfiguredAlgorithm):
    """G-SEMO: mutate a random member of an unbounded archive, and insert the offspring.

    Notes
    -----
    An offspring replaces an archive member with the same objective vector. Each evaluation costs
    one archive update, at most O(m a) for a members. It follows Liefooghe et al. (2020).

    Examples
    --------
    >>> GSEMO().label
    'gsemo'
    """

    name = "gsemo"


@dataclass(frozen=True, eq=False, kw_only=True)
class IPLS(_ConfiguredAlgorithm):
    """Iterated Pareto local search, which restarts near its archive after each local optimum set.

    Parameters
    ----------
    perturbation : int, default 3
        The number of distinct moves that a restart applies to a random archive member; 1 to 1,000.

    Notes
    -----
    Each step evaluates the entire neighbourhood of one unvisited archive member. An archive update
    costs at most O(m a) for a members. It follows Liefooghe et al. (2020).

    Examples
    --------
    >>> IPLS(perturbation=5).label
    'ipls(perturbation=5)'
    """

    name = "ipls"
    perturbation: int = _get_default(name, "perturbation")


@dataclass(frozen=True, eq=False, kw_only=True)
class Linkage(_ConfiguredAlgorithm):
    """Linkage learning: learn which variables belong together, and exchange them as groups.

    Parameters
    ----------
    batch : int, default 1
        The maximum number of solutions that are evaluated together; 1 to 1,000. Larger batches use
        vectorised functions and workers, but need more evaluations.

    Notes
    -----
    It suits bit strings and integer vectors whose objectives are sums of terms of few variables.
    It is based on the multi-objective parameter-less population pyramid of Przewozniczek et al.

    Examples
    --------
    >>> Linkage(batch=8).label
    'linkage(batch=8)'
    """

    name = "linkage"
    batch: int = _get_default(name, "batch")


@dataclass(frozen=True, eq=False, kw_only=True)
class _PopulationAlgorithm(_ConfiguredAlgorithm):
    population: int = _get_default("nsga2", "population")
    crossover: float | None = None
    mutation: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class NSGA2(_PopulationAlgorithm):
    """NSGA-II: survival by non-dominated rank, then by crowding distance.

    Parameters
    ----------
    population : int, default 100
        The population size; 2 to 10,000.
    crossover : float, optional
        The crossover probability per mating; by default 0.95 on permutations, otherwise 0.9.
    mutation : float, optional
        The mutation probability per variable, or per member of a subset; by default one over their
        number. On permutations, the probability of one swap, by default 0.2.

    Notes
    -----
    Ranking a generation costs at most O(m population²). The defaults are those of Liefooghe et
    al. (2020).

    Examples
    --------
    >>> NSGA2(population=50, crossover=0.8).label
    'nsga2(population=50, crossover=0.8)'
    """

    name = "nsga2"


@dataclass(frozen=True, eq=False, kw_only=True)
class IBEA(_PopulationAlgorithm):
    """IBEA: survival by a fitness that sums a binary quality indicator over the population.

    Parameters
    ----------
    population : int, default 100
        The population size; 2 to 2,500.
    crossover, mutation : float, optional
        The probabilities of the variation operators, as for ``NSGA2``.
    indicator : {"hypervolume", "epsilon"}, default "hypervolume"
        The binary indicator.
    kappa : float, default 0.05
        The fitness scaling factor; 0.002 to 1,000.

    Notes
    -----
    A generation costs O(m population²). The defaults are those of Liefooghe et al. (2020).

    Examples
    --------
    >>> IBEA(indicator="epsilon").label
    'ibea(indicator=epsilon)'
    """

    name = "ibea"
    indicator: Literal["hypervolume", "epsilon"] = _get_default(name, "indicator")
    kappa: float = _get_default(name, "kappa")


@dataclass(frozen=True, eq=False, kw_only=True)
class MOEAD(_PopulationAlgorithm):
    """MOEA/D: one solution for each of ``population`` Chebyshev sub-problems.

    Parameters
    ----------
    population : int, default 100
        The number of sub-problems; 2 to 10,000.
    crossover, mutation : float, optional
        The probabilities of the variation operators, as for ``NSGA2``.
    variant : {"ss", "sc", "cs", "cc"}, optional
        A generational variant. The two characters say whether selection and replacement are
        selfish or collective. By default, each offspring replaces solutions immediately.
    neighbours : int, default 20
        The number of nearest sub-problems that form a mating pool.
    delta : float, default 0.9
        The probability that the pool is those ``neighbours`` rather than the entire population.
    replacements : int, default 2
        The maximum number of solutions that one offspring replaces.
    scale : {"own", "none"}, default "own"
        ``"own"`` divides each objective by the range of its bounds or, without bounds, by its mean
        absolute deviation in the first population. ``"none"`` leaves the objectives unscaled.

    Notes
    -----
    Replacement costs O(m p) per offspring for a pool of p sub-problems. The defaults are those of
    Liefooghe et al. (2020), and the variants are based on Marquet et al. (2014).

    Examples
    --------
    >>> MOEAD(variant="sc", neighbours=10).label
    'moead_sc(neighbours=10)'
    """

    name = "moead"
    variant: Literal["ss", "sc", "cs", "cc"] | None = None
    neighbours: int = _get_default(name, "neighbours")
    delta: float = _get_default(name, "delta")
    replacements: int = _get_default(name, "replacements")
    scale: Literal["own", "none"] = _get_default(name, "scale")


@dataclass(frozen=True, eq=False, kw_only=True)
class Annealing(_ConfiguredAlgorithm):
    """Scalarised annealing, then random Pareto local search, with moves that a model screens.

    Parameters
    ----------
    chains : int, default 8
        The number of annealing chains, which is the size of a batch; 1 to 1,000.

    Notes
    -----
    The schedule depends on the budget, so a short run is not a prefix of a longer one.

    Examples
    --------
    >>> Annealing(chains=16).label
    'annealing(chains=16)'
    """

    name = "annealing"
    chains: int = _get_default(name, "chains")
