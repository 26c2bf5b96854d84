"""Starting rules on many rows, where all points of the curve are refined together.

The plan is that of ``smooth_start.py``. But one more rule in a matrix product costs little, so each
point starts from both rivals and the logistic fit, and then tries both its neighbours' rules. A
rule that comes close to a better one for the same point is dropped.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from roc_opt.algorithms.continuous.canonical import canonical, distinct_rows
from roc_opt.algorithms.continuous.refining import FINE, ROUGH
from roc_opt.algorithms.continuous.smooth_start import (
    MIDDLING,
    VANISHING,
    WIDE,
    pilots,
    smoothed_like,
)
from roc_opt.algorithms.continuous.thinning import thinned_for_curve
from roc_opt.arrays import Bools, Floats, Indices
from roc_opt_solvers.direct.together import Batch, Metric, Table, minimise_together
from roc_opt_solvers.losses import Loss
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings, Status

ROUGH_ROWS, FINE_ROWS = 1500, 15_000
"""Of each class, with 20 more for each feature."""
USUAL_BEND = 0.025
"""A sigmoid's mean curvature, which weighs the rows' spread against the penalty."""
SAME_RULE = 0.07
FEW_POINTS, NEIGHBOUR = 8, 1.4
"""Each of so few points is given a neighbour on either side, at this factor in the odds of α."""
LONGER_LOGISTIC, LONGER_NEIGHBOUR = 2.0, 1.3
"""A longer β starts with a sharper view of the rows, so it finds other optima."""


@dataclass(frozen=True)
class Rules:
    at: Indices
    """The point of the curve that each is for."""
    points: Floats
    objectives: Floats

    @classmethod
    def untried(cls, at: Indices, points: Floats) -> "Rules":
        return cls(at, points, np.full(len(at), np.inf))

    def __getitem__(self, chosen: Bools | Indices | slice) -> "Rules":
        return Rules(self.at[chosen], self.points[chosen], self.objectives[chosen])

    def __add__(self, other: "Rules") -> "Rules":
        objectives = np.append(self.objectives, other.objectives)
        return Rules(
            np.append(self.at, other.at), np.vstack([self.points, other.points]), objectives
        )

    def best(self) -> "Rules":
        """One for each point of the curve, in order."""
        order = np.lexsort((self.objectives, self.at))
        return self[order[np.diff(self.at[order], prepend=-1) > 0]]


class Search:
    """Refines rules for the programs of one curve."""

    def __init__(self, programs: Sequence[MarginProgram], table: Table, settings: Settings) -> None:
        self.programs, self.settings = programs, settings
        self.metric = Metric.of(table.hessian([USUAL_BEND] * 2, settings))

    def refined(
        self, table: Table, starts: Rules, loss: Loss, tolerance: float, held: Rules | None = None
    ) -> Rules:
        """Where the starts lead, and the rules already ``held``, without near copies."""
        held = held or starts[:0]
        starts = starts[self._stand_out(held + starts)[len(held.at) :]]
        if not len(starts.at) or self.settings.expired:
            return held + starts

        def worth_going(points: Floats, objectives: Floats) -> Bools:
            return self._stand_out(held + Rules(starts.at, points, objectives))[len(held.at) :]

        batch = Batch(table, [self.programs[k] for k in starts.at], loss)
        settings = replace(self.settings, tolerance=tolerance)
        found = minimise_together(batch, starts.points, self.metric, settings, worth_going)
        rules = held + Rules(starts.at, *found)
        return rules[self._stand_out(rules)]

    def lengths(self, points: Floats) -> Floats:
        return np.asarray(np.linalg.norm(points[..., :-1] @ self.metric.root[:-1, :-1], axis=-1))

    def _stand_out(self, rules: Rules) -> Bools:
        """False for a rule that is nearly a better one, or an earlier one that is as good."""
        order = np.argsort(rules.objectives, kind="stable")
        at, placed = rules.at[order], rules.points[order, :-1] @ self.metric.root[:-1, :-1]
        worse, better = np.nonzero(at[:, None] == at)
        apart = placed[worse] - placed[better]
        near = np.vecdot(apart, apart) <= SAME_RULE**2 * np.vecdot(placed, placed)[worse]
        kept = np.ones(len(at), bool)
        kept[order[worse[near & (better < worse)]]] = False
        return kept


def joint_starts(programs: Sequence[MarginProgram], settings: Settings) -> list[Result]:
    """A start for each program. They share their data, and come in order along the curve."""
    if len(programs) > FEW_POINTS or not programs[0].has_budget:
        return _starts(programs, settings)
    around = [
        _with_odds(each, times) for each in programs for times in (1 / NEIGHBOUR, 1, NEIGHBOUR)
    ]
    return _starts(around, settings)[1::3]


def _with_odds(program: MarginProgram, times: float) -> MarginProgram:
    share = program.budget / program.load[1]
    return replace(program, budget=program.budget * times / (1 + (times - 1) * share))


def _starts(programs: Sequence[MarginProgram], settings: Settings) -> list[Result]:
    smooth = smoothed_like(canonical(programs[0]), programs)
    base = distinct_rows(smooth[0])
    logistic, *rivals = guides = np.array([each.point for each in pilots(base, settings)])
    if settings.expired:
        return [Result(Status.FEASIBLE, logistic)] * len(programs)
    more = 20 * base.X.shape[1]
    rough = Table(thinned_for_curve(base, guides, ROUGH_ROWS + more), np.float32)
    # Where one class is rare, its own noise hides that of thinning the other.
    rarer = min(np.count_nonzero(base.sign == sign) for sign in (1, -1))
    fewer = thinned_for_curve(base, guides, min(FINE_ROWS, 2 * ROUGH_ROWS + 5 * int(rarer)) + more)
    fine, every = Table(fewer, np.float32), np.arange(len(programs))
    search = Search(smooth, rough, settings)

    rules = Rules.untried(np.tile(every, 2), np.repeat(rivals, len(every), axis=0))
    for loss in (WIDE, MIDDLING):
        rules = search.refined(rough, rules, loss, ROUGH)
        rules = rules[search.lengths(rules.points) > VANISHING * search.lengths(logistic)]
    # A wide sigmoid can shrink β to nothing where a narrow one would not.
    rules = Rules.untried(every, np.tile(LONGER_LOGISTIC * logistic, (len(every), 1))) + rules
    rules = search.refined(fine, rules, base.loss, FINE)
    offers = LONGER_NEIGHBOUR * rules.best().points
    offered = Rules.untried(every[1:], offers[:-1]) + Rules.untried(every[:-1], offers[1:])
    rules = search.refined(fine, offered, base.loss, FINE, held=rules).best()
    if fewer is not base and not settings.expired:
        rules = search.refined(Table(base, np.float32), rules, base.loss, FINE)
    return [Result(Status.FEASIBLE, point) for point in rules.points]
