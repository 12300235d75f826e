"""Formatting of numbers, and rendering of text tables as plain text, LaTeX and HTML.

The renderers escape every cell, since cells hold user-supplied names. If a table's index has a
name, each run of equal index labels is rendered under a heading.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
lazy import html

lazy import pandas as pd

from pyela._io.control_characters import replace_control_characters

MISSING_CELL = "–"
_NUMERIC_CELL_PATTERN = r"[−–0-9.,e+±*<\[\] ]+"
_GREEK_NAMES = frozendict(
    (char, unicodedata.name(char).split()[-1].lower().replace("lamda", "lambda"))
    for char in "αβγδεζηθικλμνξπρστυφχψω"
)
_LATEX_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*`!?"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "²": "$^2$", "±": r"$\pm$", "−": "$-$", "–": "--"}
    | {"×": r"$\times$", "…": r"\ldots{}", "≤": r"$\le$", "ℓ": r"$\ell$"}
    | {char: f"$\\{name}$" for char, name in _GREEK_NAMES.items()}
    | {char.upper(): f"$\\{_GREEK_NAMES[char].title()}$" for char in "γδθλξπσφψω"}
)


def format_fixed(value: float, decimals: int = 3) -> str:
    """Format in fixed-point notation. NaN and infinities become ``MISSING_CELL``."""
    if not math.isfinite(value):
        return MISSING_CELL
    return f"{value:z,.{decimals}f}".replace("-", "−")


def format_significant(value: float, digits: int) -> str:
    """Format with ``digits`` significant digits. NaN becomes ``MISSING_CELL``."""
    return MISSING_CELL if math.isnan(value) else f"{value:.{digits}g}".replace("-", "−")


def format_p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else format_fixed(p)


def choose_decimals(values: Iterable[float], digits: int = 3) -> int:
    """Return the decimals that give the smallest non-zero value ``digits`` significant digits.

    Values below 1 % of the largest count as 1 % of it.
    """
    magnitudes = [abs(value) for value in values if 0 < abs(value) < math.inf]
    if not magnitudes:
        return digits
    smallest = max(min(magnitudes), max(magnitudes) / 100)
    return max(0, digits - 1 - math.floor(math.log10(smallest)))


def format_column(values: pd.Series, decimals: int | None = None) -> list[str]:
    """Format all values with the same decimals, by default those of ``choose_decimals``."""
    decimals = choose_decimals(values) if decimals is None else decimals
    return [format_fixed(value, decimals) for value in values]


def format_mean_and_sd(mean: pd.Series, sd: pd.Series, decimals: int | None = None) -> list[str]:
    """Format each row as "mean ± sd", or as the mean alone if either is missing."""
    decimals = choose_decimals(mean) if decimals is None else decimals
    rows = zip(format_column(mean, decimals), format_column(sd, decimals), strict=True)
    return [row[0] if MISSING_CELL in row else "{} ± {}".format(*row) for row in rows]


def format_interval(value: float, low: float, high: float, decimals: int) -> str:
    """Format as "value [low, high]", or as the value alone if any is missing."""
    cells = [format_fixed(number, decimals) for number in (value, low, high)]
    return cells[0] if MISSING_CELL in cells else "{} [{}, {}]".format(*cells)


def format_intervals(value: pd.Series, low: pd.Series, high: pd.Series, decimals: int) -> list[str]:
    """Apply ``format_interval`` to each row."""
    return [format_interval(*row, decimals) for row in zip(value, low, high, strict=True)]


def _format_header(table: pd.DataFrame) -> list[str]:
    return [replace_control_characters(name) for name in table.columns]


def _iter_rows(table: pd.DataFrame) -> Iterator[list[str]]:
    """Yield each row's cells. A heading is a row with a single cell."""
    heading = None
    for label, *cells in table.itertuples():
        if table.index.name and label != heading:
            heading = label
            yield [replace_control_characters(label)]
        yield [replace_control_characters(cell) for cell in cells]


def _flag_numeric_columns(table: pd.DataFrame) -> list[bool]:
    """Return whether each column is right-aligned. The first holds labels, and never is."""
    return [
        index > 0 and bool(cells.astype(str).str.fullmatch(_NUMERIC_CELL_PATTERN).all())
        for index, (_, cells) in enumerate(table.items())
    ]


def render_text(table: pd.DataFrame) -> str:
    indent = "  " * bool(table.index.name)
    rows = [_format_header(table), *_iter_rows(table)]
    columns = zip(*(row for row in rows if len(row) > 1), strict=True)
    widths = [max(map(len, cells)) for cells in columns]
    aligns = [str.rjust if is_numeric else str.ljust for is_numeric in _flag_numeric_columns(table)]

    def render_row(row: list[str]) -> str:
        cells = (align(cell, width) for cell, align, width in zip(row, aligns, widths, strict=True))
        return row[0] if len(row) == 1 else (indent + "  ".join(cells)).rstrip()

    return "\n".join(map(render_row, rows))


def _escape_latex(text: str) -> str:
    """Escape special characters, and separate the pairs that TeX would join, as in "--fast"."""
    parts = re.split(r"(?<=([-',]))(?=\1)", text)[::2]
    return "{}".join(part.translate(_LATEX_ESCAPES) for part in parts)


def render_latex(table: pd.DataFrame) -> str:
    """Return a ``tabular`` with the rules of the booktabs package."""

    def render_row(row: list[str]) -> str:
        cells = list(map(_escape_latex, row))
        if len(cells) == 1:
            return rf"\midrule \multicolumn{{{table.shape[1]}}}{{l}}{{\textbf{{{cells[0]}}}}} \\"
        return " & ".join(cells) + r" \\"

    alignment = "".join("r" if is_numeric else "l" for is_numeric in _flag_numeric_columns(table))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", render_row(_format_header(table))]
    if not table.index.name:  # a heading has its own rule
        lines.append(r"\midrule")
    lines += map(render_row, _iter_rows(table))
    return "\n".join([*lines, r"\bottomrule", "\\end{tabular}\n"])


def render_html(table: pd.DataFrame) -> str:
    classes = [' class="number"' * is_numeric for is_numeric in _flag_numeric_columns(table)]

    def render_row(row: list[str], tag: str = "td") -> str:
        if len(row) == 1:
            return f'<tr class="group"><th colspan="{len(classes)}">{html.escape(row[0])}</th></tr>'
        cells = (
            f"<{tag}{attribute}>{html.escape(cell)}</{tag}>"
            for cell, attribute in zip(row, classes, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    header = render_row(_format_header(table), "th")
    body = "\n".join(map(render_row, _iter_rows(table)))
    return f"<table><thead>{header}</thead><tbody>\n{body}\n</tbody></table>"
