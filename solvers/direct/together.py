"""Many smooth programs on the same rows, minimised in step with each other.

One matrix product gives the margins of all the rules, and another their gradients, so the table is
read once for all of them. Each rule then takes its own quasi-Newton step (L-BFGS). The programs
differ in their costs and budgets, and those of different folds in their weights and penalties too.
They have no l1 term, bounds or linear rows. Only a sigmoid may have a budget.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.special import logit

from ..arrays import Bools, Floats, Indices
from ..losses import Loss, Sigmoid
from ..program import MarginProgram
from ..result import Settings
from .secants import Secants
from .smooth import gram, without_intercept

BLOCK_CELLS = 40_000
"""So many margins stay in cache while the loss is taken."""
FEWEST_BLOCK_ROWS = 512
MEMORY = 12
MOST_PASSES = 150
PASSES_PER_CHECK = 2
FIRST_SCALE = 0.3
MOST_PLACINGS = 30
PLACED, ASTRAY = 0.2, 3.0
"""Errors of an intercept, in widths of the sigmoid."""
BLURRED = 1e-6
TINY = 1e-12


class Table:
    """Each class's rows, with a one for the intercept and times their sign."""

    def __init__(
        self, program: MarginProgram, precision: type[np.floating[Any]], folds: Floats | None = None
    ) -> None:
        """``folds`` holds other weights for the rows, (folds, rows)."""
        self.program, self.precision, self.classes, self.weights = program, precision, [], []
        for sign in (1, -1):
            rows = np.flatnonzero((program.sign == sign) & (program.weight > 0))
            signed = np.full((len(rows), program.X.shape[1] + 1), sign, precision)
            for part in range(0, len(rows), FEWEST_BLOCK_ROWS):
                some = slice(part, part + FEWEST_BLOCK_ROWS)
                np.multiply(program.X.take(rows[some], axis=0), sign, out=signed[some, :-1])
            self.classes.append((signed, program.weight[rows].astype(precision)))
            weights = program.weight[None] if folds is None else folds
            self.weights.append(weights.take(rows, axis=1).astype(precision))

    def blocks(self, which: int, points: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """A class's rows, each fold's weights and each rule's margins, a few rows at a time."""
        signed, points = self.classes[which][0], points.astype(self.precision)
        at_once = max(BLOCK_CELLS // len(points), FEWEST_BLOCK_ROWS)
        for start in range(0, len(signed), at_once):
            rows = signed[start : start + at_once]
            yield rows, self.weights[which][:, start : start + at_once], points @ rows.T

    def risk(self, which: int, loss: Loss, points: Floats, fold: Indices) -> tuple[Floats, Floats]:
        """A class's mean loss under each rule, on the rule's own fold, and its gradient."""
        risk, gradient = np.zeros(len(points)), np.zeros(points.shape)
        for rows, weights, margins in self.blocks(which, points):
            value, slope = loss.with_slope(margins)
            weight = weights[0] if len(weights) == 1 else weights[fold]
            risk += np.vecdot(value, weight)
            gradient += np.multiply(slope, weight, out=margins) @ rows
        return risk, gradient

    def hessian(
        self, curvatures: Sequence[Floats | float], settings: Settings, fold: int = -1
    ) -> Floats:
        """Roughly, of the penalty and a loss that has these curvatures on each class's rows."""
        program, parts = self.program, []
        for (signed, _), weights, curvature in zip(
            self.classes, self.weights, curvatures, strict=True
        ):
            size = (weights[fold] * curvature).astype(self.precision)
            parts.append(gram(signed, size, size > 0.05 * size.mean(), settings)[:-1, :-1])
        hessian: Floats = parts[0] + parts[1]
        np.fill_diagonal(hessian, hessian.diagonal() * (1 + 1e-4) + TINY)
        hessian[:-1, :-1] += program.regulariser.quadratic
        if program.has_budget:  # b follows β.
            hessian[:-1, :-1] = without_intercept(hessian)
            hessian[-1, :-1] = hessian[:-1, -1] = 0.0
        return hessian


@dataclass(frozen=True, eq=False)
class Metric:
    """A guess at the programs' Hessians, up to a factor for each."""

    root: Floats
    inverse: Floats
    """A matrix, or else its diagonal."""

    @classmethod
    def of(cls, hessian: Floats) -> "Metric":
        root, failed = lapack.dpotrf(hessian.T, lower=True)
        if failed:
            return cls.of_diagonal(hessian.diagonal())
        half = lapack.dpotri(root, lower=True)[0]
        inverse = half + half.T
        np.fill_diagonal(inverse, half.diagonal())
        return cls(root, inverse)

    @classmethod
    def of_diagonal(cls, diagonal: Floats) -> "Metric":
        size = np.abs(diagonal) + TINY
        return cls(np.diag(np.sqrt(size)), 1 / size)

    def solve(self, scale: Floats, vectors: Floats) -> Floats:
        return np.asarray(scale[:, None] * _times(vectors, self.inverse))


def _times(vectors: Floats, matrix: Floats) -> Floats:
    return vectors * matrix if matrix.ndim == 1 else vectors @ matrix


def _compact(matrix: Floats) -> Floats:
    is_diagonal = np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal())
    return matrix.diagonal() if is_diagonal else matrix


class Batch:
    """The programs as functions of their points. With a budget, b is the one that spends it."""

    def __init__(
        self,
        table: Table,
        programs: Sequence[MarginProgram],
        loss: Loss,
        fold: Indices | None = None,
    ) -> None:
        """``fold`` says which of the table's folds each program is on; they come in that order."""
        self.table, self.loss, self.penalty = table, loss, table.program.regulariser
        self.fold = np.zeros(len(programs), np.intp) if fold is None else fold
        penalties = [programs[k].regulariser for k in np.unique(self.fold, return_index=True)[1]]
        self.centers = np.array([each.center for each in penalties])
        is_shared = all(each.quadratic is penalties[0].quadratic for each in penalties)
        self.quadratics = [
            _compact(each.quadratic) for each in penalties[: 1 if is_shared else None]
        ]
        self.has_budget = programs[0].has_budget
        self.width = loss.width if isinstance(loss, Sigmoid) else 1.0
        self.costs = np.array([each.cost for each in programs]).T
        self.budgets = np.array([each.budget / (each.load[1] or 1) for each in programs])

    def at(self, points: Floats, which: Indices) -> tuple[Floats, Floats, Floats]:
        """The chosen programs' objectives and gradients, and how b must follow β.

        With a budget, each point's b is corrected in place.
        """
        fold = self.fold[which]
        (missed, towards), (spent, away) = (
            self.table.risk(k, self.loss, points, fold) for k in (0, 1)
        )
        shift, (cost, price) = points[:, :-1] - self.centers[fold], self.costs[:, which]
        ends = [0, *fold.searchsorted(range(1, len(self.quadratics))), len(fold)]
        parts = zip(pairwise(ends), self.quadratics, strict=True)
        in_penalty = np.concatenate([_times(shift[a:b], each) for (a, b), each in parts])
        objective = cost * missed + price * spent + np.vecdot(shift, in_penalty) / 2
        follow = np.zeros_like(points)
        if self.has_budget:
            # b is right only to first order. Its error is charged at the budget's price, with
            # enough to spare for the second order, which saves a search.
            rate, gain = np.maximum(away[:, -1], TINY), -cost * towards[:, -1]
            error = ((spent - self.budgets[which]) / (rate * self.width)).clip(-ASTRAY, ASTRAY)
            objective += gain * self.width * error * (1 + error / 2) + (np.abs(error) == ASTRAY)
            price, follow = gain / rate, away / -rate[:, None]
            points[:, -1] -= error * self.width
        gradient = cost[:, None] * towards + price[:, None] * away
        gradient[:, :-1] += in_penalty
        gradient[:, -1] *= not self.has_budget
        return objective, gradient, follow

    def placed(self, points: Floats, settings: Settings) -> Floats:
        """With intercepts that nearly spend the budgets, by Newton's method on the log-odds."""
        points, which = points.copy(), np.arange(len(points))
        reach, last = np.ones(len(points)), np.zeros(len(points))
        for _ in range(MOST_PLACINGS if self.has_budget else 0):
            spent, away = self.table.risk(1, self.loss, points[which], self.fold[which])
            spent = spent.clip(TINY, 1 - 1e-6)
            step = (logit(self.budgets[which]) - logit(spent)) * spent * (1 - spent)
            step /= np.maximum(away[:, -1], TINY**2)
            reach[which] *= np.where(step * last[which] < 0, 0.5, 1.5)
            last[which] = step.clip(-reach[which], reach[which])
            points[which, -1] += last[which]
            which = which[np.abs(step) > PLACED * self.width]
            if not len(which) or settings.expired:
                break
        return points


def minimise_together(
    batch: Batch,
    starts: Floats,
    metric: Metric,
    settings: Settings,
    worth_going: Callable[[Floats, Floats], Bools] | None = None,
) -> tuple[Floats, Floats]:
    """The points reached, and their objectives. It proves nothing of them.

    Now and then ``worth_going`` is shown the same, and says which rules should go on.
    """
    which, points = np.arange(len(starts)), batch.placed(starts, settings)
    objective, gradient, follow = batch.at(points, which)
    found, least = points.copy(), objective.copy()
    secants = Secants(points.shape, MEMORY)
    scale, length = np.full(len(which), FIRST_SCALE), np.ones(len(which))
    for passes in range(1, MOST_PASSES):
        step = length[:, None] * secants.solve(-gradient, partial(metric.solve, scale))
        expected = -np.vecdot(step, gradient)
        # The first steps only find the scale.
        going = (expected > settings.tolerance) | (passes <= 2)
        if worth_going and passes % PASSES_PER_CHECK == 0:
            going &= worth_going(found, least)[which]
        if not going.any() or settings.expired:
            break
        if not going.all():
            secants.keep(going)
            state = objective, gradient, points, follow, scale, length, step, expected
            objective, gradient, points, follow, scale, length, step, expected = (
                each[going] for each in state
            )
            which = which[going]

        trial = points + step
        trial[:, -1] += np.vecdot(follow, step)
        value, slope, followed = batch.at(trial, which)
        gained, turned = objective - value, slope - gradient
        seen = np.vecdot(step, turned)
        # The slopes measure a gain that is too small for the objective's precision.
        np.copyto(gained, expected - seen / 2, where=expected + np.abs(gained) < BLURRED)
        better = gained > 1e-2 * expected
        teaches = better & (seen > 1e-2 * length * expected)
        secants.learn(step, turned, np.where(teaches, seen, np.inf))
        np.divide(seen, np.vecdot(turned, _times(turned, metric.inverse)), out=scale, where=teaches)
        # A failed step is cut to the minimum of the parabola through what is known.
        shorter = (0.5 * expected / np.maximum(expected - gained, TINY**2)).clip(0.1, 0.5)
        length = np.where(teaches, 1.0, length * np.where(better, 3.0, shorter))
        for kept, new in ((points, trial), (gradient, slope), (follow, followed)):
            np.copyto(kept, new, where=better[:, None])
        np.copyto(objective, value, where=better)
        found[which], least[which] = points, objective
    return found, least
