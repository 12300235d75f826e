"""Under memory and CPU limits, oversized inputs are rejected and long calls can be interrupted."""

import json
import os
import re
import subprocess
import sys

import pytest

from pyela.algorithms import ALGORITHM_NAMES

# Reads a JSON list of expressions, evaluates each in a forked child with 256 MiB of additional
# memory and two seconds of CPU time, and prints a line [expression, outcome] for each.
DRIVER_SCRIPT = """
import argparse, importlib, json, os, resource, signal, sys
import numpy as np, pandas, pyela.cli.report, pyela.cli.run
import pyela.study.execution.cost_estimate, pyela.study.specification.parser
from pyela import *
from pyela.analysis import Dataset, Validation, feature_importance
from pyela.indicators import *

def make_black_box(space, m=2):
    return BlackBox(lambda x: np.ones(m), space, [True] * m)
def make_rmnk(n, m=2, k=1):
    return RMNK.generate(rho=0, m=m, n=n, k=k, rng=1)
def make_ones(*shape):
    return np.broadcast_to(1.0, shape)
def make_front(count, m):
    return np.random.default_rng(1).dirichlet(np.ones(m), count)
def write_file(text, size=0, name="file"):
    with open(name, "w") as out:
        out.write(text)
        out.truncate(size or None)
    return name
def estimate_study(features=RandomWalk(5), runs=None, **instances):
    instances = {"problem": "rmnk", "n": 10, "m": 2, "k": 1, "rho": 0} | instances
    tables = {"instances": instances, "features": features}
    return Study.estimate(tables | ({"runs": {"budget": 9} | runs} if runs else {}))
def run_cli(name, *arguments):
    parser, command = argparse.ArgumentParser(), importlib.import_module(f"pyela.cli.{name}")
    command.add_arguments(parser)
    command.run_command(parser.parse_args(arguments))
def call_and_interrupt(function, *arguments, **options):
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    try:
        function(*arguments, **options)
    finally:
        assert not os.path.exists("unfinished")
black_box, optimiser = make_black_box(BitStrings(9)), Optimiser(BitStrings(9), minimise="cost")
levels = list(range(2, 3000))
small, large_front = make_rmnk(10), make_front(200_000, 20)
links = np.arange(64 * 3999).reshape(64, 3999, 1) % 3998
many_objectives = RMNK(links, make_ones(3999, 2, 64), rho=0)
too_many_rows = np.asarray(np.memmap(write_file("", 2**34), float, "r+", shape=(2**31 - 1, 1)))
os.remove("file")
RMNK.generate(rho=-1, m=2, n=1000, k=0, rng=1).save("conflicting")
large_tables = make_rmnk(512, k=10)

for call in json.load(sys.stdin):
    if os.fork() == 0:
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))
        try:
            outcome = f"accepted: {type(eval(call))}"
        except BaseException as error:
            outcome = f"{type(error).__name__}: {error}"
        print(json.dumps([call, outcome]), flush=True)
        os._exit(0)
    os.wait()
"""

TSPLIB = "DIMENSION: {}\\nEDGE_WEIGHT_TYPE: {}\\nNODE_COORD_SECTION\\n"

