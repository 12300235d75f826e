"""The example that tunes xz from the command line."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from ...io.processes import wait_for_exits
from ...polling import wait_until

SCRIPT = Path(__file__).parents[3] / "examples" / "xz" / "tune.sh"
VARIABLES = ["preset", "finder", "nice", "lc", "pb", "x86"]
BUDGET = 20


def format_arguments(row):
    options = f"preset={row.preset},mf={row.finder},nice={row.nice},lc={row.lc},pb={row.pb}"
    return f"--stdout {'--x86 ' * row.x86}--lzma2={options} /bin/sh"


def test_example_resumes_without_losing_or_repeating_calls(write_script):
    if (xz := shutil.which("xz")) is None:
        pytest.skip("xz is absent")
    write_script(f'exec "{sys.executable}" -P -m pyela "$@"', "bin/pyela")
    # This wrapper lists the finished calls, and blocks once there are CALL_LIMIT of them.
    write_script(
        f"""test $(wc -l <calls.txt) -lt $CALL_LIMIT || {{ echo $$ >id.txt; exec sleep 600; }}
        "{xz}" "$@" && echo "$*" >>calls.txt""",
        "bin/xz",
    )
    calls_path, id_path, log_text = Path("calls.txt"), Path("id.txt"), ""
    calls_path.touch()
    for call_limit, signal_number, expected_status in [
        (6, signal.SIGINT, 130),
        (12, signal.SIGKILL, -9),
        (BUDGET, None, 0),
    ]:
        id_path.write_text("")
        search_path = f"{Path('bin').resolve()}:{os.environ['PATH']}"
        with subprocess.Popen(
            [SCRIPT, f"--budget={BUDGET}"],
            env=os.environ | {"PATH": search_path, "CALL_LIMIT": str(call_limit)},
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
        ) as process:
            if signal_number is not None:
                wait_until(id_path.read_text)
                os.killpg(process.pid, signal_number)  # As a terminal does.
                wait_for_exits(id_path)
            stderr = process.communicate()[1]
        assert (process.returncode, "Traceback" in stderr) == (expected_status, False), stderr
        previous_text, log_text = log_text, Path("space.log.csv").read_text()
        assert log_text.startswith(previous_text)
        log = pd.read_csv("space.log.csv")
        assert list(log["status"]) == ["ok"] * call_limit
        assert list(map(format_arguments, log.itertuples())) == calls_path.read_text().splitlines()

    # Only the last tenth of the budget repeats solutions, to average their times.
    assert not log[: BUDGET * 9 // 10].duplicated(VARIABLES).any()
    front = pd.read_csv("front.csv")
    smallest = next(front.sort_values("output_bytes").itertuples())
    compressed = subprocess.check_output([xz, *format_arguments(smallest).split()])
    assert len(compressed) == smallest.output_bytes == log["output_bytes"].min()
