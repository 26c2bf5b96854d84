"""The constrained method with a floor on PPV: the optimal precision-recall curve."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Bools, Floats
from roc_opt.curves.predictive import PredictiveCurve
from roc_opt.curves.scores import roc_curve
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.arguments import ROUNDING, read_choice, read_rates
from roc_opt.data.inputs import Label, RandomState, Splits, TableLike
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.limits import Directions, NamedLimits, NamedRows
from roc_opt.estimators.training import Fit, Training
from roc_opt.estimators.tuning.pilot import Pilot, usual_prior
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt.estimators.tuning.shrinkage import WIDTH, solve_choice, tune_shrinkage
from roc_opt.features.kernels import Kernel
from roc_opt.guarantees.bounds import Bounds
from roc_opt.models.goals import PpvFloor
from roc_opt.models.penalty import Penalty
from roc_opt.problems.constrained import ConstrainedProblem, ppv_goal
from roc_opt.problems.losses import read_loss
from roc_opt.problems.problem import Problem
from roc_opt.problems.solution import Solution
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss, Sigmoid

Found = tuple[Problem, Solution, float]

FEWEST_FALSE, USUAL_CALLS = 3, 5
LAST_RESORT_L2 = 1e-4
"""The ridge under which a floor is sought that no tuned direction meets."""
FEWEST_EVENTS = 30
"""Precision rests on the few top rows, so it takes more events to leave the logistic fit."""


class ConstrainedPrecisionRecall(CurveEstimator):
    """For each floor on PPV, the rule with the most recall that meets it.

    Such a rule lies on the optimal ROC curve. So by default each direction is that of
    ``ConstrainedROC`` at the FPR which the floor allows, and its threshold is the lowest that meets
    the floor on the training rows and on the folds. That is no guarantee for new rows: measure them
    with ``evaluate_predictive``, or use ``NeutralZoneClassifier``.

    Parameters
    ----------
    min_ppvs : array of shape (rules,)
        The floors. One that no rule is found to meet is an error.
    prevalence : float or "sample"
        Required: the share of positives where the rules will be used. Left in ``prevalence_``.
    loss : "auto", "psi" or "zero_one"
        ``"auto"`` is the sigmoid with a tuned penalty, and else ψ. With a given penalty, or the
        0/1 loss, the floor is a constraint of the problem itself.
    min_calls : float, optional
        The fewest training rows that a rule must call positive. By default it is 5, or fewer if
        only so can a tuned direction meet its floor.
    formulation : str
        As in ``ConstrainedProblem.solve``.
    {shared}
    """

    method = "PPV floor"

    def __init__(
        self,
        min_ppvs: ArrayLike,
        prevalence: float | str | None = None,
        loss: str = "auto",
        *,
        min_calls: float | None = None,
        formulation: str = "auto",
        penalty: Penalty | str | None = "auto",
        kernel: str | Kernel = "linear",
        gamma: float | str = "auto",
        degree: int = 3,
        monotone: Directions = None,
        bounds: NamedLimits = None,
        constraints: NamedRows = None,
        standardize: bool = True,
        solver: str | Backend = "auto",
        time_limit: float | None = None,
        cv: Splits = 5,
        pos_label: Label = None,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def evaluate_predictive(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
    ) -> PredictiveCurve:
        """The PPV, NPV and recall of each rule on new rows, at the prevalence of the fit."""
        return self.evaluate(X, y, sample_weight, counts=counts).predictive(self.prevalence_)

    def _fit_rules(self, training: Training) -> Fit:
        floors = read_rates("min_ppvs", self.min_ppvs, closed=False)
        name = read_choice("loss", self.loss, ("auto", "psi", "zero_one"))
        penalty = self._fixed_penalty()
        loss = read_loss("psi" if name == "auto" else name)
        least = USUAL_CALLS if self.min_calls is None else self.min_calls
        goals = [ppv_goal(training.sample, loss, q, self.prevalence, least) for q in floors]
        self.prevalence_ = goals[0].prevalence
        found: list[Found | None] = [None] * len(goals)
        if penalty is None and name != "zero_one" and self.formulation in ("auto", "dc"):
            smooth = (
                name == "auto" and self.formulation == "auto" and self.solver in ("auto", "direct")
            )
            found = self._along_the_curve(training, goals, Sigmoid(WIDTH) if smooth else loss)
        if left := [k for k, each in enumerate(found) if each is None]:
            penalty = penalty or Penalty(l2=0.0 if name == "zero_one" else LAST_RESORT_L2)
            solved = training.solve(
                ConstrainedProblem, [goals[k] for k in left], loss, penalty, self.formulation
            )
            for k, problem, solution in zip(left, *solved, strict=True):
                # ψ overstates the errors, so a lower cut than its own may meet the floor too.
                cut = _training_cut(training, solution.coef, goals[k])
                found[k] = problem, solution, -solution.intercept if cut is None else cut
        problems, solutions, cuts = zip(*filter(None, found), strict=True)
        return training.fit_of(
            {"min_ppv": floors}, (list(problems), list(solutions)), -np.array(cuts)
        )

    def _bounds_at(self, grid: Mapping[str, Floats], k: int) -> Bounds:
        return Bounds(min_ppv=float(grid["min_ppv"][k]), prevalence=self.prevalence_)

    def _along_the_curve(
        self, training: Training, goals: list[PpvFloor], loss: Loss
    ) -> list[Found | None]:
        """None for a floor that its direction cannot meet."""
        rows = TuningRows.of_features(training)
        sample = rows.sample
        scores = sample.X @ Pilot.fit(sample, usual_prior(training), 1.0, rows).center
        reached = [_lowest_cut(scores, sample.positive, sample.weight, goal)[1] for goal in goals]
        # A rule fitted to fewer false positives than this would follow their noise.
        least = FEWEST_FALSE / effective_rows(sample.weight[~sample.positive])
        alphas = np.minimum(np.maximum(reached, least), 0.9)
        choice = tune_shrinkage(training, alphas, loss, isinstance(loss, Sigmoid), FEWEST_EVENTS)
        self.cv_results_ = choice.table
        found: list[Found | None] = []
        solved = solve_choice(training, alphas, choice)
        for goal, alpha, problem, solution in zip(goals, alphas, *solved, strict=True):
            allowance = 0.0
            if (folds := choice.fold_rules) is not None:
                tested, own, unseen = folds.scores_like(solution.coef, alpha)
                rest = folds.rows.sample.positive[tested], folds.rows.sample.weight[tested], goal
                usual, needed = (_lowest_cut(each, *rest)[0] for each in (own, unseen))
                if usual is not None:
                    needed = _most_precise_cut(unseen, *rest[:2]) if needed is None else needed
                    allowance = max(needed - usual, 0.0)
            cut = _training_cut(training, solution.coef, goal, allowance)
            if cut is None and self.min_calls is None:
                # Bending the direction to fit a few more rows would cost recall on new ones.
                cut = _training_cut(training, solution.coef, replace(goal, min_calls=1e-9))
            found.append(None if cut is None else (problem, solution, cut))
        return found


def _training_cut(
    training: Training, coef: Floats, goal: PpvFloor, allowance: float = 0.0
) -> float | None:
    """The lowest cut that meets the floor, raised by the allowance as far as one still does."""
    weight = training.sample.weight if training.wild is None else training.wild.weight
    rows = training.scores(coef), training.sample.positive, weight, goal
    cut, _ = _lowest_cut(*rows)
    return _lowest_cut(*rows, cut + allowance)[0] if cut is not None and allowance else cut


def _most_precise_cut(scores: Floats, positive: Bools, weight: Floats) -> float:
    """The nearest that these scores come to a floor that they cannot meet."""
    curve = roc_curve(positive, scores, sample_weight=weight)
    # One more false call keeps a few lucky rows at the top from deciding it.
    odds = curve.tpr / (curve.fpr + 1 / effective_rows(weight[~positive]))
    return threshold_at_fpr(scores, positive, weight, float(curve.fpr[odds.argmax()]))


def _lowest_cut(
    scores: Floats, positive: Bools, weight: Floats, goal: PpvFloor, above: float = -np.inf
) -> tuple[float | None, float]:
    """The cut with the most recall that meets the floor, if any does, and its FPR."""
    if positive.all() or not positive.any():
        return None, 0.0
    curve = roc_curve(positive, scores, sample_weight=weight)
    calls = curve.fpr * (weight @ ~positive) + curve.tpr * (weight @ positive)
    met = (curve.tpr * ROUNDING >= goal.ratio * curve.fpr) & (calls * ROUNDING >= goal.min_calls)
    if not met.any():
        return None, 0.0
    above = min(above, curve.thresholds[met].max())
    met &= curve.thresholds >= above
    fpr = float(curve.fpr[np.argmax(curve.tpr * met)])
    # The same rows are called, but scores that differ only by rounding stay together.
    return max(threshold_at_fpr(scores, positive, weight, fpr), above), fpr
