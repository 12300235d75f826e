"""Build the engine with each toolchain, test it, and compare seeded results byte for byte."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pgm_build_deps
import pybind11

ROOT = Path(__file__).resolve().parents[1]
BUILD_ROOT = ROOT / "build" / "portability"
SANITIZER_FLAGS = "-O1 -gline-tables-only -fno-sanitize-recover=all"
PROBE_SOURCE = """
#include <cstdio>
#include "ela/core/simd/dispatch.hpp"
int main() { std::puts(ela::detail::to_string(ela::detail::get_instruction_set())); }
"""


@dataclass(frozen=True)
class Toolchain:
    compiler: str
    flags: str
    openmp: bool
    # "sources" compiles each translation unit, "headers" each header, "tests" runs the C++ tests.
    checks: tuple[str, ...] = ()
    instruction_sets: tuple[str, ...] = ("avx512", "avx2", "baseline")
    emulator: tuple[str, ...] = ()
    defines: dict[str, object] = field(default_factory=dict)


# GCC with OpenMP is what `dev.py test` builds. libc++ is the standard library of macOS.
TOOLCHAINS = {
    "gcc": Toolchain("g++", "-O3", openmp=False, checks=("sources", "headers")),
    "clang": Toolchain("clang++", "-O3 -stdlib=libc++", openmp=False, checks=("sources",)),
    "address": Toolchain(
        "clang++",
        f"{SANITIZER_FLAGS} -stdlib=libc++ -fsanitize=address,undefined",
        openmp=True,
        checks=("tests",),
    ),
    "thread": Toolchain("clang++", f"{SANITIZER_FLAGS} -fsanitize=thread", openmp=True),
    "arm64": Toolchain(
        "aarch64-linux-gnu-g++",
        "-O2",
        openmp=True,
        checks=("tests",),
        instruction_sets=("baseline",),
        emulator=("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"),
        defines={"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": "aarch64"},
    ),
}


def configure_build(toolchain: Toolchain, build_directory: Path) -> None:
    libraries = Path(pgm_build_deps.__path__[0])
    defines = toolchain.defines | {
        "CMAKE_CXX_COMPILER": toolchain.compiler,
        "CMAKE_CXX_FLAGS": toolchain.flags,
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_EXPORT_COMPILE_COMMANDS": True,
        "CMAKE_PREFIX_PATH": f"{libraries / 'cli11'};{libraries / 'doctest'}",
        "ELA_BUILD_TESTS": True,
        "ELA_OPENMP": toolchain.openmp,
        "ELA_WERROR": True,
    }
    if "sources" in toolchain.checks:
        defines["ELA_BUILD_PYTHON"] = True
        defines["Python_EXECUTABLE"] = sys.executable
        defines["pybind11_DIR"] = pybind11.get_cmake_dir()
    if toolchain.openmp:
        # Finding no OpenMP must not pass as a check of the threads.
        defines["CMAKE_REQUIRE_FIND_PACKAGE_OpenMP"] = True
    options = [f"-D{name}={value}" for name, value in defines.items()]
    subprocess.run(
        ["cmake", "-GNinja", "-S", ROOT, "-B", build_directory, "--log-level=WARNING", *options],
        check=True,
    )


def check_files_compile(toolchain: Toolchain, build_directory: Path) -> None:
    """Check files for errors and warnings with the build's own flags, but generate no code."""
    entries = json.loads((build_directory / "compile_commands.json").read_text())
    flags = {Path(each["file"]): shlex.split(each["command"])[:-4] for each in entries}
    jobs = []
    if "sources" in toolchain.checks:
        jobs += [(command, source) for source, command in flags.items()]
    if "headers" in toolchain.checks:
        engine_flags = flags[ROOT / "cpp" / "fingerprints" / "main.cpp"]
        jobs += [(engine_flags, header) for header in (ROOT / "cpp" / "include").rglob("*.hpp")]

    def can_compile(command: list[str], file: Path) -> bool:
        syntax = [*command, "-fsyntax-only", "-xc++", "-"]
        return subprocess.run(syntax, input=f'#include "{file}"', text=True).returncode == 0

    with ThreadPoolExecutor(get_worker_count()) as pool:
        failures = list(pool.map(lambda job: can_compile(*job), jobs)).count(False)
    if failures:
        sys.exit(f"error: {failures} of {len(jobs)} files do not compile alone")


