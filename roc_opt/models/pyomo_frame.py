"""What every Pyomo model of a problem has. The models differ only in each row's loss.

minimise    Σ costᵢ lossᵢ + R(β)
subject to  Σ loadₖᵢ lossᵢ ≤ budgetₖ for each k,    β in the region
"""

from dataclasses import replace

import numpy as np
import pyomo.environ as pyo

from roc_opt.arrays import Floats
from roc_opt.errors import InputError
from roc_opt.models.builders import Builders
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.program import RowProgram
from roc_opt_solvers.pyomo_parts import add_penalty, add_rule, dot

LARGEST_COEFFICIENT = 1e15
"""Given a coefficient this large, HiGHS drops every row and still reports an optimum."""


def begin_model(program: RowProgram, name: str) -> pyo.ConcreteModel:
    """The rule (``coef``, ``intercept``), a user's rows, the ``penalty``, and each ``margin``."""
    X, y = program.X, program.sign
    if np.abs(X).max(initial=0.0) >= LARGEST_COEFFICIENT:
        raise InputError("X holds a value of 1e15 or more, which solvers misread; rescale it.")
    model = pyo.ConcreteModel(name)
    add_rule(model, program.region)
    if isinstance(program.builders, Builders):
        program.builders.add_to(model)
    add_penalty(model, program.regulariser)
    model.rows = pyo.Set(initialize=range(len(X)), doc="rows of X")
    model.margin = pyo.Expression(
        model.rows,
        rule=lambda model, i: dot(y[i] * X[i], model.coef.values()) + int(y[i]) * model.intercept,
        doc="zᵢ = yᵢ (xᵢᵀβ + b)",
    )
    return model


def finish_model(
    model: pyo.ConcreteModel, program: RowProgram, unit: float = 1.0
) -> pyo.ConcreteModel:
    """The objective and the budget rows, once the model has ``loss[i]`` for every row.

    ``unit`` multiplies both, to suit a solver's tolerances.
    """
    risk = dot(unit * program.row_cost, model.loss.values())
    model.objective = pyo.Objective(expr=risk + unit * model.penalty, doc="risk + R(β)")

    def within_budget(model: pyo.ConcreteModel, index: int | None = None) -> object:
        k = index or 0
        spent = dot(unit * program.loads[k], model.loss.values())
        # A row that nothing loads any more must still be a row.
        spent = spent if program.loads[k].any() else 0 * model.intercept
        return spent <= unit * float(program.budgets[k])

    if count := len(program.budgets):
        index = [range(count)] if count > 1 else []
        model.budget = pyo.Constraint(*index, rule=within_budget, doc="each constraint on rates")
    return model


def name_classes(model: pyo.ConcreteModel, sign: Floats, share: Floats) -> None:
    """Each class's rows and mean loss, for a user to write rows with."""
    for rows, mean, side in (("positives", "miss", 1), ("negatives", "false_alarm", -1)):
        members = np.flatnonzero(sign == side).tolist()
        model.add_component(rows, pyo.Set(initialize=members, doc=f"rows with y = {side:+}"))
        losses = dot(share[members], (model.loss[i] for i in members))
        model.add_component(mean, pyo.Expression(expr=losses, doc=f"the mean loss of the {rows}"))


def kind_with_additions(program: RowProgram) -> Kind:
    """The class of model that a backend meets, once the user's variables and rows are in it."""
    model = begin_model(replace(program, X=program.X[:0], sign=program.sign[:0]), "additions")
    rows = model.component_data_objects(pyo.Constraint, active=True)
    degrees = {row.body.polynomial_degree() for row in rows} - {0, 1}
    has_integers = not all(each.is_continuous() for each in model.component_data_objects(pyo.Var))
    if degrees - {2} or program.kind not in (Kind.LP, Kind.QP, Kind.QCP):
        return Kind.NLP if degrees - {2} or has_integers else program.kind
    kind = Kind.QCP if degrees else program.kind
    return (Kind.MILP if kind == Kind.LP else Kind.MIQP) if has_integers else kind
