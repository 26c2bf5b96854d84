"""Solving the convex, DC and NLP formulations."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from roc_opt.algorithms.continuous.convex_path import solve_convex_path
from roc_opt.algorithms.continuous.logistic import logistic_fit
from roc_opt.algorithms.continuous.nonconvex_path import finish, solve_nonconvex_path
from roc_opt.algorithms.continuous.ppv_floor import solve_ppv_path
from roc_opt.algorithms.continuous.several_budgets import made_feasible, solve_in_turn
from roc_opt.arrays import Floats
from roc_opt.models.goals import PpvFloor, RowPrices
from roc_opt.models.region import is_empty
from roc_opt.models.statement import Statement, prices
from roc_opt.problems.deadlines import after_compiling, with_default_time_limit
from roc_opt_solvers.backend import AGREEMENT, COLD, Backend
from roc_opt_solvers.choice import Solver, backend_for
from roc_opt_solvers.conditioning import Frame
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.program import MarginProgram, Program, RowProgram
from roc_opt_solvers.result import Result, Settings, Status

FINISHED = (Status.OPTIMAL, Status.LOCAL, Status.INFEASIBLE)


def solve_continuous(
    statements: Sequence[Statement],
    solver: Solver,
    settings: Settings,
    start: Floats | None = None,
    n_jobs: int | None = None,
) -> Iterator[Result]:
    """Results for statements that come in order along a curve."""
    is_fast = statements[0].has_fast_path
    stated = statements[0].program() if is_fast else statements[0].row_program()
    backend, settings = _prepared(stated, solver, settings)
    frame = Frame.for_program(stated)
    base = frame.apply(stated)
    empty, logistic = is_empty(base.region), cache(partial(logistic_fit, base, settings))
    in_reach = [each for each in statements if not (empty or out_of_reach(each))]
    feasible = {each: _for_goal(base, each) for each in in_reach}
    warm = COLD if start is None else Result(Status.FEASIBLE, frame.enter(start))
    results = _run(feasible, backend, settings, warm, n_jobs) if feasible else iter([])
    for statement in statements:
        result = next(results) if statement in feasible else Result(Status.INFEASIBLE)
        result, goal = replace(result, solver=result.solver or backend.name), statement.goal
        if result.status == Status.FAILED:
            result = replace(result, status=settings.unless_late(result.status))
        is_late = result.status == Status.TIME_LIMIT and not isinstance(goal, PpvFloor)
        if is_late or not (is_fast or result.status in FINISHED):
            result = _at_least(logistic, feasible[statement], result, settings)
        if not is_fast and isinstance(goal, PpvFloor) and result.point is not None:
            calls = statement.sample.weight @ (base.sign * base.margins(result.point) > 0)
            if calls < goal.min_calls:
                result = Result(Status.FAILED, solver=result.solver)
        yield result.mapped(frame.leave)


def _at_least(
    logistic: Callable[[], Result], program: Program, result: Result, settings: Settings
) -> Result:
    """The better of an unfinished solve's rule and the logistic fit, of those that are feasible."""
    status = settings.unless_late(result.status)
    is_late = status == Status.TIME_LIMIT
    if result.point is not None:
        # A solve that was stopped at β = 0 ranks no rows, however low its objective.
        is_empty = is_late and not (result.coef.any() or program.library)
        if is_empty or program.violation(result.point) > AGREEMENT:
            result = Result(status, bound=result.bound, solver=result.solver)
    if not program.library:  # Only a backend can tell whether a rule meets a user's rows.
        # Bayes' rule moves the fit's intercept to the program's costs; a budget moves it again.
        costs = [program.row_cost @ (program.sign == sign) for sign in (1, -1)]
        shift = np.log(costs[0] / costs[1]) if all(costs) else 0.0
        rule = logistic().mapped(lambda point: np.append(point[:-1], point[-1] + shift))
        rule = made_feasible(program, rule, settings)
        if rule.objective < result.objective - AGREEMENT:
            result = replace(rule, solver=result.solver, bound=result.bound)
            status = status if is_late else Status.FEASIBLE
    return replace(result, status=status if is_late or result.has_point else Status.FAILED)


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


def out_of_reach(statement: Statement) -> bool:
    """Whether some budget is out of any rule's reach."""
    goal = statement.goal
    if isinstance(goal, RowPrices):
        at_zero = (goal.budgets == 0) & goal.prices[1:].any(axis=1)
        return bool((goal.budgets < 0).any() or (at_zero.any() and not statement.loss.reaches_zero))
    return goal.budget == 0 and not statement.loss.reaches_zero


def _for_goal(base: Program, statement: Statement) -> Program:
    if isinstance(base, RowProgram):
        stated = statement.row_program()
        return replace(base, prices=stated.prices, budgets=stated.budgets)
    cost, load, budget = prices(statement.class_goal)
    return replace(base, cost=cost, load=load, budget=budget)


def _run(
    curve: dict[Statement, Program],
    backend: Backend,
    settings: Settings,
    start: Result,
    n_jobs: int | None,
) -> Iterator[Result]:
    first = next(iter(curve))
    programs = [each for each in curve.values() if isinstance(each, MarginProgram)]
    if not programs:
        return solve_in_turn([each.by_row() for each in curve.values()], backend, settings, start)
    if first.loss.convex:
        return solve_convex_path(programs, backend, settings, start)
    if isinstance(first.goal, PpvFloor):
        least = first.goal.min_calls
        return solve_ppv_path(programs, first.sample.weight, least, backend, settings, start)
    if start.has_point:
        return (finish(each, backend, start, settings) for each in programs)
    return solve_nonconvex_path(programs, backend, settings, n_jobs)
