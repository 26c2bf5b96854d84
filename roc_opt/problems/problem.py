"""What the weighted and constrained problems have in common: solving, export and reading back."""

from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_choice, read_count, read_positive, refuse_unused
from roc_opt.data.sample import Sample
from roc_opt.errors import InputError
from roc_opt.models.goals import Goal
from roc_opt.models.penalty import Penalty, read_penalty
from roc_opt.models.region import Limits, Rows, read_region
from roc_opt.models.statement import Statement, ZeroOne
from roc_opt.problems.formulations import read_settings, solve_together
from roc_opt.problems.solution import FEASIBILITY, Solution
from roc_opt_solvers.losses import LOSSES, Loss, Sigmoid
from roc_opt_solvers.result import Result, Status

if TYPE_CHECKING:
    import cvxpy
    from pyomo.environ import ConcreteModel

Start: TypeAlias = Solution | tuple[ArrayLike, float]

LOSS_NAMES = (*LOSSES, ZeroOne.name)


def read_loss(name: Any, width: float = Sigmoid.width) -> Loss:
    if read_choice("loss", name, LOSS_NAMES) == Sigmoid.name:
        return Sigmoid(read_positive("width", width))
    return LOSSES.get(name, ZeroOne())


def read_stated_loss(name: str, width: float) -> Loss:
    loss = read_loss(name, width)
    refuse_unused(f"with the {name} loss", width=name != Sigmoid.name and width != Sigmoid.width)
    return loss


def read_statement(
    sample: Sample,
    goal: Goal,
    loss: Loss,
    penalty: Any,
    bounds: Any = None,
    constraints: Any = None,
    max_features: int | None = None,
) -> Statement:
    n_features, penalty = sample.X.shape[1], read_penalty(penalty)
    penalty.regulariser(n_features)  # Checks its shapes now, not at the first solve.
    if isinstance(loss, ZeroOne) and not penalty.is_zero:
        raise InputError("The zero_one loss takes no penalty: β could shrink at no cost.")
    if max_features is not None:
        max_features = read_count("max_features", max_features)
        if loss.name not in ("psi", "zero_one"):
            raise InputError(f"max_features needs the zero_one or psi loss, not {loss.name}.")
    region = read_region(bounds, constraints, n_features)
    return Statement(sample, goal, loss, penalty, region, max_features)


class Problem:
    """One point of a curve, on X exactly as given.

    Attributes
    ----------
    X : array of shape (rows, features)
    y : array of shape (rows,)
        The labels as +1 and −1.
    sample_weight : array of shape (rows,)
    loss : str
    penalty : Penalty
    """

    statement: Statement

    @classmethod
    def from_statement(cls, statement: Statement) -> Self:
        problem = cls.__new__(cls)
        problem.statement = statement
        return problem

    @property
    def X(self) -> Floats:
        return self.statement.sample.X

    @property
    def y(self) -> Floats:
        return self.statement.sign

    @property
    def sample_weight(self) -> Floats:
        return self.statement.sample.weight

    @property
    def loss(self) -> str:
        return self.statement.loss.name

    @property
    def width(self) -> float | None:
        """τ, if the loss is the sigmoid."""
        loss = self.statement.loss
        return loss.width if isinstance(loss, Sigmoid) else None

    @property
    def penalty(self) -> Penalty:
        return self.statement.penalty

    def solve(
        self,
        formulation: str = "auto",
        solver: str = "auto",
        time_limit: float | None = None,
        *,
        start: Start | None = None,
        verbose: bool = False,
    ) -> Solution:
        """Solve the problem.

        Parameters
        ----------
        formulation : str
            ``"convex"`` for a convex loss, ``"nlp"`` for the sigmoid, ``"dc"`` or ``"milp"`` for
            ψ, and ``"search"``, ``"milp"`` or ``"dc"`` for the 0/1 loss; or ``"auto"``.
        solver : str
            A name from ``available_solvers()``, or ``"auto"``.
        time_limit : float, optional
            Seconds. Methods that seek a global proof stop after 60 if none is given.
        start : Solution or (coef, intercept), optional
            A rule to start from, in place of the smooth start.
        verbose : bool
            Whether to show the backend's log.
        """
        point = None if start is None else self._read_point("start", start)
        if point is not None and self.statement.region.violation(point[:-1]) > FEASIBILITY:
            raise InputError("start breaks the problem's bounds or linear rows.")
        settings = read_settings(time_limit, verbose)
        return solve_together([self.statement], formulation, solver, settings, start=point)[0]

    def objective(self, coef: ArrayLike, intercept: float) -> float:
        """The objective of any rule, whether or not it is feasible."""
        return self.statement.recount(self._read_point("The rule", (coef, intercept)))[0]

    def to_cvxpy(self) -> "cvxpy.Problem":
        """The CVXPY model of a convex loss; ``var_dict`` holds its ``coef`` and ``intercept``."""
        from roc_opt.models.convex import convex_model

        if not self.statement.loss.convex:
            raise InputError(f"The {self.loss} loss is not convex; use to_pyomo() for it.")
        return convex_model(self.statement)

    def to_pyomo(self, formulation: str = "auto", at: Start | None = None) -> "ConcreteModel":
        """A Pyomo model with named, documented components.

        Parameters
        ----------
        formulation : str
            ``"dc"`` for one DC step of a ψ problem, ``"milp"``, ``"nlp"`` for the sigmoid,
            ``"convex"``, or ``"auto"`` for the first of these that fits the loss.
        at : Solution or (coef, intercept), optional
            The rule at which the DC step is taken, by default the problem's own solution. Other
            models take it as their initial values, and the MILP's big-M values hold for the rules
            that are no worse.
        """
        from roc_opt.problems.export import pyomo_model

        point = None if at is None else self._read_point("at", at)
        return pyomo_model(self.statement, formulation, point)

    def write(
        self, path: str | PathLike[str], formulation: str = "auto", at: Start | None = None
    ) -> None:
        """Write the model of ``to_pyomo`` to an ``.lp``, ``.mps`` or ``.nl`` file."""
        from roc_opt.problems.export import file_format, write_model

        file_format(path, self.statement)
        write_model(self.to_pyomo(formulation, at), path, self.statement)

    def solution_from(self, model: "cvxpy.Problem | ConcreteModel") -> Solution:
        """The rule in an exported model that you have solved, recounted on this problem.

        Its status is at best ``"feasible"``, since the model may have been changed.
        """
        from roc_opt.problems.export import read_point

        result = Result(Status.FEASIBLE, read_point(model), solver="user")
        return Solution.from_result(self.statement, result, 0.0)

    def with_limits(self, bounds: Limits = None, constraints: Rows = None) -> Self:
        """The same problem with these bounds and linear rows on β in place of its own."""
        region = read_region(bounds, constraints, self.statement.n_features)
        return self.from_statement(replace(self.statement, region=region))

    def _read_point(self, name: str, rule: Any) -> Floats:
        n_features = self.statement.n_features
        message = f"{name} must be a Solution or (coef, intercept), with {n_features} finite coef."
        try:
            point = rule.point if isinstance(rule, Solution) else np.hstack(rule).astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(message) from error
        if len(point) != n_features + 1 or not np.isfinite(point).all():
            raise InputError(message)
        return point

    def _describe(self, goal: str) -> str:
        rows, features = self.X.shape
        return (
            f"{type(self).__name__}({rows:,} × {features:,}, {goal}, loss={self.loss!r}, "
            f"penalty={self.penalty})"
        )
