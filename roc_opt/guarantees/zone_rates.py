"""What a neutral-zone rule and a two-stage rule do on some rows."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import read_level
from roc_opt.data.dataset import Dataset
from roc_opt.display import Report, interval_text, percent
from roc_opt.errors import InputError
from roc_opt.guarantees.bounds import Bounds, Zone
from roc_opt.inference.cases import Cases
from roc_opt.inference.rates import predictive_values
from roc_opt.inference.tally import Tally, predictive_interval

UNDECIDED = ("undecided negatives", "undecided positives")


@dataclass(frozen=True, repr=False)
class Rates:
    """The shares of each class that are called positive and negative; the rest is undecided.

    Attributes
    ----------
    fpr, tnr : float
        The shares of all negatives called positive, and called negative.
    tpr, fnr : float
        The same for positives.
    prevalence : float
        The share of positives at which `ppv`, `npv`, `error` and `undecided` are given. They are
        NaN if it was not stated.
    """

    fpr: float
    tnr: float
    tpr: float
    fnr: float
    prevalence: float
    # Of the negatives and the positives, each for the calls positive, negative and undecided.
    tallies: tuple[Tally, Tally] | None = field(default=None, kw_only=True, compare=False)

    @property
    def has_intervals(self) -> bool:
        """Not on rows that fitted the score, or with too few groups."""
        return self.tallies is not None

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """A row a rate, with the `low` and `high` ends of its interval.

        Parameters
        ----------
        level : float
            The confidence level. The prevalence is taken as known.
        """
        if self.tallies is None:
            raise InputError(
                "These rates have no intervals: they are from training rows or too few groups."
            )
        level, prior = read_level(level), self.prevalence
        of_negatives, of_positives = (np.transpose(each.interval(level)) for each in self.tallies)
        ends = dict(zip(("fpr", "tnr", "undecided negatives"), of_negatives, strict=True))
        ends |= zip(("tpr", "fnr", "undecided positives"), of_positives, strict=True)
        false, true = self.tallies
        ends["ppv"] = np.ravel(predictive_interval(true[:1], false[:1], prior, level))
        ends["npv"] = np.ravel(predictive_interval(false[1:2], true[1:2], 1 - prior, level))
        values = self._values() | self._undecided_values()
        for name, pair in {"error": ("fpr", "fnr"), "undecided": UNDECIDED}.items():
            first, second = (ends[rate] - values[rate] for rate in pair)
            ends[name] = values[name] + np.hypot((1 - prior) * first, prior * second) * [-1, 1]
        return pd.DataFrame(ends, ["low", "high"]).T.loc[list(values)].clip(0, 1)

    @property
    def ppv(self) -> float:
        """The share of positive calls that are right; NaN if there are none."""
        return float(predictive_values(self.fpr, self.tpr, self.prevalence)[0])

    @property
    def npv(self) -> float:
        """The share of negative calls that are right; NaN if there are none."""
        return float(predictive_values(self.fnr, self.tnr, 1 - self.prevalence)[0])

    @property
    def error(self) -> float:
        """π₀ FPR + π₁ FNR."""
        return self._mean(self.fpr, self.fnr)

    @property
    def undecided(self) -> float:
        """The share of all cases that get no call."""
        return self._mean(*self._undecided_by_class())

    def __repr__(self) -> str:
        values = self._values() | {"prevalence": self.prevalence}
        return f"Rates({', '.join(f'{name}={value:.4g}' for name, value in values.items())})"

    def _undecided_by_class(self) -> tuple[float, float]:
        return round(1 - self.fpr - self.tnr, 14) + 0.0, round(1 - self.tpr - self.fnr, 14) + 0.0

    def _undecided_values(self) -> dict[str, float]:
        return dict(zip(UNDECIDED, self._undecided_by_class(), strict=True))

    def _mean(self, of_negatives: float, of_positives: float) -> float:
        return (1 - self.prevalence) * of_negatives + self.prevalence * of_positives

    def _values(self) -> dict[str, float]:
        names = ("fpr", "fnr", "tpr", "tnr", "ppv", "npv", "error", "undecided")
        return {name: getattr(self, name) for name in names}


def call_shares(
    decisions: Indices, positive: Bools, weight: Floats
) -> tuple[float, float, float, float]:
    """FPR, TNR, TPR and FNR of decisions +1, −1 and 0; NaN for a class with no weight."""
    totals = np.bincount(3 * positive + decisions + 1, weight, minlength=6).reshape(2, 3)
    with np.errstate(invalid="ignore"):
        shares = totals / totals.sum(axis=1, keepdims=True)
    (tnr, _, fpr), (fnr, _, tpr) = shares.tolist()
    return fpr, tnr, tpr, fnr


def call_tallies(decisions: Indices, cases: Cases, training: bool) -> tuple[Tally, Tally] | None:
    """What intervals rest on, if these rows can have any."""
    if training or cases.shortage:
        return None
    if cases.groups is None and np.array_equal(cases.weight, cases.count):
        # Equal cases are a table of six counts, however many rows they take.
        count = np.asarray(np.bincount(3 * cases.positive + decisions + 1, cases.count, 6), float)
        cases, decisions = Cases(np.arange(6) >= 3, count, count), np.arange(6) % 3 - 1
    return cases.tallies(decisions[:, None] == [1, -1, 0])


@dataclass(frozen=True, repr=False)
class ZoneReport(Report, Rates):
    """A zone and its rates, with the attributes of `Rates`.

    Attributes
    ----------
    zone : Zone
        The thresholds `lower` and `upper`.
    bounds : Bounds
        What the zone was asked to meet.
    rows : str
        Which rows gave the rates.
    """

    zone: Zone
    bounds: Bounds
    rows: str

    @classmethod
    def of(
        cls,
        decisions: Indices,
        data: Dataset,
        zone: Zone,
        bounds: Bounds,
        rows: str,
        training: bool = False,
    ) -> ZoneReport:
        shares = call_shares(decisions, data.positive, data.weight)
        about = bounds.prevalence or np.nan, zone, bounds, describe_rows(data, rows, training)
        return cls(*shares, *about, tallies=call_tallies(decisions, Cases.of(data), training))

    def to_frame(self) -> pd.DataFrame:
        """A row a rate, with its value, any 95% interval (`low`, `high`), and its bound."""
        table = pd.DataFrame({"value": self._values() | self._undecided_values()})
        table = (table.join(self.intervals()) if self.has_intervals else table).assign(bound="")
        for rate, bound in self.bounds.stated.items():
            table.loc[rate, "bound"] = bound
        return table.dropna() if np.isnan(self.prevalence) else table

    def _heading(self) -> str:
        facts = [describe_zone(self.zone), describe_rates(self.prevalence, self.rows)]
        facts[-1] += " Low and high are 95% intervals." * self.has_intervals
        if self.bounds.delta is not None:
            chance = percent(1 - self.bounds.delta)
            facts.append(f"The bounds hold together on new cases with probability {chance}.")
        return "\n".join(facts)


def describe_zone(zone: Zone) -> str:
    if zone.lower == zone.upper:
        return f"No neutral zone: positive from a score of {zone.upper:.4g} up, negative below."
    return f"Neutral zone: negative below {zone.lower:.4g}, positive from {zone.upper:.4g} up."


def describe_rates(prevalence: float, rows: str) -> str:
    stated = "no prevalence stated" if np.isnan(prevalence) else f"at prevalence {prevalence:.4g}"
    return f"Rates on {rows}, {stated}."


def describe_rows(data: Dataset, kind: str, training: bool = False) -> str:
    """Such as "40 positives and 60 negatives that set the thresholds"."""
    negatives, positives = np.bincount(data.positive, data.cases, 2)
    kind = "that include training rows (optimistic)" if training else kind
    return f"{positives:,.0f} positives and {negatives:,.0f} negatives {kind}"


def breaches(
    bounds: Bounds | None, decisions: Indices | Floats, data: Dataset, whose: str = "The"
) -> list[str]:
    """A sentence for each bound on FPR or FNR that lies below the whole interval on these rows."""
    if bounds is None or (cases := Cases.of(data)).shortage:
        return []
    false, true = cases.tallies(np.column_stack([decisions.clip(min=0), decisions < 0]))
    notes = []
    for name, limit, wrong in ("FPR", bounds.max_fpr, false[:1]), ("FNR", bounds.max_fnr, true[1:]):
        rate, low, high = np.ravel([wrong.rate, *wrong.interval(0.95)])
        if limit is not None and low > limit:
            ends = interval_text((low, high), level=0.95)
            notes.append(
                f"{whose} {name} on these rows, {rate:.3f} ({ends}), "
                f"is clearly above the rule's {'alpha' if name == 'FPR' else 'bound'} of {limit:g}."
            )
    return notes
