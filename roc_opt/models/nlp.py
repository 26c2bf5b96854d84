"""The problem with each row's loss written out, in Pyomo.

With ψ's smooth twin it is a non-convex NLP:

    lossᵢ = 1 / (1 + exp((zᵢ − ½) / τ))

With a convex loss it is the CVXPY model again, in a form that can be written to a file.
"""

import pyomo.environ as pyo

from roc_opt.arrays import Floats
from roc_opt.models.pyomo_frame import begin_model, finish_model
from roc_opt.models.statement import Statement
from roc_opt_solvers.pyomo_parts import add_losses, set_rule


def nlp_model(statement: Statement, at: Floats | None) -> pyo.ConcreteModel:
    model = begin_model(statement, statement.loss.name)
    add_losses(model, statement.loss)
    if at is not None:
        set_rule(model, at)
    return finish_model(model, statement)
