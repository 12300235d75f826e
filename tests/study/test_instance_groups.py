"""`Study.instance_groups` joins the copies of one problem."""

import numpy as np
import pytest

import pyela


def make_grouped_problem(kind, size, rng):
    weights = np.random.default_rng(rng if "seeded" in kind else size).random(12)
    noise = np.random.default_rng(rng)
    if kind == "generated":
        return pyela.RMNK.generate(rho=0, m=2, n=12, k=1, rng=size)
    scale = 0.01 * ("noisy" in kind)
    return pyela.BlackBox(
        lambda x: (x @ weights + noise.normal(0, scale), x[0]), pyela.BitStrings(12), [True, True]
    )


@pytest.mark.parametrize(
    ("kind", "group_count"),
    [("fixed", 2), ("generated", 2), ("noisy", 2), ("seeded", 8), ("seeded noisy", 8)],
)
def test_instance_groups_join_copies_only(make_spec, run_study, kind, group_count):
    instances = {"factory": make_grouped_problem, "kind": kind, "size": [1, 2], "replicates": 4}
    study = run_study(make_spec(instances=[instances, make_spec()["instances"]], runs=None))
    assert study.instance_groups.index.tolist() == study.instances.instance.tolist()
    assert study.instance_groups.nunique() == group_count + 4
