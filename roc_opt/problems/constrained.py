"""The constrained problem."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.data.arguments import read_positive, read_prevalence, read_rate, refuse_unused
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label, TableLike
from roc_opt.data.sample import Sample
from roc_opt.errors import InputError
from roc_opt.models.goals import FprBudget, Goal, PpvFloor
from roc_opt.models.panel import Columns, Costs
from roc_opt.models.penalty import Penalty
from roc_opt.models.region import Limits, Rows
from roc_opt.problems.given import Given
from roc_opt.problems.losses import read_stated_loss
from roc_opt.problems.problem import Problem, read_statement
from roc_opt_solvers.losses import Loss


def reachable_budget(sample: Sample, loss: Loss, alpha: float) -> FprBudget:
    """α itself, except that a loss which is never zero gets half a negative in place of none."""
    if alpha == 0 and not loss.reaches_zero:
        return FprBudget(0.5 / np.count_nonzero(~sample.positive))
    return FprBudget(float(alpha))


def ppv_goal(sample: Sample, loss: Loss, ppv: Any, prevalence: Any, min_calls: Any) -> PpvFloor:
    if "dc" not in loss.formulations:
        raise InputError(f"A floor on PPV needs the psi or zero_one loss, not {loss.name}.")
    return PpvFloor(
        read_rate("min_ppv", ppv, closed=False),
        read_prevalence(prevalence, sample.positive, sample.weight),
        read_positive("min_calls", min_calls),
    )


class ConstrainedProblem(Problem):
    """minimise (1/n₊) Σ₊ V(f(xᵢ)) + R(β)  subject to  (1/n₋) Σ₋ V(−f(xⱼ)) ≤ α.

    Give exactly one of ``alpha``, ``budget`` and ``min_ppv``.

    Parameters
    ----------
    X : array of shape (rows, features)
        Numbers, used exactly as given.
    y : array of shape (rows,)
        Two labels.
    alpha : float
        α in [0, 1]. It bounds the training FPR for the 0/1 loss, ψ and the hinges.
    loss : str or Loss
        V: ``"psi"``, ``"sigmoid"``, ``"zero_one"``, ``"hinge"``, ``"squared_hinge"``,
        ``"logistic"`` or ``"exponential"``.
    penalty : Penalty, optional
        R; none by default. The 0/1 loss takes none.
    sample_weight : array of shape (rows,), optional
        How much each row matters. Its scale changes nothing.
    counts : array of shape (rows,), optional
        For a frequency table: how many cases each row stands for.
    bounds : (lower, upper), optional
        Bounds on β. Each side is a number, an array of shape (features,) or None.
    constraints : scipy.optimize.LinearConstraint or a list of them, optional
        Linear rows lb ≤ A β ≤ ub.
    max_features : int, optional
        The most columns that the rule may use, for the 0/1 loss and ψ.
    required : list, optional
        Columns, by name or position, that take a place in the panel and are paid for in any case.
    costs : array of shape (features,) or dict, optional
        What each column costs to use. A dict may leave out the free ones.
    max_cost : float, optional
        The most that the columns used may cost together, for the 0/1 loss and ψ.
    width : float
        τ of the sigmoid loss 1 / (1 + exp((z − ½) / τ)).
    budget : float
        α for a convex loss, whose mean can exceed 1: any positive number.
    min_ppv : float
        A floor on PPV in place of the bound on FPR, for the 0/1 loss and ψ.
    prevalence : float or "sample"
        The prevalence at which ``min_ppv`` must hold.
    min_calls : float
        With ``min_ppv``, the fewest rows that the rule must call positive.
    pos_label : optional
        The positive label, unless the labels are 0/1, ±1, booleans, yes/no or true/false.
    """

    def __init__(
        self,
        X: TableLike,
        y: ArrayLike,
        alpha: float | None = None,
        loss: str | Loss = "psi",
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
        budget: float | None = None,
        min_ppv: float | None = None,
        prevalence: float | str | None = None,
        min_calls: float = 1,
        pos_label: Label = None,
    ) -> None:
        data = Dataset.read(X, y, sample_weight, counts=counts, pos_label=pos_label)
        self._given = Given.numbers(data)
        sample, V = self._given.sample, read_stated_loss(loss, width)
        if sum(limit is not None for limit in (alpha, budget, min_ppv)) != 1:
            raise InputError("Give exactly one of alpha, budget and min_ppv.")
        if min_ppv is None:
            refuse_unused(
                "without min_ppv", prevalence=prevalence is not None, min_calls=min_calls != 1
            )
        goal: Goal
        if min_ppv is not None:
            goal = ppv_goal(sample, V, min_ppv, prevalence, min_calls)
        elif budget is None:
            goal = FprBudget(read_rate("alpha", alpha))
        elif V.convex:
            goal = FprBudget(read_positive("budget", budget))
        else:
            raise InputError(f"budget is for convex losses; give alpha for the {V.name} loss.")
        limits = bounds, constraints, max_features, required, costs, max_cost
        self.statement = read_statement(sample, goal, V, penalty, *limits)

    @property
    def alpha(self) -> float | None:
        """The budget on the negatives' mean loss; None under a floor on PPV."""
        goal = self.statement.goal
        return goal.budget if isinstance(goal, FprBudget) else None

    def __repr__(self) -> str:
        goal = self.statement.goal
        if isinstance(goal, PpvFloor):
            return self._describe(f"min_ppv={goal.ppv:.4g}, prevalence={goal.prevalence:.4g}")
        return self._describe(f"alpha={self.alpha:.4g}")
