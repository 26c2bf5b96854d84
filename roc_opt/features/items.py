"""Items: the yes-or-no questions of a point score. Each is one feature of 0 and 1."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.cells import in_full
from roc_opt.data.columns import BLANK, Column
from roc_opt.errors import InputError
from roc_opt.features import sql
from roc_opt.features.terms import Term

# Each operator's function, its SQL and its opposite.
OPERATORS = {
    "≥": (np.greater_equal, ">=", "<"),
    "<": (np.less, "<", "≥"),
    ">": (np.greater, ">", "≤"),
    "≤": (np.less_equal, "<=", ">"),
    "=": (np.equal, "=", "≠"),
    "≠": (np.not_equal, "<>", "="),
}


@dataclass(frozen=True, eq=False)
class Item(Term):
    blank: bool
    """The answer for a blank cell."""

    @property
    def direction(self) -> int:
        """+1 if higher values say yes, −1 if lower ones do, and else 0."""
        return 0

    @property
    def is_plain(self) -> bool:
        """Whether it asks one thing, and so is no union of other items."""
        return not self.blank

    @abstractmethod
    def question(self) -> str:
        """What follows the column's name, with blanks left aside."""

    @abstractmethod
    def opposite(self, column: Column) -> "Item":
        """The plainest item that says yes for just those entries for which this one says no."""

    def name(self, titles: Sequence[str]) -> str:
        return f"{titles[self.column]} {self.question()}{' or blank' * self.blank}"

    def names(self, titles: Sequence[str]) -> list[str]:
        return [self.name(titles)]


@dataclass(frozen=True, eq=False)
class Comparison(Item):
    """Such as "age ≥ 60". A cell "<60" is just below 60."""

    kind = "comparison"
    operator: str
    value: float

    def __post_init__(self) -> None:
        if self.operator not in OPERATORS or not math.isfinite(self.value):
            raise InputError(f"An item takes one of {' '.join(OPERATORS)} and a finite number.")

    @property
    def direction(self) -> int:
        if self.operator in "=≠":
            return (self.value == 1) * (1 if self.operator == "=" else -1)  # of a 0/1 column
        return 1 if self.operator in "≥>" else -1

    def question(self) -> str:
        return f"{self.operator} {in_full(self.value)}"

    def opposite(self, column: Column) -> "Comparison":
        blank = bool(column.blank.any()) and not self.blank
        if (
            self.operator == "="
            and self.value == 1
            and np.isin(column.present.numbers(), (0, 1)).all()
        ):
            return replace(self, blank=blank, value=0.0)
        return replace(self, blank=blank, operator=OPERATORS[self.operator][2])

    def encode(self, columns: Mapping[int, Column]) -> Bools:
        column = columns[self.column]
        numbers = column.sided_numbers()
        if column.entries.dtype.type is np.float32:  # There 0.9 is 0.89999998.
            numbers = np.where(numbers == np.float32(self.value), self.value, numbers)
        return self.on(numbers)[:, None]

    def on(self, numbers: Floats) -> Bools:
        answers: Bools = OPERATORS[self.operator][0](numbers, self.value)
        answers[np.isnan(numbers)] = self.blank
        return answers

    def to_sql(self, cells: sql.Cells, coef: Floats) -> str:
        test = cells.compared(self.column, OPERATORS[self.operator][1], self.value, self.blank)
        return f"CASE WHEN {test} THEN {sql.number(coef[0])} ELSE 0 END"


@dataclass(frozen=True, eq=False)
class Membership(Item):
    """Such as "job is student or retired". A category that it has never seen is none of them."""

    kind = "membership"
    levels: tuple[str, ...]
    """The categories of the training rows."""
    members: tuple[str, ...]
    inside: bool

    @property
    def direction(self) -> int:
        """It means something only if the categories are ordered."""
        size = len(self.members)
        side = (self.members == self.levels[-size:]) - (self.members == self.levels[:size])
        return side if self.inside else -side

    @property
    def is_plain(self) -> bool:
        return not self.blank and len(self.members) == 1

    def question(self) -> str:
        if self.inside:
            return f"is {' or '.join(self.members)}"
        return f"is {'neither' if len(self.members) > 1 else 'not'} {' nor '.join(self.members)}"

    def name(self, titles: Sequence[str]) -> str:
        # "is not red or blank" could be read in two ways.
        comma = self.blank and not self.inside
        return (
            f"{titles[self.column]} {self.question()}, or is blank"
            if comma
            else super().name(titles)
        )

    def opposite(self, column: Column) -> "Membership":
        blank, present = bool(column.blank.any()) and not self.blank, column.present
        others = tuple(level for level in self.levels if level not in self.members)
        is_complete = (present.positions_or_marks(self.levels) >= 0).all()
        if is_complete and 0 < len(others) <= len(self.members) + 1:
            return replace(self, blank=blank, members=others)
        return replace(self, blank=blank, inside=not self.inside)

    def encode(self, columns: Mapping[int, Column]) -> Bools:
        positions = columns[self.column].positions_or_marks(self.members)
        return np.where(positions == BLANK, self.blank, (positions >= 0) == self.inside)[:, None]

    def to_sql(self, cells: sql.Cells, coef: Floats) -> str:
        inside, other, blank = map(sql.number, coef * [self.inside, not self.inside, self.blank])
        return cells.by_category(self.column, dict.fromkeys(self.members, inside), other, blank)


@dataclass(frozen=True, eq=False)
class Blankness(Item):
    """Whether the cell is blank, or whether it is not. A word such as "NA" is blank to it."""

    kind = "blankness"

    @property
    def is_plain(self) -> bool:
        return True

    def question(self) -> str:
        return "is blank" if self.blank else "is not blank"

    def name(self, titles: Sequence[str]) -> str:
        return f"{titles[self.column]} {self.question()}"

    def opposite(self, column: Column) -> "Blankness":
        return replace(self, blank=not self.blank)

    def encode(self, columns: Mapping[int, Column]) -> Bools:
        return np.equal(columns[self.column].no_number, self.blank)[:, None]

    def to_sql(self, cells: sql.Cells, coef: Floats) -> str:
        blank, other = map(sql.number, coef * [self.blank, not self.blank])
        return f"CASE WHEN {cells.is_blank(self.column)} THEN {blank} ELSE {other} END"


def answers(items: Sequence[Item], columns: Mapping[int, Column]) -> Bools:
    """Each row's answers, (rows, items). A column of numbers is read once for all its cuts."""
    cut = {item.column for item in items if isinstance(item, Comparison)}
    numbers = {j: columns[j].sided_numbers() for j in cut}
    found = [
        item.on(numbers[item.column])
        if isinstance(item, Comparison)
        else item.encode(columns)[:, 0]
        for item in items
    ]
    return np.array(found, bool).T
