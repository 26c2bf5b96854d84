"""The fits of each kind of rule to one set of training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.classifiers.point_score import PointScoreClassifier
from roc_opt.data.dataset import Dataset
from roc_opt.errors import InputError
from roc_opt.estimators.constrained import ConstrainedROC
from roc_opt.estimators.cutoff import CutoffROC
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies.aim import Aim
from roc_opt.studies.best_marker import best_marker, most_added
from roc_opt.studies.kinds import ADDITIVE, KERNELS, LOGISTIC, MARKER, POINTS, REQUIRED


def fit_rule(
    kind: str, data: Dataset, aim: Aim, required: Sequence[int], seed: int
) -> ThresholdRule:
    if kind == POINTS:
        card = PointScoreClassifier(aim.alpha, guarantee=aim.guarantee, random_state=seed)
        if required:
            card.set_params(required=[data.source.header.keys[j] for j in required])
            card.set_params(max_items=card.max_items + len(required) - 1)
        return card.fit_dataset(data).rule_
    if kind == REQUIRED:
        return fit_rule(LOGISTIC, data.using(list(required)), aim, (), seed)
    if kind == MARKER and required:
        added = most_added(data, fit_rule(REQUIRED, data, aim, required, seed), required)
        return fit_rule(LOGISTIC, data.using(sorted([*required, added])), aim, (), seed)
    if kind == MARKER:
        return aim.turned_back(best_marker(aim.facing(data), aim))
    return _fit_model(kind, data, aim, seed)[0]


def _fit_model(kind: str, data: Dataset, aim: Aim, seed: int) -> tuple[ThresholdRule, str]:
    """The rule, and a simpler kind if this one came out as that: with no pair, or as logistic."""
    method = CutoffROC if kind == LOGISTIC else ConstrainedROC
    kernel = KERNELS.get(kind, "linear")
    model = method([aim.alpha], kernel=kernel, random_state=seed, verbose=False)
    (rule,) = model.fit_dataset(aim.facing(data)).rules_
    if kernel == "pairwise" and all(len(each.columns) == 1 for each in rule.score.column_terms):
        kind = ADDITIVE
    elif kernel == "linear" and model.loss_ == "logistic":
        kind = LOGISTIC
    return aim.turned_back(rule), kind


@dataclass(frozen=True, eq=False)
class Fitted:
    """A rule, and what it makes of each row of the study, whether it trained on it or not.

    `margins` face the aim, are 0 at the cut, and have the training rows' spread as their unit, so
    that folds can be pooled. A row is `stuck` in a tie too large for any nearby cut to reach.
    """

    rule: ThresholdRule
    called: Bools
    margins: Floats
    stuck: Bools


def fit_kinds(
    kinds: Sequence[str],
    data: Dataset,
    train: Indices,
    aim: Aim,
    required: Sequence[int],
    seed: int,
) -> dict[str, Fitted | str]:
    """Each kind's fit, or the reason why these rows allow none."""
    rows, fits = data.take(train), dict[str, Fitted | str]()
    controls = train[~aim.facing(rows).positive]
    for kind in (each for each in reversed(kinds) if each not in fits):
        try:
            rule, simpler = (
                _fit_model(kind, rows, aim, seed)
                if kind in KERNELS
                else (fit_rule(kind, rows, aim, required, seed), kind)
            )
        except InputError as error:
            fits[kind] = str(error)
            continue
        raw = rule.margins(data.table)
        margins, ordered = aim.side * raw, np.sort(aim.side * raw[controls])
        tied = ordered.searchsorted(margins, "right") - ordered.searchsorted(margins)
        reached = len(ordered) - ordered.searchsorted(margins) <= aim.window[1] * len(ordered)
        stuck = (margins <= 0) & ~reached & (tied > max(1, aim.alpha * len(ordered) / 2))
        spread = np.ptp(np.quantile(margins[train], [0.1, 0.9])) or np.ptp(margins[train]) or 1.0
        fits[kind] = fits[simpler] = Fitted(rule, raw > 0, margins / spread, stuck)
    return fits
