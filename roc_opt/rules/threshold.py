"""A rule that cuts one score, once or around a neutral zone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import TableLike
from roc_opt.data.segments import SegmentsLike
from roc_opt.features import sql
from roc_opt.guarantees.bounds import Zone
from roc_opt.rules.marker_cuts import MarkerCuts
from roc_opt.rules.printing import describe_rule
from roc_opt.rules.rule import Rule, codes_of
from roc_opt.rules.scores import GivenScore, Score

if TYPE_CHECKING:
    from roc_opt.curves.roc import RocCurve
    from roc_opt.guarantees.call_table import CallTable
    from roc_opt.guarantees.zone_rates import ZoneReport

USUAL_DIGITS = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ThresholdRule(Rule):
    """The ``Rule`` "score > threshold", or one with a neutral zone.

    Attributes
    ----------
    score : callable
        Gives ``scores``. Its ``scale`` names its units, and ``terms()`` lists any coefficients.
    threshold : float
        ``predict`` says positive above it, and so does ``decide`` if there is no zone.
    zone : Zone or None
        ``decide`` says negative below ``lower`` and positive from ``upper`` up.
    digits : int
        It prints with this many: the fewest that change no call on the training rows.
    """

    kind = "threshold"
    score: Score
    threshold: float = 0.0
    zone: Zone | None = None
    digits: int = USUAL_DIGITS

    @property
    def parts(self) -> dict[str, ThresholdRule]:
        return {"": self}

    @property
    def cuts(self) -> tuple[float, ...]:
        return (self.threshold,) if self.zone is None else (self.zone.lower, self.zone.upper)

    def scores(self, X: TableLike) -> Floats:
        return self.score(X)

    def evidence(self, X: TableLike) -> Floats:
        return self.score.evidence(X)

    def _evidence_sql(self, dialect: str | None) -> str:
        cells = sql.Cells(self.header, dialect)
        return cells.whole(self.score.evidence.to_sql(cells))

    def margins(self, X: TableLike) -> Floats:
        with np.errstate(over="ignore"):
            return np.nan_to_num(self.score(X) - self.threshold, copy=False)

    def decide(self, X: TableLike) -> Indices:
        return self.calls(self.score(X))

    def apply(self, X: TableLike) -> pd.DataFrame:
        scores = self.score(X)
        return self._calls_table(X, scores, self.calls(scores), scores > self.threshold)

    def calls(self, scores: Floats) -> Indices:
        if self.zone is not None:
            return self.zone.decide(scores)
        return (2 * (scores > self.threshold).view(np.int8) - 1).astype(np.intp)

    def read(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        counts: ArrayLike | None,
        groups: ArrayLike | None = None,
        segments: SegmentsLike = None,
    ) -> Dataset:
        given = isinstance(self.score, GivenScore) and not isinstance(X, pd.DataFrame | dict)
        read: Callable[..., Dataset] = Dataset.of_scores if given else Dataset.read
        return read(
            X, y, sample_weight, groups, counts=counts, segments=segments, labels=self.labels
        )

    def evaluate_dataset(self, data: Dataset) -> RocCurve | ZoneReport | CallTable:
        from roc_opt.guarantees.call_table import CallTable
        from roc_opt.guarantees.zone_rates import ZoneReport, breaches

        decisions, training = self.decide(data.table), self.zone and self.was_fitted_on(data)
        notes = self._broken_limits(data, codes_of(decisions))
        notes += [] if self.stated else breaches(self.bounds, decisions, data)
        if self.zone is None:
            return self._curve(data, decisions > 0).noting(notes)
        if self.bounds is None:
            return CallTable.of(codes_of(decisions), data, True, bool(training)).noting(notes)
        about = self.zone, self.bounds, "given to evaluate()", bool(training)
        return ZoneReport.of(decisions, data, *about).noting(notes)

    def _sql(self, dialect: str | None, output: str) -> str:
        cells = sql.Cells(self.header, dialect)
        if output == "decision" and (cuts := MarkerCuts.of(self)):
            return cells.whole(cuts.to_sql(cells))
        score = self.score.to_sql(cells)
        lower, upper = map(sql.number, (self.cuts[0], self.cuts[-1]))
        calls = f"CASE WHEN {score} > {upper} THEN 1 ELSE -1 END"
        if self.zone is not None:
            calls = f"CASE WHEN {score} >= {upper} THEN 1 WHEN {score} < {lower} THEN -1 ELSE 0 END"
        return cells.whole(calls if output == "decision" else score)

    def describe(self) -> str:
        return describe_rule(self)
