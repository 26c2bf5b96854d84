"""Rates and their exact intervals, and the predictive values that follow from them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from roc_opt.arrays import Bools, Floats


class Intervals(NamedTuple):
    """Exact binomial intervals; each field has one entry a rule."""

    fpr_low: Floats
    fpr_high: Floats
    tpr_low: Floats
    tpr_high: Floats


def predictive_values(fpr: ArrayLike, tpr: ArrayLike, prevalence: float) -> tuple[Floats, Floats]:
    """PPV = π TPR / (π TPR + (1 − π) FPR), and NPV likewise from the negative calls.

    A rule that makes no call of a kind has NaN for that kind. fpr and tpr broadcast.
    """
    fpr, tpr = np.asarray(fpr, float), np.asarray(tpr, float)
    true_positive, true_negative = prevalence * tpr, (1 - prevalence) * (1 - fpr)
    with np.errstate(invalid="ignore"):
        ppv = true_positive / (true_positive + (1 - prevalence) * fpr)
        npv = true_negative / (true_negative + prevalence * (1 - tpr))
    return ppv, npv


def clopper_pearson(
    count: ArrayLike, total: ArrayLike, level: float = 0.95
) -> tuple[Floats, Floats]:
    """The exact binomial interval (low, high) for count / total; the arguments broadcast.

    Each end is wrong with probability at most (1 − level) / 2.
    """
    hits = np.asarray(count, float)
    misses = np.asarray(total, float) - hits
    tail = (1 - level) / 2
    low = np.where(hits > 0, betaincinv(np.where(hits > 0, hits, 1), misses + 1, tail), 0.0)
    high = np.where(
        misses > 0, 1 - betaincinv(np.where(misses > 0, misses, 1), hits + 1, tail), 1.0
    )
    return low, high


def call_rates(called: Bools | Floats, weight: Floats) -> Floats:
    """The weighted share of rows that each rule calls; (rows, rules) and (rows,) to (rules,)."""
    hits: Floats = np.einsum("i,ik", weight, called)
    misses: Floats = np.einsum(
        "i,ik", weight, np.logical_not(called) if called.dtype == bool else 1 - called
    )
    # Unlike the sum of the weights, this divisor leaves a constant rule at exactly 0 or 1.
    return hits / (hits + misses)
