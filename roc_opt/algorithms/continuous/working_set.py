"""Solving a hinge program on the few rows that decide it.

Only rows near the kink z = 1 need a slack variable. Of the others, those beyond it are dropped,
and those short of it are merged into one mean row for each class. By Jensen's inequality that is
a relaxation. So if no row has changed side at its solution, that solution is exact; otherwise the
rows that did change join the working set, and the program is solved again.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.program import Program, RowProgram
from roc_opt_solvers.result import Result, Settings, Status

ROWS_PER_FEATURE = 3
FEWEST_ROWS = 30
MOST_ROWS = 200
TOLERANCE = 1e-10


class WorkingSet:
    """Solves hinge programs on the same rows."""

    def __init__(self, program: Program, backend: Backend, settings: Settings) -> None:
        self.backend, self.settings = backend, settings
        self.X = program.X
        self.least_size = min(FEWEST_ROWS + ROWS_PER_FEATURE * program.X.shape[1], MOST_ROWS)

    @cached_property
    def closeness(self) -> Floats:
        return closeness(self.X)

    def solve(
        self,
        program: RowProgram,
        start: Result,
        margins: Floats,
        size: int | None = None,
        short: Floats | None = None,
        most_rows: float = np.inf,
    ) -> tuple[Result, Floats]:
        """The program's solution and its margins, from a start that has the given margins.

        The working set begins with ``size`` rows; if it outgrows ``most_rows``, the status is
        "iteration_limit". ``short`` is the share of each row to merge as short of the kink: all
        or nothing by default. A dual estimate does better when many rows sit on the kink itself.
        """
        weight, cost = program.weight, program.row_cost
        merged = (margins < 1).astype(float) if short is None else short.copy()
        distance = np.abs(margins - 1) * self.closeness
        distance[weight == 0] = np.inf
        # Up to one row for each coefficient ends on the kink.
        size = 2 * program.X.shape[1] if size is None else size
        rows = _smallest(distance, max(size, self.least_size))
        rows = rows[weight[rows] > 0]
        while True:
            merged[rows] = 0.0
            result = self.backend.solve(
                _with_merged_rows(program, rows, merged), start, self.settings
            )
            if result.point is None:
                return result, margins
            margins = program.margins(result.point)
            losses = program.loss.value(margins)
            objective = float(cost @ losses) + program.regulariser.value(result.coef)
            result = replace(result, objective=objective)
            # What the relaxation leaves out of each row's loss.
            neglected = weight * (losses - merged * (1 - margins))
            neglected[rows] = 0.0
            if neglected.sum() <= TOLERANCE:
                return result, margins
            status = self.settings.unless_late(Status.ITERATION_LIMIT)
            if status == Status.TIME_LIMIT or len(rows) > most_rows:
                return replace(result, status=status), margins
            # Those that were nearest the kink at the start are the likeliest to matter.
            changed = np.flatnonzero(neglected > 0)
            rows = np.append(rows, changed[_smallest(distance.take(changed), len(rows))])


def closeness(X: Floats) -> Floats:
    """A long row's margin moves further as the rule changes, so it is nearer than it looks."""
    return np.asarray(1 / np.sqrt(1 + np.einsum("ij,ij->i", X, X)))


def _with_merged_rows(program: RowProgram, rows: Indices, merged: Floats) -> RowProgram:
    """The given rows, and a mean row for each sign in the objective and in each budget."""
    members = np.flatnonzero(merged > 0)
    prices, sign = program.prices.take(members, axis=1) * merged[members], program.sign[members]
    shares = np.vstack([prices * (sign > 0), prices * (sign < 0)])
    totals = shares.sum(axis=1)
    used, lines = totals > 0, len(prices)
    means = shares[used] @ program.X.take(members, axis=0) / totals[used, None]
    return replace(
        program,
        X=np.vstack([program.X[rows], means]),
        sign=np.append(program.sign[rows], np.repeat([1.0, -1.0], lines)[used]),
        prices=np.hstack([program.prices[:, rows], (np.tile(np.eye(lines), 2) * totals)[:, used]]),
    )


def _smallest(values: Floats, count: int) -> Indices:
    return np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
