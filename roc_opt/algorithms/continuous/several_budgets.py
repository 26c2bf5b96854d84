"""Programs with any number of budgets, or with a user's rows.

No one intercept spends several budgets, so the smooth stages go to the augmented Lagrangian method.
The plan is otherwise that of one budget: a logistic fit, a wide sigmoid that is narrowed, and then
the model itself.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from roc_opt.algorithms.continuous.centred_start import firmer_penalties
from roc_opt.algorithms.continuous.convex_path import SMALL
from roc_opt.algorithms.continuous.dc import OVERSPENT, descend
from roc_opt.algorithms.continuous.nonconvex_path import bettered
from roc_opt.algorithms.continuous.refining import FINE, ROUGH
from roc_opt.algorithms.continuous.smooth_start import MIDDLING, WIDE, logistic_fit, with_some_ridge
from roc_opt.algorithms.continuous.working_set import WorkingSet
from roc_opt.models.dc_step import dc_step
from roc_opt_solvers.backend import AGREEMENT, Backend
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.direct.lagrangian import solve_budgets
from roc_opt_solvers.direct.newton import first_point
from roc_opt_solvers.losses import Hinge, Psi, Sigmoid
from roc_opt_solvers.program import RowProgram
from roc_opt_solvers.result import Result, Settings, Status

STRETCHES = (1, 1.1, 1.3, 2, 4, 16, 256)
"""A loss overstates the errors less as β grows, so a longer β can meet budgets that β misses."""
CUTS = 33
REPAIRS = 8


def solve_rows(
    program: RowProgram, backend: Backend, settings: Settings, start: Result, neighbour: Result
) -> Result:
    """From ``start`` alone if it has a point; else from fresh starts and a neighbour's solution."""
    if program.loss.convex:
        result = _solve_convex(program, backend, settings, start if start.has_point else neighbour)
    elif isinstance(program.loss, Psi):
        starts = [start] if start.has_point else _starts(_smoothed(program), neighbour, settings)
        runs = (_descend_from(program, backend, each, settings) for each in starts)
        result = next((run for run in runs if run.has_point), Result(Status.FAILED))
    else:
        starts = (
            [_placed(program, start)] if start.has_point else _starts(program, neighbour, settings)
        )
        result = _solve_smooth(program, backend, starts[0], settings)
    result = replace(result, solver=result.solver or backend.name)
    if result.status in (Status.OPTIMAL, Status.LOCAL, Status.INFEASIBLE):
        return result
    return at_least_logistic(program, result, settings)


def at_least_logistic(program: RowProgram, result: Result, settings: Settings) -> Result:
    """The better of an unfinished solve's rule and the logistic fit, of those that are feasible."""
    status = Status.TIME_LIMIT if settings.expired else result.status
    if result.point is not None and program.violation(result.point) > AGREEMENT:
        result = Result(result.status, solver=result.solver)
    if not program.library:  # Only a backend can tell whether a rule meets a user's rows.
        logistic = logistic_fit(program, settings)
        for each in (result, logistic):
            rule = _made_feasible(program, each) if each.has_point else each
            if rule.objective < result.objective - AGREEMENT:
                result = replace(rule, solver=result.solver, bound=result.bound)
                status = status if settings.expired else Status.FEASIBLE
    if not result.has_point and status != Status.TIME_LIMIT:
        status = Status.FAILED
    return replace(result, status=status)


def _solve_convex(
    program: RowProgram, backend: Backend, settings: Settings, start: Result
) -> Result:
    if not (isinstance(program.loss, Hinge) and len(program.X) > SMALL):
        return backend.solve(program, start, settings)
    rounded = _roughly(_smoothed(program), start, settings)
    assert rounded.point is not None
    margins, size = program.margins(rounded.point), 2 * program.X.shape[1]
    return WorkingSet(program, backend, settings).solve(program, rounded, margins, size)[0]


def _solve_smooth(
    program: RowProgram, backend: Backend, start: Result, settings: Settings
) -> Result:
    polished = DirectBackend().solve(program, start, settings)
    if program.library:
        return backend.solve(program, polished, settings)
    return bettered(program, backend, polished, settings)


def _smoothed(program: RowProgram) -> RowProgram:
    """A smooth loss is never zero, so each budget allows it a part of one row."""
    least = 0.2 * (program.loads**2).sum(axis=1)
    return replace(
        program,
        loss=program.loss.smooth_twin,
        regulariser=with_some_ridge(program.regulariser),
        budgets=np.maximum(program.budgets, least),
    )


def _roughly(
    program: RowProgram, start: Result, settings: Settings, tolerance: float = ROUGH
) -> Result:
    return solve_budgets(program, start, replace(settings, tolerance=tolerance))


