"""The cutoff method."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_rate
from roc_opt.data.inputs import Classifier, Label, RandomState, Splits
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.cutting import cut_scores, cut_solutions, scored_rows
from roc_opt.estimators.grids import read_alphas
from roc_opt.estimators.limits import Directions, NamedLimits, NamedRows
from roc_opt.estimators.solving import with_folds_solved
from roc_opt.estimators.training import Fit, Training
from roc_opt.estimators.tuning.choice import Choice
from roc_opt.estimators.tuning.tuner import tune_ridge
from roc_opt.estimators.wrapped import check_wrapping, classifier_score, fit_weighted, fold_scores
from roc_opt.features.kernels import Kernel
from roc_opt.models.penalty import Penalty
from roc_opt.parallel import run_tasks
from roc_opt.problems.losses import read_loss
from roc_opt.problems.weighted import WeightedProblem, weighted_goal
from roc_opt.rules.adapter import adapted, unwrapped
from roc_opt.rules.scores import Score
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss


class CutoffROC(CurveEstimator):
    """Solve one weighted problem, then slide its threshold: the usual ROC curve.

    It reaches the optimal curve only if the model is right and the loss is strictly convex.

    Parameters
    ----------
    alphas : array of shape (rules,), optional
        The false-positive rates to aim at; by default 25 from 0 to 1.
    loss : str
        As in ``WeightedProblem``.
    weight : float, optional
        The weight w of the negatives in that one problem. By default it is ½ for the logistic and
        exponential losses and for an estimator. For the others it is the prevalence, which weighs
        both classes alike: at ½ their best rule may call every row negative.
    estimator : scikit-learn classifier, optional
        Gives the score in place of our own model; it is left fitted in ``estimator_``. The folds
        then only measure its overfitting, and ``penalty=None`` skips them.
    thresholds : "one" or "each"
        With ``segments`` in ``fit``: one threshold for them all, or one for each.
    {shared}
    """

    method = "cutoff"

    def __init__(
        self,
        alphas: ArrayLike | None = None,
        loss: str | Loss = "logistic",
        weight: float | None = None,
        *,
        estimator: Classifier | None = None,
        thresholds: str = "one",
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

    def _fit_rules(self, training: Training) -> Fit:
        alphas = self.alphas_ = read_alphas(self.alphas)
        weight, penalty = self._weight(training), self._fixed_penalty()
        if self.estimator is not None:
            check_wrapping(penalty, np.array([weight]))
            return self._cut_classifier(training, alphas, weight)

        loss, goal = read_loss(self.loss), weighted_goal(training.sample, weight)
        choice = (
            tune_ridge(training, loss, [goal], weight == 0.5)
            if penalty is None
            else Choice(loss, penalty)
        )
        if penalty is None and not loss.convex:
            statements = training.statements([goal], loss, choice.penalty)
            choice = with_folds_solved(training, choice, statements, np.ones(1))
        self.cv_results_ = choice.table
        problems, solutions = training.solve(
            WeightedProblem, [goal], loss, choice.penalty, start=choice.start
        )
        solved = problems * len(alphas), solutions * len(alphas)
        return cut_solutions(training, alphas, solved, choice.fold_rules)

    @property
    def _takes_segments(self) -> bool:  # type: ignore[override]
        return self.estimator is None

    def _weight(self, training: Training) -> float:
        if self.weight is not None:
            return read_rate("weight", self.weight)
        if self.loss in ("logistic", "exponential"):
            return 0.5
        return float(np.average(training.data.positive, weights=training.data.weight))

    def _cut_classifier(self, training: Training, alphas: Floats, weight: float) -> Fit:
        estimator = adapted(self.estimator, training.data)
        fitted = fit_weighted(estimator, training.data, weight, self.random_state)
        self.estimator_ = unwrapped(fitted)
        score, own = classifier_score(training, fitted)
        folds = training.folds
        tasks = [(fitted, training.data, fold, weight, self.random_state) for fold in folds]
        found = run_tasks(fold_scores, tasks, self.n_jobs, "folds", self.verbose)
        scored = scored_rows(training, own, score.noise(own), found)

        def with_intercept(intercept: float) -> Score:
            return replace(score, intercept=intercept)

        rules = cut_scores(training, with_intercept, scored, alphas)
        return Fit({"alpha": alphas}, rules, in_sample=not folds)
