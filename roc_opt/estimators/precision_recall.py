"""The constrained method with a floor on PPV: the optimal precision-recall curve."""

from numpy.typing import ArrayLike

from roc_opt.curves.predictive import PredictiveCurve
from roc_opt.data.arguments import read_choice, read_rates
from roc_opt.data.inputs import Label, RandomState, Splits, TableLike
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.grids import read_alphas
from roc_opt.estimators.limits import Directions, NamedLimits, NamedRows
from roc_opt.estimators.training import Fit, Training
from roc_opt.estimators.tuning.shrinkage import tune_shrinkage
from roc_opt.features.kernels import Kernel
from roc_opt.models.penalty import Penalty
from roc_opt.problems.constrained import ConstrainedProblem, ppv_goal
from roc_opt.problems.problem import read_loss


class ConstrainedPrecisionRecall(CurveEstimator):
    """For each floor on PPV, the rule with the most recall that meets it on the training rows.

    The floors hold on the training rows only: measure them with ``evaluate_predictive``, or get a
    guarantee from ``NeutralZoneClassifier``.

    Parameters
    ----------
    min_ppvs : array of shape (rules,)
        The floors. One that no rule is found to meet is an error.
    prevalence : float or "sample"
        Required: the share of positives where the rules will be used. Left in ``prevalence_``.
    loss : "psi" or "zero_one"
    min_calls : float
        The fewest training rows that a rule must call positive.
    formulation : str
        As in ``ConstrainedProblem.solve``.
    {shared}
    """

    method = "PPV floor"

    def __init__(
        self,
        min_ppvs: ArrayLike,
        prevalence: float | str | None = None,
        loss: str = "psi",
        *,
        min_calls: float = 5,
        formulation: str = "auto",
        penalty: Penalty | str | None = "auto",
        kernel: str | Kernel = "linear",
        gamma: float | str = "auto",
        degree: int = 3,
        monotone: Directions = None,
        bounds: NamedLimits = None,
        constraints: NamedRows = None,
        standardize: bool = True,
        solver: str = "auto",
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
        loss = read_loss(read_choice("loss", self.loss, ("psi", "zero_one")))
        goals = [
            ppv_goal(training.sample, loss, floor, self.prevalence, self.min_calls)
            for floor in floors
        ]
        self.prevalence_ = goals[0].prevalence
        penalty = self._fixed_penalty()
        if penalty is None and loss.name == "psi":
            # These rules lie on the optimal ROC curve, so its penalty suits them.
            choice = tune_shrinkage(training, read_alphas(None), loss)
            penalty, self.cv_results_ = choice.penalty, choice.table
        how = loss, penalty or Penalty(), self.formulation
        return training.fit_of({"min_ppv": floors}, training.solve(ConstrainedProblem, goals, *how))
