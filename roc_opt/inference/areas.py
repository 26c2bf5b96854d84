"""Intervals for areas under a curve, and for the difference of two.

An area is a mean over cases, and DeLong's variance is that of such a mean. But a sample with few
pairs out of order has little variance, and it is the cases that it lacks that matter. So each end
of an interval imagines half a case against it, as Jeffreys' interval does for a rate, and is a
quantile of the beta law with the mean and variance that result.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc, betaincinv, expit, logit, ndtri

from roc_opt.arrays import Floats
from roc_opt.inference.cases import Cases

IMAGINED = 0.5


@dataclass(frozen=True)
class Area:
    """A mean of values in [0, 1], its variance, and the share of the case that it imagines.

    That case lies at 0 or 1, but no more than `reach` from the mean.
    """

    value: float
    variance: float
    heavy: float
    reach: float = 1.0

    @classmethod
    def of(cls, value: float, cases: Cases, placements: Floats) -> "Area":
        """placements is what each row adds to the area, up to a constant for each class."""
        heavy = float((cases.imagined(placements) / cases.totals).max())
        return cls(value, cases.variance(placements), heavy)

    def widened(self, factor: float) -> "Area":
        """As if from that many times fewer cases."""
        return replace(self, variance=factor * self.variance, heavy=factor * self.heavy)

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
        return replace(self, value=1 - self.value)

    def _beta(self) -> tuple[float, float]:
        """The law behind the low end."""
        mass, gap = IMAGINED * self.heavy, min(self.value, self.reach)
        mean = self.value - gap * mass / (1 + mass)
        variance = (self.variance + mass * self.heavy * gap**2 / (1 + mass)) / (1 + mass) ** 2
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
