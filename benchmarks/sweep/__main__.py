"""Time the cases on this process's instruction set, and print a line of JSON for each."""

import argparse
import functools
import json
import warnings

from threadpoolctl import threadpool_limits

from sweep import commands, features_and_algorithms, points, problems
from sweep.case import measure_cpu_time


def main() -> None:
    topics = {
        "points": points,
        "problems": problems,
        "features_and_algorithms": features_and_algorithms,
        "commands": commands,
    }
    parser = argparse.ArgumentParser(prog="python -m sweep", description=__doc__)
    parser.add_argument("topics", nargs="*", choices=topics, help="default: all")
    parser.add_argument("--work", default="", help="only work whose name contains this")
    parser.add_argument("--no-peers", action="store_true", help="do not time other libraries")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    # Cases may share a call.
    measure_seconds = functools.lru_cache(16)(measure_cpu_time)
    for topic in arguments.topics or topics:
        for case in topics[topic].generate_cases():
            if arguments.work not in case.work:
                continue
            requires_baseline = case.is_scaling_check or not arguments.no_peers
            baseline_seconds = (
                measure_seconds(case.call_baseline) * case.baseline_call_count
                if requires_baseline
                else None
            )
            seconds = measure_seconds(case.call_pyela), baseline_seconds
            print(json.dumps([case.work, case.baseline, case.name, *seconds]))


with threadpool_limits(1):
    main()
