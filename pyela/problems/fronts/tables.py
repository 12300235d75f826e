"""The columns of a result as a DataFrame, and an abbreviated preview of them."""

import html
import itertools
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import NDArray

from pyela._io.control_characters import replace_control_characters

_PREVIEW_ROW_COUNT = 5
# In characters.
_PREVIEW_WIDTH = 88
_MAX_CELL_WIDTH = 24
_ELLIPSIS = "..."


class Column(NamedTuple):
    """A named column. A preview that lacks the width for all columns omits high ``rank`` first."""

    name: str
    values: NDArray[Any]
    rank: int = 0


def make_unique_name(name: str, used_names: Collection[str]) -> str:
    """Append underscores to ``name`` until it differs from all ``used_names``."""
    while name in used_names:
        name += "_"
    return name


def build_frame(columns: Sequence[Column]) -> pd.DataFrame:
    """Copy ``columns`` to a DataFrame. Columns with equal names are all kept."""
    frame = pd.DataFrame({i: _to_array(column.values) for i, column in enumerate(columns)})
    return frame.set_axis([column.name for column in columns], axis="columns")


def _to_array(values: NDArray[Any]) -> NDArray[Any] | pd.Series[Any]:
    """Give strings pandas' string dtype. Its own inference would also turn None into NaN."""
    if values.dtype != object:
        return values
    is_text = set(map(type, values)) == {str}
    return pd.Series(values, dtype="str" if is_text else object)


def render_preview_text(lines: Sequence[str], columns: Sequence[Column]) -> str:
    """Return ``lines``, followed by a table of the first rows of ``columns`` if they have any."""
    preview = _build_preview(columns)
    table = [] if preview.empty else preview.to_string().splitlines()
    return "\n".join([*map(replace_control_characters, lines), *map(str.rstrip, table)])


def render_preview_html(lines: Sequence[str], columns: Sequence[Column]) -> str:
    """Return the content of ``render_preview_text`` as escaped HTML."""
    preview = _build_preview(columns)
    paragraphs = "".join(f"<p>{html.escape(replace_control_characters(s))}</p>" for s in lines)
    table = "" if preview.empty else preview.to_html()
    # The classes keep a notebook from typesetting text between dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{table}</div>'


def _build_preview(columns: Sequence[Column]) -> pd.DataFrame:
    """Return the first rows as text, with an ellipsis for each run of omitted rows or columns."""
    row_count = len(columns[0].values)
    labels = [str(row) for row in range(min(row_count, _PREVIEW_ROW_COUNT))]
    cells_by_index: dict[int, list[str]] = {}
    width = 3 * len(f"{_ELLIPSIS}  ")  # The row labels, and up to two ellipsis columns.
    for index in sorted(range(len(columns)), key=lambda index: columns[index].rank):
        name, values, _ = columns[index]
        cells = [format_cell(value) for value in (name, *values[: len(labels)].tolist())]
        width += max(map(len, cells)) + 2
        if width > _PREVIEW_WIDTH:
            break
        cells_by_index[index] = cells
    shown: list[list[str]] = []
    for is_shown, indices in itertools.groupby(range(len(columns)), cells_by_index.__contains__):
        if is_shown:
            shown += [cells_by_index[index] for index in indices]
        else:
            shown.append([_ELLIPSIS] * (1 + len(labels)))
    header, *rows = zip(*shown, strict=True)
    if row_count > len(labels):
        labels.append(_ELLIPSIS)
        rows.append(("",) * len(header))
    return pd.DataFrame(rows, index=labels, columns=list(header))


def format_cell(value: object) -> str:
    """Return a value or a name as one short line."""
    if isinstance(value, float):
        value = f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"
    text = replace_control_characters(value)
    if len(text) <= _MAX_CELL_WIDTH:
        return text
    return text[: _MAX_CELL_WIDTH - len(_ELLIPSIS)] + _ELLIPSIS
