"""Expected losses: of a Gaussian margin, and at one value of η."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit, ndtr

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_choice, read_rate, read_rates
from roc_opt_solvers.losses import LOSSES

# E V(m + sZ) for a standard normal Z, and its derivatives in m and in s.
Expectation = tuple[float, float, float]


def _density(u: float) -> float:
    return float(np.exp(-u * u / 2) / np.sqrt(2 * np.pi))


def _zero_one(m: float, s: float) -> Expectation:
    slope = _density(m / s) / s
    return ndtr(-m / s), -slope, slope * m / s


def _hinge(m: float, s: float) -> Expectation:
    short, density = ndtr((1 - m) / s), _density((1 - m) / s)
    return (1 - m) * short + s * density, -short, density


def _squared_hinge(m: float, s: float) -> Expectation:
    hinge, slope, _ = _hinge(m, s)
    return (1 - m) * hinge - s * s * slope, -2 * hinge, -2 * s * slope


def _exponential(m: float, s: float) -> Expectation:
    value = np.exp(min(s * s / 2 - m, 500))
    return value, -value, s * value


def _logistic(m: float, s: float) -> Expectation:
    # The trapezoid rule is exact to rounding once its step resolves both the loss and the
    # density. The range takes in the far tail, where well-separated classes have their loss.
    step = 0.5 / np.clip(s, 1, 100)
    z = np.arange(-min(9 + s, 38), 9, step)
    weight = step * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    value, slope, curvature = LOSSES["logistic"].derivatives(m + s * z)
    return weight @ value, weight @ slope, s * (weight @ curvature)


EXPECTED_LOSSES: dict[str, Callable[[float, float], Expectation]] = {
    "hinge": _hinge,
    "squared_hinge": _squared_hinge,
    "logistic": _logistic,
    "exponential": _exponential,
    "zero_one": _zero_one,
}
SIGN_LOSSES = ("hinge", "zero_one")


def read_loss(loss: str) -> str:
    return read_choice("loss", loss, tuple(EXPECTED_LOSSES))


def best_score(eta: ArrayLike, loss: str = "logistic", weight: float = 0.5) -> Floats:
    """The a that minimises (1 − w) η V(a) + w (1 − η) V(−a): what a rich model learns at η.

    It has the sign of η − w under every loss. Under the hinge and the 0/1 loss it is nothing
    more than that sign (−1 is chosen at η = w); under the others it rises strictly with η.

    Parameters
    ----------
    eta : array of shape (points,)
        Values of P(Y = 1 | x).
    loss : {"logistic", "exponential", "squared_hinge", "hinge", "zero_one"}
        The loss V.
    weight : float in (0, 1)
        The weight w of negatives.
    """
    log_odds: Floats = logit(read_rates("eta", eta)) - logit(read_rate("weight", weight, False))
    if read_loss(loss) in SIGN_LOSSES:
        return np.where(log_odds > 0, 1.0, -1.0)
    if loss == "squared_hinge":
        return np.tanh(log_odds / 2)
    return log_odds / 2 if loss == "exponential" else log_odds
