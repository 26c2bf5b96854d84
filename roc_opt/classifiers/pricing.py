"""The prices at which a model's limits hold on held-out rows.

The LP counts each row by its chances. So each limit is shifted by what those misjudge, as the true
labels show, and the LP is solved again. A goal that is a ratio moves by Dinkelbach's method.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roc_opt.algorithms.continuous.column_generation import ColumnGeneration
from roc_opt.arrays import Floats, Indices
from roc_opt.classifiers.stakes import Stakes
from roc_opt.guarantees.rates import UNDECIDED, Limit, Rate, RateModel, Ratio, Rows, Share
from roc_opt.models.calls import CallProgram

FREE_ROUNDS, MOST_ROUNDS = 6, 30
"""After the free ones, a limit that binds is only ever tightened."""
TIE_BREAK = 1e-3
"""Of rules that meet the goal equally well, this price on errors picks the most accurate."""
NUDGE = 1 + 1e-6
"""The LP's prices leave some rows tied between two calls. These get the safer."""


@dataclass(frozen=True, eq=False)
class Priced:
    program: CallProgram
    costs: Floats
    """(products, calls): each row gets the call that costs least."""
    calls: Indices
    """Of the held-out rows, as codes."""
    prices: Floats
    """What the goal would gain for a unit of each limit."""
    breach: Floats
    """By how many rows each limit is broken."""
    merit: float
    """The held-out goal, with each limit's slack at its price; higher is better."""

    @property
    def holds(self) -> bool:
        return bool((self.breach <= 1).all())


@dataclass(frozen=True, eq=False)
class Pricing:
    model: RateModel
    stakes: Stakes

    @cached_property
    def solver(self) -> ColumnGeneration:
        weight = self.stakes.data.weight
        return ColumnGeneration(
            self.stakes.chances.of(self.stakes.scores) * (weight / weight.sum())[:, None]
        )

    def solve(self, limits: Sequence[Limit]) -> Priced:
        stakes, data, m = self.stakes, self.stakes.data, len(limits)
        top, bottom = map(stakes.prices, self.model.objective.fraction(data))
        excess = np.reshape([stakes.prices(each.excess(data)) for each in limits], (m, *top.shape))
        one_row = np.array([self._one_row(each) for each in excess])
        is_ratio = np.array([isinstance(each.quantity, Ratio) for each in limits], bool)
        sign, ratio, shift = -1.0 if self.model.maximize else 1.0, 0.0, np.zeros(m)
        step, moves, boost, best = np.ones(m), np.zeros(m), np.ones(m), None
        for turn in range(MOST_ROUNDS):
            goal = sign * (top - ratio * bottom)
            size = float(stakes.true.sum(axis=0) @ np.ptp(goal, axis=1)) or 1.0
            prices = stakes.expansion.T @ np.array(
                [goal + TIE_BREAK * size * self._errors, *excess]
            )
            mix = self.solver.solve(program := CallProgram(self.solver.mass, prices, -shift))
            costs = np.tensordot(np.append(1.0, NUDGE * mix.multipliers), prices, 1)
            calls = (self.solver.mass @ costs).argmin(axis=1)
            true, expected = (
                stakes.true.T @ np.eye(stakes.n_calls)[calls],
                stakes.expansion @ mix.totals,
            )
            # A few calls can all be right by luck, so a ratio imagines one more wrong call.
            found, load = (
                np.tensordot(excess, true) + is_ratio * one_row,
                np.tensordot(excess, expected),
            )
            breach = np.where(found > 1e-12, found / one_row + is_ratio, 0.0)
            if best is None or turn <= FREE_ROUNDS or breach.sum() < best.breach.sum():
                calls[calls == len(data.labels.classes)] = UNDECIDED
                scale = np.vdot(bottom, true) or 1.0
                merit = -(sign * np.vdot(top, true) + mix.multipliers @ found) / scale
                slopes = [self._slope(each, true) for each in limits]
                best = Priced(
                    program, costs, calls, mix.multipliers * slopes / scale, breach, merit
                )
            if turn >= FREE_ROUNDS and not breach.any():
                break
            if isinstance(self.model.objective, Ratio):
                ratio = float(np.vdot(top, expected) / (np.vdot(bottom, expected) or np.inf))
            # New rows pass about half a row more than those that set a cut.
            wanted = found - load + ~is_ratio * one_row / 2
            if turn < FREE_ROUNDS:
                step /= 1 + ((wanted - shift) * moves < 0)
                shift = shift + (moves := step * (wanted - shift))
            else:
                shift = np.where(mix.multipliers > 0, shift, wanted)
                shift = np.where(breach > 0, boost * np.maximum(found, one_row / 2) - load, shift)
                boost = np.where(breach > 0, 2 * boost, 1.0)
        assert best is not None
        return best

    def clash(self, limits: Sequence[Limit]) -> list[Limit]:
        """Of limits that cannot be met: some that clash, though without any one the rest do not."""
        kept = list(limits)
        for limit in limits[::-1]:
            rest = [each for each in kept if each is not limit]
            kept = kept if self.solve(rest).holds else rest
        return kept

    @cached_property
    def _errors(self) -> Floats:
        """An undecided row is half an error."""
        labels = range(len(self.stakes.data.labels.classes))
        right = sum(
            (Rate.of(Share("", k, k, Rows(), joint=True)) for k in labels),
            0.5 * Rate.of(Share("", None, UNDECIDED, Rows())),
        )
        return -self.stakes.prices(right)

    def _one_row(self, prices: Floats) -> float:
        """How far one row's call moves a rate, as a mean that is weighted by that distance."""
        swing = np.ptp(self.stakes.true @ prices, axis=1)
        return float(swing @ swing / swing.sum()) if swing.any() else 1e-9

    def _slope(self, limit: Limit, totals: Floats) -> float:
        """How far a limit's excess moves for a unit of its bound."""
        nearby = Limit(limit.quantity, limit.side, limit.limit + 1e-6 * limit.side)
        change = limit.excess(self.stakes.data) - nearby.excess(self.stakes.data)
        return float(np.vdot(self.stakes.prices(change), totals)) / 1e-6
