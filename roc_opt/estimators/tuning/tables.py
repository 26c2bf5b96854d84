"""How far additive and pairwise rules may stray from their logistic fit.

The question is that of shrinkage.py, but these rules come with their prior, and their class is
rich enough that the logistic fit is seldom wrong. So it is kept unless the folds clearly beat it.
"""

from dataclasses import replace

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.estimators.tuning.fold_fits import FoldFits
from roc_opt.estimators.tuning.held_out import HeldOut, anchors_of
from roc_opt.estimators.tuning.ridge import USUAL_PRIOR, logistic_choice, logistic_program
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt.estimators.tuning.shrinkage import tune_shrinkage
from roc_opt.models.penalty import Penalty
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.direct.smooth import without_intercept
from roc_opt_solvers.losses import Sigmoid
from roc_opt_solvers.result import Result, Status

STRENGTHS = np.array([np.inf, 0.5, 0.1, 0.02, 0.004])
STANDARD_ERRORS, LEAST_GAIN = 1.5, 0.002
"""The held-out gain in TPR that it takes to leave the logistic fit."""
FEWEST_EVENTS = 50
MOST_ROWS_OF_A_CLASS = 25_000


def tune_tables(training: Training, alphas: Floats, loss: Sigmoid | None = None) -> Choice:
    """The pull of the sigmoid rules towards the logistic fit, or that fit unless they beat it.

    Without a loss it is always that fit, and the folds only measure its overfitting.
    """
    assert training.start is not None
    sample, rows = training.sample, TuningRows.of(training, MOST_ROWS_OF_A_CLASS)
    keep_logistic = logistic_choice(sample, USUAL_PRIOR)
    if not rows.folds or (rows.settings.expired and rows.hardly_overfits):
        return keep_logistic
    fits = FoldFits.near(training.start, rows, 1 / effective_rows(sample.weight))
    if loss is None:
        return replace(keep_logistic, fold_rules=_logistic_rules(fits))
    anchors = anchors_of(alphas)
    tried = STRENGTHS[1:] if min(training.data.sizes) >= FEWEST_EVENTS else ()
    coefs, held_out = HeldOut.while_gaining(rows, fits.loosening(anchors, tried, loss), anchors, 2)
    gain, error = held_out.gain(0)
    best = int(np.where(gain > np.maximum(STANDARD_ERRORS * error, LEAST_GAIN), gain, 0).argmax())
    table = held_out.table(STRENGTHS, best)
    if best == 0:
        return replace(keep_logistic, fold_rules=_logistic_rules(fits), table=table)
    if rows.region is not None:  # These moves ignored it, and only show that there is a gain.
        return tune_shrinkage(training, alphas, loss, may_keep_logistic=True)
    full, width = fits.hessian, loss.width
    metric = without_intercept(full) + np.diag(1e-5 * full.diagonal()[:-1])
    center = training.start[:-1] * width
    penalty = Penalty(float(STRENGTHS[best]), center=center, metric=metric / width**2)
    return Choice(loss, penalty, FoldRules(rows, coefs[:, :, best], anchors), table)


def _logistic_rules(fits: FoldFits) -> FoldRules:
    """The folds' fits, moved into the region if there is one."""
    rows, points = fits.rows, fits.points.copy()
    for point, (train, _) in zip(points, rows.folds if rows.region else [], strict=False):
        program = logistic_program(rows.sample.take(train), USUAL_PRIOR, rows.region)
        point[:] = solve_smooth(program, Result(Status.FEASIBLE, point), rows.settings).point
    return FoldRules(rows, points[:, None, :-1], np.ones(1))
