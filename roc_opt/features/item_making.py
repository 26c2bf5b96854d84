"""The items that a column offers: round cuts, categories and blanks, from the rows of a fit."""

from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.columns import Column
from roc_opt.data.dataset import Dataset
from roc_opt.data.weights import class_shares
from roc_opt.features.items import Blankness, Comparison, Item, Membership
from roc_opt.features.learning import blank_classes

# A column has about as many cuts as the square root of the rarer class's size, within these.
FEWEST_CUTS, MOST_CUTS = 8, 24
# An item joins at most this many categories, and only the commonest are offered.
MOST_JOINED, MOST_LEVELS = 3, 30
# A category's share of positives is shrunk to the overall one by this many imagined cases.
IMAGINED_CASES = 20


def items_of(position: int, column: Column, data: Dataset) -> list[Item]:
    """Each stands for its opposite too, which is the same item with negative points."""
    blank = column.blank
    if blank_classes(blank, data).any():
        return []
    items: list[Item]
    if position in data.source.levels:
        levels = tuple(column.present.levels())
        is_ordered = position in data.source.ordered
        upper = [levels[k:] for k in range(1, len(levels))]
        groups = upper if is_ordered else _groups(column, levels, data)
        items = [Membership(position, False, levels, members, True) for members in groups]
    else:
        numbers = column.sided_numbers()[~blank]
        # Both classes weigh the same, so that cuts also lie where a rare one does.
        share = class_shares(data.weight, data.positive)
        bands = int(np.clip(np.sqrt(min(data.sizes)), FEWEST_CUTS, MOST_CUTS))
        if np.isin(numbers, (0, 1)).all():
            items = [Comparison(position, False, "=", 1.0)]
        else:
            cuts = _parting_cut(numbers, data.positive[~blank])
            cuts = cuts or round_cuts(numbers, share[~blank], bands)
            items = [Comparison(position, False, *cut) for cut in cuts]
    if blank.any():
        items += [replace(item, blank=True) for item in items]
        items += [Blankness(position, True)] * bool((column.no_number == blank).all())
    return items


def round_cuts(numbers: Floats, weight: Floats, bands: int) -> list[tuple[str, float]]:
    """The roundest cut in each band of about equal weight, and on both sides of a common value."""
    values, position = np.unique(numbers, return_inverse=True)
    share = np.bincount(position, weight) / weight.sum()
    tails = np.array([0.25, 0.5]) / bands
    levels = np.r_[tails, (np.arange(1, bands)) / bands, 1 - tails]
    common = np.flatnonzero(share >= 0.5 / bands)
    edges = np.r_[np.cumsum(share).searchsorted(levels), common - 1, common, common + 1]
    ends = values[np.unique(edges.clip(0, len(values) - 1))].tolist()
    options = ([("≥", roundest(low, high)), (">", low)] for low, high in pairwise(ends))
    return [min(pair, key=lambda cut: _length(cut[1])) for pair in options]


def _parting_cut(numbers: Floats, positive: Bools) -> list[tuple[str, float]]:
    """Well inside the gap, if there is one between the classes."""
    lower, upper = sorted((numbers[positive], numbers[~positive]), key=np.median)
    low, high, step = lower.max(), upper.min(), np.diff(np.unique(numbers)).min(initial=np.inf)
    room = (high - low) / 4
    return [("≥", roundest(low + room, high - room))] if high - low > 2 * step else []


def _length(number: float) -> tuple[int, int]:
    """Its significant digits, then its digits after the point."""
    _, digits, exponent = Decimal(repr(number)).normalize().as_tuple()
    return len(digits), max(-int(exponent), 0)


def roundest(low: float, high: float) -> float:
    """The number in (low, high] with the fewest digits; a last 5 is rounder than another."""
    if low < 0 <= high:
        return 0.0
    middle = low / 2 + high / 2
    for digits in range(17):
        lead, exponent = f"{middle:.{digits}e}".split("e")
        whole, power = int(lead.replace(".", "")), int(exponent) - digits
        for unit in (10, 5, 1):
            for near in (round(whole / unit), whole // unit + 1):
                if low < (cut := float(f"{near * unit}e{power}")) <= high:
                    return cut
    return high


def _groups(column: Column, levels: tuple[str, ...], data: Dataset) -> list[tuple[str, ...]]:
    """Each category alone, and the few with the highest and the lowest shares of positives."""
    positions = column.positions_or_marks(levels)
    known = positions >= 0
    cases, positives = (
        np.bincount(positions[known], weight[known], len(levels))
        for weight in (data.weight, data.weight * data.positive)
    )
    offered = np.sort(np.argsort(-cases, kind="stable")[:MOST_LEVELS])
    imagined = IMAGINED_CASES * data.weight.sum() / data.cases.sum()
    risk = (positives + imagined * positives.sum() / cases.sum()) / (cases + imagined)
    order = offered[np.argsort(risk[offered], kind="stable")]
    sizes = range(2, min(MOST_JOINED, len(order) // 2) + 1)
    groups = [*offered[:, None], *(end for n in sizes for end in (order[:n], order[-n:]))]
    return [tuple(levels[k] for k in sorted(group)) for group in groups]
