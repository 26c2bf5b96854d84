"""Fewer columns for a table that has more of them than rows.

Only the part of β that lies in the span of the rows moves a score. A plain ridge keeps the rest at
0, so the problem is the same on the coordinates of that span, which are no more than the rows.
"""

import numpy as np

from .arrays import Floats

FEW_COLUMNS = 64
WIDER_BY = 1.5
"""With fewer columns for each row, finding the span costs more than it saves."""


def is_wide(X: Floats) -> bool:
    return bool(X.shape[1] > max(FEW_COLUMNS, WIDER_BY * len(X)))


def row_space(X: Floats) -> Floats:
    """Orthonormal directions that span the rows, shape (columns, rank)."""
    directions, sizes, _ = np.linalg.svd(X.T, full_matrices=False)
    rank = np.count_nonzero(sizes > sizes[0] * X.shape[1] * np.finfo(float).eps)
    return np.ascontiguousarray(directions[:, : max(int(rank), 1)])
