"""Good 0/1 rules under any number of budgets: each direction's best cut, and walks from those."""

from itertools import cycle, islice

import numpy as np

from roc_opt.algorithms.discrete.directions.rules import RatedRule
from roc_opt.algorithms.discrete.line_walk import Calls, walk
from roc_opt.arrays import Floats
from roc_opt.cuts.steps import Steps
from roc_opt.data.arguments import ROUNDING
from roc_opt.models.panel import Panels
from roc_opt_solvers.program import RowProgram
from roc_opt_solvers.result import Settings

CLEAR = 1e-7
STARTS = 4


def best_rule(
    program: RowProgram, coefs: list[Floats], panels: Panels, walks: int, settings: Settings
) -> Floats:
    """It may be infeasible."""
    prices = np.vstack([program.row_cost / program.row_cost.sum(), program.loads])
    if_none, limits = prices @ (program.sign > 0), program.budgets * ROUNDING + 1e-12

    def worth(*added: Floats) -> Floats:
        """Minus the cost. Below every feasible rule, others rank by how much they overspend."""
        cost, *loads = (each + base for each, base in zip(added, if_none, strict=True))
        over = sum((each - most).clip(min=0) for each, most in zip(loads, limits, strict=True))
        return np.where(over > 0, -2 - over, -cost)

    def cut(coef: Floats) -> RatedRule:
        steps = Steps.of(program.X @ coef, CLEAR * np.abs(coef).max())
        worths = worth(*steps.totals(calls.weights))
        return RatedRule(np.append(coef, -steps.threshold(int(worths.argmax()))), worths.max())

    calls = Calls(program.X, -prices * program.sign, worth, 1.0, 0.0, CLEAR)
    rules, rng = sorted(map(cut, coefs), key=lambda rule: -rule.worth), np.random.default_rng(0)
    starts = [each for each in rules if each.vector[:-1].any()][:STARTS]
    for start in settings.in_time(islice(cycle(starts), walks)):
        rules.append(walk(calls, start, program.region, panels, rng, settings))
    return max(rules, key=lambda rule: rule.worth).vector
