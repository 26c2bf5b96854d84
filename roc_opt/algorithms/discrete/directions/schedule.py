"""Runs each goal's search in short turns, so that all goals share the time and stop on time."""

import functools
import math
import time
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from roc_opt.algorithms.discrete.directions.boxes import search_boxes
from roc_opt.algorithms.discrete.directions.cells import search_cells
from roc_opt.algorithms.discrete.directions.coordinates import (
    Box,
    Panel,
    Table,
    make_panel,
    standardise,
)
from roc_opt.algorithms.discrete.directions.record import (
    GIVEN_UP,
    RULE,
    TURN,
    WORK,
    WORTH,
    needed,
    new_record,
)
from roc_opt.algorithms.discrete.directions.rules import RatedRule
from roc_opt.algorithms.discrete.directions.terms import Terms
from roc_opt.arrays import Indices
from roc_opt.data.sample import Sample

CACHED_NUMBERS = 10_000_000
SCOUTED_PANELS = 4
# Quick, inexact passes that come before the proof, each with the least dimension that repays it.
SCOUTS = ((1 / 8, 6), (1 / 6, 7), (1 / 4, 4), (1 / 3, 6), (1 / 2, 4))
# Where boxes stall more often than this, they are no help, and cells take over the whole face.
STALLS_PER_TURN = 128
# What a call from Python costs, in units of work.
CALL = 5e4


@functools.cache
def compile_loops() -> None:
    """Have Numba compile or load its loops now, so that no time limit pays for it."""
    sample = Sample(np.eye(3, 2), np.array([True, False, False]), np.ones(3))
    panel = make_panel(standardise(sample, None), np.arange(2))
    shared = panel.points, Terms(*[1.0] * len(Terms._fields)), new_record(0.0)
    next(search_boxes(*shared, panel.faces[0], 0.0))
    next(search_cells(*shared, panel.faces[0], 0.0))
    needed(*shared[1:], 0.0)


def search_goals(
    table: Table, panels: list[Indices], goals: list[Terms], starts: list[RatedRule], seconds: float
) -> list[tuple[RatedRule, float]]:
    """The best rule found for each goal, and an upper bound on its worth.

    No goal's search depends on another's, so the answers are the same however they are grouped.
    """
    compile_loops()
    deadline = time.monotonic() + seconds

    @functools.lru_cache(1 + CACHED_NUMBERS // (len(table.z) * (len(panels[0]) + 2)))
    def panel(index: int) -> Panel:
        return make_panel(table, panels[index])

    searches = [GoalSearch(panel, len(panels), *pair) for pair in zip(goals, starts, strict=True)]
    waiting = deque(search.turns() for search in searches)
    while waiting and time.monotonic() < deadline:
        turns = waiting.popleft()
        if next(turns, False):
            waiting.append(turns)
    return [(search.rule, search.bound()) for search in searches]


class GoalSearch:
    """One goal's record over all panels, and the passes that improve it and bound it."""

    def __init__(self, panel: Callable[[int], Panel], panels: int, terms: Terms, start: RatedRule):
        self.panel, self.panels, self.terms, self.rule = panel, panels, terms, start
        self.record = new_record(start.worth)
        self.ceiling = terms.perfect

    def bound(self) -> float:
        """No rule in scope is worth more than this."""
        bound = max(self.ceiling, self.record[GIVEN_UP])
        return bound if bound >= needed(self.terms, self.record, -np.inf) else self.rule.worth

    def turns(self) -> Iterator[bool]:
        """Yield after each turn until the proof is done.

        A depth-first proof says nothing until it ends, so a long one gives every fourth turn to
        lowering the ceiling, which is then the bound if time runs out.
        """
        proof, lowering, turn = self._prove(), self._lower_ceiling(), 0
        while self.ceiling >= needed(self.terms, self.record, -np.inf):
            turn += 1
            self.record[WORK] = 0
            for _ in lowering if turn > 4 and turn % 4 == 0 else proof:
                self.record[WORK] += CALL
                if self.record[WORK] >= TURN:
                    break
            yield True

    def _prove(self) -> Iterator[None]:
        for trust, least_dimension in SCOUTS:
            for index in range(min(self.panels, SCOUTED_PANELS)):
                if self.panel(index).basis.shape[1] >= least_dimension:
                    yield from self._explore(index, -np.inf, trust)
        for index in range(self.panels):
            yield from self._explore(index, -np.inf)
        self.ceiling = -np.inf

    def _lower_ceiling(self) -> Iterator[None]:
        """Rule out ever lower levels of worth; each pass costs a few times the one before."""
        step = self.terms.step
        while True:
            gap = self.ceiling - max(self.rule.worth, 0.0)
            level = step * math.ceil((self.ceiling - gap / 5) / step - 1e-6)
            if level <= max(self.rule.worth, 0.0) + 2 * step:
                return
            for index in range(self.panels):
                yield from self._explore(index, level - step / 2)
            self.ceiling = level - step

    def _explore(self, index: int, level: float, trust: float = 1.0) -> Iterator[None]:
        """Search one panel for rules that beat the record and reach ``level``."""
        panel = self.panel(index)
        self.record[WORK] += 16 * (CALL + panel.points.rows.size)
        yield
        for face in panel.faces:
            for _ in self._explore_face(panel, face, level, trust):
                self._keep_record(panel)
                yield

    def _explore_face(self, panel: Panel, face: Box, level: float, trust: float) -> Iterator[None]:
        shared = panel.points, self.terms, self.record
        # The more rows, the more a needless switch to cells would cost.
        credit = STALLS_PER_TURN + min(len(panel.points.y), 1000)
        for stalled in search_boxes(*shared, face, level, trust):
            yield
            credit += STALLS_PER_TURN if stalled is None else -1
            if stalled is not None and trust == 1:
                yield from search_cells(*shared, stalled if credit else face, level)
            if credit == 0:
                return

    def _keep_record(self, panel: Panel) -> None:
        if self.record[WORTH] > self.rule.worth:
            found = self.record[RULE : RULE + panel.basis.shape[1] + 1]
            self.rule = RatedRule(np.r_[panel.basis @ found[:-1], found[-1]], self.record[WORTH])
