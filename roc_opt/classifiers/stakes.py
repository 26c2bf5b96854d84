"""What each row has at stake in a model's rates: in truth, and as far as a rule can foresee.

A rate counts rows of one label, in some categories, by some value. A rule reads the columns that
are not hidden, and must predict the rest: E[stake | x] = P(label | x) × E[hidden part | label, x]
× visible part.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.classifiers.scoring import Odds, Scoring
from roc_opt.data.cells import shown, spelling
from roc_opt.data.columns import column_from
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import DEFAULT_FOLDS
from roc_opt.features.encoding import Encoding
from roc_opt.features.terms import Category, Number
from roc_opt.guarantees.binding import column_named, membership, worth
from roc_opt.guarantees.rates import POSITIVE, Members, Part, Rate, RateModel
from roc_opt.rules.chances import COLUMN, LOGISTIC, SOFTMAX, Chances, Factor
from roc_opt.rules.scores import LinearScore

Polynomial: TypeAlias = dict[tuple[int, ...], float]
"""A coefficient for each product of factors."""


class Stake(NamedTuple):
    label: int | None
    members: Members
    value_column: Hashable

    @classmethod
    def of(cls, part: Part) -> "Stake":
        return cls(part.label, part.rows.members, part.rows.value_column)


EVERYONE = Stake(None, (), None)


@dataclass(frozen=True, eq=False)
class Stakes:
    data: Dataset
    stakes: list[Stake]
    true: Floats
    """(rows, stakes), as shares of all the weight."""
    chances: Chances
    expansion: Floats
    """(stakes, products): each expected stake as a sum of the products."""
    scores: Floats
    """(factors, rows), held out."""
    n_calls: int

    @classmethod
    def of(cls, model: RateModel, scoring: Scoring, labels: list[Odds]) -> "Stakes":
        """``labels`` has the odds of the positive one, or of each."""
        data, stakes = scoring.data, {EVERYONE: scoring.data.weight}
        for code in range(len(data.labels.classes)):
            stakes[Stake(code, (), None)] = data.weight * (data.codes == code)
        for quantity in model.quantities:
            for part in (p for each in quantity.fraction(data) for p in each.parts(data)[1]):
                stakes[Stake.of(part)] = part.rows.of_label(data, part.label)
        factors = _Factors(scoring, list(stakes), labels)
        sums = [factors.expected(stake) for stake in stakes]
        products = tuple(dict.fromkeys(product for each in sums for product in each))
        return cls(
            data,
            list(stakes),
            np.column_stack(list(stakes.values())) / data.weight.sum(),
            Chances(tuple(factors.factors), products),
            np.array([[each.get(product, 0.0) for product in products] for each in sums]),
            np.array(factors.scores),
            len(data.labels.classes) + model.may_leave_undecided,
        )

    def with_label(self, odds: Odds) -> "Stakes":
        """With another score for the positive label."""
        first, *rest = self.chances.factors
        chances = replace(self.chances, factors=(replace(first, score=odds.score), *rest))
        return replace(self, chances=chances, scores=np.vstack([odds.unseen, self.scores[1:]]))

    def prices(self, rate: Rate) -> Floats:
        """(stakes, calls), with undecided last. The rate is their sum over all rows' calls."""
        constant, parts = rate.parts(self.data)
        prices = np.zeros((len(self.stakes), len(self.data.labels.classes) + 1))
        prices[0] = constant
        for part in parts:
            prices[self.stakes.index(Stake.of(part)), part.call] += (
                part.price * self.data.weight.sum()
            )
        return prices[:, : self.n_calls]


