"""Where to cut a score so that its false-positive rate stays within a budget."""

from typing import overload

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.arguments import ROUNDING

# A gap below either share, of the scores' spread or of their size, is floating-point noise.
TIE_OF_SPREAD = 1e-9
TIE_OF_SIZE = 1e-13


@overload
def threshold_at_fpr(scores: Floats, positive: Bools, weight: Floats, alpha: float) -> float: ...
@overload
def threshold_at_fpr(scores: Floats, positive: Bools, weight: Floats, alpha: Floats) -> Floats: ...
def threshold_at_fpr(
    scores: Floats, positive: Bools, weight: Floats, alpha: float | Floats
) -> float | Floats:
    """The t for which "score > t" has the most true positives with weighted FPR ≤ α.

    t lies halfway between the highest negative that must be rejected and the next higher score.
    Scores that differ by noise alone stay on the same side, and rows of no weight are ignored.
    scores, positive and weight are (rows,); the result has the shape of alpha.
    """
    if not weight.all():
        kept = weight > 0
        scores, positive, weight = scores[kept], positive[kept], weight[kept]
    negative = ~positive
    rejected = _highest_rejected(scores[negative], weight[negative], np.atleast_1d(alpha))
    ordered = np.concatenate([[-np.inf], np.sort(scores), [np.inf]])
    finite = ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]
    noise = _noise(finite)
    below = ordered[:-1].searchsorted(rejected, "right") - 1
    if not _apart(ordered[below], ordered[below + 1], noise).all():
        gaps = np.flatnonzero(_apart(ordered[:-1], ordered[1:], noise))
        gaps = np.append(gaps, len(ordered) - 2)
        below = gaps[gaps.searchsorted(below)]
    cuts = halfway(ordered[below], ordered[below + 1], reach(finite))
    return cuts if np.ndim(alpha) else float(cuts[0])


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
    return high - low if high - low > TIE_OF_SIZE * size else max(size, 1.0)


def _rank(scores: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """The scores in rising order, and the weight of the highest 0, 1, ..., n of them."""
    if (weight == weight[0]).all():
        return np.sort(scores), np.arange(len(scores) + 1.0)
    order = np.argsort(scores)
    return scores[order], np.concatenate([[0.0], np.cumsum(weight[order[::-1]])])


def _highest_rejected(negatives: Floats, weight: Floats, alphas: Floats) -> Floats:
    """For each α the highest negative score that the budget cannot afford; -inf if none."""
    ordered, above = _rank(negatives, weight)
    afforded = above.searchsorted(alphas * (above[-1] * ROUNDING), "right") - 1
    return np.where(afforded < len(ordered), ordered[len(ordered) - 1 - afforded], -np.inf)


def _noise(finite: Floats) -> float:
    """The gap that counts as a tie. The spread is trimmed, so one outlier cannot tie the rest."""
    if not len(finite):
        return 0.0
    trim = (len(finite) + 80) // 100
    low, high = float(finite[trim]), float(finite[-1 - trim])
    if high - low <= TIE_OF_SPREAD * abs(high):  # what is left is itself one tie
        low, high = float(finite[0]), float(finite[-1])
    return TIE_OF_SPREAD * high - TIE_OF_SPREAD * low


def _apart(low: Floats, high: Floats, noise: float) -> Bools:
    size = np.minimum(np.minimum(np.abs(low), np.abs(high)), np.finfo(float).max)
    with np.errstate(invalid="ignore", over="ignore"):
        return high - low > noise + TIE_OF_SIZE * size
