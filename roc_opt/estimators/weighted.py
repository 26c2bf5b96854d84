"""The weighted method."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.curves.roc import RocCurve
from roc_opt.data.arguments import read_rates
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.grids import FILLING_ROUNDS, weights_around, weights_in_gaps
from roc_opt.estimators.rules import ClassifierRules, LinearRules, Rules
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.choice import Choice
from roc_opt.estimators.tuning.ridge import tune_ridge
from roc_opt.estimators.wrapped import check_wrapping, fit_weighted
from roc_opt.parallel import run_tasks
from roc_opt.problems.continuous import with_default_time_limit
from roc_opt.problems.problem import Problem, read_loss
from roc_opt.problems.solution import Solution
from roc_opt.problems.weighted import WeightedProblem, weighted_goal

Fit = TypeVar("Fit")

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
        As in ``WeightedProblem``.
    estimator : scikit-learn classifier, optional
        Is fitted once for each weight in place of our own model, and left in ``estimators_``. If
        it takes no sample weights, its rows are repeated in proportion to them.
    {shared}
    """

    method = "weighted"

    def __init__(
        self,
        weights: Any = None,
        loss: str = "hinge",
        *,
        estimator: Any = None,
        penalty: Any = "auto",
        kernel: Any = "linear",
        gamma: Any = "auto",
        degree: int = 3,
        standardize: bool = True,
        solver: str = "auto",
        time_limit: float | None = None,
        cv: Any = 5,
        pos_label: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def _fit_rules(self, training: Training) -> Rules:
        sample = training.sample
        prevalence = float(np.average(sample.positive, weights=sample.weight))
        given = self.weights is not None
        weights = read_rates("weights", self.weights) if given else weights_around(prevalence)
        if self.estimator is not None:
            return self._fit_classifiers(training, weights)

        loss, penalty = read_loss(self.loss), self._fixed_penalty()
        if loss.name == "zero_one":  # One limit for all the rounds that fill the grid.
            training = replace(training, settings=with_default_time_limit(training.settings))
        central = [weighted_goal(sample, w) for w in weights_around(prevalence, TUNING_LOG_ODDS)]
        choice = tune_ridge(training, loss, central) if penalty is None else Choice(loss, penalty)
        self.cv_results_ = choice.table

        def fit(weights: Floats) -> list[tuple[Problem, Solution]]:
            goals = [weighted_goal(sample, weight) for weight in weights]
            solved = training.solve(WeightedProblem, goals, loss, choice.penalty)
            return list(zip(*solved, strict=True))

        def gather(weights: Floats, fits: list[tuple[Problem, Solution]]) -> Rules:
            solved = [problem for problem, _ in fits], [solution for _, solution in fits]
            return LinearRules.of({"weight": weights}, solved)

        return self._fit_grid(training, weights, fit, gather)

    def _fit_classifiers(self, training: Training, weights: Floats) -> Rules:
        check_wrapping(self.estimator, self._fixed_penalty(), weights)

        def fit(weights: Floats) -> list[Any]:
            tasks = [(self.estimator, training.sample, w, self.random_state) for w in weights]
            return run_tasks(fit_weighted, tasks, self.n_jobs, "fitting", self.verbose)

        def gather(weights: Floats, classifiers: list[Any]) -> Rules:
            self.estimators_ = classifiers
            return ClassifierRules({"weight": weights}, classifiers, np.zeros(len(weights)))

        return self._fit_grid(training, weights, fit, gather)

    def _fit_grid(
        self,
        training: Training,
        weights: Floats,
        fit: Callable[[Floats], list[Fit]],
        gather: Callable[[Floats, list[Fit]], Rules],
    ) -> Rules:
        """Fit the weights, and fill the gaps that the default grid leaves in the curve."""
        sample, fits = training.sample, fit(weights)
        if self.weights is None:
            called = gather(weights, fits).calls(sample.X)
            for _ in range(FILLING_ROUNDS):
                curve = RocCurve.from_decisions(sample.positive, called, sample.weight)
                new = weights_in_gaps(weights, curve.fpr, curve.tpr)
                new_fits = fit(new)
                called = np.hstack([called, gather(new, new_fits).calls(sample.X)])
                weights, fits = np.append(weights, new), fits + new_fits
            order = np.argsort(-weights)
            weights, fits = weights[order], [fits[k] for k in order]
        self.weights_ = weights
        return gather(weights, fits)
