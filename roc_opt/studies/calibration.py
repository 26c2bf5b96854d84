"""Whether risks are right, and what acting on them is worth."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from roc_opt.arrays import Floats
from roc_opt.cuts.calibration import logistic, logistic_line
from roc_opt.data.dataset import Dataset
from roc_opt.guarantees.estimates import LEVEL
from roc_opt.inference.tally import Tally
from roc_opt.studies.measures import ENDS, Calls, at_prevalence

BINS, LEAST_RISK = 10, 1e-12
THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """How the risks compare with the labels.

    Attributes
    ----------
    slope, intercept, brier : float
        The slope of the labels' log-odds on the risks'; the intercept if that slope is held at 1;
        and the mean squared error. Risks that are right have a slope of 1 and an intercept of 0.
    figures : DataFrame
        Those three, with 95% intervals.
    bins : DataFrame
        For each tenth of the rows: the mean ``risk``, and the ``observed`` share with its interval.
    """

    figures: pd.DataFrame
    bins: pd.DataFrame

    @classmethod
    def of(cls, calls: Calls, risk: Floats) -> Self:
        data, weight = calls.data, at_prevalence(calls.data, calls.prevalence)
        odds, ill = logit(risk.clip(LEAST_RISK, 1 - LEAST_RISK)), data.positive.astype(float)
        ones, figures = np.ones(len(risk)), {}
        for name, X, offset in (
            ("slope", np.array([odds, ones]), 0 * ones),
            ("intercept", ones[None], odds),
        ):
            point = logistic_line(X, ill, weight, offset)
            chance = logistic(offset + point @ X)
            bread = np.linalg.pinv((X * (weight * chance * (1 - chance))) @ X.T)[0]
            figures[name] = point[0], bread @ X * weight * (ill - chance)
        brier = np.average(errors := (risk - ill) ** 2, weights=weight)
        figures["brier"] = brier, (errors - brier) * weight / weight.sum()
        reach = ndtri((1 + LEVEL) / 2) * np.sqrt(calls.widening) * np.array([0, -1, 1])
        rows = {
            name: value + reach * _error(parts, data) for name, (value, parts) in figures.items()
        }
        table = pd.DataFrame.from_dict(rows, orient="index", columns=ENDS).rename_axis("measure")
        cases, controls = risk[data.positive], risk[~data.positive]
        parted = cases.min() >= controls.max() or cases.max() <= controls.min()
        table.loc["slope"] *= np.nan if parted else 1  # It would grow without end.
        return cls(table, _bins(risk, ill, weight, calls.widening))

    @property
    def slope(self) -> float:
        return float(self.figures["estimate"]["slope"])

    @property
    def intercept(self) -> float:
        return float(self.figures["estimate"]["intercept"])

    @property
    def brier(self) -> float:
        return float(self.figures["estimate"]["brier"])

    def __repr__(self) -> str:
        figures = (f"{name}={value:.4g}" for name, value in self.figures["estimate"].items())
        return f"Calibration({', '.join(figures)})"


def net_benefit(calls: Calls, risk: Floats | None) -> pd.DataFrame:
    """For each threshold t: true positives less t / (1 − t) false ones, as shares of all rows."""
    weight, ill = at_prevalence(calls.data, calls.prevalence), calls.data.positive
    sides = [weight * side / weight.sum() for side in (ill, ~ill)]
    treated = {"rule": [side @ calls.positive for side in sides]}
    if risk is not None:
        passed = THRESHOLDS.searchsorted(risk, "right")
        treated["risk"] = [
            np.bincount(passed, s, len(THRESHOLDS) + 1)[:0:-1].cumsum()[::-1] for s in sides
        ]
    treated |= {"all": [side.sum() for side in sides], "none": [0.0, 0.0]}
    odds = THRESHOLDS / (1 - THRESHOLDS)
    table = {name: true - odds * false for name, (true, false) in treated.items()}
    return pd.DataFrame(table, pd.Index(THRESHOLDS, name="threshold"))


def _error(parts: Floats, data: Dataset) -> float:
    """The sandwich estimate, from what each row adds."""
    return float(np.linalg.norm(parts if data.groups is None else np.bincount(data.groups, parts)))


def _bins(risk: Floats, ill: Floats, weight: Floats, widening: float) -> pd.DataFrame:
    place = pd.Series(np.quantile(risk, np.arange(1, BINS) / BINS).searchsorted(risk))
    sums = pd.DataFrame(
        {"all": weight, "risk": weight * risk, "ill": weight * ill, "squares": weight**2}
    )
    sums = sums.groupby(place).sum().query("all > 0")
    size, observed = sums["all"] ** 2 / sums["squares"] / widening, sums["ill"] / sums["all"]
    low, high = Tally.of_counts(observed * size, size).interval(LEVEL)
    table = {"risk": sums["risk"] / sums["all"], "observed": observed, "low": low, "high": high}
    return pd.DataFrame(table).reset_index(drop=True).rename_axis("bin")
