"""`write_report`: run the analyses that a dataset supports, and assemble them into a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pyela._core import InputError
from pyela._validation.arguments import validate_choice, validate_integer
from pyela.analysis.data.column_validation import NotSupported
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import format_symbol
from pyela.analysis.models.cross_validation import Validation
from pyela.analysis.output.result import Result
from pyela.report.directory import PathLike, ReportDirectory
from pyela.report.html_writer import Page, Section, write_page
from pyela.report.study.sections import SECTIONS, SectionBuilder, select_paper_features

DEFAULT_SAMPLE_SIZE = 3000
PAPER_TREE_COUNT = 500
# The number of parameter ranges, or of algorithm names, that the page's metadata lists.
_MAX_LISTED_ITEMS = 8


@dataclass(frozen=True, repr=False)
class Report:
    """The result of ``write_report``.

    Attributes
    ----------
    path : pathlib.Path
        The HTML page.
    results : dict of str to Result
        The analysis result of each section on the page, by section name.
    omitted : dict of str to str
        For each requested section that the data does not support, the reason.
    """

    path: Path
    results: dict[str, Result]
    omitted: dict[str, str]

    def __repr__(self) -> str:
        return f"<Report of {', '.join(self.results)} in {self.path}>"


def write_report(
    data: Dataset,
    out: PathLike,
    *,
    title: str = "Landscape analysis",
    sections: Sequence[str] | None = None,
    sample: int | None = DEFAULT_SAMPLE_SIZE,
    paper: bool = False,
    validation: Validation | None = None,
) -> Report:
    """Run the analyses that a dataset supports, and write them as an HTML report.

    Parameters
    ----------
    data : Dataset
        The instances' features, runs, or both.
    out : str or path
        The output directory. It must be new, empty or an earlier report, which is replaced. An
        edited file is never overwritten or deleted.
    title : str, default "Landscape analysis"
        The page's heading.
    sections : str or sequence of str, optional
        Any of "algorithms", "ranks", "anytime", "prediction", "association", "importance",
        "dependence", "effects", "space", "classification", "tree", "merit", "sampling",
        "stability" and "configuration"; by default all. If given, the files of an earlier report's
        other sections remain.
    sample : int or None, default 3000
        The maximum number of instances, drawn at random, that models are trained and tested on.
        At least 10; None uses all.
    paper : bool, default False
        Whether to use the papers' settings: only their features, generator parameters among "all
        features", 50,000 trees for importance, and a selector trained on untransformed performance.
    validation : Validation, optional
        The models, splits, seed and number of processes. The default is ``Validation()``, or with
        ``paper``, ``Validation(trees=500, candidates=None)``.

    Returns
    -------
    Report
        The page's path, each section's result, and the reason for each omitted section.

    Examples
    --------
    >>> import tempfile
    >>> import pandas as pd
    >>> from pyela.analysis import Dataset
    >>> runs = pd.DataFrame({"instance": ["a", "b"], "greedy": [1, 5], "anneal": [2, 3]})
    >>> with tempfile.TemporaryDirectory() as out:
    ...     list(write_report(Dataset(runs=runs, maximise=False), out).results)
    ['algorithms']
    """
    if not isinstance(data, Dataset):
        raise InputError(
            f"data must be a Dataset, such as Dataset.of(study), got a {type(data).__name__}"
        )
    requested = list(SECTIONS)
    if sections is not None:
        sections = [sections] if isinstance(sections, str) else sections
        requested = [validate_choice("section", name, SECTIONS) for name in sections]
    if not requested:
        raise InputError(f"name at least one section of {', '.join(SECTIONS)}")
    if validation is None:
        validation = Validation(trees=PAPER_TREE_COUNT, candidates=None) if paper else Validation()
    data = select_paper_features(data) if paper else data
    model_data, holds_out_families = data, validation.test_families is not None
    if sample is not None:
        count = validate_integer("sample", sample, 10)
        model_data = data.sample(count, rng=validation.seed, by_family=holds_out_families)
    notes = list(data.notes)
    if holds_out_families:
        notes.insert(0, _describe_held_out_families(model_data, validation))
    ReportDirectory(Path(out), requested)  # Raises before the analyses if `out` is unusable.

    builder = SectionBuilder(data, model_data, validation, paper)
    page_sections, results, omitted = [], {}, {}
    for name, (section_title, build_content) in SECTIONS.items():
        if name not in requested:
            continue
        try:
            content = build_content(builder)
        except NotSupported as reason:
            omitted[name] = str(reason)
            continue
        result = results[name] = content.result
        page_sections.append(
            Section(
                name,
                section_title,
                content.description,
                findings=content.findings,
                summary=result.summary(),
                summary_caption=result.caption,
                figures=content.figures,
                csv_tables={name: result.to_frame(), **content.extra_tables},
            )
        )
    if not results:
        raise InputError("nothing to report: " + "; ".join(dict.fromkeys(omitted.values())))

    if len(model_data) < len(data):
        notes.append(
            f"Models use a random {len(model_data):,} of the {len(data):,} instances "
            "(see --sample)."
        )
    omitted_by_title = {SECTIONS[name][0]: reason for name, reason in omitted.items()}
    page = Page(title, _describe_dataset(data, validation), page_sections, notes, omitted_by_title)
    # Starting processes costs more than drawing the figures of two sections.
    n_jobs = (validation.n_jobs or -1) if len(page_sections) > 2 else 1
    path = write_page(page, Path(out), n_jobs, partial=sections is not None)
    return Report(path, results, omitted)


def _describe_held_out_families(data: Dataset, validation: Validation) -> str:
    """Return a note on the splits, or raise if the families cannot be split."""
    try:
        description, splits = validation.describe(data), validation.splits(data)
    except ValueError as error:
        raise InputError(str(error)) from None
    sizes = "; ".join(f"{len(train):,} and {len(test):,}" for train, test in splits)
    return (
        f"Held-out scores are on families that the model has not seen ({description}). Training "
        f"and test instances of each split: {sizes}. A copy of a test instance is never in the "
        "training part. Results without a held-out score, such as importances and the rules of a "
        "tree, describe all families."
    )


def _describe_dataset(data: Dataset, validation: Validation) -> dict[str, str]:
    """Return the page's metadata."""
    ranges = [
        f"{format_symbol(str(name))} = {values.min():.4g}"
        + (f" to {values.max():.4g}" if values.nunique() > 1 else "")
        for name, values in data.parameters.items()
        if "=" not in str(name)  # Skips the indicator columns of categorical parameters.
    ]
    instances = "; ".join([f"{len(data):,}", *ranges[:_MAX_LISTED_ITEMS]])
    metadata = {"Instances": instances.replace(" -", " −")}
    if data.families is not None and data.families.nunique() > 1:
        counts = data.families.astype(str).value_counts().sort_index()
        items = [f"{name} ({count:,})" for name, count in counts.items()]
        metadata["Families"] = ", ".join(items[:_MAX_LISTED_ITEMS]) + ", …" * (
            len(items) > _MAX_LISTED_ITEMS
        )
    if samplings := data.main_samplings:
        metadata["Features"] = f"{sum(sampling.values.shape[1] for sampling in samplings)}"
        if len(data.samplings) > 1:
            metadata["Features"] += ", from " + "; ".join(sampling.label for sampling in samplings)
        if len(data.samplings) > len(samplings):
            metadata["Features"] += f" (the most expensive of {len(data.samplings)} samplings)"
    if names := data.algorithms:
        is_short = len(names) <= _MAX_LISTED_ITEMS
        metadata["Algorithms"] = ", ".join(names) if is_short else str(len(names))
        if (run_count := data.performance.runs.shape[2]) > 1:
            is_ragged = np.isnan(data.performance.runs).any()
            metadata["Algorithms"] += f"; {'up to ' * bool(is_ragged)}{run_count} runs each"
    metadata["Models"] = validation.describe_models()
    return metadata
