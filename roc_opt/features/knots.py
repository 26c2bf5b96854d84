"""Where a curve may bend, and the scale on which a skewed column looks even."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.features.wild import tame_range

TAIL = 0.005
"""A curve is flat over this share of the rows at each end, so that no stray value can tilt it."""
COMMON = 2.0
"""A value counts for at most this many gaps between knots, or it would take them all."""
SHIFTS = 10.0 ** np.arange(-4, 0.1, 0.25)
"""The c of log(x + c) that are tried, for x from 0 to 1."""
CLEARLY_SKEWED = 0.03
"""The gain in squared correlation with normal scores that earns a column a logarithm."""


@dataclass(frozen=True, eq=False)
class Spread:
    """A column's distinct values in rising order, and each one's share of the weight."""

    values: Floats
    shares: Floats
    tame: tuple[float, float] | None

    @classmethod
    def of(cls, numbers: Floats, weight: Floats) -> "Spread":
        values, which = np.unique(numbers, return_inverse=True)
        return cls(values, np.bincount(which, weight) / weight.sum(), tame_range(numbers))

    def knots(self, count: int) -> Floats:
        """About so many round numbers at even quantiles, and one more in each tail."""
        if len(self.values) <= count:
            return self.values
        shares = self.shares
        for _ in range(8):
            shares = np.minimum(shares, COMMON * shares.sum() / count)
        levels = np.linspace(0, 1, count)
        levels = np.sort(np.r_[levels, levels[1] / 3, 1 - levels[1] / 3])
        at = np.searchsorted(np.cumsum(shares) / shares.sum(), levels.clip(TAIL, 1 - TAIL))
        # A common value, such as 0 for "none", is a knot, and may differ from its neighbour.
        common = np.flatnonzero(shares < self.shares)
        apart = common[(common == 0) | (self.shares[common] > 0.25)]
        at = np.unique(np.r_[at, common, apart + 1].clip(0, len(shares) - 1))
        knots = self.values[at]
        if len(knots) == 1:
            return self.values[[0, -1]]
        return np.unique(np.where(np.isin(at, common), knots, _rounded(knots)))

    def ranks(self, knots: Floats) -> Floats:
        return np.interp(knots, self.values, np.cumsum(self.shares) - self.shares / 2)

    def line(self, knots: Floats) -> Floats:
        """The knots from 0 to 1, with any wild ones at the end of the others."""
        tamed = knots.clip(*self.tame) if self.tame else knots
        return unit_range(tamed if tamed[0] < tamed[-1] else knots)

    def logarithm(self, knots: Floats) -> Floats | None:
        """At the knots, the shifted logarithm that makes the column most nearly normal."""
        if len(knots) < 4:
            return None
        x = self.line(knots)
        normal = [NormalDist().inv_cdf(rank) for rank in self.ranks(knots).clip(TAIL, 1 - TAIL)]
        curves = np.vstack([x, np.log(x + SHIFTS[:, None]), -np.log(1 - x + SHIFTS[:, None])])
        fit = np.corrcoef(normal, curves)[0, 1:] ** 2
        return unit_range(curves[fit.argmax()]) if fit.max() > fit[0] + CLEARLY_SKEWED else None


def unit_range(rising: Floats) -> Floats:
    halves = rising / 2 - rising[0] / 2
    return np.asarray(halves / (halves[-1] or 1.0))


def _rounded(knots: Floats) -> Floats:
    """Each moves by at most a tenth of the way to its nearest neighbour."""
    halves = np.diff(knots / 2)
    room = np.minimum(np.r_[halves[0], halves], np.r_[halves, halves[-1]]).clip(min=1e-300)
    places = (-math.floor(math.log10(0.4 * gap)) for gap in room)
    return np.array([round(knot, n) for knot, n in zip(knots.tolist(), places, strict=True)])
