"""Input that must be numeric: matrices and scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.data.cells import shown, to_number
from roc_opt.data.columns import column_at, column_from
from roc_opt.data.header import Header
from roc_opt.data.shapes import Table, as_table, as_vector, check_size, refuse_sparse
from roc_opt.errors import InputError


def read_matrix(X: Any) -> Floats:
    """X as finite, C-contiguous floats, shape (rows, columns); not a copy if it already is."""
    table = as_table(X)
    refuse_sparse(table)
    check_size(*table.shape)
    if (matrix := finite_matrix(table)) is not None:
        return matrix
    matrix = np.empty(table.shape)
    for position in range(table.shape[1]):
        matrix[:, position] = column_at(table, position).numbers()
    return matrix


def finite_matrix(table: Table) -> Floats | None:
    """An array of numbers as floats; None if its columns need to be read one by one."""
    if not isinstance(table, np.ndarray) or table.dtype.kind not in "biuf":
        return None
    matrix = np.ascontiguousarray(table, dtype=np.float64)
    # A sum finds NaN and infinity in one pass, with no mask the size of the data.
    with np.errstate(over="ignore", invalid="ignore"):
        return matrix if np.isfinite(matrix.sum()) else None


def read_scores(scores: Any, n_rows: int | None = None, name: str = "scores") -> Floats:
    """Scores as floats, shape (rows,); ±inf is a score and NaN is not."""
    grades = ranks_of_grades(scores)
    return read_vector(scores if grades is None else grades, n_rows, name, allow_infinite=True)


def ranks_of_grades(scores: Any) -> Floats | None:
    """Ordered categories as 0, 1, 2, …; None for other scores, and for rising numbers."""
    if isinstance(scores, pd.DataFrame) and scores.shape[1] == 1:
        scores = scores.iloc[:, 0]
    dtype = getattr(scores, "dtype", None)
    if not isinstance(dtype, pd.CategoricalDtype) or not dtype.ordered:
        return None
    if (np.diff([to_number(grade) for grade in dtype.categories]) > 0).all():
        return None
    codes = pd.Categorical(scores).codes
    return np.where(codes < 0, np.nan, codes.astype(np.float64))


def read_vector(values: Any, n_rows: int | None, name: str, allow_infinite: bool) -> Floats:
    vector = as_vector(values, name, n_rows)
    if len(vector) == 0:
        raise InputError(f"{name} is empty; at least one row is needed.")
    column = column_from(name, vector)
    if not allow_infinite and column.at_limit.any():
        raise InputError(f"{name} must be plain numbers, not {shown(vector[column.at_limit][0])}.")
    return np.ascontiguousarray(column.numbers(allow_infinite))


def complete_columns(
    header: Header, table: Table, positions: Sequence[int]
) -> tuple[list[int], Floats]:
    """Which of those training columns they are, and their finite values, (rows, columns)."""
    refuse_sparse(table)
    dtypes = table.dtypes.tolist() if isinstance(table, pd.DataFrame) else None
    read = {each.column for each in header.readings}
    found = {
        j: now
        for j, now in zip(positions, header.find(table, positions), strict=True)
        if j not in read and _is_plain(table.dtype if dtypes is None else dtypes[now])
    }
    if (now := list(found.values())) != list(range(table.shape[1])):
        table = table.iloc[:, now] if isinstance(table, pd.DataFrame) else table[:, now]
    matrix = np.asarray(table.to_numpy(float) if isinstance(table, pd.DataFrame) else table, float)
    with np.errstate(over="ignore", invalid="ignore"):
        finite = np.isfinite(np.einsum("ij->j", matrix))
    kept = [j for j, keep in zip(found, finite, strict=True) if keep]
    return kept, matrix if finite.all() else matrix[:, finite]


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"
