"""The pieces of Pyomo models that serve any problem with a linear rule."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyomo.environ as pyo

from .arrays import Floats
from .program import Region, Regulariser


def dot(numbers: Floats, terms: Iterable[Any]) -> Any:
    pairs = zip(numbers.tolist(), terms, strict=True)
    return pyo.quicksum(number * term for number, term in pairs if number)


def add_rule(model: pyo.ConcreteModel, region: Region) -> None:
    """The variables ``coef`` and ``intercept``, with the bounds and linear rows on ``coef``."""
    model.features = pyo.Set(initialize=range(len(region.lower)), doc="columns of X")
    model.coef = pyo.Var(
        model.features,
        bounds=lambda _, j: (float(region.lower[j]), float(region.upper[j])),
        doc="β",
    )
    model.intercept = pyo.Var(doc="b")
    limited = np.isfinite(region.row_lower) | np.isfinite(region.row_upper)
    model.linear_rows = pyo.Constraint(
        np.flatnonzero(limited & region.rows.any(axis=1)).tolist(),
        rule=lambda model, k: (
            float(region.row_lower[k]),
            dot(region.rows[k], model.coef.values()),
            float(region.row_upper[k]),
        ),
        doc="lower ≤ aᵀβ ≤ upper",
    )


def add_penalty(model: pyo.ConcreteModel, penalty: Regulariser) -> None:
    """The expression ``penalty``, which is R(β)."""
    shrunk = np.flatnonzero(penalty.l1).tolist()
    model.magnitude = pyo.Var(shrunk, within=pyo.NonNegativeReals, doc="|βⱼ|, for the l1 term")
    model.magnitude_covers = pyo.Constraint(
        shrunk,
        [1, -1],
        rule=lambda model, j, sign: model.magnitude[j] >= sign * model.coef[j],
        doc="magnitude ≥ ±βⱼ",
    )
    shift = [model.coef[j] - float(penalty.center[j]) for j in model.features]
    ridge = pyo.quicksum(
        float(penalty.quadratic[j, k]) / 2 * shift[j] * shift[k]
        for j, k in np.argwhere(penalty.quadratic).tolist()
    )
    lasso = dot(penalty.l1[shrunk], model.magnitude.values())
    model.penalty = pyo.Expression(expr=ridge + lasso, doc="R(β)")


def set_rule(model: pyo.ConcreteModel, point: Floats) -> None:
    for variable, number in zip([*model.coef.values(), model.intercept], point, strict=True):
        variable.set_value(float(number), skip_validation=True)


def read_rule(model: pyo.ConcreteModel) -> Floats:
    """The point (β, b). A variable that no row or term uses has no value; zero will do."""
    variables = [*model.coef.values(), model.intercept]
    return np.array([variable.value or 0.0 for variable in variables], dtype=float)
