"""What a black box's function returns: its objectives, and further values with limits."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import validate_float
from pyela.problems.base import Bounds

# The names of objectives, or for `maximise` also a direction per objective.
type Objectives = str | Iterable[str] | Iterable[bool]
type BoundsLike = Iterable[Iterable[float]] | Mapping[str, Iterable[float]]
type Limit = Iterable[float | None]
type OutputLimits = Mapping[str, Limit] | Iterable[Limit]

UNLIMITED = (-math.inf, math.inf)
# As names, these are far more likely to be misspelt directions.
_DIRECTION_WORDS = frozenset(
    [stem + ending for stem in ("min", "max") for ending in ("", "imise", "imize")]
    + ["true", "false", "+", "-"]
)


@dataclass(frozen=True)
class OutputSchema:
    """The outputs of a function: m objectives, then the further values that have limits.

    Attributes
    ----------
    maximise : tuple of bool
        The direction of each objective.
    names : tuple of str
        The name of each output.
    accepts_mapping, accepts_sequence : bool
        Whether the function may return its outputs by name, and whether in the order of ``names``.
    bounds : tuple of (float, float) or None
        The declared range of each objective.
    limits : tuple of (float, float)
        The feasible range of each output; empty if there are no output limits.
    """

    maximise: tuple[bool, ...]
    names: tuple[str, ...]
    accepts_mapping: bool
    accepts_sequence: bool
    bounds: Bounds | None
    limits: Bounds

    @property
    def output_bounds(self) -> Bounds:
        """The declared range of each output, which is unlimited by default."""
        bounds = self.bounds or ()
        return (*bounds, *[UNLIMITED] * (len(self.names) - len(bounds)))

    def format_output(self, index: int) -> str:
        """Return how a message refers to an output, such as "objective 0"."""
        if index >= len(self.maximise):
            return f"output {self.names[index]!r}"
        return f"objective {self.names[index]!r}" if self.accepts_mapping else f"objective {index}"


def parse_output_schema(
    maximise: Objectives,
    minimise: Objectives,
    bounds: BoundsLike | None,
    output_limits: OutputLimits | None,
) -> OutputSchema:
    """Validate the arguments of ``BlackBox`` that describe its function's result."""
    maximised, minimised = _to_list(maximise), _to_list(minimise)
    if maximised and minimised == [] and all(isinstance(x, bool | np.bool_) for x in maximised):
        directions, is_named = [bool(each) for each in maximised], False
        names = _core.list_front_columns(len(directions), 0)
    elif _is_name_list(maximised) and _is_name_list(minimised) and (maximised or minimised):
        minimised, maximised = minimised or [], maximised or []
        directions, is_named = [False] * len(minimised) + [True] * len(maximised), True
        names = list(map(str, minimised + maximised))
    else:
        raise InputError(
            "maximise must list True or False for each objective, as in [True, False], or else "
            "maximise and minimise must list the objectives' names; "
            f"got maximise={maximise!r}, minimise={minimise!r}"
        )
    reject_repeated_names(names)
    limits = _parse_limits(output_limits)
    output_names = tuple(dict.fromkeys([*names, *limits]))
    return OutputSchema(
        maximise=tuple(directions),
        names=output_names,
        accepts_mapping=is_named,
        # The two lists of names give no order to the values of a sequence.
        accepts_sequence=not (maximised and minimised),
        bounds=None if bounds is None else _parse_bounds(bounds, names),
        limits=tuple(limits.get(name, UNLIMITED) for name in output_names) if limits else (),
    )


def reject_repeated_names(names: Iterable[str]) -> None:
    """Raise if two variables or outputs have the same name."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"the name {name!r} is given to {count} objectives or variables")


def _to_list(objectives: Objectives) -> list[object] | None:
    """Return the entries of ``maximise`` or ``minimise``; None if they have no order."""
    if isinstance(objectives, str):
        return [objectives]
    is_ordered = np.iterable(objectives) and not isinstance(objectives, set | frozenset | Mapping)
    return list(objectives) if is_ordered else None


def _is_name_list(entries: list[object] | None) -> bool:
    return entries is not None and all(
        isinstance(name, str) and name and name.lower() not in _DIRECTION_WORDS for name in entries
    )


def _parse_bounds(bounds: BoundsLike, names: list[str]) -> Bounds:
    try:
        pairs = [bounds[name] for name in names] if isinstance(bounds, Mapping) else bounds
        return tuple((validate_float("low", x), validate_float("high", y)) for x, y in pairs)
    except KeyError, TypeError, ValueError:
        raise InputError(
            f"bounds must list (minimum, maximum) for each objective, got {bounds!r}"
        ) from None


def _parse_limits(output_limits: OutputLimits | None) -> dict[str, tuple[float, float]]:
    """Return the limits by name. Those of a list are named g1, g2, ..."""
    if output_limits is None:
        return {}
    try:
        if not isinstance(output_limits, Mapping):
            output_limits = {f"g{i}": limit for i, limit in enumerate(output_limits, 1)}
        limits = {
            name: (
                -math.inf if low is None else validate_float("low", low),
                math.inf if high is None else validate_float("high", high),
            )
            for name, (low, high) in output_limits.items()
        }
    except TypeError, ValueError:
        raise InputError(
            "output_limits must give (minimum, maximum) for each output, as in "
            f"{{'memory': (None, 512)}}; got {output_limits!r}"
        ) from None
    for name, (low, high) in limits.items():
        if not isinstance(name, str) or not name:
            raise InputError(f"the keys of output_limits must be names, got {name!r}")
        if not (low <= high and low < math.inf and high > -math.inf):
            raise InputError(f"output_limits: no value of {name!r} is between {low} and {high}")
    return limits
