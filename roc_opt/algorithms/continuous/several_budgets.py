"""Programs with any number of budgets, or with a user's rows.

No one intercept spends several budgets, so the smooth stages go to the augmented Lagrangian method.
The plan is otherwise that of one budget: a logistic fit, a wide sigmoid that is narrowed, and then
the model itself.
"""

from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
from scipy.optimize import brentq

from roc_opt.algorithms.continuous.centred_start import firmer_penalties
from roc_opt.algorithms.continuous.convex_path import SMALL
from roc_opt.algorithms.continuous.cutting_planes import guided_start
from roc_opt.algorithms.continuous.dc import OVERSPENT, ROWS_PER_FEATURE, UNPROVEN, descend
from roc_opt.algorithms.continuous.logistic import is_quick, logistic_fit
from roc_opt.algorithms.continuous.nonconvex_path import bettered
from roc_opt.algorithms.continuous.refining import FINE, ROUGH
from roc_opt.algorithms.continuous.smooth_start import MIDDLING, WIDE, with_some_ridge
from roc_opt.algorithms.continuous.thinning import is_large
from roc_opt.algorithms.continuous.working_set import WorkingSet
from roc_opt.algorithms.discrete.thresholds import best_rule
from roc_opt.models.dc_step import dc_step
from roc_opt_solvers.backend import AGREEMENT, Backend
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.direct.lagrangian import solve_budgets
from roc_opt_solvers.direct.newton import first_point
from roc_opt_solvers.losses import Hinge, Psi, Sigmoid
from roc_opt_solvers.program import Region, RowProgram
from roc_opt_solvers.result import Result, Settings, Status

STRETCHES = (1, 1.1, 1.3, 2, 4, 16, 256)
"""A loss overstates the errors less as β grows, so a longer β can meet budgets that β misses."""
LENGTHS = 2.0 ** np.arange(11)
RIDGES = (1e-3, 1e-4, 1e-5)
CUTS = 33
REPAIRS = 8
GUESSES = 64


def solve_rows(
    program: RowProgram, backend: Backend, settings: Settings, start: Result, neighbour: Result
) -> Result:
    """From ``start`` alone if it has a point; else from fresh starts and a neighbour's solution."""
    if _is_hurried(program, settings) and not (start.has_point or program.library):
        result = Result(Status.TIME_LIMIT)
    elif program.loss.convex:
        result = _solve_convex(program, backend, settings, start if start.has_point else neighbour)
    elif isinstance(program.loss, Psi):
        starts = [start] if start.has_point else _fresh(program, backend, neighbour, settings)
        runs = (_descend_from(program, backend, each, settings) for each in starts)
        found = islice((run for run in runs if run.has_point), 1 if is_large(program) else None)
        result = min(found, key=lambda run: run.objective, default=Result(Status.FAILED))
        if not (start.has_point or program.library or settings.expired or _is_one_sided(program)):
            result = _or_long_logistic(program, backend, result, settings)
        if not (result.has_point or program.library or settings.expired):
            result = _from_counts(program, backend, starts, settings)
    else:
        given = start.has_point
        start = (
            _placed(program, start) if given else _fresh(program, backend, neighbour, settings)[0]
        )
        result = _solve_smooth(program, backend, start, settings)
    result = replace(result, solver=result.solver or backend.name)
    if result.status in (Status.OPTIMAL, Status.LOCAL, Status.INFEASIBLE):
        return result
    return at_least_logistic(program, result, settings)


def at_least_logistic(program: RowProgram, result: Result, settings: Settings) -> Result:
    """The better of an unfinished solve's rule and the logistic fit, of those that are feasible."""
    status = Status.TIME_LIMIT if settings.expired else result.status
    if result.point is not None:
        # A solve that was stopped at β = 0 ranks no rows, however low its objective.
        is_empty = settings.expired and not (result.coef.any() or program.library)
        if is_empty or program.violation(result.point) > AGREEMENT:
            result = Result(result.status, bound=result.bound, solver=result.solver)
    if result.has_point and _is_hurried(program, settings):
        return replace(result, status=status)
    if not program.library:  # Only a backend can tell whether a rule meets a user's rows.
        logistic = logistic_fit(program, settings)
        for each in (result, logistic):
            rule = _made_feasible(program, each, settings) if each.has_point else each
            if rule.objective < result.objective - AGREEMENT:
                result = replace(rule, solver=result.solver, bound=result.bound)
                status = status if status == Status.TIME_LIMIT else Status.FEASIBLE
    if not result.has_point and status != Status.TIME_LIMIT:
        status = Status.FAILED
    return replace(result, status=status)


def _is_hurried(program: RowProgram, settings: Settings) -> bool:
    """Whether time is up, and the program is too large for any more care."""
    return settings.expired and not is_quick(program)


def _solve_convex(
    program: RowProgram, backend: Backend, settings: Settings, start: Result
) -> Result:
    if not (isinstance(program.loss, Hinge) and len(program.X) > SMALL):
        return backend.solve(program, start, settings)
    rounded = _roughly(_smoothed(program), start, settings)
    assert rounded.point is not None
    margins, size = program.margins(rounded.point), ROWS_PER_FEATURE * program.X.shape[1]
    return WorkingSet(program, backend, settings).solve(program, rounded, margins, size)[0]


def _solve_smooth(
    program: RowProgram, backend: Backend, start: Result, settings: Settings
) -> Result:
    if program.library:
        return backend.solve(program, start, settings)
    return bettered(program, backend, DirectBackend().solve(program, start, settings), settings)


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


