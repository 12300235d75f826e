"""Samplings: which solutions to evaluate, and which measures to compute on them."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import ClassVar

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import validate_float, validate_integer
from pyela._validation.fields import validate_boolean
from pyela.landscape.measures import CustomMeasure, MeasureFunction, Measures, validate_measures
from pyela.problems import to_problem


@dataclass(frozen=True, repr=False)
class Sampling:
    """Base class of ``Enumeration``, ``RandomWalk`` and ``AdaptiveWalk``.

    Samplings are immutable and hashable.

    Attributes
    ----------
    kind : {"enumeration", "random_walk", "adaptive_walk"}
        The subclass, as a study's specification names it.
    measures : tuple or None
        The selected names and the custom measures, or None for the default features.
    """

    kind: ClassVar[str]

    _: KW_ONLY
    measures: Measures | None = None

    def __post_init__(self) -> None:
        if type(self) is Sampling:
            raise InputError(
                "Sampling is a base class; use Enumeration, RandomWalk or AdaptiveWalk"
            )
        validators = {
            "measures": validate_measures,
            "share": validate_float,
            "standard_errors": validate_boolean,
        }
        for field in fields(self):
            value = getattr(self, field.name)
            # None is valid only where it is the default.
            if value is not None or field.default is not None:
                validate = validators.get(field.name, validate_integer)
                object.__setattr__(self, field.name, validate(field.name, value))
        if self.custom_measures and self.kind == "enumeration":
            raise InputError("a custom measure needs a RandomWalk or an AdaptiveWalk")
        self.build_native_sampling()  # Validates ranges, combinations and measure names.

    @property
    def custom_measures(self) -> dict[str, MeasureFunction]:
        """The Python functions among ``measures``, by name."""
        measures = vars(self)["measures"] or ()
        return {each.name: each.function for each in measures if isinstance(each, CustomMeasure)}

    def build_native_sampling(self) -> _core.Sampling:
        """Build the C++ object of this sampling. For internal use.

        Returns
        -------
        pyela._core.Sampling
            The sampling, with defaults for the fields that the subclass lacks.
        """
        settings = vars(self)
        return _core.Sampling(
            self.kind,
            settings.get("walks", 1),
            settings.get("length"),
            settings.get("share"),
            settings.get("neighbours"),
            settings.get("evaluations"),
            [each for each in settings["measures"] or () if isinstance(each, str)],
            list(self.custom_measures.items()),
            settings.get("standard_errors", False),
        )

    def expected_evaluations(self, problem: object) -> int:
        """Predict the cost of this sampling, without evaluating any solution.

        Parameters
        ----------
        problem : Problem or pymoo problem
            The problem to be sampled.

        Returns
        -------
        int
            Number of evaluations. It is an estimate for adaptive walks and for neighbourhoods of
            varying size, and otherwise exact, or an upper bound if there are ``constraints``.
        """
        return round(
            self.build_native_sampling().estimate_evaluations(
                to_problem(problem).get_native_problem()
            )
        )

    def __repr__(self) -> str:
        arguments = ", ".join(
            f"{field.name}={getattr(self, field.name)!r}"
            for field in sorted(fields(self), key=lambda field: field.name == "measures")
            if getattr(self, field.name) != field.default
        )
        return f"{type(self).__name__}({arguments})"


@dataclass(frozen=True, repr=False)
class Enumeration(Sampling):
    """Evaluation of every solution, for the 16 global features.

    Parameters
    ----------
    measures : str or sequence of str, optional
        The features or families to compute, by their names in ``pyela.catalogue()``. The default
        is "all", which excludes the family "network" and has ``feasible`` only if the problem is
        constrained. ``["all", "network"]`` adds the features of the Pareto local optima network.

    Notes
    -----
    The features are those of Liefooghe et al. (2020). The cost is ``problem.solution_count``
    evaluations, and the limit is 2^26.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=10, k=2, rng=1)
    >>> pyela.features(problem, pyela.Enumeration(measures="po")).to_dict()
    {'n': 10.0, 'm': 2.0, 'evaluations': 1024.0, 'po': 0.0078125}
    """

    kind: ClassVar[str] = "enumeration"


@dataclass(frozen=True, repr=False)
class RandomWalk(Sampling):
    """Walks that move to a random neighbour, for the features that end in ``_rws``.

    At each point, a walk evaluates the entire neighbourhood or a new sample of it.

    Parameters
    ----------
    length : int, optional
        Steps per walk. By default, the budget sets it; it is 100 if only ``share`` or
        ``neighbours`` is given.
    measures : str, callable, dict or a sequence of them, optional
        What to compute: measures ("inf"), features ("inf_avg_rws"), families ("step") or a paper's
        set ("liefooghe2020", "cosson2022") from ``pyela.catalogue()``. The default is "all", with
        the family "feasibility" only if the problem is constrained. A function
        ``f(objectives, neighbour_objectives) -> float`` is a custom measure, with columns such as
        ``f_avg_rws``; a dict of functions names them by its keys.
    walks : int, default=1
        Number of independent walks.
    share : float, optional
        Fraction of the neighbourhood to evaluate at each point, in (0, 1].
    neighbours : int, optional
        Number of neighbours to evaluate at each point, instead of ``share``.
    evaluations : int, optional
        Budget for all walks, which is never exceeded. It determines whichever of the length and the
        number of neighbours is not given. If no size is given, it is 5,000 per walk, or the size of
        a smaller space down to 100. Solutions that ``constraints`` reject are free, so they make a
        walk without a ``length`` longer, at most 100 times.
    standard_errors : bool, default=False
        Whether each feature is followed by its standard error, ``{feature}_se``, at no further
        evaluation. It comes from a jackknife over the walks, or over blocks of a single walk, which
        should then have a length of several hundred.

    Notes
    -----
    A walk with r neighbours per point costs 1 + (length + 1) * r evaluations. Liefooghe et al.
    (2020) define the walk, and Cosson et al. (2022) the sampling of neighbourhoods.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=40, k=2, rng=1)
    >>> sampling = pyela.RandomWalk(length=100, share=0.25)
    >>> sampling, sampling.expected_evaluations(problem)
    (RandomWalk(length=100, share=0.25), 1011)
    """

    kind: ClassVar[str] = "random_walk"

    length: int | None = None
    _: KW_ONLY
    walks: int = 1
    share: float | None = None
    neighbours: int | None = None
    evaluations: int | None = None
    standard_errors: bool = False


@dataclass(frozen=True, repr=False)
class AdaptiveWalk(Sampling):
    """Walks that move to a random dominating neighbour, for the features that end in ``_aws``.

    A walk ends at a point that none of its evaluated neighbours dominates. From an infeasible
    point, it moves to a neighbour with a smaller violation.

    Parameters
    ----------
    walks : int, default=100
        Number of independent walks.
    measures : str, callable, dict or a sequence of them, optional
        What to compute: measures ("inf"), features ("inf_avg_aws"), families ("step") or a paper's
        set ("liefooghe2020", "cosson2022") from ``pyela.catalogue()``. The default is "all", with
        the family "feasibility" only if the problem is constrained. A function
        ``f(objectives, neighbour_objectives) -> float`` is a custom measure, with columns such as
        ``f_avg_aws``; a dict of functions names them by its keys.
    share : float, optional
        Fraction of the neighbourhood to evaluate at each point, in (0, 1]. The default is all.
    neighbours : int, optional
        Number of neighbours to evaluate at each point, instead of ``share``.
    standard_errors : bool, default=False
        Whether each feature is followed by its standard error, ``{feature}_se``, at no further
        evaluation. It comes from a jackknife over the walks, so it needs at least two.

    Notes
    -----
    A walk of s steps with r neighbours per point costs 1 + (s + 1) * r evaluations. Liefooghe et
    al. (2020) define the walk.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=40, k=2, rng=1)
    >>> values = pyela.features(problem, pyela.AdaptiveWalk(10, measures="length"), rng=1)
    >>> round(float(values["length_aws"]), 1)
    8.8
    """

    kind: ClassVar[str] = "adaptive_walk"

    walks: int = 100
    _: KW_ONLY
    share: float | None = None
    neighbours: int | None = None
    standard_errors: bool = False


def to_native_sampling(sampling: object) -> _core.Sampling:
    """Return the C++ object of ``sampling``, after checking that it is a ``Sampling``."""
    if not isinstance(sampling, Sampling):
        raise InputError(
            "expected a sampling such as pyela.Enumeration() or pyela.RandomWalk(length=100), "
            f"got {sampling!r}"
        )
    return sampling.build_native_sampling()
