"""Measure the line and branch coverage of the differential tests. Needs GCC and `build`.

`pareto` runs differential_testing.py against the Pareto kernels, and `survival` runs
the C++ tests of the survival rules. Only the translation units under test are recompiled.
"""

import argparse
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
# Inlining would copy a branch to each call site, and threads would race on the counters.
COVERAGE_FLAGS = ["--coverage", "-O0", "-fno-openmp", "-w"]
COVERAGE_FLAGS += ["-include", str(ROOT / "cpp/tests/baseline_only.hpp")]
ENVIRONMENT = os.environ | {"ELA_ISA": "baseline"}
CASE_COUNT = 3001
# By target, the headers whose coverage is reported, relative to cpp/include/ela.
HEADER_PATTERNS = {
    "pareto": r"pareto/(?!weight_vectors)",
    "survival": r"algorithms/(nsga2|ibea|moead/)|pareto/weight_vectors",
}


def compile_instrumented(cmake_target, sources, output_directory):
    """Compile `sources` with the flags of `cmake_target` and COVERAGE_FLAGS; return the object.

    They form one translation unit, so that each inline function has one set of counters.
    """
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    entry = next(each for each in entries if f"/{cmake_target}.dir/" in each["output"])
    unit, output = output_directory / "unit.cpp", output_directory / "unit.o"
    unit.write_text("".join(f'#include "{ROOT / source}"\n' for source in sources))
    command = shlex.split(entry["command"])[:-4]
    subprocess.run([*command, *COVERAGE_FLAGS, "-c", unit, "-o", output], check=True)
    return output


def run_pareto_tests(output_directory):
    sources = ["bindings/pareto.cpp", "bindings/hypervolume.cpp"]
    # The linker keeps the first definition of a function, so the instrumented object goes first.
    objects = [compile_instrumented("_core", sources, output_directory)]
    objects += (BUILD / "bindings").rglob("*.o")
    package = output_directory / "pyela"
    shutil.copytree(ROOT / "pyela", package, ignore=shutil.ignore_patterns("*.so"))
    link = ["c++", "-shared", "--coverage", "-fopenmp", "-Wl,--allow-multiple-definition"]
    subprocess.run([*link, *objects, "-o", package / "_core.so"], check=True)
    # -S skips the import hook of an editable install, which would load the regular build.
    search_path = os.pathsep.join([str(output_directory), *sys.path])
    script = Path(__file__).with_name("differential_testing.py")
    subprocess.run(
        [sys.executable, "-S", script, "0", str(CASE_COUNT)],
        env=ENVIRONMENT | {"PYTHONPATH": search_path},
        check=True,
    )


def run_survival_tests(output_directory):
    names = "nsga2_survival", "ibea_survival", "moead_replacement"
    sources = ["cpp/tests/main.cpp", *(f"cpp/tests/test_{name}.cpp" for name in names)]
    instrumented = compile_instrumented("ela_tests", sources, output_directory)
    program = output_directory / "survival_tests"
    subprocess.run(["c++", "--coverage", instrumented, "-o", program], check=True)
    subprocess.run([program], env=ENVIRONMENT, check=True)


def read_counts(target, output_directory):
    """Return the execution counts of lines and of branches, by keys that start with (file, line).

    A template's instantiations are summed. Calls that may throw count as no branch.
    """
    line_counts, branch_counts = Counter(), Counter()
    command = ["gcov", "--branch-probabilities", "--json-format", "--stdout"]
    report = json.loads(subprocess.check_output([*command, output_directory / "unit.gcda"]))
    for source in report["files"]:
        name = source["file"].rpartition("include/ela/")[2]
        if not re.match(HEADER_PATTERNS[target], name):
            continue
        starts = {f["name"]: (f["start_line"], f["start_column"]) for f in source["functions"]}
        for line in source["lines"]:
            location = name, line["line_number"]
            line_counts[location] += line["count"]
            # A call that may throw has two edges: its return, and then its exception.
            edges = itertools.pairwise([*line["branches"], {"throw": False}])
            counts = [edge["count"] for edge, after in edges if not edge["throw"] | after["throw"]]
            # A lambda may share a line with its caller.
            start = starts.get(line.get("function_name"))
            for index, count in enumerate(counts):
                branch_counts[*location, start, len(counts), index] += count
    return line_counts, branch_counts


def print_coverage(label, counts):
    missed = Counter(key[:2] for key, count in counts.items() if count == 0)
    covered = len(counts) - missed.total()
    print(f"{label}: {covered} of {len(counts)} ({covered / len(counts):.1%})")
    for (name, line), count in sorted(missed.items()):
        code = (ROOT / "cpp/include/ela" / name).read_text().splitlines()[line - 1].strip()
        print(f"  {count} missed at {name}:{line}: {code}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=HEADER_PATTERNS)
    target = parser.parse_args().target
    output_directory = BUILD / "coverage" / target
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.mkdir(parents=True)
    (run_pareto_tests if target == "pareto" else run_survival_tests)(output_directory)
    line_counts, branch_counts = read_counts(target, output_directory)
    print_coverage("lines", line_counts)
    print_coverage("branches", branch_counts)


if __name__ == "__main__":
    main()
