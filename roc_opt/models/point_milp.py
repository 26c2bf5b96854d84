"""The most sensitive point score as a mixed-integer linear program, in Pyomo.

    minimise    Σ₊ shareᵢ uᵢ
    subject to  Σ₋ shareᵢ uᵢ ≤ α
                xᵢᵀp + b ≥ 1 − M uᵢ             for each pattern xᵢ of answers among the positives
                xᵢᵀp + b ≤ M uᵢ                 for each among the negatives
                gainsⱼ − P losesⱼ ≤ pⱼ ≤ P gainsⱼ − losesⱼ,    gainsⱼ + losesⱼ ≤ 1
                Σ (gainsⱼ + losesⱼ) ≤ k,        and ≥ 1 over each required group
                p and b whole;  u, gains and loses 0 or 1

A binary uᵢ gives a pattern up. Totals are whole, so "above 0" is "at least 1" and no margin has to
be chosen. A card's totals span at most kP, and so does any cut that matters: M = kP + 1.
"""

import numpy as np
import pyomo.environ as pyo

from roc_opt.arrays import Floats
from roc_opt.models.cards import Patterns, PointLimits
from roc_opt_solvers.pyomo_parts import dot, set_rule


def point_milp(
    patterns: Patterns, limits: PointLimits, alpha: float, start: Floats | None = None
) -> pyo.ConcreteModel:
    """``start`` is a rule (p, b) that gives the variables their first values."""
    model = pyo.ConcreteModel("point_score")
    _add_card(model, limits)
    pattern, positive = np.nonzero(patterns.shares)
    X, share = patterns.answers[pattern].astype(float), patterns.shares[pattern, positive]
    big_m = limits.max_items * limits.max_points + 1

    model.rows = pyo.Set(initialize=range(len(X)), doc="each class's patterns of answers")
    model.given_up = pyo.Var(model.rows, within=pyo.Binary, doc="uᵢ")

    def is_right(model: pyo.ConcreteModel, i: int) -> object:
        score = dot(X[i], model.coef.values()) + model.intercept
        slack = big_m * model.given_up[i]
        return score >= 1 - slack if positive[i] else score <= slack

    model.is_right = pyo.Constraint(model.rows, rule=is_right, doc="unless it is given up")
    given_up = list(model.given_up.values())
    model.miss = pyo.Expression(expr=dot(share * positive, given_up), doc="1 − TPR")
    model.false_alarm = pyo.Expression(expr=dot(share * (1 - positive), given_up), doc="FPR")
    model.objective = pyo.Objective(expr=model.miss, doc="1 − TPR")
    model.budget = pyo.Constraint(expr=model.false_alarm <= alpha, doc="the bound on FPR")

    if start is not None:
        set_rule(model, start)
        wrong = (X @ start[:-1] + start[-1] > 0) != positive
        for name, flags in (("gains", start > 0), ("loses", start < 0), ("given_up", wrong)):
            model.component(name).set_values({i: int(flags[i]) for i in model.component(name)})
    return model


def _add_card(model: pyo.ConcreteModel, limits: PointLimits) -> None:
    most, reach = limits.max_points, limits.max_items * limits.max_points
    # Pyomo keeps the name "items" for itself.
    model.features = items = pyo.Set(initialize=range(len(limits.signs)), doc="the items")
    model.coef = pyo.Var(
        items,
        within=pyo.Integers,
        bounds=lambda _, j: (int(limits.lower[j]), int(limits.upper[j])),
        doc="p, the points",
    )
    model.intercept = pyo.Var(
        within=pyo.Integers, bounds=(-reach, reach + 1), doc="b, less the cut"
    )
    model.gains = pyo.Var(items, within=pyo.Binary, doc="whether pⱼ > 0")
    model.loses = pyo.Var(items, within=pyo.Binary, doc="whether pⱼ < 0")
    model.used = pyo.Expression(items, rule=lambda m, j: m.gains[j] + m.loses[j], doc="pⱼ ≠ 0")
    model.one_sign = pyo.Constraint(items, rule=lambda m, j: m.used[j] <= 1, doc="not both")
    model.least_points = pyo.Constraint(
        items, rule=lambda m, j: m.coef[j] >= m.gains[j] - most * m.loses[j], doc="pⱼ from below"
    )
    model.most_points = pyo.Constraint(
        items, rule=lambda m, j: m.coef[j] <= most * m.gains[j] - m.loses[j], doc="pⱼ from above"
    )
    model.panel = pyo.Constraint(expr=sum(model.used.values()) <= limits.max_items, doc="max_items")
    model.required = pyo.Constraint(
        range(limits.n_groups),
        rule=lambda m, g: dot((limits.group == g).astype(float), m.used.values()) >= 1,
        doc="an item of each required group is used",
    )
