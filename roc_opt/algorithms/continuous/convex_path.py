"""Convex programs along a curve, each started from its neighbours' solutions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.joint_convex import joint_solutions, suits_joint_convex
from roc_opt.algorithms.continuous.refining import refined
from roc_opt.algorithms.continuous.working_set import WorkingSet
from roc_opt.arrays import Floats
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.losses import Hinge
from roc_opt_solvers.program import MarginProgram, Program
from roc_opt_solvers.result import Result, Settings, Status

SMALL = 300
"""Up to this many rows, a hinge program goes to the backend whole."""
COLD_ROUNDING = 0.3
LEAST_ROUNDING = 0.02
NARROWINGS = 3
"""The first rounding nearly always does; a tenth of it is tried if the working set overflows."""

Trail = list[tuple[float, Floats]]
"""Positions along the curve, and a point near the solution at each."""


class ConvexSolver:
    """Solves convex programs on the same rows. All but large hinges go straight to the backend.

    For those, Newton's method on a rounded hinge finds the rows near the kink, for a working set.
    Its slopes also say how much each of them counts, which matters near the ends of a curve, where
    a whole class can sit on the kink.
    """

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


def solve_convex_path(
    programs: Sequence[MarginProgram], backend: Backend, settings: Settings, start: Result = COLD
) -> Iterator[Result]:
    """Results for programs that come in order along a curve.

    The sweeps go outwards from the middle, because the ends are degenerate and make poor starts.
    """
    if start.point is None and suits_joint_convex(programs, backend):
        for program, found in zip(programs, joint_solutions(programs, settings), strict=True):
            if found.status != Status.OPTIMAL:
                found = backend.solve(program, found, settings)
            yield found
        return
    solve = ConvexSolver(programs[0], backend, settings).solve

    def sweep(outwards: Sequence[MarginProgram], trail: Trail) -> Iterator[Result]:
        result = COLD
        for program in outwards:
            if _stays_constant(program, result):
                assert result.point is not None
                result = replace(result, objective=program.objective(result.point), bound=None)
            elif settings.expired:
                result = Result(Status.TIME_LIMIT)
            else:
                position = _position(program)
                result, guide = solve(program, _extrapolated(trail, position) if trail else start)
                if guide.point is not None:
                    trail.append((position, guide.point))
            yield result

    middle = int(np.argmin([abs(_position(program)) for program in programs]))
    trail: Trail = []
    yield from reversed(list(sweep(programs[middle::-1], trail)))
    yield from sweep(programs[middle + 1 :], trail[1::-1])


def _position(program: MarginProgram) -> float:
    """A coordinate that is 0 in the middle of the curve, and in which solutions move straight."""
    near, far = (program.budget, 0.5) if program.has_budget else program.cost
    return float(np.log(near + 1e-9) - np.log(far + 1e-9))


def _extrapolated(trail: Trail, position: float) -> Result:
    """The last point, carried on along the line through the last two if the step is modest."""
    (before, older), (now, point) = trail[-2:][0], trail[-1]
    if 0 < abs(position - now) <= 2 * abs(now - before):
        point = point + (point - older) * (position - now) / (now - before)
    return Result(Status.FEASIBLE, point)


def _stays_constant(program: MarginProgram, previous: Result) -> bool:
    """A constant hinge rule that is optimal stays so as the class that it serves gains weight."""
    if previous.status != Status.OPTIMAL or not isinstance(program.loss, Hinge):
        return False
    if program.has_budget or program.regulariser.center.any() or not program.region.is_everywhere:
        return False
    assert previous.point is not None
    constant = np.append(np.zeros_like(previous.coef), np.sign(_position(program)))
    return bool(np.abs(previous.point - constant).max() < 1e-8)
