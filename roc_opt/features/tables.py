"""Terms that are short tables: a curve, a value for each category, and a grid for two columns.

A table has a feature for each of its entries, and its coefficients are the values that it shows.
A row touches at most two entries on each axis, so the features are seldom written out.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.cells import in_full
from roc_opt.data.columns import BLANK, UNSEEN, Column
from roc_opt.errors import InputError
from roc_opt.features import sql
from roc_opt.features.terms import OTHER_LABEL, Term

Lookup: TypeAlias = list[tuple[Indices, Floats]]
"""Entries of a table, one for each row, and their shares. A row's shares add up to 1."""

BLANK_LABEL = "(blank)"


def look_up(lookup: Lookup, values: Floats) -> Floats:
    """Each row's value in a table (entries,), or in several (entries, tables)."""
    found = np.zeros((len(lookup[0][0]), *values.shape[1:]))
    for at, share in lookup:
        part = values.take(at, axis=0)
        np.multiply(part.T, share, out=part.T)
        found += part
    return found


def totals(lookup: Lookup, amounts: Floats, size: int) -> Floats:
    """The rows' amounts, shared out among the entries."""
    return np.asarray(sum(np.bincount(at, share * amounts, size) for at, share in lookup))


@dataclass(frozen=True, eq=False)
class TableTerm(Term):
    @property
    @abstractmethod
    def axes(self) -> "tuple[Axis, ...]": ...

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.labels) for axis in self.axes)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def title(self, titles: Sequence[str]) -> str:
        return " × ".join(titles[j] for j in self.columns)

    def joined(self, on_axes: Sequence[Lookup]) -> Lookup:
        """Where rows lie in the table, given where they lie on each of its axes."""
        return on_axes[0]

    def encode(self, columns: Mapping[int, Column]) -> Floats:
        lookup = self.joined([axis.locate(columns) for axis in self.axes])
        features = np.zeros((len(lookup[0][0]), self.size))
        for at, share in lookup:
            features[np.arange(len(at)), at] += share
        return features

    def to_sql(self, cells: sql.Cells, coef: Floats) -> str:
        def write(values: Floats, k: int = 0) -> str:
            if k == len(self.axes):
                return sql.number(float(values))
            return self.axes[k].cases(cells, values, lambda own: write(own, k + 1))

        return write(coef.reshape(self.shape))


@dataclass(frozen=True, eq=False)
class Axis(TableTerm):
    """A table on one column. Its last entry is for blanks."""

    @property
    def axes(self) -> "tuple[Axis, ...]":
        return (self,)

    @property
    @abstractmethod
    def labels(self) -> list[str]: ...

    @abstractmethod
    def locate(self, columns: Mapping[int, Column]) -> Lookup: ...

    def listed(self, adds: Bools | np.bool_) -> Bools:
        """Which entries are worth showing, given which add anything."""
        return np.asarray(adds | ~np.isin(self.labels, (BLANK_LABEL, OTHER_LABEL)))

    def names(self, titles: Sequence[str]) -> list[str]:
        return [f"{titles[self.column]}={label}" for label in self.labels]

    @abstractmethod
    def cases(self, cells: sql.Cells, values: Floats, write: Callable[..., str]) -> str:
        """A CASE on its cell, given how to write one entry's value."""


@dataclass(frozen=True, eq=False)
class Curve(Axis):
    """Straight between the values at some knots, and flat beyond them."""

    kind = "curve"
    knots: Floats

    def __post_init__(self) -> None:
        knots = self.knots
        if knots.ndim != 1 or not (knots.size and np.isfinite(knots).all()):
            raise InputError("A curve needs a list of finite knots.")
        if (knots[1:] <= knots[:-1]).any():
            raise InputError("A curve's knots must rise.")

    @property
    def labels(self) -> list[str]:
        return [*map(in_full, self.knots.tolist()), BLANK_LABEL]

    def locate(self, columns: Mapping[int, Column]) -> Lookup:
        values, size = columns[self.column].numbers_or_nan(), len(self.knots)
        place = np.interp(values, self.knots, np.arange(size))
        place[np.isnan(values)] = size
        below = place.astype(np.intp)
        place -= below
        return [(below, 1 - place), (np.minimum(below + 1, size), place)]

    def cases(self, cells: sql.Cells, values: Floats, write: Callable[..., str]) -> str:
        knots = self.knots
        x = cells.number(self.column, may_be_flag=set(knots.tolist()) <= {0, 1})
        pieces = [
            f"WHEN {x} < {sql.number(high)} THEN {write(value)} + "
            f"{write((following - value) / (high - low))} * ({x} - {sql.number(low)}) "
            for low, high, value, following in zip(
                knots, knots[1:], values, values[1:], strict=False
            )
        ]
        return (
            f"CASE WHEN {x} IS NULL THEN {write(values[-1])} "
            f"WHEN {x} < {sql.number(knots[0])} THEN {write(values[0])} "
            f"{''.join(pieces)}ELSE {write(values[-2])} END"
        )


@dataclass(frozen=True, eq=False)
class Levels(Axis):
    """A value for each of some categories, and one for all others."""

    kind = "levels"
    levels: tuple[str, ...]

    @property
    def labels(self) -> list[str]:
        return [*self.levels, OTHER_LABEL, BLANK_LABEL]

    def locate(self, columns: Mapping[int, Column]) -> Lookup:
        found, size = columns[self.column].positions_or_marks(self.levels), len(self.levels)
        entries = np.select([found == UNSEEN, found == BLANK], [size, size + 1], found)
        return [(entries, np.ones(len(entries)))]

    def cases(self, cells: sql.Cells, values: Floats, write: Callable[..., str]) -> str:
        *own, other, blank = map(write, values)
        return cells.by_category(
            self.column, dict(zip(self.levels, own, strict=True)), other, blank
        )


@dataclass(frozen=True, eq=False)
class Pair(TableTerm):
    """A value for each entry of one axis with each entry of another, row by row."""

    kind = "pair"
    first: Axis
    second: Axis

    def __post_init__(self) -> None:
        if self.column != self.first.column:
            raise InputError("A pair's column must be that of its first axis.")

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.first, self.second

    @property
    def columns(self) -> tuple[int, ...]:
        return self.first.column, self.second.column

    def names(self, titles: Sequence[str]) -> list[str]:
        across = self.second.names(titles)
        return [f"{down} × {each}" for down in self.first.names(titles) for each in across]

    def joined(self, on_axes: Sequence[Lookup]) -> Lookup:
        width, (down, across) = self.shape[1], on_axes
        return [(i * width + j, a * b) for i, a in down for j, b in across]
