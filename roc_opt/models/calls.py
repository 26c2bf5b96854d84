"""The step from scores to calls, as a linear program in CVXPY and Pyomo.

minimise    Σᵢ Σ_c xᵢ_c cost₀ᵢ_c
subject to  Σᵢ Σ_c xᵢ_c costₖᵢ_c ≤ budgetₖ for each limit k,    Σ_c xᵢ_c = 1,    x ≥ 0

xᵢ_c is the share of row i that gets the call c. A cost is what that call is expected to add to the
goal or to a limit. With the limits' prices λ, the best call at any row, new ones too, is that with
the least cost₀ + Σ λₖ costₖ.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roc_opt.arrays import Floats


@dataclass(frozen=True, eq=False)
class CallProgram:
    mass: Floats
    """(rows, stakes): each row's expected part in each stake, such as the positives' money."""
    prices: Floats
    """(1 + limits, stakes, calls): the cost of a unit of each, to the goal and to each limit."""
    budgets: Floats

    def costs(self, k: int) -> Floats:
        return np.asarray(self.mass @ self.prices[k])

    def totals(self, shares: Floats) -> Floats:
        """The objective, and then each limit's load."""
        return np.asarray(np.einsum("kta,ta->k", self.prices, self.mass.T @ shares))

    def cvxpy(self, unit: float = 1.0) -> Any:
        import cvxpy as cp

        share = cp.Variable(self.costs(0).shape, name="share", nonneg=True)
        goal, *loads = (
            cp.sum(cp.multiply(unit * self.costs(k), share)) for k in range(len(self.prices))
        )
        limits = [load <= unit * most for load, most in zip(loads, self.budgets, strict=True)]
        return cp.Problem(cp.Minimize(goal), [*limits, cp.sum(share, axis=1) == 1])

    def pyomo(self, unit: float = 1.0) -> Any:
        import pyomo.environ as pyo

        from roc_opt_solvers.pyomo_parts import dot

        m = pyo.ConcreteModel(name="calls")
        m.rows, m.calls = (pyo.RangeSet(0, size - 1) for size in self.costs(0).shape)
        m.share = pyo.Var(m.rows, m.calls, within=pyo.NonNegativeReals, doc="of a row, by call")
        m.one_call = pyo.Constraint(
            m.rows, rule=lambda m, i: sum(m.share[i, c] for c in m.calls) == 1
        )
        goal, *loads = (
            dot(unit * self.costs(k).ravel(), m.share.values()) + 0 * m.share[0, 0]
            for k in range(len(self.prices))
        )
        m.objective = pyo.Objective(expr=goal)
        m.budget = pyo.Constraint(
            range(len(loads)), rule=lambda _, k: loads[k] <= unit * float(self.budgets[k])
        )
        return m
