"""Run the first cases of differential_testing.py on each instruction set."""

import os
import subprocess
import sys
from pathlib import Path


# The first 1,001 cases include every size threshold and end in a large random set.
def test_indicators_agree_with_reference_implementations(isa):
    result = subprocess.run(
        [sys.executable, Path(__file__).with_name("differential_testing.py"), "0", "1001"],
        env=os.environ | {"ELA_ISA": isa},
        capture_output=True,
        text=True,
    )
    assert result.stdout == f"1001 cases on {isa}: 0 disagreements\n", result.stdout + result.stderr
