"""Determines the pending work: what a specification requests and the result store lacks."""

import contextlib
import secrets
from collections.abc import Iterator

from pyela._core import InputError, __version__
from pyela.algorithms.base import PythonAlgorithm
from pyela.study.design.designs import FileDesign
from pyela.study.design.instance_sources import FactorySource, FileSource, Instance
from pyela.study.design.locations import Locations, record_locations
from pyela.study.execution.rescoring import RescoringPolicy
from pyela.study.execution.sampling_revisions import SamplingRevisions
from pyela.study.execution.tasks import Task
from pyela.study.specification.parser import Specification
from pyela.study.storage.compatibility import (
    check_code,
    check_extension,
    check_manifest,
    check_noisy_samplings,
)
from pyela.study.storage.manifest import Manifest
from pyela.study.storage.records import Fronts, InstanceResult
from pyela.study.storage.result_store import ResultStore


class PendingWork:
    """The tasks that complete a study. The constructor writes nothing.

    It raises an ``InputError`` if ``specification`` or, unless ``accept_new_code`` is set, the
    current code is incompatible with the stored results.

    Attributes
    ----------
    specification : Specification
        The argument, with the defaults that the stored results imply.
    instance_count, task_count : int
        The number of all instances, and of those with pending work.
    verification_tasks : list of Task
        One for each factory instance that has stored results.
    renamed_files : dict
        By instance id, the new name of a stored instance's file.
    retried_ids : set of str
        The instances that have failed before and still have pending work.
    manifest : Manifest
        The manifest to write before the work starts.
    """

    def __init__(
        self,
        specification: Specification,
        store: ResultStore,
        stored_manifest: Manifest | None,
        accept_new_code: bool,
    ) -> None:
        self.instance_count = self.task_count = 0
        self.verification_tasks: list[Task] = []
        self._replayed_families: set[str] = set()
        self.renamed_files: dict[str, str] = {}
        self.retried_ids: set[str] = set()
        self.study_id = (stored_manifest and stored_manifest.study_id) or secrets.token_hex(8)
        # The loop below removes each instance that the specification defines.
        orphaned_ids = store.list_instance_ids()
        if not orphaned_ids:
            stored_manifest = None  # Without results, any specification is compatible.
        if stored_manifest:
            check_manifest(stored_manifest, store)
            stored = stored_manifest.specification
            if not store.scored_run_counts and not store.stored_front_counts:
                stored = stored | {"runs": None}  # Without runs, their settings may change.
            specification = specification.with_stored_defaults(stored)
        self.specification, self.store = specification, store
        self._rescoring = RescoringPolicy(specification.settings.runs, store, stored_manifest)
        self._specification_json = specification.to_json()
        self._revisions = SamplingRevisions(
            self._specification_json["features"], store, stored_manifest
        )
        is_only_rescoring = True
        for instance in specification.iter_instances():
            self.instance_count += 1
            if isinstance(instance.source, FactorySource) and instance.id in orphaned_ids:
                self._add_verification_task(instance, instance.source.family)
            orphaned_ids.discard(instance.id)
            if isinstance(instance.source, FileSource):
                name = instance.source.format_name({})
                if store.instance_files.get(instance.id, name) != name:
                    self.renamed_files[instance.id] = name
            if task := self._make_task(instance):
                self.task_count += 1
                is_only_rescoring &= self._is_only_rescoring(task)
                if instance.id in store.failures:
                    self.retried_ids.add(instance.id)
        if self.task_count and is_only_rescoring:
            # No new result comes from a black box, so it need not be probed.
            tasks = self.verification_tasks
            self.verification_tasks = [task._replace(is_rescoring=True) for task in tasks]
        self.manifest = self._update_manifest(stored_manifest or Manifest([], {}, {}))
        if stored_manifest:
            check_extension(stored_manifest, self.manifest.specification, store, len(orphaned_ids))
        # The manifest whose code and noisy rows are protected; None if they may be replaced.
        self._protected_manifest = None if accept_new_code else stored_manifest
        if self._protected_manifest:
            check_code(self._protected_manifest, self.manifest, store, self.task_count > 0)
            check_noisy_samplings(self._protected_manifest, self.manifest, store)

    def add_fingerprints(self, results: list[InstanceResult]) -> None:
        """Use the new fingerprints of verification ``results``, which may reveal noise."""
        self.store.fingerprints |= {
            result.instance_id: result.fingerprint for result in results if result.fingerprint
        }
        if results and self._protected_manifest:
            check_noisy_samplings(self._protected_manifest, self.manifest, self.store)

    def iter_tasks(self) -> Iterator[Task]:
        """Yield the pending tasks, without their inputs from disk; see ``attach_inputs``."""
        return filter(None, map(self._make_task, self.specification.iter_instances()))

    def has_task(self, instance: Instance) -> bool:
        """Return whether ``instance`` has pending work."""
        return self._make_task(instance) is not None

    def check_black_box_fronts(self, instance: Instance) -> None:
        """Raise if rescoring ``instance`` would call its black box; see ``RescoringPolicy``."""
        self._rescoring.check_black_box_fronts(instance)

    def count_parallel_tasks(self) -> int:
        """Return an upper bound on the number of tasks that can run at the same time."""
        settings, step_count = self.specification.settings, 1
        if self.specification.factories:  # A black box's steps can be separate tasks.
            runs = settings.runs
            step_count = len(settings.samplings) + (
                len(runs.algorithms) * runs.repeats if runs else 0
            )
        return max(self.task_count * step_count, len(self.verification_tasks))

    def attach_inputs(self, task: Task) -> Task:
        """Return ``task`` with its instance files, fingerprint and fronts: it needs no disk."""
        instance, source = task.instance, task.instance.source
        if fingerprint := self.store.fingerprints.get(instance.id):
            task = task._replace(fingerprint=fingerprint)
        if isinstance(source, FileSource):
            # If a file is unreadable, the worker tries again and records the error.
            with contextlib.suppress(OSError, InputError):
                task = task._replace(instance=instance._replace(source=source.embed_contents()))
        fronts = None if task.scored_run_counts is None else self.store.read_fronts(instance.id)
        return task._replace(stored_fronts=fronts) if fronts else task

    def _add_verification_task(self, instance: Instance, family: str) -> None:
        """Without fingerprints, as in format 1, a factory is verified by one stored run."""
        fingerprint = self.store.fingerprints.get(instance.id)
        runs = self.specification.settings.runs
        fronts: Fronts = {}
        if fingerprint is None and runs and family not in self._replayed_families:
            stored_labels = self.store.stored_front_counts.get(instance.id, {})
            for label, algorithm in runs.algorithms.items():
                if label in stored_labels and not isinstance(algorithm, PythonAlgorithm):
                    stored_fronts = self.store.read_fronts(instance.id)
                    key = min(key for key in stored_fronts if key[0] == label)
                    fronts = {key: stored_fronts[key]}
                    self._replayed_families.add(family)
                    break
        self.verification_tasks.append(
            Task(instance, False, (), None, fronts, is_verification=True, fingerprint=fingerprint)
        )

    def _make_task(self, instance: Instance) -> Task | None:
        """Return the pending work of ``instance``, or None if it is complete."""
        settings, store = self.specification.settings, self.store
        labels = tuple(
            label
            for label in settings.samplings
            if not self._revisions.has_current_row(instance.id, label)
        )
        run_counts = store.scored_run_counts.get(instance.id, {})
        is_rescoring = self._rescoring.needs_rescoring(instance.id)
        needs_scores = is_rescoring or self._has_pending_runs(run_counts)
        is_new = instance.id not in store.instance_files
        if is_new or labels or needs_scores:
            scored_counts = run_counts if needs_scores else None
            return Task(instance, is_new, labels, scored_counts, {}, is_rescoring=is_rescoring)
        return None

    def _has_pending_runs(self, run_counts: dict[str, int]) -> bool:
        runs = self.specification.settings.runs
        return runs is not None and any(
            run_counts.get(label, 0) < runs.repeats for label in runs.algorithms
        )

    def _is_only_rescoring(self, task: Task) -> bool:
        """Return whether ``task`` adds no sampling or run, and no fronts of a factory's problem."""
        is_factory = isinstance(task.instance.source, FactorySource)
        return task.is_rescoring and not (
            task.sampling_labels
            or self._has_pending_runs(task.scored_run_counts or {})
            or (is_factory and self._rescoring.lacks_requested_fronts(task.instance.id))
        )

    def _update_manifest(self, stored: Manifest) -> Manifest:
        is_finished = self.task_count == 0
        return Manifest(
            versions=stored.versions if is_finished else _append_new(stored.versions, __version__),
            specification=self._specification_json,
            code={
                label: _append_new(stored.code.get(label, []), source_hash)
                for label, source_hash in self.specification.source_hashes.items()
            },
            finished=is_finished,
            study_id=self.study_id,
            instance_count=self.instance_count,
            scorings=self._rescoring.scorings,
            scoring_index=self._rescoring.scoring_index,
            locations=self._record_locations(),
            earlier_samplings=self._revisions.earlier_samplings,
        )

    def _record_locations(self) -> Locations:
        specification = self.specification
        has_files = any(isinstance(design, FileDesign) for design in specification.designs)
        if not has_files and not specification.factories:
            return {}
        return record_locations(
            specification.factories, specification.base_directory, self.store.directory
        )


def _append_new(values: list[str], latest: str) -> list[str]:
    """Return ``values`` followed by ``latest``, unless that is already the last."""
    return values if values[-1:] == [latest] else [*values, latest]
