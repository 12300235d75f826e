"""The mobkp knapsack format, whose files list their exact Pareto fronts."""

import pickle

import numpy as np
import pytest

import pyela

ITEMS = "3 2\n5\n2 4 1\n3 2 5\n3 5 3\n"
FRONT = "2\n6 6\n9 4\n"


def load_text(tmp_path, text):
    (tmp_path / "instance.in").write_text(text)
    return pyela.load(tmp_path / "instance.in")


def to_set(points):
    return set(map(tuple, points.tolist()))


def test_load_reads_items_and_front_and_save_writes_them(tmp_path):
    problem = load_text(tmp_path, ITEMS + FRONT)
    assert problem.profits.tolist() == [[4, 2, 5], [1, 5, 3]]
    assert problem.weights.tolist() == [[2, 3, 3]] * 2
    assert problem.capacities.tolist() == [5, 5]
    assert problem.known_front.tolist() == [[6, 6], [9, 4]]
    assert to_set(pyela.pareto_set(problem).objectives) == {(6, 6), (9, 4)}
    pickle.loads(pickle.dumps(problem)).save(tmp_path / "copy")
    assert (tmp_path / "copy").read_text() == ITEMS + FRONT


@pytest.mark.parametrize("ending", ["", "0\n"])
def test_front_is_optional(tmp_path, ending):
    problem = load_text(tmp_path, ITEMS + ending)
    assert problem.known_front is None
    problem.save(tmp_path / "copy")
    assert pickle.dumps(pyela.load(tmp_path / "copy")) == pickle.dumps(problem)


def test_load_accepts_negative_profits_and_fractions(tmp_path):
    problem = load_text(tmp_path, "2 2\n1.5\n0.5 -4 1\n1 2 -0.25\n")
    assert problem.evaluate([1, 1]).tolist() == [-2, 0.75]


@pytest.mark.parametrize(
    ("text", "family"),
    [
        # Both have n² (m + 1) numbers after the first line.
        ("2 2\n3\n2 4 1\n3 2 5\n2\n4 1\n2 5\n", pyela.Knapsack),
        ("2 2\n" + "1\n" * 12, pyela.MQAP),
        # Their first lines of numbers have the lengths of a mobkp file's.
        ("facilities = 2 objectives = 1\n0 1\n4\n0 0\n5 6 0\n", pyela.MQAP),
        (
            "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
            "EDGE_WEIGHT_SECTION\n1 2\n3\nEOF\n",
            pyela.TSP,
        ),
    ],
)
def test_load_distinguishes_mobkp_from_similar_files(tmp_path, text, family):
    assert type(load_text(tmp_path, text)) is family


def test_run_command_finds_front(tmp_path, command):
    load_text(tmp_path, ITEMS + FRONT)
    output = command("run", tmp_path / "instance.in", "--algorithm", "gsemo", "--budget", 200)
    table = np.loadtxt(output.stdout.splitlines(), delimiter=",", skiprows=1)
    assert to_set(table[:, 2:4]) == {(6, 6), (9, 4)}


def test_public_files_are_read_and_written_exactly(shared_data_directory, tmp_path):
    paths = sorted((shared_data_directory / "mobkp").glob("*.in"))
    assert len(paths) == 8
    for path in paths:
        problem = pyela.load(path)
        items = np.loadtxt(path, skiprows=2, max_rows=problem.n)
        assert np.array_equal(items.T, [problem.weights[-1], *problem.profits])
        assert np.array_equal(problem.known_front, np.loadtxt(path, skiprows=problem.n + 3))
        problem.save(tmp_path / "copy")
        assert (tmp_path / "copy").read_text().split() == path.read_text().split()


@pytest.mark.parametrize(
    ("name", "point_count"),
    [("negative_3D_20_1_-0.450000.in", 159), ("negative_4D_20_1_-0.300000.in", 1418)],
)
def test_enumeration_gives_front_of_public_file(shared_data_directory, name, point_count):
    problem = pyela.load(shared_data_directory / "mobkp" / name)
    assert len(problem.known_front) == point_count
    assert to_set(pyela.pareto_set(problem).objectives) == to_set(problem.known_front)
