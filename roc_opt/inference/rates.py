"""Rates and their intervals, and the predictive values that follow from them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Bools, Floats


class Intervals(NamedTuple):
    """Intervals for both rates; each field has one entry a rule."""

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


def call_rates(called: Bools | Floats, weight: Floats) -> Floats:
    """The weighted share of rows that each rule calls; (rows, rules) and (rows,) to (rules,)."""
    hits: Floats = np.einsum("i,ik", weight, called)
    misses: Floats = np.einsum(
        "i,ik", weight, np.logical_not(called) if called.dtype == bool else 1 - called
    )
    # Unlike the sum of the weights, this divisor leaves a constant rule at exactly 0 or 1.
    return hits / (hits + misses)
