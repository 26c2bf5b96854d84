"""Solving a program on the few columns that decide it.

An l1 term or a bound at 0 holds many coefficients at exactly 0, and their columns can be left out.
If no such coefficient would gain by moving at the solution, that solution is exact; otherwise those
that would gain most join the rest, and the program is solved again.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..fewer_columns import Kept
from ..program import SameProgram
from ..result import Result, Settings, Status

MANY_COLUMNS = 100
FEWEST_ADDED = 30
ZERO = 1e-7
NO_SLOPE = 1e-8


def on_few_columns(
    solve: Callable[[SameProgram, Result, Settings], tuple[Result, Floats]],
    program: SameProgram,
    start: Result,
    settings: Settings,
) -> Result:
    """``solve`` also returns the Lagrangian's slope in each row's score."""
    penalty, region = program.regulariser, program.region
    if len(penalty.l1) <= MANY_COLUMNS:
        return solve(program, start, settings)[0]
    may_rest = (penalty.l1 > 0) | (region.lower == 0) | (region.upper == 0)
    may_rest &= (penalty.center == 0) & (region.lower <= 0) & (region.upper >= 0)
    may_rest &= ~region.rows.any(axis=0)
    if may_rest.sum() <= MANY_COLUMNS:
        return solve(program, start, settings)[0]

    point = np.append(penalty.center, 0.0) if start.point is None else start.point
    used = np.abs(point[:-1]) > ZERO
    if penalty.l1.any():  # It seldom leaves more coefficients than rows, however dense the start.
        used[np.argsort(-np.abs(point[:-1]))[max(len(program.X), MANY_COLUMNS) :]] = False
    used |= ~may_rest
    used[0] |= not used.any()
    while True:
        kept = Kept(used)
        part_start = replace(start, point=point[np.append(used, True)])
        result, by_score = solve(kept.apply(program), part_start, settings)
        assert result.point is not None
        point = kept.whole_point(result.point)
        slope = by_score @ program.X + penalty.slope(point[:-1])
        gain = np.maximum(slope * (region.lower < 0), -slope * (region.upper > 0)) - penalty.l1
        least_gain = NO_SLOPE * max(1, 1e6 * math.sqrt(settings.tolerance))
        wanted = np.flatnonzero(~used & (gain > least_gain))
        is_solved = result.status in (Status.OPTIMAL, Status.LOCAL)
        if used.all() or (is_solved and not len(wanted)):
            return replace(result, point=point)
        if settings.expired:
            return replace(result, status=Status.TIME_LIMIT, point=point, bound=None)
        if not len(wanted):  # It may have no feasible point on so few columns.
            wanted = np.flatnonzero(~used)
        used[wanted[np.argsort(-gain[wanted])[: max(used.sum(), FEWEST_ADDED)]]] = True
