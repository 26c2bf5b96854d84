"""Solving a hinge program on the few rows that decide it.

Only rows near the kink z = 1 need a slack variable. Of the others, those beyond it are dropped,
and those short of it are merged into one mean row for each class. By Jensen's inequality that is
a relaxation. So if no row has changed side at its solution, that solution is exact; otherwise the
rows that did change join the working set, and the program is solved again.
"""

from dataclasses import replace

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings, Status

ROWS_PER_FEATURE = 2
FEWEST_ROWS = 20
MOST_ROWS = 120
TOLERANCE = 1e-10


def working_set_size(program: MarginProgram) -> int:
    """The rows of each class with which a working set begins."""
    return min(FEWEST_ROWS + ROWS_PER_FEATURE * program.X.shape[1], MOST_ROWS)


def solve_on_working_set(
    program: MarginProgram,
    backend: Backend,
    start: Result,
    margins: Floats,
    settings: Settings,
    short: Floats | None = None,
) -> tuple[Result, Floats]:
    """The program's solution and its margins, from a start that has the given margins.

    ``short`` is the share of each row to merge as short of the kink: all or nothing by default.
    A dual estimate does better when very many rows sit on the kink itself.
    """
    weight, size = program.weight, working_set_size(program)
    merged = (margins < 1).astype(float) if short is None else short.copy()
    distance = np.abs(margins - 1)
    working = np.zeros(len(margins), dtype=bool)
    for in_class in _classes(program):
        rows = np.flatnonzero(in_class & (weight > 0))
        working[rows[_smallest(distance.take(rows), size)]] = True

    price = program.row_cost + program.row_load
    while True:
        merged[working] = 0.0
        result = backend.solve(_reduced(program, working, merged * weight), start, settings)
        if result.point is None:
            return result, margins
        margins = program.margins(result.point)
        losses = program.loss.value(margins)
        result = replace(result, objective=_objective(program, losses, result.point))
        # What the relaxation leaves out of each row's loss.
        neglected = price * (losses - merged * (1 - margins))
        neglected[working] = 0.0
        if neglected.sum() <= TOLERANCE:
            return result, margins
        if settings.expired:
            return replace(result, status=Status.TIME_LIMIT), margins
        # Those that were nearest the kink at the start are the likeliest to matter.
        changed = np.flatnonzero(neglected > 0)
        working[changed[_smallest(distance.take(changed), int(working.sum()))]] = True


def _objective(program: MarginProgram, losses: Floats, point: Floats) -> float:
    return float(program.row_cost @ losses) + program.regulariser.value(point[:-1])


def _classes(program: MarginProgram) -> tuple[Bools, Bools]:
    positive = program.sign > 0
    return positive, ~positive


def _smallest(values: Floats, count: int) -> Indices | slice:
    return np.argpartition(values, count)[:count] if count < len(values) else slice(None)


def _reduced(program: MarginProgram, working: Bools, merged_weight: Floats) -> MarginProgram:
    rows = np.flatnonzero(working)
    X, sign, weight = [program.X[rows]], [program.sign[rows]], [program.weight[rows]]
    for class_sign, in_class in zip((1.0, -1.0), _classes(program), strict=True):
        members = np.flatnonzero(in_class & (merged_weight > 0))
        if len(members):
            total = merged_weight.take(members).sum()
            X.append(_weighted_sum(program.X, merged_weight, members)[None] / total)
            sign.append(np.array([class_sign]))
            weight.append(np.array([total]))
    return replace(program, X=np.vstack(X), sign=np.hstack(sign), weight=np.hstack(weight))


def _weighted_sum(X: Floats, weight: Floats, rows: Indices) -> Floats:
    """Copying the rows out pays only when they are few."""
    if len(rows) < len(X) / 8:
        return weight.take(rows) @ X.take(rows, axis=0)
    kept = np.zeros(len(X))
    kept[rows] = weight.take(rows)
    return kept @ X
