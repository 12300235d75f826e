#!/usr/bin/env python3
"""Set up `.venv`, build pyela into it, and run one job. Needs Python 3.15+ and a C++ compiler."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BUILD = ROOT / "build"
STUBS = ROOT / "pyela" / "_core.pyi"
MINIMUM_PYTHON = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
PIP = ("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile")
# Unlike `pip install --editable`, this leaves `.venv` unchanged, so pip can run at the same time.
EDITABLE_BUILDER = """
import json, sys
from scikit_build_core.build import build_editable
build_editable(sys.argv[1], json.loads(sys.argv[2]))
"""
# The first import writes the bytecode and matplotlib's font cache.
SLOW_IMPORTS = "import matplotlib.pyplot, pandas, scipy.stats, sklearn.ensemble"
# The exceptions name pyela as their module, which would make the stubs import them from there.
STUB_GENERATOR = """
import pybind11_stubgen
from pyela import _core
_core.InputError.__module__ = _core.BudgetExhausted.__module__ = _core.__name__
pybind11_stubgen.main()
"""
# With -S, the editable install's import hook does not redirect pyela to the checkout.
IMPORT_LINTER = """
import sys, sysconfig
sys.path.append(sysconfig.get_path("purelib"))
from importlinter.cli import lint_imports_command
lint_imports_command()
"""


def run_command(*command: str | Path, cwd: Path = ROOT, quiet: bool = False) -> None:
    """Run a command with `.venv` on the PATH; with `quiet`, show its output only if it fails."""
    path = os.pathsep.join([str(VENV / "bin"), os.environ.get("PATH", os.defpath)])
    # Dependencies are compiled on first import; without that cache each start takes seconds.
    environment = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    stdout, stderr = (subprocess.PIPE, subprocess.STDOUT) if quiet else (None, None)
    subprocess.run(command, cwd=cwd, env=environment, stdout=stdout, stderr=stderr, check=True)


def ensure_venv() -> None:
    """Create `.venv`, and replace one that is incomplete or belongs to another Python version."""
    site_packages = VENV / "lib" / f"python{sysconfig.get_python_version()}" / "site-packages"
    if (site_packages / "pip").is_dir() and (VENV / "bin" / "python").exists():
        return
    venv.create(VENV, clear=True, with_pip=True, symlinks=True)
    # CMake's cache names the previous interpreter's headers.
    (BUILD / "CMakeCache.txt").unlink(missing_ok=True)


def install_groups(*groups: str) -> None:
    """Install the project's dependencies and `groups`, without the project."""
    ensure_venv()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    options = [f"--group={group}" for group in ("build", *groups)]
    # `nice` leaves the cores to a concurrent compilation, which takes longer.
    run_command("nice", *PIP, *options, *project["project"]["dependencies"])
    if "lint" in groups:
        run_command("nice", *PIP, "--no-deps", "--group=stubs")
    run_command("nice", "python", "-c", SLOW_IMPORTS)


def build_editable_wheel(output_directory: str, standalone: bool) -> None:
    switch = "ON" if standalone else "OFF"
    defines = {
        "ELA_BUILD_CLI": switch,
        "ELA_BUILD_TESTS": switch,
        "ELA_HOST_ONLY": "ON",
        "ELA_WERROR": "ON" if os.environ.get("CI") else "OFF",
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        "CMAKE_CXX_FLAGS_RELEASE": f"{os.environ.get('ELA_OPTIMISATION', '-O3')} -DNDEBUG",
    }
    settings = {f"cmake.define.{name}": value for name, value in defines.items()}
    settings |= {"build-dir": str(BUILD), "install.components": "python"}
    run_command(
        "python", "-P", "-c", EDITABLE_BUILDER, output_directory, json.dumps(settings), quiet=True
    )


