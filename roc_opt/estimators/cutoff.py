"""The cutoff method."""

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_rate
from roc_opt.data.inputs import Classifier, Label, RandomState, Splits
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.cuts import cut_rules, cuts_of_classifier
from roc_opt.estimators.grids import read_alphas
from roc_opt.estimators.limits import Directions, NamedLimits, NamedRows
from roc_opt.estimators.training import Fit, Training
from roc_opt.estimators.tuning.choice import Choice
from roc_opt.estimators.tuning.ridge import tune_ridge
from roc_opt.estimators.tuning.tables import tune_tables
from roc_opt.estimators.wrapped import check_wrapping, classifier_scores, fit_weighted
from roc_opt.features.kernels import Kernel
from roc_opt.models.penalty import Penalty
from roc_opt.problems.losses import read_loss
from roc_opt.problems.weighted import WeightedProblem, weighted_goal
from roc_opt.rules.adapter import unwrapped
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
        start = training.start if (loss.name, weight) == ("logistic", 0.5) else None
        if penalty is not None:
            choice = Choice(loss, penalty)
        elif start is not None:
            choice = tune_tables(training, alphas)
        else:
            choice = tune_ridge(training, loss, [goal])
            start = choice.start
        self.cv_results_ = choice.table
        problems, solutions = training.solve(
            WeightedProblem, [goal], loss, choice.penalty, start=start
        )
        solved = problems * len(alphas), solutions * len(alphas)
        return cut_rules(training, alphas, solved, choice)

    def _weight(self, training: Training) -> float:
        if self.weight is not None:
            return read_rate("weight", self.weight)
        if self.loss in ("logistic", "exponential"):
            return 0.5
        return float(np.average(training.data.positive, weights=training.data.weight))

    def _cut_classifier(self, training: Training, alphas: Floats, weight: float) -> Fit:
        fitted = fit_weighted(self.estimator, training.data, weight, self.random_state)
        self.estimator_ = unwrapped(fitted)
        cuts = cuts_of_classifier(fitted, weight, training, alphas)
        return Fit({"alpha": alphas}, classifier_scores(training, fitted, cuts))
