"""The training table bundled with pyela, and the models that are fitted to it in advance.

A row of bundled.csv is a moment in a search of a generated instance. Its columns are the instance's
index and family, the algorithm that has led so far, the features of `selection_features`, and each
algorithm's final hypervolume deviation if it takes over. An empty cell is NaN.

bundled.npz holds each model's training rows and fit, so a search reads no table and fits nothing.
`benchmarks/solver_suite` generates both files.
"""

from functools import cache
from pathlib import Path
lazy import csv

import numpy as np

from pyela.analysis.data.arrays import Floats
from pyela.selection.portfolio import PORTFOLIO_NAMES
from pyela.selection.selection_features import FEATURE_NAMES, FIT_FEATURES, LOG_SCALE_FEATURES
from pyela.selection.training_data.loss_model import LossModel

TABLE_PATH = Path(__file__).with_name("bundled.csv")
MODELS_PATH = TABLE_PATH.with_suffix(".npz")

# Up to this budget, `FIT_FEATURES` do not improve a selection that follows annealing, and they can
# take longer than the search.
MAX_SHORT_BUDGET = 30_000
# The lead and the features of each model, by name.
MODEL_INPUTS = frozendict(
    surrogate=("surrogate", FEATURE_NAMES),
    annealing=("annealing", FEATURE_NAMES),
    short_annealing=(
        "annealing",
        tuple(name for name in FEATURE_NAMES if name not in FIT_FEATURES),
    ),
)


def list_successor_names(lead_name: str) -> list[str]:
    """Return the algorithms that may follow the lead, itself included."""
    return [name for name in PORTFOLIO_NAMES if name != "surrogate" or name == lead_name]


def select_model_name(lead_name: str, budget: int) -> str:
    """Return the key of `MODEL_INPUTS` for a search with that lead and `budget`."""
    is_short = lead_name == "annealing" and budget <= MAX_SHORT_BUDGET
    return "short_annealing" if is_short else lead_name


@cache
def load_model(model_name: str) -> LossModel:
    """Return the model that `save_models` has stored."""
    prefix = f"{model_name}/"
    with np.load(MODELS_PATH, allow_pickle=False) as archive:
        arrays = {
            key.removeprefix(prefix): archive[key] for key in archive if key.startswith(prefix)
        }
    return LossModel(
        list(MODEL_INPUTS[model_name][1]),
        arrays.pop("features"),
        arrays.pop("losses"),
        LOG_SCALE_FEATURES,
        fits_square_roots=True,
        stored_fit=arrays,
    )


def build_model(model_name: str) -> LossModel:
    """Return the model of the table's rows, which is fitted on first use."""
    lead_name, feature_names = MODEL_INPUTS[model_name]
    with TABLE_PATH.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["lead"] == lead_name]

    def read_columns(names: list[str]) -> Floats:
        return np.array([[row[name] or "nan" for name in names] for row in rows], float)

    return LossModel(
        list(feature_names),
        read_columns(list(feature_names)),
        read_columns(list_successor_names(lead_name)),
        LOG_SCALE_FEATURES,
        np.array([row["instance"] for row in rows], np.intp),
        fits_square_roots=True,
    )


def save_models() -> None:
    """Fit every model to the table, and write `MODELS_PATH`."""
    arrays: dict[str, Floats] = {}
    for model_name in MODEL_INPUTS:
        model = build_model(model_name)
        parts = {"features": model.features, "losses": model.losses} | model.export_fit()
        arrays |= {f"{model_name}/{name}": array for name, array in parts.items()}
    np.savez_compressed(MODELS_PATH, allow_pickle=False, **arrays)
