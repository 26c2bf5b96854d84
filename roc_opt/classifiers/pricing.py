"""The prices at which a model's limits hold on held-out rows.

The LP counts each row by its chances. So each limit is shifted by what those misjudge, as the true
labels show, and the LP is solved again. A goal that is a ratio moves by Dinkelbach's method.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from roc_opt.algorithms.continuous.column_generation import ColumnGeneration, Mix
from roc_opt.arrays import Floats, Indices
from roc_opt.classifiers.stakes import Stakes
from roc_opt.guarantees.rates import UNDECIDED, Limit, Rate, RateModel, Ratio, Rows, Share
from roc_opt.models.calls import CallProgram

FREE_ROUNDS, TIGHT_ROUNDS = 20, 20
"""A free step halves when it overshoots, and else grows. Later ones only tighten what is broken."""
TIE_BREAK = 1e-3
"""Of rules that meet the goal equally well, this price on errors picks the most accurate."""
FEWEST_NEAR = 250
NUDGE = 1 + 1e-6
"""The LP's prices leave some rows tied between two calls. These get the safer."""


@dataclass(frozen=True, eq=False)
class Priced:
    """One solution of the LP, and how its rule does on the held-out rows."""

    program: CallProgram
    mix: Mix
    costs: Floats
    """(products, calls): each row gets the call that costs least."""
    calls: Indices
    """As codes."""
    totals: Floats
    """(stakes, calls), by the true labels."""
    excess: Floats
    """Of each limit, which holds at 0 or less."""
    holds: bool = False

    def near_the_cut(self) -> Indices:
        """Of two calls: the nearer half of the rarer call's rows, and as many of the others."""
        order = np.argsort(
            self.program.mass @ np.diff(self.costs).ravel() / self.program.mass[:, 0]
        )
        cut = int(np.count_nonzero(self.calls))
        reach = max(min(cut, len(order) - cut) // 2, FEWEST_NEAR)
        return order[max(cut - reach, 0) : cut + reach]


@dataclass(frozen=True, eq=False)
class Pricing:
    model: RateModel
    stakes: Stakes

    def solve(self, limits: Sequence[Limit]) -> Priced:
        """If no shift meets the limits, the plain LP stands unless the labels clearly refute it."""
        stakes, m = self.stakes, len(limits)
        shape = m, len(stakes.stakes), stakes.n_calls
        forms = np.reshape([stakes.prices(each.excess(stakes.data)) for each in limits], shape)
        one_row = np.array([self._one_row(each) for each in forms])
        # A few calls can all be right by luck, so a ratio imagines one more wrong call.
        imagined = one_row * [isinstance(each.quantity, Ratio) for each in limits]
        rounds = self._rounds(forms, one_row, imagined)
        best = min(rounds[1:], key=lambda p: (p.excess / one_row).clip(min=0).sum())
        is_near = bool((best.excess <= one_row - imagined + 1e-12).all())
        if sure := self._faultless(forms, imagined, best):
            return sure
        if not is_near and (plain := rounds[0]).mix.is_feasible:
            errors = -ndtri(0.025 / max(m, 1))
            rows = np.einsum("ij,kji->ki", stakes.true, forms[:, :, plain.calls])
            if (plain.excess <= errors * rows.std(axis=1) * np.sqrt(rows.shape[1]) + 1e-12).all():
                return replace(plain, holds=True)
        return replace(best, holds=is_near)

    def merit(self, priced: Priced) -> float:
        """The held-out goal, with each limit's slack at its price; higher is better."""
        top, bottom = (np.vdot(each, priced.totals) for each in self._goal)
        return float(-(top + priced.mix.multipliers @ priced.excess) / (bottom or 1.0))

    def prices(self, priced: Priced) -> Floats:
        """What the goal would gain for a unit of each limit."""
        data, slopes = self.stakes.data, []
        for each in self.model.constraints:
            change = each.excess(data) - replace(each, limit=each.limit + each.side * 1e-6).excess(
                data
            )
            slopes.append(np.vdot(self.stakes.prices(change), priced.totals) / 1e-6)
        return np.asarray(
            priced.mix.multipliers * slopes / (np.vdot(self._goal[1], priced.totals) or 1.0)
        )

    def _faultless(self, forms: Floats, imagined: Floats, rival: Priced) -> Priced | None:
        """The likeliest calls, if they make no held-out error, meet the limits, and do as well."""
        top, bottom = self._goal
        sure = self._solved(0 * top, forms, -np.abs(forms).sum(axis=(1, 2)), imagined)
        own, other = (
            np.vdot(top, p.totals) / (np.vdot(bottom, p.totals) or 1.0) for p in (sure, rival)
        )
        is_right = np.array_equal(sure.calls, self.stakes.data.codes)
        is_best = is_right and (sure.excess <= 1e-12).all() and own <= other + 1e-9
        return replace(sure, holds=True) if is_best else None

    def _rounds(self, forms: Floats, one_row: Floats, imagined: Floats) -> list[Priced]:
        """The plain LP, and then those from the one at which the shifts have settled."""
        (top, bottom), ratio = self._goal, 0.0
        (shift, moves), (step, boost) = np.zeros((2, len(forms))), np.ones((2, len(forms)))
        rounds: list[Priced] = []
        for turn in range(FREE_ROUNDS + TIGHT_ROUNDS):
            priced = self._solved(top - ratio * bottom, forms, shift, imagined)
            expected, before = self.stakes.expansion @ priced.mix.totals, ratio
            if isinstance(self.model.objective, Ratio):
                ratio = float(np.vdot(top, expected) / (np.vdot(bottom, expected) or np.inf))
            load, is_broken = np.tensordot(forms, expected), priced.excess > 1e-12
            # New rows pass about half a row more than those that set a cut.
            wanted = priced.excess - load + (one_row - imagined) / 2
            binds = is_broken | (priced.mix.multipliers > 0)
            step = np.where(
                (wanted - shift) * moves < 0, step / 2, step * (1 + binds * (turn > 0) / 4)
            )
            moves = np.where(binds, step, 1.0) * (wanted - shift)
            is_still = (np.abs(moves) <= one_row / 2)[binds].all() and abs(ratio - before) < 1e-4
            rounds += [priced] * (turn == 0)
            if len(rounds) == 1 and not is_still and turn < FREE_ROUNDS:
                shift = shift + moves
                continue
            rounds.append(priced)
            if not is_broken.any():
                break
            tighter = boost * np.maximum(priced.excess, one_row / 2) - load
            shift, boost = (
                np.select([is_broken, binds], [tighter, shift], wanted),
                np.where(is_broken, 2 * boost, 1.0),
            )
        return rounds

    def _solved(self, goal: Floats, forms: Floats, shift: Floats, imagined: Floats) -> Priced:
        stakes = self.stakes
        size = float(stakes.true.sum(axis=0) @ np.ptp(goal, axis=1)) or 1.0
        prices = stakes.expansion.T @ np.array([goal + TIE_BREAK * size * self._errors, *forms])
        mix = self._solver.solve(program := CallProgram(self._solver.mass, prices, -shift))
        costs = np.tensordot(np.append(1.0, NUDGE * mix.multipliers), prices, 1)
        calls = (program.mass @ costs).argmin(axis=1)
        totals = stakes.true.T @ np.eye(stakes.n_calls)[calls]
        calls[calls == len(stakes.data.labels.classes)] = UNDECIDED
        return Priced(program, mix, costs, calls, totals, np.tensordot(forms, totals) + imagined)

    @cached_property
    def _solver(self) -> ColumnGeneration:
        share = self.stakes.data.weight / self.stakes.data.weight.sum()
        return ColumnGeneration(self.stakes.chances.of(self.stakes.scores) * share[:, None])

    @cached_property
    def _goal(self) -> tuple[Floats, Floats]:
        """The numerator and the denominator of what is minimised."""
        top, bottom = map(self.stakes.prices, self.model.objective.fraction(self.stakes.data))
        return -top if self.model.maximize else top, bottom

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
