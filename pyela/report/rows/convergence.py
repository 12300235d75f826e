"""The section on convergence: the hypervolume against the evaluations, and its recent gain."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyela._validation.arrays import Floats
from pyela.indicators import nondominated
from pyela.landscape.sample.analysis import SampleAnalysis
from pyela.problems.fronts.convergence import choose_front_count, compute_convergence
from pyela.report.html_writer import FigureSpec, Section
from pyela.report.rows import plots
from pyela.report.rows.evidence import MIN_ROWS
from pyela.report.rows.formatting import format_count, format_percent

# The last quarter of the evaluations counts as progress if it adds one of these fractions of the
# front's hypervolume or of its points.
_MIN_VOLUME_GAIN, _MIN_NEW_POINT_FRACTION = 0.01, 0.2


class Progress(NamedTuple):
    """The change of the front after ``start`` evaluations, three quarters of them all.

    ``last_change`` is the number of the evaluation that added the front's last point.
    """

    start: int
    last_change: int
    volume_gain: float
    new_point_fraction: float

    @property
    def is_improving(self) -> bool:
        return (
            self.volume_gain >= _MIN_VOLUME_GAIN
            or self.new_point_fraction >= _MIN_NEW_POINT_FRACTION
        )


def measure_progress(analysis: SampleAnalysis) -> Progress | None:
    """Return the recent progress; None unless there are ordered rows and a front."""
    sample, is_optimal = analysis.sample, analysis.ranks == 0
    if (numbers := sample.evaluation_numbers) is None or not len(sample):
        return None
    start = 3 * sample.evaluation_count // 4
    earlier, front = sample.objectives[numbers <= start], sample.objectives[is_optimal]
    earlier = earlier[nondominated(earlier, maximise=sample.maximise)]
    volumes, _ = compute_convergence([earlier, front], sample.maximise)
    # A further solution with the same objectives is no progress.
    point_numbers = numbers[is_optimal][np.unique(front, axis=0, return_index=True)[1]]
    return Progress(
        start, int(point_numbers.max()), 1 - volumes[0], float((point_numbers > start).mean())
    )


def build_sample_convergence(analysis: SampleAnalysis, progress: Progress) -> Section:
    """Return the section for ordered rows."""
    sample, total = analysis.sample, analysis.sample.evaluation_count
    assert sample.evaluation_numbers is not None
    front_count = choose_front_count(sample.objectives[analysis.ranks == 0].size)
    counts = np.unique(np.linspace(1, total, front_count).round().astype(int))
    fronts = [sample.objectives[:0]]
    for rows in np.split(
        sample.objectives, sample.evaluation_numbers.searchsorted(counts[:-1], "right")
    ):
        points = np.concatenate([fronts[-1], rows])
        fronts.append(points[nondominated(points, maximise=sample.maximise)])
    volumes, is_exact = compute_convergence(fronts[1:], sample.maximise)
    m = len(sample.maximise)
    subject = "The best value last improved" if m == 1 else "The front last gained a point"
    findings = [f"{subject} at evaluation {progress.last_change:,} of {total:,}."]
    if progress.last_change > progress.start and total >= MIN_ROWS and m > 1:
        findings.append(
            f"The last {format_count(total - progress.start, 'evaluation')} found "
            f"{format_percent(progress.new_point_fraction)} of its points, and added "
            f"{format_percent(progress.volume_gain)} of its hypervolume."
        )
    return build_convergence_section(counts.tolist(), volumes, is_exact, m, findings)


def build_convergence_section(
    counts: list[int], volumes: Floats, is_exact: bool, objective_count: int, findings: list[str]
) -> Section:
    """Return the section for the normalised hypervolumes after ``counts`` evaluations."""
    measure = "best value" if objective_count == 1 else "hypervolume of the front"
    description = (
        f"The {measure} after each number of evaluations, scaled so that the last is 1. A flat end "
        "shows that the search has slowed, and not that nothing better exists."
    )
    draw = partial(plots.plot_convergence, counts, volumes, is_exact)
    return Section(
        "convergence",
        "Convergence",
        description,
        findings=findings,
        figures=[FigureSpec("convergence", draw, f"The {measure} so far.")],
        csv_tables={"convergence": pd.DataFrame({"evaluations": counts, "hypervolume": volumes})},
    )
