"""Every installed backend and formulation on the same problems."""

import math
import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from roc_opt.data.arguments import read_choice, read_positive
from roc_opt.errors import InputError, RocOptError
from roc_opt.parallel import run_tasks
from roc_opt.problems.calls import CallProblem
from roc_opt.problems.cases import Case
from roc_opt.problems.formulations import FORMULATIONS, formulations_for
from roc_opt.problems.losses import BUILT_IN
from roc_opt.problems.problem import Problem
from roc_opt.problems.weighted import WeightedProblem
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.choice import Solver, available_solvers, find_backend
from roc_opt_solvers.clock import BUILD_SECONDS
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.result import DEFAULT_TIME_LIMIT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURES = ("objective", "bound", "gap", "violation", "build_seconds", "solve_seconds")
WARM_UP_SECONDS = 1.0
KNOWN = (*FORMULATIONS, "lp")

AnyProblem: TypeAlias = Problem | CallProblem


def compare_solvers(
    problems: AnyProblem | Iterable[AnyProblem] | Mapping[Hashable, AnyProblem],
    solvers: str | Backend | Sequence[str | Backend] | None = None,
    formulations: str | Sequence[str] | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    *,
    n_jobs: int | None = None,
    verbose: bool | None = None,
) -> pd.DataFrame:
    """Solve each problem with each formulation and backend, and tabulate the runs.

    Parameters
    ----------
    problems : a problem, a list of them, or a dict from names to problems
    solvers : list of str or Backend, optional
        Names from ``available_solvers()``, ``"search"``, and your own backends. By default, each
        installed backend that can solve the model. A named one that is missing or unfit gets a row
        that says so.
    formulations : list of str, optional
        By default, all that fit each problem.
    time_limit : float
        Seconds for each run.
    n_jobs : int, optional
        joblib workers. Runs that share cores slow each other down.
    verbose : bool, optional
        Whether to show a progress bar; by default, on long work in a terminal or notebook.

    Returns
    -------
    DataFrame
        One row a run: ``problem``, ``formulation``, ``solver``, ``status``, ``objective``,
        ``bound``, ``gap``, ``violation``, ``build_seconds`` (making and translating models),
        ``solve_seconds`` (the rest) and ``error``. A run that raised has the status ``"error"``.
    """
    named, limit = _read_problems(problems), read_positive("time_limit", time_limit)
    wanted = _listed(KNOWN if formulations is None else formulations)
    wanted = [read_choice("formulations", name, KNOWN) for name in wanted]
    names = [*available_solvers(), "search"] if solvers is None else _listed(solvers)
    runs = [
        (name, problem, formulation, solver, limit)
        for name, problem in named.items()
        for formulation in _formulations(problem)
        if formulation in wanted
        for solver in names
        if (solver == "search") == (formulation == "search")
        if solvers is not None or _can_solve(solver, problem, formulation)
    ]
    if not runs:
        raise InputError("None of these solvers and formulations fits any of the problems.")
    return pd.DataFrame(run_tasks(_run, runs, n_jobs, "comparing", verbose))


def plot_performance_profile(
    table: pd.DataFrame, ax: "Axes | None" = None, tolerance: float = 1e-5
) -> "Axes":
    """For each method, the share of problems solved within a factor of the fastest method's time.

    Parameters
    ----------
    table : DataFrame
        From ``compare_solvers``.
    ax : matplotlib Axes, optional
    tolerance : float
        A run has solved a problem if it ended before its time limit, with a feasible rule whose
        objective is within this of the best in the table.
    """
    from roc_opt.plots.profile import plot_profile

    if not (isinstance(table, pd.DataFrame) and {"problem", *FIGURES} <= set(table) and len(table)):
        raise InputError("table must be a DataFrame from compare_solvers, with at least one row.")
    return plot_profile(table, ax, read_positive("tolerance", tolerance))


def _listed(names: Any) -> list[Any]:
    return [names] if isinstance(names, str | Backend) else list(names)


def _read_problems(problems: Any) -> dict[Any, AnyProblem]:
    if not isinstance(problems, Mapping):
        problems = dict(enumerate(problems if isinstance(problems, Iterable) else [problems]))
    if not problems or not all(
        isinstance(each, Problem | CallProblem) for each in problems.values()
    ):
        raise InputError(
            "problems must be a ConstrainedProblem, WeightedProblem, RateProblem or CallProblem, "
            "or a list or dict of them."
        )
    return dict(problems)


def _formulations(problem: AnyProblem) -> Sequence[str]:
    if isinstance(problem, CallProblem):
        return ["lp"]
    return formulations_for(Case.of(problem.statement).statement)


def _can_solve(solver: str, problem: AnyProblem, formulation: str) -> bool:
    if formulation == "search":
        return True
    backend = find_backend(solver)
    if isinstance(problem, CallProblem):
        return Kind.LP in backend.kinds
    statement = problem.statement
    if formulation == "milp":
        kind = Kind.MIQP if statement.penalty.l2 else Kind.MILP
        return kind in backend.kinds and statement.builders.library != "cvxpy"
    if statement.loss.counts_rows:
        return Kind.QP in backend.kinds
    program = statement.row_program()
    return program.kind in backend.kinds and backend.accepts(program)


def _run(
    name: Any, problem: AnyProblem, formulation: str, solver: Solver, time_limit: float
) -> dict[str, Any]:
    label = find_backend(solver).name if isinstance(solver, Backend) else solver
    row = {"problem": name, "formulation": formulation, "solver": label, "status": "error"}
    row |= dict.fromkeys(FIGURES, math.nan) | {"error": ""}
    try:
        if isinstance(solver, str):
            loss = getattr(problem, "loss", None)
            _warm_up(loss if loss in BUILT_IN else "hinge", formulation, solver)
        began, built = time.perf_counter(), BUILD_SECONDS.get()
        solution = problem.solve(formulation, solver, time_limit)
    except Exception as error:  # Each library fails in its own way, and none may end the table.
        return row | {"error": f"{type(error).__name__}: {error}"}
    seconds, building = time.perf_counter() - began, BUILD_SECONDS.get() - built
    found = solution.objective, solution.bound, solution.gap, solution.violation
    figures = [math.nan if each is None else each for each in found]
    row.update(zip(FIGURES, [*figures, building, seconds - building], strict=True))
    return row | {"status": str(solution.status)}


@cache
def _warm_up(loss: str, formulation: str, solver: str) -> None:
    """Import and compile on a toy problem, so that a worker's first run is timed like any other."""
    toy = WeightedProblem([[0], [1], [2], [3]], [0, 1, 0, 1], 0.5, loss, bounds=(-1, 1))
    with suppress(RocOptError):  # The run itself will say what is wrong.
        toy.solve(formulation if loss != "hinge" else "auto", solver, WARM_UP_SECONDS)
