"""The quadratic model behind a Newton step: its minimum, and what each step teaches it."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from ..arrays import Floats
from ..losses import Hinge
from ..program import MarginProgram, Program, Regulariser
from ..result import Result, Settings, Status
from .box import step_in_box
from .hinge import solve_hinge
from .secants import Secants
from .smooth import Evaluation, without_intercept


class Explicit:
    """With an l1 term, bounds or linear rows, each step is a small quadratic program."""

    def __init__(self, hessian: Floats, settings: Settings) -> None:
        self.hessian, self.settings = hessian, settings

    def step(self, here: Evaluation) -> tuple[Floats, float]:
        """The step to the model's minimum, and its gain to first order."""
        program, point, gradient = here.function.program, here.point, here.gradient
        step = constrained_step(program, point, gradient, self.hessian, self.settings)
        longer = (np.abs(point + step) - np.abs(point))[:-1]
        return step, -float(gradient @ step + program.regulariser.l1 @ longer)

    def learn(self, moved: Floats, turned: Floats, length: float) -> bool:
        """The BFGS update after that share of the last step; False if it met little curvature."""
        expected = self.hessian @ moved
        seen, modelled = float(moved @ turned), float(moved @ expected)
        if not _has_curvature(seen, modelled):
            return False
        self.hessian += np.array([turned / seen, -expected / modelled]).T @ [turned, expected]
        return True


class Factored:
    """With β free, the Hessian is factored once, and its updates are kept beside the factor."""

    def __init__(self, hessian: Floats, steps: int) -> None:
        self.first, self.secants = inverse_of(hessian), Secants((len(hessian),), steps)
        self.gain = 0.0

    def step(self, here: Evaluation) -> tuple[Floats, float]:
        step = self.secants.solve(-here.gradient, self.first)
        self.gain = -float(here.gradient @ step)
        return step, self.gain

    def learn(self, moved: Floats, turned: Floats, length: float) -> bool:
        seen = float(moved @ turned)
        if not _has_curvature(seen, length**2 * self.gain):
            return False
        self.secants.learn(moved, turned, seen)
        return True


def _has_curvature(seen: float, modelled: float) -> bool:
    return 0 < 1e-2 * modelled < seen


def is_free(program: Program) -> bool:
    """Whether it has no l1 term, bounds or linear rows."""
    return program.region.is_everywhere and not program.regulariser.l1.any()


def inverse_of(hessian: Floats) -> Callable[[Floats], Floats]:
    """What multiplies a vector by the matrix's inverse."""
    factor, failed = lapack.dpotrf(hessian.T, lower=True, clean=False)
    if failed:
        pseudo_inverse = np.linalg.pinv(hessian, hermitian=True)
        return lambda vector: pseudo_inverse @ vector
    return lambda vector: blas.dtrsv(
        factor, blas.dtrsv(factor, vector, lower=True), lower=True, trans=1
    )


def constrained_step(
    program: Program, point: Floats, gradient: Floats, hessian: Floats, settings: Settings
) -> Floats:
    region = program.region
    if not (len(region.rows) or program.regulariser.l1.any()):
        room = np.append(region.lower, -np.inf) - point, np.append(region.upper, np.inf) - point
        if (step := step_in_box(hessian, gradient, *room)) is not None:
            return step
    follow, reduced = hessian[-1, :-1] / hessian[-1, -1], without_intercept(hessian)
    free_minimum = point[:-1] - inverse_of(reduced)(gradient[:-1] - follow * gradient[-1])
    moved, l1 = free_minimum, program.regulariser.l1
    if l1.any() or program.region.violation(moved) > 0:
        none, model = np.empty(0), Regulariser(reduced, free_minimum, l1)
        no_rows = MarginProgram(program.X[:0], none, none, Hinge(), model, program.region, (0, 0))
        moved = solve_hinge(no_rows, Result(Status.FEASIBLE, point), settings).coef
    in_coef = moved - point[:-1]
    return np.append(in_coef, -gradient[-1] / hessian[-1, -1] - follow @ in_coef)
