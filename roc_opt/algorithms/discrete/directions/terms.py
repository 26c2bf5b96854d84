"""The one form that every goal takes under the 0/1 loss."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.models.goals import FprBudget, Goal, PpvFloor, WeightedRisk

# 0.29 × 100 falls short of 29 in floating point, yet 29 of 100 meets a budget of 0.29.
SLACK = 1e-12


class Terms(NamedTuple):
    """Maximise gain·tp − cost·fp subject to fp ≤ cap + slope·tp and tp + fp ≥ calls.

    tp and fp are the weights of true and false positives. The quantity maximised is a rule's
    worth. A better rule is better by ``step`` or more (one row, where weights allow), and the
    goal's objective is (perfect − worth) / total.
    """

    gain: float
    cost: float
    cap: float
    slope: float
    calls: float
    step: float
    perfect: float
    total: float

    def objective(self, worth: float) -> float:
        return max(float(self.perfect - worth) / self.total, 0.0)

    def worth(self, tp: Floats, fp: Floats) -> Floats:
        """The worth of each rule; −∞ where it breaks a constraint."""
        feasible = (fp <= self.cap + self.slope * tp) & (tp + fp >= self.calls)
        return np.where(feasible, self.gain * tp - self.cost * fp, -np.inf)


def reduce_goals(goals: Iterable[Goal], positive: Bools, weight: Floats) -> list[Terms]:
    """The terms of each goal, for rows whose weights are all above 0."""
    hits = weight[positive]
    positives, negatives = float(hits.sum()), float(weight[~positive].sum())
    total = positives + negatives
    units = hits / hits.min()
    step = 10 * SLACK * positives
    if np.abs(units - units.round()).sum() < 1e-7:
        step = max(step, float(hits.min()))
    most_tpr = Terms(1.0, 0.0, 2 * total, 0.0, 0.0, step, positives, positives)

    def reduce(goal: Goal) -> Terms:
        match goal:
            case FprBudget(alpha):
                return most_tpr._replace(cap=alpha * negatives * (1 + SLACK))
            case WeightedRisk():
                cost = float(goal.weight)
                perfect = (1 - cost) * positives
                least = 10 * SLACK * (perfect or total)
                return Terms(1 - cost, cost, 2 * total, 0.0, 0.0, least, perfect, total)
            case PpvFloor():
                slope = negatives / positives / goal.ratio * (1 + SLACK)
                calls = goal.min_calls * (1 - SLACK)
                return most_tpr._replace(cap=0.0, slope=slope, calls=calls)

    return [reduce(goal) for goal in goals]
