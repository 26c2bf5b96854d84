"""How far additive and pairwise rules may stray from their logistic fit.

The question is that of shrinkage.py, but these rules have hundreds of features, and come with
their prior. So each fold's Hessian is taken once, and the rules of all folds and all α move
together, by matrix products in which those Hessians set the scale.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from roc_opt.arrays import Floats
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.additive.evidence import Singles, gram, inverse_root, softplus
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.estimators.tuning.ridge import ridge
from roc_opt.estimators.tuning.rows import TuningRows, smooth_program
from roc_opt.estimators.tuning.shrinkage import tune_shrinkage
from roc_opt.models.penalty import Penalty
from roc_opt.problems.weighted import weighted_goal
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.losses import Logistic, Sigmoid
from roc_opt_solvers.result import Result, Status

STRENGTHS = (0.5, 0.1, 0.02, 0.004)
STANDARD_ERRORS, LEAST_GAIN = 1.5, 0.002
"""The held-out gain in TPR that it takes to leave the logistic fit."""
FEWEST_EVENTS = 50
MOST_ANCHORS, MOST_ITERATIONS = 5, 15
MOST_ROWS_OF_A_CLASS = 25_000


@dataclass(frozen=True, eq=False)
class FoldFits:
    """The logistic fit on each fold's training rows."""

    rows: TuningRows
    X: Singles
    """The features, and a column of ones."""
    weight: Floats
    """(folds, rows), in cases; 0 outside the fold's training rows."""
    points: Floats
    roots: Floats
    """R for each fold, with RᵀR the inverse of its Hessian."""
    hessian: Floats
    """Of the mean objective on all rows."""

    @classmethod
    def near(cls, point: Floats, rows: TuningRows, prior: float) -> "FoldFits":
        """``prior`` is the ridge beside a mean loss."""
        sample, size = rows.sample, len(point)
        X = np.ones((len(sample.X), size), np.float32)
        X[:, :-1] = sample.X
        cases = sample.weight / (prior * sample.weight.sum())
        chance = expit(X @ point.astype(np.float32)).astype(float)
        bend, unit = cases * chance * (1 - chance), np.append(np.ones(size - 1), 1e-6)
        whole, weight, roots = gram(X, bend), np.zeros((len(rows.folds), len(X))), []
        for own, (train, _) in zip(weight, rows.folds, strict=True):
            own[train] = cases[train]
            left_out = gram(X[own == 0], bend[own == 0])
            roots.append(inverse_root(whole - left_out, unit + 1e-5 * whole.diagonal()))
        points = np.tile(point, (len(weight), 1))
        return cls(
            rows, X, weight, points, np.array(roots), (whole + np.diag(unit)) * prior
        )._fitted()

    def _fitted(self) -> "FoldFits":
        sign = np.where(self.rows.sample.positive, -1, 1).astype(np.float32)
        penalised = np.arange(self.X.shape[1]) < self.X.shape[1] - 1

        def objective(moves: Floats) -> tuple[float, Floats]:
            points = self.moved(moves)[:, 0]
            wrong, coef = sign * self.scores(points), points * penalised
            slopes = (self.weight * (sign * expit(wrong))).astype(np.float32)
            value = np.vdot(self.weight, softplus(wrong)) + np.vdot(coef, coef) / 2
            return float(value), self.along_moves((slopes @ self.X + coef)[:, None])

        moves = _descend(objective, np.zeros_like(self.points[:, None]), 1e-5)
        return replace(self, points=self.moved(moves)[:, 0])

    def rules(self) -> FoldRules:
        """The same fits, moved into the region if there is one."""
        rows, points = self.rows, self.points.copy()
        for point, (train, _) in zip(points, rows.folds if rows.region else [], strict=False):
            sample = rows.sample.take(train)
            goal = weighted_goal(sample, 0.5)
            program = smooth_program(
                sample, goal, Logistic(), ridge(sample, [goal], 1), rows.region
            )
            point[:] = solve_smooth(program, Result(Status.FEASIBLE, point), rows.settings).point
        return FoldRules(rows, points[:, None, :-1], np.ones(1))

    def scores(self, points: Floats) -> Singles:
        return points.astype(np.float32) @ self.X.T

    def moved(self, moves: Floats) -> Floats:
        """The points (folds, rules, features + 1), after moves whose length is the Hessian's."""
        return np.asarray(self.points[:, None] + moves @ self.roots)

    def along_moves(self, gradients: Floats) -> Floats:
        return gradients @ self.roots.transpose(0, 2, 1)


