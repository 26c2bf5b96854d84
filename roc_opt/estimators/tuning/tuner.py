"""The one tuner: weaken a penalty step by step in every fold, and judge it on held-out rows.

A ridge is chosen by the least held-out loss. A constrained rule then starts at the logistic fit,
under a penalty for leaving it. That is weakened while the held-out TPR stays within one standard
error of the best. The last such penalty wins, if it beats the logistic fit by two.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from roc_opt.arrays import Floats
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.estimators.tuning.folds import Folds
from roc_opt.estimators.tuning.path import Path
from roc_opt.models.goals import FprBudget, WeightedRisk
from roc_opt.models.penalty import Penalty
from roc_opt.problems.weighted import weighted_goal
from roc_opt.progress import progress
from roc_opt_solvers.direct.smooth import without_intercept
from roc_opt_solvers.direct.together import Metric
from roc_opt_solvers.losses import Hinge, Logistic, Loss, Sigmoid
from roc_opt_solvers.program import Regulariser
from roc_opt_solvers.result import Settings

USUAL_PRIOR = 1.0
"""A prior is a ridge in units of one row's cost: scikit-learn's 1 / C, with its default."""
PRIORS = 10.0 ** np.arange(20, -3, -0.5)
LAST_FREEDOM = 0.1
"""A ridge that takes fewer degrees of freedom than this is as good as none."""
STRENGTHS = (1.0, 0.1, 0.01, 0.001, 0.0001)
"""Of the penalty for leaving the logistic fit."""
WIDTH = 4.0
"""A sigmoid judges the two classes at cuts 1 apart. At this width, that gap hardly biases it."""
MOST_ANCHORS = 5
RIDGE_TOLERANCE, CURVE_TOLERANCE = 1e-6, 3e-5


def ridge(training: Training, goals: Sequence[WeightedRisk], prior: float) -> Penalty:
    row_cost = np.mean([goal.risk(1.0, 1.0) for goal in goals])
    l2 = float(prior * row_cost / effective_rows(training.sample.weight))
    return Penalty(l2, metric=training.metric)


def tune_ridge(
    training: Training, loss: Loss, goals: Sequence[WeightedRisk], is_cut: bool = False
) -> Choice:
    """The ridge of weighted problems. A score that ``is_cut`` afresh has only to rank the rows."""
    if loss.counts_rows:
        return Choice(loss, Penalty())
    return best_ridge(Folds.of(training), loss, goals, training.tuning_time(), is_cut)[0]


def best_ridge(
    folds: Folds, loss: Loss, goals: Sequence[WeightedRisk], until: Settings, is_cut: bool = False
) -> tuple[Choice, Floats]:
    """The choice, and each part's rules under it."""
    training, X = folds.training, folds.sample.X
    # A path from a strong ridge would trap a non-convex loss at the constant rule.
    convex = loss if loss.convex else Hinge()
    strongest = max(100, np.einsum("ij,ij->", X, X) / len(X))
    judge: Callable[[Floats], Floats] = partial(folds.held_out_risks, loss=convex, goals=goals)
    if is_cut and isinstance(loss, Logistic) and training.has_many_columns:
        strongest, judge = 3 * max(strongest, len(X)), folds.calibrated_risks
    priors = PRIORS[strongest >= PRIORS]
    if not folds.splits or (training.start is not None and isinstance(loss, Logistic)):
        priors = np.array([USUAL_PRIOR])  # Tables come with their prior.
    elif not loss.convex:
        priors = priors[priors <= USUAL_PRIOR]  # A stronger one can make the constant rule best.
    elif training.start is not None:
        priors = priors[priors >= USUAL_PRIOR]
    rules = _ridge_rules(folds, convex, goals, priors, until)
    if not folds.splits:
        return Choice(loss, ridge(training, goals, USUAL_PRIOR)), next(rules)[1]
    shown = progress(rules, "tuning the ridge", training.verbose, len(priors))
    path = Path.walk(shown, judge, Path.may_recover)
    risks, points = np.average(path.losses, axis=1, weights=path.weight), path.points[path.best]
    table = pd.DataFrame({"l2": path.strengths, "held_out_loss": risks})
    table["chosen"] = table.index == path.best
    fold_rules = FoldRules(folds.rows, folds.splits, points[:-1, :1, :-1], np.ones(1))
    start = points[-1, 0] if loss.convex and training.is_centred else None
    penalty = Penalty(path.strengths[path.best], metric=training.metric)
    return Choice(loss, penalty, fold_rules, table, start), points


def _ridge_rules(
    folds: Folds, loss: Loss, goals: Sequence[WeightedRisk], priors: Floats, until: Settings
) -> Iterator[tuple[float, Floats]]:
    """Out of time it goes straight to the usual prior. The cuts need one fit that is finished."""
    width, start = folds.sample.X.shape[1], folds.training.start
    odds = [np.log((each.risk(1.0, 0.0) + 1e-9) / (each.risk(0.0, 1.0) + 1e-9)) for each in goals]
    first = [np.append(np.zeros(width), b) if start is None else start for b in odds]
    points = np.tile(first, (len(folds.shares), 1, 1))
    for prior in priors:
        is_late = until.expired
        penalty = ridge(folds.training, goals, USUAL_PRIOR if is_late else prior)
        shared = penalty.regulariser(width)
        diagonal = np.append(shared.diagonal, 0.0)
        if not folds.is_wide:
            hessian = folds.hessian(points[-1, 0], goals[0])
            metric = Metric.of(hessian + np.pad(shared.quadratic, (0, 1)))
        else:
            metric = Metric.of_diagonal(folds.hessian_diagonal(points[-1, 0], goals[0]) + diagonal)
        # On separable rows the objective falls with the prior.
        settings = Settings(
            tolerance=RIDGE_TOLERANCE * (min(prior, 1) if folds.is_separable else 1)
        )
        points = folds.solve(goals, loss, [shared] * len(points), points, metric, settings)
        yield penalty.l2, points
        inverse = metric.inverse if metric.inverse.ndim == 1 else metric.inverse.diagonal()
        if is_late or diagonal @ inverse < LAST_FREEDOM:
            return


