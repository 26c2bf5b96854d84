"""The constrained method."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from roc_opt.data.arguments import read_choice
from roc_opt.data.inputs import Label, RandomState, Splits
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.cutting import cut_solutions
from roc_opt.estimators.grids import read_alphas
from roc_opt.estimators.limits import Directions, NamedLimits, NamedRows
from roc_opt.estimators.solving import solve_curve, with_folds_solved
from roc_opt.estimators.training import Fit, Training
from roc_opt.estimators.tuning.choice import Choice
from roc_opt.estimators.tuning.tuner import WIDTH, Tuning, anchors_of
from roc_opt.features.kernels import Kernel
from roc_opt.features.pipeline import Features
from roc_opt.models.goals import FprBudget
from roc_opt.models.panel import Columns, Costs
from roc_opt.models.penalty import Penalty
from roc_opt.problems.losses import BUILT_IN, read_loss
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss, Sigmoid

WIDTH_UNDER_CAPS = 1.0


class ConstrainedROC(CurveEstimator):
    """Solve one constrained problem for each false-positive rate of a grid.

    With a loss close to 0/1 it reaches the optimal curve whether or not the model is right. By
    default the rules are shrunk towards logistic regression, as strongly as cross-validation
    asks, and each threshold allows for the overfitting that the folds showed.

    Parameters
    ----------
    alphas : array of shape (rules,), optional
        The false-positive rates to aim at; by default 25 from 0 to 1.
    loss : str
        As in ``ConstrainedProblem``. With a tuned penalty, ``"auto"`` chooses between the sigmoid
        and plain logistic regression; with a given penalty it is ψ; with ``max_features`` it is
        the 0/1 loss.
    formulation : str
        As in ``ConstrainedProblem.solve``.
    max_features : int, optional
        The most columns that each rule may use.
    required : list of columns, optional
        With ``max_features`` or ``max_cost``, those that take a place in every rule.
    costs, max_cost : dict or array, and float, optional
        Each column's cost, and the most that a rule's columns may cost together. A column counts
        once, with all its categories and its terms for blanks and codes.
    thresholds : "one" or "each"
        With ``segments`` in ``fit``: one threshold for them all, or one for each.
    width : float, optional
        τ of the sigmoid loss; by default 4 with a tuned penalty and 0.25 with a given one.
    {shared}
    """

    method = "constrained"
    _takes_segments = True

    def __init__(
        self,
        alphas: ArrayLike | None = None,
        loss: str | Loss = "auto",
        *,
        formulation: str = "auto",
        max_features: int | None = None,
        required: Columns = None,
        costs: Costs = None,
        max_cost: float | None = None,
        width: float | None = None,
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
        name, penalty = self._loss_name(), self._fixed_penalty()
        tuned = penalty is None and name != "zero_one"
        if name not in ("auto", "sigmoid"):
            self._refuse_unused(f"with the {name} loss", "width")
        width = self.width if self.width is not None else WIDTH if tuned else Sigmoid.width
        implied = "sigmoid" if name == "auto" else name
        loss = read_loss(implied if self.loss == "auto" else self.loss, width)
        one_cut = not training.cuts_each_segment
        training = replace(training, panel=self._panel(training), caps_each_segment=one_cut)
        if training.capped_segments and tuned and implied == "sigmoid" and self.width is None:
            loss = Sigmoid(WIDTH_UNDER_CAPS)
        choice = Choice(loss, penalty or Penalty())
        if tuned:
            choice = Tuning.of(training).for_curve(
                alphas, loss, name == "auto" and not training.capped_segments
            )
        if penalty is None and (name == "zero_one" or self._limits_columns):
            anchors = anchors_of(alphas)
            statements = training.statements(list(map(FprBudget, anchors)), loss, choice.penalty)
            choice = with_folds_solved(training, choice, statements, anchors)
        self.cv_results_ = choice.table
        solved = solve_curve(training, alphas, choice, self.formulation)
        return cut_solutions(training, alphas, solved, choice.fold_rules)

    @property
    def _limits_columns(self) -> bool:
        return self.max_features is not None or self.max_cost is not None

    def _panel(self, training: Training) -> dict[str, Any]:
        assert isinstance(training.inputs, Features)
        if self.kernel != "linear":
            self._refuse_unused("on a kernel's features", "required", "costs", "max_cost")
        limits = {"max_features": self.max_features, "max_cost": self.max_cost}
        encoding = training.inputs.encoding if self.kernel == "linear" else None
        return limits | {"required": self.required, "costs": self.costs, "encoding": encoding}

    def _tunes_a_ridge(self) -> bool:
        return super()._tunes_a_ridge() and not self._limits_columns

    def _counts_errors(self) -> bool:
        return self._loss_name() == "zero_one"

    def _loss_name(self) -> str:
        """The loss, which stays "auto" only if nothing else that was asked for settles it."""
        if isinstance(self.loss, Loss):
            return self.loss.name
        name = read_choice("loss", self.loss, ("auto", *BUILT_IN))
        if name != "auto":
            return name
        penalty = self._fixed_penalty()
        exact = self._limits_columns or self.formulation in ("milp", "search")
        if exact and (penalty is None or penalty.is_zero):
            return "zero_one"
        if self.formulation == "nlp":
            return "sigmoid"
        # A solver named for its LPs and QPs could not take the sigmoid.
        named = self.formulation != "auto" or self.solver not in ("auto", "direct")
        return "psi" if named or penalty is not None else "auto"
