"""A problem's data, from which every model of it is built.

minimise    goal.risk(miss, false_alarm) + R(β)
subject to  goal.load(miss, false_alarm) ≤ goal.budget,    β in the region
"""

from dataclasses import dataclass, replace

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.sample import Sample
from roc_opt.data.weights import class_shares
from roc_opt.models.builders import Builders
from roc_opt.models.goals import Goal, PpvFloor, RowPrices
from roc_opt.models.panel import PanelLimits, Panels
from roc_opt.models.penalty import Penalty
from roc_opt_solvers.losses import Derivatives, Loss, Psi, Sigmoid
from roc_opt_solvers.program import MarginProgram, Region, RowProgram


@dataclass(frozen=True)
class ZeroOne(Loss):
    """1 for a wrong call. A score of exactly 0 is a negative call: see ``Statement.losses``."""

    name = "zero_one"
    formulations = ("search", "milp", "dc")
    convex = False
    smooth = False
    reaches_zero = True
    counts_rows = True

    def derivatives(self, z: Floats) -> Derivatives:
        return (z <= 0).astype(float), np.zeros_like(z), np.zeros_like(z)


@dataclass(frozen=True, eq=False)
class Statement:
    sample: Sample
    goal: Goal | RowPrices
    loss: Loss
    penalty: Penalty
    region: Region
    max_features: int | None = None
    panel: PanelLimits | None = None
    builders: Builders = Builders()  # noqa: RUF009 (frozen; old pickles need a class default)
    own_weight: Floats | None = None
    """The user's weights, if the sample's are prices. Any further rows are repeats."""

    @property
    def chooses_columns(self) -> bool:
        return self.max_features is not None or self.panel is not None

    @property
    def is_discrete(self) -> bool:
        """Whether the problem counts rows or features."""
        return self.loss.counts_rows or self.chooses_columns

    @property
    def panels(self) -> Panels:
        return Panels(self.n_features, self.max_features, self.panel)

    @property
    def class_goal(self) -> Goal:
        assert not isinstance(self.goal, RowPrices)
        return self.goal

    @property
    def has_fast_path(self) -> bool:
        """Whether the methods for one budget apply, which move the intercept as they please."""
        knows_loss = self.loss.convex or isinstance(self.loss, Psi | Sigmoid | ZeroOne)
        is_plain = self.builders.library is None and not isinstance(self.goal, RowPrices)
        return knows_loss and is_plain

    def weighted_rows(self) -> "Statement":
        """The same problem without the rows of weight 0."""
        rows, goal = np.flatnonzero(self.sample.weight), self.goal
        if isinstance(goal, RowPrices):
            goal = replace(goal, prices=goal.prices[:, rows])
        return replace(self, sample=self.sample.take(rows), goal=goal)

    @property
    def n_features(self) -> int:
        return int(self.sample.X.shape[1])

    @property
    def sign(self) -> Floats:
        """y, as +1 and −1."""
        return self.sample.positive * 2.0 - 1

    @property
    def share(self) -> Floats:
        return class_shares(self.sample.weight, self.sample.positive)

    def scores(self, point: Floats) -> Floats:
        """f(x) for every row, at the point (β, b)."""
        scores: Floats = self.sample.X @ point[:-1] + point[-1]
        return scores

    def losses(self, scores: Floats) -> Floats:
        if self.loss.counts_rows:
            return np.asarray((scores > 0) != self.sample.positive, dtype=float)
        return self.loss.value(self.sign * scores)

    def mean_losses(self, scores: Floats) -> tuple[float, float]:
        """``miss`` and ``false_alarm``."""
        positive, weight = self.sample.positive, self.sample.weight
        losses = weight * self.losses(scores)
        on_positives, on_negatives = positive.astype(float), (~positive).astype(float)
        miss = (losses @ on_positives) / (weight @ on_positives)
        return float(miss), float((losses @ on_negatives) / (weight @ on_negatives))

    def totals(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """The risk, and each budget's load and size."""
        goal = self.goal
        if isinstance(goal, RowPrices):
            totals = goal.prices @ self.losses(scores)
            return float(totals[0]), totals[1:], goal.budgets
        losses = self.mean_losses(scores)
        return goal.risk(*losses), np.array([goal.load(*losses)]), np.array([goal.budget or 0.0])

    def recount(self, point: Floats) -> tuple[float, float]:
        """The objective at the point, and the most by which it breaks a constraint."""
        goal, coef, scores = self.goal, point[:-1], self.scores(point)
        risk, loads, budgets = self.totals(scores)
        excess = [self.region.violation(coef), *(loads - budgets), self.panels.excess(coef != 0)]
        if isinstance(goal, PpvFloor):
            excess.append(goal.min_calls - self.sample.weight @ (scores > 0))
        return risk + self.penalty(coef), float(max(excess))

    def program(self) -> MarginProgram:
        """The same problem in the shape that backends take, if its goal is on the two classes."""
        regulariser = self.penalty.regulariser(self.n_features)
        shape = self.sample.X, self.sign, self.share, self.loss, regulariser, self.region
        return MarginProgram(*shape, *prices(self.class_goal), self.builders)

    def row_program(self) -> RowProgram:
        """The same for any goal."""
        if not isinstance(self.goal, RowPrices):
            return self.program().by_row()
        rest = self.loss, self.penalty.regulariser(self.n_features), self.region, self.builders
        return RowProgram(self.sample.X, self.sign, self.goal.prices, self.goal.budgets, *rest)


def prices(goal: Goal) -> tuple[tuple[float, float], tuple[float, float], float]:
    """A goal as a MarginProgram's cost, load and budget."""
    cost = goal.risk(1.0, 0.0), goal.risk(0.0, 1.0)
    return cost, (goal.load(1.0, 0.0), goal.load(0.0, 1.0)), goal.budget or 0.0
