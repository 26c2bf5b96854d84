"""What a row stands for: a weight says how much it matters, and a count how many cases it is."""

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.numbers import read_vector
from roc_opt.errors import InputError, TooLargeError

# Beyond this, floats skip whole numbers.
MAX_COUNT = 2**53


def read_weights(sample_weight: ArrayLike, positive: Bools) -> Floats:
    """Scaled so that those above 0 have mean 1, as their scale must change nothing."""
    weight = _read_amounts("sample_weight", sample_weight, positive)
    weight = weight / weight.max()
    return np.asarray(weight / weight[weight > 0].mean())


def read_counts(counts: ArrayLike, positive: Bools) -> Floats:
    cases = _read_amounts("counts", counts, positive)
    if (odd := cases != np.rint(cases)).any():
        raise InputError(
            f"counts must be whole numbers of cases, but it holds {cases[odd][0]:g}. For how much "
            "a row matters, use sample_weight."
        )
    if cases.sum() >= MAX_COUNT:
        raise TooLargeError(f"counts adds up to {cases.sum():.3g}, and the limit is {MAX_COUNT:,}.")
    return cases


def effective_rows(
    weight: Floats, cases: Floats | None = None, groups: Indices | None = None
) -> float:
    """(Σw)² / Σw² over the cases, or over groups: as many equal ones would be as precise.

    ``weight`` is each row's whole weight, which its cases share.
    """
    if groups is not None:
        weight, cases = np.bincount(groups, weight).astype(float), None
    each = weight if cases is None else weight / np.maximum(cases, 1)
    return float(weight.sum() * (weight.sum() / (weight @ each)))


def as_effective_rows(weight: Floats) -> Floats:
    """Scaled to add up to ``effective_rows``, which a likelihood can then take as counts."""
    return np.asarray(weight * (effective_rows(weight) / weight.sum()))


def class_shares(weight: Floats, positive: Bools) -> Floats:
    """Each row's share of its class's weight: 1/n₊ or 1/n₋ if the weights are equal."""
    return weight / np.where(positive, weight @ positive, weight @ ~positive)


def heavy_weight(weight: Floats, cases: Floats | None = None) -> float:
    """Σw³ / Σw² over the cases: the weight of those that make most of a mean's noise.

    A sum of weights is as skewed as a count of cases of this weight. Equal weights give themselves.
    """
    each = weight if cases is None else weight / np.where(cases > 0, cases, 1)
    return float((weight * each) @ each / (weight @ each))


def _read_amounts(name: str, values: ArrayLike, positive: Bools) -> Floats:
    amounts = read_vector(values, len(positive), name, allow_infinite=False)
    if amounts.min() < 0:
        raise InputError(f"{name} must not be negative, but it holds {amounts.min():g}.")
    check_both_classes(name, amounts, positive)
    return amounts


def check_both_classes(name: str, amounts: Floats, positive: Bools) -> None:
    for label, rows in (("positive", positive), ("negative", ~positive)):
        if not ((amounts > 0) & rows).any():
            raise InputError(f"{name} is zero for the whole {label} class; both classes need some.")
