"""The paired bootstrap of TPRs at equal FPR, on rows that are already binned by their cuts."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import ROUNDING


class Side(NamedTuple):
    """One class of one fold."""

    seen: Floats  # (rows,): how many times each row was seen
    above: sparse.csr_array  # (columns × bins, rows): each row's weight, in its bin of each column
    group: Indices | None  # (rows,): numbered from 0 within the fold
    cases: float  # how many independent rows or groups there are


def tpr_gains(
    parts: list[tuple[Side, Side]],
    budgets: Floats,
    one_row: Floats,
    rng: np.random.Generator,
    size: int,
) -> Floats:
    """The first method's TPRs less the second's in `size` replicates; (size, rules)."""
    first, second = np.split(pooled_tprs(parts, budgets, rng, size), 2, axis=1)
    # Resampling cannot show a disagreement that the sample lacks. So each method also finds one
    # imagined positive of random weight alone; with no disagreement that gives the rule of three.
    return first - second + one_row * rng.laplace(size=(size, 1))


def pooled_tprs(
    parts: list[tuple[Side, Side]], budgets: Floats, rng: np.random.Generator | None, size: int
) -> Floats:
    """Each column's TPR in `size` replicates, or without rng in the sample; (size, columns)."""
    found, total = np.zeros((2, len(budgets), size))
    for part in parts:
        false, true = (
            (side.above @ drawn).reshape(len(budgets), -1, size).cumsum(axis=1)
            for side, drawn in zip(part, _resample_fold(part, rng, size), strict=True)
        )
        if rng is not None:
            # Resampling cannot go above the highest negative, which matters when α allows only a
            # few. Half an imagined negative, as in Jeffreys' prior, outscores every row.
            false += rng.poisson(0.5 / len(parts), size) * false[:, -1:] / part[0].cases
        allowed = false[:, :-1] <= (budgets[:, None] * ROUNDING * false[:, -1])[:, None]
        found += true[:, :-1].max(axis=1, where=allowed, initial=0)
        total += true[:, -1]
    tprs: Floats = (found / total).T
    return tprs


def _resample_fold(
    part: tuple[Side, Side], rng: np.random.Generator | None, size: int
) -> list[Floats]:
    """How many times each negative and each positive row is drawn."""
    negatives, positives = (side.group for side in part)
    if negatives is None or positives is None:
        return [_resample(side.seen, rng, size) for side in part]
    # Groups of negatives, of positives and of both are drawn apart, so no class can vanish.
    groups = np.arange(max(negatives.max(), positives.max()) + 1)
    kinds = np.isin(groups, negatives) + 2 * np.isin(groups, positives)
    drawn = np.empty((len(groups), size))
    for kind in np.unique(kinds):
        drawn[kinds == kind] = _resample(np.ones(np.count_nonzero(kinds == kind)), rng, size)
    return [side.seen[:, None] * drawn[side.group] for side in part]


def _resample(count: Floats, rng: np.random.Generator | None, size: int) -> Floats:
    """How many times each row is drawn; (rows, size)."""
    if rng is None:
        return count[:, None]
    rows, total = len(count), int(count.sum())
    if total > rows:
        return rng.multinomial(total, count / total, size).T.astype(float)
    # Drawing rows and counting them is several times quicker than a multinomial over rows.
    cells = rng.integers(rows, size=(rows, size)) * size + np.arange(size)
    return np.bincount(cells.ravel(), minlength=rows * size).reshape(rows, size).astype(float)
