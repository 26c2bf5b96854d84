"""The interval for a rate, whether its cases are equal, weighted or grouped.

Clopper and Pearson's low end is a quantile of Beta(hits, misses + 1): the sample, and one imagined
case on the other side. With weights or groups the same is done with the beta law of equal mean and
variance, and the imagined case is a heavy one. Equal cases give their exact interval.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from roc_opt.arrays import Floats, Indices

FEW = 3


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over the independent units of one class, its cases or its groups; each is (rules,).

    A unit has some weight h that a rule calls, and the rest m. These are Σh, Σm, Σh², Σm² and Σhm,
    then the weights of a heavy unit and of the heaviest.
    """

    hits: Floats
    misses: Floats
    hit_squares: Floats
    miss_squares: Floats
    products: Floats
    heavy: float
    heaviest: float

    @classmethod
    def of_counts(cls, hits: ArrayLike, total: ArrayLike) -> Self:
        hits = np.atleast_1d(np.asarray(hits, float))
        misses = np.asarray(total, float) - hits
        return cls(hits, misses, hits, misses, np.zeros(len(hits)), 1.0, 1.0)

    def __getitem__(self, rules: Indices | slice) -> "Tally":
        squares = self.hit_squares[rules], self.miss_squares[rules], self.products[rules]
        return Tally(self.hits[rules], self.misses[rules], *squares, self.heavy, self.heaviest)

    @property
    def rate(self) -> Floats:
        return self.hits / (self.hits + self.misses)

    @property
    def opposite(self) -> "Tally":
        """The tally of the weight that is not called."""
        squares = self.miss_squares, self.hit_squares, self.products
        return Tally(self.misses, self.hits, *squares, self.heavy, self.heaviest)

    def against(self, other: "Tally") -> "Tally":
        """These hits as a share of the hits of both. Leaving out the products only widens it."""
        squares = self.hit_squares, other.hit_squares, np.zeros(len(self.hits))
        heavy = max(self.heavy, other.heavy), max(self.heaviest, other.heaviest)
        return Tally(self.hits, other.hits, *squares, *heavy)

    def widened(self, factor: float) -> "Tally":
        """As if from that many times fewer units."""
        squares = factor * self.hit_squares, factor * self.miss_squares, factor * self.products
        return Tally(self.hits, self.misses, *squares, factor * self.heavy, factor * self.heaviest)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        tail = (1 - level) / 2
        return self._low(tail), 1 - self.opposite._low(tail)

    def less(self, errors: float) -> Floats:
        """The rate that many standard errors lower: close to `interval`, and much quicker."""
        share, size = self._beta()
        angle = np.arcsin(np.sqrt(share)) - errors / (2 * np.sqrt(size))
        rate: Floats = np.sin(np.maximum(angle, 0)) ** 2
        return rate

    def more(self, errors: float) -> Floats:
        return 1 - self.opposite.less(errors)

    def _beta(self) -> tuple[Floats, Floats]:
        """The mean and the size of the beta law behind the low end."""
        # While few misses are seen, nothing shows that misses are not the heaviest cases.
        seen = self.misses**2 / np.where(self.miss_squares > 0, self.miss_squares, 1)
        imagined = self.heavy + (self.heaviest - self.heavy) * FEW / (FEW + seen)
        total = self.hits + self.misses + imagined
        p = self.hits / total
        spread = (1 - p) ** 2 * self.hit_squares + p**2 * (self.miss_squares + imagined**2)
        spread -= 2 * p * (1 - p) * self.products
        return p, np.divide(p * (1 - p) * total**2, spread, out=np.ones(len(p)), where=spread > 0)

    def _low(self, tail: float) -> Floats:
        p, size = self._beta()
        return np.where(p > 0, betaincinv(np.where(p > 0, p, 1) * size, (1 - p) * size, tail), 0.0)


def ratio_interval(top: Tally, bottom: Tally, level: float) -> tuple[Floats, Floats]:
    """An interval for the ratio of two independent rates.

    It recovers each rate's variance from the end of its own interval that matters (the MOVER-R
    method), which stays sound when a count is zero.
    """
    (p_low, p_high), (q_low, q_high) = top.interval(level), bottom.interval(level)
    inverse = _least_ratio(bottom.rate, q_low, top.rate, p_high)
    with np.errstate(divide="ignore"):
        return _least_ratio(top.rate, p_low, bottom.rate, q_high), 1 / inverse


def predictive_interval(
    right: Tally, wrong: Tally, prior: float, level: float
) -> tuple[Floats, Floats]:
    """An interval for π p / (π p + (1 − π) q), where p and q are the rates of the two tallies."""
    low, high = (1 - 1 / (1 + prior / (1 - prior) * r) for r in ratio_interval(right, wrong, level))
    return low, high


def _least_ratio(p: Floats, p_low: Floats, q: Floats, q_high: Floats) -> Floats:
    """The lesser r ≥ 0 with (p − r q)² = (p − p_low)² + r² (q_high − q)²."""
    top = p_low * (2 * p - p_low)
    bottom = p * q + np.sqrt(np.maximum((p * q) ** 2 - top * q_high * (2 * q - q_high), 0))
    ratio: Floats = np.divide(top, bottom, out=np.zeros(len(p)), where=bottom > 0)
    return ratio
