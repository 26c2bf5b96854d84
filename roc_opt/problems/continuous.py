"""Solving the convex, DC and NLP formulations."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from roc_opt.algorithms.continuous.convex_path import solve_convex_path
from roc_opt.algorithms.continuous.nonconvex_path import finish, solve_nonconvex_path
from roc_opt.algorithms.continuous.ppv_floor import solve_ppv_path
from roc_opt.arrays import Floats
from roc_opt.models.goals import PpvFloor
from roc_opt.models.region import is_empty
from roc_opt.models.statement import Statement, prices
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.choice import choose_backend
from roc_opt_solvers.conditioning import Frame
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.losses import Hinge, Psi
from roc_opt_solvers.program import Kind, MarginProgram
from roc_opt_solvers.result import DEFAULT_TIME_LIMIT, Result, Settings, Status


def solve_continuous(
    statements: Sequence[Statement],
    solver: str,
    settings: Settings,
    start: Floats | None = None,
    n_jobs: int | None = None,
) -> Iterator[Result]:
    """Results for statements that come in order along a curve."""
    stated = statements[0].program()
    step = replace(stated, loss=Hinge()) if isinstance(stated.loss, Psi) else stated
    backend = choose_backend(solver, step.kind)
    if step.kind == Kind.NLP and not isinstance(backend, DirectBackend):
        settings = with_default_time_limit(settings)

    frame = Frame.for_program(stated)
    base = frame.apply(stated)
    empty = is_empty(base.region)
    feasible = [each for each in statements if not (empty or _needs_zero_loss(each))]
    yield from [Result(Status.INFEASIBLE, solver=backend.name)] * (len(statements) - len(feasible))
    if not feasible:
        return
    warm = COLD if start is None else Result(Status.FEASIBLE, frame.enter(start))
    for result in _run(feasible, base, backend, settings, warm, n_jobs):
        point = None if result.point is None else frame.leave(result.point)
        yield replace(result, point=point, iterates=tuple(map(frame.leave, result.iterates)))


def with_default_time_limit(settings: Settings) -> Settings:
    if math.isfinite(settings.deadline):
        return settings
    return Settings.within(DEFAULT_TIME_LIMIT, settings.verbose)


def _needs_zero_loss(statement: Statement) -> bool:
    return statement.goal.budget == 0 and not statement.loss.reaches_zero


def _run(
    statements: Sequence[Statement],
    base: MarginProgram,
    backend: Backend,
    settings: Settings,
    start: Result,
    n_jobs: int | None,
) -> Iterator[Result]:
    def program(statement: Statement) -> MarginProgram:
        cost, load, budget = prices(statement.goal)
        return replace(base, cost=cost, load=load, budget=budget)

    first = statements[0]
    if base.loss.convex:
        return solve_convex_path(list(map(program, statements)), backend, settings, start)
    if isinstance(first.goal, PpvFloor):
        programs, least = list(map(program, statements)), first.goal.min_calls
        return solve_ppv_path(programs, first.sample.weight, least, backend, settings, start)
    if start.point is not None:
        return (finish(program(each), backend, start, settings) for each in statements)
    return solve_nonconvex_path(list(map(program, statements)), backend, settings, n_jobs)
