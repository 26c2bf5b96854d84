"""The linear program over calls, by Dantzig and Wolfe's decomposition.

A small master problem mixes whole rules, and its duals price the limits. Each row's cheapest call
at those prices is the next rule to add. Rows that take part in different stakes, as segments do,
mix their rules apart.
"""

from dataclasses import dataclass

import highspy
import numpy as np
import pandas as pd
from scipy import sparse

from roc_opt.arrays import Floats, Indices
from roc_opt.models.calls import CallProgram
from roc_opt_solvers.result import NO_LIMIT, Settings

UNIT = 1e4
"""The master's objective is scaled to this size, far above its tolerances."""
HIGHEST_PRICE = 1e4
"""A limit may be broken at this price, so that the master always has a solution."""
GAP = 1e-10
MOST_ROUNDS = 5000


@dataclass(frozen=True, eq=False)
class Mix:
    multipliers: Floats
    totals: Floats
    """(stakes, calls): the mass that gets each call."""
    is_feasible: bool
    bound: float
    """No solution has a lower objective."""
    rules: list[tuple[float, int, Floats]]
    """Each with its share, its block of rows, and the costs by which it calls them."""


class ColumnGeneration:
    """For programs on the same rows. Each solve starts from the rules that served the last ones."""

    def __init__(self, mass: Floats) -> None:
        self.mass = mass
        patterns = pd.DataFrame(np.packbits(mass != 0, axis=1))
        kinds = pd.factorize(pd.util.hash_pandas_object(patterns, index=False))[0]
        # Where stakes overlap, nearly every row is of its own kind. Any blocks are valid.
        self.block: Indices = kinds % mass.shape[1]
        self.n_blocks = int(self.block.max()) + 1
        self._kept: list[tuple[Floats, int, Floats]] = []

    def solve(self, program: CallProgram, settings: Settings = NO_LIMIT) -> Mix:
        size = float(self.mass.sum(axis=0) @ np.ptp(program.prices[0], axis=1)) or 1.0
        scale = np.append(UNIT / size, np.full(len(program.budgets), UNIT))
        prices, budgets = program.prices * scale[:, None, None], UNIT * program.budgets
        master, m = _master(budgets, self.n_blocks), len(budgets)
        columns, new, bound = [], self._kept or self._rules(prices[0]), -np.inf
        for _ in range(MOST_ROUNDS):
            columns += new
            _add(master, prices, new)
            master.run()
            duals = np.array(master.getSolution().row_dual)
            multipliers = (-duals[:m]).clip(min=0.0)
            rules = self._rules(costs := np.tensordot(np.append(1.0, multipliers), prices, 1))
            least = np.array([np.vdot(costs, totals) for totals, _, _ in rules])
            bound = max(bound, float(least.sum() - multipliers @ budgets))
            enough = GAP * UNIT * (1 + multipliers.sum())
            new = [rules[k] for k in np.flatnonzero(duals[m:] - least > enough)]
            if not new or settings.expired:
                break
        shares = np.array(master.getSolution().col_value)[m:]
        highspy.Highs.resetGlobalScheduler(True)  # Its idle threads would hang a forked child.
        used = [(float(share), *columns[k]) for k, share in enumerate(shares) if share > 0]
        self._kept = [each[1:] for each in used] + columns[-20 * self.n_blocks :]
        totals = np.sum([share * totals for share, totals, _, _ in used], axis=0)
        mixed = [(share, block, costs) for share, _, block, costs in used]
        return Mix(
            multipliers * size,
            totals,
            bool((multipliers < HIGHEST_PRICE / 2).all()),
            bound / scale[0],
            mixed,
        )

    def shares(self, mix: Mix) -> Floats:
        """(rows, calls)."""
        shares = np.zeros((len(self.mass), mix.totals.shape[1]))
        for share, block, costs in mix.rules:
            rows = np.flatnonzero(self.block == block)
            shares[rows, (self.mass @ costs).argmin(axis=1)[rows]] += share
        return shares

    def _rules(self, costs: Floats) -> list[tuple[Floats, int, Floats]]:
        """For each block, the mass that gets each call if every row gets its cheapest."""
        rows, n_calls = len(self.mass), costs.shape[1]
        places = self.block * n_calls + (self.mass @ costs).argmin(axis=1)
        shape = self.n_blocks * n_calls, rows
        sums = sparse.csc_array((np.ones(rows), places, np.arange(rows + 1)), shape) @ self.mass
        by_block = np.asarray(sums).reshape(self.n_blocks, n_calls, -1)
        return [(own.T, k, costs) for k, own in enumerate(by_block)]


def _master(budgets: Floats, n_blocks: int) -> highspy.Highs:
    master, m, ones = highspy.Highs(), len(budgets), np.ones(n_blocks)
    master.setOptionValue("output_flag", False)
    master.setOptionValue("presolve", "off")
    master.setOptionValue(
        "simplex_strategy", 4
    )  # Primal, as a new column keeps the basis feasible.
    sides = np.append(np.full(m, -np.inf), ones), np.append(budgets, ones)
    master.addRows(
        m + n_blocks, *sides, 0, np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)
    )
    for k in range(m):
        master.addCol(HIGHEST_PRICE, 0, np.inf, 1, np.array([k], np.int32), -np.ones(1))
    return master


def _add(master: highspy.Highs, prices: Floats, rules: list[tuple[Floats, int, Floats]]) -> None:
    m, flat = len(prices) - 1, prices.reshape(len(prices), -1)
    for totals, block, _ in rules:
        cost, *loads = flat @ totals.ravel()
        rows = np.array([*range(m), m + block], np.int32)
        master.addCol(cost, 0, np.inf, m + 1, rows, np.array([*loads, 1.0]))
