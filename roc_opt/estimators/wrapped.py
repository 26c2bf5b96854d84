"""Fitting a user's classifier in place of our own model."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from roc_opt.arrays import Floats
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import take_rows
from roc_opt.errors import InputError
from roc_opt.estimators.scoring import check_classifier, fit_classifier, takes_weights
from roc_opt.models.penalty import Penalty


def check_wrapping(estimator: Any, penalty: Penalty | None, weights: Floats) -> None:
    check_classifier(estimator)
    if penalty is not None and not penalty.is_zero:
        raise InputError("A Penalty cannot apply to your own estimator; set its own parameters.")
    if not ((weights > 0) & (weights < 1)).all():
        raise InputError("With your own estimator, each weight must lie strictly inside (0, 1).")


def fit_weighted(estimator: Any, sample: Sample, weight: float, random_state: Any) -> Any:
    """The classifier with costs 2(1 − w) on positives and 2w on negatives: as given, at w = ½."""
    cost = 2 * sample.weight * np.where(sample.positive, 1 - weight, weight)
    if (cost == 1).all() or takes_weights(estimator):
        return fit_classifier(estimator, sample.X, sample.positive, cost, random_state)
    rows = _resample(cost, sample, random_state)
    X = take_rows(sample.X, rows)
    return fit_classifier(estimator, X, sample.positive[rows], None, random_state)


def _resample(cost: Floats, sample: Sample, random_state: Any) -> Any:
    """Rows repeated in proportion to their cost, with a few of each class whatever their cost."""
    random, drawn = check_random_state(random_state), []
    for in_class in (sample.positive, ~sample.positive):
        rows = random.permutation(np.flatnonzero(in_class))
        total = np.cumsum(cost[rows])
        count = max(round(len(cost) * total[-1] / cost.sum()), min(len(rows), 10))
        drawn.append(rows[total.searchsorted((np.arange(count) + 0.5) / count * total[-1])])
    return np.sort(np.concatenate(drawn))
