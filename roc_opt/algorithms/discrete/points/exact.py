"""The proof of a best card: every set of k items is either bounded or tried in full.

k items sort the rows into 2ᵏ cells, and a card calls some cells positive. Taking cells in the order
of their likelihood ratios until α is spent therefore bounds every choice of points for these items.
Few sets pass that bound. Each that does is tried with every way in which points and a cut can part
the cells, and those ways are listed once for all sets.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import ROUNDING
from roc_opt.models.cards import Patterns, PointLimits, distinct_rows
from roc_opt_solvers.result import Result, Settings, Status

MOST_CANDIDATES = 1_000
# Of listing the ways: choices of points × cuts × cells. Five items of 5 points take 2.7 × 10⁸.
MOST_WORK = 3e8
# The numbers that one step holds at a time.
BATCH = 1_000_000
# A gain in TPR below this is rounding.
TIE = 1e-12


def is_searchable(limits: PointLimits) -> bool:
    size, most = _size(limits), limits.max_points
    work = (2 * most + 1) ** size * (2 * size * most + 2) * 2**size
    return work <= MOST_WORK and len(limits.signs) <= MOST_CANDIDATES


def search_exactly(
    patterns: Patterns, limits: PointLimits, alpha: float, start: Indices, settings: Settings
) -> Result:
    """The best card, from one that meets the limits. The objective is 1 − TPR."""
    points, budget = start, alpha * ROUNDING
    best = float(patterns.shares[patterns.totals(start) > patterns.best_cut(start, alpha), 1].sum())
    ceiling = float(tpr_ceiling(patterns.shares.T[:, None], budget)[0])
    status = Status.OPTIMAL
    for items, cells in _sets(patterns, _size(limits)):
        if best >= ceiling - TIE:
            break
        bounds = tpr_ceiling(cells, budget) * _covers(limits, items, np.ones(items.shape, bool))
        waiting = np.flatnonzero(bounds > best + TIE)
        waiting = waiting[np.argsort(-bounds[waiting])]
        while len(waiting) and not settings.expired:
            choices, called = _ways(items.shape[1], limits.max_points)
            tried, waiting = np.split(waiting, [max(BATCH // len(choices), 1)])
            fpr, tpr = cells[:, tried] @ called
            which, way = np.nonzero((fpr <= budget) & (tpr > best + TIE))
            gains = tpr[which, way] * _allows(limits, items[tried[which]], choices[way])
            if gains.any():
                k = gains.argmax()
                best, points = float(gains[k]), np.zeros_like(start)
                points[items[tried[which[k]]]] = choices[way[k]]
            waiting = waiting[bounds[waiting] > best + TIE]
        if settings.expired:
            status = Status.TIME_LIMIT
            break
    bound = max(1 - (best if status == Status.OPTIMAL else ceiling), 0.0)
    return Result(status, patterns.rule(points, alpha), 1 - best, bound, solver="search")


def tpr_ceiling(cells: Floats, budget: float) -> Floats:
    """The TPR of the best cells, the last of them in part; ``cells`` is (classes, sets, cells)."""
    order = np.argsort(np.arctan2(*cells), axis=1)
    negatives, positives = np.take_along_axis(cells, order[None], axis=2)
    left = budget + TIE - (negatives.cumsum(axis=1) - negatives)
    taken = (left / np.maximum(negatives, TIE**2)).clip(0, 1)
    return np.asarray((positives * taken).sum(axis=1))


def _size(limits: PointLimits) -> int:
    return min(limits.max_items, len(limits.signs))


def _sets(patterns: Patterns, size: int) -> Iterator[tuple[Indices, Floats]]:
    """Batches of the sets, (sets, size), with their cells' shares, (classes, sets, 2 ** size)."""
    answers, shares = patterns.answers, patterns.shares
    if size == 1:
        yes = shares.T @ answers
        yield np.arange(answers.shape[1])[:, None], np.stack([1 - yes, yes], axis=2).clip(0)
        return
    rows, side = np.nonzero(shares)
    answers, share, depth = answers[rows], shares[rows, side], size - 2
    for head in combinations(range(answers.shape[1] - 2), depth):
        # One product of matrices for each of the head's cells counts every pair of later items.
        first = head[-1] + 1 if head else 0
        block = answers[:, list(head)] @ 2 ** np.arange(depth) + side * 2**depth
        both = np.empty((2 ** (depth + 1), *[answers.shape[1] - first] * 2))
        for k in range(len(both)):
            later = answers[block == k, first:].astype(float)
            both[k] = (later.T * share[block == k]) @ later
        whole = np.bincount(block, share, len(both))[:, None]
        pairs = np.transpose(np.triu_indices(both.shape[1], 1))
        for some in np.array_split(pairs, 1 + (len(pairs) << size) // BATCH):
            a, b = some.T
            ab, in_a, in_b = both[:, a, b], both[:, a, a], both[:, b, b]
            cells = np.array([whole - in_a - in_b + ab, in_a - ab, in_b - ab, ab]).clip(0)
            cells = cells.reshape(4, 2, 2**depth, -1).transpose(1, 3, 0, 2)
            items = np.column_stack([np.tile(np.array(head, int), (len(a), 1)), first + some])
            yield items, cells.reshape(2, len(a), -1)


@lru_cache(maxsize=1)
def _ways(size: int, most: int) -> tuple[Indices, Floats]:
    """The least points, (ways, size), for each set of cells that can be called, (cells, ways).

    Points that differ in their signs are kept apart, as limits may allow only some of them.
    """
    cells = (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(np.int16)
    sizes = np.indices([most + 1] * size).reshape(size, -1).T
    sizes = sizes[np.argsort(sizes.sum(axis=1), kind="stable")]
    cuts = np.arange(-1, size * most + 1)
    called = ((sizes @ cells.T)[:, None] > cuts[:, None]).reshape(-1, 2**size)
    sizes = sizes.repeat(len(cuts), axis=0)
    kept = np.sort(distinct_rows(np.hstack([called, sizes > 0]))[0])
    sizes, called = sizes[kept], called[kept]
    # Negative points are positive ones for the opposite answer, which renumbers the cells.
    choices, tables = [], []
    for number, turned in enumerate(cells):
        own = (sizes >= turned).all(axis=1)
        choices.append(sizes[own] * (1 - 2 * turned))
        tables.append(called[own][:, np.arange(2**size) ^ number])
    order = np.argsort(np.abs(np.vstack(choices)).sum(axis=1), kind="stable")
    return np.vstack(choices)[order], np.vstack(tables)[order].T.astype(float)


def _allows(limits: PointLimits, items: Indices, points: Indices) -> Bools:
    return (limits.signs[items] * points >= 0).all(axis=1) & _covers(limits, items, points != 0)


def _covers(limits: PointLimits, items: Indices, used: Bools) -> Bools:
    """Which sets use an item of every required group."""
    groups = np.where(used, limits.group[items], -1)
    return np.asarray((groups[..., None] == np.arange(limits.n_groups)).any(axis=1).all(axis=1))
