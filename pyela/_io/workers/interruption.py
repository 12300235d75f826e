"""Turns termination signals into an exception, so that results are saved before the exit."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType

_TERMINATION_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


class _Termination(KeyboardInterrupt):
    """Unlike ``SystemExit``, this is not mistaken for the failure of one call."""


@contextlib.contextmanager
def exit_on_termination() -> Iterator[Callable[[], None]]:
    """On SIGTERM or SIGHUP, unwind the block and raise ``SystemExit(128 + signal number)``.

    A signal that the program already handles or ignores is not changed. The block gets a function
    to call between steps, which raises again if user code has swallowed the exception.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    signal_numbers = [
        number
        for number in _TERMINATION_SIGNALS
        if is_main_thread and signal.getsignal(number) is signal.SIG_DFL
    ]
    received: list[int] = []

    def raise_termination(number: int, frame: FrameType | None) -> None:
        received.append(number)
        check_termination()

    def check_termination() -> None:
        # A repeated signal must not interrupt the final save.
        if received and not isinstance(sys.exception(), _Termination):
            raise _Termination

    for number in signal_numbers:
        signal.signal(number, raise_termination)
    try:
        yield check_termination
    except _Termination:
        raise SystemExit(128 + received[0]) from None
    finally:
        for number in signal_numbers:
            signal.signal(number, signal.SIG_DFL)
