"""TSPLIB's metrics and matrix layouts, against the formulas of its specification in numpy."""

import numpy as np
import pytest

import pyela
from pyela import InputError

TRIANGULAR_LAYOUTS = [
    f"{triangle}{diagonal}_{order}"
    for triangle in ("UPPER", "LOWER")
    for diagonal in ("", "_DIAG")
    for order in ("ROW", "COL")
]


def round_half_up(values):
    return np.floor(values + 0.5)


def compute_att_distances(deltas):
    exact = np.sqrt((deltas**2).sum(axis=-1) / 10)
    rounded = round_half_up(exact)
    return rounded + (rounded < exact)


# Functions of the absolute coordinate differences, by the name of the metric without _2D or _3D.
DISTANCE_FORMULAS = {
    "EUC": lambda deltas: round_half_up(np.sqrt((deltas**2).sum(axis=-1))),
    "MAN": lambda deltas: round_half_up(deltas.sum(axis=-1)),
    "MAX": lambda deltas: round_half_up(deltas).max(axis=-1),
    "CEIL": lambda deltas: np.ceil(np.sqrt((deltas**2).sum(axis=-1))),
    "ATT": compute_att_distances,
}
METRICS = ["EUC_2D", "EUC_3D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "CEIL_2D", "ATT"]


def get_axis_count(metric):
    return 3 if metric.endswith("3D") else 2


def compute_distances(metric, coordinates):
    return DISTANCE_FORMULAS[metric.split("_")[0]](abs(coordinates[:, None] - coordinates))


def format_coordinates(coordinates, section="NODE_COORD_SECTION"):
    rows = [" ".join(map(str, [city, *point])) for city, point in enumerate(coordinates, 1)]
    return "\n".join([section, *reversed(rows)])


def format_map(metric, coordinates):
    header = f"DIMENSION: {len(coordinates)}\nEDGE_WEIGHT_TYPE: {metric}\n"
    return header + format_coordinates(coordinates)


def format_matrix(layout, matrix):
    is_listed = np.ones(matrix.shape, bool)
    offset = 0 if "DIAG" in layout else 1
    if layout != "FULL_MATRIX":
        is_listed = np.triu(is_listed, offset) if "UPPER" in layout else np.tril(is_listed, -offset)
    order = "F" if layout.endswith("COL") else "C"
    weights = " ".join(map(str, matrix.ravel(order)[is_listed.ravel(order)]))
    return (
        f"DIMENSION: {len(matrix)}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
        f"EDGE_WEIGHT_SECTION\n{weights}\n"
    )


@pytest.fixture
def load_texts(tmp_path):
    """Loads the instance that has one file per text."""

    def write_and_load(*texts):
        paths = [tmp_path / f"{index}.tsp" for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return pyela.load(paths)

    return write_and_load


def assert_distances(problem, expected):
    np.testing.assert_array_equal(problem.distances, expected)
    tours = problem.space.sample_solutions(5, rng=1)
    lengths = np.asarray(expected)[:, tours, np.roll(tours, -1, axis=1)].sum(axis=-1)
    np.testing.assert_array_equal(problem.evaluate(tours), lengths.T)


@pytest.mark.parametrize("n", [2, 3, 4, 31])
@pytest.mark.parametrize("layout", ["FULL_MATRIX", *TRIANGULAR_LAYOUTS])
def test_load_reads_matrix_layout(load_texts, layout, n):
    matrix = np.random.default_rng(n).integers(1, 10**6, (n, n))
    np.fill_diagonal(matrix, 0)
    if layout != "FULL_MATRIX":
        matrix = matrix + matrix.T
    assert_distances(load_texts(format_matrix(layout, matrix)), [matrix])


@pytest.mark.parametrize("layout", TRIANGULAR_LAYOUTS)
def test_load_rejects_triangle_with_wrong_weight_count(load_texts, layout):
    text = format_matrix(layout, np.full((4, 4), 100))
    with pytest.raises(InputError, match=r"line 5: expected a distance.*the file ends"):
        load_texts(text.removesuffix("100\n"))
    with pytest.raises(InputError, match=r"line 6: .*is DIMENSION too small"):
        load_texts(text + "100\n")


# Multiples of 1/4 give distances that end in exactly .5; 1e9 is the limit of a coordinate.
@pytest.mark.parametrize(("step", "step_count"), [(0.25, 24), (1, 50), (1e-3, 10**5), (1, 10**9)])
@pytest.mark.parametrize("metric", METRICS)
def test_load_rounds_distances_as_specified(load_texts, metric, step, step_count):
    shape = 40, get_axis_count(metric)
    coordinates = step * np.random.default_rng(1).integers(-step_count, step_count, shape, int)
    coordinates = coordinates.astype(float)
    problem = load_texts(format_map(metric, coordinates))
    assert_distances(problem, [compute_distances(metric, coordinates)])


def test_load_combines_metrics_and_save_keeps_their_distances(load_texts, tmp_path):
    rng = np.random.default_rng(2)
    maps = {metric: rng.uniform(-99, 99, (12, get_axis_count(metric))) for metric in METRICS}
    expected = [compute_distances(*item) for item in maps.items()]
    problem = load_texts(*(format_map(*item) for item in maps.items()))
    assert_distances(problem, expected)
    assert problem.coordinates is None
    paths = [tmp_path / metric for metric in METRICS]
    problem.save(paths)
    assert_distances(pyela.load(paths), expected)


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("EXPLICIT\nEDGE_WEIGHT_FORMAT: LOWER_COL\nEDGE_WEIGHT_SECTION\n1 2 3 4 5 6", 14),
        ("EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2 4\n8 16\n32", 45),
        ("EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3.4 0\n3 3.4 4.5\n4 0 4.5", 16),
        ("CEIL_2D\nNODE_COORD_SECTION\n1 0 0\n2 3.4 0\n3 3.4 5\n4 0 5", 18),
        ("ATT\nNODE_COORD_SECTION\n1 0 0\n2 30 0\n3 30 10\n4 0 10", 28),
        ("EUC_3D\nNODE_COORD_SECTION\n1 0 0 0\n2 3 4 1\n3 6 0 1\n4 9 9 2", 33),
        ("MAN_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n3 6 0\n4 9 9", 44),
        ("MAX_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n3 6 0\n4 9 9", 26),
    ],
)
def test_load_gives_known_tour_length(load_texts, entries, expected):
    problem = load_texts(f"NAME: t\nTYPE: TSP\nDIMENSION:4\nEDGE_WEIGHT_TYPE:{entries}\nEOF\n")
    assert problem.evaluate([0, 1, 2, 3]) == [expected]


