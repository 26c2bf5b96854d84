"""Smooth programs with several budgets, by the augmented Lagrangian method.

With gₖ the overspending of budget k, Newton's method minimises

    objective + Σ μₖ² / (2 ρₖ),    where μₖ = max(0, λₖ + ρₖ gₖ).

Its gradient is that of the Lagrangian at the prices μ. So μ becomes the next λ, and a minimum at
which λ no longer moves meets the optimality conditions.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..program import RowProgram
from ..result import NO_LIMIT, Result, Settings, Status
from .newton import first_point, minimise
from .smooth import Evaluation, SmoothFunction

MAX_ROUNDS = 25
ITERATIONS_A_ROUND = 60
FIRST_STIFFNESS = 2.0
MOST_STIFFNESS = 1e7
"""Budgets that are still overspent at this stiffness are out of reach from here."""
LEAST_SIZE = 1e-3
OVERSPENT = 1e-9


class Augmented(SmoothFunction):
    program: RowProgram

    def __init__(self, program: RowProgram, prices: Floats, stiffness: Floats) -> None:
        super().__init__(program)
        self.prices, self.stiffness = prices, stiffness

    def at(self, point: Floats, scores: Floats) -> "AugmentedEvaluation":
        program = self.program
        value, slope, curvature = program.loss.derivatives(program.sign * (scores + point[-1]))
        totals = program.prices @ value
        excess = totals[1:] - program.budgets
        with np.errstate(over="ignore"):  # The line search rejects such a point.
            prices = np.maximum(self.prices + self.stiffness * excess, 0.0)
            charge = ((prices - self.prices) * (prices + self.prices) / self.stiffness).sum() / 2
        objective = float(totals[0] + charge) + program.regulariser.value(point[:-1])
        return AugmentedEvaluation(self, point, scores, objective, slope, curvature, excess, prices)


@dataclass(frozen=True, eq=False)
class AugmentedEvaluation(Evaluation):
    function: Augmented
    excess: Floats
    prices: Floats

    @cached_property
    def _signed_price(self) -> Floats:
        program = self.function.program
        return np.asarray(np.append(1.0, self.prices) @ program.prices * program.sign)

    def curvatures(
        self, every_row: bool = False, settings: Settings = NO_LIMIT
    ) -> tuple[Floats, Floats]:
        upward, downward = super().curvatures(every_row, settings)
        program, binding = self.function.program, self.prices > 0
        slopes = program.loads[binding] * (program.sign * self.row_slope)
        normals = np.column_stack([slopes @ program.X, slopes.sum(axis=1)])
        return upward + normals.T * self.function.stiffness[binding] @ normals, downward


def solve_budgets(program: RowProgram, start: Result, settings: Settings) -> Result:
    point = first_point(program, start)
    scores = program.X @ point[:-1]
    # A budget's own size is the scale on which overspending it matters; near its ceiling of 1,
    # so is the room that it leaves.
    size = np.maximum(program.budgets, LEAST_SIZE)
    room = np.abs(program.loads.sum(axis=1) - program.budgets).clip(min=0.05)
    size, stiffness = np.minimum(size, room), np.full(len(size), FIRST_STIFFNESS)
    prices = np.nan_to_num(start.multipliers)
    if len(prices) != len(size):
        prices = np.zeros(len(size))

    is_exact = settings.tolerance < OVERSPENT
    allowed = OVERSPENT if is_exact else 100 * settings.tolerance * size
    error, status = np.full(len(size), np.inf), Status.ITERATION_LIMIT
    tolerance = max(settings.tolerance, 1e-5) if program.has_budget else settings.tolerance
    for _ in range(MAX_ROUNDS):
        function = Augmented(program, prices, stiffness / size**2)
        rough = replace(settings, tolerance=tolerance)
        ended, here = minimise(function.at(point, scores), rough, ITERATIONS_A_ROUND)
        assert isinstance(here, AugmentedEvaluation)
        # A budget is settled if it is spent exactly, or has room and no price.
        previous, error = error, np.abs(here.prices - prices) / function.stiffness
        point, scores, prices = here.point, here.scores, here.prices
        settled = (error <= allowed).all() and tolerance <= settings.tolerance
        if ended == Status.TIME_LIMIT or (settled and ended != Status.ITERATION_LIMIT):
            status = ended
            break
        slow = (error > allowed) & (error > 0.05 * previous)
        if (slow & (stiffness >= MOST_STIFFNESS)).any():
            status = Status.INACCURATE
            break
        stiffness = np.where(slow, 5 * stiffness, stiffness)
        # Newton's method must see a gain in removing the error that is left.
        gain = float(function.stiffness @ error**2)
        tolerance = min(tolerance, max(1e-3 * gain, min(settings.tolerance, 1e-2 * gain), 1e-15))
    return Result(status, point, program.objective(point)).priced(prices)
