"""A user's table of numbers and categories as one matrix, with the names of its columns."""

from collections import Counter
from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.preprocessing import OneHotEncoder

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.cells import listed
from roc_opt.data.columns import Column, columns_of
from roc_opt.data.numbers import read_matrix
from roc_opt.data.shapes import Table, as_table, check_size
from roc_opt.errors import InputError


class TableEncoder:
    """Numbers stay in the user's units; k categories become k − 1 columns of 0 and 1.

    Attributes
    ----------
    columns_ : list or None
        The names of the input columns; None after a fit on an array.
    n_columns_ : int
        The number of input columns.
    levels_ : dict of int to list of str
        The categories of each categorical column, by its position. The first has no feature.
    feature_names_ : list of str
        The names of the output features, such as "age", "job=student", or "x0" for an array.
    source_columns_ : array of shape (features,)
        The position of the input column behind each feature.
    """

    def fit(self, X: Any) -> Self:
        """Learn the columns and categories of X, refusing what would be misread."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any) -> Floats:
        """Fit, and return X as floats, shape (rows, features)."""
        table = as_table(X)
        self.n_columns_: int = table.shape[1]
        self.columns_: list[Hashable] | None = None
        if isinstance(table, pd.DataFrame):
            self.columns_ = list(table.columns)
            _refuse_duplicates(self.columns_)
        check_size(*table.shape)
        self.levels_: dict[int, list[str]] = {
            position: column.levels()
            for position, column in enumerate(columns_of(table))
            if column.holds_categories()
        }
        self._name_features()
        return self._encode(table)

    def transform(self, X: Any) -> Floats:
        """New rows as floats, shape (rows, features).

        Columns are matched by name if both tables have names, and by position otherwise.
        """
        return self._encode(self._training_columns(as_table(X)))

    def _name_features(self) -> None:
        unnamed = (f"x{position}" for position in range(self.n_columns_))
        self._names = [str(name) for name in self.columns_ or unnamed]
        features = [
            [f"{name}={level}" for level in self.levels_[position][1:]]
            if position in self.levels_
            else [name]
            for position, name in enumerate(self._names)
        ]
        self.feature_names_: list[str] = [name for names in features for name in names]
        self.source_columns_: Indices = np.repeat(
            np.arange(self.n_columns_), [len(names) for names in features]
        )
        if not self.feature_names_:
            raise InputError("Every column of X holds a single category; add one that varies.")

    def _training_columns(self, table: Table) -> Table:
        if self.columns_ is None or not isinstance(table, pd.DataFrame):
            if table.shape[1] != self.n_columns_:
                raise InputError(
                    f"X has {table.shape[1]} features, but roc_opt is expecting {self.n_columns_} "
                    "features as input. Pass the columns used in training, in the same order."
                )
            return table
        wanted, present = set(self.columns_), set(table.columns)
        if missing := [name for name in self.columns_ if name not in present]:
            raise InputError(
                f"X is missing columns that were used in training: {listed(missing)}. "
                f"Add or rename them; it has {listed(list(table.columns))}."
            )
        _refuse_duplicates([name for name in table.columns if name in wanted])
        return table[self.columns_]

    def _encode(self, table: Table) -> Floats:
        self._check_size(len(table))
        if not self.levels_:
            return read_matrix(table)
        matrix = np.empty((len(table), len(self.feature_names_)))
        starts = np.searchsorted(self.source_columns_, np.arange(self.n_columns_ + 1))
        for position, column in enumerate(columns_of(table)):
            start, stop = starts[position : position + 2]
            if position in self.levels_:
                matrix[:, start:stop] = _one_hot(column, self.levels_[position])
            else:
                matrix[:, start] = column.numbers()
        return matrix

    def _check_size(self, n_rows: int) -> None:
        advice = "Use fewer rows or columns."
        if self.levels_:
            widest = max(self.levels_, key=lambda position: len(self.levels_[position]))
            advice += (
                f" Column {self._names[widest]!r} has the most categories, "
                f"{len(self.levels_[widest]):,}."
            )
        check_size(n_rows, len(self.feature_names_), advice)


def encode_table(X: Any) -> pd.DataFrame:
    """A whole table as a numeric frame with named features, to be split by rows afterwards.

    No split of the result can leave a rare category unseen. Nothing leaks from test rows to
    training rows either: the encoding uses no label and no statistic, only the list of categories.

    Parameters
    ----------
    X : table of shape (rows, columns)
        A frame, an array or a list of rows, with numbers and categories.

    Returns
    -------
    DataFrame of shape (rows, features)
        Numbers as they were, and a 0/1 column such as "job=student" for each category but the
        first. The index of a frame is kept.
    """
    encoder = TableEncoder()
    matrix = encoder.fit_transform(X)
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(matrix, index=index, columns=encoder.feature_names_, copy=False)


def _one_hot(column: Column, levels: list[str]) -> Bools:
    encoder = OneHotEncoder(
        categories=[np.arange(len(levels))], drop="first", sparse_output=False, dtype=np.bool_
    ).set_output(transform="default")
    return np.asarray(encoder.fit_transform(column.positions_in(levels)[:, None]))


def _refuse_duplicates(names: list[Hashable]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"X has duplicate column names: {listed(repeated)}. Columns are matched by name, so "
            "rename or drop the repeats."
        )
