"""How far the constrained rules may stray from logistic regression."""

from dataclasses import replace

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.curves.thresholds import tpr_at_fpr
from roc_opt.data.folds import Fold
from roc_opt.data.sample import Sample
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.estimators.tuning.ridge import USUAL_PRIOR, ridge
from roc_opt.estimators.tuning.rows import TuningRows, smooth_program
from roc_opt.models.goals import FprBudget
from roc_opt.models.penalty import Penalty
from roc_opt.parallel import run_tasks
from roc_opt.problems.weighted import weighted_goal
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.losses import Logistic, Loss, Sigmoid
from roc_opt_solvers.result import Result, Settings

STRENGTHS = np.array([3, 0.3, 0.03, 0.003])


def tune_shrinkage(training: Training, alphas: Floats, loss: Loss | None) -> Choice:
    sample, rows = training.sample, TuningRows.of(training)
    anchors = np.array([0.01, 0.05, 0.1, 0.2])
    tried = loss or Sigmoid(0.5)
    tasks = [(rows.sample, fold, tried, anchors, rows.settings) for fold in rows.folds]
    paths = run_tasks(_fold_paths, tasks, training.n_jobs, "tuning", training.verbose)
    best, table = 0 if loss is None else 1, None
    if len(paths) > 1:
        tpr = np.array([path[1] for path in paths]).mean(axis=2)
        gain = tpr - tpr[:, :1]
        merit = gain.mean(0) - gain.std(0, ddof=1) / np.sqrt(len(gain))
        best += int(merit[best:].argmax())
        table = pd.DataFrame({"l2": [np.inf, *STRENGTHS], "held_out_gain": gain.mean(0)})
    fold_rules = (
        FoldRules(rows, np.array([path[0][best] for path in paths]), anchors) if paths else None
    )
    if best == 0:
        return Choice(
            Logistic(),
            ridge(sample, [weighted_goal(sample, 0.5)], USUAL_PRIOR),
            fold_rules,
            table,
            True,
        )
    _, pull = _pull_to_logistic(sample, training.settings)
    return Choice(tried, replace(pull, l2=float(STRENGTHS[best - 1])), fold_rules, table)


def _pull_to_logistic(sample: Sample, settings: Settings) -> tuple[Result, Penalty]:
    goal = weighted_goal(sample, 0.5)
    fit = solve_smooth(
        smooth_program(sample, goal, Logistic(), ridge(sample, [goal], USUAL_PRIOR)), COLD, settings
    )
    assert fit.point is not None
    assert fit.curvature is not None
    H = 2 * fit.curvature
    return fit, Penalty(
        1.0,
        center=fit.point[:-1],
        metric=H[:-1, :-1] - np.outer(H[-1, :-1], H[-1, :-1]) / H[-1, -1],
    )


def _fold_paths(
    sample: Sample, fold: Fold, loss: Loss, anchors: Floats, settings: Settings
) -> tuple[Floats, Floats]:
    train, test = sample.take(fold[0]), sample.take(fold[1])
    fit, pull = _pull_to_logistic(train, settings)
    coef = np.tile(pull.center, (len(STRENGTHS) + 1, len(anchors), 1))
    tpr = np.zeros(coef.shape[:2])
    for k, alpha in enumerate(anchors):
        result = fit
        for i, strength in enumerate(STRENGTHS):
            program = smooth_program(train, FprBudget(alpha), loss, replace(pull, l2=strength))
            result = solve_smooth(program, replace(result, curvature=None), settings)
            coef[i + 1, k] = result.point[:-1]
        if test.positive.any() and not test.positive.all():
            tpr[:, k] = [
                tpr_at_fpr(test.X @ c, test.positive, test.weight, alpha)[0] for c in coef[:, k]
            ]
    return coef, tpr
