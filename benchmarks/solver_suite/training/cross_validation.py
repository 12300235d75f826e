"""The merit of the selection on the training table, with families or instances held out."""

import numpy as np
import pandas as pd

from pyela.analysis.methods.regression_selection import compute_merit
from pyela.selection.selection_features import FEATURE_NAMES, LOG_SCALE_FEATURES
from pyela.selection.training_data.bundled_models import (
    MAX_SHORT_BUDGET,
    MODEL_INPUTS,
    list_successor_names,
)
from pyela.selection.training_data.loss_model import LossModel

_STATIC_NAMES = FEATURE_NAMES[: FEATURE_NAMES.index("linear_r2")]


def compute_held_out_merits(
    table: pd.DataFrame, groups: pd.Series, feature_names: tuple[str, ...]
) -> dict[str, float]:
    """Return merits by range of budgets for one lead, with each of `groups` held out in turn."""
    features = table[list(feature_names)].to_numpy(float)
    losses = table[list_successor_names(table["lead"].iloc[0])].to_numpy()
    selected = np.zeros(len(table), int)
    for group in groups.unique():
        is_test = (groups == group).to_numpy()
        model = LossModel(
            list(feature_names),
            features[~is_test],
            losses[~is_test],
            LOG_SCALE_FEATURES,
            table["instance"].to_numpy()[~is_test],
            fits_square_roots=True,
        )
        selected[is_test] = model.predict_losses(features[is_test]).argmin(axis=1)
    is_short = table["budget"].to_numpy() <= MAX_SHORT_BUDGET
    merits = {}
    for name, rows in ("all", np.ones_like(is_short)), ("short", is_short), ("long", ~is_short):
        if rows.any():
            selected_losses = losses[rows, selected[rows]]
            single_best = losses[rows, losses[rows].mean(axis=0).argmin()]
            merits[name] = compute_merit(selected_losses, single_best, losses[rows].min(axis=1))
    return merits


def format_cross_validation(table: pd.DataFrame) -> str:
    """Return the merits of each model, on all budgets and on each side of `MAX_SHORT_BUDGET`."""
    merits = {}
    for model_name, (lead_name, feature_names) in MODEL_INPUTS.items():
        rows = table[table["lead"] == lead_name]
        cases = {
            "ten folds": (rows["instance"] % 10, feature_names),
            "each family": (rows["family"], feature_names),
        }
        if feature_names == FEATURE_NAMES:
            cases["each family, static features only"] = rows["family"], _STATIC_NAMES
        for case, arguments in cases.items():
            merits[model_name, case] = compute_held_out_merits(rows, *arguments)
    return pd.DataFrame(merits).T.to_string(float_format="%.2f")
