"""Recognising the problems on rates that have a fast path.

Read each row's sign as its class, and its price as its weight. Then many problems are a weighted
risk, a bound on FPR or a floor on PPV. The most money caught at 2% alerts is a bound on FPR, in
which the positives weigh their amounts and every row is also a negative.
"""

from dataclasses import dataclass, replace

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.models.goals import FprBudget, Goal, PpvFloor, RowPrices, WeightedRisk
from roc_opt.models.statement import Statement
from roc_opt.problems.solution import Solution


@dataclass(frozen=True, eq=False)
class Case:
    """A statement whose objective is 1/``unit`` of the problem's, and its budget 1/``load``."""

    statement: Statement
    unit: float = 1.0
    load: float = 1.0

    @classmethod
    def of(cls, stated: Statement) -> "Case":
        found = _class_goal(stated, stated.goal) if isinstance(stated.goal, RowPrices) else None
        if found is None:
            return cls(stated)
        goal, weight, unit, load = found
        penalty = replace(stated.penalty, l2=stated.penalty.l2 / unit, l1=stated.penalty.l1 / unit)
        sample = replace(stated.sample, weight=weight / weight[weight > 0].min())
        statement = replace(stated, sample=sample, goal=goal, penalty=penalty)
        return cls(statement, unit, load) if statement.has_fast_path else cls(stated)

    def as_stated(self, solution: Solution) -> Solution:
        unit, price = self.unit, self.unit / self.load
        return replace(
            solution,
            objective=unit * solution.objective,
            bound=None if solution.bound is None else unit * solution.bound,
            multiplier=None if solution.multiplier is None else price * solution.multiplier,
            multipliers=tuple(price * each for each in solution.multipliers),
            history=tuple(unit * each for each in solution.history),
        )


def _class_goal(stated: Statement, goal: RowPrices) -> tuple[Goal, Floats, float, float] | None:
    positive, cost = stated.sample.positive, goal.prices[0]
    on_misses, on_calls = float(cost @ positive), float(cost @ ~positive)
    if len(goal.budgets) == 0 and on_misses and on_calls:
        total = on_misses + on_calls
        return WeightedRisk(0.5, on_misses / total), cost, 2 * total, 1.0
    if len(goal.budgets) != 1 or on_calls or goal.budgets[0] < 0:
        return None
    load, budget = goal.prices[1], float(goal.budgets[0])
    if not load @ ~positive:
        return None
    weight, share = cost / on_misses + load * ~positive, float(load @ positive)
    if share == 0:
        return FprBudget(budget), weight, on_misses, 1.0
    is_floor = np.allclose(
        np.r_[load * positive, budget], share * np.r_[cost / on_misses, 1], 1e-12, 0
    )
    if is_floor and "dc" in stated.loss.formulations:
        return PpvFloor(1 - share, 0.5, min_calls=0.0), weight, on_misses, share
    return None
