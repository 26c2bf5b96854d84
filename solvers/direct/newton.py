"""Newton's method for smooth losses, with quasi-Newton steps between Hessians.

A Hessian costs several gradients, so it is kept and updated (BFGS) while progress is quick.
With an l1 term, bounds or linear rows, each step is a small quadratic program.
"""

import math

import numpy as np
from scipy.linalg import lapack

from ..arrays import Floats
from ..intercept import spends_on_negatives_only
from ..losses import Hinge
from ..program import MarginProgram, Program, Regulariser
from ..result import Result, Settings, Status
from .hinge import solve_hinge
from .smooth import Evaluation, SmoothFunction

MAX_ITERATIONS = 500
MAX_HALVINGS = 30
LEAST_CURVATURE = 1e-10
SLOW_PROGRESS = 0.3
LEAST_DAMPING = 0.02
COLUMNS_PER_REUSE = 8
STALLED_GAIN = 1e-9
"""If rounding stops the line search, a point that expects to gain less than this is accepted."""
STEP_ERROR = 1e-7
"""A step that expects to lose more than this share of the objective was solved wrongly."""
QUICK_ITERATIONS = 40
"""After this many, convex Hessians take every row: an outlier matters though it hardly bends."""


def solve_smooth(program: MarginProgram, start: Result, settings: Settings) -> Result:
    if program.has_budget and not (spends_on_negatives_only(program) and program.budget > 0):
        return Result(Status.FAILED)
    point = first_point(program, start)
    status, here = minimise(SmoothFunction(program).at(point, program.X @ point[:-1]), settings)
    return Result(status, here.point, here.objective, None, here.multiplier)


def first_point(program: Program, start: Result) -> Floats:
    """The start, or else the penalty's centre, moved into the region."""
    point = np.append(program.regulariser.center, 0.0) if start.point is None else start.point
    if program.region.violation(point[:-1]) > 0:
        point = point + _constrained_step(program, point, np.zeros_like(point), np.eye(len(point)))
    return point


def minimise(
    here: Evaluation, settings: Settings, iterations: int = MAX_ITERATIONS
) -> tuple[Status, Evaluation]:
    program = here.function.program
    converged = Status.OPTIMAL if program.loss.convex else Status.LOCAL
    patience = 1 + len(here.point) // COLUMNS_PER_REUSE
    hessian: Floats | None = None
    damping = 0.0
    age, last_gain, radius, status = 0, np.inf, np.inf, Status.ITERATION_LIMIT
    for iteration in range(iterations):
        if hessian is None:
            every_row = program.loss.convex and iteration >= QUICK_ITERATIONS
            (hessian, damping), age = _damped(here, damping, every_row), 0
        step, gain = _step(here, hessian)
        if gain < -STEP_ERROR * (1 + here.objective):
            if age == 0:
                status = Status.INACCURATE
                break
            hessian = None
            continue
        if gain <= settings.tolerance:
            status = converged
            break
        if settings.expired:
            status = Status.TIME_LIMIT
            break
        there, length, radius = _line_search(here, step, gain, radius)
        if there is here and age == 0:
            status = converged if gain <= STALLED_GAIN else Status.INACCURATE
            break
        age += 1
        damping = damping / 2 if length == 1 else min(max(3 * damping, LEAST_DAMPING), 1.0)
        slow = length < 1 or gain > SLOW_PROGRESS * last_gain
        hessian = None if slow and age > patience else _update(hessian, here, there)
        here, last_gain = there, gain
    return status, here


def _damped(here: Evaluation, damping: float, every_row: bool) -> tuple[Floats, float]:
    """A positive definite stand-in for the Hessian, and the damping that it took.

    Damping discounts the downward curvature. At 1 none is left, as in a DC step.
    """
    upward, downward = here.curvatures(every_row)
    upward.flat[:: len(upward) + 1] += LEAST_CURVATURE * (upward.diagonal() + LEAST_CURVATURE)
    # Half the damping must do, or the matrix would be nearly singular and the step wild.
    while damping < 1 and lapack.dpotrf(upward - (1 - damping / 2) * downward)[1] != 0:
        damping = max(1.6 * damping, LEAST_DAMPING)
    return upward - (1 - min(damping, 1.0)) * downward, damping


def _step(here: Evaluation, hessian: Floats) -> tuple[Floats, float]:
    """The step to the minimum of the quadratic model, and its gain to first order."""
    program, point, gradient = here.function.program, here.point, here.gradient
    l1 = program.regulariser.l1
    if program.region.is_everywhere and not l1.any():
        step = _solve(hessian, -gradient)
        return step, -float(gradient @ step)
    step = _constrained_step(program, point, gradient, hessian)
    return step, -float(gradient @ step + l1 @ (np.abs(point + step) - np.abs(point))[:-1])


def _solve(hessian: Floats, vector: Floats) -> Floats:
    _, solution, failed = lapack.dposv(hessian, vector)
    return np.asarray(np.linalg.lstsq(hessian, vector)[0] if failed else solution)


def _constrained_step(program: Program, point: Floats, gradient: Floats, hessian: Floats) -> Floats:
    # The intercept is free, so it follows the coefficients and leaves a Schur complement.
    follow = hessian[-1, :-1] / hessian[-1, -1]
    reduced = hessian[:-1, :-1] - np.outer(follow, hessian[-1, :-1])
    free_minimum = point[:-1] - _solve(reduced, gradient[:-1] - follow * gradient[-1])
    model = Regulariser(reduced, free_minimum, program.regulariser.l1)
    none = np.empty(0)
    no_rows = MarginProgram(program.X[:0], none, none, Hinge(), model, program.region, (0.0, 0.0))
    moved = solve_hinge(no_rows, Result(Status.FEASIBLE, point)).point
    assert moved is not None
    in_coef = moved[:-1] - point[:-1]
    return np.append(in_coef, -gradient[-1] / hessian[-1, -1] - follow @ in_coef)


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


def _update(hessian: Floats, here: Evaluation, there: Evaluation) -> Floats | None:
    """The BFGS update, or None if the curvature along the step was not positive."""
    moved, turned = there.point - here.point, there.gradient - here.gradient
    if here.function.intercept:
        moved[-1] = 0.0
    expected = hessian @ moved
    seen, modelled = moved @ turned, moved @ expected
    if not 0 < 1e-2 * modelled < seen:
        return None
    return hessian + np.outer(turned, turned / seen) - np.outer(expected, expected / modelled)
