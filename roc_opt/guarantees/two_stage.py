"""The rates of a two-stage rule, from the two log-likelihood ratios of some rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.display import Report, interval_text
from roc_opt.guarantees.bounds import Costs, Zone
from roc_opt.guarantees.zone_rates import (
    Rates,
    call_shares,
    call_tallies,
    describe_rates,
    describe_zone,
)
from roc_opt.inference.cases import Cases

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVE_POINTS = 21


@dataclass(frozen=True, eq=False)
class StageScores:
    """The log-likelihood ratios of some rows; all arrays are (rows,).

    `joint` is NaN where stage two was not measured. `rows` says which rows these are.
    """

    first: Floats
    joint: Floats
    positive: Bools
    weight: Floats
    rows: str
    count: Floats | None = None
    groups: Indices | None = None
    training: bool = False

    def cases(self, weight: Floats) -> Cases:
        count = np.ones(len(weight)) if self.count is None else self.count
        return Cases(self.positive, weight, count * (weight > 0), self.groups)

    def settled(self, zone: Zone) -> Floats:
        """The joint ratio of referred rows, and ±inf for the rows that stage one calls.

        A referred row that was not measured gets the wrong call.
        """
        calls, wrong = zone.decide(self.first), np.where(self.positive, -np.inf, np.inf)
        joint = np.where(np.isnan(self.joint), wrong, self.joint)
        return np.where(calls == 0, joint, np.copysign(np.inf, calls))

    def measured_weight(self, zone: Zone) -> Floats:
        """Weights under which a class's measured referrals stand for its unmeasured ones too."""
        referred, measured = zone.decide(self.first) == 0, ~np.isnan(self.joint)
        weight = self.weight.copy()
        for rows in (referred & self.positive, referred & ~self.positive):
            kept = weight[rows] * measured[rows]
            if kept.any():
                weight[rows] = kept / kept.sum() * weight[rows].sum()
        return weight

    def report(self, zone: Zone, threshold: float, costs: Costs) -> TwoStageReport:
        """The rates when stage two says positive above this threshold."""
        calls, weight = zone.decide(self.first), self.measured_weight(zone)
        final = np.where(self.settled(zone) > threshold, 1, -1)

        def rates(decisions: Indices, mass: Floats) -> Rates:
            tallies = call_tallies(decisions, self.cases(mass), self.training)
            shares = call_shares(decisions, self.positive, mass)
            return Rates(*shares, costs.prevalence, tallies=tallies)

        first, overall = rates(calls, self.weight), rates(final, weight)
        among_referred = costs.prevalence * first._undecided_by_class()[1]
        second = Rates(
            *call_shares(final, self.positive, weight * (calls == 0)),
            among_referred / first.undecided if first.undecided else math.nan,
        )
        rows = self.rows
        if unmeasured := np.count_nonzero((calls == 0) & np.isnan(self.joint)):
            rows += f" ({unmeasured:,} referred without stage-two values)"
        return TwoStageReport(first, second, overall, zone, threshold, costs, rows)

    def referral_curve(self, threshold: float, costs: Costs) -> ReferralCurve:
        """Refer ever more rows, starting with those nearest to the costs' threshold."""
        centre, label = costs.threshold, self.positive.astype(np.intp)
        mass = np.array([1 - costs.prevalence, costs.prevalence]) / np.bincount(label, self.weight)
        widths = np.quantile(
            np.abs(self.first - centre),
            np.linspace(0, 1, CURVE_POINTS)[1:-1],
            weights=mass[label] * self.weight,
            method="inverted_cdf",
        )
        zones = [Zone(centre - w, centre + w) for w in np.unique([0, *widths, np.inf]).tolist()]
        reports = [replace(self.report(zone, threshold, costs), rows=self.rows) for zone in zones]
        return ReferralCurve(tuple(reports))


@dataclass(frozen=True, repr=False)
class TwoStageReport(Report):
    """The rates of each stage and of the whole rule.

    Attributes
    ----------
    first, second, overall : Rates
        Stage two's rates are among the referred, at the prevalence that they have.
    zone : Zone
        The first log-likelihood ratios that are referred.
    threshold : float
        Stage two says positive above this joint log-likelihood ratio.
    costs : Costs
        The prevalence and the costs.
    rows : str
        Which rows gave the rates.
    """

    first: Rates
    second: Rates
    overall: Rates
    zone: Zone
    threshold: float
    costs: Costs
    rows: str

    @property
    def referred(self) -> float:
        """The share of all cases that go on to stage two."""
        return self.first.undecided

    @property
    def expected_cost(self) -> float:
        """π₀ FPR c_FP + π₁ FNR c_FN + (share referred) c_referral, for one case."""
        costs, rates = self.costs, self.overall
        errors = rates._mean(rates.fpr * costs.false_positive, rates.fnr * costs.false_negative)
        return errors + self.referred * costs.referral

    def to_frame(self) -> pd.DataFrame:
        """A row for each stage, and one for the whole rule.

        Stage one and the whole rule have 95% intervals, in columns such as `fpr_low`.
        """
        stages = {"stage one": self.first, "stage two": self.second, "overall": self.overall}
        rows = {name: r._values() | {"prevalence": r.prevalence} for name, r in stages.items()}
        for name, rates in stages.items():
            if rates.has_intervals:
                ends = rates.intervals().loc[list(rates._values())].to_dict("index")
                rows[name] |= {f"{k}_{end}": x for k in ends for end, x in ends[k].items()}
        return pd.DataFrame(rows).T

    @property
    def has_intervals(self) -> bool:
        """Not on rows that fitted the scores, or with too few groups."""
        return self.overall.has_intervals

    def _shown(self) -> tuple[str, pd.DataFrame]:
        table = self.to_frame().T
        shown = table.loc[[*self.overall._values(), "prevalence"]].map(self._number)
        for stage in ("stage one", "overall") if self.has_intervals else ():
            for rate in self.overall._values():
                ends = interval_text(table[stage][f"{rate}_{end}"] for end in ("low", "high"))
                shown.loc[rate, stage] = f"{shown[stage][rate]} ({ends})"
        return self._heading() + " In brackets, 95% intervals." * self.has_intervals, shown

    def _heading(self) -> str:
        return (
            f"{describe_zone(self.zone)} Stage two: positive above {self.threshold:.4g}.\n"
            f"{describe_rates(self.costs.prevalence, self.rows)}\n"
            f"Share referred {self.referred:.4f}, expected cost {self.expected_cost:.4g}."
        )


@dataclass(frozen=True, repr=False)
class ReferralCurve(Report):
    """The overall error against the share referred, from referring nobody to referring all.

    Attributes
    ----------
    reports : tuple of TwoStageReport
        One for each width of the zone.
    """

    reports: tuple[TwoStageReport, ...]

    def to_frame(self) -> pd.DataFrame:
        """A row a zone; its stage-one rates are the bounds that would give about that zone."""
        return pd.DataFrame(
            {
                "referred": report.referred,
                "error": report.overall.error,
                "expected_cost": report.expected_cost,
                "fpr": report.overall.fpr,
                "fnr": report.overall.fnr,
                "first_fpr": report.first.fpr,
                "first_fnr": report.first.fnr,
            }
            for report in self.reports
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the error against the share referred.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; new axes by default.
        """
        from roc_opt.plots.zones import plot_referrals

        return plot_referrals(self, ax)

    def _heading(self) -> str:
        return describe_rates(self.reports[0].costs.prevalence, self.reports[0].rows)
