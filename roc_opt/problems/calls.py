"""The linear program that turns a ``RateClassifier``'s chances into calls."""

from __future__ import annotations

import time
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from roc_opt.algorithms.continuous.column_generation import ColumnGeneration
from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_choice
from roc_opt.errors import SolverError
from roc_opt.models.calls import CallProgram
from roc_opt.problems.deadlines import read_settings
from roc_opt.problems.solution import FEASIBILITY
from roc_opt_solvers.backend import AGREEMENT, Backend
from roc_opt_solvers.choice import choose_backend
from roc_opt_solvers.clock import building
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.result import Settings, Status

if TYPE_CHECKING:
    import cvxpy
    from pyomo.environ import ConcreteModel


@dataclass(frozen=True, eq=False, repr=False)
class CallSolution:
    """The answer to a ``CallProblem``.

    Attributes
    ----------
    shares : array of shape (rows, calls)
        The share of each row that gets each call; NaN if the solve found none.
    prices : array of shape (limits,)
        The limits' duals; NaN from a backend that gives none.
    objective, bound, status, solver, seconds, violation
        As in ``Solution``.
    """

    shares: Floats
    prices: Floats
    objective: float
    bound: float | None
    status: Status
    solver: str
    seconds: float
    violation: float

    @property
    def gap(self) -> float | None:
        return None if self.bound is None else self.objective - self.bound

    def __repr__(self) -> str:
        return (
            f"CallSolution(status='{self.status}', objective={self.objective:.6g}, "
            f"solver={self.solver!r}, prices={np.array2string(self.prices, precision=4)})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class CallProblem:
    """The best calls on some rows, given each row's chances: a linear program.

    A ``RateClassifier`` leaves one in ``problem_``. Its prices give that classifier's rule.

    Attributes
    ----------
    calls : tuple of str
        The columns of the variable ``share``.
    """

    program: CallProgram
    calls: tuple[str, ...]
    stated: str

    def solve(
        self,
        formulation: str = "auto",
        solver: str | Backend = "auto",
        time_limit: float | None = None,
        *,
        verbose: bool = False,
    ) -> CallSolution:
        """Solve it. The only formulation is "lp", and the rest is as in ``Problem.solve``."""
        read_choice("formulation", formulation, ("auto", "lp"))
        backend, began = choose_backend(solver, Kind.LP), time.perf_counter()
        status, shares, prices, bound = self._solved(backend, read_settings(time_limit, verbose))
        if shares is None:
            shares = np.full((len(self.program.mass), len(self.calls)), np.nan)
        objective, *loads = self.program.totals(shares).tolist()
        faults = [*(loads - self.program.budgets), -shares.min(), np.abs(shares.sum(1) - 1).max()]
        violation = float(np.max(faults))
        is_open = bound is not None and objective - bound > AGREEMENT * (1 + abs(objective))
        if status == Status.OPTIMAL and (is_open or not violation <= FEASIBILITY):
            status = Status.INACCURATE
        if prices is None:
            prices = np.full(len(loads), np.nan)
        seconds = time.perf_counter() - began
        return CallSolution(
            shares, prices, objective, bound, status, backend.name, seconds, violation
        )

    def to_cvxpy(self) -> cvxpy.Problem:
        """The CVXPY model. Its first constraints are the limits, whose duals are the prices."""
        model: cvxpy.Problem = self.program.cvxpy()
        return model

    def to_pyomo(self) -> ConcreteModel:
        """The Pyomo model, with the components ``share``, ``one_call`` and ``budget``."""
        return self.program.pyomo()

    def write(self, path: str | PathLike[str]) -> None:
        """Write that model to an ``.lp``, ``.mps`` or ``.nl`` file."""
        from roc_opt.problems.export import write_model

        write_model(self.to_pyomo(), path)

    def _solved(
        self, backend: Any, settings: Settings
    ) -> tuple[Status, Floats | None, Floats | None, float | None]:
        # Backends' absolute tolerances suit rows that cost about 1 each.
        program, unit = self.program, float(len(self.program.mass))
        if isinstance(backend, DirectBackend):
            mix = (solver := ColumnGeneration(program.mass)).solve(program, settings)
            return (
                settings.unless_late(Status.OPTIMAL if mix.is_feasible else Status.FAILED),
                solver.shares(mix),
                mix.multipliers,
                mix.bound,
            )
        if backend.library is None:
            raise SolverError(f"{backend.name} solves for a linear rule, and this LP has none.")
        with building():
            model = getattr(program, backend.library)(unit)
        if backend.library == "cvxpy":
            status, duals = backend.run(model, settings), [c.dual_value for c in model.constraints]
            prices = None if duals[0] is None else np.array(duals[:-1], float).ravel()
            return status, model.var_dict["share"].value, prices, None
        status = backend.run(model, settings)[0]
        values = np.array([each.value for each in model.share.values()], float)
        return status, values.reshape(len(program.mass), -1), None, None

    def __repr__(self) -> str:
        return (
            f"{self.stated}\n{'over':<12}the calls {', '.join(self.calls)} on "
            f"{len(self.program.mass):,} held-out rows, each counted by its chances"
        )
