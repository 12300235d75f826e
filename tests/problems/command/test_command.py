"""`pyela.Command`, with real programs."""

import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

import pyela
from pyela.cli import main

from ...io.processes import wait_for_exits
from ...polling import wait_until

SPACE = pyela.Integers({"level": range(1, 5)})
SPACE_FILE = 'minimise = "size"\nmaximise = "speed"\n[variables]\nlevel = {min = 1, max = 4}\n'
# Records the ids of a child, an orphan and itself, and then blocks.
BLOCKING_SCRIPT = """sleep 600 & child=$!
orphan=$(sleep 600 >/dev/null & echo $!)
echo $$ $child $orphan >ids.tmp; mv ids.tmp ids.txt; wait"""


def make_problem(script, minimise="size"):
    return pyela.Command(f"{script} {{level}}", SPACE, minimise=minimise)


def test_each_value_reaches_program_as_one_argument(write_script):
    values = ["a b", "it's", '"', "{value}", "$(touch marker)", "; touch marker", "*", "", "é\n\\"]
    script = write_script('printf %s "$1" >argument.txt; echo count=$#')
    problem = pyela.Command(
        f"{script} {{value}}", pyela.Integers({"value": values}), minimise="count"
    )
    for value in values:
        assert problem.evaluate({"value": value}) == [1]
        assert Path("argument.txt").read_text() == value
    assert not Path("marker").exists()


def test_command_accepts_directions_and_output_limits(write_script):
    script = write_script('echo "$1 $(($1 * 2)) $(($1 * 3))"')
    problem = pyela.Command(
        f"{script} {{level}}", SPACE, [True, True], output_limits={"memory": (None, 9)}
    )
    assert pyela.solve(problem, budget=4, rng=1).objectives.tolist() == [[3, 6]]


def test_command_measures_time_and_output_size(write_script):
    script = write_script('sleep 0.1; head -c "$1"000 /dev/zero; echo other >&2')
    problem = make_problem(script, ["output_bytes", "wall_seconds", "cpu_seconds"])
    output_bytes, wall_seconds, cpu_seconds = problem.evaluate({"level": 3})
    assert output_bytes == 3000
    assert 0 < cpu_seconds < wall_seconds
    assert wall_seconds >= 0.1


def test_huge_output_takes_bounded_memory(write_script):
    script = write_script("head -c 50000000 /dev/zero | tee /dev/stderr; echo; echo size=$1")
    problem = make_problem(script, ["size", "output_bytes"])
    tracemalloc.start()
    try:
        assert problem.evaluate({"level": 3}).tolist() == [3, 50_000_008]
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_truncated_line_is_not_read(write_script):
    # The last 1 MiB starts at "size=7".
    script = write_script(f"echo block_size=7; head -c {2**20 - 7} /dev/zero")
    with pytest.raises(Exception, match=r"expected size=NUMBER.*last 1 MiB"):
        make_problem(script).evaluate({"level": 1})


def test_program_does_not_inherit_standard_input(write_script):
    read_descriptor, write_descriptor = os.pipe()
    os.write(write_descriptor, b"text")
    os.close(write_descriptor)
    original_descriptor = os.dup(0)
    os.dup2(read_descriptor, 0)
    try:
        assert make_problem(write_script("wc -c")).evaluate({"level": 1}) == [0]
    finally:
        os.dup2(original_descriptor, 0)
        os.close(original_descriptor)
        os.close(read_descriptor)


def test_failures_are_logged_with_status_and_end_of_stderr(write_script):
    script = write_script(
        """case $1 in
        1) echo size=1; seq 9000 >&2; echo out of memory >&2; exit 3;;
        2) echo size=1; kill -KILL $$;;
        3) echo size=3 KiB; echo warning >&2;;
        4) echo size=4;;
        esac"""
    )
    with pytest.warns(pyela.EvaluationWarning, match="3 of 4 evaluations failed"):
        result = pyela.solve(make_problem(script), budget=4, log="log.csv")
    assert result.objectives.tolist() == [[4]]
    messages = pd.read_csv("log.csv", index_col="level")["message"]
    assert messages[1].startswith("CommandError: exit status 3; standard error: ...")
    assert messages[1].endswith("8999 9000 out of memory")
    assert "killed by signal 9" in messages[2]
    assert "exit status 0; size is '3 KiB'" in messages[3]
    assert messages[3].endswith("standard error: warning")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("./absent {level}", "'./absent' was not found"),
        ("bench {level}", "write ./bench"),
        ("./data {level}", "not executable"),
        ("LEVEL={level} ./bench", "start the command with env"),
        ("./bench{level}", "'./bench2' was not found"),
    ],
)
def test_missing_program_is_rejected_at_once(write_script, command, message):
    for name in ("bench", "bench1"):
        write_script("", name)
    Path("data").touch()
    with pytest.raises(pyela.InputError, match=message):
        pyela.Command(command, SPACE, minimise="size")


