"""Checks for cells that would be misread as solutions: rows of units or totals, and typos."""

from collections.abc import Hashable, Mapping

import numpy as np
from numpy.typing import NDArray

from pyela._io.label_variants import find_label_variants
from pyela._validation.arrays import Floats
from pyela.problems.table.layout import STATUS_BY_WORD, Layout
from pyela.problems.table.reader import EncodedColumn, TableReader
from pyela.problems.table.row_grouping import count_distinct_rows
lazy from pyela._io.number_parsing import MISSING_TOKENS, is_numeric_text
lazy from pyela._io.table_layout import SUMMARY_LABELS

# Each check sorts the rows of two values, so only a column's rarest variants are checked.
_MAX_CHECKED_VARIANTS = 20
# The last rows that are checked for a summary, since a total can precede a mean, a maximum, etc.
_MAX_SUMMARY_ROW_COUNT = 5


def reject_unit_row(reader: TableReader, layout: Layout) -> None:
    """Raise if the first row holds units, which would turn a numeric variable into text."""
    first_row = reader.frame.iloc[0].dropna().astype(str).str.strip()
    words = first_row[first_row.index.isin(layout.objectives)].str.lower()
    if words.isin([*STATUS_BY_WORD, *MISSING_TOKENS]).all() or is_numeric_text(first_row).any():
        return
    for name in first_row.index[first_row.index.isin(layout.candidates)]:
        if is_numeric_text(reader.frame[name].iloc[1:].astype(str)).all():
            raise reader.make_error(f"remove the row of units {first_row.tolist()}", 0)


def reject_summary_rows(reader: TableReader, layout: Layout, objectives: Floats) -> None:
    """Raise if a last row has a label such as "Total", and the sums or means of those above it."""
    start = max(2, len(objectives) - _MAX_SUMMARY_ROW_COUNT)
    tail = reader.frame.iloc[start:].to_numpy(object).tolist()
    for row, cells in enumerate(tail, start):
        for name, cell in zip(reader.frame.columns, cells, strict=True):
            # "mean" can also be a variable's value, so it must be new and the numbers must agree.
            if (
                isinstance(cell, str)
                and cell.strip(" :").lower() in SUMMARY_LABELS
                and not (reader.frame[name].iloc[:row] == cell).any()
                and _is_summary(reader, layout, objectives, row)
            ):
                raise reader.make_error(f"remove the summary row {cell!r}", row)


def _is_summary(reader: TableReader, layout: Layout, objectives: Floats, row: int) -> bool:
    """Return whether each number of ``row`` is the sum or the mean of those above it."""
    others = reader.frame.drop(columns=list(layout.objectives))
    others = others.select_dtypes("number", exclude="timedelta")
    numbers = np.column_stack([objectives, others.to_numpy(float, na_value=np.nan)])[: row + 1]
    numbers = np.ma.masked_invalid(numbers[:, np.isfinite(numbers[-1])])
    summaries = np.ma.stack([numbers[:-1].sum(axis=0), numbers[:-1].mean(axis=0)]).filled(np.nan)
    # A spreadsheet saves the digits that it displays.
    is_summary = np.isclose(summaries, numbers[-1].data, rtol=0.01, atol=0).any(axis=0)
    return bool(is_summary.size and is_summary.all())


def check_label_variants(
    reader: TableReader,
    columns: Mapping[Hashable, EncodedColumn],
    rows: NDArray[np.intp],
    *,
    is_strict: bool,
) -> list[str]:
    """Return a note on a value such as "Alpha" beside "alpha"; raise for it if ``is_strict``.

    ``columns`` are the variables in the table's ``rows``.
    """
    for name, (codes, values) in columns.items():
        if not any(isinstance(value, str) for value in values):
            continue
        variants = find_label_variants(values, np.bincount(codes, minlength=len(values)).tolist())
        for variant, original in variants[-_MAX_CHECKED_VARIANTS:]:
            if _are_distinct_values(columns, name, variant, original):
                continue
            row = int(rows[np.argmax(codes == variant)])
            question = f"is {name}={values[variant]!r} the same as {values[original]!r}?"
            if is_strict:
                raise reader.make_error(
                    f"{question} Spell them alike, or to keep both, name the variables in "
                    "variables (in a command, --variables)",
                    row,
                )
            return [f"In {reader.format_rows(row)}, {question} They are kept as two values."]
    return []


def _are_distinct_values(
    columns: Mapping[Hashable, EncodedColumn], name: Hashable, variant: int, original: int
) -> bool:
    """Return whether two codes of the column ``name`` are evidently meant to differ.

    They are if they are a program's options, as -o and -O, or if most combinations of the other
    variables that have ``original`` also have ``variant``, as in a grid.
    """
    codes, values = columns[name]
    first, second = str(values[variant]), str(values[original])
    if first.startswith("-") and first.lower() == second.lower():
        return True

    def count_combinations(is_selected: NDArray[np.bool_]) -> int:
        others = (column for each, column in columns.items() if each != name)
        return count_distinct_rows([x._replace(codes=x.codes[is_selected]) for x in others])

    has_variant, has_original = codes == variant, codes == original
    original_count = count_combinations(has_original)
    union_count = count_combinations(has_variant | has_original)
    return 2 * (count_combinations(has_variant) + original_count - union_count) > original_count