# A call that exceeds a documented limit, and the part of the message that names the limit.
LIMITS = {
    "BitStrings(65_536)": "65535",
    "Permutations(10**12)": "65535",
    "Integers([2] * 65_536)": "65535",
    "Integers(2 for _ in range(10**12))": "65535",
    "Integers([65_537])": "65536",
    "Integers([range(10**12)])": "65536",
    "Integers([range(-2**60, 2**70)])": "65536",
    "make_black_box(BitStrings(4), 65)": "64",
    "make_rmnk(65_536)": "65535",
    "make_rmnk(10, m=65)": "64",
    "make_rmnk(100, k=20)": "2^28",
    "make_rmnk(100, k=99)": "2^28",
    "MUBQP.generate(n=11_586, m=2)": "2^28",
    "MQAP.generate(n=65_535, m=64)": "2^28",
    "Knapsack.generate(n=10**9, m=2)": "65535",
    "TSP.generate(n=10**9, m=2)": "65535",
    "TSP.generate(n=65_535, m=2).distances": "2^28",
    "MUBQP(make_ones(2, 11_586, 11_586))": "2^28",
    "TSP(make_ones(1, 20_000, 20_000))": "2^28",
    "MUBQP([[[1e100]]])": "1e+100",
    f"load(write_file('{TSPLIB.format(2, 'EUC_2D')}1 0 0\\n2 0 2e9'))": "1000000000",
    f"load(write_file('{TSPLIB.format(20_000, 'ATT')}'"
    " + ''.join(f'{i + 1} 0 {i}\\n' for i in range(20_000))))": "2^28",
    "load(write_file('p rMNK 0 2 1000 30\\np links\\n'))": "2^28",
    "load(write_file('p rMNK', 2**33 + 1))": "8 GiB",
    "features(make_rmnk(27), Enumeration())": "2^26",
    "features(make_rmnk(26, m=5), Enumeration())": "2^28",
    "features(make_rmnk(22, m=64), Enumeration())": "half an hour",
    "pareto_set(make_black_box(Permutations(12)))": "2^26",
    "RandomWalk(10**7 + 1)": "10000000",
    "RandomWalk(walks=10**7 + 1)": "10000000",
    "AdaptiveWalk(10**7 + 1)": "10000000",
    "features(make_black_box(Permutations(10_000)), RandomWalk(1, share=1))": "neighbours",
    "walk(small, RandomWalk(10**7))": "2^28",
    "walk(small, RandomWalk(10**4, walks=10**4))": "2^28",
    "run(small, 'gsemo', budget=10**12 + 1)": "1000000000000",
    "run(small, 'gsemo', budget=10**12, checkpoints=100_001)": "100000",
    "run(small, 'gsemo', budget=10**6, checkpoints=range(1, 100_002))": "100000",
    "compare(small, 'gsemo', budget=10, repeats=10**6 + 1)": "1000000",
    "compare(small, 'gsemo', budget=10**6, repeats=10**4, checkpoints=10**5)": "100000000",
    "NSGA2(population=10_001)": "10000",
    "MOEAD(population=1)": "10000",
    "IBEA(population=2_501)": "2500",
    "IBEA(kappa=0.001)": "0.002",
    "IPLS(perturbation=1_001)": "1000",
    "run(many_objectives, NSGA2(population=10_000), budget=10**6)": "4 GiB",
    "run_cli('run', 'conflicting', '--algorithm=random', '--budget=4e3', '--repeats=1e3')": "4 GiB",
    "ranks(np.ones((2, 65)), maximise=True)": "64",
    "nondominated(too_many_rows, maximise=True)": "2147483646",
    "hypervolume(too_many_rows, 0, maximise=True)": "2147483646",
    "Archive(65, maximise=True)": "64",
    "ranks(large_front, maximise=True, max_seconds=0.1)": "max_seconds",
    "hypervolume(make_front(500, 20), 0, maximise=True)": "max_seconds",
    "compute_hypervolume_contributions(make_front(500, 20), 0, maximise=True)": "max_seconds",
    "estimate_hypervolume([[1]], 0, maximise=True, samples=10**12 + 1)": "1000000000000",
    "estimate_study(replicates=2_000_001)": "2,000,000",
    "estimate_study(n={'low': 10, 'high': 10**12})": "2,000,000",
    "estimate_study(n={'low': 10, 'high': 99}, design='latin', count=10**9)": "2,000,000",
    "estimate_study({'sampling': 'random_walk', 'length': levels, 'walks': levels})": "10,000",
    "estimate_study(runs={'algorithms': {'name': 'moead', 'population': levels,"
    " 'neighbours': levels}})": "10,000",
    "estimate_study(runs={'algorithms': 'gsemo', 'repeats': 100_001})": "100000",
    "Study.estimate(write_file('', 2**24 + 1, 'study.toml'))": "16 MiB",
    "Subsets(65_536, 2)": "65535",
    "BitStrings(10).sample_solutions(10**7 + 1)": "10000000",
    "Integers({'level': range(9)}).sample_solutions(10**7 + 1)": "10000000",
    "Permutations(50_000).list_neighbours(np.arange(50_000))": "2000 solutions",
    "features(small, n_jobs=1025)": "1024",
    "sample_walk(small, RandomWalk(10**7))": "2^28",
    "build_optima_network(make_rmnk(27))": "2^26",
    "Annealing(chains=1001)": "1000",
    "Linkage(batch=1001)": "1000",
    "run(small, 'surrogate', budget=100_001)": "100000",
    "solve(black_box, budget=10**12 + 1)": "1000000000000",
    "solve(black_box, budget=99, log=write_file('', 2**32 + 1))": "4 GiB",
    "solve(black_box, budget=99, initial=write_file('', 2**32 + 1))": "4 GiB",
    "optimiser.ask_solutions(10_001)": "10000",
    "optimiser.tell_results(write_file('', 2**32 + 1))": "4 GiB",
    "Table(write_file('', 2**32 + 1), minimise='cost')": "4 GiB",
    "Command('true', write_file('', 2**24 + 1, 'space.toml'))": "16,777,216 bytes",
}

