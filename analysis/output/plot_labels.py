"""Text in figures: display names, and users' names escaped, shortened and wrapped."""

import re
import textwrap
import warnings

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pyela._io.control_characters import replace_control_characters
from pyela.analysis.data.indicators import get_indicator
from pyela.analysis.output.plot_style import SMALL_FONT_SIZE

_ALGORITHM_NAMES = frozendict(
    {f"moead_{variant}": f"MOEA/D-{variant.upper()}" for variant in ("ss", "sc", "cs", "cc")},
    gsemo="G-SEMO",
    ipls="I-PLS",
    nsga2="NSGA-II",
    ibea="IBEA",
    moead="MOEA/D",
    linkage="Linkage",
    annealing="Annealing",
    random="Random search",
    surrogate="Surrogate",
)


def format_label(name: object, max_length: int = 36) -> str:
    """Shorten and escape a name, unless it is escaped already.

    Matplotlib parses "$" as mathtext, and omits a legend entry with a leading "_".
    """
    label = replace_control_characters(name).replace(r"\$", "$")
    if len(label) > max_length:
        label = f"{label[: max_length // 2]}…{label[-((max_length - 1) // 2) :]}"
    return " " * label.startswith("_") + label.replace("$", r"\$")


def wrap_label(name: object, line_length: int, max_line_count: int = 2) -> str:
    """Escape a name and break it into lines, if possible before a parenthesis."""
    text = format_label(name, 1000)
    lines = re.split(r" (?=\()", text, maxsplit=1)
    if not max(map(len, lines)) <= line_length < len(text):
        lines = textwrap.wrap(text, line_length, break_on_hyphens=False)
    lines[max_line_count - 1 :] = [" ".join(lines[max_line_count - 1 :])]
    return "\n".join(format_label(line, line_length) for line in lines if line)


def format_algorithm_name(label: object) -> str:
    """Return the escaped display name of a built-in algorithm's label; others are only escaped.

    >>> format_algorithm_name("nsga2(population=20)"), format_algorithm_name("mine(a=1)")
    ('NSGA-II (population=20)', 'mine(a=1)')
    """
    match = re.fullmatch(r"(\w+)(\(.*\))?", str(label))
    if match and match[1] in _ALGORITHM_NAMES:
        label = f"{_ALGORITHM_NAMES[match[1]]} {match[2] or ''}".rstrip()
    return format_label(label, 120)


def format_indicator_name(name: str) -> str:
    """Return the escaped display name of a built-in indicator; other names are only escaped."""
    return format_label(get_indicator(name).display_name, 120)


def measure_text(text: str, font_size: float = SMALL_FONT_SIZE) -> float:
    """Return the width of the longest line of ``text``."""
    font = FontProperties(size=font_size)
    with warnings.catch_warnings(action="ignore"):  # Saving the figure reports missing glyphs.
        extents = [
            text_to_path.get_text_width_height_descent(line, font, False)
            for line in text.split("\n")
        ]
    return max(width for width, _, _ in extents) / 72


def count_characters(width: float) -> int:
    """Return the typical number of characters of small text that fit ``width``."""
    return max(6, int(17 * width))
