"""Tests of whether two AUCs differ."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import TwoDirections, read_choice, read_level, read_signs
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label
from roc_opt.data.numbers import read_scores
from roc_opt.data.shapes import check_order
from roc_opt.display import verdict
from roc_opt.inference.areas import Area, difference_interval, placements
from roc_opt.inference.cases import Cases

# The imagined case of a paired test lies this far from the mean difference, or is its opposite.
DISAGREEMENT = 0.6
LEAST_PVALUE = 1e-15


@dataclass(frozen=True)
class AucComparison:
    """A test of two AUCs.

    Attributes
    ----------
    auc_a, auc_b, difference : float
        The two areas, and the first less the second.
    interval : (float, float)
        The confidence interval for the difference, at `level`.
    statistic, pvalue : float
        The difference in DeLong's standard errors, and the method's two-sided p-value.
    """

    auc_a: float
    auc_b: float
    difference: float
    interval: tuple[float, float]
    level: float
    statistic: float
    pvalue: float

    def __repr__(self) -> str:
        test = verdict(self.difference, self.interval, self.level, self.pvalue)
        return f"AUC {self.auc_a:.4f} against {self.auc_b:.4f}: {test}"


def compare_auc(
    y: ArrayLike,
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    pos_label: Label = None,
    direction: TwoDirections = "higher",
    level: float = 0.95,
    method: str = "beta",
) -> AucComparison:
    """A paired test of whether two scores of the same rows have the same AUC.

    For scores of different rows, use `ScoreCurve.compare_unpaired`.

    Parameters
    ----------
    y : array of shape (rows,)
        The labels.
    scores_a, scores_b : array of shape (rows,)
        Neither may have been fitted on these rows.
    sample_weight, counts, groups, pos_label
        As in `roc_curve`.
    direction : "higher", "lower" or a pair of them
        Which scores mean positive: for both, or for each.
    level : float
        The level of the interval for the difference.
    method : {"beta", "delong"}
        "beta" keeps its level in small classes. "delong" is the normal test of R's pROC, which
        does not; they agree in large ones.
    """
    level = read_level(level)
    method, signs = read_choice("method", method, ("beta", "delong")), read_signs(direction)
    check_order(y=y, scores_a=scores_a, scores_b=scores_b)
    data = Dataset.of_scores(
        scores_a, y, sample_weight, groups, counts=counts, pos_label=pos_label, name="scores_a"
    )
    cases, second = Cases.of(data), read_scores(scores_b, len(data.positive), "scores_b")
    cases.require_groups()
    (a, order_a), (b, order_b) = (
        _pairs_won(sign * scores, cases)
        for sign, scores in zip(signs, (data.scores, second), strict=True)
    )
    auc_a, auc_b = (float(np.average(won, weights=data.weight * data.positive)) for won in (a, b))
    if np.array_equal(order_a, order_b):
        return AucComparison(auc_a, auc_b, 0.0, (0.0, 0.0), level, 0.0, 1.0)
    # Halved and moved, a difference is a mean of values in [0, 1] as an area is.
    difference = auc_a - auc_b
    reach = max(DISAGREEMENT / 2, abs(difference))
    moved = replace(Area.of((1 + difference) / 2, cases, (a - b) / 2), reach=reach)
    z = z_statistic(difference, 4 * moved.variance)
    if method == "delong":
        interval = normal_interval(difference, 4 * moved.variance, level, least=-1.0)
        return AucComparison(auc_a, auc_b, difference, interval, level, z, float(2 * ndtr(-abs(z))))
    low, high = (2 * end - 1 for end in moved.interval(level))
    return AucComparison(auc_a, auc_b, difference, (low, high), level, z, moved.pvalue(0.5))


def compare_areas(
    a: Area, b: Area, rows: tuple[float, float], level: float, method: str
) -> AucComparison:
    """The test for independent samples of so many rows."""
    difference, variance = a.value - b.value, a.variance + b.variance
    z = z_statistic(difference, variance)
    if method == "delong":
        # Welch's t, with the degrees of freedom that pROC gives it.
        spread = a.variance**2 / (rows[0] - 1) + b.variance**2 / (rows[1] - 1)
        freedom = variance**2 / spread if spread else np.inf
        half = float(stdtrit(freedom, (1 + level) / 2) * np.sqrt(variance))
        interval = max(difference - half, -1.0), min(difference + half, 1.0)
        pvalue = float(2 * stdtr(freedom, -abs(z)))
        return AucComparison(a.value, b.value, difference, interval, level, z, pvalue)

    def margin(log_p: float) -> float:
        low, high = difference_interval(a, b, 1 - np.exp(log_p))
        return max(low, -high)

    # The p-value is the risk at which the interval just reaches 0.
    least = np.log(LEAST_PVALUE)
    found = 0.0 if margin(0) <= 0 else least if margin(least) >= 0 else brentq(margin, least, 0)
    interval = difference_interval(a, b, level)
    return AucComparison(a.value, b.value, difference, interval, level, z, float(np.exp(found)))


def z_statistic(difference: float, variance: float) -> float:
    with np.errstate(divide="ignore"):
        return float(difference / np.sqrt(round(variance, 24))) if abs(difference) > 1e-14 else 0.0


def normal_interval(
    value: float, variance: float, level: float, least: float = 0.0
) -> tuple[float, float]:
    half = float(-ndtri((1 - level) / 2) * np.sqrt(variance))
    return max(value - half, least), min(value + half, 1.0)


def _pairs_won(scores: Floats, cases: Cases) -> tuple[Floats, Indices]:
    """Each row's share of pairs with the other class that are in order, and its rank."""
    _, level = np.unique(-scores, return_inverse=True)
    above = []
    for rows in cases.classes:
        running = np.append(0.0, np.bincount(level, cases.weight * rows).cumsum())
        above.append(placements(running / running[-1])[level])
    return np.where(cases.positive, 1 - above[0], above[1]), level
