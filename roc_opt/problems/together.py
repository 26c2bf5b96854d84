"""Solving any list of statements, and finding the constraints that clash."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.models.goals import PpvFloor, RowPrices
from roc_opt.models.region import is_empty
from roc_opt.models.statement import Statement
from roc_opt.problems.cases import Case
from roc_opt.problems.formulations import solve_together
from roc_opt.problems.solution import Solution
from roc_opt_solvers.choice import Solver
from roc_opt_solvers.result import Settings, Status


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
