"""The unit of work that is pickled and sent to a worker, and the messages of its failures."""

from typing import NamedTuple

from pyela._core import InputError
from pyela.algorithms.custom_indicators import NOTE_PREFIX
from pyela.study.design.fingerprint import Fingerprint
from pyela.study.design.instance_sources import Instance
from pyela.study.storage.records import Fronts, InstanceResult, Step

# A later run recognises crashes by this suffix in the stored failures, so it must not change.
CRASH_MESSAGE = "its process died: a crash, or too little memory"
# The notes of an exception that name the user's indicator or measure that raised it.
_NOTE_PREFIXES = (NOTE_PREFIX, "Raised by the measure")


class Task(NamedTuple):
    """The work that is pending for one instance."""

    instance: Instance
    # Whether the instance has no row in the `instances` table yet.
    is_new: bool
    # The labels of the samplings to compute.
    sampling_labels: tuple[str, ...]
    # By algorithm label, the number of runs that have stored scores; None if no run is pending.
    scored_run_counts: dict[str, int] | None
    stored_fronts: Fronts
    # A verification task only compares the problem with `fingerprint`, or records a missing one.
    # In the latter case it also repeats the one run in `stored_fronts`, if there is one. With
    # `is_rescoring`, it calls no black box.
    is_verification: bool = False
    fingerprint: Fingerprint | None = None
    # Whether a slow black box should return its steps at once, so that they run in parallel.
    has_idle_cores: bool = False
    # For a task that continues a partial result: its steps, or none if it scores the runs.
    steps: tuple[Step, ...] | None = None
    # The part of the instance's timeout that earlier tasks have used.
    start_seconds: float = 0
    # Whether the runs that have stored scores are to be scored again.
    is_rescoring: bool = False

    @property
    def is_continuation(self) -> bool:
        return self.steps is not None

    def format_error(self, cause: str) -> str:
        """Return ``cause`` as one line of valid UTF-8 that starts with the instance's name."""
        name = self.instance.source.format_name(self.instance.parameters)
        message = " ".join((cause if cause.startswith(name) else f"{name}: {cause}").split())
        return message.encode(errors="replace").decode()

    def make_failure(self, cause: str) -> InstanceResult:
        return InstanceResult(self.instance.id, error=self.format_error(cause))


def format_exception(error: BaseException) -> str:
    """Return the message of ``error``, after its type unless it is an ``InputError``."""
    message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    notes = [note for note in getattr(error, "__notes__", ()) if note.startswith(_NOTE_PREFIXES)]
    return " ".join([message, *notes])