def _starts(program: RowProgram, neighbour: Result, settings: Settings) -> list[Result]:
    """Rough local optima of a smooth program, the best first."""
    penalty = program.regulariser
    if penalty.center.any():
        rule = _placed(program, Result(Status.FEASIBLE, np.append(penalty.center, 0.0)))
        for firmer in firmer_penalties(penalty):
            rule = _roughly(replace(program, regulariser=firmer), rule, settings)
        starts = [rule]
    else:
        logistic = logistic_fit(program, settings)
        starts = [_placed(program, logistic)]
        if not neighbour.has_point and isinstance(program.loss, Sigmoid):
            wide = _smoothed(replace(program, loss=WIDE))
            rule = _roughly(wide, _placed(wide, logistic), settings)
            starts.append(_roughly(replace(wide, loss=MIDDLING), rule, settings))
    if neighbour.has_point:
        starts.append(_placed(program, neighbour))
    rules = [_roughly(program, start, settings, FINE) for start in starts]

    def merit(rule: Result) -> float:
        assert rule.point is not None
        return rule.objective + 10 * program.violation(rule.point)

    return sorted(rules, key=merit)


def _placed(program: RowProgram, rule: Result) -> Result:
    """The rule's β with the best intercept that meets the budgets, or else breaks them least."""
    point = first_point(program, rule)
    scores = program.X @ point[:-1]

    def totals(intercept: float) -> tuple[float, float]:
        sums = program.prices @ program.loss.value(program.sign * (scores + intercept))
        return float((sums[1:] - program.budgets).max(initial=-1.0)), float(sums[0])

    low, high = -scores.max() - 40.0, -scores.min() + 40.0
    # Where calls only load the budgets and only misses cost, the best intercept is the largest.
    pulls = np.append(1.0, np.full(len(program.budgets), -1.0))[:, None] * program.sign
    is_monotone = abs(np.sign(pulls[program.prices > 0]).mean()) == 1
    if is_monotone and totals(low)[0] * totals(high)[0] < 0:
        intercept = brentq(lambda b: totals(b)[0], low, high, xtol=1e-11)
    else:
        cuts = np.quantile(scores, np.sin(np.linspace(0, np.pi / 2, CUTS)) ** 2)
        tried = [point[-1], *-cuts, -cuts[-1] - 1, 1 - cuts[0], low, high]
        excess, risk = np.array([totals(b) for b in tried]).T
        intercept = tried[np.lexsort((risk, excess.clip(min=OVERSPENT)))[0]]
    point = np.append(point[:-1], intercept)
    return Result(Status.FEASIBLE, point, program.objective(point))


def _made_feasible(program: RowProgram, rule: Result) -> Result:
    """The best feasible rule among some multiples of this one, each with its own intercept."""
    assert rule.point is not None
    best = Result(Status.FAILED)
    for stretch in STRETCHES:
        placed = _placed(program, Result(Status.FEASIBLE, stretch * rule.point))
        assert placed.point is not None
        if program.violation(placed.point) <= OVERSPENT:
            if placed.objective >= best.objective - ROUGH and placed.objective < 0.99:
                break
            best = min(best, placed, key=lambda each: each.objective)
    return best


def _descend_from(
    program: RowProgram, backend: Backend, start: Result, settings: Settings
) -> Result:
    """DC steps need a feasible rule to begin with: the start, nearly, or a step from it."""
    assert start.point is not None
    entries = []
    if not program.library:
        is_feasible = program.violation(start.point) <= OVERSPENT
        as_given = replace(start, objective=program.objective(start.point))
        entries = [as_given] * is_feasible + [_made_feasible(program, start)]
    near = program.objective(start.point) + 0.02
    if not any(each.objective <= near for each in entries):
        entries.append(_stepped_in(program, backend, start, settings))
    entry = min(entries, key=lambda each: each.objective)
    if not entry.has_point:
        return entry
    return descend(program, backend, replace(entry, multipliers=start.multipliers), settings)


def _stepped_in(program: RowProgram, backend: Backend, rule: Result, settings: Settings) -> Result:
    """Any solution of a DC step is feasible. While there is none, overspending gets dearer."""
    working_set, size = WorkingSet(program, backend, settings), 2 * program.X.shape[1]
    prices = np.zeros(len(program.budgets))
    for _ in range(REPAIRS):
        if (point := rule.point) is None or settings.expired:
            break
        margins = program.margins(point)
        step = working_set.solve(dc_step(program, margins), rule, margins, size)[0]
        solved = step.status in (Status.OPTIMAL, Status.FEASIBLE)
        if solved and step.point is not None and program.violation(step.point) <= OVERSPENT:
            return replace(step, objective=program.objective(step.point))
        if step.point is not None and solved:
            rule = step
            continue
        over = (program.excess(point) > OVERSPENT) | (program.library is not None)
        prices = np.where(over, np.maximum(4 * prices, 1.0), prices)
        rule = working_set.solve(dc_step(program.priced(prices), margins), rule, margins, size)[0]
    return Result(Status.FAILED)
