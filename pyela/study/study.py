"""``Study``: the public interface for running a study and reading its tables."""

import os
import warnings
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

lazy import distributed
lazy import pandas as pd
lazy import pyarrow as pa

from pyela._core import InputError
from pyela._validation.arguments import validate_integer
from pyela._validation.fields import prefix_errors, validate_boolean, validate_string
from pyela.landscape import SampledWalk, sample_walk
from pyela.problems import Problem
from pyela.study.estimate import Estimate
lazy from pyela.study.design.hashing import derive_sampling_seed
lazy from pyela.study.execution.cost_estimate import estimate_cost
lazy from pyela.study.execution.runner import run_study
lazy from pyela.study.problem_loader import ProblemLoader, ProblemSource
lazy from pyela.study.run_replay import replay_runs
lazy from pyela.study.specification.features_parser import restore_sampling
lazy from pyela.study.specification.parser import SpecificationLike, read_specification
lazy from pyela.study.storage import dataframe_reader, front_reader
lazy from pyela.study.storage.csv_export import export_tables
lazy from pyela.study.storage.instance_groups import group_instances
lazy from pyela.study.storage.manifest import read_manifest
lazy from pyela.study.storage.result_store import read_fingerprints

type PathLike = str | os.PathLike[str]
# An alias is evaluated only on demand, so `help(Study)` works without the optional Dask.
type DaskClient = distributed.Client | str


