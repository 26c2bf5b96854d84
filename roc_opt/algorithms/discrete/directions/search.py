"""The best linear rule under the 0/1 loss, with a proof."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from roc_opt.algorithms.discrete.directions.coordinates import (
    MAX_DIMENSIONS,
    Table,
    make_panel,
    standardise,
)
from roc_opt.algorithms.discrete.directions.rules import (
    RatedRule,
    constant_rule,
    improve,
    list_panels,
    rank_panels,
    widen,
)
from roc_opt.algorithms.discrete.directions.terms import Terms, reduce_goals
from roc_opt.arrays import Bools, Floats
from roc_opt.data.arguments import read_count
from roc_opt.data.sample import Sample
from roc_opt.errors import InputError
from roc_opt.models.goals import Goal
from roc_opt.models.panel import PanelLimits, Panels
from roc_opt_solvers.result import DEFAULT_TIME_LIMIT


@dataclass(frozen=True)
class SearchResult:
    """The rule x·coef + intercept > 0 for one goal, and what is proven about it.

    Attributes:
        coef: Shape (features,), in the units of X.
        intercept: The rule's intercept.
        tpr: Its weighted true-positive rate, recounted from ``coef`` and ``intercept``.
        fpr: Its weighted false-positive rate, likewise.
        objective: The goal's objective, likewise. ∞ if no feasible rule was found; the rule then
            calls nothing positive.
        bound: No rule in scope has a lower objective. ∞ if none is feasible.
        proven: Whether ``objective`` equals ``bound``.
    """

    coef: Floats
    intercept: float
    tpr: float
    fpr: float
    objective: float
    bound: float
    proven: bool


def search_directions(
    X: Floats,
    positive: Bools,
    weight: Floats,
    goals: Sequence[Goal],
    *,
    starts: Floats | None = None,
    max_features: int | None = None,
    panel: PanelLimits | None = None,
    signs: Floats | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    n_jobs: int | None = None,
) -> list[SearchResult]:
    """For each goal, the best of all rules x·β + b > 0, constant rules included.

    Decimals such as 0.1 are not exact in binary, so a rule that passes within rounding error of a
    row is out of scope. Centre and scale each column by the median and the median deviation of its
    distinct values, giving rows z. A rule z·β + b is in scope if on every row

        |z·β + b| ≥ margin × ‖(β, b)‖₂ × max(1, ‖z‖∞).

    The margin is 1e-9. For a column more than about 10,000 deviations from 0 it grows in
    proportion, up to 1e-4. The scope is coarser among outliers: it parts two rows a million
    deviations out only if they differ by about 0.2%. Objectives within 1e-11 count as equal.

    Args:
        X: Finite numbers, shape (rows, features). At most 8 independent columns make a rule.
        positive: The labels, shape (rows,).
        weight: Row weights, shape (rows,): none below 0, and some in each class.
        goals: ``FprBudget``, ``WeightedRisk`` and ``PpvFloor`` in any mix.
        starts: Directions β, shape (starts, features). No result is worse than one of them cut at
            any threshold in scope. Those that break ``signs`` or ``max_features`` are ignored.
        max_features: The most columns in a rule. There may be at most 5,000 such sets of columns.
        panel: The columns that are required, and a budget on the columns' costs.
        signs: Shape (features,): 1 for β ≥ 0, −1 for β ≤ 0 and 0 for a free coefficient.
        time_limit: Seconds for all goals together. A goal that is still open then gets the best
            rule found and a valid bound.
        n_jobs: joblib workers, among which the goals are divided. Proven results do not depend
            on it.
    """
    # Imports Numba.
    from roc_opt.algorithms.discrete.directions.schedule import compile_loops, search_goals

    compile_loops()
    deadline = time.monotonic() + time_limit
    most = None if max_features is None else read_count("max_features", max_features)
    allowed = Panels(X.shape[1], most, panel)
    panels = list_panels(allowed)
    sample = Sample(X, positive, weight).take(np.flatnonzero(weight > 0))
    terms = reduce_goals(goals, sample.positive, sample.weight)
    table = standardise(sample, signs)
    if allowed.size > MAX_DIMENSIONS:
        make_panel(table, np.arange(X.shape[1]))  # Refuses unless the columns are dependent.

    panels, guesses = rank_panels(table, panels, deadline)
    directions = np.r_[_usable(table, starts, allowed), guesses]
    rules = improve(table, terms, [constant_rule(table, goal) for goal in terms], directions)

    workers = min(effective_n_jobs(n_jobs), len(terms))
    seconds = deadline - time.monotonic()
    groups = Parallel(max(workers, 1))(
        delayed(search_goals)(table, panels, terms[i::workers], rules[i::workers], seconds)
        for i in range(workers)
    )
    found = [groups[i % workers][i // workers] for i in range(len(terms))]
    rules = [rule for rule, _ in found]
    if any(rule.worth < bound for rule, bound in found):
        rules = improve(table, terms, rules, np.array([rule.vector[:-1] for rule in rules]))
    return [
        _recount(sample, table, goal, rule, bound)
        for goal, rule, (_, bound) in zip(terms, rules, found, strict=True)
    ]


def _usable(table: Table, starts: Floats | None, panels: Panels) -> Floats:
    """The starts that are rules of this search, in standardised units."""
    features = len(table.scale)
    directions = np.empty((0, features)) if starts is None else np.atleast_2d(starts)
    if directions.shape[1:] != (features,) or not np.isfinite(directions).all():
        raise InputError(f"starts must be finite numbers of shape (starts, {features}).")
    directions = directions * table.scale * table.z.any(axis=0)
    fits = np.array([panels.excess(each != 0) == 0 for each in directions], dtype=bool)
    allowed = (directions * table.signs >= 0).all(axis=1) & fits
    return np.compress(allowed, directions, axis=0)


def _recount(
    sample: Sample, table: Table, terms: Terms, rule: RatedRule, bound: float
) -> SearchResult:
    """Judge the rule only by the calls that its numbers make on the user's rows."""
    # The last two matter only if rounding in the user's units changes a call.
    vectors = widen(table, rule.vector), rule.vector, constant_rule(table, terms).vector
    candidates = table.in_user_units(np.array(vectors))
    calls = np.array([sample.X @ vector[:-1] + vector[-1] > 0 for vector in candidates])
    hits, misses = sample.weight * sample.positive, sample.weight * ~sample.positive
    tp, fp = (calls * hits).sum(axis=1), (calls * misses).sum(axis=1)
    worths = terms.worth(tp, fp)
    best = worths.argmax()
    proven = bool(bound <= worths[best] + terms.step / 2)
    return SearchResult(
        coef=candidates[best, :-1],
        intercept=float(candidates[best, -1]),
        tpr=float(tp[best] / hits.sum()),
        fpr=float(fp[best] / misses.sum()),
        objective=terms.objective(worths[best]),
        bound=terms.objective(worths[best] if proven else bound),
        proven=proven,
    )
