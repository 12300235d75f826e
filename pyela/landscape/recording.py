"""Measures a list of problems while recording the calls of black boxes, so none is lost."""

import contextlib
import reprlib
from collections.abc import Callable, Iterator, Sequence

from pyela._core import InputError
from pyela.evaluation.session import RecordedBlackBox, record_evaluations
from pyela.landscape.computation import Measurement, measure_problems
from pyela.landscape.samplings import Sampling
from pyela.problems import BlackBox, Problem
lazy from pyela.evaluation.tables import to_history_table


@contextlib.contextmanager
def record_problem_list(
    problems: Sequence[Problem], n_jobs: int | None, initial: object
) -> Iterator[Callable[[Sequence[Sampling], int], list[Measurement]]]:
    """Yield a function of samplings and a seed, which returns a measurement per problem.

    ``initial`` and an exception's ``history`` are lists too. The caller runs the function, because
    inside this generator a user's ``StopIteration`` would become a ``RuntimeError``.
    """
    histories = _validate_histories(initial, len(problems))
    black_boxes = {i: each for i, each in enumerate(problems) if isinstance(each, BlackBox)}
    others = {i: each for i, each in enumerate(problems) if i not in black_boxes}
    recordings: dict[int, RecordedBlackBox] = {}

    def measure_list(samplings: Sequence[Sampling], seed: int) -> list[Measurement]:
        batch = measure_problems(list(others.values()), samplings, seed, n_jobs)
        results = dict(zip(others, batch, strict=True))
        # One at a time, so that at most one pool of workers exists.
        for i, problem in black_boxes.items():
            with record_evaluations(problem, n_jobs, initial=histories[i]) as recorded:
                assert isinstance(recorded, RecordedBlackBox)
                recordings[i] = recorded
                [results[i]] = measure_problems([recorded], samplings, seed, n_jobs)
        return [results[i] for i in range(len(problems))]

    try:
        yield measure_list
    except BaseException as error:
        if black_boxes:
            for i, recording in recordings.items():
                histories[i] = to_history_table(problems[i], recording.export_evaluations())
            vars(error)["history"] = histories
            error.add_note(
                "This exception's `history` is a list with each problem's finished evaluations, or "
                "None. Pass it as `initial=` to the same call with the same `rng` to continue."
            )
        raise


def _validate_histories(initial: object, problem_count: int) -> list[object]:
    if initial is None:
        return [None] * problem_count
    if not isinstance(initial, list | tuple) or len(initial) != problem_count:
        raise InputError(
            f"initial must be a list with a history or None for each of the {problem_count} "
            f"problems, got {reprlib.repr(initial)}"
        )
    return list(initial)
