"""Descent on ψ itself, by an active-set method, for programs with no l1 term, bounds or rows.

Each row is lost (z < 0), on the ramp, held at the kink z = 1, or beyond it. A pivot moves downhill
with the held rows fixed, across as many corners as pays, and holds the row that stopped it. A held
row is let go when its multiplier says so. The budget is kept by the augmented Lagrangian method.
A round of pivots reads only the rows near a corner, and between rounds all rows are read again.

One run does the work of many DC steps. It has reached a fixed point of the DC step if its
multipliers close that step's duality gap.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import lapack

from roc_opt.algorithms.continuous.canonical import distinct_rows
from roc_opt.algorithms.continuous.working_set import closeness
from roc_opt.arrays import Floats
from roc_opt.models.dc_step import given_up
from roc_opt_solvers.intercept import InterceptSearch
from roc_opt_solvers.losses import Psi
from roc_opt_solvers.program import MarginProgram, Region, Regulariser
from roc_opt_solvers.result import NO_LIMIT, Result, Settings, Status

LEAST_RIDGE = 1e-9
CLOSED_GAP = 1e-8
JITTER = 1e-10
"""Each row's corners are moved by up to this, so that no two rows meet theirs at once."""
STIFFNESS = 300.0
FEW_ROWS = 100
"""A start may have lost more rows than a budget of so few allows, and would never regain them."""
NEAR, MORE_NEAR = 1.5, 1.3
"""The first round reads about NEAR · √cells rows, and each later one MORE_NEAR times as many."""
PIVOTS_PER_COLUMN, PIVOTS_PER_READING = 30, 10
PRODUCTS_PER_ROUND = 10**8
"""The deadline is checked between rounds."""


@dataclass(frozen=True, eq=False)
class Rest:
    """Where the pivots ended."""

    shift: Floats
    """θ less the penalty's centre."""
    margins: Floats
    price: float
    duals: Floats | None
    """Each row's multiplier, if they came to rest."""


