"""What a rule is asked to achieve, and the one form that the search reduces every goal to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.arguments import read_positive, read_rate

# 0.29 × 100 falls short of 29 in floating point, yet 29 of 100 meets a budget of 0.29.
ROUNDING = 1e-12


@dataclass(frozen=True)
class FprBudget:
    """Minimise 1 − TPR subject to FPR ≤ alpha."""

    alpha: float


@dataclass(frozen=True)
class WeightedError:
    """Minimise (weight × false positives + (1 − weight) × false negatives) / total weight."""

    weight: float


@dataclass(frozen=True)
class PpvFloor:
    """Minimise 1 − TPR subject to TPR ≥ ratio × FPR and positive calls that weigh min_calls."""

    ratio: float
    min_calls: float = 0.0


Goal: TypeAlias = FprBudget | WeightedError | PpvFloor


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
    step = 10 * ROUNDING * positives
    if np.abs(units - units.round()).sum() < 1e-7:
        step = max(step, float(hits.min()))
    most_tpr = Terms(1.0, 0.0, 2 * total, 0.0, 0.0, step, positives, positives)

    def reduce(goal: Goal) -> Terms:
        match goal:
            case FprBudget(alpha):
                cap = read_rate("alpha", alpha) * negatives * (1 + ROUNDING)
                return most_tpr._replace(cap=cap)
            case WeightedError(cost):
                cost = read_rate("weight", cost)
                perfect = (1 - cost) * positives
                least = 10 * ROUNDING * (perfect or total)
                return Terms(1 - cost, cost, 2 * total, 0.0, 0.0, least, perfect, total)
            case PpvFloor(ratio, min_calls):
                terms = most_tpr._replace(calls=float(min_calls) * (1 - ROUNDING))
                if ratio == 0:
                    return terms
                slope = negatives / positives / read_positive("ratio", ratio) * (1 + ROUNDING)
                return terms._replace(cap=0.0, slope=slope)

    return [reduce(goal) for goal in goals]
