"""Losses V(z) of a margin z, as numbers. None of them rises with z."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .arrays import Floats

Derivatives = tuple[Floats, Floats, Floats]


class Loss(ABC):
    name: ClassVar[str]
    convex: ClassVar[bool] = True
    reaches_zero: ClassVar[bool] = True

    @abstractmethod
    def derivatives(self, z: Floats) -> Derivatives:
        """V, V′ and V″ at each margin; at a kink, those from the left."""

    def value(self, z: Floats) -> Floats:
        return self.derivatives(z)[0]

    @property
    def smooth_twin(self) -> "Loss":
        """A nearby loss that Newton's method can take."""
        return self


def _ramp(t: Floats, rounding: float) -> Derivatives:
    """max(0, t) and its derivatives, with a parabola in place of the corner on |t| < rounding."""
    if rounding == 0:
        return np.maximum(t, 0.0), (t >= 0).astype(float), np.zeros_like(t)
    slope = (t * (0.5 / rounding) + 0.5).clip(0.0, 1.0)
    value = np.maximum(rounding * slope * slope, t * (t >= rounding))
    return value, slope, (np.abs(t) < rounding).astype(float) * (0.5 / rounding)


@dataclass(frozen=True)
class Hinge(Loss):
    """max(0, 1 − z). Starts round its corner so that Newton's method applies."""

    name = "hinge"
    rounding: float = 0.0

    def derivatives(self, z: Floats) -> Derivatives:
        value, slope, curvature = _ramp(1 - z, self.rounding)
        return value, -slope, curvature

    def value(self, z: Floats) -> Floats:
        return super().value(z) if self.rounding else np.maximum(1 - z, 0.0)

    @property
    def smooth_twin(self) -> Loss:
        return Hinge(rounding=0.25)


@dataclass(frozen=True)
class Psi(Loss):
    """min(1, max(0, 1 − z)), which is max(0, 1 − z) − max(0, −z)."""

    name = "psi"
    convex = False
    rounding: float = 0.0

    def derivatives(self, z: Floats) -> Derivatives:
        outer, inner = _ramp(1 - z, self.rounding), _ramp(-z, self.rounding)
        return outer[0] - inner[0], inner[1] - outer[1], outer[2] - inner[2]

    def value(self, z: Floats) -> Floats:
        return super().value(z) if self.rounding else (1 - z).clip(0.0, 1.0)

    @property
    def smooth_twin(self) -> Loss:
        return Sigmoid(width=0.17)


@dataclass(frozen=True)
class Sigmoid(Loss):
    """1 / (1 + exp((z − ½) / width)). At width ¼ its steepest slope is ψ's."""

    name = "sigmoid"
    reaches_zero = False
    convex = False
    width: float = 0.25

    def derivatives(self, z: Floats) -> Derivatives:
        rate = 0.5 / self.width
        tanh = np.tanh((z - 0.5) * rate)
        slope = (tanh * tanh - 1) * (0.5 * rate)
        return 0.5 - 0.5 * tanh, slope, slope * tanh * (-2 * rate)


@dataclass(frozen=True)
class SquaredHinge(Loss):
    """max(0, 1 − z)²."""

    name = "squared_hinge"

    def derivatives(self, z: Floats) -> Derivatives:
        shortfall = np.maximum(1 - z, 0.0)
        return shortfall * shortfall, -2 * shortfall, 2 * (z <= 1).astype(float)


@dataclass(frozen=True)
class Logistic(Loss):
    """log(1 + exp(−z))."""

    name = "logistic"
    reaches_zero = False

    def derivatives(self, z: Floats) -> Derivatives:
        # Below −36 the loss is −z to the last digit, and exp(−z) would go on to overflow.
        odds = np.exp(-np.maximum(z, -36.0))
        right = 1 / (1 + odds)
        wrong = odds * right
        return np.maximum(np.log1p(odds), -z), -wrong, wrong * right


@dataclass(frozen=True)
class Exponential(Loss):
    """exp(−z)."""

    name = "exponential"
    reaches_zero = False

    def derivatives(self, z: Floats) -> Derivatives:
        # The cap keeps a wild trial point finite; no solution is near it.
        value = np.exp(np.minimum(-z, 500.0))
        return value, -value, value


LOSSES: dict[str, Loss] = {
    loss.name: loss
    for loss in (Hinge(), SquaredHinge(), Logistic(), Exponential(), Psi(), Sigmoid())
}
