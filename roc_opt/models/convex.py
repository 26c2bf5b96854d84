"""The problem with a convex loss V, in CVXPY.

f(x) = xᵀβ + b,    miss = (1/n₊) Σ₊ V(f(xᵢ)),    false_alarm = (1/n₋) Σ₋ V(−f(xⱼ))

weighted:     minimise (1 − w) (n₊/n) miss + w (n₋/n) false_alarm + R(β)
constrained:  minimise miss + R(β)  subject to  false_alarm ≤ α
"""

from typing import Any

import cvxpy as cp
import numpy as np

from roc_opt.models.penalty import Penalty
from roc_opt.models.statement import Statement
from roc_opt_solvers.cvxpy_backend import LOSS_ATOMS


def convex_model(statement: Statement) -> cp.Problem:
    X, positive, share = statement.sample.X, statement.sample.positive, statement.share
    goal, V = statement.goal, LOSS_ATOMS[statement.loss.name]
    coef = cp.Variable(statement.n_features, name="coef")
    intercept = cp.Variable(name="intercept")

    miss = share[positive] @ V(X[positive] @ coef + intercept)
    false_alarm = share[~positive] @ V(-X[~positive] @ coef - intercept)

    objective = goal.risk(miss, false_alarm) + penalty_expression(statement.penalty, coef)
    constraints = []
    if goal.budget is not None:
        constraints.append(goal.load(miss, false_alarm) <= goal.budget)
    if not statement.region.is_everywhere:
        rows, floor = statement.region.inequalities
        constraints.append(rows @ coef >= floor)
    return cp.Problem(cp.Minimize(objective), constraints)


def penalty_expression(penalty: Penalty, coef: cp.Variable) -> Any:
    """R(β) = (l2/2) (β − β₀)ᵀ M (β − β₀) + l1 ‖β‖₁, without the terms that are zero."""
    shift = coef if penalty.center is None else coef - penalty.center
    metric = np.eye(coef.size) if penalty.metric is None else penalty.metric
    ridge = penalty.l2 / 2 * cp.quad_form(shift, cp.psd_wrap(metric)) if penalty.l2 else 0
    lasso = penalty.l1 * cp.norm1(coef) if penalty.l1 else 0
    return ridge + lasso
