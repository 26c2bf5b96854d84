"""How clearly the training rows say that the best direction turns along the curve.

If the logistic model is right, one direction is best at every threshold, and its residuals are
unrelated to x × f(score) for any f. This is the score test of that, for an f that tells the strict
end of the curve from the lenient one. It sees a wrong model on fewer rows than held-out TPRs do.
"""

import numpy as np
from scipy.special import expit

from roc_opt.arrays import Floats
from roc_opt.data.sample import Sample
from roc_opt.data.weights import as_effective_rows
from roc_opt_solvers.direct.smooth import gram

TURN_LOGITS = 3.0
"""f rises over about twice this range of the score."""
DAMPING = 0.05
"""Keeps directions that the rows hardly test from counting in full."""


def misfit(sample: Sample, point: Floats, prior: float, alphas: Floats) -> float:
    """In standard deviations under the logistic model, whose fit at this ridge is ``point``."""
    X, size = sample.X, len(point) - 1
    logits = X @ point[:-1] + point[-1]
    # Scaled so that each residual has the variance that the model gives it.
    weight = as_effective_rows(sample.weight)
    chance, negatives = expit(logits), ~sample.positive
    cuts = np.quantile(
        logits[negatives], 1 - alphas, weights=weight[negatives], method="inverted_cdf"
    )
    f = 0.5 + 0.5 * np.tanh((logits - np.median(cuts)) / TURN_LOGITS)
    variance, residual = weight * chance * (1 - chance), weight * (sample.positive - chance)

    # The Gram matrix and the score of (x, 1, f x, f).
    plain, mixed, turned = (gram(X, variance * f**power, variance > 0) for power in range(3))
    plain[range(size), range(size)] += prior
    whole = np.block([[plain, mixed], [mixed, turned]])
    score = np.r_[np.zeros(size + 1), (f * residual) @ X, f @ residual]
    # Refitting x, and bending the link by f and f × logit, turn no direction: they are given.
    given = np.zeros((len(whole), size + 3))
    given[: size + 1, : size + 1] = np.eye(size + 1)
    given[-1, -2], given[size + 1 :, -1] = 1.0, point
    own, across = given.T @ whole @ given, given.T @ whole[:, size + 1 : -1]
    # Collinear columns would lose the ridge to rounding.
    own += np.diag(1e-9 * own.diagonal() + 1e-12)
    explained = np.linalg.solve(own, across)
    left = score[size + 1 : -1] - explained.T @ (given.T @ score)
    spread = turned[:-1, :-1] - across.T @ explained
    metric = spread + DAMPING / 4 * plain[:-1, :-1]
    metric += np.diag(1e-6 * plain.diagonal()[:-1])
    solved = np.linalg.solve(metric, np.column_stack([left, spread]))
    shares = solved[:, 1:]
    excess = left @ solved[:, 0] - np.trace(shares)
    return float(excess / np.sqrt(2 * max((shares * shares.T).sum(), 1e-3)))
