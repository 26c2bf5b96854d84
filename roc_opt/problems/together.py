"""Solving any list of statements, and finding the constraints that clash."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.models.goals import FprBudget, Goal, PpvFloor, RowPrices, WeightedRisk
from roc_opt.models.penalty import Penalty
from roc_opt.models.region import is_empty
from roc_opt.models.statement import Statement
from roc_opt.problems.cases import Case
from roc_opt.problems.continuous import solve_continuous
from roc_opt.problems.exact import solve_discrete
from roc_opt.problems.formulations import read_formulation
from roc_opt.problems.heuristic import bettered
from roc_opt.problems.solution import Solution
from roc_opt.progress import progress
from roc_opt_solvers.choice import Solver
from roc_opt_solvers.fewer_columns import Kept
from roc_opt_solvers.result import Result, Settings, Status


def solve_statements(
    statements: Sequence[Statement],
    formulation: str,
    solver: Solver,
    settings: Settings,
    start: Floats | None,
    n_jobs: int | None,
) -> list[Solution]:
    cases, curves = [Case.of(each) for each in statements], list[list[int]]()
    for k, case in enumerate(cases):
        along = (each for each in curves if _on_one_curve(cases[each[0]].statement, case.statement))
        if (curve := next(along, None)) is None:
            curves.append([k])
        else:
            curve.append(k)

    solved: dict[int, Solution] = {}
    for curve in curves:
        together = [cases[k].statement for k in curve]
        found = solve_together(together, formulation, solver, settings, start=start, n_jobs=n_jobs)
        for k, solution in zip(curve, found, strict=True):
            solved[k] = cases[k].as_stated(solution)
            # The fast path for a floor on PPV seeks only rules that call some row.
            is_case = cases[k].statement is not statements[k]
            if solution.status == Status.FAILED and is_case and formulation != "search":
                (solved[k],) = solve_together([statements[k]], formulation, solver, settings)
    return [solved[k] for k in range(len(cases))]


def solve_together(
    statements: Sequence[Statement],
    formulation: str,
    solver: Solver,
    settings: Settings,
    *,
    start: Floats | None = None,
    n_jobs: int | None = None,
    show_progress: bool | None = False,
) -> list[Solution]:
    """Solve statements that differ only in their goal, and let each start its neighbours."""
    began = time.perf_counter()
    order = np.argsort([_position(statement.goal) for statement in statements], kind="stable")
    along_curve = [statements[k] for k in order]
    results: Iterable[Result]
    if formulation == "milp" or statements[0].is_discrete:
        fewer, start, kept = _without_zeros(along_curve, start)
        formulation = read_formulation(fewer[0], formulation, solver)
        found = solve_discrete(fewer, formulation, solver, settings, start, n_jobs)
        results = [each.mapped(Kept(kept).whole_point) for each in found]
    else:
        read_formulation(statements[0], formulation, solver)
        results = solve_continuous(along_curve, solver, settings, start, n_jobs)
        results = progress(results, "solving", show_progress, len(order))
        results = bettered(along_curve, results, settings) if start is None else results
    solved = [Solution.from_result(*pair, 0.0) for pair in zip(along_curve, results, strict=True)]
    seconds = (time.perf_counter() - began) / len(order)
    return [replace(solved[k], seconds=seconds) for k in np.argsort(order)]


def conflict(
    statement: Statement, formulation: str, solver: Solver, settings: Settings
) -> list[int]:
    """For a statement with no rule: budgets that clash, though without any one the rest do not."""
    goal = statement.goal
    if is_empty(statement.region):
        return []
    if not isinstance(goal, RowPrices):
        return [] if goal.budget is None else [0]
    kept = list(range(len(goal.budgets)))
    for k in kept[::-1]:
        rest = [j for j in kept if j != k]
        if rest:
            fewer = RowPrices(goal.prices[[0, *np.add(rest, 1)]], goal.budgets[rest])
            (found,) = solve_together(
                [replace(statement, goal=fewer)], formulation, solver, settings
            )
            kept = rest if found.status in (Status.INFEASIBLE, Status.FAILED) else kept
    return kept


def _on_one_curve(first: Statement, second: Statement) -> bool:
    goal, other = first.goal, second.goal
    if isinstance(goal, PpvFloor) and isinstance(other, PpvFloor):
        if goal.min_calls != other.min_calls:
            return False
    elif isinstance(goal, RowPrices) and isinstance(other, RowPrices):
        # Their weights only repeat their prices.
        second = replace(second, sample=replace(second.sample, weight=first.sample.weight))
    return type(goal) is type(other) and _same(first, replace(second, goal=goal))


def _same(first: Any, second: Any) -> bool:
    """Equal in every field, arrays included."""
    if first is second or type(first) is not type(second):
        return first is second
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second)
    if is_dataclass(first):
        return all(_same(getattr(first, f.name), getattr(second, f.name)) for f in fields(first))
    return bool(first == second)


def _without_zeros(
    statements: Sequence[Statement], start: Floats | None
) -> tuple[Sequence[Statement], Floats | None, Bools]:
    """Drop the columns whose coefficient is held at 0, which would keep the search from a proof."""
    first, region = statements[0], statements[0].region
    kept = ~region.held_at_zero | first.panels.limits.required[first.panels.columns]
    is_plain = first.penalty.is_zero and not first.builders.library
    if kept.all() or not (kept.any() and is_plain and (panels := first.panels.on(kept)).size):
        return statements, start, np.ones_like(kept)
    rest: dict[str, Any] = {"region": region.on(kept), "panel": panels.given, "penalty": Penalty()}
    X = first.sample.X[:, kept]
    fewer = [replace(each, sample=replace(each.sample, X=X), **rest) for each in statements]
    return fewer, None if start is None else start[np.append(kept, True)], kept


def _position(goal: Goal | RowPrices) -> float:
    """A number that grows as the goal's rule calls more rows positive."""
    if isinstance(goal, RowPrices):
        return 0.0
    if isinstance(goal, FprBudget):
        return goal.budget
    return -goal.weight if isinstance(goal, WeightedRisk) else -goal.ppv
