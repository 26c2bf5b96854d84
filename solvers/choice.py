"""Finding backends by name, and choosing one."""

from dataclasses import replace

from .backend import AGREEMENT, Backend
from .direct import DirectBackend
from .errors import InputError, SolverError
from .program import Kind, MarginProgram
from .result import Result, Settings, Status

EXACTLY = 1e-10
PREFERENCE = ("direct", "cvxpy:clarabel", "pyomo:highs", "pyomo:scip")

INSTALL_COMMANDS = {
    "cbc": "conda install -c conda-forge coincbc",
    "cplex": "pip install cplex",
    "glpk": "conda install -c conda-forge glpk",
    "gurobi": "pip install gurobipy",
    "ipopt": "conda install -c conda-forge ipopt",
    "mosek": "pip install mosek",
    "piqp": "pip install piqp",
    "scip": "pip install pyscipopt",
    "xpress": "pip install xpress",
}


class AutomaticBackend(DirectBackend):
    """The direct backend; a convex program that it cannot certify goes on to Clarabel."""

    def solve(self, program: MarginProgram, start: Result, settings: Settings) -> Result:
        result = super().solve(program, start, settings)
        if result.status in (Status.OPTIMAL, Status.TIME_LIMIT) or not program.loss.convex:
            return result
        try:
            second = find_backend("cvxpy:clarabel").solve(program, start, settings)
        except SolverError:
            return result
        # A better rule in hand refutes the claim.
        feasible = result.point is not None and program.violation(result.point) <= EXACTLY
        gain = (second.objective - result.objective) / (1 + abs(result.objective))
        refuted = feasible and gain > AGREEMENT
        if second.status == Status.OPTIMAL and not refuted:
            return second
        return replace(result, bound=None)


def known_backends() -> list[Backend]:
    """Every backend that has a name, installed or not."""
    from .cvxpy_backend import cvxpy_backends
    from .pyomo_backend import pyomo_backends

    return [DirectBackend(), *cvxpy_backends(), *pyomo_backends()]


def available_solvers() -> list[str]:
    """The names of the installed backends, such as ``"cvxpy:clarabel"`` and ``"pyomo:highs"``."""
    return [backend.name for backend in known_backends() if backend.is_installed()]


def install_command(name: str) -> str | None:
    return INSTALL_COMMANDS.get(name.partition(":")[2])


def find_backend(name: str) -> Backend:
    """The backend of that name, installed or not. Only its own modelling library is imported."""
    library, _, solver = str(name).lower().partition(":")
    if (library, solver) == ("direct", ""):
        return DirectBackend()
    if library == "cvxpy" and solver:
        from .cvxpy_backend import CvxpyBackend

        return CvxpyBackend(solver.upper())
    if library == "pyomo" and solver:
        from .pyomo_backend import PyomoBackend

        return PyomoBackend(solver)
    raise InputError(f"Unknown solver {name!r}. Use 'auto' or one of {available_solvers()}.")


def choose_backend(name: str, kind: Kind) -> Backend:
    """The named backend, or the preferred one under "auto": installed, and fit for the kind."""
    if name == "auto":
        return AutomaticBackend() if kind in DirectBackend.kinds else _preferred(kind)
    backend = find_backend(name)
    if not backend.is_installed():
        command = install_command(backend.name)
        how = f"is not installed ({command})" if command else "is unknown or not installed"
        raise SolverError(f"Solver {name!r} {how}. {_advice(kind)}")
    if kind not in backend.kinds:
        raise SolverError(f"Solver {name!r} cannot solve this {kind} model. {_advice(kind)}")
    return backend


def _fit_for(kind: Kind) -> list[Backend]:
    return [backend for backend in map(find_backend, PREFERENCE) if kind in backend.kinds]


def _preferred(kind: Kind) -> Backend:
    for backend in _fit_for(kind):
        if backend.is_installed():
            return backend
    raise SolverError(f"No installed solver can solve this {kind} model. {_advice(kind)}")


def _advice(kind: Kind) -> str:
    options = [
        repr(backend.name)
        + ("" if backend.is_installed() else f" (after {install_command(backend.name)})")
        for backend in _fit_for(kind)
    ]
    return f"Use {' or '.join(options)}."
