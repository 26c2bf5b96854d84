"""Fitting a user's classifier in place of our own model."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from roc_opt.arrays import Floats
from roc_opt.cuts.held_out import FoldScores
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import Fold
from roc_opt.data.shapes import take_rows
from roc_opt.errors import InputError
from roc_opt.estimators.training import Training
from roc_opt.models.penalty import Penalty
from roc_opt.rules.adapter import (
    ClassifierScore,
    fit_classifier,
    positive_scores,
    takes_weights,
    unwrapped,
)
from roc_opt.rules.inspection import is_frozen


def check_wrapping(penalty: Penalty | None, weights: Floats) -> None:
    if penalty is not None and not penalty.is_zero:
        raise InputError("A Penalty cannot apply to your own estimator; set its own parameters.")
    if not ((weights > 0) & (weights < 1)).all():
        raise InputError("With your own estimator, each weight must lie strictly inside (0, 1).")


def fit_weighted(estimator: Any, data: Dataset, weight: float, random_state: Any) -> Any:
    """An adapted classifier, fitted with costs 2(1 − w) on positives and 2w on negatives."""
    if weight != 0.5 and is_frozen(unwrapped(estimator)):
        raise InputError("A frozen estimator cannot be fitted at other weights: use CutoffROC.")
    cost = 2 * data.weight * np.where(data.positive, 1 - weight, weight)
    if (cost == 1).all() or takes_weights(estimator):
        return fit_classifier(estimator, data.table, data.positive, cost, random_state, data.groups)
    rows = _resample(cost, data, random_state)
    X, groups = take_rows(data.table, rows), None if data.groups is None else data.groups[rows]
    return fit_classifier(estimator, X, data.positive[rows], None, random_state, groups)


def classifier_score(training: Training, classifier: Any) -> tuple[ClassifierScore, Floats]:
    """With its values on the training rows."""
    values = positive_scores(classifier, training.data.table)
    return ClassifierScore(training.inputs, classifier), values


def fold_scores(
    estimator: Any, data: Dataset, fold: Fold, weight: float, random_state: Any
) -> FoldScores:
    classifier = fit_weighted(estimator, data.take(fold[0]), weight, random_state)
    return *fold, positive_scores(classifier, data.table)


def _resample(cost: Floats, data: Dataset, random_state: Any) -> Any:
    """Rows repeated in proportion to their cost, with a few of each class whatever their cost."""
    random, drawn = check_random_state(random_state), []
    for in_class in (data.positive, ~data.positive):
        rows = random.permutation(np.flatnonzero(in_class))
        total = np.cumsum(cost[rows])
        count = max(round(len(cost) * total[-1] / cost.sum()), min(len(rows), 10))
        drawn.append(rows[total.searchsorted((np.arange(count) + 0.5) / count * total[-1])])
    return np.sort(np.concatenate(drawn))
