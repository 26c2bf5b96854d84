"""A problem of the user's own, stated in rates."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import refuse_unused
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label, TableLike
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import check_order
from roc_opt.errors import InputError
from roc_opt.guarantees.binding import bound, without_rows
from roc_opt.guarantees.rates import Constraints, Rate, RateModel, Ratio
from roc_opt.models.panel import Columns, Costs
from roc_opt.models.penalty import Penalty, read_penalty
from roc_opt.models.rate_model import linear_form, priced, rows_of, safe_bound
from roc_opt.models.region import Limits, Rows
from roc_opt.problems.given import Given
from roc_opt.problems.losses import read_stated_loss
from roc_opt.problems.problem import Problem, read_statement
from roc_opt.problems.solution import Solution
from roc_opt.rules.chances import SCORE, Chances, Factor
from roc_opt.rules.choice import ChoiceRule
from roc_opt.rules.rule import Rule
from roc_opt_solvers.losses import Loss


class RateProblem(Problem):
    """Optimise one expression in ``roc_opt.rates``, under any number of constraints on others.

    Each rate is replaced by a loss that errs on the safe side, so a feasible rule meets the true
    constraints on these rows. A solution's ``value`` is the true value of the expression. Its
    ``objective`` is what was minimised: the loss against a perfect rule, plus the penalty.

    With ``undecided()`` it has two linear scores, one to rule in and one to rule out. ``coef`` then
    holds the first, the negative of the second, and the difference of their intercepts. A row
    that both claim goes to the surer one; the losses count both of its calls.

    Parameters
    ----------
    X : table of shape (rows, columns)
        Numbers keep their units. Categories and blanks get features, as in an estimator, and
        ``coef``, ``bounds`` and ``constraints`` go by feature. A column that is blank throughout a
        class is refused.
    y : array of shape (rows,)
        Two labels.
    maximize, minimize : Rate
        Give one of them, such as ``tpr()`` or ``5 * fnr() + fpr()``.
    subject_to : list of constraints
        Such as ``fpr(where=young) <= 0.05``, ``abs(tpr(a) - tpr(b)) <= 0.02`` or ``ppv() >= 0.8``.
    loss, penalty, sample_weight, counts, bounds, constraints, width, pos_label
        As in ``ConstrainedProblem``.
    max_features, required, costs, max_cost
        Likewise.
    """

    def __init__(
        self,
        X: TableLike,
        y: ArrayLike,
        *,
        maximize: Rate | None = None,
        minimize: Rate | None = None,
        subject_to: Constraints = (),
        loss: str | Loss = "psi",
        penalty: Penalty | None = None,
        sample_weight: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        bounds: Limits = None,
        constraints: Rows = None,
        max_features: int | None = None,
        required: Columns = None,
        costs: Costs = None,
        max_cost: float | None = None,
        width: float = 0.25,
        pos_label: Label = None,
    ) -> None:
        stated_model = RateModel.read(maximize, minimize, subject_to)
        if isinstance(stated_model.objective, Ratio):
            raise InputError(
                f"The objective must be a sum of rates such as tpr(). For {maximize}, use "
                "RateClassifier."
            )
        for quantity in stated_model.quantities:
            for subset in quantity.subsets:
                check_order(X=X, **subset.given)
        data = Dataset.read(X, y, sample_weight, counts=counts, pos_label=pos_label)
        self.model = bound(stated_model, data)
        self._given = Given.encoded(data)
        self.sample = self._given.sample
        V = read_stated_loss(loss, width)
        rows, goal, self._slopes = priced(self.model, self.sample, V)
        limits = bounds, constraints, max_features, required, costs, max_cost
        if self.model.may_leave_undecided:
            refuse_unused(
                "with undecided()",
                **{"A limit on coefficients": any(each is not None for each in limits)},
            )
            penalty = _on_both_ends(read_penalty(penalty), self.sample.X.shape[1])
        encoding = None if self.model.may_leave_undecided else self._given.encoding
        stated = read_statement(rows, goal, V, penalty, *limits, encoding)
        self.statement = replace(stated, own_weight=self._sample.weight)

    @property
    def _sample(self) -> Sample:
        return rows_of(self.model, self.sample)

    def _true_rates(self, solution: Solution) -> tuple[Sample, Bools | Indices]:
        if not self.model.may_leave_undecided:
            return super()._true_rates(solution)
        assert self._given is not None
        return self.sample, self._rule(solution.point).call_codes(self._given.data.table)

    def _rule(self, point: Floats) -> Rule:
        """With undecided calls, a row that both scores claim goes to the surer."""
        assert self._given is not None
        if not self.model.may_leave_undecided:
            rule: Rule = super()._rule(point)
        else:
            (first, second), (shift, intercept) = np.split(point[:-2], 2), point[-2:]
            ends = {"IN": (first, intercept), "OUT": (-second, -shift - intercept)}
            parts = {name: self._given.rule(*each) for name, each in ends.items()}
            factors = tuple(Factor(name, SCORE, each.score) for name, each in parts.items())
            rule = ChoiceRule(
                chances=Chances(factors, ((0,), (1,))),
                prices=np.array([[0.0, 1, 0], [1, 0, 0]]),
                labels=self._given.data.labels,
                fitted_on=self._given.fingerprint(
                    sorted({j for f in factors for j in f.score.used})
                ),
                in_sample=True,
            )
        is_named = not any(rows.given for each in self.model.quantities for rows in each.subsets)
        return replace(rule, stated=without_rows(self.model)) if is_named else rule

    @property
    def _rates(self) -> RateModel:
        return self.model

    def _budget_slopes(self, solution: Solution) -> Floats:
        slopes, loss = self._slopes.copy(), self.statement.loss
        scores = self._sample.X @ solution.coef + solution.intercept
        for k, each in enumerate(self.model.constraints):
            if isinstance(each.quantity, Ratio) and solution.multipliers:
                # A floor on a ratio is in the row's coefficients, so its effect is measured.
                nearby = [each.limit, each.limit - 1e-6]
                forms = [each.quantity.shortfall(self.sample, floor) for floor in nearby]
                bounds = [
                    safe_bound(*linear_form(self.model, form, self.sample), loss, scores)
                    for form in forms
                ]
                slopes[k] *= (bounds[0] - bounds[1]) / 1e-6
        return slopes

    def __repr__(self) -> str:
        rows, features = self.sample.X.shape
        kind = "pairs of linear scores" if self.model.may_leave_undecided else "linear rules"
        return (
            f"{self.model}\n{'over':<12}{kind} on {rows:,} rows × {features:,} features, "
            f"with loss={self.loss!r} and {self.penalty}"
        )


def _on_both_ends(penalty: Penalty, n_features: int) -> Penalty:
    refuse_unused("with undecided()", l1=penalty.l1 > 0, center=penalty.center is not None)
    metric = np.eye(n_features) if penalty.metric is None else penalty.metric
    return (
        Penalty(penalty.l2, metric=block_diag(metric, metric, np.zeros(1)))
        if penalty.l2
        else penalty
    )
