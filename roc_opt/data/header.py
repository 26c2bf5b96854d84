"""The columns of a training table, and how they are found again in a new one."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from roc_opt.data.cells import listed
from roc_opt.data.columns import Column, column_at
from roc_opt.data.inputs import TableLike
from roc_opt.data.readings import Reading
from roc_opt.data.shapes import Table, as_table, refuse_sparse
from roc_opt.errors import InputError


@dataclass(frozen=True)
class Header:
    """The number of columns, and their names if the table had any."""

    width: int
    names: tuple[Hashable, ...] | None = None
    readings: tuple[Reading, ...] = ()

    def __post_init__(self) -> None:
        if not all(0 <= each.column < self.width for each in self.readings):
            raise InputError(f"A reading is for none of the table's {self.width} columns.")
        if self.names is not None:
            if len(self.names) != self.width:
                raise InputError(f"There are {len(self.names)} names for {self.width} columns.")
            _refuse_duplicates(self.names)

    @classmethod
    def of(cls, table: Table) -> "Header":
        names = tuple(table.columns.tolist()) if isinstance(table, pd.DataFrame) else None
        return cls(table.shape[1], names)

    @cached_property
    def titles(self) -> list[str]:
        """The names as text; an array's columns are x0, x1, …"""
        return [str(name) for name in self.names or (f"x{j}" for j in range(self.width))]

    @property
    def keys(self) -> Sequence[Hashable]:
        """What a user calls the columns: their names, or else their positions."""
        return self.names or range(self.width)

    def position(self, column: object) -> int | None:
        """Of the column that a user means by a name or a position, if any. Names come first."""
        # True equals 1, so a mask would pass for positions.
        if isinstance(column, bool | np.bool_):
            column = str(column)
        for names in (self.names or (), self.titles):
            if column in names:
                return list(names).index(column)
        if isinstance(column, Integral) and 0 <= int(column) < self.width:
            return int(column)
        return None

    def absent(self, table: Table, positions: Sequence[int]) -> list[Hashable]:
        """The names of those training columns that a frame lacks."""
        if self.names is None or not isinstance(table, pd.DataFrame):
            return []
        present = set(table.columns.tolist())
        return [self.names[j] for j in positions if self.names[j] not in present]

    def find(self, table: Table, positions: Sequence[int]) -> list[int]:
        """Where those training columns are now: by name if both tables have names."""
        if (
            self.names is None
            and isinstance(table, pd.DataFrame)
            and set(self.titles) == set(table)
        ):
            return Header(self.width, tuple(self.titles)).find(table, positions)
        if self.names is None or not isinstance(table, pd.DataFrame):
            if table.shape[1] != self.width:
                raise InputError(
                    f"X has {table.shape[1]} features, but roc_opt is expecting {self.width} "
                    "features as input. Pass the columns used in training, in the same order."
                )
            return list(positions)
        present: list[Hashable] = [*table.columns.tolist()]
        if tuple(present) == self.names:
            return list(positions)
        if absent := self.absent(table, positions):
            raise InputError(
                f"X is missing columns that were used in training: {listed(absent)}. "
                f"Add or rename them; it has {listed(present)}."
            )
        wanted = {self.names[j] for j in positions}
        _refuse_duplicates([name for name in present if name in wanted])
        now = {name: j for j, name in enumerate(present)}
        return [now[self.names[j]] for j in positions]

    def select(self, X: TableLike, positions: Sequence[int] | None = None) -> Table:
        """Those training columns, by default all, as a table of their own."""
        table = as_table(X)
        found = self.find(table, range(self.width) if positions is None else positions)
        if found == list(range(table.shape[1])):
            return table
        return table.iloc[:, found] if isinstance(table, pd.DataFrame) else table[:, found]

    def columns(self, table: Table, positions: Sequence[int]) -> dict[int, Column]:
        """Those training columns, by their position in training."""
        refuse_sparse(table)
        found = self.find(table, positions)
        columns = {j: column_at(table, now) for j, now in zip(positions, found, strict=True)}
        return columns | {
            read.column: read(columns[read.column])
            for read in self.readings
            if read.column in columns
        }

    def readings_of(self, titles: Sequence[str]) -> dict[str, Reading]:
        by_title = {self.titles[each.column]: each for each in self.readings}
        return {title: by_title[title] for title in titles if title in by_title}


def _refuse_duplicates(names: Sequence[Hashable]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"X has duplicate column names: {listed(repeated)}. Columns are matched by name, so "
            "rename or drop the repeats."
        )
