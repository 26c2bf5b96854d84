"""What the commands print and write."""

import csv
import warnings
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.curves.roc import RocCurve
from roc_opt.curves.scores import score_curve
from roc_opt.data.dataset import Dataset
from roc_opt.display import interval_text
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.files import written_whole
from roc_opt.guarantees.umbrella import least_rows
from roc_opt.rules.marker_cuts import MarkerCuts, remarks_on
from roc_opt.rules.printing import format_terms
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.spreadsheet import distinct_names

# Longer rules are only saved.
MOST_PRINTED_FEATURES = 15
# Of the interval for a held-out TPR.
WIDEST_TRUSTED = 0.2

TestedFit = tuple[CurveEstimator, RocCurve]
"""A fitted method, and its curve on held-out rows."""


def held_out_table(results: Sequence[TestedFit], alphas: Sequence[float]) -> str:
    """Each method's rule for each α, with its rates and their 95% intervals."""
    lines = [f"{'alpha':<8}{'method':<13}{'FPR (95% interval)':<25}TPR (95% interval)"]
    for alpha in alphas:
        for k, (fitted, curve) in enumerate(results):
            rule = curve.to_frame().iloc[fitted.rules_near([alpha])[0]]
            fpr, tpr = (
                f"{rule[rate]:.3f} ({interval_text(rule[[f'{rate}_low', f'{rate}_high']])})"
                for rate in ("fpr", "tpr")
            )
            lines.append(f"{'' if k else f'{alpha:g}':<7} {fitted.method:<13}{fpr:<25}{tpr}")
    return indent("\n".join(lines), "  ")


def held_out_areas(results: Sequence[TestedFit], test: Dataset, alpha: float) -> str:
    """A few rules span no whole curve, so this is the AUC of the score behind one of them."""
    lines = [f"AUC of each method's score for alpha {alpha:g}, on the held-out rows:"]
    for fitted, _ in results:
        curve = score_curve(test, fitted.rules_[fitted.rules_near([alpha])[0]].scores(test.table))
        lines.append(f"  {fitted.method:<13}{curve.auc():.3f}")
        if min(test.sizes) > 1:
            lines[-1] += f" ({interval_text(curve.auc_interval(), level=0.95)})"
    return "\n".join(lines)


def doubt_about_split(result: TestedFit, test: Dataset, alpha: float) -> str | None:
    """Why another seed could give quite different rates, if it could."""
    (fitted, curve), (negatives, positives) = result, test.sizes
    ends, rule = curve.intervals(), fitted.rules_near([alpha])[0]
    if (width := ends.tpr_high[rule] - ends.tpr_low[rule]) > WIDEST_TRUSTED:
        reason = f"with {positives:,.0f} held-out positives, the TPR's interval is {width:.2f} wide"
    elif 0 < alpha < 1 and negatives < least_rows(alpha, 0.05):
        reason = f"{negatives:,.0f} held-out negatives cannot show an FPR of {alpha:g}"
    else:
        return None
    return (
        f"This split is too small to trust: {reason}.\n"
        "`roc-opt study` tests on every row, by repeated cross-validation."
    )


def rules_in_print(rules: Sequence[ThresholdRule], alphas: Sequence[float]) -> str:
    """The rule for each α: side by side, unless each is a cut on one marker."""
    titles = [f"{alpha:g}" for alpha in alphas]
    if all(MarkerCuts.of(rule) for rule in rules):
        calls = [rule.describe().splitlines()[0] for rule in rules]
        lines = [f"alpha {alpha:<7}{line}" for alpha, line in zip(titles, calls, strict=True)]
    else:
        terms = pd.concat([pd.Series(rule.score.terms()) for rule in rules], axis=1)
        terms.columns = pd.Index(titles, name="alpha")
        digits = [rule.digits for rule in rules]
        lines = [format_terms(terms.iloc[np.arange(-1, len(terms) - 1)], digits)]
    remarks = [line for rule in rules for line in remarks_on(rule)]
    return indent("\n".join([*lines, *[""] * bool(remarks), *dict.fromkeys(remarks)]), "  ")


def write_rules(results: Sequence[TestedFit], path: Path) -> None:
    """A row a rule: its held-out rates, then its intercept and coefficients in the user's units."""
    about = pd.concat(
        curve.to_frame().assign(
            method=fitted.method,
            remarks=[" ".join(rule.score.remarks()) for rule in fitted.rules_],
            intercept=fitted.intercept_,
        )
        for fitted, curve in results
    ).rename(columns={"weight": "class_weight"})
    first = [name for name in ("method", "alpha", "class_weight") if name in about]
    about = about[[*first, *about.columns.drop(first)]].reset_index(drop=True)
    names = [*about.columns, *distinct_names(results[0][0].feature_names_, about.columns)]
    coef = pd.DataFrame(np.vstack([fitted.coef_ for fitted, _ in results]))
    table = pd.concat([about, coef], axis=1)
    with written_whole(path) as file:
        table.to_csv(file, header=names, index=False, quoting=csv.QUOTE_NONNUMERIC)


def save_figure(figure: Any, path: Path) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(path, dpi=150)
