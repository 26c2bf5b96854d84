"""Sums of terms that were learnt from different rows, written as one term for each column."""

from collections.abc import Sequence

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.features.terms import Category, Number, Term


def merged(parts: Sequence[tuple[Term, Floats]]) -> tuple[Term, Floats, float] | None:
    """One column's term, coefficients and constant that equal these; None if there is none."""
    numbers = [(term, coef) for term, coef in parts if type(term) is Number]
    categories = [(term, coef) for term, coef in parts if type(term) is Category]
    if len(parts) == 1:
        return *parts[0], 0.0
    if len(numbers) == len(parts):
        return _numbers(numbers)
    return _categories(categories) if len(categories) == len(parts) else None


def _numbers(parts: list[tuple[Number, Floats]]) -> tuple[Term, Floats, float]:
    first, slope = parts[0][0], sum(coef[0] for _, coef in parts)
    if first.fill is None or not any(term.flagged or term.fill != first.fill for term, _ in parts):
        return first, np.array([slope]), 0.0
    blank = sum(coef @ term.blank_features for term, coef in parts) - slope * first.fill
    return Number(first.column, first.fill, flagged=True), np.array([slope, blank]), 0.0


def _categories(parts: list[tuple[Category, Floats]]) -> tuple[Term, Floats, float]:
    first = parts[0][0]
    levels = tuple(dict.fromkeys(level for term, _ in parts for level in term.levels))
    values = np.zeros(len(levels) + 2)
    for term, coef in parts:
        own = [term.levels.index(level) if level in term.levels else -2 for level in levels]
        values += np.r_[0.0, coef][term.slots[[*own, -2, -1]]]
    pooled, flagged = (bool(value != values[first.usual or 0]) for value in values[-2:])
    values = values[[*[True] * len(levels), pooled, flagged]]
    term = Category(first.column, levels, first.usual, pooled, flagged)
    return term, values[1:] - values[0], float(values[0])