def install_project(*groups: str, standalone: bool = False) -> None:
    """Install the dependency groups and build; `standalone` adds `ela` and the C++ tests."""
    print("Installing into .venv and compiling; the first time takes a few minutes", flush=True)
    ensure_venv()
    run_command(*PIP, "--group=build", *["--group=cpp"] * standalone)
    with tempfile.TemporaryDirectory() as wheel_directory:
        with ThreadPoolExecutor() as pool:
            installation = pool.submit(install_groups, *groups)
            build_editable_wheel(wheel_directory, standalone)
        installation.result()
        run_command(*PIP, "--no-deps", "--force-reinstall", *Path(wheel_directory).glob("*.whl"))


def run_demo(arguments: list[str]) -> None:
    """Run 171 instances of the `quick` study into results/demo and report on them."""
    install_project()
    subset = ("--set", "instances.n=[10, 12, 14]", "--set", "instances.k=[0, 4, 8]")
    run_command("pyela", "study", "quick", *subset, "--out", "results/demo", *arguments)
    run_command("pyela", "report", "results/demo")


def run_tests(arguments: list[str]) -> None:
    """Run the C++ and Python tests; further arguments go to pytest."""
    install_project("test", standalone=True)
    run_test_suites(arguments)


def run_test_suites(pytest_arguments: list[str]) -> None:
    # The test workers occupy every core, so idle library threads must not spin.
    os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")
    run_command("ctest", "--test-dir", BUILD, "--output-on-failure", "--parallel", "2")
    # With worksteal, a worker runs consecutive tests, so few module fixtures are built twice.
    distribution = "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"
    run_command("pytest", *distribution, *pytest_arguments)


def run_linters(arguments: list[str]) -> None:
    """Run ruff, clang-format, mypy, import-linter and clang-tidy, and check the stubs."""
    install_project("test", "lint", standalone=True)
    check_sources(arguments)


def run_all_checks(arguments: list[str]) -> None:
    """Run `test` and `lint` at the same time; further arguments go to pytest."""
    install_project("test", "lint", standalone=True)
    with ThreadPoolExecutor() as pool:
        linting = pool.submit(check_sources, [])
        run_test_suites(arguments)
    linting.result()


def check_sources(ruff_arguments: list[str]) -> None:
    cpp_directories = ("benchmarks", "bindings", "cpp", "examples")
    cpp_files = [
        path for directory in cpp_directories for path in (ROOT / directory).rglob("*.[ch]pp")
    ]
    run_command("ruff", "check", *ruff_arguments)
    run_command("ruff", "format", "--check")
    run_command("clang-format", "--dry-run", "--Werror", *cpp_files)
    # mypy and clang-tidy run under `nice`, so that they do not delay concurrent tests.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        checks = [pool.submit(check_python_types)]
        checks += [pool.submit(run_clang_tidy, path) for path in list_translation_units()]
    for check in checks:
        check.result()


def check_python_types() -> None:
    """Run mypy and import-linter, and check that the stubs are current."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        # mypy and import-linter must see analysis/ where it is installed, as pyela.analysis.
        root = Path(temporary_directory)
        ignore = shutil.ignore_patterns("__pycache__")  # Concurrent tests write to it.
        shutil.copytree(ROOT / "pyela", root / "pyela", ignore=ignore)
        shutil.copytree(ROOT / "analysis", root / "pyela" / "analysis", ignore=ignore)
        options = ("--config-file", ROOT / "pyproject.toml", "--cache-dir", BUILD / "mypy")
        sources = ("pyela", ROOT / "dev.py", ROOT / "release")
        run_command("nice", "mypy", *options, *sources, cwd=root)
        # import-linter sees only Python files, so an empty one represents the extension.
        (root / "pyela" / "_core.py").touch()
        linter = ("python", "-S", "-c", IMPORT_LINTER, "--no-cache", "--no-logo")
        run_command(*linter, ROOT / "pyproject.toml", cwd=root)
        if generate_stubs(root) != STUBS.read_text(encoding="utf-8"):
            sys.exit(f"error: {STUBS} is out of date; run `python3 dev.py stubs`")


def list_translation_units() -> list[Path]:
    """Return the build's sources, with all bindings in one, so that each header is read once."""
    bindings = BUILD / "bindings" / "all_bindings.cpp"
    includes = [f'#include "{path}"  // NOLINT\n' for path in sorted(ROOT.glob("bindings/*.cpp"))]
    bindings.write_text("".join(includes), encoding="utf-8")
    commands = json.loads((BUILD / "compile_commands.json").read_text(encoding="utf-8"))
    excluded = "_core.dir", "ela_fingerprints.dir"
    others = [each for each in commands if not any(name in each["output"] for name in excluded)]
    return [bindings, *(Path(each["file"]) for each in others)]


