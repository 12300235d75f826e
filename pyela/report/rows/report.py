"""`write_sample_report`: the report on a table, a log or a result, which evaluates nothing."""

from pathlib import Path

import numpy as np

from pyela._io.control_characters import replace_control_characters
from pyela.algorithms import Run
from pyela.landscape.sample.analysis import analyse_sample
from pyela.landscape.sample.design_matrices import Indices
from pyela.landscape.sample.rows import Sample
from pyela.landscape.sample.sources import get_history, read_sample, reject_column_names
from pyela.problems import Solutions
from pyela.problems.table.reader import Columns
from pyela.report.directory import PathLike, ReportDirectory
from pyela.report.html_writer import Page, write_page
from pyela.report.rows.convergence import build_convergence_section
from pyela.report.rows.evidence import Evidence
from pyela.report.rows.formatting import describe_objectives, format_count
from pyela.report.rows.front import build_front_section
from pyela.report.rows.sections import SAMPLE_SECTION_NAMES, build_sample_sections

_MAX_PLOTTED_ROWS = 5000
_SEARCH_NOTE = (
    "A search puts its rows near its best solutions. If these rows come from one, the statistics "
    "describe that region. Compared with a uniform sample, the models fit better, the landscape "
    "looks smoother, the objectives can seem to conflict more, and the variables' order of "
    "importance is less reliable."
)


def write_sample_report(
    source: object,
    out: PathLike,
    *,
    maximise: Columns = (),
    minimise: Columns = (),
    variables: Columns | None = None,
    title: str | None = None,
) -> Path:
    """Write an HTML report on solutions that are already evaluated. It evaluates nothing.

    The report has the front and its knee, convergence, which variables matter and interact, why
    the problem is hard, and what to run next. A result without a ``history`` gets its front, and a
    run also its convergence.

    Parameters
    ----------
    source : Table, Solutions, pandas.DataFrame or path
        A table, a result, or the data or file of a table or a log.
    out : str or path
        The output directory. It must be new, empty or an earlier report, which is replaced.
    maximise, minimise, variables : str or list of str, optional
        For a DataFrame or a path: the columns, as for ``Table``.
    title : str, optional
        The name of the data in the heading.

    Returns
    -------
    pathlib.Path
        The page, ``index.html`` in ``out``.

    Examples
    --------
    >>> import tempfile
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"a": [1, 1, 2, 2], "b": [1, 2, 1, 2], "cost": [4, 3, 9, 7]})
    >>> with tempfile.TemporaryDirectory() as out:
    ...     page = write_sample_report(frame, out, minimise="cost").read_text("utf-8")
    >>> "cost depends most on a" in page
    True
    """
    if not isinstance(source, Solutions):
        return write_sample_page(read_sample(source, maximise, minimise, variables), out, title)
    reject_column_names(source, maximise, minimise, variables)
    if get_history(source) is not None:
        return write_sample_page(read_sample(source), out, title, source)
    return write_page(_build_front_page(source, title), Path(out), n_jobs=1)


def write_sample_page(
    sample: Sample, out: PathLike, title: str | None, front: Solutions | None = None
) -> Path:
    """Write the report on ``sample``. ``front`` is by default its non-dominated solutions."""
    # Raises before the analysis if `out` is unusable.
    ReportDirectory(Path(out), ("front", *SAMPLE_SECTION_NAMES))
    analysis = analyse_sample(sample)
    if front is None:
        front = _decode_solutions(sample, np.flatnonzero(analysis.ranks == 0))
    origin = "No other row is better, but a solution that was not evaluated can be."
    if sample.is_complete:
        origin = (
            "No other solution is better."
            if sample.kind == "result"
            else "No other combination of these values is better."
        )
    dominated = sample.shuffled_rows[analysis.ranks[sample.shuffled_rows] > 0][:_MAX_PLOTTED_ROWS]
    sections, omitted = build_sample_sections(analysis)
    evidence, notes = Evidence(analysis), list(map(_format_note, sample.notes))
    if evidence.may_be_biased and evidence.has_enough_rows:
        notes.append(_SEARCH_NOTE)
    solutions = format_count(len(sample), "distinct feasible solution")
    page = Page(
        f"Report on {title or f'a {sample.kind}'}",
        {"Rows": f"{sample.evaluation_count:,}, with {solutions}", **_describe_result(front)},
        [build_front_section(front, origin, sample.objectives[dominated]), *sections],
        notes,
        omitted,
    )
    return write_page(page, Path(out), n_jobs=1)


def _decode_solutions(sample: Sample, rows: Indices) -> Solutions:
    columns = [
        np.fromiter(values, object)[codes]
        for values, codes in zip(sample.values, sample.codes[rows].T, strict=True)
    ]
    return Solutions(
        np.column_stack(columns),
        sample.objectives[rows],
        variable_names=sample.variable_names,
        objective_names=sample.objective_names,
        maximise=sample.maximise,
    )


def _build_front_page(result: Solutions, title: str | None) -> Page:
    origin = "They are the solutions of this result."
    sections = [build_front_section(result, origin)]
    omitted = {
        "Variables, difficulty and next steps": "They need every evaluation, and this result has "
        "only its front. The result of pyela.solve with a log has them all."
    }
    if isinstance(result, Run) and len(result) and len(curve := result.compute_convergence()) > 1:
        counts, volumes = curve.index.tolist(), np.asarray(curve, np.float64)
        m, is_exact = len(result.maximise), curve.attrs["is_exact"]
        sections.append(build_convergence_section(counts, volumes, is_exact, m, []))
    heading = f"Report on {title or 'a result'}"
    notes = list(map(_format_note, getattr(result, "notes", ())))
    return Page(heading, _describe_result(result), sections, notes, omitted)


def _format_note(note: str) -> str:
    return f"Note: {replace_control_characters(note)}"


def _describe_result(result: Solutions) -> dict[str, str]:
    metadata = {
        "Variables": f"{len(result.variable_names):,}",
        "Objectives": describe_objectives(result.objective_names, result.maximise),
    }
    if isinstance(result, Run):
        metadata["Search"] = f"{result.algorithm}, {format_count(result.evaluations, 'evaluation')}"
    return metadata
