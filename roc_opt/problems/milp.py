"""Solving and exporting the MILP: an incumbent, a model around it, and a recount."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyomo.environ as pyo
from joblib import effective_n_jobs

from roc_opt.algorithms.discrete.big_m import (
    MOST_BOXED_FEATURES,
    psi_limits,
    zero_one_limits,
)
from roc_opt.algorithms.discrete.standard_form import REACH, StandardForm, is_cone
from roc_opt.arrays import Floats
from roc_opt.errors import SolverError, TooLargeError
from roc_opt.models.goals import RowPrices
from roc_opt.models.milp import (
    BigMLimits,
    add_converse,
    add_user_units,
    chosen_features,
    milp_model,
    set_start,
)
from roc_opt.models.pyomo_frame import name_classes
from roc_opt.models.statement import Statement
from roc_opt.parallel import run_tasks
from roc_opt.problems.continuous import solve_continuous
from roc_opt.problems.deadlines import after_compiling, with_default_time_limit
from roc_opt.problems.heuristic import as_counts, best_of, on_panel, solve_heuristic, stretched
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.choice import Solver, choose_backend
from roc_opt_solvers.clock import building
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.pyomo_backend import PyomoBackend
from roc_opt_solvers.result import Result, Settings, Status

MOST_CELLS = 500_000
CLOSED_GAP = 1e-6


@dataclass(frozen=True, eq=False)
class Milp:
    """A model in standard form. ``holds_start`` says that the incumbent is one of its points."""

    model: pyo.ConcreteModel
    form: StandardForm
    limits: BigMLimits
    holds_start: bool

    @classmethod
    def around(
        cls,
        statement: Statement,
        incumbent: Floats | None,
        settings: Settings,
        loose: bool = False,
        slack: float = 1e-9,
    ) -> "Milp":
        """A ``loose`` model may get more rows, so it keeps the length of a 0/1 rule."""
        form = StandardForm.of(statement, keep_limits=loose)
        standard, start = form.statement, None if incumbent is None else form.enter(incumbent)
        holds_start = start is not None
        if statement.loss.counts_rows:
            if start is not None and is_cone(standard.region):
                start *= REACH / abs(start).max()
            limits = zero_one_limits(form, standard, start, settings)
            holds_start = start is not None and bool(
                (abs(standard.scores(start)) >= limits.clear).all()
                and (abs(start) <= np.maximum(-limits.lower, limits.upper)[0] + 1e-9).all()
            )
        else:
            limits = psi_limits(standard, start, slack)
        model = milp_model(standard, limits)
        if loose and statement.loss.counts_rows:
            add_converse(model, limits)
        if start is not None:
            set_start(model, standard, start)
        return cls(model, form, limits, holds_start)

    @property
    def to_user(self) -> Floats:
        """The matrix that takes the model's (β, b) to the units of X."""
        return np.array([self.form.leave(axis) for axis in np.eye(len(self.limits.lower.T))]).T


def solve_milp(
    statements: Sequence[Statement],
    solver: Solver,
    settings: Settings,
    start: Floats | None,
    n_jobs: int | None,
) -> list[Result]:
    first = statements[0]
    _check_size(first)
    backend = choose_backend(solver, Kind.MIQP if first.penalty.l2 else Kind.MILP)
    if not isinstance(backend, PyomoBackend):
        raise SolverError(
            f"The MILP needs a 'pyomo:' solver or a PyomoBackend, not {backend.name}."
        )
    modelled = [as_counts(each) for each in statements]
    if modelled[0].loss.counts_rows and first.panels.size <= MOST_BOXED_FEATURES:
        settings = after_compiling(settings, search=first.has_fast_path)
    settings = after_compiling(settings)
    incumbents = _incumbents(statements, settings, start)
    # Each goal takes an equal share of the time that is left when its turn comes.
    shares = np.minimum(effective_n_jobs(n_jobs) / np.arange(len(statements), 0, -1), 1.0)
    tasks = [(*each, backend, settings) for each in zip(modelled, incumbents, shares, strict=True)]
    results = run_tasks(_solve_one, tasks, n_jobs)
    if modelled[0] is first:
        return results
    return [stretched(first, result) for result in results]


def _incumbents(
    statements: Sequence[Statement], settings: Settings, start: Floats | None
) -> list[Result]:
    """The heuristic's rules. Where ψ is a count, the better of the rules for the two losses."""
    first, modelled = statements[0], [as_counts(each) for each in statements]
    if first.builders.library and first.loss.counts_rows:
        return [COLD] * len(statements)  # The heuristic cannot see a user's rows.
    found = solve_heuristic(statements, "auto", settings, start)
    if modelled[0] is first:
        return found
    counted = solve_heuristic(modelled, "auto", settings, start)
    return [best_of(each, both) for each, *both in zip(modelled, counted, found, strict=True)]


