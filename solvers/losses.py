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


@dataclass(frozen=True)
class Hinge(Loss):
    """max(0, 1 − z). Starts round its corner so that Newton's method applies."""

    name = "hinge"
    rounding: float = 0.0

    def derivatives(self, z: Floats) -> Derivatives:
        short, half = 1 - z, self.rounding
        if half == 0:
            return self.value(z), -(short >= 0).astype(float), np.zeros_like(z)
        # A parabola takes the place of the corner where |1 − z| < rounding.
        pull = (short * (0.5 / half) + 0.5).clip(0.0, 1.0)
        value = np.maximum(half * pull * pull, short * (short >= half))
        return value, -pull, (np.abs(short) < half).astype(float) * (0.5 / half)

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

    def derivatives(self, z: Floats) -> Derivatives:
        return self.value(z), -((z > 0) & (z <= 1)).astype(float), np.zeros_like(z)

    def value(self, z: Floats) -> Floats:
        return (1 - z).clip(0.0, 1.0)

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
        # In place where possible: this is the innermost loop of every default fit.
        rate = 0.5 / self.width
        tanh = z - 0.5
        tanh *= rate
        np.tanh(tanh, out=tanh)
        slope = tanh * tanh
        slope -= 1
        slope *= 0.5 * rate
        curvature = slope * tanh
        curvature *= -2 * rate
        tanh *= -0.5
        tanh += 0.5
        return tanh, slope, curvature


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
