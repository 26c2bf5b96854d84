"""The score of additive and pairwise rules: a sum of values that are read from tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.inputs import TableLike
from roc_opt.data.shapes import as_table
from roc_opt.errors import InputError
from roc_opt.features.additive import located
from roc_opt.features.tables import TableTerm, look_up
from roc_opt.rules.scores import CANCELLATION, LinearScore


@dataclass(frozen=True, eq=False)
class TableScore(LinearScore):
    """intercept + a value from each table. ``coef`` holds the tables' entries, one after another."""

    kind = "tables"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(isinstance(term, TableTerm) for term in self.encoding.terms):
            raise InputError("A score of tables takes only curves, levels and pairs as terms.")

    @property
    def used(self) -> list[int]:
        return self.encoding.used

    def __call__(self, X: TableLike) -> Floats:
        return self.together([self], X)[:, 0]

    @classmethod
    def together(cls, scores: Sequence[Self], X: TableLike) -> Floats:
        table, encoding = as_table(X), scores[0].encoding
        entries = np.column_stack([score.coef for score in scores])
        found = np.zeros((len(table), len(scores)))
        for rows, lookups in located(encoding, table):
            for lookup, span in zip(lookups, encoding.spans, strict=True):
                found[rows] += look_up(lookup, entries[span])
        found += [score.intercept for score in scores]
        return found

    def describe(self) -> str:
        return "the intercept plus a value from each table"

    @property
    def cancellation(self) -> float:
        return CANCELLATION * (abs(self.intercept) + float(np.abs(self.coef).sum()))
