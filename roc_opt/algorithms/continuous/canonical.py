"""One form of the data, whatever the order of its rows and the units of its columns.

A search among many local optima can turn a last-digit difference into another rule. So the search
for starts sees rounded numbers in a fixed order. The finish works on the data as given.
"""

from dataclasses import replace

import numpy as np

from roc_opt.arrays import Floats
from roc_opt_solvers.program import MarginProgram

GRID = 2.0**16
FEW_REPEATS = 0.02


def canonical(program: MarginProgram) -> MarginProgram:
    X = program.X * GRID
    np.rint(X, out=X)
    weight = program.weight.astype(np.float32).astype(float)
    # Sums of whole numbers are exact, so equal rows get equal keys wherever they stand.
    first, second = _mixtures(X).T
    order = np.argsort(first + np.pi * second + program.sign * (np.e + weight / weight.max()))
    X = X.take(order, axis=0)
    X /= GRID
    return replace(program, X=X, sign=program.sign[order], weight=weight[order])


def distinct_rows(program: MarginProgram) -> MarginProgram:
    """The same program with each set of equal rows as one row, if that makes it notably smaller."""
    keys = _mixtures(program.X) @ [1.0, np.pi] + np.e * program.sign
    order = np.argsort(keys)
    repeats = np.flatnonzero(np.diff(keys[order]) == 0) + 1
    if len(repeats) <= FEW_REPEATS * len(keys):
        return program
    later, earlier = order[repeats], order[repeats - 1]
    is_same = (program.X[later] == program.X[earlier]).all(axis=1)
    is_same &= program.sign[later] == program.sign[earlier]
    firsts = np.delete(np.arange(len(keys)), repeats[is_same])
    rows, weight = order[firsts], np.add.reduceat(program.weight[order], firsts)
    return replace(program, X=program.X[rows], sign=program.sign[rows], weight=weight)


def _mixtures(X: Floats) -> Floats:
    shares = np.random.default_rng(0).integers(2**16, size=(X.shape[1], 2))
    return np.asarray(X @ shares.astype(float))
