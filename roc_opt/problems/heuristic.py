"""Good rules without a proof, for losses that are in effect counts and for panels.

They are the answer of ``formulation="dc"``, and the incumbents of the exact methods.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, product

import numpy as np

from roc_opt.algorithms.discrete.directions.rules import RatedRule, constant_rule, improve
from roc_opt.algorithms.discrete.directions.terms import Terms
from roc_opt.algorithms.discrete.line_walk import Calls, walk
from roc_opt.algorithms.discrete.standard_form import (
    StandardForm,
    allows_zero,
    is_cone,
    scaled_into,
)
from roc_opt.algorithms.discrete.thresholds import best_rule
from roc_opt.arrays import Bools, Floats
from roc_opt.data.weights import as_effective_rows
from roc_opt.features.scaling import Scaling
from roc_opt.models.goals import FprBudget, PpvFloor
from roc_opt.models.penalty import Penalty
from roc_opt.models.statement import Statement, ZeroOne
from roc_opt.problems.continuous import solve_continuous
from roc_opt.problems.solution import FEASIBILITY
from roc_opt_solvers.backend import AGREEMENT
from roc_opt_solvers.choice import Solver
from roc_opt_solvers.direct.logistic import logistic_regression
from roc_opt_solvers.losses import Psi
from roc_opt_solvers.result import Result, Settings, Status

RIDGES = (1e-3, 1e-5)
"""ψ becomes the 0/1 loss as its penalty vanishes; each strength gives its own candidates."""
FEWEST_BUDGETS = 5
SPARE_BUDGETS = (0.02, 0.1, 0.3, 0.6)
"""A lone goal has no neighbours along a curve to borrow directions from, so it is given these."""
SWEEPS = 12
SWEPT_ROWS = 2000
"""On more rows local optima lie close together, and two sweeps do."""
HURRIED_ROWS = 500_000
MOST_PANELS = 6


def solve_heuristic(
    statements: Sequence[Statement], solver: Solver, settings: Settings, start: Floats | None
) -> list[Result]:
    if statements[0].loss.counts_rows:
        return _solve_zero_one(statements, solver, settings, start)
    runs = zip(statements, *_on_panels(statements, solver, settings, start), strict=True)
    best = [best_of(statement, results) for statement, *results in runs]
    return list(bettered(statements, best, settings))


def best_of(statement: Statement, results: Sequence[Result]) -> Result:
    """The first of the feasible results with the least recounted objective.

    With none, only the first result speaks for the whole problem: the rest may be for a panel.
    """
    first = results[0]
    best = Result(first.status if first.point is None else Status.FAILED, solver=first.solver)
    for result in results:
        if result.point is not None:
            objective, violation = statement.recount(result.point)
            if objective < best.objective - 1e-12 and _meets(statement, result.point, violation):
                best = replace(result, objective=objective)
    return best


def _meets(statement: Statement, point: Floats, violation: float) -> bool:
    """Counts are exact, so their budget gets no tolerance."""
    if statement.loss.counts_rows:
        _, loads, budgets = statement.totals(statement.scores(point))
        return violation <= FEASIBILITY and bool((loads <= budgets * (1 + 1e-11)).all())
    return violation <= FEASIBILITY


def on_panel(statement: Statement, panel: Bools) -> Statement:
    """The same problem with the other coefficients held at 0, where their bounds allow."""
    region = statement.region
    zero = np.clip(0.0, region.lower, region.upper)
    lower, upper = np.where(panel, region.lower, zero), np.where(panel, region.upper, zero)
    region = replace(region, lower=lower, upper=upper)
    return replace(statement, region=region, max_features=None, panel=None)


def _on_panels(
    statements: Sequence[Statement], solver: Solver, settings: Settings, start: Floats | None
) -> list[list[Result]]:
    """DC paths: the one on all features, or one for each panel that its rules lean on most."""
    first, allowed = statements[0], statements[0].panels
    dense = list(solve_continuous(statements, solver, settings, start))
    if allowed.size == first.n_features:
        return [dense]
    forced = (first.region.lower > 0) | (first.region.upper < 0)
    spread = first.sample.X.std(axis=0)
    effects = [abs(each.point[:-1]) * spread for each in dense if each.point is not None]
    if (costs := allowed.limits.costs[allowed.columns]).any():
        effects += [each / (costs + 1e-9 * costs.max()) for each in effects]
    filled = [allowed.filled(np.argsort(-np.where(forced, np.inf, each))) for each in effects]
    panels, votes = np.unique(np.reshape(filled, (-1, len(forced))), axis=0, return_counts=True)
    return [dense] + [
        list(solve_continuous([on_panel(each, panel) for each in statements], solver, settings))
        for panel in panels[np.argsort(-votes, kind="stable")[:MOST_PANELS]]
    ]


def _solve_zero_one(
    statements: Sequence[Statement], solver: Solver, settings: Settings, start: Floats | None
) -> list[Result]:
    """DC on ψ, whose rules are then bettered as counts."""
    if len(statements) > 1 and not statements[0].has_fast_path:
        return [_solve_zero_one([each], solver, settings, start)[0] for each in statements]
    form = StandardForm.of(statements[0])
    found = _psi_results(form, statements, solver, settings)
    if found[0].status == Status.INFEASIBLE:
        return [found[0]] * len(statements)
    points = [each.point for each in found if each.point is not None]
    points += [] if start is None else [form.enter(start)]
    sweeps = SWEEPS if len(form.table.z) <= SWEPT_ROWS else 2
    results = _counted_rules(form, statements, points, sweeps, settings)
    return [replace(each, solver=found[0].solver) for each in results]


def as_counts(statement: Statement) -> Statement:
    """ψ is the 0/1 loss when nothing keeps β from growing."""
    is_free = statement.penalty.is_zero and not statement.builders.library
    grows = is_free and is_cone(statement.region) and isinstance(statement.loss, Psi)
    return replace(statement, loss=ZeroOne()) if grows else statement


def stretched(statement: Statement, result: Result) -> Result:
    """A 0/1 rule, made long enough for ψ to count as it does."""
    if result.point is None:
        return result
    nearest = abs(statement.scores(result.point))[statement.sample.weight > 0].min()
    if nearest == 0:
        return replace(result, status=Status.INACCURATE)
    return replace(result, point=result.point * (1 + 1e-6) / nearest)


def bettered(
    statements: Sequence[Statement], results: Iterable[Result], settings: Settings
) -> Iterable[Result]:
    """Where ψ is a count, DC cannot see past the rows it gave up, and a count can.

    Every margin of the stretched rule lies where ψ is flat, so it is a local optimum too.
    """
    counts = [as_counts(each) for each in statements]
    if counts[0] is statements[0]:
        return results
    results, form = list(results), StandardForm.of(counts[0])
    points = [form.enter(each.point) for each in results if each.point is not None]
    sweeps = SWEEPS // len(counts) if len(form.table.z) <= SWEPT_ROWS else 0
    for k, found in enumerate(_counted_rules(form, counts, points, sweeps, settings)):
        old, new = results[k], best_of(statements[k], [stretched(statements[k], found)])
        if new.point is not None and new.objective < old.objective - AGREEMENT:
            results[k] = replace(
                new,
                status=settings.unless_late(Status.LOCAL),
                solver=old.solver,
                history=(*old.history, new.objective),
                iterates=(*old.iterates, new.point),
            )
    return results


def _counted_rules(
    form: StandardForm,
    statements: Sequence[Statement],
    points: list[Floats],
    sweeps: int,
    settings: Settings,
) -> list[Result]:
    """For each 0/1 problem, the best cut of these or of the plain scores, bettered by walks."""
    region, panels = form.statement.region, form.statement.panels
    axes = np.eye(len(region.lower))
    plain = [] if settings.expired else [*axes, *-axes, _logistic_direction(statements[0], form)]
    coefs = [point[:-1] for point in points] + [c for c in plain if region.violation(c) <= 0]
    coefs = [0 * axes[0]] * allows_zero(region) + [c for c in coefs if panels.excess(c != 0) == 0]
    if not coefs:
        return [Result(Status.FAILED)] * len(statements)
    if statements[0].has_fast_path:
        goals = [form.terms(each.class_goal) for each in statements]
        vectors = [rule.vector for rule in _sweep(form, goals, coefs, sweeps, settings)]
    else:
        standard = (replace(form.statement, goal=s.weighted_rows().goal) for s in statements)
        vectors = [best_rule(s.row_program(), coefs, panels, sweeps, settings) for s in standard]
    status, results = settings.unless_late(Status.FEASIBLE), []
    for statement, vector in zip(statements, vectors, strict=True):
        points = form.zero_one_rules(vector, statement.region)
        results.append(best_of(statement, [Result(status, point) for point in points]))
    return results


def _logistic_direction(statement: Statement, form: StandardForm) -> Floats:
    """Of plain logistic regression on standardised columns, under the rows' own labels."""
    sample, weight = statement.sample, statement.own_weight
    weight = sample.weight if weight is None else weight
    X, positive = sample.X[: len(weight)], sample.positive[: len(weight)]
    scaling = Scaling.standardising(X, weight)
    coef = logistic_regression(scaling(X), positive, as_effective_rows(weight))[:-1]
    return np.asarray(coef * scaling.slope * form.table.scale)