# The same for `pyela.analysis`, which raises a plain `ValueError`.
ANALYSIS_LIMITS = {
    "run_cli('report', '.', '--holdouts=1000000000')": "1000",
    "run_cli('report', '.', '--folds=1001')": "1000",
    "run_cli('report', '.', '--trees=100001')": "100000",
    "Validation(n_jobs=1025)": "1024",
    "feature_importance(None, trees=100_001)": "100000",
    "Dataset.read_csv(write_file('', 2**32 + 1))": "4 GiB",
}
ALL_LIMITS = LIMITS | ANALYSIS_LIMITS

# The arguments of `call_and_interrupt`. Uninterrupted, each exceeds the CPU limit or writes a file.
LONG_CALLS = [
    "ranks, large_front, maximise=True, max_seconds=1e9",
    "nondominated, large_front, maximise=True",
    "supported, large_front[:30_000], maximise=True",
    "epsilon, large_front[::2], large_front[1::2], maximise=True",
    "EpsilonReference(large_front[1::2], maximise=True), large_front[::2]",
    "compute_igd_plus, large_front[::2], large_front[1::2], maximise=True",
    "compute_hypervolume_contributions, large_front[:99], 0, maximise=True, max_seconds=1e99",
    "Archive(20, maximise=True).extend, large_front",
    "pareto_set, make_rmnk(19, m=12)",
    "walk, make_rmnk(2000, m=5), RandomWalk(10**5, measures='nhv')",
    "features, small, RandomWalk(10**7, walks=10**7)",
    "MQAP(np.eye(999) / 3, [np.eye(999) / 7]).evaluate, np.tile(np.arange(999), (9999, 1))",
    "large_tables.save, 'unfinished'",
    "Knapsack(make_ones(16, 65_535) / 3, make_ones(65_535), 9).save, 'unfinished'",
    *(f"run, small, {name!r}, budget=10**12" for name in ALGORITHM_NAMES),
]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the memory limit needs Linux")
    output = subprocess.check_output(
        [sys.executable, "-P", "-c", DRIVER_SCRIPT],
        input=json.dumps([*ALL_LIMITS, *(f"call_and_interrupt({call})" for call in LONG_CALLS)]),
        text=True,
        cwd=tmp_path_factory.mktemp("limits"),
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    return dict(map(json.loads, output.splitlines()))


@pytest.mark.parametrize(("call", "limit"), ALL_LIMITS.items(), ids=list(ALL_LIMITS))
def test_oversized_input_is_rejected_within_resource_limits(outcomes, call, limit):
    outcome = outcomes.get(call, "killed")
    assert outcome.startswith("InputError: " if call in LIMITS else "ValueError: "), outcome
    # The limit must be a whole number in the message: 1000 also starts the rejected 1000000000.
    assert re.search(rf"(?<!\d){re.escape(limit)}(?!,?\d)", outcome), outcome


@pytest.mark.parametrize("call", LONG_CALLS)
def test_keyboard_interrupt_stops_long_call_within_resource_limits(outcomes, call):
    assert outcomes.get(f"call_and_interrupt({call})", "killed") == "KeyboardInterrupt: "
