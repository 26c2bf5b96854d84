"""The least of a quadratic within bounds, by guessing which bounds hold and correcting the guess.

From one Newton step to the next the guess hardly changes, so one or two factors do. The corrections
can go round in a circle, and the caller then needs a surer method.
"""

import numpy as np
from scipy.linalg import lapack

from ..arrays import Floats

MOST_GUESSES = 12


def step_in_box(hessian: Floats, gradient: Floats, lower: Floats, upper: Floats) -> Floats | None:
    """The s within the bounds that minimises gradientᵀs + ½ sᵀ hessian s; None if none is found."""
    at_lower, at_upper = (lower >= 0) & (gradient > 0), (upper <= 0) & (gradient < 0)
    for _ in range(MOST_GUESSES):
        free = ~(at_lower | at_upper)
        step = np.where(at_lower, lower, np.where(at_upper, upper, 0.0))
        if free.any():
            descent = -(gradient + hessian @ step)[free]
            _, step[free], failed = lapack.dposv(hessian[free][:, free], descent)
            if failed:
                return None
        slope = gradient + hessian @ step
        below = np.where(free, step < lower, slope > 0) & (~at_upper | (lower == upper))
        above = np.where(free, step > upper, slope < 0) & (~at_lower | (lower == upper))
        if (below == at_lower).all() and (above == at_upper).all():
            return step
        at_lower, at_upper = below, above
    return None
