"""Losses V(z) of a margin z, as numbers. None of them rises with z."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from .arrays import Floats
from .errors import SolverError
from .kinds import Kind

Derivatives = tuple[Floats, Floats, Floats]

# Each library takes about a second to import, and most fits need neither.
_cvxpy, _pyomo = partial(import_module, "cvxpy"), partial(import_module, "pyomo.environ")


class Loss(ABC):
    """A loss V(z) ≥ 0 that never rises with the margin z. Subclass it to use your own.

    ``derivatives`` is all that the direct backend needs. ``cvxpy`` and ``pyomo`` open the loss to
    those libraries' solvers and exports.

    Attributes
    ----------
    name : str
        The class's name unless you set one.
    convex : bool
        True unless you set it. Only a convex loss's solutions are called optimal.
    smooth : bool
        True unless you set it. A loss with a kink must be convex, and is solved through CVXPY.
    """

    name: ClassVar[str]
    convex: ClassVar[bool] = True
    smooth: ClassVar[bool] = True
    uses_shortfall: ClassVar[bool] = False
    """Whether ``pyomo`` is given a variable for max(0, 1 − z) in place of z."""
    counts_rows: ClassVar[bool] = False
    """Whether it is the 0/1 loss, which sees only the direction of a rule."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__

    @abstractmethod
    def derivatives(self, z: Floats) -> Derivatives:
        """V, V′ and V″ at each margin; at a kink, those from the left."""

    def value(self, z: Floats) -> Floats:
        """V at each margin."""
        return self.derivatives(z)[0]

    def with_slope(self, z: Floats) -> tuple[Floats, Floats]:
        """V and V′ at each margin. It may overwrite z."""
        return self.derivatives(z)[:2]

    def cvxpy(self, z: Any) -> Any:
        raise SolverError(f"The {self.name} loss has no CVXPY model; give it a method cvxpy(z).")

    def pyomo(self, z: Any) -> Any:
        raise SolverError(f"The {self.name} loss has no Pyomo model; give it a method pyomo(z).")

    def has_model(self, library: str) -> bool:
        return getattr(type(self), library) is not getattr(Loss, library)

    def kind(self, ridge: bool, budget: bool) -> Kind:
        """The class of its model, with or without a quadratic penalty and a budget."""
        return Kind.EXPONENTIAL if self.convex else Kind.NLP

    @property
    def formulations(self) -> tuple[str, ...]:
        """The formulations that state it, the default first."""
        return ("convex",) if self.convex else ("nlp",)

    @property
    def reaches_zero(self) -> bool:
        return bool(self.value(np.array([30.0]))[0] == 0)

    @property
    def at_zero(self) -> float:
        """The least that a wrong call costs."""
        return float(self.value(np.zeros(1))[0])

    @property
    def smooth_twin(self) -> Loss:
        """A nearby loss that Newton's method can take."""
        return self

    @property
    def in_a_step(self) -> Loss:
        """The loss that a backend meets: in a DC step, that of the rows which are kept."""
        return self


@dataclass(frozen=True)
class Hinge(Loss):
    """max(0, 1 − z). Starts round its corner so that Newton's method applies."""

    name = "hinge"
    smooth = False
    reaches_zero = True
    uses_shortfall = True
    rounding: float = 0.0

    def derivatives(self, z: Floats) -> Derivatives:
        short, half = 1 - z, self.rounding
        if half == 0:
            return self.value(z), -(short >= 0).astype(float), np.zeros_like(z)
        # A parabola takes the place of the corner where |1 − z| < rounding.
        steepness = (short * (0.5 / half) + 0.5).clip(0.0, 1.0)
        value = np.maximum(half * steepness * steepness, short * (short >= half))
        return value, -steepness, (np.abs(short) < half).astype(float) * (0.5 / half)

    def value(self, z: Floats) -> Floats:
        return super().value(z) if self.rounding else np.maximum(1 - z, 0.0)

    @property
    def smooth_twin(self) -> Loss:
        return Hinge(rounding=0.25)

    def cvxpy(self, z: Any) -> Any:
        return _cvxpy().pos(1 - z)

    def pyomo(self, z: Any) -> Any:
        return z

    def kind(self, ridge: bool, budget: bool) -> Kind:
        return Kind.QP if ridge else Kind.LP


@dataclass(frozen=True)
class Psi(Loss):
    """min(1, max(0, 1 − z)), which is max(0, 1 − z) − max(0, −z)."""

    name = "psi"
    formulations = ("dc", "milp")
    smooth = False
    reaches_zero = True
    convex = False

    def derivatives(self, z: Floats) -> Derivatives:
        return self.value(z), -((z > 0) & (z <= 1)).astype(float), np.zeros_like(z)

    def value(self, z: Floats) -> Floats:
        return (1 - z).clip(0.0, 1.0)

    @property
    def smooth_twin(self) -> Loss:
        return Sigmoid(width=0.17)

    @property
    def in_a_step(self) -> Loss:
        return Hinge()


@dataclass(frozen=True)
class Sigmoid(Loss):
    """1 / (1 + exp((z − ½) / width)). At width ¼ its steepest slope is ψ's."""

    name = "sigmoid"
    reaches_zero = False
    convex = False
    width: float = 0.25

    def derivatives(self, z: Floats) -> Derivatives:
        value, slope = self.with_slope(z.copy())
        curvature = value - 0.5
        curvature *= slope
        curvature *= 2 / self.width
        return value, slope, curvature

    def with_slope(self, z: Floats) -> tuple[Floats, Floats]:
        # In place: this is the innermost loop of every default fit.
        z -= 0.5
        z *= -0.5 / self.width
        np.tanh(z, out=z)
        slope = z * z
        slope -= 1
        slope *= 0.25 / self.width
        z *= 0.5
        z += 0.5
        return z, slope

    def pyomo(self, z: Any) -> Any:
        return 1 / (1 + _pyomo().exp((z - 0.5) / self.width))


@dataclass(frozen=True)
class SquaredHinge(Loss):
    """max(0, 1 − z)²."""

    name = "squared_hinge"
    reaches_zero = True
    uses_shortfall = True

    def derivatives(self, z: Floats) -> Derivatives:
        shortfall = np.maximum(1 - z, 0.0)
        return shortfall * shortfall, -2 * shortfall, 2 * (z <= 1).astype(float)

    def cvxpy(self, z: Any) -> Any:
        return _cvxpy().square(_cvxpy().pos(1 - z))

    def pyomo(self, z: Any) -> Any:
        return z**2

    def kind(self, ridge: bool, budget: bool) -> Kind:
        return Kind.QCP if budget else Kind.QP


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

    def cvxpy(self, z: Any) -> Any:
        return _cvxpy().logistic(-z)

    def pyomo(self, z: Any) -> Any:
        return _pyomo().log(1 + _pyomo().exp(-z))


@dataclass(frozen=True)
class Exponential(Loss):
    """exp(−z)."""

    name = "exponential"
    reaches_zero = False

    def derivatives(self, z: Floats) -> Derivatives:
        # The cap keeps a wild trial point finite; no solution is near it.
        value = np.exp(np.minimum(-z, 500.0))
        return value, -value, value

    def cvxpy(self, z: Any) -> Any:
        return _cvxpy().exp(-z)

    def pyomo(self, z: Any) -> Any:
        return _pyomo().exp(-z)


LOSSES: dict[str, Loss] = {
    loss.name: loss
    for loss in (Hinge(), SquaredHinge(), Logistic(), Exponential(), Psi(), Sigmoid())
}