def _fresh(
    program: RowProgram, backend: Backend, neighbour: Result, settings: Settings
) -> list[Result]:
    smooth = program if program.loss.smooth else _smoothed(program)
    if not program.library:
        return _starts(smooth, neighbour, settings)

    def start_in(region: Region) -> Result:
        return _starts(replace(smooth, region=region), neighbour, settings)[0]

    return [_placed(program, guided_start(program, backend, settings, start_in))]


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
        if penalty.quadratic.max() < RIDGES[-1] and not penalty.l1.any():
            # With hardly a penalty β grows at once, and the first local optimum holds it.
            rule = starts[0]
            for ridge in RIDGES:
                firmer = replace(penalty, quadratic=ridge * np.diag(program.X.var(axis=0) + 1e-9))
                rule = _roughly(replace(program, regulariser=firmer), rule, settings)
            starts.append(rule)
    if neighbour.has_point:
        starts.append(_placed(program, neighbour))
    rules = [_roughly(program, start, settings, FINE) for start in starts]
    return sorted(rules, key=lambda rule: _merit(program, rule))


def _merit(program: RowProgram, rule: Result) -> float:
    """For ranking starts, which may break a budget; lower is better."""
    assert rule.point is not None
    return rule.objective + 10 * program.violation(rule.point)


def _placed(program: RowProgram, rule: Result) -> Result:
    """The rule's β with the best intercept that meets the budgets, or else breaks them least."""
    point = first_point(program, rule)
    scores = program.X @ point[:-1]

    @cache
    def totals(intercept: float) -> tuple[float, float]:
        sums = program.prices @ program.loss.value(program.sign * (scores + intercept))
        return float((sums[1:] - program.budgets).max(initial=-1.0)), float(sums[0])

    low, high = -scores.max() - 40.0, -scores.min() + 40.0
    if _is_one_sided(program) and totals(low)[0] * totals(high)[0] < 0:
        intercept = brentq(lambda b: totals(b)[0], low, high, xtol=1e-11)
    else:
        cuts = np.quantile(scores, np.sin(np.linspace(0, np.pi / 2, CUTS)) ** 2)
        tried = [point[-1], *-cuts, -cuts[-1] - 1, 1 - cuts[0], low, high]
        excess, risk = np.array([totals(b) for b in tried]).T
        intercept = tried[np.lexsort((risk, excess.clip(min=OVERSPENT)))[0]]
    point = np.append(point[:-1], intercept)
    return Result(Status.FEASIBLE, point, program.objective(point))


def _is_one_sided(program: RowProgram) -> bool:
    """Whether calls only load the budgets and only misses cost, or the other way round."""
    misses, calls = (program.prices @ (program.sign == sign) > 0 for sign in (1, -1))
    return not (calls[0] or misses[1:].any()) or not (misses[0] or calls[1:].any())


def _or_long_logistic(
    program: RowProgram, backend: Backend, result: Result, settings: Settings
) -> Result:
    """A bound on a gap counts rows near the cut twice, which drives a short β to call all alike."""
    point = best_rule(program, [logistic_fit(program, settings).coef], settings)
    points = [stretch * point for stretch in LENGTHS]
    rules = [Result(Status.FEASIBLE, each, program.objective(each)) for each in points]
    start = min(rules, key=lambda rule: _merit(program, rule))
    if start.objective >= result.objective:
        return result
    found = _descend_from(program, backend, start, settings)
    return min(result, found, key=lambda each: each.objective)


def _made_feasible(program: RowProgram, rule: Result, settings: Settings) -> Result:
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
            if _is_hurried(program, settings):
                break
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
        entries = [as_given] * is_feasible + [_made_feasible(program, start, settings)]
    near = program.objective(start.point) + 0.02
    if not any(each.objective <= near for each in entries):
        entries.append(_stepped_in(program, backend, start, settings))
    entry = min(entries, key=lambda each: each.objective)
    if not entry.has_point:
        return entry
    return descend(program, backend, replace(entry, multipliers=start.multipliers), settings)


def _from_counts(
    program: RowProgram, backend: Backend, starts: list[Result], settings: Settings
) -> Result:
    """A last try: seek calls that meet the budgets, and lengthen their rule until ψ counts them."""
    guesses = np.random.default_rng(0).normal(size=(GUESSES, program.X.shape[1]))
    coefs = [each for each in guesses if program.region.violation(each) == 0]
    point = best_rule(program, coefs + [each.coef for each in starts], settings)
    point = point * max(1.0, 1 / np.abs(program.margins(point)).min())
    if program.violation(point) > OVERSPENT:
        return Result(Status.FAILED)
    return descend(program, backend, Result(Status.FEASIBLE, point), settings)


def _stepped_in(program: RowProgram, backend: Backend, rule: Result, settings: Settings) -> Result:
    """Any solution of a DC step is feasible. While there is none, overspending gets dearer."""
    working_set, size = (
        WorkingSet(program, backend, settings),
        ROWS_PER_FEATURE * program.X.shape[1],
    )
    prices = np.zeros(len(program.budgets))
    for _ in range(REPAIRS):
        if (point := rule.point) is None or settings.expired:
            break
        margins = program.margins(point)
        step = working_set.solve(dc_step(program, margins), rule, margins, size)[0]
        solved = step.status in (Status.OPTIMAL, *UNPROVEN)
        if solved and step.point is not None and program.violation(step.point) <= OVERSPENT:
            return replace(step, objective=program.objective(step.point))
        if step.point is not None and solved:
            rule = step
            continue
        over = (program.excess(point) > OVERSPENT) | (program.library is not None)
        prices = np.where(over, np.maximum(4 * prices, 1.0), prices)
        rule = working_set.solve(dc_step(program.priced(prices), margins), rule, margins, size)[0]
    return Result(Status.FAILED)
