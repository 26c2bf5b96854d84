"""Any solver that Pyomo can reach."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import highspy
import pyomo.environ as pyo
from pyomo.common.log import LoggingIntercept
from pyomo.common.timing import HierarchicalTimer
from pyomo.contrib.solver.common.factory import SolverFactory
from pyomo.contrib.solver.common.results import TerminationCondition as Stop

from .backend import Backend, recounted
from .clock import add_build_time, building
from .errors import failures_of
from .kinds import Kind
from .program import Program
from .pyomo_classic import run_classic
from .pyomo_parts import read_rule, set_rule
from .result import DEFAULT_TIME_LIMIT, Result, Settings, Status

OTHER_UNITS = 30.0
LAST_MOMENT = 0.05
"""A solver that gives up this many seconds from the deadline has run out of time."""

LINEAR = frozenset({Kind.LP, Kind.MILP})
QUADRATIC = LINEAR | {Kind.QP, Kind.QCP, Kind.MIQP}
CONTINUOUS = frozenset(Kind) - {Kind.MILP, Kind.MIQP}

# Our name: Pyomo's name, and what the solver can do. Any other solver is simply tried.
KNOWN = {
    "highs": ("highs", LINEAR | {Kind.QP}),
    # SCIP bounds exponentials by tangents, and often fails to close the gap on a plain fit.
    "scip": ("scip_direct", QUADRATIC | {Kind.NLP}),
    "gurobi": ("gurobi_persistent", QUADRATIC),
    "xpress": ("xpress_persistent", QUADRATIC),
    "cplex": ("cplex_direct", QUADRATIC),
    "ipopt": ("ipopt", CONTINUOUS),
    "cbc": ("cbc", LINEAR),
    "glpk": ("glpk", LINEAR),
}

OPTIONS: dict[str, dict[str, Any]] = {
    # The active-set QP solver can cycle. A big-M row magnifies the tolerance on a binary.
    "highs": {"qp_iteration_limit": 100_000, "mip_feasibility_tolerance": 1e-8},
    # A long log, or Ipopt within its heuristics, can hang SCIP past its time limit.
    "scip": {"display/verblevel": 0, "numerics/feastol": 1e-8, "nlp/disable": True},
    # By default these stop at a gap, and a binary may be far enough from 0 to buy a margin.
    "cbc": {"ratioGap": 0, "allowableGap": 1e-8, "increment": 1e-8, "integerTolerance": 1e-9},
    "cplex": {
        "mip_tolerances_mipgap": 0.0,
        "mip_tolerances_absmipgap": 1e-7,
        "mip_tolerances_integrality": 1e-9,
    },
    "gurobi": {"IntFeasTol": 1e-9},
    "xpress": {"mipaddcutoff": 0.0, "miprelcutoff": 0.0, "miptol": 1e-9, "feastol": 1e-9},
    # Its default lets every bound give a little, which a recount would see.
    "ipopt": {"bound_relax_factor": 0.0},
}

# SCIP does not see that these sums are convex, and would branch on them without end.
CONVEX_OPTIONS: dict[str, dict[str, Any]] = {"scip": {"constraints/nonlinear/assumeconvex": True}}

STATUSES = {
    Stop.convergenceCriteriaSatisfied: Status.OPTIMAL,
    Stop.maxTimeLimit: Status.TIME_LIMIT,
    Stop.iterationLimit: Status.ITERATION_LIMIT,
    Stop.provenInfeasible: Status.INFEASIBLE,
    Stop.unbounded: Status.UNBOUNDED,
}

# Pyomo's capture of solver output deadlocks when two threads solve at once.
_ONE_SOLVE_AT_A_TIME = threading.Lock()


@contextmanager
def _passing_on_ctrl_c() -> Iterator[None]:
    """HiGHS stops on a KeyboardInterrupt but swallows it, so note it and raise it again."""
    if threading.current_thread() is not threading.main_thread():
        yield  # Only the main thread is sent signals.
        return
    handler, raised = signal.getsignal(signal.SIGINT), []

    def note(number: int, frame: Any) -> None:
        assert callable(handler)
        try:
            handler(number, frame)
        except BaseException as error:
            raised.append(error)
            raise

    if callable(handler):
        signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        if callable(handler):
            signal.signal(signal.SIGINT, handler)
    if raised:
        raise raised[0]


def pyomo_backends() -> list[Backend]:
    return [PyomoBackend(solver) for solver in KNOWN]


class PyomoBackend(Backend):
    library = "pyomo"

    def __init__(self, solver: str) -> None:
        self.solver = solver
        self.name = f"pyomo:{solver}"
        self.interface, self.kinds = KNOWN.get(solver, (solver, frozenset(Kind)))

    def is_installed(self) -> bool:
        with _ONE_SOLVE_AT_A_TIME, LoggingIntercept(module="pyomo"):
            if self.interface in SolverFactory:
                return bool(SolverFactory(self.interface).available())
            known = self.interface in pyo.SolverFactory
            return known and bool(pyo.SolverFactory(self.interface).available(False))

    def seconds_to_start(self, rows: int, columns: int) -> float:
        return rows * (8e-5 + columns * 5e-6)

    def _solve(self, program: Program, start: Result, settings: Settings) -> Result:
        # Backends' absolute tolerances suit rows that cost about 1 each.
        unit = float(max(len(program.X), 1))
        result = self._solve_in(unit, program, start, settings)
        if result.status == Status.ITERATION_LIMIT and self.solver == "highs":
            # Its QP solver has cycled. In other units it takes another path.
            return self._solve_in(OTHER_UNITS * unit, program, start, settings)
        return result

    def _solve_in(self, unit: float, program: Program, start: Result, settings: Settings) -> Result:
        assert program.builders is not None
        with building():
            model = program.builders.pyomo(program.by_row(), unit)
        if start.point is not None:
            set_rule(model, start.point)
        convex = program.loss.convex and not (program.library and _has_curved_rows(model))
        result = self.solve_model(model, settings, convex=convex)
        if not convex and self.solver != "scip":
            local = {Status.OPTIMAL: Status.LOCAL, Status.INFEASIBLE: Status.FAILED}
            result = replace(result, status=local.get(result.status, result.status), bound=None)
        bound = None if result.bound is None else result.bound / unit
        return recounted(replace(result, objective=result.objective / unit, bound=bound), program)

    def solve_model(
        self,
        model: pyo.ConcreteModel,
        settings: Settings,
        warm_start: bool = False,
        convex: bool = True,
    ) -> Result:
        """Solve a model that has ``coef`` and ``intercept``, and load any answer into it.

        The objective and bound are the solver's claims: the caller recounts them. A warm start
        needs a value on every binary. With no deadline, the default time limit applies.
        ``convex`` says that the model is convex apart from its binaries.
        """
        status, objective, bound = self.run(model, settings, warm_start, convex)
        if bound is not None and not math.isfinite(bound):
            bound = None
        if objective is None:
            return Result(status, bound=bound, solver=self.name)
        return Result(status, read_rule(model), objective, bound, solver=self.name)

    def run(
        self,
        model: pyo.ConcreteModel,
        settings: Settings,
        warm_start: bool = False,
        convex: bool = True,
    ) -> tuple[Status, float | None, float | None]:
        """The same for any model: its status, objective and bound."""
        if math.isinf(settings.deadline):
            settings = Settings.within(DEFAULT_TIME_LIMIT, settings.verbose)
        with _ONE_SOLVE_AT_A_TIME, LoggingIntercept(module="pyomo"), _passing_on_ctrl_c():
            options = OPTIONS.get(self.solver, {})
            options = options | CONVEX_OPTIONS.get(self.solver, {}) if convex else options
            is_new = self.interface in SolverFactory
            run = self._run if is_new else partial(run_classic, self.interface)
            with failures_of(self.name):
                status, objective, bound = run(model, settings, warm_start, options)
        gave_up = status in (Status.FAILED, Status.ITERATION_LIMIT)
        if gave_up and settings.seconds_left < LAST_MOMENT:
            status = Status.TIME_LIMIT
        return status, objective, bound

    def _run(
        self,
        model: pyo.ConcreteModel,
        settings: Settings,
        warm_start: bool,
        options: dict[str, Any],
    ) -> tuple[Status, float | None, float | None]:
        # A reused solver object would keep its last time limit.
        solver = SolverFactory(self.interface)
        wanted = {"rel_gap": 0.0, "abs_gap": 1e-7, "warmstart_discrete_vars": warm_start}
        began, timer = time.perf_counter(), HierarchicalTimer()
        results = solver.solve(
            model,
            tee=settings.verbose,
            timer=timer,
            load_solutions=False,
            raise_exception_on_nonoptimal_result=False,
            time_limit=max(settings.seconds_left, 1e-3),
            solver_options=options,
            **{name: value for name, value in wanted.items() if name in solver.config},
        )
        solving = timer.get_total_time("optimize") if "optimize" in timer.get_timers() else 0.0
        add_build_time(time.perf_counter() - began - solving)
        if self.solver == "highs":
            # Its idle worker threads would hang a child that is forked later.
            highspy.Highs.resetGlobalScheduler(True)
        if results.termination_condition == Stop.interrupted:
            raise KeyboardInterrupt
        if results.incumbent_objective is not None:
            results.solution_loader.load_vars()
        status = STATUSES.get(results.termination_condition, Status.FAILED)
        return status, results.incumbent_objective, results.objective_bound


def _has_curved_rows(model: pyo.ConcreteModel) -> bool:
    """Whether any row but a budget is nonlinear; a user's row need not be convex."""
    rows = model.component_data_objects(pyo.Constraint, active=True)
    added = (row for row in rows if row.parent_component().name != "budget")
    return any(row.body.polynomial_degree() not in (0, 1) for row in added)
