"""Rates, and the arithmetic that combines them.

Each rate is a weighted share of rows that get some call. So any sum of multiples of rates is linear
in the calls, and so is a floor on a ratio of two such sums.

Labels and calls are codes: 0 for negative and 1 for positive, or else places among the sorted
labels. `binding.py` turns the names of labels and columns into those, and into rows.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import isfinite, nan
from numbers import Real
from typing import Any, ClassVar, NamedTuple, NoReturn, TypeAlias

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.data.sample import Sample
from roc_opt.display import percent
from roc_opt.errors import InputError

NEGATIVE, POSITIVE, UNDECIDED = 0, 1, -1

Labelled: TypeAlias = Sample | Dataset
Members: TypeAlias = tuple[tuple[Hashable, tuple[Hashable, ...]], ...]
"""Some columns, each with the categories that count."""


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that a rate speaks of, and what each is worth."""

    where: Bools | None = field(default=None, compare=False)
    value: Floats | None = field(default=None, compare=False)
    label: str = ""
    given: dict[str, Any] = field(default_factory=dict, compare=False)
    """The user's own arrays, whose pandas indexes must agree with that of X."""
    members: Members = ()
    value_column: Hashable = None
    by: Hashable = field(default=None, compare=False)

    def weight(self, sample: Labelled) -> Floats:
        weight = sample.weight
        for name, factor in (("where", self.where), ("value", self.value)):
            if factor is not None and len(factor) != len(weight):
                raise InputError(f"{name} has {len(factor):,} entries for {len(weight):,} rows.")
            weight = weight if factor is None else weight * factor
        return weight

    def of_label(self, sample: Labelled, label: int | None) -> Floats:
        weight = self.weight(sample)
        return weight if label is None else weight * (sample.codes == label)


class Part(NamedTuple):
    """A price on the weight of some rows, of one label or of any, that get one call."""

    price: float
    label: int | None
    rows: Rows
    call: int


@dataclass(frozen=True, eq=False)
class Share:
    """Of the rows of one label (or of all), the share that gets one call."""

    name: str
    positive: int | None
    called: int
    rows: Rows
    labels: tuple[Hashable, ...] = ()
    """The call and any given label, where the user has named them."""
    joint: bool = False
    """Whether it is a share of all rows, though only those of its label count."""
    against: Hashable = None
    """A column of old calls. The share is then that of the calls which differ from them."""
    meanings: tuple[tuple[str, int], ...] = ()
    """The call that each of those stands for, as the training rows showed."""
    old: tuple[tuple[int, Rows], ...] = field(default=(), compare=False)

    def parts(self, sample: Labelled) -> tuple[float, list[Part]]:
        """The share as a constant plus these."""
        unit = 1 / self.base(sample).sum()
        if self.old:
            return 1.0, [Part(-unit, None, rows, call) for call, rows in self.old]
        return 0.0, [Part(unit, self.positive, self.rows, self.called)]

    def hits(self, sample: Labelled, calls: Bools | Indices) -> Bools:
        if self.old:
            kept = [np.asarray(rows.where) & (calls == call) for call, rows in self.old]
            return np.asarray(~np.any(kept, axis=0))
        hits: Bools = calls == self.called
        return hits & (sample.codes == self.positive) if self.joint else hits

    def at(self, sample: Labelled, calls: Bools | Indices) -> float:
        return float(np.average(self.hits(sample, calls), weights=self.base(sample)))

    def base(self, sample: Labelled) -> Floats:
        weight = self.rows.of_label(sample, label := None if self.joint else self.positive)
        if not weight.any():
            kinds = {POSITIVE: "positive row", NEGATIVE: "negative row"}
            kind = "row" if self.labels or label is None else kinds[label]
            raise InputError(f"{self} is undefined: it covers no {kind} with a weight above 0.")
        return weight

    def __str__(self) -> str:
        return f"{self.name}({self.rows.label})"


@dataclass(frozen=True, eq=False, repr=False)
class Quantity(ABC):
    """What can be a goal, or have a limit."""

    kind: ClassVar[str]

    __array_ufunc__ = None  # A NumPy number on the left must leave the operation to us.

    @property
    @abstractmethod
    def subsets(self) -> list[Rows]: ...

    @abstractmethod
    def fraction(self, sample: Labelled) -> tuple[Rate, Rate]:
        """Its numerator and its denominator."""

    def at(self, sample: Labelled, calls: Bools | Indices) -> float:
        top, bottom = (each.at(sample, calls) for each in self.fraction(sample))
        return top / bottom if bottom else nan


