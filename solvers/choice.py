"""Finding backends by name, and choosing one."""

from dataclasses import replace

from .backend import AGREEMENT, Backend, recounted
from .direct import DirectBackend
from .errors import InputError, SolverError
from .kinds import Kind
from .program import Program
from .result import Result, Settings, Status

Solver = str | Backend

EXACTLY = 1e-10
PREFERENCE = ("direct", "cvxpy:clarabel", "pyomo:highs", "pyomo:scip")

INSTALL_COMMANDS = {
    "cvxpy:cbc": "pip install cylp",
    "cvxpy:glpk": "pip install cvxopt",
    "cvxpy:glpk_mi": "pip install cvxopt",
    "cbc": "conda install -c conda-forge coin-or-cbc",
    "cplex": "pip install cplex",
    "ecos": "pip install ecos",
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

    def solve(self, program: Program, start: Result, settings: Settings) -> Result:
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
        if second.status == Status.INFEASIBLE and not feasible:
            return second
        if second.status == Status.OPTIMAL and not refuted:
            return second
        return replace(result, bound=None)


class CheckedBackend(Backend):
    """A user's backend, whose claims are recounted like those of any other."""

    def __init__(self, backend: Backend) -> None:
        self.backend, self.library = backend, backend.library
        self.name = getattr(backend, "name", type(backend).__name__)
        self.kinds = getattr(backend, "kinds", DirectBackend.kinds)

    def is_installed(self) -> bool:
        return self.backend.is_installed()

    def accepts(self, program: Program) -> bool:
        return self.backend.accepts(program)

    def _solve(self, program: Program, start: Result, settings: Settings) -> Result:
        result = self.backend._solve(program, start, settings)
        if not isinstance(result, Result):
            raise SolverError(f"{self.name} must return a Result, not {type(result).__name__}.")
        return recounted(result, program)


def known_backends() -> list[Backend]:
    """Every backend that has a name, installed or not."""
    from .cvxpy_backend import cvxpy_backends
    from .pyomo_backend import pyomo_backends

    return [DirectBackend(), *cvxpy_backends(), *pyomo_backends()]


def available_solvers() -> list[str]:
    """The names of the installed backends, such as ``"cvxpy:clarabel"`` and ``"pyomo:highs"``."""
    return [backend.name for backend in known_backends() if backend.is_installed()]


def install_command(name: str) -> str | None:
    return INSTALL_COMMANDS.get(name) or INSTALL_COMMANDS.get(name.partition(":")[2])


def find_backend(name: Solver) -> Backend:
    """The backend of that name, installed or not. Only its own modelling library is imported."""
    if isinstance(name, Backend):
        is_ours = name.library or isinstance(name, DirectBackend | CheckedBackend)
        return name if is_ours else CheckedBackend(name)
    library, _, solver = str(name).lower().partition(":")
    if (library, solver) == ("direct", ""):
        return DirectBackend()
    if library == "cvxpy" and solver:
        from .cvxpy_backend import CvxpyBackend

        return CvxpyBackend(solver.upper())
    if library == "pyomo" and solver:
        from .pyomo_backend import PyomoBackend

        return PyomoBackend(solver)
    raise InputError(
        f"Unknown solver {name!r}. Use 'auto', a Backend, or one of {available_solvers()}."
    )


def choose_backend(name: Solver, kind: Kind) -> Backend:
    """The named backend, or the preferred one under "auto": installed, and fit for the kind."""
    if name == "auto":
        return AutomaticBackend() if kind in DirectBackend.kinds else _preferred(kind)
    backend = find_backend(name)
    if not backend.is_installed():
        command = install_command(backend.name)
        how = f"is not installed ({command})" if command else "is unknown or not installed"
        raise SolverError(f"Solver {backend.name!r} {how}. {_advice(kind)}")
    if kind not in backend.kinds:
        raise SolverError(
            f"Solver {backend.name!r} cannot solve this {kind} model. {_advice(kind)}"
        )
    return backend


def backend_for(name: Solver, program: Program, kind: Kind | None = None) -> Backend:
    """As ``choose_backend``, for a program that may hold a user's loss or rows."""
    kind = kind or program.kind
    if name == "auto" and not DirectBackend().accepts(program):
        able = [each for each in _fit_for(kind) if each.accepts(program) and each.is_installed()]
        if not able:
            raise SolverError(f"No default solver can take this {kind} model{_needs(program)}.")
        return able[0]
    backend = choose_backend(name, kind)
    if not backend.accepts(program):
        raise SolverError(f"Solver {backend.name!r} cannot take this model{_needs(program)}.")
    return backend


def _needs(program: Program) -> str:
    if program.library:
        return f": its added rows need a '{program.library}:' solver, and a loss that it can state"
    return (
        f": the {program.loss.name} loss needs a method cvxpy(z) or pyomo(z) for that library's "
        "solvers, and must be smooth for 'direct'"
    )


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
