"""The logistic fit, which begins a search and is the last resort of a solve out of time."""

from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, minimize

from roc_opt.algorithms.continuous.refining import ROUGH, refined
from roc_opt.arrays import Floats
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.direct.newton import first_point
from roc_opt_solvers.direct.smooth import SmoothFunction
from roc_opt_solvers.losses import Logistic
from roc_opt_solvers.program import MarginProgram, Program, Regulariser
from roc_opt_solvers.result import Result, Settings, Status

LEAST_RIDGE = 1e-6
LATE_STEPS = 15


def logistic_fit(program: Program, settings: Settings) -> Result:
    """With equal weight on the two signs. Out of time, a few steps that need no Hessian end it."""
    weight, positive, region = program.weight, program.sign > 0, program.region
    weight = weight / np.where(positive, weight @ positive, weight @ ~positive).clip(min=1e-9)
    rest = Logistic(), with_some_ridge(program.regulariser), region, (0.5, 0.5)
    logistic = MarginProgram(program.X, program.sign, weight, *rest)
    fit, function = refined(logistic, COLD, settings, ROUGH), SmoothFunction(logistic)
    if fit.status != Status.TIME_LIMIT:
        return fit

    def with_gradient(point: Floats) -> tuple[float, Floats]:
        here = function.at(point, program.X @ point[:-1])
        return here.objective - float(program.regulariser.l1 @ np.abs(point[:-1])), here.gradient

    box = Bounds(np.append(region.lower, -np.inf), np.append(region.upper, np.inf))
    start = first_point(program, fit)
    late = minimize(with_gradient, start, jac=True, bounds=box, options={"maxiter": LATE_STEPS})
    return Result(Status.TIME_LIMIT, first_point(program, Result(Status.FEASIBLE, late.x)))


def with_some_ridge(penalty: Regulariser) -> Regulariser:
    """With no penalty at all, β would grow without end."""
    bare = penalty.diagonal + penalty.l1 == 0
    if not bare.any():
        return penalty
    ridge = LEAST_RIDGE * bare
    added = ridge if penalty.curvature.ndim == 1 else np.diag(ridge)
    return replace(penalty, curvature=penalty.curvature + added)
