"""Every way to cut one score. Rounding at a cut is dealt with here, and nowhere else.

A rate is a sum of prices over the rows that are called, so one sort gives it at every cut.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import ROUNDING

NOISE = 1e-9
"""Scores that differ by less than this share of their spread are tied."""
LAST_DIGITS = 1e-15
CLEARANCE, SINGLE_PRECISION = 1e4, float(np.finfo(np.float32).eps)
"""A threshold keeps so many times the noise from a round number, which single precision needs."""


@dataclass(frozen=True, eq=False)
class Steps:
    """The cuts in order, from the one that calls no row to the one that calls all."""

    order: Indices
    """The rows, by falling score."""
    edges: Floats
    """Their scores, between +inf and −inf."""
    called: Indices
    """How many rows each cut calls."""
    noise: float

    @classmethod
    def of(cls, scores: Floats, noise: float | None = None) -> "Steps":
        """No cut parts scores that differ by ``noise`` or less."""
        order = np.argsort(-scores)
        edges = np.concatenate([[np.inf], scores[order], [-np.inf]])
        noise = noise_in(scores) if noise is None else noise
        size = np.minimum(np.abs(edges[1:]), np.abs(edges[:-1])).clip(max=np.finfo(float).max)
        with np.errstate(invalid="ignore", over="ignore"):
            apart = edges[:-1] - edges[1:] > noise + LAST_DIGITS * size
        apart[[0, -1]] = True
        return cls(order, edges, np.flatnonzero(apart), noise)

    def totals(self, prices: Floats) -> Floats:
        """From (..., rows) to the sums over the rows that each cut calls, (..., cuts)."""
        running = np.zeros((*prices.shape[:-1], len(self.order) + 1))
        np.cumsum(prices.take(self.order, axis=-1), axis=-1, out=running[..., 1:])
        return running if len(self.called) > len(self.order) else running[..., self.called]

    def rates(self, weight: Floats) -> Floats:
        """The share of this weight that each cut calls; 0 if there is none."""
        totals = self.totals(weight)
        return np.asarray(totals / (totals[-1] or 1.0))

    def above(self, values: Any) -> Any:
        """The cuts that call just the rows which score above these values."""
        rows = (-self.edges[1:-1]).searchsorted(-values)
        return self.called.searchsorted(rows, "right") - 1

    def threshold(self, cut: Any) -> Any:
        """For "score > threshold": the middle of the cut's gap, so that "≥" makes the same calls.

        On a grid a new row may lie exactly there, so the threshold is a little higher.
        """
        high, low = self.edges[self.called[cut]], self.edges[self.called[cut] + 1]
        middle = halfway(low, high, reach(self.edges[np.isfinite(self.edges)][::-1]))
        with np.errstate(invalid="ignore", over="ignore"):
            clear = CLEARANCE * self.noise + SINGLE_PRECISION * np.abs(middle)
            return middle + np.where(high > middle, np.minimum(clear, (high - middle) / 2), 0.0)


def best_cut(cost: Floats, load: Floats, budget: float) -> int:
    """The strictest of the cheapest cuts within the budget, or else nearest to it."""
    excess = (load - budget * ROUNDING - 1e-12).clip(min=0.0)
    return int(np.where(excess == excess.min(), cost, np.inf).argmin())


def last_within(rates: Floats, limit: Any) -> Any:
    """The last cut at which a rate that only rises is within the limit."""
    return rates.searchsorted(limit * ROUNDING, "right") - 1


def share_above(values: Floats, scores: Floats, weight: Floats, tied: bool = True) -> Floats:
    """Of the weight that scores above each value, with or without that which ties with it."""
    order = np.argsort(-scores)
    running = np.append(0.0, weight[order].cumsum()) / weight.sum()
    return np.asarray(
        running[np.searchsorted(-scores[order], -values, "right" if tied else "left")]
    )


def threshold_at_fpr(scores: Floats, positive: Bools, weight: Floats, alpha: Any) -> Any:
    """The lowest threshold with FPR ≤ α on these rows: where their ROC curve is read off."""
    steps = Steps.of(scores[weight > 0])
    return steps.threshold(last_within(steps.rates((weight * ~positive)[weight > 0]), alpha))


def clear_of(scores: Floats, noise: float, threshold: float = 0.0) -> float:
    """A model's own threshold, or one just beside it if rounding could decide a row's call.

    Rows that lie on it to within the noise go together: they are negative, unless all are above.
    """
    if not (np.abs(scores - threshold) < CLEARANCE * noise).any():
        return threshold
    steps = Steps.of(scores, noise)
    high, low = steps.edges[steps.called[steps.above(threshold)] + np.arange(2)].tolist()
    room = min(CLEARANCE * noise, (high - low) / 2)
    return float(np.clip(threshold, low + room, high - room))


def noise_in(scores: Floats) -> float:
    """How far rounding may move a score. Untrimmed, an outlier would tie the rest."""
    finite = scores[np.isfinite(scores)]
    if not len(finite):
        return 0.0
    trim = (len(finite) + 80) // 100
    low, high = (float(np.partition(finite, k)[k]) for k in (trim, -1 - trim))
    if high - low <= NOISE * abs(high):  # What is left is itself one tie.
        low, high = float(finite.min()), float(finite.max())
    return float(NOISE * high - NOISE * low + 100 * LAST_DIGITS * max(abs(low), abs(high)))


def halfway(low: Floats, high: Floats, step: float) -> Floats:
    """A t with low ≤ t < high: their midpoint, or `step` past the finite one of the two."""
    with np.errstate(invalid="ignore", over="ignore"):
        middle = low / 2 + high / 2
        if not np.isfinite(middle).all():
            middle = np.where(high == np.inf, low + step, middle)
            middle = np.where(low == -np.inf, np.where(high == np.inf, 0.0, high - step), middle)
        # Scores in single precision are compared with a threshold that is rounded to it.
        rounds_up = (middle.astype(np.float32) == high) & (low.astype(np.float32) == low)
    if rounds_up.any():
        middle = np.where(rounds_up, np.nextafter(middle, -np.inf).clip(min=low), middle)
    # Between adjacent floats the midpoint may round up.
    return np.where(middle < high, middle, low)


def reach(finite: Floats) -> float:
    """How far beyond sorted finite scores a cut goes when no score lies on its other side."""
    if not len(finite):
        return 1.0
    low, high = float(finite[0]), float(finite[-1])
    size = max(abs(low), abs(high))
    return high - low if high - low > 100 * LAST_DIGITS * size else max(size, 1.0)
