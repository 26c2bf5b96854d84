"""Fewer columns for a table that has more of them than rows.

Only the part of β that lies in the span of the rows moves a score. A plain ridge keeps the rest at
0, so the problem is the same on the coordinates of that span, which are no more than the rows.
"""

import numpy as np

from .arrays import Floats
from .pace import dense_seconds, has_time
from .result import Settings

FEW_COLUMNS = 64
WIDER_BY = 1.5
"""With fewer columns for each row, finding the span costs more than it saves."""
HESSIANS_A_SPAN = 8


def span_pays(X: Floats, settings: Settings) -> bool:
    rows, columns = X.shape
    seconds = HESSIANS_A_SPAN * dense_seconds(columns, rows)
    return columns > max(FEW_COLUMNS, WIDER_BY * rows) and has_time(settings, 2 * seconds)


def row_space(X: Floats) -> Floats:
    """Orthonormal directions that span the rows, shape (columns, rank)."""
    directions, sizes, _ = np.linalg.svd(X.T, full_matrices=False)
    rank = np.count_nonzero(sizes > sizes[0] * X.shape[1] * np.finfo(float).eps)
    return np.ascontiguousarray(directions[:, : max(int(rank), 1)])
