"""The folds of a tuning, and their fits, which share each pass over the table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.cuts.calibration import platt
from roc_opt.cuts.steps import share_above
from roc_opt.data.folds import Fold
from roc_opt.data.sample import Sample
from roc_opt.data.thinning import thinned
from roc_opt.data.weights import as_effective_rows, class_shares
from roc_opt.estimators.training import Training
from roc_opt.models.goals import FprBudget, Goal, WeightedRisk
from roc_opt.models.statement import prices
from roc_opt.parallel import run_tasks
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.direct.together import Batch, Metric, Table, minimise_together
from roc_opt_solvers.losses import Logistic, Loss, Sigmoid
from roc_opt_solvers.program import MarginProgram, Program, Region, Regulariser, RowProgram
from roc_opt_solvers.result import NO_LIMIT, Result, Settings, Status

MOST_ROWS_OF_A_CLASS = 25_000
SINGLE_PRECISION_LIMIT = 1e4
WIDEST_REACH = 20
"""In standard errors of the FPR."""
MOST_FOR_HESSIANS = 600
"""With more features, the steps that a Hessian saves cost less than it does."""


@dataclass(frozen=True, eq=False)
class Folds:
    """Its *parts* are each fold's training rows, and last all the rows."""

    training: Training
    rows: Indices
    """The training rows that take part, which are all unless there are very many."""
    sample: Sample
    splits: list[Fold]
    segments: list[Bools]
    """In each of which a budget holds; none if it is for all rows together."""

    @classmethod
    def of(cls, training: Training, most: int = MOST_ROWS_OF_A_CLASS) -> "Folds":
        whole, kept = training.sample, np.zeros(len(training.sample.X), bool)
        kept[rows := thinned(whole.positive, most, training.random_state)] = True
        sample = whole if kept.all() else whole.take(rows)
        totals = [np.bincount(each.positive, each.weight) for each in (whole, sample)]
        weight = sample.weight * (totals[0] / totals[1])[sample.positive.astype(np.intp)]
        # Centring changes only intercepts, and keeps a large offset from swamping a column.
        X = sample.X if training.is_centred else sample.X - sample.X.mean(axis=0)
        splits = [tuple(rows.searchsorted(r[kept[r]]) for r in fold) for fold in training.folds]
        usable = [
            (train, test)
            for train, test in splits
            if np.bincount(sample.positive[train], weight[train], 2).all()
        ]
        segments = [each[rows] for each in training.capped_segments]
        return cls(training, rows, Sample(X, sample.positive, weight), usable, segments)

    @property
    def is_separable(self) -> bool:
        """With under two rows a feature, a plane parts almost any labels (Cover)."""
        return self.training.has_many_columns and 2 * self.sample.X.shape[1] > len(self.rows)

    @property
    def is_wide(self) -> bool:
        return self.is_separable or self.sample.X.shape[1] > MOST_FOR_HESSIANS

    @cached_property
    def shares(self) -> Floats:
        """Each row's share of its class in each part, (parts, rows)."""
        weight = np.zeros((len(self.splits) + 1, len(self.rows)))
        weight[-1] = self.sample.weight
        for own, (train, _) in zip(weight, self.splits, strict=False):
            own[train] = self.sample.weight[train]
        return np.array([class_shares(each, self.sample.positive) for each in weight])

    @cached_property
    def table(self) -> Table:
        X, width = self.sample.X, self.sample.X.shape[1]
        nothing = Regulariser(np.zeros((width, width)), np.zeros(width), np.zeros(width))
        rest = Logistic(), nothing, self.training.region or Region.everywhere(width), (1.0, 1.0)
        program = MarginProgram(X, self.sample.positive * 2.0 - 1, self.shares[-1], *rest)
        is_modest = max(X.max(), -X.min()) < SINGLE_PRECISION_LIMIT
        return Table(program, np.float32 if is_modest else np.float64, self.shares)

    def curvatures(self, point: Floats, goal: WeightedRisk) -> list[Floats]:
        """Of the logistic risk on each class's rows."""
        margins = [rows @ point.astype(rows.dtype) for rows, _ in self.table.classes]
        pairs = zip(prices(goal)[0], margins, strict=True)
        return [cost * Logistic().derivatives(each)[2] for cost, each in pairs]

    def hessian(self, point: Floats, goal: WeightedRisk, part: int = -1) -> Floats:
        return self.table.hessian(self.curvatures(point, goal), NO_LIMIT, part)

    def hessian_diagonal(self, point: Floats, goal: WeightedRisk) -> Floats:
        pairs = zip(self.table.classes, self.curvatures(point, goal), strict=True)
        return np.asarray(sum(np.einsum("ij,ij,i->j", X, X, w * each) for (X, w), each in pairs))

    def solve(
        self,
        goals: Sequence[Goal],
        loss: Loss,
        penalties: Sequence[Regulariser],
        starts: Floats,
        metric: Metric,
        settings: Settings,
    ) -> Floats:
        """Near optima for each part that has a penalty, (parts, goals, features + 1).

        The loss has its corners rounded, which ranks candidates just as well.
        """
        loss, has_budget = loss.smooth_twin, goals[0].budget is not None
        programs = [
            replace(self.table.program, weight=weight, loss=loss, regulariser=penalty, **_for(goal))
            for weight, penalty in zip(self.shares, penalties, strict=False)
            for goal in goals
        ]
        flat, training = starts.reshape(len(programs), -1), self.training
        fits_batch = not has_budget or (isinstance(loss, Sigmoid) and not self.segments)
        if fits_batch and training.region is None:
            batch = Batch(self.table, programs, loss, np.arange(len(programs)) // len(goals))
            with np.errstate(over="ignore", invalid="ignore"):  # Such a step is rejected.
                return minimise_together(batch, flat, metric, settings)[0].reshape(starts.shape)
        tasks = [(self._capped(p), x, settings) for p, x in zip(programs, flat, strict=True)]
        return np.reshape(run_tasks(_solved, tasks, training.n_jobs), starts.shape)

    def _capped(self, program: MarginProgram) -> Program:
        if not (self.segments and program.has_budget):
            return program
        whole = program.by_row()
        loads = [
            load / load.sum() for rows in self.segments if (load := whole.loads[0] * rows).any()
        ]
        budgets = np.full(len(loads), program.budget)
        return replace(whole, prices=np.array([whole.row_cost, *loads]), budgets=budgets)

    def held_out_risks(self, points: Floats, loss: Loss, goals: Sequence[WeightedRisk]) -> Floats:
        """Each tested row's loss, as a mean over the goals; and below it the row's weight."""
        found = []
        for own, (_, test) in zip(points, self.splits, strict=False):
            rows = self.sample.take(test)
            margins = np.where(rows.positive, 1, -1) * (own[:, :-1] @ rows.X.T + own[:, -1:])
            costs = [np.where(rows.positive, 1 - goal.weight, goal.weight) for goal in goals]
            found.append([np.mean(costs * loss.value(margins), axis=0), rows.weight])
        return np.hstack(found)

    def calibrated_risks(self, points: Floats) -> Floats:
        """The same for the logistic loss, with the scores at the scale that Platt's method gives.

        A ridge sets both a direction and a length, and among many columns the best of each differ.
        A length that is too great still counts, unless separable rows make that inevitable.
        """
        tests = [test for _, test in self.splits]
        every = zip(points[:-1, 0, :-1] @ self.sample.X.T, tests, strict=True)
        scores, rows = np.hstack([own[test] for own, test in every]), np.hstack(tests)
        positive, weight = self.sample.positive[rows], self.sample.weight[rows]
        slope, shift = platt(scores, positive, as_effective_rows(weight))
        if slope < 1 and not self.is_separable:
            slope, shift = 1.0, points[:-1, 0, -1].mean()
        margins = np.where(positive, 1, -1) * (slope * scores + shift)
        return np.array([Logistic().value(margins) / 2, weight])

    def held_out_misses(self, points: Floats, goals: Sequence[FprBudget]) -> Floats:
        """How often each tested positive is missed at FPRs around each budget; and its weight."""
        alphas, found = np.array([[goal.budget] for goal in goals]), [np.zeros((2, 0))]
        # A range of FPR calms the noise. One that is wider than that needs would blur a bend.
        error = np.sqrt(alphas * (1 - alphas) / np.count_nonzero(~self.sample.positive))
        reach = np.minimum(np.minimum(alphas, 1 - alphas) / 2, WIDEST_REACH * error)
        for own, (_, test) in zip(points, self.splits, strict=False):
            rows = self.sample.take(test)
            scores, negative = own[:, :-1] @ rows.X.T, ~rows.positive & (rows.weight > 0)
            parts = [negative & each[test] for each in self.segments] or [negative]
            fprs = [
                [share_above(s[rows.positive], s[part], rows.weight[part]) for s in scores]
                for part in parts
                if part.any()
            ]
            if fprs:
                missed = (0.5 + (np.max(fprs, axis=0) - alphas) / (2 * reach)).clip(0, 1)
                found.append(np.array([missed.mean(axis=0), rows.weight[rows.positive]]))
        return np.hstack(found)


def _for(goal: Goal) -> dict[str, Any]:
    return dict(zip(("cost", "load", "budget"), prices(goal), strict=True))


def _solved(program: MarginProgram | RowProgram, start: Floats, settings: Settings) -> Floats:
    found = DirectBackend().solve(program, Result(Status.FEASIBLE, start), settings).point
    return start if found is None else found
