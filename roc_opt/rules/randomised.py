"""A coin toss between two rules, which reaches the straight line between their points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from textwrap import indent
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.geometry import ALWAYS, NEVER, Mixture
from roc_opt.data.arguments import read_choice, read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import RandomState, TableLike
from roc_opt.features import sql
from roc_opt.features.encoding import Encoding
from roc_opt.guarantees.bounds import Bounds
from roc_opt.rules.rule import OUTPUTS, Rule
from roc_opt.rules.scores import LinearScore
from roc_opt.rules.threshold import ThresholdRule

if TYPE_CHECKING:
    from roc_opt.curves.roc import RocCurve

# RANDOM() is a 64-bit integer in SQLite, and lies in [0, 1) in PostgreSQL.
SQLITE_TOSS = (
    "ABS(RANDOM() * 1.0) / (CASE WHEN RANDOM() BETWEEN 0 AND 1 THEN 1 ELSE 9.223372037e18 END)"
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RandomisedRule(Rule):
    """The ``Rule`` that uses ``second`` with ``mixture.probability``, and else ``first``.

    Its score is the chance of a positive call, and ``evaluate`` gives the rates that it has on
    average over the tosses.

    Attributes
    ----------
    first, second : ThresholdRule
    mixture : Mixture
        The rules' positions in their grid, the probability, and the ``fpr`` and ``tpr`` that the
        mixture has on the rows that chose it.
    training : bool
        Whether those are the training rows.
    """

    kind = "randomised"
    first: ThresholdRule
    second: ThresholdRule
    mixture: Mixture
    training: bool

    def __post_init__(self) -> None:
        read_rate("probability", self.mixture.probability)

    @classmethod
    def mixing(
        cls, rules: Sequence[ThresholdRule], mixture: Mixture, training: bool
    ) -> RandomisedRule:
        nothing, like = Encoding(rules[0].header, ()), replace(rules[0], bounds=None)
        choices = dict(enumerate(replace(rule, bounds=None) for rule in rules)) | {
            name: replace(
                like,
                score=LinearScore(nothing, np.empty(0), score),
                fitted_on=None,
                risks=None,
                summaries=(),
            )
            for name, score in ((NEVER, -1.0), (ALWAYS, 1.0))
        }
        return cls(
            first=choices[mixture.first],
            second=choices[mixture.second],
            mixture=mixture,
            training=training,
            labels=like.labels,
            bounds=Bounds(max_fpr=mixture.fpr),
            summaries=like.summaries,
            method=f"{like.method}, randomised",
        )

    @property
    def parts(self) -> dict[str, ThresholdRule]:
        chance = self.mixture.probability
        return {f"With probability {chance:.4g}": self.second, "Otherwise": self.first}

    def was_fitted_on(self, data: Dataset) -> bool:
        return self.first.was_fitted_on(data) or self.second.was_fitted_on(data)

    def positive_probability(self, X: TableLike) -> Floats:
        """The chance that each row is called positive, shape (rows,)."""
        first, second = (1.0 * (rule.decide(X) > 0) for rule in (self.first, self.second))
        return first + self.mixture.probability * (second - first)

    def scores(self, X: TableLike) -> Floats:
        return self.positive_probability(X)

    def margins(self, X: TableLike, random_state: RandomState = None) -> Floats:
        chance, random = self.scores(X), random_state
        if not isinstance(random, np.random.RandomState):
            random = np.random.RandomState(random)
        return chance - random.random(len(chance))

    def decide(self, X: TableLike, random_state: RandomState = None) -> Indices:
        """+1 or −1 for each row, shape (rows,).

        Parameters
        ----------
        X : table of shape (rows, columns)
        random_state : int, RandomState or None
            Seeds the tosses. The default is fresh ones: with a fixed seed, rows that come one at
            a time would all get the same toss.
        """
        return np.where(self.margins(X, random_state) > 0, 1, -1)

    def predict(self, X: TableLike, random_state: RandomState = None) -> NDArray[Any]:
        """The same as labels."""
        return self.labels.decode(self.decide(X, random_state) > 0)

    def apply(self, X: TableLike, random_state: RandomState = None) -> pd.DataFrame:
        decisions = self.decide(X, random_state)
        return self._calls_table(X, self.scores(X), decisions, decisions > 0)

    def evaluate_dataset(self, data: Dataset) -> RocCurve:
        from roc_opt.guarantees.zone_rates import breaches

        chance = self.scores(data.table)
        return self._curve(data, chance).noting(breaches(self.bounds, chance, data))

    def to_sql(
        self, dialect: str | None = None, output: str = "decision", toss: str | None = None
    ) -> str:
        """One SQL expression that equals ``decide``.

        Parameters
        ----------
        dialect, output
            As for any ``Rule``.
        toss : str, optional
            The name of a column of uniform numbers in [0, 1). By default the database draws them.
        """
        dialect, output = sql.read_dialect(dialect), read_choice("output", output, OUTPUTS)
        if output == "risk":
            return super().to_sql(dialect, output)
        return sql.in_dialect(self._sql(dialect, output, toss), dialect)

    def _sql(self, dialect: str | None, output: str, toss: str | None = None) -> str:
        chance = self.mixture.probability
        each = (rule._sql(dialect, "decision") for rule in (self.first, self.second))
        parts = zip(each, map(sql.number, (1 - chance, chance)), strict=True)
        total = sql.total(
            [f"CASE {c} WHEN 1 THEN {share} WHEN -1 THEN 0 END" for c, share in parts]
        )
        drawn = SQLITE_TOSS if dialect in (None, "sqlite") else "RANDOM()"
        drawn = drawn if toss is None else f"CAST({sql.name(toss)} AS DOUBLE PRECISION)"
        calls = f"CASE ({total} > {drawn}) WHEN (1 = 1) THEN 1 WHEN (1 = 0) THEN -1 END"
        return total if output == "score" else calls

    def describe(self) -> str:
        parts = [f"{when}:\n{indent(repr(rule), '  ')}" for when, rule in self.parts.items()]
        rates = f"FPR {self.mixture.fpr:.4f} and TPR {self.mixture.tpr:.4f}"
        return "\n".join(
            [*parts, f"{rates} on the {'training' if self.training else 'validation'} rows."]
        )
