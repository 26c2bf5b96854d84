"""The rates in which a ``RateClassifier`` or a ``RateProblem`` is stated.

Each takes the same options:

where : dict, optional
    The rows to count, such as ``{"sex": "F"}`` or ``{"site": ["a", "b"]}``; all by default.
    A ``RateProblem`` also takes an array of booleans.
value : the name of a column, optional
    What each row is worth. ``tpr(value="amount")`` is the share of the positives' money caught.
    A ``RateProblem`` also takes an array of numbers ≥ 0.
name : str, optional
    What to print between the brackets.
by : the name of a column, optional
    In a limit: it holds for each category of that column.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_positive, read_rate
from roc_opt.data.cells import plain, shown, spelling
from roc_opt.errors import InputError
from roc_opt.guarantees.rates import (
    NEGATIVE,
    POSITIVE,
    UNDECIDED,
    FScore,
    Limit,
    PredictiveValue,
    Rate,
    Rows,
    Share,
)

__all__ = [
    "FScore",
    "Limit",
    "PredictiveValue",
    "Rate",
    "call_rate",
    "called",
    "changed",
    "cost",
    "f1",
    "fnr",
    "fpr",
    "npv",
    "ppv",
    "tnr",
    "tpr",
    "undecided",
]

Where: TypeAlias = Mapping[Any, Any] | ArrayLike | None
Value: TypeAlias = Hashable | ArrayLike


def tpr(where: Where = None, value: Value = None, name: str = "", *, by: Hashable = None) -> Rate:
    """The share of the positives that the rule calls positive: its sensitivity."""
    return Rate.of(Share("tpr", POSITIVE, POSITIVE, _rows(where, value, name, by)))


def fnr(where: Where = None, value: Value = None, name: str = "", *, by: Hashable = None) -> Rate:
    """The share of the positives that the rule calls negative: 1 − TPR, less any undecided."""
    return Rate.of(Share("fnr", POSITIVE, NEGATIVE, _rows(where, value, name, by)))


def fpr(where: Where = None, value: Value = None, name: str = "", *, by: Hashable = None) -> Rate:
    """The share of the negatives that the rule calls positive."""
    return Rate.of(Share("fpr", NEGATIVE, POSITIVE, _rows(where, value, name, by)))


def tnr(where: Where = None, value: Value = None, name: str = "", *, by: Hashable = None) -> Rate:
    """The share of the negatives that the rule calls negative: its specificity."""
    return Rate.of(Share("tnr", NEGATIVE, NEGATIVE, _rows(where, value, name, by)))


def call_rate(
    where: Where = None, value: Value = None, name: str = "", *, by: Hashable = None
) -> Rate:
    """The share of all rows that the rule calls positive."""
    return Rate.of(Share("call_rate", None, POSITIVE, _rows(where, value, name, by)))


def undecided(
    where: Where = None,
    value: Value = None,
    name: str = "",
    *,
    by: Hashable = None,
    prevalence: float | None = None,
) -> Rate:
    """The share of rows that get no call, at a prevalence (the rows' own by default).

    A rule leaves rows undecided only if this is in its goal or in a limit.
    """
    rows = _rows(where, value, name, by)
    if (prior := _prevalence(prevalence)) is None:
        return Rate.of(Share("undecided", None, UNDECIDED, rows))
    negatives, positives = (
        Rate.of(Share(f"undecided_{kind}", label, UNDECIDED, rows))
        for label, kind in enumerate(("negatives", "positives"))
    )
    return (1 - prior) * negatives + prior * positives


def called(
    label: Hashable,
    given: Hashable = None,
    where: Where = None,
    value: Value = None,
    name: str = "",
    *,
    by: Hashable = None,
) -> Rate:
    """Of the rows whose true label is ``given`` (or of all), the share that is called ``label``."""
    labels = (plain(label),) if given is None else (plain(label), plain(given))
    rows = _rows(where, value, name, by, ", given=".join(map(shown, labels)))
    return Rate.of(Share("called", None, POSITIVE, rows, labels))


def cost(matrix: Mapping[Any, Mapping[Any, float]] | pd.DataFrame, value: Value = None) -> Rate:
    """The mean cost of a row, where calling b a row of the label a costs ``matrix[a][b]``.

    A frame has a row for each true label. An entry that is left out is 0.
    """
    entries = matrix.to_dict("index") if isinstance(matrix, pd.DataFrame) else matrix
    if not isinstance(entries, Mapping) or not all(
        isinstance(r, Mapping) for r in entries.values()
    ):
        raise InputError('matrix must be a frame, or a dict such as {"ill": {"well": 5}}.')
    terms = []
    for given, row in entries.items():
        for label, price in row.items():
            ((factor, share),) = (called(label, given, value=value) * price).terms
            terms += [(factor, replace(share, name="rows_called", joint=True))] * bool(factor)
    return Rate(tuple(terms))


def changed(
    against: Hashable,
    where: Where = None,
    value: Value = None,
    name: str = "",
    *,
    by: Hashable = None,
) -> Rate:
    """The share of rows whose call differs from an old rule's, which is in the column ``against``.

    That column holds labels, booleans, or what ``decide`` gave.
    """
    if not isinstance(against, str | int):
        raise InputError("against must name a column of X that holds the old rule's calls.")
    rows = _rows(where, value, name, by, f"against={against}")
    return Rate.of(Share("changed", None, POSITIVE, rows, against=against))


def ppv(
    where: Where = None,
    value: Value = None,
    name: str = "",
    *,
    by: Hashable = None,
    prevalence: float | None = None,
) -> PredictiveValue:
    """The share of positive calls that are right, at a prevalence (the rows' own by default)."""
    return PredictiveValue("ppv", POSITIVE, _rows(where, value, name, by), _prevalence(prevalence))


def npv(
    where: Where = None,
    value: Value = None,
    name: str = "",
    *,
    by: Hashable = None,
    prevalence: float | None = None,
) -> PredictiveValue:
    """The share of negative calls that are right; otherwise as ``ppv``."""
    return PredictiveValue("npv", NEGATIVE, _rows(where, value, name, by), _prevalence(prevalence))


def f1(
    where: Where = None,
    value: Value = None,
    name: str = "",
    *,
    by: Hashable = None,
    beta: float = 1.0,
) -> FScore:
    """The harmonic mean of PPV and TPR. A ``beta`` of 2 makes TPR twice as important."""
    beta = read_positive("beta", beta)
    rows = _rows(where, value, name, by, f"beta={beta:g}" * (beta != 1))
    return FScore("f1", POSITIVE, rows, beta=beta)


def _prevalence(prevalence: float | None) -> float | None:
    return None if prevalence is None else read_rate("prevalence", prevalence, closed=False)


def _rows(where: Any, value: Any, name: str, by: Hashable, first: str = "") -> Rows:
    rows, parts = Rows(by=by), [first]
    if not (by is None or isinstance(by, str | int)):
        raise InputError("by must name a column of X.")
    if isinstance(where, Mapping):
        members = {key: _categories(key, each) for key, each in where.items()}
        rows = replace(rows, members=tuple(members.items()))
        parts += [f"{key}={' or '.join(map(spelling, own))}" for key, own in members.items()]
    elif where is not None:
        flags = _vector(where)
        if not ((flags == 0) | (flags == 1)).all():
            raise InputError(
                'where must be a dict such as {"sex": "F"}, or True or False for each row, as '
                "age < 30 is."
            )
        if not flags.any():
            raise InputError("where is False for every row, so the rate has no rows to count.")
        rows = replace(rows, where=flags == 1, given={"where": where})
        places = ", ".join(map(str, np.flatnonzero(flags)[:2]))
        parts.append(f"{np.count_nonzero(flags):,} rows: {places}, ...")
    if isinstance(value, str | int):
        rows = replace(rows, value_column=value)
        parts.append(f"by {value}")
    elif value is not None:
        worth = _vector(value)
        if not (np.isfinite(worth) & (worth >= 0)).all():
            raise InputError("value must be a column's name, or a finite number ≥ 0 for each row.")
        rows = replace(rows, value=worth, given=rows.given | {"value": value})
        parts.append(f"by {getattr(value, 'name', None) or 'value'}")
    parts += [f"by={by}"] * (by is not None)
    return replace(rows, label=name or ", ".join(filter(None, parts)))


def _categories(column: Hashable, given: Any) -> tuple[Hashable, ...]:
    values = tuple(map(plain, given if pd.api.types.is_list_like(given) else [given]))
    if not values or not all(isinstance(each, str | int | float) for each in values):
        raise InputError(
            f"where takes a category of {shown(column)}, or a list of them. For a range, add a "
            "column of booleans to X."
        )
    return values


def _vector(entries: ArrayLike) -> Floats:
    """The entries as numbers; NaN, which fails every check, if they are not a row of numbers."""
    try:
        vector = np.array(entries, dtype=float)
    except (TypeError, ValueError):
        return np.array([np.nan])
    return vector if vector.ndim == 1 else np.array([np.nan])
