"""Terms: what one column gives a model, and what its coefficients mean in the user's units.

A new kind of term is a subclass with its own ``kind``. Rules then print, save and export it.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.columns import Column
from roc_opt.features import sql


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

    @abstractmethod
    def names(self, titles: Sequence[str]) -> list[str]:
        """One for each of its features, given the titles of the table's columns."""

    @abstractmethod
    def encode(self, columns: Mapping[int, Column]) -> Floats | Bools:
        """Its features, shape (rows, features)."""

    @abstractmethod
    def to_sql(self, titles: Sequence[str], coef: Floats) -> str:
        """What it adds to a score with these coefficients; NULL where ``encode`` would refuse."""


@dataclass(frozen=True, eq=False)
class Number(Term):
    """The column as it is."""

    kind = "number"

    def names(self, titles: Sequence[str]) -> list[str]:
        return [titles[self.column]]

    def encode(self, columns: Mapping[int, Column]) -> Floats:
        return columns[self.column].numbers()[:, None]

    def to_sql(self, titles: Sequence[str], coef: Floats) -> str:
        return f"{sql.number(coef[0])} * {sql.quantity(titles[self.column])}"


@dataclass(frozen=True, eq=False)
class Category(Term):
    """A feature of 0 and 1 for each category but the first, which is the baseline."""

    kind = "category"
    levels: tuple[str, ...]

    def names(self, titles: Sequence[str]) -> list[str]:
        return [f"{titles[self.column]}={level}" for level in self.levels[1:]]

    def encode(self, columns: Mapping[int, Column]) -> Bools:
        positions = columns[self.column].positions_in(list(self.levels))
        return np.equal.outer(positions, np.arange(1, len(self.levels)))

    def to_sql(self, titles: Sequence[str], coef: Floats) -> str:
        return sql.by_category(titles[self.column], dict(zip(self.levels, [0, *coef], strict=True)))
