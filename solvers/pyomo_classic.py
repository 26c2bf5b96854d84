"""The solvers that have only Pyomo's older interface, such as CBC, CPLEX and GLPK."""

import math
from subprocess import TimeoutExpired
from typing import Any

import pyomo.environ as pyo

from .result import Settings, Status

STATUSES = {
    pyo.TerminationCondition.optimal: Status.OPTIMAL,
    pyo.TerminationCondition.feasible: Status.FEASIBLE,
    pyo.TerminationCondition.maxTimeLimit: Status.TIME_LIMIT,
    pyo.TerminationCondition.infeasible: Status.INFEASIBLE,
    pyo.TerminationCondition.unbounded: Status.UNBOUNDED,
}

TIME_LIMIT_OPTIONS = {"cbc": "sec", "cplex_direct": "timelimit"}
GRACE_SECONDS = 3
"""Pyomo kills a solver just after ``timelimit``, often before it has written its answer."""
CPLEX_INTERRUPTED = (13, 113, 114)
PRINTED_DIGITS = 1e-3
"""A bound may have been read from the solver's log, where it is rounded."""


def run_classic(
    interface: str,
    model: pyo.ConcreteModel,
    settings: Settings,
    warm_start: bool,
    options: dict[str, Any],
) -> tuple[Status, float | None, float | None]:
    """The status, the objective of any point (which is loaded), and any bound."""
    solver, seconds = pyo.SolverFactory(interface), max(settings.seconds_left, 0.01)
    extra: dict[str, Any] = {"timelimit": math.ceil(seconds)}
    if interface in TIME_LIMIT_OPTIONS:
        options = options | {TIME_LIMIT_OPTIONS[interface]: seconds}
        extra["timelimit"] += GRACE_SECONDS
    if warm_start and solver.warm_start_capable():
        extra["warmstart"] = True
    try:
        results = solver.solve(
            model, tee=settings.verbose, load_solutions=False, options=options, **extra
        )
    except TimeoutExpired:
        return Status.TIME_LIMIT, None, None
    is_cplex = interface == "cplex_direct"  # It takes Ctrl-C for itself.
    if is_cplex and solver._solver_model.solution.get_status() in CPLEX_INTERRUPTED:
        raise KeyboardInterrupt

    stop = results.solver.termination_condition
    status = STATUSES.get(stop, Status.FAILED)
    has_point = status in (Status.OPTIMAL, Status.FEASIBLE, Status.TIME_LIMIT)
    gave_up = stop == pyo.TerminationCondition.intermediateNonInteger
    if gave_up or (status in (Status.FEASIBLE, Status.FAILED) and settings.expired):
        status = Status.TIME_LIMIT
    bound = results.problem.lower_bound if status == Status.TIME_LIMIT else None
    bound = None if bound is None or interface not in TIME_LIMIT_OPTIONS else bound - PRINTED_DIGITS
    if not (has_point and len(results.solution) and results.solution(0).variable):
        return status, None, bound
    results.solver.status = pyo.SolverStatus.ok  # Pyomo loads no answer of an aborted solve.
    model.solutions.load_from(results)
    objective = pyo.value(model.objective, exception=False)
    return status, objective, objective if status == Status.OPTIMAL else bound
