"""What a neutral-zone rule and a two-stage rule do on some rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.data.weights import effective_rows
from roc_opt.display import Report, percent
from roc_opt.guarantees.bounds import Bounds, Zone
from roc_opt.inference.rates import clopper_pearson, predictive_values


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

    def to_frame(self) -> pd.DataFrame:
        """A row a rate, with its value and its bound."""
        values = self._values()
        names = ("undecided negatives", "undecided positives")
        values |= dict(zip(names, self._undecided_by_class(), strict=True))
        table = pd.DataFrame({"value": values, "bound": ""})
        for rate, bound in self.bounds.stated.items():
            table.loc[rate, "bound"] = bound
        return table.dropna() if np.isnan(self.prevalence) else table

    def _heading(self) -> str:
        facts = [describe_zone(self.zone), describe_rates(self.prevalence, self.rows)]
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


def describe_rows(data: Dataset, kind: str) -> str:
    """Such as "40 positives and 60 negatives that set the thresholds"."""
    negatives, positives = np.bincount(data.positive, data.cases, 2)
    return f"{positives:,.0f} positives and {negatives:,.0f} negatives {kind}"


def breaches(
    bounds: Bounds | None, decisions: Indices | Floats, data: Dataset, whose: str = "The"
) -> list[str]:
    """A sentence for each bound on FPR or FNR that lies below the whole interval on these rows."""
    notes = []
    for name, limit, rows, wrong in (
        ("FPR", bounds.max_fpr if bounds else None, ~data.positive, decisions.clip(min=0)),
        ("FNR", bounds.max_fnr if bounds else None, data.positive, decisions < 0),
    ):
        rate, size = (
            np.average(wrong[rows], weights=data.weight[rows]),
            effective_rows(data.weight[rows], data.cases[rows]),
        )
        low, high = clopper_pearson(rate * size, size)
        if limit is not None and low > limit:
            notes.append(
                f"{whose} {name} on these rows, {rate:.3f} (95% interval {low:.3f} to {high:.3f}), "
                f"is clearly above the rule's {'alpha' if name == 'FPR' else 'bound'} of {limit:g}."
            )
    return notes
