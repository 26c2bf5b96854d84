"""The columns that are plain numbers throughout, as one matrix.

Reading a column on its own costs more than a wide table's whole share of a fit. These have no
blank, text or reading, so they are read together, and only the others one by one.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.data.header import Header
from roc_opt.data.shapes import Table, refuse_sparse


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
