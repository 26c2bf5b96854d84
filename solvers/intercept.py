"""The largest intercept that a budget on the negative rows allows.

Raising b lowers the loss of every positive row and raises that of every negative one. So for
any β the best b spends the whole budget, and one search in one dimension finds it.
"""

import math
from copy import copy

import numpy as np

from .arrays import Floats
from .program import MarginProgram

MAX_STEPS = 200
RELATIVE_TOLERANCE = 1e-13
LAST_STEP = 1e-5
"""On a smooth loss, a step this short leaves an error of about its cube."""


class InterceptSearch:
    """The search for one program, whose budget must be one that a large b overspends."""

    def __init__(self, program: MarginProgram) -> None:
        load = program.row_load
        self.rows = np.flatnonzero(load > 0)
        self.load, self.loss, self.budget = load.take(self.rows), program.loss, program.budget
        self.is_smooth = not program.loss.reaches_zero

    def at_budget(self, budget: float) -> "InterceptSearch":
        other = copy(self)
        other.budget = budget
        return other

    def __call__(self, scores: Floats, guess: float) -> float:
        """Halley's method inside a bracket, given every row's xᵀβ."""
        margins = -scores.take(self.rows)
        tolerance = RELATIVE_TOLERANCE * self.budget
        low, high, intercept = -math.inf, math.inf, guess
        reach = stride = 1.0
        for _ in range(MAX_STEPS):
            value, slope, curvature = self.loss.derivatives(margins - intercept)
            excess, rate = float(self.load @ value) - self.budget, -float(self.load @ slope)
            if abs(excess) <= tolerance and rate > 0:
                return intercept
            if excess <= tolerance:
                low = intercept
            else:
                high = intercept
            if high - low <= RELATIVE_TOLERANCE * (1 + abs(intercept)):
                break
            step = -excess / rate if rate > 0 else math.copysign(math.inf, tolerance - excess)
            if self.is_smooth and abs(step) < reach:
                step /= max(1 + 0.5 * step * float(self.load @ curvature) / rate, 0.5)
                if abs(step) < LAST_STEP:
                    return intercept + step
            # Steps are trusted only while they shrink.
            if abs(step) < reach and low < intercept + step < high:
                reach = 0.7 * abs(step)
            elif math.isinf(high - low):
                step, stride = math.copysign(stride, step), 4 * stride
                reach = min(stride, 4 * reach)
            else:
                step, reach = (low + high) / 2 - intercept, high - low
            intercept += step
        return low if math.isfinite(low) else intercept


def spends_on_negatives_only(program: MarginProgram) -> bool:
    """Whether the program has the shape in which the budget fixes the intercept."""
    return program.load[1] > 0 and program.load[0] == 0 and program.cost[1] == 0
