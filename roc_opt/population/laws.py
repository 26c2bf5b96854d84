"""The distribution of η(X) = P(Y = 1 | X), which alone decides what any classifier can reach."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from roc_opt.arrays import Floats
from roc_opt.data.arguments import ROUNDING
from roc_opt.errors import InputError

from .normal import Normal, diagonalise
from .quadratic_form import QuadraticForm


class Cut(NamedTuple):
    """At each α: c(α), the curve's right slope, and the rates of the plain rule η > c(α)."""

    threshold: Floats
    slope: Floats
    fpr: Floats
    tpr: Floats

    def randomised_tpr(self, alphas: Floats) -> Floats:
        """s(α): what is left of the budget is spent on the atom at c(α)."""
        spare = alphas - self.fpr
        return np.minimum(self.tpr + np.where(spare > 0, self.slope, 0) * spare, 1)


class DiscreteLaw:
    """Atoms `eta` (falling) of probability `mass`; fpr[k] and tpr[k] are of the first k."""

    def __init__(self, eta: Floats, mass: Floats) -> None:
        negated, atom = np.unique(-eta[mass > 0], return_inverse=True)
        self.eta, self.mass = -negated, np.bincount(atom, mass[mass > 0])
        positives = np.append(0, np.cumsum(self.mass * self.eta))
        negatives = np.append(0, np.cumsum(self.mass * (1 - self.eta)))
        if positives[-1] == 0 or negatives[-1] == 0:
            raise InputError(
                f"eta is {self.eta[0]:g} wherever X has mass, so there is one class and no curve."
            )
        self.fpr, self.tpr = negatives / negatives[-1], positives / positives[-1]
        self._odds = negatives[-1] / positives[-1]

    def slope(self, eta: Floats) -> Floats:
        return np.asarray(self._odds * eta / (1 - eta))

    def rates_above(self, eta: Floats) -> tuple[Floats, Floats]:
        taken = np.searchsorted(-self.eta, -eta)
        return self.fpr[taken], self.tpr[taken]

    def cut(self, alphas: Floats) -> Cut:
        # An α typed as a corner's FPR must reach that corner, whatever the sums rounded to.
        taken = np.searchsorted(self.fpr, alphas * ROUNDING, side="right") - 1
        threshold = np.append(self.eta, 0)[taken]
        return Cut(threshold, self.slope(threshold), *self.rates_above(threshold))


class GaussianLaw:
    """η of two different Gaussian classes, whose log-likelihood ratio is a quadratic form."""

    def __init__(self, pos: Normal, neg: Normal, prevalence: float) -> None:
        self.on_neg = _log_ratio(pos, neg)
        reverse = _log_ratio(neg, pos)
        self.on_pos = QuadraticForm(-reverse.square, reverse.linear, -reverse.constant)
        self._log_odds = logit(prevalence)

    def rates_above(self, eta: Floats) -> tuple[Floats, Floats]:
        level = logit(eta) - self._log_odds
        return self.on_neg.tail(level), self.on_pos.tail(level)

    def cut(self, alphas: Floats) -> Cut:
        level = self.on_neg.cut(alphas)
        with np.errstate(over="ignore"):
            slope = np.exp(level)
        tpr, inside = alphas.copy(), (alphas > 0) & (alphas < 1)
        # A step along the tangent removes what rounding the level did to the FPR.
        missed = alphas[inside] - self.on_neg.tail(level[inside])
        tpr[inside] = self.on_pos.tail(level[inside]) + slope[inside] * missed
        return Cut(expit(level + self._log_odds), slope, alphas, np.clip(tpr, alphas, 1))


def gaussian_law(pos: Normal, neg: Normal, prevalence: float) -> GaussianLaw | DiscreteLaw:
    """η has no atom, unless the classes are the same and it is constant."""
    law = GaussianLaw(pos, neg, prevalence)
    return law if law.on_neg.spread > 1e-12 else DiscreteLaw(np.array([prevalence]), np.ones(1))


def _log_ratio(other: Normal, own: Normal) -> QuadraticForm:
    """log(other's density / own density) at a draw from `own`."""
    basis, variance = diagonalise(own, other)
    gap = (other.mean - own.mean) @ basis
    constant = -(gap**2 / variance + np.log(variance)).sum() / 2
    return QuadraticForm((1 - 1 / variance) / 2, gap / variance, float(constant))
