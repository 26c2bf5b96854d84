"""A quantity in rates as counted on some rows, with its interval.

Each is a monotone function of a few proportions, so bounds on those give bounds on it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.display import interval_text
from roc_opt.errors import InputError
from roc_opt.guarantees.binding import bound_limits
from roc_opt.guarantees.rates import FScore, Limit, Quantity, Rate, RateModel, Ratio, Share
from roc_opt.inference.cases import Cases
from roc_opt.inference.tally import Tally

LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    tallies: list[Tally]
    signs: Floats
    """Whether it rises with each proportion, or falls."""
    combine: Callable[[Floats], float]
    independent: bool

    @classmethod
    def of(cls, quantity: Quantity, data: Dataset, calls: Indices) -> Self:
        pieces, signs, combine = _proportions(quantity, data, calls)
        if np.isnan(value := quantity.at(data, calls)) or not all(b.any() for _, b in pieces):
            return cls(value, [], signs, combine, True)
        tallies = [proportion(data, *each) for each in pieces]
        return cls(
            value, tallies, signs, combine, np.count_nonzero([b for _, b in pieces], 0).max() <= 1
        )

    def interval(self, level: float = LEVEL) -> tuple[float, float]:
        """Independent errors add as squares (the MOVER method), and others add in full."""
        if not self.tallies:
            return np.nan, np.nan
        rates, ends = np.ravel([each.rate for each in self.tallies]), self._ends(level, 1.0)
        if not self.independent:
            return self.combine(ends[0]), self.combine(ends[1])
        alone = np.eye(len(rates), dtype=bool)
        low, high = (
            float(np.linalg.norm([self.combine(x) - self.value for x in np.where(alone, e, rates)]))
            for e in ends
        )
        return self.value - low, self.value + high

    def sure_bound(self, side: int, delta: float, growth: float = 1.0) -> float:
        """Upper if ``side`` is 1. Exact bounds share δ, so that it fails with at most that chance.

        ``growth`` gives the bound that so many times the rows would have, at the same rates.
        """
        if not self.tallies:
            return side * np.inf
        return self.combine(self._ends(1 - 2 * delta / len(self.tallies), growth)[int(side > 0)])

    def _ends(self, level: float, growth: float) -> Floats:
        ends = np.hstack([each.widened(1 / growth).interval(level) for each in self.tallies])
        return np.asarray(np.where(self.signs > 0, ends, ends[::-1]))


def proportion(data: Dataset, hits: Bools | Floats, base: Floats) -> Tally:
    """Of the weight ``base`` on these rows. ``Cases`` wants two classes, so one row comes twice."""
    if (
        data.groups is None
        and data.given_weight is None
        and ((base == 0) | (base == data.cases)).all()
    ):
        return Tally.of_counts(base @ hits, base.sum())
    rows = np.flatnonzero(base)[np.r_[0, : np.count_nonzero(base)]]
    groups = None if data.groups is None else data.groups[rows]
    cases = Cases(np.arange(len(rows)) > 0, base[rows], data.cases[rows], groups)
    return cases.tallies(hits[rows, None])[1]


def _proportions(
    quantity: Quantity, data: Dataset, calls: Indices
) -> tuple[list[tuple[Bools, Floats]], Floats, Callable[[Floats], float]]:
    if isinstance(quantity, Rate):
        # A cost matrix's cells of one price are one proportion.
        is_matrix = all(share.joint for _, share in quantity.terms)
        is_matrix &= len({(s.positive, s.called) for _, s in quantity.terms}) == len(quantity.terms)
        groups: dict[object, tuple[float, list[Share]]] = {}
        for k, (factor, share) in enumerate(quantity.terms):
            key = (factor, share.rows.value_column) if is_matrix else k
            groups.setdefault(key, (factor, []))[1].append(share)
        factors = np.array([factor for factor, _ in groups.values()])
        pieces = [
            (np.any([each.hits(data, calls) for each in shares], axis=0), shares[0].base(data))
            for _, shares in groups.values()
        ]
        return pieces, factors, lambda rates: float(factors @ rates + quantity.constant)
    assert isinstance(quantity, Ratio)
    weight, made = quantity.rows.weight(data), calls == quantity.called
    right = data.codes == quantity.called
    precision, recall = (right, weight * made), (made, weight * right)
    if isinstance(quantity, FScore):
        mix = np.array([1, quantity.beta**2]) / (1 + quantity.beta**2)
        return [precision, recall], mix, lambda r: float(r.prod() / (mix @ r[::-1] or 1))
    if quantity.prevalence is None:
        return [precision], np.ones(1), lambda rates: float(rates[0])
    priors = np.array([each.terms[0][0] for each in quantity.right_and_wrong(data)])
    pieces = [recall, (made, weight * ~right)]
    return pieces, np.array([1.0, -1.0]), lambda r: float(priors[0] * r[0] / (priors @ r or 1))


def limits_table(limits: list[Limit], data: Dataset, calls: Indices) -> pd.DataFrame:
    """For limits that are bound to these rows."""
    estimates = [Estimate.of(each.quantity, data, calls) for each in limits]
    rows = [(e.value, *e.interval(), each.limit) for e, each in zip(estimates, limits, strict=True)]
    names = pd.Index(list(map(str, limits)), name="constraint")
    table = pd.DataFrame(rows, names, ["value", "low", "high", "limit"], float)
    return table.assign(low=np.nan, high=np.nan) if Cases.of(data).shortage else table


def checked_limits(limits: list[Limit], data: Dataset, calls: Indices) -> pd.DataFrame:
    """On new rows, with a ``verdict``. A limit whose rows or columns they lack has no figures."""
    tables = [limits_table([], data, calls).assign(verdict="")]
    for limit in limits:
        try:
            table = limits_table(list(bound_limits(limit, data)), data, calls)
        except InputError as error:
            table = pd.DataFrame({"limit": limit.limit}, pd.Index([str(limit)], name="constraint"))
            tables.append(table.assign(verdict=f"not checked: {error}"))
            continue
        best, worst = (table["low"], table["high"])[:: limit.side]
        is_broken, holds = (
            limit.side * (best - limit.limit) > 0,
            limit.side * (worst - limit.limit) <= 0,
        )
        tables.append(
            table.assign(verdict=np.select([is_broken, holds], ["broken", "holds"], "unclear"))
        )
    return pd.concat(tables)


def broken_limits(model: RateModel, data: Dataset, calls: Indices) -> list[str]:
    """A sentence for each limit that lies beyond the whole interval on these rows."""
    table = checked_limits(list(model.constraints), data, calls)
    return [
        f"These rows clearly break {name}: it is {row['value']:.3f} "
        f"({interval_text(row[['low', 'high']], level=LEVEL)})."
        for name, row in table[table["verdict"] == "broken"].iterrows()
    ]
