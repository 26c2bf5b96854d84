"""Which models state which loss, and the way from a list of statements to their solutions."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_choice, read_positive
from roc_opt.errors import InputError
from roc_opt.models.goals import FprBudget, Goal, WeightedRisk
from roc_opt.models.statement import Statement
from roc_opt.problems.continuous import solve_continuous
from roc_opt.problems.exact import choose_formulation, solve_discrete
from roc_opt.problems.solution import Solution
from roc_opt.progress import progress
from roc_opt_solvers.result import Result, Settings

FORMULATIONS = ("convex", "dc", "nlp", "milp", "search")
NONCONVEX = {"psi": ("dc", "milp"), "sigmoid": ("nlp",), "zero_one": ("search", "milp", "dc")}


def formulations_for(statement: Statement) -> tuple[str, ...]:
    """The formulations that fit the statement's loss."""
    return NONCONVEX.get(statement.loss.name, ("convex",))


def read_formulation(statement: Statement, formulation: str, solver: str = "auto") -> str:
    fitting = formulations_for(statement)
    if read_choice("formulation", formulation, ("auto", *FORMULATIONS)) == "auto":
        return choose_formulation(statement, solver) if _is_discrete(statement) else fitting[0]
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
    solver: str,
    settings: Settings,
    *,
    start: Floats | None = None,
    n_jobs: int | None = None,
    show_progress: bool | None = False,
) -> list[Solution]:
    """Solve statements that differ only in their goal, and let each start its neighbours."""
    began = time.perf_counter()
    formulation = read_formulation(statements[0], formulation, solver)
    order = np.argsort([_position(statement.goal) for statement in statements], kind="stable")
    along_curve = [statements[k] for k in order]
    results: Iterable[Result]
    if formulation == "milp" or _is_discrete(statements[0]):
        results = solve_discrete(along_curve, formulation, solver, settings, start, n_jobs)
    else:
        results = solve_continuous(along_curve, solver, settings, start, n_jobs)
    results = progress(results, "solving", show_progress, len(order))
    solved = [Solution.from_result(*pair, 0.0) for pair in zip(along_curve, results, strict=True)]
    seconds = (time.perf_counter() - began) / len(order)
    return [replace(solved[k], seconds=seconds) for k in np.argsort(order)]


def _is_discrete(statement: Statement) -> bool:
    """Whether the problem counts rows or features."""
    return statement.loss.name == "zero_one" or statement.max_features is not None


def _position(goal: Goal) -> float:
    """A number that grows as the goal's rule calls more rows positive."""
    if isinstance(goal, FprBudget):
        return goal.budget
    return -goal.weight if isinstance(goal, WeightedRisk) else -goal.ppv
