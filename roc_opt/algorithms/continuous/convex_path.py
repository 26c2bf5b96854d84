"""Convex programs along a curve, each started from its neighbours' solutions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.joint_convex import joint_solutions, suits_joint_convex
from roc_opt.algorithms.continuous.large_hinge import ConvexSolver
from roc_opt.arrays import Floats
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.losses import Hinge
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings, Status

Trail = list[tuple[float, Floats]]
"""Positions along the curve, and a point near the solution at each."""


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
