"""Terms: what one column gives a model, and what its coefficients mean in the user's units.

A new kind of term is a subclass with its own ``kind``. Rules then print, save and export it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.cells import in_full
from roc_opt.data.columns import Column
from roc_opt.errors import InputError
from roc_opt.features import sql

OTHER_LABEL = "(other)"


@dataclass(frozen=True, eq=False)
class Term(ABC):
    kind: ClassVar[str]
    column: int
    """Its position in the training table."""

    @property
    def columns(self) -> tuple[int, ...]:
        """Every column that it reads."""
        return (self.column,)

    def value_features(self, size: int) -> range:
        """Which of its ``size`` features stand for the column's values, and so take its limits."""
        return range(size)

    def steps(self, size: int) -> Floats:
        """Rows R for which R @ coef ≥ 0 says that the score never falls as the column rises."""
        return np.eye(size)[self.value_features(size)]

    @abstractmethod
    def names(self, titles: Sequence[str]) -> list[str]:
        """One for each of its features, given the titles of the table's columns."""

    @abstractmethod
    def encode(self, columns: Mapping[int, Column]) -> Floats | Bools:
        """Its features, shape (rows, features)."""

    @abstractmethod
    def to_sql(self, cells: sql.Cells, coef: Floats) -> str:
        """What it adds to a score with these coefficients."""


@dataclass(frozen=True, eq=False)
class Number(Term):
    """The column as it is."""

    kind = "number"
    fill: float | None = None
    """What a blank counts as; with None it is refused."""
    flagged: bool = False
    """Whether a second feature is 1 for a blank."""

    def __post_init__(self) -> None:
        if self.fill in (np.inf, -np.inf) or (self.flagged and self.fill is None):
            raise InputError("A number's fill must be finite, and a flagged one needs a fill.")

    def value_features(self, size: int) -> range:
        return range(1)

    def names(self, titles: Sequence[str]) -> list[str]:
        return [titles[self.column], *[blank_name(titles[self.column])] * self.flagged]

    def encode(self, columns: Mapping[int, Column]) -> Floats:
        column = columns[self.column]
        if self.fill is None or not (self.flagged or column.no_number.any()):
            return column.numbers()[:, None]
        return self.features_of(column.numbers_or_nan())

    def features_of(self, values: Floats) -> Floats:
        """NaN is a blank."""
        blank = np.isnan(values)
        return np.column_stack([np.where(blank, self.fill or 0.0, values), *[blank] * self.flagged])

    @property
    def blank_features(self) -> Floats:
        return np.asarray(self.features_of(np.array([np.nan]))[0])

    def to_sql(self, cells: sql.Cells, coef: Floats) -> str:
        may_be_flag = self.fill in (0, 1, None)
        if not self.flagged:
            return f"{sql.number(coef[0])} * {cells.filled(self.column, self.fill, may_be_flag)}"
        value = f"{sql.number(coef[0])} * {cells.number(self.column, may_be_flag)}"
        return f"COALESCE({value}, {sql.number(float(coef @ self.blank_features))})"


@dataclass(frozen=True, eq=False, kw_only=True)
class Winsorised(Number):
    """A number that is held between two limits, and whose codes count as its fill."""

    kind = "winsorised"
    low: float
    high: float
    below: bool
    above: bool
    """Whether the values beyond each limit have a feature of 0 and 1, as each code has."""
    codes: tuple[float, ...]

    def __post_init__(self) -> None:
        limits = np.array([self.low, self.high])
        if self.fill is None or not self.low <= self.fill <= self.high:
            raise InputError("A winsorised number needs a fill between its limits.")
        if not np.isfinite([self.fill, *self.codes, *limits[[self.below, self.above]]]).all():
            raise InputError("A fill, a code and a limit with a feature must be finite.")

    def steps(self, size: int) -> Floats:
        signs = [1, *[0] * self.flagged, *[-1] * self.below, *[1] * self.above]
        return np.asarray((np.eye(len(signs), size).T * signs).T[np.flatnonzero(signs)])

    def names(self, titles: Sequence[str]) -> list[str]:
        tests = [("<", self.low)] * self.below + [(">", self.high)] * self.above
        tests += [("=", code) for code in self.codes]
        own = [f"{titles[self.column]} {sign} {in_full(value)}" for sign, value in tests]
        return super().names(titles) + own

    def encode(self, columns: Mapping[int, Column]) -> Floats:
        return self.features_of(columns[self.column].numbers_or_nan())

    def features_of(self, values: Floats) -> Floats:
        is_code = np.equal.outer(values, self.codes)
        plain = super().features_of(values)
        x = plain[:, 0] = np.where(is_code.any(axis=1), self.fill or 0.0, plain[:, 0])
        beyond = [x < self.low] * self.below + [x > self.high] * self.above
        plain[:, 0] = x.clip(self.low, self.high)
        return np.column_stack([plain, *beyond, is_code])

    def to_sql(self, cells: sql.Cells, coef: Floats) -> str:
        x, ends = cells.number(self.column), (("<", self.low, -np.inf), (">", self.high, np.inf))
        tests = {f"{x} IS NULL": np.nan} | {f"{x} = {sql.number(c)}": c for c in self.codes}
        tests |= {f"{x} {sign} {sql.number(end)}": far for sign, end, far in ends if end != far}
        added = self.features_of(np.array(list(tests.values()))) @ coef
        cases = [
            f"WHEN {test} THEN {sql.number(own)} " for test, own in zip(tests, added, strict=True)
        ]
        return f"CASE {''.join(cases)}ELSE {sql.number(coef[0])} * {x} END"

    def remark(self, title: str) -> str:
        counts = [
            f"a value {side} {in_full(limit)} counts as {in_full(limit)}"
            for side, limit in (("below", self.low), ("above", self.high))
            if np.isfinite(limit)
        ]
        if self.codes:
            codes = " or ".join(map(in_full, self.codes))
            counts.append(f"the code {codes} counts as {in_full(self.fill or 0.0)}")
        also = " Such a value also adds its own term, if any."
        has_terms = self.below or self.above or bool(self.codes)
        return f"In {title}, {', and '.join(counts)}.{also * has_terms}"


