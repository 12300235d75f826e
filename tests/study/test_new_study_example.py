"""examples/new_study.py goes from a new problem to figures and a selector."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import pyela

SCRIPT = Path(__file__).parents[2] / "examples" / "new_study.py"


def test_example_saves_figures_and_selects_algorithm(tmp_path, capsys):
    example = runpy.run_path(str(SCRIPT))
    example["main"](tmp_path)
    study = pyela.Study.open(tmp_path / "study")
    assert study.finished
    labels = ["ipls", "nsga2(population=10)", "descend(offspring=5)", "descend(offspring=20)"]
    assert study.algorithms.algorithm.tolist() == labels
    selected = re.findall(r"jobs: use (.+)", capsys.readouterr().out)
    assert len(selected) == 2
    assert set(selected) <= set(labels)
    figures = {path.stem for path in tmp_path.glob("*.pdf") if path.stat().st_size > 5000}
    assert figures == {"ranks", "anytime", "instances", "attainment", "network"}

    row = study.features.merge(study.instances).iloc[-1]
    walk = study.replay_walk(row.instance, source=example["make_schedule"])
    assert (walk.neighbour_counts == row.n - 1).all()
    spread = np.mean(walk.neighbour_objectives.std(axis=1) / walk.objectives)
    assert row.spread_avg_rws == pytest.approx(spread)
