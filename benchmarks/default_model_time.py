"""The CPU seconds of the default models and of the default report, on one thread.

Prints the time tables of docs/models.md.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from bench_analysis import make_dataset, make_features
from harness import measure_time
from threadpoolctl import threadpool_limits

from pyela.analysis import BlendedRegressor, KernelRegressor, RegressionSelector, Validation
from pyela.report import write_report
from pyela.report.study.sections import SECTIONS

# The training part of 1,000 instances.
ROW_COUNT = 900
# Pairs of the numbers of features and of outputs.
SHAPES = (30, 10), (250, 10), (500, 10), (1000, 10), (30, 2), (30, 25), (30, 50), (1000, 50)


def format_cpu_time(work: Callable[[], object]) -> str:
    return f"{measure_time(work, time.process_time):.2f}"


def print_fit_times() -> None:
    for feature_count, output_count in SHAPES:
        X, rng = make_features(ROW_COUNT, feature_count).to_numpy(), np.random.default_rng(0)
        signals = np.sin(X[:, 3:8] @ rng.normal(0, 0.3, (5, output_count)))
        y = signals + rng.normal(0, 0.2, signals.shape)
        models = KernelRegressor(), BlendedRegressor(), RegressionSelector()
        times = [format_cpu_time(partial(model.fit, X, y)) for model in models]
        print(f"| {feature_count:,} | {output_count} |", " | ".join(times), "|", flush=True)


def print_report_time(
    feature_count: int, algorithm_count: int, excluded_sections: list[str]
) -> None:
    data = make_dataset(feature_count, algorithm_count)
    sections = [name for name in SECTIONS if name not in excluded_sections]
    with tempfile.TemporaryDirectory() as output_directory:
        options = {"sections": sections, "validation": Validation(n_jobs=1)}
        seconds = format_cpu_time(partial(write_report, data, output_directory, **options))
    print(f"The report on {data}: {seconds} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=int, metavar="FEATURES", help="time a report, not fits")
    parser.add_argument("--algorithms", type=int, default=2, help="in the report; default: 2")
    parser.add_argument("--exclude", nargs="+", default=[], choices=SECTIONS, metavar="SECTION")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        if arguments.report:
            print_report_time(arguments.report, arguments.algorithms, arguments.exclude)
        else:
            print_fit_times()


if __name__ == "__main__":
    main()