@dataclass(eq=False)
class _Factors:
    scoring: Scoring
    stakes: list[Stake]
    labels: list[Odds]
    factors: list[Factor] = field(default_factory=list)
    scores: list[Floats] = field(default_factory=list)
    _known: dict[tuple[int | None, bytes], Polynomial] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.data = self.scoring.data
        self.names = [shown(label) for label in self.data.labels.by_code]
        link = SOFTMAX if self.data.labels.are_several else LOGISTIC
        for name, odds in zip(self.names[-len(self.labels) :], self.labels, strict=True):
            self._add(f"P({name})", link, odds)

    def expected(self, stake: Stake) -> Polynomial:
        used, table = self.data.source.used, self.data.table
        visible = [each for each in stake.members if column_named(each[0], table)[0] in used]
        parts = [self._label(stake.label), *(self._category(*each) for each in visible)]
        hidden = stake._replace(members=tuple(m for m in stake.members if m not in visible))
        if (name := stake.value_column) is not None and (j := column_named(name, table)[0]) in used:
            hidden = hidden._replace(value_column=None)
            parts.append(
                self._column(self.data.source.header.titles[j], Number(j), np.ones(1), 0.0)
            )
        return reduce(_times, [*parts, self._hidden(hidden)])

    def _label(self, code: int | None) -> Polynomial:
        if code is None or self.data.labels.are_several:
            return {() if code is None else (code,): 1.0}
        return {(0,): 1.0} if code == POSITIVE else {(): 1.0, (0,): -1.0}

    def _category(self, name: Hashable, values: tuple[Hashable, ...]) -> Polynomial:
        """Where each training row is in some rate's categories, a new one has no price."""
        j, column = column_named(name, self.data.table)
        own = tuple(dict.fromkeys(map(spelling, values)))
        named = [
            spelling(v) for s in self.stakes for key, vs in s.members if key == name for v in vs
        ]
        if (column.positions_or_marks(own) >= 0).all():
            return {(): 1.0}
        term, inside = Category(j, own, 0, True, True), np.arange(len(own) + 2) < len(own)
        if (column.positions_or_marks(named) >= 0).all():
            term = Category(j, tuple(column.levels()))
            inside = column_from("", np.array(term.levels, object)).positions_or_marks(own) >= 0
        title = f"[{self.data.source.header.titles[j]} is {' or '.join(own)}]"
        return self._column(title, term, 1.0 * inside[1:] - inside[0], float(inside[0]))

    def _column(self, name: str, term: Category | Number, coef: Floats, shift: float) -> Polynomial:
        if name in (names := [each.name for each in self.factors]):
            return {(names.index(name),): 1.0}
        score = LinearScore(Encoding(self.data.source.header, (term,)), coef, shift)
        return self._add(name, COLUMN, Odds(score, score(self.data.table)))

    def _hidden(self, stake: Stake) -> Polynomial:
        """Its mean among the rows of its label, by a logistic fit to its share of its largest."""
        data, amounts = self.data, 1.0 * membership(stake.members, self.data.table)
        if stake.value_column is not None:
            amounts *= worth(stake.value_column, data.table)
        among = np.flatnonzero(
            np.ones(len(amounts)) if stake.label is None else data.codes == stake.label
        )
        most = float(amounts[among].max())
        share = amounts[among] / (most or 1.0)
        if min(np.count_nonzero(share), np.count_nonzero(1 - share)) < DEFAULT_FOLDS:
            return {(): float(np.average(amounts[among], weights=data.weight[among]))}
        if rest := self._known.get((stake.label, (1 - share).tobytes())):
            return {(): most} | _times({(): -most}, rest)
        if (key := (stake.label, share.tobytes())) not in self._known:
            sides = np.column_stack([1 - share, share])
            rows, positive = np.nonzero(sides)
            weight = data.weight[among[rows]] * sides[rows, positive]
            odds = self.scoring.about(among[rows], positive == 1, weight).plain
            unseen = odds.score(data.table)
            unseen[among[rows]] = odds.unseen
            self._known[key] = self._add(
                self._title(stake, most), LOGISTIC, Odds(odds.score, unseen)
            )
        return _times({(): most}, self._known[key])

    def _title(self, stake: Stake, most: float) -> str:
        facts = [f"{name} is {' or '.join(map(spelling, own))}" for name, own in stake.members]
        given = "" if stake.label is None else f" | {self.names[stake.label]}"
        if stake.value_column is None:
            return f"P({' and '.join(facts)}{given})"
        return f"E({' where '.join([f'{stake.value_column} / {most:g}', *facts])}{given})"

    def _add(self, name: str, link: str, odds: Odds) -> Polynomial:
        self.factors.append(Factor(name, link, odds.score))
        self.scores.append(odds.unseen)
        return {(len(self.factors) - 1,): 1.0}


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    return {a + b: x * y for a, x in first.items() for b, y in second.items()}