class Study:
    """Features and algorithm runs on many instances, stored as tables in a directory.

    ``Study.run`` computes a study and ``Study.open`` opens one. Each table is read on first use.

    Parameters
    ----------
    folder : str or path-like
        The study directory.

    Attributes
    ----------
    folder : pathlib.Path
        The absolute path of the study directory.
    specification : dict
        The stored specification, with all defaults filled in.
    version : str
        The version of pyela that last added results.
    finished : bool
        Whether the tables hold all results that the specification requests.
    instances : pandas.DataFrame
        One row per instance: its id, problem family, size, parameters and seed.
    instance_groups : pandas.Series
        By instance id, a label that copies of one problem share.
    samplings : pandas.DataFrame
        One row per sampling: its label, kind and settings.
    algorithms : pandas.DataFrame
        One row per algorithm: its label, its name and its parameters.
    features : pandas.DataFrame
        One row per instance and sampling: the number of evaluations, and the features.
    runs : pandas.DataFrame
        One row per instance, algorithm, run and checkpoint, with one column per indicator, and
        ``least_violation`` if any instance has constraints.
    indicators : dict of str to bool
        By indicator, with the main one first, whether a larger score is better.
    fronts : pandas.DataFrame
        One row per point of each run's final front, with one column per objective; see
        ``read_fronts``.
    notes : pandas.DataFrame
        One row per missing or estimated value of an instance's samplings or runs, with the reason.
    failures : pandas.DataFrame
        One row per failed instance, with its error message.

    Examples
    --------
    >>> import tempfile
    >>> specification = {
    ...     "instances": {"problem": "rmnk", "n": 12, "m": 2, "k": [0, 2, 4], "rho": 0},
    ...     "features": {"sampling": "random_walk", "length": 50},
    ...     "runs": {"algorithms": ["gsemo", "ipls"], "budget": 100, "repeats": 5},
    ... }
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     study = Study.run(specification, directory, n_jobs=1, progress=False)
    ...     len(study.instances), len(study.features), len(study.runs)
    (3, 3, 300)
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        self._manifest = read_manifest(self.folder)
        self._study_id = self._manifest.study_id
        # The factories of `run`, which may be functions that no file names.
        self._factories: dict[str, Callable[..., object]] = {}

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        """Open a study, which may be unfinished or still running.

        Parameters
        ----------
        folder : str or path-like
            The study directory.

        Returns
        -------
        Study
            The stored study.
        """
        return cls(folder)

    @classmethod
    def run(
        cls,
        specification: SpecificationLike,
        out: PathLike,
        *,
        n_jobs: int | None = None,
        client: DaskClient | None = None,
        progress: bool = True,
        accept_new_code: bool = False,
        timeout: float | None = None,
    ) -> Self:
        """Start, resume or extend a study: compute the results that ``out`` lacks.

        Parameters
        ----------
        specification : str, path-like or dict
            The path of a TOML file, the name of a preset, or a dict with the keys of such a file.
        out : str or path-like
            The study directory. It must be absent, empty, or hold a compatible study.
        n_jobs : int, optional
            The number of local cores; by default all.
        client : distributed.Client or str, optional
            A Dask client or the address of a scheduler, to use instead of the local cores.
        progress : bool, default True
            Whether to show a progress bar and report slow instances on standard error.
        accept_new_code : bool, default False
            Whether to add to results that another version of pyela, or of a user-defined factory
            or algorithm, computed. The values of a changed indicator or measure are computed again.
        timeout : float, optional
            The number of seconds after which an instance is stopped and recorded as a failure.
            The finished samplings and runs of a black box are kept for the next call.

        Returns
        -------
        Study
            The study in ``out``. Failed instances are in its ``failures``, and cause a
            ``RuntimeWarning``.
        """
        directory = Path(out).absolute()  # The user's code may change the working directory.
        parsed = read_specification(specification)
        summary = run_study(parsed, directory, n_jobs, client, progress, accept_new_code, timeout)
        if summary.failures:
            warnings.warn(summary.format_failure_message(), RuntimeWarning, stacklevel=2)
        study = cls(directory)
        study._factories = parsed.factories
        return study

    @staticmethod
    def estimate(
        specification: SpecificationLike,
        out: PathLike | None = None,
        *,
        n_jobs: int | None = None,
    ) -> Estimate:
        """Estimate the evaluations, time and disk space of ``run``, without writing anything.

        Parameters
        ----------
        specification : str, path-like or dict
            As for ``run``.
        out : str or path-like, optional
            A study directory, whose stored results are subtracted from the work.
        n_jobs : int, optional
            The number of cores to assume; by default all.

        Returns
        -------
        Estimate
            The pending work. Factories are called to count it, but no black box is evaluated.
        """
        directory = Path(out).absolute() if out else None
        return estimate_cost(read_specification(specification), directory, n_jobs)

    @property
    def specification(self) -> dict[str, Any]:
        """The stored specification, with all defaults filled in."""
        return self._manifest.specification

    @property
    def version(self) -> str:
        """The version of pyela that last added results."""
        return self._manifest.versions[-1]

    @cached_property
    def finished(self) -> bool:
        """Whether the tables hold all results that the specification requests."""
        manifest = self._manifest
        return manifest.finished and dataframe_reader.has_all_rows(self.folder, manifest)

    @cached_property
    def instances(self) -> pd.DataFrame:
        """One row per instance: its id, problem family, size, parameters and seed."""
        return dataframe_reader.read_instances(self.folder, self._study_id)

    @cached_property
    def instance_groups(self) -> pd.Series:
        """By instance id, a label that copies of one problem share.

        Replicates of a factory that ignores its seed are such copies. A validation split must
        keep a group on one side.
        """
        factories = {table.get("factory") for table in self.specification["instances"]} - {None}
        fingerprints = read_fingerprints(self.folder, self._study_id)
        return group_instances(self.instances, factories, fingerprints)

    @cached_property
    def samplings(self) -> pd.DataFrame:
        """One row per sampling: its label, kind and settings."""
        return dataframe_reader.tabulate_samplings(self.specification)

    @cached_property
    def algorithms(self) -> pd.DataFrame:
        """One row per algorithm: its label, its name and its parameters."""
        return dataframe_reader.tabulate_algorithms(self.specification)

    @cached_property
    def features(self) -> pd.DataFrame:
        """One row per instance and sampling: the number of evaluations, and the features."""
        return dataframe_reader.read_features(
            self.folder, self._study_id, self.instances["instance"], self.samplings["sampling"]
        )

    @cached_property
    def notes(self) -> pd.DataFrame:
        """The missing or estimated values of each instance's samplings and runs, with reasons."""
        return dataframe_reader.read_notes(self.folder, self._study_id)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row per instance, algorithm, run and checkpoint, with one column per indicator."""
        return dataframe_reader.read_runs(self.folder, self._manifest, self.instances["instance"])

    @property
    def indicators(self) -> dict[str, bool]:
        """By indicator, with the main one first, whether a larger score is better."""
        scoring = self._manifest.scoring
        names = self.specification.get("runs", {}).get("indicator", ())
        return {name: scoring[name].get("maximise", name == "hypervolume") for name in names}

    @cached_property
    def fronts(self) -> pd.DataFrame:
        """One row per point of each run's final front; see ``read_fronts``."""
        return self.read_fronts()

    @cached_property
    def failures(self) -> pd.DataFrame:
        """One row per failed instance, with its error message."""
        return dataframe_reader.read_failures(self.folder, self._study_id)

    def read_fronts(
        self,
        instances: str | Iterable[str] | None = None,
        *,
        checkpoint: int | None = None,
        replay: bool = True,
    ) -> pd.DataFrame:
        """Return the front of each run at one checkpoint.

        Parameters
        ----------
        instances : str or iterable of str, optional
            One or several instance ids; by default all.
        checkpoint : int, optional
            A value of the column ``checkpoint`` of ``runs``; by default the last.
        replay : bool, default True
            Whether to repeat, from their seeds, the runs whose fronts are not stored. These are
            runs of built-in algorithms on built-in problems.

        Returns
        -------
        pandas.DataFrame
            One row per point, with the columns ``instance``, ``algorithm``, ``run`` and one per
            objective, in the problem's own signs. An objective that an instance lacks is NaN.

        Raises
        ------
        InputError
            If fronts are missing and their runs cannot be repeated: they have over 10^8
            evaluations, come from another version of pyela, or need a factory that is not loaded.
            To store them, run the study again with ``keep_fronts = true``.
        """
        runs, count = self.runs, dataframe_reader.count_checkpoints(self.specification)
        checkpoint = count if checkpoint is None else checkpoint
        checkpoint = validate_integer("checkpoint", checkpoint, minimum=1, maximum=count)
        if instances is not None:
            runs = runs[runs["instance"].isin(self._select_instances(instances)["instance"])]
        compute_missing = self._replay_runs if validate_boolean("replay", replay) else None
        return front_reader.read_fronts(
            self.folder, self._study_id, runs, checkpoint, compute_missing
        )

    def load_problem(
        self, instance: str, *, source: ProblemSource | None = None, verify: bool = True
    ) -> Problem:
        """Rebuild the problem of an instance.

        For a factory's instance, this runs or imports the file that ``study.json`` names, so call
        it only on a study that you trust. The same holds for ``replay_walk``; no other method
        or table loads code.

        Parameters
        ----------
        instance : str
            A value of the column ``instance``.
        source : callable, str, path-like or sequence of paths, optional
            The factory, as a function or as ``"file.py:function"``, or the instance's files. By
            default they are looked up where the study last found them.
        verify : bool, default True
            Whether to compare a factory's problem with its stored fingerprint, which calls a
            black box 8 times, or more if it is noisy. A file's content is always compared.

        Returns
        -------
        Problem
            The problem on which the stored results were computed.

        Raises
        ------
        InputError
            If the file or factory cannot be found, or has changed.
        """
        (file,) = self._select_instances(validate_string("instance", instance))["file"]
        with prefix_errors(instance):
            name = file if isinstance(file, str) else None
            return self._problem_loader.load_problem(instance, name, source, verify)

    def replay_walk(
        self,
        instance: str,
        sampling: str | None = None,
        *,
        neighbour_solutions: bool = False,
        source: ProblemSource | None = None,
        verify: bool = True,
    ) -> SampledWalk:
        """Repeat the walk behind one row of ``features``, and return its solutions and objectives.

        This calls ``load_problem``, and evaluates the walk again. It needs no custom measure.

        Parameters
        ----------
        instance : str
            A value of the column ``instance``.
        sampling : str, optional
            A value of the column ``sampling``. It is required if the study has several walks.
        neighbour_solutions : bool, default False
            Whether to keep the neighbours' solutions too.
        source : callable, str, path-like or sequence of paths, optional
            As for ``load_problem``.
        verify : bool, default True
            As for ``load_problem``.

        Returns
        -------
        SampledWalk
            As from ``pyela.sample_walk``. Noise that does not come from the factory's ``rng``
            gives other objectives than the study saw, and so another adaptive walk.
        """
        tables = self._manifest.samplings
        labels = [label for label in tables if tables[label]["sampling"] != "enumeration"]
        if sampling is None and len(labels) == 1:
            sampling = labels[0]
        if sampling not in labels:
            raise InputError(
                f"sampling must be one of the study's walks {labels}, got {sampling!r}"
            )
        assert sampling is not None
        return sample_walk(
            self.load_problem(instance, source=source, verify=verify),
            restore_sampling(tables[sampling]),
            rng=derive_sampling_seed(instance, tables[sampling].get("stream", sampling)),
            neighbour_solutions=neighbour_solutions,
        )

    def to_csv(self, folder: PathLike) -> None:
        """Write each table as a CSV file; ``fronts`` only if those of all runs are stored.

        Parameters
        ----------
        folder : str or path-like
            The output directory. An existing file is never overwritten, but raises an error.
        """
        export_tables(self, Path(folder))

    @cached_property
    def _problem_loader(self) -> ProblemLoader:
        fingerprints = read_fingerprints(self.folder, self._study_id)
        return ProblemLoader(self.folder, self._manifest, fingerprints, self._factories)

    def _replay_runs(self, missing_runs: pd.DataFrame) -> Iterable[pa.Table]:
        return replay_runs(self._manifest, self._problem_loader, self.instances, missing_runs)

    def _select_instances(self, ids: str | Iterable[str]) -> pd.DataFrame:
        """Return the rows of ``instances`` that have ``ids``, all of which must exist."""
        requested = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        rows = self.instances[self.instances["instance"].isin(requested)]
        if unknown := sorted(set(requested) - set(rows["instance"]), key=str):
            raise InputError(f"unknown instance {unknown[0]!r}; the ids are in `study.instances`")
        return rows

    def __repr__(self) -> str:
        state = "" if self.finished else ", unfinished"
        return f"<Study of {len(self.instances):,} instances in {self.folder}{state}>"
