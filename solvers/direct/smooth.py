"""A smooth program as a function to minimise, with its budget row solved away.

With a budget, the intercept b(β) is the one that spends it. The gradient in β is then that of
the Lagrangian, at the multiplier which makes the Lagrangian flat in b.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats
from ..intercept import InterceptSearch
from ..program import MarginProgram, Program
from ..result import NO_LIMIT, Settings

BLOCK_ROWS = 2048
BLOCK_PRODUCTS = 10**10
"""A block of rows stays in cache, and is done within a fraction of a second."""
NEGLIGIBLE_CURVATURE = 1e-3
TINY = 1e-30


class SmoothFunction:
    def __init__(self, program: Program) -> None:
        self.program, by_row = program, program.by_row()
        has_search = isinstance(program, MarginProgram) and program.has_budget
        self.intercept = InterceptSearch(by_row) if has_search else None
        self.row_cost = by_row.row_cost
        self.signed_cost = self.row_cost * program.sign
        self.signed_load: Floats = by_row.loads.sum(axis=0) * program.sign

    def at(self, point: Floats, scores: Floats) -> "Evaluation":
        """The function at a point, given every row's xᵀβ. With a budget, b is only a guess."""
        program = self.program
        if self.intercept:
            point = np.append(point[:-1], self.intercept(scores, point[-1]))
        value, slope, curvature = program.loss.derivatives(program.sign * (scores + point[-1]))
        objective = float(self.row_cost @ value) + program.regulariser.value(point[:-1])
        return Evaluation(self, point, scores, objective, slope, curvature)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Derivatives cost a pass over the data each, so they wait until they are asked for."""

    function: SmoothFunction
    point: Floats
    scores: Floats
    objective: float
    row_slope: Floats
    row_curvature: Floats

    @cached_property
    def multiplier(self) -> float | None:
        if not self.function.intercept:
            return None
        gain = -float(self.function.signed_cost @ self.row_slope)
        return gain / max(float(self.function.signed_load @ self.row_slope), TINY)

    @cached_property
    def _signed_price(self) -> Floats:
        if self.multiplier is None:
            return self.function.signed_cost
        return self.function.signed_cost + self.multiplier * self.function.signed_load

    @cached_property
    def score_gradient(self) -> Floats:
        """The slope in each row's score."""
        return self._signed_price * self.row_slope

    @cached_property
    def gradient(self) -> Floats:
        """Of all but the l1 term."""
        program, slope = self.function.program, self.score_gradient
        penalty = program.regulariser
        in_coef = slope @ program.X + penalty.slope(self.point[:-1])
        return np.append(in_coef, 0.0 if self.function.intercept else slope.sum())

    def intercept_change(self, score_change: Floats) -> float:
        """How b must move, to first order, to keep the budget spent."""
        return -float(self._spending @ score_change)

    @cached_property
    def _spending(self) -> Floats:
        rate = self.function.signed_load * self.row_slope
        share: Floats = rate / max(rate.sum(), TINY)
        return share

    def curvatures(
        self, every_row: bool = False, settings: Settings = NO_LIMIT
    ) -> tuple[Floats, Floats]:
        """The Hessian as a difference of two positive semi-definite matrices."""
        program = self.function.program
        quadratic = program.regulariser.quadratic  # It refuses too many features.
        curvature = np.abs(self._signed_price) * self.row_curvature
        size = np.abs(curvature)
        cut = 0.0 if every_row else NEGLIGIBLE_CURVATURE * size.mean()
        upward, downward = (
            gram(program.X, size, rows, settings) for rows in (curvature > cut, curvature < -cut)
        )
        upward[:-1, :-1] += quadratic
        if self.function.intercept:
            # Along the budget's surface db = −mᵀdβ; b itself is no longer a variable.
            m = np.append(self._spending @ program.X, 0.0)
            for part in (upward, downward):
                tilt = 0.5 * part[-1, -1] * m - part[-1]
                part += np.array([m, tilt]).T @ [tilt, m]
                part[-1] = part[:, -1] = 0.0
            upward[-1, -1] = 1.0
        return upward, downward


def without_intercept(hessian: Floats) -> Floats:
    """The curvature in β that is left once a free intercept has followed: a Schur complement."""
    mixed = hessian[-1, :-1]
    return np.asarray(hessian[:-1, :-1] - np.outer(mixed, mixed) / hessian[-1, -1])


def gram(X: Floats, weight: Floats, chosen: Bools, settings: Settings = NO_LIMIT) -> Floats:
    """Σ weightᵢ (xᵢ, 1)(xᵢ, 1)ᵀ over the chosen rows, or over as many as there is time for."""
    size = X.shape[1] + 1
    total, rows = np.zeros((size, size)), np.flatnonzero(chosen)
    at_once = min(BLOCK_ROWS, 1 + BLOCK_PRODUCTS // size**2)
    for start in settings.in_time(range(0, len(rows), at_once)):
        block_rows = rows[start : start + at_once]
        root = np.sqrt(weight.take(block_rows))
        block = X.take(block_rows, axis=0)
        block *= root[:, None]
        total[:-1, :-1] += block.T @ block
        total[-1, :-1] += root @ block
        total[-1, -1] += root @ root
    total[:-1, -1] = total[-1, :-1]
    return total
