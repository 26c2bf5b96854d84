"""Which columns belong to which stage of a two-stage rule, and which rows have the second."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools
from roc_opt.data.cells import is_missing, listed, shown
from roc_opt.data.shapes import Table
from roc_opt.errors import InputError, MissingValueError
from roc_opt.estimators.table_score import match_columns


class Stages:
    """The two groups of columns, as the training table had them."""

    def __init__(self, table: Table, first_stage: Any, second_stage: Any) -> None:
        self._width = table.shape[1]
        self._names = list(table.columns) if isinstance(table, pd.DataFrame) else None
        self._titles: list[Hashable] = [*(self._names or range(self._width))]
        self._first = self._positions("first_stage", first_stage)
        self._second = [column for column in range(self._width) if column not in self._first]
        if second_stage is not None:
            self._second = self._positions("second_stage", second_stage)
        if not self._second:
            raise InputError(
                f"first_stage takes all {self._width} feature(s) of X, and leaves none for stage "
                "two. For a single stage, use NeutralZoneClassifier."
            )
        if shared := [self._titles[column] for column in self._second if column in self._first]:
            raise InputError(
                f"Both stages list {listed(shared)}. Stage two sees stage one's columns anyway: "
                "list only the others in second_stage."
            )
        self.second_names = listed([self._titles[column] for column in self._second])

    def first(self, table: Table) -> Table:
        return match_columns(table, self._names, self._width, self._first)

    def both(self, table: Table) -> Table:
        return match_columns(table, self._names, self._width, self._first + self._second)

    def measured(self, table: Table) -> Bools:
        """Which rows have every stage-two value; (rows,). A column that is absent is empty."""
        wanted = {self._titles[column] for column in self._second}
        if self._names and isinstance(table, pd.DataFrame) and not wanted <= set(table.columns):
            return np.zeros(len(table), bool)
        second = pd.DataFrame(match_columns(table, self._names, self._width, self._second))
        blank = second.select_dtypes(exclude=["number", "bool"]).astype(object).map(is_missing)
        missing = second.isna().any(axis=1).to_numpy() | blank.to_numpy(bool).any(axis=1)
        return np.logical_not(missing)

    def require_measured(self, table: Table, referred: Bools) -> None:
        """Refuse referred rows that lack a stage-two value, by their index or position."""
        rows = np.flatnonzero(referred & ~self.measured(table))
        if len(rows):
            names = table.index[rows].tolist() if isinstance(table, pd.DataFrame) else rows.tolist()
            which = f"Row {shown(names[0])} is referred to stage two but lacks"
            if len(rows) > 1:
                which = f"{len(rows):,} rows ({listed(names)}) are referred to stage two but lack"
            raise MissingValueError(
                f"{which} a value among its columns, {self.second_names}. Measure the rows that "
                "refer(X) marks; only the others may be empty."
            )

    def _positions(self, argument: str, columns: Any) -> list[int]:
        wanted = (
            list(columns) if np.iterable(columns) and not isinstance(columns, str) else [columns]
        )
        if columns is None or not wanted:
            raise InputError(f"{argument} must list some of the columns {listed(self._titles)}.")
        positions = []
        for column in wanted:
            is_mask = isinstance(column, bool | np.bool_)
            if column in self._titles and not is_mask:
                positions.append(self._titles.index(column))
            elif isinstance(column, Integral) and not is_mask and 0 <= int(column) < self._width:
                positions.append(int(column))
            else:
                raise InputError(
                    f"{argument} lists {shown(column)}, but the columns of X are "
                    f"{listed(self._titles)}."
                )
        return list(dict.fromkeys(positions))
