"""Programs with any number of budgets, or with a user's rows.

No one intercept spends several budgets, so a start may break them, and must be brought within them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from roc_opt.algorithms.continuous.convex_path import ConvexSolver
from roc_opt.algorithms.continuous.cutting_planes import guided_start
from roc_opt.algorithms.continuous.dc import UNPROVEN, descend
from roc_opt.algorithms.continuous.logistic import logistic_fit
from roc_opt.algorithms.continuous.nonconvex_path import finish
from roc_opt.algorithms.continuous.refining import ROUGH, evaluated, merit
from roc_opt.algorithms.continuous.starts import lone_starts
from roc_opt.algorithms.continuous.thinning import is_large
from roc_opt.algorithms.continuous.working_set import WorkingSet
from roc_opt.algorithms.discrete.thresholds import best_rule
from roc_opt.arrays import Floats
from roc_opt.models.dc_step import dc_step
from roc_opt.models.panel import Panels
from roc_opt_solvers.backend import AGREEMENT, COLD, Backend
from roc_opt_solvers.intercept import OVERSPENT, spending_side
from roc_opt_solvers.program import Program, RowProgram
from roc_opt_solvers.result import Result, Settings, Status

STRETCHES = (1, 1.1, 1.3, 2, 4, 16, 256)
"""A loss overstates the errors less as β grows, so a longer β can meet budgets that β misses."""
LENGTHS = 2.0 ** np.arange(11)
NEAR, REPAIRS = 0.02, 8
GUESSES, WALKS = 64, 2


def solve_in_turn(
    programs: Sequence[RowProgram], backend: Backend, settings: Settings, start: Result
) -> Iterator[Result]:
    """From ``start`` alone if it has a point; else from fresh starts and the last solution."""
    previous = COLD
    for program in programs:
        # The methods' tolerances suit costs that sum to 1.
        unit, penalty = float(program.row_cost.sum()), program.regulariser
        prices = np.vstack([program.row_cost / unit, program.loads])
        penalty = replace(penalty.scaled(1 / unit), l1=penalty.l1 / unit)
        scaled = replace(program, prices=prices, regulariser=penalty)
        result = _solve(scaled, backend, settings, start, previous)
        if result.point is not None and scaled.violation(result.point) <= AGREEMENT:
            previous = result
        yield result.times(unit)


def _solve(
    program: RowProgram, backend: Backend, settings: Settings, start: Result, neighbour: Result
) -> Result:
    if program.loss.convex:
        guess = start if start.has_point else neighbour
        return ConvexSolver(program, backend, settings).solve(program, guess)[0]
    if start.has_point:
        starts = [evaluated(program, start) if program.loss.smooth else start]
    elif program.library:
        starts = [evaluated(program, guided_start(program, backend, neighbour, settings))]
    else:
        starts = lone_starts(program, neighbour, settings)
    if program.loss.smooth:
        return finish(program, backend, starts[0], settings)
    runs = (_descend_from(program, backend, each, settings) for each in starts)
    found = islice((run for run in runs if run.has_point), 1 if is_large(program) else None)
    result = min(found, key=lambda run: run.objective, default=Result(Status.FAILED))
    if program.library or settings.expired:
        return result
    # A bound on a gap counts rows near the cut twice, which drives a short β to call all alike.
    if not (start.has_point or spending_side(program)):
        coefs = [logistic_fit(program, settings).coef]
        result = _or_counted(result, program, backend, coefs, settings)
    if not result.has_point:
        guesses = np.random.default_rng(0).normal(size=(GUESSES, program.X.shape[1]))
        coefs = [each for each in guesses if program.region.violation(each) == 0]
        coefs += [each.coef for each in starts]
        result = _or_counted(result, program, backend, coefs, settings)
    return result


def _or_counted(
    result: Result, program: RowProgram, backend: Backend, coefs: list[Floats], settings: Settings
) -> Result:
    """Seek good calls near these directions, and lengthen their rule until ψ counts them."""
    point = best_rule(program, coefs, Panels(len(coefs[0]), None, None), WALKS, settings)
    lengths = [*LENGTHS, max(1.0, 1 / np.abs(program.margins(point)).min())]
    rules = [Result(Status.FEASIBLE, k * point, program.objective(k * point)) for k in lengths]
    start = min(rules, key=lambda rule: merit(program, rule))
    if start.objective >= result.objective:
        return result
    found = _descend_from(program, backend, start, settings)
    return min(result, found, key=lambda each: each.objective)


def made_feasible(program: Program, rule: Result, settings: Settings) -> Result:
    """The best feasible rule among some multiples of this one, each with its own intercept."""
    assert rule.point is not None
    best = Result(Status.FAILED)
    for stretch in STRETCHES:
        placed = evaluated(program, Result(Status.FEASIBLE, stretch * rule.point))
        assert placed.point is not None
        if program.violation(placed.point) <= OVERSPENT:
            if placed.objective >= best.objective - ROUGH and placed.objective < 0.99:
                break
            best = min(best, placed, key=lambda each: each.objective)
            if settings.expired:
                break
    return best


def _descend_from(
    program: RowProgram, backend: Backend, start: Result, settings: Settings
) -> Result:
    """DC steps need a feasible rule to begin with: the start, nearly, or a step from it."""
    assert start.point is not None
    entry = Result(Status.FAILED) if program.library else made_feasible(program, start, settings)
    if entry.objective > program.objective(start.point) + NEAR:
        stepped = _stepped_in(program, backend, start, settings)
        entry = min(entry, stepped, key=lambda each: each.objective)
    if not entry.has_point:
        return entry
    return descend(program, backend, replace(entry, multipliers=start.multipliers), settings)


def _stepped_in(program: RowProgram, backend: Backend, rule: Result, settings: Settings) -> Result:
    """Any solution of a DC step is feasible. While there is none, overspending gets dearer."""
    working_set = WorkingSet(program, backend, settings)
    prices = np.zeros(len(program.budgets))
    for _ in settings.in_time(range(REPAIRS)):
        if (point := rule.point) is None:
            break
        margins = program.margins(point)
        step = working_set.solve(dc_step(program, margins), rule, margins)[0]
        solved = step.status in (Status.OPTIMAL, *UNPROVEN)
        if solved and step.point is not None and program.violation(step.point) <= OVERSPENT:
            return replace(step, objective=program.objective(step.point))
        if step.point is not None and solved:
            rule = step
            continue
        over = (program.excess(point) > OVERSPENT) | (program.library is not None)
        prices = np.where(over, np.maximum(4 * prices, 1.0), prices)
        rule = working_set.solve(dc_step(program.priced(prices), margins), rule, margins)[0]
    return Result(Status.FAILED)