@pytest.mark.parametrize("first_line", ["", "#!/bin/sh\r\n"])
def test_script_without_interpreter_is_not_logged_as_failure(write_script, first_line):
    problem = make_problem(write_script("echo 1", first_line=first_line))
    with pytest.raises(pyela.InputError, match=r"cannot be started.*#!/bin/sh"):
        pyela.solve(problem, budget=4, log="log.csv")
    assert not Path("log.csv").exists()


def test_background_process_ends_with_program(write_script):
    script = write_script("sleep 600 & echo $! >ids.txt; echo size=$1")
    assert make_problem(script).evaluate({"level": 2}) == [2]
    wait_for_exits("ids.txt")


def test_timeout_kills_program_and_children(write_script):
    problem = make_problem(write_script(BLOCKING_SCRIPT))
    with pytest.raises(TimeoutError):
        pyela.solve(problem, budget=1, timeout=1)
    wait_for_exits("ids.txt")


def test_interrupt_kills_program_and_records_no_failure(write_script):
    # `timeout` moves its child to another process group.
    script = write_script(
        """test -s log.csv || exec echo size=$1
        timeout 600 sh -c 'echo $$ >ids.txt; kill -INT $0; exec sleep 600' $PPID; exit 1"""
    )
    with pytest.raises(KeyboardInterrupt):
        pyela.solve(make_problem(script), budget=4, log="log.csv")
    wait_for_exits("ids.txt")
    assert list(pd.read_csv("log.csv")["status"]) == ["ok"]


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_program_ends_with_pyela(write_script, signal_number):
    Path("space.toml").write_text(SPACE_FILE)
    # A write that exceeds the pipe's capacity returns only after pyela has set up the process.
    script = write_script(f"head -c 2000000 /dev/zero >&2\n{BLOCKING_SCRIPT}")
    arguments = ["solve", "space.toml", "--budget=4", "--command", f"{script} {{level}}"]
    with subprocess.Popen([sys.executable, "-P", "-m", "pyela", *arguments]) as process:
        wait_until(Path("ids.txt").exists)
        process.send_signal(signal_number)
    assert process.returncode == (143 if signal_number == signal.SIGTERM else -9)
    wait_for_exits("ids.txt")


@pytest.mark.parametrize("is_script_edited", [False, True])
def test_log_of_changed_command_is_refused(write_script, is_script_edited):
    write_script('echo "size=$1$2"', "bench.sh")
    # The two repeated calls end the checks of an unchanged function.
    for budget in (1, 2, 3):
        pyela.solve(make_problem("sh bench.sh"), budget=budget, log="log.csv")
    if is_script_edited:
        write_script('echo "size=-$1"', "bench.sh")
    problem = make_problem("sh bench.sh" if is_script_edited else "sh bench.sh 7")
    with pytest.raises(pyela.InputError, match="the log of another function"):
        pyela.solve(problem, budget=9, log="log.csv")


def test_log_of_changed_timed_command_is_refused(write_script):
    pyela.solve(make_problem("true", "wall_seconds"), budget=2, log="log.csv", noisy=True)
    with pytest.raises(pyela.InputError, match="its code was edited"):
        pyela.solve(make_problem("true -x", "wall_seconds"), budget=4, log="log.csv", noisy=True)


def test_solve_command_runs_one_call_at_a_time_and_keeps_log(write_script, capfd):
    Path("space.toml").write_text(SPACE_FILE)
    script = write_script("mkdir lock || exit; echo size=$(($1 / 2)) speed=$1; rmdir lock")
    assert main(["solve", "space.toml", "--budget=4", "--command", f"{script} {{level}}"]) == 0
    rows = capfd.readouterr().out.splitlines()
    assert (rows[0], sorted(rows[1:])) == ("size,speed,level", ["0,1,1", "1,3,3", "2,4,4"])
    assert list(pd.read_csv("space.log.csv")["status"]) == ["ok"] * 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["space.toml"], "needs the program to run"),
        (["model.py:problem", "--command=true"], "--command needs a space file"),
        (["space.toml", "{level}", "--command=true"], "whole --command in quotes"),
        (["space.toml", "--command=true {level}", "--minimise=a"], "defines its own objectives"),
        (["space.toml", "--command=true {level}", "--out=space.toml"], "would overwrite"),
        (["absent.toml", "--command=true {level}"], "absent.toml: No such file"),
        (["space.toml", "--command=false {level}"], "exit status 1\nThe command was: false "),
        (["space.toml", "--command=echo 1 {level}"], "no order"),
    ],
)
def test_solve_command_reports_error(write_script, capfd, arguments, message):
    Path("space.toml").write_text(SPACE_FILE)
    assert main(["solve", *arguments, "--budget=4"]) == 2
    assert message in capfd.readouterr().err
