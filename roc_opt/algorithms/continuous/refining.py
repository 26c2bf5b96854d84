"""Moving rules to nearby optima of smooth programs, at the loose tolerances that suit a start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import cast

import numpy as np

from roc_opt.algorithms.continuous.thinning import is_large
from roc_opt.arrays import Bools, Floats, Indices
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.direct.newton import first_point
from roc_opt_solvers.direct.together import Batch, Metric, Table, minimise_together
from roc_opt_solvers.intercept import best_intercept
from roc_opt_solvers.program import MarginProgram, Program, RowProgram
from roc_opt_solvers.result import Result, Settings, Status

ROUGH, FINE = 1e-4, 3e-5
USUAL_CURVATURE = 0.025
"""A sigmoid's mean curvature at width 1, which weighs the rows' spread against the penalty."""
SAME_RULE = 0.07
CLOSE = 0.03
"""A start whose objective is within this of the best is promising."""

Rules = list[tuple[int, Result]]
"""Each with the index of its program."""


def refined(program: Program, start: Result, settings: Settings, tolerance: float = FINE) -> Result:
    """By Newton's method, or under several budgets by the augmented Lagrangian."""
    if isinstance(program, RowProgram) and start.has_point and not start.multipliers:
        start = evaluated(program, start)
    return DirectBackend().solve(program, start, replace(settings, tolerance=tolerance))


def evaluated(program: Program, start: Result) -> Result:
    """The start's β inside the region, with an intercept for this program, and its objective."""
    point = first_point(program, start)
    coef, scores = point[:-1], program.X @ point[:-1]
    intercept = best_intercept(program, scores, point[-1])
    risk = float(program.row_cost @ program.loss.value(program.sign * (scores + intercept)))
    objective = risk + program.regulariser.value(coef)
    return Result(Status.FEASIBLE, np.append(coef, intercept), objective)


def merit(program: Program, rule: Result) -> float:
    """For ranking starts, which may break a budget; lower is better."""
    assert rule.point is not None
    return rule.objective + 10 * program.violation(rule.point)


@dataclass
class Refiner:
    """Refines many rules along a curve: in one batch, or else one at a time."""

    batched: bool
    settings: Settings
    metric: Metric | None = None

    def __call__(
        self, curve: Sequence[Program], starts: Rules, kept: Rules, tolerance: float
    ) -> Rules:
        """Where the starts lead, and the rules ``kept``: the best first, and no near copies."""
        starts = [each for each in self._distinct(kept + starts) if each not in kept]
        if not starts or self.settings.expired:
            return kept
        move = self._together if self.batched else self._in_turn
        found = move(curve, starts, kept, replace(self.settings, tolerance=tolerance))
        return self._distinct(kept + found)

    def each(
        self, curve: Sequence[Program], starts: list[Result], tolerance: float
    ) -> list[Result]:
        """Where each program's one start leads."""
        settings = replace(self.settings, tolerance=tolerance)
        if self.batched:
            fresh = replace(self, metric=None)
            return [rule for _, rule in fresh._together(curve, [*enumerate(starts)], [], settings)]
        return [refined(*pair, settings, tolerance) for pair in zip(curve, starts, strict=True)]

    def _in_turn(
        self, curve: Sequence[Program], starts: Rules, kept: Rules, settings: Settings
    ) -> Rules:
        """Where a rule is kept or the last steps are dear, only promising starts are refined."""
        if kept or (settings.tolerance == FINE and is_large(curve[0])):
            starts = [(k, evaluated(curve[k], start)) for k, start in starts]
            least = {k: rule.objective for k, rule in reversed(kept or self._distinct(starts))}
            starts = [(k, r) for k, r in starts if r.objective - CLOSE < least.get(k, np.inf)]
        found = [(k, refined(curve[k], start, settings, settings.tolerance)) for k, start in starts]
        return [(k, replace(rule, objective=merit(curve[k], rule))) for k, rule in found]

    def _together(
        self, curve: Sequence[Program], starts: Rules, kept: Rules, settings: Settings
    ) -> Rules:
        """A rule that comes close to a better one for the same program goes no further."""
        (at, points, objectives), count = _stacked(starts + kept), len(starts)
        programs = cast(list[MarginProgram], [curve[k] for k, _ in starts])
        batch = Batch(Table(programs[0], np.float32), programs, programs[0].loss)
        curvatures = [USUAL_CURVATURE / batch.width**2] * 2
        self.metric = self.metric or Metric.of(batch.table.hessian(curvatures, settings))

        def worth_going(reached: Floats, values: Floats) -> Bools:
            points[:count], objectives[:count] = reached, values
            return self._stand_out(at, points, objectives)[:count]

        ends = minimise_together(batch, points[:count], self.metric, settings, worth_going)
        rows = zip(starts, *ends, strict=True)
        return [(k, Result(Status.FEASIBLE, point, value)) for (k, _), point, value in rows]

    def _distinct(self, rules: Rules) -> Rules:
        rules = sorted(rules, key=lambda each: each[1].objective)
        return rules and list(compress(rules, self._stand_out(*_stacked(rules))))

    def _stand_out(self, at: Indices, points: Floats, objectives: Floats) -> Bools:
        """False for a rule that is nearly a better one, or an earlier one that is as good."""
        order = np.argsort(objectives, kind="stable")
        at, coefs = at[order], points[order, :-1]
        coefs = coefs @ self.metric.root[:-1, :-1] if self.metric else coefs
        worse, better = np.nonzero(np.tril(at[:, None] == at, -1))
        apart = coefs[worse] - coefs[better]
        near = np.vecdot(apart, apart) <= SAME_RULE**2 * np.vecdot(coefs, coefs)[worse]
        return np.asarray(np.bincount(order[worse[near]], minlength=len(at)) == 0)


def _stacked(rules: Rules) -> tuple[Indices, Floats, Floats]:
    columns = zip(*[(k, rule.point, rule.objective) for k, rule in rules], strict=True)
    at, points, objectives = map(np.array, columns)
    return at, points, objectives
