"""The algorithms and the study that the caller of `recommend` or `solve` selects with."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from pyela._core import InputError
from pyela.algorithms.base import (
    Algorithm,
    AlgorithmLike,
    Surrogate,
    ensure_iterable,
    resolve_algorithm,
)
from pyela.problems import Problem
lazy from pyela.algorithms.surrogate.runner import validate_surrogate_budget
lazy from pyela.selection.training_data.from_study import StudyTrainingData
lazy from pyela.study import Study

type StudyLike = Study | str | os.PathLike[str]
type Algorithms = AlgorithmLike | Iterable[AlgorithmLike]
# An alias is evaluated on demand, unlike an annotation in a dataclass.
type StudyData = StudyTrainingData

# The value of `algorithms` for the default portfolio without the surrogate.
ENGINE_KEYWORD = "engine"


@dataclass(frozen=True)
class Candidates:
    """The validated arguments `algorithms` and `study`.

    Attributes
    ----------
    algorithms : dict of str to Algorithm
        The candidates by label; empty for the default portfolio.
    unrunnable_labels : list of str
        Further candidates: a study's custom algorithms, whose functions were not given.
    study_data : StudyTrainingData or None
        The training data, unless it is the bundled table.
    is_engine_only : bool
        Whether the default portfolio omits the surrogate.
    """

    algorithms: dict[str, Algorithm]
    unrunnable_labels: list[str]
    study_data: StudyData | None
    is_engine_only: bool = False

    @property
    def is_default(self) -> bool:
        """Whether the candidates are the whole default portfolio."""
        return not (self.algorithms or self.unrunnable_labels or self.is_engine_only)

    @property
    def includes_surrogate(self) -> bool:
        """Whether the surrogate is a candidate, as it is in the default portfolio."""
        return self.is_default or Surrogate() in self.algorithms.values()

    def require_runnable(self) -> None:
        """Raise if a candidate has no code."""
        if self.unrunnable_labels:
            label = self.unrunnable_labels[0]
            raise InputError(
                f"a study stores no code, so its algorithm {label!r} cannot be run; "
                "list the candidates in `algorithms`, with custom algorithms as functions"
            )


def resolve_candidates(
    problem: Problem, budget: int, study: StudyLike | None, algorithms: Algorithms | None
) -> Candidates:
    """Validate `study` and `algorithms`, without evaluating `problem`."""
    data = None if study is None else StudyTrainingData(problem, budget, _open_study(study))
    entries: list[AlgorithmLike]
    if algorithms is not None:
        entries = list(ensure_iterable(algorithms))
        # Aliases apply only to the caller's strings: an alias can be another algorithm's name.
        entries = entries if data is None else list(map(data.resolve_alias, entries))
    elif data is not None:
        entries = list(data.algorithms)
    else:
        return Candidates({}, [], None)
    if not entries:
        raise InputError("algorithms must name at least one algorithm")
    custom_labels = frozenset[str]() if data is None else data.custom_algorithms
    names = {entry for entry in entries if isinstance(entry, str)}
    if ENGINE_KEYWORD in map(str.lower, names - custom_labels):
        if len(entries) > 1 or data is not None:
            raise InputError(
                f"algorithms={ENGINE_KEYWORD!r} selects among the default algorithms without the "
                "surrogate; with a study or with other algorithms, name each candidate"
            )
        return Candidates({}, [], None, is_engine_only=True)
    resolved = _index_by_label(
        entry for entry in entries if not (isinstance(entry, str) and entry in custom_labels)
    )
    if list(resolved.values()) == [Surrogate()]:
        validate_surrogate_budget(budget)
    candidates = Candidates(resolved, sorted((names & custom_labels) - set(resolved)), data)
    if data is not None and not set(resolved) <= set(data.algorithms):
        candidates.require_runnable()  # A trial will run them.
    return candidates


def _index_by_label(entries: Iterable[AlgorithmLike]) -> dict[str, Algorithm]:
    """Return the distinct algorithms of `entries`, and raise if two of them have one label."""
    algorithms: dict[str, Algorithm] = {}
    for algorithm in map(resolve_algorithm, entries):
        if algorithms.setdefault(algorithm.label, algorithm) != algorithm:
            raise InputError(
                f"two different algorithms have the label {algorithm.label!r}; "
                "label a function with pyela.algorithms.Custom(function, name)"
            )
    return algorithms


def _open_study(study: StudyLike) -> Study:
    if not isinstance(study, Study | str | os.PathLike):
        raise InputError(f"study must be a Study or its directory, got {type(study).__name__}")
    return study if isinstance(study, Study) else Study.open(study)
