"""One form of the data, whatever the order of its rows and the units of its columns.

A search among many local optima can turn a last-digit difference into another rule. So the search
for starts sees rounded numbers in a fixed order. The finish works on the data as given.
"""

from dataclasses import replace

import numpy as np

from roc_opt_solvers.program import MarginProgram

GRID = 2.0**16


def canonical(program: MarginProgram) -> MarginProgram:
    X = program.X * GRID
    np.rint(X, out=X)
    weight = program.weight.astype(np.float32).astype(float)
    # Sums of whole numbers are exact, so equal rows get equal keys wherever they stand.
    keys = X @ np.random.default_rng(0).integers(2**16, size=(X.shape[1], 2)).astype(float)
    order = np.lexsort((weight, program.sign, *keys.T))
    X = X.take(order, axis=0)
    X /= GRID
    return replace(program, X=X, sign=program.sign[order], weight=weight[order])
