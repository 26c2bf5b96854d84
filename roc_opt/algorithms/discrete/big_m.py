"""Margins, big-M values and boxes for the MILP, derived from the data and an incumbent.

Everything is in the units of ``StandardForm``. docs/exact.md states the rules that they cover.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from roc_opt.algorithms.discrete.directions.coordinates import shrinkage
from roc_opt.algorithms.discrete.directions.regions import RuleBox, surviving_regions
from roc_opt.algorithms.discrete.standard_form import REACH, StandardForm, is_cone, signs_of
from roc_opt.arrays import Floats
from roc_opt.models.goals import PpvFloor
from roc_opt.models.milp import BigMLimits
from roc_opt.models.statement import Statement
from roc_opt_solvers.result import Settings

MOST_RATIO = 5e5
"""M over the margin. Past about 1e6, a solver's tolerance on a binary can buy a whole margin."""
LEAST_MARGIN = 1e-5
MOST_BOXES = 200
MOST_BOXED_FEATURES = 5
DEEPEST = 8


def zero_one_limits(
    form: StandardForm, statement: Statement, incumbent: Floats | None, settings: Settings
) -> BigMLimits:
    """Limits for the rules no worse than the incumbent, which has ‖(β, b)‖∞ = REACH in a cone."""
    X, region = statement.sample.X, statement.region
    size = statement.panels.size
    objective = 1.0 if incumbent is None else statement.recount(incumbent)[0]
    lower, upper = region.lower.clip(min=-REACH), region.upper.clip(max=REACH)
    largest = np.maximum(-lower, upper)
    swing = np.sort(abs(X) * largest, axis=1)[:, -size:].sum(axis=1)
    scale = REACH if is_cone(region) else largest.max()
    clear = max(LEAST_MARGIN, (size + 1) / MOST_RATIO) * scale / shrinkage(X)
    # Where the limits fix the scale of β, the intercept must be able to pass every row.
    intercept = REACH if is_cone(region) else (swing + clear).max()
    lower, upper, reach = np.r_[lower, -intercept], np.r_[upper, intercept], swing + intercept
    counts_calls = _counts_calls(statement, objective)

    boxes = None if incumbent is None else _boxes(form, statement, size, objective, settings)
    if incumbent is None or boxes is None:
        nothing = np.zeros((1, len(X)), dtype=bool)
        return BigMLimits(lower[None], upper[None], nothing, -reach, reach, clear, counts_calls)

    own = RuleBox(incumbent[:, None], np.ones(1), np.zeros(1))
    forms = np.c_[X, np.ones(len(X))] * statement.sign[:, None]
    low, high, lowest, highest = _rescaled([own, *boxes], forms)
    corners = np.maximum(low, lower), np.minimum(high, upper)
    return BigMLimits(
        *corners, highest < 0, lowest.min(axis=0).clip(-reach), reach, clear, counts_calls
    )


def _boxes(
    form: StandardForm, statement: Statement, size: int, objective: float, settings: Settings
) -> list[RuleBox] | None:
    """The finest cover of the good rules that has few boxes, if the search can give one."""
    if size > MOST_BOXED_FEATURES or not statement.has_fast_path:
        return None
    panels = statement.panels.largest(MOST_BOXES)
    if panels is None or signs_of(statement.region) is None:
        return None
    terms = form.terms(statement.class_goal)
    best = None
    for depth in range(1, DEEPEST + 1):
        turns = surviving_regions(form.table, panels, terms, objective, depth)
        boxes = list(itertools.islice(filter(None, settings.in_time(turns)), MOST_BOXES + 1))
        if len(boxes) > MOST_BOXES or settings.expired:
            break
        best = boxes
    return best


def _rescaled(boxes: Sequence[RuleBox], forms: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each box's range of (β, b) and of the forms, once its rules have ‖(β, b)‖∞ = REACH."""
    size = forms.shape[1]
    forms = np.r_[np.eye(size), forms]
    low, high = np.array([box.span(forms) for box in boxes]).transpose(1, 0, 2)
    least = np.maximum(low, -high)[:, :size].max(axis=1, keepdims=True).clip(size**-0.5)
    most = np.maximum(-low, high)[:, :size].max(axis=1, keepdims=True)
    low, high = np.minimum(low / least, low / most), np.maximum(high / least, high / most)
    # Solvers drop entries at the level of rounding error.
    low, high = (np.where(abs(each) < 1e-10, 0.0, REACH * each) for each in (low, high))
    return low[:, :size], high[:, :size], low[:, size:], high[:, size:]


def psi_limits(statement: Statement, incumbent: Floats | None, slack: float) -> BigMLimits:
    """A rule within ``slack`` of the incumbent has R(β) ≤ its objective + slack, which bounds β.

    Shifting b changes no loss while all scores are above 1 or all below −1. So some best rule has
    neither, and its |zᵢ| is at most 1 + maxₖ |(xᵢ − xₖ)ᵀβ|.
    """
    X, region = statement.sample.X, statement.region
    penalty = statement.penalty.regulariser(X.shape[1])
    objective = math.inf if incumbent is None else statement.recount(incumbent)[0] + slack
    distance = np.maximum(X - X.min(axis=0), X.max(axis=0) - X)
    lower, upper, swing = region.lower, region.upper, np.full(len(X), math.inf)
    if penalty.l1.all() and incumbent is not None:
        radius = objective / penalty.l1
        lower, upper = np.maximum(lower, -radius), np.minimum(upper, radius)
        swing = (distance * radius).max(axis=1)
    curvature = np.sqrt(penalty.diagonal)
    if curvature.all() and incumbent is not None:
        flattest = np.linalg.eigvalsh(penalty.quadratic / np.outer(curvature, curvature))[0]
        radius = math.sqrt(2 * objective / max(flattest, 1e-30)) / curvature
        lower = np.maximum(lower, penalty.center - radius)
        upper = np.minimum(upper, penalty.center + radius)
        ball = distance @ abs(penalty.center) + np.linalg.norm(distance * radius, axis=1)
        swing = np.minimum(swing, ball)

    safe = MOST_RATIO / max(distance.sum(axis=1).max(), 1.0)
    complete = bool(np.maximum(-lower, upper).max() <= safe or swing.max() <= MOST_RATIO)
    if not complete:
        lower, upper = lower.clip(min=-safe), upper.clip(max=safe)
    reach = 1 + np.minimum(swing, distance @ np.maximum(-lower, upper))
    # The origin lies among the rows, so b is bounded as a score is.
    corners = np.r_[lower, -2 * reach.max()][None], np.r_[upper, 2 * reach.max()][None]
    nothing, counts_calls = np.zeros((1, len(X)), dtype=bool), _counts_calls(statement, objective)
    return BigMLimits(*corners, nothing, -reach, reach, reach / MOST_RATIO, counts_calls, complete)


def _counts_calls(statement: Statement, objective: float) -> bool:
    """A rule with this objective or lower calls at least 1 − objective of the positives."""
    goal, sample = statement.goal, statement.sample
    hits = (1 - objective) * (sample.weight @ sample.positive)
    return isinstance(goal, PpvFloor) and bool(hits < goal.min_calls)
