"""A trial's figures, as tables."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from roc_opt.curves.roc import RocCurve
from roc_opt.display import percent
from roc_opt.guarantees.umbrella import least_rows, most_errors
from roc_opt.inference.tally import Tally
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies.aim import LEVEL, Aim
from roc_opt.studies.kinds import MARKER
from roc_opt.studies.measures import CURVE_POINTS, ENDS, Figure, flat
from roc_opt.studies.trial import Trial
from roc_opt.studies.verdict import chance_pvalue, merit_of

HALF_WIDTHS = (0.1, 0.05, 0.025)
MOST_PLANNED = 2000


def both_rates(curve: RocCurve) -> dict[str, Figure]:
    """Those of a curve's one rule, each with its interval."""
    fpr_low, fpr_high, tpr_low, tpr_high = (float(end[0]) for end in curve.intervals(LEVEL))
    return {
        "sensitivity": (float(curve.tpr[0]), tpr_low, tpr_high),
        "specificity": (1 - float(curve.fpr[0]), 1 - fpr_high, 1 - fpr_low),
    }


def accuracy_table(trial: Trial, kind: str | None, prevalence: float | None) -> pd.DataFrame:
    """Of the recommended kind, or else of the single marker."""
    curve, auc = trial.rates(kind or MARKER, bool(kind)), trial.merits[kind or MARKER].auc
    rows = both_rates(curve) | {"auc": (auc.value, *auc.area.interval(LEVEL))}
    tables = dict.fromkeys(("lr_positive", "lr_negative"), curve.likelihood_ratios(LEVEL))
    if prevalence is not None:
        tables |= dict.fromkeys(("ppv", "npv"), curve.predictive(prevalence).to_frame(LEVEL))
    for name, table in tables.items():
        rows[name] = tuple(table[[name, f"{name}_low", f"{name}_high"]].iloc[0])
    return pd.DataFrame.from_dict(rows, orient="index", columns=ENDS).rename_axis("measure")


def count_table(accuracy: pd.DataFrame, controls: int, cases: int) -> pd.DataFrame:
    """The whole numbers that come nearest to the rates, which are means over the repeats."""
    rates = accuracy["estimate"]
    found, cleared = round(cases * rates["sensitivity"]), round(controls * rates["specificity"])
    counts = {"cases": [found, cases - found], "controls": [controls - cleared, cleared]}
    return pd.DataFrame(counts, pd.Index(["positive", "negative"], name="call"))


def model_table(trial: Trial) -> pd.DataFrame:
    rows = {}
    for kind, merit in trial.merits.items():
        figures = both_rates(trial.rates(kind))
        for name, mean in {"auc": merit.auc, "matched": merit.matched}.items():
            figures[name] = (mean.value, *mean.area.interval(LEVEL))
        rows[kind] = flat(figures) | {"pvalue": chance_pvalue(trial, kind)}
    return pd.DataFrame.from_dict(rows, orient="index").assign(merit=merit_of).rename_axis("model")


def pair_table(trial: Trial) -> pd.DataFrame:
    """What each kind gains over each simpler one, in the matched rate and in AUC."""
    rows = []
    for simpler, richer in combinations(trial.merits, 2):
        gain = trial.merits[richer].matched - trial.merits[simpler].matched
        auc = trial.merits[richer].auc - trial.merits[simpler].auc
        rows.append((richer, simpler, gain.value, *gain.interval, gain.error, auc.value, auc.error))
    columns = ["model", "against", "gain", "low", "high", "standard_error"]
    columns += ["auc_gain", "auc_standard_error"]
    return pd.DataFrame(rows, columns=columns).set_index(["model", "against"])


def curve_table(trial: Trial) -> pd.DataFrame:
    """Each kind's sought rate along the fixed one, averaged over the repeats."""
    errors = np.linspace(0, 1, CURVE_POINTS)
    table = pd.DataFrame(index=pd.Index((1 - errors).round(6), name=trial.aim.fixed))
    for kind, merit in trial.merits.items():
        table[kind] = np.mean([curve.tpr_at(errors) for curve in merit.curves], axis=0)
    return table


def stability_table(trial: Trial, kind: str, rule: ThresholdRule) -> pd.DataFrame:
    """How the terms of the final rule, and any others, fare in the folds' rules of its kind."""

    def effects(each: ThresholdRule) -> pd.DataFrame:
        parts = each.explain(trial.data.table).drop(columns="intercept").reset_index(drop=True)
        varying = parts.loc[:, parts.nunique() > 1]
        # A pair is the same term in either order.
        varying = varying.rename(columns=lambda name: " × ".join(sorted(name.split(" × "))))
        return (varying - varying.mean()).div(float(varying.std().sum()))

    final = effects(rule)
    folds = [effects(fit.rule) for fit in trial.fits[kind]]
    shares = pd.DataFrame([each.std() for each in [final, *folds]]).fillna(0.0)
    agrees = pd.DataFrame([(each * final).sum() > 0 for each in folds]).eq(True).mean()
    table = pd.DataFrame(
        {
            "share": shares.iloc[0],
            "share_low": shares.iloc[1:].min(),
            "share_high": shares.iloc[1:].max(),
            "used": (shares.iloc[1:] > 0).mean(),
            "same_direction": agrees.reindex(final.columns),
        }
    )
    return table.sort_values(["share", "used"], ascending=False).rename_axis("term")


def planning_table(
    aim: Aim, accuracy: pd.DataFrame, prevalence: float | None, sizes: tuple[int, int]
) -> pd.DataFrame:
    """The sizes of a further study, which would test one fixed rule."""
    sought, auc = accuracy["estimate"][[aim.sought, "auc"]]
    bounded, other = ("controls", "cases")[:: aim.side]
    delta, claim = 1 - LEVEL, f"Guarantee {aim}, with probability {LEVEL:.0%}"
    # With the fewest rows the cut lies beyond them all, which costs much of the sought rate.
    close = next(
        n
        for errors in range(MOST_PLANNED)
        if (most_errors(n := least_rows(aim.alpha, delta, errors), aim.alpha, delta) + 1) / (n + 1)
        >= aim.alpha / 2
    )
    closer = f"The same, overshooting on average to no more than {percent(1 - aim.alpha / 2)}"
    rows = {claim: (least_rows(aim.alpha, delta), bounded), closer: (close, bounded)}
    ratio, tried = sizes[0] / sizes[1], np.arange(1, MOST_PLANNED + 1)
    low, high = Tally.of_counts(sought * tried, tried).interval(LEVEL)
    for half in HALF_WIDTHS:
        needed = int(tried[np.argmax(high - low <= 2 * half)])
        rows[f"Measure a {aim.sought} of {sought:.2f} to within ±{half:g}"] = needed, other
    # Hanley and McNeil's variance. A sample with no pair out of order does not show an AUC of 1.
    auc = min(max(auc, 0.5), 0.99)
    variance = auc / (1 + auc) * 2 * auc - auc**2 + (auc / (2 - auc) - auc**2) / ratio
    for half in HALF_WIDTHS[1:]:
        goal = f"Measure an AUC of {auc:.2f} to within ±{half:g}, with {ratio:.2g} controls a case"
        rows[goal] = math.ceil(variance * (ndtri((1 + LEVEL) / 2) / half) ** 2), "cases"
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["needed", "of"])
    if prevalence is not None:
        share = np.where(table["of"] == "cases", prevalence, 1 - prevalence)
        table["people"] = np.ceil(table["needed"] / share).astype(int)
    return table.rename_axis("goal")
