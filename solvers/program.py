"""The shape that every continuous problem takes on its way to a backend.

    minimise    Σ costᵢ V(zᵢ) + ½ (β − β₀)ᵀ Q (β − β₀) + Σ l1ⱼ |βⱼ|
    subject to  Σ loadₖᵢ V(zᵢ) ≤ budgetₖ for each k,    bounds and linear rows on β

The margins are zᵢ = signᵢ (xᵢᵀβ + b). A point is the vector (β, b).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from .arrays import Bools, Floats
from .errors import InputError
from .kinds import Kind as Kind
from .losses import Loss

MOST_FOR_A_MATRIX = 5_000


@dataclass(frozen=True, eq=False)
class Region:
    """lower ≤ β ≤ upper and row_lower ≤ rows β ≤ row_upper; open sides are infinite."""

    lower: Floats
    upper: Floats
    rows: Floats
    row_lower: Floats
    row_upper: Floats

    @classmethod
    def everywhere(cls, n_features: int) -> Region:
        far, none = np.full(n_features, np.inf), np.empty(0)
        return cls(-far, far, np.empty((0, n_features)), none, none)

    @cached_property
    def inequalities(self) -> tuple[Floats, Floats]:
        """G and h such that the region is G β ≥ h."""
        blocks, floors = [], []
        for sign, bound, side in (
            (1, self.lower, self.row_lower),
            (-1, self.upper, self.row_upper),
        ):
            bounded, closed = np.flatnonzero(np.isfinite(bound)), np.isfinite(side)
            blocks += [sign * (bounded[:, None] == np.arange(len(bound))), sign * self.rows[closed]]
            floors += [sign * bound[bounded], sign * side[closed]]
        return np.vstack(blocks), np.concatenate(floors)

    @cached_property
    def is_everywhere(self) -> bool:
        return not np.isfinite(np.r_[self.lower, self.upper, self.row_lower, self.row_upper]).any()

    @property
    def held_at_zero(self) -> Bools:
        """The coefficients that bounds, or linear rows of one entry, leave no value but 0."""
        rows, floor = self.inequalities
        signs = rows[(np.count_nonzero(rows, axis=1) == 1) & (floor == 0)]
        return np.asarray(
            (signs > 0).any(axis=0)
            & (signs < 0).any(axis=0)
            & (self.lower <= 0)
            & (self.upper >= 0)
        )

    def on(self, columns: Bools) -> Region:
        """The region of these coefficients, with the others at 0."""
        rows = self.rows[:, columns]
        matters = rows.any(axis=1) | (self.row_lower > 0) | (self.row_upper < 0)
        sides = self.row_lower[matters], self.row_upper[matters]
        return Region(self.lower[columns], self.upper[columns], rows[matters], *sides)

    def negated(self) -> Region:
        """The region of −β."""
        return Region(-self.upper, -self.lower, -self.rows, self.row_lower, self.row_upper)

    def violation(self, coef: Floats) -> float:
        if self.is_everywhere:
            return 0.0
        values = self.rows @ coef
        past = (
            self.lower - coef,
            coef - self.upper,
            self.row_lower - values,
            values - self.row_upper,
        )
        return float(np.concatenate(past).max(initial=0.0))


@dataclass(frozen=True, eq=False)
class Regulariser:
    """½ (β − center)ᵀ quadratic (β − center) + Σ l1ⱼ abs(βⱼ)."""

    curvature: Floats
    """The quadratic term's matrix, or just its diagonal if it has no other entries."""
    center: Floats
    l1: Floats

    @property
    def diagonal(self) -> Floats:
        return self.curvature if self.curvature.ndim == 1 else self.curvature.diagonal()

    @cached_property
    def quadratic(self) -> Floats:
        if len(self.center) > MOST_FOR_A_MATRIX:
            raise InputError(
                f"This fit has {len(self.center):,} features, and takes {MOST_FOR_A_MATRIX:,} "
                "at most unless it has a plain ridge or a lasso, and no limit on its coefficients."
            )
        return np.diag(self.curvature) if self.curvature.ndim == 1 else self.curvature

    def scaled(self, factor: float) -> Regulariser:
        """With its quadratic term that many times as strong."""
        return replace(self, curvature=self.curvature * factor)

    def on(self, kept: Bools) -> Regulariser:
        curvature = self.curvature[np.ix_(*[kept] * self.curvature.ndim)]
        return Regulariser(curvature, self.center[kept], self.l1[kept])

    def in_units(self, scale: Floats) -> Regulariser:
        """For coefficients that are ``scale`` times as large."""
        units = scale**2 if self.curvature.ndim == 1 else np.outer(scale, scale)
        return Regulariser(self.curvature / units, self.center * scale, self.l1 / scale)

    def slope(self, coef: Floats) -> Floats:
        """The gradient of the quadratic term."""
        shift = coef - self.center
        return self.curvature * shift if self.curvature.ndim == 1 else self.curvature @ shift

    def value(self, coef: Floats) -> float:
        shift = coef - self.center
        return float(0.5 * shift @ self.slope(coef) + self.l1 @ np.abs(coef))


