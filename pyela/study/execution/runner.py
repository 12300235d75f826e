"""Runs a study: locks its directory, executes the pending tasks, and saves results continuously."""

import contextlib
import errno
import functools
import itertools
import pickle
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm
lazy from distributed import Client

from pyela._core import InputError
from pyela._io.pickling import serialise_object
from pyela._io.workers.errors import WorkerSetupError
from pyela._io.workers.executors import DaskExecutor, Executor, LocalExecutor
from pyela._io.workers.interruption import exit_on_termination
from pyela._io.workers.isolated_process import IsolatedProcess
from pyela._validation.arguments import resolve_thread_count, validate_float
from pyela.study.design.function_loader import NamedFunction
from pyela.study.design.instance_sources import FactorySource
from pyela.study.execution import watchdog
from pyela.study.execution.dispatcher import Dispatcher
from pyela.study.execution.planner import PendingWork
from pyela.study.execution.task_execution import execute_tasks
from pyela.study.execution.tasks import CRASH_MESSAGE, Task
from pyela.study.specification.parser import Specification
from pyela.study.storage.background_writer import BackgroundWriter
from pyela.study.storage.compatibility import make_code_error
from pyela.study.storage.locking import lock_directory
from pyela.study.storage.manifest import RUNNING_MARKER_NAME, find_manifest, write_manifest
from pyela.study.storage.records import InstanceResult
from pyela.study.storage.result_store import ResultStore

MAX_TIMEOUT_SECONDS = 1e9

type ResultBatches = Iterable[list[InstanceResult]]


@dataclass(frozen=True)
class StudySummary:
    """What one call of ``run_study`` did. ``failures`` maps instance ids to error messages."""

    instance_count: int
    computed_count: int
    failures: dict[str, str]

    def format_failure_message(self) -> str:
        return (
            f"{len(self.failures):,} of {self.instance_count:,} instances failed; running again "
            f"retries them. The first: {min(self.failures.values())}"
        )


def run_study(
    specification: Specification,
    directory: Path,
    n_jobs: int | None,
    client: Client | str | None,
    progress: bool,
    accept_new_code: bool,
    timeout: float | None = None,
) -> StudySummary:
    """Compute the results that ``directory`` lacks. ``Study.run`` documents the parameters."""
    directory = directory.absolute()  # A factory or black box may change the working directory.
    core_count = resolve_thread_count(n_jobs)
    if timeout is not None and not 0 < validate_float("timeout", timeout) <= MAX_TIMEOUT_SECONDS:
        raise InputError(
            f"timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS:g} s, got {timeout!r}"
        )
    with (
        exit_on_termination() as check_termination,
        _report_full_disk(directory),
        lock_directory(directory),
    ):
        stored_manifest = find_manifest(directory)
        store = ResultStore(directory, stored_manifest.study_id if stored_manifest else None)
        work = PendingWork(specification, store, stored_manifest, accept_new_code)
        settings = replace(
            work.specification.settings,
            parallel_evaluation=n_jobs is not None
            and client is None
            and work.task_count < core_count,
            accept_new_code=accept_new_code,
            report_seconds=watchdog.FIRST_REPORT_SECONDS if progress else None,
            session_id=secrets.token_hex(8),
        )
        with _open_executor(work, core_count, client, timeout) as executor:

            def run_tasks(tasks: Iterator[Task], task_count: int) -> ResultBatches:
                if executor is not None:
                    yield from Dispatcher(settings, tasks, task_count, executor, timeout)
                    return
                for result in execute_tasks(settings, tasks, 1):
                    # A result is discarded if the signal may have interrupted an evaluation.
                    check_termination()
                    yield [result]

            # No table is written until the factories have been verified.
            new_fingerprints, unverified = _verify_factories(work, run_tasks, accept_new_code)
            work.add_fingerprints(new_fingerprints)
            store.set_study_id(work.study_id)
            if work.manifest != stored_manifest:
                write_manifest(directory, work.manifest)
            store.save_fingerprints(new_fingerprints)
            store.repair_tables(work.renamed_files, work.retried_ids)
            # An instance that could not be verified gets no new results in this run.
            tasks = (task for task in work.iter_tasks() if task.instance.id not in unverified)
            skipped = list(unverified.values())
            batches = run_tasks(map(work.attach_inputs, tasks), work.task_count - len(skipped))
            _save_results(work, itertools.chain([skipped], batches), progress)
        if work.task_count and not store.failures:
            write_manifest(directory, replace(work.manifest, finished=True))
    return StudySummary(work.instance_count, work.task_count - len(store.failures), store.failures)


