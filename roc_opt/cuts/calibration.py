"""From held-out scores to log-odds, by Platt's method."""

import numpy as np

from roc_opt.arrays import Bools, Floats

LEAST_SLOPE = 0.01
"""For each deviation. A score that folds find useless still keeps its order."""
MOST_STEPS, PASSES = 50, 5


def platt(scores: Floats, positive: Bools, weight: Floats) -> tuple[float, float]:
    """The slope and the shift. A weight counts cases, and each class imagines one of the other.

    n cases cannot show odds beyond n to 1, so a score that far out counts as if it lay there.
    """
    sizes = np.bincount(positive, weight, 2)
    target, furthest = (
        np.where(positive, 1 - 1 / (sizes[1] + 2), 1 / (sizes[0] + 2)),
        np.log(sizes.sum() + 2),
    )
    for _ in range(PASSES):
        centre = float(weight @ scores / sizes.sum())
        deviation = float(weight @ (scores - centre) ** 2 / sizes.sum()) ** 0.5 or 1.0
        X = np.array([(scores - centre) / deviation, np.ones(len(scores))])
        slope, shift = logistic_line(X, target, weight)
        if slope < LEAST_SLOPE:
            slope, shift = LEAST_SLOPE, logistic_line(X[1:], target, weight, LEAST_SLOPE * X[0])[0]
        slope /= deviation
        shift -= slope * centre
        if np.abs(slope * scores + shift).max() < 1.2 * furthest:
            break
        scores = scores.clip((-furthest - shift) / slope, (furthest - shift) / slope)
    return float(slope), float(shift)


def logistic_line(
    X: Floats, target: Floats, weight: Floats, offset: Floats | float = 0.0
) -> Floats:
    """For one or two features, (features, rows), with no penalty. A saved rule needs no solver."""

    def loss(odds: Floats) -> float:
        return float(weight @ (np.log1p(np.exp(-np.abs(odds))) + odds * ((odds > 0) - target)))

    point, odds = np.zeros(len(X)), offset + np.zeros(len(target))
    least = loss(odds)
    for _ in range(MOST_STEPS):
        chance = logistic(odds)
        slope = X @ (weight * (target - chance))
        step = np.linalg.lstsq((X * (weight * chance * (1 - chance))) @ X.T, slope)[0]
        if slope @ step < 1e-7 * least:  # Newton's last step squares that.
            return point + step
        while (found := loss(moved := odds + step @ X)) > least:
            step /= 2
        point, odds, least = point + step, moved, found
    return point


def logistic(odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-odds.clip(-700, 700))))
