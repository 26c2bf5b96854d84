"""Frontier, hull and area of points in ROC space."""

import numpy as np
from scipy.optimize import isotonic_regression

from roc_opt.arrays import Floats, Indices

# A turn smaller than this share of its two cross-product terms is rounding: the points are in line.
COLLINEAR = 1e-9


def frontier(fpr: Floats, tpr: Floats) -> Indices:
    """The points that no other matches in one rate and beats in the other, by rising FPR."""
    order = np.lexsort((-tpr, fpr))
    best_before = np.maximum.accumulate(np.concatenate([[-1.0], tpr[order[:-1]]]))
    return order[tpr[order] > best_before]


def hull(fpr: Floats, tpr: Floats) -> Indices:
    """The corners of the least concave curve above the points, up to the highest of them."""
    points = frontier(fpr, tpr)
    if len(points) > 2:
        # The hull's slopes are the falling isotonic fit to the slopes of the pieces.
        run, rise = np.diff(fpr[points]), np.diff(tpr[points])
        points = points[isotonic_regression(rise / run, weights=run, increasing=False).blocks]
        run, rise = np.diff(fpr[points]), np.diff(tpr[points])
        turns = rise[:-1] * run[1:] > rise[1:] * run[:-1] * (1 + COLLINEAR)
        points = points[np.concatenate([[True], turns, [True]])]
    return points


def area(fpr: Floats, tpr: Floats, max_fpr: float) -> float:
    """The area under a line that runs from FPR 0 to FPR 1, as far as max_fpr."""
    end = int(fpr.searchsorted(max_fpr, "right"))
    twice = np.diff(fpr[:end]) @ (tpr[: end - 1] + tpr[1:end])
    if end < len(fpr):
        last = np.interp(max_fpr, fpr[end - 1 : end + 1], tpr[end - 1 : end + 1])
        twice += (max_fpr - fpr[end - 1]) * (tpr[end - 1] + last)
    return min(float(twice) / 2, max_fpr)
