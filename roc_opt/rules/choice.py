"""A rule that chooses among three or more calls."""

from __future__ import annotations

from dataclasses import dataclass
from textwrap import indent
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import refuse_unused
from roc_opt.data.cells import shown
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import TableLike
from roc_opt.errors import InputError
from roc_opt.features import sql
from roc_opt.guarantees.rates import UNDECIDED
from roc_opt.rules.chances import Chances, PricedScore
from roc_opt.rules.risks import Risks
from roc_opt.rules.rule import Rule
from roc_opt.rules.threshold import ThresholdRule

if TYPE_CHECKING:
    from roc_opt.guarantees.call_table import CallTable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChoiceRule(Rule):
    """The ``Rule`` "make the call with the highest gain", among labels and perhaps undecided.

    With three or more labels, ``decide`` gives the call's place in ``labels.classes``, or −1 for
    undecided, and ``scores`` has a column of gains for each label. ``predict`` gives the best
    label, also to an undecided row.
    """

    kind = "choice"
    chances: Chances
    prices: Floats
    """(products, calls). A last call beyond the labels is to leave the row undecided."""

    def __post_init__(self) -> None:
        rows, size = len(self.chances.products), len(self.labels.classes)
        if self.prices.shape not in ((rows, size), (rows, size + 1)):
            raise InputError("A choice needs a price for each product and each call.")

    @property
    def parts(self) -> dict[str, ThresholdRule]:
        names = [*map(shown, self.labels.by_code), "undecided"]
        return {
            name: ThresholdRule(score=PricedScore(self.chances, own), labels=self.labels)
            for name, own in zip(names, self.prices.T, strict=False)
        }

    def scores(self, X: TableLike) -> Floats:
        gains = self._gains(X)[:, : len(self.labels.classes)]
        return gains if self.labels.are_several else gains[:, 1] - gains[:, 0]

    def evidence(self, X: TableLike) -> Floats:
        return self.chances.factors[0].score(X)

    def _evidence_sql(self, dialect: str | None) -> str:
        cells = sql.Cells(self.header, dialect)
        return cells.whole(self.chances.factors[0].score.to_sql(cells))

    def risk(self, X: TableLike, prevalence: float | None = None) -> Floats:
        """With three or more labels: a column of chances for each, at their training shares."""
        if not self.labels.are_several:
            return super().risk(X, prevalence)
        refuse_unused("with three or more labels", prevalence=prevalence is not None)
        size = len(self.labels.classes)
        return Chances(self.chances.factors[:size], tuple((k,) for k in range(size)))(X)

    def _risks(self) -> Risks:
        if self.labels.are_several:
            raise InputError("A rule on three or more labels has a risk for each; call its risk.")
        return super()._risks()

    def margins(self, X: TableLike) -> Floats:
        return self.scores(X)

    def call_codes(self, X: TableLike) -> Indices:
        return np.asarray(self._codes[self._gains(X).argmax(axis=1)])

    def decide(self, X: TableLike) -> Indices:
        return np.asarray(self._decisions[self._gains(X).argmax(axis=1)])

    def predict(self, X: TableLike) -> NDArray[Any]:
        return self._best_labels(self._gains(X))

    def apply(self, X: TableLike) -> pd.DataFrame:
        """With three or more labels, the score is the gain of the call that is made."""
        gains = self._gains(X)
        table = {
            "score": gains.max(axis=1) if self.labels.are_several else gains[:, 1] - gains[:, 0],
            "decision": self._decisions[gains.argmax(axis=1)],
            "prediction": self._best_labels(gains),
        }
        return pd.DataFrame(table, X.index if isinstance(X, pd.DataFrame | pd.Series) else None)

    def evaluate_dataset(self, data: Dataset) -> CallTable:
        from roc_opt.guarantees.call_table import CallTable

        calls, may_wait = self.call_codes(data.table), UNDECIDED in self._codes
        table = CallTable.of(calls, data, may_wait, self.was_fitted_on(data))
        return table.noting(self._broken_limits(data, calls))

    def describe(self) -> str:
        gains = [
            f"The gain of {name} is the sum of\n{indent(self.chances.sum_in_words(own), '  ')}"
            for name, own in zip(self.parts, self.prices.T, strict=True)
        ]
        return "\n".join(["Make the call with the highest gain.", *gains, self.chances.describe()])

    def _gains(self, X: TableLike) -> Floats:
        return np.asarray(np.einsum("ij,jk->ik", self.chances(X), self.prices))

    def _best_labels(self, gains: Floats) -> NDArray[Any]:
        return np.asarray(self.labels.by_code[gains[:, : len(self.labels.classes)].argmax(axis=1)])

    @property
    def _codes(self) -> Indices:
        return np.append(np.arange(len(self.labels.classes)), UNDECIDED)[: self.prices.shape[1]]

    @property
    def _decisions(self) -> Indices:
        return self._codes if self.labels.are_several else np.array([-1, 1, 0])

    def _sql(self, dialect: str | None, output: str) -> str:
        cells = sql.Cells(self.header, dialect)
        sums, scores = self.chances.sums_in_sql(cells, self.prices)
        names = [cells.alias(f"gain{k}") for k in range(len(sums))]
        results = list(map(sql.number, self._decisions)) if output == "decision" else names
        arms = [
            f"WHEN {' AND '.join(f'{own} >= {rest}' for rest in names[k + 1 :])} THEN {results[k]}"
            for k, own in enumerate(names[:-1])
        ]
        best = f"CASE {' '.join(arms)} ELSE {results[len(arms)]} END"
        if output == "score" and not self.labels.are_several:
            best = f"{names[1]} - {names[0]}"
        return cells.whole(
            sql.select(sql.select(best, dict(zip(names, sums, strict=True))), scores)
        )
