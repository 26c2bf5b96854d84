"""The best intercept for a given β.

Raising b lowers the loss of every positive row and raises that of every negative one. So under a
budget on the negative rows the best b spends it all, and one search in one dimension finds it.
"""

import math

import numpy as np

from .arrays import Floats
from .program import MarginProgram, Program

MAX_STEPS = 200
RELATIVE_TOLERANCE = 1e-13
LAST_STEP = 1e-5
"""On a smooth loss, a step this short leaves an error of about its cube."""
CUTS, FAR, FARTHEST = 33, 40.0, 300.0
OVERSPENT = 1e-8


class InterceptSearch:
    """The search for one of a program's budgets, which a large b must overspend."""

    def __init__(self, program: Program, which: int = 0) -> None:
        by_row = program.by_row()
        self.rows = np.flatnonzero(by_row.loads[which] > 0)
        self.load, self.budget = by_row.loads[which].take(self.rows), float(by_row.budgets[which])
        self.loss = program.loss
        self.is_smooth = not program.loss.reaches_zero

    def __call__(self, scores: Floats, guess: float, budget: float | None = None) -> float:
        """Halley's method inside a bracket, given every row's xᵀβ."""
        margins, budget = -scores.take(self.rows), self.budget if budget is None else budget
        tolerance = RELATIVE_TOLERANCE * budget
        low, high, intercept = -math.inf, math.inf, guess
        reach = stride = 1.0
        for _ in range(MAX_STEPS):
            value, slope, curvature = self.loss.derivatives(margins - intercept)
            excess, rate = float(self.load @ value) - budget, -float(self.load @ slope)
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


def best_intercept(program: Program, scores: Floats, guess: float) -> float:
    """The best b that meets the budgets, or else breaks them least, given every row's xᵀβ."""
    if isinstance(program, MarginProgram) and program.budget < 1:  # A larger one may not bind.
        return InterceptSearch(program)(scores, guess) if program.has_budget else guess
    program = program.by_row()
    least, most = np.outer(
        program.loss.value(np.array([FARTHEST, -FARTHEST])), program.loads.sum(1)
    )
    can_bind = (least <= program.budgets) & (program.budgets < most - OVERSPENT)
    if (side := spending_side(program)) and can_bind.any():
        searches = [InterceptSearch(program, k) for k in np.flatnonzero(can_bind).tolist()]
        return side * min(search(side * scores, side * guess) for search in searches)
    cuts = np.quantile(scores, np.sin(np.linspace(0, np.pi / 2, CUTS)) ** 2)
    tried = [guess, *-cuts, -cuts[-1] - 1, 1 - cuts[0], -cuts[-1] - FAR, FAR - cuts[0]]
    sums = [program.prices @ program.loss.value(program.sign * (scores + b)) for b in tried]
    risk, excess = np.array(sums)[:, 0], np.array(sums)[:, 1:] - program.budgets
    return float(tried[np.lexsort((risk, excess.max(axis=1, initial=OVERSPENT)))[0]])


def spending_side(program: Program) -> int:
    """1 if only misses cost and only calls load the budgets; −1 the other way round; else 0."""
    prices = program.by_row().prices
    misses, calls = (prices @ (program.sign == sign) > 0 for sign in (1, -1))
    return 1 if not (calls[0] or misses[1:].any()) else -int(not (misses[0] or calls[1:].any()))
