"""Any solver that CVXPY can reach."""

import math
import warnings
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solvers.defines import SOLVER_MAP_CONIC, SOLVER_MAP_QP

from .arrays import Floats
from .backend import Backend, recounted
from .clock import add_build_time, building
from .errors import SolverError
from .program import Kind, Program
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

TIME_LIMIT_OPTIONS = {
    "CLARABEL": "time_limit",
    "GUROBI": "TimeLimit",
    "HIGHS": "time_limit",
    "OSQP": "time_limit",
    "SCIP": "limits/time",
    "SCS": "time_limit_secs",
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

    def _solve(self, program: Program, start: Result, settings: Settings) -> Result:
        # Backends' absolute tolerances suit rows that cost about 1 each.
        unit = float(max(len(program.X), 1))
        rows = program.by_row()
        assert rows.builders is not None
        with building():
            problem = rows.builders.cvxpy(rows, unit)
        options = dict(OPTIONS.get(self.solver, {}))
        if math.isfinite(settings.deadline) and self.solver in TIME_LIMIT_OPTIONS:
            options[TIME_LIMIT_OPTIONS[self.solver]] = max(settings.seconds_left, 1e-3)
        try:
            with warnings.catch_warnings(action="ignore"):  # The status says the same.
                problem.solve(self.solver, verbose=settings.verbose, **options)
        except cp.SolverError as error:
            if settings.expired:
                return Result(Status.TIME_LIMIT)
            raise SolverError(f"{self.name} failed on this {program.kind}: {error}") from error

        add_build_time(problem.compilation_time or 0.0)
        status = STATUSES.get(problem.status, Status.FAILED)
        if status != Status.OPTIMAL and settings.expired:
            status = Status.TIME_LIMIT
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


def read_rule(problem: cp.Problem) -> Floats | None:
    """The point (β, b) of a solved model."""
    coef, intercept = (problem.var_dict[name].value for name in ("coef", "intercept"))
    return None if coef is None else np.append(coef, intercept)
