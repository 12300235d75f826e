"""``Optimiser``: the search of ``solve``, for evaluations that the caller carries out."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela._core import InputError
from pyela._validation.arguments import Seed, resolve_seed, validate_choice, validate_integer
from pyela.evaluation.records import Evaluations
from pyela.evaluation.session import recompute_violations
from pyela.problems import BlackBox
from pyela.problems.function_adapters import UserFunction
from pyela.problems.output_schema import Objectives, OutputLimits
from pyela.selection.api import validate_log_path
from pyela.selection.results import Solved
from pyela.spaces import Space
lazy from pyela._io.log_lines import TOLD_SIGNATURE
lazy from pyela.evaluation import pending_rows, result_merging, told_results
lazy from pyela.evaluation.log_file import EvaluationLog, read_log_rows
lazy from pyela.evaluation.tables import to_history_table
lazy from pyela.selection import optimiser_search

type EmptyRows = Literal["pending", "failed", "released"]
type _SaveRows = Callable[[Evaluations, NDArray[np.bool_]], None]

MAX_ASK_COUNT = 10_000
EMPTY_ROW_CHOICES = ("pending", "failed", "released")
LOCK_TIMEOUT_SECONDS = 30.0


@dataclass(frozen=True)
class TellSummary:
    """What one call of ``Optimiser.tell_results`` has done.

    Attributes
    ----------
    recorded_count : int
        The results that were recorded, including failures and repeats.
    failure_count : int
        The failures among them.
    repeat_count : int
        The successes among them whose solution has another one, with which they are averaged.
    duplicate_count : int
        The results that were skipped, since they had been told before.
    empty_count : int
        The rows that were not filled in, and were not recorded as failures.
    pending_count : int
        The solutions that are pending now.
    """

    recorded_count: int
    failure_count: int
    repeat_count: int
    duplicate_count: int
    empty_count: int
    pending_count: int


class Optimiser:
    """Proposes solutions, and learns from results that arrive later, in any order.

    Use it where pyela cannot call the function: a laboratory, a queue of jobs, or a person.

    Parameters
    ----------
    space : BitStrings, Permutations, Subsets or Integers
        The solutions and their neighbourhood.
    minimise : str or sequence of str, optional
        The names of the objectives to minimise. They come first among the objectives.
    maximise : str or sequence of str, or sequence of bool, optional
        The names of the objectives to maximise, or whether to maximise each objective.
    constraints : callable, optional
        Maps a solution to one or several numbers; it is feasible if all are at most 0. No other
        solution is proposed.
    output_limits : mapping of str to (float or None, float or None), optional
        The feasible (minimum, maximum) of objectives, or of further values that are told.
    log : path, optional
        The CSV file that holds all state, which other processes and ``solve`` may use too. By
        default, the state is in memory.
    rng : int or numpy.random.Generator, optional
        The seed. The default is a random seed.

    See Also
    --------
    solve : Call the function too.

    Notes
    -----
    The proposals are those of ``Surrogate``. Each call fits its models anew, so on one machine
    they depend only on the seed and the rows of the log.

    Examples
    --------
    >>> import pyela
    >>> space = pyela.Integers({"level": range(1, 10), "fast": [False, True]})
    >>> optimiser = pyela.Optimiser(space, minimise=["size", "time"], rng=1)
    >>> solutions = optimiser.ask_solutions(4)
    >>> objectives = [(100 / level, level) for level in solutions["level"]]
    >>> optimiser.tell_results(solutions[:3], objectives[:3]).pending_count
    1
    >>> optimiser.get_result().evaluations
    3
    """

    def __init__(
        self,
        space: Space,
        *,
        minimise: Objectives = (),
        maximise: Objectives = (),
        constraints: UserFunction | None = None,
        output_limits: OutputLimits | None = None,
        log: str | os.PathLike[str] | None = None,
        rng: Seed = None,
    ) -> None:
        self._problem = BlackBox(
            _reject_call,
            space,
            maximise,
            minimise=minimise,
            constraints=constraints,
            output_limits=output_limits,
        )
        log = validate_log_path(log)
        self._path = None if log is None else Path(log).absolute()
        self._seed = resolve_seed(rng)
        # All rows without a log; otherwise it stays empty.
        self._memory_rows = self._build_pending_rows(np.empty((0, space.n), np.int64))
        self._memory_lock = threading.Lock()

    def ask_solutions(self, count: int = 1) -> pd.DataFrame:
        """Propose solutions that have no result and are not pending, and record them as pending.

        Parameters
        ----------
        count : int, default 1
            The number of solutions, at most 10,000. One call for several is faster than a call for
            each.

        Returns
        -------
        DataFrame
            A row per solution, the most promising first, and a column per variable. It has fewer
            than ``count`` rows if no further solution was found.
        """
        return self._to_frame(self._ask_codes(count))

    def tell_results(
        self,
        solutions: object,
        objectives: object = None,
        *,
        empty: EmptyRows = "pending",
        allow_duplicates: bool = False,
    ) -> TellSummary:
        """Record the results of any solutions, asked for or not. After an error, none is recorded.

        Parameters
        ----------
        solutions : DataFrame, path, solution or list of solutions
            The solutions. Without ``objectives``, a table or a file that has the outputs too.
        objectives : DataFrame, mapping, list of mappings or array_like, optional
            A row per solution, paired by position: the objectives, followed by the further values
            of ``output_limits``. They need their names if both ``minimise`` and ``maximise`` have
            some. NaN, infinity or None marks a failure. ``seconds`` and ``message`` are optional.
        empty : {"pending", "failed", "released"}, default "pending"
            What becomes of the rows of a file in which no output is filled in.
        allow_duplicates : bool, default False
            Whether to record a result again if the same solution has the same values already.

        Returns
        -------
        TellSummary
            The numbers of recorded, failed, repeated, skipped and pending rows.
        """
        empty_choice = validate_choice("empty", empty, EMPTY_ROW_CHOICES)
        told = self._read_results(solutions, objectives)
        is_empty = pending_rows.flag_pending(told)
        if empty_choice == "failed":
            told = replace(told, violations=np.where(is_empty, np.inf, told.violations))
            is_empty[:] = False
        released_codes = told.codes[is_empty & (empty_choice == "released")]
        told = told.select_rows(~is_empty)
        with self._edit_rows() as (rows, save_rows):
            merged = result_merging.merge_results(rows, told, bool(allow_duplicates))
            rows = self._save_changes(merged.rows, save_rows, released_codes)
        return TellSummary(
            recorded_count=int(merged.is_recorded.sum()),
            failure_count=int(np.isinf(told.violations[merged.is_recorded]).sum()),
            repeat_count=merged.repeat_count,
            duplicate_count=int((~merged.is_recorded).sum()),
            empty_count=int(is_empty.sum()),
            pending_count=len(_select_pending_codes(rows)),
        )

    def get_pending_solutions(self) -> pd.DataFrame:
        """Return the solutions that were asked for and have no result yet.

        Returns
        -------
        DataFrame
            A row per solution, the oldest first, and a column per variable.
        """
        return self._to_frame(self._get_pending_codes())

    def release_solutions(self, solutions: object = None) -> int:
        """Forget that solutions are pending, so that they may be proposed again.

        Their results can still be told. To rule a solution out, tell a failure instead.

        Parameters
        ----------
        solutions : DataFrame, path, solution or list of solutions, optional
            By default, all pending solutions. Those that are not pending are ignored.

        Returns
        -------
        int
            The number of released solutions.
        """
        codes = None if solutions is None else told_results.read_solutions(self._problem, solutions)
        with self._edit_rows() as (rows, save_rows):
            pending_codes = _select_pending_codes(rows)
            rows = self._save_changes(rows, save_rows, pending_codes if codes is None else codes)
        return len(pending_codes) - len(_select_pending_codes(rows))

    def get_result(self) -> Solved:
        """Return the front of the results so far, as ``solve`` does.

        Returns
        -------
        Solved
            The non-dominated feasible solutions; one with several results has their mean.
            ``history`` has a row per result, and ``notes`` count failed and pending solutions.
        """
        rows = self._read_rows()
        return optimiser_search.summarise_results(
            self._problem, self._select_results(rows), len(_select_pending_codes(rows))
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_memory_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _memory_lock=threading.Lock())

    def _ask_codes(self, count: int) -> NDArray[np.integer]:
        count = validate_integer("count", count, maximum=MAX_ASK_COUNT)
        # Its import takes longer than most proposals, so it comes before the lock.
        propose_codes = optimiser_search.propose_codes
        with self._edit_rows() as (rows, save_rows):
            results, pending_codes = self._select_results(rows), _select_pending_codes(rows)
            codes = propose_codes(self._problem, self._seed, results, pending_codes, count)
            rows = result_merging.concatenate_rows(rows, self._build_pending_rows(codes))
            self._save_changes(rows, save_rows, codes[:0])
        return codes

    def _get_pending_codes(self) -> NDArray[np.integer]:
        return _select_pending_codes(self._read_rows())

    def _read_results(self, solutions: object, objectives: object) -> Evaluations:
        accepts_sequence = self._problem._schema.accepts_sequence
        told = told_results.read_results(self._problem, solutions, objectives, accepts_sequence)
        return self._update_violations(told)

    def _read_rows(self) -> Evaluations:
        rows = None if self._path is None else read_log_rows(self._path, self._problem)
        return self._memory_rows if rows is None else self._update_violations(rows)

    @contextlib.contextmanager
    def _edit_rows(self) -> Iterator[tuple[Evaluations, _SaveRows]]:
        """Yield all rows, and the function that saves their new version, under a lock."""
        if self._path is None:
            with self._memory_lock:
                yield self._memory_rows, self._save_in_memory
        else:
            with EvaluationLog(
                self._path, self._problem, TOLD_SIGNATURE, LOCK_TIMEOUT_SECONDS
            ) as log:
                yield self._update_violations(log.all_rows), log.save_rows

    def _save_in_memory(self, rows: Evaluations, is_deleted: NDArray[np.bool_]) -> None:
        self._memory_rows = rows.select_rows(~is_deleted)

    def _save_changes(
        self, rows: Evaluations, save_rows: _SaveRows, released_codes: NDArray[np.integer]
    ) -> Evaluations:
        """Save ``rows`` without the pending ones that are released or have a result; return them.

        A pending row in which a user has typed some outputs is never deleted.
        """
        is_pending = pending_rows.flag_pending(rows)
        is_deleted = is_pending & np.isnan(rows.outputs).all(axis=1)
        obsolete_codes = np.concatenate([released_codes, rows.codes[~is_pending]])
        is_deleted[is_deleted] = result_merging.flag_members(rows.codes[is_deleted], obsolete_codes)
        save_rows(rows, is_deleted)
        return rows.select_rows(~is_deleted)

    def _update_violations(self, rows: Evaluations) -> Evaluations:
        """Apply the constraints and the output limits to the successful ``rows``."""
        is_success, violations = np.isfinite(rows.violations), rows.violations.copy()
        successes = recompute_violations(self._problem, rows.select_rows(is_success))
        violations[is_success] = successes.violations
        return replace(rows, violations=violations)

    def _select_results(self, rows: Evaluations) -> Evaluations:
        return rows.select_rows(~pending_rows.flag_pending(rows))

    def _build_pending_rows(self, codes: NDArray[np.integer]) -> Evaluations:
        return pending_rows.build_pending_rows(codes, len(self._problem.output_names))

    def _to_frame(self, codes: NDArray[np.integer]) -> pd.DataFrame:
        table = to_history_table(self._problem, self._build_pending_rows(codes))
        return table[list(self._problem.variable_names)].copy()


def _select_pending_codes(rows: Evaluations) -> NDArray[np.integer]:
    """Return the codes of the pending rows, except those for which another row has a result."""
    is_pending = pending_rows.flag_pending(rows)
    codes = rows.codes[is_pending]
    return np.asarray(codes[~result_merging.flag_members(codes, rows.codes[~is_pending])])


def _reject_call(solution: object) -> NoReturn:
    raise InputError("an Optimiser has no function; pass its results to `tell_results`")
