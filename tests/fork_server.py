"""Run Python programs in forks of a process that has already imported the slow libraries.

A fork has its own arguments, working directory, environment, standard streams and exit status, and
imports for itself every module of pyela that PRELOADED_MODULES do not load. It inherits what is
read at start-up, such as ELA_ISA, thread counts and the hash seed, so tests of those need a real
subprocess, as do tests of signals and of the standard streams.
"""

import gc
import importlib
import os
import pickle
import runpy
import signal
import subprocess
import sys
import tempfile
import warnings
from multiprocessing.context import ForkProcess
from pathlib import Path

PRELOADED_MODULES = [
    *("pyela.cli", "pyela.algorithms.comparison", "pyela.landscape.dataframes"),
    *("pyela.problems.table.contents", "pyela.selection.api", "pyela._io.workers.pool"),
    *("pandas", "matplotlib.pyplot", "scipy.stats", "sklearn.ensemble"),
]


class ForkServer:
    """A server process, which runs one program at a time."""

    def __init__(self):
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self._process:
            self._process.kill()

    def run_python(self, arguments, cwd=".", timeout=0):
        """Like `subprocess.run(["python", *arguments], capture_output=True, text=True)`.

        `arguments` starts with a script, or with `-m` and a module. SIGALRM ends the program after
        `timeout` seconds.
        """
        with tempfile.TemporaryDirectory() as directory:
            paths = Path(directory, "stdout"), Path(directory, "stderr")
            request = [*map(str, arguments)], Path(cwd).resolve(), dict(os.environ), paths, timeout
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            status = pickle.load(self._process.stdout)
            return subprocess.CompletedProcess(arguments, status, *map(Path.read_text, paths))


def run_program(arguments, cwd, environment, output_paths, timeout):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate([os.devnull, *output_paths]):
        with Path(path).open("ab" if descriptor else "rb") as file:
            os.dup2(file.fileno(), descriptor)
    signal.alarm(timeout)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        sys.path.insert(0, str(Path(arguments[0]).resolve().parent))
        runpy.run_path(arguments[0], run_name="__main__")


def serve_requests():
    """Run each request on stdin in a fork, and write its exit status to stdout."""
    os.environ["MPLBACKEND"] = "agg"
    for module_name in PRELOADED_MODULES:
        importlib.import_module(module_name)
    gc.freeze()  # Otherwise each child would traverse, and so copy, the pages of these modules.
    # Arrow's allocator has a background thread, and handles a fork.
    warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
    while sys.stdin.buffer.peek():
        child = ForkProcess(target=run_program, args=pickle.load(sys.stdin.buffer))
        child.start()
        child.join()
        pickle.dump(child.exitcode, sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    serve_requests()