def exported_milp(
    statement: Statement, at: Floats | None, tighten: bool | None
) -> pyo.ConcreteModel:
    """The model that ``solve_milp`` builds, with ``coef`` and ``intercept`` in the units of X."""
    _check_size(statement)
    settings = after_compiling(with_default_time_limit(Settings()))
    modelled = statement if tighten is False else as_counts(statement)
    # With no incumbent, ψ's M is so large that a solver's tolerance buys part of a margin.
    bounded = not modelled.loss.counts_rows if tighten is None else tighten
    incumbent = _incumbents([statement], settings, at)[0].point if bounded else None
    loose = bool(statement.builders.library) or not tighten
    # Added rows can cost the best rule up to a whole error rate.
    milp = Milp.around(modelled, incumbent, settings, loose, 1e-9 if tighten else 1.0)
    to_user, standard = milp.to_user, milp.form.statement
    if modelled is not statement:
        to_user /= milp.limits.clear.min()
    elif statement.loss.counts_rows and is_cone(standard.region):
        # Shrink the model's whole cube into the limits that the cone left out.
        rows, floor = statement.region.inequalities
        strain = REACH * abs(rows @ to_user[:-1]).sum(axis=1)[floor < 0] / -floor[floor < 0]
        to_user /= strain.max(initial=1.0)
    add_user_units(milp.model, to_user)
    statement.builders.add_to(milp.model)
    if not isinstance(standard.goal, RowPrices):
        name_classes(milp.model, standard.sign, standard.share)
    return milp.model


def _check_size(statement: Statement) -> None:
    if statement.sample.X.size > MOST_CELLS:
        raise TooLargeError(
            f"The MILP takes at most {MOST_CELLS:,} rows × features, and X has "
            f"{statement.sample.X.size:,}. Use formulation='dc', or pass less data."
        )


def _solve_one(
    statement: Statement, incumbent: Result, share: float, backend: PyomoBackend, settings: Settings
) -> Result:
    incumbent = Result(incumbent.status, incumbent.point, incumbent.objective, solver=backend.name)
    if incumbent.status == Status.INFEASIBLE:
        return incumbent
    if incumbent.objective == 0:
        return replace(incumbent, status=Status.OPTIMAL, bound=0.0)
    if backend.seconds_to_start(*statement.sample.X.shape) >= settings.seconds_left:
        return replace(incumbent, status=Status.TIME_LIMIT, bound=0.0)

    settings = Settings.within(share * settings.seconds_left, settings.verbose)
    with building():
        half, extended = Settings.within(settings.seconds_left / 2), statement.builders.library
        milp = Milp.around(statement, incumbent.point, half, loose=bool(extended))
        if extended:
            add_user_units(milp.model, milp.to_user)
            statement.builders.add_to(milp.model)
    claim = backend.solve_model(milp.model, settings, milp.holds_start, convex=not extended)
    found = [] if claim.point is None else _repaired(statement, milp, claim.point)
    best = replace(best_of(statement, [incumbent, *found]), solver=backend.name)

    if incumbent.point is None and best.point is not None and not milp.limits.complete:
        return _solve_one(statement, best, 1.0, backend, settings)  # Now there is a bound on β.

    bound = math.inf if claim.status == Status.INFEASIBLE else max(claim.bound or 0.0, 0.0)
    # A bound above the incumbent shows that the solver went wrong or the model is too narrow,
    # unless the incumbent only passes nearer to a row than the margin allows.
    is_thin = not milp.holds_start and is_cone(milp.form.statement.region)
    if not milp.limits.complete or (bound > incumbent.objective + CLOSED_GAP and not is_thin):
        bound = 0.0
    if best.point is None and bound == math.inf:
        return replace(best, status=Status.INFEASIBLE)
    if best.objective <= bound + CLOSED_GAP:
        return replace(best, status=Status.OPTIMAL, bound=min(bound, best.objective))
    unproven = Status.FAILED if best.point is None else Status.FEASIBLE
    status = Status.TIME_LIMIT if claim.status == Status.TIME_LIMIT else unproven
    return replace(best, status=status, bound=bound)


def _repaired(statement: Statement, milp: Milp, point: Floats) -> list[Result]:
    """The solver's rule, and before it the same rule freed of the solver's tolerances."""
    form, region = milp.form, statement.region
    panel = chosen_features(milp.model, statement)
    point = point * np.r_[panel, True]
    if statement.builders.library:  # Another rule with the same calls might break the user's rows.
        points = [point]
    elif statement.loss.counts_rows:
        points = form.zero_one_rules(point, region)
    else:
        points = [form.leave(point)]
        points[0][:-1] = points[0][:-1].clip(region.lower, region.upper)
        (step,) = solve_continuous([on_panel(statement, panel)], "auto", Settings(), points[0])
        points = points if step.point is None else [step.point, *points]
    return [Result(Status.FEASIBLE, each) for each in points]
