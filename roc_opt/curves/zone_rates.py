"""What a neutral-zone rule and a two-stage rule do on some rows."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.display import Tabular, percent
from roc_opt.curves.neutral_zone import BOUND_NAMES, Bounds, Zone
from roc_opt.curves.rates import predictive_values


class Report(Tabular):
    """A result that prints as a heading and its whole table."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame: ...

    def __len__(self) -> int:
        return len(self.to_frame())

    def _table(self, rows: Indices) -> pd.DataFrame:
        return self.to_frame().iloc[rows]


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
        for name in BOUND_NAMES:
            if (bound := getattr(self.bounds, name)) is not None:
                table.loc[name[4:], "bound"] = f"{'≤' if name[:3] == 'max' else '≥'} {bound:g}"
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