class Builders(Protocol):
    """What writes a program in each modelling library, its rows and objective times ``unit``."""

    @property
    def library(self) -> str | None:
        """The library in which the model has rows that the program's arrays do not hold."""

    def cvxpy(self, program: RowProgram, unit: float = 1.0) -> Any: ...

    def pyomo(self, program: RowProgram, unit: float = 1.0) -> Any: ...


class _Margins:
    """What follows from a program's prices, however it holds them."""

    X: Floats
    sign: Floats
    loss: Loss
    regulariser: Regulariser
    region: Region
    builders: Builders | None

    @property
    def has_budget(self) -> bool:
        raise NotImplementedError

    def by_row(self) -> RowProgram:
        raise NotImplementedError

    @property
    def row_cost(self) -> Floats:
        return np.asarray(self.by_row().prices[0])

    @property
    def library(self) -> str | None:
        """The one library that can state the program, if a user has added to its model."""
        return None if self.builders is None else self.builders.library

    @property
    def kind(self) -> Kind:
        """The class of model that a backend meets: for ψ, that of a DC step."""
        return self.loss.in_a_step.kind(bool(self.regulariser.curvature.any()), self.has_budget)

    def margins(self, point: Floats) -> Floats:
        margins: Floats = self.sign * (self.X @ point[:-1] + point[-1])
        return margins

    def objective(self, point: Floats) -> float:
        losses = self.loss.value(self.margins(point))
        return float(self.row_cost @ losses) + self.regulariser.value(point[:-1])

    def excess(self, point: Floats) -> Floats:
        """By how much the point overspends each budget."""
        rows = self.by_row()
        return rows.loads @ self.loss.value(self.margins(point)) - rows.budgets

    def violation(self, point: Floats) -> float:
        """The most by which the point breaks a budget, a bound or a linear row."""
        return float(self.excess(point).max(initial=self.region.violation(point[:-1])))


@dataclass(frozen=True, eq=False)
class RowProgram(_Margins):
    """Any number of budgets. ``prices`` holds each row's cost, and below it each of its loads."""

    X: Floats
    sign: Floats
    prices: Floats
    budgets: Floats
    loss: Loss
    regulariser: Regulariser
    region: Region
    builders: Builders | None = None

    @property
    def has_budget(self) -> bool:
        return len(self.budgets) > 0

    @property
    def loads(self) -> Floats:
        return self.prices[1:]

    @cached_property
    def weight(self) -> Floats:
        return np.asarray(self.prices.sum(axis=0))

    def by_row(self) -> RowProgram:
        return self

    def without(self, rows: Bools) -> RowProgram:
        """With these rows charged a loss of 1 against the budgets, and then left out."""
        left = np.maximum(self.budgets - self.loads @ rows, 0.0)
        return replace(self, prices=self.prices * ~rows, budgets=left)

    def allowing(self, least: Floats | float) -> RowProgram:
        """With budgets of at least so much."""
        return replace(self, budgets=np.maximum(self.budgets, least))

    def priced(self, multipliers: Floats) -> RowProgram:
        """With the budgets gone, and their loads added to the cost at these prices."""
        cost = self.row_cost + multipliers @ self.loads
        return replace(self, prices=cost[None], budgets=np.empty(0))


@dataclass(frozen=True, eq=False)
class MarginProgram(_Margins):
    """At most one budget. A row's cost and load are its weight times a price for its sign."""

    X: Floats
    sign: Floats
    weight: Floats
    loss: Loss
    regulariser: Regulariser
    region: Region
    cost: tuple[float, float]
    load: tuple[float, float] = (0.0, 0.0)
    budget: float = 0.0
    builders: Builders | None = None

    @property
    def has_budget(self) -> bool:
        return any(self.load)

    def by_row(self) -> RowProgram:
        positive = self.weight * (self.sign > 0)
        by_sign = np.array([self.cost, self.load] if self.has_budget else [self.cost])
        prices = by_sign @ np.array([positive, self.weight - positive])
        rest = self.loss, self.regulariser, self.region, self.builders
        return RowProgram(self.X, self.sign, prices, np.full(len(prices) - 1, self.budget), *rest)

    def allowing(self, least: Floats | float) -> MarginProgram:
        return replace(self, budget=float(np.max(least, initial=self.budget)))


Program = MarginProgram | RowProgram
SameProgram = TypeVar("SameProgram", MarginProgram, RowProgram, Program)
