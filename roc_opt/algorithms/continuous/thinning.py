"""Smaller programs that stand for a large one near a given rule."""

from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.working_set import with_merged_rows
from roc_opt.arrays import Floats, Indices
from roc_opt_solvers.losses import Sigmoid
from roc_opt_solvers.program import MarginProgram, Program
from roc_opt_solvers.result import Result

LARGE_CELLS = 200_000
WIDTHS_KEPT = 4
NEAR = 1.0


def is_large(program: Program) -> bool:
    return program.X.size > LARGE_CELLS


def thinned(program: MarginProgram, rule: Result, size: int) -> MarginProgram:
    """About ``size`` rows of a sigmoid program, mostly those near the rule's boundary.

    Farther rows are sampled, and weighted up for those left out. The sample is taken at even steps
    in order of margin, so it is not random and does not depend on the order of the rows.
    """
    assert isinstance(program.loss, Sigmoid)
    assert rule.point is not None
    margins = program.margins(rule.point)
    order = np.argsort(margins)
    distance = np.abs(margins - 0.5) / (WIDTHS_KEPT * program.loss.width)
    return _sampled(program, order, 1 / (1 + distance * distance * distance), size // 2)


def thinned_for_curve(program: MarginProgram, points: Floats, size: int) -> MarginProgram:
    """About ``size`` rows of each class, or the program itself if it has not many more.

    An end of the curve rests on a few rows of one class. So a row's chance grows as it nears the
    wrong end of its class under any of these rules.
    """
    classes = [np.flatnonzero(program.sign == sign) for sign in (1, -1)]
    if max(map(len, classes)) <= 1.5 * size:
        return program
    margins, depth = program.sign * (points[:, :-1] @ program.X.T), np.ones(len(program.X))
    for rows in classes:
        for order in rows[np.argsort(margins[:, rows])]:
            depth[order] = np.minimum(depth[order], np.cumsum(program.weight[order]))
    return _sampled(program, np.argsort(margins[0]), 1 / np.sqrt(depth + 1e-9), size)


def _sampled(
    program: MarginProgram, order: Indices, importance: Floats, size: int
) -> MarginProgram:
    rows, weights = [], []
    for sign in (1, -1):
        in_class = order[program.sign[order] == sign]
        weight = program.weight[in_class]
        chance = _chances(weight * importance[in_class], size)
        kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0.0))
        stands_for = weight[kept] / chance[kept]
        rows.append(in_class[kept])
        weights.append(stands_for / stands_for.sum())
    chosen = np.concatenate(rows)
    X = program.X.take(chosen, axis=0)
    return replace(program, X=X, sign=program.sign[chosen], weight=np.concatenate(weights))


def _chances(importance: Floats, size: int) -> Floats:
    """min(1, c · importance), with c such that they sum to about ``size``."""
    if size >= len(importance):
        return (importance > 0).astype(float)
    chance = importance * (size / importance.sum())
    for _ in range(3):
        chance *= size / np.minimum(chance, 1.0).sum()
    return np.asarray(np.minimum(chance, 1.0))


def near_rows(program: MarginProgram, rule: Result) -> MarginProgram | None:
    """A ψ program cut down to the rows near the rule's boundary; None if that gains nothing.

    ψ is flat beyond them. Far rows on the right side are dropped, and those on the wrong side are
    merged into one row for each class. This is exact until a far row comes near.
    """
    assert rule.point is not None
    margins = program.margins(rule.point)
    rows = np.flatnonzero((np.abs(margins - 0.5) < NEAR) & (program.weight > 0))
    if len(rows) > len(margins) / 2 or len(np.unique(program.sign[rows])) < 2:
        return None
    return with_merged_rows(program, rows, program.weight * (margins <= 0.5 - NEAR))
