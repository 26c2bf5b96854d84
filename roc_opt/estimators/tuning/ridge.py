"""The ridge of a weighted problem, chosen by its held-out loss."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.data.folds import Fold
from roc_opt.data.sample import Sample
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.estimators.tuning.rows import TuningRows, smooth_program
from roc_opt.models.goals import WeightedRisk
from roc_opt.models.penalty import Penalty
from roc_opt.models.statement import ZeroOne
from roc_opt.parallel import run_tasks
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.losses import Hinge, Loss

PRIORS = np.array([100, 30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003])
"""Ridges in units of one row's cost: scikit-learn's 1 / C."""
USUAL_PRIOR = 1.0


def ridge(sample: Sample, goals: Sequence[WeightedRisk], prior: float) -> Penalty:
    row_cost = np.mean([goal.risk(1.0, 1.0) for goal in goals])
    return Penalty(l2=float(prior * row_cost / effective_rows(sample.weight)))


@dataclass(frozen=True, eq=False)
class RidgeSearch:
    points: Floats
    """Shape (folds, goals, priors, features + 1)."""
    losses: Floats
    """The held-out risk at each prior."""
    best: int

    @classmethod
    def run(
        cls, rows: TuningRows, loss: Loss, goals: Sequence[WeightedRisk], training: Training
    ) -> "RidgeSearch":
        tasks = [(rows, fold, loss, goals) for fold in rows.folds]
        paths = run_tasks(_fold_path, tasks, training.n_jobs, "tuning the ridge", training.verbose)
        points, losses = np.array([path[0] for path in paths]), np.vstack([p[1] for p in paths])
        weight = np.concatenate([rows.sample.weight[test] for _, test in rows.folds])
        mean = weight @ losses / weight.sum()
        # The prior of tables was set on all rows, so these folds would flatter a weaker one.
        allowed = mean if training.start is None else mean[PRIORS >= USUAL_PRIOR]
        return cls(points, mean, int(allowed.argmin()))


def tune_ridge(training: Training, loss: Loss, goals: Sequence[WeightedRisk]) -> Choice:
    if isinstance(loss, ZeroOne):
        return Choice(loss, Penalty())
    rows = TuningRows.of_features(training)
    if not rows.folds:
        return Choice(loss, ridge(training.sample, goals, USUAL_PRIOR))
    # A path from a strong ridge would trap a non-convex loss at the constant rule.
    search = RidgeSearch.run(rows, loss if loss.convex else Hinge(), goals, training)
    if rows.settings.expired:  # The paths were cut short, and say nothing.
        return Choice(loss, ridge(training.sample, goals, USUAL_PRIOR))
    penalties = [ridge(training.sample, goals, prior) for prior in PRIORS]
    table = pd.DataFrame({"l2": [each.l2 for each in penalties], "held_out_loss": search.losses})
    table["chosen"] = table.index == search.best
    fold_rules = FoldRules(rows, search.points[:, :1, search.best, :-1], np.ones(1))
    return Choice(loss, penalties[search.best], fold_rules, table)


def _fold_path(
    rows: TuningRows, fold: Fold, loss: Loss, goals: Sequence[WeightedRisk]
) -> tuple[Floats, Floats]:
    """The rules (goals, priors, features + 1), and their held-out losses (rows, priors)."""
    train, test = rows.sample.take(fold[0]), rows.sample.take(fold[1])
    n_features = train.X.shape[1]
    points = np.empty((len(goals), len(PRIORS), n_features + 1))
    losses = np.zeros((len(test.X), len(PRIORS)))
    for goal, path in zip(goals, points, strict=True):
        program, result = smooth_program(train, goal, loss, Penalty(), rows.region), COLD
        for k, prior in enumerate(PRIORS):
            regulariser = ridge(train, goals, prior).regulariser(n_features)
            result = solve_smooth(replace(program, regulariser=regulariser), result, rows.settings)
            path[k] = result.point
        margins = np.where(test.positive, 1, -1)[:, None] * (test.X @ path[:, :-1].T + path[:, -1])
        cost = np.where(test.positive, 1 - goal.weight, goal.weight)
        losses += cost[:, None] * loss.value(margins) / len(goals)
    return points, losses
