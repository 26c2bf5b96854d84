"""From rates to losses, each on its safe side.

A quantity to be kept small is constant + Σ aᵢ cᵢ, where cᵢ is 1 if row i is called. A loss V that
never rises has V(−f) ≥ V(0) where the score f is above 0, and V(f) ≥ V(0) elsewhere. So

    aᵢ cᵢ ≤ aᵢ V(−fᵢ) / V(0)             where aᵢ > 0: a call costs
    aᵢ cᵢ ≤ aᵢ + |aᵢ| V(fᵢ) / V(0)       where aᵢ < 0: a missed call costs

and a rule that meets a constraint on these losses meets it on the true rates. The objective takes
the same losses, without its constant and V(0).
"""

import numpy as np
from scipy.linalg import block_diag

from roc_opt.arrays import Floats
from roc_opt.data.sample import Sample
from roc_opt.errors import InputError
from roc_opt.guarantees.rates import NEGATIVE, POSITIVE, UNDECIDED, Rate, RateModel
from roc_opt.models.goals import FprBudget, Goal, RowPrices, WeightedRisk
from roc_opt.rates import fnr, fpr, ppv, tpr
from roc_opt_solvers.losses import Loss

CANCELLED = 1e-13


def rates_of(goal: Goal) -> RateModel:
    """The rates that a goal on the two classes stands for."""
    if isinstance(goal, WeightedRisk):
        return RateModel(goal.risk(fnr(), fpr()), False, ())
    if isinstance(goal, FprBudget):
        return RateModel(tpr(), True, (fpr() <= goal.budget,))
    return RateModel(tpr(), True, (ppv(prevalence=goal.prevalence) >= goal.ppv,))


def rows_of(model: RateModel, sample: Sample) -> Sample:
    """With undecided calls each row comes twice: to be ruled in, and not to be ruled out.

    The two copies have features of their own, and the second a last one that shifts the intercept.
    """
    if not model.may_leave_undecided:
        return sample
    X = block_diag(sample.X, np.column_stack([sample.X, np.ones(len(sample.X))]))
    return Sample(X, np.tile(sample.positive, 2), np.tile(sample.weight, 2))


def linear_form(model: RateModel, rate: Rate, sample: Sample) -> tuple[float, Floats]:
    """As constant + Σ aᵢ cᵢ over those rows."""
    if not model.may_leave_undecided:
        return rate.linear(sample)
    constant, kept = rate.linear(sample, UNDECIDED, NEGATIVE)
    return constant, np.append(rate.linear(sample, POSITIVE, UNDECIDED)[1], kept)


def priced(model: RateModel, sample: Sample, loss: Loss) -> tuple[Sample, RowPrices, Floats]:
    """The rows, their prices, and how far each budget moves for a unit of its constraint.

    A row appears again, with the other sign, if the call that its label makes right has a
    price too. Each budget's loads sum to 1.
    """
    goal = model.objective.fraction(sample)[0] * (-1 if model.maximize else 1)
    sums = [goal, *(each.excess(sample) for each in model.constraints)]
    forms = [linear_form(model, each, sample) for each in sums]
    sample = rows_of(model, sample)
    constants, on_calls = (np.array(part) for part in zip(*forms, strict=True))
    size = np.abs(on_calls)
    on_calls[size <= CANCELLED * size.max(axis=1, keepdims=True)] = 0.0
    if not on_calls[0].any():
        raise InputError(f"The objective {model.objective} is the same for every rule.")

    if_wrong = np.where(sample.positive, -on_calls, on_calls)
    again = np.flatnonzero((if_wrong < 0).any(axis=0))
    prices = np.hstack([if_wrong, -if_wrong[:, again]]).clip(min=0.0)
    totals = prices[1:].sum(axis=1)
    totals[totals == 0] = 1.0
    prices[1:] /= totals[:, None]
    budgets = -(constants + on_calls.clip(max=0.0).sum(axis=1))[1:] / totals
    budgets[np.abs(budgets) < CANCELLED] = 0.0

    X = np.vstack([sample.X, sample.X[again]]) if len(again) else sample.X
    positive = np.append(sample.positive, ~sample.positive[again])
    weight = prices[0] / prices[0].sum() + prices[1:].sum(axis=0)
    rows = Sample(X, positive, weight, sample.header)
    return rows, RowPrices(prices, budgets * loss.at_zero), loss.at_zero / totals


def safe_bound(constant: float, on_calls: Floats, loss: Loss, scores: Floats) -> float:
    """The bound above on constant + Σ aᵢ cᵢ, at these scores."""
    losses = loss.value(-np.sign(on_calls) * scores) / loss.at_zero
    return constant + float(on_calls.clip(max=0.0).sum() + np.abs(on_calls) @ losses)
