"""Render a report as one self-contained HTML page, plus CSV, LaTeX and PDF files."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

import jinja2
import joblib
import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from pyela._core import __version__
from pyela._io.control_characters import replace_control_characters
from pyela._io.csv_files import write_table
from pyela.analysis.output.plot_style import PAGE_SIZE
from pyela.analysis.output.table_formatting import render_html, render_latex
from pyela.report.directory import ReportDirectory, ReportFile, compute_checksum


@dataclass(frozen=True)
class FigureSpec:
    """A figure to draw. `name` is the stem of its PDF file, so it must not come from user input.

    `draw` is called with the keyword `size`, for the width of a page.
    """

    name: str
    draw: Callable[..., Figure]
    caption: str


@dataclass(frozen=True)
class Section:
    """One section of a page.

    Attributes
    ----------
    name : str
        The HTML anchor, and the stem of the summary's LaTeX file.
    title, description : str
        The heading, and the paragraph that explains how to read the section.
    findings : sequence of str
        Sentences, as a list below that paragraph.
    summary : DataFrame or None
        The formatted table on the page.
    summary_caption : str
        The caption of that table.
    figures : sequence of FigureSpec
        The figures, each embedded as SVG and written as PDF.
    csv_tables : mapping of str to DataFrame
        The tables to write as CSV files, by file stem.
    """

    name: str
    title: str
    description: str
    _: KW_ONLY
    findings: Sequence[str] = ()
    summary: pd.DataFrame | None = None
    summary_caption: str = ""
    figures: Sequence[FigureSpec] = ()
    csv_tables: Mapping[str, pd.DataFrame] = frozendict()


@dataclass(frozen=True)
class Page:
    """The content of a report.

    `metadata` (text by label) and `notes` (warnings) precede the sections. `omitted` maps the title
    of each section that the data does not support to the reason.
    """

    title: str
    metadata: Mapping[str, str]
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    omitted: Mapping[str, str] = frozendict()


def write_page(page: Page, output_directory: Path, n_jobs: int, *, partial: bool = False) -> Path:
    """Write the report, replacing an earlier one, and return the page's path.

    `n_jobs` processes draw the figures. With `partial`, the files of the earlier report's other
    sections remain.
    """
    figures = {figure.name: figure.draw for section in page.sections for figure in section.figures}
    rendered = joblib.Parallel(n_jobs)(map(joblib.delayed(_render_figure), figures.values()))
    svgs, pdfs = {}, {}
    for name, (svg, pdf) in zip(figures, rendered, strict=True):
        svgs[name], pdfs[name] = base64.b64encode(svg).decode(), pdf
    contents: dict[str, bytes] = {}
    links = {}
    for section in page.sections:
        files = _render_section_files(section, pdfs)
        contents |= files
        links[section.name] = [
            ReportFile(name, section.name, compute_checksum(content))
            for name, content in files.items()
        ]
    # The callers check the directory first, but files can be edited while the analyses run.
    directory = ReportDirectory(output_directory, links, partial=partial)
    source = Path(__file__).with_name("template.html").read_text("utf-8")
    template = jinja2.Template(
        source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    html = template.render(
        page=page,
        svgs=svgs,
        links=links,
        retained_files=directory.retained_files,
        render_table=render_html,
        replace_control_characters=replace_control_characters,
        version=__version__,
    )
    return directory.write_files(html.encode("utf-8", "replace"), contents)


def _render_section_files(section: Section, pdfs: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the content of each of the section's files, by file name."""
    files = {f"{stem}.csv": _render_csv(table) for stem, table in section.csv_tables.items()}
    if section.summary is not None:
        files[f"{section.name}.tex"] = render_latex(section.summary).encode()
    return files | {f"{figure.name}.pdf": pdfs[figure.name] for figure in section.figures}


def _render_csv(table: pd.DataFrame) -> bytes:
    stream = io.StringIO()
    write_table(table, stream)
    return stream.getvalue().encode()


def _render_figure(draw: Callable[..., Figure]) -> tuple[bytes, bytes]:
    """Return a figure's SVG and PDF. The same figure gives the same bytes."""
    svg, pdf = io.BytesIO(), io.BytesIO()
    settings: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "pyela"}
    with mpl.rc_context(settings), warnings.catch_warnings():
        # The browser finds a font for any script; only the PDF is limited to matplotlib's.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = draw(size=PAGE_SIZE)
        figure.savefig(pdf, format="pdf", dpi=200, metadata={"CreationDate": None})
        figure.set_layout_engine("none")  # Reuse the layout of the PDF.
        figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None})
    return svg.getvalue(), pdf.getvalue()
