"""Good starting rules for the non-convex losses: one schedule for a curve or a lone program.

DC steps stall near their start, because a row that is given up has no gradient. So the rivals of
the logistic fit are refined under a wide sigmoid, in which every row counts, and then a narrower
one. Those rules and the logistic fit are refined under the loss itself. Local optima remain, so
each point of the curve then tries its neighbours' best rules.

A penalty with a centre says where to look. The rule starts there, and follows the optimum as the
penalty is loosened.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from roc_opt.algorithms.continuous.canonical import canonical, distinct_rows
from roc_opt.algorithms.continuous.logistic import logistic_fit, with_some_ridge
from roc_opt.algorithms.continuous.refining import FINE, ROUGH, Refiner, Rules, refined
from roc_opt.algorithms.continuous.rivals import in_place_of, rival_directions
from roc_opt.algorithms.continuous.thinning import is_large, thinned_curves
from roc_opt.parallel import run_tasks
from roc_opt_solvers.direct.quadratic import is_free
from roc_opt_solvers.losses import Sigmoid
from roc_opt_solvers.program import MarginProgram, Program, RowProgram, SameProgram
from roc_opt_solvers.result import Result, Settings, Status

WIDE, MIDDLING = Sigmoid(1.0), Sigmoid(0.4)
BATCHED_MARGINS = 2000
"""On fewer rows × points, Newton's method is quicker than a batch."""
FEW_POINTS, NEIGHBOUR = 8, 1.4
"""In a batch, so few points are each given two neighbours, at this factor in the odds of α."""
LONGER_LOGISTIC, LONGER_NEIGHBOUR = 2.0, 1.3
"""A longer β starts with a sharper view of the rows, so it finds other optima."""
RIDGES = (1e-3, 1e-4, 1e-5)
LEAST_STRENGTH = 1e-5
NEARLY_DONE = 1e-10
"""A batch's steps are so cheap that it leaves Newton's method about one."""


def curve_starts(
    programs: Sequence[MarginProgram], settings: Settings, n_jobs: int | None = None
) -> list[Result]:
    """A start for each program. They share their data, and come in order along the curve."""
    batched = len(programs) * len(programs[0].X) >= BATCHED_MARGINS and is_free(programs[0])
    if programs[0].regulariser.center.any():
        smooth = [smoothed(each) for each in programs]
        if batched and len(programs) > 1:
            return _from_centre(smooth, Refiner(True, settings))
        tasks = [([each], Refiner(False, settings)) for each in smooth]
        return [start for (start,) in run_tasks(_from_centre, tasks, n_jobs)]
    base = distinct_rows(canonical(smoothed(replace(programs[0], budget=0.0))))
    odds = [1.0]
    if batched and base.has_budget and len(programs) <= FEW_POINTS:
        odds = [1 / NEIGHBOUR, 1.0, NEIGHBOUR]
    curve = [
        replace(base, cost=each.cost, budget=max(_with_odds(each, times), base.budget))
        for each in programs
        for times in odds
    ]
    logistic = logistic_fit(base, settings)
    rivals = [in_place_of(logistic, each, base) for each in rival_directions(base, settings)]
    stages, refine = thinned_curves(curve, [logistic, *rivals]), Refiner(batched, settings)
    near = _longer(logistic, LONGER_LOGISTIC if batched else 1.0)
    best = dict(reversed(_schedule(stages, rivals, [near], refine)))
    return [best.get(k, logistic) for k in range(len(odds) // 2, len(curve), len(odds))]


def lone_starts(program: RowProgram, neighbour: Result, settings: Settings) -> list[Result]:
    """Starts for any budgets, the best first. A neighbour's solution replaces the wide sigmoids."""
    program = smoothed(program)
    penalty = program.regulariser
    if penalty.center.any():
        return _from_centre([program], Refiner(False, settings))
    logistic = logistic_fit(program, settings)
    far, near = ([], [logistic, neighbour]) if neighbour.has_point else ([logistic], [logistic])
    if penalty.quadratic.max() < RIDGES[-1] and not penalty.l1.any():
        # With hardly a penalty β grows at once, and stays in the first local optimum.
        ridge = replace(penalty, curvature=np.diag(program.X.var(axis=0) + 1e-9))
        rule = logistic
        for each in settings.in_time(RIDGES):
            rule = refined(replace(program, regulariser=ridge.scaled(each)), rule, settings, ROUGH)
        near.append(rule)
    rules = _schedule([[program]] * 3, far, near, Refiner(False, settings))
    return [rule for _, rule in rules] or near


def _schedule(
    stages: Sequence[Sequence[Program]], far: list[Result], near: list[Result], refine: Refiner
) -> Rules:
    """``stages`` has the curve on few rows, on more and on all. Only ``far`` starts begin wide.

    Outside a batch a rule is dear, so only some points start afresh, and good rules spread.
    Out of time, a point may be left with no rule.
    """
    (rough, fine, whole), points = stages, range(len(stages[0]))
    every = 1 if refine.batched else 5 if is_large(whole[0]) else 2
    longer, rounds = (LONGER_NEIGHBOUR, 1) if refine.batched else (1.0, len(points))
    fresh, penalty = points[points[-1] % every // 2 :: every], with_some_ridge(fine[0].regulariser)
    rules = [(k, rule) for k in fresh for rule in far]
    for loss in (WIDE, MIDDLING):
        stage = [replace(each, loss=loss, regulariser=penalty) for each in rough]
        rules = refine(stage, rules, [], ROUGH)
    rules = refine(fine, rules + [(k, rule) for k in fresh for rule in near], [], FINE)

    offered: Rules = []
    for _ in range(rounds):
        new = [each for each in dict(reversed(rules)).items() if each not in offered]
        offers = [(j, _longer(rule, longer)) for k, rule in new for j in (k - 1, k + 1)]
        rules = refine(fine, [each for each in offers if each[0] in points], rules, FINE)
        offered += new
    best = list(dict(reversed(rules)).items())
    return rules if fine is whole else refine(whole, best, [], FINE) or best


def _from_centre(curve: Sequence[Program], refine: Refiner) -> list[Result]:
    """The first penalty is so strong that doubling the centre would cost about the whole loss."""
    penalty = curve[0].regulariser
    strength = max(float(penalty.center @ penalty.quadratic @ penalty.center), LEAST_STRENGTH)
    rules = [Result(Status.FEASIBLE, np.append(penalty.center, 0.0))] * len(curve)
    rough = thinned_curves(cast(Any, curve), rules[:1])[0] if refine.batched else curve
    for k in refine.settings.in_time(range(int(np.log10(2 / strength)), 0, -1)):
        stronger = penalty.scaled(10.0**k)
        rules = refine.each([replace(each, regulariser=stronger) for each in rough], rules, ROUGH)
    return refine.each(curve, rules, NEARLY_DONE if refine.batched else FINE)


def smoothed(program: SameProgram) -> SameProgram:
    """A stand-in that Newton's method can take. Its budgets allow at least a part of one row."""
    if program.loss.smooth:
        return program
    least = 0.2 * (program.by_row().loads ** 2).sum(axis=1)
    penalty = with_some_ridge(program.regulariser)
    return replace(program, loss=program.loss.smooth_twin, regulariser=penalty).allowing(least)


def _with_odds(program: MarginProgram, times: float) -> float:
    return program.budget * times / (1 + (times - 1) * program.budget / (program.load[1] or 1))


def _longer(rule: Result, times: float) -> Result:
    return Result(Status.FEASIBLE, rule.mapped(lambda point: times * point).point)
