"""Decides which labels and instances of several studies are the same, and renames the others.

An id or label that means something else than in an earlier study gets the suffix "@STUDY".
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pyela._io.compressed_files import strip_compression_suffix
from pyela.analysis.data.instance_groups import merge_labellings
from pyela.analysis.data.studies.source import Fingerprint, Source

# Two black boxes differ if the squared difference of their probes exceeds the noise variance by
# this factor. For one problem the expected factor is 1.
_MIN_VARIANCE_RATIO = 100
_RELATIVE_TOLERANCE = 1e-12


def rename_conflicting_labels(sources: Sequence[Source], column: str) -> Iterator[str]:
    """Give each definition of a "sampling", "measure" or "algorithm" its own label; yield notes."""
    variants: dict[str, list[tuple[object, str]]] = defaultdict(list)
    for source in sources:
        new_labels = {}
        for label, definition in source.definitions[column].items():
            known = variants[label]
            new_label = next((name for other, name in known if other == definition), None)
            if new_label is None:
                new_label = f"{label}@{source.name}" if known else label
                known.append((definition, new_label))
            if new_label != label:
                new_labels[label] = new_label
                yield (
                    f"The {column} {label!r} has other settings or code in {source.name!r} than in "
                    f"an earlier study, and is named {new_label!r}."
                )
        if new_labels:
            source.replace_labels(column, new_labels)


def rename_conflicting_factories(sources: Sequence[Source]) -> Iterator[str]:
    """Separate factories that have one name but build different problems, and yield notes.

    An id is a hash of the factory's name and parameters, so such factories give equal ids.
    """
    # By factory name and suffix, the fingerprints of the instances so far.
    variants: dict[str, dict[str, dict[str, Fingerprint]]] = defaultdict(dict)
    for source in sources:
        for factory in sorted(source.factories):
            ids = source.instances["instance"][source.instances["problem"] == factory]
            own = {each: source.fingerprints[each] for each in ids if each in source.fingerprints}
            shared_counts = {
                suffix: len(own.keys() & known.keys())
                for suffix, known in variants[factory].items()
                if not any(_are_different(own[each], known[each]) for each in own.keys() & known)
            }
            new_suffix = f"@{source.name}" if variants[factory] else ""
            suffix = max(shared_counts, key=shared_counts.__getitem__, default=new_suffix)
            variants[factory].setdefault(suffix, {}).update(own)
            if suffix:
                source.replace_labels("instance", {each: each + suffix for each in ids})
                source.replace_labels("problem", {factory: factory + suffix})
                source.factories = source.factories - {factory} | {factory + suffix}
                yield (
                    f"The factory {factory!r} builds other problems in {source.name!r} than in an "
                    f"earlier study. They are separate instances, of the family "
                    f"{factory + suffix!r}."
                )


def check_shared_instances(sources: Sequence[Source]) -> None:
    """Reject an id whose sizes differ between studies, which may have no fingerprints."""
    sizes = pd.concat(
        {index: each.instances[["instance", "n", "m"]] for index, each in enumerate(sources)}
    ).drop_duplicates()
    if len(repeated := sizes["instance"][sizes["instance"].duplicated()]):
        raise ValueError(
            f"the instance {repeated.iloc[0]!r} has other sizes in "
            f"{sources[repeated.index[0][0]].name!r} than in an earlier study; run both studies "
            "again, which records the fingerprints that tell their factories apart"
        )


def group_copies(sources: Sequence[Source]) -> pd.Series:
    """Return a group code by id: the studies' own groups, joined by copies across studies.

    Studies with different seeds give different ids to one file, or to the problem of a factory
    that ignores its seed.
    """
    # By key and index of the study, the ids of possible copies.
    candidates: dict[object, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for index, source in enumerate(sources):
        for instance, key in _iter_problem_keys(source):
            candidates[key][index].add(instance)
    labellings = [source.groups for source in sources]
    links = []
    for code, ids_by_study in enumerate(candidates.values()):
        ids = set().union(*ids_by_study.values())
        # A study that has all these instances has compared them already.
        if ids not in ids_by_study.values():
            links += [(instance, code) for instance in ids]
    labellings.append(pd.DataFrame(links, columns=["id", "code"]).set_index("id")["code"])
    all_ids = pd.concat(each.groups for each in sources).index.unique()
    return pd.Series(merge_labellings(all_ids, labellings), all_ids)


def _iter_problem_keys(source: Source) -> Iterator[tuple[str, object]]:
    """Yield the id of each instance of a file or factory, with a key that its copies share."""
    table = source.instances.set_index("instance").drop(columns=["replicate", "seed"])
    table = table[table["file"].notna() | table["problem"].isin(source.factories)]
    for instance, row in zip(table.index, table.to_dict("records"), strict=True):
        fingerprint = source.fingerprints.get(instance)
        if fingerprint and np.array_equal(
            fingerprint.outputs[0], fingerprint.outputs[1], equal_nan=True
        ):
            yield instance, (fingerprint.definition, fingerprint.outputs.tobytes())
            continue
        if pd.notna(row["file"]):
            row["file"] = strip_compression_suffix(Path(row["file"])).name
        yield instance, frozenset(item for item in row.items() if pd.notna(item[1]))


def _are_different(first: Fingerprint, second: Fingerprint) -> bool:
    """Return whether two problems differ by more than their repeated evaluations do."""
    if first.definition != second.definition or first.outputs.shape != second.outputs.shape:
        return True
    # Axes: study, repeat, probe, output.
    outputs = np.array([first.outputs, second.outputs])
    outputs = np.where(np.isfinite(outputs).all(axis=(0, 1)), outputs, 0)
    noise = outputs.var(axis=1, ddof=1).mean(axis=0).sum(axis=0)
    rounding = ((_RELATIVE_TOLERANCE * outputs[0, 0]) ** 2).sum(axis=0)
    difference = (np.diff(outputs.mean(axis=1), axis=0)[0] ** 2).sum(axis=0)
    return bool((difference > _MIN_VARIANCE_RATIO * noise + rounding).any())
