"""Good 0/1 rules under any number of budgets: each direction's best cut, and a random walk."""

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.cuts.steps import Steps, best_cut
from roc_opt_solvers.program import RowProgram
from roc_opt_solvers.result import Settings

CLEAR = 1e-7
WALKED_ROWS = 1_000_000
MOST_TRIES = 400


def best_rule(program: RowProgram, coefs: list[Floats], settings: Settings) -> Floats:
    """The best cut of any of the directions, bettered by random turns. It may be infeasible."""
    positive = program.sign > 0
    if_none, change = program.prices @ positive, -program.prices * program.sign

    def cut(coef: Floats) -> tuple[tuple[float, float], Floats]:
        """The excess and the objective at the best cut, and its rule."""
        steps = Steps.of(program.X @ coef, CLEAR * np.abs(coef).max())
        totals = if_none[:, None] + steps.totals(change)
        k, excess = best_cut(totals, program.budgets)
        return (excess, totals[0, k]), np.append(coef, -steps.threshold(k))

    merit, point = min(map(cut, coefs), key=lambda found: found[0])
    rng, region = np.random.default_rng(0), program.region
    # A constant rule has no direction to turn, so its walk sets out from one that has.
    here = point[:-1] if point[:-1].any() else coefs[-1]
    for _ in range(min(MOST_TRIES, WALKED_ROWS // len(positive))):
        if settings.expired:
            break
        size = np.abs(here).max() * 10 ** rng.uniform(-2, 0.3)
        turned = here + size * rng.normal(size=len(here)) * (here != 0)
        coef = turned.clip(region.lower, region.upper)
        if region.violation(coef) <= 0 and (found := cut(coef))[0] <= merit:
            (merit, point), here = found, coef
    return point
