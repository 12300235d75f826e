"""Recognition of the columns that describe a call, in the header of a log or a history."""

import re
from collections.abc import Hashable, Sequence

_LOG_COLUMNS = ("status", "seconds", "message", "signature")


def match_names[T: Hashable](columns: Sequence[T], pattern: str) -> list[T]:
    """Return the ``columns`` that match ``pattern``, ignoring letter case and outer spaces."""
    return [name for name in columns if re.fullmatch(pattern, str(name).strip(), re.IGNORECASE)]


def find_log_columns[T: Hashable](columns: Sequence[T]) -> list[T]:
    """Return the status, the seconds, the message and any signature; none for another table."""
    # If a variable or an output has such a name, the log's column has a longer one.
    matches = [
        sorted(match_names(columns, f"(call_)*{name}"), key=lambda name: -len(str(name)))[:1]
        for name in _LOG_COLUMNS
    ]
    status, seconds, message, signature = matches
    return [*status, *seconds, *message, *signature] if status and seconds and message else []
