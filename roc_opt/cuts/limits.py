"""The threshold for a limit on FPR, or a floor on PPV.

A limit is one of three things. With held-out scores it is an aim, which new rows meet on average.
With δ too it is a guarantee. Without them it is a bound on the training rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.cuts.held_out import Scored
from roc_opt.cuts.steps import best_cut, last_within
from roc_opt.data.arguments import ROUNDING
from roc_opt.data.weights import effective_rows
from roc_opt.guarantees.umbrella import most_errors

MOST = 0.5
"""The classes part where more than this share of the negatives lie with no positive among them."""
MANY = 20


def at_fpr(
    scored: Scored,
    alpha: Any,
    segments: Sequence[Bools] = (),
    delta: float | None = None,
) -> Any:
    """The threshold for each α, which holds in each segment. Weights count cases under δ."""
    negatives = [~scored.positive & rows for rows in segments] or [~scored.positive]
    cut = np.min([_within(scored, rows, alpha, delta) for rows in negatives], axis=0)
    return scored.steps.threshold(np.where(np.less(alpha, 1), _without_waste(scored, cut), cut))


def classes_part(scored: Scored, threshold: float) -> bool:
    """Whether this threshold lies where the classes part."""
    return bool(_run(scored, scored.steps.above(threshold))[1] > MOST)


def at_ppv(scored: Scored, ratio: float, min_calls: float) -> float | None:
    """The threshold with the most recall at TPR ≥ ratio × FPR; None if the training rows have none.

    Held-out scores must meet the floor too, or else come as near to it as they can.
    """
    positive, weight = scored.positive, scored.weight
    tpr, fpr = (scored.rates(rows, new=False) for rows in (positive, ~positive))
    calls = tpr * (weight @ positive) + fpr * (weight @ ~positive)
    allowed = (tpr * ROUNDING >= ratio * fpr) & (calls * ROUNDING >= min_calls)
    if not allowed.any():
        return None
    shortfall = np.zeros(len(tpr))
    if len(np.unique(positive[scored.tested])) == 2:
        tpr, fpr = (scored.rates(rows, new=True) for rows in (positive, ~positive))
        # The best cut lies just above a negative, and new rows pass about half of that one.
        odds = tpr / (fpr + 0.5 / effective_rows(weight[scored.tested & ~positive]))
        shortfall = (ratio - odds).clip(min=0.0)
    cut = best_cut(-tpr, np.where(allowed, shortfall, np.inf), 0.0)
    return float(scored.steps.threshold(cut))


def _within(scored: Scored, negatives: Bools, alpha: Any, delta: float | None) -> Any:
    """The most lenient cut that keeps these negatives to α."""
    tested = negatives & scored.tested
    if delta is not None:
        cases = round(float(scored.weight @ tested))
        return last_within(scored.rates(tested, new=True), most_errors(cases, alpha, delta) / cases)
    cut = last_within(scored.rates(negatives, new=False), alpha)
    if scored.unseen is None or not tested.any():
        return cut
    aim = _upper_quantile(scored.unseen[tested], scored.weight[tested], alpha)
    # A score with few values may have no cut near α. One that finds nobody is of no use.
    first_case = last_within(scored.rates(scored.positive, new=False), 0.0) + 1
    wanted = np.maximum(scored.steps.above(aim), first_case)
    # But a tie is not called if that clearly breaks the limit.
    error = np.sqrt(alpha * (1 - alpha) / effective_rows(scored.weight[tested]))
    wanted = np.minimum(wanted, last_within(scored.rates(tested, new=True), alpha + error))
    return np.where(np.less(alpha, 1), np.minimum(cut, wanted), cut)


def _upper_quantile(scores: Floats, weight: Floats, alpha: Any) -> Any:
    """On average j / (m + 1) of new scores pass the j-th highest of m. A tie has its mean j."""
    values, place = np.unique(-scores, return_inverse=True)
    tied, one = np.bincount(place, weight), weight.sum() / effective_rows(weight)
    return -np.interp(alpha, (tied.cumsum() - (tied - one) / 2) / (weight.sum() + one), values)


def _without_waste(scored: Scored, cut: Any) -> Any:
    """The strictest cut that finds the same positives, if more false alarms would gain nothing.

    New rows have positives between those that were seen, unless the classes part there. With few
    positives, that needs a gap wider than the span of the negatives just below it.
    """
    top, share = _run(scored, cut)
    if scored.unseen is None:
        return top
    if not (positives := scored.tested & scored.positive).any():
        return cut
    steps, fpr = scored.steps, scored.rates(~scored.positive, new=True)
    below = last_within(fpr, fpr[top] + 1 / MANY)
    high, low, lower = (
        steps.edges[steps.called[k] + j] for k, j in ((top, 0), (top, 1), (below, 1))
    )
    with np.errstate(invalid="ignore", over="ignore"):
        is_shown = (high - low > low - lower) | (effective_rows(scored.weight[positives]) >= MANY)
    return np.where((share > MOST) & is_shown, top, cut)


def _run(scored: Scored, cut: Any) -> tuple[Any, Any]:
    """Of the cuts that call the same positives: the first, and the negatives' share among them."""
    found = scored.rates(scored.positive, new=False) + scored.rates(scored.positive, new=True)
    first, end = found.searchsorted(found[cut]), found.searchsorted(found[cut], "right")
    fpr = scored.rates(~scored.positive, new=scored.unseen is not None)
    return first, (fpr[end - 1] - fpr[first]) * (first > 0)
