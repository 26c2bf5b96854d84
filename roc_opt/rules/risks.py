"""What a rule keeps of its training rows: the risk at each score, and each column's spread."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.cuts.calibration import logistic, platt
from roc_opt.cuts.held_out import Scored
from roc_opt.data.arguments import read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.shapes import is_sparse, take_rows
from roc_opt.data.summaries import Summary
from roc_opt.data.weights import effective_rows
from roc_opt.errors import InputError
from roc_opt.features.terms import category_columns
from roc_opt.rules.scores import Score

MOST_ROWS, MOST_COLUMNS = 20_000, 500
"""More rows than this are sampled, and more columns are not summarised."""
FINITE = 1e150
"""An infinite score comes as the largest float, whose square would overflow."""


@dataclass(frozen=True, eq=False)
class Risks:
    """At the prevalence, the log-odds are slope × score + shift."""

    slope: float
    shift: float
    prevalence: float
    scores: Summary
    """Of the held-out scores."""

    def __post_init__(self) -> None:
        read_rate("prevalence", self.prevalence, closed=False)

    @classmethod
    def of(cls, scores: Floats, data: Dataset | Scored) -> Self | None:
        """From held-out scores, with NaN where there are none. None if a class has none at all."""
        positive, known = data.positive, (np.abs(scores) < FINITE) & (data.weight > 0)
        classes = [_some(known & side) for side in (~positive, positive)]
        if not all(map(len, classes)):
            return None
        totals, rows = np.bincount(positive, data.weight), np.concatenate(classes)
        kept = np.bincount(positive[rows], data.weight[rows])
        weight = data.weight[rows] * (totals / kept)[positive[rows].astype(np.intp)]
        cases = data.cases[rows] if isinstance(data, Dataset) else None
        size = effective_rows(weight, cases)
        weight = weight * size / weight.sum()
        summary = Summary.of_numbers(scores[rows], weight, size)
        return cls(
            *platt(scores[rows], positive[rows], weight), float(totals[1] / totals.sum()), summary
        )

    def __call__(self, scores: Floats, prevalence: float | None = None) -> Floats:
        with np.errstate(over="ignore"):
            return logistic(self.slope * scores + self.at(prevalence).shift)

    def at(self, prevalence: float | None) -> Self:
        if prevalence is None:
            return self
        new, old = read_rate("prevalence", prevalence, closed=False), self.prevalence
        shift = self.shift + math.log(new * (1 - old) / (old * (1 - new)))
        return replace(self, shift=shift, prevalence=new)

    def less(self, cut: float) -> Self:
        """For the score less this."""
        return replace(self, shift=self.shift + self.slope * cut, scores=self.scores.moved(1, -cut))

    def mirrored(self) -> Self:
        """For the other class, and the negative of the score."""
        scores = self.scores.moved(-1, 0)
        return replace(self, shift=-self.shift, prevalence=1 - self.prevalence, scores=scores)

    def describe(self, score: str = "score") -> str:
        odds = f"{self.slope:.6g} × {score} {'-' if self.shift < 0 else '+'} {abs(self.shift):.6g}"
        return f"At a prevalence of {self.prevalence:.4g}, the risk has the log-odds {odds}."


def column_summaries(scores: Sequence[Score], data: Dataset) -> dict[int, Summary]:
    """Of the columns that these scores read, by position."""
    used = sorted({j for score in scores for j in score.used})
    if len(used) > MOST_COLUMNS or is_sparse(data.table):
        return {}
    rows, found = _some(data.weight > 0), {}
    weight, groups = data.weight[rows], None if data.groups is None else data.groups[rows]
    size, terms = (
        effective_rows(weight, data.cases[rows], groups),
        {t for s in scores for t in s.column_terms},
    )
    read = {j for term in terms for j in term.columns}
    named = category_columns(terms)
    for j, column in scores[0].header.columns(take_rows(data.table, rows), used).items():
        with suppress(InputError):  # A user's own code may read dates, or anything else.
            if j in named or (j not in read and column.unreadable.any()):
                found[j] = Summary.of_categories(column, weight, size)
            else:
                found[j] = Summary.of_numbers(column.numbers_or_nan(), weight, size)
    return found


def _some(among: Bools) -> Indices:
    rows = np.flatnonzero(among)
    if len(rows) <= MOST_ROWS:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))
