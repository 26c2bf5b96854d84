"""The weighted problem."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.data.arguments import read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label, TableLike
from roc_opt.data.sample import Sample
from roc_opt.models.goals import WeightedRisk
from roc_opt.models.panel import Columns, Costs
from roc_opt.models.penalty import Penalty
from roc_opt.models.region import Limits, Rows
from roc_opt.problems.given import Given
from roc_opt.problems.losses import read_stated_loss
from roc_opt.problems.problem import Problem, read_statement
from roc_opt_solvers.losses import Loss


def weighted_goal(sample: Sample, weight: float) -> WeightedRisk:
    return WeightedRisk(float(weight), float(np.average(sample.positive, weights=sample.weight)))


class WeightedProblem(Problem):
    """minimise (1/n) Σ cᵢ V(yᵢ f(xᵢ)) + R(β), with cᵢ = 1 − w for positives and w for negatives.

    Parameters
    ----------
    X : array of shape (rows, features)
        Numbers, used exactly as given.
    y : array of shape (rows,)
        Two labels.
    weight : float
        w in [0, 1], the weight of the negatives.
    loss : str or Loss
        V: ``"hinge"``, ``"squared_hinge"``, ``"logistic"``, ``"exponential"``, ``"psi"``,
        ``"sigmoid"`` or ``"zero_one"``.
    penalty : Penalty, optional
        R; none by default.
    sample_weight, counts, bounds, constraints, width, pos_label
        As in ``ConstrainedProblem``.
    max_features, required, costs, max_cost
        Likewise.
    """

    def __init__(
        self,
        X: TableLike,
        y: ArrayLike,
        weight: float = 0.5,
        loss: str | Loss = "hinge",
        penalty: Penalty | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        bounds: Limits = None,
        constraints: Rows = None,
        max_features: int | None = None,
        required: Columns = None,
        costs: Costs = None,
        max_cost: float | None = None,
        width: float = 0.25,
        pos_label: Label = None,
    ) -> None:
        data = Dataset.read(X, y, sample_weight, counts=counts, pos_label=pos_label)
        self._given = Given.numbers(data)
        sample = self._given.sample
        goal = weighted_goal(sample, read_rate("weight", weight))
        limits = bounds, constraints, max_features, required, costs, max_cost
        self.statement = read_statement(
            sample, goal, read_stated_loss(loss, width), penalty, *limits
        )

    @property
    def weight(self) -> float:
        assert isinstance(self.statement.goal, WeightedRisk)
        return self.statement.goal.weight

    def __repr__(self) -> str:
        return self._describe(f"weight={self.weight:.4g}")
