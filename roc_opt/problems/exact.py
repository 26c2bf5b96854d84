"""Problems that count rows or features: choosing a method, and running the direction search."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.discrete.directions.rules import MAX_PANELS
from roc_opt.algorithms.discrete.directions.search import SearchResult, search_directions
from roc_opt.algorithms.discrete.standard_form import scaled_into, signs_of
from roc_opt.arrays import Floats
from roc_opt.errors import InputError
from roc_opt.models.statement import Statement
from roc_opt.problems.deadlines import after_compiling, with_default_time_limit
from roc_opt.problems.heuristic import best_of, solve_heuristic
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.choice import Solver
from roc_opt_solvers.result import Result, Settings, Status

SEARCH_ROWS = {6: 500, 7: 150, 8: 80}
"""The most rows on which "auto" searches among this many features; with fewer, any number."""
MILP_ROWS, MILP_COLUMNS = 300, 1000
"""On more a MILP seldom proves or improves anything, so "auto" stops at the DC rule..."""
LIMITED_MILP_ROWS = 2000
"""...unless the features are few, and only the limits on β ruled the search out."""
FIRST_TRY_SECONDS = 1.0


def choose_formulation(statement: Statement, solver: Solver) -> str:
    """What "auto" means with the 0/1 loss or ``max_features``."""
    if statement.builders.library and statement.loss.counts_rows:
        return "milp"
    if solver == "search" and statement.loss.counts_rows and statement.has_fast_path:
        return "search"
    if solver != "auto":
        library = solver.library if isinstance(solver, Backend) else str(solver).lower()[:5]
        return "milp" if library == "pyomo" else "dc"
    if statement.builders.library == "cvxpy":
        return "dc"
    rows, size = len(statement.sample.X), statement.panels.size
    few = size < min(SEARCH_ROWS) or rows <= SEARCH_ROWS.get(size, 0)
    if not (few and statement.panels.largest(MAX_PANELS)):
        return "milp" if rows <= MILP_ROWS and statement.n_features <= MILP_COLUMNS else "dc"
    searchable = statement.loss.counts_rows and statement.has_fast_path
    if searchable and signs_of(statement.region) is not None:
        return "search"
    return "milp" if rows <= LIMITED_MILP_ROWS else "dc"


def solve_discrete(
    statements: Sequence[Statement],
    formulation: str,
    solver: Solver,
    settings: Settings,
    start: Floats | None,
    n_jobs: int | None,
) -> list[Result]:
    if formulation == "dc":
        return solve_heuristic(statements, solver, after_compiling(settings), start)
    settings = with_default_time_limit(settings)
    if formulation == "milp":
        from roc_opt.problems.milp import solve_milp  # Imports Pyomo.

        return solve_milp(statements, solver, settings, start, n_jobs)
    if solver not in ("auto", "search"):
        raise InputError(f"The search needs no solver; use solver='auto', not {solver!r}.")
    return _solve_search(statements, settings, start, n_jobs)


def _solve_search(
    statements: Sequence[Statement], settings: Settings, start: Floats | None, n_jobs: int | None
) -> list[Result]:
    """Most proofs are done before DC would be, so only goals that outlast a first try get DC."""
    first, signs = statements[0], signs_of(statements[0].region)
    if signs is None:
        raise InputError(
            "The search can keep only the signs of coefficients. For these bounds or linear rows "
            "use formulation='milp'."
        )
    settings = after_compiling(settings, search=True)

    def search(
        some: Sequence[Statement], starts: list[Floats], seconds: float, n_jobs: int | None
    ) -> list[SearchResult]:
        return search_directions(
            first.sample.X,
            first.sample.positive,
            first.sample.weight,
            [each.class_goal for each in some],
            starts=np.reshape(starts, (-1, first.n_features)),
            max_features=first.max_features,
            panel=first.panel,
            signs=signs,
            time_limit=seconds,
            n_jobs=n_jobs,
        )

    seconds = min(FIRST_TRY_SECONDS, settings.seconds_left / 2)
    found = search(statements, [] if start is None else [start[:-1]], seconds, None)
    results = [_result(*pair, settings) for pair in zip(statements, found, strict=True)]
    still_open = [k for k, each in enumerate(found) if not each.proven]
    if still_open:
        rest = [statements[k] for k in still_open]
        settings = after_compiling(settings)
        guesses = solve_heuristic(rest, "auto", settings, start)
        starts = [each.point[:-1] for each in guesses + results if each.point is not None]
        again = search(rest, starts, settings.seconds_left, n_jobs)
        for k, guess, each in zip(still_open, guesses, again, strict=True):
            each = replace(each, bound=max(each.bound, found[k].bound))
            result = _result(statements[k], each, settings)
            if guess.objective < result.objective - 1e-12:
                result = replace(result, point=guess.point, objective=guess.objective)
            results[k] = result
    return results


def _result(statement: Statement, found: SearchResult, settings: Settings) -> Result:
    if found.bound == math.inf:
        return Result(Status.INFEASIBLE, solver="search")
    point = scaled_into(statement.region, np.append(found.coef, found.intercept))
    best = best_of(statement, [Result(Status.FEASIBLE, point)])
    if best.objective <= found.bound + 1e-11:
        return Result(Status.OPTIMAL, point, best.objective, best.objective, solver="search")
    status = Status.TIME_LIMIT if settings.seconds_left < 0.01 else best.status
    return replace(best, status=status, bound=found.bound, solver="search")
