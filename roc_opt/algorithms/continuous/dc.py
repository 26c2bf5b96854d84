"""The DC loop for the ψ loss: repeat the step of ``models/dc_step.py`` until it stands still."""

from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.working_set import WorkingSet
from roc_opt.arrays import Floats
from roc_opt.models.statement import TIE
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.intercept import InterceptSearch, spends_on_negatives_only
from roc_opt_solvers.losses import Hinge
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings, Status

MAX_STEPS = 1000
ROWS_PER_FEATURE = 2
NO_GAIN = 1e-9
VANISHED = 1e-4


def descend(program: MarginProgram, backend: Backend, start: Result, settings: Settings) -> Result:
    """Take DC steps from a start inside the region; every iterate meets the budget."""
    assert start.point is not None
    search = InterceptSearch(program) if spends_on_negatives_only(program) else None
    working_set = WorkingSet(program, backend, settings)
    cost, load = program.row_cost, program.row_load

    def settle(point: Floats, margins: Floats) -> tuple[Floats, Floats, float]:
        """Spend the budget exactly, which also removes what a backend's tolerance overspent."""
        # What is left of a β that has shrunk to nothing is noise, not a direction.
        if np.abs(point[:-1]).max() < VANISHED and program.region.violation(0 * point[:-1]) == 0:
            point = np.append(0 * point[:-1], point[-1])
            margins = program.margins(point)
        if search:
            shift = search(program.sign * margins, 0.0)
            point = np.append(point[:-1], point[-1] + shift)
            margins = margins + shift * program.sign
        risk = float(cost @ program.loss.value(margins))
        return point, margins, risk + program.regulariser.value(point[:-1])

    point, margins, objective = settle(start.point, program.margins(start.point))
    iterates, history, step, status = [point], [objective], start, Status.ITERATION_LIMIT
    # Up to one row for each coefficient ends on the kink.
    size = ROWS_PER_FEATURE * program.X.shape[1]
    for _ in range(MAX_STEPS):
        if settings.expired:
            status = Status.TIME_LIMIT
            break
        given_up = margins < -TIE
        convex = replace(
            program,
            loss=Hinge(),
            weight=program.weight * ~given_up,
            budget=max(program.budget - float(load @ given_up), 0.0),
        )
        warm = Result(status, point, multiplier=step.multiplier)
        step, margins = working_set.solve(convex, warm, margins, size)
        gained = False
        if step.point is not None and (search or step.status == Status.OPTIMAL):
            point, margins, objective = settle(step.point, margins)
            gained = objective < history[-1] - NO_GAIN
        if gained:
            iterates.append(point)
            history.append(objective)
        if step.status == Status.OPTIMAL and (not gained or (given_up == (margins < -TIE)).all()):
            status = Status.LOCAL
            break
        if not gained:
            status = Status.TIME_LIMIT if settings.expired else Status.INACCURATE
            break
    return Result(
        status,
        iterates[-1],
        history[-1],
        multiplier=step.multiplier,
        solver=backend.name,
        iterates=tuple(iterates),
        history=tuple(history),
    )
