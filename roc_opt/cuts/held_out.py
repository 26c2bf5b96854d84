"""The scores that a rule's training rows would get if they were new.

A fitted score flatters its own rows. So each row is also scored by a fold that did not see it, and
takes the same rank on the final score as it has there among the training rows of its class. That
needs no common scale, and a score that is the same in every fold is left as it is.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.cuts.steps import Steps

FoldScores: TypeAlias = tuple[Indices, Indices, Floats]
"""A fold's training rows, its test rows, and its score for every row."""

GOLDEN_RATIO = (1 + 5**0.5) / 2


def as_new(own: Floats, strata: Bools | Indices, folds: Iterable[FoldScores]) -> Floats:
    """Each row's held-out score on the scale of ``own``, or NaN if no fold tests it.

    Rows are ranked within their stratum, which is their class or a part of it. A row beyond all
    of its stratum is ranked among all rows.
    """
    unseen = np.full(len(own), np.nan)
    for train, test, scores in folds:
        known = ~np.isnan(scores + own)
        train, test = train[known[train]], test[known[test]]
        for stratum in np.flatnonzero(np.bincount(strata[train])):
            seen, new = (rows[strata[rows] == stratum] for rows in (train, test))
            old = np.sort(scores[seen])
            new = new[(old[0] <= scores[new]) & (scores[new] <= old[-1])]
            unseen[new] = _at_same_rank(scores[new], old, np.sort(own[seen]))
        if len(rest := test[np.isnan(unseen[test])]):
            unseen[rest] = _at_same_rank(scores[rest], np.sort(scores[train]), np.sort(own[train]))
    return unseen


def _at_same_rank(values: Floats, old: Floats, new: Floats) -> Floats:
    """From one sorted scale to another, which go on in proportion beyond their ends."""
    values = values.take(order := values.argsort())  # Searches in order are much quicker.
    first, end = old.searchsorted(values), old.searchsorted(values, "right")
    slope = (new[-1] - new[0]) / (old[-1] - old[0] or np.inf)
    between = np.interp(values, old, new) + slope * (values - values.clip(old[0], old[-1]))
    # The values in a tie are spread evenly over its ranks.
    ranks = first + (end - first) * ((order + 1) * GOLDEN_RATIO % 1)
    values[order] = np.where(end > first, new.take(ranks.astype(np.intp), mode="clip"), between)
    return values


@dataclass(frozen=True, eq=False)
class Scored:
    """Rows with their scores, from which a cut is set. All arrays are (rows,).

    ``unseen`` holds their scores as new rows, with NaN where those are unknown. It is ``own`` if
    these rows did not fit the score, and None if a limit is meant for the training rows.
    """

    positive: Bools
    weight: Floats
    own: Floats
    unseen: Floats | None = None
    noise: float | None = None

    def take(self, rows: Bools) -> "Scored":
        taken = self.positive[rows], self.weight[rows], self.own[rows]
        return Scored(*taken, None if self.unseen is None else self.unseen[rows], self.noise)

    @cached_property
    def tested(self) -> Bools:
        known = False if self.unseen is None else ~np.isnan(self.unseen)
        return np.asarray((self.weight > 0) & known)

    @cached_property
    def _entries(self) -> tuple[Indices, Floats, Bools, Bools]:
        """Each score's row and value, and whether it counts as trained on, and as new."""
        rows = np.flatnonzero(self.weight)
        same = self.tested & (self.own == self.unseen) if self.tested.any() else self.tested
        moved = np.flatnonzero(self.tested & ~same)
        values = np.append(self.own[rows], [] if self.unseen is None else self.unseen[moved])
        trained = np.arange(len(values)) < len(rows)
        rows = np.append(rows, moved)
        return rows, values, trained, ~trained | same[rows]

    @cached_property
    def steps(self) -> Steps:
        """Over both kinds of score, so that no threshold lies on either."""
        return Steps.of(self._entries[1], self.noise)

    def rates(self, rows: Bools, new: bool) -> Floats:
        """The share of these rows that each cut calls: as new rows, or by their own scores."""
        row, _, *counted = self._entries
        return self.steps.rates((self.weight * rows)[row] * counted[new])
