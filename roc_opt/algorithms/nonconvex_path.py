"""ψ and sigmoid programs along a curve: a smooth start, then a finish on the model itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.dc import descend
from roc_opt.algorithms.rivals import rival_directions
from roc_opt.algorithms.smooth_start import challenged, from_center, smooth_starts
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.losses import Logistic, Sigmoid
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings, Status

SATURATED = 40.0
"""A sigmoid this many widths from its centre is 0 or 1 to the last digit."""


def solve_nonconvex_path(
    programs: Sequence[MarginProgram], backend: Backend, settings: Settings
) -> Iterator[Result]:
    """Programs come in order along the curve; with a budget, from the tightest."""
    binding = [program for program in programs if not _never_binds(program)]
    starts = _starts(binding, settings) if binding else []
    previous = COLD
    for program, start in zip(binding, starts, strict=True):
        result = finish(program, backend, start, settings)
        # The rule for a tighter budget is feasible here too, so this one must be no worse.
        if program.has_budget and previous.objective < result.objective:
            result = finish(program, backend, previous, settings)
        previous = result
        yield result
    for program in programs[len(binding) :]:
        yield finish(program, backend, COLD, settings)


def _starts(programs: Sequence[MarginProgram], settings: Settings) -> list[Result]:
    """A centre says where to look, so a sigmoid takes the optimum that its centre leads to."""
    if isinstance(programs[0].loss, Sigmoid) and programs[0].regulariser.center.any():
        rivals = rival_directions(programs[0])
        return [challenged(each, from_center(each, settings), rivals, settings) for each in programs]
    return smooth_starts(programs, settings)


def finish(program: MarginProgram, backend: Backend, start: Result, settings: Settings) -> Result:
    """A local optimum of the program itself, from the start."""
    if _never_binds(program):
        return _call_all_positive(program, settings)
    if not isinstance(program.loss, Sigmoid):
        return descend(program, backend, start, settings)
    polished = DirectBackend().solve(program, start, settings)
    if isinstance(backend, DirectBackend):
        return polished
    # Another backend may find a better rule or a proof, but must not lose the rule we have.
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
