"""The constrained method with a floor on PPV: the optimal precision-recall curve."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.curves.predictive import PredictiveCurve
from roc_opt.cuts.held_out import Scored
from roc_opt.cuts.limits import at_ppv
from roc_opt.data.arguments import read_choice, read_rates
from roc_opt.data.inputs import Label, RandomState, Splits, TableLike
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.cutting import risks_of, scored_by
from roc_opt.estimators.limits import Directions, NamedLimits, NamedRows
from roc_opt.estimators.solving import solve_curve, with_folds_solved
from roc_opt.estimators.training import Fit, Training
from roc_opt.estimators.tuning.choice import Choice
from roc_opt.estimators.tuning.tuner import WIDTH, Tuning, spread_over
from roc_opt.features.kernels import Kernel
from roc_opt.guarantees.bounds import Bounds
from roc_opt.models.goals import PpvFloor
from roc_opt.models.penalty import Penalty
from roc_opt.problems.constrained import ConstrainedProblem, ppv_goal
from roc_opt.problems.losses import read_loss
from roc_opt.problems.problem import Problem
from roc_opt.problems.solution import Solution
from roc_opt.rules.risks import Risks
from roc_opt.rules.scores import Score
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss, Sigmoid

Found = tuple[Problem, Solution, tuple[Score, Floats, Risks | None]]

FEWEST_FALSE, USUAL_CALLS = 3, 5
LAST_RESORT_L2 = 1e-4
"""The ridge under which a floor is sought that no tuned direction meets."""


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
            stated = Choice(loss, penalty or Penalty(0.0 if loss.counts_rows else LAST_RESORT_L2))
            direct = self._as_constraints(training, [goals[k] for k in left], stated)
            for k, each in zip(left, direct, strict=True):
                found[k] = each
        problems, solutions, scores = zip(*filter(None, found), strict=True)
        solved = list(problems), list(solutions)
        return Fit({"min_ppv": floors}, scores, solved, in_sample=not training.folds)

    def _bounds_at(self, grid: Mapping[str, Floats], k: int) -> Bounds:
        return Bounds(min_ppv=float(grid["min_ppv"][k]), prevalence=self.prevalence_)

    def _along_the_curve(
        self, training: Training, goals: list[PpvFloor], loss: Loss
    ) -> list[Found | None]:
        """None for a floor that its direction cannot meet."""
        sample = training.sample
        tuning = Tuning.of(training)
        plain = Scored(sample.positive, sample.weight, sample.X @ tuning.logistic_coef)
        cuts = [at_ppv(plain, goal.ratio, goal.min_calls) for goal in goals]
        fprs = plain.rates(~sample.positive, new=False)
        reached = [0.0 if cut is None else fprs[plain.steps.above(cut)] for cut in cuts]
        # A rule fitted to fewer false positives than this would follow their noise.
        alphas = np.clip(reached, FEWEST_FALSE / training.data.sizes[0], 0.9)
        choice = tuning.for_curve(alphas, loss, isinstance(loss, Sigmoid))
        self.cv_results_ = choice.table
        found: list[Found | None] = []
        solved = solve_curve(training, alphas, choice)
        for goal, alpha, problem, solution in zip(goals, alphas, *solved, strict=True):
            scored = scored_by(training, solution.coef, choice.fold_rules, alpha)
            cut = at_ppv(scored, goal.ratio, goal.min_calls)
            if cut is None and self.min_calls is None:
                # Bending the direction to fit a few more rows would cost recall on new ones.
                cut = at_ppv(scored, goal.ratio, 1e-9)
            found.append(None if cut is None else _found(training, problem, solution, scored, cut))
        return found

    def _as_constraints(
        self, training: Training, goals: list[PpvFloor], choice: Choice
    ) -> Iterator[Found]:
        how = choice.loss, choice.penalty
        if training.folds:
            anchors = spread_over(np.array([goal.ppv for goal in goals]))
            statements = training.statements([replace(goals[0], ppv=q) for q in anchors], *how)
            choice = with_folds_solved(training, choice, statements, anchors)
        solved = training.solve(ConstrainedProblem, goals, *how, self.formulation)
        for goal, problem, solution in zip(goals, *solved, strict=True):
            # ψ overstates the errors, so a lower cut than its own may meet the floor too.
            scored = scored_by(training, solution.coef, choice.fold_rules, goal.ppv)
            cut = at_ppv(scored, goal.ratio, goal.min_calls)
            yield _found(
                training, problem, solution, scored, -solution.intercept if cut is None else cut
            )


def _found(
    training: Training, problem: Problem, solution: Solution, scored: Scored, cut: float
) -> Found:
    score, risks = training.score(solution.coef, -cut), risks_of(scored)
    return problem, solution, (score, scored.own - cut, risks and risks.less(cut))
