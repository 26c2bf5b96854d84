"""Any solver that CVXPY can reach."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solvers.defines import SOLVER_MAP_CONIC, SOLVER_MAP_QP

from .arrays import Floats
from .backend import Backend, recounted
from .clock import add_build_time, building
from .errors import SolverError, failures_of
from .kinds import Kind
from .program import Program
from .result import DEFAULT_TIME_LIMIT, Result, Settings, Status

SOLVERS = SOLVER_MAP_CONIC | SOLVER_MAP_QP

STATUSES = {
    cp.OPTIMAL: Status.OPTIMAL,
    cp.OPTIMAL_INACCURATE: Status.INACCURATE,
    cp.USER_LIMIT: Status.ITERATION_LIMIT,
    cp.INFEASIBLE: Status.INFEASIBLE,
    cp.UNBOUNDED: Status.UNBOUNDED,
}

# Default tolerances are too loose for "optimal". Full steps stall Clarabel on exponential cones.
OPTIONS: dict[str, dict[str, Any]] = {
    "CLARABEL": {"max_step_fraction": 0.8, "max_iter": 500},
    "HIGHS": {"qp_iteration_limit": 100_000},
    "OSQP": {"eps_abs": 1e-8, "eps_rel": 1e-8, "max_iter": 200_000},
    "SCIP": {"numerics/feastol": 1e-8, "limits/time": DEFAULT_TIME_LIMIT},
    "SCS": {"eps_abs": 1e-8, "eps_rel": 1e-8},
}

TIME_LIMIT_OPTIONS: dict[str, Callable[[float], dict[str, Any]]] = {
    "CLARABEL": lambda seconds: {"time_limit": seconds},
    "CPLEX": lambda seconds: {"cplex_params": {"timelimit": seconds}},
    "GUROBI": lambda seconds: {"TimeLimit": seconds},
    "HIGHS": lambda seconds: {"time_limit": seconds},
    "MOSEK": lambda seconds: {"mosek_params": {"MSK_DPAR_OPTIMIZER_MAX_TIME": seconds}},
    "OSQP": lambda seconds: {"time_limit": seconds},
    "SCIP": lambda seconds: {"limits/time": seconds},
    "SCIPY": lambda seconds: {"scipy_options": {"method": "highs", "time_limit": seconds}},
    "SCS": lambda seconds: {"time_limit_secs": seconds},
    "XPRESS": lambda seconds: {"timelimit": seconds},
}


def cvxpy_backends() -> list[Backend]:
    return [CvxpyBackend(solver) for solver in SOLVERS]


class CvxpyBackend(Backend):
    library = "cvxpy"

    def __init__(self, solver: str) -> None:
        self.solver = solver
        self.name = f"cvxpy:{solver.lower()}"
        conic = SOLVER_MAP_CONIC.get(solver)
        cones = conic.SUPPORTED_CONSTRAINTS if conic else []
        able = {
            Kind.LP: True,
            Kind.QP: solver in SOLVER_MAP_QP or cp.SOC in cones,
            Kind.QCP: cp.SOC in cones,
            Kind.EXPONENTIAL: cp.ExpCone in cones,
        }
        self.kinds = frozenset(kind for kind in able if able[kind])

    def is_installed(self) -> bool:
        return self.solver in SOLVERS and bool(SOLVERS[self.solver].is_installed())

    def seconds_to_start(self, rows: int, columns: int) -> float:
        # Compiling the model, then one sparse factorisation of a dense block.
        return rows * (3e-5 + columns * (5e-7 + min(rows, columns) * 5e-10))

    def _solve(self, program: Program, start: Result, settings: Settings) -> Result:
        # Backends' absolute tolerances suit rows that cost about 1 each.
        unit = float(max(len(program.X), 1))
        rows = program.by_row()
        assert rows.builders is not None
        with building():
            problem = rows.builders.cvxpy(rows, unit)
        status = self.run(problem, settings)
        if problem.solver_stats is None:
            return Result(status)
        # HiGHS, stopped with no incumbent, hands back zeros as if they were one.
        no_incumbent = getattr(problem.solver_stats.extra_stats, "primal_solution_status", 2) != 2
        point = read_rule(problem)
        if point is None or no_incumbent:
            return Result(status)
        result = Result(status, point, problem.solution.opt_val / unit)
        prices = [row.dual_value for row in problem.constraints[: len(rows.budgets)]]
        if all(price is not None for price in prices):
            result = result.priced(np.array([np.ravel(price)[0] for price in prices]))
        return recounted(result, program)

    def run(self, problem: cp.Problem, settings: Settings) -> Status:
        options = dict(OPTIONS.get(self.solver, {}))
        can_stop = self.solver in TIME_LIMIT_OPTIONS
        if math.isfinite(settings.deadline) and can_stop:
            options |= TIME_LIMIT_OPTIONS[self.solver](max(settings.seconds_left, 1e-3))
        try:
            # The status says the same as CVXPY's warnings.
            with failures_of(self.name), warnings.catch_warnings(action="ignore"):
                problem.solve(self.solver, verbose=settings.verbose, **options)
        except SolverError:
            if settings.expired:
                return Status.TIME_LIMIT
            raise
        if settings.expired and not can_stop:
            message = f"{self.name} cannot be stopped during a call, and ran past time_limit."
            warnings.warn(message, stacklevel=2)

        add_build_time(problem.compilation_time or 0.0)
        status = STATUSES.get(problem.status, Status.FAILED)
        return status if status == Status.OPTIMAL else settings.unless_late(status)


def read_rule(problem: cp.Problem) -> Floats | None:
    """The point (β, b) of a solved model."""
    coef, intercept = (problem.var_dict[name].value for name in ("coef", "intercept"))
    return None if coef is None else np.append(coef, intercept)
