"""Fuzz the Python readers with Hypothesis, in a temporary directory.

A mutated file must be read, or refused with an ``InputError`` or, in ``pyela.analysis``, with a
``ValueError`` that pyela itself raises. A generated table or log must be read back exactly.
The first input of each distinct fault is saved, and any fault gives exit status 1.
"""

import argparse
import contextlib
import csv
import gzip
import io
import re
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import hypothesis
import pandas as pd
from hypothesis import strategies as st

import pyela
from pyela import analysis
from pyela.evaluation.tables import read_initial
from pyela.landscape.sample.sources import read_sample
from pyela.problems import command_output
from pyela.problems.command_template import CommandTemplate
from pyela.problems.space_file import read_space_file
from pyela.study.specification.parser import read_specification

ROOT = Path(__file__).resolve().parents[2]
MAX_CPU_SECONDS = 5
TOKEN_PATTERN = re.compile(rb"[\w.+-]+|\r\n|.", re.S)
WORDS = """0 1 -1 2 0.5 1,5 1,234 1e3 1e999 1e-999 007 65536 9007199254740993 9223372036854775808
nan inf -inf NA None null true ? - ok failed pending status signature instance Total é ² ٣ " "" '
"a" [ ] [] [1,2] [[1]] {} {a=1} { } , ; : = # % @ \\ \\u0000 *a 1979-05-27"""
TOKENS = [*WORDS.split(), "", " ", "\t", "\n", "\r", "\0", "\ufeff", "9" * 5000]
# An edit is its kind, the index of a token or a line, and a text to insert.
EDITS = st.lists(
    st.tuples(
        st.sampled_from(["word", "word", "word", "insert", "delete", "copy_line", "delete_line"]),
        st.randoms(use_true_random=True).map(lambda random: random.randrange(2**16)),
        st.sampled_from([token.encode() for token in TOKENS]) | st.binary(max_size=2),
    ),
    min_size=1,
    max_size=4,
)

SPACE = pyela.Integers({"level": range(1, 10), "codec": ["lz4", "zstd", "-e"]})
OBJECTIVES = {"minimise": "size", "maximise": "speed"}
PROBLEM = pyela.BlackBox(lambda x: {"size": x["level"] / 8, "speed": 9}, SPACE, **OBJECTIVES)
TABLE = b"level,codec,size,speed\n1,lz4,9.5,80\n2,zstd,7.25,60\n3,lz4,,\n3,zstd,NaN,5\n4,lz4,6,7\n"
FEATURES = b"instance,sampling,n,x,y\na,walk,8,0.5,1\nb,walk,9,0.25,2\nc,walk,9,NA,3\n"
RUNS = b"instance,algorithm,run,evaluations,epsilon,status\n" + b"".join(
    f"{instance},{algorithm},0,{count},1.{ord(instance) * count},ok\n".encode()
    for instance in "abc"
    for algorithm in ("gsemo", "ipls")
    for count in (10, 20)
)
SPACE_FILES = [
    b'minimise = ["size"]\nmaximise = "speed"\nneighbourhood = "step"\n[variables]\n'
    b'level = {min = 1, max = 9, step = 2}\ncodec = ["a", 0.5, true]\n'
    b"[output_limits]\nmemory = {max = 512}\n",
    b'minimise = "size"\nsubset = {n = 9, k = 3}\n',
    b'minimise = "size"\nbit_string = ["a", "b"]\n',
    b'minimise = "size"\npermutation = 5\nneighbourhood = "2-opt"\n',
]
SPECIFICATION = b"""seed = 1
[[instances]]
problem = "rmnk"
design = "latin"
count = 3
replicates = 2
n = {low = 8, high = 9}
m = [2, 3]
k = 1
rho = {low = 0.0, high = 0.5}
[[features]]
sampling = "random_walk"
length = [5, 9]
share = 0.5
measures = ["inf", "hv"]
standard_errors = true
stream = "a"
[runs]
algorithms = ["gsemo", "ibea(kappa=0.1)", {name = "nsga2", population = [4, 8]}]
budget = {share = 0.5}
checkpoints = 2
indicator = ["epsilon", "hypervolume"]
reference_point = 0
"""
OUTPUTS = [
    b"step 1\nsize=1840 speed=12.5\nSize: 7, speed: 1e3\n",
    b'log\n{"size": 1840,\n "all": [{"size": 1}], "speed": 12.5}\n',
    b"\x1b[1m1840 0.08\r\n",
]


