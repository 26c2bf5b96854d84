"""A problem with a convex loss V, in CVXPY. This model is both exported and solved.

minimise    Σ costᵢ V(zᵢ) + R(β)
subject to  Σ loadₖᵢ V(zᵢ) ≤ budgetₖ for each k,    β in the region

The margins are zᵢ = yᵢ (xᵢᵀβ + b). Under a bound on FPR each positive costs 1/n₊, and each negative
loads the budget α by 1/n₋.
"""

from typing import Any

import cvxpy as cp
import numpy as np

from roc_opt.arrays import Floats
from roc_opt_solvers.losses import Hinge, Loss, SquaredHinge
from roc_opt_solvers.program import Regulariser, RowProgram


def convex_model(program: RowProgram, unit: float = 1.0) -> cp.Problem:
    """``unit`` multiplies the objective and the budget rows, to suit a solver's tolerances."""
    coef = cp.Variable(program.X.shape[1], name="coef")
    intercept = cp.Variable(name="intercept")
    # The signs go into the data: CVXPY's bound propagation misreads multiply(y, X @ coef).
    y, signed_X = program.sign, program.X * program.sign[:, None]

    def total(price: Floats, V: Loss) -> Any:
        rows = price > 0
        if not rows.any():
            return 0 * (cp.sum(coef) + intercept)
        return unit * price[rows] @ V.cvxpy(signed_X[rows] @ coef + y[rows] * intercept)

    objective = total(program.row_cost, program.loss) + penalty(program.regulariser, coef, unit)
    # A sum of squares held at zero has no multiplier; the hinge states the same and has one.
    at_zero = Hinge() if isinstance(program.loss, SquaredHinge) else program.loss
    constraints = [
        total(load, program.loss if budget else at_zero) <= unit * budget
        for load, budget in zip(program.loads, program.budgets, strict=True)
    ]
    if not program.region.is_everywhere:
        rows, floor = program.region.inequalities
        constraints.append(rows @ coef >= floor)
    return cp.Problem(cp.Minimize(objective), constraints)


def penalty(R: Regulariser, coef: cp.Variable, unit: float) -> Any:
    """R(β) = ½ (β − β₀)ᵀ Q (β − β₀) + Σ l1ⱼ |βⱼ|, without the terms that are zero."""
    half = unit / 2 * R.quadratic
    ridge = cp.quad_form(coef - R.center, cp.psd_wrap(half)) if half.any() else 0
    lasso = unit * R.l1 @ cp.abs(coef) if np.any(R.l1) else 0
    return ridge + lasso
