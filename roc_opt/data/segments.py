"""Parts of the population, such as age bands, in each of which a rate must hold."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Bools, Indices
from roc_opt.data.cells import listed, shown
from roc_opt.data.columns import column_at, column_from
from roc_opt.data.header import Header
from roc_opt.data.shapes import Table, as_vector, check_order
from roc_opt.errors import InputError, TooLargeError

SegmentsLike: TypeAlias = ArrayLike | Hashable | None

MOST_SEGMENTS = 50


@dataclass(frozen=True, eq=False)
class Segments:
    codes: Indices
    """Each row's position among the names."""
    names: tuple[str, ...]
    column: int | None
    """The position of the table's column that holds them, if one does."""

    @classmethod
    def read(cls, segments: SegmentsLike, table: Table) -> "Segments":
        """From a value for each row, or the name or position of a column."""
        position = None
        if isinstance(segments, str) or not np.iterable(segments):
            header = Header.of(table)
            if (position := header.position(segments)) is None:
                known = listed(list(header.keys))
                raise InputError(f"segments names {shown(segments)}, but X has {known}.")
            column = column_at(table, position)
        else:
            check_order(X=table, segments=segments)
            column = column_from("segments", as_vector(segments, "segments", table.shape[0]))
        if len(names := column.levels()) > MOST_SEGMENTS:
            raise TooLargeError(
                f"segments has {len(names):,} values, and the limit is {MOST_SEGMENTS}. Put them "
                "in bands, as with pandas.cut."
            )
        return cls(column.positions_in(names), tuple(names), position)

    def take(self, rows: Indices | Bools) -> "Segments":
        return replace(self, codes=self.codes[rows])

    def members(self, among: Bools) -> list[Bools]:
        """Each segment's rows; each must have some among these, on which its rate is counted."""
        members = [self.codes == k for k in range(len(self.names))]
        for name, rows in zip(self.names, members, strict=True):
            if not (rows & among).any():
                raise InputError(
                    f"The segment {shown(name)} has no row of the class whose rate is bounded. "
                    "Merge it with another."
                )
        return members
