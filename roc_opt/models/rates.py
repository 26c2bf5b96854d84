"""Rates, and the arithmetic that combines them.

A rule calls a row (cᵢ = 1) where its score is above 0. Each rate is a weighted share of rows that
are called, or not called. So any sum of multiples of rates is linear in the calls:

    constant + Σ aᵢ cᵢ
"""

from dataclasses import dataclass, field, replace
from math import isfinite, nan
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.sample import Sample
from roc_opt.errors import InputError


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that a rate speaks of, and what each is worth."""

    where: Bools | None = None
    value: Floats | None = None
    label: str = ""
    given: dict[str, Any] = field(default_factory=dict)
    """The user's own arrays, whose pandas indexes must agree with that of X."""

    def weight(self, sample: Sample) -> Floats:
        weight = sample.weight
        for name, factor in (("where", self.where), ("value", self.value)):
            if factor is not None and len(factor) != len(weight):
                raise InputError(f"{name} has {len(factor):,} entries for {len(weight):,} rows.")
            weight = weight if factor is None else weight * factor
        return weight


@dataclass(frozen=True, eq=False)
class Share:
    """Of the rows of one class (or of both), the share that is called (or is not)."""

    name: str
    positive: bool | None
    called: bool
    rows: Rows

    def linear(self, sample: Sample) -> tuple[float, Floats]:
        weight = self._weight(sample)
        return (0.0, weight / weight.sum()) if self.called else (1.0, -weight / weight.sum())

    def at(self, sample: Sample, calls: Bools) -> float:
        return float(np.average(calls == self.called, weights=self._weight(sample)))

    def _weight(self, sample: Sample) -> Floats:
        weight = self.rows.weight(sample)
        if self.positive is not None:
            weight = weight * (sample.positive == self.positive)
        if not weight.any():
            kind = {True: "positive row", False: "negative row", None: "row"}[self.positive]
            raise InputError(f"{self} is undefined: it covers no {kind} with a weight above 0.")
        return weight

    def __str__(self) -> str:
        return f"{self.name}({self.rows.label})"


@dataclass(frozen=True, eq=False, repr=False)
class Rate:
    """A sum of multiples of rates. Use +, −, × and / with numbers, then ≤ or ≥ for a constraint."""

    terms: tuple[tuple[float, Share], ...]
    constant: float = 0.0

    __array_ufunc__ = None  # A NumPy number on the left must leave the operation to us.

    @property
    def subsets(self) -> list[Rows]:
        return [share.rows for _, share in self.terms]

    def linear(self, sample: Sample) -> tuple[float, Floats]:
        """The constant, and each row's coefficient aᵢ."""
        constant, on_calls = self.constant, np.zeros(len(sample.weight))
        for factor, share in self.terms:
            offset, slope = share.linear(sample)
            constant, on_calls = constant + factor * offset, on_calls + factor * slope
        return constant, on_calls

    def at(self, sample: Sample, calls: Bools) -> float:
        return self.constant + sum(factor * share.at(sample, calls) for factor, share in self.terms)

    def __add__(self, other: "Rate | float") -> "Rate":
        if isinstance(other, Rate):
            return Rate(self.terms + other.terms, self.constant + other.constant)
        return replace(self, constant=self.constant + _number(other))

    def __mul__(self, other: float) -> "Rate":
        factor = _number(other)
        return Rate(tuple((factor * c, share) for c, share in self.terms), factor * self.constant)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Rate":
        return self * -1

    def __sub__(self, other: "Rate | float") -> "Rate":
        return self + (-other if isinstance(other, Rate) else -_number(other))

    def __rsub__(self, other: float) -> "Rate":
        return -self + other

    def __truediv__(self, other: float) -> "Rate":
        return self * (1 / _number(other))

    def __abs__(self) -> "Distance":
        return Distance(self)

    def __le__(self, other: "Rate | float") -> "Limit":
        if isinstance(other, Rate):
            return Limit(self - other, 1, 0.0)
        return Limit(self, 1, _number(other))

    def __ge__(self, other: "Rate | float") -> "Limit":
        return replace(self <= other, side=-1)

    def __eq__(self, other: object) -> NoReturn:
        raise InputError(
            "Rates move in steps of one row, so they are seldom exactly equal. Give a tolerance, "
            "as in abs(a - b) <= 0.01."
        )

    def __lt__(self, other: object) -> NoReturn:
        raise InputError("A constraint on rates takes <= or >=, not < or >.")

    __gt__ = __lt__

    def __repr__(self) -> str:
        parts = [
            (c, f"{share}" if abs(c) == 1 else f"{abs(c):g} {share}") for c, share in self.terms
        ]
        parts += [(self.constant, f"{abs(self.constant):g}")] * bool(self.constant)
        text = " ".join(f"{'-' if c < 0 else '+'} {part}" for c, part in parts)
        return text.removeprefix("+ ")


