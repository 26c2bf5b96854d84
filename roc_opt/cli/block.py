"""Some rows of a file, held as one text: a string for each cell would take six times the room."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roc_opt.arrays import Bools, Indices

Rows = Iterator[tuple[int, list[str]]]
"""The line on which each row starts, and its fields."""


@dataclass(frozen=True, eq=False)
class Block:
    text: str
    """The fields, each ended by the mark. It keeps those of rows that ``take`` leaves out."""
    mark: str
    lines: Indices
    starts: Indices
    widths: Indices
    reaches: Indices
    """Each row's width without the empty fields at its end."""

    @classmethod
    def of(cls, lines: list[int], widths: list[int], fields: list[str]) -> "Block":
        """From the fields of all its rows, which lose their outer spaces."""
        fields = [*map(str.strip, fields), ""]
        if (text := (mark := "\0").join(fields)).count(mark) >= len(fields):
            text = (mark := next(c for c in map(chr, count()) if c not in text)).join(fields)
        sizes = np.array(widths, np.intp)
        starts, reaches, rows = sizes.cumsum() - sizes, sizes.copy(), np.arange(len(sizes))
        while len(rows := rows[reaches[rows] > 0]):
            rows = rows[[not fields[k] for k in (starts + reaches - 1)[rows].tolist()]]
            reaches[rows] -= 1
        return cls(text, mark, np.array(lines, np.intp), starts, sizes, reaches)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def filled(self) -> Bools:
        return self.reaches > 0

    def take(self, rows: Bools) -> "Block":
        names = "lines", "starts", "widths", "reaches"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def rows(self) -> Rows:
        fields = self.text.split(self.mark)
        for line, start, width in np.c_[self.lines, self.starts, self.widths].tolist():
            yield line, fields[start : start + width]

    def column(self, position: int) -> list[str]:
        """A field that its row lacks is empty."""
        places = np.where(self.widths > position, self.starts + position, -1)
        texts: list[str] = self._fields[places].tolist()
        return texts

    @cached_property
    def _fields(self) -> NDArray[Any]:
        return np.fromiter(fields := self.text.split(self.mark), object, len(fields))
