"""What all problems have in common: solving, export and reading back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from math import nan
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import read_count
from roc_opt.data.header import Header
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import MAX_FEATURES
from roc_opt.errors import InputError, TooLargeError
from roc_opt.features.encoding import Encoding
from roc_opt.guarantees.rates import RateModel
from roc_opt.models.builders import Builders
from roc_opt.models.goals import Goal, PpvFloor, RowPrices
from roc_opt.models.panel import read_panel
from roc_opt.models.penalty import Penalty, read_penalty
from roc_opt.models.rate_model import rates_of
from roc_opt.models.region import Limits, Rows, read_region
from roc_opt.models.statement import Statement
from roc_opt.problems.deadlines import read_settings
from roc_opt.problems.given import Given, clear_cut
from roc_opt.problems.heuristic import as_counts
from roc_opt.problems.solution import FEASIBILITY, Solution
from roc_opt.problems.together import conflict, solve_statements
from roc_opt.rules.rule import Rule
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss, Sigmoid
from roc_opt_solvers.result import Result, Settings, Status

if TYPE_CHECKING:
    import cvxpy
    from pyomo.environ import ConcreteModel

Start: TypeAlias = Solution | tuple[ArrayLike, float]

SETTLED = (Status.OPTIMAL, Status.LOCAL)


def read_statement(
    sample: Sample,
    goal: Goal | RowPrices,
    loss: Loss,
    penalty: Any,
    bounds: Any = None,
    constraints: Any = None,
    max_features: int | None = None,
    required: Any = None,
    costs: Any = None,
    max_cost: Any = None,
    encoding: Encoding | None = None,
) -> Statement:
    """With the ``encoding`` that made the sample's features, a panel is one of its columns."""
    n_features, penalty = sample.X.shape[1], read_penalty(penalty)
    penalty.regulariser(n_features)  # Checks its shapes now, not at the first solve.
    is_ridge = penalty.l1 == 0 and penalty.center is None and not (max_features or max_cost)
    if n_features > MAX_FEATURES and not (loss.convex or (is_ridge and penalty.l2)):
        raise TooLargeError(
            f"X gives {n_features:,} features. With the {loss.name} loss the limit is "
            f"{MAX_FEATURES:,}, unless there is a plain ridge and no panel."
        )
    if loss.counts_rows and not penalty.is_zero:
        raise InputError("The zero_one loss takes no penalty: β could shrink at no cost.")
    if max_features is not None:
        max_features = read_count("max_features", max_features)
    header = encoding.header if encoding else sample.header or Header(n_features)
    columns = encoding.columns if encoding else None
    panel = read_panel(header, max_features, required, costs, max_cost, columns)
    if (max_features or panel) and "milp" not in loss.formulations:
        limit = "max_features" if max_features else "max_cost"
        raise InputError(f"{limit} needs the zero_one or psi loss, not {loss.name}.")
    region = read_region(bounds, constraints, n_features, _names(sample))
    return Statement(sample, goal, loss, penalty, region, max_features, panel)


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
    _given: Given | None = None

    @classmethod
    def from_statement(cls, statement: Statement) -> Self:
        problem = cls.__new__(cls)
        problem.statement = statement
        return problem

    @property
    def _sample(self) -> Sample:
        return self.statement.sample

    @property
    def _rates(self) -> RateModel:
        return rates_of(self.statement.class_goal)

    @property
    def X(self) -> Floats:
        return self._sample.X

    @property
    def y(self) -> Floats:
        return self._sample.positive * 2.0 - 1

    @property
    def sample_weight(self) -> Floats:
        return self._sample.weight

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
        solver: str | Backend = "auto",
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
        solver : str or Backend
            A name from ``available_solvers()``, your own backend, or ``"auto"``.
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
        return _solve([self], formulation, solver, settings, point)[0]

    def rule(self, solution: Solution) -> Rule:
        """The solution as a ``Rule`` on your own columns and labels, to print, save and apply.

        On the problem's rows it makes the calls that ``value`` and ``constraints`` count. It
        promises nothing on new rows, where a blank counts as the column's median.

        Parameters
        ----------
        solution : Solution
            From ``solve``, ``solve_all`` or ``solution_from``.
        """
        if self._given is None:
            raise InputError(
                "This problem does not know your columns and labels. If it is an estimator's, use "
                "that estimator's rules_; if roc-opt 0.1.0 pickled it, state it again."
            )
        if isinstance(solution, Solution):
            if not solution.has_rule:
                clash = f": it cannot meet {' and '.join(solution.unmet)}" * bool(solution.unmet)
                raise InputError(f"The solve found no rule (status '{solution.status}'){clash}.")
            if solution.header not in (None, self._sample.header):
                raise InputError("This solution is from a problem with other columns.")
        return self._rule(self._read_point("solution", solution))

    def _rule(self, point: Floats) -> Rule:
        assert self._given is not None
        return self._given.rule(point[:-1], float(point[-1]))

    def objective(self, coef: ArrayLike, intercept: float) -> float:
        """The objective of any rule, whether or not it is feasible."""
        return self.statement.recount(self._read_point("The rule", (coef, intercept)))[0]

    def to_cvxpy(self) -> cvxpy.Problem:
        """The CVXPY model of a convex loss; ``var_dict`` holds its ``coef`` and ``intercept``."""
        if not self.statement.loss.convex:
            raise InputError(f"The {self.loss} loss is not convex; use to_pyomo() for it.")
        return self.statement.builders.cvxpy(self.statement.row_program())

    def to_pyomo(
        self, formulation: str = "auto", at: Start | None = None, *, tighten: bool | None = None
    ) -> ConcreteModel:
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
        tighten : bool, optional
            By default the MILP leaves room for rows that you add. True keeps only the rules that
            could match the DC rule, and is quicker to solve. False also keeps ψ rules with a huge
            penalty, which only rows that fix the rule's length can need.
        """
        from roc_opt.problems.export import pyomo_model

        point = None if at is None else self._read_point("at", at)
        return pyomo_model(self.statement, formulation, point, tighten)

    def write(
        self,
        path: str | PathLike[str],
        formulation: str = "auto",
        at: Start | None = None,
        *,
        tighten: bool | None = True,
    ) -> None:
        """Write the model of ``to_pyomo`` as ``.lp``, ``.mps`` or ``.nl``. A MILP is tightened."""
        from roc_opt.problems.export import file_format, write_model

        file_format(path, self.statement)
        write_model(self.to_pyomo(formulation, at, tighten=tighten), path)

    def solution_from(self, model: cvxpy.Problem | ConcreteModel) -> Solution:
        """The rule in an exported model that you have solved, recounted on this problem.

        Its status is at best ``"feasible"``, since the model may have been changed.
        """
        from roc_opt.models.milp import chosen_features
        from roc_opt.problems.export import read_point

        point = read_point(model)
        point[:-1] *= chosen_features(model, self.statement)
        result = Result(Status.FEASIBLE, point, solver="user")
        return self._reported(Solution.from_result(self.statement, result, 0.0))

    def with_limits(self, bounds: Limits = None, constraints: Rows = None) -> Self:
        """The same problem with these bounds and linear rows on β in place of its own."""
        region = read_region(
            bounds, constraints, self.statement.n_features, _names(self.statement.sample)
        )
        return self._with(region=region)

    def extended(
        self,
        *,
        cvxpy: Callable[[cvxpy.Variable, cvxpy.Variable], list[cvxpy.Constraint]] | None = None,
        pyomo: Callable[[ConcreteModel], object] | None = None,
    ) -> Self:
        """The same problem with your own variables and rows, in every model solved or exported.

        Give one of the two functions. It is called for each model, so for each DC step.

        Parameters
        ----------
        cvxpy : function
            Takes the variables ``coef`` and ``intercept``, and returns a list of constraints.
        pyomo : function
            Takes a model that holds ``coef`` and ``intercept``, and adds components to it.
        """
        add, library = (cvxpy, "cvxpy") if pyomo is None else (pyomo, "pyomo")
        if not callable(add) or (cvxpy and pyomo):
            raise InputError("Give one function, as extended(cvxpy=...) or extended(pyomo=...).")
        statement, before = self.statement, self.statement.builders
        if before.library not in (None, library):
            raise InputError(
                f"This problem already has rows in {before.library}; add more in that."
            )
        if library == "cvxpy" and not statement.loss.in_a_step.has_model(library):
            raise InputError(f"CVXPY cannot state the {self.loss} loss; use extended(pyomo=...).")
        return self._with(builders=Builders(library, (*before.additions, add)))

    def _with(self, **changes: Any) -> Self:
        problem = copy(self)
        problem.statement = replace(self.statement, **changes)
        return problem

    def _budget_slopes(self, solution: Solution) -> Floats:
        """How far each budget moves, in effect, for a unit of its constraint's limit."""
        goal = self.statement.goal
        if not isinstance(goal, PpvFloor):
            return np.ones(len(self._rates.constraints))
        false_alarm = self.statement.mean_losses(self.statement.scores(solution.point))[1]
        return np.array([false_alarm * goal.ratio / (goal.ppv * (1 - goal.ppv))])

    def _true_rates(self, solution: Solution) -> tuple[Sample, Bools | Indices]:
        """The rows on which they are counted, and the calls."""
        sample, coef, intercept = self._sample, solution.coef, solution.intercept
        return sample, sample.X @ coef + intercept > clear_cut(sample.X, coef, intercept)

    def _reported(self, solution: Solution) -> Solution:
        """The solution with the true rates of its rule."""
        rates = self._rates
        solution = replace(solution, encoding=self._given.encoding if self._given else None)
        if not solution.has_rule:
            checks = [(str(each), nan, each.limit, False, nan) for each in rates.constraints]
            return replace(solution, checks=tuple(checks))
        (sample, calls), checks = self._true_rates(solution), []
        # A count moves in jumps, and away from an optimum a multiplier is no slope.
        is_priced = not as_counts(self.statement).loss.counts_rows and solution.status in SETTLED
        prices = self._budget_slopes(solution) * ((is_priced and solution.multipliers) or nan)
        for each, price in zip(rates.constraints, prices, strict=True):
            value = each.quantity.at(sample, calls)
            broken = each.is_broken_by(value)
            checks.append((str(each), value, each.limit, not broken, float(price)))
        return replace(solution, value=rates.objective.at(sample, calls), checks=tuple(checks))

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


