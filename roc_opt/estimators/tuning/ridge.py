"""The ridge of a weighted problem, chosen by its held-out loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.sample import Sample
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.estimators.tuning.fold_fits import FoldFits
from roc_opt.estimators.tuning.rows import TuningRows, events, smooth_program
from roc_opt.models.goals import WeightedRisk
from roc_opt.models.penalty import Penalty
from roc_opt.models.statement import ZeroOne
from roc_opt.parallel import run_tasks
from roc_opt.problems.weighted import weighted_goal
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.losses import Hinge, Logistic, Loss
from roc_opt_solvers.program import MarginProgram, Region

PRIORS = np.array([100, 30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003])
"""Ridges in units of one row's cost: scikit-learn's 1 / C."""
PRIORS_OF_MANY = (*10.0 ** np.arange(20, 2, -1), 300)
"""Hundreds of features may need the last two as well, and features in large units the others."""
ENOUGH_EVENTS = 10.0
"""Below this many rows of the rarer class for each feature, the usual ridge grows in proportion."""
USUAL_PRIOR = 1.0
MOST_FOR_HESSIANS = 600
"""With more features, the steps that a Hessian saves cost less than it does."""
STRONGEST_A_VARIANCE = 10.0
"""A prior above so many times the features' summed variance leaves next to no rule."""


def ridge(sample: Sample, goals: Sequence[WeightedRisk], prior: float) -> Penalty:
    row_cost = np.mean([goal.risk(1.0, 1.0) for goal in goals])
    return Penalty(l2=float(prior * row_cost / effective_rows(sample.weight)))


def logistic_program(sample: Sample, prior: float, region: Region | None) -> MarginProgram:
    goal = weighted_goal(sample, 0.5)
    return smooth_program(sample, goal, Logistic(), ridge(sample, [goal], prior), region)


def logistic_choice(sample: Sample, prior: float) -> Choice:
    """Plain logistic regression, in place of a constrained problem for each α."""
    penalty = ridge(sample, [weighted_goal(sample, 0.5)], prior)
    return Choice(Logistic(), penalty, keeps_logistic_fit=True)


@dataclass(frozen=True, eq=False)
class RidgeSearch:
    priors: Floats
    points: Floats
    """Shape (folds, goals, priors, features + 1)."""
    losses: Floats
    """The held-out risk at each prior."""
    best: int
    is_sound: bool = True
    """False if time cut the paths short, so that they say nothing."""

    @property
    def mean_point(self) -> Floats:
        """Of the folds' rules for the first goal, at the best prior."""
        return np.asarray(self.points[:, 0, self.best].mean(axis=0))

    @classmethod
    def run(
        cls, rows: TuningRows, loss: Loss, goals: Sequence[WeightedRisk], training: Training
    ) -> "RidgeSearch":
        # The prior of tables was set on all rows, so these folds would flatter a weaker one.
        priors = PRIORS if training.start is None else PRIORS[PRIORS >= USUAL_PRIOR]
        if rows.has_many_features:
            priors = np.r_[PRIORS_OF_MANY, priors]
            priors = priors[priors <= max(STRONGEST_A_VARIANCE * rows.spread, priors[-1])]
            priors = priors[(priors <= PRIORS_OF_MANY[-2]) | (not training.standardised)]
        if rows.fits_together and isinstance(loss, Logistic):
            return cls.while_gaining(rows, goals, priors)
        tasks = [(rows, train, loss, goals, priors) for train, _ in rows.folds]
        paths = run_tasks(_fold_path, tasks, training.n_jobs, "tuning the ridge", training.verbose)
        losses = _held_out_risks(rows, loss, goals, points := np.array(paths))
        return cls(priors, points, losses, int(losses.argmin()), not rows.settings.expired)

    @classmethod
    def while_gaining(
        cls, rows: TuningRows, goals: Sequence[WeightedRisk], priors: Floats
    ) -> "RidgeSearch":
        """Logistic fits of all folds at once, under a ridge that weakens until they get worse."""
        paths, losses = [], list[float]()
        for points in zip(*(_together(rows, goal, goals, priors) for goal in goals), strict=True):
            paths.append(np.stack(points, axis=1)[:, :, None])
            losses.append(_held_out_risks(rows, Logistic(), goals, paths[-1]).item())
            if losses[-1] > min(losses) or rows.settings.expired:
                break
        tried = priors[: len(losses)], np.concatenate(paths, axis=2), np.array(losses)
        return cls(*tried, int(np.argmin(losses)))


