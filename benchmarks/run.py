"""Print the benchmark table. A suite is a `bench_*.py` file with a `generate_rows()` generator."""

import argparse
import importlib
from pathlib import Path

from harness import print_row
from threadpoolctl import threadpool_limits

import pyela


def main() -> None:
    files = sorted(Path(__file__).parent.glob("bench_*.py"))
    suites = [file.stem.removeprefix("bench_") for file in files]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", choices=suites, help="default: all")
    parser.add_argument("--cases", action="store_true", help="also print every case")
    arguments = parser.parse_args()
    print(f"pyela {pyela.__version__}, {pyela.instruction_set()}; times are geometric means\n")
    print("| Work | pyela | Baseline | Baseline's time | Speed-up | Worst case | Target |")
    print("|---|--:|---|--:|--:|--:|---|")
    for suite in arguments.suites or suites:
        module = importlib.import_module(f"bench_{suite}")
        with threadpool_limits(1, user_api="blas"):
            for row in module.generate_rows():
                print_row(row, arguments.cases)


if __name__ == "__main__":
    main()
