"""Good starting rules for the non-convex losses, along a whole curve.

DC steps stall near their start, because a row that is given up no longer pulls. A wide sigmoid
lets every row pull; narrowing it leads to a good rule for ψ. Local optima remain, and the best
direction can jump between neighbouring points of a curve. So fresh starts are tried at a few
points, and whatever wins is handed along the curve in both directions.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roc_opt_solvers.backend import COLD
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.losses import Logistic, Sigmoid
from roc_opt_solvers.program import MarginProgram, Regulariser
from roc_opt_solvers.result import Result, Settings

PSI_WIDTH = 0.17
"""The sigmoid of this width is the nearest to ψ."""
WIDER_WIDTHS = (1.0, 0.4)
PILOT_WEIGHTS = (0.5, 0.1, 0.9)
FRESH_EVERY = 4
ROUGH, FINE = 1e-4, 1e-6
LEAST_RIDGE = 1e-6


def smooth_starts(programs: Sequence[MarginProgram], settings: Settings) -> list[Result]:
    """A start for each program. They share their data, and come in order along the curve."""
    smooth = [_smoothed(program) for program in programs]
    pilots = _pilots(smooth[0], settings)
    last = len(smooth) - 1
    best: list[Result] = []
    jumped = []
    for k, program in enumerate(smooth):
        starts = [_refine(program, best[-1], settings)] if best else []
        if k % FRESH_EVERY == 0 or k == last:
            starts += [_from_afar(program, pilot, settings) for pilot in pilots]
        best.append(min(starts, key=lambda start: start.objective))
        jumped.append(best[-1].objective < starts[0].objective - ROUGH)
    for k in reversed(range(last)):
        if jumped[k + 1]:
            start = _refine(smooth[k], best[k + 1], settings)
            if start.objective < best[k].objective - ROUGH:
                best[k], jumped[k] = start, True
    return best


def _smoothed(program: MarginProgram) -> MarginProgram:
    if isinstance(program.loss, Sigmoid):
        return program
    penalty = program.regulariser
    # With no penalty at all, β would grow without end.
    ridge = np.diag(LEAST_RIDGE * (penalty.quadratic.diagonal() + penalty.l1 == 0))
    return replace(
        program,
        loss=Sigmoid(PSI_WIDTH),
        regulariser=replace(penalty, quadratic=penalty.quadratic + ridge),
        # A sigmoid is never zero.
        budget=max(program.budget, 0.02 / len(program.X)),
    )


def _pilots(program: MarginProgram, settings: Settings) -> list[Result]:
    """Logistic fits that favour one class, the other, or neither."""
    penalty, n_features = program.regulariser, program.X.shape[1]
    ridge = Regulariser(
        penalty.quadratic + LEAST_RIDGE * np.eye(n_features), penalty.center, penalty.l1
    )
    logistic = replace(program, loss=Logistic(), regulariser=ridge, load=(0.0, 0.0))
    pilots: list[Result] = []
    for w in PILOT_WEIGHTS:
        start = pilots[0] if pilots else COLD
        pilots.append(
            solve_smooth(
                replace(logistic, cost=(1 - w, w)), start, replace(settings, tolerance=ROUGH)
            )
        )
    return pilots


def _from_afar(program: MarginProgram, start: Result, settings: Settings) -> Result:
    for width in WIDER_WIDTHS:
        start = _refine(replace(program, loss=Sigmoid(width)), start, settings, ROUGH)
    return _refine(program, start, settings)


def _refine(
    program: MarginProgram, start: Result, settings: Settings, tolerance: float = FINE
) -> Result:
    return solve_smooth(
        program, replace(start, curvature=None), replace(settings, tolerance=tolerance)
    )