POINTS_3D = np.array([[0, 0, 0], [3, 4, 12], [6, 0, 1]])
POINTS_2D = POINTS_3D[:, :2]


def test_load_reads_3d_coordinates_in_any_context(load_texts):
    expected = compute_distances("EUC_3D", POINTS_3D)
    section = format_coordinates(POINTS_3D)
    display_section = format_coordinates(POINTS_2D, "DISPLAY_DATA_SECTION")
    for text in [
        f"DIMENSION: 3\n{section}\nEDGE_WEIGHT_TYPE: EUC_3D",
        f"NODE_COORD_TYPE: THREED_COORDS\n{format_map('EUC_3D', POINTS_3D)}\n{display_section}",
        format_matrix("UPPER_COL", expected) + section,
    ]:
        assert_distances(load_texts(text), [expected])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (format_map("EUC_3D", POINTS_2D), "line 4: expected a city's number, x, y and z"),
        (format_map("MAN_2D", POINTS_3D), "line 4: expected two coordinates only, found '1'"),
        (format_map("MAX_3D", POINTS_3D) + " 7", "line 6: expected three coordinates only"),
        (format_map("MAN_3D", POINTS_3D * [1, 1, 1e8]), "line 5: a coordinate must be between"),
        (format_map("EUC_3D", [(1, 2, 3)] * 3), "all cities have the same coordinates"),
        (
            f"DIMENSION: 3\n{format_coordinates(POINTS_2D)}\nEDGE_WEIGHT_TYPE: EUC_3D",
            "line 6: EUC_3D needs 3 coordinates per city, but NODE_COORD_SECTION has 2",
        ),
        (
            format_map("EUC_3D", POINTS_3D) + "\nEDGE_WEIGHT_TYPE: GEO",
            "line 7: GEO needs 2 coordinates per city",
        ),
    ],
)
def test_load_rejects_coordinates_that_do_not_fit_metric(load_texts, text, message):
    with pytest.raises(InputError, match=message):
        load_texts(text)


