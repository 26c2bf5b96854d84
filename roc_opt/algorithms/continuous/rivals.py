"""Directions that compete with the logistic fit as starts.

For Gaussian classes every best linear rule has β ∝ (t Σ₊ + (1 − t) Σ₋)⁻¹ (μ₊ − μ₋) for some t
(Anderson and Bahadur). Logistic regression lies in the middle of that family. The rivals are its
two ends, where the best rules for the lowest and the highest FPR tend to be.
"""

import numpy as np

from roc_opt.arrays import Floats
from roc_opt_solvers.direct.quadratic import inverse_of
from roc_opt_solvers.direct.smooth import gram
from roc_opt_solvers.program import MarginProgram, Program
from roc_opt_solvers.result import NO_LIMIT, Result, Settings, Status

OWN_SHARE = 0.95


def rival_directions(program: MarginProgram, settings: Settings = NO_LIMIT) -> list[Floats]:
    """The two directions, at any length; fewer if time runs out."""
    means, covariances = [], []
    for sign in settings.in_time((1, -1)):
        moments = gram(program.X, program.weight, program.sign == sign, settings)
        means.append(moments[-1, :-1])
        covariances.append(moments[:-1, :-1] - np.outer(means[-1], means[-1]))
    directions = []
    for own, other in settings.in_time(zip(covariances, covariances[::-1], strict=True)):
        ridge = np.diag(1e-3 * np.abs(own.diagonal() + other.diagonal()) + 1e-9)
        mixture = OWN_SHARE * own + (1 - OWN_SHARE) * other + ridge
        directions.append(inverse_of(mixture)(means[0] - means[1]))
    return directions


def in_place_of(rule: Result, direction: Floats, program: Program) -> Result:
    """The direction as a start: its scores spread like the rule's, and cut between the classes."""

    def moments(coef: Floats) -> tuple[float, float]:
        scores = program.X @ coef
        middle = float(program.weight @ scores) / 2
        return middle, float(np.sqrt(program.weight @ (scores - middle) ** 2))

    middle, spread = moments(direction)
    stretch = moments(rule.coef)[1] / spread if spread > 0 else 0.0
    return Result(Status.FEASIBLE, stretch * np.append(direction, -middle))
