"""Solving the convex, DC and NLP formulations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.convex_path import solve_convex_path
from roc_opt.algorithms.continuous.nonconvex_path import finish, solve_nonconvex_path
from roc_opt.algorithms.continuous.ppv_floor import solve_ppv_path
from roc_opt.algorithms.continuous.several_budgets import at_least_logistic, solve_rows
from roc_opt.arrays import Floats
from roc_opt.models.goals import PpvFloor, RowPrices
from roc_opt.models.region import is_empty
from roc_opt.models.statement import Statement, prices
from roc_opt.problems.deadlines import after_compiling, with_default_time_limit
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.choice import Solver, backend_for
from roc_opt_solvers.conditioning import Frame
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.program import MarginProgram, Program
from roc_opt_solvers.result import Result, Settings, Status


def solve_continuous(
    statements: Sequence[Statement],
    solver: Solver,
    settings: Settings,
    start: Floats | None = None,
    n_jobs: int | None = None,
) -> Iterator[Result]:
    """Results for statements that come in order along a curve."""
    if not statements[0].has_fast_path:
        yield from _solve_in_turn(statements, solver, settings, start)
        return
    stated = statements[0].program()
    backend, settings = _prepared(stated, solver, settings)

    frame = Frame.for_program(stated, settings)
    base = frame.apply(stated)
    empty = is_empty(base.region)
    feasible = [each for each in statements if not (empty or out_of_reach(each))]
    yield from [Result(Status.INFEASIBLE, solver=backend.name)] * (len(statements) - len(feasible))
    if not feasible:
        return
    warm = COLD if start is None else Result(Status.FEASIBLE, frame.enter(start))
    results = _run(feasible, base, backend, settings, warm, n_jobs)
    for statement, result in zip(feasible, results, strict=True):
        if result.status == Status.FAILED and settings.expired:
            result = replace(result, status=Status.TIME_LIMIT)
        if result.status == Status.TIME_LIMIT and not isinstance(statement.goal, PpvFloor):
            result = at_least_logistic(_for_goal(base, statement).by_row(), result, settings)
        yield result.mapped(frame.leave)


def _prepared(program: Program, solver: Solver, settings: Settings) -> tuple[Backend, Settings]:
    kind = program.kind
    if program.library == "pyomo":
        from roc_opt.models.pyomo_frame import kind_with_additions

        kind = kind_with_additions(program.by_row())
    backend = backend_for(solver, program, kind)
    if kind == Kind.NLP and not isinstance(backend, DirectBackend):
        settings = with_default_time_limit(settings)
    is_plain = program.loss.smooth and program.region.is_everywhere
    uses_numba = not is_plain or program.regulariser.l1.any()
    return backend, after_compiling(settings) if uses_numba else settings


def _solve_in_turn(
    statements: Sequence[Statement], solver: Solver, settings: Settings, start: Floats | None
) -> Iterator[Result]:
    """Any goals, losses and added rows; each solution is one of the starts of the next."""
    first = statements[0].row_program()
    backend, settings = _prepared(first, solver, settings)
    frame, previous = Frame.for_program(first, settings), COLD
    warm = COLD if start is None else Result(Status.FEASIBLE, frame.enter(start))
    for statement in statements:
        program = frame.apply(statement.row_program())
        if is_empty(program.region) or out_of_reach(statement):
            yield Result(Status.INFEASIBLE, solver=backend.name)
            continue
        # The methods' tolerances suit costs that sum to 1.
        unit, penalty = float(program.row_cost.sum()), program.regulariser
        program = replace(
            program,
            prices=np.vstack([program.row_cost / unit, program.loads]),
            regulariser=replace(penalty.scaled(1 / unit), l1=penalty.l1 / unit),
        )
        result = solve_rows(program, backend, settings, warm, previous)
        if isinstance(statement.goal, PpvFloor) and result.point is not None:
            calls = statement.sample.weight @ (program.sign * program.margins(result.point) > 0)
            if calls < statement.goal.min_calls:
                result = Result(Status.FAILED, solver=result.solver)
        previous = result if result.has_point else previous
        yield result.times(unit).mapped(frame.leave)


def out_of_reach(statement: Statement) -> bool:
    """Whether some budget is out of any rule's reach."""
    goal = statement.goal
    if isinstance(goal, RowPrices):
        at_zero = (goal.budgets == 0) & goal.prices[1:].any(axis=1)
        return bool((goal.budgets < 0).any() or (at_zero.any() and not statement.loss.reaches_zero))
    return goal.budget == 0 and not statement.loss.reaches_zero


def _for_goal(base: MarginProgram, statement: Statement) -> MarginProgram:
    cost, load, budget = prices(statement.class_goal)
    return replace(base, cost=cost, load=load, budget=budget)


def _run(
    statements: Sequence[Statement],
    base: MarginProgram,
    backend: Backend,
    settings: Settings,
    start: Result,
    n_jobs: int | None,
) -> Iterator[Result]:
    first, programs = statements[0], [_for_goal(base, each) for each in statements]
    if base.loss.convex:
        return solve_convex_path(programs, backend, settings, start)
    if isinstance(first.goal, PpvFloor):
        least = first.goal.min_calls
        return solve_ppv_path(programs, first.sample.weight, least, backend, settings, start)
    if start.point is not None:
        return (finish(each, backend, start, settings) for each in programs)
    return solve_nonconvex_path(programs, backend, settings, n_jobs)