def _verify_factories(
    work: PendingWork,
    run_tasks: Callable[[Iterator[Task], int], ResultBatches],
    accept_new_code: bool,
) -> tuple[list[InstanceResult], dict[str, InstanceResult]]:
    """Reject a factory whose problems have changed.

    Return the results with a new fingerprint and, by instance id, a failure for each instance
    with pending work that could not be verified.
    """
    tasks = {task.instance.id: task for task in work.verification_tasks}
    new_fingerprints, unverified = [], {}
    for result in itertools.chain.from_iterable(run_tasks(iter(tasks.values()), len(tasks))):
        task = tasks[result.instance_id]
        if result.difference and not accept_new_code:
            assert isinstance(task.instance.source, FactorySource)
            raise make_code_error(
                work.store,
                f"the factory {task.instance.source.family} has changed, or uses random numbers "
                "that do not come from its `rng` parameter "
                f"({task.format_error(result.difference)})",
            )
        if result.is_black_box:
            work.check_black_box_fronts(task.instance)
        if result.error and work.has_task(task.instance):
            unverified[result.instance_id] = InstanceResult(result.instance_id, error=result.error)
        if result.fingerprint and not result.error:
            new_fingerprints.append(result)
    return new_fingerprints, unverified


def _save_results(work: PendingWork, batches: ResultBatches, progress: bool) -> None:
    progress_bar = tqdm(
        total=work.instance_count,
        initial=work.instance_count - work.task_count,
        unit=" instances",
        smoothing=0,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        disable=not (progress and work.task_count),
    )
    runs, manifest = work.specification.settings.runs, work.manifest
    revisions = {label: len(tables) for label, tables in manifest.earlier_samplings.items()}
    save_results = functools.partial(
        work.store.save_results, runs, manifest.scoring_index, revisions=revisions
    )
    with progress_bar, contextlib.closing(BackgroundWriter(save_results)) as writer:
        for results in batches:
            writer.add_results(results)
            progress_bar.update(sum(not result.is_partial for result in results))


@contextlib.contextmanager
def _report_full_disk(directory: Path) -> Iterator[None]:
    """Add the remedy to an ``OSError`` for a full disk, an exceeded quota or a file size limit."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        remedy = "the saved results are intact, so free disk space and run again"
        raise OSError(error.errno, f"{error.strerror}; {remedy}", str(directory)) from None


@contextlib.contextmanager
def _open_executor(
    work: PendingWork, core_count: int, client: Client | str | None, timeout: float | None
) -> Iterator[Executor | None]:
    """Yield an executor, or None if the tasks are to run in the current process."""
    task_count = work.count_parallel_tasks()
    marker_path = work.store.directory / RUNNING_MARKER_NAME
    if task_count == 0:
        yield None
    elif client is None and core_count == 1 and timeout is None and not _requires_isolation(work):
        if work.specification.user_functions:
            marker_path.touch()
        try:
            yield None
        finally:
            marker_path.unlink(missing_ok=True)
    else:
        try:
            executor: Executor = (
                LocalExecutor(core_count, min(core_count, task_count))
                if client is None
                else DaskExecutor(client)
            )
        except WorkerSetupError as error:
            raise InputError(str(error)) from None
        with contextlib.closing(executor):
            yield executor
        marker_path.unlink(missing_ok=True)


def _requires_isolation(work: PendingWork) -> bool:
    """Return whether the user's functions must run in a worker process even on one core.

    Functions given as objects stay in this process, where debuggers and side effects work, until
    they have crashed it.
    """
    functions = work.specification.user_functions
    if functions and all(isinstance(function, NamedFunction) for function in functions):
        return True
    has_crashed = (work.store.directory / RUNNING_MARKER_NAME).exists() or any(
        error.endswith(CRASH_MESSAGE) for error in work.store.failures.values()
    )
    if has_crashed:
        # A worker can only run functions that it can unpickle.
        with contextlib.suppress(Exception), contextlib.closing(IsolatedProcess(1)) as process:
            return process.call_function(_load_payload, serialise_object(functions), None)
    return False


def _load_payload(payload: bytes) -> bool:
    return bool(pickle.loads(payload))
