"""What a fit learns of each column from its own rows: its blanks, and its rare categories."""

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.columns import BLANK, Column
from roc_opt.data.dataset import Dataset
from roc_opt.features.terms import Category, Number, Term

# A category, a pool or the blanks get a feature with this many cases, or this share of them all.
ENOUGH_CASES, ENOUGH_SHARE = 5, 0.04
# Of more than MANY_LEVELS, a level must also be common, or else differ clearly from the rest.
MANY_LEVELS, COMMON_SHARE, CLEARLY = 100, 0.02, 4.0
MOST_OF_MANY = 20
# The median of more rows than this comes from so many, evenly spaced.
MEDIAN_ROWS = 20_000


def learnt_terms(data: Dataset) -> list[Term]:
    """A term for each column that the fit may use, but none for one that a class leaves blank."""
    levels = data.source.levels
    return [
        learnt_category(j, column, levels[j], data) if j in levels else _number(j, column, data)
        for j, column in data.source.header.columns(data.table, data.source.used).items()
        if not blank_classes(column.blank, data).any()
    ]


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
    kept = cases >= _enough(data)
    if np.count_nonzero(cases) > MANY_LEVELS:
        evidence = departure(cases, positives, data)
        kept &= (evidence > CLEARLY) | (weight >= COMMON_SHARE * weight.sum())
        kept[np.lexsort((-evidence, ~kept))[MOST_OF_MANY:]] = False
    pooled = kept.any() and cases[~kept].sum() >= _enough(data)
    if not kept.any():
        kept[weight.argmax()] = True
    names = tuple(level for level, keep in zip(levels, kept, strict=True) if keep)
    flagged = data.cases @ (positions == BLANK) >= _enough(data)
    return Category(j, names, int(weight[kept].argmax()), bool(pooled), bool(flagged))


def _by_level(positions: Indices, amounts: Floats, size: int) -> Floats:
    return np.bincount(positions[positions >= 0], amounts[positions >= 0], size).astype(float)


def _enough(data: Dataset) -> float:
    return min(ENOUGH_CASES, ENOUGH_SHARE * float(data.cases.sum()))


def _number(j: int, column: Column, data: Dataset) -> Number:
    rows = np.flatnonzero(~column.blank & (data.weight > 0))
    rows = rows[:: -(-len(rows) // MEDIAN_ROWS)]
    flagged = column.blank.any() and data.cases @ column.blank >= _enough(data)
    return Number(j, _median(column.numbers_or_nan()[rows], data.weight[rows]), bool(flagged))


def _median(values: Floats, weight: Floats) -> float:
    """With few digits, as the rule states it: within a thousandth of the quartiles' distance."""
    low, median, high = np.quantile(
        values, [0.25, 0.5, 0.75], weights=weight, method="inverted_cdf"
    ).tolist()
    rounded = (float(f"{median:.{digits}g}") for digits in range(4, 18))
    return next(each for each in rounded if abs(each - median) <= (high - low) / 1000)
