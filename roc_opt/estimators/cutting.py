"""From a curve's solutions to its rules, by way of their held-out scores."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.cuts.held_out import FoldScores, Scored, as_new
from roc_opt.cuts.limits import at_fpr
from roc_opt.estimators.training import Fit, Found, Solved, Training
from roc_opt.estimators.tuning.choice import FoldRules
from roc_opt.rules.risks import Risks
from roc_opt.rules.scores import Score
from roc_opt.rules.segment_cuts import less_cuts


def scored_rows(
    training: Training,
    own: Floats,
    noise: float,
    folds: Sequence[FoldScores],
    divided: Indices | slice = slice(None),
) -> Scored:
    """Rows beyond those that the folds have ``divided`` are too many to be overfitted."""
    data, segments, unseen = training.data, training.data.segments, own.copy()
    strata = data.positive[divided] + 2 * (0 if segments is None else segments.codes[divided])
    unseen[divided] = as_new(own[divided], strata, folds)
    return Scored(data.positive, data.weight, own, unseen if folds else None, noise)


def scored_by(training: Training, coef: Floats, rules: FoldRules | None, point: float) -> Scored:
    """The rows under one of the model's directions, which was fitted at this point of its grid."""
    own = training.scores(coef)
    noise = training.score(coef, 0.0).noise(own)
    if rules is None:
        return scored_rows(training, own, noise, [])
    return scored_rows(training, own, noise, rules.scores(training, point), rules.rows)


def risks_of(scored: Scored) -> Risks | None:
    return None if scored.unseen is None else Risks.of(scored.unseen, scored)


def cut_solutions(
    training: Training, alphas: Floats, solved: Solved, rules: FoldRules | None
) -> Fit:
    """The solutions' directions, each with the intercept that its α calls for."""

    def scores() -> Iterator[Found]:
        for _, places in groupby(range(len(alphas)), lambda k: id(solved[1][k])):
            shared = list(places)
            coef, own = solved[1][shared[0]].coef, alphas[shared]
            scored = scored_by(training, coef, rules, own[0])
            yield from cut_scores(training, partial(training.score, coef), scored, own)

    return Fit({"alpha": alphas}, scores(), solved, in_sample=rules is None)


def cut_scores(
    training: Training, with_intercept: Callable[[float], Score], scored: Scored, alphas: Floats
) -> Iterator[Found]:
    """For each α, the score less its threshold or that of each row's segment; and its values."""
    segments, risks = training.data.segments, risks_of(scored)
    if segments is not None and training.cuts_each_segment:
        for own in np.transpose([at_fpr(scored.take(rows), alphas) for rows in training.members]):
            yield (
                less_cuts(with_intercept(0.0), segments, own),
                scored.own - own[segments.codes],
                risks,
            )
        return
    for cut in at_fpr(scored, alphas, training.members).tolist():
        yield with_intercept(-cut), scored.own - cut, risks and risks.less(cut)
