"""The fitted rule, whatever made it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import read_choice
from roc_opt.data.dataset import Dataset
from roc_opt.data.fingerprint import Fingerprint
from roc_opt.data.header import Header
from roc_opt.data.inputs import TableLike
from roc_opt.data.labels import Labels
from roc_opt.data.readings import describe_readings
from roc_opt.data.segments import SegmentsLike
from roc_opt.data.shapes import as_table
from roc_opt.data.summaries import Summary
from roc_opt.errors import InputError
from roc_opt.features import sql
from roc_opt.guarantees.bounds import Bounds
from roc_opt.guarantees.rates import NEGATIVE, POSITIVE, UNDECIDED, Limit, RateModel
from roc_opt.rules.risks import Risks
from roc_opt.rules.segment_cuts import without_cuts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from roc_opt.curves.roc import RocCurve
    from roc_opt.guarantees.call_table import CallTable
    from roc_opt.guarantees.two_stage import TwoStageReport
    from roc_opt.guarantees.zone_rates import ZoneReport
    from roc_opt.rules.threshold import ThresholdRule

OUTPUTS = ("decision", "score", "risk")
SOLVED = "Its limits hold on the training rows only. New cases may break them."


def codes_of(decisions: Indices) -> Indices:
    return np.array([UNDECIDED, POSITIVE, NEGATIVE])[decisions]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rule(ABC):
    """What every estimator produces: a way to decide rows, which needs no solver.

    ``print(rule)`` writes it in the units of your columns. It holds no training rows, except that a
    kernel rule keeps up to 500 as its landmarks.

    Attributes
    ----------
    labels : Labels
        Both labels as ``classes``, and the positive one as ``pos_label``.
    bounds : Bounds or None
        The rates that it was fitted to meet.
    method : str
        What fitted it.
    fitted_on, cut_on : Fingerprint or None
        Checksums by which ``evaluate`` knows the rows of the fit and of ``recut``.
    in_sample : bool
        Whether its limits were met on the training rows only, with no allowance for overfitting.
    stated : RateModel or None
        The goal and the limits of a ``RateClassifier``.
    risks, summaries
        What ``risk`` and ``validate`` need: a calibration, and the spread of each column.
    """

    kind: ClassVar[str]
    labels: Labels
    bounds: Bounds | None = None
    method: str = ""
    fitted_on: Fingerprint | None = None
    cut_on: Fingerprint | None = None
    in_sample: bool = False
    stated: RateModel | None = None
    risks: Risks | None = None
    summaries: tuple[tuple[int, Summary], ...] = ()

    @property
    def limits(self) -> tuple[Limit, ...]:
        """The limits in rates that a ``RateClassifier`` fitted it to."""
        return self.stated.constraints if self.stated else ()

    @property
    def guarantee(self) -> Bounds | None:
        """The bounds, if they hold on new cases with probability 1 − delta; else None."""
        return self.bounds if self.delta is not None else None

    @property
    def alpha(self) -> float | None:
        """The false-positive rate that it aims at or guarantees, if any."""
        return self.bounds.max_fpr if self.bounds else None

    @property
    def delta(self) -> float | None:
        """The greatest chance that its guarantee is broken, if it has one."""
        promise = self.stated or self.bounds
        return promise.delta if promise else None

    @property
    def prevalence(self) -> float | None:
        """The share of positives for which it was fitted, if one was stated."""
        return self.bounds.prevalence if self.bounds else None

    @property
    def columns(self) -> list[str]:
        """The columns that it needs. Those of an array are called x0, x1, …"""
        used = {j for part in self.parts.values() for j in part.score.used}
        return [self.header.titles[j] for j in sorted(used)]

    @property
    def marked_columns(self) -> tuple[int, ...]:
        """The positions of the columns that every row must have, by which rows are known again."""
        return tuple(next(iter(self.parts.values())).score.used)

    def was_fitted_on(self, data: Dataset) -> bool:
        known = filter(None, (self.fitted_on, self.cut_on))
        # A new cut may have brought a column of segments, which the fit did not read.
        bare = tuple(without_cuts(next(iter(self.parts.values())).score)[0].used)
        marks = {self.marked_columns, bare} - {()}
        return any(each.recognises(data, self.header, mark) for each in known for mark in marks)

    @property
    def header(self) -> Header:
        return next(iter(self.parts.values())).score.header

    @property
    @abstractmethod
    def parts(self) -> dict[str, ThresholdRule]: ...

    @abstractmethod
    def scores(self, X: TableLike) -> Floats:
        """A number for each row; higher is more positive, however the labels sort."""

    @abstractmethod
    def margins(self, X: TableLike) -> Floats:
        """The scores less the threshold: above 0 where ``predict`` says positive."""

    @abstractmethod
    def decide(self, X: TableLike) -> Indices:
        """+1 for positive, −1 for negative and 0 for undecided; (rows,)."""

    def call_codes(self, X: TableLike) -> Indices:
        """Each row's call as its place in ``labels.by_code``, or −1 if it is undecided."""
        return codes_of(self.decide(X))

    def predict(self, X: TableLike) -> NDArray[Any]:
        """A label for each row, in the values that y had. A neutral zone's rows get one too."""
        return self.labels.decode(self.margins(X) > 0)

    def apply(self, X: TableLike) -> pd.DataFrame:
        """Each row's ``score``, ``decision`` and ``prediction``, with the index of a frame."""
        return self._calls_table(X, self.scores(X), self.decide(X), self.margins(X) > 0)

    def risk(self, X: TableLike, prevalence: float | None = None) -> Floats:
        """Each row's chance of being positive, calibrated on held-out scores.

        Parameters
        ----------
        X : table of shape (rows, columns)
        prevalence : float, optional
            The share of positives where the rows come from; by default that of the training rows.
        """
        return self._risks()(self.evidence(X), prevalence)

    def evidence(self, X: TableLike) -> Floats:
        # The score whose risks are known.
        return self.scores(X)

    def _risks(self) -> Risks:
        if self.risks is None:
            raise InputError(
                "This rule holds no risks: it is from an older file, or its fit had no held-out "
                "scores of two classes. recut on new rows adds them to a rule with one score."
            )
        return self.risks

    def reasons(self, X: TableLike, top: int = 3) -> pd.DataFrame:
        """For each row, the columns that raise its score most, each with that ``effect``.

        An effect is what the score would lose if that column alone were typical: its training
        median, or its commonest category.
        """
        from roc_opt.rules.reasons import reasons

        return reasons(self, X, top)

    def recut(
        self,
        X: TableLike,
        y: ArrayLike,
        alpha: float | None = None,
        delta: float | None = None,
        segments: SegmentsLike = None,
        *,
        guarantee: str | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> ThresholdRule:
        """A new rule with the same score. Its one cut, risks and summaries come from these rows.

        Parameters
        ----------
        X, y, sample_weight, groups
            Rows that took no part in the fit.
        alpha : float, optional
            The limit on the rate; by default the rule's own.
        delta : float, optional
            With it the limit is guaranteed, as in ``NeymanPearsonClassifier``.
        segments : the name of a column, or an array, optional
            The limit holds in each. If the rule's training table had that column, each has a cut.
        guarantee : "fpr" or "fnr", optional
            The rate that is limited; by default the rule's own.
        """
        from roc_opt.rules.recut import recut

        data = self.read(X, y, sample_weight, None, groups, segments)
        return recut(self, data, alpha, delta, guarantee)

    def notes(self, X: TableLike) -> list[str]:
        """Counts of the blanks, detection limits and rare or unseen categories in these rows."""
        from roc_opt.rules.notes import NewRowCounts

        return NewRowCounts(self).add(as_table(X)).notes()

    def evaluate(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> RocCurve | ZoneReport | TwoStageReport | CallTable:
        """Its rates on new rows. The result's ``notes`` name each bound that is clearly broken.

        Parameters
        ----------
        X, y, sample_weight, counts, groups
            Rows that took no part in the fit, in the form that ``fit`` takes.
        """
        return self.evaluate_dataset(self.read(X, y, sample_weight, counts, groups))

    def read(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        counts: ArrayLike | None,
        groups: ArrayLike | None = None,
        segments: SegmentsLike = None,
    ) -> Dataset:
        return Dataset.read(
            X, y, sample_weight, groups, counts=counts, segments=segments, labels=self.labels
        )

    @abstractmethod
    def evaluate_dataset(
        self, data: Dataset
    ) -> RocCurve | ZoneReport | TwoStageReport | CallTable: ...

    def to_sql(self, dialect: str | None = None, output: str = "decision") -> str:
        """One SQL expression that equals ``decide``, and is NULL for a row that it would refuse.

        Parameters
        ----------
        dialect : str, optional
            "sqlite", "postgres" or "duckdb", for columns of numbers, booleans and text. SQLGlot's
            other dialects are untested. With none it is for SQLite, and reads numbers in text too.
        output : "decision", "score" or "risk"
            With the last two it equals ``scores`` or ``risk``.
        """
        dialect, output = sql.read_dialect(dialect), read_choice("output", output, OUTPUTS)
        if output != "risk":
            return sql.in_dialect(self._sql(dialect, output), dialect)
        risks, cells = self._risks(), sql.Cells(self.header, dialect)
        score = cells.alias("evidence")
        odds = cells.within(
            f"{sql.number(risks.slope)} * {score} + {sql.number(risks.shift)}", -700, 700
        )
        chance = f"CASE WHEN {score} IS NOT NULL THEN 1 / (1 + EXP(-{odds})) END"
        return sql.in_dialect(sql.select(chance, {score: self._evidence_sql(dialect)}), dialect)

    def _evidence_sql(self, dialect: str | None) -> str:
        return self._sql(dialect, "score")

    @abstractmethod
    def _sql(self, dialect: str | None, output: str) -> str: ...

    def explain(self, X: TableLike) -> pd.DataFrame:
        """What each column or pair adds to each row's score, and last the intercept."""
        from roc_opt.rules.explanation import explain

        return explain(self, X)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the rule as JSON, for ``load_rule``. The file is written whole or not at all."""
        from roc_opt.rules.json_format import save_rule

        save_rule(self, path)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw its tables, its cuts on a single marker, or else its terms; return the axes."""
        from roc_opt.plots.rules import plot_rule

        return plot_rule(self, ax)

    @abstractmethod
    def describe(self) -> str: ...

    def __repr__(self) -> str:
        readings = describe_readings(self.header.readings_of(self.columns))
        promise = self.stated or self.bounds
        claims = [promise.claim(self.in_sample)] if promise else [SOLVED] * self.in_sample
        return "\n".join([self.describe(), *readings, *claims])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    def _calls_table(
        self, X: TableLike, scores: Floats, decisions: Indices, called: Bools
    ) -> pd.DataFrame:
        table = {"score": scores, "decision": decisions, "prediction": self.labels.decode(called)}
        return pd.DataFrame(table, X.index if isinstance(X, pd.DataFrame | pd.Series) else None)

    def _broken_limits(self, data: Dataset, calls: Indices) -> list[str]:
        from roc_opt.guarantees.estimates import broken_limits

        return broken_limits(self.stated, data, calls) if self.stated else []

    def _curve(self, data: Dataset, chance: Floats | Bools) -> RocCurve:
        """The one point of a rule that calls each row positive with this chance."""
        from roc_opt.curves.roc import RocCurve

        aims = {"alpha": self.alpha, "max_fnr": self.bounds.max_fnr if self.bounds else None}
        grid = {name: [aim] for name, aim in aims.items() if aim is not None}
        name, training = self.method or None, self.was_fitted_on(data)
        return RocCurve.of_calls(data, chance[:, None], name=name, grid=grid, training=training)
