"""From held-out scores to log-odds, by Platt's method."""

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt_solvers.direct.logistic import logistic_regression

SPREAD = 100.0
"""On scores of this deviation, the fit's ridge is as good as none."""
LEAST_SLOPE = 0.01
"""For each deviation. A score that folds find useless still keeps its order."""


def platt(scores: Floats, positive: Bools, weight: Floats) -> tuple[float, float]:
    """The slope and the shift. A weight counts cases, and each class imagines one of the other."""
    sizes, centre = np.bincount(positive, weight, 2), float(np.average(scores, weights=weight))
    deviation = float(np.average((scores - centre) ** 2, weights=weight)) ** 0.5 or 1.0
    target = np.where(positive, 1 - 1 / (sizes[1] + 2), 1 / (sizes[0] + 2))
    X = np.tile(SPREAD * (scores - centre) / deviation, 2)[:, None]
    sides = np.arange(len(X)) < len(scores)
    slope, shift = logistic_regression(X, sides, np.append(weight * target, weight * (1 - target)))
    slope = max(slope * SPREAD, LEAST_SLOPE) / deviation
    return float(slope), float(shift - slope * centre)
