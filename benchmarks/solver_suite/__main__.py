"""Run solvers on the benchmark's families, and score them against pymoo and Optuna."""

import argparse
import functools
import pkgutil
from pathlib import Path

from threadpoolctl import threadpool_limits
from tqdm import tqdm
lazy import pandas as pd

from solver_suite.curves import PEER_CURVES_PATH, Curve, read_curves, write_curves
from solver_suite.families import FAMILY_NAMES, TEST_FAMILIES
from solver_suite.scoring import build_baselines, format_scores, score_curves
lazy from pyela.selection.training_data.bundled_models import TABLE_PATH, save_models
lazy from solver_suite.merit import format_merit, tabulate_deviations
lazy from solver_suite.peers.schedule import compute_peer_curves
lazy from solver_suite.plotting import plot_curves
lazy from solver_suite.runner import Solver, run_algorithm, run_solver, update_reference
lazy from solver_suite.training.cross_validation import format_cross_validation
lazy from solver_suite.training.table_rows import generate_table


def parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer, got {text!r}")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    selection = argparse.ArgumentParser(add_help=False)
    selection.add_argument("names", nargs="*", help="families or instances (default: all)")
    stored = argparse.ArgumentParser(add_help=False)
    stored.add_argument("--peer-curves", type=Path, default=PEER_CURVES_PATH, metavar="CSV")
    report = argparse.ArgumentParser(add_help=False, parents=[stored])
    report.add_argument("--scores", type=Path, metavar="CSV", help="save the printed tables")
    report.add_argument("--plot", type=Path, metavar="IMAGE", help="save the anytime curves")

    parser = argparse.ArgumentParser(prog="python -m solver_suite", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", parents=[selection, report], help="run and score a solver")
    run.add_argument(
        "--solver",
        default="pyela:solve",
        help="module:function, called as function(problem, budget=, rng=), or an algorithm, "
        "configured as in solve if it is a bare name (default: %(default)s)",
    )
    run.add_argument("--budgets", type=parse_count, nargs="+", default=[300, 3000, 20_000])
    run.add_argument("--seeds", type=parse_count, default=5, help="number of seeds (default: 5)")
    run.add_argument("--jobs", type=parse_count, default=1, help="number of processes")
    run.add_argument("--output", type=Path, metavar="CSV", help="save each run's curve")
    run.add_argument(
        "--test-families", action="store_true", help="use the test families; never for tuning"
    )
    score = commands.add_parser("score", parents=[report], help="score the output of `run`")
    score.add_argument("files", type=Path, nargs="+")
    merit = commands.add_parser("merit", parents=[stored], help="compare solve with its algorithms")
    merit.add_argument("files", type=Path, nargs="+", help="the outputs of `run` for all of them")
    train = commands.add_parser("train", help="regenerate the training table of solve, and fit")
    train.add_argument("--jobs", type=parse_count, default=1, help="number of processes")
    commands.add_parser("fit", help="fit and store the models of that table")
    commands.add_parser("validate", help="cross-validate the selection on that table")
    peers = commands.add_parser("peers", parents=[selection, stored], help="add missing peer runs")
    peers.add_argument("--complete", action="store_true", help="drop no configuration")
    references = commands.add_parser(
        "references", parents=[selection], help="add references, or raise their hypervolumes"
    )
    references.add_argument("--budget", type=parse_count, default=100_000, help="calls per run")
    return parser


def select_instances(arguments: argparse.Namespace, parser: argparse.ArgumentParser) -> list[str]:
    """Return the instances of `arguments.names`. `run` uses either training or test families."""
    available = {
        name: family
        for name, family in FAMILY_NAMES.items()
        if arguments.command != "run" or (family in TEST_FAMILIES) == arguments.test_families
    }
    requested = set(arguments.names or available)
    if unknown := requested - {*available, *available.values()}:
        parser.error(
            f"{', '.join(sorted(unknown))}: expected an instance or a family among "
            f"{', '.join(dict.fromkeys(available.values()))}; --test-families selects the test set"
        )
    return [name for name, family in available.items() if requested & {name, family}]


def resolve_solver(text: str) -> Solver:
    if ":" in text:
        return pkgutil.resolve_name(text)
    return functools.partial(run_algorithm, text)


def report_curves(curves: list[Curve], arguments: argparse.Namespace) -> None:
    baselines = build_baselines(read_curves(arguments.peer_curves))
    scores = score_curves(curves, baselines)
    print(format_scores(scores))
    if arguments.scores:
        scores.to_csv(arguments.scores, index=False)
    if arguments.plot:
        plot_curves(curves, baselines, arguments.plot)


def run_and_report(arguments: argparse.Namespace, parser: argparse.ArgumentParser) -> None:
    names, seeds = select_instances(arguments, parser), range(1, arguments.seeds + 1)
    solver = resolve_solver(arguments.solver)
    runs = run_solver(solver, arguments.solver, names, arguments.budgets, seeds, arguments.jobs)
    curves = []
    try:
        for curve in tqdm(runs, unit=" runs", disable=None):
            curves.append(curve)
    finally:
        if arguments.output and curves:
            write_curves(arguments.output, curves)
    if not curves:
        parser.error("each of --budgets covers all feasible solutions of the instances")
    report_curves(curves, arguments)


def main(argv: list[str] | None = None) -> None:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    curves = [each for path in vars(arguments).get("files", ()) for each in read_curves(path)]
    match arguments.command:
        case "run":
            run_and_report(arguments, parser)
        case "score":
            report_curves(curves, arguments)
        case "merit":
            baselines = build_baselines(read_curves(arguments.peer_curves))
            print(format_merit(tabulate_deviations(curves, baselines)))
        case "train":
            generate_table(arguments.jobs).to_csv(TABLE_PATH, index=False, float_format="%.4g")
            save_models()
        case "fit":
            save_models()
        case "validate":
            print(format_cross_validation(pd.read_csv(TABLE_PATH)))
        case "peers":
            names = select_instances(arguments, parser)
            compute_peer_curves(names, arguments.peer_curves, arguments.complete)
        case "references":
            for name in select_instances(arguments, parser):
                print(name, update_reference(name, arguments.budget).hypervolume, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
