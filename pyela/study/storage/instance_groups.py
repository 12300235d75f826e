"""Groups of instances that are copies of one problem, which a validation split must not divide."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from pyela.study.design.fingerprint import Fingerprint
from pyela.study.design.probes import PROBE_COUNT

# Noisy replicates are distinct problems if the variance between them exceeds that of the noise
# by this factor; for copies the expected factor is 1.
_MIN_VARIANCE_RATIO = 10
# Black boxes with different parameters are copies only if this many probes have distinct values.
_MIN_DISTINCT_PROBES = PROBE_COUNT - 2


def group_instances(
    instances: pd.DataFrame, factory_names: Collection[str], fingerprints: Mapping[str, Fingerprint]
) -> pd.Series:
    """Return, for each instance id, the id of the first instance that is the same problem.

    A factory's instances with equal parameters form one group unless their fingerprints show that
    they differ. Generated instances have their own seeds, and equal files are one instance.
    """
    # Instances with equal keys form one group.
    keys: dict[str, object] = {instance: instance for instance in instances["instance"]}
    from_factories = instances[instances["problem"].isin(factory_names) & instances["file"].isna()]
    parameters = list(instances.columns.drop(["instance", "replicate", "seed"]))
    for _, replicates in from_factories.groupby(parameters, dropna=False)["instance"]:
        ids = replicates.tolist()
        recorded = [fingerprints[instance] for instance in ids if instance in fingerprints]
        if len(recorded) < len(ids) or _is_explained_by_noise(recorded):
            keys |= dict.fromkeys(ids, ids[0])
            continue
        for instance, (definition, objectives) in zip(ids, recorded, strict=True):
            is_distinctive = objectives.size == 0 or (
                len({row.tobytes() for row in objectives[0]}) >= _MIN_DISTINCT_PROBES
            )
            keys[instance] = definition, objectives.tobytes(), is_distinctive or ids[0]
    first_ids: dict[object, str] = {}
    groups = {instance: first_ids.setdefault(key, instance) for instance, key in keys.items()}
    return pd.Series(groups, name="group", dtype="str").rename_axis("instance")


def _is_explained_by_noise(fingerprints: list[Fingerprint]) -> bool:
    """Return whether noisy replicates differ by no more than their repeated evaluations do."""
    if len({(definition, objectives.shape) for definition, objectives in fingerprints}) > 1:
        return False
    # Axes: replicate, repeat, probe, objective.
    objectives = np.array([fingerprint.objectives for fingerprint in fingerprints])
    noise_variance = np.nansum(objectives.var(axis=1, ddof=1).mean(axis=0), axis=0)
    if len(fingerprints) == 1 or not noise_variance.any():
        return False
    means = objectives.mean(axis=1)
    replicate_variance = np.nansum(2 * (means - means[0]).var(axis=0, ddof=1), axis=0)
    return bool((replicate_variance <= _MIN_VARIANCE_RATIO * noise_variance).all())