@dataclass(frozen=True, eq=False, repr=False)
class Rate(Quantity):
    """A sum of multiples of rates. Use +, −, × and / with numbers, then ≤ or ≥ for a constraint."""

    kind = "sum"
    terms: tuple[tuple[float, Share], ...]
    constant: float = 0.0

    @classmethod
    def of(cls, share: Share) -> Rate:
        return cls(((1.0, share),))

    @property
    def subsets(self) -> list[Rows]:
        return [share.rows for _, share in self.terms]

    def fraction(self, sample: Labelled) -> tuple[Rate, Rate]:
        return self, Rate((), 1.0)

    def parts(self, sample: Labelled) -> tuple[float, list[Part]]:
        constant, parts = self.constant, []
        for factor, share in self.terms:
            offset, own = share.parts(sample)
            constant += factor * offset
            parts += [each._replace(price=factor * each.price) for each in own]
        return constant, parts

    def linear(
        self, sample: Labelled, call: int = POSITIVE, other: int = NEGATIVE
    ) -> tuple[float, Floats]:
        """As constant + Σ aᵢ cᵢ, where cᵢ is 1 if row i gets this call and 0 if the other."""
        (constant, parts), on_calls = self.parts(sample), np.zeros(len(sample.weight))
        for part in parts:
            prices = part.price * part.rows.of_label(sample, part.label)
            on_calls += prices * ((part.call == call) - (part.call == other))
            constant += float(prices.sum()) * (part.call == other)
        return constant, on_calls

    def at(self, sample: Labelled, calls: Bools | Indices) -> float:
        return self.constant + sum(factor * share.at(sample, calls) for factor, share in self.terms)

    def __add__(self, other: Rate | float) -> Rate:
        if isinstance(other, Rate):
            return Rate(self.terms + other.terms, self.constant + other.constant)
        return replace(self, constant=self.constant + _number(other))

    def __mul__(self, other: float) -> Rate:
        factor = _number(other)
        return Rate(tuple((factor * c, share) for c, share in self.terms), factor * self.constant)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Rate:
        return self * -1

    def __sub__(self, other: Rate | float) -> Rate:
        return self + (-other if isinstance(other, Rate) else -_number(other))

    def __rsub__(self, other: float) -> Rate:
        return -self + other

    def __truediv__(self, other: float) -> Rate:
        return self * _number(1 / other if _number(other) else nan)

    def __abs__(self) -> Distance:
        return Distance(self)

    def __le__(self, other: Rate | float) -> Limit:
        if isinstance(other, Rate):
            return Limit(self - other, 1, 0.0)
        return Limit(self, 1, _number(other))

    def __ge__(self, other: Rate | float) -> Limit:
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
        if all(share.joint for _, share in self.terms) and not self.constant:
            return f"cost({len(self.terms)} entries)"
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

    def __le__(self, limit: float) -> tuple[Limit, Limit]:
        return self.rate <= _number(limit), self.rate >= -limit

    def __ge__(self, limit: float) -> NoReturn:
        raise InputError("abs() of rates can only be capped, as in abs(a - b) <= 0.01.")


@dataclass(frozen=True, eq=False, repr=False)
class Ratio(Quantity):
    """A ratio of right calls of one kind. It can be maximised, or have a floor."""

    name: str
    called: int
    rows: Rows
    prevalence: float | None = None

    @property
    def subsets(self) -> list[Rows]:
        return [self.rows]

    def right_and_wrong(self, sample: Labelled) -> tuple[Rate, Rate]:
        """The shares of its rows that get its call rightly, and wrongly."""
        negatives, positives = np.bincount(sample.codes, self.rows.weight(sample), 2).tolist()
        if not (negatives and positives):
            raise InputError(f"{self} needs rows of both classes, with weights above 0.")
        prevalence = self.prevalence or positives / (negatives + positives)
        by_label = [
            share * Rate.of(Share(self.name, label, self.called, self.rows))
            for label, share in enumerate((1 - prevalence, prevalence))
        ]
        return by_label[self.called], by_label[1 - self.called]

    def shortfall(self, sample: Labelled, floor: float) -> Rate:
        """floor × denominator − numerator, which is ≤ 0 where the floor holds."""
        top, bottom = self.fraction(sample)
        right, wrong = (each.terms[0][0] for each in self.right_and_wrong(sample))
        return (floor * bottom - top) / ((1 - floor) * right or wrong)

    def __ge__(self, floor: float) -> Limit:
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
class PredictiveValue(Ratio):
    """Of the rows that are called (or are cleared), the share for which that is right."""

    kind = "predictive"

    def fraction(self, sample: Labelled) -> tuple[Rate, Rate]:
        right, wrong = self.right_and_wrong(sample)
        return right, right + wrong