def tune_tables(training: Training, alphas: Floats, loss: Sigmoid | None = None) -> Choice:
    """The pull of the sigmoid rules towards the logistic fit, or that fit unless they beat it.

    Without a loss it is always that fit, and the folds only measure its overfitting.
    """
    assert training.start is not None
    sample, rows = training.sample, TuningRows.of(training, MOST_ROWS_OF_A_CLASS)
    keep_logistic = Choice(
        Logistic(), ridge(sample, [weighted_goal(sample, 0.5)], 1.0), keeps_logistic_fit=True
    )
    if not rows.folds:
        return keep_logistic
    fits = FoldFits.near(training.start, rows, 1 / effective_rows(sample.weight))
    anchors = _anchors(alphas)
    moves = np.zeros((len(rows.folds), len(anchors), len(training.start)))
    points, table = [fits.moved(moves)], [(np.inf, 0.0, 0.0)]
    if loss is None:
        return replace(keep_logistic, fold_rules=fits.rules())
    baseline, weight = _found(fits, points[0], anchors)
    for strength in STRENGTHS if len(weight) and min(training.data.sizes) >= FEWEST_EVENTS else ():
        if rows.settings.expired:
            break
        moves = _loosened(fits, moves, anchors, strength, loss)
        points.append(fits.moved(moves))
        gains = _found(fits, points[-1], anchors)[0] - baseline
        gain = np.average(gains, weights=weight)
        error = np.sqrt(np.average((gains - gain) ** 2, weights=weight) / effective_rows(weight))
        table.append((strength, gain, error))
        # A looser pull is worth its time only while the gain grows.
        if gain < max(table[-2][1], error):
            break
    strengths, gain, error = np.transpose(table)
    best = int(np.where(gain > np.maximum(STANDARD_ERRORS * error, LEAST_GAIN), gain, 0).argmax())
    frame = pd.DataFrame({"l2": strengths, "tpr_gain": gain, "standard_error": error})
    frame["chosen"] = frame.index == best
    if best == 0:
        return replace(keep_logistic, fold_rules=fits.rules(), table=frame)
    if rows.region is not None:  # These moves ignored it, and only show that there is a gain.
        return tune_shrinkage(training, alphas, loss, may_keep_logistic=True)
    # The intercept is free, so only the curvature left after it has adjusted counts.
    full, width = fits.hessian, loss.width
    metric = full[:-1, :-1] - np.outer(full[-1, :-1], full[-1, :-1]) / full[-1, -1]
    metric += np.diag(1e-5 * full.diagonal()[:-1])
    penalty = Penalty(strengths[best], center=training.start[:-1] * width, metric=metric / width**2)
    return Choice(loss, penalty, FoldRules(rows, points[best][..., :-1] * width, anchors), frame)


def _loosened(
    fits: FoldFits, moves: Floats, anchors: Floats, strength: float, loss: Sigmoid
) -> Floats:
    """The moves (folds, anchors, features + 1) that minimise the sigmoid problems at this pull."""
    positive = fits.rows.sample.positive
    classes = [fits.X[positive], fits.X[~positive]]
    hits, alarms = (
        (own / own.sum(axis=1, keepdims=True)).astype(np.float32)[:, None]
        for own in (fits.weight[:, positive], fits.weight[:, ~positive])
    )
    # In units of the mean Hessian the pull is a plain ridge.
    scale, gap = np.sqrt(fits.weight.sum(axis=1))[:, None, None], 1 / loss.width
    cuts = np.zeros((*moves.shape[:2], 1), np.float32)

    def objective(scaled: Floats) -> tuple[float, Floats]:
        nonlocal cuts
        points = fits.moved(scaled * scale).astype(np.float32).reshape(-1, moves.shape[2])
        high, low = ((points @ X.T).reshape(*moves.shape[:2], -1) for X in classes)
        cuts, passed = _spending(low, alarms, anchors, cuts)
        missed = _sigmoid(cuts + gap - high)
        gained, spent = hits * missed * (1 - missed), alarms * passed * (1 - passed)
        spent *= gained.sum(axis=2, keepdims=True) / (spent.sum(axis=2, keepdims=True) + 1e-30)
        gradient = spent.reshape(len(points), -1) @ classes[1]
        gradient -= gained.reshape(len(points), -1) @ classes[0]
        value = (hits * missed).sum(dtype=float) + strength * np.vdot(scaled, scaled) / 2
        return value, fits.along_moves(gradient.reshape(moves.shape)) * scale + strength * scaled

    return np.asarray(_descend(objective, moves / scale, 1e-4) * scale)


def _spending(
    scores: Singles, share: Singles, alphas: Floats, cuts: Singles
) -> tuple[Singles, Singles]:
    """The cuts at which the negatives' mean sigmoid is α, by Newton's method on its log-odds."""
    for _ in range(50):
        passed = _sigmoid(scores - cuts)
        spent = (share * passed).sum(axis=2, keepdims=True).clip(1e-6, 1 - 1e-6)
        excess = logit(spent) - logit(alphas[:, None])
        if np.abs(excess).max() < 1e-4:
            break
        slope = (share * passed * (1 - passed)).sum(axis=2, keepdims=True) / (spent * (1 - spent))
        cuts = cuts + (excess / slope.clip(min=0.02)).clip(-3, 3).astype(np.float32)
    return cuts, passed


def _sigmoid(z: Singles) -> Singles:
    """By tanh, which NumPy vectorises."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * z))


def _descend(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, tolerance: float
) -> Floats:
    def flat(values: Floats) -> tuple[float, Floats]:
        value, gradient = objective(values.reshape(start.shape))
        return value, gradient.ravel()

    options: Any = {"maxfun": MOST_ITERATIONS, "ftol": tolerance}
    found = minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.reshape(found.x, start.shape)


def _found(fits: FoldFits, points: Floats, anchors: Floats) -> tuple[Floats, Floats]:
    """How often the folds' rules find each held-out positive near their α, and its weight."""
    sample, found, weights = fits.rows.sample, [np.empty(0)], [np.empty(0)]
    for own, (_, test) in zip(points, fits.rows.folds, strict=True):
        positive, weight = sample.positive[test], sample.weight[test]
        if positive.all():
            continue
        calls = []
        for scores, alpha in zip(own @ fits.X[test].T, anchors, strict=True):
            nearby = alpha + min(0.3 * alpha, 0.1 * (1 - alpha)) * np.linspace(-1, 1, 9)
            calls.append(
                scores[positive] > threshold_at_fpr(scores, positive, weight, nearby)[:, None]
            )
        found.append(np.mean(calls, axis=(0, 1)))
        weights.append(weight[positive])
    return np.concatenate(found), np.concatenate(weights)


def _anchors(alphas: Floats) -> Floats:
    inner = np.unique(alphas.clip(0.002, 0.9))
    count = min(len(inner), MOST_ANCHORS)
    return inner.take(((np.arange(count) + 0.5) * len(inner) / count).astype(int))
