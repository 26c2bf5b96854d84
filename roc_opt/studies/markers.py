"""Each column alone: as a score, and as a line of a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.curves.scores import ScoreCurve, score_curve
from roc_opt.cuts.held_out import Scored
from roc_opt.cuts.limits import at_fpr
from roc_opt.data.dataset import Dataset
from roc_opt.features.pipeline import Features
from roc_opt.features.terms import Number, Term
from roc_opt.studies.aim import LEVEL, Aim


def marker_table(data: Dataset, aim: Aim, copies: Floats) -> pd.DataFrame:
    """A row a column, from the rows in which it is a number; a blank category is a category.

    ``copies`` says how many of the user's rows each one stands for.
    """
    header, rows = data.source.header, {}
    for term, coef, features in scored_markers(data):
        present = np.ones(len(copies), bool)
        if isinstance(term, Number):
            present = ~header.columns(data.table, term.columns)[term.column].blank
            present &= ~features[:, 1:].any(axis=1)  # A code is no number either.
            row = _on_numbers(data.take(present), features[present, 0], aim)
        else:
            names = term.names(header.titles)
            row = _on_categories(data, features @ coef, dict(zip(names, coef, strict=True)), aim)
        rows[header.titles[term.column]] = row | {"rows": round(copies[present].sum())}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("marker")
    ends = [f"{aim.sought}_low", f"{aim.sought}_high"]
    misses = (table[aim.fixed] < aim.rate - 1e-9) | (table["positive_if"] == "no useful cut")
    table["reaches_aim"] = ~misses
    order = ["rows", "direction", "auc", "auc_low", "auc_high", "cut", "positive_if"]
    table = table.reindex(columns=[*order, aim.sought, *ends, aim.fixed, "reaches_aim"])
    return table.sort_values("auc", ascending=False, kind="stable")


def scored_markers(data: Dataset) -> Iterator[tuple[Term, Floats, Floats]]:
    """Each column's term, coefficients that make it a score, and its features."""
    prepared, encoded = Features.fit(data, standardize=False, holds_far=False)
    encoding = prepared.encoding
    for term, span in zip(encoding.terms, encoding.spans, strict=True):
        features = encoded[:, span].copy()
        if isinstance(term, Number):
            sign = 1.0 if score_curve(data, features[:, 0]).auc() >= 0.5 else -1.0
            yield term, np.r_[sign, np.zeros(features.shape[1] - 1)], features
        elif features.size:
            yield term, _share_above_baseline(features, data), features


def _share_above_baseline(indicators: Floats, data: Dataset) -> Floats:
    """Of positives in each category, which counts one more case of the usual kind."""
    every = np.column_stack([1 - indicators.sum(axis=1), indicators])
    usual = np.average(data.positive, weights=data.weight)
    shares = ((data.weight * data.positive) @ every + usual) / (data.weight @ every + 1)
    return np.asarray(shares[1:] - shares[0])


def _on_numbers(data: Dataset, values: Floats, aim: Aim) -> dict[str, Any]:
    sign = 1 if score_curve(data, values).auc() >= 0.5 else -1
    scores, levels = sign * values, np.unique(sign * values)
    curve = score_curve(data, scores)
    row, threshold = _at_cut(data, scores, aim)
    row |= {"direction": "higher" if sign > 0 else "lower", "positive_if": "no useful cut"}
    if len(levels) == 1:
        return row | {"direction": "constant"}
    if levels[0] <= threshold < levels[-1]:
        cut = _short(sign * threshold, values)
        row |= {"cut": cut, "positive_if": f"{'>' if sign > 0 else '<'} {cut:.15g}"}
    if len(levels) == 2:
        row["positive_if"] = f"= {sign * levels[1] + 0.0:.15g}"
    if curve.has_intervals and np.bincount(data.positive).min() > 1:
        at_cut = score_curve(data, (scores > threshold).astype(float))
        row["auc_low"], row["auc_high"] = curve.auc_interval(LEVEL)
        row[f"{aim.sought}_low"], row[f"{aim.sought}_high"] = _interval(curve, at_cut, aim)
    return row


def _interval(curve: ScoreCurve, at_cut: ScoreCurve, aim: Aim) -> tuple[float, float]:
    """``at_cut`` is the curve of the cut's calls."""
    k = int(at_cut.levels.max() > 0)
    fpr_low, fpr_high, tpr_low, tpr_high = (float(end[k]) for end in at_cut.intervals(LEVEL))
    low, high = (tpr_low, tpr_high) if aim.side > 0 else (1 - fpr_high, 1 - fpr_low)
    if len(curve.levels) == 2:  # The rows had no say in the cut.
        return low, high
    point = (curve.sensitivity_at if aim.side > 0 else curve.specificity_at)(aim.rate, LEVEL)
    # Within a tie the curve is a line that no cut reaches, so the cut's own rate may lie lower.
    return min(point.interval[0], low), point.interval[1]


def _on_categories(
    data: Dataset, scores: Floats, values: dict[str, float], aim: Aim
) -> dict[str, Any]:
    """The categories are put in order on these same rows, so there are no intervals."""
    row, threshold = _at_cut(data, scores, aim)
    baseline_called = threshold < 0
    others = [name for name, value in values.items() if (value > threshold) != baseline_called]
    text = "all but " * baseline_called + ", ".join(others) if others else "no useful cut"
    return row | {"direction": "categories", "positive_if": text}


def _at_cut(data: Dataset, scores: Floats, aim: Aim) -> tuple[dict[str, Any], float]:
    positive = aim.facing(data).positive
    scored = Scored(positive, data.weight, aim.side * scores)
    threshold = aim.side * float(at_fpr(scored, aim.alpha))
    # A sign has one cut, whether it meets the aim or not.
    if len(levels := np.unique(scores)) == 2:
        threshold = float(levels.mean())
    right = (scores > threshold) == data.positive
    specificity, sensitivity = (
        float(np.average(right[rows], weights=data.weight[rows]))
        for rows in (~data.positive, data.positive)
    )
    row = {"auc": score_curve(data, scores).auc()}
    return row | {"sensitivity": sensitivity, "specificity": specificity}, threshold


def _short(cut: float, values: Floats) -> float:
    """The cut with the fewest digits, from three up, that leave it between the same two values."""
    below = values[values < cut].max(initial=-np.inf)
    above = values[values > cut].min(initial=np.inf)
    shorter = (float(f"{cut:.{digits}g}") for digits in range(3, 16))
    return next((each for each in shorter if below < each < above), cut)