@dataclass(frozen=True, eq=False)
class Tuning:
    """Logistic regression in each part of the folds, from which constrained rules set out."""

    folds: Folds
    until: Settings
    logistic: Choice
    fits: Floats

    @classmethod
    def of(cls, training: Training) -> "Tuning":
        folds, until = Folds.of(training), training.tuning_time()
        choice, fits = best_ridge(
            folds, Logistic(), [weighted_goal(training.sample, 0.5)], until, True
        )
        return cls(folds, until, replace(choice, keeps_logistic_fit=True), fits)

    @property
    def logistic_coef(self) -> Floats:
        return self.fits[-1, 0, :-1]

    def mirrored(self) -> "Tuning":
        """For the other class, whose coefficients are the negatives of these."""
        own, sample = self.folds.training, self.folds.sample
        start, region = (
            None if own.start is None else -own.start,
            own.region and own.region.negated(),
        )
        training = replace(own, data=own.data.mirrored(), start=start, region=region)
        folds = replace(
            self.folds, training=training, sample=replace(sample, positive=~sample.positive)
        )
        return replace(self, folds=folds, fits=-self.fits)

    def for_curve(self, alphas: Floats, loss: Loss, may_keep_logistic: bool = False) -> Choice:
        """The penalty of constrained problems, or the logistic fit if that is allowed and best."""
        folds = self.folds
        if may_keep_logistic and (folds.is_wide or self.until.expired or not folds.splits):
            return self.logistic
        unit, anchors = one_logit(loss), anchors_of(alphas)
        goals, last = [FprBudget(each) for each in anchors.tolist()], len(folds.splits)
        around = partial(Penalty, center=self.logistic_coef * unit, metric=self._metric(last, unit))
        if not folds.splits:
            return Choice(loss, around(STRENGTHS[0]))
        rules = self._loosened(loss, goals, around.keywords["metric"])
        shown = progress(rules, "tuning", folds.training.verbose, len(STRENGTHS) + 1)
        path = Path.walk(shown, partial(folds.held_out_misses, goals=goals), Path.ends_near_best)
        gain, error = path.gain(0)
        best = max((k for k in path.near_best() if gain[k] > 2 * error[k]), default=0)
        best = best if may_keep_logistic else max(best, min(1, len(gain) - 1))
        table = pd.DataFrame({"l2": path.strengths, "tpr_gain": gain, "standard_error": error})
        table["chosen"] = table.index == best
        if best == 0 and may_keep_logistic:
            return replace(self.logistic, table=table)
        fold_rules = FoldRules(folds.rows, folds.splits, path.points[best][..., :-1], anchors)
        return Choice(loss, around(min(path.strengths[best], STRENGTHS[0])), fold_rules, table)

    def _metric(self, part: int, unit: float) -> Floats:
        """The fit's mean Hessian. That of all rows would hand a fold its held-out labels."""
        goal = weighted_goal(self.folds.training.sample, 0.5)
        hessian = without_intercept(self.folds.hessian(self.fits[part, 0], goal, part))
        hessian += self.logistic.penalty.regulariser(len(hessian)).quadratic
        return np.asarray(hessian / (goal.risk(1.0, 1.0) * unit**2))

    def _loosened(
        self, loss: Loss, goals: list[FprBudget], whole: Floats
    ) -> Iterator[tuple[float, Floats]]:
        """The folds' logistic fits, then their constrained rules at each strength."""
        fits = self.fits[:-1] * (unit := one_logit(loss))
        points = np.repeat(fits, len(goals), axis=1)
        yield np.inf, points
        zeros, settings = np.zeros(len(whole)), replace(self.until, tolerance=CURVE_TOLERANCE)
        units = [Regulariser(self._metric(k, unit), x[0, :-1], zeros) for k, x in enumerate(fits)]
        guide = Metric.of(block_diag(whole, np.eye(1)))
        for strength in self.until.in_time(STRENGTHS):
            metric = replace(guide, inverse=guide.inverse / (strength / 3 + 0.1))
            penalties = [each.scaled(strength) for each in units]
            points = self.folds.solve(goals, loss, penalties, points, metric, settings)
            yield strength, points


def anchors_of(alphas: Floats) -> Floats:
    """The few α at which the folds are fitted, spread over the grid."""
    return spread_over(alphas[alphas < 1].clip(0.002, 0.9) if alphas.min() < 1 else np.array([0.9]))


def spread_over(grid: Floats) -> Floats:
    grid = np.unique(grid)
    count = min(len(grid), MOST_ANCHORS)
    return grid.take(((np.arange(count) + 0.5) * len(grid) / count).astype(int))


def one_logit(loss: Loss) -> float:
    """The length of margin over which the loss does what the logistic does over one unit."""
    return 1.0 if loss.convex else loss.width if isinstance(loss, Sigmoid) else Sigmoid.width
