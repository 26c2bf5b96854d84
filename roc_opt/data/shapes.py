"""Any container as a table or a vector, and its rows, without yet reading their entries."""

from collections.abc import Mapping
from itertools import combinations
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from roc_opt.arrays import Bools, Indices
from roc_opt.errors import InputError, TooLargeError

Table: TypeAlias = pd.DataFrame | NDArray[Any]

MAX_FEATURES = 5_000
"""The most features that a model may see: the solvers hold a features × features matrix."""

MAX_WIDE_FEATURES, FEW_ROWS = 60_000, 3_000
"""The most after encoding, on so few rows. A linear model then works in their span."""

MAX_CELLS = 250_000_000
"""The most rows × features after encoding, which is 2 GB."""


def as_table(X: Any) -> Table:
    """A frame if the columns of X have names, and a 2-D array otherwise; neither is empty."""
    table = X if isinstance(X, pd.DataFrame) else _frame_or_array(X)
    if table.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {table.shape}. Reshape your "
            "data: X.reshape(-1, 1) or frame[[name]] for one column, X.reshape(1, -1) or "
            "frame.iloc[[row]] for one row."
        )
    for count, unit in zip(table.shape, ("sample", "feature"), strict=True):
        if count == 0:
            raise InputError(
                f"X has 0 {unit}(s) (shape={table.shape}) while a minimum of 1 is required."
            )
    return table


def as_vector(values: Any, name: str, n_rows: int | None = None) -> NDArray[Any]:
    """A 1-D array from a sequence, a series, a column vector or a one-column frame."""
    vector = as_array(values, name)
    if vector.ndim == 2 and vector.shape[1] == 1:
        vector = vector[:, 0]
    if vector.ndim != 1:
        found = f"has shape {vector.shape}" if vector.ndim else f"is {type(values).__name__}"
        raise InputError(f"{name} should be a 1d array with one entry for each row, but {found}.")
    check_length(name, len(vector), len(vector) if n_rows is None else n_rows)
    return vector


def as_array(values: Any, name: str) -> NDArray[Any]:
    """A dense array of real or text entries; masked entries become missing ones."""
    refuse_sparse(values, name)
    if np.ma.isMaskedArray(values) and values.mask.any():
        return np.where(values.mask, np.array(None), values.data)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of {name} differ in length; make them equal.") from error
    if array.dtype.kind == "c":
        raise InputError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind == "U" and isinstance(values, list | tuple) and array.ndim == 2:
        # NumPy has turned the numbers and booleans of mixed rows into text.
        return np.array(values, dtype=object)
    return array


def check_length(name: str, length: int, n_rows: int) -> None:
    """Refuse an input whose rows cannot be paired with the labels."""
    if length != n_rows:
        raise InputError(
            f"The lengths differ: {name} has {length:,} rows and y has {n_rows:,}. "
            "Pass the same rows, in the same order, in both."
        )


def check_order(**inputs: object) -> None:
    """Refuse pandas objects that hold the same rows in different orders."""
    indexes = {n: v.index for n, v in inputs.items() if isinstance(v, pd.Series | pd.DataFrame)}
    for (name, index), (other, second) in combinations(indexes.items(), 2):
        differs = len(index) == len(second) and not index.equals(second)
        if differs and index.isin(second).all() and second.isin(index).all():
            raise InputError(
                f"{name} and {other} have the same index in different orders, and rows are paired "
                f"by position. Align them, as with {other}.loc[{name}.index], or pass arrays."
            )


def check_size(n_rows: int, n_features: int, advice: str = "Use fewer rows or columns.") -> None:
    """Refuse a matrix past the limits; call this before allocating it."""
    if n_features > (most := MAX_WIDE_FEATURES if n_rows <= FEW_ROWS else MAX_FEATURES):
        on = f" on more than {FEW_ROWS:,} rows" * (most == MAX_FEATURES)
        raise TooLargeError(
            f"X gives {n_features:,} features, and the limit is {most:,}{on}. {advice}"
        )
    if n_rows * n_features > MAX_CELLS:
        raise TooLargeError(
            f"X gives {n_rows:,} rows × {n_features:,} features, and the limit is "
            f"{MAX_CELLS:,} cells. {advice}"
        )


def _frame_or_array(X: Any) -> Table:
    if isinstance(X, str | PathLike):
        raise InputError("X must be a table, not a file name: read it with pandas.read_csv.")
    if is_sparse(X):
        rows: Table = X.tocsr()  # Only a user's own estimator reads it.
        return rows
    if hasattr(X, "columns"):
        return _from_other_frame(X)
    if isinstance(X, Mapping):
        columns = {name: as_vector(X[name], f"Column {name!r}") for name in X}
        if len({len(column) for column in columns.values()}) > 1:
            raise InputError("The columns of X differ in length; make them equal.")
        return pd.DataFrame(columns)
    array = as_array(X, "X")
    return pd.DataFrame(array) if array.dtype.names else array


def _from_other_frame(X: Any) -> pd.DataFrame:
    """Such as one of Polars or Arrow, with its names and its categories."""
    import narwhals

    try:
        return pd.DataFrame(narwhals.from_native(X, eager_only=True).to_pandas(), copy=False)
    except TypeError:
        raise InputError(
            f"X is a {type(X).__name__}; collect its rows into a frame first."
        ) from None


def refuse_sparse(values: Any, name: str = "X") -> None:
    if is_sparse(values):
        raise InputError(
            f"{name} is sparse, and sparse input is not supported here: pass {name}.toarray(), or "
            "give an estimator of your own that takes it."
        )


def is_sparse(values: Any) -> bool:
    # Applying a saved rule would otherwise wait for SciPy to load.
    return hasattr(values, "toarray")


def take_rows(table: Table, rows: Indices | Bools | slice) -> Table:
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


def row_keys(table: Table) -> NDArray[np.uint64]:
    """A hash of each row, (rows,)."""
    if is_sparse(table):
        table = np.asarray(table @ np.random.default_rng(0).random((table.shape[1], 2)))
    keys = pd.util.hash_pandas_object(pd.DataFrame(table, copy=False), index=False)
    return np.asarray(keys, np.uint64)
