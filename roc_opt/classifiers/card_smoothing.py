"""The default card: the quick search, on rows that are smoothed against overfitting.

Among thousands of cards, the best on a small sample is mostly the luckiest. So a smooth model of
all the columns gives each row a risk, and the search sees a blend of the labels and those risks.
The labels take over as the sample grows, so the model need not be right.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from roc_opt.algorithms.discrete.points.quick import Merit, search_quickly, shortened
from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.classifiers.candidates import Candidates
from roc_opt.data.dataset import Dataset
from roc_opt.estimators.additive.evidence import EvidenceFit, Group
from roc_opt.features.items import Comparison, Item
from roc_opt.models.cards import Patterns

# The risks weigh as much as the labels of this many cases of the rarer class.
MODEL_CASES = 400
# A smaller sample gets this many made-up rows, in which this share of the cells is borrowed from
# rows whose rank by risk is within about this share of all rows.
MADE_UP_ROWS, BORROWED, NEARBY = 1500, 0.3, 0.15
HASTY_ROWS = 400
# The TPR is averaged over this many standard errors of the FPR on each side of α, or at least over
# this share of α; and the TPR at the cut itself counts this much.
WINDOW, LEAST_WINDOW, BONUS = 3.0, 0.25, 0.2
# The prior spread of a column's log-odds along its trend and along ever shorter waves.
TREND, WAVES = 0.7, (0.15, 0.1, 0.07)
ROUNDS = 6


def smoothed_card(
    offer: Candidates, rows: Dataset, alpha: float, rng: np.random.Generator, hasty: bool
) -> Indices:
    """Each item's points. A card gains by having a cut whose training FPR is just below α.

    A hasty search tunes nothing, makes up fewer rows and never starts again: enough for a fold.
    """
    items, answers, limits = offer.items, offer.answers, offer.limits
    positive, weight = rows.positive, rows.weight * sum(rows.sizes) / rows.weight.sum()
    trust = MODEL_CASES / (MODEL_CASES + min(rows.sizes))
    risk_of = _risk_model(_smooth_basis(items), answers, positive, weight, 2 if hasty else ROUNDS)
    risk = risk_of(answers)
    smooth, smooth_weight = answers, weight
    if len(answers) < (size := HASTY_ROWS if hasty else MADE_UP_ROWS):
        smooth, smooth_weight = _made_up(items, answers, weight, risk, size, rng)
        risk = risk_of(smooth)
    counted = np.array([~positive, positive, ~positive]) * weight * (1 - trust)
    modelled = np.array([1 - risk, risk, 0 * risk]) * smooth_weight * trust
    patterns = Patterns.of(np.vstack([answers, smooth]), *np.hstack([counted, modelled]))
    error = math.sqrt(alpha * (1 - alpha) / rows.sizes[0])
    reach = min(max(WINDOW * error, LEAST_WINDOW * alpha), alpha, 1 - alpha)
    merit = Merit(alpha - reach, alpha + reach, alpha, BONUS)
    points = search_quickly(patterns, limits, merit, hasty)
    return points if hasty else shortened(Patterns.of(answers, *counted[:2]), limits, points)


def _smooth_basis(items: Sequence[Item]) -> Floats:
    """Sums of items, (items, features): smooth curves over a column's cuts, and single answers."""
    cuts: dict[int, list[tuple[float, int, int]]] = {}
    blocks = []
    for k, item in enumerate(items):
        if isinstance(item, Comparison) and not item.blank and item.direction:
            cuts.setdefault(item.column, []).append((item.value, k, item.direction))
        elif item.is_plain:
            blocks.append(([k], np.array([[0.5]])))
    for own in cuts.values():
        _, members, directions = zip(*sorted(own), strict=True)
        rank = np.linspace(0, 1, len(own) + 1)
        waves = [size * np.cos(np.pi * n * rank) for n, size in enumerate(WAVES, 2)]
        trend = TREND * 2 * rank * (1 if len(own) > 1 else 0.6)
        blocks.append((list(members), (np.diff([trend, *waves][: len(own)]) * directions).T))
    basis = [np.zeros((len(items), block.shape[1])) for _, block in blocks]
    for part, (positions, block) in zip(basis, blocks, strict=True):
        part[positions] = block
    return np.hstack(basis or [0.5 * np.eye(len(items))])


def _risk_model(
    basis: Floats, answers: Bools, positive: Bools, weight: Floats, rounds: int
) -> Callable[[Bools], Floats]:
    """Logistic regression, in which the rows choose the ridge of each feature."""
    values = answers.astype(np.float32) @ basis.astype(np.float32)
    groups = [
        Group.new(None, "trend", basis[:, [k]], values[:, [k]], 1.0) for k in range(len(basis.T))
    ]
    fit = EvidenceFit.empty(positive, weight).adding(groups, rounds, most=np.inf)
    coef = sum(group.shapes @ group.coef for group in fit.groups)
    return lambda rows: expit(rows @ coef + fit.intercept)


def _made_up(
    items: Sequence[Item],
    answers: Bools,
    weight: Floats,
    risk: Floats,
    size: int,
    rng: np.random.Generator,
) -> tuple[Bools, Floats]:
    """Copies of the rows, with some cells from others of like risk; and their weights."""
    order, copies = np.argsort(risk, kind="stable"), math.ceil(size / len(risk))
    column = np.unique([item.column for item in items], return_inverse=True)[1]
    rank, shape = np.tile(np.arange(len(risk)), copies), (copies * len(risk), column.max() + 1)
    step = rng.normal(0, NEARBY * len(risk), shape) * (rng.random(shape) < BORROWED)
    lender = order[np.abs(rank[:, None] + step.round().astype(int)).clip(max=len(risk) - 1)]
    return answers[lender[:, column], np.arange(len(items))], weight[order[rank]] / copies
