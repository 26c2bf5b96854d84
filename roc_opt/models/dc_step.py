"""One step of the DC program for the ψ loss, in Pyomo.

ψ(z) = min(1, hinge(z)) is a difference of convex functions, hinge(z) − max(0, −z). A step fixes
which side of the minimum each row takes at the current rule:

    lossᵢ = 1               for the rows given up, those with zᵢ < 0 now
    lossᵢ = ξᵢ ≥ 1 − zᵢ     for the rows kept, with ξᵢ ≥ 0

Either is at least ψ(zᵢ), and equals it at the current rule. So the step is a convex QP whose
solution is feasible for the ψ problem, with an objective that is no higher.
"""

import numpy as np
import pyomo.environ as pyo

from roc_opt.arrays import Floats
from roc_opt.models.pyomo_frame import begin_model, finish_model
from roc_opt.models.statement import TIE, Statement
from roc_opt_solvers.pyomo_parts import add_shortfalls, set_rule


def dc_step_model(statement: Statement, at: Floats) -> pyo.ConcreteModel:
    model = begin_model(statement, "dc_step")
    margins_now = statement.sign * statement.scores(at)
    model.kept = pyo.Set(
        initialize=np.flatnonzero(margins_now >= -TIE).tolist(), doc="rows with zᵢ ≥ 0 now"
    )
    add_shortfalls(model, model.kept)
    model.loss = pyo.Expression(
        model.rows,
        rule=lambda model, i: model.shortfall[i] if i in model.kept else 1,
        doc="an upper bound on ψ(zᵢ)",
    )
    set_rule(model, at)
    return finish_model(model, statement)