def get_worker_count() -> int:
    return int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count() or 1))


def build_target(build_directory: Path, target: str) -> None:
    subprocess.run(
        ["cmake", "--build", build_directory, f"-j{get_worker_count()}", "--target", target],
        check=True,
    )


def run_program(toolchain: Toolchain, program: Path, instruction_set: str, threads: int) -> str:
    environment = os.environ | {
        "ELA_ISA": instruction_set,
        "OMP_NUM_THREADS": str(threads),
    }
    if "-fsanitize=thread" in toolchain.flags:
        # Archer tells TSan how Clang's OpenMP runtime synchronises.
        query = [toolchain.compiler, "-print-file-name=libarcher.so"]
        environment["OMP_TOOL_LIBRARIES"] = subprocess.check_output(query, text=True).strip()
        environment["TSAN_OPTIONS"] = "ignore_noninstrumented_modules=1 halt_on_error=1"
    command = [*toolchain.emulator, str(program)]
    result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}error: {program} failed with ELA_ISA={instruction_set}")
    return result.stdout


def find_supported_sets(toolchain: Toolchain, build_directory: Path) -> list[str]:
    """Return the toolchain's instruction sets that the engine selects when ELA_ISA names them."""
    probe = build_directory / "print_instruction_set"
    command = [toolchain.compiler, "-std=c++17", f"-I{ROOT / 'cpp' / 'include'}", "-xc++", "-"]
    subprocess.run([*command, "-o", probe], input=PROBE_SOURCE, text=True, check=True)
    return [
        instruction_set
        for instruction_set in toolchain.instruction_sets
        if run_program(toolchain, probe, instruction_set, 1).strip() == instruction_set
    ]


def check_toolchain(name: str) -> None:
    toolchain, build_directory = TOOLCHAINS[name], BUILD_ROOT / name
    configure_build(toolchain, build_directory)
    check_files_compile(toolchain, build_directory)
    build_target(build_directory, "ela_fingerprints")
    program = build_directory / "cpp" / "fingerprints" / "ela_fingerprints"
    expected_path = BUILD_ROOT / "fingerprints.txt"
    supported_sets = find_supported_sets(toolchain, build_directory)
    for instruction_set, threads in zip(toolchain.instruction_sets, (3, 2, 4), strict=False):
        if instruction_set not in supported_sets:
            print(f"{name} on {instruction_set}: skipped, since the processor lacks it")
            continue
        actual = run_program(toolchain, program, instruction_set, threads)
        if (name, instruction_set) == ("gcc", supported_sets[0]):
            expected_path.write_text(actual)
        lines = zip(actual.splitlines(), expected_path.read_text().splitlines(), strict=True)
        if mismatches := [line for line, expected_line in lines if line != expected_line]:
            sys.exit(
                "\n".join([*mismatches, f"error: {name} on {instruction_set} differs from gcc"])
            )
        print(f"{name} on {instruction_set}: the same {len(actual.splitlines())} results")
    if "tests" in toolchain.checks:
        build_target(build_directory, "ela_tests")
        for instruction_set in supported_sets:
            print(
                run_program(
                    toolchain, build_directory / "cpp" / "tests" / "ela_tests", instruction_set, 2
                )
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchains", nargs="*", choices=TOOLCHAINS, help="default: all")
    names = parser.parse_args().toolchains or list(TOOLCHAINS)
    if names[0] != "gcc" and not (BUILD_ROOT / "fingerprints.txt").exists():
        parser.error("run gcc first: the others are compared with it")
    for name in names:
        check_toolchain(name)


if __name__ == "__main__":
    main()
