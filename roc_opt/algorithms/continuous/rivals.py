"""Directions that compete with the logistic fit as starts.

For Gaussian classes every best linear rule has β ∝ (t Σ₊ + (1 − t) Σ₋)⁻¹ (μ₊ − μ₋) for some t
(Anderson and Bahadur). Logistic regression lies in the middle of that family. The rivals are its
two ends, where the best rules for the lowest and the highest FPR tend to be.
"""

import numpy as np

from roc_opt.arrays import Floats
from roc_opt_solvers.direct.quadratic import inverse_of
from roc_opt_solvers.direct.smooth import gram
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import NO_LIMIT, Result, Settings, Status

OWN_SHARE = 0.95


def rival_directions(program: MarginProgram, settings: Settings = NO_LIMIT) -> list[Floats]:
    """The two directions, at any length; out of time, the difference of the means for both."""
    means: list[Floats] = []
    covariances: list[Floats] = []
    for sign in (1, -1):
        moments = gram(program.X, program.weight, program.sign == sign, settings)
        if settings.expired:
            return [(program.weight * program.sign) @ program.X] * 2
        means.append(moments[-1, :-1])
        covariances.append(moments[:-1, :-1] - np.outer(means[-1], means[-1]))
    total = covariances[0] + covariances[1]
    ridge = np.diag(1e-3 * np.abs(total.diagonal()) + 1e-9)
    mixtures = (OWN_SHARE * own + (1 - OWN_SHARE) * (total - own) + ridge for own in covariances)
    apart = means[0] - means[1]
    return [apart if settings.expired else inverse_of(each)(apart) for each in mixtures]


def in_place_of(rule: Result, direction: Floats, program: MarginProgram) -> Result:
    """The direction as a start: its scores spread like the rule's, and cut between the classes."""

    def moments(coef: Floats) -> tuple[float, float]:
        scores = program.X @ coef
        middle = float(program.weight @ scores) / 2
        return middle, float(np.sqrt(program.weight @ (scores - middle) ** 2))

    middle, spread = moments(direction)
    stretch = moments(rule.coef)[1] / spread if spread > 0 else 0.0
    return Result(Status.FEASIBLE, stretch * np.append(direction, -middle))
