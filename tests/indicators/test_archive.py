"""`indicators.Archive`, compared with moocore's non-dominated filter."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import moocore
import numpy as np
import pandas as pd
import pytest

from pyela import InputError
from pyela.indicators import Archive


def make_points(m, count):
    """Return points with many duplicates and a large front, and their directions."""
    rng = np.random.default_rng(m)
    points = rng.integers(30, size=(count, m)).astype(float)
    points[:, 0] = points[:, 1:].sum(axis=1) + rng.integers(3, size=count)
    return points, [False] + [True] * (m - 1)


@pytest.mark.parametrize("m", [2, 3, 5, 8])
@pytest.mark.parametrize("ties", ["keep", "replace"])
def test_archive_keeps_first_or_last_copy_of_nondominated_points(m, ties):
    points, maximise = make_points(m, 8000)
    archive = Archive(m, maximise=maximise, ties=ties)
    accepted = archive.extend(points)
    front = np.flatnonzero(moocore.is_nondominated(points, maximise=maximise, keep_weakly=True))
    expected_row_by_point = {
        tuple(points[row]): row for row in (front[::-1] if ties == "keep" else front)
    }
    assert archive.indices.tolist() == sorted(expected_row_by_point.values())
    assert np.array_equal(archive.points, points[archive.indices])
    assert accepted[archive.indices].all() and len(archive) == len(expected_row_by_point)


def make_front_with_ties(m, count, offset_range):
    """Return a noisy front with repeated rows and zeros of both signs."""
    rng = np.random.default_rng([m, count])
    points = np.rint(rng.dirichlet(np.ones(m), count) * 2 * count)
    points[:, 0] = 2 * count - points[:, 1:].sum(axis=1)
    points[count // 3 :, 0] += rng.integers(*offset_range, size=count - count // 3)
    points[-count // 4 :] = points[rng.integers(count, size=-(-count // 4))]
    points[-2:] = -5 * count
    points[-2:, 0], points[-2:, 1] = [0.0, -0.0], 5 * count
    return points


# The sizes are on both sides of the minimum batch, and of the largest batch without a tree.
@pytest.mark.parametrize("count", [39, 40, 300, 1024, 1100])
@pytest.mark.parametrize("m", [2, 3, 4, 63, 64])
@pytest.mark.parametrize("ties", ["keep", "replace"])
def test_extend_matches_single_insertions(count, m, ties):
    for offset_range in [(0, 1), (-count // 8, count // 8), (-4 * count, 1)][: 1 if m > 4 else 3]:
        points = make_front_with_ties(m, count, offset_range)
        batched, expected = (Archive(m, maximise=True, ties=ties) for _ in range(2))
        for batch in (points, points[::-3] + 1, points[:5]):
            chunks = np.split(batch, range(30, len(batch), 30))  # too small to be filtered
            expected_flags = np.concatenate([expected.extend(chunk) for chunk in chunks])
            assert np.array_equal(batched.extend(batch), expected_flags)
            assert np.array_equal(batched.indices, expected.indices)
            assert batched.points.tobytes() == expected.points.tobytes()
            assert len(batched) == len(expected)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("last_row", [[100, -100], [99, -99], [99, -100], [100, -99]])
def test_extend_handles_tie_at_end_of_sorted_front(direction, last_row):
    points = np.r_[np.c_[:100, 0:-100:-1], [last_row]][:, ::direction]
    archive = Archive(2, maximise=True)
    assert archive.extend(points).tolist() == [True] * 100 + [last_row[0] == 100]
    assert np.array_equal(
        archive.indices, np.flatnonzero(moocore.is_nondominated(points, maximise=True))
    )


def test_unpickled_archive_behaves_like_original():
    points, maximise = make_points(3, 2000)
    archive = Archive(3, maximise=maximise, ties="replace")
    archive.extend(points[:1000])
    copy = pickle.loads(pickle.dumps(archive))
    assert [copy.insert(point) for point in points[1000:]] == archive.extend(points[1000:]).tolist()
    assert np.array_equal(copy.indices, archive.indices)


def test_empty_archive_has_empty_arrays_after_pickling():
    archive = pickle.loads(pickle.dumps(Archive(3, maximise=False)))
    assert archive.extend([]).shape == archive.indices.shape == (0,)
    assert archive.points.shape == (0, 3)


def test_archive_is_unchanged_by_invalid_input():
    archive = Archive(2, maximise=True)
    with pytest.raises(InputError, match="row 1, column 0 is NaN"):
        archive.extend([[1, 2], [np.nan, 0]])
    with pytest.raises(InputError, match="point must have 2 values"):
        archive.insert([1, 2, 3])
    assert archive.insert([0, 0]) and archive.indices.tolist() == [0]


def test_archive_matches_labels_to_first_insertion():
    archive = Archive(2, maximise=True)
    archive.extend(pd.DataFrame({"a": [1], "b": [5]}))
    assert archive.insert(pd.Series({"b": 6, "a": 1}))
    assert archive.points.tolist() == [[1, 6]]


def test_archive_ignores_labels_of_invalid_insertion():
    archive = Archive(2, maximise=[True, False])
    with pytest.raises(InputError, match="row 0, column 0"):
        archive.extend(pd.DataFrame({"size": [np.nan], "speed": [1]}))
    archive.extend(pd.DataFrame({"speed": [5, 1], "size": [1, 5]}))
    assert archive.points.tolist() == [[5, 1]]


def test_archive_is_thread_safe():
    points, maximise = make_points(4, 20_000)
    shared, serial = Archive(4, maximise=maximise), Archive(4, maximise=maximise)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.extend, np.split(points, 20)))
    serial.extend(points)
    assert sorted(shared.points.tolist()) == sorted(serial.points.tolist())