def solve_all(
    problems: Iterable[Problem],
    formulation: str = "auto",
    solver: str | Backend = "auto",
    time_limit: float | None = None,
    *,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> list[Solution]:
    """Solve the problems, such as the points of a curve, and return their solutions in order.

    Those that share their rows, loss, penalty and limits on β start each other. ``time_limit`` is
    for them all, ``n_jobs`` is the number of joblib workers, and the rest is as in ``solve``.
    """
    listed: list[Any] = list(problems) if isinstance(problems, Iterable) else [None]
    if not all(isinstance(each, Problem) for each in listed):
        raise InputError("problems must be a list of problems, such as ConstrainedProblem.")
    return _solve(listed, formulation, solver, read_settings(time_limit, verbose), None, n_jobs)


def _solve(
    problems: Sequence[Problem],
    formulation: str,
    solver: str | Backend,
    settings: Settings,
    start: Floats | None,
    n_jobs: int | None = None,
) -> list[Solution]:
    statements = [each.statement for each in problems]
    solutions = solve_statements(statements, formulation, solver, settings, start, n_jobs)
    for k, problem in enumerate(problems):
        solutions[k] = problem._reported(solutions[k])
        if solutions[k].status in (Status.INFEASIBLE, Status.FAILED):
            clashing = conflict(problem.statement, formulation, solver, settings)
            unmet = tuple(str(problem._rates.constraints[j]) for j in clashing)
            solutions[k] = replace(solutions[k], unmet=unmet)
    return solutions


def _names(sample: Sample) -> Sequence[Hashable] | None:
    return sample.header.names if sample.header else None
