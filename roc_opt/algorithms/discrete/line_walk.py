"""A walk among the 0/1 rules near a good one, by exact searches along lines.

Along a line (β, b) + t d each row changes its call once, so one sort gives the rates of every rule
on it. The lines are random, and lean towards moves that disturb the nearest rows least. A step
takes the best rule on any of its lines, after a little noise that lets it leave a plateau.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from roc_opt.algorithms.discrete.directions.coordinates import shrinkage
from roc_opt.algorithms.discrete.directions.rules import RatedRule
from roc_opt.algorithms.discrete.standard_form import is_cone
from roc_opt.arrays import Floats
from roc_opt.models.panel import Panels
from roc_opt_solvers.program import Region
from roc_opt_solvers.result import Settings

LINES = 16
MOST_STEPS = 30
WORK = 6e7
"""Multiplications for one walk. On many rows a walk gains little, and so it is short."""
NOISE = 0.25
"""In rows."""
TINY = 1e-9


class Calls(NamedTuple):
    """Standardised rows, what calling each adds to some totals, and the worth of such totals."""

    z: Floats
    weights: Floats
    worth: Callable[..., Floats]
    gain: float
    """The worth of a unit of weight."""
    perfect: float
    margin: float


def walk(
    calls: Calls,
    start: RatedRule,
    region: Region,
    panels: Panels,
    rng: np.random.Generator,
    settings: Settings,
) -> RatedRule:
    """The best rule on a walk from the start."""
    count, size = len(calls.z), len(start.vector)
    cost = count * LINES * (size + 50) + 10 * size**3
    length = int(min(MOST_STEPS, count - 1, WORK // cost))
    if length == 0:
        return start
    rows = np.c_[calls.z, np.ones(count)] * shrinkage(calls.z)[:, None]
    noise = NOISE * float(np.median(abs(calls.weights).sum(axis=0))) * calls.gain
    limits, floor = region.inequalities
    limits = np.c_[limits, np.zeros(len(limits))]
    best, vector = start, start.vector
    for _ in settings.in_time(range(length)):
        if best.worth >= calls.perfect:
            break
        held = limits @ vector - floor <= TINY
        if held.any() and rng.random() < 0.5:
            held[rng.choice(np.flatnonzero(held))] = False
        fixed = limits[held]
        if panels.size < size - 1:
            panel = panels.filled(np.argsort(rng.random(size - 1) + (vector[:-1] == 0)))
            fixed = np.r_[fixed, np.eye(size)[:-1][~panel]]

        lines = _draw_lines(rows, vector, fixed, rng)
        steps, worths = _search_lines(rows @ vector, lines @ rows.T, calls)
        for drift, room in zip(limits @ lines.T, limits @ vector - floor, strict=True):
            worths[steps * drift[:, None] + room < -(TINY**1.5)] = -np.inf
        line, at = np.unravel_index(
            (worths + noise * rng.gumbel(size=worths.shape)).argmax(), worths.shape
        )
        moved = vector + steps[line, at] * lines[line]
        moved[:-1] = moved[:-1].clip(region.lower, region.upper)
        scores = rows @ moved
        if worths[line, at] == -np.inf or abs(scores).min() <= calls.margin * abs(moved).max():
            continue
        vector = moved / abs(moved).max() if is_cone(region) else moved
        worth = float(calls.worth(*(calls.weights @ (scores > 0))))
        if worth > best.worth:
            best = RatedRule(vector, worth)
    return best


def _draw_lines(rows: Floats, vector: Floats, fixed: Floats, rng: np.random.Generator) -> Floats:
    """Directions that do not change ``fixed @ vector``, shape (LINES, features + 1)."""
    size, scores = rows.shape[1], rows @ vector
    free = null_space(fixed) if len(fixed) else np.eye(size)
    near = np.argsort(abs(scores))[: 20 * size]
    softness = abs(scores[near[int(len(near) ** rng.random()) - 1]])
    felt = rows[near] @ free / np.hypot(scores[near], softness)[:, None]
    stiffness, axes = np.linalg.eigh(felt.T @ felt)
    # A direction that moves no row is of no use.
    moving = stiffness > TINY**1.5 * stiffness[-1]
    basis = free @ axes[:, moving] / np.sqrt(stiffness[moving])
    basis[abs(free).max(axis=1) < TINY] = 0.0
    return np.asarray(rng.normal(size=(LINES, basis.shape[1])) @ basis.T)


def _search_lines(scores: Floats, slopes: Floats, calls: Calls) -> tuple[Floats, Floats]:
    """A step t between each two changes of call, and its worth; shapes (lines, rows − 1)."""
    slopes = np.where(abs(slopes) < TINY**2, TINY**2, slopes)
    crossings = -scores / slopes
    order = np.argsort(crossings, axis=1)
    crossings, turns = (np.take_along_axis(each, order, 1) for each in (crossings, np.sign(slopes)))
    totals = (
        (((slopes < 0) @ weight)[:, None] + (turns * weight[order]).cumsum(axis=1))[:, :-1]
        for weight in calls.weights
    )
    steps = (crossings[:, 1:] + crossings[:, :-1]) / 2
    apart = np.diff(crossings) > TINY * (1 + abs(steps))
    return steps, np.where(apart, calls.worth(*totals), -np.inf)
