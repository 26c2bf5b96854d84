"""The independent units behind a figure: the cases of some rows, or their groups."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.data.weights import effective_rows, heavy_weight
from roc_opt.errors import InputError
from roc_opt.inference.tally import Tally

# Fewer groups than this in a class say next to nothing about how groups differ.
LEAST_GROUPS = 5


class MergedRows(Dataset):
    """Rows whose weights only count their exact copies.

    Copies widen an interval by the variance that they show. But unlike a weight that a user gives,
    they are no sign that the case which the sample lacks would be a heavy one.
    """

    @classmethod
    def of(cls, data: Dataset) -> Self:
        return cls(*(getattr(data, field.name) for field in fields(data)))

    def take(self, rows: Indices | Bools) -> Self:
        return self.of(super().take(rows))


@dataclass(frozen=True, eq=False)
class Cases:
    """Each row's class, whole weight, number of cases and group; all are (rows,)."""

    positive: Bools
    weight: Floats
    count: Floats
    groups: Indices | None = None
    merged: bool = False

    @classmethod
    def of(cls, data: Dataset) -> Self:
        return cls(
            data.positive, data.weight, data.cases, data.groups, isinstance(data, MergedRows)
        )

    def take(self, rows: Indices | Bools) -> "Cases":
        groups = None if self.groups is None else self.groups[rows]
        return Cases(self.positive[rows], self.weight[rows], self.count[rows], groups, self.merged)

    @property
    def classes(self) -> tuple[Bools, Bools]:
        return ~self.positive, self.positive

    @cached_property
    def each(self) -> Floats:
        """The weight of one of a row's cases."""
        return self.weight / np.where(self.count > 0, self.count, 1)

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(np.bincount(self.positive, self.weight, 2), float)

    @cached_property
    def heavy(self) -> Floats:
        """For each class, the weight of the unit that an interval imagines."""
        if self.merged and self.groups is None:
            return np.array([self.each[rows].mean() for rows in self.classes])
        if self.groups is None:
            return np.array([heavy_weight(self.weight[r], self.count[r]) for r in self.classes])
        return np.array([heavy_weight(weight) for weight in self._group_weights])

    @cached_property
    def heaviest(self) -> Floats:
        if self.merged and self.groups is None:
            return self.heavy
        if self.groups is None:
            return np.array([self.each[rows].max() for rows in self.classes])
        return np.asarray(self._group_weights.max(axis=1))

    @property
    def shortage(self) -> str | None:
        """Why the groups are too few for an interval, if they are."""
        if self.groups is None:
            return None
        negatives, positives = np.count_nonzero(self._group_weights, axis=1)
        if min(negatives, positives) >= LEAST_GROUPS:
            return None
        return (
            f"an interval needs at least {LEAST_GROUPS} groups with each class, but {positives:,} "
            f"hold positives and {negatives:,} hold negatives"
        )

    @property
    def sizes(self) -> tuple[float, float]:
        """How many equal and independent cases the negatives, and the positives, are worth."""
        negatives, positives = (
            effective_rows(own.weight, own.count, own.groups)
            for own in map(self.take, self.classes)
        )
        return negatives, positives

    @property
    def scarcer_groups(self) -> float | None:
        return None if self.groups is None else min(self.sizes)

    def require_groups(self) -> None:
        if self.shortage:
            raise InputError(f"There are too few groups: {self.shortage}.")

    def tallies(self, called: Bools | Floats) -> tuple[Tally, Tally]:
        """Those of the negatives and the positives; called is (rows, rules), and may be chances."""
        false, true = (self._tally(called[rows], label) for label, rows in enumerate(self.classes))
        return false, true

    def running_tallies(self, level: Indices, levels: int) -> tuple[Tally, Tally]:
        """The same for the rules that call the rows of the first 0, 1, …, all levels."""
        false, true = (
            self._running(level[rows], levels, label) for label, rows in enumerate(self.classes)
        )
        return false, true

    def variance(self, values: Floats) -> float:
        """Of the mean of the positives' values plus that of the negatives'; values is (rows,).

        Each unit's part is divided by 1 less its share, which for equal cases is the usual n − 1.
        """
        label = self.positive.astype(np.intp)
        share = self.weight / self.totals[label]
        deviation = values - np.bincount(label, share * values)[label]
        if self.groups is None:
            own = self.each / self.totals[label]
            squares = share * own * deviation**2
        else:
            own = (self._group_weights / self.totals[:, None]).max(axis=0)
            squares = np.asarray(np.bincount(self.groups, share * deviation), float) ** 2
        if own.max() >= 1:
            raise InputError("A variance needs at least two rows of each class.")
        return float(np.sum(squares / (1 - own)))

    def imagined(self, values: Floats) -> Floats:
        """For each class, the weight of a case that the sample lacks, with an extreme value.

        Where the heavy cases have the extreme values, that one is heavier than any in the sample.
        """
        if self.groups is not None or (self.heavy == self.heaviest).all():
            return self.heavy
        ratios = []
        for rows in self.classes:
            weight, each = self.weight[rows], self.each[rows]
            squares = (values[rows] - np.average(values[rows], weights=weight)) ** 2
            plain = np.average(squares, weights=weight)
            ratios.append(np.average(squares, weights=weight * each) / plain if plain else 1.0)
        return np.asarray(np.minimum(self.heavy * np.maximum(ratios, 1), 2 * self.heaviest))

    @cached_property
    def _group_weights(self) -> Floats:
        """(2 classes, groups)."""
        assert self.groups is not None
        return np.array([np.bincount(self.groups, self.weight * rows) for rows in self.classes])

    def _tally(self, called: Bools | Floats, label: int) -> Tally:
        own, heavy = self.take(self.classes[label]), (self.heavy[label], self.heaviest[label])
        sides = 1.0 * called, 1.0 - called
        if own.groups is None:
            sums = [mass @ side for mass in (own.weight, own.weight * own.each) for side in sides]
            return Tally(sums[0], sums[1], sums[2], sums[3], np.zeros(called.shape[1]), *heavy)
        by_group = sparse.csr_array((own.weight, (own.groups, np.arange(len(called)))))
        hits, misses = (np.asarray(by_group @ side) for side in sides)
        squares = (hits**2).sum(axis=0), (misses**2).sum(axis=0), (hits * misses).sum(axis=0)
        return Tally(hits.sum(axis=0), misses.sum(axis=0), *squares, *heavy)

    def _running(self, level: Indices, levels: int, label: int) -> Tally:
        order = np.argsort(level, kind="stable")
        own, level = self.take(np.flatnonzero(self.classes[label])[order]), level[order]

        def above(values: Floats) -> Floats:
            return np.append(0.0, np.bincount(level, own.weight * values, levels).cumsum())

        def below(values: Floats) -> Floats:
            sums = np.bincount(level, own.weight * values, levels)
            return np.append(sums[::-1].cumsum()[::-1], 0.0)

        ones = np.ones(len(level))
        if own.groups is None:
            squares = above(own.each), below(own.each), np.zeros(levels + 1)
        else:
            # What a row adds to its group's h², m² and hm as the threshold passes it.
            reached = pd.Series(own.weight).groupby(own.groups).cumsum().to_numpy()
            left = self._group_weights[label][own.groups] - reached
            before, after = 2 * reached - own.weight, 2 * left + own.weight
            squares = above(before), below(after), above((after - before) / 2)
        return Tally(above(ones), below(ones), *squares, self.heavy[label], self.heaviest[label])
