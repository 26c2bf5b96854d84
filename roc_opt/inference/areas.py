"""Intervals for areas under a curve, and for the difference of two.

An area is a mean over cases, and DeLong's variance is that of such a mean. But a sample with few
pairs out of order has little variance, and it is the cases that it lacks that matter. So each end
of an interval imagines half a case against it, as Jeffreys' interval does for a rate, and is a
quantile of the beta law with the mean and variance that result.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc, betaincinv, expit, logit, ndtri

from roc_opt.arrays import Floats, Indices
from roc_opt.inference.cases import Cases

IMAGINED = 0.5


@dataclass(frozen=True)
class Area:
    """A mean of values in [0, 1], its variance, and the shares of the cases that it imagines.

    One lies at 0 and the other at 1, but neither more than `reach` from the mean.
    """

    value: float
    variance: float
    below: float
    above: float
    reach: float = 1.0

    @classmethod
    def of(cls, value: float, cases: Cases, placements: Floats) -> "Area":
        """placements is what each row adds to the area, up to a constant for each class."""
        heavy = float((cases.imagined(placements) / cases.totals).max())
        return cls(value, cases.variance(placements), heavy, heavy)

    @classmethod
    def under(
        cls,
        fpr: Floats,
        tpr: Floats,
        stretch: tuple[float, float],
        mean: float,
        level: Indices,
        cases: Cases,
    ) -> "Area":
        """The mean TPR of a score's curve over a stretch of FPRs; level places each row on it."""
        low, high = stretch
        run, rise = np.diff(fpr), np.diff(tpr)
        bottom = np.interp(low, fpr, tpr) if low else 0.0
        top = np.interp(high, fpr, tpr)
        of_positives = -_clipped_mean(fpr[:-1], run, low, high)[level]
        of_negatives = _clipped_mean(tpr[:-1], rise, bottom, top)[level]
        area = cls.of(
            mean, cases, np.where(cases.positive, of_positives, of_negatives) / (high - low)
        )
        if (low, high) == (0, 1):
            return area
        # The area that one more negative would take by scoring highest, and add by scoring lowest.
        # In a short stretch that is far more than a positive can do.
        lost = (top * (1 - high) - bottom * (1 - low)) / (high - low) + mean
        gained = (top * high - bottom * low) / (high - low) - mean
        by_negative = np.array([lost, gained]) / np.maximum([mean, 1 - mean], 1e-9)
        negative, positive = cases.heaviest / cases.totals
        # Placements pile up at the ends of a stretch, so the shorter it is the more is imagined.
        below, above = (2 - high + low) * np.maximum(negative * by_negative, positive)
        return replace(area, below=below, above=above)

    def widened(self, factor: float) -> "Area":
        """As if from that many times fewer cases."""
        variance, below, above = (factor * x for x in (self.variance, self.below, self.above))
        return Area(self.value, variance, below, above, self.reach)

    def interval(self, level: float) -> tuple[float, float]:
        tail = (1 - level) / 2
        return self._low(tail), 1 - self._opposite._low(tail)

    def on_logits(self, sizes: tuple[float, float], level: float) -> tuple[float, float]:
        """The normal interval on the logit scale, with one imagined row in each class."""
        auc, tail = self.value, (1 - level) / 2
        if self.variance < 1e-24:
            # Every pair agrees. Of n disjoint pairs that is unlikely unless this share of all do.
            agree = float(tail ** (1 / min(sizes)))
            return auc * agree, auc * agree + (1 - agree)
        variance = self.variance + np.sum(((auc - 0.5) / np.array(sizes)) ** 2)
        half = -ndtri(tail) * np.sqrt(variance) / (auc * (1 - auc))
        return float(expit(logit(auc) - half)), float(expit(logit(auc) + half))

    def pvalue(self, null: float) -> float:
        """The two-sided p-value that goes with `interval`."""
        side, null = (self, null) if self.value >= null else (self._opposite, 1 - null)
        return min(1.0, 2 * float(betainc(*side._beta(), null)))

    @property
    def _opposite(self) -> "Area":
        return replace(self, value=1 - self.value, below=self.above, above=self.below)

    def _beta(self) -> tuple[float, float]:
        """The law behind the low end."""
        mass, gap = IMAGINED * self.below, min(self.value, self.reach)
        mean = self.value - gap * mass / (1 + mass)
        variance = (self.variance + mass * self.below * gap**2 / (1 + mass)) / (1 + mass) ** 2
        size = mean * (1 - mean) / min(variance, mean * (1 - mean))
        return mean * size, (1 - mean) * size

    def _low(self, tail: float) -> float:
        if self.value < 1e-12:
            return 0.0
        return min(self.value, float(betaincinv(*self._beta(), tail)))


def placements(rate: Floats) -> Floats:
    """For each score level, the share of a class that scores higher; ties count half."""
    return (rate[1:] + rate[:-1]) / 2


def difference_interval(a: Area, b: Area, level: float) -> tuple[float, float]:
    """For independent areas: each end joins the errors of the two ends that it needs (MOVER)."""
    (a_low, a_high), (b_low, b_high) = a.interval(level), b.interval(level)
    down, up = np.hypot([a.value - a_low, a_high - a.value], [b_high - b.value, b.value - b_low])
    return float(a.value - b.value - down), float(a.value - b.value + up)


def _clipped_mean(start: Floats, length: Floats, low: float, high: float) -> Floats:
    """The mean of a rate that is held between low and high, as it runs along each piece."""
    first, last = start.clip(low, high), (start + length).clip(low, high)
    inside = (last - first) * (first + last) / 2
    outside = (low - start).clip(0, length) * low + (start + length - high).clip(0, length) * high
    return np.asarray(np.divide(inside + outside, length, out=first, where=length > 0))
