"""Every public call at unusual sizes and shapes, on each instruction set. See `sweep/`."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import Row

import pyela

INSTRUCTION_SETS = ("avx512", "avx2", "baseline")  # each includes the later ones


def generate_rows() -> Iterator[Row]:
    """Yield a row per work, the worst first. An instruction set is chosen once per process."""
    cases: dict[tuple[str, str], dict[str, tuple[float, float]]] = defaultdict(dict)
    baseline_times: dict[tuple[str, str, str], float] = {}
    for instruction_set in INSTRUCTION_SETS[INSTRUCTION_SETS.index(pyela.instruction_set()) :]:
        command = [sys.executable, "-m", "sweep", *["--no-peers"] * bool(baseline_times)]
        environment = os.environ | {"ELA_ISA": instruction_set}
        output = subprocess.check_output(command, cwd=Path(__file__).parent, env=environment)
        for work, baseline, case, pyela_seconds, baseline_seconds in map(
            json.loads, output.splitlines()
        ):
            baseline_times[work, baseline, case] = (
                baseline_seconds or baseline_times[work, baseline, case]
            )
            cases[work, baseline][f"{case}, {instruction_set}"] = (
                pyela_seconds,
                baseline_times[work, baseline, case],
            )
    rows = [Row(work, baseline, times) for (work, baseline), times in cases.items()]
    for row in sorted(rows, key=lambda row: min(row.ratios)):
        _, worst = min(zip(row.ratios, row.cases, strict=True))
        yield Row(f"{row.work} (worst: {worst})", row.baseline, row.cases)
