"""Directions that compete with the logistic fit as starts.

For Gaussian classes every best linear rule has β ∝ (t Σ₊ + (1 − t) Σ₋)⁻¹ (μ₊ − μ₋) for some t
(Anderson and Bahadur). Logistic regression lies in the middle of that family. The rivals are its
two ends, where the best rules for the lowest and the highest FPR tend to be.
"""

import numpy as np

from roc_opt.arrays import Floats
from roc_opt_solvers.direct.smooth import gram
from roc_opt_solvers.program import MarginProgram

OWN_SHARE = 0.95


def rival_directions(program: MarginProgram) -> list[Floats]:
    """The two directions, at any length."""
    means, covariances = [], []
    for sign in (1, -1):
        moments = gram(program.X, program.weight, program.sign == sign)
        means.append(moments[-1, :-1])
        covariances.append(moments[:-1, :-1] - np.outer(means[-1], means[-1]))
    total = covariances[0] + covariances[1]
    ridge = np.diag(1e-3 * np.abs(total.diagonal()) + 1e-9)
    return [
        np.linalg.solve(OWN_SHARE * own + (1 - OWN_SHARE) * (total - own) + ridge, means[0] - means[1])
        for own in covariances
    ]


def as_long_as(direction: Floats, coef: Floats, program: MarginProgram) -> Floats:
    """The direction, scaled so that its scores spread as widely as those of ``coef``."""

    def spread(vector: Floats) -> float:
        scores = program.X @ vector
        return float(np.sqrt(program.weight @ (scores - program.weight @ scores / 2) ** 2))

    return direction * (spread(coef) / max(spread(direction), 1e-300))
