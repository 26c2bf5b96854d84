"""What a fit learns of each column from its own rows: blanks, wild cells and rare categories."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.columns import BLANK, Column
from roc_opt.data.dataset import Dataset
from roc_opt.data.numbers import complete_columns
from roc_opt.features.scaling import blocks
from roc_opt.features.terms import Category, Number, Term, Winsorised
from roc_opt.features.wild import wild_values

# A category, a pool or the blanks get a feature with this many cases, or this share of them all.
ENOUGH_CASES, ENOUGH_SHARE = 5, 0.04
# Of more than MANY_LEVELS, a level must also be common, or else differ clearly from the rest.
MANY_LEVELS, COMMON_SHARE, CLEARLY = 100, 0.02, 4.0
MOST_OF_MANY = 20
# So many features for blanks would drown the values, unless the blanks go with the label.
MANY_FLAGS, CASES_A_FLAG = 20, 10
# Fewer blanks or far values get one if they go with the label, by so many standard errors.
NOTABLY = 2.0
# The median of more rows than this comes from so many, evenly spaced.
MEDIAN_ROWS = 20_000
QUARTILES = np.array([0.25, 0.5, 0.75])


def learnt_terms(data: Dataset) -> list[Term]:
    """A term for each column that the fit may use, but none for one that a class leaves blank."""
    source, terms = data.source, dict[int, Term]()
    numbers = [j for j in source.used if j not in source.levels]
    complete, matrix = complete_columns(source.header, data.table, numbers)
    for j, fill in zip(complete, _medians(matrix, data.weight > 0, data), strict=True):
        terms[j] = Number(j, fill)
    others = source.header.columns(data.table, [j for j in source.used if j not in terms])
    for j, column in others.items():
        if not blank_classes(column.blank, data).any():
            levels = source.levels.get(j)
            terms[j] = (
                learnt_category(j, column, levels, data) if levels else _number(j, column, data)
            )
    flagged = [term for term in terms.values() if isinstance(term, Number) and term.flagged]
    if len(flagged) > max(MANY_FLAGS, min(data.sizes) / CASES_A_FLAG):
        idle = _idle(np.array([others[term.column].blank for term in flagged]), data)
        terms |= {term.column: replace(term, flagged=False) for term in compress(flagged, idle)}
    return [terms[j] for j in source.used if j in terms]


def _idle(blanks: Bools, data: Dataset) -> Bools:
    """Which columns' blanks, (columns, rows), say nothing of the label, alone or all together."""
    evidence = departure(blanks @ data.cases, blanks @ (data.cases * data.positive), data)
    say_much = np.mean(evidence**2) > 1.1 + 3 * np.sqrt(2 / len(blanks))
    return np.asarray((evidence < np.sqrt(2 * np.log(len(blanks)))) & ~say_much)


def blank_classes(blank: Bools, data: Dataset) -> Bools:
    """Whether all the negatives are blank, and whether all the positives are."""
    if not blank.any():
        return np.zeros(2, bool)
    return np.asarray(np.bincount(data.positive, data.weight * ~blank, minlength=2) == 0)


def departure(cases: Floats, positives: Floats, data: Dataset) -> Floats:
    """How many standard errors each group's share of positives is from that of the other rows.

    It is the root of the likelihood-ratio statistic, which suits small groups.
    """
    total, found = data.cases.sum(), data.cases @ data.positive
    inside = np.array([positives, cases - positives])
    observed = np.array([inside, [found - inside[0], total - found - inside[1]]])
    expected = observed.sum(axis=0) * observed.sum(axis=1, keepdims=True) / total
    ratio = np.divide(observed, expected, out=np.ones_like(observed), where=observed > 0)
    return np.asarray(np.sqrt((2 * observed * np.log(ratio)).sum(axis=(0, 1)).clip(0)))


