"""Newton's method for smooth losses, with quasi-Newton steps between Hessians.

A Hessian costs several gradients, so it is kept and updated (BFGS) while progress is quick.
"""

import math

import numpy as np
from scipy.linalg import lapack

from ..arrays import Floats
from ..program import MarginProgram, Program
from ..result import NO_LIMIT, Result, Settings, Status
from .columns import on_few_columns
from .quadratic import Explicit, Factored, constrained_step, is_free
from .smooth import Evaluation, SmoothFunction

MAX_ITERATIONS = 500
MAX_HALVINGS = 30
LEAST_CURVATURE = 1e-10
SLOW_PROGRESS = 0.3
LEAST_DAMPING = 0.02
COLUMNS_PER_REUSE = 8
CONVEX_PATIENCE = 8
STALLED_GAIN = 1e-9
"""If rounding stops the line search, a point that expects to gain less than this is accepted."""
STEP_ERROR = 1e-7
"""A step that expects to lose more than this share of the objective was solved wrongly."""
QUICK_ITERATIONS = 40
"""After this many, convex Hessians take every row: an outlier matters despite its low curvature."""


def solve_smooth(program: MarginProgram, start: Result, settings: Settings) -> Result:
    # A budget fixes the intercept only if positives alone cost, and negatives alone spend.
    if program.has_budget and (program.load[0] or program.cost[1] or program.budget <= 0):
        return Result(Status.FAILED)
    return on_few_columns(_solve, program, start, settings)


def _solve(program: MarginProgram, start: Result, settings: Settings) -> tuple[Result, Floats]:
    point = first_point(program, start)
    status, here = minimise(SmoothFunction(program).at(point, program.X @ point[:-1]), settings)
    return Result(status, here.point, here.objective, None, here.multiplier), here.score_gradient


def first_point(program: Program, start: Result) -> Floats:
    """The start, or else the penalty's centre, moved into the region."""
    point = np.append(program.regulariser.center, 0.0) if start.point is None else start.point
    region = program.region
    if not len(region.rows):
        return np.append(point[:-1].clip(region.lower, region.upper), point[-1])
    if region.violation(point[:-1]) > 0:
        flat = np.zeros_like(point), np.eye(len(point))
        point = point + constrained_step(program, point, *flat, NO_LIMIT)
    return point


def minimise(
    here: Evaluation, settings: Settings, iterations: int = MAX_ITERATIONS
) -> tuple[Status, Evaluation]:
    program = here.function.program
    converged = Status.OPTIMAL if program.loss.convex else Status.LOCAL
    patience = 1 + len(here.point) // COLUMNS_PER_REUSE
    if program.loss.convex:
        patience = min(patience, CONVEX_PATIENCE + len(here.point) // 100)
    model: Explicit | Factored | None = None
    damping = 0.0
    age, last_gain, radius, status = 0, np.inf, np.inf, Status.ITERATION_LIMIT
    for iteration in settings.in_time(range(iterations)):
        if model is None:
            every_row = program.loss.convex and iteration >= QUICK_ITERATIONS
            hessian, damping = _damped(here, damping, every_row, settings)
            if settings.expired:  # The Hessian may lack some rows.
                break
            age, steps = 0, patience + QUICK_ITERATIONS
            model = Factored(hessian, steps) if is_free(program) else Explicit(hessian, settings)
        step, gain = model.step(here)
        if settings.expired:  # A step that was cut short proves nothing.
            break
        if gain < -STEP_ERROR * (1 + here.objective):
            if age == 0:
                status = Status.INACCURATE
                break
            model = None
            continue
        if gain <= settings.tolerance:
            status = converged
            break
        there, length, radius = _line_search(here, step, gain, radius)
        if there is here and age == 0:
            status = converged if gain <= STALLED_GAIN else Status.INACCURATE
            break
        age += 1
        damping = damping / 2 if length == 1 else min(max(3 * damping, LEAST_DAMPING), 1.0)
        slow = length < 1 or gain > SLOW_PROGRESS * last_gain
        if (slow and age > patience) or not model.learn(*_secant(here, there), length):
            model = None
        here, last_gain = there, gain
    return (status if status == converged else settings.unless_late(status)), here


def _damped(
    here: Evaluation, damping: float, every_row: bool, settings: Settings
) -> tuple[Floats, float]:
    """A positive definite stand-in for the Hessian, and the damping that it took.

    Damping discounts the downward curvature. At 1 none is left, as in a DC step.
    """
    upward, downward = here.curvatures(every_row, settings)
    upward.flat[:: len(upward) + 1] += LEAST_CURVATURE * (upward.diagonal() + LEAST_CURVATURE)
    if not downward.any():
        return upward, damping
    # Half the damping must do, or the matrix would be nearly singular and the step wild.
    while damping < 1 and not settings.expired:
        trial = downward * (damping / 2 - 1)
        trial += upward
        if not lapack.dpotrf(trial.T, lower=True, clean=False, overwrite_a=True)[1]:
            break
        damping = max(1.6 * damping, LEAST_DAMPING)
    return upward - (1 - min(damping, 1.0)) * downward, damping


def _line_search(
    here: Evaluation, step: Floats, gain: float, radius: float
) -> tuple[Evaluation, float, float]:
    """A point that keeps a share of the expected gain (or ``here``), its step length, and the
    radius for next time: how far the scores may move at the first try."""
    function = here.function
    change = function.program.X @ step[:-1]
    if function.intercept:
        step = np.append(step[:-1], here.intercept_change(change))
    distance = max(_size(change + step[-1]), 1e-300)
    # Where the loss is nearly flat a Newton step is huge; scores may grow only so fast.
    if distance > 2:
        radius = min(radius, 2 + _size(here.scores + here.point[-1]))
    length = min(1.0, radius / distance)
    for halvings in range(MAX_HALVINGS):
        there = function.at(here.point + length * step, here.scores + length * change)
        gained = here.objective - there.objective
        if gained > 1e-2 * length * gain:
            return there, length, length * distance * (1.5 if halvings else 3.0)
        # The minimum of the parabola through what is known, kept within sane limits.
        length *= min(0.5, max(0.1, 0.5 * length * gain / (length * gain - gained)))
    return here, 0.0, np.inf


def _size(scores: Floats) -> float:
    return math.sqrt(scores @ scores / len(scores))


def _secant(here: Evaluation, there: Evaluation) -> tuple[Floats, Floats]:
    """The move between the points, and the change of gradient."""
    moved = there.point - here.point
    if here.function.intercept:
        moved[-1] = 0.0
    return moved, there.gradient - here.gradient
