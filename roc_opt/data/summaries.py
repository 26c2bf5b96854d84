"""How the training rows were spread over a column, by which new rows are seen to drift."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.data.columns import Column
from roc_opt.errors import InputError

QUANTILES = np.array([1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99]) / 100
FEWEST_ROWS, MOST_LEVELS = 5, 100
"""A value or a category is named only if so many rows have it."""


@dataclass(frozen=True, eq=False)
class Summary:
    """Shares of the rows: between the edges, or in each level and then any other; last, blank."""

    edges: Floats
    levels: tuple[str, ...]
    shares: Floats
    size: float
    """How many independent rows those are worth."""

    def __post_init__(self) -> None:
        if self.shares.shape != (len(self.edges) + len(self.levels) + 2,) or not self.size > 0:
            raise InputError("A summary needs a share for each bin and for blanks, and a size.")

    @classmethod
    def of_numbers(cls, values: Floats, weight: Floats, size: float) -> Self:
        """An edge lies between two values. One that many rows share has an edge on each side."""
        ordered = np.sort(values[np.isfinite(values)])
        edges = np.empty(0)
        if len(ordered):
            at = np.unique(ordered[(QUANTILES * len(ordered)).astype(np.intp)])
            first, end = ordered.searchsorted(at), ordered.searchsorted(at, "right")
            tied, room = at[end - first >= FEWEST_ROWS], 1e-6 * np.abs(at).max() or 1e-6
            inner = first[(end - first < FEWEST_ROWS) & (first > 0)]
            between = ordered[inner - 1] / 2 + ordered[inner] / 2
            edges = np.unique(np.concatenate([between, tied - room, tied + room]))
        blank = cls(edges, (), np.zeros(len(edges) + 2), size)
        return replace(blank, shares=blank.shares_of(values, weight))

    @classmethod
    def of_categories(cls, column: Column, weight: Floats, size: float) -> Self:
        levels = column.levels()
        places = column.positions_or_marks(levels)
        counts = np.bincount(places[places >= 0], minlength=len(levels))
        common = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        named = tuple(levels[k] for k in common if counts[k] >= FEWEST_ROWS) or ("",)
        blank = cls(np.empty(0), named, np.zeros(len(named) + 2), size)
        return replace(blank, shares=blank.shares_of(column, weight))

    def shares_of(self, rows: Column | Floats, weight: Floats) -> Floats:
        return np.asarray(np.bincount(self._bins(rows), weight, len(self.shares)) / weight.sum())

    @property
    def typical(self) -> float | str | None:
        """About the median, or the commonest category; None for a blank."""
        if self.levels:
            return self.levels[0] or None
        if not len(self.edges):
            return None
        above = int((self.shares[:-1].cumsum() < self.shares[:-1].sum() / 2).sum())
        if self.shares[above] > 0.15:  # Far more than the quantiles leave, so one value.
            return float(f"{self.edges[max(above - 1, 0) : above + 1].mean():.12g}")
        return float(np.interp(self.shares[:-1].sum() / 2, self.shares[:-2].cumsum(), self.edges))

    def moved(self, slope: float, shift: float) -> Self:
        """For numbers that are slope × these + shift."""
        edges, shares = slope * self.edges + shift, self.shares.copy()
        if slope < 0:
            edges, shares[:-1] = edges[::-1], self.shares[-2::-1]
        return replace(self, edges=edges, shares=shares)

    def _bins(self, rows: Column | Floats) -> Indices:
        if isinstance(rows, Column) and self.levels:
            return np.asarray(rows.positions_or_marks(self.levels) % len(self.shares))
        values = rows.numbers_or_nan() if isinstance(rows, Column) else rows
        below = (self.edges[:, None] < values).sum(axis=0, dtype=np.int16)  # Quicker than a search.
        return np.where(np.isnan(values), np.intp(len(self.edges) + 1), below)
