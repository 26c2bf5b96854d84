"""ψ and sigmoid programs along a curve: a smooth start, then a finish on the model itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.centred_start import centred_start
from roc_opt.algorithms.continuous.dc import descend
from roc_opt.algorithms.continuous.joint_start import joint_starts
from roc_opt.algorithms.continuous.pivoting import Pivoting
from roc_opt.algorithms.continuous.refining import evaluated
from roc_opt.algorithms.continuous.rivals import rival_directions
from roc_opt.algorithms.continuous.smooth_start import smooth_starts, smoothed
from roc_opt.algorithms.continuous.thinning import is_large, near_rows
from roc_opt.arrays import Floats
from roc_opt.parallel import run_tasks
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.direct.quadratic import is_free
from roc_opt_solvers.losses import Logistic, Psi, Sigmoid
from roc_opt_solvers.program import MarginProgram, Program
from roc_opt_solvers.result import Result, Settings, Status

MANY_ROWS = 2000
PIVOTING_TRIES = 2
SATURATED = 40.0
"""A sigmoid this many widths from its centre is 0 or 1 to the last digit."""


def solve_nonconvex_path(
    programs: Sequence[MarginProgram], backend: Backend, settings: Settings, n_jobs: int | None
) -> Iterator[Result]:
    """Programs come in order along the curve; with a budget, from the tightest."""
    binding = [program for program in programs if not _never_binds(program)]
    previous = COLD
    for program, result in zip(binding, _solve(binding, backend, settings, n_jobs), strict=True):
        # The rule for a tighter budget is feasible here too, so this one must be no worse.
        if program.has_budget and previous.objective < result.objective:
            result = next(_finish_from_starts([program], backend, [previous], settings))
        # Pivots may end above their start, but DC steps cannot.
        if program.has_budget and previous.objective < result.objective:
            result = finish(program, backend, previous, settings)
        previous = result
        yield result
    for program in programs[len(binding) :]:
        yield finish(program, backend, COLD, settings)


def _solve(
    programs: Sequence[MarginProgram], backend: Backend, settings: Settings, n_jobs: int | None
) -> Iterator[Result]:
    if not programs:
        return iter([])
    first = programs[0]
    if first.regulariser.center.any():
        rivals = rival_directions(first, settings)
        tasks = [(program, backend, rivals, settings) for program in programs]
        return iter(run_tasks(_solve_from_center, tasks, n_jobs))
    return _finish_from_starts(programs, backend, curve_starts(programs, settings), settings)


def curve_starts(programs: Sequence[MarginProgram], settings: Settings) -> list[Result]:
    is_joint = has_many_free_rows(programs[0]) and not settings.expired
    return (joint_starts if is_joint else smooth_starts)(programs, settings)


def has_many_free_rows(program: Program) -> bool:
    """Whether it suits joint starts and pivots."""
    return len(program.X) >= MANY_ROWS and is_free(program)


def _solve_from_center(
    program: MarginProgram, backend: Backend, rivals: list[Floats], settings: Settings
) -> Result:
    start = centred_start(smoothed(program), rivals, settings)
    return next(_finish_from_starts([program], backend, [start], settings))


def _finish_from_starts(
    programs: Sequence[MarginProgram], backend: Backend, starts: list[Result], settings: Settings
) -> Iterator[Result]:
    first, pivoting = programs[0], None
    if isinstance(first.loss, Psi) and has_many_free_rows(first) and not settings.expired:
        pivoting = Pivoting(first)
    for program, start in zip(programs, starts, strict=True):
        if settings.expired:
            yield finish(program, backend, start, settings)
        elif pivoting:
            yield _finish_by_pivots(pivoting, program, backend, start, settings)
        else:
            yield _finish_by_steps(program, backend, start, settings)


def _finish_by_pivots(
    pivoting: Pivoting, program: MarginProgram, backend: Backend, start: Result, settings: Settings
) -> Result:
    """DC steps follow if the pivots prove nothing, or if another backend is to have its say."""
    for _ in range(PIVOTING_TRIES):
        assert start.point is not None
        found = pivoting.descend(program, start.point, settings)
        if found.status == Status.LOCAL:
            if isinstance(backend, DirectBackend):
                return replace(found, solver=backend.name)
            return descend(program, backend, found, settings)
        start = min(evaluated(program, start), found, key=lambda rule: rule.objective)
    return descend(program, backend, start, settings)


def _finish_by_steps(
    program: MarginProgram, backend: Backend, start: Result, settings: Settings
) -> Result:
    """On many rows, most DC steps can be taken on the few near the boundary."""
    if isinstance(program.loss, Psi) and is_large(program) and (near := near_rows(program, start)):
        moved = descend(near, backend, start, settings)
        start = min(start, moved, key=lambda rule: evaluated(program, rule).objective)
    return finish(program, backend, start, settings)


def finish(program: MarginProgram, backend: Backend, start: Result, settings: Settings) -> Result:
    """A local optimum of the program itself, from the start."""
    if _never_binds(program):
        return _call_all_positive(program, settings)
    if not isinstance(program.loss, Sigmoid):
        return descend(program, backend, start, settings)
    return bettered(program, backend, DirectBackend().solve(program, start, settings), settings)


def bettered(program: Program, backend: Backend, polished: Result, settings: Settings) -> Result:
    """Another backend may find a better rule or a proof, but must not lose the rule we have."""
    if isinstance(backend, DirectBackend):
        return polished
    result = backend.solve(program, polished, settings)
    proven = result.status == Status.OPTIMAL
    if proven or (result.status == Status.LOCAL and result.objective <= polished.objective):
        return result
    status = Status.TIME_LIMIT if result.status == Status.TIME_LIMIT else polished.status
    return replace(polished, status=status, bound=result.bound)


def _never_binds(program: MarginProgram) -> bool:
    """A bounded loss cannot overspend a budget of 1."""
    return program.has_budget and sum(program.load) <= program.budget


def _call_all_positive(program: MarginProgram, settings: Settings) -> Result:
    """The least penalty, with an intercept so large that the positives lose nothing."""
    penalty_alone = replace(program, loss=Logistic(), cost=(0.0, 0.0), load=(0.0, 0.0))
    least = DirectBackend().solve(penalty_alone, COLD, settings)
    assert least.point is not None
    coef = least.point[:-1]
    margin = 1 + SATURATED * program.loss.width if isinstance(program.loss, Sigmoid) else 1
    point = np.append(coef, margin - (program.X @ coef).min())
    return replace(least, point=point, objective=program.objective(point), multiplier=0.0)
