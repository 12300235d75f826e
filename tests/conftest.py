import functools
import gc
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from .fork_server import ForkServer

ROOT = Path(__file__).parents[1]

# A shell starts background jobs with Ctrl-C ignored, and the tests' processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# At the default threshold, the collector traverses the imported libraries every few tests.
gc.set_threshold(100_000)


@pytest.fixture(scope="session")
def shared_data_directory():
    """The directory of public instances and their known answers."""
    directory = ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("the public instances in ../shared/data are absent")
    return directory


@pytest.fixture(scope="session")
def run_python():
    """Runs a script or `-m MODULE` in a fork of a server that has imported the slow libraries."""
    with ForkServer() as server:
        yield server.run_python


def run_subprocess(command, env=None, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run(command, text=True, env=os.environ | (env or {}), **pipes | options)


def make_command_runner(run_process):
    def run_command(*arguments, status=0, **options):
        result = run_process([*map(str, arguments)], **options)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run_command


@pytest.fixture(scope="session")
def ela():
    """Runs the C++ binary, and checks its exit status."""
    binary = shutil.which("ela", path=ROOT / "build")
    if binary is None:
        pytest.skip("build/ela is absent; `python3 dev.py test` builds it")
    return make_command_runner(
        lambda arguments, **options: run_subprocess([binary, *arguments], **options)
    )


@pytest.fixture(scope="session")
def pyela_command(run_python):
    """Runs `pyela`, and checks its exit status.

    Any option of `subprocess.run` except `cwd` and `timeout` gives it a new interpreter.
    """

    def run_pyela(arguments, **options):
        if options.keys() <= {"cwd", "timeout"}:
            return run_python(["-m", "pyela", *arguments], **options)
        return run_subprocess([sys.executable, "-P", "-m", "pyela", *arguments], **options)

    return make_command_runner(run_pyela)


@pytest.fixture(params=["pyela_command", "ela"])
def command(request):
    """Each of the two commands in turn."""
    return request.getfixturevalue(request.param)


@functools.cache
def query_selected_isa(requested_isa):
    command = [sys.executable, "-P", "-c", "import pyela; print(pyela.instruction_set())"]
    return run_subprocess(command, env={"ELA_ISA": requested_isa}, check=True).stdout.strip()


# With a wider scope, pytest would sort the tests by this parameter and repeat module fixtures.
@pytest.fixture(params=["avx512", "avx2", "baseline"])
def isa(request):
    """Each value of ELA_ISA in turn; skips those that the processor or the build lacks."""
    selected = query_selected_isa(request.param)
    if selected != request.param:
        pytest.skip(f"ELA_ISA={request.param} is unavailable; the engine selects {selected}")
    return request.param


@pytest.fixture
def client(tmp_path):
    """A scheduler and two worker processes on 127.0.0.1, without dashboards."""
    import dask
    import distributed

    config = {"distributed.worker.profile.enabled": False, "temporary-directory": str(tmp_path)}
    with (
        dask.config.set(config),
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=1,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address=None,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def skip_figures(monkeypatch):
    """Rendering takes most of a report's time."""
    monkeypatch.setattr("pyela.report.html_writer._render_figure", lambda draw: (b"", b""))


@pytest.fixture
def figures(monkeypatch):
    """The report's figures, which are laid out and not saved."""
    drawn = []

    def collect_figure(draw):
        drawn.append(draw())
        drawn[-1].draw_without_rendering()
        return b"", b""

    monkeypatch.setattr("pyela.report.html_writer._render_figure", collect_figure)
    return drawn
