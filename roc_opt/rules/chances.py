"""What a rule with priced limits knows of a row, and the scores that follow from that."""

from dataclasses import dataclass
from textwrap import indent

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.inputs import TableLike
from roc_opt.data.shapes import as_table
from roc_opt.errors import InputError
from roc_opt.features import sql
from roc_opt.rules.printing import describe_score, in_digits
from roc_opt.rules.scores import ComposedScore, Score

COLUMN, SCORE, LOGISTIC, SOFTMAX = "column", "score", "logistic", "softmax"
FURTHEST = 100.0
"""Log-odds are held within this, as a database refuses a number that underflows."""
DIGITS = 8


@dataclass(frozen=True, eq=False)
class Factor:
    """A column, a score, a chance from log-odds, or one label's share of all labels' exp(score)."""

    name: str
    link: str
    score: Score

    def __post_init__(self) -> None:
        if self.link not in (COLUMN, SCORE, LOGISTIC, SOFTMAX):
            raise InputError(f"A factor has the unknown link {self.link!r}.")


@dataclass(frozen=True, eq=False)
class Chances:
    """Products of factors. Each is a row's expected part in some rate."""

    factors: tuple[Factor, ...]
    products: tuple[tuple[int, ...], ...]

    def __post_init__(self) -> None:
        places = range(len(self.factors))
        if not (places and all(k in places for product in self.products for k in product)):
            raise InputError("A product names a factor that is not there.")

    def __call__(self, X: TableLike) -> Floats:
        table = as_table(X)
        return self.of(np.array([each.score(table) for each in self.factors]))

    def of(self, scores: Floats) -> Floats:
        """From the factors' scores, (factors, rows), to the products, (rows, products)."""
        values = [
            own if rivals is None else 1 / np.exp((rivals - own).clip(-FURTHEST, FURTHEST)).sum(0)
            for each, own in zip(self.factors, scores, strict=True)
            for rivals in [self._rivals(each, scores, np.zeros_like(own), own)]
        ]
        ones = np.ones(scores.shape[1])
        return np.column_stack([np.prod([ones, *(values[k] for k in p)], 0) for p in self.products])

    def _rivals(self, factor: Factor, scores: Floats, *pair: Floats) -> Floats | None:
        if factor.link == SOFTMAX:
            return scores[[each.link == SOFTMAX for each in self.factors]]
        return np.array(pair) if factor.link == LOGISTIC else None

    def sums_in_sql(self, cells: sql.Cells, prices: Floats) -> tuple[list[str], dict[str, str]]:
        """The priced sum for each column of prices, and the scores that those name."""
        names, values = [cells.alias(f"score{k}") for k in range(len(self.factors))], []
        for each, own in zip(self.factors, names, strict=True):
            labels = [n for n, f in zip(names, self.factors, strict=True) if f.link == SOFTMAX]
            gaps = [f"{n} - {own}" for n in (labels if each.link == SOFTMAX else "0") if n != own]
            odds = [f"EXP({cells.within(gap, -FURTHEST, FURTHEST)})" for gap in gaps]
            values.append(
                own if each.link in (COLUMN, SCORE) else f"(1 / {sql.total(['1', *odds])})"
            )
        sums = [
            sql.total(
                [
                    " * ".join([sql.number(price), *(values[k] for k in product)])
                    for price, product in zip(own, self.products, strict=True)
                    if price
                ]
            )
            for own in prices.T
        ]
        return sums, {n: f.score.to_sql(cells) for n, f in zip(names, self.factors, strict=True)}

    def sum_in_words(self, prices: Floats) -> str:
        terms = [
            " × ".join([in_digits(price, DIGITS), *(self.factors[k].name for k in product)])
            for price, product in zip(prices, self.products, strict=True)
            if price
        ]
        return "\n".join(terms) or "0"

    def describe(self) -> str:
        """How each chance is worked out."""
        formulas = {LOGISTIC: "1 / (1 + exp(-s))", SOFTMAX: "exp(s) over its sum for all labels"}
        return "\n".join(
            f"{each.name} is "
            + (f"{formulas[each.link]}, where s is " if each.link in formulas else "")
            + indent(describe_score(each.score, DIGITS, remarks=True), "  ").lstrip()
            for each in self.factors
            if each.link != COLUMN
        )


@dataclass(frozen=True, eq=False)
class PricedScore(ComposedScore):
    """What a call is expected to gain, with each limit at its price."""

    kind = "priced"
    signed = ("prices",)
    chances: Chances
    prices: Floats

    def __post_init__(self) -> None:
        if self.prices.shape != (len(self.chances.products),) or not np.isfinite(self.prices).all():
            raise InputError("A priced score needs a finite price for each product.")

    @property
    def inner(self) -> dict[str, Score]:
        return {each.name: each.score for each in self.chances.factors}

    @property
    def evidence(self) -> Score:
        return self.chances.factors[0].score

    def __call__(self, X: TableLike) -> Floats:
        return np.asarray(np.einsum("ij,j->i", self.chances(X), self.prices))

    def to_sql(self, cells: sql.Cells) -> str:
        (total,), scores = self.chances.sums_in_sql(cells, self.prices[:, None])
        return sql.select(total, scores)

    def describe(self) -> str:
        terms = indent(self.chances.sum_in_words(self.prices), "  ")
        return f"the sum of\n{terms}\n{self.chances.describe()}"
