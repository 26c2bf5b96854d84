"""One step of the DC program for the ψ loss. This step is both exported and solved.

ψ(z) = min(1, hinge(z)) is a difference of convex functions, hinge(z) − max(0, −z). A step fixes
which side of the minimum each row takes at the current rule:

    lossᵢ = 1               for the rows given up, those with zᵢ < 0 now
    lossᵢ = ξᵢ ≥ 1 − zᵢ     for the rows kept, with ξᵢ ≥ 0

Either is at least ψ(zᵢ), and equals it at the current rule. So the step is a convex QP whose
solution is feasible for the ψ problem, with an objective that is no higher.
"""

from dataclasses import replace

from roc_opt.arrays import Bools, Floats
from roc_opt_solvers.program import RowProgram

TIE = 1e-8
"""A margin this close to 0 is read as 0, so that rounding cannot choose its side."""


def given_up(margins: Floats) -> Bools:
    return margins < -TIE


def dc_step(program: RowProgram, margins: Floats) -> RowProgram:
    """The step at the rule with these margins. Its objective leaves out the rows given up."""
    return replace(program.without(given_up(margins)), loss=program.loss.in_a_step)