@pytest.mark.parametrize(
    ("metric", "corner", "is_accepted"),
    [
        ("MAN_2D", (0.8, 0.8), True),
        ("MAN_2D", (0.7, 0.7), False),
        ("MAX_2D", (1.4, 1.4), False),
        ("MAX_3D", (0, 0, 1.5), True),
        ("MAN_3D", (0.4, 0.4, 0.4), False),
        ("EUC_3D", (0.9, 0.9, 0.9), True),
        ("EUC_3D", (0.8, 0.8, 0.8), False),
    ],
)
def test_load_measures_small_map_in_its_own_metric(load_texts, metric, corner, is_accepted):
    text = format_map(metric, [np.zeros_like(corner), corner])
    if is_accepted:
        assert load_texts(text).distances[0, 0, 1] == 2
    else:
        with pytest.raises(InputError, match=f"TSPLIB rounds {metric} .* rounds to 0 or 1"):
            load_texts(text)


def test_load_applies_geographical_formula(load_texts):
    rng = np.random.default_rng(1)
    degrees, minutes = rng.integers(0, [90, 180], (200, 2)), rng.integers(0, 60, (200, 2))
    degrees[:3], minutes[:3] = [[90, 0], [90, 0], [90, 0]], 0
    signs = np.r_[[[1, 1], [1, 1], [-1, 1]], rng.choice([-1, 1], (197, 2))]
    coordinates = signs * (degrees + minutes / 100)
    problem = load_texts(format_map("GEO", coordinates.round(2)))

    latitude, longitude = (signs * (degrees + minutes / 60) * 3.141592 / 180).T[:, None]
    q1, q2, q3 = (
        np.cos(longitude - longitude.T),
        np.cos(latitude - latitude.T),
        np.cos(latitude + latitude.T),
    )
    expected = np.floor(6378.388 * np.arccos(((1 + q1) * q2 - (1 - q1) * q3) / 2) + 1)
    np.testing.assert_array_equal(problem.distances[0], expected - np.eye(200))
    assert problem.distances[0, 0, :3].tolist() == [0, 1, 20039]


SMALL_TRIANGLE = [(0.1, 0.1), (0.4, 0.1), (0.4, 0.45)]
UNIT_SQUARE = np.random.default_rng(1).random((50, 2))


@pytest.mark.parametrize("metric", ["EUC_2D", "CEIL_2D", "ATT"])
@pytest.mark.parametrize("coordinates", [SMALL_TRIANGLE, UNIT_SQUARE, UNIT_SQUARE + 1000])
def test_load_rejects_map_that_rounding_degenerates(load_texts, metric, coordinates):
    with pytest.raises(InputError, match=f"0.tsp: TSPLIB rounds {metric} distances to integers"):
        load_texts(format_map(metric, coordinates))
    scaled = load_texts(format_map(metric, np.multiply(coordinates, 1e5)))
    assert len(np.unique(scaled.distances)) > len(coordinates)


def test_load_accepts_small_map_with_integer_coordinates(load_texts):
    square = load_texts(format_map("EUC_2D", [(0, 0), (0, 1), (1, 1), (1, 0)]))
    assert square.evaluate([0, 1, 2, 3]) == [4]


def test_features_command_names_degenerate_tsp_file(tmp_path, command):
    (tmp_path / "good").write_text(format_map("EUC_2D", POINTS_2D))
    (tmp_path / "bad").write_text(format_map("EUC_2D", [(7, 7)] * 3))
    stderr = command("features", tmp_path / "good", tmp_path / "bad", status=2).stderr
    assert "bad: all cities have the same coordinates" in stderr
