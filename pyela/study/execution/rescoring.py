"""Decides which instances' stored runs must be scored again, and whether their fronts suffice."""

from pyela._core import InputError
from pyela.study.design.instance_sources import Instance
from pyela.study.specification.runs_parser import describe_scoring
from pyela.study.specification.settings import RunSettings
from pyela.study.storage.manifest import Manifest
from pyela.study.storage.records import EXACT_FRONT_KEY
from pyela.study.storage.result_store import ResultStore


class RescoringPolicy:
    """Compares the scores and fronts in ``store`` with those that ``runs`` requests.

    Attributes
    ----------
    scorings : list of Scoring
        The stored scorings, followed by that of ``runs`` if it is new.
    scoring_index : int
        The index of the scoring of ``runs``; 0 if ``runs`` is None.
    """

    def __init__(
        self, runs: RunSettings | None, store: ResultStore, stored_manifest: Manifest | None
    ) -> None:
        self._runs, self._store = runs, store
        self.scorings = (
            list(stored_manifest.scorings) if stored_manifest and store.scoring_indices else []
        )
        self.scoring_index = 0
        if runs is not None:
            if (scoring := describe_scoring(runs)) not in self.scorings:
                self.scorings.append(scoring)
            self.scoring_index = self.scorings.index(scoring)

    def needs_rescoring(self, instance_id: str) -> bool:
        """Return whether the instance's scored runs have another scoring, or lack their fronts."""
        return bool(self._runs and self._store.scored_run_counts.get(instance_id)) and (
            self._store.scoring_indices[instance_id] != self.scoring_index
            or self.lacks_requested_fronts(instance_id)
        )

    def lacks_requested_fronts(self, instance_id: str) -> bool:
        """Return whether ``keep_fronts`` is set, and a front of the instance is not stored."""
        runs = self._runs
        return runs is not None and runs.keep_fronts and not self._store.has_all_fronts(instance_id)

    def check_black_box_fronts(self, instance: Instance) -> None:
        """Reject rescoring a black box whose fronts are not stored, unless they are requested."""
        runs, store = self._runs, self._store
        if runs is None or runs.keep_fronts or not self.needs_rescoring(instance.id):
            return
        counts = store.scored_run_counts[instance.id]
        required = {(label, number) for label in counts for number in range(counts[label])}
        if runs.uses_exact_front:
            required.add(EXACT_FRONT_KEY)
        if not required <= store.read_fronts(instance.id).keys():
            raise InputError(
                f"{store.directory} lacks fronts of {instance.format_description()}, so "
                "scoring it again would call the black box; set keep_fronts = true to allow that"
            )
