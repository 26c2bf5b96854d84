"""The rule on one column, with an allowance for the luck of the column that wins."""

from collections.abc import Callable, Sequence

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.cuts.calibration import logistic, platt
from roc_opt.cuts.held_out import Scored, as_new
from roc_opt.cuts.limits import at_fpr
from roc_opt.cuts.steps import share_above
from roc_opt.data.arguments import ROUNDING
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import DEFAULT_FOLDS, make_folds
from roc_opt.errors import InputError
from roc_opt.features.encoding import Encoding
from roc_opt.guarantees.bounds import Bounds
from roc_opt.rules.digits import printable_on_features
from roc_opt.rules.risks import Risks
from roc_opt.rules.scores import LinearScore
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies.aim import Aim
from roc_opt.studies.markers import scored_markers

# AUC settles near-ties between markers, as a few rows decide the end of a curve.
SHARE_OF_AUC = 0.25


def best_marker(data: Dataset, aim: Aim) -> ThresholdRule:
    """The cut on one column that does best on these rows, which face the aim."""
    markers = list(scored_markers(data))
    every = np.column_stack([features @ coef for _, coef, features in markers])
    winner, controls = _contest(every, data, aim), ~data.positive
    term, coef, features = markers[winner(data.weight[controls])]
    scores, folds = features @ coef, []
    # A column wins partly because its highest controls happen to be low.
    for train, test in make_folds(DEFAULT_FOLDS, data.positive, data.groups):
        weight = data.weight * np.isin(np.arange(len(scores)), train)
        folds.append((train, test, every[:, winner(weight[controls])]))
    score = LinearScore(Encoding(data.source.header, (term,)), coef, 0.0)
    unseen = as_new(scores, data.positive, folds)
    scored = Scored(data.positive, data.weight, scores, unseen, score.noise(scores))
    rule = ThresholdRule(
        score=score,
        threshold=float(at_fpr(scored, aim.alpha)),
        labels=data.labels,
        bounds=Bounds(max_fpr=aim.alpha),
        method="single marker",
        risks=Risks.of(unseen, data),
    )
    return printable_on_features(rule, features, scores)


def most_added(data: Dataset, base: ThresholdRule, required: Sequence[int]) -> int:
    """The other column with the largest score statistic, given the rule on the required ones."""
    scores = base.scores(data.table)
    slope, shift = platt(scores, data.positive, data.weight)
    chance, known, gains = logistic(slope * scores + shift), np.vander(scores, 2), {}
    root = np.sqrt(data.weight * chance * (1 - chance))
    for term, coef, features in scored_markers(data):
        if term.column not in required:
            own = features @ coef
            own = own - known @ np.linalg.lstsq(known * root[:, None], own * root)[0]
            spread = float(np.linalg.norm(own * root)) or np.inf
            gains[term.column] = abs(own @ (data.weight * (data.positive - chance))) / spread
    if not gains:
        raise InputError("Only the required columns vary.")
    return max(gains, key=gains.__getitem__)


def _contest(scores: Floats, data: Dataset, aim: Aim) -> Callable[[Floats], int]:
    """Which column of scores wins, for any weights of the controls."""
    controls, cases = scores[~data.positive].T, scores[data.positive].T
    order, weight = np.argsort(-controls), data.weight[data.positive]
    at = np.take_along_axis(controls, order, 1)
    above, reached = (
        np.array([share_above(*pair, weight, tied) for pair in zip(at, cases, strict=True)])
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
