"""Convex programs along a curve, each started from its neighbour's solution."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.working_set import solve_on_working_set, working_set_size
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.losses import Hinge
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings

WIDEST_ROUNDING = 0.5
NARROWEST_ROUNDING = 1e-4
NARROWING = 5.0


def solve_convex_path(
    programs: Iterable[MarginProgram], backend: Backend, settings: Settings, start: Result = COLD
) -> Iterator[Result]:
    rounding = WIDEST_ROUNDING
    for program in programs:
        if not isinstance(program.loss, Hinge) or len(program.X) <= 4 * working_set_size(program):
            result = backend.solve(program, start, settings)
        else:
            result, rounding = _solve_large_hinge(program, backend, start, rounding, settings)
            rounding = min(rounding * NARROWING**2, WIDEST_ROUNDING)
        start = result if result.point is not None else start
        yield result


def _solve_large_hinge(
    program: MarginProgram, backend: Backend, start: Result, rounding: float, settings: Settings
) -> tuple[Result, float]:
    """Narrow a rounded hinge until few rows lie on its bend, then finish on a working set."""
    few = 2 * working_set_size(program)
    while True:
        # A rounded hinge cannot meet a budget of zero.
        budget = max(program.budget, 1e-2 / len(program.X))
        rounded = replace(program, loss=Hinge(rounding), budget=budget)
        rough = replace(settings, tolerance=1e-3 * rounding / len(program.X))
        start = solve_smooth(rounded, start, rough)
        assert start.point is not None
        margins = program.margins(start.point)
        if rounding <= NARROWEST_ROUNDING or np.count_nonzero(abs(margins - 1) < rounding) <= few:
            break
        rounding /= NARROWING
    short = -rounded.loss.derivatives(margins)[1]
    return solve_on_working_set(program, backend, start, margins, settings, short)[0], rounding
