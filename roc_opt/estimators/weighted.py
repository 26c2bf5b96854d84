"""The weighted method."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.curves.roc import RocCurve
from roc_opt.data.arguments import read_rates
from roc_opt.data.inputs import Classifier, Label, RandomState, Splits
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.cutting import risks_of, scored_by
from roc_opt.estimators.grids import FILLING_ROUNDS, scores_between, weights_around, weights_in_gaps
from roc_opt.estimators.limits import Directions, NamedLimits, NamedRows
from roc_opt.estimators.training import Fit, Found, Training
from roc_opt.estimators.tuning.choice import Choice
from roc_opt.estimators.tuning.tuner import tune_ridge
from roc_opt.estimators.wrapped import check_wrapping, classifier_score, fit_weighted
from roc_opt.features.kernels import Kernel
from roc_opt.models.penalty import Penalty
from roc_opt.parallel import run_tasks
from roc_opt.problems.deadlines import with_default_time_limit
from roc_opt.problems.losses import read_loss
from roc_opt.problems.problem import Problem
from roc_opt.problems.solution import Solution
from roc_opt.problems.weighted import WeightedProblem, weighted_goal
from roc_opt.rules.adapter import adapted, unwrapped
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss

Fitted = TypeVar("Fitted")

TUNING_LOG_ODDS = (1.0, 0.0)


class WeightedROC(CurveEstimator):
    """Solve one weighted problem for each weight of a grid.

    It reaches the optimal curve if the model is right, apart from straight pieces, which the hull
    restores.

    Parameters
    ----------
    weights : array of shape (rules,), optional
        The weights w of the negatives. By default 25 are placed around the prevalence and in the
        gaps of the training curve; they are left in ``weights_``, by rising FPR.
    loss : str
        As in ``WeightedProblem``. ``"auto"`` is the logistic loss with a tuned penalty, and the
        hinge, which makes an SVM, with a given penalty or a named CVXPY or Pyomo solver.
    estimator : scikit-learn classifier, optional
        Is fitted once for each weight in place of our own model, and left in ``estimators_``. If
        it takes no sample weights, its rows are repeated in proportion to them.
    {shared}
    """

    method = "weighted"

    def __init__(
        self,
        weights: ArrayLike | None = None,
        loss: str | Loss = "auto",
        *,
        estimator: Classifier | None = None,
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
        prevalence = float(np.average(training.data.positive, weights=training.data.weight))
        given = self.weights is not None
        weights = read_rates("weights", self.weights) if given else weights_around(prevalence)
        if self.estimator is not None:
            return self._fit_classifiers(training, weights)

        sample, loss, penalty = training.sample, read_loss(self._loss()), self._fixed_penalty()
        if loss.name == "zero_one":  # One limit for all the rounds that fill the grid.
            training = replace(training, settings=with_default_time_limit(training.settings))
        central = [weighted_goal(sample, w) for w in weights_around(prevalence, TUNING_LOG_ODDS)]
        choice = tune_ridge(training, loss, central) if penalty is None else Choice(loss, penalty)
        self.cv_results_ = choice.table

        def fit(weights: Floats) -> list[tuple[Problem, Solution]]:
            goals = [weighted_goal(sample, weight) for weight in weights]
            solved = training.solve(WeightedProblem, goals, loss, choice.penalty)
            return list(zip(*solved, strict=True))

        def scores(pair: tuple[Problem, Solution]) -> Floats:
            return pair[0].statement.scores(pair[1].point)

        pairs = self._fit_grid(training, weights, fit, scores, loss.smooth and loss.convex)
        solved = [problem for problem, _ in pairs], [solution for _, solution in pairs]

        def found(solution: Solution) -> Found:
            rules = choice.fold_rules
            risks = risks_of(scored_by(training, solution.coef, rules, 1.0)) if rules else None
            return training.as_solved(solution, risks)

        return Fit({"weight": self.weights_}, map(found, solved[1]), solved)

    def _loss(self) -> str | Loss:
        if self.loss != "auto":
            return read_loss(self.loss)
        tuned = self._fixed_penalty() is None and self.solver in ("auto", "direct")
        return "logistic" if tuned else "hinge"

    def _fit_classifiers(self, training: Training, weights: Floats) -> Fit:
        check_wrapping(self._fixed_penalty(), weights)
        if self.kernel == "linear":
            self._refuse_unused("on your own estimator", "cv")

        estimator = adapted(self.estimator, training.data)

        def fit(weights: Floats) -> list[Any]:
            tasks = [(estimator, training.data, w, self.random_state) for w in weights]
            return run_tasks(fit_weighted, tasks, self.n_jobs, "fitting", self.verbose)

        scored = partial(classifier_score, training)
        fits = self._fit_grid(training, weights, fit, lambda each: scored(each)[1])
        self.estimators_ = list(map(unwrapped, fits))
        return Fit({"weight": self.weights_}, ((*scored(each), None) for each in fits))

    def _fit_grid(
        self,
        training: Training,
        weights: Floats,
        fit: Callable[[Floats], list[Fitted]],
        scores: Callable[[Fitted], Floats],
        moves_smoothly: bool = False,
    ) -> list[Fitted]:
        """Fit the weights, and fill the gaps that the default grid leaves in the curve.

        If the scores move smoothly with the weight, one between two fits is known well enough to
        place the next. All the new weights are then fitted together, which is far quicker.
        """
        data, fits = training.data, fit(weights)
        if self.weights is None:
            first, known = weights, [scores(each) for each in fits]
            calls = [each > 0 for each in known]
            for _ in range(FILLING_ROUNDS):
                curve = RocCurve.of_calls(data, np.transpose(calls), training=True)
                new = weights_in_gaps(weights, curve.fpr, curve.tpr)
                weights = np.append(weights, new)
                if moves_smoothly:
                    calls += [scores_between(first, known, each) > 0 for each in new]
                else:
                    fits += fit(new)
                    calls += [scores(each) > 0 for each in fits[len(calls) :]]
            fits += fit(weights[len(fits) :]) if moves_smoothly else []
            order = np.argsort(-weights)
            weights, fits = weights[order], [fits[k] for k in order]
        self.weights_ = weights
        return fits
