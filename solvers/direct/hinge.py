"""Hinge programs, laid out for the interior-point method."""

from functools import cache

import numpy as np

from ..arrays import Floats
from ..backend import COLD
from ..losses import Hinge
from ..program import MarginProgram, Program, Region, Regulariser, RowProgram
from ..result import NO_LIMIT, Result, Settings, Status
from .columns import on_few_columns

ACCEPTED_ERROR = 1e-7
EXHAUSTED_BUDGET = 1e-13
SNAP_TO_ZERO = 1e-8
USUAL_ENTRY = 10.0


def solve_hinge(program: Program, start: Result, settings: Settings) -> Result:
    return on_few_columns(_solve, program.by_row(), start, settings)


def _solve(program: RowProgram, start: Result, settings: Settings) -> tuple[Result, Floats]:
    from .interior_point import interior_point

    penalty, n_features = program.regulariser, program.X.shape[1]
    cost, load = program.row_cost, program.loads.sum(axis=0)
    rows = np.column_stack([program.X * program.sign[:, None], program.sign])

    # An exhausted budget has no interior, so the rows that would spend it become hard.
    live = program.budgets > EXHAUSTED_BUDGET
    hard = program.loads[~live].any(axis=0)
    soft = (cost + load > 0) & ~hard
    # |βⱼ| is the sum of two shortfalls, from βⱼ ≥ 0 and from −βⱼ ≥ 0.
    shrunk = np.flatnonzero(penalty.l1)
    axes = (shrunk[:, None] == np.arange(n_features + 1)).astype(float)
    limits, floor = program.region.inequalities
    A = np.vstack([rows[soft], axes, -axes, rows[hard], _with_zero_column(limits)])
    free = np.zeros(2 * len(shrunk))
    target = np.concatenate([np.ones(soft.sum()), free, np.ones(hard.sum()), floor])

    # In these units the lightest rows cost about 1.
    unit = 1 / np.median((cost + load)[soft]) if soft.any() else 1.0
    Q = _with_zero_column(_with_zero_column(penalty.quadratic).T) * unit
    center = np.append(penalty.center, 0.0)
    loads = np.zeros((max(live.sum(), 1), soft.sum() + len(free)))
    loads[: live.sum(), : soft.sum()] = program.loads[live][:, soft] * unit
    guesses = np.full(len(loads), start.multiplier or 1.0)
    if live.any() and len(start.multipliers) == len(live):
        guesses = np.nan_to_num(start.multipliers, nan=1.0)[live]
    point, duals, gap, error = interior_point(
        Q,
        -Q @ center,
        A,
        target,
        np.concatenate([cost[soft], penalty.l1[shrunk], penalty.l1[shrunk]]) * unit,
        loads,
        program.budgets[live] * unit if live.any() else np.ones(1),
        center if start.point is None else start.point,
        guesses.clip(1e-2, 1e3),
        0.5 * center @ Q @ center,
        settings.deadline,
    )
    # Interior points only approach a zero or a bound.
    coef = point[:-1]
    if len(shrunk):
        # On an outlier's row even a tiny coefficient moves the margin.
        leverage = np.abs(program.X).max(axis=0, initial=USUAL_ENTRY) / USUAL_ENTRY
        coef[(penalty.l1 > 0) & (np.abs(coef) * leverage < SNAP_TO_ZERO)] = 0.0
    coef.clip(program.region.lower, program.region.upper, out=coef)

    objective = program.objective(point)
    result = Result(Status.OPTIMAL, point, objective, objective - gap / unit)
    if error > ACCEPTED_ERROR:
        result = Result(settings.unless_late(Status.INACCURATE), point, objective)
    multipliers = np.full(len(live), np.nan)
    multipliers[live] = duals[-len(loads) :][: live.sum()]
    row_duals = np.zeros(len(rows))
    row_duals[soft], row_duals[hard] = duals[: soft.sum()], duals[loads.shape[1] :][: hard.sum()]
    return result.priced(multipliers) if live.any() else result, row_duals * program.sign / -unit


@cache
def compile_hinge() -> None:
    """Have Numba compile or load the method now, by solving the least of programs."""
    one = np.ones(1)
    penalty, region = Regulariser(np.eye(1), one, 0 * one), Region.everywhere(1)
    solve_hinge(
        MarginProgram(np.eye(1), one, one, Hinge(), penalty, region, (1, 1)), COLD, NO_LIMIT
    )


def _with_zero_column(matrix: Floats) -> Floats:
    wider = np.zeros((len(matrix), matrix.shape[1] + 1))
    wider[:, :-1] = matrix
    return wider
