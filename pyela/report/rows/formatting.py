"""Numbers and lists as parts of a sentence."""

from collections.abc import Iterable, Sequence

from pyela.problems.table import notes

_MAX_LISTED_ITEMS = 6


def format_count(count: float, noun: str) -> str:
    """Return ``count`` with ``noun``, in the plural unless it is 1."""
    return f"{notes.format_count(count)} {noun}{'s' * (count != 1)}"


def format_percent(fraction: float) -> str:
    """Return ``fraction`` in per cent. Only an exact 0 or 1 is shown as 0 or 100."""
    if 0 < fraction < 0.001:
        return "under 0.1 %"
    if 0.995 <= fraction < 1 - 1e-9:
        return "over 99 %"
    return f"{100 * fraction:.{int(0 < fraction < 0.0095)}f} %"


def join_items(items: Iterable[str], limit: int = _MAX_LISTED_ITEMS) -> str:
    """Return "a, b and c". Items past ``limit`` are only counted."""
    texts = list(items)
    if len(texts) > limit:
        texts = [*texts[: limit - 1], f"{len(texts) - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def describe_objectives(names: Sequence[str], maximise: Sequence[bool]) -> str:
    """Return the objectives' names with their directions."""
    return ", ".join(
        f"{name} ({'maximised' if is_maximised else 'minimised'})"
        for name, is_maximised in zip(names, maximise, strict=True)
    )
