"""Build the fuzz target with Clang, ASan and UBSan, and run it on a corpus per format."""

import argparse
import subprocess
from pathlib import Path

from pyela.problems import FAMILY_CLASSES

ROOT = Path(__file__).parents[2]
FLAGS = ["-std=c++17", "-O1", "-g", "-ffp-contract=off", "-fopenmp-simd", "-D_GLIBCXX_ASSERTIONS"]
SANITIZERS = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]

# Seed inputs in the syntax that the readers accept but the writers never produce.
LITERAL_SEEDS = {
    "smoof": ["COMMENT: a\n0 2 2\n1\n0\n.1 .2 .3 .4\n1 0 1 0\n.5 .6\n.7 .8\n"],
    "knapsack": ["3 2\n5\n2 4 1\n3 2 5\n3 5 3\n2\n6 6\n9 4\n"],
    "mqap": ["n = 2, m: 2 1\n0 1\n2 0\n0 .5\n3 4\n", "2 1\n0 1 2 0\n0 .5 3 4\n"],
    "tsp": [
        f"DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
        f"EDGE_WEIGHT_SECTION\n{weights}\nDISPLAY_DATA_SECTION\n1 0 0\n2 0 1\n3 1 1\n"
        for layout, weights in [("UPPER_COL", "1 2 3"), ("LOWER_DIAG_ROW", "0 1 0 2 3.5 0")]
    ]
    + [
        "DIMENSION: 2\nEDGE_WEIGHT_TYPE: ATT\nNODE_COORD_SECTION\n1 0 0\n2 30 1e2\nEOF\n",
        "DIMENSION: 2\nNODE_COORD_SECTION\n1 0 0 0\n2 3 .5 9\nEDGE_WEIGHT_TYPE: MAN_3D\n",
    ],
}


def write_corpus(format_name: str, corpus_directory: Path) -> None:
    """Write the format's literal seeds and, if it has a generator, two small instances."""
    corpus_directory.mkdir(exist_ok=True)
    for index, text in enumerate(LITERAL_SEEDS.get(format_name, [])):
        (corpus_directory / f"literal-{index}").write_text(text)
    if format_name not in FAMILY_CLASSES:
        return
    # A TSP has one file per objective.
    options = {"tsp": {"m": 1}, "rmnk": {"m": 2, "k": 1}}.get(format_name, {"m": 2})
    for n in (2, 4):
        problem = FAMILY_CLASSES[format_name].generate(n=n, **options, rho=0, rng=1)
        problem.save(corpus_directory / f"generated-{n}")


def main() -> None:
    formats = [*FAMILY_CLASSES, "smoof"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=formats, help=", ".join(formats))
    parser.add_argument("--seconds", type=int, default=120, help="per format (default 120)")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "fuzz", help="for the corpora")
    arguments = parser.parse_args()
    output_directory = arguments.out.resolve()
    output_directory.mkdir(parents=True, exist_ok=True)
    source = Path(__file__).with_name("read_instance.cpp")
    target = output_directory / "read_instance"
    include = f"-I{ROOT / 'cpp' / 'include'}"
    subprocess.run(["clang++", *FLAGS, *SANITIZERS, include, source, "-o", target], check=True)
    limits = [f"-max_total_time={arguments.seconds}", "-max_len=1024", "-timeout=30"]
    for format_name in arguments.formats:
        corpus_directory = output_directory / format_name
        write_corpus(format_name, corpus_directory)
        subprocess.run([target, corpus_directory, *limits], cwd=output_directory, check=True)


if __name__ == "__main__":
    main()
