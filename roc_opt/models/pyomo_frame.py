"""What every Pyomo model of a problem has. The models differ only in each row's loss."""

import numpy as np
import pyomo.environ as pyo

from roc_opt.errors import InputError
from roc_opt.models.statement import Statement
from roc_opt_solvers.pyomo_parts import add_penalty, add_rule, dot

LARGEST_COEFFICIENT = 1e15
"""Given a coefficient this large, HiGHS drops every row and still reports an optimum."""


def begin_model(statement: Statement, name: str) -> pyo.ConcreteModel:
    """The rule (``coef``, ``intercept``), its ``penalty``, and each row's ``margin``."""
    X, positive, y = statement.sample.X, statement.sample.positive, statement.sign
    if np.abs(X).max() >= LARGEST_COEFFICIENT:
        raise InputError("X holds a value of 1e15 or more, which solvers misread; rescale it.")
    model = pyo.ConcreteModel(name)
    add_rule(model, statement.region)
    add_penalty(model, statement.penalty.regulariser(statement.n_features))
    model.rows = pyo.Set(initialize=range(len(X)), doc="rows of X")
    model.positives = pyo.Set(initialize=np.flatnonzero(positive).tolist(), doc="rows with y = +1")
    model.negatives = pyo.Set(initialize=np.flatnonzero(~positive).tolist(), doc="rows with y = −1")
    model.margin = pyo.Expression(
        model.rows,
        rule=lambda model, i: int(y[i]) * (dot(X[i], model.coef.values()) + model.intercept),
        doc="zᵢ = yᵢ (xᵢᵀβ + b)",
    )
    return model


def finish_model(model: pyo.ConcreteModel, statement: Statement) -> pyo.ConcreteModel:
    """The objective and the budget row, once the model has ``loss[i]`` for every row."""
    goal, positive, share = statement.goal, statement.sample.positive, statement.share
    model.miss = pyo.Expression(
        expr=dot(share[positive], (model.loss[i] for i in model.positives)),
        doc="the mean loss of the positives",
    )
    model.false_alarm = pyo.Expression(
        expr=dot(share[~positive], (model.loss[j] for j in model.negatives)),
        doc="the mean loss of the negatives",
    )
    model.objective = pyo.Objective(
        expr=goal.risk(model.miss, model.false_alarm) + model.penalty, doc="risk + R(β)"
    )
    if goal.budget is not None:
        model.budget = pyo.Constraint(
            expr=goal.load(model.miss, model.false_alarm) <= goal.budget,
            doc="the bound on FPR, or the floor on PPV",
        )
    return model
