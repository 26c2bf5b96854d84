"""Good starting rules for the non-convex losses, along a whole curve.

DC steps stall near their start, because a row that is given up no longer pulls. A wide sigmoid
lets every row pull; narrowing it leads to a good rule for ψ. Local optima remain, and the best
direction can turn sharply between neighbouring points of a curve. So fresh starts are tried at a
few points, and whatever wins is handed along the curve in both directions.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.rivals import as_long_as, rival_directions
from roc_opt.arrays import Floats
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.losses import Logistic, Sigmoid
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings, Status

WIDER_WIDTHS = (1.0, 0.4)
FRESH_EVERY = 4
ROUGH, FINE = 1e-4, 1e-6
LEAST_RIDGE = 1e-6
MOST_LOOSENINGS = 5
NOISE = 0.3


def smooth_starts(programs: Sequence[MarginProgram], settings: Settings) -> list[Result]:
    """A start for each program. They share their data, and come in order along the curve."""
    smooth = [_smoothed(program) for program in programs]
    pilots = _pilots(smooth[0], settings)
    best = [COLD] * len(smooth)

    def offer(k: int, start: Result) -> None:
        # A tie goes to the earlier start, so that rounding cannot decide it.
        if start.objective < best[k].objective - FINE * 10:
            best[k] = start

    anchors = range((len(smooth) - 1) % FRESH_EVERY, len(smooth), FRESH_EVERY)
    for k in anchors:
        for pilot in pilots:
            offer(k, _from_afar(smooth[k], pilot, settings))
        if smooth[k].regulariser.center.any():
            offer(k, from_center(smooth[k], settings))
    for k in reversed(range(len(smooth) - 1)):
        offer(k, _refine(smooth[k], best[k + 1], settings))
    for k in range(1, len(smooth)):
        offer(k, _refine(smooth[k], best[k - 1], settings))
    return best


def from_center(program: MarginProgram, settings: Settings) -> Result:
    """Start at the penalty's centre, held firmly, and loosen the hold tenfold at a time."""
    penalty = program.regulariser
    # A hold is firm when doubling the centre would cost about as much as the whole loss.
    hold = max(penalty.center @ penalty.quadratic @ penalty.center, 10.0**-MOST_LOOSENINGS)
    start = Result(Status.FEASIBLE, np.append(penalty.center, 0.0))
    for power in range(int(np.log10(2 / hold)), 0, -1):
        firmer = replace(program, regulariser=penalty.scaled(10.0**power))
        start = _refine(firmer, start, settings, ROUGH)
    return _refine(program, start, settings)


def challenged(
    program: MarginProgram, holder: Result, rivals: list[Floats], settings: Settings
) -> Result:
    """The holder, unless a rival leads to a gain that is clearly more than sampling noise."""
    share = program.weight[program.sign > 0]
    noise = NOISE * float(np.sqrt(share @ share))
    for rival in rivals:
        start = _in_place_of(holder, rival, program)
        if _refine(program, start, settings, np.inf).objective < holder.objective + noise:
            start = _refine(program, start, settings)
            holder = start if start.objective < holder.objective - noise else holder
    return holder


def _smoothed(program: MarginProgram) -> MarginProgram:
    if isinstance(program.loss, Sigmoid):
        return program
    penalty = program.regulariser
    # With no penalty at all, β would grow without end.
    ridge = np.diag(LEAST_RIDGE * (penalty.quadratic.diagonal() + penalty.l1 == 0))
    return replace(
        program,
        loss=program.loss.smooth_twin,
        regulariser=replace(penalty, quadratic=penalty.quadratic + ridge),
        # A sigmoid is never zero, so it is allowed a part of one row.
        budget=max(program.budget, 0.2 * program.weight @ program.row_load),
    )


def _pilots(program: MarginProgram, settings: Settings) -> list[Result]:
    """A logistic fit that favours neither class, and its rivals."""
    penalty = program.regulariser
    ridge = replace(penalty, quadratic=penalty.quadratic + LEAST_RIDGE * np.eye(len(penalty.l1)))
    logistic = replace(program, loss=Logistic(), regulariser=ridge, cost=(0.5, 0.5), load=(0, 0))
    fit = _refine(logistic, COLD, settings, ROUGH)
    return [fit, *(_in_place_of(fit, rival, program) for rival in rival_directions(program))]


def _in_place_of(start: Result, direction: Floats, program: MarginProgram) -> Result:
    coef = as_long_as(direction, start.coef, program)
    # The intercept puts the boundary halfway between the classes' means.
    return Result(Status.FEASIBLE, np.append(coef, -(program.weight @ (program.X @ coef)) / 2))


def _from_afar(program: MarginProgram, start: Result, settings: Settings) -> Result:
    for width in WIDER_WIDTHS:
        start = _refine(replace(program, loss=Sigmoid(width)), start, settings, ROUGH)
    return _refine(program, start, settings)


def _refine(
    program: MarginProgram, start: Result, settings: Settings, tolerance: float = FINE
) -> Result:
    return solve_smooth(program, start, replace(settings, tolerance=tolerance))
