"""One score to rule in and another to rule out, joined so that a neutral zone can cut them."""

from dataclasses import dataclass, replace
from textwrap import indent
from typing import Self

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.inputs import TableLike
from roc_opt.features import sql
from roc_opt.rules.chances import DIGITS
from roc_opt.rules.printing import describe_score, in_digits
from roc_opt.rules.scores import ComposedScore, Score


def joined(rule_in: Floats, rule_out: Floats, middle: float) -> Floats:
    return np.asarray(np.maximum(rule_in, middle) + np.minimum(rule_out, middle) - middle)


@dataclass(frozen=True, eq=False)
class TwoEnds(ComposedScore):
    """max(rule-in, middle) + min(rule-out, middle) − middle.

    Above the middle it follows the first score, and below it the second. Where the two point
    opposite ways they cancel, so no row can get both calls.
    """

    kind = "two ends"
    rule_in: Score
    rule_out: Score
    middle: float

    @property
    def inner(self) -> dict[str, Score]:
        return {"rule in": self.rule_in, "rule out": self.rule_out}

    def __call__(self, X: TableLike) -> Floats:
        return joined(self.rule_in(X), self.rule_out(X), self.middle)

    def negated(self) -> Self:
        ends = self.rule_out.negated(), self.rule_in.negated()
        return replace(self, rule_in=ends[0], rule_out=ends[1], middle=-self.middle)

    def rescaled(self, slope: float, shift: float) -> Self:
        ends = [each.rescaled(slope, shift) for each in (self.rule_in, self.rule_out)]
        return replace(self, rule_in=ends[0], rule_out=ends[1], middle=slope * self.middle + shift)

    def to_sql(self, cells: sql.Cells) -> str:
        high = cells.within(self.rule_in.to_sql(cells), low=self.middle)
        low = cells.within(self.rule_out.to_sql(cells), high=self.middle)
        return sql.total([high, low, sql.number(-self.middle)])

    def describe(self) -> str:
        ends = [
            f"{name} is {indent(describe_score(score, DIGITS, remarks=True), '  ').lstrip()}"
            for name, score in (("IN", self.rule_in), ("OUT", self.rule_out))
        ]
        formula = f"max(IN, m) + min(OUT, m) - m, with m = {in_digits(self.middle, DIGITS)}."
        return "\n".join([formula, *ends])
