"""Which models state which loss, and the way from a list of statements to their solutions."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.arguments import read_choice, read_positive
from roc_opt.errors import InputError
from roc_opt.models.goals import FprBudget, Goal, RowPrices, WeightedRisk
from roc_opt.models.panel import Panels
from roc_opt.models.penalty import Penalty
from roc_opt.models.statement import Statement
from roc_opt.problems.continuous import solve_continuous
from roc_opt.problems.exact import choose_formulation, solve_discrete
from roc_opt.problems.solution import Solution
from roc_opt.progress import progress
from roc_opt_solvers.choice import Solver
from roc_opt_solvers.fewer_columns import Kept
from roc_opt_solvers.result import Result, Settings

FORMULATIONS = ("convex", "dc", "nlp", "milp", "search")


def formulations_for(statement: Statement) -> tuple[str, ...]:
    """The formulations that fit the statement's loss."""
    fitting = statement.loss.formulations
    if statement.loss.counts_rows and not statement.has_fast_path:
        return ("milp",) if statement.builders.library else ("milp", "dc")
    return fitting


def read_formulation(statement: Statement, formulation: str, solver: Solver = "auto") -> str:
    fitting = formulations_for(statement)
    if read_choice("formulation", formulation, ("auto", *FORMULATIONS)) == "auto":
        return choose_formulation(statement, solver) if statement.is_discrete else fitting[0]
    if formulation not in fitting:
        raise InputError(
            f"The {formulation!r} formulation does not fit this problem with the "
            f"{statement.loss.name} loss; use {' or '.join(map(repr, fitting))}."
        )
    return formulation


def read_settings(time_limit: float | None, verbose: bool = False) -> Settings:
    seconds = None if time_limit is None else read_positive("time_limit", time_limit)
    return Settings.within(seconds, verbose)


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
    solved = [Solution.from_result(*pair, 0.0) for pair in zip(along_curve, results, strict=True)]
    seconds = (time.perf_counter() - began) / len(order)
    return [replace(solved[k], seconds=seconds) for k in np.argsort(order)]


def _without_zeros(
    statements: Sequence[Statement], start: Floats | None
) -> tuple[Sequence[Statement], Floats | None, Bools]:
    """Drop the columns whose coefficient is held at 0, which would keep the search from a proof."""
    first, region = statements[0], statements[0].region
    kept = ~region.held_at_zero | first.panels.limits.required
    if kept.all() or not kept.any() or not first.penalty.is_zero or first.builders.library:
        return statements, start, np.ones_like(kept)
    panel = first.panel and replace(
        first.panel, required=first.panel.required[kept], costs=first.panel.costs[kept]
    )
    rest: dict[str, Any] = {"region": region.on(kept), "panel": panel, "penalty": Penalty()}
    if Panels(int(kept.sum()), first.max_features, panel).size == 0:
        return statements, start, np.ones_like(kept)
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
