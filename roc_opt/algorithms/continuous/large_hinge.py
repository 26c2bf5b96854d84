"""Hinge programs on many rows: Newton's method on a rounded hinge, then a working set.

The rounded hinge finds the rows near the kink. Its slopes also say how much each of them counts,
which matters near the ends of a curve, where a whole class can sit on the kink.
"""

from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.refining import refined
from roc_opt.algorithms.continuous.working_set import WorkingSet
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Hinge
from roc_opt_solvers.program import MarginProgram, Program
from roc_opt_solvers.result import Result, Settings, Status

SMALL = 300
"""Up to this many rows, a hinge program goes to the backend whole."""
COLD_ROUNDING = 0.3
LEAST_ROUNDING = 0.02
NARROWINGS = 3
"""The first rounding nearly always does; a tenth of it is tried if the working set overflows."""


class ConvexSolver:
    """Solves convex programs on the same rows. All but large hinges go straight to the backend."""

    def __init__(self, program: Program, backend: Backend, settings: Settings) -> None:
        self.backend, self.settings = backend, settings
        self.working_set = WorkingSet(program, backend, settings)
        rows, features = program.X.shape
        self.most_rows = max(8 * self.working_set.least_size, rows // 10, 4 * features)
        # Newton's method thrashes unless the rounded part has more rows than coefficients.
        self.rounding = min(max(1.5 * features / rows, LEAST_ROUNDING), COLD_ROUNDING)

    def solve(self, program: Program, guess: Result) -> tuple[Result, Result]:
        """The solution, and that of the rounded hinge, which is the better start for others."""
        if not isinstance(program.loss, Hinge) or len(program.X) <= SMALL:
            result = self.backend.solve(program, guess, self.settings)
            return result, result
        if guess.point is None:
            guess = self._solve_rounded(program, COLD_ROUNDING, guess)
        rounding = self.rounding
        guide = guess = self._solve_rounded(program, rounding, guess)
        for _ in range(NARROWINGS):
            result = self._finish(program, rounding, guess, self.most_rows)
            if result.status != Status.ITERATION_LIMIT:
                return result, guide
            rounding /= 10
            guess = self._solve_rounded(program, rounding, guess)
        return self._finish(program, rounding, guess, np.inf), guide

    def _solve_rounded(self, program: Program, rounding: float, start: Result) -> Result:
        # A rounded hinge cannot meet a budget of zero.
        rounded = replace(program, loss=Hinge(rounding)).allowing(1e-2 / len(program.X))
        costs = program.cost if isinstance(program, MarginProgram) else (1.0,)
        tolerance = 1e-2 * rounding**2 * min(cost for cost in costs if cost > 0)
        return refined(rounded, start, self.settings, tolerance)

    def _finish(self, program: Program, rounding: float, start: Result, most_rows: float) -> Result:
        assert start.point is not None
        margins = program.margins(start.point)
        short = -Hinge(rounding).derivatives(margins)[1]
        rounded = np.count_nonzero(np.abs(margins - 1) < rounding)
        # Up to one row for each coefficient ends on the kink, and all those must be inside.
        least = int(1.5 * min(rounded, program.X.shape[1]))
        size = max(least, min(int(0.7 * rounded), self.most_rows // 4))
        return self.working_set.solve(program.by_row(), start, margins, size, short, most_rows)[0]
