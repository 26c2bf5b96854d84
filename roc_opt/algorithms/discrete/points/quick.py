"""A good card in a moment: fill it item by item, swap one item at a time, then start again in part.

One pass over the rows tallies every item against the totals of the rest of the card. The whole ROC
curve with any item at any points follows from those tallies, so each swap is the best of all.
"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from roc_opt.arrays import Indices
from roc_opt.models.cards import Patterns, PointLimits
from roc_opt_solvers.result import NO_LIMIT, Settings

Card: TypeAlias = dict[int, int]
Rates: TypeAlias = NDArray[np.floating[Any]]

RESTARTS = 4
# How many nearby choices of all the points are tried at once, and how far they stray.
DRAWS, STRAY = 400, 0.7
# An item must add this much merit to stay, and a point this much.
ITEM_PRICE, POINT_PRICE = 1e-3, 1e-5
# The area under the whole curve counts this much, which settles cards that are equal near α.
AREA = 0.05
# Rates are tallied in single precision, and smaller differences are rounding.
NOISE = 1e-5


@dataclass(frozen=True)
class Merit:
    """The mean TPR over FPR from low to high, plus ``bonus`` × the TPR of the cut with FPR ≤ aim.

    The mean runs along straight lines between a card's cuts. Unlike the TPR of one cut, it moves
    with every row nearby, so it guides a search and is harder to overfit.
    """

    low: float
    high: float
    aim: float = 0.0
    bonus: float = 0.0

    @classmethod
    def at_cut(cls, alpha: float) -> "Merit":
        return cls(alpha / 2, alpha + 0.01, alpha, 3.0)

    def __call__(self, rates: Rates) -> Rates:
        """From the FPR, the TPR and the FPR that ``aim`` bounds; (3, falling cuts, cards...)."""
        (fpr, tpr, counted), width = rates, self.high - self.low
        # A positive counts by the share of the window that lies above its FPR.
        capped = np.minimum(fpr, self.high)
        inside = (np.maximum(capped, self.low) - self.low) / width
        integral = capped - inside * inside * (width / 2)
        step = fpr[1:] - fpr[:-1]
        mean = (integral[1:] - integral[:-1]) / np.maximum(step, NOISE)
        worth = np.where(step > NOISE, mean, 1 - inside[1:]) - AREA / 2 * (fpr[1:] + fpr[:-1])
        merit: Rates = np.einsum("i...,i...->...", tpr[1:] - tpr[:-1], worth)
        if self.bonus:
            merit += self.bonus * (tpr * (counted <= self.aim)).max(axis=0)
        return merit


def search_quickly(
    patterns: Patterns,
    limits: PointLimits,
    merit: Merit,
    hasty: bool = False,
    settings: Settings = NO_LIMIT,
) -> Indices:
    """The points of a card that meets the limits; (items,).

    A third column of the patterns' shares, if there is one, gives the FPR that ``aim`` bounds.
    """
    search, broad = _Search(patterns, limits), Merit(0.0, min(3 * merit.high, 1.0))
    best, value = search.climb(search.fill({}, broad), merit)
    for turn in settings.in_time(range(0 if hasty else RESTARTS)):
        dropped = search.rng.permutation(list(best))[: 2 + turn % 3].tolist()
        start = search.fill(_without(best, *dropped), broad if turn % 2 else merit, dropped)
        card, found = search.climb(start, merit)
        if found > value:
            best, value = card, found
    return search.points_of(search.prune(best, merit))


def shortened(patterns: Patterns, limits: PointLimits, points: Indices) -> Indices:
    """A card that parts the classes with no error, less the items that it can spare."""
    totals, (negative, positive) = patterns.totals(points), patterns.shares.T > 0
    if totals[negative].max() >= totals[positive].min():
        return points
    search, card = _Search(patterns, limits), {int(k): int(points[k]) for k in points.nonzero()[0]}
    return search.points_of(search.prune(card, Merit(0.0, 1.0, aim=0.0, bonus=100.0)))


def _running(tallies: NDArray[Any]) -> Rates:
    """The sums down the middle axis. A product is several times quicker than cumsum there."""
    return np.asarray(np.tri(tallies.shape[1], dtype=np.float32) @ tallies.astype(np.float32))


def _without(card: Card, *items: int) -> Card:
    return {item: points for item, points in card.items() if item not in items}


class _Search:
    def __init__(self, patterns: Patterns, limits: PointLimits) -> None:
        self.limits, self.rng = limits, np.random.default_rng(0)
        self.answers = np.ascontiguousarray(patterns.answers, np.float32)
        self.by_item = np.ascontiguousarray(patterns.answers.T)
        self.shares = patterns.shares[:, [0, 1, 2 % patterns.shares.shape[1]]].astype(np.float32)
        self.size = min(limits.max_items, len(limits.signs))
        self.known: dict[object, tuple[Card, float]] = {}

    def points_of(self, card: Card) -> Indices:
        points = np.zeros(len(self.limits.signs), np.intp)
        points[list(card)] = list(card.values())
        return points // math.gcd(*card.values())

    def fill(self, card: Card, merit: Merit, avoided: list[int] | None = None) -> Card:
        while len(card) < self.size:
            card = self.add(card, merit, tuple(avoided or ()))[0]
        return card

    def climb(self, card: Card, merit: Merit) -> tuple[Card, float]:
        """Swap each item in turn for the best other, until none gains."""
        card, value = self.repoint(card, merit)
        waiting = list(card)
        while waiting:
            swapped, found = self.add(_without(card, waiting.pop(0)), merit)
            if found > value + 10 * NOISE:
                card, value = self.repoint(swapped, merit)
                value, waiting = max(value, found), list(card)
        return card, value

    def prune(self, card: Card, merit: Merit) -> Card:
        """Drop the items that do not earn their place."""
        card, value = self.repoint(card, merit)
        rests = [_without(card, item) for item in card]
        allowed = [rest for rest in rests if rest and not self.limits.lacking(list(rest))]
        for rest, found in sorted((self.repoint(r, merit) for r in allowed), key=lambda t: -t[1]):
            if found > value - ITEM_PRICE:
                return self.prune(rest, merit)
        return card

    def add(self, card: Card, merit: Merit, avoided: tuple[int, ...] = ()) -> tuple[Card, float]:
        """The card with the best further item, at its best points."""
        key = frozenset(card.items()), merit, avoided
        if key not in self.known:
            most = self.limits.max_points
            # A first item's points only set the scale, so they leave room on both sides.
            sizes = np.arange(1, most + 1) if card else np.array([most // 2 + 1])
            points = np.append(sizes, -sizes)
            values = merit(self._rates_with_each(card, points))
            values -= POINT_PRICE * (np.abs(points)[:, None] + sum(map(abs, card.values())))
            values[:, list(avoided)] -= 1 + merit.bonus
            values[:, list(card)] = values[points[:, None] * self.limits.signs < 0] = -np.inf
            if lacking := self.limits.lacking(list(card)):
                values[:, self.limits.group != lacking[0]] = -np.inf
            row, item = np.unravel_index(values.argmax(), values.shape)
            self.known[key] = card | {int(item): int(points[row])}, float(values[row, item])
        return self.known[key]

    def repoint(self, card: Card, merit: Merit) -> tuple[Card, float]:
        """The same items, with the best of many nearby points on other scales."""
        points, most = np.array(list(card.values())), self.limits.max_points
        scales = self.rng.uniform(1, most + 0.5, (DRAWS, 1)) / np.abs(points).max()
        drawn = self.rng.normal(np.abs(points) * scales, STRAY).round().clip(1, most).astype(int)
        tried = np.vstack([points, drawn * np.sign(points)])
        bits = np.arange(len(card))
        codes, cell = np.unique(2**bits @ self.by_item[list(card)], return_inverse=True)
        totals = (codes[:, None] >> bits & 1) @ tried.T
        place = (totals.max(axis=0) - totals + 1) * len(tried) + np.arange(len(tried))
        size = (place.max() // len(tried) + 1) * len(tried)
        tallies = [
            np.bincount(place.ravel(), np.bincount(cell, share).repeat(len(tried)), size)
            for share in self.shares.T
        ]
        values = merit(_running(np.reshape(tallies, (3, -1, len(tried)))))
        values -= POINT_PRICE * np.abs(tried).sum(axis=1)
        return dict(zip(card, tried[values.argmax()].tolist(), strict=True)), float(values.max())

    def _rates_with_each(self, card: Card, points: Indices) -> Rates:
        """The rates at every cut with each item added; (3, falling cuts, points, items)."""
        totals = np.array(list(card.values()), np.intp) @ self.by_item[list(card)]
        most, rows = self.limits.max_points, len(totals)
        # Places count down from above the highest total, with room for any points on both sides.
        place = totals.max() - totals + 2 * most + 1
        places = place.max() + 2 * most + 1
        index = (place[:, None] + places * np.arange(3)).ravel()
        layout = self.shares.ravel(), index, 3 * np.arange(rows + 1)
        tally = sparse.csc_array(layout, shape=(3 * places, rows))
        yes = _running((tally @ self.answers).reshape(3, places, -1))
        no = _running(np.bincount(index, layout[0], 3 * places).reshape(3, places, 1)) - yes
        rates: Rates = yes.take(np.arange(most, places - most)[:, None] + points, axis=1)
        rates += no[:, most:-most, None]
        return rates