def learnt_category(j: int, column: Column, levels: list[str], data: Dataset) -> Category:
    positions = column.positions_or_marks(levels)
    cases, positives, weight = (
        _by_level(positions, each, len(levels))
        for each in (data.cases, data.cases * data.positive, data.weight)
    )
    kept = cases > 0 if j in data.source.ordered else cases >= _enough(data)
    if np.count_nonzero(cases) > MANY_LEVELS:
        evidence = departure(cases, positives, data)
        kept &= (evidence > CLEARLY) | (weight >= COMMON_SHARE * weight.sum())
        kept[np.lexsort((-evidence, ~kept))[MOST_OF_MANY:]] = False
    pooled = kept.any() and cases[~kept].sum() >= _enough(data)
    if not kept.any():
        kept[weight.argmax()] = True
    names = tuple(level for level, keep in zip(levels, kept, strict=True) if keep)
    flagged = _earn_a_feature(positions == BLANK, data)
    return Category(j, names, int(weight[kept].argmax()), bool(pooled), flagged)


def _by_level(positions: Indices, amounts: Floats, size: int) -> Floats:
    return np.bincount(positions[positions >= 0], amounts[positions >= 0], size).astype(float)


def _enough(data: Dataset) -> float:
    return min(ENOUGH_CASES, ENOUGH_SHARE * float(data.cases.sum()))


def _earn_a_feature(rows: Bools, data: Dataset) -> bool:
    """Whether these rows are enough, or though few go with the label."""
    cases = data.cases * rows
    if (count := cases.sum()) == 0 or count >= _enough(data):
        return bool(count)
    return bool(departure(count, cases @ data.positive, data) > NOTABLY)


def _number(j: int, column: Column, data: Dataset) -> Number:
    (fill,) = _medians(column.numbers_or_nan()[:, None], ~column.blank & (data.weight > 0), data)
    return Number(j, fill, _earn_a_feature(column.blank, data))


def winsorised(term: Number, column: Column, data: Dataset, holds_far: bool) -> Number:
    """The term with the column's codes and, if ``holds_far``, with limits before its far values."""
    values = np.where(data.weight > 0, column.sided_numbers(), np.nan)  # ">999" is no code.
    codes, far = wild_values(values[~np.isnan(values)])
    if not (len(codes) or (holds_far and len(far))):
        return term
    values[np.isin(values, codes)] = np.nan
    (fill,) = _medians(values[:, None], ~np.isnan(values), data)
    is_far = np.isin(values, far) & holds_far
    (low, below), (high, above) = (_limit(side * values, is_far, data) for side in (-1, 1))
    ends: dict[str, Any] = {"low": -low, "high": high, "below": below, "above": above}
    return Winsorised(term.column, fill, term.flagged, **ends, codes=tuple(codes.tolist()))


def _limit(values: Floats, is_far: Bools, data: Dataset) -> tuple[float, bool]:
    """A round upper limit, and whether the values above it get a feature.

    With one it lies well inside the gap, so that no usual value passes it by chance.
    """
    least, end = np.nanmin(values[~is_far]), np.nanmax(values[~is_far])
    if not (beyond := is_far & (values > end)).any():
        return np.inf, False
    flagged = _earn_a_feature(beyond, data)
    room = min(values[beyond].min() / 2 - end / 2, (end - least) / (1 if flagged else 25))
    return _round(end + room, room / 2, 1), flagged


def _medians(matrix: Floats, counted: Bools, data: Dataset) -> list[float]:
    rows = np.flatnonzero(counted)
    rows = rows[:: -(-len(rows) // MEDIAN_ROWS)]
    weight, quartiles = data.weight[rows], []
    for columns in blocks(matrix.shape[1], len(rows)):
        quartiles += _quartiles(matrix[rows, columns].T, weight).tolist()
    return [_round(median, (high - low) / 1000, 4) for low, median, high in quartiles]


def _quartiles(values: Floats, weight: Floats) -> Floats:
    """Of each row of values. NumPy's weighted quantiles would go through them one by one."""
    if (weight == weight[0]).all():
        return np.sort(values)[:, np.ceil(QUARTILES * len(weight)).astype(int) - 1]
    order = np.argsort(values)
    shares = weight[order].cumsum(axis=1) / weight.sum()
    places = np.transpose([(shares >= each).argmax(axis=1) for each in QUARTILES])
    return np.take_along_axis(values, np.take_along_axis(order, places, axis=1), axis=1)


def _round(value: float, within: float, fewest_digits: int) -> float:
    """With few digits, as the rule states it."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(fewest_digits, 18))
    return next(each for each in rounded if abs(each - value) <= within)
