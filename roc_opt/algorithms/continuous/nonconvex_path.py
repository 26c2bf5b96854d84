"""ψ and sigmoid programs along a curve: a smooth start, then a finish on the model itself."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from roc_opt.algorithms.continuous.dc import descend
from roc_opt.algorithms.continuous.pivoting import Pivoting
from roc_opt.algorithms.continuous.refining import evaluated
from roc_opt.algorithms.continuous.starts import curve_starts
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.direct.quadratic import is_free
from roc_opt_solvers.losses import Logistic, Psi, Sigmoid
from roc_opt_solvers.program import MarginProgram, Program
from roc_opt_solvers.result import Result, Settings, Status

MANY_ROWS = 2000
"""From here on, pivots are quicker than DC steps."""
PIVOTING_TRIES = 2
SATURATED = 40.0
"""A sigmoid this many widths from its centre is 0 or 1 to the last digit."""


def solve_nonconvex_path(
    programs: Sequence[MarginProgram], backend: Backend, settings: Settings, n_jobs: int | None
) -> Iterator[Result]:
    """Programs come in order along the curve; with a budget, from the tightest."""
    binding = [each for each in programs if not _never_binds(each)]
    first, previous, pivoting = programs[0], COLD, cache(partial(Pivoting, programs[0]))
    by_pivots = isinstance(first.loss, Psi) and len(first.X) >= MANY_ROWS and is_free(first)
    finish_quickly = partial(_finish_by_pivots, pivoting) if by_pivots else finish
    starts = curve_starts(binding, settings, n_jobs) if binding else []
    for program, start in zip(binding, starts, strict=True):
        result = finish_quickly(program, backend, start, settings)
        # The rule for a tighter budget is feasible here too, so this one must be no worse.
        # Pivots may end above their start, but DC steps cannot.
        for again in (finish_quickly, finish):
            if program.has_budget and previous.objective < result.objective:
                result = again(program, backend, previous, settings)
        previous = result
        yield result
    for program in programs[len(binding) :]:
        yield finish(program, backend, COLD, settings)


def _finish_by_pivots(
    pivoting: Callable[[], Pivoting],
    program: MarginProgram,
    backend: Backend,
    start: Result,
    settings: Settings,
) -> Result:
    """DC steps follow if the pivots prove nothing, or if another backend is to have its say."""
    for _ in settings.in_time(range(PIVOTING_TRIES)):
        assert start.point is not None
        found = pivoting().descend(program, start.point, settings)
        if found.status == Status.LOCAL:
            is_done = isinstance(backend, DirectBackend)
            return found if is_done else descend(program, backend, found, settings)
        start = min(evaluated(program, start), found, key=lambda rule: rule.objective)
    return descend(program, backend, start, settings)


def finish(program: Program, backend: Backend, start: Result, settings: Settings) -> Result:
    """A local optimum of the program itself, from the start."""
    if isinstance(program, MarginProgram) and _never_binds(program):
        return _call_all_positive(program, settings)
    if not program.loss.smooth:
        return descend(program, backend, start, settings)
    if program.library or isinstance(backend, DirectBackend):
        return backend.solve(program, start, settings)
    # Another backend may find a better rule or a proof, but must not lose the rule we have.
    polished = DirectBackend().solve(program, start, settings)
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
