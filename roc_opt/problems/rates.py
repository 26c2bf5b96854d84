"""A problem of the user's own, stated in rates."""

from dataclasses import replace

from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label, TableLike
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import check_order
from roc_opt.errors import InputError
from roc_opt.guarantees.binding import bound
from roc_opt.guarantees.rates import Constraints, Rate, RateModel, Ratio
from roc_opt.models.panel import Columns, Costs
from roc_opt.models.penalty import Penalty
from roc_opt.models.rate_model import priced, safe_bound
from roc_opt.models.region import Limits, Rows
from roc_opt.problems.given import Given
from roc_opt.problems.losses import read_stated_loss
from roc_opt.problems.problem import Problem, read_statement
from roc_opt.problems.solution import Solution
from roc_opt_solvers.losses import Loss


class RateProblem(Problem):
    """Optimise one expression in ``roc_opt.rates``, under any number of constraints on others.

    Each rate is replaced by a loss that errs on the safe side, so a feasible rule meets the true
    constraints on these rows. A solution's ``value`` is the true value of the expression. Its
    ``objective`` is what was minimised: the loss against a perfect rule, plus the penalty.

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
        stated = read_statement(rows, goal, V, penalty, *limits, self._given.encoding)
        self.statement = replace(stated, own_weight=self.sample.weight)

    @property
    def _sample(self) -> Sample:
        return self.sample

    @property
    def _rates(self) -> RateModel:
        return self.model

    def _budget_slopes(self, solution: Solution) -> Floats:
        slopes, loss = self._slopes.copy(), self.statement.loss
        scores = self.sample.X @ solution.coef + solution.intercept
        for k, each in enumerate(self.model.constraints):
            if isinstance(each.quantity, Ratio) and solution.multipliers:
                # A floor on a ratio is in the row's coefficients, so its effect is measured.
                nearby = [each.limit, each.limit - 1e-6]
                forms = [each.quantity.shortfall(self.sample, floor) for floor in nearby]
                bounds = [safe_bound(*form.linear(self.sample), loss, scores) for form in forms]
                slopes[k] *= (bounds[0] - bounds[1]) / 1e-6
        return slopes

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return (
            f"{self.model}\n{'over':<12}linear rules on {rows:,} rows × {features:,} features, "
            f"with loss={self.loss!r} and {self.penalty}"
        )
