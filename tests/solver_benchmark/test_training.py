"""The generation of the training table, and the merit of `solve`."""

import numpy as np
import pandas as pd
import pytest

from pyela.selection.training_data.bundled_models import TABLE_PATH
from solver_suite import merit
from solver_suite.training.table_rows import INSTANCE_COUNTS, compute_rows


def test_rows_of_engine_lead_reproduce_bundled_table():
    table = pd.read_csv(TABLE_PATH)
    assert (table.groupby("lead")["instance"].max() + 1).to_dict() == INSTANCE_COUNTS
    expected = table.query("lead == 'annealing' and budget < 3000").head(4)
    rows = [row for index in expected["instance"] for row in compute_rows("annealing", index)]
    actual = pd.DataFrame(rows, columns=expected.columns, index=expected.index)
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=2e-3, atol=2e-3)


def test_merit_is_position_between_virtual_best_and_single_best():
    means = pd.DataFrame(
        {"a": [1, 5], "b": [4, 3], merit.SOLVE_LABEL: [1.5, 3], "virtual best": [1, 3]}
    )
    assert merit.compute_solve_merit(means) == pytest.approx(np.mean([0.5, 0]) / np.mean([0, 2]))
