"""How results with a table print."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from html import escape
from typing import Self

import numpy as np
import pandas as pd

from roc_opt.arrays import Indices

MAX_ROWS = 40
ROWS_OF_A_LONG_TABLE = 11


class Tabular(ABC):
    """A result that prints as a heading and a table, in a terminal and in a notebook."""

    notes: tuple[str, ...] = ()
    """What a reader should not miss; printed below the table."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _heading(self) -> str: ...

    @abstractmethod
    def _table(self, rows: Indices) -> pd.DataFrame:
        """These rows alone, as a curve may have millions."""

    def noting(self, notes: list[str]) -> Self:
        vars(self)["notes"] = tuple(notes)
        return self

    def _shown(self) -> tuple[str, pd.DataFrame]:
        if len(self) <= MAX_ROWS:
            return self._heading(), self._table(np.arange(len(self)))
        rows = np.linspace(0, len(self) - 1, ROWS_OF_A_LONG_TABLE).round().astype(np.intp)
        return f"{self._heading()} ({len(rows)} rows shown)", self._table(rows)

    def __repr__(self) -> str:
        heading, table = self._shown()
        body = [table.to_string(float_format=self._number)] if len(table) else []
        return "\n".join([heading, *body, *self.notes])

    def _repr_html_(self) -> str:
        heading, table = self._shown()
        body = table.to_html(float_format=self._number) if len(table) else ""
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return f'<p style="white-space: pre-wrap"><b>{escape(heading)}</b></p>{body}{notes}'

    def _number(self, value: float) -> str:
        return f"{value:.4f}" if value == 0 or 1e-4 <= abs(value) < 1e5 else f"{value:.2e}"


class Report(Tabular):
    """A result that prints as a heading and its whole table."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame: ...

    def __len__(self) -> int:
        return len(self.to_frame())

    def _table(self, rows: Indices) -> pd.DataFrame:
        return self.to_frame().iloc[rows]


def percent(level: float) -> str:
    return f"{100 * level:.6g}%"


def interval_text(ends: Iterable[float], form: str = ".3f", level: float | None = None) -> str:
    """Such as "0.210 to 0.480", and with a level "95% interval 0.210 to 0.480"."""
    low, high = ends
    text = f"{low:{form}} to {high:{form}}"
    return text if level is None else f"{percent(level)} interval {text}"


def verdict(difference: float, interval: tuple[float, float], level: float, pvalue: float) -> str:
    """The outcome of a paired test, in a phrase."""
    ends = interval_text(interval, "+.4f", level)
    return f"difference {difference:+.4f} ({ends}), p = {pvalue:.3g}"
