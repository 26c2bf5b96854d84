"""The DC loop for the ψ loss: repeat the step of ``models/dc_step.py`` until it stands still."""

import numpy as np

from roc_opt.algorithms.continuous.working_set import WorkingSet
from roc_opt.arrays import Floats
from roc_opt.models.dc_step import dc_step, given_up
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.intercept import OVERSPENT, InterceptSearch, spending_side
from roc_opt_solvers.program import MarginProgram, Program
from roc_opt_solvers.result import Result, Settings, Status

MAX_STEPS = 1000
UNPROVEN = (Status.FEASIBLE, Status.LOCAL)
NO_GAIN = 1e-9
VANISHED = 1e-4


def descend(program: Program, backend: Backend, start: Result, settings: Settings) -> Result:
    """Take DC steps from a start inside the region; every iterate meets the budgets."""
    assert start.point is not None
    search, may_vanish = None, False
    if isinstance(program, MarginProgram):
        search = (
            InterceptSearch(program) if program.has_budget and spending_side(program) == 1 else None
        )
        may_vanish = program.region.violation(0 * start.coef) == 0
    working_set = WorkingSet(program, backend, settings)
    rows = program.by_row()

    def settle(point: Floats, margins: Floats) -> tuple[Floats, Floats, float]:
        """Spend the budget exactly, which also removes what a backend's tolerance overspent."""
        # What is left of a β that has shrunk to nothing is noise, not a direction.
        if may_vanish and np.abs(point[:-1]).max() < VANISHED:
            point = np.append(0 * point[:-1], point[-1])
            margins = program.margins(point)
        if search:
            shift = search(program.sign * margins, 0.0)
            point = np.append(point[:-1], point[-1] + shift)
            margins = margins + shift * program.sign
        risk = float(rows.row_cost @ program.loss.value(margins))
        return point, margins, risk + program.regulariser.value(point[:-1])

    point, margins, objective = settle(start.point, program.margins(start.point))
    iterates, history, step, status = [point], [objective], start, Status.ITERATION_LIMIT
    for _ in settings.in_time(range(MAX_STEPS)):
        lost, convex = given_up(margins), dc_step(rows, margins)
        warm = Result(status, point, multiplier=step.multiplier, multipliers=step.multipliers)
        step, margins = working_set.solve(convex, warm, margins)
        gained = False
        if step.point is not None and (search or _is_feasible(step, convex)):
            point, margins, objective = settle(step.point, margins)
            gained = objective < history[-1] - NO_GAIN
        if gained:
            iterates.append(point)
            history.append(objective)
        if step.status == Status.OPTIMAL and (not gained or (lost == given_up(margins)).all()):
            status = Status.LOCAL
            break
        if not gained:
            status = Status.FEASIBLE if step.status in UNPROVEN else Status.INACCURATE
            status = Status.TIME_LIMIT if step.status == Status.TIME_LIMIT else status
            break
    return Result(
        status if status == Status.LOCAL else settings.unless_late(status),
        iterates[-1],
        history[-1],
        multiplier=step.multiplier,
        multipliers=step.multipliers,
        solver=backend.name,
        iterates=tuple(iterates),
        history=tuple(history),
    )


def _is_feasible(step: Result, program: Program) -> bool:
    """A backend that claims no optimum may still have made a step."""
    assert step.point is not None
    if step.status in UNPROVEN:
        return program.violation(step.point) <= OVERSPENT
    return step.status == Status.OPTIMAL
