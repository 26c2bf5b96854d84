"""The fits of all folds at once, for rules with many features.

A Hessian for each step of each fold would cost too much. So each fold's is taken once, and the
rules of all folds and all α move together, by matrix products in which those Hessians set the
scale. Single precision halves the work: these rules only choose a setting, and are never returned.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from roc_opt.arrays import Floats
from roc_opt.estimators.single_precision import Singles, inverse_root, rough_gram, sigmoid, softplus
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt_solvers.losses import Sigmoid
from roc_opt_solvers.result import Settings

LOGISTIC_STEPS, PLAIN_STEPS, SIGMOID_STEPS = 30, 150, 20
LEAST_STEPS = 12
"""The thresholds rest on the logistic fits, so no time limit cuts them shorter."""
LAST_EXCESS = 3e-3
"""In log-odds. One more Newton step from there leaves about its square."""


@dataclass(frozen=True, eq=False)
class FoldFits:
    """The logistic fit on each fold's training rows."""

    rows: TuningRows
    X: Singles
    """The features, and a column of ones."""
    points: Floats
    weight: Floats
    """(folds, rows), beside a ridge of 1; 0 outside the fold's training rows."""
    roots: Floats
    """R for each fold, with RᵀR the inverse of its Hessian; or else one diagonal for them all."""
    hessian: Floats
    """Of the mean objective on all rows."""
    takes_hessians: bool

    @classmethod
    def near(
        cls, point: Floats, rows: TuningRows, l2: float, takes_hessians: bool = True
    ) -> "FoldFits":
        """``l2`` is the ridge beside a mean loss on all rows."""
        X = np.ones((len(rows.sample.X), len(point)), np.float32)
        X[:, :-1] = rows.sample.X
        none = np.empty(0)
        points = np.tile(point, (len(rows.folds), 1))
        return cls(rows, X, points, none, none, none, takes_hessians).under(l2)

    def under(self, l2: float) -> "FoldFits":
        """Refitted from these points, with this ridge."""
        sample = self.rows.sample
        cases = sample.weight / (l2 * sample.weight.sum())
        weight = np.zeros((len(self.points), len(cases)))
        for own, (train, _) in zip(weight, self.rows.folds, strict=True):
            own[train] = cases[train]
        chance = expit(self.scores(self.points.mean(axis=0))).astype(float)
        bend, fits = cases * chance * (1 - chance), replace(self, weight=weight)
        if not self.takes_hessians:
            diagonal = np.einsum("ij,ij,i->j", self.X, self.X, bend.astype(np.float32))
            return replace(fits, roots=1 / np.sqrt(diagonal + self._unit))._fitted()
        left_out = [rough_gram(self.X[own == 0], bend[own == 0]) for own in weight]
        is_partition = ((weight == 0).sum(axis=0) == 1).all()
        whole = np.sum(left_out, axis=0) if is_partition else rough_gram(self.X, bend)
        ridge = self._unit + 1e-5 * whole.diagonal()
        roots = np.array([inverse_root(whole - each, ridge) for each in left_out])
        return replace(fits, roots=roots, hessian=(whole + np.diag(self._unit)) * l2)._fitted()

    def _fitted(self) -> "FoldFits":
        sign = np.where(self.rows.sample.positive, -1, 1).astype(np.float32)
        penalised = np.arange(self.X.shape[1]) < self.X.shape[1] - 1
        signed_weight = (self.weight * sign).astype(np.float32)

        def objective(moves: Floats) -> tuple[float, Floats]:
            points = self.moved(moves)[:, 0]
            wrong, coef = sign * self.scores(points), points * penalised
            value = np.vdot(self.weight, softplus(wrong)) + np.vdot(coef, coef) / 2
            gradients = (signed_weight * sigmoid(wrong)) @ self.X + coef
            return float(value), self._along_moves(gradients[:, None])

        still = np.zeros_like(self.points[:, None])
        steps, tolerance = (LOGISTIC_STEPS, 1e-5) if self.takes_hessians else (PLAIN_STEPS, 1e-6)
        moves = _descend(objective, still, steps, tolerance, self.rows.settings, LEAST_STEPS)
        return replace(self, points=self.moved(moves)[:, 0])

    def scores(self, points: Floats) -> Singles:
        return points.astype(np.float32) @ self.X.T

    def moved(self, moves: Floats) -> Floats:
        """The points (folds, rules, features + 1), after moves whose length is the Hessian's."""
        steps = moves @ self.roots if self.takes_hessians else moves * self.roots
        return np.asarray(self.points[:, None] + steps)

    def _along_moves(self, gradients: Floats | Singles) -> Floats:
        if not self.takes_hessians:
            return gradients * self.roots
        return gradients @ self.roots.transpose(0, 2, 1)

    @cached_property
    def _classes(self) -> list[tuple[Singles, Singles]]:
        """The positives and the negatives: their rows, and their shares (folds, 1, rows)."""
        positive, classes = self.rows.sample.positive, []
        for rows in (positive, ~positive):
            share = self.weight[:, rows] / self.weight[:, rows].sum(axis=1, keepdims=True)
            classes.append((self.X[rows], share.astype(np.float32)[:, None]))
        return classes

    def loosening(
        self, anchors: Floats, strengths: Iterable[float], loss: Sigmoid
    ) -> Iterator[Floats]:
        """The β (folds, anchors, features) of the logistic fits, then of the sigmoid problems at
        each strength of the pull towards them; all in the sigmoid's units."""
        moves = np.zeros((len(self.points), len(anchors), self.X.shape[1]))
        yield self.moved(moves)[..., :-1] * loss.width
        for strength in strengths:
            moves = self._apart._loosened(moves, anchors, strength, 1 / loss.width)
            yield self._apart.moved(moves)[..., :-1] * loss.width

    @cached_property
    def _apart(self) -> "FoldFits":
        """With each fold's Hessian at its own fit. That at a shared point has seen the held-out
        labels, and as a penalty's metric it would hand them to the fold."""
        chance, roots = expit(self.scores(self.points)).astype(float), []
        for bend in self.weight * chance * (1 - chance):
            roots.append(inverse_root(rough_gram(self.X[bend > 0], bend[bend > 0]), self._unit))
        return replace(self, roots=np.array(roots))

    @property
    def _unit(self) -> Floats:
        """A ridge of 1, which spares the intercept."""
        return np.append(np.ones(self.X.shape[1] - 1), 1e-6)

    def _loosened(self, moves: Floats, anchors: Floats, strength: float, gap: float) -> Floats:
        (positives, hits), (negatives, alarms) = self._classes
        # In units of the mean Hessian the pull is a plain ridge.
        scale = np.sqrt(self.weight.sum(axis=1))[:, None, None]
        cuts = np.zeros((*moves.shape[:2], 1), np.float32)

        def objective(scaled: Floats) -> tuple[float, Floats]:
            nonlocal cuts
            points = self.moved(scaled * scale).astype(np.float32).reshape(-1, moves.shape[2])
            high, low = (
                (points @ X.T).reshape(*moves.shape[:2], -1) for X in (positives, negatives)
            )
            cuts, spent = _spending(low, alarms, anchors, cuts)
            missed = sigmoid(cuts + gap - high)
            gained = hits * missed * (1 - missed)
            spent *= gained.sum(axis=2, keepdims=True) / (spent.sum(axis=2, keepdims=True) + 1e-30)
            gradient = spent.reshape(len(points), -1) @ negatives
            gradient -= gained.reshape(len(points), -1) @ positives
            value = (hits * missed).sum(dtype=float) + strength * np.vdot(scaled, scaled) / 2
            slope = self._along_moves(gradient.reshape(moves.shape))
            return value, slope * scale + strength * scaled

        found = _descend(objective, moves / scale, SIGMOID_STEPS, 1e-4, self.rows.settings)
        return np.asarray(found * scale)


