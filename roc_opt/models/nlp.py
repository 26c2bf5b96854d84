"""A problem with each row's loss written out, in Pyomo. This model is both exported and solved.

With ψ's smooth twin it is a non-convex NLP:

    lossᵢ = 1 / (1 + exp((zᵢ − ½) / τ))

With a convex loss it is the CVXPY model again, and with the hinge it is also a DC step:

    lossᵢ = ξᵢ,    ξᵢ ≥ 1 − zᵢ,    ξᵢ ≥ 0
"""

import pyomo.environ as pyo

from roc_opt.models.pyomo_frame import begin_model, finish_model
from roc_opt_solvers.program import RowProgram


def nlp_model(program: RowProgram, unit: float = 1.0) -> pyo.ConcreteModel:
    V = program.loss
    model = begin_model(program, V.name)
    if V.uses_shortfall:
        model.shortfall = pyo.Var(model.rows, bounds=(0, None), doc="ξᵢ = max(0, 1 − zᵢ)")
        model.shortfall_covers = pyo.Constraint(
            model.rows,
            rule=lambda model, i: model.shortfall[i] + model.margin[i] >= 1,
            doc="ξᵢ ≥ 1 − zᵢ",
        )
    argument = model.shortfall if V.uses_shortfall else model.margin
    model.loss = pyo.Expression(
        model.rows, rule=lambda _, i: V.pyomo(argument[i]), doc=f"V(zᵢ), the {V.name} loss"
    )
    return finish_model(model, program, unit)
