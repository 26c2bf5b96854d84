"""Any solver that CVXPY can reach."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solvers.defines import SOLVER_MAP_CONIC, SOLVER_MAP_QP

from .backend import Backend, recounted
from .clock import add_build_time, building
from .errors import SolverError
from .program import Kind, MarginProgram
from .result import DEFAULT_TIME_LIMIT, Result, Settings, Status

SOLVERS = SOLVER_MAP_CONIC | SOLVER_MAP_QP

LOSS_ATOMS: dict[str, Callable[[cp.Expression], cp.Expression]] = {
    "hinge": lambda z: cp.pos(1 - z),
    "squared_hinge": lambda z: cp.square(cp.pos(1 - z)),
    "logistic": lambda z: cp.logistic(-z),
    "exponential": lambda z: cp.exp(-z),
}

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

    def _solve(self, program: MarginProgram, start: Result, settings: Settings) -> Result:
        # Backends' absolute tolerances suit rows that cost about 1 each.
        unit = float(max(len(program.X), 1))
        point = cp.Variable(program.X.shape[1] + 1)
        with building():
            problem = _translate(program, point, unit)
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
        if point.value is None or no_incumbent:
            return Result(status)
        price = problem.constraints[0].dual_value if program.has_budget else None
        claimed = problem.solution.opt_val / unit
        multiplier = None if price is None else float(np.ravel(price)[0])
        return recounted(Result(status, point.value, claimed, None, multiplier), program)


def _translate(program: MarginProgram, point: cp.Variable, unit: float) -> cp.Problem:
    coef, penalty = point[:-1], program.regulariser
    # The signs go into the data: CVXPY's bound propagation misreads multiply(sign, X @ coef).
    rows = np.column_stack([program.X, np.ones(len(program.X))]) * program.sign[:, None]

    def total(price: np.ndarray, loss: str) -> Any:
        used = price > 0
        if not used.any():
            return cp.Constant(0.0)
        return unit * price[used] @ LOSS_ATOMS[loss](rows[used] @ point)

    objective = total(program.row_cost, program.loss.name)
    if penalty.quadratic.any():
        objective += cp.quad_form(coef - penalty.center, cp.psd_wrap(unit / 2 * penalty.quadratic))
    if penalty.l1.any():
        objective += unit * penalty.l1 @ cp.abs(coef)
    constraints = []
    if program.has_budget:
        # A sum of squares held at zero has no multiplier; the hinge states the same and has one.
        loss = "hinge" if program.budget == 0 else program.loss.name
        constraints.append(total(program.row_load, loss) <= unit * program.budget)
    if not program.region.is_everywhere:
        limits, floor = program.region.inequalities
        constraints.append(limits @ coef >= floor)
    return cp.Problem(cp.Minimize(objective), constraints)