class Pivoting:
    """For ψ programs that differ only in their costs and budgets."""

    def __init__(self, program: MarginProgram) -> None:
        program = distinct_rows(program)
        X, penalty, (n, d) = program.X, program.regulariser, program.X.shape
        # In the coordinates θ = point @ root the penalty is ½ ‖θ − centre‖², and b moves freely.
        self.root = np.zeros((d + 1, d + 1))
        root, failed = lapack.dpotrf(penalty.quadratic + LEAST_RIDGE * np.eye(d), lower=True)
        self.root[:d, :d] = np.eye(d) if failed else root
        weakest = self.root.diagonal()[:d].min()
        self.root[d, d] = 0.1 * weakest
        self.can_prove = not failed and weakest**2 > 1e3 * LEAST_RIDGE
        self.inverse = lapack.dtrtri(self.root, lower=True)[0]
        self.center = np.append(penalty.center, 0.0) @ self.root
        self.A = X @ self.inverse.T[:d]
        self.A[:, -1] = self.inverse[d, d]
        self.A *= program.sign[:, None]
        self.sign, self.closeness = program.sign, closeness(X)
        self.shares = program.weight * np.array([program.sign > 0, program.sign < 0])
        self.jitter = np.random.default_rng(0).uniform(0, JITTER, n)
        self.near = d + 1 + NEAR * math.sqrt(n * min(d, 40))
        self.search = InterceptSearch(program) if program.has_budget else None

    def descend(self, program: MarginProgram, start: Floats, settings: Settings) -> Result:
        """A rule that spends the budget; "local" if it is proven to be a fixed point."""
        prices, budget = np.array([program.cost, program.load]) @ self.shares, program.budget
        shift = start @ self.root - self.center
        if self.search and budget * len(self.search.rows) < FEW_ROWS:
            self._spend(budget, shift, self.A @ (shift + self.center))
        rest = self._pivot(prices, budget, shift, settings)
        self._spend(budget, rest.shift, rest.margins)
        point = (rest.shift + self.center) @ self.inverse
        risk, load = prices @ program.loss.value(rest.margins)
        objective = float(risk) + program.regulariser.value(point[:-1])
        gap = self._gap(prices, rest) + rest.price * (budget - load)
        status = Status.LOCAL if gap <= CLOSED_GAP else Status.FEASIBLE
        found = Result(status, point, objective, iterates=(point,), history=(objective,))
        return found.priced(np.array([rest.price])) if self.search else found

    def _spend(self, budget: float, shift: Floats, margins: Floats) -> None:
        """Move b, in place, so that the budget is spent exactly."""
        if self.search:
            rise = self.search(self.sign * margins, 0.0, budget)
            shift[-1] += rise * self.root[-1, -1]
            margins += rise * self.sign

    def _pivot(self, prices: Floats, budget: float, shift: Floats, settings: Settings) -> Rest:
        from roc_opt.algorithms.continuous import pivot_loops as loops

        A, (n, d), near = self.A, self.A.shape, self.near
        side, distance, slopes = np.full(n, loops.BEYOND), np.empty(n), np.zeros((2, d))
        held, forces, (basis, mix) = np.zeros(d, np.intp), np.zeros(d), np.zeros((2, d, d))
        charge, count, at_rest, left = np.zeros(3), 0, False, PIVOTS_PER_COLUMN * (d + 10)
        while True:
            margins = A @ (shift + self.center)
            z = margins - self.jitter
            load, moves = loops.read_rows(A, prices, side, slopes, z, distance)
            if (at_rest and not moves) or left <= 0 or settings.expired:
                break
            if not charge[1]:
                # The first price is that at which b would stay put.
                price = min(max(-slopes[0, -1] / max(slopes[1, -1], 1e-12), 1e-3), 1e2)
                room = max(min(budget, 1 - budget), 0.1 / n)
                charge[:2] = price, STIFFNESS * max(price, 0.05) / room
            charge[2] = load - budget
            distance *= self.closeness
            distance[held[:count]] = -1.0
            last, near = min(int(near), n - 1), near * MORE_NEAR
            band = np.partition(distance, last)[last]
            rows = np.flatnonzero(distance <= band)
            held[:count], sides = np.searchsorted(rows, held[:count]), side.take(rows)
            at_rest, count, pivots = loops.pivot(
                (A.take(rows, axis=0), prices.take(rows, axis=1), sides, slopes),
                z.take(rows),
                self.closeness.take(rows),
                max(band, 1e-4),
                shift,
                charge,
                (held, forces, basis, mix),
                count,
                min(left, 1 + PRODUCTS_PER_ROUND // ((len(rows) + 4 * count) * d)),
            )
            held[:count], side[rows] = rows.take(held[:count]), sides
            left -= pivots + PIVOTS_PER_READING
        price = max(float(charge[0]), 0.0)
        if not at_rest or moves:
            return Rest(shift, margins, price, None)
        duals = (prices[0] + price * prices[1]) * (side == loops.RAMP)
        duals[held[:count]] = forces[:count]
        return Rest(shift, margins, price, duals)

    def _gap(self, prices: Floats, rest: Rest) -> float:
        """The duality gap of the DC step with its budget priced, plus the dual's residual in b."""
        if rest.duals is None or not self.can_prove:
            return math.inf
        cost = (prices[0] + rest.price * prices[1]) * ~given_up(rest.margins)
        duals, short = np.minimum(np.maximum(rest.duals, 0.0), cost), 1 - rest.margins
        force = duals @ self.A
        left, in_b = rest.shift[:-1] - force[:-1], force[-1] * self.root[-1, -1]
        return float(cost @ np.maximum(short, 0.0) - duals @ short + left @ left / 2 + abs(in_b))


@cache
def compile_pivots() -> None:
    """Have Numba compile or load the loops now, by solving the least of programs."""
    sign, one = np.array([1.0, -1.0]), np.ones(1)
    rest = Psi(), Regulariser(np.eye(1), one, 0 * one), Region.everywhere(1), (1.0, 1.0)
    program = MarginProgram(sign[:, None], sign, sign**2, *rest)
    Pivoting(program).descend(program, np.zeros(2), NO_LIMIT)