def _sweep(
    form: StandardForm, goals: list[Terms], coefs: list[Floats], sweeps: int, settings: Settings
) -> list[RatedRule]:
    """Walk from each goal's best rule, and offer the direction at its end to every goal."""
    region, panels = form.statement.region, form.statement.panels
    table, weights = form.table, np.array([form.table.positives, form.table.negatives])
    constants = [_constant_calls(form, terms, coefs[0]) for terms in goals]
    if settings.expired:  # Cutting a direction takes a sort, so a few must serve the whole curve.
        coefs = coefs[:: 1 + len(coefs) * len(form.table.z) // HURRIED_ROWS] + coefs[-1:]
    best, rng = _share(form, goals, constants, coefs), np.random.default_rng(0)
    for _, (k, terms) in settings.in_time(product(range(sweeps), enumerate(goals))):
        if -np.inf < best[k].worth < terms.perfect:
            calls = Calls(table.z, weights, terms.worth, terms.gain, terms.perfect, table.margin)
            end = walk(calls, best[k], region, panels, rng, settings)
            best = _share(form, goals, best, [end.vector[:-1]])
    return best


def _psi_results(
    form: StandardForm, statements: Sequence[Statement], solver: Solver, settings: Settings
) -> list[Result]:
    goals = [(each if each.has_fast_path else each.weighted_rows()).goal for each in statements]
    paths = [(goals, ridge) for ridge in RIDGES]
    if isinstance(goals[0], PpvFloor):
        paths = paths[:1]  # Its own start already stretches β.
    has_both_signs = len(np.unique(form.statement.sign)) == 2
    if has_both_signs and (len(goals) < FEWEST_BUDGETS or not isinstance(goals[0], FprBudget)):
        paths.append(([FprBudget(alpha) for alpha in SPARE_BUDGETS], RIDGES[0]))
    results: list[Result] = []
    for path, ridge in chain(paths[:1], settings.in_time(paths[1:])):
        psi = replace(form.statement, loss=Psi(), penalty=Penalty(l2=ridge))
        for run in _on_panels([replace(psi, goal=goal) for goal in path], solver, settings, None):
            results += run
    return results


def _constant_calls(form: StandardForm, terms: Terms, coef: Floats) -> RatedRule:
    """The better of calling no row and every row, with coefficients that the region allows."""
    constant, beyond = constant_rule(form.table, terms), 1 + abs(form.table.z @ coef).max()
    return RatedRule(np.r_[coef, beyond * constant.vector[-1]], constant.worth)


def _share(
    form: StandardForm, goals: list[Terms], rules: list[RatedRule], coefs: list[Floats]
) -> list[RatedRule]:
    """Cut each direction at each goal's best threshold."""
    cut = improve(form.table, goals, rules, np.array(coefs))
    return [
        old if new is old else RatedRule(scaled_into(form.statement.region, new.vector), new.worth)
        for old, new in zip(rules, cut, strict=True)
    ]
