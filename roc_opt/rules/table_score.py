"""The score of additive and pairwise rules: a sum of values that are read from tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.inputs import TableLike
from roc_opt.data.shapes import as_table
from roc_opt.errors import InputError
from roc_opt.features.additive import located, table_terms
from roc_opt.features.encoding import Encoding
from roc_opt.features.tables import Axis, Curve, TableTerm, look_up
from roc_opt.rules.scores import CANCELLATION, LinearScore, Score, SumScore


@dataclass(frozen=True, eq=False)
class TableScore(LinearScore):
    """intercept + a value from each table. ``coef`` holds the tables' entries, end to end."""

    kind = "tables"
    importance: Floats
    """Of each table: the standard deviation of what it adds, over the training rows."""

    @staticmethod
    def of(score: Score) -> "TableScore | None":
        """The score as tables, if it is that or a sum of such."""
        parts = score.parts if isinstance(score, SumScore) else (score,)
        own = [part for part in parts if isinstance(part, TableScore)]
        if len(own) < len(parts):
            return None
        tables: dict[object, tuple[TableTerm, Floats, float]] = {}
        for part in own:
            spans = zip(table_terms(part.encoding), part.encoding.spans, strict=True)
            for (term, span), importance in zip(spans, part.importance, strict=True):
                key = (term.column, getattr(term, "levels", ())) if isinstance(term, Axis) else term
                table = term, part.coef[span], importance
                tables[key] = _added(tables[key], table) if key in tables else table
        terms, entries, importances = zip(*tables.values(), strict=True)
        encoding, intercept = Encoding(score.header, terms), sum(part.intercept for part in own)
        return TableScore(
            encoding, np.concatenate(entries), intercept, np.array(importances), scale=score.scale
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_shapes(importance=(len(self.encoding.terms) or 1,))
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

    def tables(self) -> list[tuple[TableTerm, Floats]]:
        """Each with its entries, the most important first."""
        terms, spans = table_terms(self.encoding), self.encoding.spans
        order = np.argsort(-self.importance, kind="stable")
        return [(terms[k], self.coef[spans[k]]) for k in order]

    def describe(self) -> str:
        return "the intercept plus a value from each table"

    @property
    def cancellation(self) -> float:
        return CANCELLATION * (abs(self.intercept) + float(np.abs(self.coef).sum()))


def _added(*tables: tuple[TableTerm, Floats, float]) -> tuple[TableTerm, Floats, float]:
    """Tables of one column as one. Its importance is taken as the largest of theirs."""
    terms, entries, importances = zip(*tables, strict=True)
    if not isinstance(term := terms[0], Curve):
        return term, np.sum(entries, axis=0), max(importances)
    knots = np.unique(np.concatenate([each.knots for each in terms]))
    at_knots = [
        np.append(np.interp(knots, each.knots, values[:-1]), values[-1])
        for each, values in zip(terms, entries, strict=True)
    ]
    return Curve(term.column, knots), np.sum(at_knots, axis=0), max(importances)
