"""The rates from which a ``RateProblem`` is stated.

Each takes the same three options:

where : array of booleans, optional
    The rows to count, by position; all of them by default.
value : array of numbers ≥ 0, optional
    What each row is worth. ``tpr(value=amount)`` is the share of the positives' money caught.
name : str, optional
    What to print between the brackets.
"""

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_rate
from roc_opt.errors import InputError
from roc_opt.models.rates import Limit, PredictiveValue, Rate, Rows, Share

__all__ = [
    "Limit",
    "PredictiveValue",
    "Rate",
    "call_rate",
    "fnr",
    "fpr",
    "npv",
    "ppv",
    "tnr",
    "tpr",
]


def tpr(where: ArrayLike | None = None, value: ArrayLike | None = None, name: str = "") -> Rate:
    """The share of the positives that the rule calls positive: its sensitivity."""
    return _rate("tpr", True, True, _rows(where, value, name))


def fnr(where: ArrayLike | None = None, value: ArrayLike | None = None, name: str = "") -> Rate:
    """The share of the positives that the rule misses, 1 − TPR."""
    return _rate("fnr", True, False, _rows(where, value, name))


def fpr(where: ArrayLike | None = None, value: ArrayLike | None = None, name: str = "") -> Rate:
    """The share of the negatives that the rule calls positive."""
    return _rate("fpr", False, True, _rows(where, value, name))


def tnr(where: ArrayLike | None = None, value: ArrayLike | None = None, name: str = "") -> Rate:
    """The share of the negatives that the rule clears, 1 − FPR: its specificity."""
    return _rate("tnr", False, False, _rows(where, value, name))


def call_rate(
    where: ArrayLike | None = None, value: ArrayLike | None = None, name: str = ""
) -> Rate:
    """The share of all rows that the rule calls positive."""
    return _rate("call_rate", None, True, _rows(where, value, name))


def ppv(
    where: ArrayLike | None = None,
    value: ArrayLike | None = None,
    name: str = "",
    *,
    prevalence: float | None = None,
) -> PredictiveValue:
    """The share of positive calls that are right, at a prevalence (the rows' own by default).

    It can only have a floor, which a rule with no positive calls also meets.
    """
    return PredictiveValue("ppv", True, _rows(where, value, name), _prevalence(prevalence))


def npv(
    where: ArrayLike | None = None,
    value: ArrayLike | None = None,
    name: str = "",
    *,
    prevalence: float | None = None,
) -> PredictiveValue:
    """The share of negative calls that are right; otherwise as ``ppv``."""
    return PredictiveValue("npv", False, _rows(where, value, name), _prevalence(prevalence))


def _rate(name: str, positive: bool | None, called: bool, rows: Rows) -> Rate:
    return Rate(((1.0, Share(name, positive, called, rows)),))


def _prevalence(prevalence: float | None) -> float | None:
    return None if prevalence is None else read_rate("prevalence", prevalence, closed=False)


def _rows(where: ArrayLike | None, value: ArrayLike | None, name: str) -> Rows:
    chosen, worth, parts = None, None, []
    if where is not None:
        flags = _vector(where)
        if not ((flags == 0) | (flags == 1)).all():
            raise InputError("where must be True or False for each row, as age < 30 is.")
        chosen = flags == 1
        if not chosen.any():
            raise InputError("where is False for every row, so the rate has no rows to count.")
        first = ", ".join(map(str, np.flatnonzero(chosen)[:2]))
        parts.append(f"{np.count_nonzero(chosen):,} rows: {first}, ...")
    if value is not None:
        worth = _vector(value)
        if not (np.isfinite(worth) & (worth >= 0)).all():
            raise InputError("value must be a finite number ≥ 0 for each row.")
        parts.append(f"by {getattr(value, 'name', None) or 'value'}")
    return Rows(chosen, worth, name or ", ".join(parts), {"where": where, "value": value})


def _vector(entries: ArrayLike) -> Floats:
    """The entries as numbers; NaN, which fails every check, if they are not a row of numbers."""
    try:
        vector = np.array(entries, dtype=float)
    except (TypeError, ValueError):
        return np.array([np.nan])
    return vector if vector.ndim == 1 else np.array([np.nan])