@dataclass(frozen=True, eq=False, repr=False)
class Distance:
    """|rate|, which can only be capped."""

    rate: Rate

    __array_ufunc__ = None

    def __le__(self, limit: float) -> tuple["Limit", "Limit"]:
        return self.rate <= _number(limit), self.rate >= -limit

    def __ge__(self, limit: float) -> NoReturn:
        raise InputError("abs() of rates can only be capped, as in abs(a - b) <= 0.01.")


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveValue:
    """Of the rows that are called (or are not), the share for which that is right."""

    name: str
    called: bool
    rows: Rows
    prevalence: float | None = None

    __array_ufunc__ = None

    @property
    def subsets(self) -> list[Rows]:
        return [self.rows]

    def _right_and_wrong(self, sample: Sample) -> tuple[Floats, Floats]:
        """The weights of the rows for which this call would be right, and wrong."""
        weight, positive = self.rows.weight(sample), sample.positive
        by_class = [weight * positive, weight * ~positive]
        if not all(each.any() for each in by_class):
            raise InputError(f"{self} needs rows of both classes, with weights above 0.")
        if self.prevalence is not None:
            shares = self.prevalence, 1 - self.prevalence
            by_class = [s * each / each.sum() for s, each in zip(shares, by_class, strict=True)]
        return by_class[not self.called], by_class[self.called]

    def shortfall(self, sample: Sample, floor: float) -> tuple[float, Floats]:
        """floor × wrong calls − (1 − floor) × right calls, which is ≤ 0 where the floor holds."""
        right, wrong = self._right_and_wrong(sample)
        on_rows = (floor * wrong - (1 - floor) * right) / ((1 - floor) * right.sum() or wrong.sum())
        return (0.0, on_rows) if self.called else (float(on_rows.sum()), -on_rows)

    def at(self, sample: Sample, calls: Bools) -> float:
        right, wrong = (float(w @ (calls == self.called)) for w in self._right_and_wrong(sample))
        return right / (right + wrong) if right + wrong else nan

    def __ge__(self, floor: float) -> "Limit":
        if not 0 <= _number(floor) <= 1:
            raise InputError(f"A floor on {self.name} must be in [0, 1], not {floor:g}.")
        return Limit(self, -1, float(floor))

    def _refuse(self, other: object) -> NoReturn:
        raise InputError(f"{self} is a ratio. It can only have a floor, as in {self} >= 0.8.")

    __le__ = __lt__ = __gt__ = __add__ = __radd__ = __sub__ = __rsub__ = _refuse
    __mul__ = __rmul__ = __truediv__ = _refuse

    def __repr__(self) -> str:
        at = "" if self.prevalence is None else f"prevalence={self.prevalence:g}"
        return f"{self.name}({', '.join(filter(None, [self.rows.label, at]))})"


@dataclass(frozen=True, eq=False, repr=False)
class Limit:
    """A constraint: quantity ≤ limit if ``side`` is 1, and quantity ≥ limit if it is −1."""

    quantity: Rate | PredictiveValue
    side: int
    limit: float

    def excess(self, sample: Sample) -> tuple[float, Floats]:
        """The constraint as constant + Σ aᵢ cᵢ ≤ 0."""
        if isinstance(self.quantity, PredictiveValue):
            return self.quantity.shortfall(sample, self.limit)
        return (self.side * (self.quantity - self.limit)).linear(sample)

    def __bool__(self) -> NoReturn:
        raise InputError("Write each side as a constraint of its own: [rate >= a, rate <= b].")

    def __repr__(self) -> str:
        return f"{self.quantity} {'<=' if self.side > 0 else '>='} {self.limit:g}"


def _number(value: Any) -> float:
    if isinstance(value, Rate | PredictiveValue):
        raise InputError(
            "Rates can be added to rates, and multiplied or divided by numbers only; ppv and npv "
            "can only have a floor."
        )
    if not (isinstance(value, Real) and isfinite(value)):
        raise InputError(f"A rate combines with a finite number, not with {value!r}.")
    return float(value)
