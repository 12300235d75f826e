"""The arrays of ``replay_walk`` reproduce the stored features."""

from pathlib import Path

import numpy as np
import pytest

import pyela
from pyela import AdaptiveWalk, Enumeration, InputError, RandomWalk, Study

STORED = Path(__file__).with_name("stored")


def make_constrained_problem(rng):
    landscape = pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=rng)
    return pyela.BlackBox(
        landscape.evaluate, landscape.space, [True, False], constraints=lambda x: x.sum() - 5
    )


@pytest.mark.parametrize("sample", ["format1", "format2"])
def test_walks_of_stored_study(sample):
    study = Study.open(STORED / sample)
    for row in study.features.merge(study.instances).itertuples():
        is_factory = row.problem.startswith("make_")
        source = f"{STORED}/user_code.py:{row.problem}" if is_factory else None
        walk = study.replay_walk(row.instance, source=source)
        signs = np.where(study.load_problem(row.instance, source=source).maximise, 1, -1)
        changes = signs * (walk.neighbour_objectives - walk.objectives[:, None])
        is_dominated = (changes <= 0).all(axis=2) & (changes < 0).any(axis=2)
        assert walk.evaluations == row.evaluations
        assert is_dominated.mean() == pytest.approx(row.inf_avg_rws)
        assert is_dominated.mean(axis=1).std(ddof=1) == pytest.approx(row.inf_sd_rws)


def test_walks_with_custom_measure_need_no_code(make_spec, run_study):
    measures = {"best": lambda x, y: y.max()}
    samplings = [RandomWalk(evaluations=90, measures=measures), AdaptiveWalk(1, measures=measures)]
    instances = [make_spec()["instances"], {"factory": make_constrained_problem}]
    specification = make_spec(instances=instances, features=[*samplings, Enumeration()], runs=None)
    study = Study.open(run_study(specification).folder)
    for row in study.features.query("sampling != 'enumeration'").itertuples():
        walk = study.replay_walk(row.instance, row.sampling, neighbour_solutions=True)
        values = np.fmax.reduce(walk.neighbour_objectives[walk.violations == 0], axis=(1, 2))
        assert np.nanmean(values) == pytest.approx(np.fmax(row.best_avg_rws, row.best_avg_aws))
        assert walk.evaluations == row.evaluations
        assert (walk.neighbour_solutions != walk.solutions[:, None]).sum(axis=2).max() == 1
    for sampling in (None, "enumeration"):
        with pytest.raises(InputError, match=r"one of the study's walks \['random_walk eval"):
            study.replay_walk(row.instance, sampling)
