"""DeLong's variance of an AUC, and the paired test of two."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from roc_opt.arrays import Bools, Floats
from roc_opt.data.arguments import read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label
from roc_opt.data.numbers import read_scores
from roc_opt.data.shapes import check_order
from roc_opt.data.weights import effective_rows
from roc_opt.display import verdict
from roc_opt.errors import InputError


@dataclass(frozen=True)
class AucComparison:
    """DeLong's paired test of two AUCs.

    Attributes
    ----------
    auc_a, auc_b, difference : float
        The two areas, and the first less the second.
    interval : (float, float)
        The confidence interval for the difference, at `level`.
    statistic, pvalue : float
        The z statistic and its two-sided p-value.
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
        return f"AUC {self.auc_a:.4f} against {self.auc_b:.4f}: {test}, z = {self.statistic:.3f}"


def compare_auc(
    y: ArrayLike,
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    pos_label: Label = None,
    level: float = 0.95,
) -> AucComparison:
    """DeLong's test of whether two scores of the same rows have the same AUC.

    Parameters
    ----------
    y : array of shape (rows,)
        The labels.
    scores_a, scores_b : array of shape (rows,)
        Higher means positive. Neither may have been fitted on these rows.
    sample_weight : array of shape (rows,), optional
        How much each row matters. Its scale changes nothing.
    counts : array of shape (rows,), optional
        For a frequency table: how many cases each row stands for.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    level : float
        The level of the interval for the difference.
    """
    level = read_rate("level", level, closed=False)
    check_order(y=y, scores_a=scores_a, scores_b=scores_b)
    data = Dataset.of_scores(
        scores_a, y, sample_weight, counts=counts, pos_label=pos_label, name="scores_a"
    )
    positive, weight = data.positive, data.weight
    a = _pairs_won(data.scores, positive, weight)
    b = _pairs_won(read_scores(scores_b, len(positive), "scores_b"), positive, weight)
    variance = 0.0
    for rows in (positive, ~positive):
        size = effective_rows(weight[rows], data.cases[rows])
        variance += variance_of_mean(a[rows] - b[rows], weight[rows] / weight[rows].sum(), size)
    auc_a, auc_b = (float(np.average(won[positive], weights=weight[positive])) for won in (a, b))
    difference, error = auc_a - auc_b, np.sqrt(variance)
    with np.errstate(divide="ignore"):
        z = float(difference / error) if abs(difference) > 1e-14 else 0.0
    half = float(-ndtri((1 - level) / 2) * error)
    interval = max(difference - half, -1.0), min(difference + half, 1.0)
    return AucComparison(auc_a, auc_b, difference, interval, level, z, float(2 * ndtr(-abs(z))))


def _pairs_won(scores: Floats, positive: Bools, weight: Floats) -> Floats:
    """For each row, the share of its pairs with the other class that are in the right order."""
    _, level = np.unique(-scores, return_inverse=True)
    above = []
    for rows in (~positive, positive):
        running = np.append(0.0, np.bincount(level, weight * rows).cumsum())
        above.append(placements(running / running[-1])[level])
    return np.where(positive, 1 - above[0], above[1])


def placements(rate: Floats) -> Floats:
    """For each score level, the share of a class that scores higher; ties count half."""
    return (rate[1:] + rate[:-1]) / 2


def variance_of_mean(values: Floats, share: Floats, size: float) -> float:
    """The estimated variance of the mean of `size` rows that take these values in these shares."""
    if size < 2:
        raise InputError("DeLong's variance needs at least two rows of each class.")
    return float(share @ (values - share @ values) ** 2 / (size - 1))
