"""What a problem asks of the two mean losses.

    miss         = (1/n₊) Σ₊ V(f(xᵢ)),     which stands for 1 − TPR
    false_alarm  = (1/n₋) Σ₋ V(−f(xⱼ)),    which stands for FPR

A goal minimises ``risk`` subject to ``load ≤ budget``. Both are linear. These three goals have fast
paths of their own; each is a case of ``RowPrices``, which states any problem on rates.
"""

from dataclasses import dataclass
from typing import Any

from roc_opt.arrays import Floats


@dataclass(frozen=True)
class WeightedRisk:
    """minimise (1/n) Σ cᵢ V(yᵢ f(xᵢ)), with cᵢ = 1 − w for positives and w for negatives."""

    weight: float
    positive_share: float
    budget = None

    def risk(self, miss: Any, false_alarm: Any) -> Any:
        w, share = self.weight, self.positive_share
        return (1 - w) * share * miss + w * (1 - share) * false_alarm

    def load(self, miss: Any, false_alarm: Any) -> Any:
        return 0.0


@dataclass(frozen=True)
class FprBudget:
    """minimise miss subject to false_alarm ≤ α."""

    budget: float

    def risk(self, miss: Any, false_alarm: Any) -> Any:
        return miss

    def load(self, miss: Any, false_alarm: Any) -> Any:
        return false_alarm


@dataclass(frozen=True)
class PpvFloor:
    """minimise miss subject to PPV ≥ q at prevalence π, with at least ``min_calls`` positive calls.

    PPV ≥ q is TPR ≥ ratio · FPR, where ratio = q (1 − π) / ((1 − q) π).
    """

    ppv: float
    prevalence: float
    min_calls: float
    budget = 1.0

    @property
    def ratio(self) -> float:
        return self.ppv * (1 - self.prevalence) / ((1 - self.ppv) * self.prevalence)

    def risk(self, miss: Any, false_alarm: Any) -> Any:
        return miss

    def load(self, miss: Any, false_alarm: Any) -> Any:
        return miss + self.ratio * false_alarm


@dataclass(frozen=True, eq=False)
class RowPrices:
    """minimise Σ costᵢ V(zᵢ) subject to Σ loadₖᵢ V(zᵢ) ≤ budgetₖ for each k.

    ``prices`` holds each row's cost, and below it each of its loads.
    """

    prices: Floats
    budgets: Floats


Goal = WeightedRisk | FprBudget | PpvFloor
