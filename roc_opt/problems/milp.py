"""Solving and exporting the MILP: an incumbent, a model around it, and a recount."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyomo.environ as pyo
from joblib import effective_n_jobs

from roc_opt.algorithms.discrete.big_m import (
    MOST_BOXED_FEATURES,
    REACH,
    psi_limits,
    zero_one_limits,
)
from roc_opt.algorithms.discrete.standard_form import StandardForm, is_cone
from roc_opt.arrays import Floats
from roc_opt.errors import TooLargeError
from roc_opt.models.milp import Limits, add_user_units, milp_model, set_start
from roc_opt.models.statement import Statement, ZeroOne
from roc_opt.parallel import run_tasks
from roc_opt.problems.continuous import solve_continuous, with_default_time_limit
from roc_opt.problems.exact import after_compiling
from roc_opt.problems.heuristic import best_of, on_panel, solve_heuristic
from roc_opt_solvers.choice import choose_backend
from roc_opt_solvers.clock import building
from roc_opt_solvers.program import Kind
from roc_opt_solvers.pyomo_backend import PyomoBackend
from roc_opt_solvers.result import Result, Settings, Status

MOST_CELLS = 500_000
CLOSED_GAP = 1e-6


@dataclass(frozen=True, eq=False)
class Milp:
    """A model in standard form. ``holds_start`` says that the incumbent is one of its points."""

    model: pyo.ConcreteModel
    form: StandardForm
    limits: Limits
    holds_start: bool

    @classmethod
    def around(cls, statement: Statement, incumbent: Floats | None, settings: Settings) -> "Milp":
        form = StandardForm.of(statement)
        standard, start = form.statement, None if incumbent is None else form.enter(incumbent)
        holds_start = start is not None
        if isinstance(statement.loss, ZeroOne):
            if start is not None and is_cone(standard.region):
                start *= REACH / abs(start).max()
            limits = zero_one_limits(form, standard, start, settings)
            holds_start = start is not None and bool(
                (abs(standard.scores(start)) >= limits.clear).all()
                and (abs(start) <= np.maximum(-limits.lower, limits.upper)[0] + 1e-9).all()
            )
        else:
            limits = psi_limits(standard, start)
        model = milp_model(standard, limits)
        if start is not None:
            set_start(model, standard, start)
        return cls(model, form, limits, holds_start)


def solve_milp(
    statements: Sequence[Statement],
    solver: str,
    settings: Settings,
    start: Floats | None,
    n_jobs: int | None,
) -> list[Result]:
    first = statements[0]
    _check_size(first)
    backend = choose_backend(solver, Kind.MIQP if first.penalty.l2 else Kind.MILP)
    assert isinstance(backend, PyomoBackend)
    modelled = [_modelled(each) for each in statements]
    if isinstance(modelled[0].loss, ZeroOne) and _size(first) <= MOST_BOXED_FEATURES:
        settings = after_compiling(settings)
    incumbents = solve_heuristic(modelled, "auto", settings, start)
    # Each goal takes an equal share of the time that is left when its turn comes.
    shares = np.minimum(effective_n_jobs(n_jobs) / np.arange(len(statements), 0, -1), 1.0)
    tasks = [(*each, backend, settings) for each in zip(modelled, incumbents, shares, strict=True)]
    results = run_tasks(_solve_one, tasks, n_jobs)
    if modelled[0] is first:
        return results
    return [_stretched(first, result) for result in results]


def exported_milp(statement: Statement, at: Floats | None) -> pyo.ConcreteModel:
    """The model that ``solve_milp`` builds, with ``coef`` and ``intercept`` in the units of X."""
    _check_size(statement)
    modelled, settings = _modelled(statement), with_default_time_limit(Settings())
    (incumbent,) = solve_heuristic([modelled], "auto", settings, at)
    milp = Milp.around(modelled, incumbent.point, settings)
    to_user = np.array([milp.form.leave(axis) for axis in np.eye(statement.n_features + 1)]).T
    if modelled is not statement:
        to_user /= milp.limits.clear.min()
    elif isinstance(statement.loss, ZeroOne) and is_cone(milp.form.statement.region):
        # Shrink the model's whole cube into the limits that the cone left out.
        rows, floor = statement.region.inequalities
        strain = REACH * abs(rows @ to_user[:-1]).sum(axis=1)[floor < 0] / -floor[floor < 0]
        to_user /= strain.max(initial=1.0)
    add_user_units(milp.model, to_user)
    return milp.model


def _size(statement: Statement) -> int:
    return min(statement.max_features or statement.n_features, statement.n_features)


def _check_size(statement: Statement) -> None:
    if statement.sample.X.size > MOST_CELLS:
        raise TooLargeError(
            f"The MILP takes at most {MOST_CELLS:,} rows × features, and X has "
            f"{statement.sample.X.size:,}. Use formulation='dc', or pass less data."
        )


def _modelled(statement: Statement) -> Statement:
    """ψ is the 0/1 loss when nothing keeps β from growing."""
    grows = statement.penalty.is_zero and is_cone(statement.region)
    return (
        replace(statement, loss=ZeroOne()) if grows and statement.loss.name == "psi" else statement
    )


def _stretched(statement: Statement, result: Result) -> Result:
    """A 0/1 rule, made long enough for ψ to count as it does."""
    if result.point is None:
        return result
    nearest = abs(statement.scores(result.point))[statement.sample.weight > 0].min()
    if nearest == 0:
        return replace(result, status=Status.INACCURATE)
    return replace(result, point=result.point * (1 + 1e-6) / nearest)


def _solve_one(
    statement: Statement, incumbent: Result, share: float, backend: PyomoBackend, settings: Settings
) -> Result:
    incumbent = Result(incumbent.status, incumbent.point, incumbent.objective, solver=backend.name)
    if incumbent.status == Status.INFEASIBLE:
        return incumbent
    if incumbent.objective == 0:
        return replace(incumbent, status=Status.OPTIMAL, bound=0.0)
    if settings.expired:
        return replace(incumbent, status=Status.TIME_LIMIT, bound=0.0)

    settings = Settings.within(share * settings.seconds_left, settings.verbose)
    with building():
        milp = Milp.around(statement, incumbent.point, Settings.within(settings.seconds_left / 2))
    claim = backend.solve_model(milp.model, settings, warm_start=milp.holds_start)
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
    panel = np.ones(statement.n_features, dtype=bool)
    if statement.max_features is not None:
        panel = np.array([(used.value or 0.0) > 0.5 for used in milp.model.used.values()])
    point = point * np.r_[panel, True]
    if isinstance(statement.loss, ZeroOne):
        points = form.zero_one_rules(point, region)
    else:
        points = [form.leave(point)]
        points[0][:-1] = points[0][:-1].clip(region.lower, region.upper)
        (step,) = solve_continuous([on_panel(statement, panel)], "auto", Settings(), points[0])
        points = points if step.point is None else [step.point, *points]
    return [Result(Status.FEASIBLE, each) for each in points]
