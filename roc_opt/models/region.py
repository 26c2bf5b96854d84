"""The coefficients that a problem allows: lower ≤ β ≤ upper, and linear rows lb ≤ A β ≤ ub."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, LinearConstraint, milp

from roc_opt.arrays import Floats
from roc_opt.data.cells import listed
from roc_opt.errors import InputError
from roc_opt_solvers.program import Region

_Side: TypeAlias = ArrayLike | Sequence[float | None] | None
Limits: TypeAlias = Bounds | tuple[_Side, _Side] | None
Rows: TypeAlias = LinearConstraint | Sequence[LinearConstraint] | None


def read_region(
    bounds: Any, constraints: Any, n_features: int, names: Sequence[Any] | None = None
) -> Region:
    """The region of SciPy-style ``bounds`` and ``constraints``; either may be None."""
    if isinstance(bounds, Bounds):
        bounds = (bounds.lb, bounds.ub)
    if bounds is not None and not (isinstance(bounds, tuple | list) and len(bounds) == 2):
        raise InputError("bounds must be a pair (lower, upper), each a number, an array or None.")
    ends = [_in_order(side, names) for side in bounds or (None, None)]
    lower, upper = _read_sides("bounds", ends, n_features)

    blocks: list[tuple[Floats, Floats, Floats]] = [
        (np.empty((0, n_features)), np.empty(0), np.empty(0))
    ]
    stated = constraints if isinstance(constraints, list | tuple) else [constraints]
    for constraint in [] if constraints is None else stated:
        if not isinstance(constraint, LinearConstraint):
            raise InputError(
                "constraints must be a scipy.optimize.LinearConstraint(A, lb, ub), or a list "
                f"of them, not {type(constraint).__name__}."
            )
        A: Any = constraint.A
        rows = A if isinstance(A, np.ndarray) else A.toarray()
        if rows.shape[1] != n_features or not np.isfinite(rows).all():
            raise InputError(
                f"A constraint's A must be finite, with one column for each of the {n_features} "
                f"features; it has shape {rows.shape}."
            )
        sides = _read_sides("constraints", (constraint.lb, constraint.ub), len(rows))
        blocks.append((rows.astype(float), *sides))
    return Region(lower, upper, *map(np.concatenate, zip(*blocks, strict=True)))


def is_empty(region: Region) -> bool:
    if len(region.rows) == 0:
        return False
    rows = LinearConstraint(region.rows, region.row_lower, region.row_upper)
    bounds = Bounds(region.lower, region.upper)
    return milp(np.zeros(len(region.lower)), bounds=bounds, constraints=rows).x is None


def _in_order(side: Any, names: Sequence[Any] | None) -> Any:
    """A Series with labels is read by them."""
    if not (names and isinstance(side, pd.Series)) or isinstance(side.index, pd.RangeIndex):
        return side
    labelled, wanted = side.rename(str), list(map(str, names))
    if sorted(labelled.index) != sorted(wanted):
        raise InputError(
            f"bounds has the labels {listed(list(labelled.index))}, but the features are "
            f"{listed(wanted)}. Pass an array to go by position."
        )
    return labelled[wanted]


def _read_sides(name: str, sides: Any, size: int) -> tuple[Floats, Floats]:
    def side(values: Any, open_value: float) -> Floats:
        entries = np.broadcast_to(np.array(values, dtype=object), size)
        return np.array([open_value if entry is None else entry for entry in entries], dtype=float)

    try:
        low, high = side(sides[0], -np.inf), side(sides[1], np.inf)
    except (TypeError, ValueError) as error:
        raise InputError(f"Each side of {name} must be one number or {size} numbers.") from error
    if not ((low <= high) & (low < np.inf) & (high > -np.inf)).all():
        raise InputError(f"In {name}, a lower side is NaN or lies above its upper side.")
    return low, high
