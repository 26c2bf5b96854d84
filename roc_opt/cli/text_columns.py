"""A file's text column by column, of which only the one in use is in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import pandas as pd

from roc_opt.arrays import Bools


@dataclass(frozen=True, eq=False)
class TextColumns:
    pieces: Sequence[str]
    """Each holds one column's cells in one block, joined by that block's mark."""
    places: dict[str, range]
    """Which pieces are each column's."""
    marks: list[str]
    lines: pd.Index
    kept: Bools
    """Which of the pieces' rows are those lines."""

    def at(self, lines: pd.Index) -> "TextColumns":
        """Only these of its lines, which are in order."""
        kept = self.kept.copy()
        kept[self.kept] = self.lines.isin(lines)
        return replace(self, lines=lines, kept=kept)

    def texts(self, name: str) -> list[str]:
        texts = chain.from_iterable(map(str.split, self._pieces_of(name), self.marks))
        return list(compress(texts, self.kept.tobytes()))

    def __getitem__(self, name: str) -> "pd.Series[Any]":
        return pd.Series(self.texts(name), self.lines, object, name)

    def holding(self, mark: str) -> Iterator["pd.Series[Any]"]:
        """The columns in whose pieces this character occurs."""
        return (self[n] for n in self.places if any(mark in each for each in self._pieces_of(n)))

    def _pieces_of(self, name: str) -> Iterator[str]:
        return (self.pieces[k] for k in self.places[name])
