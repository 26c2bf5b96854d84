"""What a row stands for."""

from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.numbers import read_vector
from roc_opt.errors import InputError


def read_weights(sample_weight: Any, positive: Bools) -> Floats:
    """Finite weights ≥ 0 with some weight in each class, shape (rows,); ones for None."""
    if sample_weight is None:
        return np.ones(len(positive))
    weight = read_vector(sample_weight, len(positive), "sample_weight", allow_infinite=False)
    if weight.min() < 0:
        raise InputError(f"sample_weight must not be negative, but it holds {weight.min():g}.")
    counted = weight > 0
    for name, rows in (("positive", positive), ("negative", ~positive)):
        if not (counted & rows).any():
            raise InputError(
                f"sample_weight is zero for the whole {name} class; both classes need some weight."
            )
    return weight


def are_counts(weight: Floats) -> bool:
    """Whether each weight is a whole number, and so stands for that many rows."""
    # Beyond 2⁵³ every float is whole.
    return bool((weight == np.rint(weight)).all() and weight.sum() < 2**53)


def effective_rows(weight: Floats, groups: Indices | None = None) -> float:
    """Counts add up to rows; other weights, and groups, are worth (Σw)² / Σw² equal ones."""
    if groups is None and are_counts(weight):
        return float(weight.sum())
    shares = weight if groups is None else np.bincount(groups, weight)
    return float(shares.sum() ** 2 / (shares @ shares))
