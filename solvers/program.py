"""The one shape that every continuous problem takes on its way to a backend.

    minimise    cost₊ L₊ + cost₋ L₋ + ½ (β − β₀)ᵀ Q (β − β₀) + Σ l1ⱼ |βⱼ|
    subject to  load₊ L₊ + load₋ L₋ ≤ budget,    bounds and linear rows on β

L₊ and L₋ sum weightᵢ V(zᵢ) over the rows of each sign, with margins zᵢ = signᵢ (xᵢᵀβ + b).
A point is the vector (β, b).
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from .arrays import Floats
from .losses import Hinge, Loss, SquaredHinge


class Kind(StrEnum):
    """The classes of model by which a backend's abilities are known."""

    LP = "LP"
    QP = "QP"
    QCP = "QCP"
    EXPONENTIAL = "exponential cone"
    NLP = "NLP"
    MILP = "MILP"
    MIQP = "MIQP"


@dataclass(frozen=True, eq=False)
class Region:
    """lower ≤ β ≤ upper and row_lower ≤ rows β ≤ row_upper; open sides are infinite."""

    lower: Floats
    upper: Floats
    rows: Floats
    row_lower: Floats
    row_upper: Floats

    @classmethod
    def everywhere(cls, n_features: int) -> "Region":
        far, none = np.full(n_features, np.inf), np.empty(0)
        return cls(-far, far, np.empty((0, n_features)), none, none)

    @cached_property
    def inequalities(self) -> tuple[Floats, Floats]:
        """G and h such that the region is G β ≥ h."""
        rows = np.vstack([np.eye(len(self.lower)), self.rows])
        floor = np.concatenate([self.lower, self.row_lower, -self.upper, -self.row_upper])
        closed = np.isfinite(floor)
        return np.vstack([rows, -rows])[closed], floor[closed]

    @property
    def is_everywhere(self) -> bool:
        return len(self.inequalities[1]) == 0

    def violation(self, coef: Floats) -> float:
        rows, floor = self.inequalities
        return float((floor - rows @ coef).max(initial=0.0))


@dataclass(frozen=True, eq=False)
class Regulariser:
    """½ (β − center)ᵀ quadratic (β − center) + Σ l1ⱼ |βⱼ|."""

    quadratic: Floats
    center: Floats
    l1: Floats

    def scaled(self, factor: float) -> "Regulariser":
        """With its quadratic term that many times as strong."""
        return replace(self, quadratic=self.quadratic * factor)

    def value(self, coef: Floats) -> float:
        shift = coef - self.center
        return float(0.5 * shift @ self.quadratic @ shift + self.l1 @ np.abs(coef))


@dataclass(frozen=True, eq=False)
class MarginProgram:
    X: Floats
    sign: Floats
    weight: Floats
    loss: Loss
    regulariser: Regulariser
    region: Region
    cost: tuple[float, float]
    load: tuple[float, float] = (0.0, 0.0)
    budget: float = 0.0

    @property
    def has_budget(self) -> bool:
        return any(self.load)

    @property
    def kind(self) -> Kind:
        if not self.loss.convex:
            return Kind.NLP
        if isinstance(self.loss, Hinge):
            return Kind.QP if self.regulariser.quadratic.any() else Kind.LP
        if isinstance(self.loss, SquaredHinge):
            return Kind.QCP if self.has_budget else Kind.QP
        return Kind.EXPONENTIAL

    @property
    def row_cost(self) -> Floats:
        return self._by_row(self.cost)

    @property
    def row_load(self) -> Floats:
        return self._by_row(self.load)

    def _by_row(self, by_sign: tuple[float, float]) -> Floats:
        on_positive, on_negative = by_sign
        positive = self.weight * (self.sign > 0)
        return positive * on_positive + (self.weight - positive) * on_negative

    def margins(self, point: Floats) -> Floats:
        margins: Floats = self.sign * (self.X @ point[:-1] + point[-1])
        return margins

    def objective(self, point: Floats) -> float:
        losses = self.loss.value(self.margins(point))
        return float(self.row_cost @ losses) + self.regulariser.value(point[:-1])

    def violation(self, point: Floats) -> float:
        """The most by which the point breaks the budget, a bound or a linear row."""
        spent = float(self.row_load @ self.loss.value(self.margins(point)))
        return max(spent - self.budget, self.region.violation(point[:-1]))