def tune_ridge(
    training: Training, loss: Loss, goals: Sequence[WeightedRisk], rows: TuningRows | None = None
) -> Choice:
    if isinstance(loss, ZeroOne):
        return Choice(loss, Penalty())
    rows = rows or TuningRows.of_features(training)
    if not rows.folds:
        return Choice(loss, ridge(training.sample, goals, USUAL_PRIOR))
    search = None
    if not rows.settings.expired:
        # A path from a strong ridge would trap a non-convex loss at the constant rule.
        search = RidgeSearch.run(rows, loss if loss.convex else Hinge(), goals, training)
    if search is None or not search.is_sound:
        if rows.hardly_overfits or not rows.suits_single_precision:
            return Choice(loss, ridge(training.sample, goals, USUAL_PRIOR))
        # Out of time, one quick logistic fit in each fold still shows the overfitting.
        prior = max(USUAL_PRIOR, ENOUGH_EVENTS * rows.spread / events(rows.sample))
        search = RidgeSearch.while_gaining(rows, goals, np.array([prior]))
    penalties = [ridge(training.sample, goals, prior) for prior in search.priors]
    table = pd.DataFrame({"l2": [each.l2 for each in penalties], "held_out_loss": search.losses})
    table["chosen"] = table.index == search.best
    fold_rules = FoldRules(rows, search.points[:, :1, search.best, :-1], np.ones(1))
    start = None
    if (
        rows.fits_together
        and training.standardised
        and len(goals) == 1
        and isinstance(loss, Logistic)
    ):
        start = search.mean_point
    return Choice(loss, penalties[search.best], fold_rules, table, start=start)


def _fold_path(
    rows: TuningRows, train: Indices, loss: Loss, goals: Sequence[WeightedRisk], priors: Floats
) -> Floats:
    """One fold's rules, shape (goals, priors, features + 1)."""
    sample = rows.sample.take(train)
    n_features = sample.X.shape[1]
    points = np.zeros((len(goals), len(priors), n_features + 1))
    for goal, path in zip(goals, points, strict=True):
        program, result = smooth_program(sample, goal, loss, Penalty(), rows.region), COLD
        for k, prior in enumerate(() if rows.settings.expired else priors):
            regulariser = ridge(sample, goals, prior).regulariser(n_features)
            result = solve_smooth(replace(program, regulariser=regulariser), result, rows.settings)
            path[k] = result.point
    return points


def _together(
    rows: TuningRows, goal: WeightedRisk, goals: Sequence[WeightedRisk], priors: Floats
) -> Iterator[Floats]:
    """The folds' logistic rules at each prior in turn, shape (folds, features + 1)."""
    sample = rows.sample
    cost = sample.weight * _costs(sample.positive, goal)
    weighted = replace(rows, sample=replace(sample, weight=cost))
    first, *later = (ridge(sample, goals, each).l2 / goal.risk(1.0, 1.0) for each in priors)
    constant = np.append(0 * sample.X[0], logit(np.average(sample.positive, weights=cost)))
    takes_hessians = sample.X.shape[1] <= MOST_FOR_HESSIANS and rows.has_time_for_hessians
    fits = FoldFits.near(constant, weighted, first, takes_hessians)
    yield fits.points
    for l2 in later:
        fits = fits.under(l2)
        yield fits.points


def _held_out_risks(
    rows: TuningRows, loss: Loss, goals: Sequence[WeightedRisk], points: Floats
) -> Floats:
    """At each prior, of rules of shape (folds, goals, priors, features + 1)."""
    total, weight = np.zeros(points.shape[2]), 0.0
    for own, (_, tested) in zip(points, rows.folds, strict=True):
        test = rows.sample.take(tested)
        weight += test.weight.sum()
        for goal, path in zip(goals, own, strict=True):
            margins = np.where(test.positive, 1, -1) * (path[:, :-1] @ test.X.T + path[:, -1:])
            total += loss.value(margins) @ (test.weight * _costs(test.positive, goal))
    return total / (weight * len(goals))


def _costs(positive: Bools, goal: WeightedRisk) -> Floats:
    return np.where(positive, 1 - goal.weight, goal.weight)
