"""The logistic fit, which begins a search and is the last resort of a solve out of time."""

from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import lsqr

from roc_opt.algorithms.continuous.refining import ROUGH, refined
from roc_opt.arrays import Floats
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.direct.newton import first_point
from roc_opt_solvers.losses import Logistic
from roc_opt_solvers.program import MarginProgram, Program, RowProgram
from roc_opt_solvers.result import NO_LIMIT, Result, Settings, Status

LEAST_RIDGE = 1e-6
QUICK_PRODUCTS, ROW_PRODUCTS = 10**7, 500
"""A fit whose Hessian takes fewer products lasts milliseconds. A row's own work counts too."""
QUICK_CELLS, FEWEST_ROWS, FEW_STEPS = 500_000, 200, 4


def is_quick(program: Program) -> bool:
    return bool(max(program.X.shape) <= _quick_rows(program))


def logistic_fit(program: Program, settings: Settings) -> Result:
    """With equal weight on the two signs. However little time is left, it ranks the rows."""
    if is_quick(program):
        return _fit(program, NO_LIMIT)
    if not settings.expired:
        fit = _fit(program, settings)
        if fit.status != Status.TIME_LIMIT or fit.coef.any():
            return fit
    rows, columns = _quick_rows(program), program.X.shape[1]
    if rows >= 4 * columns:
        return _fit(_few_rows(program, rows), NO_LIMIT)
    return _least_squares(_few_rows(program, max(QUICK_CELLS // columns, FEWEST_ROWS)))


def _quick_rows(program: Program) -> int:
    return int(QUICK_PRODUCTS // (program.X.shape[1] ** 2 + ROW_PRODUCTS))


def _fit(program: Program, settings: Settings) -> Result:
    penalty = program.regulariser
    weight = _balanced(program) if isinstance(program, RowProgram) else program.weight
    ridge = replace(penalty, quadratic=penalty.quadratic + LEAST_RIDGE * np.eye(len(penalty.l1)))
    rest = Logistic(), ridge, program.region, (0.5, 0.5)
    return refined(MarginProgram(program.X, program.sign, weight, *rest), COLD, settings, ROUGH)


def _few_rows(program: Program, size: int) -> RowProgram:
    """About so many rows, half of each sign, at even steps through the table."""
    classes = [np.flatnonzero((program.sign == sign) & (program.weight > 0)) for sign in (1, -1)]
    rows = np.concatenate([each[:: 1 + 2 * len(each) // size] for each in classes])
    rest = np.empty(0), Logistic(), program.regulariser, program.region
    return RowProgram(program.X[rows], program.sign[rows], program.weight[None, rows], *rest)


def _least_squares(program: RowProgram) -> Result:
    """A few steps towards the least-squares fit of the signs. They need no Hessian."""
    weight, sign = _balanced(program), program.sign
    mean, root = weight @ program.X / weight.sum(), np.sqrt(weight)
    A = (program.X - mean) * root[:, None]
    spread = np.sqrt(np.einsum("ij,ij->j", A, A) + program.regulariser.quadratic.diagonal() + 1e-12)
    A /= spread
    for _ in range(FEW_STEPS):
        coef = 2 * lsqr(A, root * sign, iter_lim=FEW_STEPS)[0] / spread
        barred = (coef != 0) & (coef.clip(program.region.lower, program.region.upper) == 0)
        if not barred.any():
            break
        A[:, barred] = 0.0
    rule = Result(Status.TIME_LIMIT, np.append(coef, -coef @ mean))
    return replace(rule, point=first_point(program, rule))


def _balanced(program: RowProgram) -> Floats:
    weight, positive = program.weight, program.sign > 0
    totals = np.where(positive, weight @ positive, weight @ ~positive)
    return np.asarray(weight / totals.clip(min=1e-9))