@dataclass(frozen=True, eq=False, repr=False)
class FScore(Ratio):
    """The harmonic mean of PPV and TPR, with TPR weighed β² times."""

    kind = "f"
    beta: float = 1.0

    def fraction(self, sample: Labelled) -> tuple[Rate, Rate]:
        right, wrong = self.right_and_wrong(sample)
        return (1 + self.beta**2) * right, right + wrong + self.beta**2 * right.terms[0][0]


@dataclass(frozen=True, eq=False, repr=False)
class Limit:
    """A constraint: quantity ≤ limit if ``side`` is 1, and quantity ≥ limit if it is −1."""

    quantity: Quantity
    side: int
    limit: float

    def excess(self, sample: Labelled) -> Rate:
        """What is ≤ 0 where the constraint holds."""
        if isinstance(self.quantity, Ratio):
            return self.quantity.shortfall(sample, self.limit)
        return self.side * (self.quantity.fraction(sample)[0] - self.limit)

    def is_broken_by(self, value: float) -> bool:
        return self.side * (value - self.limit) > 1e-9 * (1 + abs(self.limit))

    def __bool__(self) -> NoReturn:
        raise InputError("Write each side as a constraint of its own: [rate >= a, rate <= b].")

    def __repr__(self) -> str:
        return f"{self.quantity} {'<=' if self.side > 0 else '>='} {self.limit:g}"


Constraints: TypeAlias = Limit | Iterable[Limit | Iterable[Limit]]


@dataclass(frozen=True, eq=False)
class RateModel:
    """A goal in rates, and its limits. With ``delta`` they are guaranteed."""

    objective: Quantity
    maximize: bool
    constraints: tuple[Limit, ...]
    delta: float | None = None

    @classmethod
    def read(cls, maximize: Any, minimize: Any, subject_to: Constraints) -> RateModel:
        if (maximize is None) == (minimize is None):
            raise InputError("Give exactly one of maximize and minimize.")
        objective = minimize if maximize is None else maximize
        if not isinstance(objective, Rate if maximize is None else Quantity):
            raise InputError(
                f"The objective must be a sum of rates such as tpr(), or a ratio to maximize, not "
                f"{objective!r}."
            )
        return cls(objective, minimize is None, tuple(_flattened(subject_to)))

    @property
    def quantities(self) -> list[Quantity]:
        return [self.objective, *(each.quantity for each in self.constraints)]

    @property
    def may_leave_undecided(self) -> bool:
        sums = [each for each in self.quantities if isinstance(each, Rate)]
        return any(share.called == UNDECIDED for each in sums for _, share in each.terms)

    def claim(self, in_sample: bool = False) -> str:
        goal = f"It was fitted to {'maximize' if self.maximize else 'minimize'} {self.objective}."
        if not self.constraints:
            return goal
        how = "It aims at these limits, with no guarantee on new cases"
        if self.delta is not None:
            how = f"Guaranteed together on new cases, with probability {percent(1 - self.delta)}"
        how = "It meets these limits on the training rows only" if in_sample else how
        return "\n  ".join([f"{goal} {how}:", *map(str, self.constraints)])

    def __str__(self) -> str:
        lines = [f"{'maximize' if self.maximize else 'minimize':<12}{self.objective}"]
        for k, constraint in enumerate(self.constraints):
            lines.append(f"{'' if k else 'subject to':<12}{constraint}")
        return "\n".join(lines)


def _flattened(constraints: Any) -> Iterator[Limit]:
    if isinstance(constraints, Limit):
        yield _no_percentage(constraints)
    elif isinstance(constraints, Iterable) and not isinstance(constraints, str):
        for each in constraints:
            yield from _flattened(each)
    else:
        raise InputError(
            f"subject_to takes constraints such as fpr() <= 0.05, not {constraints!r}. In a "
            "RateProblem, linear rows on the coefficients go in `constraints`."
        )


def _no_percentage(constraint: Limit) -> Limit:
    """As a cap, ``fpr() <= 5`` holds for every rule, so the best one would call every row."""
    rate = constraint.quantity
    if isinstance(rate, Rate):
        most = rate.constant + sum(max(factor, 0) for factor, _ in rate.terms)
        if constraint.limit > max(most, 1):
            raise InputError(
                f"In {constraint}, the left side is never above {most:g}. Rates are shares: "
                f"write {constraint.limit:g}% as {constraint.limit / 100:g}."
            )
    return constraint


def _number(value: Any) -> float:
    if isinstance(value, Quantity):
        raise InputError(
            "Rates can be added to rates, and multiplied or divided by numbers only; ppv, npv and "
            "f1 can only have a floor."
        )
    if not (isinstance(value, Real) and isfinite(value)):
        raise InputError(f"A rate combines with a finite number, not with {value!r}.")
    return float(value)
