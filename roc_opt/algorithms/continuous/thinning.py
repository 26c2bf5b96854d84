"""Smaller programs that stand for a large one in the search for a start."""

from dataclasses import replace

import numpy as np

from roc_opt.arrays import Floats
from roc_opt_solvers.program import MarginProgram, Program
from roc_opt_solvers.result import Result

LARGE_CELLS = 200_000
ROUGH_ROWS, FINE_ROWS = 1500, 15_000
"""Of each class, with 20 more for each feature."""


def is_large(program: Program) -> bool:
    return program.X.size > LARGE_CELLS


def thinned_curves(curve: list[MarginProgram], guides: list[Result]) -> list[list[MarginProgram]]:
    """The programs on few rows, on more and on all."""
    rarer = min(int(np.count_nonzero(curve[0].sign == sign)) for sign in (1, -1))
    # Where one class is rare, its own noise hides that of thinning the other.
    sizes = ROUGH_ROWS, min(FINE_ROWS, 2 * ROUGH_ROWS + 5 * rarer)
    coefs = np.array([each.coef for each in guides])
    return [*(_thinned(curve, coefs, size + 20 * coefs.shape[1]) for size in sizes), curve]


def _thinned(curve: list[MarginProgram], coefs: Floats, size: int) -> list[MarginProgram]:
    """About ``size`` rows of each class, or the curve itself if it has not many more.

    An end of the curve rests on a few rows of one class. So a row's chance grows as it nears the
    wrong end of its class under any of these β. Rows are taken at even steps in order of the first
    β's margin, which is not random, and are weighted up for those left out.
    """
    base = curve[0]
    classes = [np.flatnonzero(base.sign == sign) for sign in (1, -1)]
    if max(map(len, classes)) <= 1.5 * size:
        return curve
    margins, depth, weight = base.sign * (coefs @ base.X.T), np.ones(len(base.X)), 0 * base.weight
    for rows in classes:
        orders = rows[np.argsort(margins[:, rows])]
        for order in orders:
            depth[order] = np.minimum(depth[order], np.cumsum(base.weight[order]))
        chance = _chances((base.weight / np.sqrt(depth + 1e-9))[orders[0]], size)
        kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0.0))
        stands_for = base.weight[orders[0, kept]] / chance[kept]
        weight[orders[0, kept]] = stands_for / stands_for.sum()
    X, sign, weight = base.X[weight > 0], base.sign[weight > 0], weight[weight > 0]
    return [replace(each, X=X, sign=sign, weight=weight) for each in curve]


def _chances(importance: Floats, size: int) -> Floats:
    """min(1, c · importance), with c such that they sum to about ``size``."""
    if size >= len(importance):
        return (importance > 0).astype(float)
    chance = importance * (size / importance.sum())
    for _ in range(3):
        chance *= size / np.minimum(chance, 1.0).sum()
    return np.asarray(np.minimum(chance, 1.0))
