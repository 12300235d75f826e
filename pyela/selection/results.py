"""The results of `recommend` and `solve`, and the printed form of a recommendation."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, override

lazy import pandas as pd

from pyela._io.control_characters import replace_control_characters
from pyela._validation.arrays import Floats
from pyela.algorithms import Run
lazy from pyela.analysis.output.table_formatting import (
    choose_decimals,
    format_fixed,
    format_interval,
)
lazy from pyela.evaluation.summary import SessionSummary

# `dataclass` evaluates annotations, which would import pandas; an alias is evaluated on demand.
type DataFrame = pd.DataFrame
type Summary = SessionSummary

_MAX_PRINTED_REASONS = 3


class Prediction(NamedTuple):
    """A row of `Recommendation.predictions`."""

    algorithm: str
    expected: float
    low: float
    high: float
    chance: float


class Reason(NamedTuple):
    """A row of `Recommendation.reasons`."""

    feature: str
    value: float
    usual: float
    effect: float
    meaning: str
    explanation: str


class Explanation(NamedTuple):
    """The rows of a recommendation's tables."""

    predictions: Sequence[Prediction] = ()
    reasons: Sequence[Reason] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """The algorithm selected for a problem and a budget, with predictions and reasons.

    Printing it shows the selection, the predictions and up to three reasons.

    Attributes
    ----------
    algorithm : str
        The algorithm with the best expected result, as a name that ``run`` accepts.
    rival : str or None
        The baseline that ``reasons`` compares ``algorithm`` with: the single best solver, or the
        runner-up if that was selected. None if not ``covered``, or with only one candidate.
    indicator : str
        The quality indicator that is predicted.
    predictions : pandas.DataFrame
        A row per algorithm, the best first. ``expected`` is the predicted value of ``indicator``,
        ``low`` to ``high`` is the interval that holds 80 % of outcomes, and ``chance`` is the
        probability of the best result.
    reasons : pandas.DataFrame
        A row per feature, the largest effect first. ``value`` is the problem's, ``usual`` is the
        median of the training instances, and ``meaning`` describes the feature. ``effect``
        is the predicted advantage over ``rival`` that is lost when the feature takes the values of
        those instances. ``explanation`` is a sentence on what the value implies.
    evaluations : int
        The number of evaluations that had been made when the algorithm was selected.
    covered : bool
        Whether the training data covers the problem. If not, ``algorithm`` is the single best
        solver, ``predictions`` describes the training data, and ``reasons`` is empty. Both
        tables are empty for an algorithm without training data.
    notes : tuple of str
        Warnings. If the problem is not ``covered``, the first gives the cause.
    history : pandas.DataFrame or None
        From ``recommend`` on a black box: its evaluations, which ``solve`` takes as ``initial``.
    """

    algorithm: str
    rival: str | None
    indicator: str
    evaluations: int
    covered: bool
    notes: tuple[str, ...]
    history: DataFrame | None = None
    # Called on first use, since an explanation can take longer than a short search.
    _compute_explanation: Callable[[], Explanation] = Explanation

    @functools.cached_property
    def predictions(self) -> DataFrame:
        """A row per algorithm, the best first."""
        table = pd.DataFrame(self._explanation.predictions, columns=list(Prediction._fields))
        return table.set_index("algorithm").astype(float)

    @functools.cached_property
    def reasons(self) -> DataFrame:
        """A row per feature, the largest effect first."""
        table = pd.DataFrame(self._explanation.reasons, columns=list(Reason._fields))
        return table.set_index("feature")

    @property
    def confidence(self) -> float:
        """The probability that ``algorithm`` has the best result; NaN if not ``covered``."""
        return self._explanation.predictions[0].chance if self.covered else math.nan

    @functools.cached_property
    def _explanation(self) -> Explanation:
        return self._compute_explanation()

    def __getstate__(self) -> dict[str, object]:
        # The original function refers to the training data.
        function = functools.partial(Explanation, *self._explanation)
        return vars(self) | {"_compute_explanation": function}

    def __repr__(self) -> str:
        name = replace_control_characters(self.algorithm)
        if self.covered:
            summary = (
                f"Run {name}. Predicted from {self.evaluations:,} evaluations, it is best on "
                f"average and wins {100 * self.confidence:.0f} % of runs."
            )
        elif not self._explanation.predictions:
            summary = f"Run {name}."
        else:
            summary = f"Run {name}, the single best solver. The table describes the training data."
        notes = [f"Note: {replace_control_characters(note)}" for note in self.notes]
        paragraphs = [summary, self._format_predictions(), self._format_reasons(), *notes]
        return "\n\n".join(filter(None, paragraphs))

    def _format_predictions(self) -> str:
        """Lay out the table without pandas, whose import would double the time of a command."""
        if not (predictions := self._explanation.predictions):
            return ""
        decimals = choose_decimals([each.expected for each in predictions], 2)
        rows = [("Algorithm", f"{self.indicator} [80 % range]", "Wins, %")]
        for name, expected, low, high, chance in predictions:
            interval = format_interval(expected, low, high, decimals)
            rows.append((name, interval, format_fixed(100 * chance, 0)))
        cells = [list(map(replace_control_characters, row)) for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("{0:<{3}}  {1:>{4}}  {2:>{5}}".format(*row, *widths) for row in cells)

    def _format_reasons(self) -> str:
        sentences = [each.explanation for each in self._explanation.reasons if each.effect > 0]
        if not sentences:
            return ""
        lines = [f"Why {self.algorithm} and not {self.rival}:"]
        lines += [f"- {sentence}" for sentence in sentences[:_MAX_PRINTED_REASONS]]
        return "\n".join(map(replace_control_characters, lines))


@dataclass(frozen=True, eq=False, repr=False)
class Solved(Run):
    """The result of ``solve``: a ``Run`` whose ``evaluations`` are calls of the function.

    Printing it shows the first solutions and the notes.

    Attributes
    ----------
    recommendation : Recommendation
        The last recommendation, which selected the algorithm that ended the search.
    notes : tuple of str
        What to know about the evaluations: failures, noise, an exact front, or an early end.
    history : pandas.DataFrame or None
        A row per evaluation, after the rows of ``initial``: the variables, the outputs,
        ``status`` (ok, infeasible or failed), ``seconds``, and a failure's ``message``. It is None
        for a built-in problem with a budget above 30,000, unless ``log``, ``initial`` or
        ``max_seconds`` is given.
    """

    recommendation: Recommendation
    notes: tuple[str, ...] = ()
    # The evaluations in packed form. Their table takes several times the memory.
    _summary: Summary | None = None

    @functools.cached_property
    def history(self) -> DataFrame | None:
        """A row per evaluation."""
        return None if self._summary is None else self._summary.build_history_table()

    def __repr__(self) -> str:
        return self._format_summary()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"history": self.history, "_summary": None}

    @override
    def _list_summary_lines(self) -> list[str]:
        return [*super()._list_summary_lines(), *(f"Note: {note}" for note in self.notes)]

    @override
    def _sample_fronts(self, max_count: int) -> dict[int, Floats]:
        if self._summary is None or self.evaluations == 0:
            return super()._sample_fronts(max_count)
        return self._summary.sample_fronts(max_count)
