"""The built-in backend, for problems with many rows and few columns.

Smooth losses go to Newton's method and the hinge to an interior-point method. Both check their
own optimality residual, and the tests hold them to the optimum of the explicit models.
"""

from ..backend import Backend
from ..losses import Hinge
from ..program import Kind, MarginProgram
from ..result import Result, Settings
from .hinge import solve_hinge
from .newton import solve_smooth


class DirectBackend(Backend):
    name = "direct"
    kinds = frozenset({Kind.LP, Kind.QP, Kind.QCP, Kind.EXPONENTIAL, Kind.NLP})

    def _solve(self, program: MarginProgram, start: Result, settings: Settings) -> Result:
        if program.loss == Hinge():
            return solve_hinge(program, start)
        return solve_smooth(program, start, settings)
