"""Input that must be numeric: matrices and scores."""

from typing import Any

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.columns import column_from, columns_of
from roc_opt.data.shapes import as_table, as_vector, check_length, check_size
from roc_opt.errors import InputError


def read_matrix(X: Any) -> Floats:
    """X as finite, C-contiguous floats, shape (rows, columns); not a copy if it already is."""
    table = as_table(X)
    check_size(*table.shape)
    if isinstance(table, np.ndarray) and table.dtype.kind in "biuf":
        matrix = np.ascontiguousarray(table, dtype=np.float64)
        # A sum finds NaN and infinity in one pass, with no mask the size of the data.
        with np.errstate(over="ignore", invalid="ignore"):
            if np.isfinite(matrix.sum()):
                return matrix
    matrix = np.empty(table.shape)
    for position, column in enumerate(columns_of(table)):
        matrix[:, position] = column.numbers()
    return matrix


def read_scores(scores: Any, n_rows: int | None = None, name: str = "scores") -> Floats:
    """Scores as floats, shape (rows,); ±inf is a score and NaN is not."""
    return read_vector(scores, n_rows, name, allow_infinite=True)


def read_vector(values: Any, n_rows: int | None, name: str, allow_infinite: bool) -> Floats:
    vector = as_vector(values, name)
    if n_rows is not None:
        check_length(name, len(vector), n_rows)
    if len(vector) == 0:
        raise InputError(f"{name} is empty; at least one row is needed.")
    return np.ascontiguousarray(column_from(name, vector).numbers(allow_infinite))
