"""The start for a penalty that has a centre, as the tuned ones do.

A centre says where to look. So the rule begins there, held firmly, and follows the optimum as the
hold is loosened. It leaves for another optimum only if that gains clearly more than sampling noise.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.refining import ROUGH, evaluated, refined
from roc_opt.algorithms.continuous.rivals import in_place_of
from roc_opt.arrays import Floats
from roc_opt_solvers.program import MarginProgram, Regulariser
from roc_opt_solvers.result import Result, Settings, Status

MOST_LOOSENINGS = 5
NOISE = 0.3
"""The standard deviation of the difference between two fair rules' losses on one row."""


def centred_start(program: MarginProgram, rivals: list[Floats], settings: Settings) -> Result:
    start = Result(Status.FEASIBLE, np.append(program.regulariser.center, 0.0))
    for firmer in firmer_penalties(program.regulariser):
        if not settings.expired:
            start = refined(replace(program, regulariser=firmer), start, settings, ROUGH)
    return challenged(program, refined(program, start, settings), rivals, settings)


def firmer_penalties(penalty: Regulariser) -> Iterator[Regulariser]:
    """From a firm hold, where doubling the centre would cost about the whole loss, downwards."""
    hold = max(float(penalty.center @ penalty.quadratic @ penalty.center), 10.0**-MOST_LOOSENINGS)
    return (penalty.scaled(10.0**power) for power in range(int(np.log10(2 / hold)), 0, -1))


def challenged(
    program: MarginProgram, holder: Result, rivals: list[Floats], settings: Settings
) -> Result:
    """The holder, unless a rival direction leads to a clear gain."""
    share = program.weight[program.sign > 0]
    noise = NOISE * float(np.sqrt(share @ share))
    for rival in rivals:
        if settings.expired:
            break
        start = evaluated(program, in_place_of(holder, rival, program))
        if start.objective < holder.objective + noise:
            start = refined(program, start, settings)
            holder = start if start.objective < holder.objective - noise else holder
    return holder
