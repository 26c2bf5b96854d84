"""Newton's method at the loose tolerances that suit a start."""

from dataclasses import replace

from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.direct.smooth import SmoothFunction
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings, Status

ROUGH, FINE = 1e-4, 3e-5


def refined(
    program: MarginProgram, start: Result, settings: Settings, tolerance: float = FINE
) -> Result:
    return solve_smooth(program, start, replace(settings, tolerance=tolerance))


def evaluated(program: MarginProgram, start: Result) -> Result:
    """The start's β with its objective here, and with the intercept that spends any budget."""
    assert start.point is not None
    here = SmoothFunction(program).at(start.point, program.X @ start.coef)
    return Result(Status.FEASIBLE, here.point, here.objective)