def _spending(
    scores: Singles, share: Singles, alphas: Floats, cuts: Singles
) -> tuple[Singles, Singles]:
    """The cuts at which the negatives' mean sigmoid is α, by Newton's method on its log-odds, and
    each row's slope there."""
    column = share.transpose(0, 2, 1)
    for _ in range(50):
        passed = sigmoid(scores - cuts)
        slopes = passed - passed * passed
        spent = (passed @ column).clip(1e-6, 1 - 1e-6)
        excess = logit(spent) - logit(alphas[:, None])
        rate = slopes @ column / (spent * (1 - spent))
        cuts = cuts + (excess / rate.clip(min=0.02)).clip(-3, 3).astype(np.float32)
        if np.abs(excess).max() < LAST_EXCESS:
            break
    slopes *= share
    return cuts, slopes


def _descend(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    steps: int,
    tolerance: float,
    settings: Settings,
    least: int = 0,
) -> Floats:
    """Up to so many steps, of which the ``least`` are taken however late it is."""
    taken = count(1)

    def flat(values: Floats) -> tuple[float, Floats]:
        value, gradient = objective(values.reshape(start.shape))
        return value, gradient.ravel()

    def in_time(_: Floats) -> None:
        if next(taken) >= least and settings.expired:
            raise StopIteration

    options: Any = {"maxfun": steps, "ftol": tolerance}
    how: Any = {"jac": True, "method": "L-BFGS-B", "callback": in_time, "options": options}
    return np.reshape(minimize(flat, start.ravel(), **how).x, start.shape)
