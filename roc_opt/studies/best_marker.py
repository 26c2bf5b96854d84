"""The rule on one column, with an allowance for the luck of the column that wins."""

from collections.abc import Callable

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.arguments import ROUNDING
from roc_opt.data.dataset import Dataset
from roc_opt.features.encoding import Encoding
from roc_opt.guarantees.bounds import Bounds
from roc_opt.rules.digits import printable_on_features
from roc_opt.rules.scores import LinearScore
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies.aim import Aim
from roc_opt.studies.markers import scored_markers

# AUC settles near-ties between markers, as a few rows decide the end of a curve.
SHARE_OF_AUC = 0.25
PARTS = 5


def best_marker(data: Dataset, aim: Aim) -> ThresholdRule:
    """The cut on one column that does best on these rows, which face the aim."""
    markers = list(scored_markers(data))
    every = np.column_stack([features @ coef for _, coef, features in markers])
    winner, weight = _contest(every, data, aim), data.weight[~data.positive]
    term, coef, features = markers[winner(weight)]
    scores = features @ coef
    # A cut that passes k of m controls passes about (k + ½) / m of new ones.
    passed = max(aim.alpha - 0.5 / data.sizes[0], 0.0)
    passed = min(passed, _affordable(every[~data.positive], data, winner, passed))
    rule = ThresholdRule(
        score=LinearScore(Encoding(data.source.header, (term,)), coef, 0.0),
        threshold=threshold_at_fpr(scores, data.positive, data.weight, passed),
        labels=data.labels,
        bounds=Bounds(max_fpr=aim.alpha),
        method="single marker",
    )
    return printable_on_features(rule, features, scores)


def _contest(scores: Floats, data: Dataset, aim: Aim) -> Callable[[Floats], int]:
    """Which column of scores wins, for any weights of the controls."""
    controls, cases = scores[~data.positive].T, scores[data.positive].T
    order, weight = np.argsort(-controls), data.weight[data.positive]
    at = np.take_along_axis(controls, order, 1)
    above, reached = (
        np.array([_share(*pair, weight, tied) for pair in zip(at, cases, strict=True)])
        for tied in (False, True)
    )
    alphas = np.linspace(*aim.window, 5) * ROUNDING

    def winner(weight: Floats) -> int:
        shares = weight[order] / weight.sum()
        rejected = (shares.cumsum(axis=1)[:, None] > alphas[:, None]).argmax(axis=2)
        auc = (shares * (above + reached)).sum(axis=1) / 2
        merits = np.take_along_axis(above, rejected, 1).mean(axis=1) + SHARE_OF_AUC * auc
        return int(merits.argmax())

    return winner


def _affordable(
    controls: Floats, data: Dataset, winner: Callable[[Floats], int], passed: float
) -> float:
    """The training FPR at which that share passes of controls that had no say in the contest.

    A column wins partly because its highest controls happen to be low. So each control is ranked
    on the column that wins without it. If that is always the same column, nothing changes.
    """
    weight = data.weight[~data.positive]
    units = np.arange(len(weight)) if data.groups is None else data.groups[~data.positive]
    part, levels = np.unique(units, return_inverse=True)[1] % PARTS, np.empty(len(weight))
    if not part.any():
        return passed
    for held in (part == k for k in range(part.max() + 1)):
        scores = controls[:, winner(weight * ~held)]
        levels[held] = _share(scores[held], scores, weight, tied=True)
    order = np.argsort(levels)
    too_many = weight[order].cumsum() > passed * ROUNDING * weight.sum()
    return max(float(levels[order][too_many.argmax()] - weight.min() / weight.sum() / 2), 0.0)


def _share(at: Floats, scores: Floats, weight: Floats, tied: bool) -> Floats:
    """Of the weight that scores above each value, with or without that which ties with it."""
    order = np.argsort(-scores)
    running = np.append(0.0, weight[order].cumsum()) / weight.sum()
    return np.asarray(running[np.searchsorted(-scores[order], -at, "right" if tied else "left")])