def run_clang_tidy(source: Path) -> None:
    # The clang-tidy wheel has no omp.h, so it borrows the compiler's own.
    query = [os.environ.get("CXX", "c++"), "-print-file-name=include"]
    headers = subprocess.run(query, capture_output=True, check=True).stdout.decode().strip()
    options = (f"--config-file={ROOT}/.clang-tidy", f"--extra-arg=-idirafter{headers}")
    run_command("nice", "clang-tidy", "--quiet", f"-p={BUILD}", *options, source)


def generate_stubs(output_directory: Path) -> str:
    """Return the formatted type stubs of the built extension module."""
    path = output_directory / "pyela" / STUBS.name
    arguments = ("pyela._core", "--exit-code", "--output-dir", output_directory)
    run_command("python", "-P", "-c", STUB_GENERATOR, *arguments)
    ruff_options = ("--quiet", "--config", ROOT / "pyproject.toml", path)
    run_command("ruff", "check", "--fix-only", "--unsafe-fixes", *ruff_options)
    run_command("ruff", "format", *ruff_options)
    return path.read_text(encoding="utf-8")


def update_stubs(arguments: list[str]) -> None:
    """Regenerate pyela/_core.pyi from the bindings."""
    install_project("test", "lint", standalone=True)
    with tempfile.TemporaryDirectory() as temporary_directory:
        STUBS.write_text(generate_stubs(Path(temporary_directory)), encoding="utf-8")


def build_docs(arguments: list[str]) -> None:
    """Build the manual and the API reference into a searchable site in build/docs."""
    install_project("docs")
    run_command("sphinx-build", "--fail-on-warning", "--quiet", *arguments, "docs", BUILD / "docs")
    print(f"wrote {BUILD / 'docs' / 'index.html'}")


def run_benchmarks(arguments: list[str]) -> None:
    """Print each benchmark with its baseline; further arguments name suites."""
    install_project("test", standalone=True)
    run_command("python", "benchmarks/run.py", *arguments)


def check_packages(arguments: list[str]) -> None:
    """Build dist/, then install and try the wheel, the sdist and a git URL."""
    install_groups("package")
    run_command("python", "release/package.py", *arguments)


def check_portability(arguments: list[str]) -> None:
    """Check the engine with GCC, Clang, sanitizers and arm64; arguments name toolchains."""
    install_groups("cpp")
    run_command("python", "release/portability.py", *arguments)


def main() -> int:
    jobs = {
        "demo": run_demo,
        "test": run_tests,
        "lint": run_linters,
        "check": run_all_checks,
        "docs": build_docs,
        "stubs": update_stubs,
        "bench": run_benchmarks,
        "package": check_packages,
        "portability": check_portability,
    }
    listing = "\n".join(f"  {name:12} {job.__doc__}" for name, job in jobs.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    parsed = parser.parse_args()
    if sys.version_info < tuple(map(int, MINIMUM_PYTHON.split("."))):
        parser.error(
            f"pyela needs Python {MINIMUM_PYTHON} or later, got {sysconfig.get_python_version()}; "
            f"run python{MINIMUM_PYTHON} dev.py {parsed.job}"
        )
    try:
        jobs[parsed.job](parsed.arguments)
    except subprocess.CalledProcessError as failure:
        sys.stderr.buffer.write(failure.output or b"")
        program = next(word for word in failure.cmd if word != "nice")
        print(f"error: {program} failed", file=sys.stderr)
        return failure.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
