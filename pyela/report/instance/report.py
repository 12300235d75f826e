"""`write_portrait`: measure one instance, and write its report."""

from pathlib import Path

from pyela._validation.arguments import Seed, resolve_seed
from pyela.evaluation.session import RecordedBlackBox, record_evaluations
from pyela.problems import Problem, to_problem
from pyela.problems.table.notes import format_count
from pyela.report.directory import PathLike, ReportDirectory
from pyela.report.html_writer import Page, write_page
from pyela.report.instance.measurement import InstanceMeasurement, measure_instance
from pyela.report.instance.plan import SamplingPlan, resolve_budget
from pyela.report.instance.sections import SECTION_NAMES, build_sections
from pyela.report.rows.formatting import describe_objectives


def write_portrait(
    problem: object,
    out: PathLike,
    *,
    budget: int | None = None,
    initial: object = None,
    title: str | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
) -> Path:
    """Write an HTML report on one instance: its front, walks and interpreted features.

    Parameters
    ----------
    problem : Problem or pymoo problem
        The instance.
    out : str or path
        The output directory. It must be new, empty or an earlier report, which is replaced.
    budget : int, optional
        The most solutions to evaluate, in total; none is evaluated twice. It must be at least 100,
        or the size of a smaller space. The default is 2,000 for a black box, and no limit for a
        built-in problem or a table.
    initial : DataFrame or path, optional
        Earlier evaluations of a black box, such as an exception's ``history``. They are looked up
        in place of a call, and are candidates for the front.
    title : str, optional
        The instance's name in the heading. The default is the problem's class name.
    rng : int or numpy.random.Generator, optional
        The seed of the walks and the search. The default is a random seed.
    n_jobs : int, optional
        The number of cores for the enumeration and the walks, as in ``pyela.features``.

    Returns
    -------
    pathlib.Path
        The page, ``index.html`` in ``out``.

    Notes
    -----
    A space of up to 2²² solutions (2¹⁶ with more than three objectives) is enumerated if the budget
    covers it, which also gives its Pareto local optima network. Otherwise a random walk gets up to
    25 % of the budget, adaptive walks 30 %, a walk for the autocorrelation 15 %, and a G-SEMO
    search for the front the rest. The page states the cost. The walk features' standard errors
    cost no evaluation.

    Examples
    --------
    >>> import tempfile
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=8, k=2, rng=1)
    >>> with tempfile.TemporaryDirectory() as out:
    ...     "Pareto front" in write_portrait(problem, out, rng=1).read_text("utf-8")
    True
    """
    problem, seed = to_problem(problem), resolve_seed(rng)
    limit = resolve_budget(problem, budget)
    ReportDirectory(Path(out), SECTION_NAMES)  # Raises before the walks if `out` is unusable.
    # The page is written inside the block, so that an error in writing also carries the history.
    with record_evaluations(problem, n_jobs, initial=initial, caches=True) as recorded_problem:
        measurement = measure_instance(recorded_problem, limit, seed, n_jobs)
        metadata = _describe_problem(problem) | {
            "Walks": _describe_walks(measurement.plan),
            "Cost": _describe_cost(recorded_problem, measurement),
        }
        page = Page(
            f"Instance report: {title or type(problem).__name__}",
            metadata,
            build_sections(problem, measurement),
            [*problem.notes, *_list_notes(measurement)],
        )
        return write_page(page, Path(out), n_jobs=1)


def _describe_problem(problem: Problem) -> dict[str, str]:
    space = problem.space
    size = format_count(space.size)
    neighbours = f"{space.neighbourhood_size:,} neighbours"
    if problem.solution_count < space.size:
        size = f"{problem.solution_count:,.0f} of {size}"
        neighbours = "the feasible rows among its neighbours"
    elif not space.build_native_space().is_regular:
        neighbours = f"{'about' if space.neighbourhood_name == 'custom' else 'up to'} {neighbours}"
    return {
        "Problem": repr(problem),
        "Solutions": f"{size}, each with {neighbours}",
        "Objectives": describe_objectives(problem.objective_names, problem.maximise),
    }


def _describe_walks(plan: SamplingPlan) -> str:
    text = (
        f"a random walk of {plan.walk_length:,} steps, with {plan.walk_neighbour_count} neighbours "
        "per point"
    )
    if count := plan.adaptive_walk_count:
        text += f"; {count} adaptive walk{'s' * (count > 1)}, with {plan.adaptive_neighbour_count}"
    return text


def _describe_cost(problem: Problem, measurement: InstanceMeasurement) -> str:
    feature_cost, search_cost = measurement.feature_cost, measurement.search_cost
    total = feature_cost + search_cost
    text = f"{total:,} evaluations"
    if search_cost:
        text += f": {feature_cost:,} for the features and {search_cost:,} for the front"
    if isinstance(problem, RecordedBlackBox) and problem.call_count < total:
        return f"{problem.call_count:,} new and {total - problem.call_count:,} earlier, of {text}"
    return text


def _list_notes(measurement: InstanceMeasurement) -> list[str]:
    plan = measurement.plan
    if plan.adaptive_walk_count:
        return measurement.notes
    note = (
        f"No adaptive walk ended within {plan.adaptive_budget:,} evaluations, so their features "
        "are missing. They need a larger budget."
    )
    return [*measurement.notes, note]
