"""Complete commands, from start to exit. `ela` is the binary that `dev.py` builds."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import PYELA_COMMAND

import pyela
from sweep.case import SCALING_BASELINE, Call, Case
from sweep.families import BUILT_IN, Instance
from sweep.problems import list_instance_paths

ELA = [Path(__file__).parents[2] / "build" / "ela"]
STUDY = """
instances = {{problem = "rmnk", n = 10, m = 2, k = 2, rho = 0, replicates = {}}}
features = [{{sampling = "random_walk", length = 10}}]
runs = {{algorithms = ["gsemo"], budget = 100, repeats = 2, indicator = "epsilon"}}
"""


def run_program(*arguments: object) -> None:
    subprocess.run([str(each) for each in arguments], check=True, capture_output=True)


def run_import(modules: str) -> None:
    run_program(sys.executable, "-c", f"import {modules}")


def build_arguments(instance: Instance, directory: str) -> dict[str, list[object]]:
    files = list_instance_paths(instance, directory)
    joined = ",".join(map(str, files))
    sizes = ["--n", instance.n, "--m", instance.m]
    if instance.family == "rmnk":
        sizes += ["--k", 4, "--rho", 0]
    return {
        "generate": [instance.family, *sizes, "--out", joined],
        "features": [joined],
        "run": [*files, "--algorithm", "nsga2", "--budget", 2000, "--no-archive"],
    }


def generate_instance_cases(directory: str) -> Iterator[Case]:
    import_numpy = partial(run_import, "numpy")
    for family, (_, typical_n) in BUILT_IN.items():
        for n, m in (typical_n, 2), (typical_n, 10), (10 * typical_n, 2):
            instance = Instance(family, n, m)
            for command, arguments in build_arguments(instance, directory).items():
                command_line = [command, *arguments, "--jobs", 1]
                call_pyela = partial(run_program, *ELA, *command_line)
                call_pyela()
                baseline = "python -c 'import numpy'"
                yield Case(
                    "ela generate, features and run",
                    baseline,
                    f"{command}, {instance}",
                    call_pyela,
                    import_numpy,
                )
                if instance == Instance("rmnk", typical_n, 2):
                    call_pyela = partial(run_program, *PYELA_COMMAND, *command_line)
                    yield Case(
                        "pyela generate, features and run",
                        baseline,
                        command,
                        call_pyela,
                        import_numpy,
                    )


def run_with_new_directory(out: Path, work: Callable[[Path], object]) -> None:
    shutil.rmtree(out, ignore_errors=True)
    work(out)


def build_study_calls(directory: str, count: int) -> dict[str, Call]:
    file, out, csv = (Path(directory, f"{count}.{suffix}") for suffix in ("toml", "study", "csv"))
    file.write_text(STUDY.format(count))
    works = {
        "Study.run": (out, partial(pyela.Study.run, file, n_jobs=1, progress=False)),
        "Study.to_csv": (csv, lambda destination: pyela.Study.open(out).to_csv(destination)),
        "study": (out, partial(run_program, *PYELA_COMMAND, "study", file, "--jobs", 1, "--out")),
        "export": (csv, partial(run_program, *PYELA_COMMAND, "export", out, "--out")),
    }
    return {name: partial(run_with_new_directory, *work) for name, work in works.items()}


def generate_study_cases(directory: str) -> Iterator[Case]:
    large, small = build_study_calls(directory, 200), build_study_calls(directory, 20)
    for name in "Study.run", "Study.to_csv":
        small[name]()
        large[name]()
        yield Case(
            "Study, 200 instances",
            SCALING_BASELINE,
            name,
            large[name],
            small[name],
            10,
            is_scaling_check=True,
        )
    import_pandas = partial(run_import, "pandas, pyarrow.parquet")
    for name in "study", "export":
        yield Case(
            "pyela study and export",
            "importing pandas and pyarrow",
            name,
            large[name],
            import_pandas,
        )


def generate_cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as directory:
        yield from generate_instance_cases(directory)
        yield from generate_study_cases(directory)
