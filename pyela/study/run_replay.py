"""Repeats runs of built-in algorithms from their seeds, for fronts that a study has not stored."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

from pyela._core import __version__
from pyela.study.execution.run_scoring import record_run
from pyela.study.problem_loader import ProblemLoader
from pyela.study.specification.runs_parser import parse_runs
from pyela.study.storage.arrow_conversion import build_front_rows
from pyela.study.storage.front_reader import make_missing_fronts_error
from pyela.study.storage.manifest import Manifest
from pyela.study.storage.records import InstanceResult

MAX_REPLAYED_EVALUATIONS = 10**8
# The keys of `[runs]` that determine a run's fronts, apart from its algorithm.
_RUN_KEYS = ("budget", "checkpoints", "archive", "deduplicate")


def replay_runs(
    manifest: Manifest, loader: ProblemLoader, instances: pd.DataFrame, missing_runs: pd.DataFrame
) -> Iterator[pa.Table]:
    """Yield the rows of the table ``fronts`` for ``missing_runs``, one instance at a time."""
    stored = manifest.specification["runs"]
    algorithms = [entry for entry in stored["algorithms"] if "name" in entry]
    builtin_labels = [entry["label"] for entry in algorithms]
    instances = instances[instances["instance"].isin(missing_runs["instance"].unique())]
    run_count = len(missing_runs)
    if (
        set(manifest.versions) != {__version__}
        or not missing_runs["algorithm"].isin(builtin_labels).all()
        or any(map(loader.is_black_box, instances["instance"]))
    ):
        raise make_missing_fronts_error(run_count)
    if missing_runs["budget"].sum() > MAX_REPLAYED_EVALUATIONS:
        limit = f"up to {MAX_REPLAYED_EVALUATIONS:,} evaluations"
        raise make_missing_fronts_error(
            run_count, f"select instances with `read_fronts`, for {limit}"
        )
    if unloaded := loader.list_unloaded_factories().intersection(instances["problem"]):
        remedy = f"call `load_problem` on an instance of the factory {min(unloaded)} first"
        raise make_missing_fronts_error(run_count, remedy)
    table = {key: stored[key] for key in _RUN_KEYS} | {"algorithms": algorithms}
    runs, files = parse_runs(table, Path(), {}), instances.set_index("instance")["file"].dropna()
    for key, group in missing_runs.groupby("instance", observed=True):
        instance_id = str(key)
        problem = loader.load_problem(instance_id, files.get(instance_id), None, verify=True)
        run_keys = zip(group["algorithm"], group["run"], strict=True)
        result = InstanceResult(instance_id)
        result.fronts = {each: record_run(runs, instance_id, problem, each) for each in run_keys}
        result.set_objective_names(problem.objective_names)
        yield build_front_rows([result])
