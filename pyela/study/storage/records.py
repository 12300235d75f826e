"""The results of one instance, as a worker returns them and the result store saves them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyela.algorithms.histories import HistoryArrays
from pyela.problems.base import list_default_names
from pyela.study.design.fingerprint import Fingerprint

# What the notes on an instance's scores are about, in place of a sampling's label.
RUNS_NOTE_SUBJECT = "runs"
# An optional column of the tables `runs` and `fronts`. A missing value means 0.
VIOLATION_COLUMN = "least_violation"
# An optional column of `runs`: the index in `Manifest.scorings`. A missing value means 0.
SCORING_COLUMN = "scoring"
# An optional column of `features`: the index in `Manifest.list_revisions`. A missing value means 0.
REVISION_COLUMN = "revision"
# An optional column of `fronts`. A missing value means the default names.
OBJECTIVE_NAMES_COLUMN = "objective_names"


class StoredRun(NamedTuple):
    """A row of the table ``fronts``: all that is needed to score a run."""

    arrays: HistoryArrays
    # Positive if the run found no feasible solution; `arrays` are then empty.
    least_violation: float = 0


# The fronts of an instance's runs, by algorithm label and run number.
type Fronts = dict[tuple[str, int], StoredRun]

# The enumerated Pareto front of a black box is stored as run 0 of an algorithm with this label.
EXACT_FRONT_LABEL = ""
EXACT_FRONT_KEY = EXACT_FRONT_LABEL, 0

# The unit in which a black box's instance is saved: the label of a sampling, or the key in `Fronts`
# of a run or of the exact front.
type Step = str | tuple[str, int]
# A step of this duration is worth a task and a save of its own.
SLOW_STEP_SECONDS = 0.25


class SamplingResult(NamedTuple):
    """The features that one sampling gave: ``values[i]`` is the feature ``names[i]``."""

    label: str
    evaluation_count: int
    names: tuple[str, ...]
    values: NDArray[np.float64]


class RunScores(NamedTuple):
    """The indicator values of an instance's runs."""

    # Shape (run_count, 2): the algorithm's index in `RunSettings.algorithms`, and the run number.
    run_keys: NDArray[np.int32]
    # The evaluation count of each checkpoint.
    checkpoints: tuple[int, ...]
    # Shape (run_count, checkpoint_count, indicator_count).
    values: NDArray[np.float64]
    # Whether these scores replace all stored scores of the instance, or are added to them.
    replaces_stored: bool
    # Shape (run_count,); None if the problem has no constraints.
    least_violations: NDArray[np.float64] | None = None


@dataclass
class InstanceResult:
    """What was computed for one instance. With an ``error``, it holds what was finished before."""

    instance_id: str
    # The row of the `instances` table; None if that is stored already.
    row: dict[str, Any] | None = None
    features: list[SamplingResult] = field(default_factory=list)
    scores: RunScores | None = None
    fronts: Fronts = field(default_factory=dict)
    # The names of the objectives in `fronts`; None if they are the default ones.
    objective_names: tuple[str, ...] | None = None
    # Pairs of a sampling's label, or "runs", and a note on a missing or estimated value.
    notes: list[tuple[str, str]] = field(default_factory=list)
    fingerprint: Fingerprint | None = None
    # How the problem differs from that of the stored results; set by verification tasks only.
    difference: str | None = None
    # Whether the problem is a black box; set by verification tasks only.
    is_black_box: bool = False
    error: str | None = None
    # The steps that the task has not started; None in the last result of an instance. It is valid
    # until the task continues.
    pending_steps: Sequence[Step] | None = None
    # The time that the computation took.
    seconds: float = 0

    @property
    def is_partial(self) -> bool:
        """Whether further results of the instance follow. A partial result has no scores."""
        return self.pending_steps is not None

    @property
    def has_finished_steps(self) -> bool:
        return bool(self.features or self.fronts)

    def set_objective_names(self, names: tuple[str, ...]) -> None:
        self.objective_names = None if names == list_default_names(len(names), 0) else names

    def estimate_bytes(self) -> int:
        """Return the approximate size of the result's table rows in memory."""
        byte_count = 1000 * (1 + len(self.features))
        if self.scores:
            byte_count += 5 * self.scores.values.nbytes
        for run in self.fronts.values():
            byte_count += 2 * run.arrays[0].nbytes
        return byte_count
