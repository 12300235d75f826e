"""Quality indicators that are Python functions, and the validation of lists of indicators."""

import math
import numbers
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import validate_choice
from pyela._validation.arrays import Floats
from pyela._validation.fields import validate_boolean, validate_string
from pyela._validation.signatures import validate_signature
from pyela.algorithms.histories import HistoryArrays
from pyela.problems import Problem
lazy from pyela.problems.worker_calls import get_function_name

INDICATORS = tuple(_core.list_indicator_names())
# The other columns of a table of scores.
_RESERVED_NAMES = (
    *("instance", "algorithm", "run", "budget", "checkpoint", "evaluations"),
    *("least_violation", "scoring"),
)
# A function gets each of these arguments by keyword, if it has a parameter of that name.
_OPTIONAL_ARGUMENTS = ("maximise", "reference_point")
# The start of the note that is added to an exception from a function.
NOTE_PREFIX = "in the indicator"

type Indicator = str | CustomIndicator
type IndicatorLike = Indicator | Callable[..., float]


@dataclass(frozen=True)
class CustomIndicator:
    """A user-defined quality indicator, with an explicit name and direction.

    Parameters
    ----------
    function : callable
        Called as ``function(front, reference)``, and returns a number. Both are arrays with a row
        per point, in the problem's own values and signs, and neither is empty. If it has the
        parameter ``maximise`` or ``reference_point``, that gets a boolean array of the objectives'
        directions, or the reference point of the hypervolume.
    name : str
        The column in result tables.
    maximise : bool, default False
        Whether a larger score is better. An empty front gets the worst score, which is infinite.

    Examples
    --------
    >>> def count_points(front, reference):
    ...     return len(front)
    >>> CustomIndicator(count_points, "point_count", maximise=True).name
    'point_count'
    """

    function: Callable[..., float]
    name: str
    _: KW_ONLY
    maximise: bool = False

    def __post_init__(self) -> None:
        validate_boolean("maximise", self.maximise)
        if validate_string("name", self.name).lower() in (*INDICATORS, *_RESERVED_NAMES):
            raise InputError(
                f"{self.name!r} is the name of a built-in column; give the indicator another, as "
                "pyela.algorithms.CustomIndicator(function, name) or with a label"
            )
        self._list_keyword_names()

    def _list_keyword_names(self) -> list[str]:
        return validate_signature(
            self.function, self.name, ("front", "reference"), _OPTIONAL_ARGUMENTS
        )


def validate_indicators(indicators: IndicatorLike | Iterable[IndicatorLike]) -> list[Indicator]:
    """Return one or several indicators as a list, in canonical spelling and without duplicates."""
    is_single = isinstance(indicators, str) or not np.iterable(indicators)
    by_name: dict[str, Indicator] = {}
    for item in [indicators] if is_single else indicators:  # type: ignore[union-attr]
        indicator = _resolve_indicator(item)
        if by_name.setdefault(name := get_indicator_name(indicator), indicator) != indicator:
            raise InputError(f"two indicators are named {name!r}; give one another name")
    if not by_name:
        raise InputError("indicators must name at least one of " + ", ".join(INDICATORS))
    return list(by_name.values())


def get_indicator_name(indicator: Indicator) -> str:
    return indicator if isinstance(indicator, str) else indicator.name


def uses_reference_point(indicator: Indicator) -> bool:
    if isinstance(indicator, str):
        return indicator in ("hypervolume", "hv_deviation")
    return "reference_point" in indicator._list_keyword_names()


class CustomScorer:
    """Scores runs on ``problem`` with one custom indicator, against a non-empty ``reference``."""

    def __init__(
        self,
        indicator: CustomIndicator,
        problem: Problem,
        reference: Floats,
        reference_point: Floats,
    ) -> None:
        self._indicator, self._reference = indicator, _sort_points(reference)
        arguments = {"maximise": np.array(problem.maximise), "reference_point": reference_point}
        self._keywords = {name: arguments[name] for name in indicator._list_keyword_names()}
        self.notes: list[str] = []

    def score_run(self, arrays: HistoryArrays, checkpoint_count: int) -> Floats:
        """Return the score at each checkpoint. A front that has not changed is scored once."""
        objectives, first, last = arrays
        points = objectives.reshape(-1, self._reference.shape[1])
        changes = np.unique(np.concatenate([[0, checkpoint_count], first, last + 1]))
        scores = [
            self._score_front(points[(first <= index) & (index <= last)]) for index in changes[:-1]
        ]
        return np.repeat(scores, np.diff(changes))

    def _score_front(self, front: Floats) -> float:
        name = self._indicator.name
        if len(front) == 0:
            self.notes = [f"{name} is infinite where a run had found no feasible solution"]
            return -math.inf if self._indicator.maximise else math.inf
        # The function gets copies, so it may modify its arguments.
        keywords = {key: array.copy() for key, array in self._keywords.items()}
        try:
            score: object = self._indicator.function(
                _sort_points(front), self._reference.copy(), **keywords
            )
        except Exception as error:
            error.add_note(f"{NOTE_PREFIX} {name}")
            raise
        if isinstance(score, np.ndarray | np.generic) and score.ndim == 0:
            score = score.item()
        if not isinstance(score, numbers.Real):
            raise InputError(f"the indicator {name} must return one number, got {score!r}")
        return float(score)


def _resolve_indicator(indicator: object) -> Indicator:
    if isinstance(indicator, CustomIndicator):
        return indicator
    if callable(indicator):
        return CustomIndicator(indicator, get_function_name(indicator))
    return validate_choice("indicator", indicator, INDICATORS)


def _sort_points(points: Floats) -> Floats:
    """Return a copy of ``points`` in ascending lexicographic order."""
    sorted_points: Floats = points[np.lexsort(points.T[::-1])]
    return sorted_points
