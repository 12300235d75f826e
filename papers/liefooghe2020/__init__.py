"""The tables and figures of Liefooghe et al. (2020), from all presets except `sampling`."""

from collections.abc import Iterable, Iterator

from liefooghe2020 import (
    algorithm_details,
    clusters,
    gains,
    importances,
    new_family,
    prediction,
    selection,
)
from liefooghe2020.design import Datasets

_PREDICTION_SECTIONS = frozendict(
    clusters=clusters.generate_tables,
    variance=prediction.generate_variance_tables,
    prediction=prediction.generate_tables,
    importances=importances.generate_tables,
    gains=gains.generate_tables,
)
_SELECTION_SECTIONS = frozendict(
    errors=selection.generate_error_tables,
    labels=selection.generate_label_tables,
    tree=selection.generate_tree_tables,
)
# By preset and section name.
SECTIONS = {
    "small": _PREDICTION_SECTIONS,
    "large": _PREDICTION_SECTIONS | {"algorithms": algorithm_details.generate_tables},
    "select-rmnk": _SELECTION_SECTIONS,
    "select-mqap": _SELECTION_SECTIONS,
    "select-mubqp": frozendict(
        algorithms=new_family.generate_algorithm_tables,
        errors=new_family.generate_error_tables,
        tree=new_family.generate_tree_tables,
    ),
}


def generate_tables(preset: str, datasets: Datasets, sections: Iterable[str]) -> Iterator[str]:
    yield f"{preset}: {datasets}"
    for section in sections:
        yield from SECTIONS[preset][section](preset, datasets)
