"""What a study found."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from roc_opt.migration.studies import upgraded_study
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies import page, wording
from roc_opt.studies.added_value import AddedValue
from roc_opt.studies.aim import Aim
from roc_opt.studies.calibration import Calibration
from roc_opt.studies.grey_zone import GreyZone
from roc_opt.studies.verdict import merit_of


@dataclass(frozen=True)
class Design:
    """The rows and the folds. `tested` and `independent` count the controls, then the cases."""

    controls: int
    cases: int
    tested: tuple[int, int]
    independent: tuple[int, int]
    copies: int
    groups: int | None
    positive_label: str
    folds: int
    repeats: int
    by_time: bool
    seed: int | None
    by_site: bool = False
    weighted: bool = False
    flow: tuple[tuple[str, int], ...] = ()
    """The rows that are left at each step from the file to the analysis."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """What ``study`` found. Print it for a summary, and ``save`` it for the whole report.

    Attributes
    ----------
    recommended : str or None
        The kind of rule, as `models` names it; None if chance may explain the results.
    rule : Rule or None
        The rule of that kind, fitted to all rows.
    accuracy : DataFrame
        What to expect of it, from the folds' rules of its kind: sensitivity, specificity,
        AUC, likelihood ratios and, with a prevalence, predictive values. Each has an ``estimate``
        and a 95% ``low`` and ``high``. With no rule, they are those of the single marker.
    counts : DataFrame
        The 2 × 2 table of held-out calls, averaged over the repeats and rounded.
    markers : DataFrame
        Each column alone, on all rows: its direction, AUC and cut.
    models, pairs, curves : DataFrame
        Each kind of rule by cross-validation, its gain over each simpler kind, and its ROC curve.
    stability : DataFrame or None
        How each term of the rule fares in the folds.
    grey_zone : object or None
        With a prevalence: its ``sentence`` gives the zone, its ``table`` the held-out rates, and
        its ``rule`` is the recommended rule with that zone.
    planning : DataFrame
        The controls and cases that a guarantee, or a given precision, needs.
    added_value : AddedValue or None
        What the other columns add to the required ones.
    sites, segments, controls : DataFrame or None
        The held-out figures in each site, subgroup, and label of the controls.
    baseline : DataFrame
        Each marker by class.
    calibration, net_benefit
        Of the held-out risks, as in ``Validation``.
    notes : list of str
        What to know about the table.
    """

    aim: Aim
    design: Design
    prevalence: float | None
    notes: list[str]
    recommended: str | None
    rule: ThresholdRule | None
    accuracy: pd.DataFrame
    counts: pd.DataFrame
    markers: pd.DataFrame
    models: pd.DataFrame
    pairs: pd.DataFrame
    curves: pd.DataFrame
    stability: pd.DataFrame | None
    grey_zone: GreyZone | None
    planning: pd.DataFrame
    added_value: AddedValue | None = None
    sites: pd.DataFrame | None = None
    segments: pd.DataFrame | None = None
    controls: pd.DataFrame | None = None
    baseline: pd.DataFrame | None = None
    calibration: Calibration | None = None
    net_benefit: pd.DataFrame | None = None
    roc: pd.DataFrame | None = None

    @property
    def sensitivity(self) -> float:
        """The share of cases found, on held-out rows."""
        return float(self.accuracy["estimate"]["sensitivity"])

    @property
    def specificity(self) -> float:
        """The share of controls cleared, likewise."""
        return float(self.accuracy["estimate"]["specificity"])

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval for the rate that was not fixed."""
        low, high = (float(self.accuracy[end][self.aim.sought]) for end in ("low", "high"))
        return low, high

    @property
    def recommendation(self) -> str:
        """One plain sentence."""
        return wording.recommendation(self)

    def save(self, path: str | PathLike[str], title: str = "Diagnostic study") -> None:
        """Write the report as one HTML page, and its tables and figures in a folder beside it.

        Parameters
        ----------
        path : str or path
            Such as "study.html". The CSV and SVG files then go in "study-files".
        title : str
            The page's heading.
        """
        from roc_opt.plots.study import study_figures

        about = {"study": self, "aim": self.aim, "wording": wording, "title": title}
        page.save_report("study.html", Path(path), self, study_figures(self), about)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded_study(state, merit_of))

    def __repr__(self) -> str:
        return wording.summary(self)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'
