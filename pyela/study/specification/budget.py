"""The budget and checkpoints of a study's runs, which may depend on each instance's space."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from pyela._core import MAX_BUDGET, MAX_CHECKPOINTS, InputError, split_budget
from pyela._validation.arguments import validate_float, validate_integer
from pyela._validation.fields import is_list, prefix_errors, validate_table
from pyela.algorithms.budgeted_problem import resolve_checkpoints
from pyela.spaces import Space

# For each key of a relative budget, the attribute of the space that its value multiplies.
_UNIT_ATTRIBUTES = frozendict(share="size", per_variable="n", per_neighbour="neighbourhood_size")


@dataclass(frozen=True)
class Budget:
    """``amount`` evaluations or, with a ``unit``, ``amount`` times a size of the search space.

    ``checkpoints`` is the number of evenly spaced checkpoints, or the evaluation counts of those
    before the last. A negative count is relative to the end of the run.
    """

    amount: float
    unit: str | None
    checkpoints: int | tuple[int, ...]

    def compute_checkpoints(self, space: Space) -> tuple[int, ...]:
        """Return the evaluation count of each checkpoint; the last is the budget.

        Every space gets the same number of checkpoints, so a small budget has duplicates.
        """
        unit_size = getattr(space, _UNIT_ATTRIBUTES[self.unit]) if self.unit else 1
        return _compute_checkpoints(self, unit_size)

    def to_json(self) -> dict[str, Any]:
        """Return the keys ``budget`` and ``checkpoints`` of the stored ``[runs]`` table."""
        checkpoints = self.checkpoints
        return {
            "budget": {self.unit: self.amount} if self.unit else self.amount,
            "checkpoints": checkpoints if isinstance(checkpoints, int) else list(checkpoints),
        }


def parse_budget(budget: object, checkpoints: Any) -> Budget:
    """Parse the values of the keys ``budget`` and ``checkpoints`` of the ``[runs]`` table."""
    if is_list(checkpoints):
        checkpoints = tuple(sorted({_validate_checkpoint(value) for value in checkpoints}))
    else:
        checkpoints = validate_integer(
            "checkpoints", checkpoints, minimum=1, maximum=MAX_CHECKPOINTS
        )
    if isinstance(budget, Mapping):
        return Budget(*_parse_relative_budget(budget), checkpoints)
    amount = validate_integer("budget", budget, minimum=1, maximum=MAX_BUDGET)
    if isinstance(checkpoints, tuple):
        counts = [count if count > 0 else max(1, amount + count) for count in checkpoints]
        checkpoints = tuple(resolve_checkpoints(amount, counts)[:-1])
    return Budget(amount, None, checkpoints)


@functools.lru_cache(maxsize=256)
def _compute_checkpoints(budget: Budget, unit_size: float) -> tuple[int, ...]:
    if budget.amount * unit_size > MAX_BUDGET:
        raise InputError(f"a budget of {budget.amount * unit_size:.3g} exceeds the limit of 1e12")
    # Exact decimal arithmetic, so that ceil(0.1 * 30) is 3 and not 4.
    total = math.ceil(Fraction(str(budget.amount)) * Fraction(unit_size))
    if isinstance(budget.checkpoints, int):
        return tuple(split_budget(total, budget.checkpoints))
    counts = (
        min(count, total) if count > 0 else max(1, total + count) for count in budget.checkpoints
    )
    return (*sorted(counts), total)


def _validate_checkpoint(value: object) -> int:
    count = validate_integer("a checkpoint", value, minimum=-MAX_BUDGET, maximum=MAX_BUDGET)
    if count == 0:
        raise InputError("a checkpoint must not be 0")
    return count


def _parse_relative_budget(table: object) -> tuple[float, str]:
    """Return the amount and the unit of a table such as ``{ share = 0.1 }``."""
    with prefix_errors("budget"):
        if len(entries := validate_table(table, _UNIT_ATTRIBUTES)) != 1:
            raise InputError("give exactly one of " + ", ".join(_UNIT_ATTRIBUTES))
        ((unit, value),) = entries.items()
        if not 0 < (amount := validate_float(unit, value)) < math.inf:
            raise InputError(f"{unit} must be positive and finite, got {value!r}")
    return amount, unit
