"""A neutral zone on cheap columns, and a second rule for the rows that it refers."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.cells import listed, shown
from roc_opt.data.dataset import Dataset
from roc_opt.data.header import Header
from roc_opt.data.inputs import TableLike
from roc_opt.data.numbers import complete_columns
from roc_opt.data.shapes import Table, as_table, take_rows
from roc_opt.errors import InputError, MissingValueError
from roc_opt.features import sql
from roc_opt.features.terms import category_columns
from roc_opt.guarantees.bounds import Bounds, Costs, Zone
from roc_opt.rules.printing import describe_rule
from roc_opt.rules.rule import Rule
from roc_opt.rules.scores import Score, SumScore
from roc_opt.rules.threshold import ThresholdRule

if TYPE_CHECKING:
    from roc_opt.guarantees.two_stage import StageScores, TwoStageReport

TINY = float(np.finfo(float).tiny)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TwoStageRule(Rule):
    """The ``Rule`` of a ``TwoStageClassifier``.

    ``decide`` gives 0 for a referred row that lacks a stage-two value; ``scores`` and ``predict``
    refuse it by name.

    Attributes
    ----------
    first, second : ThresholdRule
        The zone on the cheap columns, and the rule on all of them for the rows that it refers.
    costs : Costs
        The prevalence, and the costs of the errors and of a referral.
    """

    kind = "two-stage"
    first: ThresholdRule
    second: ThresholdRule
    second_columns: tuple[int, ...]
    costs: Costs

    def __post_init__(self) -> None:
        if self.first.zone is None or not set(self.second_columns) <= set(range(self.header.width)):
            raise InputError("A two-stage rule needs a zone, and stage-two columns in its table.")

    @property
    def parts(self) -> dict[str, ThresholdRule]:
        return {"Stage one": self.first, "Stage two": self.second}

    @property
    def zone(self) -> Zone:
        assert self.first.zone is not None
        return self.first.zone

    @property
    def prevalence(self) -> float:
        return self.costs.prevalence

    @property
    def delta(self) -> float | None:
        return self.first.delta

    @property
    def guarantee(self) -> Bounds | None:
        """The guarantee on both stages together if there is one, else that of stage one."""
        return super().guarantee or self.first.guarantee

    def refer(self, X: TableLike) -> Bools:
        """Which rows need stage two. Only stage one's columns are read."""
        return np.asarray(self.first.decide(X) == 0)

    def scores(self, X: TableLike) -> Floats:
        return self.margins(X) + self.second.threshold

    def margins(self, X: TableLike) -> Floats:
        table = as_table(X)
        margins = self._margins(table)
        if len(rows := np.flatnonzero(np.isnan(margins))):
            names = table.index[rows].tolist() if isinstance(table, pd.DataFrame) else rows.tolist()
            which = f"Row {shown(names[0])} is referred to stage two but lacks"
            if len(rows) > 1:
                which = f"{len(rows):,} rows ({listed(names)}) are referred to stage two but lack"
            raise MissingValueError(
                f"{which} a value among its columns, "
                f"{listed([self.header.titles[j] for j in self.second_columns])}. Measure the rows "
                "that refer(X) marks; only the others may be empty."
            )
        return margins

    def decide(self, X: TableLike) -> Indices:
        return _decisions(self._margins(as_table(X)))

    def apply(self, X: TableLike) -> pd.DataFrame:
        margins = self._margins(as_table(X))
        scores = margins + self.second.threshold
        calls = self._calls_table(X, scores, _decisions(margins), margins > 0)
        return calls.assign(prediction=calls["prediction"].astype(object).mask(np.isnan(margins)))

    def _margins(self, table: Table) -> Floats:
        """NaN for a referred row that was not measured."""
        first = self.first.scores(table)
        calls = self.first.calls(first)
        # Stage one's calls are ranked by their own ratio, but keep their side of the threshold.
        margins = np.copysign(np.maximum(calls * (first - self.second.threshold), TINY), calls)
        joint = self._joint(table, calls == 0) - self.second.threshold
        return np.where(calls == 0, joint, margins)

    def _joint(self, table: Table, wanted: Bools | bool = True) -> Floats:
        joint = np.full(len(table), np.nan)
        if (
            rows := wanted & measured_rows(self.header, table, self.second_columns, self._numbers)
        ).any():
            joint[rows] = self.second.scores(take_rows(table, rows))
        return joint

    def ratios(self, table: Table) -> Floats:
        """Both stages' scores, (2, rows); the second is NaN where it was not measured."""
        return np.array([self.first.scores(table), self._joint(table)])

    def stage_scores(self, data: Dataset, rows: str = "given to evaluate()") -> StageScores:
        from roc_opt.guarantees.two_stage import StageScores
        from roc_opt.guarantees.zone_rates import describe_rows

        training, data = self.was_fitted_on(data), data.part(data.cases)
        first, joint = self.ratios(data.table)
        return StageScores(
            first=first,
            joint=joint,
            positive=data.positive,
            weight=data.weight,
            rows=describe_rows(data, rows, training),
            count=data.cases,
            groups=data.groups,
            training=training,
        )

    def evaluate_dataset(self, data: Dataset) -> TwoStageReport:
        from roc_opt.guarantees.zone_rates import breaches

        report = self.stage_scores(data).report(self.zone, self.second.threshold, self.costs)
        first = breaches(self.first.bounds, self.first.decide(data.table), data, "Stage one's")
        return report.noting(first + breaches(self.bounds, self.decide(data.table), data))

    def _sql(self, dialect: str | None, output: str) -> str:
        cells, numbers = sql.Cells(self.header, dialect), self._numbers
        blank = " OR ".join(cells.is_blank(j, j in numbers) for j in self.second_columns)
        ill, well, unmeasured = "1", "-1", "0"
        if output == "score":
            own, cut = self.first._sql(dialect, output), sql.number(self.second.threshold)
            ill, well = (f"CASE WHEN {own} {side} {cut} THEN {own} ELSE {cut} END" for side in "><")
            unmeasured = "NULL"
        second = self.second._sql(dialect, output)
        return (
            f"CASE {self.first._sql(dialect, 'decision')} WHEN 1 THEN {ill} WHEN -1 THEN {well} "
            f"WHEN 0 THEN CASE WHEN {cells.whole(blank)} THEN {unmeasured} ELSE {second} END END"
        )

    @property
    def _numbers(self) -> set[int]:
        """Stage two's columns that hold numbers."""
        return set(self.second_columns) - category_columns(self.second.score.column_terms)

    def describe(self) -> str:
        first = describe_rule(self.first, "go to stage two")
        first += f"\n{self.first.bounds.claim()}" if self.first.bounds else ""
        second = describe_rule(self.second, unfilled=self.second_columns)
        second += "\nA referred row with a blank in stage two's columns stays undecided."
        return f"Stage one:\n{indent(first, '  ')}\nStage two:\n{indent(second, '  ')}"


def measured_rows(
    header: Header, table: Table, positions: Sequence[int], numbers: Container[int] = ()
) -> Bools:
    """Which rows have a value in each of these columns. A column that is absent is empty."""
    if header.absent(table, positions):
        return np.zeros(len(table), bool)
    measured, (complete, _) = np.ones(len(table), bool), complete_columns(header, table, positions)
    for j, column in header.columns(table, sorted(set(positions) - set(complete))).items():
        measured &= ~(column.no_number if j in numbers else column.blank)
    return measured


def _decisions(margins: Floats) -> Indices:
    return np.subtract(margins > 0, margins <= 0, dtype=np.intp)


def corrected_joint(joint: Score, first_if_measured: Score, first: Score) -> Score:
    """The measured rows are a selection, and right only about what x₂ adds to x₁."""
    return SumScore((joint, first_if_measured.negated(), first), scale=joint.scale)
