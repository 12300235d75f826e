"""Predict each candidate's loss from a problem's features, and explain the best one.

A loss is an indicator value, negated if the indicator is maximised, so lower is always better.
"""

from collections.abc import Mapping

import numpy as np

from pyela.analysis.data.arrays import Floats, compute_best_mask
from pyela.selection.results import Explanation, Prediction, Reason, Recommendation
lazy from pyela.selection.feature_descriptions import explain_feature
lazy from pyela.selection.training_data.base import TrainingData

_BACKGROUND_ROW_COUNT = 24
# The weight of each algorithm's mean loss, which decides where the predictions are nearly equal.
_PRIOR_WEIGHT = 0.03


def predict_best_algorithm(
    training_data: TrainingData,
    columns: Mapping[str, int],
    features: Mapping[str, float],
    uncovered_reason: str | None,
    evaluation_count: int,
) -> Recommendation:
    """Select among the candidates that `columns` maps to their indices in the training data.

    With an `uncovered_reason`, the result is the single best solver: the candidate with the lowest
    mean loss on the comparable training instances.
    """
    model = training_data.model
    names = sorted(columns, key=columns.__getitem__)
    candidate_indices = [columns[name] for name in names]
    feature_row = model.to_feature_row({**training_data.static_features, **features})

    comparable_losses = model.losses[training_data.is_comparable][:, candidate_indices]
    expected = comparable_losses.mean(axis=0)
    single_best = int(expected.argmin())
    if uncovered_reason is None:
        predicted = model.predict_losses(feature_row[None])[0, candidate_indices]
        expected = predicted + _PRIOR_WEIGHT * (expected - predicted)
    ranking = np.argsort(expected, kind="stable")
    selected, baseline = ranking[0], None
    if uncovered_reason is None and len(names) > 1:
        baseline = single_best if single_best != selected else ranking[1]

    def compute_explanation() -> Explanation:
        # `outcomes` has a column per candidate and a row per plausible result of running them all.
        outcomes = comparable_losses
        if uncovered_reason is None:
            outcomes = expected + model.find_nearest_residuals(feature_row)[:, candidate_indices]
        predictions = _list_predictions(training_data, names, expected, outcomes)
        reasons = []
        if baseline is not None:
            reasons = _compute_attributions(
                training_data, feature_row, candidate_indices[selected], candidate_indices[baseline]
            )
        return Explanation([predictions[index] for index in ranking], reasons)

    notes = [f"the problem is not covered: {uncovered_reason}"] if uncovered_reason else []
    return Recommendation(
        algorithm=names[selected],
        rival=None if baseline is None else names[baseline],
        indicator=training_data.indicator,
        evaluations=evaluation_count,
        covered=uncovered_reason is None,
        notes=(*notes, *training_data.notes),
        _compute_explanation=compute_explanation,
    )


def compute_win_rates(losses: Floats) -> Floats:
    """Return, per column, the fraction of rows in which it is lowest. Ties are split equally."""
    wins = compute_best_mask(losses)
    return np.asarray((wins / wins.sum(axis=1, keepdims=True)).mean(axis=0))


def recommend_only_candidate(
    name: str, reason: str | None, evaluation_count: int = 0
) -> Recommendation:
    """Return a recommendation of `name` without predictions, with `reason` as its note."""
    return Recommendation(
        algorithm=name,
        rival=None,
        indicator="hv_deviation",
        evaluations=evaluation_count,
        covered=False,
        notes=(reason,) if reason else (),
    )


def _list_predictions(
    training_data: TrainingData, names: list[str], expected: Floats, outcomes: Floats
) -> list[Prediction]:
    """Return the prediction of each of `names`, with the losses converted to indicator values."""
    sign = -1 if training_data.maximise else 1
    low, high = np.quantile(sign * outcomes, [0.1, 0.9], axis=0)
    # The regression can predict impossible values, such as a negative deviation.
    observed = sign * training_data.model.losses
    values = np.clip([sign * expected, low, high], observed.min(), observed.max())
    table = np.column_stack([*values, compute_win_rates(outcomes)])
    return [Prediction(name, *row) for name, row in zip(names, table.tolist(), strict=True)]


def _compute_attributions(
    training_data: TrainingData, feature_row: Floats, selected: int, baseline: int
) -> list[Reason]:
    """Return the reasons, largest first, for the algorithms with indices `selected` and `baseline`.

    Each feature in turn is replaced with its values in 24 training instances. Its effect
    is the mean drop in the predicted `loss[baseline] - loss[selected]`.
    """
    model, feature_count = training_data.model, len(feature_row)
    rows = model.features
    background = rows[np.linspace(0, len(rows) - 1, _BACKGROUND_ROW_COUNT).astype(int)]
    # perturbed[i, b] is `feature_row` with feature i taken from background row b.
    perturbed = np.where(np.eye(feature_count, dtype=bool)[:, None], background, feature_row)
    losses = model.predict_losses(np.vstack([feature_row, perturbed.reshape(-1, feature_count)]))
    advantages = losses[:, baseline] - losses[:, selected]
    effects = advantages[0] - advantages[1:].reshape(feature_count, -1).mean(axis=1)
    # NaN sorts last, so a median is the middle of each column's leading defined values.
    last_rows = np.maximum(np.count_nonzero(~np.isnan(rows), axis=0) - 1, 0)
    middle_rows = np.array([last_rows // 2, (last_rows + 1) // 2])
    medians = np.take_along_axis(np.sort(rows, axis=0), middle_rows, axis=0).mean(axis=0)
    meanings = [training_data.meanings.get(name, "") for name in model.feature_names]
    reasons = [
        Reason(name, value, median, effect, meaning, explain_feature(name, value, median, meaning))
        for name, meaning, (value, median, effect) in zip(
            model.feature_names,
            meanings,
            np.column_stack([feature_row, medians, effects]).tolist(),
            strict=True,
        )
    ]
    return sorted(reasons, key=lambda reason: -reason.effect)
