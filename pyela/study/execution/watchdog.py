"""Reports an instance that has been running for a long time, from the process that computes it."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Self

from pyela.study.design.instance_sources import Instance

FIRST_REPORT_SECONDS = 30.0
# Each further report of one instance comes after this multiple of the previous duration.
_REPORT_BACKOFF = 4
_POLL_SECONDS = 0.5


class Watchdog:
    """A context manager whose thread reports the current instance once it exceeds a duration."""

    def __init__(self, first_report_seconds: float | None) -> None:
        self._first_report_seconds = first_report_seconds
        # The current instance and its start time.
        self._current: tuple[Instance, float] | None = None
        self._stop_event = threading.Event()

    def set_instance(self, instance: Instance | None) -> None:
        """Start timing ``instance``; None pauses the watchdog."""
        self._current = instance and (instance, time.monotonic())

    def __enter__(self) -> Self:
        if self._first_report_seconds is not None:
            arguments = self._first_report_seconds, _get_print_function()
            threading.Thread(target=self._poll_instance, args=arguments, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop_event.set()

    def _poll_instance(self, first_seconds: float, print_line: Callable[..., None]) -> None:
        watched, threshold = None, first_seconds
        while not self._stop_event.wait(_POLL_SECONDS):
            if (current := self._current) is not watched:
                watched, threshold = current, first_seconds
            if current and (seconds := time.monotonic() - current[1]) > threshold:
                threshold *= _REPORT_BACKOFF
                print_line(
                    f"\n{current[0].format_description()} has been running for {seconds:.0f} s; "
                    "--timeout SECONDS (timeout=) limits an instance's time",
                    file=sys.stderr,
                )


def _get_print_function() -> Callable[..., None]:
    """Return Dask's ``print`` on its workers, which forwards to the client's terminal."""
    function: Callable[..., None] = getattr(sys.modules.get("distributed"), "print", print)
    return function
