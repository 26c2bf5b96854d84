"""Good starting rules for the non-convex losses, along a whole curve.

DC steps stall near their start, because a row that is given up no longer pulls. A wide sigmoid
lets every row pull; narrowing it leads to a good rule for ψ. Local optima remain, and the best
direction can turn sharply between neighbouring points of a curve. So the wide sigmoid is swept
from both ends of the curve, and at the end each rule is offered to its neighbours.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.canonical import canonical
from roc_opt.algorithms.continuous.logistic import LEAST_RIDGE, logistic_fit
from roc_opt.algorithms.continuous.refining import FINE, ROUGH, evaluated, refined
from roc_opt.algorithms.continuous.rivals import in_place_of, rival_directions
from roc_opt.algorithms.continuous.thinning import is_large, thinned
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.losses import Sigmoid
from roc_opt_solvers.program import MarginProgram, Regulariser
from roc_opt_solvers.result import Result, Settings

WIDE, MIDDLING = Sigmoid(1.0), Sigmoid(0.4)
SAME_DIRECTION = 0.02
VANISHING = 0.1
FRESH_EVERY = 6
"""Many rows leave fewer local optima and make a fresh start dearer, so not every point gets one."""
ROUGH_ROWS = 5000
NEARLY_AS_GOOD = 0.003


def smooth_starts(programs: Sequence[MarginProgram], settings: Settings) -> list[Result]:
    """A start for each program. They share their data, and come in order along the curve."""
    if settings.expired:
        return [logistic_fit(programs[0], settings)] * len(programs)
    base = canonical(programs[0])
    smooth = smoothed_like(base, programs)
    every = FRESH_EVERY if is_large(smooth[0]) else 1
    fresh = range((len(smooth) - 1) % every // 2, len(smooth), every)
    logistic, for_high_fpr, for_low_fpr = pilots(smooth[0], settings)
    wide = [replace(smooth[k], loss=WIDE) for k in fresh]
    upwards = _sweep(wide, for_low_fpr, settings)
    downwards = _sweep(wide[::-1], for_high_fpr, settings)[::-1]

    best = [COLD] * len(smooth)
    for k, *wide_rules in zip(fresh, upwards, downwards, strict=True):
        best[k] = _narrow(smooth[k], wide_rules, logistic, settings)
    _offer_to_neighbours(smooth, best, settings)
    # Out of time, a point between the fresh ones takes the nearest rule as it is.
    return [
        rule if rule.has_point else best[min(fresh, key=lambda j: abs(j - k))]
        for k, rule in enumerate(best)
    ]


def pilots(program: MarginProgram, settings: Settings) -> list[Result]:
    """The logistic fit, and its rivals for high and for low FPR."""
    logistic = logistic_fit(program, settings)
    rivals = rival_directions(program, settings)
    return [logistic, *(in_place_of(logistic, rival, program) for rival in rivals)]


def smoothed_like(base: MarginProgram, programs: Sequence[MarginProgram]) -> list[MarginProgram]:
    """The sigmoid programs with these costs and budgets, on the base's rows."""
    shared = smoothed(replace(base, budget=0.0))
    return [
        replace(shared, cost=each.cost, budget=max(each.budget, shared.budget)) for each in programs
    ]


def smoothed(program: MarginProgram) -> MarginProgram:
    """The sigmoid program that stands for a ψ program."""
    if isinstance(program.loss, Sigmoid):
        return program
    return replace(
        program,
        loss=program.loss.smooth_twin,
        regulariser=with_some_ridge(program.regulariser),
        # A sigmoid is never zero, so it is allowed a part of one row.
        budget=max(program.budget, 0.2 * float(program.weight @ program.row_load)),
    )


def with_some_ridge(penalty: Regulariser) -> Regulariser:
    """With no penalty at all, β would grow without end."""
    ridge = LEAST_RIDGE * (penalty.quadratic.diagonal() + penalty.l1 == 0)
    return (
        replace(penalty, quadratic=penalty.quadratic + np.diag(ridge)) if ridge.any() else penalty
    )


def _sweep(programs: Sequence[MarginProgram], pilot: Result, settings: Settings) -> list[Result]:
    results, start = [], pilot
    for program in programs:
        results.append(_roughly(program, start, settings))
        if _has_direction(results[-1], pilot):
            start = results[-1]
    return results


def _narrow(
    program: MarginProgram, wide_rules: list[Result], logistic: Result, settings: Settings
) -> Result:
    """The best rule that the wide ones, or the logistic fit, lead to."""
    starts = [each for each in _distinct(wide_rules) if _has_direction(each, logistic)]
    starts = _distinct([_roughly(replace(program, loss=MIDDLING), s, settings) for s in starts])
    # A wide sigmoid can shrink β to nothing where a narrow one would not.
    starts.append(logistic)
    if settings.expired:
        return logistic
    if is_large(program):
        starts = [_least([evaluated(program, start) for start in starts])]
    return _least([refined(program, start, settings) for start in starts])


def _offer_to_neighbours(
    programs: Sequence[MarginProgram], best: list[Result], settings: Settings
) -> None:
    """Down the curve and up again, a neighbour's rule is refined if it already looks as good."""
    last = len(programs) - 1
    came_from: dict[int, int] = {}
    for k, neighbour in [(k, k + 1) for k in range(last)][::-1] + [(k + 1, k) for k in range(last)]:
        if settings.expired or best[neighbour].point is None or came_from.get(neighbour) == k:
            continue
        start = evaluated(programs[k], best[neighbour])
        if start.objective < best[k].objective + NEARLY_AS_GOOD:
            start = refined(programs[k], start, settings)
            if start.objective < best[k].objective - ROUGH:
                best[k], came_from[k] = start, neighbour


def _roughly(program: MarginProgram, start: Result, settings: Settings) -> Result:
    if settings.expired:
        return start
    size = ROUGH_ROWS + 20 * program.X.shape[1]
    if is_large(program) and len(program.X) > 1.5 * size:
        start = evaluated(program, start)
        program = thinned(program, start, size)
    return refined(program, start, settings, ROUGH)


def _least(starts: list[Result]) -> Result:
    """A near tie goes to the earlier start, so that rounding cannot decide it."""
    least = min(start.objective for start in starts)
    return next(start for start in starts if start.objective <= least + FINE)


def _distinct(pair: list[Result]) -> list[Result]:
    if len(pair) < 2:
        return pair
    apart = np.linalg.norm(pair[0].coef - pair[1].coef)
    return pair if apart > SAME_DIRECTION * np.linalg.norm(pair[0].coef) else pair[:1]


def _has_direction(rule: Result, pilot: Result) -> bool:
    """False for a rule that has shrunk to nothing."""
    return bool(np.linalg.norm(rule.coef) > VANISHING * np.linalg.norm(pilot.coef))
