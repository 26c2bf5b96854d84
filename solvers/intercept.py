"""The largest intercept that a budget on the negative rows allows.

Raising b lowers the loss of every positive row and raises that of every negative one. So for
any β the best b spends the whole budget, and one search in one dimension finds it.
"""

import math

import numpy as np

from .arrays import Floats
from .losses import Loss
from .program import MarginProgram

MAX_STEPS = 200
RELATIVE_TOLERANCE = 1e-13


class InterceptSearch:
    """The search for one program, whose budget must be one that a large b overspends."""

    def __init__(self, program: MarginProgram) -> None:
        self.rows = np.flatnonzero(program.row_load > 0)
        self.load = program.row_load[self.rows]
        self.loss: Loss = program.loss
        self.budget = program.budget

    def __call__(self, scores: Floats, guess: float) -> float:
        """Newton's method inside a bracket, given every row's xᵀβ."""
        margins = -scores.take(self.rows)
        tolerance = RELATIVE_TOLERANCE * self.budget
        low, high, intercept = -math.inf, math.inf, guess
        reach = stride = 1.0
        for _ in range(MAX_STEPS):
            value, slope, _ = self.loss.derivatives(margins - intercept)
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
            # Newton's steps are trusted only while they shrink.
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