@dataclass(frozen=True, eq=False)
class Category(Term):
    """A feature of 0 and 1 for each category but the first, which is the baseline."""

    kind = "category"
    levels: tuple[str, ...]
    usual: int | None = None
    """The position of the level that stands in for what has no feature; None refuses that."""
    pooled: bool = False
    """Whether all other categories share a feature."""
    flagged: bool = False
    """Whether blanks have one, which comes last."""

    def __post_init__(self) -> None:
        refuses = self.usual is None and not (self.pooled or self.flagged)
        if not self.levels or not (refuses or self.usual in range(len(self.levels))):
            raise InputError("A category needs levels, and the position of its usual one.")

    def value_features(self, size: int) -> range:
        return range(size - self.flagged)

    def steps(self, size: int) -> Floats:
        return np.diff(np.eye(len(self.levels), size, -1), axis=0)

    def names(self, titles: Sequence[str]) -> list[str]:
        title = titles[self.column]
        names = [f"{title}={level}" for level in [*self.levels[1:], *[OTHER_LABEL] * self.pooled]]
        return names + [blank_name(title)] * self.flagged

    @property
    def slots(self) -> Indices:
        """The feature of each level, then of UNSEEN and BLANK, counted from 1; 0 is none."""
        size, usual = len(self.levels), self.usual or 0
        other, blank = size if self.pooled else usual, size + self.pooled if self.flagged else usual
        return np.array([*range(size), other, blank])

    def encode(self, columns: Mapping[int, Column]) -> Bools:
        column = columns[self.column]
        if self.usual is None:
            slots = column.positions_in(list(self.levels))
        else:
            slots = self.slots[column.positions_or_marks(self.levels)]
        return np.equal.outer(slots, np.arange(1, self.slots.max() + 1))

    def to_sql(self, cells: sql.Cells, coef: Floats) -> str:
        *own, other, blank = map(sql.number, np.r_[0.0, coef][self.slots])
        rest = (None, None) if self.usual is None else (other, blank)
        return cells.by_category(self.column, dict(zip(self.levels, own, strict=True)), *rest)


def levels_of(term: Term, column: int) -> Sequence[str]:
    """The categories that a term knows in this column; none if it reads numbers there."""
    inner = [each for each in vars(term).values() if isinstance(each, Term)]
    if inner:
        return [level for each in inner for level in levels_of(each, column)]
    return getattr(term, "levels", ()) if term.column == column else ()


def category_columns(terms: Iterable[Term]) -> set[int]:
    return {j for term in terms for j in term.columns if levels_of(term, j)}


def blank_name(title: str) -> str:
    return f"{title} is blank"


def remarks(terms: Iterable[Term], titles: Sequence[str]) -> list[str]:
    """What a printed rule must add about blanks, far values, codes and other categories."""
    fills, lines, flagged = [], [], False
    for term in terms:
        title = titles[term.column]
        if isinstance(term, Number) and term.fill is not None:
            fills.append(f"{in_full(term.fill)} in {title}")
            flagged |= term.flagged
            lines += [term.remark(title)] if isinstance(term, Winsorised) else []
        elif isinstance(term, Category) and term.usual is not None and term.names(titles):
            usual = repr(term.levels[term.usual])
            other = OTHER_LABEL if term.pooled else usual
            blank = "" if term.flagged else f", and a blank as {usual}"
            lines.append(
                f"In {title}, {term.levels[0]!r} is the baseline. A rare or new category counts "
                f"as {other}{blank}."
            )
    also = ', and also adds its "is blank" term, if any' * flagged
    return [f"A blank counts as {', '.join(fills)}{also}."] * bool(fills) + lines
