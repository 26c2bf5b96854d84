"""A problem's data, from which every model of it is built.

minimise    goal.risk(miss, false_alarm) + R(β)
subject to  goal.load(miss, false_alarm) ≤ goal.budget,    β in the region
"""

from dataclasses import dataclass

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.sample import Sample
from roc_opt.models.goals import Goal, PpvFloor
from roc_opt.models.penalty import Penalty
from roc_opt_solvers.losses import Derivatives, Loss
from roc_opt_solvers.program import MarginProgram, Region

TIE = 1e-8
"""A DC step reads a margin this close to 0 as 0, so that rounding cannot choose its side."""


@dataclass(frozen=True)
class ZeroOne(Loss):
    """1 for a wrong call. A score of exactly 0 is a negative call: see ``mean_losses``."""

    name = "zero_one"
    convex = False

    def derivatives(self, z: Floats) -> Derivatives:
        return (z <= 0).astype(float), np.zeros_like(z), np.zeros_like(z)


@dataclass(frozen=True, eq=False)
class Statement:
    sample: Sample
    goal: Goal
    loss: Loss
    penalty: Penalty
    region: Region
    max_features: int | None = None

    @property
    def n_features(self) -> int:
        return int(self.sample.X.shape[1])

    @property
    def sign(self) -> Floats:
        """y, as +1 and −1."""
        return self.sample.positive * 2.0 - 1

    @property
    def share(self) -> Floats:
        """Each row's share of its class's weight: 1/n₊ or 1/n₋ without sample weights."""
        positive, weight = self.sample.positive, self.sample.weight
        return weight / np.where(positive, weight @ positive, weight @ ~positive)

    def scores(self, point: Floats) -> Floats:
        """f(x) for every row, at the point (β, b)."""
        scores: Floats = self.sample.X @ point[:-1] + point[-1]
        return scores

    def mean_losses(self, scores: Floats) -> tuple[float, float]:
        """``miss`` and ``false_alarm``."""
        positive, weight = self.sample.positive, self.sample.weight
        if isinstance(self.loss, ZeroOne):
            losses = weight * ((scores > 0) != positive)
        else:
            losses = weight * self.loss.value(self.sign * scores)
        on_positives, on_negatives = positive.astype(float), (~positive).astype(float)
        miss = (losses @ on_positives) / (weight @ on_positives)
        return float(miss), float((losses @ on_negatives) / (weight @ on_negatives))

    def recount(self, point: Floats) -> tuple[float, float]:
        """The objective at the point, and the most by which it breaks a constraint."""
        goal, coef, scores = self.goal, point[:-1], self.scores(point)
        losses = self.mean_losses(scores)
        excess = [self.region.violation(coef), goal.load(*losses) - (goal.budget or 0.0)]
        if isinstance(goal, PpvFloor):
            excess.append(goal.min_calls - self.sample.weight @ (scores > 0))
        if self.max_features is not None:
            excess.append(np.count_nonzero(coef) - self.max_features)
        return goal.risk(*losses) + self.penalty(coef), float(max(excess))

    def program(self) -> MarginProgram:
        """The same problem in the shape that backends take."""
        regulariser = self.penalty.regulariser(self.n_features)
        shape = self.sample.X, self.sign, self.share, self.loss, regulariser, self.region
        return MarginProgram(*shape, *prices(self.goal))


def prices(goal: Goal) -> tuple[tuple[float, float], tuple[float, float], float]:
    """A goal as a MarginProgram's cost, load and budget."""
    cost = goal.risk(1.0, 0.0), goal.risk(0.0, 1.0)
    return cost, (goal.load(1.0, 0.0), goal.load(0.0, 1.0)), goal.budget or 0.0