class Target(NamedTuple):
    """``read`` gets ``path``, which holds a mutation of one of the ``seeds``, after ``encode``."""

    path: str
    seeds: list[bytes]
    read: Callable[[str], object]
    encode: Callable[[bytes], bytes] = bytes
    is_analysis: bool = False


def apply_edits(content: bytes, edits: list[tuple[str, int, bytes]]) -> bytes:
    for kind, position, text in edits:
        parts = content.splitlines(True) if "line" in kind else TOKEN_PATTERN.findall(content)
        indices = [i for i, part in enumerate(parts) if kind != "word" or part[-1:].isalnum()]
        if indices:
            index = indices[position % len(indices)]
            part = parts[index]
            parts[index] = {"word": text, "insert": text + part, "copy_line": part * 2}.get(
                kind, b""
            )
            content = b"".join(parts)
    return content


def replace_member(workbook: bytes, name: str, content: bytes) -> bytes:
    """Return the zip archive ``workbook`` with ``content`` as its member ``name``."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as source, zipfile.ZipFile(buffer, "w") as target:
        for member in source.namelist():
            target.writestr(member, content if member == name else source.read(member))
    return buffer.getvalue()


def read_command_output(path: str) -> None:
    text = command_output.decode_output(Path(path).read_bytes())
    with contextlib.suppress(command_output.UnreadableOutputError):
        assert list(command_output.read_outputs(text, ["size", "speed"], True)) == ["size", "speed"]


def read_command_template(path: str) -> None:
    template = CommandTemplate(Path(path).read_text(errors="surrogateescape"), SPACE)
    template.build_arguments({"level": 1, "codec": "lz4"})


def read_study(path: str) -> None:
    study = pyela.Study.open(Path(path).parent)
    for name in ("finished", "samplings", "algorithms", "indicators", "features", "runs"):
        getattr(study, name)


def build_targets() -> dict[str, Target]:
    """Return the targets by name, and write the files that they need besides their own."""
    pyela.solve(PROBLEM, budget=4, algorithms="random", log="seed.csv", rng=1)
    pyela.Optimiser(SPACE, **OBJECTIVES, log="seed.csv", rng=1).ask_solutions(2)
    log = Path("seed.csv").read_bytes()
    tables = [TABLE, TABLE.replace(b",", b";").replace(b".", b","), TABLE.replace(b",", b" "), log]
    frame = pd.read_csv(io.BytesIO(TABLE))
    frame.to_excel("seed.xlsx", index=False)
    workbook, sheet = Path("seed.xlsx").read_bytes(), "xl/worksheets/sheet1.xml"
    Path("features.csv").write_bytes(FEATURES)
    Path("runs.csv").write_bytes(RUNS)
    open_table = partial(pyela.Table, **OBJECTIVES)
    targets = {
        "table": Target("input.csv", tables, open_table),
        "sample": Target("input.csv", tables, partial(read_sample, **OBJECTIVES)),
        "initial": Target("input.csv", tables, partial(read_initial, PROBLEM)),
        "tell": Target(
            "input.csv",
            tables,
            lambda path: pyela.Optimiser(SPACE, **OBJECTIVES).tell_results(path),
        ),
        "log": Target(
            "input.csv",
            [log],
            lambda path: pyela.Optimiser(SPACE, **OBJECTIVES, log=path).release_solutions(),
        ),
        "gzip": Target("input.csv.gz", [gzip.compress(TABLE)], open_table),
        "zip": Target("input.xlsx", [workbook], open_table),
        "workbook": Target(
            "input.xlsx",
            [zipfile.Path("seed.xlsx", sheet).read_bytes()],
            open_table,
            partial(replace_member, workbook, sheet),
        ),
        "parquet": Target("input.parquet", [frame.to_parquet()], open_table),
        "features": Target(
            "input.csv",
            [FEATURES],
            lambda path: analysis.Dataset.read_csv(path, "runs.csv"),
            is_analysis=True,
        ),
        "runs": Target(
            "input.csv",
            [RUNS],
            partial(analysis.Dataset.read_csv, "features.csv"),
            is_analysis=True,
        ),
        "space": Target("input.toml", SPACE_FILES, read_space_file),
        "specification": Target("input.toml", [SPECIFICATION], read_specification),
        "output": Target("input.txt", OUTPUTS, read_command_output),
        "template": Target(
            "input.txt", [b"""sh -c 'a "$1"' {level?-x} {{b}} --c={codec}"""], read_command_template
        ),
    }
    manifest = shutil.copytree(ROOT / "tests/study/stored/format2", Path("study")) / "study.json"
    targets["manifest"] = Target(str(manifest), [manifest.read_bytes()], read_study)
    scenario = ROOT / "tests/analysis/scenarios/requires"
    for source in sorted(scenario.iterdir()):
        path = shutil.copytree(scenario, Path(f"aslib_{source.stem}")) / source.name
        targets[path.parent.name] = Target(
            str(path),
            [source.read_bytes()],
            lambda path: analysis.read_aslib(Path(path).parent),
            is_analysis=True,
        )
    return targets


def find_last_frame(error: Exception) -> traceback.FrameSummary:
    """Return the innermost frame of ``error`` that is in this repository."""
    frames = traceback.extract_tb(error.__traceback__)
    return [
        each
        for each in frames
        if "site-packages" not in each.filename and Path(each.filename).is_relative_to(ROOT)
    ][-1]


def check_mutation(target: Target, data: st.DataObject) -> None:
    content = apply_edits(data.draw(st.sampled_from(target.seeds)), data.draw(EDITS))
    Path(target.path).write_bytes(target.encode(content))
    try:
        target.read(target.path)
    except ValueError as error:
        is_deliberate = (find_last_frame(error).line or "").startswith("raise ValueError")
        if not (isinstance(error, pyela.InputError) or (is_deliberate and target.is_analysis)):
            raise


def check_table_round_trip(data: st.DataObject) -> None:
    labels = st.text("ab é,;\"'\n", max_size=5).map("x{}y".format)
    cells = st.tuples(labels, st.integers(-(10**17), 10**17), st.floats(allow_nan=False))
    rows = data.draw(st.lists(cells, min_size=1, max_size=6))
    delimiter = data.draw(st.sampled_from(",;\t"))
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    with Path("input.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("name", "count", "value"), *rows])
    try:
        table = analysis.read_table("input.csv")
    except ValueError as error:
        if "may have a decimal or a thousands separator" not in str(error):
            raise
    else:
        assert list(table.itertuples(index=False, name=None)) == rows


def check_log_round_trip(data: st.DataObject) -> None:
    texts = st.sampled_from(TOKENS) | st.text(max_size=4)
    values = data.draw(st.lists(texts | st.integers(), min_size=2, max_size=5, unique=True))
    costs = [data.draw(st.floats(allow_nan=False, allow_infinity=False)) for _ in values]
    Path("input.csv").unlink(missing_ok=True)
    open_log = partial(
        pyela.Optimiser, pyela.Integers({"x": values}), minimise="y", log="input.csv"
    )
    open_log().tell_results([{"x": value} for value in values], {"y": costs})
    history = open_log().get_result().history
    assert (history["x"].tolist(), history["y"].tolist()) == (values, costs)


def fuzz_target(
    check: Callable[[st.DataObject], None], path: str, example_count: int, prefix: Path
) -> int:
    """Call ``check`` repeatedly, copy ``path`` for each new fault, and return their number."""
    fault_counts = Counter[str]()

    @hypothesis.settings(
        max_examples=example_count,
        deadline=None,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.data())
    def run_example(data: st.DataObject) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS)
        try:
            check(data)
        except hypothesis.errors.HypothesisException:
            raise
        except Exception as error:
            frame = find_last_frame(error)
            fault = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            fault_counts[fault] += 1
            if fault_counts[fault] == 1:
                copy = shutil.copy(path, f"{prefix}-{len(fault_counts)}-{Path(path).name}")
                print(f"  {fault}: {str(error)[:200]!r} ({copy})")
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    run_example()
    return len(fault_counts)


def raise_timeout(*_: object) -> None:
    raise RuntimeError(f"the input takes over {MAX_CPU_SECONDS} s of CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="names of readers (default: all)")
    parser.add_argument("--examples", type=int, default=1000, help="per target (default 1000)")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "fuzz", help="for the inputs")
    arguments = parser.parse_args()
    output_directory = arguments.out.resolve()
    output_directory.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGVTALRM, raise_timeout)
    warnings.simplefilter("ignore")
    fault_count = 0
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        checks = {
            name: (partial(check_mutation, target), target.path)
            for name, target in build_targets().items()
        }
        checks["table_round_trip"] = check_table_round_trip, "input.csv"
        checks["log_round_trip"] = check_log_round_trip, "input.csv"
        if unknown := set(arguments.targets) - set(checks):
            parser.error(f"unknown target {min(unknown)}; choose from {', '.join(checks)}")
        for name in arguments.targets or checks:
            print(name, flush=True)
            fault_count += fuzz_target(*checks[name], arguments.examples, output_directory / name)
    sys.exit(fault_count > 0)


if __name__ == "__main__":
    main()
