"""The built-in backend, which works on dense arrays.

Smooth losses go to Newton's method and the hinge to an interior-point method. Both check their
own optimality residual, and the tests hold them to the optimum of the explicit models.
"""

from ..backend import Backend
from ..kinds import Kind
from ..losses import Hinge
from ..program import Program, RowProgram
from ..result import Result, Settings
from .hinge import solve_hinge
from .lagrangian import solve_budgets
from .newton import solve_smooth


class DirectBackend(Backend):
    name = "direct"
    kinds = frozenset({Kind.LP, Kind.QP, Kind.QCP, Kind.EXPONENTIAL, Kind.NLP})

    def accepts(self, program: Program) -> bool:
        loss = program.loss.in_a_step
        return program.library is None and (loss.smooth or isinstance(loss, Hinge))

    def _solve(self, program: Program, start: Result, settings: Settings) -> Result:
        if program.loss == Hinge():
            return solve_hinge(program, start, settings)
        if isinstance(program, RowProgram):
            return solve_budgets(program, start, settings)
        return solve_smooth(program, start, settings)
