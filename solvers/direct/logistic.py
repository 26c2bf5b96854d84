"""Plain logistic regression, with scikit-learn's default ridge."""

import numpy as np

from ..arrays import Bools, Floats
from ..fewer_columns import row_space, span_pays
from ..losses import Logistic
from ..program import MarginProgram, Region, Regulariser
from ..result import NO_LIMIT, Result, Status
from .newton import solve_smooth


def logistic_regression(
    X: Floats,
    positive: Bools,
    weight: Floats,
    region: Region | None = None,
    start: Floats | None = None,
) -> Floats:
    """(β, b), where a weight counts cases."""
    if region is None and start is None and span_pays(X):
        inner = logistic_regression(X @ (span := row_space(X)), positive, weight)
        return np.append(span @ inner[:-1], inner[-1])
    zeros, total = np.zeros(X.shape[1]), weight.sum()
    region = region or Region.everywhere(len(zeros))
    rest = Logistic(), Regulariser(zeros + 1 / total, zeros, zeros), region, (1.0, 1.0)
    program = MarginProgram(X, positive * 2.0 - 1, weight / total, *rest)
    point = solve_smooth(program, Result(Status.FEASIBLE, start), NO_LIMIT).point
    assert point is not None
    return np.append(point[:-1].clip(region.lower, region.upper), point[-1])
