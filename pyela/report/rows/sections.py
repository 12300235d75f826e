"""The sections that a sample supports, apart from its front."""

import pandas as pd

from pyela.analysis.output.table_formatting import format_fixed
from pyela.landscape.sample.analysis import SampleAnalysis, analyse_sample, tabulate_features
from pyela.landscape.sample.sources import read_sample
from pyela.problems import Problem, Table
from pyela.report.html_writer import Section
from pyela.report.rows.convergence import build_sample_convergence, measure_progress
from pyela.report.rows.difficulty import build_difficulty_section
from pyela.report.rows.evidence import MIN_ROWS, Evidence
from pyela.report.rows.next_steps import build_next_steps_section
from pyela.report.rows.variables import build_interactions_section, build_variables_section

SAMPLE_SECTION_NAMES = ("convergence", "variables", "interactions", "difficulty", "next", "sample")


def build_table_sections(problem: Problem) -> list[Section]:
    """Return the sections that an instance report gains if ``problem`` is a table."""
    if not isinstance(problem, Table):
        return []
    return build_sample_sections(analyse_sample(read_sample(problem)))[0]


def build_sample_sections(analysis: SampleAnalysis) -> tuple[list[Section], dict[str, str]]:
    """Return the sections, and by title the reason for each one that is left out."""
    evidence, progress = Evidence(analysis), measure_progress(analysis)
    sections, omitted = [], {}
    if progress is not None and analysis.sample.evaluation_count > 1:
        sections.append(build_sample_convergence(analysis, progress))
    elif analysis.sample.evaluation_numbers is None:
        omitted["Convergence"] = (
            "The order of a table's rows says nothing about a search. It needs the file of a log, "
            "Optuna's export, or a result."
        )
    else:
        omitted["Convergence"] = "It needs two evaluations and a feasible solution."
    if evidence.has_enough_rows:
        sections.append(build_variables_section(evidence))
        if len(analysis.factors.names) > 1 and evidence.varying_objectives:
            sections.append(build_interactions_section(evidence))
    else:
        omitted["Which variables matter and interact"] = (
            f"It needs {MIN_ROWS} distinct feasible solutions, or every combination of the values."
        )
    sections += [
        build_difficulty_section(evidence),
        build_next_steps_section(evidence, progress),
        _build_features_section(analysis),
    ]
    return sections, omitted


def _build_features_section(analysis: SampleAnalysis) -> Section:
    table = tabulate_features(analysis).rename("value").rename_axis("name").reset_index()
    means = table[~table["name"].str.endswith("]")]
    values = [
        format_fixed(value, 0 if name.endswith("_count") else 3)
        for name, value in means.itertuples(index=False)
    ]
    return Section(
        "sample",
        "Features of the sample",
        "The results of pyela.compute_sample_features. A dash marks what the rows do not define.",
        summary=pd.DataFrame({"Feature": means["name"].tolist(), "Value": values}),
        summary_caption="Means over the objectives. sample_features.csv has all values.",
        csv_tables={"sample_features": table},
    )
