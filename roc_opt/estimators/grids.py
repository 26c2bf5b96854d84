"""The default grids. They cover the whole curve, and are densest at low FPR."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_rates

DEFAULT_ALPHAS = (
    *(0.0, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.125, 0.15, 0.175, 0.2),
    *(0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0),
)
FIRST_LOG_ODDS = (7.0, 4.0, 2.0, 1.0, 0.0, -1.0, -2.0, -4.0, -7.0)
FILLING_ROUNDS, WEIGHTS_PER_ROUND = 4, 4


def read_alphas(alphas: Any) -> Floats:
    return read_rates("alphas", DEFAULT_ALPHAS if alphas is None else alphas)


def weights_around(prevalence: float, log_odds: Any = FIRST_LOG_ODDS) -> Floats:
    """The weight w cuts P(positive | x) at w, so the prevalence is the middle of the curve."""
    return np.asarray(expit(logit(prevalence) + np.asarray(log_odds)))


def weights_in_gaps(weights: Floats, fpr: Floats, tpr: Floats) -> Floats:
    """New weights, halfway across the widest gaps of the curve so far."""
    order = np.argsort(weights)
    odds = logit(weights[order])
    gap = np.hypot(np.diff(np.sqrt(fpr[order])), np.diff(tpr[order]))
    # A jump that survives halving is a straight piece of the curve, and loses its claim.
    claim = (gap + 1e-9) * np.minimum(np.diff(odds), 1.0) ** 0.25
    widest = np.argsort(-claim, kind="stable")[:WEIGHTS_PER_ROUND]
    return np.asarray(expit((odds[widest] + odds[widest + 1]) / 2))


def scores_between(weights: Floats, scores: list[Floats], weight: float) -> Floats:
    """On the line, in log-odds, between the scores at the two nearest of some falling weights."""
    place = np.interp(-logit(weight), -logit(weights), np.arange(len(weights)))
    k = min(int(place), len(weights) - 2)
    return np.asarray(scores[k] + (place - k) * (scores[k + 1] - scores[k]))
